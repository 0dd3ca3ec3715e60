//! A container's own restart policy and rules. The sandbox's API server is too old to admit them.

use super::*;

/// An ask's one pod has a container `flaky`, with these fields, that exits with `code` on its first run. Every
/// other run succeeds after a minute. Returns whether the pod outlives that exit, and the ask's last status.
fn outcome(mut flaky: Value, code: &str) -> (bool, Value) {
    json_patch::merge(&mut flaky, &json!({"name": "flaky", "image": "busybox:1"}));
    let mut template = pod(1).ends("container=flaky,restarts=0", code).pretends("run-for", "1m");
    template.0["spec"]["containers"].as_array_mut().unwrap().push(flaky);
    let mut simulation = simulation(json!({"asks": [workers(1, template, json!({}))]}));
    simulation.run_for(MINUTE / 2);
    let runs_on = live_pods(&simulation) == 1;
    simulation.run_for(MINUTE);
    (runs_on, simulation.store.list(Kind::Ask).next().unwrap().1["status"].clone())
}

#[test]
fn a_container_that_the_kubelet_will_restart_does_not_end_its_pod_and_any_other_does() {
    let rule = |operator: &str, codes: &[i32]| {
        let rule = json!({"action": "Restart", "exitCodes": {"operator": operator, "values": codes}});
        json!({"restartPolicy": "Never", "restartPolicyRules": [rule]})
    };
    for (flaky, code, exit_status) in [
        (json!({}), "1", 1),
        (json!({"restartPolicy": "OnFailure"}), "1", 0),
        (rule("In", &[42]), "42", 0),
        (rule("In", &[42]), "1", 1),
        (rule("NotIn", &[0, 42]), "1", 0),
        (rule("NotIn", &[0, 42]), "42", 42),
    ] {
        let (runs_on, status) = outcome(flaky.clone(), code);
        let expected = if exit_status == 0 {
            json!({"succeeded": 1})
        } else {
            json!({"failed": 1, "recentEndings": [{"exitStatus": exit_status}]})
        };
        assert!(runs_on == (exit_status == 0) && shows(&status, &expected), "{flaky} exits {code}: {status}");
    }
}
