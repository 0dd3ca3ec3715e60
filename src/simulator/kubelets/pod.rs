//! What a simulated kubelet does next to one pod.

use serde_json::{Map, Value, json};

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

/// What a kubelet remembers of a pod that the object does not say.
#[derive(Debug, Default)]
pub struct PodTimes {
    uid: Value,
    node: String,
    /// Each container's restarts and exit code, with when those last changed, or else when the pod was placed.
    runs: Vec<((u64, Option<i64>), Millis)>,
    placed: Millis,
    /// The first container's requests, and when they last changed.
    size: (Value, Millis),
    asked_to_stop: Option<Millis>,
}

pub struct Pod<'a> {
    pub object: &'a Value,
    pub times: &'a PodTimes,
}

type Status = Map<String, Value>;

impl PodTimes {
    pub fn see(&mut self, object: &Value, now: Millis) {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        if self.uid != metadata["uid"] || self.node.is_empty() {
            let node = spec["nodeName"].as_str().unwrap_or_default().into();
            *self = Self { uid: metadata["uid"].clone(), node, placed: now, ..Self::default() };
        }
        let since = |(index, container): (usize, Container)| {
            let run = (container.restarts(), container.exit_code());
            self.runs.get(index).copied().filter(|(known, _)| *known == run).unwrap_or((run, now))
        };
        self.runs = Container::all_of(object).enumerate().map(since).collect();
        let requests = &spec["containers"][0]["resources"]["requests"];
        if self.size.0 != *requests {
            self.size = (requests.clone(), now);
        }
        self.asked_to_stop = self.asked_to_stop.or(metadata.get("deletionTimestamp").map(|_| now));
    }

    pub fn node(&self) -> &str {
        &self.node
    }
}

impl Pod<'_> {
    /// The step that is due. The error is when the next will be, if ever.
    pub fn next_step(&self, now: Millis) -> Result<Step, Option<Millis>> {
        let when_due = |at: Millis| if at <= now { Ok(()) } else { Err(Some(at)) };
        if !is_live(self.object) {
            return when_due(self.times.asked_to_stop.ok_or(None)?).map(|()| Step::Remove);
        }
        let mistake = self.containers().find_map(|container| container.duration("run-for").err());
        Ok(Step::PatchStatus(match (self.times.asked_to_stop, mistake) {
            (Some(asked_at), _) => {
                let (after, outcome) = self.stop();
                when_due(asked_at.saturating_add(after))?;
                self.ended(outcome, now)
            }
            (_, Some(mistake)) => self.unstartable(&mistake, now),
            _ if self.object["status"]["phase"] != "Running" => self.start(now).ok_or(None)?,
            _ => {
                let (change, resize) = (self.changes().filter_map(|(_, at)| at).min(), self.resize_end());
                let next = [change, resize, self.active_deadline()].into_iter().flatten().min();
                when_due(next.ok_or(None)?)?;
                if next == change {
                    self.after_changes(now)
                } else if next == resize {
                    self.status("Running", self.containers().map(|each| each.state().clone()))
                } else {
                    self.ended("DeadlineExceeded", now)
                }
            }
        }))
    }

    fn active_deadline(&self) -> Option<Millis> {
        let seconds = self.object["spec"]["activeDeadlineSeconds"].as_u64()?;
        Some(self.times.placed.saturating_add(seconds.saturating_mul(1000)))
    }

    fn containers(&self) -> impl Iterator<Item = Container<'_>> {
        Container::all_of(self.object)
    }

    /// The first container's settings decide how the whole pod stops and is resized.
    fn first(&self) -> Container<'_> {
        Container::of(self.object, 0)
    }

    /// `None` if it already shows why it cannot start.
    fn start(&self, now: Millis) -> Option<Status> {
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

    /// When each container will next end or restart.
    fn changes(&self) -> impl Iterator<Item = (Container<'_>, Option<Millis>)> {
        self.containers().zip(&self.times.runs).map(|(each, (_, since))| (each, next_change(each, *since)))
    }

    /// The status once the endings and restarts that are due have happened.
    fn after_changes(&self, now: Millis) -> Status {
        let mut states = Vec::new();
        for (container, at) in self.changes() {
            states.push(match exited(container.outcome(), now) {
                _ if at.is_none_or(|at| at > now) => container.state().clone(),
                _ if container.exit_code().is_some() => running(now),
                Some(state) => state,
                None => return self.ended(container.outcome(), now),
            });
        }
        let goes_on = |(container, state): (Container, &Value)| {
            exit_code_in(state).is_none_or(|code| container.restarts_after(code))
        };
        let phase = if self.containers().zip(&states).any(goes_on) { "Running" } else { last_phase(&states) };
        self.status(phase, states)
    }

    /// How long the pod takes to stop, and its outcome then.
    fn stop(&self) -> (Millis, &str) {
        let stop_for = self.first().duration("stop-for").ok().flatten().unwrap_or(0);
        match self.grace_period().filter(|grace| *grace < stop_for) {
            Some(grace) => (grace, "137"),
            None => (stop_for, self.first().choice("exit-on-stop").unwrap_or("137")),
        }
    }

    /// The API server fills in 30 s, so only another value shows that the template set one.
    fn grace_period(&self) -> Option<Millis> {
        let seconds = self.object["spec"]["terminationGracePeriodSeconds"].as_u64();
        seconds.filter(|seconds| *seconds != GRACE_SECONDS).map(|seconds| seconds.saturating_mul(1000))
    }

    /// When the resize that is under way comes into effect.
    fn resize_end(&self) -> Option<Millis> {
        let (wanted, since) = &self.times.size;
        self.object["status"]["containerStatuses"][0]["resources"]
            .get("requests")
            .filter(|actual| *actual != wanted)?;
        Some(since.saturating_add(self.first().duration("resize-for").ok().flatten().unwrap_or(0)))
    }

    /// The whole pod ends, and nothing in it restarts.
    fn ended(&self, outcome: &str, now: Millis) -> Status {
        match (exited(outcome, now), POD_REASONS.iter().find(|(name, ..)| *name == outcome)) {
            (Some(state), _) => self.all_end(&state),
            (_, Some((_, reason, message))) => {
                let mut status = if outcome == "OutOfcpu" {
                    Status::from_iter([("phase".into(), "Failed".into())])
                } else {
                    self.ended("137", now)
                };
                status.extend([("reason".into(), json!(reason)), ("message".into(), json!(message))]);
                status
            }
            _ if outcome == "StartError" => self.unstartable("the simulated runtime failed", now),
            _ => {
                self.unstartable(&format!("{PREFIX}exit: {outcome:?} is no exit code or known outcome"), now)
            }
        }
    }

    fn unstartable(&self, message: &str, now: Millis) -> Status {
        self.all_end(&json!({"terminated": {"exitCode": 128, "reason": "StartError", "message": message, "finishedAt": time(now)}}))
    }

    /// A container that has already ended keeps its result.
    fn all_end(&self, state: &Value) -> Status {
        let last = |each: Container| if each.exit_code().is_some() { each.state() } else { state }.clone();
        let states: Vec<Value> = self.containers().map(last).collect();
        self.status(last_phase(&states), states)
    }

    fn status(&self, phase: &str, states: impl IntoIterator<Item = Value>) -> Status {
        let containers = self.containers().zip(states).map(|(container, state)| container.status_in(state));
        Status::from_iter([
            ("phase".into(), phase.into()),
            ("containerStatuses".into(), containers.collect()),
        ])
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
