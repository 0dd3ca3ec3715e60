//! An application: its master's attempts, what its asks may do, and when it ends.

use super::{
    ApplicationRecord, AskLifecycle, Attempt, Cause, Containers, End, Ending, Outcome, Presence, ReasonCode,
    Regime, Sighting, Slot,
};
use crate::scheduler::{Millis, Name};

/// How long a master that has reported the end has to exit by itself.
const EXIT_GRACE: Millis = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApplicationTerms {
    /// This replica of the operator.
    pub leader: Name,
    /// `None` if the application has no master.
    pub max_attempts: Option<u32>,
    pub suspend: bool,
    pub kill: bool,
    pub blacklisting: bool,
    pub fail_attempt: Option<u32>,
    pub failure_window: Option<Millis>,
    /// Whether the running master is past its liveness timeout. That ends the attempt only once it is
    /// stored, and a heartbeat that has yet to be seen makes the write conflict.
    pub is_silent: bool,
    /// An end that is imposed on the application, such as that of its lifetime, with the reason and the message.
    pub forced_end: Option<(Outcome, ReasonCode, String)>,
    /// The end that the master or client has reported, with their diagnostics.
    pub report: Option<(Outcome, String)>,
    /// Set once every container of an application with asks only has ended.
    pub totals: Option<Totals>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub containers: u32,
    /// The containers that ran to an end of their own, failed ones included.
    pub completed: u32,
    pub failed: u32,
    /// Whether an ask was stopped at its time limit.
    pub has_timed_out: bool,
}

#[derive(Debug, Default)]
pub struct ApplicationLifecycle {
    pub masters: Containers,
    pub terms: ApplicationTerms,
    pub record: ApplicationRecord,
    /// The node that last turned the master away.
    turned_away_by: Option<Name>,
}

impl ApplicationLifecycle {
    /// Acts on the terms and the record as they now stand.
    pub fn review(&mut self, now: Millis) {
        if let Some(attempt) = self.record.placed_attempt()
            && let (None, Some(node)) = (self.masters.get(attempt.slot()), attempt.node.clone())
        {
            let ending = Some(
                Ending::new(Cause::Lost, "The master's pod disappeared before its ending was seen.").into(),
            );
            self.masters.observe(
                attempt.slot(),
                Sighting { node, attempt: attempt.number, placed_at: 0, presence: Presence::Gone, ending },
            );
        }
        self.masters.touch_all();
        for index in self.masters.take_touched() {
            self.masters.slots_of(index).into_iter().for_each(|slot| self.review_master(slot, now));
        }
    }

    /// The placed attempt's pod has no node. Returns whether it is another leader that set out to bind it.
    /// That bind may yet arrive, so the master counts as launching until its pod is bound or gone.
    pub fn find_unbound(&mut self, node: Name) -> bool {
        let slot = self.record.open_slot();
        let is_anothers = self.masters.get(slot).is_none();
        if is_anothers {
            let seen = Sighting {
                node,
                attempt: slot.index,
                placed_at: 0,
                presence: Presence::Launching,
                ending: None,
            };
            self.masters.observe(slot, seen);
        }
        is_anothers
    }

    fn review_master(&mut self, slot: Slot, now: Millis) {
        let is_held = self.masters.get(slot).is_some_and(|seen| seen.presence == Presence::Held);
        if let Some(Sighting { node, presence: Presence::Finished(_), ending: Some(ending), .. }) =
            self.masters.get(slot)
            && ending.cause == Cause::TurnedAway
        {
            self.turned_away_by = Some(node.clone());
        }
        let is_recorded = self.record.placed_attempt().is_some_and(|attempt| attempt.slot() == slot);
        match self.reason_to_stop(now) {
            _ if slot < self.record.open_slot() => self.masters.settle(slot),
            Some((_, why)) if is_held => {
                self.masters.end(slot, Ending::new(Cause::TurnedAway, why));
                self.masters.delete(slot);
            }
            Some((cause, why)) => self.masters.end(slot, Ending::new(cause, why)),
            None if is_held && is_recorded && self.record.end.is_none() => self.masters.launch(slot),
            None if !is_held && self.terms.fail_attempt == Some(slot.index) => {
                self.masters.end(slot, Ending::new(Cause::Unrunnable, "Failed by spec.master.failAttempt."));
            }
            None => {}
        }
    }

    fn reason_to_stop(&self, now: Millis) -> Option<(Cause, &'static str)> {
        if self.terms.kill {
            Some((Cause::ApplicationOver, "Stopped: the application was killed."))
        } else if self.exit_deadline().is_some_and(|deadline| now >= deadline) {
            Some((Cause::ApplicationOver, "Stopped: the application is over."))
        } else {
            self.terms.suspend.then_some((Cause::Stopped, "Stopped: the application was suspended."))
        }
    }

    /// When a master that outlives its application is stopped.
    pub fn exit_deadline(&self) -> Option<Millis> {
        let end = self.record.end.as_ref()?;
        Some(if end.reason == ReasonCode::Reported { end.at.saturating_add(EXIT_GRACE) } else { 0 })
    }

    /// Whether the application has a master that has no node, and will need one.
    pub fn lacks_master(&self) -> bool {
        self.terms.max_attempts.is_some() && self.record.end.is_none() && self.masters.active() == 0
    }

    pub fn wants_master(&self) -> bool {
        self.lacks_master() && !self.terms.suspend && self.masters.live() == 0 && !self.needs_recording()
    }

    /// Whether a master is to start as soon as the last has stopped. One that was preempted waits its turn.
    pub fn master_starts_at_once(&self, now: Millis) -> bool {
        let goes_on = |record: ApplicationRecord| {
            let status = record.attempts.last().and_then(|attempt| attempt.exit_status);
            record.end.is_none()
                && record.back_off().is_none_or(|until| until <= now)
                && status != Cause::Preempted.exit_status()
        };
        self.lacks_master() && !self.terms.suspend && goes_on(self.next_record(now))
    }

    /// The pod is launched once the attempt is recorded, so that no master runs uncounted.
    pub fn grant(&mut self, node: Name) -> Slot {
        let slot = self.record.open_slot();
        self.masters.hold(slot, node, slot.index);
        slot
    }

    /// A node that the next master would rather not have: one that turned it away, or lost the last two.
    pub fn disfavoured(&self) -> Option<&Name> {
        let was_lost = |attempt: &Attempt| {
            [Cause::Lost, Cause::DiskPressure].map(Cause::exit_status).contains(&attempt.exit_status)
        };
        match self.record.attempts.as_slice() {
            [.., last] if last.exit_status.is_none() => self.turned_away_by.as_ref(),
            [.., before, last] if was_lost(before) && was_lost(last) && before.node == last.node => {
                last.node.as_ref()
            }
            _ => None,
        }
    }

    /// Whether the master's pod exists. True for an application that has no master.
    pub fn master_is_up(&self) -> bool {
        let master = self.record.placed_attempt().and_then(|attempt| self.masters.get(attempt.slot()));
        self.terms.max_attempts.is_none()
            || master.is_some_and(|seen| seen.presence >= Presence::Starting && seen.ending.is_none())
    }

    pub fn regime(&self) -> Regime {
        match self.record.placed_attempt() {
            _ if self.record.end.is_some() => Regime::Over,
            _ if self.terms.suspend => Regime::Suspended,
            _ if self.terms.max_attempts.is_none() => Regime::Attempt(1),
            Some(attempt) => Regime::Attempt(attempt.number),
            None => Regime::BetweenAttempts,
        }
    }

    pub fn needs_recording(&self) -> bool {
        self.next_record(0) != self.record
    }

    /// The stored record with everything that has happened since.
    pub fn next_record(&self, now: Millis) -> ApplicationRecord {
        let mut record = self.record.clone();
        for (slot, seen) in self.masters.unsettled() {
            match &seen.ending {
                _ if slot < record.open_slot() => {}
                Some(ending) => self.enter(&mut record, slot, &seen.node, ending, now),
                None if self.terms.is_silent && self.terms.report.is_none() && record.end.is_none() => {
                    let ending =
                        Ending::new(Cause::Unrunnable, "The master was silent for its livenessTimeout.");
                    self.enter(&mut record, slot, &seen.node, &ending, now);
                }
                None if seen.presence == Presence::Held => {
                    record.claim(slot, &seen.node, &self.terms.leader, now)
                }
                None => record.place(slot, &seen.node, now),
            }
        }
        if record.end.is_none() {
            record.end =
                self.end(&record).map(|(outcome, reason, message)| End { outcome, reason, message, at: now });
        }
        record
    }

    fn enter(&self, record: &mut ApplicationRecord, slot: Slot, node: &Name, ending: &Ending, now: Millis) {
        record.add(slot, node, ending, self.terms.blacklisting, now);
        if let Some(window) = self.terms.failure_window.filter(|_| ending.cause.is_failure()) {
            record.count_within(window, now);
        }
    }

    fn end(&self, record: &ApplicationRecord) -> Option<(Outcome, ReasonCode, String)> {
        if let Some((outcome, diagnostics)) = &self.terms.report {
            return Some((*outcome, ReasonCode::Reported, diagnostics.clone()));
        }
        let last = record.attempts.last().and_then(|attempt| Some((attempt, attempt.exit_status?)));
        if let Some((_, 0)) = last {
            return Some((Outcome::Succeeded, ReasonCode::MasterSucceeded, "The master exited 0.".into()));
        }
        if let Some(totals) = self.terms.totals {
            return Some(totals.end());
        }
        if self.terms.kill {
            return Some((Outcome::Killed, ReasonCode::Killed, "Killed by spec.kill.".into()));
        }
        if self.terms.forced_end.is_some() {
            return self.terms.forced_end.clone();
        }
        let ((attempt, status), limit) = last.zip(self.terms.max_attempts)?;
        let node = attempt.node.as_deref().unwrap_or_default();
        let message = format!(
            "No attempt is left: maxAttempts is {limit}. Attempt {} ended on {node} with exit status {status}. {}",
            attempt.number, attempt.diagnostics
        );
        (limit == 1 || record.failed_attempts >= limit).then_some((
            Outcome::Failed,
            ReasonCode::MasterFailed,
            message,
        ))
    }
}

impl Totals {
    pub fn with(self, ask: &AskLifecycle) -> Self {
        let (succeeded, failed) = (ask.record().succeeded.len(), ask.record().failed.len());
        Self {
            containers: self.containers.saturating_add(ask.total()),
            completed: self.completed.saturating_add(succeeded).saturating_add(failed),
            failed: self.failed.saturating_add(failed),
            has_timed_out: self.has_timed_out || ask.has_timed_out(ask.record()),
        }
    }

    fn end(self) -> (Outcome, ReasonCode, String) {
        let Self { containers, completed, failed, has_timed_out } = self;
        let message = format!("Containers: {containers} in total, {completed} completed, {failed} failed.");
        if has_timed_out {
            (
                Outcome::Failed,
                ReasonCode::TimeLimit,
                format!("An ask was stopped at its timeLimit. {message}"),
            )
        } else if failed == 0 {
            (Outcome::Succeeded, ReasonCode::ContainersSucceeded, message)
        } else {
            (Outcome::Failed, ReasonCode::ContainersFailed, message)
        }
    }
}
