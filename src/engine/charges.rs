//! What each pod that has been seen is charged, and to whom.

use std::sync::Arc;

use super::Engine;
use super::pods::Pod;
use crate::model::{Key, Kind};
use crate::scheduler::{ChargeOwner, Name, PodConstraints, Resources};

#[derive(Debug)]
pub struct Footprint {
    pub node: Name,
    pub request: Resources,
    pub constraints: Arc<PodConstraints>,
}

struct Due<'a> {
    node: &'a Name,
    request: &'a Resources,
    constraints: &'a Arc<PodConstraints>,
    tenancy: Option<ChargeOwner>,
}

impl Pod {
    fn due(&self) -> Option<Due<'_>> {
        if let Some(Footprint { node, request, constraints }) = self.foreign.as_deref() {
            return Some(Due { node, request, constraints, tenancy: None });
        }
        let ours = self.ours.as_deref().filter(|ours| ours.seen.presence.is_live())?;
        let is_master =
            ours.role.as_ref().map_or(ours.owner.target.kind == Kind::Application, |role| role.is_master);
        let tenancy = ours
            .payer
            .filter(|_| !ours.is_abandoned)
            .map(|application| ChargeOwner { application, is_master });
        Some(Due { node: &ours.seen.node, request: &ours.request, constraints: &ours.constraints, tenancy })
    }
}

impl Engine {
    pub(super) fn is_charged_rightly(&self, key: &Key) -> bool {
        self.pods.get(key).is_none_or(|pod| match (pod.charge, pod.due()) {
            (Some(charge), Some(due)) => self.scheduler.charge_is(charge, due.node, due.request, due.tenancy),
            (charge, due) => charge.is_none() && due.is_none(),
        })
    }

    pub(super) fn settle_charge(&mut self, key: &Key) {
        let is_right = self.is_charged_rightly(key);
        let Some(pod) = self.pods.get_mut(key) else { return };
        if !is_right {
            pod.charge.take().into_iter().for_each(|charge| self.scheduler.release(charge));
            pod.charge =
                pod.due().map(|due| self.scheduler.charge(due.node, due.request.clone(), due.tenancy));
        }
        if let Some((charge, due)) = pod.charge.zip(pod.due()) {
            self.scheduler.set_constraints(charge, due.constraints);
        }
    }
}
