//! What the engine has yet to look at: objects to review, passes over everything, alarms and pod events.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::pod_event::PodEvent;
use super::rota::Rota;
use crate::model::{Key, Kind, Target};
use crate::scheduler::{Millis, STEPS_PER_MILLI, Steps};
use crate::timers::TimerQueue;

/// The least time between two sweeps.
const SWEEP_INTERVAL: Millis = 1000;
/// A costly sweep is followed by a longer pause, so that sweeps take at most one part in this many of the time.
const SWEEP_PARTS: u64 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Alarm {
    Review(Target),
    Pod(Key),
    CooldownOver(Target),
    Binding(Key),
    Quarantine,
    /// The next slice of checking every booking.
    Recheck,
    DeviceStock,
    Sweep,
    Audit(AuditStage),
}

/// The parts of a sweep, in order. A poll may stop after any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepStage {
    Reviews,
    Preemption,
    Forecasts,
    Reasons,
    Conditions,
    Queues,
    Views,
}

/// The parts of an audit, each of which reads every pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AuditStage {
    Sums,
    StrayCharges,
    Charges,
    Containers,
}

/// Work that concerns many objects, and is done once however often it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// Every reservation, application and ask is reviewed, since a queue or the settings have changed.
    ReviewAll,
    /// The same at the next sweep, since a queue has been made or deleted on demand. There can be thousands in a row.
    ReviewAllSoon,
    /// The applications of a queue that has been deleted leave the line. That cannot be put off, since its limits have gone with it.
    QueueDeleted,
    /// Whatever could never fit looks again, at the next sweep.
    Nodes,
    /// Whatever waits for a volume looks again.
    Storage,
    /// Stock is taken of the devices, if that is due.
    DeviceStock,
    /// The sweep runs although the scheduler has not changed.
    Sweep,
}

#[derive(Debug, Default)]
pub struct Worklist {
    marked: BTreeSet<Target>,
    /// The marked objects that a poll had no steps left for.
    deferred: Rota<Target>,
    /// What to mark at the next [`Pass::Storage`].
    storage_watchers: BTreeSet<Target>,
    /// What to mark at the next sweep after a node has changed.
    node_watchers: BTreeSet<Target>,
    /// What to mark when stock has been taken, and when a device claim or claim template with this key changes.
    stock_watchers: BTreeSet<Target>,
    claim_watchers: BTreeMap<Key, BTreeSet<Target>>,
    /// The device claims that the launcher has yet to look at.
    claims: BTreeSet<Key>,
    passes: BTreeSet<Pass>,
    alarms: TimerQueue<Alarm>,
    events: VecDeque<PodEvent>,
    /// When the next sweep may start.
    sweep_due: Millis,
    /// The scheduler's version at the last sweep.
    swept_version: u64,
    /// The stage at which a sweep was interrupted, and the steps that it has taken.
    sweep: Option<(SweepStage, Steps)>,
    /// Whether something has changed while it was interrupted.
    is_sweep_outdated: bool,
}

impl Worklist {
    /// Has the object reviewed in this poll, or else in the next.
    pub fn mark(&mut self, target: Target) {
        self.marked.insert(target);
    }

    pub fn mark_all<'a>(&mut self, kind: Kind, keys: impl IntoIterator<Item = &'a Key>) {
        self.marked.extend(keys.into_iter().map(|key| key.of(kind)));
    }

    pub fn is_marked(&self, target: &Target) -> bool {
        self.marked.contains(target) || self.deferred.contains(target)
    }

    pub fn has_marks(&self) -> bool {
        !self.marked.is_empty()
    }

    pub fn take_marked(&mut self) -> Vec<Target> {
        std::mem::take(&mut self.marked).into_iter().collect()
    }

    pub fn deferred(&self) -> &Rota<Target> {
        &self.deferred
    }

    pub fn deferred_mut(&mut self) -> &mut Rota<Target> {
        &mut self.deferred
    }

    /// Returns whether the object was due a review.
    pub fn unmark(&mut self, target: &Target) -> bool {
        self.marked.remove(target) | self.deferred.remove(target)
    }

    pub fn mark_when_nodes_change(&mut self, target: Target) {
        self.node_watchers.insert(target);
    }

    pub fn mark_node_watchers(&mut self) {
        self.marked.append(&mut self.node_watchers);
    }

    pub fn mark_when_storage_changes(&mut self, target: Target) {
        self.storage_watchers.insert(target);
    }

    pub fn mark_storage_watchers(&mut self) {
        self.marked.append(&mut self.storage_watchers);
    }

    pub fn mark_when_devices_change(&mut self, target: Target, claims: Vec<Key>) {
        for claim in claims {
            self.claim_watchers.entry(claim).or_default().insert(target.clone());
        }
        self.stock_watchers.insert(target);
    }

    pub fn mark_stock_watchers(&mut self) {
        self.marked.append(&mut self.stock_watchers);
    }

    pub fn mark_claim_watchers(&mut self, claim: &Key) {
        self.marked.extend(self.claim_watchers.remove(claim).into_iter().flatten());
    }

    /// What they watch may never change.
    pub fn forget_device_watchers(&mut self, is_gone: impl Fn(&Target) -> bool) {
        self.stock_watchers.retain(|target| !is_gone(target));
        self.claim_watchers.retain(|_, targets| {
            targets.retain(|target| !is_gone(target));
            !targets.is_empty()
        });
    }

    pub fn mark_claim(&mut self, claim: Key) {
        self.claims.insert(claim);
    }

    pub fn pop_claim(&mut self) -> Option<Key> {
        self.claims.pop_first()
    }

    /// Whether a review has anything to do at once.
    pub fn has_work(&self) -> bool {
        self.has_marks()
            || !self.claims.is_empty()
            || self.is_requested(Pass::Storage)
            || self.is_requested(Pass::DeviceStock)
    }

    pub fn request(&mut self, pass: Pass) {
        self.passes.insert(pass);
    }

    pub fn is_requested(&self, pass: Pass) -> bool {
        self.passes.contains(&pass)
    }

    /// Returns whether the pass was requested.
    pub fn take_request(&mut self, pass: Pass) -> bool {
        self.passes.remove(&pass)
    }

    /// An alarm that is already set keeps the earlier of its two times.
    pub fn set_alarm(&mut self, at: Millis, alarm: Alarm) {
        self.alarms.enter(at, alarm);
    }

    pub fn review_at(&mut self, at: Millis, target: Target) {
        self.alarms.enter(at, Alarm::Review(target));
    }

    pub fn cancel_alarm(&mut self, alarm: &Alarm) {
        self.alarms.cancel(alarm);
    }

    pub fn pop_alarm(&mut self, now: Millis) -> Option<Alarm> {
        self.alarms.pop_due(now)
    }

    pub fn post(&mut self, event: PodEvent) {
        self.events.push_back(event);
    }

    pub fn pop_event(&mut self) -> Option<PodEvent> {
        self.events.pop_front()
    }

    /// Sets the sweep's alarm if anything has changed since the last sweep. An idle cluster has no sweeps.
    pub fn plan_sweep(&mut self, scheduler_version: u64, now: Millis) {
        if self.sweep.is_none() && self.has_changed_since_sweep(scheduler_version) {
            self.alarms.enter(now.max(self.sweep_due), Alarm::Sweep);
        }
    }

    /// If a sweep is under way, another is to follow it.
    pub fn start_sweep(&mut self) {
        self.is_sweep_outdated = self.sweep.is_some();
        self.sweep.get_or_insert((SweepStage::Reviews, 0));
    }

    /// The stage at which to go on, if a sweep is under way.
    pub fn resume_sweep(&mut self, scheduler_version: u64) -> Option<SweepStage> {
        let (stage, _) = self.sweep?;
        self.is_sweep_outdated |=
            stage != SweepStage::Reviews && self.has_changed_since_sweep(scheduler_version);
        Some(stage)
    }

    fn has_changed_since_sweep(&self, scheduler_version: u64) -> bool {
        self.is_requested(Pass::Sweep) || self.swept_version != scheduler_version
    }

    /// A poll has taken so many steps in the sweep, which is over unless it has a `next` stage.
    pub fn note_sweep(
        &mut self,
        next: Option<SweepStage>,
        steps: Steps,
        scheduler_version: u64,
        now: Millis,
    ) {
        let steps = steps + self.sweep.map_or(0, |(_, before)| before);
        self.sweep = next.map(|stage| (stage, steps));
        self.sweep_due = now + SWEEP_INTERVAL.max(steps / STEPS_PER_MILLI * SWEEP_PARTS);
        self.swept_version = scheduler_version;
        self.passes.remove(&Pass::Sweep);
        if next.is_none() && std::mem::take(&mut self.is_sweep_outdated) {
            self.request(Pass::Sweep);
        }
    }

    /// When there is next something to look at.
    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        let (marks, sweep) = (self.has_work().then_some(now), self.sweep.map(|_| now + 1));
        [marks, sweep, self.deferred.next_time(now), self.alarms.next_time()].into_iter().flatten().min()
    }
}
