use bobbin::engine::Kind;

use crate::support::*;

fn indexes(c: &Cluster, application: &str) -> Vec<String> {
    c.pods(application).iter().map(|pod| label(pod, "index")).collect()
}

#[test]
fn a_pod_knows_who_it_is() {
    let c = cluster(1);
    c.run("job", "default", plain(2));
    let pod = c.get(Kind::Pod, &c.running("job", "index=1"));
    let labels = ["application", "role", "attempt", "ask", "index"].map(|key| label(&pod, key));
    assert_eq!(labels, ["job", "worker", "1", "job-w", "1"]);
    let namespace = c.namespace();
    let variables = [
        ("NAMESPACE", &*namespace),
        ("APPLICATION", "job"),
        ("ATTEMPT", "1"),
        ("ASK", "job-w"),
        ("INDEX", "1"),
        ("COUNT", "2"),
    ];
    let env = variables.map(|(name, value)| json!({"name": format!("BOBBIN_{name}"), "value": value}));
    assert!(shows(&pod["spec"], &json!({"restartPolicy": "Never", "containers": [{"env": env}]})), "{pod}");
}

#[test]
fn the_ask_with_the_larger_priority_goes_first() {
    let c = cluster(1);
    c.submit("job", json!({"asks": [workers(3, pod(1), json!({"name": "a"})), workers(3, pod(1), json!({"name": "b", "priority": 1}))]}));
    c.ask("job-a", json!({"running": 1, "reason": "NoNodeFits"}));
    c.ask("job-b", json!({"running": 3}));
}

#[test]
fn max_running_limits_grants_and_lowering_it_stops_nothing() {
    let c = cluster(1);
    c.run("job", "default", workers(4, pod(1), json!({"maxRunning": 2})));
    c.ask("job-w", json!({"running": 2, "pending": 2, "reason": "MaxRunning"}));
    c.edit(Kind::Ask, "job-w", json!({"maxRunning": 0}));
    c.stays(|| c.ask("job-w", json!({"running": 2, "message": "maxRunning is 0."})));
    c.finish(&c.running("job", "index=0"), "0");
    c.stays(|| c.ask("job-w", json!({"running": 1, "succeeded": 1, "pending": 2})));
}

#[test]
fn lowering_the_count_stops_the_higher_indexes_and_raising_it_runs_them_again() {
    let c = cluster(1);
    c.run("job", "default", workers(3, pod(1).ends("index=2", "0"), json!({})));
    c.ask("job-w", json!({"running": 2, "succeeded": 1}));
    c.edit(Kind::Ask, "job-w", json!({"count": 1}));
    c.ask("job-w", json!({"running": 1, "recentEndings": [{"index": 2}, {"index": 1, "exitStatus": -106}]}));
    c.edit(Kind::Ask, "job-w", json!({"count": 4}));
    c.ask("job-w", json!({"running": 3, "succeededIndexes": "2"}));
    c.running("job", "index=1");
    c.stays(|| assert_eq!(indexes(&c, "job").iter().filter(|index| *index == "2").count(), 1));
}

#[test]
fn an_edit_of_the_ask_stands_until_that_field_is_edited_in_the_application() {
    let c = cluster(1);
    c.run("job", "default", plain(1));
    c.running("job", "index=0");
    c.edit(Kind::Ask, "job-w", json!({"count": 3}));
    c.edit(Kind::Application, "job", json!({"asks": [workers(1, pod(1), json!({"retries": 5}))]}));
    c.stays(|| {
        c.until(
            "retries",
            || c.get(Kind::Ask, "job-w")["spec"].clone(),
            |spec| shows(spec, &json!({"retries": 5, "count": 3})),
        )
    });
    c.edit(Kind::Application, "job", json!({"asks": [plain(2)]}));
    c.until(
        "count",
        || c.get(Kind::Ask, "job-w")["spec"].clone(),
        |spec| shows(spec, &json!({"retries": 0, "count": 2})),
    );
}

#[test]
fn asks_can_be_added_to_and_removed_from_an_application() {
    let c = cluster(1);
    c.run("job", "default", plain(1));
    c.running("job", "ask=job-w");
    c.edit(Kind::Application, "job", json!({"asks": [workers(2, pod(1), json!({"name": "v"}))]}));
    c.until(
        "only job-v",
        || c.pods("job").iter().map(|pod| label(pod, "ask")).collect::<Vec<_>>(),
        |asks| *asks == ["job-v", "job-v"],
    );
    assert!(c.get(Kind::Ask, "job-w").is_null());
}

#[test]
fn a_retry_prefers_another_node_and_the_last_failure_is_final() {
    let c = cluster(2);
    c.run("job", "default", workers(1, pod(1).ends("", "7"), json!({"retries": 2})));
    let endings = [(1, "n1"), (2, "n2"), (3, "n1")]
        .map(|(sequence, node)| json!({"sequence": sequence, "node": node, "exitStatus": 7}));
    c.stays(|| c.ask("job-w", json!({"failed": 1, "retriesUsed": 2, "recentEndings": endings})));
}

#[test]
fn a_retry_takes_the_same_node_if_there_is_no_other() {
    let c = cluster(1);
    c.run(
        "job",
        "default",
        workers(1, pod(1).ends("try=0", "OOMKilled").ends("", "0"), json!({"retries": 1})),
    );
    c.application("job", json!({"phase": "Succeeded"}));
}

#[test]
fn at_max_failed_the_rest_are_stopped_or_never_started() {
    let c = cluster(1);
    c.run(
        "job",
        "default",
        workers(10, pod(1).ends("index=1", "3"), json!({"maxFailed": 1, "maxRunning": 2})),
    );
    c.application("job", json!({"phase": "Failed", "message": "~10 in total, 1 completed, 1 failed"}));
    c.stays(|| c.ask("job-w", json!({"reason": "MaxFailed", "pending": 0, "recentEndings": [{"index": 1}, {"index": 0, "exitStatus": -106}]})));
}

#[test]
fn a_released_container_stops_for_good_whether_or_not_it_had_started() {
    let c = cluster(1);
    c.run("job", "default", workers(3, pod(1), json!({"maxRunning": 2})));
    c.running("job", "index=1");
    c.edit(Kind::Ask, "job-w", json!({"release": [1, 2]}));
    c.ask("job-w", json!({"releasedIndexes": "1-2", "recentEndings": [{"index": 1, "exitStatus": -105}]}));
    c.edit(Kind::Ask, "job-w", json!({"release": []}));
    c.finish(&c.running("job", "index=0"), "0");
    c.application("job", json!({"phase": "Succeeded", "containers": {"succeeded": 1}}));
}

#[test]
fn only_so_many_finished_pods_are_kept_and_failures_are_kept_longest() {
    let c = cluster(1);
    c.configure(json!({"finishedPodsKept": 2}));
    c.run("job", "default", workers(6, pod(1).ends("index=0", "1").ends("", "0"), json!({"maxRunning": 1})));
    c.application("job", json!({"phase": "Failed"}));
    c.stays(|| c.until("two pods", || indexes(&c, "job"), |kept| *kept == ["0", "5"]));
}

#[test]
fn an_ask_waits_for_its_application_and_is_deleted_with_it() {
    let c = cluster(1);
    c.create(Kind::Ask, "early", json!({"application": "job", "count": 2, "template": pod(1)}));
    c.ask("early", json!({"pending": 2, "reason": "ApplicationNotFound"}));
    c.submit("job", json!({}));
    c.application("job", json!({"phase": "Running", "containers": {"running": 2}}));
    c.until("an owner", || c.get(Kind::Ask, "early"), |ask| ask["metadata"]["ownerReferences"].is_array());
    c.delete(Kind::Application, "job");
    c.has_none(Kind::Ask);
    c.has_none(Kind::Pod);
}

#[test]
fn an_inline_ask_whose_name_is_taken_says_so_and_leaves_the_other_alone() {
    let c = cluster(1);
    c.create(Kind::Ask, "job-w", json!({"application": "other", "template": pod(1)}));
    c.run("job", "default", workers(1, pod(1).ends("", "0"), json!({})));
    c.stays(|| c.application("job", json!({"reason": "AskRefused", "message": "~already named job-w"})));
    c.delete(Kind::Ask, "job-w");
    c.application("job", json!({"phase": "Succeeded"}));
}

#[test]
fn scaling_every_ask_to_zero_pauses_an_application_and_does_not_end_it() {
    let c = cluster(1);
    c.run("job", "default", plain(1));
    c.running("job", "index=0");
    c.edit(Kind::Ask, "job-w", json!({"count": 0}));
    c.stays(|| {
        c.settles("job", 0, "NothingAsked");
        c.ask("job-w", json!({"reason": "NothingAsked", "conditions": null}));
    });
    c.edit(Kind::Ask, "job-w", json!({"count": 2}));
    c.settles("job", 2, "");
}

#[test]
fn a_container_larger_than_its_queues_maximum_says_so() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "1"}}}));
    c.run("job", "a", workers(1, pod(2), json!({})));
    c.application(
        "job",
        json!({"reason": "QueueLimit", "message": "~requests 2 cpu, and root.a has a maximum of 1 cpu"}),
    );
}
