//! When each object's status may next be written.

use super::{Outbox, Task};
use crate::model::{Reply, RequestId, Target};
use crate::scheduler::Millis;
use crate::timers::back_off;

/// The least time between two records of one object, so that the endings of a busy ask share a write.
const RECORD_GAP: Millis = 50;
const REPORT_GAP: Millis = 1000;
/// How long a report waits, so that a passing state, such as pending on an idle cluster, goes unwritten.
const REPORT_DELAY: Millis = 150;
/// A large object is written less often, since each version stays in etcd until it is compacted.
const BYTES_PER_MILLI: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A create or delete waits for the write.
    Record,
    /// Only counters and reasons have changed.
    Report,
    /// A report that also waits this long after the object's last write.
    SlowReport(Millis),
}

#[derive(Debug, Default)]
pub struct Pace {
    is_in_flight: bool,
    written_at: Millis,
    /// The least time until the next write.
    pause: Millis,
    failures: u32,
}

impl Outbox {
    /// Plans a write of the object's status. The reply to a write in flight plans the next one.
    pub fn plan_status(&mut self, target: Target, urgency: Urgency, now: Millis) {
        if target.key.is_lone() || self.is_writing_status(&target) {
            return;
        }
        let (written_at, pause) =
            self.paces.get(&target).map_or((0, 0), |pace| (pace.written_at, pace.pause));
        let report_time = |gap: Millis| (now + REPORT_DELAY).max(written_at + REPORT_GAP.max(pause).max(gap));
        match urgency {
            Urgency::Record => {
                self.schedule(now.max(written_at + RECORD_GAP.max(pause)), Task::Record(target))
            }
            Urgency::Report => self.reports.enter(report_time(0), target),
            Urgency::SlowReport(gap) => self.reports.enter(report_time(gap), target),
        }
    }

    pub fn plan_report_at(&mut self, at: Millis, target: Target) {
        self.reports.enter(at, target);
    }

    pub fn has_report_planned(&self, target: &Target) -> bool {
        self.reports.contains(target)
    }

    pub fn cancel_report(&mut self, target: &Target) {
        self.reports.cancel(target);
    }

    pub fn start_reports(&mut self) {
        self.sends_reports = true;
    }

    /// The next report that is due, while there is room for one.
    pub fn pop_report(&mut self, now: Millis) -> Option<Target> {
        let is_open = |namespace: &str| self.extra_report.is_none() || self.pool.is_open_to(namespace);
        self.has_room_for_report().then(|| self.reports.pop_due(now, is_open))?
    }

    pub fn note_report_sent(&mut self, id: RequestId) {
        self.extra_report.get_or_insert(id);
    }

    pub(super) fn has_room_for_report(&self) -> bool {
        self.sends_reports && (self.has_room() || self.extra_report.is_none())
    }

    pub fn is_writing_status(&self, target: &Target) -> bool {
        self.paces.get(target).is_some_and(|pace| pace.is_in_flight)
    }

    pub fn status_written_at(&self, target: &Target) -> Option<Millis> {
        self.paces.get(target).map(|pace| pace.written_at)
    }

    pub fn note_status_sent(&mut self, target: &Target) {
        self.paces.entry(target.clone()).or_default().is_in_flight = true;
        self.reports.cancel(target);
    }

    /// After a conflict or a lost reply the watch brings the truth, so neither needs a read.
    pub fn note_status_reply(&mut self, target: &Target, reply: &Reply, now: Millis) {
        let pace = self.paces.entry(target.clone()).or_default();
        let failures = if reply.error().is_some() { pace.failures.saturating_add(1) } else { 0 };
        let pause = match reply {
            Reply::Done(json) => (json.len() / BYTES_PER_MILLI) as Millis,
            _ => back_off(failures),
        };
        *pace = Pace { is_in_flight: false, written_at: now, pause, failures };
        let is_expected = reply.is_refusal(Reply::CONFLICT) || reply.is_refusal(Reply::NOT_FOUND);
        if let Some(error) = reply.error().filter(|_| !is_expected) {
            tracing::warn!(object = %target, ?error, "a status could not be written");
        }
    }

    pub fn forget_pace(&mut self, target: &Target) {
        self.paces.remove(target);
    }
}
