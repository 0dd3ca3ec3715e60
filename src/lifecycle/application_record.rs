//! What is stored about an application's attempts and its end.

use super::retries::{BRIEF_RUN, pause_after};
use super::{Ending, ExitClass, ReasonCode, Slot};
use crate::scheduler::{Millis, Name};

const ATTEMPTS_KEPT: usize = 10;
const BLACKLISTED_NODES_KEPT: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApplicationRecord {
    /// The newest few attempts, oldest first.
    pub attempts: Vec<Attempt>,
    pub failed_attempts: u32,
    /// When the failed attempts ended, if only the recent ones count.
    pub failure_times: Vec<Millis>,
    pub blacklist: Vec<Name>,
    pub end: Option<End>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attempt {
    pub number: u32,
    pub turned_away: u32,
    /// `None` while the master waits to be placed again.
    pub node: Option<Name>,
    pub exit_status: Option<i32>,
    pub placed_at: Option<Millis>,
    pub placed_by: Option<Name>,
    pub ended_at: Option<Millis>,
    pub diagnostics: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    pub outcome: Outcome,
    pub reason: ReasonCode,
    pub message: String,
    pub at: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    Killed,
}

impl End {
    /// Whether the application was killed, or ran out of time. Either stops even pods that Bobbin did not make.
    pub fn is_imposed(&self) -> bool {
        self.outcome == Outcome::Killed || self.reason == ReasonCode::TimeLimit
    }
}

impl Attempt {
    pub fn slot(&self) -> Slot {
        Slot { index: self.number, try_number: self.turned_away }
    }
}

impl ApplicationRecord {
    /// The attempt whose master has a node and has not ended.
    pub fn placed_attempt(&self) -> Option<&Attempt> {
        self.attempts.last().filter(|attempt| attempt.node.is_some() && attempt.exit_status.is_none())
    }

    /// The first pod whose ending is not recorded, whether or not it exists yet.
    pub fn open_slot(&self) -> Slot {
        match self.attempts.last() {
            Some(last) if last.exit_status.is_none() => last.slot(),
            last => Slot { index: last.map_or(1, |last| last.number.saturating_add(1)), try_number: 0 },
        }
    }

    /// When the next master may be placed, if the last two or more have failed at once.
    pub fn back_off(&self) -> Option<Millis> {
        let has_failed_at_once = |attempt: &&Attempt| {
            let is_failure =
                attempt.exit_status.is_some_and(|status| ExitClass::of(status) == ExitClass::Failed);
            is_failure
                && attempt.placed_at.zip(attempt.ended_at).is_some_and(|(from, to)| to < from + BRIEF_RUN)
        };
        let pause = pause_after(self.attempts.iter().rev().take_while(has_failed_at_once).count())?;
        Some(self.attempts.last()?.ended_at? + pause)
    }

    pub(super) fn place(&mut self, slot: Slot, node: &Name, now: Millis) {
        let attempt = self.attempt(slot.index);
        attempt.placed_at.get_or_insert(now);
        attempt.turned_away = slot.try_number;
        attempt.node = Some(node.clone());
        attempt.diagnostics.clear();
    }

    pub(super) fn claim(&mut self, slot: Slot, node: &Name, leader: &Name, now: Millis) {
        self.place(slot, node, now);
        self.attempt(slot.index).placed_by = Some(leader.clone());
    }

    pub(super) fn add(&mut self, slot: Slot, node: &Name, ending: &Ending, blacklisting: bool, now: Millis) {
        self.place(slot, node, now);
        let attempt = self.attempt(slot.index);
        attempt.exit_status = ending.cause.exit_status();
        attempt.diagnostics = ending.diagnostics.clone();
        if attempt.exit_status.is_none() {
            attempt.turned_away = slot.try_number.saturating_add(1);
            attempt.node = None;
            attempt.placed_at = None;
            attempt.placed_by = None;
        } else {
            attempt.ended_at = Some(now);
        }
        self.failed_attempts = self.failed_attempts.saturating_add(ending.cause.is_failure().into());
        if blacklisting && ending.cause.blacklists() && !self.blacklist.contains(node) {
            self.blacklist.push(node.clone());
            self.blacklist.drain(..self.blacklist.len().saturating_sub(BLACKLISTED_NODES_KEPT));
        }
    }

    /// Counts only the failures within `window` of one that has just happened.
    pub(super) fn count_within(&mut self, window: Millis, now: Millis) {
        self.failure_times.retain(|at| now.saturating_sub(*at) <= window);
        self.failure_times.push(now);
        self.failed_attempts = self.failure_times.len().try_into().unwrap_or(u32::MAX);
    }

    fn attempt(&mut self, number: u32) -> &mut Attempt {
        if self.attempts.last().is_none_or(|last| last.number != number) {
            self.attempts.push(Attempt { number, ..Attempt::default() });
            self.attempts.drain(..self.attempts.len().saturating_sub(ATTEMPTS_KEPT));
        }
        let last = self.attempts.len() - 1;
        &mut self.attempts[last]
    }
}
