//! A spare is the pod of a container that has no node yet, made early: to wait at its scheduling gates,
//! or to show an autoscaler what is needed. The lifecycle knows nothing of it. When the container is
//! granted, its launch finds the pod there and binds it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::source::Owner;
use super::unbound::{Shortages, Unbound, reason_at};
use super::{Alarm, Engine, Purpose, Task};
use crate::lifecycle::Slot;
use crate::model::{Key, Kind, Reason, Reply, Verb, fingerprint};
use crate::scheduler::{AskId, DEFAULT_PARTITION, Labels, Millis, Name, NodeFilter, Shortage, Wait};

/// How many of an ask's containers wait at their gates at once, unless its gang is larger.
const GATED_AT_ONCE: u32 = 32;

/// In the whole cluster.
const MAX_SIGNALS: u32 = 1000;

/// How long a spare that was asked for has to show, before it is asked for again.
const PATIENCE: Millis = 10_000;

/// After a spare for autoscalers is refused, before any more are made.
const REFUSAL_PAUSE: Millis = 300_000;

#[derive(Clone, Debug)]
pub struct Spare {
    pub owner: Owner,
    pub slot: Slot,
    pub made_from: Option<Box<str>>,
}

#[derive(Debug, Default)]
pub struct Spares {
    /// How many to show to autoscalers. Until that is known, those that exist stay.
    signals: Option<u32>,
    /// Whether a limit bounds them. Then they are the first in line, so that each grant takes one away at
    /// once. Otherwise they are the last, and stay while others come and go.
    are_first: bool,
    /// After one has been refused, as by a quota, no more are tried until then, or until the next shortage.
    capped_until: Millis,
    asked: BTreeMap<Slot, Millis>,
}

impl Spares {
    pub fn note_grant(&mut self) {
        self.signals = self.signals.map(|count| count.saturating_sub(self.are_first.into()));
    }
}

impl Engine {
    pub(super) fn note_spare(&mut self, pod: &Key, spare: Option<&Spare>, is_present: bool) {
        let Some(Spare { owner, slot, .. }) = spare else { return };
        if is_present {
            self.spares_of.entry(owner.uid.clone()).or_default().insert(pod.clone());
        } else if self.spares_of.get_mut(&owner.uid).is_some_and(|pods| pods.remove(pod) && pods.is_empty()) {
            self.spares_of.remove(&owner.uid);
        }
        if let Some((source, _)) = self.source(owner) {
            source.spares.asked.remove(slot);
            self.mark(owner.target.clone());
        }
    }

    /// Tells a spare that is still right from one of an earlier attempt or template.
    pub(super) fn made_from(&self, owner: &Owner) -> String {
        let stamp =
            self.stamp(owner).map(|stamp| (stamp.template.0.to_string(), stamp.profile, stamp.attempt));
        format!("{:x}", fingerprint(&serde_json::json!(stamp).to_string()))
    }

    /// Autoscalers see only the pod, so it names its partition and Bobbin's nodes.
    pub(super) fn unbound_pod(&self, owner: &Owner, slot: Slot) -> Option<Value> {
        let selector = self.selector_for(&self.source_of(owner)?.partition);
        Some(self.stamp(owner)?.unbound_pod(&owner.pod(slot).name, slot, &selector, &self.made_from(owner)))
    }

    pub(super) fn selector_for(&self, partition: &Name) -> Labels {
        let config = &self.settings.scheduler;
        let label =
            (&**partition != DEFAULT_PARTITION).then(|| (config.partition_label.clone(), partition.clone()));
        config.node_selector.clone().into_iter().chain(label).collect()
    }

    /// The next slots to be granted or, `from_end`, the last.
    fn open_slots(&self, owner: &Owner, count: u32, from_end: bool) -> Vec<Slot> {
        match self.asks.get(&owner.target.key).filter(|_| owner.target.kind == Kind::Ask) {
            Some(ask) if from_end => ask.life.ready_slots().rev().take(count as usize).collect(),
            Some(ask) => ask.life.ready_slots().take(count as usize).collect(),
            None => self
                .application_of(owner)
                .map(|found| found.life.record.open_slot())
                .into_iter()
                .take(count as usize)
                .collect(),
        }
    }

    fn open_spare(&self, owner: &Owner, slot: Slot) -> Option<&Unbound> {
        self.unbound.get(&owner.pod(slot)).filter(|spare| !spare.shape.is_gated && !spare.is_leaving())
    }

    /// Whoever lifts a gate may narrow the pod's choice of nodes.
    pub(super) fn ungated_filter(&self, owner: &Owner) -> Option<NodeFilter> {
        Some(self.open_spare(owner, *self.open_slots(owner, 1, false).first()?)?.shape.filter.clone())
    }

    /// Makes and deletes spares, and lowers what a gated source wants to what has passed its gates.
    pub(super) fn tend_spares(&mut self, owner: &Owner, is_pending: bool) {
        let Some(source) = self.source_of(owner) else { return };
        let (wanted, together) = (source.wanted, source.together);
        let is_gated = source.shape.as_ref().is_some_and(|shape| shape.is_gated);

        let slots = match source.spares.signals {
            _ if !is_pending || source.obstacle.is_some() => Vec::new(),
            _ if wanted == 0 => return,
            _ if is_gated => self.open_slots(owner, wanted.min(GATED_AT_ONCE.max(together)), false),
            Some(signals) => self.open_slots(owner, wanted.min(signals), !source.spares.are_first),
            None => return,
        };
        if is_gated && !slots.is_empty() {
            let filter = self.ungated_filter(owner);
            let is_open = |slot: &&Slot| {
                self.open_spare(owner, **slot)
                    .is_some_and(|spare| Some(&spare.shape.filter) == filter.as_ref() || together > 0)
            };
            let open = Some(slots.iter().take_while(is_open).count() as u32)
                .filter(|open| *open >= together)
                .unwrap_or(0);
            if let Some((source, _)) = self.source(owner) {
                (source.wanted, source.obstacle) = (open, (open == 0).then(Reason::gated));
            }
        }
        if !slots.is_empty() || self.spares_of.contains_key(&owner.uid) {
            self.keep_spares(owner, slots.into_iter().collect());
        }
    }

    fn keep_spares(&mut self, owner: &Owner, mut slots: BTreeSet<Slot>) {
        let (made_from, now) = (self.made_from(owner), self.now);
        for pod in self.spares_of.get(&owner.uid).cloned().into_iter().flatten() {
            let Some(spare) = self.unbound.get(&pod).and_then(|unbound| unbound.spare.as_ref()) else {
                continue;
            };
            let is_right = slots.remove(&spare.slot) && spare.made_from.as_deref() == Some(&made_from);
            if !is_right && !self.launches.contains_key(&pod) {
                self.dismiss(&pod);
            }
        }
        let Some((source, _)) = self.source(owner) else { return };
        let capped_until = source.spares.capped_until;
        if now < capped_until {
            return self.alarms.enter(capped_until, Alarm::Review(owner.target.clone()));
        }
        source.spares.asked.retain(|slot, at| now < *at + PATIENCE && slots.contains(slot));
        slots.retain(|slot| !source.spares.asked.contains_key(slot));
        source.spares.asked.extend(slots.iter().map(|slot| (*slot, now)));
        if let Some(oldest) = source.spares.asked.values().min().copied() {
            self.alarms.enter(oldest + PATIENCE, Alarm::Review(owner.target.clone()));
        }
        slots.into_iter().for_each(|slot| self.tasks.enter(now, Task::Spare(owner.clone(), slot)));
    }

    pub(super) fn send_spare(&mut self, owner: Owner, slot: Slot) {
        let (pod, is_asked) = (
            owner.pod(slot),
            self.source_of(&owner).is_some_and(|source| source.spares.asked.contains_key(&slot)),
        );
        if is_asked
            && !self.launches.contains_key(&pod)
            && !self.pods.contains_key(&pod)
            && let Some(manifest) = self.unbound_pod(&owner, slot)
        {
            self.send(pod.of(Kind::Pod), Verb::Create(manifest), Purpose::Spare(owner));
        }
    }

    pub(super) fn spare_made(&mut self, owner: &Owner, reply: &Reply) {
        let (Reply::Refused { message, .. }, now) = (reply, self.now) else { return };
        match self.source(owner).filter(|_| !reply.is_put_off() && !reply.is_refusal(Reply::CONFLICT)) {
            Some((source, _)) if source.shape.as_ref().is_some_and(|shape| !shape.is_gated) => {
                source.spares.capped_until = now + REFUSAL_PAUSE
            }
            Some(_) => self.refuse(owner, message),
            None => {}
        }
    }

    pub(super) fn sources_lacking_nodes(&self) -> Vec<AskId> {
        let lacks = |owner: &Owner| {
            self.source_of(owner).and_then(|source| source.wait.as_ref()).is_some_and(Wait::is_for_nodes)
        };
        self.demands.iter().filter(|(_, owner)| lacks(owner)).map(|(demand, _)| *demand).collect()
    }

    /// `shortages` are in the order of service.
    pub(super) fn plan_signals(&mut self, shortages: &[Shortage]) {
        let (each, mut left) = (self.settings.autoscaler_pods, MAX_SIGNALS);
        let mut signals: BTreeMap<AskId, (u32, bool)> = BTreeMap::new();
        for Shortage { ask, containers, rest } in shortages.iter().filter(|_| each > 0) {
            let Some(source) = self.demands.get(ask).and_then(|owner| self.source_of(owner)) else {
                continue;
            };
            let count = each.max(source.together).min(*containers).min(left);
            left -= count;
            signals.insert(*ask, (count, rest.is_some() && count == *containers));
        }
        for (demand, owner) in self.demands.clone() {
            let Some((source, _)) = self.source(&owner).filter(|(source, _)| source.wait.is_some()) else {
                continue;
            };
            let (count, are_first) = signals.get(&demand).copied().unwrap_or_default();
            source.spares.are_first = are_first;
            if count == 0 {
                source.spares.capped_until = 0;
            }
            if source.spares.signals.replace(count) != Some(count) {
                self.mark(owner.target);
            }
        }
    }

    pub(super) fn explain_spares(&mut self, shortages: &Shortages) {
        for pods in self.spares_of.values().cloned().collect::<Vec<BTreeSet<Key>>>() {
            for (place, pod) in pods.iter().enumerate() {
                let spare = self
                    .unbound
                    .get(pod)
                    .filter(|unbound| unbound.binding.is_none())
                    .and_then(|unbound| unbound.spare.as_ref());
                let Some(source) = spare.and_then(|spare| self.source_of(&spare.owner)) else { continue };
                let shortage = source.demand.and_then(|demand| shortages.get(&demand));
                if let Some(reason) = source.wait.as_ref().map(|wait| reason_at(place, wait, shortage)) {
                    self.explain_pod(pod, reason);
                }
            }
        }
    }

    /// Why a container that has its room cannot have its pod bound.
    pub(super) fn why_not_bound(&self, owner: &Owner) -> Option<Reason> {
        let mut spares = self.spares_of.get(&owner.uid)?.iter().filter_map(|pod| self.unbound.get(pod));
        spares.find_map(|spare| spare.binding.as_ref()?.wait().cloned())
    }
}
