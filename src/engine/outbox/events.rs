//! Events. They repeat what a status says, so they go last, and under load the oldest are dropped.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use serde_json::{Value, json};

use super::{Outbox, Purpose};
use crate::lifecycle::clipped;
use crate::model::{Key, Kind, ReasonCode, SCHEDULER_NAME, Target, Verb, time};
use crate::scheduler::{Millis, Name};

/// How many Events of one namespace may wait to be sent.
const MAX_QUEUED: usize = 200;

/// Waits that pass by themselves, or that the user asked for.
const UNREMARKABLE: [ReasonCode; 13] = [
    ReasonCode::ContainerBackOff,
    ReasonCode::None,
    ReasonCode::AwaitingReservation,
    ReasonCode::SchedulingGated,
    ReasonCode::Suspended,
    ReasonCode::NothingAsked,
    ReasonCode::AwaitingPreemption,
    ReasonCode::AwaitingMaster,
    ReasonCode::AwaitingTermination,
    ReasonCode::MaxRunning,
    ReasonCode::MasterBackOff,
    ReasonCode::LocalityWait,
    ReasonCode::ApplicationOver,
];

#[derive(Debug)]
pub struct Event {
    is_warning: bool,
    reason: String,
    message: String,
}

impl Event {
    pub fn normal(reason: &str, message: String) -> Self {
        Self { is_warning: false, reason: reason.into(), message }
    }

    pub fn warning(reason: &str, message: String) -> Self {
        Self { is_warning: true, ..Self::normal(reason, message) }
    }

    /// The warning for a status whose reason has become a wait that a person should hear of.
    pub fn of_wait(before: &str, after: &str, message: &str) -> Option<Self> {
        (before != after && !UNREMARKABLE.contains(&after.into()))
            .then(|| Self::warning(after, message.into()))
    }
}

/// The Events that have yet to be sent. Namespaces take turns.
#[derive(Debug, Default)]
pub struct EventQueue {
    queued: BTreeMap<Name, VecDeque<(Key, Value)>>,
    last_served: Name,
}

impl EventQueue {
    fn push(&mut self, key: Key, event: Value) {
        let queue = self.queued.entry(key.namespace.clone()).or_default();
        if queue.len() == MAX_QUEUED {
            queue.pop_front();
        }
        queue.push_back((key, event));
    }

    fn pop(&mut self, is_open: impl Fn(&str) -> bool) -> Option<(Key, Value)> {
        let later = self.queued.range::<Name, _>((Bound::Excluded(&self.last_served), Bound::Unbounded));
        self.last_served = later.chain(&self.queued).find(|(namespace, _)| is_open(namespace))?.0.clone();
        let queue = self.queued.get_mut(&self.last_served)?;
        let event = queue.pop_front();
        if queue.is_empty() {
            self.queued.remove(&self.last_served);
        }
        event
    }
}

impl Outbox {
    pub fn announce(&mut self, about: &Target, uid: &str, event: Event, now: Millis) {
        let Event { is_warning, reason, message } = event;
        let Target { kind, key: Key { namespace, name } } = about;
        let message = clipped(&message);
        tracing::info!(object = %about, reason, detail = ?message);
        self.serial += 1;
        let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['-', '.']);
        let key = Key::new(
            if namespace.is_empty() { "default" } else { namespace },
            &format!("{stem}.{now:x}.{:x}", self.serial),
        );
        let event = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"namespace": key.namespace, "name": key.name},
            "involvedObject": {"apiVersion": kind.api_version(), "kind": kind.name(), "namespace": namespace, "name": name, "uid": uid},
            "type": if is_warning { "Warning" } else { "Normal" }, "reason": reason, "message": message,
            "source": {"component": SCHEDULER_NAME}, "count": 1, "firstTimestamp": time(now), "lastTimestamp": time(now),
        });
        self.events.push(key, event);
    }

    pub fn send_events(&mut self) {
        while self.has_room()
            && let Some((key, event)) = self.events.pop(|namespace| self.pool.is_open_to(namespace))
        {
            self.send(key.of(Kind::Event), Verb::Create(event), Purpose::Event);
        }
    }
}
