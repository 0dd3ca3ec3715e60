//! The earlier versions of the objects that limit a grant, since the leader may be acting on any recent one.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::model::{Kind, Target};
use crate::scheduler::Millis;
use crate::simulator::store::Change;

/// An object with the time that it was stored. `None` is a deletion.
type Version = (Millis, Option<Arc<Value>>);

/// Each object's versions, oldest first.
#[derive(Debug, Default)]
pub struct Versions(BTreeMap<Target, Vec<Version>>);

impl Versions {
    pub fn see(&mut self, change: &Change, now: Millis) {
        let relevant: &[&str] = match change.target.kind {
            Kind::Node => &["/metadata/labels", "/metadata/annotations", "/status"],
            Kind::Queue | Kind::Config | Kind::Ask => &["/spec"],
            Kind::Application => &["/spec/queue", "/status/queue", "/status/requestedQueue"],
            _ => return,
        };
        let is_same = |before: &Value| {
            relevant.iter().all(|field| before.pointer(field) == change.object.pointer(field))
        };
        if change.is_deletion || !change.before.as_deref().is_some_and(is_same) {
            let version = (!change.is_deletion).then(|| change.object.clone());
            self.0.entry(change.target.clone()).or_default().push((now, version));
        }
    }

    /// Every state that the object has been in since `horizon`, newest first. `None` is its absence.
    pub fn since(&self, target: &Target, horizon: Millis) -> Vec<Option<&Value>> {
        let mut states = Vec::new();
        for (stored, version) in self.0.get(target).into_iter().flatten().rev() {
            states.push(version.as_deref());
            if *stored < horizon {
                return states;
            }
        }
        states.push(None);
        states
    }

    /// Whether the object has existed from `time` on.
    pub fn has_lasted_since(&self, target: &Target, time: Millis) -> bool {
        self.since(target, time).iter().all(Option::is_some)
    }

    /// All that have ever existed.
    pub fn targets(&self, kind: Kind) -> impl Iterator<Item = &Target> {
        self.0.keys().filter(move |target| target.kind == kind)
    }
}
