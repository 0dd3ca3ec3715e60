use bobbin::engine::Kind;

use crate::support::*;

/// Five nodes make a blacklist strict, and only n1 has room, so a second attempt shows that n1 is not on it.
fn one_free_node_of_five() -> Cluster {
    let c = cluster(5);
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 4));
    c
}

fn small() -> Template {
    pod(0)
}

fn returned_after(exit_status: i32, failed_attempts: u32) -> Value {
    let attempts = json!([{"node": "n1", "exitStatus": exit_status}, {"node": "n1"}]);
    json!({"phase": "Running", "attempts": attempts, "failedAttempts": failed_attempts, "blacklistedNodes": null})
}

#[test]
fn endings_that_are_not_the_nodes_fault_blacklist_nothing() {
    let c = one_free_node_of_five();
    let table = [
        ("OOMKilled", -104, 1),
        ("StorageLimit", -103, 1),
        ("DeadlineExceeded", -1000, 1),
        ("InvalidImageName", -1000, 1),
        ("ImagePullBackOff", -1000, 1),
        ("CreateContainerConfigError", -1000, 1),
        ("MemoryPressure", -100, 0),
        ("Shutdown", -100, 0),
        ("DiskPressure", -101, 0),
        ("Preempting", -102, 0),
    ];
    for (outcome, ..) in table {
        c.submit(
            &outcome.to_lowercase(),
            json!({"startTimeout": "8s", "master": {"template": small().ends("attempt=1", outcome)}}),
        );
    }
    for (outcome, exit_status, failed_attempts) in table {
        c.application(&outcome.to_lowercase(), returned_after(exit_status, failed_attempts));
    }
}

#[test]
fn a_master_that_is_deleted_drained_or_suspended_costs_no_attempt_and_blacklists_nothing() {
    let c = one_free_node_of_five();
    ["deleted", "drained", "suspended"]
        .iter()
        .for_each(|name| c.submit(name, json!({"master": {"template": small()}})));
    c.delete(Kind::Pod, &c.running("deleted", "role=master"));
    c.drain(&c.running("drained", "role=master"));
    c.running("suspended", "role=master");
    c.edit(Kind::Application, "suspended", json!({"suspend": true}));
    c.runs_on("suspended", &[]);
    c.edit(Kind::Application, "suspended", json!({"suspend": false}));
    for (name, exit_status) in [("deleted", -100), ("drained", -100), ("suspended", -106)] {
        c.application(name, returned_after(exit_status, 0));
    }
}

#[test]
fn an_exit_code_a_start_error_and_a_start_timeout_each_blacklist_the_node() {
    let c = one_free_node_of_five();
    c.configure(json!({"nodeQuarantine": {"applications": 4}}));
    let table = [
        ("3", 3, "exited 3"),
        ("StartError", -1000, "could not start"),
        ("ContainerCreating", -1000, "startTimeout of 8s"),
    ];
    for (outcome, exit_status, diagnostics) in table {
        let name = format!("ends-{}", outcome.to_lowercase());
        c.submit(&name, json!({"startTimeout": "8s", "master": {"template": small().ends("", outcome)}}));
        let attempt = json!({"exitStatus": exit_status, "diagnostics": format!("~{diagnostics}")});
        c.application(&name, json!({"reason": "Blacklisted", "blacklistedNodes": ["n1"], "failedAttempts": 1, "attempts": [attempt]}));
    }
}

#[test]
fn a_pod_that_the_kubelet_turns_away_is_placed_again_at_no_cost() {
    let c = cluster(1);
    let template = || pod(1).ends("try=0", "OutOfcpu");
    c.submit("steered", json!({"master": {"template": template(), "maxAttempts": 1}}));
    c.run("job", "default", workers(1, template(), json!({})));
    c.running("job", "role=worker");
    c.application(
        "steered",
        json!({"phase": "Running", "failedAttempts": 0, "attempts": [{"number": 1, "turnedAway": 1}]}),
    );
    c.ask("job-w", json!({"running": 1, "retriesUsed": 0, "recentEndings": null}));
}

#[test]
fn a_lost_container_is_asked_for_again_even_if_it_exits_0_when_drained() {
    let c = cluster(1);
    c.submit("job", json!({"asks": [workers(2, pod(1).pretends("exit-on-stop", "0"), json!({}))]}));
    c.drain(&c.running("job", "index=0"));
    c.delete(Kind::Pod, &c.running("job", "index=1"));
    c.ask("job-w", json!({"running": 2, "succeeded": 0, "retriesUsed": 0, "recentEndings": [{"exitStatus": -100}, {"exitStatus": -100}]}));
    ["index=0", "index=1"].iter().for_each(|index| c.finish(&c.running("job", index), "0"));
    c.application("job", json!({"phase": "Succeeded", "containers": {"succeeded": 2}}));
}

#[test]
fn a_failed_container_is_not_asked_for_again_and_fails_the_application_once_the_others_end() {
    let c = cluster(1);
    c.submit("job", json!({"asks": [workers(3, pod(1).ends("index=1", "3"), json!({}))]}));
    c.stays(|| {
        c.application(
            "job",
            json!({"phase": "Running", "containers": {"pending": 0, "running": 2, "failed": 1}}),
        )
    });
    ["index=0", "index=2"].iter().for_each(|index| c.finish(&c.running("job", index), "0"));
    let failed = json!({"type": "Failed", "status": "True"});
    c.application(
        "job",
        json!({"phase": "Failed", "message": "~3 in total, 3 completed, 1 failed", "conditions": [failed]}),
    );
    c.ask("job-w", json!({"succeededIndexes": "0,2", "failedIndexes": "1", "conditions": [failed]}));
    c.announces("ContainerFailed", "Container 1 ended on n1 with exit status 3");
    assert_eq!(c.pods("job").len(), 3);
}

#[test]
fn a_replacement_waits_until_the_old_pod_has_stopped() {
    let c = cluster(1);
    c.submit("job", json!({"asks": [workers(1, pod(1).pretends("stop-for", "1h"), json!({}))]}));
    let old = c.running("job", "index=0");
    c.delete(Kind::Pod, &old);
    c.stays(|| c.ask("job-w", json!({"pending": 1, "reason": "AwaitingTermination"})));
    c.patch(Kind::Pod, &old, json!({"metadata": {"annotations": {"sandbox.bobbin.dev/stop-for": "0s"}}}));
    assert_ne!(c.running("job", "index=0"), old);
}

#[test]
fn a_pod_overdue_on_a_silent_node_is_replaced_after_the_node_lost_timeout() {
    let c = cluster(1);
    c.configure(json!({"nodeLostTimeout": "1s"}));
    c.submit("job", json!({"asks": [workers(1, pod(1).with(json!({"terminationGracePeriodSeconds": 1})).pretends("stop-for", "1h"), json!({}))]}));
    let old = c.running("job", "index=0");
    c.set_ready("n1", "Unknown");
    c.node("n2", &[]);
    c.delete(Kind::Pod, &old);
    c.runs_on("job", &[("n1", 1), ("n2", 1)]);
}

#[test]
fn a_node_that_keeps_throwing_pods_out_is_shunned_though_not_blacklisted() {
    let c = cluster(2);
    for outcome in ["OutOfcpu", "DiskPressure", "Shutdown"] {
        let (name, template) = (outcome.to_lowercase(), pod(0).ends("node=n1", outcome));
        let locality = json!({"nodes": [{"name": "n1"}]});
        c.submit(&name, json!({"master": {"template": template, "locality": locality}, "asks": [workers(1, template.clone(), json!({"locality": locality}))]}));
        c.running(&name, "role=worker");
        c.runs_on(&name, &[("n2", 2)]);
        c.application(&name, json!({"failedAttempts": 0, "blacklistedNodes": null}));
    }
}

#[test]
fn a_pod_that_is_evicted_as_soon_as_it_starts_is_tried_ever_more_slowly() {
    let c = cluster(1);
    c.run("job", "default", workers(1, pod(1).ends("", "DiskPressure"), json!({})));
    c.application("job", json!({"reason": "PodRefused", "message": "~keeps evicting"}));
}

#[test]
fn a_pod_that_cannot_pull_its_image_says_so_long_before_it_times_out() {
    let c = cluster(1);
    c.run("job", "default", workers(1, pod(1).ends("", "ImagePullBackOff"), json!({})));
    c.application(
        "job",
        json!({"reason": "PodCannotStart", "message": "Container main is waiting: ImagePullBackOff"}),
    );
}

#[test]
fn a_pod_that_is_slow_to_stop_is_killed_at_the_end_of_its_own_grace_period() {
    let c = cluster(1);
    let template = pod(1).with(json!({"terminationGracePeriodSeconds": 1})).pretends("stop-for", "1h");
    c.run("job", "default", workers(1, template, json!({})));
    let old = c.running("job", "index=0");
    c.delete(Kind::Pod, &old);
    assert_ne!(c.running("job", "index=0"), old);
}
