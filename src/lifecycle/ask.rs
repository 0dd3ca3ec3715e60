//! An ask: which of its containers are due a pod, and which must stop.

use std::collections::{BTreeMap, BTreeSet};

use super::ask_record::Penalty;
use super::retries::{BRIEF_RUN, Retried, Retries};
use super::{AskRecord, Cause, Containers, Ending, ExitClass, IndexSet, Presence, Sighting, Slot};
use crate::scheduler::{Millis, Name, Tally};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AskTerms {
    pub count: u32,
    pub max_running: Option<u32>,
    pub retries: u32,
    pub max_failed: Option<u32>,
    pub release: IndexSet,
    /// Whether one container's failure or loss stops the rest. Then `retries` is the whole gang's.
    pub restarts_gang: bool,
}

/// What an application lets its containers do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Regime {
    /// The containers of this attempt may run.
    Attempt(u32),
    /// There is no application to say. What runs may go on, and nothing starts.
    #[default]
    Undecided,
    Suspended,
    BetweenAttempts,
    Over,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub pending: u32,
    pub running: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub released: u32,
}

#[derive(Debug, Default)]
pub struct AskLifecycle {
    pub containers: Containers,
    /// How many containers must run together.
    pub min_count: Option<u32>,
    terms: AskTerms,
    regime: Regime,
    record: AskRecord,
    outlives_master: bool,
    /// Whether the ask has used up its time limit.
    is_out_of_time: bool,
    /// The indexes that could be granted now.
    ready: IndexSet,
    retries: Retries,
    owes_releases: bool,
    /// Whether the terms, the regime or the record have changed since the last review.
    outdated: bool,
}

impl AskLifecycle {
    pub fn set_terms(&mut self, terms: AskTerms) {
        self.outdated |= self.terms != terms;
        self.terms = terms;
    }

    pub fn set_regime(&mut self, regime: Regime, outlives_master: bool) {
        self.outdated |= (self.regime, self.outlives_master) != (regime, outlives_master);
        self.regime = regime;
        self.outlives_master = outlives_master;
    }

    pub fn set_out_of_time(&mut self, is_out_of_time: bool) {
        self.outdated |= self.is_out_of_time != is_out_of_time;
        self.is_out_of_time = is_out_of_time;
    }

    /// Whether the time limit has kept any container from its end.
    pub fn has_timed_out(&self, record: &AskRecord) -> bool {
        self.is_out_of_time && record.ended_below(self.terms.count) < self.terms.count
    }

    /// Whether the ask is a gang, and preemption is what last stopped it.
    pub fn was_preempted_whole(&self) -> bool {
        let mut unrecorded = self.containers.unrecorded_endings().peekable();
        let mut last_run =
            self.record.recent.iter().rev().take(self.min_count.unwrap_or(self.terms.count) as usize);
        (self.min_count.is_some() || self.terms.restarts_gang)
            && match unrecorded.peek() {
                Some(_) => unrecorded.any(|(.., ending)| ending.cause == Cause::Preempted),
                None => last_run.any(|ending| Some(ending.exit_status) == Cause::Preempted.exit_status()),
            }
    }

    pub fn set_record(&mut self, stored: AskRecord) {
        self.outdated |= self.record != stored;
        self.record = stored;
    }

    pub fn regime(&self) -> Regime {
        self.regime
    }

    pub fn record(&self) -> &AskRecord {
        &self.record
    }

    /// Acts on every change since the last call. Takes time in proportion to the containers that
    /// changed, unless the terms, the regime or the record did. Returns how many it looked at.
    pub fn review(&mut self, now: Millis) -> usize {
        if std::mem::take(&mut self.outdated) {
            self.ready = IndexSet::below(self.terms.count);
            self.record.finals().into_iter().for_each(|ended| self.ready.subtract(ended));
            let unfinished = self.ready.len();
            self.ready.subtract(&self.terms.release);
            self.owes_releases = self.ready.len() < unfinished;
            // A paused container may have no pod left that would bring it up for review.
            self.retries.paused_indexes().for_each(|index| self.ready.remove(index));
            for ending in
                self.record.recent.iter().filter(|each| ExitClass::of(each.exit_status) == ExitClass::Failed)
            {
                self.retries.note_node(self.retried(ending.index), &ending.node);
            }
            self.retries.forget(|index| self.record.is_final(index));
            self.containers.touch_all();
            self.containers.moved = true;
        }
        self.retries.forget_old_strikes(now);
        let mut touched = self.containers.take_touched();
        touched.iter().for_each(|index| self.note_failures(*index, now));
        while let Some(who) = self.retries.pop_due(now) {
            if let Retried::Container(index) = who {
                touched.insert(index);
            }
        }
        touched.iter().for_each(|index| self.review_index(*index));
        if self.terms.restarts_gang && self.containers.active() > 0 && self.is_broken() {
            self.containers.stop_all("Stopped: its gang restarts.");
        }
        self.containers.take_touched();
        touched.len()
    }

    /// Whether a member has fallen, or is missing from a gang of which every container is a member.
    fn is_broken(&self) -> bool {
        let has_fallen =
            |(.., ending): (Slot, &Name, &Ending)| ending.cause.is_failure() || ending.cause.is_disruption();
        let is_all_or_none = self.min_count.is_some_and(|count| count >= self.terms.count);
        self.containers.unrecorded_endings().any(has_fallen)
            || (is_all_or_none && self.shortfall() > 0 && !self.needs_recording())
    }

    /// How many containers must be granted all at once. A gang that has started takes its replacements one by one.
    pub fn floor(&self) -> u32 {
        if self.record.gang_started && self.containers.active() > 0 { 0 } else { self.shortfall() }
    }

    /// Whether its gang is to start as soon as its last containers have stopped. One that was preempted waits its turn.
    pub fn gang_starts_at_once(&self) -> bool {
        self.floor() > 0
            && self.back_off().is_none()
            && !self.was_preempted_whole()
            && self.progress(&self.next_record(|_, _| {})).pending > 0
    }

    /// Whether its gang is whole, or has been while some of it has run ever since.
    pub fn has_gang_started(&self) -> bool {
        let is_whole = || {
            let is_launching = |seen: &Sighting| seen.ending.is_none() && seen.presence < Presence::Starting;
            let launching = self.containers.unsettled().filter(|(_, seen)| is_launching(seen)).count() as u32;
            self.floor_count() + launching <= self.containers.active()
        };
        self.min_count.is_some() && self.containers.active() > 0 && (self.record.gang_started || is_whole())
    }

    /// How many more its gang needs to be whole.
    fn shortfall(&self) -> u32 {
        self.floor_count().saturating_sub(self.containers.active())
    }

    /// How many must run for its gang to be whole.
    fn floor_count(&self) -> u32 {
        let unfinished = || {
            if self.has_given_up() {
                0
            } else {
                self.terms.count.saturating_sub(self.record.ended_below(self.terms.count))
            }
        };
        self.min_count.map_or(0, |count| count.min(unfinished()))
    }

    fn retried(&self, index: u32) -> Retried {
        if self.terms.restarts_gang { Retried::Gang } else { Retried::Container(index) }
    }

    fn note_failures(&mut self, index: u32, now: Millis) {
        let who = self.retried(index);
        for slot in self.containers.slots_of(index).into_iter().filter(|_| !self.record.is_final(index)) {
            let Some(Sighting { node, placed_at, presence, ending: Some(ending), .. }) =
                self.containers.get(slot)
            else {
                continue;
            };
            let cause = ending.cause;
            if cause.is_failure() || cause.is_rejection() {
                self.retries.note_node(who, node);
            }
            if cause.is_failure() {
                let finished = if let Presence::Finished(at) = presence { now.min(*at) } else { now };
                // A failure that was recorded before this leader saw it has been waited for since.
                let at = if self.record.covers(slot) { finished } else { now };
                self.retries.note_failure(who, slot.try_number, node, finished < placed_at + BRIEF_RUN, at);
            } else if cause == Cause::Succeeded {
                self.retries.note_success(node);
            }
        }
    }

    fn review_index(&mut self, index: u32) {
        let mut is_ready = index < self.terms.count
            && !self.terms.release.contains(index)
            && !self.record.is_final(index)
            && !self.retries.is_paused(Retried::Container(index));
        for slot in self.containers.slots_of(index) {
            let Some(seen) = self.containers.get(slot) else { continue };

            if seen.ending.as_ref().is_some_and(|ending| self.record.overlooks(slot, ending)) {
                self.containers.unsettle(slot);
            } else if self.record.covers(slot) {
                self.containers.settle(slot);
            } else if let Some((cause, why)) = self.reason_to_stop(index, seen.attempt) {
                self.containers.end(slot, Ending::new(cause, why));
            }
            is_ready &= !self.containers.is_in_the_way(slot);
        }
        if is_ready { self.ready.insert(index) } else { self.ready.remove(index) }
    }

    fn reason_to_stop(&self, index: u32, attempt: u32) -> Option<(Cause, &'static str)> {
        Some(match self.regime {
            _ if self.terms.release.contains(index) => (Cause::Released, "Released."),
            Regime::Over => (Cause::ApplicationOver, "Stopped: the application is over."),
            Regime::Suspended => (Cause::Stopped, "Stopped: the application was suspended."),
            Regime::BetweenAttempts | Regime::Attempt(_)
                if self.regime != Regime::Attempt(attempt) && !self.outlives_master =>
            {
                (Cause::Stopped, "Stopped: its master ended.")
            }
            _ if index >= self.terms.count => (Cause::Stopped, "Stopped: count was lowered."),
            _ if self.is_out_of_time => (Cause::Stopped, "Stopped: its timeLimit is up."),
            _ if self.has_given_up() => (Cause::Stopped, "Stopped: too many containers have failed."),
            _ => return None,
        })
    }

    /// How many containers the ask would take now, if its application let it. A gang takes enough or none.
    pub fn wanted(&self) -> u32 {
        let (could_take, floor) = (self.could_take(), self.floor());
        if floor > could_take || (floor > 0 && self.needs_recording()) { 0 } else { could_take }
    }

    fn could_take(&self) -> u32 {
        let may_give_up = self.terms.max_failed.is_some_and(|limit| {
            let failures =
                self.containers.unrecorded_endings().filter(|(.., ending)| ending.cause.is_failure());
            self.record.failed.len() as usize + failures.count() >= limit as usize
        });
        if may_give_up || self.is_out_of_time || self.retries.is_paused(Retried::Gang) {
            return 0;
        }
        let Some(limit) = self.terms.max_running else { return self.ready.len() };
        // A container that may run again keeps its turn while its ending is recorded, so indexes stay in order.
        let has_left = |slot: Slot| self.containers.get(slot).is_some_and(|seen| !seen.presence.is_live());
        let returning = self
            .containers
            .unrecorded_endings()
            .filter(|(slot, _, ending)| ending.cause != Cause::Succeeded && has_left(*slot));
        self.ready.len().min(limit.saturating_sub(self.containers.live() + returning.count() as u32))
    }

    /// The pods that the ready containers would have, in the order of their grants.
    pub fn ready_slots(&self) -> impl DoubleEndedIterator<Item = Slot> {
        self.ready.iter().map(|index| Slot { index, try_number: self.record.history(index).tries })
    }

    /// Gives the lowest ready index a node.
    pub fn grant(&mut self, node: Name) -> Option<Slot> {
        let (Regime::Attempt(attempt), Some(index)) = (self.regime, self.ready.first()) else { return None };
        let slot = Slot { index, try_number: self.record.history(index).tries };
        self.ready.remove(index);
        self.containers.hold(slot, node, attempt);
        self.containers.launch(slot);
        Some(slot)
    }

    /// The nodes on which the containers of the next grant have failed, or have been thrown out.
    pub fn disfavoured(&self) -> BTreeSet<Name> {
        match self.ready.first() {
            None => BTreeSet::new(),
            Some(_) if self.floor() > 0 => self.retries.all_nodes(),
            Some(index) => self.retries.nodes_of(self.retried(index)),
        }
    }

    /// The nodes on which its containers keep failing at once, each with when it may be tried again. A gang has
    /// none, since it may need every node.
    pub fn blacklist(&self) -> BTreeMap<Name, Millis> {
        let nodes = self.retries.blacklist().filter(|_| self.min_count.is_none());
        nodes.map(|(node, until)| (node.clone(), until)).collect()
    }

    /// When the next of the containers that keep failing at once may run again.
    pub fn back_off(&self) -> Option<Millis> {
        self.retries.next_pause_end()
    }

    /// Whether containers have come or gone, other than by a grant, since the last call.
    pub fn take_moved(&mut self) -> bool {
        std::mem::take(&mut self.containers.moved)
    }

    pub fn needs_recording(&self) -> bool {
        self.containers.has_unrecorded_endings() || self.owes_releases
    }

    /// The stored record with everything that has happened since. `spend` counts a container that
    /// ended for good on a node.
    pub fn next_record(&self, spend: impl Fn(&mut Tally, &Name)) -> AskRecord {
        let (mut record, first_cause) =
            (self.record.clone(), self.terms.restarts_gang.then(|| self.first_cause()).flatten());
        for (slot, node, ending) in self.containers.unrecorded_endings() {
            if !record.covers(slot) || record.overlooks(slot, ending) {
                let used = if self.terms.restarts_gang {
                    record.retries_used
                } else {
                    record.history(slot.index).retries_used.into()
                };
                let penalty = match ending.cause.is_failure()
                    && (!self.terms.restarts_gang || first_cause == Some(slot))
                {
                    false => Penalty::None,
                    true if used < self.terms.retries.into() => Penalty::Retry,
                    true => Penalty::Failure,
                };
                record.add(slot, node, ending, penalty);
                if record.is_final(slot.index) {
                    spend(&mut record.spent, node);
                }
            }
        }
        self.terms
            .release
            .iter()
            .take_while(|index| *index < self.terms.count)
            .for_each(|index| record.release(index));
        record.gang_started = self.has_gang_started();
        record
    }

    /// Of endings that were all seen at once, the one that a gang is charged for. When a member is lost
    /// the others often fail for want of it, so a disruption comes first.
    fn first_cause(&self) -> Option<Slot> {
        let fallen = self
            .containers
            .unrecorded_endings()
            .filter(|(.., ending)| ending.cause.is_failure() || ending.cause.is_disruption());
        let order = |(slot, _, ending): &(Slot, &Name, &Ending)| {
            (ending.cause.is_failure(), self.containers.get(*slot).map(|seen| seen.presence))
        };
        fallen.min_by_key(order).map(|(slot, ..)| slot)
    }

    pub fn progress(&self, record: &AskRecord) -> Progress {
        let ended = record.ended_below(self.terms.count);
        let running = self.containers.active();
        let goes_on = self.regime != Regime::Over
            && !self.is_out_of_time
            && self.terms.max_failed.is_none_or(|limit| record.failed.len() < limit);
        Progress {
            pending: if goes_on { self.terms.count.saturating_sub(ended).saturating_sub(running) } else { 0 },
            running,
            succeeded: record.succeeded.len(),
            failed: record.failed.len(),
            released: record.released.len(),
        }
    }

    /// The ask's containers, with those beyond a lowered count that had already ended.
    pub(super) fn total(&self) -> u32 {
        let beyond = self.record.ended_below(u32::MAX) - self.record.ended_below(self.terms.count);
        self.terms.count.saturating_add(beyond)
    }

    pub fn has_given_up(&self) -> bool {
        self.is_out_of_time || self.terms.max_failed.is_some_and(|limit| self.record.failed.len() >= limit)
    }

    /// Whether the stored record says that nothing more will run.
    pub fn is_done(&self) -> bool {
        let ended = self.record.ended_below(self.terms.count);
        (ended >= self.terms.count || self.has_given_up())
            && self.containers.active() == 0
            && !self.needs_recording()
    }
}
