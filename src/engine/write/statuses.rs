//! When statuses are written. Each write is a compare-and-swap of a status worked out at that moment,
//! and is skipped if nothing has changed.

use serde::Serialize;
use serde_json::{Value, json};

use super::Notice;
use crate::engine::{Engine, Purpose, Task};
use crate::model::{Kind, Reply, RequestId, Target, Verb};
use crate::scheduler::{Millis, Name};
use crate::timers::back_off;

/// Lets the endings of a busy ask share a write.
const RECORD_GAP: Millis = 50;
const REPORT_GAP: Millis = 1000;
/// Lets a passing state, such as pending on an idle cluster, go unwritten.
const REPORT_DELAY: Millis = 150;
/// Bounds the writes of all queues together.
const GAP_PER_QUEUE: Millis = 20;
/// A large object is written less often, since each version stays in etcd until it is compacted.
const BYTES_PER_MILLI: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A create or delete waits for it.
    Record,
    /// Only counters and reasons.
    Report,
}

#[derive(Debug, Default)]
pub struct Pace {
    is_in_flight: bool,
    pub written: Millis,
    /// The least time until the next write.
    pause: Millis,
    failures: u32,
}

/// A status that differs from the stored one, and what to announce once it is stored.
pub struct Update(Value, Vec<Notice>);

impl Update {
    pub fn between<T: PartialEq + Serialize>(
        stored: &T,
        next: &T,
        notices: impl FnOnce() -> Vec<Notice>,
    ) -> Option<Self> {
        (stored != next).then(|| Self(json!(next), notices()))
    }
}

impl Engine {
    pub(in crate::engine) fn plan_status(&mut self, target: Target, urgency: Urgency) {
        if target.key.is_lone() {
            return;
        }
        let (written, pause) = match self.paces.get(&target) {
            Some(pace) if pace.is_in_flight => return,
            Some(pace) => (pace.written, pace.pause),
            None => (0, 0),
        };
        if urgency == Urgency::Record {
            return self.tasks.enter(self.now.max(written + RECORD_GAP.max(pause)), Task::Record(target));
        }
        let queues = if target.kind == Kind::Queue { self.queues.len() as Millis } else { 0 };
        let gap = REPORT_GAP.max(pause).max(queues * GAP_PER_QUEUE);
        self.reports.enter((self.now + REPORT_DELAY).max(written + gap), target);
    }

    pub(in crate::engine) fn send_reports(&mut self) {
        while (self.has_room() || self.spare_report.is_none())
            && let Some(target) = self.reports.pop_due(self.now)
        {
            let id = self.write_status(target);
            self.spare_report = self.spare_report.or(id);
        }
    }

    pub(in crate::engine) fn write_status(&mut self, target: Target) -> Option<RequestId> {
        if target.kind == Kind::Pod {
            return self.write_condition(&target.key);
        }
        if self.paces.get(&target).is_some_and(|pace| pace.is_in_flight) {
            return None;
        }
        self.refresh_waits_of(&target);
        let Update(status, notices) = match target.kind {
            Kind::Application => self.application_update(&target.key),
            Kind::Ask => self.ask_update(&target.key),
            Kind::Queue => self.queue_update(&target.key),
            Kind::Reservation => self.reservation_update(&target.key),
            _ => self.config_update(),
        }?;
        let meta = self.meta(target.kind, &target.key)?;
        let metadata = json!({"name": meta.key.name, "namespace": meta.key.namespace, "resourceVersion": meta.revision.to_string()});
        let object = json!({"apiVersion": target.kind.api_version(), "kind": target.kind.name(), "metadata": metadata, "status": status});
        let purpose = Purpose::Status { uid: meta.uid.clone(), notices };
        self.paces.entry(target.clone()).or_default().is_in_flight = true;
        self.reports.cancel(&target);
        Some(self.send(target, Verb::PutStatus(object), purpose))
    }

    /// After a conflict or a lost reply the watch brings the truth, so neither needs a read.
    pub(in crate::engine) fn status_written(
        &mut self,
        target: Target,
        uid: &Name,
        notices: Vec<Notice>,
        reply: Reply,
    ) {
        let Some(meta) = self.meta(target.kind, &target.key).filter(|meta| meta.uid == *uid).cloned() else {
            return;
        };
        let pace = self.paces.entry(target.clone()).or_default();
        let failures = if reply.error().is_some() { pace.failures.saturating_add(1) } else { 0 };
        let pause = match &reply {
            Reply::Done(json) => (json.len() / BYTES_PER_MILLI) as Millis,
            _ => back_off(failures),
        };
        *pace = Pace { is_in_flight: false, written: self.now, pause, failures };
        match &reply {
            Reply::Done(json) => {
                self.apply_reply(target.kind, json);
                notices.into_iter().for_each(|notice| self.announce(target.kind, &meta, notice));
            }
            _ if reply.is_refusal(Reply::CONFLICT) || reply.is_refusal(Reply::NOT_FOUND) => {}
            _ => {
                tracing::warn!(object = %target, error = ?reply.error().unwrap_or_default(), "a status could not be written")
            }
        }
        if matches!(target.kind, Kind::Application | Kind::Ask | Kind::Reservation) {
            self.mark(target)
        } else {
            self.plan_status(target, Urgency::Report)
        }
    }
}
