//! The pods that hold room: those that have a node and have not finished.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::Author;
use super::amounts::Amounts;
use super::objects::{annotation, container, is_bound, is_deleting, is_made, node_of, uid};
use crate::api::keys;
use crate::model::{Key, Meta, Target};
use crate::scheduler::Millis;
use crate::simulator::store::{Change, is_live};

#[derive(Debug)]
pub struct Pod {
    pub object: Arc<Value>,
    pub node: Target,
    pub held: Amounts,
    pub is_made: bool,
    pub container: (String, String),
    /// The name of its application. `None` if it has been relabelled, which only a new leader heeds.
    pub application: Option<Key>,
    pub placed_at: Millis,
    /// It is `LateOperator` also if a late write has grown it.
    pub placed_by: Author,
    /// The horizon at the time that it was asked to stop.
    pub stopping_since: Option<Millis>,
}

#[derive(Debug, Default)]
pub struct Pods {
    live: BTreeMap<Target, Pod>,
    /// UIDs.
    relabelled: BTreeSet<String>,
    /// By owner's UID, when one of its pods last gave its room up.
    last_end: BTreeMap<String, Millis>,
}

/// The application of a pod, by whichever framework's labels it has.
pub fn application_of(pod: &Value) -> Option<Key> {
    let mut meta = Meta::deserialize(&pod["metadata"]).ok()?;
    if let Some(name) = pod["spec"]["schedulingGroup"]["podGroupName"].as_str() {
        Arc::make_mut(&mut meta.annotations).scheduling_group = Some(name.into());
    }
    Some(meta.group())
}

impl Pods {
    /// Returns the room that the pod holds now and did not before.
    pub fn see(&mut self, change: &Change, author: Author, now: Millis, horizon: Millis) -> Amounts {
        let Change { target, object, .. } = change;
        if change.before.as_ref().is_some_and(|before| {
            before["metadata"]["labels"] != object["metadata"]["labels"]
                || annotation(before, keys::QUEUE) != annotation(object, keys::QUEUE)
        }) {
            self.relabelled.insert(uid(object).into());
        }
        if change.is_deletion || !is_bound(object) || !is_live(object) {
            self.last_end.extend(self.live.remove(target).map(|pod| (pod.container.0, now)));
            return Amounts::default();
        }
        let pod = self.live.entry(target.clone()).or_insert_with(|| Pod {
            object: object.clone(),
            node: node_of(object),
            held: Amounts::default(),
            is_made: is_made(object),
            container: container(object),
            application: application_of(object),
            placed_at: now,
            placed_by: author,
            stopping_since: None,
        });
        let held = Amounts::held_by(object);
        let added = held.excess_over(&pod.held);
        pod.object = object.clone();
        pod.held = held;
        pod.stopping_since = pod.stopping_since.or(is_deleting(object).then_some(horizon));
        if self.relabelled.contains(uid(object)) {
            pod.application = None;
        }
        if author == Author::LateOperator && !added.is_empty() {
            pod.placed_by = author;
        }
        added
    }

    pub fn get(&self, target: &Target) -> Option<&Pod> {
        self.live.get(target)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Target, &Pod)> {
        self.live.iter()
    }

    pub fn has_one_ended_since(&self, owner: &str, time: Millis) -> bool {
        self.last_end.get(owner).is_some_and(|end| *end >= time)
    }
}
