//! Where each application's containers run, by role, which is what fixes the domain of a topology rule.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::scheduler::charges::Charge;
use crate::scheduler::ids::{ApplicationId, NodeId};
use crate::scheduler::spec::{RoleId, TopologyScope};

/// How many containers are on each node.
type ByNode = BTreeMap<NodeId, u32>;

#[derive(Debug, Default)]
pub struct Sites {
    by_application: FxHashMap<ApplicationId, BTreeMap<RoleId, ByNode>>,
}

impl Sites {
    /// The nodes that have a container in the scope. One may come more than once.
    pub fn nodes(&self, application: ApplicationId, scope: &TopologyScope) -> impl Iterator<Item = NodeId> {
        let roles = self.by_application.get(&application).into_iter().flatten();
        roles.filter(|(role, _)| scope.covers(role)).flat_map(|(_, counts)| counts.keys().copied())
    }

    pub(super) fn post(&mut self, charge: &Charge, is_present: bool) {
        let Some((payer, role)) = charge.payer.as_ref().zip(charge.role.as_ref()) else { return };
        let roles = self.by_application.entry(payer.application).or_default();
        let counts = roles.entry(role.clone()).or_default();
        let count = counts.entry(charge.node).or_default();
        *count = if is_present { *count + 1 } else { *count - 1 };
        if *count == 0 {
            counts.remove(&charge.node);
        }
        if counts.is_empty() {
            roles.remove(role);
        }
        if roles.is_empty() {
            self.by_application.remove(&payer.application);
        }
    }
}
