//! Simulated kubelets, for the simulator and the sandbox. They run nothing: a pod's annotations say
//! how long it takes and how it ends. `docs/sandbox.md` lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::store::GRACE_SECONDS;
use crate::api::Duration;
use crate::model::{Kind, Target, time};
use crate::scheduler::Millis;
use crate::timers::TimerQueue;

const PREFIX: &str = "sandbox.bobbin.dev/";

/// Outcomes that the kubelet gives as the pod's own reason: the name, the reason and the message.
const POD_REASONS: [(&str, &str, &str); 7] = [
    ("StorageLimit", "Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers."),
    ("MemoryPressure", "Evicted", "The node was low on resource: memory."),
    ("DiskPressure", "Evicted", "The node was low on resource: ephemeral-storage."),
    ("Shutdown", "Terminated", "Pod was terminated in response to imminent node shutdown."),
    ("Preempting", "Preempting", "Preempted in order to admit critical pod"),
    ("DeadlineExceeded", "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"),
    ("OutOfcpu", "OutOfcpu", "Pod was rejected: Node didn't have enough resource: cpu"),
];

/// Outcomes in which the pod stays Pending.
const WAITS: [&str; 4] =
    ["ContainerCreating", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"];

#[derive(Clone, Debug)]
pub enum Step {
    /// A merge patch that holds the resource version on which it was decided.
    PatchStatus(Value),
    Remove {
        uid: Value,
    },
}

#[derive(Debug)]
struct Pod {
    object: Arc<Value>,
    placed: Millis,
    /// When its containers last changed.
    resized: Millis,
    asked_to_stop: Option<Millis>,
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
            let known = self.pods.remove(target).filter(|known| {
                known.object["metadata"]["uid"] == object["metadata"]["uid"] && !known.node().is_empty()
            });
            let is_same = |known: &&Pod| known.object["spec"]["containers"] == object["spec"]["containers"];
            let resized = known.as_ref().filter(is_same).map_or(now, |known| known.resized);
            let (placed, asked_to_stop) =
                known.map_or((now, None), |known| (known.placed, known.asked_to_stop));
            let asked_to_stop = asked_to_stop.or(object["metadata"].get("deletionTimestamp").map(|_| now));
            self.pods.insert(target.clone(), Pod { object: object.clone(), placed, resized, asked_to_stop });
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

impl Pod {
    fn node(&self) -> &str {
        self.object["spec"]["nodeName"].as_str().unwrap_or_default()
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][format!("{PREFIX}{name}")].as_str()
    }

    /// The value of the first clause that applies, in a setting such as `attempt=1:StartError 0`.
    fn choice(&self, name: &str) -> Option<&str> {
        self.setting(name)?.split_whitespace().find_map(|clause| {
            let Some((tests, value)) = clause.rsplit_once(':') else { return Some(clause) };
            tests.split(',').all(|test| self.passes(test)).then_some(value)
        })
    }

    fn passes(&self, test: &str) -> bool {
        let metadata = &self.object["metadata"];
        match test.split_once('=') {
            Some(("node", name)) => self.node() == name,
            Some(("try", number)) => {
                metadata["name"].as_str().and_then(|name| name.rsplit('-').next()) == Some(number)
            }
            Some((label, value)) => metadata["labels"][format!("bobbin.dev/{label}")] == value,
            None => false,
        }
    }

    fn next_step(&self, now: Millis) -> Option<(Millis, Step)> {
        let (metadata, status) = (&self.object["metadata"], &self.object["status"]);
        let patch = |status: Value| {
            Step::PatchStatus(
                json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status}),
            )
        };
        if status["phase"] == "Succeeded" || status["phase"] == "Failed" {
            return self.asked_to_stop.map(|at| (at, Step::Remove { uid: metadata["uid"].clone() }));
        }
        let duration = |name: &str| {
            self.choice(name).map(|text| text.parse::<Duration>().map(|duration| duration.millis)).transpose()
        };
        if let Some(at) = self.asked_to_stop {
            let stop_for = duration("stop-for").ok().flatten().unwrap_or(0);
            let (after, outcome) = match self.grace_period().filter(|grace| *grace < stop_for) {
                Some(grace) => (grace, "137"),
                None => (stop_for, self.choice("exit-on-stop").unwrap_or("137")),
            };
            return Some((at.saturating_add(after), patch(self.ended(outcome, now))));
        }
        let (outcome, run_for) = match duration("run-for") {
            Ok(run_for) => (self.choice("exit").unwrap_or("0"), run_for),
            Err(error) => {
                return Some((now, patch(self.unstartable(&format!("{PREFIX}run-for: {error}"), now))));
            }
        };
        if WAITS.contains(&outcome) {
            let waiting = self.status("Pending", json!({"waiting": {"reason": outcome}}));
            return status.get("containerStatuses").is_none().then(|| (now, patch(waiting)));
        }
        if status["phase"] != "Running" && !matches!(outcome, "StartError" | "OutOfcpu") {
            return Some((now, patch(self.status("Running", json!({"running": {"startedAt": time(now)}})))));
        }
        let end = if status["phase"] == "Running" {
            run_for.map(|time| self.placed.saturating_add(time))
        } else {
            Some(now)
        };
        let resize = self.resized.saturating_add(duration("resize-for").ok().flatten().unwrap_or(0));
        if self.is_resizing() && end.is_none_or(|end| resize < end) {
            return Some((
                resize,
                patch(self.status("Running", status["containerStatuses"][0]["state"].clone())),
            ));
        }
        Some((end?, patch(self.ended(outcome, now))))
    }

    /// The API server fills in 30 s, so only another value shows that the template set one.
    fn grace_period(&self) -> Option<Millis> {
        let seconds = self.object["spec"]["terminationGracePeriodSeconds"].as_u64();
        seconds.filter(|seconds| *seconds != GRACE_SECONDS).map(|seconds| seconds.saturating_mul(1000))
    }

    fn is_resizing(&self) -> bool {
        let [wanted, actual] =
            ["/spec/containers/0/resources/requests", "/status/containerStatuses/0/resources/requests"]
                .map(|path| self.object.pointer(path));
        actual.is_some() && wanted != actual
    }

    fn ended(&self, outcome: &str, now: Millis) -> Value {
        let exited = |code: i32, reason: &str| {
            let state = json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": time(now)}});
            self.status(if code == 0 { "Succeeded" } else { "Failed" }, state)
        };
        match (outcome, outcome.parse(), POD_REASONS.iter().find(|(name, ..)| *name == outcome)) {
            (_, Ok(code), _) => exited(code, if code == 0 { "Completed" } else { "Error" }),
            (.., Some((_, reason, message))) => {
                let mut status =
                    if outcome == "OutOfcpu" { json!({"phase": "Failed"}) } else { exited(137, "Error") };
                (status["reason"], status["message"]) = (json!(reason), json!(message));
                status
            }
            ("OOMKilled", ..) => exited(137, outcome),
            ("StartError", ..) => self.unstartable("the simulated runtime failed", now),
            _ => {
                self.unstartable(&format!("{PREFIX}exit: {outcome:?} is no exit code or known outcome"), now)
            }
        }
    }

    fn unstartable(&self, message: &str, now: Millis) -> Value {
        self.status("Failed", json!({"terminated": {"exitCode": 128, "reason": "StartError", "message": message, "finishedAt": time(now)}}))
    }

    fn status(&self, phase: &str, state: Value) -> Value {
        let containers = self.object["spec"]["containers"].as_array().into_iter().flatten().map(|container| {
            json!({
                "name": container["name"], "image": container["image"], "imageID": "", "ready": phase == "Running",
                "restartCount": 0, "state": state, "resources": container["resources"],
            })
        });
        json!({"phase": phase, "containerStatuses": containers.collect::<Vec<_>>()})
    }
}
