//! What a simulated kubelet does next to one pod.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Step;
use super::container::{Container, PREFIX, exit_code_in};
use crate::model::time;
use crate::scheduler::Millis;
use crate::simulator::store::{GRACE_SECONDS, is_live};

/// How long a container shows as ended before it is restarted.
const RESTART_PAUSE: Millis = 1000;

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

#[derive(Debug)]
pub struct Pod {
    object: Arc<Value>,
    /// For each container, when it last ended or restarted, or else when the pod was placed.
    since: Vec<Millis>,
    placed: Millis,
    /// When its containers' specs last changed.
    resized: Millis,
    asked_to_stop: Option<Millis>,
}

impl Pod {
    /// `known` is what was last seen under this name.
    pub fn new(object: Arc<Value>, known: Option<Self>, now: Millis) -> Self {
        let known = known.filter(|known| {
            known.object["metadata"]["uid"] == object["metadata"]["uid"] && !known.node().is_empty()
        });
        let known = known.as_ref();
        let run = |container: Container| (container.restarts(), container.exit_code());
        let since = Container::all_of(&object).enumerate().map(|(index, container)| {
            let unchanged = known.filter(|known| run(Container::of(&known.object, index)) == run(container));
            unchanged.and_then(|known| known.since.get(index).copied()).unwrap_or(now)
        });
        let is_same = |known: &&Self| known.object["spec"]["containers"] == object["spec"]["containers"];
        let deleted = object["metadata"].get("deletionTimestamp").map(|_| now);
        Self {
            since: since.collect(),
            placed: known.map_or(now, |known| known.placed),
            resized: known.filter(is_same).map_or(now, |known| known.resized),
            asked_to_stop: known.and_then(|known| known.asked_to_stop).or(deleted),
            object,
        }
    }

    pub fn node(&self) -> &str {
        self.object["spec"]["nodeName"].as_str().unwrap_or_default()
    }

    pub fn next_step(&self, now: Millis) -> Option<(Millis, Step)> {
        let metadata = &self.object["metadata"];
        if !is_live(&self.object) {
            return self.asked_to_stop.map(|at| (at, Step::Remove { uid: metadata["uid"].clone() }));
        }
        let mistake = self.containers().find_map(|container| container.duration("run-for").err());
        let (at, status) = match (self.asked_to_stop, mistake) {
            (Some(at), _) => self.stop(at, now),
            (_, Some(mistake)) => (now, self.unstartable(&mistake, now)),
            _ if self.object["status"]["phase"] != "Running" => (now, self.start(now)?),
            _ => match (self.run(now), self.active_deadline()) {
                (next, Some(deadline)) if next.as_ref().is_none_or(|(at, _)| deadline < *at) => {
                    (deadline, self.ended("DeadlineExceeded", now))
                }
                (next, _) => next?,
            },
        };
        let patch = json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status});
        Some((at, Step::PatchStatus(patch)))
    }

    fn active_deadline(&self) -> Option<Millis> {
        let seconds = self.object["spec"]["activeDeadlineSeconds"].as_u64()?;
        Some(self.placed.saturating_add(seconds.saturating_mul(1000)))
    }

    fn containers(&self) -> impl Iterator<Item = Container<'_>> {
        Container::all_of(&self.object)
    }

    /// The first container's settings decide how the whole pod stops and is resized.
    fn first(&self) -> Container<'_> {
        Container::of(&self.object, 0)
    }

    /// `None` if it already shows why it cannot start.
    fn start(&self, now: Millis) -> Option<Value> {
        let outcomes = || self.containers().map(Container::outcome);
        if outcomes().any(|outcome| WAITS.contains(&outcome)) {
            let waiting = |container: Container| {
                let reason = Some(container.outcome()).filter(|outcome| WAITS.contains(outcome));
                json!({"waiting": {"reason": reason.unwrap_or("ContainerCreating")}})
            };
            let is_shown = self.containers().all(|container| *container.state() == waiting(container));
            return (!is_shown).then(|| self.status("Pending", self.containers().map(waiting)));
        }
        Some(match outcomes().find(|outcome| matches!(*outcome, "StartError" | "OutOfcpu")) {
            Some(outcome) => self.ended(outcome, now),
            None => self.status("Running", self.containers().map(|_| running(now))),
        })
    }

    /// The next resize, ending or restart.
    fn run(&self, now: Millis) -> Option<(Millis, Value)> {
        let changes =
            || self.containers().zip(&self.since).map(|(each, since)| (each, next_change(each, *since)));
        let next = changes().filter_map(|(_, at)| at).min();
        let resize_for = self.first().duration("resize-for").ok().flatten().unwrap_or(0);
        let resize = self.resized.saturating_add(resize_for);
        if self.is_resizing() && next.is_none_or(|next| resize < next) {
            return Some((
                resize,
                self.status("Running", self.containers().map(|each| each.state().clone())),
            ));
        }
        let (next, mut states) = (next?, Vec::new());
        for (container, at) in changes() {
            states.push(match exited(container.outcome(), now) {
                _ if at.is_none_or(|at| at > next.max(now)) => container.state().clone(),
                _ if container.exit_code().is_some() => running(now),
                Some(state) => state,
                None => return Some((next, self.ended(container.outcome(), now))),
            });
        }
        let goes_on = |(container, state): (Container, &Value)| {
            exit_code_in(state).is_none_or(|code| container.restarts_after(code))
        };
        let phase = if self.containers().zip(&states).any(goes_on) { "Running" } else { last_phase(&states) };
        Some((next, self.status(phase, states)))
    }

    fn stop(&self, asked_at: Millis, now: Millis) -> (Millis, Value) {
        let stop_for = self.first().duration("stop-for").ok().flatten().unwrap_or(0);
        let (after, outcome) = match self.grace_period().filter(|grace| *grace < stop_for) {
            Some(grace) => (grace, "137"),
            None => (stop_for, self.first().choice("exit-on-stop").unwrap_or("137")),
        };
        (asked_at.saturating_add(after), self.ended(outcome, now))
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

    /// The whole pod ends, and nothing in it restarts.
    fn ended(&self, outcome: &str, now: Millis) -> Value {
        match (exited(outcome, now), POD_REASONS.iter().find(|(name, ..)| *name == outcome)) {
            (Some(state), _) => self.all_end(&state),
            (_, Some((_, reason, message))) => {
                let mut status =
                    if outcome == "OutOfcpu" { json!({"phase": "Failed"}) } else { self.ended("137", now) };
                (status["reason"], status["message"]) = (json!(reason), json!(message));
                status
            }
            _ if outcome == "StartError" => self.unstartable("the simulated runtime failed", now),
            _ => {
                self.unstartable(&format!("{PREFIX}exit: {outcome:?} is no exit code or known outcome"), now)
            }
        }
    }

    fn unstartable(&self, message: &str, now: Millis) -> Value {
        self.all_end(&json!({"terminated": {"exitCode": 128, "reason": "StartError", "message": message, "finishedAt": time(now)}}))
    }

    /// A container that has already ended keeps its result.
    fn all_end(&self, state: &Value) -> Value {
        let last = |each: Container| if each.exit_code().is_some() { each.state() } else { state }.clone();
        let states: Vec<Value> = self.containers().map(last).collect();
        self.status(last_phase(&states), states)
    }

    fn status(&self, phase: &str, states: impl IntoIterator<Item = Value>) -> Value {
        let containers = self.containers().zip(states).map(|(container, state)| container.status_in(state));
        json!({"phase": phase, "containerStatuses": containers.collect::<Vec<_>>()})
    }
}

/// When a container that runs will end, or one that has ended will restart.
fn next_change(container: Container, since: Millis) -> Option<Millis> {
    let after = match container.exit_code() {
        Some(code) => container.restarts_after(code).then_some(RESTART_PAUSE),
        None if WAITS.contains(&container.outcome()) => None,
        None => container.duration("run-for").ok().flatten(),
    };
    Some(since.saturating_add(after?))
}

fn running(now: Millis) -> Value {
    json!({"running": {"startedAt": time(now)}})
}

/// `None` for an outcome that is the whole pod's.
fn exited(outcome: &str, now: Millis) -> Option<Value> {
    let (code, reason) = match outcome.parse::<i32>() {
        Ok(0) => (0, "Completed"),
        Ok(code) => (code, "Error"),
        Err(_) if outcome == "OOMKilled" => (137, outcome),
        Err(_) => return None,
    };
    Some(json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": time(now)}}))
}

fn last_phase(states: &[Value]) -> &'static str {
    if states.iter().all(|state| exit_code_in(state) == Some(0)) { "Succeeded" } else { "Failed" }
}
