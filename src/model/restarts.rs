//! Which of a live pod's ended containers the kubelet will start again.

use serde::Deserialize;

use super::pod::{ContainerSpec, ContainerStatus, PodObject};

/// The condition of a pod whose containers are all being restarted. It stays, as false, afterwards.
const RESTARTING_ALL: &str = "AllContainersRestarting";
const RESTART_ALL: &str = "RestartAllContainers";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RestartRule {
    action: String,
    exit_codes: ExitCodes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExitCodes {
    operator: String,
    values: Vec<i32>,
}

impl ContainerSpec {
    pub(super) fn may_restart_all(&self) -> bool {
        self.restart_policy_rules.iter().any(|rule| rule.action == RESTART_ALL)
    }

    fn rule_for(&self, exit_code: i32) -> Option<&RestartRule> {
        self.restart_policy_rules.iter().find(|RestartRule { exit_codes, .. }| {
            exit_codes.values.contains(&exit_code) == (exit_codes.operator == "In")
        })
    }
}

impl PodObject {
    /// By the container's own rules, then its own policy, then the pod's.
    pub(super) fn will_restart(&self, status: &ContainerStatus) -> bool {
        let Some((container, exit_code)) = self.exit_of(status) else { return false };
        let policy = container.restart_policy.as_deref().or(self.spec.restart_policy.as_deref());
        container.rule_for(exit_code).is_some()
            || policy == Some("Always")
            || (policy == Some("OnFailure") && exit_code != 0)
    }

    /// Whether one container's rule restarts them all, so that the others are killed.
    pub(super) fn is_restarting_whole(&self) -> bool {
        let mut exits = self.statuses().filter_map(|status| self.exit_of(status));
        self.condition(RESTARTING_ALL).is_some()
            || exits.any(|(container, exit_code)| {
                container.rule_for(exit_code).is_some_and(|rule| rule.action == RESTART_ALL)
            })
    }

    /// Such a pod is Pending again for a while, though it started long ago.
    pub(super) fn has_restarted_whole(&self) -> bool {
        self.status.conditions.iter().any(|condition| condition.r#type == RESTARTING_ALL)
    }

    fn exit_of(&self, status: &ContainerStatus) -> Option<(&ContainerSpec, i32)> {
        let exit_code = status.state.terminated.as_ref()?.exit_code;
        let mut containers = self.spec.containers.iter().chain(&self.spec.init_containers);
        Some((containers.find(|container| container.name == status.name)?, exit_code))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::lifecycle::{Cause, Presence};

    /// A pod whose containers a, b and c have these exit codes, or run. Exit 42 of a restarts them all.
    fn pod(policy: &str, exits: [Option<i32>; 3], mut status: Value) -> PodObject {
        let rule = json!({"action": "RestartAllContainers", "exitCodes": {"operator": "In", "values": [42]}});
        let containers = json!([{"name": "a", "restartPolicyRules": [rule]}, {"name": "b"}, {"name": "c"}]);
        let state = |exit: Option<i32>| json!({"terminated": exit.map(|code| json!({"exitCode": code}))});
        let statuses = ["a", "b", "c"].into_iter().zip(exits);
        status["containerStatuses"] =
            statuses.map(|(name, exit)| json!({"name": name, "state": state(exit)})).collect();
        let spec = json!({"restartPolicy": policy, "containers": containers});
        serde_json::from_value(json!({"spec": spec, "status": status})).unwrap()
    }

    fn cause(pod: &PodObject) -> Option<Cause> {
        pod.ending().map(|ending| ending.cause)
    }

    #[test]
    fn the_pods_policy_keeps_an_exit_from_being_its_result_until_it_has_finished() {
        let judged =
            |policy, phase: &str| cause(&pod(policy, [None, Some(1), None], json!({"phase": phase})));
        assert_eq!(
            [judged("Never", "Running"), judged("OnFailure", "Running"), judged("Always", "Failed")],
            [Some(Cause::Exited(1)), None, Some(Cause::Exited(1))]
        );
    }

    #[test]
    fn a_restart_of_all_containers_neither_ends_a_pod_nor_counts_as_its_start() {
        let condition = |status: &str| json!([{"type": RESTARTING_ALL, "status": status}]);
        let stages = [
            pod("Never", [Some(42), Some(137), None], json!({"phase": "Running"})),
            pod(
                "Never",
                [None, Some(137), None],
                json!({"phase": "Running", "conditions": condition("True")}),
            ),
            pod("Never", [None; 3], json!({"phase": "Pending", "conditions": condition("False")})),
        ];
        assert_eq!(stages.map(|pod| (cause(&pod), pod.view().presence)), [(None, Presence::Running); 3]);
    }
}
