//! Events. They repeat what a status says, so they go last, and under load the oldest are dropped.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use serde_json::{Value, json};

use crate::engine::{Engine, Purpose};
use crate::lifecycle::clipped;
use crate::model::{Key, Kind, Meta, ReasonCode, Verb, time};
use crate::scheduler::Name;

/// For each namespace.
const MAX_QUEUED: usize = 200;

/// Waits that pass by themselves, or that the user asked for.
const UNREMARKABLE: [ReasonCode; 12] = [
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

/// Those that have yet to be sent. Namespaces take turns.
#[derive(Debug, Default)]
pub struct Events {
    queued: BTreeMap<Name, VecDeque<(Key, Value)>>,
    last_served: Name,
}

impl Events {
    fn push(&mut self, key: Key, event: Value) {
        let queue = self.queued.entry(key.namespace.clone()).or_default();
        if queue.len() == MAX_QUEUED {
            queue.pop_front();
        }
        queue.push_back((key, event));
    }

    fn pop(&mut self) -> Option<(Key, Value)> {
        let later = self.queued.range::<Name, _>((Bound::Excluded(&self.last_served), Bound::Unbounded));
        self.last_served = later.chain(&self.queued).next()?.0.clone();
        let queue = self.queued.get_mut(&self.last_served)?;
        let event = queue.pop_front();
        if queue.is_empty() {
            self.queued.remove(&self.last_served);
        }
        event
    }
}

#[derive(Debug)]
pub struct Notice {
    is_warning: bool,
    reason: String,
    message: String,
}

impl Notice {
    pub fn normal(reason: &str, message: String) -> Self {
        Self { is_warning: false, reason: reason.into(), message }
    }

    pub fn warning(reason: &str, message: String) -> Self {
        Self { is_warning: true, ..Self::normal(reason, message) }
    }

    /// For a reason to wait that a person should hear of, when it first shows.
    pub fn of_wait(before: &str, word: &str, message: &str) -> Option<Self> {
        (before != word && !UNREMARKABLE.contains(&word.into())).then(|| Self::warning(word, message.into()))
    }
}

impl Engine {
    pub(in crate::engine) fn announce(
        &mut self,
        kind: Kind,
        about: &Meta,
        Notice { is_warning, reason, message }: Notice,
    ) {
        let (Key { namespace, name }, message) = (&about.key, clipped(&message));
        tracing::info!(object = %about.key.of(kind), reason, detail = ?message);
        self.serial += 1;
        let event_name = format!(
            "{}.{:x}.{:x}",
            name[..name.floor_char_boundary(200)].trim_end_matches(['-', '.']),
            self.now,
            self.serial
        );
        let key = Key::new(if namespace.is_empty() { "default" } else { namespace }, &event_name);
        let event = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"namespace": key.namespace, "name": key.name},
            "involvedObject": {"apiVersion": kind.api_version(), "kind": kind.name(), "namespace": namespace, "name": name, "uid": about.uid},
            "type": if is_warning { "Warning" } else { "Normal" }, "reason": reason, "message": message,
            "source": {"component": crate::model::SCHEDULER_NAME}, "count": 1, "firstTimestamp": time(self.now), "lastTimestamp": time(self.now),
        });
        self.events.push(key, event);
    }

    pub(in crate::engine) fn send_events(&mut self) {
        while self.has_room()
            && let Some((key, event)) = self.events.pop()
        {
            self.send(key.of(Kind::Event), Verb::Create(event), Purpose::Event);
        }
    }
}
