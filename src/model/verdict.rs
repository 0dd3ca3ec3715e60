//! How a pod ended: the exit-status table, from what Kubernetes shows.

use super::pod::{ContainerStatus, PodObject, StateDetails};
use crate::lifecycle::{Cause, Ending};

/// The kubelet's reasons for rejecting a pod that another node, or a later moment, could suit.
const MISPLACED: [&str; 5] =
    ["NodeAffinity", "NodeName", "NodePorts", "TaintToleration", "VolumeAttachmentLimitExceeded"];

/// Why a container may be waiting through no fault of its node.
const OWN_FAULTS: [&str; 5] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
];

impl PodObject {
    /// What the kubelet says comes first, then a disruption, since a drained process may exit 0.
    pub fn ending(&self) -> Option<Ending> {
        let is_finished = matches!(self.status.phase.as_str(), "Succeeded" | "Failed");
        if is_finished {
            let unexplained =
                || Ending::new(Cause::CouldNotStart, &format!("The pod failed. {}", self.status.message));
            let finished = || (self.status.phase == "Succeeded").then(succeeded);
            let verdict = self.kubelets_verdict().or_else(|| self.disruption()).or_else(finished);
            Some(verdict.or_else(|| self.result(|_| true)).unwrap_or_else(unexplained))
        } else if self.metadata.deleting.is_some() {
            Some(self.as_disrupted())
        } else if self.condition("DisruptionTarget").is_some() {
            None
        } else {
            self.early_result()
        }
    }

    pub fn stall(&self) -> Ending {
        let cause = |state: &StateDetails| {
            if OWN_FAULTS.contains(&state.reason.as_str()) { Cause::Unrunnable } else { Cause::CouldNotStart }
        };
        match self
            .waits()
            .filter(|(_, state)| state.reason != "PodInitializing")
            .max_by_key(|(_, state)| !cause(state).blacklists())
        {
            Some((name, state)) => Ending::new(cause(state), &describe(name, "is waiting", state)),
            None => Ending::new(Cause::CouldNotStart, ""),
        }
    }

    fn kubelets_verdict(&self) -> Option<Ending> {
        let (reason, message) = (self.status.reason.as_str(), self.status.message.as_str());
        let mentions = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let cause = match reason {
            "Evicted" if !mentions(&["The node"]) && mentions(&["EmptyDir", "ephemeral"]) => {
                Cause::StorageLimit
            }
            "Evicted" if mentions(&["resource: ephemeral-storage", "resource: inodes", "DiskPressure"]) => {
                Cause::DiskPressure
            }
            "Evicted" | "Terminated" | "Shutdown" | "NodeShutdown" | "NodeLost" => Cause::Evicted,
            "Preempting" => Cause::Preempted,
            "DeadlineExceeded" => Cause::Unrunnable,
            _ if reason.starts_with("OutOf") || MISPLACED.contains(&reason) => Cause::TurnedAway,
            _ if reason == "UnexpectedAdmissionError" || message.starts_with("Pod was rejected") => {
                Cause::CouldNotStart
            }
            _ => return None,
        };
        Some(Ending::new(cause, &format!("{reason}: {message}")))
    }

    /// For a finished pod. Evicting one that had already finished leaves the same marks, but later.
    fn disruption(&self) -> Option<Ending> {
        let target = self.condition("DisruptionTarget");
        let times = target.and_then(|target| target.last_transition_time.as_ref()).zip(self.finished_at());
        let came_later =
            self.metadata.grace_seconds == 0 && times.is_some_and(|(marked, finished)| marked > finished);
        ((target.is_some() || self.metadata.deleting.is_some()) && !came_later).then(|| self.as_disrupted())
    }

    /// Whether a finished pod was told to stop while it ran. Deleting one that has finished gives it no grace period.
    pub fn was_stopped(&self) -> bool {
        let was_running = self.condition("DisruptionTarget").is_some() || self.metadata.grace_seconds > 0;
        self.kubelets_verdict().is_some() || (was_running && self.disruption().is_some())
    }

    fn as_disrupted(&self) -> Ending {
        let Some(target) = self.condition("DisruptionTarget") else {
            return Ending::new(Cause::Lost, "The pod was deleted.");
        };
        let cause = if target.reason.contains("Preempt") { Cause::Preempted } else { Cause::Lost };
        Ending::new(cause, &format!("{}: {}", target.reason, target.message))
    }

    /// The result of a pod whose phase will not say so, or not soon.
    fn early_result(&self) -> Option<Ending> {
        if let Some((name, state)) = self.waits().find(|(_, state)| state.reason == "InvalidImageName") {
            return Some(Ending::new(Cause::Unrunnable, &describe(name, "cannot start", state)));
        }
        let is_over =
            |status: &ContainerStatus| status.state.terminated.is_some() && !self.will_restart(status);
        let lingers = self.status.phase == "Running" && !self.status.container_statuses.iter().all(is_over);
        (lingers && !self.is_restarting_whole()).then(|| self.result(is_over)).flatten()
    }

    /// The first of its own containers to fail, or success once all have succeeded. Only an exit that
    /// `is_last` counts.
    fn result(&self, is_last: impl Fn(&ContainerStatus) -> bool) -> Option<Ending> {
        let listed = self.metadata.own_containers.as_deref();
        let is_own = |name: &str| listed.is_none_or(|names| names.split(',').any(|own| own == name));
        let is_init = |status: &&ContainerStatus| {
            self.spec.init_containers.iter().any(|init| init.name == status.name && !init.is_sidecar())
        };
        let own = || self.status.container_statuses.iter().filter(|status| is_own(&status.name));
        let judged = self.status.init_container_statuses.iter().filter(is_init).chain(own());
        let ended = judged
            .filter(|status| is_last(status))
            .filter_map(|status| Some((&status.name, status.state.terminated.as_ref()?)));
        let failures = ended.filter(|(_, state)| state.exit_code != 0);
        if let Some((name, state)) =
            failures.min_by_key(|(_, state)| (state.finished_at.is_none(), state.finished_at.as_ref()))
        {
            return Some(failure(name, state));
        }
        (own().next().is_some() && own().all(|status| status.state.terminated.is_some() && is_last(status)))
            .then(succeeded)
    }

    fn waits(&self) -> impl Iterator<Item = (&String, &StateDetails)> {
        self.statuses().filter_map(|status| Some((&status.name, status.state.waiting.as_ref()?)))
    }
}

fn succeeded() -> Ending {
    Ending::new(Cause::Succeeded, "")
}

fn failure(container: &str, state: &StateDetails) -> Ending {
    let (cause, what) = match state.reason.as_str() {
        "OOMKilled" => (Cause::OutOfMemory, "ran out of memory".into()),
        "StartError" | "ContainerCannotRun" => (Cause::CouldNotStart, "could not start".into()),
        "ContainerStatusUnknown" => (Cause::Lost, "was lost".into()),
        _ => (Cause::Exited(state.exit_code), format!("exited {}", state.exit_code)),
    };
    Ending::new(cause, &describe(container, &what, state))
}

fn describe(container: &str, what: &str, state: &StateDetails) -> String {
    let details = [state.reason.as_str(), state.message.trim()]
        .into_iter()
        .filter(|text| !text.is_empty() && *text != "Error");
    details.fold(format!("Container {container} {what}"), |text, detail| format!("{text}: {detail}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn judge(metadata: Value, status: Value) -> Option<Cause> {
        let spec =
            json!({"initContainers": [{"name": "init"}, {"name": "sidecar", "restartPolicy": "Always"}]});
        let pod: PodObject =
            serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap();
        pod.ending().map(|ending| ending.cause)
    }

    fn exited(name: &str, code: i32, reason: &str, second: u32) -> Value {
        json!({"name": name, "state": {"terminated": {"exitCode": code, "reason": reason, "finishedAt": at(second)}}})
    }

    fn at(second: u32) -> String {
        format!("2026-01-01T00:00:{second:02}Z")
    }

    fn evicted_at(second: u32) -> Value {
        json!([{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI", "lastTransitionTime": at(second)}])
    }

    #[test]
    fn the_kubelets_reason_outranks_the_exit_code() {
        for (reason, message, cause) in [
            ("Evicted", "The node was low on resource: memory.", Cause::Evicted),
            ("Evicted", "The node was low on resource: ephemeral-storage.", Cause::DiskPressure),
            ("Evicted", "Pod was rejected: The node had condition: [DiskPressure].", Cause::DiskPressure),
            ("Evicted", "Usage of EmptyDir volume \"x\" exceeds the limit", Cause::StorageLimit),
            (
                "Evicted",
                "PodObject ephemeral local storage usage exceeds the total limit",
                Cause::StorageLimit,
            ),
            ("Terminated", "imminent node shutdown", Cause::Evicted),
            ("Preempting", "to admit critical pod", Cause::Preempted),
            ("DeadlineExceeded", "", Cause::Unrunnable),
            ("OutOfnvidia.com/gpu", "Pod was rejected: no room", Cause::TurnedAway),
            ("UnexpectedAdmissionError", "Pod was rejected: Allocate failed", Cause::CouldNotStart),
        ] {
            let status = json!({"phase": "Failed", "reason": reason, "message": message, "containerStatuses": [exited("a", 0, "", 1)]});
            assert_eq!(judge(json!({}), status), Some(cause), "{reason}: {message}");
        }
    }

    #[test]
    fn an_eviction_outranks_exit_0_unless_it_came_afterwards() {
        let evicted = |second| {
            let status = json!({"phase": "Succeeded", "conditions": evicted_at(second), "containerStatuses": [exited("a", 0, "", 10)]});
            judge(json!({"deletionTimestamp": at(30)}), status)
        };
        assert_eq!([evicted(9), evicted(20)], [Some(Cause::Lost), Some(Cause::Succeeded)]);
    }

    #[test]
    fn a_disruption_mark_alone_ends_nothing() {
        assert_eq!(judge(json!({}), json!({"phase": "Running", "conditions": evicted_at(1)})), None);
    }

    #[test]
    fn exit_0_outranks_running_out_of_memory() {
        let killed = |phase, code| {
            judge(
                json!({}),
                json!({"phase": phase, "containerStatuses": [exited("a", code, "OOMKilled", 1)]}),
            )
        };
        assert_eq!(
            [killed("Succeeded", 0), killed("Failed", 137)],
            [Some(Cause::Succeeded), Some(Cause::OutOfMemory)]
        );
    }

    #[test]
    fn the_result_is_that_of_the_first_own_container_to_fail() {
        let judged = |phase: &str, init: Value, containers: Value| {
            let status =
                json!({"phase": phase, "initContainerStatuses": init, "containerStatuses": containers});
            judge(json!({"annotations": {"bobbin.dev/containers": "a,b"}}), status)
        };
        let running = |name| json!({"name": name, "state": {"running": {}}});
        let (none, a, b) = (json!([]), exited("a", 0, "", 1), exited("b", 0, "", 2));
        assert_eq!(
            judged("Failed", none.clone(), json!([exited("a", 3, "", 9), exited("b", 4, "", 2)])),
            Some(Cause::Exited(4))
        );
        assert_eq!(judged("Failed", json!([exited("init", 7, "", 1)]), none.clone()), Some(Cause::Exited(7)));
        assert_eq!(
            judged("Running", none.clone(), json!([exited("a", 3, "", 1), running("b")])),
            Some(Cause::Exited(3))
        );
        assert_eq!(judged("Running", none.clone(), json!([a, running("b")])), None);
        assert_eq!(judged("Running", none, json!([a, b, running("injected")])), Some(Cause::Succeeded));
        let stopped_sidecar = json!([exited("sidecar", 137, "", 3)]);
        assert_eq!(
            judged("Failed", stopped_sidecar, json!([a, b, exited("injected", 1, "", 1)])),
            Some(Cause::Succeeded)
        );
    }
}
