//! What the leader must know, if it knows of every change before the horizon and perhaps of none since.

use serde::Deserialize;
use serde_json::Value;

use super::Author;
use super::objects::{controller, has_labels, is_ready, label, list, text, uid};
use super::pods::{Pod, Pods};
use super::versions::Versions;
use crate::api::DEFAULT_QUEUE;
use crate::model::{Key, Kind, Meta, Target};
use crate::scheduler::Millis;
use crate::simulator::Store;

pub const DEFAULT_PARTITION: &str = "default";

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub store: &'a Store,
    pub versions: &'a Versions,
    pub pods: &'a Pods,
    pub horizon: Millis,
}

pub fn partition_label(settings: &Value) -> &str {
    settings["partitionLabel"].as_str().unwrap_or("bobbin.dev/partition")
}

/// `None` if the settings do not select the node.
pub fn partition_under<'a>(settings: &Value, node: &'a Value) -> Option<&'a str> {
    let name = label(node, partition_label(settings));
    has_labels(node, &settings["nodeSelector"]).then_some(if name.is_empty() {
        DEFAULT_PARTITION
    } else {
        name
    })
}

impl<'a> View<'a> {
    /// Each version that the leader may be acting on, newest first.
    pub fn versions_of(&self, target: &Target) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.versions.since(target, self.horizon).into_iter().flatten()
    }

    /// The same for the SchedulerConfig's spec, which is null where there is none.
    pub fn settings(&self) -> Vec<&'a Value> {
        let configs = self.versions.since(&Key::new("", "default").of(Kind::Config), self.horizon);
        configs.into_iter().map(|config| config.map_or(&Value::Null, |config| &config["spec"])).collect()
    }

    /// The pods that are certainly on the leader's books.
    pub fn booked(&self) -> impl Iterator<Item = (&'a Target, &'a Pod)> + use<'a> {
        let horizon = self.horizon;
        self.pods.iter().filter(move |(_, pod)| match pod.placed_by {
            Author::Operator => true,
            Author::LateOperator => false,
            Author::Other => pod.placed_at < horizon,
        })
    }

    /// Whether the leader may have given the pod up, as overdue on a silent node.
    pub fn may_be_abandoned(&self, pod: &Pod) -> bool {
        pod.stopping_since.is_some_and(|since| {
            !self.versions.since(&pod.node, since).into_iter().all(|node| node.is_some_and(is_ready))
        })
    }

    /// Whether the pod is certainly another scheduler's.
    pub fn is_foreign(&self, pod: &Value) -> bool {
        let scheduler = &pod["spec"]["schedulerName"];
        let is_alias = |settings: &&Value| list(&settings["schedulerNames"]).any(|name| name == scheduler);
        scheduler != "bobbin" && !self.settings().iter().any(is_alias)
    }

    /// The partition in which the pod is charged, if that is certain.
    pub fn partition_of(&self, pod: &Pod) -> Option<&'a str> {
        let mut names = Vec::new();
        for settings in self.settings() {
            names.extend(self.versions_of(&pod.node).map(|node| partition_under(settings, node)));
        }
        let is_certain = self.has_lasted(&pod.node, pod) && names.iter().all(|name| *name == names[0]);
        names.first().copied().flatten().filter(|_| is_certain)
    }

    /// Every leaf to which the pod may be charged. It is empty if it may be charged to none.
    pub fn queues_of(&self, target: &Target, pod: &Pod) -> Vec<String> {
        let is_charged = if pod.is_made {
            self.has_living_owners(target, &pod.object)
        } else {
            // One that came with its node is charged only if its queue admits it.
            pod.placed_by != Author::Other
        };
        let queues = match pod.application.as_ref().filter(|_| is_charged && !self.may_be_abandoned(pod)) {
            Some(key) if key.is_lone() => {
                // Nothing records a lone pod's queue, so a new leader cannot charge it to one that has gone.
                let has_lasted = |queue: &String| self.has_lasted(&Key::new("", queue).of(Kind::Queue), pod);
                self.queue_of_lone(&pod.object).filter(has_lasted).map(|queue| vec![queue])
            }
            Some(key) => self.queues_of_application(&key.of(Kind::Application), pod),
            None => None,
        };
        queues.unwrap_or_default()
    }

    pub fn queue_of_lone(&self, pod: &Value) -> Option<String> {
        let terms = Meta::deserialize(&pod["metadata"]).ok()?.group_spec(text(&pod["spec"]["schedulerName"]));
        self.leaf_named(text(&terms.ok()?.spec["queue"]))
    }

    fn queues_of_application(&self, target: &Target, pod: &Pod) -> Option<Vec<String>> {
        let versions: Vec<&Value> = self.versions_of(target).collect();
        let newest = versions.first().filter(|_| self.has_lasted(target, pod))?;
        let mut queues = Vec::new();
        for version in &versions {
            if uid(version) != uid(newest) {
                return None;
            }
            queues.extend(version["status"]["queue"].as_str().map(String::from));
            // A move takes effect before the status shows it.
            let asked = version["spec"]["queue"].as_str().unwrap_or(DEFAULT_QUEUE);
            if ["queue", "requestedQueue"].iter().all(|field| newest["status"][field] != asked) {
                queues.push(self.leaf_named(asked)?);
            }
        }
        Some(queues)
    }

    /// The path of the queue that a name stands for, unless a placement rule may choose another.
    fn leaf_named(&self, name: &str) -> Option<String> {
        if self.settings().iter().any(|settings| list(&settings["placementRules"]).next().is_some()) {
            return None;
        }
        let paths = self.versions.targets(Kind::Queue).map(|queue| &*queue.key.name);
        let mut matches = paths.filter(|path| *path == name || path.rsplit('.').next() == Some(name));
        matches.next().filter(|_| matches.next().is_none()).map(String::from)
    }

    /// Whether the leader cannot have found the object missing while the pod was on its books.
    fn has_lasted(&self, target: &Target, pod: &Pod) -> bool {
        self.versions.has_lasted_since(target, self.horizon.max(pod.placed_at))
    }

    /// An ask may be that of a deleted application, whose name another now has.
    fn has_living_owners(&self, target: &Target, object: &Value) -> bool {
        self.store
            .owner(target, controller(object))
            .is_some_and(|owner| controller(owner).is_null() || self.has_living_owners(target, owner))
    }
}
