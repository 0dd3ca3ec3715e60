//! What preemption needs to know of a PodDisruptionBudget.

use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use super::rules::selector;
use crate::scheduler::Selector;

#[derive(Debug)]
pub struct Budget {
    /// `None` selects no pod.
    selector: Option<Selector>,
    pub disruptions_allowed: i64,
}

impl From<PodDisruptionBudget> for Budget {
    fn from(budget: PodDisruptionBudget) -> Self {
        Self {
            selector: budget.spec.and_then(|spec| spec.selector.as_ref().and_then(selector)),
            disruptions_allowed: budget
                .status
                .map_or(0, |status| status.disruptions_allowed.unwrap_or(0).into()),
        }
    }
}

impl Budget {
    pub fn selector(&self) -> Option<&Selector> {
        self.selector.as_ref()
    }
}
