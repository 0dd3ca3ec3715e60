//! Works out statuses from what the other components hold. Each write is a compare-and-swap of a status worked
//! out at that moment, and is skipped if nothing has changed.

mod application;
mod ask;
mod figures;
mod pod_conditions;
mod pod_group;
mod queue;
mod reservation;
mod view;
mod waits;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::{Value, json};

pub use self::figures::Figures;
use self::pod_group::PodGroupWriter;
use super::cache::Cache;
use super::context::Context;
use super::demands::Demands;
use super::launcher::Launcher;
use super::outbox::{Event, Purpose};
use super::reservations::Reservations;
use super::resizes::Resizes;
use crate::api::QueueStatus;
use crate::api::{Duration, Time};
use crate::engine::forecasts::Forecaster;
use crate::lifecycle::RunRecord;
use crate::model::time;
use crate::model::{Key, Kind, Meta, RequestId, Target};
use crate::scheduler::Name;

#[derive(Debug, Default)]
pub struct Statuses {
    /// Each queue's status as the last sweep worked it out.
    queues: BTreeMap<Name, QueueStatus>,
    /// The applications whose start has been news.
    have_run: FxHashSet<Key>,
    /// The PodGroups whose status is Bobbin's to write.
    pod_groups: FxHashMap<Target, PodGroupWriter>,
}

/// All that statuses are worked out from. It is only read, so writing a status changes no decision.
#[derive(Clone, Copy)]
pub struct StatusInputs<'a> {
    pub cache: &'a Cache,
    pub reservations: &'a Reservations,
    pub launcher: &'a Launcher,
    pub demands: &'a Demands,
    pub resizes: &'a Resizes,
    pub forecaster: &'a Forecaster,
}

/// A status that differs from the stored one.
struct StatusUpdate<'a> {
    meta: &'a Meta,
    status: Value,
    /// What to announce once it is stored.
    events: Vec<Event>,
}

impl<'a> StatusUpdate<'a> {
    fn between<T: PartialEq + Serialize>(
        meta: &'a Meta,
        stored: &T,
        next: &T,
        events: impl FnOnce() -> Vec<Event>,
    ) -> Option<Self> {
        (stored != next).then(|| Self { meta, status: json!(next), events: events() })
    }
}

/// A record of running time as a status holds it: `startedAt`, `runTime` and `runningSince`.
fn run_times(record: RunRecord) -> (Option<Time>, Option<Duration>, Option<Time>) {
    let before = Some(record.before).filter(|before| *before > 0).map(|millis| Duration { millis });
    (record.started_at.map(time), before, record.since.map(time))
}

impl Statuses {
    /// Sends the status of one of Bobbin's own objects or of a PodGroup, if it has changed.
    pub fn write(&mut self, target: Target, inputs: StatusInputs, cx: &mut Context) -> Option<RequestId> {
        let StatusUpdate { meta, status, events } = match target.kind {
            Kind::Application => application::update(&target.key, inputs, cx),
            Kind::Ask => ask::update(&target.key, inputs, cx),
            Kind::Reservation => reservation::update(&target.key, inputs, cx),
            Kind::Queue => self.queue_update(&target.key, &inputs.cache.cluster),
            kind if kind.is_pod_group() => self.pod_group_update(&target, inputs, cx),
            _ => queue::config_update(&inputs.cache.cluster, cx),
        }?;
        let metadata = json!({"name": meta.key.name, "namespace": meta.key.namespace, "resourceVersion": meta.revision.to_string()});
        let mut object = json!({"apiVersion": target.kind.api_version(), "kind": target.kind.name()});
        // `json!` would copy them.
        (object["metadata"], object["status"]) = (metadata, status);
        cx.outbox.note_status_sent(&target);
        let verb = self.verb_for(&target, object);
        Some(cx.outbox.send(
            target,
            verb,
            Purpose::Status { uid: meta.uid.clone(), replaces: meta.revision, events },
        ))
    }
}
