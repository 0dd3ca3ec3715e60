//! Resizes running containers in place.
//!
//! Growth is a demand, pinned to its node. Once granted it is charged beside the pod, until the watch shows the pod
//! at its new size. A shrink is sent at once, and the pod's own charge falls when the kubelet has carried it out.

mod plan;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::json;

use self::plan::{ResizePlan, plan_all, resized_container, sizing_of};
use super::cache::Cache;
use super::context::Context;
use super::demands::{DemandKey, DesiredDemand};
use super::outbox::{Purpose, Task};
use crate::lifecycle::Slot;
use crate::model::{Kind, Meta, Owner, Reason, ReasonCode, Reply, Revision, Verb};
use crate::scheduler::{ChargeId, Millis};
use crate::timers::back_off;

/// The pause after a refusal that may pass, such as a quota's.
const RETRY_PAUSE: Millis = 30_000;

#[derive(Debug, Default)]
pub struct Resizes {
    /// The sources that have a resize or an error.
    sources: FxHashMap<Owner, SourceResizes>,
}

#[derive(Debug, Default)]
struct SourceResizes {
    under_way: BTreeMap<Slot, Resize>,
    /// With the index of each one's container.
    errors: Vec<(i64, Reason)>,
}

#[derive(Debug)]
struct Resize {
    plan: ResizePlan,
    stage: ResizeStage,
    /// The growth that has been granted.
    charge: Option<ChargeId>,
    sends: u32,
}

#[derive(Debug, PartialEq)]
enum ResizeStage {
    InLine,
    ToSend,
    InFlight,
    Sent(Revision),
    Refused { message: String, until: Millis },
}

/// The demands for growth that a review has ended and begun.
#[derive(Debug, Default)]
pub struct GrowthChanges {
    pub ended: Vec<DemandKey>,
    pub begun: Vec<(DemandKey, DesiredDemand)>,
}

impl Resize {
    /// A resize that may have been sent continues whatever is wanted now, so that it stays charged.
    fn should_continue(
        &self,
        owner: &Owner,
        slot: Slot,
        wanted: Option<&ResizePlan>,
        cache: &Cache,
        now: Millis,
    ) -> bool {
        let sizing = sizing_of(owner, slot, &cache.pods).map(|(_, sizing)| sizing);
        match self.stage {
            ResizeStage::InLine => wanted == Some(&self.plan),
            ResizeStage::Refused { until, .. } => wanted == Some(&self.plan) && now < until,
            ResizeStage::ToSend => sizing.is_some_and(|sizing| sizing.requests != self.plan.requests),
            ResizeStage::InFlight => true,
            ResizeStage::Sent(revision) => sizing.is_some() && cache.cluster.is_behind(Kind::Pod, revision),
        }
    }

    /// Gives back what it was granted. Returns its demand, if it still had one.
    fn end(self, owner: &Owner, slot: Slot, cx: &mut Context) -> Option<DemandKey> {
        if let Some(charge) = self.charge {
            cx.scheduler.release(charge);
        }
        (self.stage == ResizeStage::InLine).then(|| DemandKey::Growth(owner.clone(), slot))
    }
}

impl Resizes {
    /// Why some of the source's containers cannot be resized, with the index of each.
    pub fn errors(&self, owner: &Owner) -> &[(i64, Reason)] {
        self.sources.get(owner).map_or(&[], |resizes| &resizes.errors)
    }

    /// The first of the source's containers that waits for room to grow.
    pub fn first_in_line(&self, owner: &Owner) -> Option<Slot> {
        let mut under_way = self.sources.get(owner)?.under_way.iter();
        under_way.find(|(_, resize)| resize.stage == ResizeStage::InLine).map(|(slot, _)| *slot)
    }

    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.sources
            .values()
            .flat_map(|resizes| resizes.under_way.values())
            .filter_map(|resize| resize.charge)
    }

    pub fn review(&mut self, owner: &Owner, cache: &Cache, cx: &mut Context) -> GrowthChanges {
        let (plans, mut errors) = plan_all(owner, cache, &cx.scheduler);
        let mut under_way = self.sources.remove(owner).unwrap_or_default().under_way;
        let (mut changes, now) = (GrowthChanges::default(), cx.now);
        for (slot, resize) in under_way
            .extract_if(.., |slot, resize| !resize.should_continue(owner, *slot, plans.get(slot), cache, now))
        {
            changes.ended.extend(resize.end(owner, slot, cx));
        }
        for (slot, plan) in plans {
            let resize = under_way.entry(slot).or_insert_with(|| {
                let stage = match plan.growth.clone() {
                    Some(growth) => {
                        let demand =
                            DesiredDemand { spec: Some(growth), wanted: 1, ..DesiredDemand::default() };
                        changes.begun.push((DemandKey::Growth(owner.clone(), slot), demand));
                        ResizeStage::InLine
                    }
                    None => {
                        cx.schedule(Task::Resize(owner.clone(), slot));
                        ResizeStage::ToSend
                    }
                };
                Resize { plan, stage, charge: None, sends: 0 }
            });
            if let ResizeStage::Refused { message, until } = &resize.stage {
                errors.push((slot.index.into(), Reason::new(ReasonCode::ResizeNotPossible, message)));
                if *until < Millis::MAX {
                    cx.worklist.review_at(*until, owner.target.clone());
                }
            }
        }
        if !under_way.is_empty() || !errors.is_empty() {
            self.sources.insert(owner.clone(), SourceResizes { under_way, errors });
        }
        changes
    }

    /// Ends all of the source's resizes, and returns the demands that they had.
    pub fn forget(&mut self, owner: &Owner, cx: &mut Context) -> Vec<DemandKey> {
        let under_way = self.sources.remove(owner).unwrap_or_default().under_way;
        under_way.into_iter().filter_map(|(slot, resize)| resize.end(owner, slot, cx)).collect()
    }

    /// Takes over the charge of a growth that has been granted.
    pub fn grant(&mut self, owner: Owner, slot: Slot, charge: ChargeId, cx: &mut Context) {
        let Some(resize) = self.resize(&owner, slot) else { return cx.scheduler.release(charge) };
        resize.stage = ResizeStage::ToSend;
        resize.charge = Some(charge);
        cx.worklist.mark(owner.target.clone());
        cx.schedule(Task::Resize(owner, slot));
    }

    pub fn send(&mut self, owner: Owner, slot: Slot, cache: &Cache, cx: &mut Context) {
        let key = owner.pod(slot);
        let Some((pod, (_, sizing))) = cache.pods.get(&key).zip(sizing_of(&owner, slot, &cache.pods)) else {
            return;
        };
        let Some(resize) = self.resize(&owner, slot).filter(|resize| resize.stage == ResizeStage::ToSend)
        else {
            return;
        };
        resize.stage = ResizeStage::InFlight;
        resize.sends = resize.sends.saturating_add(1);
        let container = resized_container(sizing, &resize.plan.requests);
        let patch = json!({"metadata": {"uid": pod.uid}, "spec": {"containers": [container]}});
        cx.outbox.send(key.of(Kind::Pod), Verb::Resize(patch), Purpose::Resize { owner, slot });
    }

    pub fn replied(&mut self, owner: Owner, slot: Slot, reply: &Reply, cx: &mut Context) {
        cx.worklist.mark(owner.target.clone());
        let Some(resize) = self.resize(&owner, slot) else { return };
        match reply {
            Reply::Done(json) => {
                resize.stage = ResizeStage::Sent(Meta::of(json).map_or(0, |meta| meta.revision))
            }
            Reply::Refused { message, .. } if !reply.is_put_off() => {
                let until = if reply.is_invalid() { Millis::MAX } else { cx.now + RETRY_PAUSE };
                resize.stage = ResizeStage::Refused { message: message.clone(), until };
                if let Some(charge) = resize.charge.take() {
                    cx.scheduler.release(charge);
                }
            }
            _ => {
                resize.stage = ResizeStage::ToSend;
                cx.outbox.schedule(cx.now + back_off(resize.sends), Task::Resize(owner, slot));
            }
        }
    }

    fn resize(&mut self, owner: &Owner, slot: Slot) -> Option<&mut Resize> {
        self.sources.get_mut(owner)?.under_way.get_mut(&slot)
    }
}
