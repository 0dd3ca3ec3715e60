//! What each pod that has been seen is charged, and to whom.

use std::sync::Arc;

use internment::ArcIntern;

use super::{Pod, Pods};
use crate::engine::context::Context;
use crate::engine::worklist::Alarm;
use crate::model::{Key, Meta, PodView};
use crate::scheduler::{ChargeId, ChargeOwner, Millis, Name, PodConstraints, Resources, Scheduler};

/// The room that a pod outside Bobbin's queues holds, or is expected to.
#[derive(Debug)]
pub struct ForeignPod {
    node: Name,
    /// When a pod that has yet to be bound is no longer expected.
    until: Millis,
    request: ArcIntern<Resources>,
    constraints: Arc<PodConstraints>,
}

impl ForeignPod {
    /// Room is left for another scheduler's unbound pod only on a node that could take it once Bobbin's pods had ended.
    /// `charge` is what it has been charged so far.
    pub fn of(meta: &Meta, view: PodView, charge: Option<ChargeId>, cx: &mut Context) -> Option<Box<Self>> {
        let is_expected = |(node, until): &(Name, Millis)| {
            meta.deleting.is_none()
                && cx.now < *until
                && cx.scheduler.could_leave_room_for(&view.request, node, charge)
        };
        let expected = view.unplaced.and_then(|unplaced| unplaced.expected_on).filter(is_expected);
        let (node, until) =
            view.node.map(|node| (node, Millis::MAX)).or(expected).filter(|_| view.presence.is_live())?;
        if until < Millis::MAX {
            cx.worklist.set_alarm(until, Alarm::Pod(meta.key.clone()));
        }
        Some(Box::new(Self { node, until, request: view.request, constraints: view.constraints }))
    }
}

/// What a pod should be charged.
struct Footprint<'a> {
    node: &'a Name,
    request: &'a Resources,
    constraints: &'a Arc<PodConstraints>,
    owner: Option<ChargeOwner>,
}

impl Pod {
    fn footprint(&self) -> Option<Footprint<'_>> {
        if let Some(ForeignPod { node, request, constraints, .. }) = self.foreign.as_deref() {
            return Some(Footprint { node, request, constraints, owner: None });
        }
        let pod = self.managed.as_deref().filter(|pod| pod.seen.presence.is_live())?;
        let is_master = pod.role.as_ref().map_or(!pod.owner.is_ask(), |role| role.is_master);
        let owner =
            pod.payer.filter(|_| !pod.is_abandoned).map(|application| ChargeOwner { application, is_master });
        Some(Footprint { node: &pod.seen.node, request: &pod.request, constraints: &pod.constraints, owner })
    }

    fn is_charged_rightly(&self, scheduler: &Scheduler) -> bool {
        match (self.charge, self.footprint()) {
            (Some(charge), Some(due)) => scheduler.charge_is(charge, due.node, due.request, due.owner),
            (charge, due) => charge.is_none() && due.is_none(),
        }
    }
}

impl Pods {
    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.all.values().filter_map(|pod| pod.charge)
    }

    /// Corrects every wrong charge, and returns the pods that had one.
    pub fn mend_charges(&mut self, cx: &mut Context) -> Vec<Key> {
        let wrong = self.all.iter().filter(|(_, pod)| !pod.is_charged_rightly(&cx.scheduler));
        let wrong: Vec<Key> = wrong.map(|(key, _)| key.clone()).collect();
        wrong.iter().for_each(|key| self.settle_charge(key, cx));
        wrong
    }

    /// Gives back the room of an unbound pod whose scheduler has shown no sign of life.
    pub(super) fn expire_expectation(&mut self, key: &Key, cx: &mut Context) {
        let Some(pod) = self.all.get_mut(key) else { return };
        if pod.foreign.take_if(|foreign| foreign.until <= cx.now).is_some() {
            self.settle_charge(key, cx);
        }
    }

    pub(super) fn settle_charge(&mut self, key: &Key, cx: &mut Context) {
        let Some(pod) = self.all.get_mut(key) else { return };
        if !pod.is_charged_rightly(&cx.scheduler) {
            if let Some(charge) = pod.charge {
                cx.scheduler.release(charge);
            }
            pod.charge =
                pod.footprint().map(|due| cx.scheduler.charge(due.node, due.request.clone(), due.owner));
        }
        if let Some((charge, due)) = pod.charge.zip(pod.footprint()) {
            cx.scheduler.set_constraints(charge, due.constraints);
            if let Some(managed) = &pod.managed {
                cx.scheduler.set_timing(charge, managed.seen.placed_at, *managed.timing);
            }
            if let Some(role) = pod.managed.as_ref().and_then(|managed| managed.role_id.as_ref()) {
                cx.scheduler.set_role(charge, role);
            }
        }
    }
}
