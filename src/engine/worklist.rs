//! What the engine has yet to look at: objects to review, passes over everything, alarms and pod events.

use std::collections::{BTreeSet, VecDeque};

use super::pod_event::PodEvent;
use crate::model::{Key, Kind, Target};
use crate::scheduler::Millis;
use crate::timers::TimerQueue;

/// The least time between two sweeps.
const SWEEP_INTERVAL: Millis = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Alarm {
    Review(Target),
    Pod(Key),
    CooldownOver(Target),
    Binding(Key),
    Quarantine,
    Sweep,
    Audit,
}

/// Work that concerns many objects, and is done once however often it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// Every reservation, application and ask is reviewed, since a queue or the settings have changed.
    ReviewAll,
    /// Whatever waits for a volume looks again.
    Storage,
    /// The sweep runs although the scheduler has not changed.
    Sweep,
}

#[derive(Debug, Default)]
pub struct Worklist {
    marked: BTreeSet<Target>,
    /// What to mark at the next [`Pass::Storage`].
    storage_watchers: BTreeSet<Target>,
    passes: BTreeSet<Pass>,
    alarms: TimerQueue<Alarm>,
    events: VecDeque<PodEvent>,
    swept_at: Millis,
    /// The scheduler's version at the last sweep.
    swept_version: u64,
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
        self.marked.contains(target)
    }

    pub fn has_marks(&self) -> bool {
        !self.marked.is_empty()
    }

    pub fn take_marked(&mut self) -> Vec<Target> {
        std::mem::take(&mut self.marked).into_iter().collect()
    }

    pub fn mark_when_storage_changes(&mut self, target: Target) {
        self.storage_watchers.insert(target);
    }

    pub fn mark_storage_watchers(&mut self) {
        self.marked.append(&mut self.storage_watchers);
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
        if self.is_requested(Pass::Sweep) || self.swept_version != scheduler_version {
            self.alarms.enter(now.max(self.swept_at + SWEEP_INTERVAL), Alarm::Sweep);
        }
    }

    pub fn note_sweep(&mut self, scheduler_version: u64, now: Millis) {
        self.swept_at = now;
        self.swept_version = scheduler_version;
        self.passes.remove(&Pass::Sweep);
    }

    /// When there is next something to look at.
    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        self.has_marks().then_some(now).into_iter().chain(self.alarms.next_time()).min()
    }
}
