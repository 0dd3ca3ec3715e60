//! Simulated kubelets, for the simulator and the sandbox. They run nothing: a pod's annotations say
//! how long it takes and how it ends. `docs/sandbox.md` lists them.

mod container;
mod pod;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

pub use self::container::Container;
use self::pod::Pod;
use crate::model::{Kind, Target};
use crate::scheduler::Millis;
use crate::timers::TimerQueue;

#[derive(Clone, Debug)]
pub enum Step {
    /// A merge patch that holds the resource version on which it was decided.
    PatchStatus(Value),
    Remove {
        uid: Value,
    },
}

#[derive(Debug, Default)]
pub struct Kubelets {
    ready: BTreeSet<String>,
    pods: BTreeMap<Target, Pod>,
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
    let status =
        json!({"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status})
}

impl Kubelets {
    pub fn see(&mut self, target: &Target, object: &Arc<Value>, now: Millis) {
        if target.kind == Kind::Pod {
            let known = self.pods.remove(target);
            self.pods.insert(target.clone(), Pod::new(object.clone(), known, now));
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

    /// A node that is not ready is silent.
    pub fn pop_due(&mut self, now: Millis) -> Option<(Target, Step)> {
        loop {
            let target = self.due.pop_due(now)?;
            match self
                .pods
                .get(&target)
                .filter(|pod| self.ready.contains(pod.node()))
                .and_then(|pod| pod.next_step(now))
            {
                Some((at, step)) if at <= now => return Some((target, step)),
                Some((at, _)) => self.due.enter(at, target),
                None => {}
            }
        }
    }
}
