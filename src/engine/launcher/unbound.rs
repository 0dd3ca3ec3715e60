//! The pods that wait for Bobbin to give them a node, and their PodScheduled condition.

use std::sync::Arc;

use serde_json::json;

use super::Launcher;
use super::bindings::Binding;
use super::launches::never_bound;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::outbox::{Purpose, Urgency};
use crate::engine::pod_event::PodEvent;
use crate::engine::pods::Handover;
use crate::engine::worklist::Pass;
use crate::engine::workloads::Workloads;
use crate::lifecycle::{Cause, Ending, Slot};
use crate::model::{
    ClaimNames, Key, Kind, Meta, Owner, PodShape, Reason, ReasonCode, Reply, RequestId, Revision, Unplaced,
    Verb, time,
};
use crate::scheduler::Name;

#[derive(Debug)]
pub struct UnboundPod {
    pub uid: Name,
    pub shape: Arc<PodShape>,
    /// `None` for a plain pod.
    pub spare: Option<Spare>,
    pub(super) binding: Option<Box<Binding>>,
    pub claim_names: ClaimNames,
    pub(super) revision: Revision,
    /// Its reservations are void in each device claim that is at this revision or an earlier one.
    pub(super) withdrawn: Revision,
    nominated: Option<Name>,
    /// Whether Bobbin has set out to delete the pod.
    is_unwanted: bool,
    is_deleting: bool,
    /// What the pod's PodScheduled condition says, and what it should say.
    shown: Option<Reason>,
    due: Option<Reason>,
}

/// The container that an unbound pod of Bobbin's is for.
#[derive(Clone, Debug)]
pub struct Spare {
    pub owner: Owner,
    pub slot: Slot,
    made_from: Option<Box<str>>,
}

impl Spare {
    /// Whether the spare was made from the template and for the attempt that `PodBuilder::made_from` stands for.
    pub fn is_made_from(&self, made_from: &str) -> bool {
        self.made_from.as_deref() == Some(made_from)
    }
}

impl UnboundPod {
    pub fn is_leaving(&self) -> bool {
        self.is_unwanted || self.is_deleting
    }

    /// Whether the pod has been granted a node.
    pub fn is_granted(&self) -> bool {
        self.binding.is_some()
    }

    /// What keeps the pod from being bound to the node that it has been granted.
    pub fn volume_wait(&self) -> Option<&Reason> {
        self.binding.as_ref()?.wait()
    }

    /// A pod whose bind is delayed names its node, so that other schedulers leave it the room and autoscalers keep the node.
    fn nomination(&self) -> Option<&Name> {
        self.binding.as_ref().map(|binding| binding.node())
    }

    fn is_condition_due(&self) -> bool {
        self.due != self.shown || self.nomination() != self.nominated.as_ref()
    }
}

impl Launcher {
    /// Takes in the latest sight of a spare or a plain pod that has no node.
    pub fn see_unbound(&mut self, meta: &Meta, unplaced: &Unplaced, cache: &Cache, cx: &mut Context) {
        let key = &meta.key;
        if meta.deleting.is_some() {
            self.lose_binding(key, cx);
        }
        let withdrawn =
            meta.annotations.claims_withdrawn.as_ref().and_then(|text| text.parse().ok()).unwrap_or(0);
        if let Some(known) = self.unbound.get_mut(key).filter(|known| known.withdrawn != withdrawn) {
            known.binding.iter_mut().for_each(|binding| binding.start_over());
        }
        let known = self.unbound.remove(key).map(|known| (known.binding, known.is_unwanted, known.due));
        let (binding, is_unwanted, due) = known.unwrap_or_default();
        if due.is_none() || due != unplaced.shown {
            cx.worklist.request(Pass::Sweep);
        }
        let spare = Owner::of_pod(meta).map(|(owner, slot)| {
            self.spares_of.entry(owner.uid.clone()).or_default().insert(key.clone());
            cx.worklist.post(PodEvent::SpareChanged { owner: owner.clone(), slot });
            Spare { owner, slot, made_from: meta.annotations.made_from.clone() }
        });
        let pod = UnboundPod {
            uid: meta.uid.clone(),
            shape: unplaced.shape.clone(),
            spare,
            binding,
            revision: meta.revision,
            claim_names: unplaced.claim_names.clone(),
            withdrawn,
            nominated: unplaced.nominated.clone(),
            is_unwanted,
            is_deleting: meta.deleting.is_some(),
            shown: unplaced.shown.clone(),
            due,
        };
        self.unbound.insert(key.clone(), pod);
        // A delete names a revision, so one that was refused may succeed now.
        if is_unwanted && cx.cancel_cooldown(&key.of(Kind::Pod)) {
            self.delete_unbound(key, cx);
        } else if unplaced.shape.may_need_claims() {
            cx.cancel_cooldown(&key.of(Kind::Pod));
        }
        self.review_claims_of(key, cache, cx);
        self.resume_launch(key, cache, cx);
    }

    /// The watch shows the pod on a node. Returns what its grant passes on to it, if it had one.
    pub fn see_bound(
        &mut self,
        pod: &Key,
        owner: Option<&Owner>,
        cache: &Cache,
        cx: &mut Context,
    ) -> Option<Handover> {
        let charge = self.take_binding(pod, cx).and_then(|binding| binding.charge);
        self.remove_unbound(pod, cx);
        let first_seen =
            owner.filter(|owner| cache.pods.managed(pod).is_none_or(|known| *known.owner != **owner));
        match charge {
            Some(charge) => Some(Handover { charge, is_launch: false, is_unwanted: false }),
            None => self.finish_launch(pod, first_seen?),
        }
    }

    /// The pod is gone, has finished, or is no longer Bobbin's to bind.
    pub fn forget_unbound(&mut self, pod: &Key, cache: &Cache, cx: &mut Context) {
        if self.unbound.contains_key(pod) {
            self.end_half_placed(pod, Ending::deleted(), cx);
            self.lose_binding(pod, cx);
            self.remove_unbound(pod, cx);
            self.resume_launch(pod, cache, cx);
        }
    }

    /// The watch has shown the pod's deletion, which proves that it never ran if it still had no node.
    ///
    /// That is no proof for a master that may run only once, unless the pod was made for its grant. A leader gives
    /// up if such a pod goes. But in place of an earlier spare it makes another pod, which may be running by now.
    pub fn see_deleted(&self, pod: &Meta, workloads: &Workloads, cx: &mut Context) {
        let Some(spare) = self.unbound.get(&pod.key).and_then(|unbound| unbound.spare.as_ref()) else {
            return;
        };
        let ending = if pod.annotations.granted.is_none() && workloads.runs_at_most_once(&spare.owner) {
            Ending::new(Cause::Lost, "Another leader may have started the master.")
        } else {
            never_bound()
        };
        self.end_half_placed(&pod.key, ending, cx);
    }

    /// Deletes a pod that has no node, unless another leader has bound it by the time the request arrives.
    pub fn delete_unbound(&mut self, pod: &Key, cx: &mut Context) {
        if let Some(unbound) = self.unbound.get_mut(pod).filter(|unbound| !unbound.is_deleting) {
            unbound.is_unwanted = true;
            cx.write_once(pod.of(Kind::Pod), Verb::DeleteUnchanged(unbound.revision));
        }
    }

    pub fn is_being_deleted(&self, pod: &Key) -> bool {
        self.unbound.get(pod).is_some_and(|unbound| unbound.is_unwanted)
    }

    pub fn any_is_being_deleted(&self) -> bool {
        self.unbound.values().any(|unbound| unbound.is_unwanted)
    }

    /// Sets what the pod's PodScheduled condition should say. A gated pod's condition is the API server's.
    pub fn explain(&mut self, pod: &Key, reason: Reason, cx: &mut Context) {
        let Some(unbound) = self.unbound.get_mut(pod).filter(|unbound| !unbound.shape.is_gated) else {
            return;
        };
        // Why no node fits changes with every node that comes or goes, so an Unschedulable pod keeps its first message.
        let stays = |shown: &&Reason| {
            shown.code == ReasonCode::Unschedulable && reason.code == ReasonCode::Unschedulable
        };
        unbound.due = Some(unbound.shown.as_ref().filter(stays).cloned().unwrap_or(reason));
        if unbound.is_condition_due() {
            cx.plan_status(pod.of(Kind::Pod), Urgency::Report);
        }
    }

    /// The patch names the revision last seen, so that it cannot land on a pod that has been bound.
    pub fn write_condition(&mut self, pod: &Key, cx: &mut Context) -> Option<RequestId> {
        let unbound = self
            .unbound
            .get_mut(pod)
            .filter(|unbound| unbound.is_condition_due() && !unbound.is_leaving())?;
        let reason =
            unbound.due.clone().filter(|_| !unbound.is_granted() || unbound.volume_wait().is_some())?;
        let nomination = unbound.nomination().cloned();
        let condition = json!({
            "type": "PodScheduled", "status": "False", "reason": reason.code.to_string(), "message": reason.message,
            "lastTransitionTime": time(cx.now),
        });
        let mut patch = json!({"metadata": {"resourceVersion": unbound.revision.to_string()}, "status": {"conditions": [condition]}});
        if std::mem::replace(&mut unbound.nominated, nomination) != unbound.nominated {
            patch["status"]["nominatedNodeName"] = json!(unbound.nominated);
        }
        unbound.shown = Some(reason);
        Some(cx.outbox.send(
            pod.of(Kind::Pod),
            Verb::PatchStatus(patch),
            Purpose::Condition { uid: unbound.uid.clone() },
        ))
    }

    pub fn condition_replied(&mut self, pod: &Key, uid: &Name, reply: &Reply, cx: &mut Context) {
        if let Some(unbound) =
            self.unbound.get_mut(pod).filter(|unbound| unbound.uid == *uid && reply.error().is_some())
        {
            unbound.shown = None;
            cx.worklist.request(Pass::Sweep);
        }
    }

    fn remove_unbound(&mut self, pod: &Key, cx: &mut Context) {
        let Some(unbound) = self.unbound.remove(pod) else { return };
        cx.outbox.cancel_report(&pod.of(Kind::Pod));
        if let Some(Spare { owner, slot, .. }) = unbound.spare {
            if self.spares_of.get_mut(&owner.uid).is_some_and(|pods| pods.remove(pod) && pods.is_empty()) {
                self.spares_of.remove(&owner.uid);
            }
            cx.worklist.post(PodEvent::SpareChanged { owner, slot });
        }
    }

    /// Ends a container that counts as having this unbound pod, though no launch of this leader's does.
    fn end_half_placed(&self, pod: &Key, ending: Ending, cx: &mut Context) {
        let spare = self.unbound.get(pod).and_then(|unbound| unbound.spare.clone());
        if let Some(Spare { owner, slot, .. }) = spare.filter(|_| !self.launches.contains_key(pod)) {
            cx.worklist.post(PodEvent::Vanished { owner, slot, ending });
        }
    }

    /// Gives back the room of a pod that was deleted while it was being bound.
    fn lose_binding(&mut self, pod: &Key, cx: &mut Context) {
        let Some(binding) = self.take_binding(pod, cx) else { return };
        match binding.charge {
            Some(charge) => cx.scheduler.release(charge),
            None if binding.may_have_landed() => self.abort(pod, Ending::deleted(), cx),
            None => self.abort(pod, never_bound(), cx),
        }
    }
}
