//! Simulated kubelets, for the simulator and the sandbox. They run nothing: a pod's annotations say
//! how long it takes and how it ends. `docs/reference/sandbox.md` lists them.

mod container;
mod pod;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

pub use self::container::Container;
use self::pod::{Pod, PodTimes};
use crate::model::{Kind, Target};
use crate::scheduler::Millis;
use crate::timers::TimerQueue;

/// What a simulated kubelet declares that it can do.
const FEATURES: [&str; 1] = ["RestartAllContainersOnContainerExits"];

#[derive(Clone, Debug)]
pub enum Step {
    /// With the fields to replace.
    PatchStatus(Map<String, Value>),
    Remove,
}

#[derive(Debug, Default)]
pub struct Kubelets {
    ready: BTreeSet<String>,
    pods: BTreeMap<Target, PodTimes>,
    due: TimerQueue<Target>,
}

/// A ready node of 4 cpu and 16Gi.
pub fn node(name: &str, labels: &[(&str, &str)]) -> Value {
    let labels: BTreeMap<&str, &str> = labels
        .iter()
        .copied()
        .chain([("kubernetes.io/hostname", name), ("kubernetes.io/os", "linux")])
        .collect();
    let size = json!({"cpu": "4", "memory": "16Gi", "ephemeral-storage": "100Gi", "pods": "110"});
    let status = json!({"capacity": size, "allocatable": size, "declaredFeatures": FEATURES, "conditions": [{"type": "Ready", "status": "True"}]});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status})
}

impl Kubelets {
    pub fn see(&mut self, target: &Target, object: &Value, now: Millis) {
        if target.kind == Kind::Pod {
            self.pods.entry(target.clone()).or_default().see(object, now);
            return self.due.enter(now, target.clone());
        }
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        if !conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True") {
            self.forget(target);
        } else if target.kind == Kind::Node && self.ready.insert(target.key.name.to_string()) {
            let own = self.pods.iter().filter(|(_, pod)| pod.node() == &*target.key.name);
            own.for_each(|(pod, _)| self.due.enter(now, pod.clone()));
        }
    }

    pub fn forget(&mut self, target: &Target) {
        self.pods.remove(target);
        self.due.cancel(target);
        if target.kind == Kind::Node {
            self.ready.remove(&*target.key.name);
        }
    }

    pub fn try_again(&mut self, pod: &Target, at: Millis) {
        self.due.enter(at, pod.clone());
    }

    pub fn next_time(&self) -> Option<Millis> {
        self.due.next_time()
    }

    /// `object_of` gives each pod as it was last seen. A node that is not ready is silent.
    pub fn pop_due<'a>(
        &mut self,
        now: Millis,
        object_of: impl Fn(&Target) -> Option<&'a Value>,
    ) -> Option<(Target, Step)> {
        loop {
            let target = self.due.pop_due(now)?;
            let times = self.pods.get(&target).filter(|times| self.ready.contains(times.node()));
            let Some((times, object)) = times.zip(object_of(&target)) else { continue };
            match (Pod { object, times }).next_step(now) {
                Ok(step) => return Some((target, step)),
                Err(Some(at)) => self.due.enter(at, target),
                Err(None) => {}
            }
        }
    }
}
