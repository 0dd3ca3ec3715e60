//! A spare is the pod of a container that has no node yet, made early: to wait at its scheduling gates,
//! or to show an autoscaler what is needed. The lifecycle knows nothing of it. When the container is
//! granted, its launch finds the pod there and binds it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::context::Context;
use super::demands::{DemandKey, Demands, DesiredDemand};
use super::launcher::Launcher;
use super::outbox::{Purpose, Task};
use super::sources::{Sources, ungated_filter, ungated_spare};
use super::workloads::Workloads;
use crate::lifecycle::Slot;
use crate::model::{Key, Kind, Owner, Reason, Reply, Verb};
use crate::scheduler::{AskId, Millis, Shortage};

/// How many of an ask's containers wait at their gates at once, unless its gang is larger.
const GATED_AT_ONCE: u32 = 32;

/// A larger gang has its pods made only if it could ever fit. For a smaller one, whoever lifts the gates may bring nodes.
const GATED_ON_TRUST: u64 = 1000;
/// How many of one source's spares may have been asked for, and have yet to show.
const MAX_ASKED: usize = 256;
/// What it costs to go over one spare.
const STEPS_PER_SPARE: usize = 20;
/// How many spares autoscalers are shown in the whole cluster.
const MAX_SIGNALS: u32 = 1000;

/// How long a spare that was asked for has to show, before it is asked for again.
const PATIENCE: Millis = 10_000;

/// The pause after a spare for autoscalers is refused, before any more are made.
const REFUSAL_PAUSE: Millis = 300_000;

#[derive(Debug, Default)]
pub struct Spares {
    sources: FxHashMap<Owner, SpareState>,
}

#[derive(Debug, Default)]
struct SpareState {
    /// How many spares to show to autoscalers. Until that is known, those that exist stay.
    signals: Option<u32>,
    /// Whether a limit bounds the signals. Then they are the first in line, so that each grant takes one away at
    /// once. Otherwise they are the last, and stay while others come and go.
    are_first: bool,
    /// After a spare has been refused, as by a quota, no more are tried until then, or until the next shortage.
    capped_until: Millis,
    /// When each spare that has yet to show was asked for.
    asked: BTreeMap<Slot, Millis>,
}

impl Spares {
    /// The slots that should have a spare. `None` leaves the source's spares as they are.
    pub fn wanted_slots(
        &self,
        owner: &Owner,
        demand: &DesiredDemand,
        is_gated: bool,
        workloads: &Workloads,
    ) -> Option<Vec<Slot>> {
        if demand.obstacle.is_some() {
            return Some(Vec::new());
        }
        let open = workloads.open_slots(owner);
        let count = |most: u32| (demand.wanted > 0).then_some(demand.wanted.min(most) as usize);
        if is_gated {
            return Some(open.take(count(GATED_AT_ONCE.max(demand.floor()))?).collect());
        }
        let state = self.sources.get(owner)?;
        let count = count(state.signals?)?;
        Some(if state.are_first { open.take(count).collect() } else { open.rev().take(count).collect() })
    }

    /// Asks for the spares that `slots` lack. Those that exist but will not do have gone to [`unwanted`].
    pub fn make_missing(&mut self, owner: &Owner, slots: Vec<Slot>, launcher: &Launcher, cx: &mut Context) {
        let existing = launcher.spares().get(&owner.uid);
        cx.spend(STEPS_PER_SPARE * existing.map_or(0, BTreeSet::len) + 4 * slots.len());
        if slots.is_empty() && existing.is_none() {
            return;
        }
        let state = self.sources.entry(owner.clone()).or_default();
        if cx.now < state.capped_until {
            return cx.worklist.review_at(state.capped_until, owner.target.clone());
        }
        let mut missing: BTreeSet<Slot> = slots.into_iter().collect();
        for spare in existing.into_iter().flatten().filter_map(|pod| launcher.unbound(pod)?.spare.as_ref()) {
            missing.remove(&spare.slot);
        }
        state.asked.retain(|slot, at| cx.now < *at + PATIENCE && missing.contains(slot));
        missing.retain(|slot| !state.asked.contains_key(slot));
        for slot in missing.into_iter().take(MAX_ASKED.saturating_sub(state.asked.len())) {
            state.asked.insert(slot, cx.now);
            cx.schedule(Task::Spare(owner.clone(), slot));
        }
        if let Some(oldest) = state.asked.values().min() {
            cx.worklist.review_at(oldest + PATIENCE, owner.target.clone());
        }
    }

    pub fn send(
        &self,
        owner: Owner,
        slot: Slot,
        sources: &Sources,
        launcher: &Launcher,
        cache: &Cache,
        cx: &mut Context,
    ) {
        let pod = owner.pod(slot);
        if self.sources.get(&owner).is_some_and(|state| state.asked.contains_key(&slot))
            && launcher.launch_owner(&pod).is_none()
            && cache.pods.get(&pod).is_none()
            && let Some(manifest) = sources.unbound_pod(&owner, slot, cache, cx)
        {
            cx.outbox.send(pod.of(Kind::Pod), Verb::Create(manifest), Purpose::Spare(owner));
        }
    }

    /// The error is the refusal of a spare that the source cannot do without. A signal only shows a need, so the
    /// source carries on without it.
    pub fn replied(
        &mut self,
        owner: &Owner,
        reply: Reply,
        is_signal: bool,
        now: Millis,
    ) -> Result<(), String> {
        let will_pass = reply.is_put_off() || reply.is_refusal(Reply::CONFLICT);
        match reply {
            Reply::Refused { .. } if !will_pass && is_signal => {
                self.sources.entry(owner.clone()).or_default().capped_until = now + REFUSAL_PAUSE
            }
            Reply::Refused { message, .. } if !will_pass => return Err(message),
            _ => {}
        }
        Ok(())
    }

    /// The spare in this slot has come or gone.
    pub fn note_change(&mut self, owner: &Owner, slot: Slot) {
        if let Some(state) = self.sources.get_mut(owner) {
            state.asked.remove(&slot);
        }
    }

    pub fn note_grant(&mut self, owner: &Owner) {
        if let Some(SpareState { signals: Some(signals), are_first: true, .. }) = self.sources.get_mut(owner)
        {
            *signals = signals.saturating_sub(1);
        }
    }

    /// Decides how many spares each waiting source shows to autoscalers. `shortages` are in the order of service.
    pub fn plan_signals(
        &mut self,
        shortages: &[Shortage],
        demands: &Demands,
        sources: &Sources,
        cache: &Cache,
        cx: &mut Context,
    ) {
        let (each, mut left) = (cache.cluster.settings().autoscaler_pods, MAX_SIGNALS);
        let mut signals: BTreeMap<AskId, (u32, bool)> = BTreeMap::new();
        for Shortage { ask, containers, rest } in shortages.iter().filter(|_| each > 0) {
            let Some(DemandKey::Source(owner)) = demands.key_of(*ask) else { continue };
            // Demand for devices stays a count, unless an autoscaler is known to be looking.
            if sources
                .partition_if_claiming(owner)
                .is_some_and(|name| !cache.cluster.settings().scheduler.is_autoscaled(name))
            {
                continue;
            }
            let floor = demands.of_source(owner).map_or(0, |demand| demand.floor());
            let count = each.max(floor).min(*containers).min(left);
            left -= count;
            signals.insert(*ask, (count, rest.is_some() && count == *containers));
        }
        for (ask, key, _) in demands.in_line().filter(|(.., demand)| demand.wait.is_some()) {
            let DemandKey::Source(owner) = key else { continue };
            let (count, are_first) = signals.get(&ask).copied().unwrap_or_default();
            let state = self.sources.entry(owner.clone()).or_default();
            state.are_first = are_first;
            if count == 0 {
                state.capped_until = 0;
            }
            if state.signals.replace(count) != Some(count) {
                cx.worklist.mark(owner.target.clone());
            }
        }
    }

    pub fn forget(&mut self, owner: &Owner) {
        self.sources.remove(owner);
    }
}

/// Keeps a large gated gang from having its pods made while it could never fit.
pub fn hold_back_if_hopeless(owner: &Owner, demands: &Demands, demand: &mut DesiredDemand, cx: &mut Context) {
    if demand.floor() == 0 || demand.wanted == 0 {
        return;
    }
    let obstacle = match demands.of_source(owner).and_then(|known| known.ask) {
        Some(ask) => {
            let floor = |other: AskId| Some((other, demands.get(demands.key_of(other)?)?.floor()));
            let fellows = cx.scheduler.fellows_of(ask).filter_map(floor);
            let roles: Vec<(AskId, u32)> = [(ask, demand.floor())].into_iter().chain(fellows).collect();
            let is_large = roles.iter().map(|(_, floor)| u64::from(*floor)).sum::<u64>() > GATED_ON_TRUST;
            is_large.then(|| cx.scheduler.why_never(&roles)).flatten().as_ref().map(Reason::from)
        }
        // The scheduler has yet to hear of it. An obstacle would cost it the pods that it has.
        None => {
            demand.wanted = 0;
            return cx.worklist.mark(owner.target.clone());
        }
    };
    if obstacle.is_some() {
        (demand.wanted, demand.obstacle) = (0, obstacle);
        cx.worklist.mark_when_nodes_change(owner.target.clone());
    }
}

/// Lowers what a gated source wants to the spares in `slots` that have passed their gates.
pub fn limit_to_ungated(
    owner: &Owner,
    slots: &[Slot],
    demand: &mut DesiredDemand,
    launcher: &Launcher,
    workloads: &Workloads,
) {
    if slots.is_empty() {
        return;
    }
    let (filter, floor) = (ungated_filter(owner, launcher, workloads), demand.floor());
    let is_open = |slot: &&Slot| {
        ungated_spare(owner, **slot, launcher)
            .is_some_and(|spare| Some(&spare.shape.filter) == filter || floor > 0)
    };
    let open = slots.iter().take_while(is_open).count() as u32;
    demand.wanted = if open >= floor { open } else { 0 };
    demand.obstacle = (demand.wanted == 0).then(Reason::gated);
}

/// The source's spares that are in none of `slots`, or were made from an earlier template or for an earlier attempt.
pub fn unwanted(owner: &Owner, slots: &[Slot], launcher: &Launcher, cache: &Cache) -> Vec<Key> {
    let Some(pods) = launcher.spares().get(&owner.uid) else { return Vec::new() };
    let made_from =
        cache.workloads.pod_builder(owner, cache.cluster.settings()).map(|builder| builder.made_from());
    let slots: BTreeSet<&Slot> = slots.iter().collect();
    let is_right = |pod: &Key| {
        let spare = launcher.unbound(pod).and_then(|unbound| unbound.spare.as_ref());
        spare
            .zip(made_from.as_ref())
            .is_some_and(|(spare, made_from)| slots.contains(&spare.slot) && spare.is_made_from(made_from))
    };
    pods.iter().filter(|pod| !is_right(pod) && launcher.launch_owner(pod).is_none()).cloned().collect()
}
