//! The pods that wait for Bobbin to give them a node, and what their PodScheduled condition says.
//!
//! Autoscalers act on the reason Unschedulable, so only pods that another node would let run have it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::bindings::Binding;
use super::spares::Spare;
use super::write::Urgency;
use super::{Engine, Purpose};
use crate::lifecycle::{Cause, Ending};
use crate::model::{
    Key, Kind, Meta, PodShape, Reason, ReasonCode, Reply, RequestId, Revision, Unplaced, Verb, time,
};
use crate::scheduler::{AskId, ChargeId, Name, Shortage, Wait};

#[derive(Debug)]
pub struct Unbound {
    pub uid: Name,
    revision: Revision,
    pub shape: Arc<PodShape>,
    /// `None` for a plain pod.
    pub spare: Option<Spare>,
    pub binding: Option<Box<Binding>>,
    pub is_dismissed: bool,
    is_deleting: bool,
    shown: Option<Reason>,
    due: Option<Reason>,
}

pub type Shortages = FxHashMap<AskId, Shortage>;

/// What the pod at this place in an ask's line should show.
pub fn reason_at(place: usize, wait: &Wait, shortage: Option<&Shortage>) -> Reason {
    match shortage {
        Some(shortage) if place < shortage.containers as usize => {
            Reason { code: ReasonCode::Unschedulable, ..wait.into() }
        }
        _ => shortage.and_then(|shortage| shortage.rest.as_ref()).unwrap_or(wait).into(),
    }
}

impl Unbound {
    pub fn is_leaving(&self) -> bool {
        self.is_dismissed || self.is_deleting
    }
}

impl Engine {
    pub(super) fn see_unbound(&mut self, meta: &Meta, unplaced: &Unplaced, spare: Option<Spare>) {
        let (key, is_deleting) = (&meta.key, meta.deleting.is_some());
        if is_deleting {
            self.lose_binding(key);
        }
        let known = self.unbound.remove(key);
        let (binding, is_dismissed, due) =
            known.map(|known| (known.binding, known.is_dismissed, known.due)).unwrap_or_default();
        let (uid, revision, shape, shown) =
            (meta.uid.clone(), meta.revision, unplaced.shape.clone(), unplaced.shown.clone());
        self.sweep.is_owed |= due.is_none() || due != shown;
        self.note_spare(key, spare.as_ref(), true);
        self.unbound.insert(
            key.clone(),
            Unbound { uid, revision, shape, spare, binding, is_dismissed, is_deleting, shown, due },
        );
        if is_dismissed {
            self.cut_rest_short(&key.of(Kind::Pod));
        }
        self.resume_launch(key);
    }

    /// It has a node now. Returns the charge that was held for it.
    pub(super) fn see_bound(&mut self, pod: &Key) -> Option<ChargeId> {
        let charge = self.take_binding(pod).and_then(|binding| binding.charge);
        let unbound = self.unbound.remove(pod)?;
        self.note_spare(pod, unbound.spare.as_ref(), false);
        self.reports.cancel(&pod.of(Kind::Pod));
        charge
    }

    /// Ends a container that counts as having this unbound pod, though no launch of this leader's does.
    pub(super) fn end_half_placed(&mut self, pod: &Key, ending: Ending) {
        let spare = self.unbound.get(pod).and_then(|unbound| unbound.spare.clone());
        if let Some(Spare { owner, slot, .. }) = spare.filter(|_| !self.launches.contains_key(pod)) {
            self.tell(&owner, |containers| containers.vanish(slot, ending));
        }
    }

    pub(super) fn forget_unbound(&mut self, pod: &Key) {
        if self.unbound.contains_key(pod) {
            self.end_half_placed(pod, Ending::new(Cause::Lost, "The pod was deleted."));
            self.lose_binding(pod);
            self.see_bound(pod);
            self.resume_launch(pod);
        }
    }

    fn lose_binding(&mut self, pod: &Key) {
        let Some(binding) = self.take_binding(pod) else { return };
        match binding.charge {
            Some(charge) => self.scheduler.release(charge),
            None => self.launch_lost(pod, binding.sends > 0),
        }
    }

    /// Deletes a pod that has no node, unless another leader has bound it by the time the request arrives.
    pub(super) fn dismiss(&mut self, pod: &Key) {
        if let Some(unbound) = self.unbound.get_mut(pod).filter(|unbound| !unbound.is_deleting) {
            unbound.is_dismissed = true;
            let delete = Verb::DeleteUnchanged(unbound.revision);
            self.chore(pod.of(Kind::Pod), delete, None);
        }
    }

    pub(super) fn explain_unbound_pods(&mut self) {
        let mut lacking = self.batches_lacking_nodes();
        lacking.extend(self.sources_lacking_nodes());
        lacking.sort();
        let shortages = self.scheduler.shortages(lacking);
        self.plan_signals(&shortages);
        let shortages: Shortages = shortages.into_iter().map(|shortage| (shortage.ask, shortage)).collect();
        self.explain_members(&shortages);
        self.explain_spares(&shortages);
        for pod in self.preparing.clone() {
            let Some(reason) = self.binding(&pod).and_then(|binding| binding.wait().cloned()) else {
                continue;
            };
            self.explain_pod(&pod, reason);
        }
    }

    /// Why no node fits changes with every node that comes or goes, so an Unschedulable pod keeps its first
    /// message. A gated pod's condition is the API server's.
    pub(super) fn explain_pod(&mut self, pod: &Key, reason: Reason) {
        let Some(unbound) = self.unbound.get_mut(pod).filter(|unbound| !unbound.shape.is_gated) else {
            return;
        };
        let stays = |shown: &&Reason| {
            shown.code == ReasonCode::Unschedulable && reason.code == ReasonCode::Unschedulable
        };
        unbound.due = Some(unbound.shown.as_ref().filter(stays).cloned().unwrap_or(reason));
        if unbound.due != unbound.shown {
            self.plan_status(pod.of(Kind::Pod), Urgency::Report);
        }
    }

    /// On the version last seen, lest it land on a pod that has been bound.
    pub(super) fn write_condition(&mut self, pod: &Key) -> Option<RequestId> {
        let unbound =
            self.unbound.get(pod).filter(|unbound| unbound.due != unbound.shown && !unbound.is_leaving())?;
        let reason = unbound
            .due
            .clone()
            .filter(|_| unbound.binding.as_ref().is_none_or(|binding| binding.wait().is_some()))?;
        let condition = json!({
            "type": "PodScheduled", "status": "False", "reason": reason.code.to_string(), "message": reason.message,
            "lastTransitionTime": time(self.now),
        });
        let patch = json!({"metadata": {"resourceVersion": unbound.revision.to_string()}, "status": {"conditions": [condition]}});
        let purpose = Purpose::Condition { uid: unbound.uid.clone() };
        let id = self.send(pod.of(Kind::Pod), Verb::PatchStatus(patch), purpose);
        self.unbound.get_mut(pod)?.shown = Some(reason);
        Some(id)
    }

    pub(super) fn condition_written(&mut self, pod: &Key, uid: &Name, reply: &Reply) {
        if let Some(unbound) =
            self.unbound.get_mut(pod).filter(|unbound| unbound.uid == *uid && reply.error().is_some())
        {
            (unbound.shown, self.sweep.is_owed) = (None, true);
        }
    }
}
