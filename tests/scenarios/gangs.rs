use bobbin::engine::Kind;

use crate::support::*;

fn gang(count: u32, template: Template) -> Value {
    workers(count, template, json!({"minCount": count}))
}

fn statuses(c: &Cluster, ask: &str) -> Vec<i64> {
    let endings = c.get(Kind::Ask, ask)["status"]["recentEndings"].take();
    endings.as_array().unwrap().iter().map(|ending| ending["exitStatus"].as_i64().unwrap()).collect()
}

#[test]
fn of_two_gangs_that_each_need_everything_one_runs_whole_and_then_the_other() {
    let c = cluster(1);
    ["first", "second"].iter().for_each(|name| c.run(name, "default", gang(4, pod(1))));
    c.application(
        "second",
        json!({"reason": "GangWait", "message": "Waiting for room for 4 containers at once."}),
    );
    (0..3).for_each(|index| c.finish(&c.running("first", &format!("index={index}")), "0"));
    c.ask("first-w", json!({"succeeded": 3, "running": 1}));
    c.stays(|| assert_eq!(c.pods("second").len(), 0));
    c.finish(&c.running("first", "index=3"), "0");
    c.settles("second", 4, "");
}

#[test]
fn a_gang_that_can_never_fit_holds_nothing_and_says_so() {
    let c = cluster(2);
    c.queue("root.a", json!({}));
    c.queue("root.b", json!({"maxCapacity": {"resources": {"cpu": "3"}}}));
    c.run("a-too-many", "a", gang(3, pod(3)));
    c.run("a-over-maximum", "b", gang(4, pod(1)));
    c.run("possible", "a", gang(3, pod(2)));
    c.run("small", "b", plain(2));
    c.application("a-too-many", json!({"reason": "GangWait", "message": "~can never fit: the nodes"}));
    c.application(
        "a-over-maximum",
        json!({"reason": "GangWait", "message": "~it needs 4 cpu, and root.b has a maximum of 3 cpu"}),
    );
    c.stays(|| {
        c.settles("possible", 3, "");
        c.settles("small", 2, "");
    });
}

#[test]
fn beyond_its_min_count_an_ask_grows_one_by_one_and_a_failure_is_only_the_containers() {
    let c = cluster(1);
    c.occupy("n1", 2);
    c.run(
        "job",
        "default",
        workers(9, pod(1).ends("index=0,try=0", "1"), json!({"minCount": 3, "retries": 1})),
    );
    c.stays(|| c.settles("job", 0, "GangWait"));
    c.delete(Kind::Pod, "on-n1");
    c.ask(
        "job-w",
        json!({"running": 4, "reason": "NoNodeFits", "recentEndings": [{"index": 0, "exitStatus": 1}]}),
    );
}

#[test]
fn a_drained_member_costs_its_gang_a_restart_and_not_its_life() {
    let c = cluster(1);
    c.run("job", "default", gang(3, pod(1)));
    ["index=0", "index=2"].iter().for_each(|index| drop(c.running("job", index)));
    c.drain(&c.running("job", "index=1"));
    c.ask("job-w", json!({"running": 3, "retriesUsed": 0, "reruns": [{"indexes": "0-2", "tries": 1}]}));
    assert_eq!(statuses(&c, "job-w"), [-106, -100, -106]);
}

#[test]
fn a_gang_is_charged_once_for_failures_that_come_together_and_fails_with_no_retry_left() {
    let c = cluster(1);
    c.run("job", "default", workers(3, pod(1), json!({"minCount": 3, "retries": 1})));
    let pods = ["index=0", "index=1", "index=2"].map(|index| c.running("job", index));
    c.kill_operator();
    pods.iter().for_each(|pod| c.finish(pod, "1"));
    c.stays(|| c.ask("job-w", json!({"running": 3, "retriesUsed": 1, "failed": 0})));
    c.finish(&c.running("job", "index=2"), "1");
    c.application("job", json!({"phase": "Failed", "containers": {"failed": 1}}));
    c.ask("job-w", json!({"reason": "ContainersFailed"}));
    c.runs_on("job", &[]);
}

#[test]
fn after_a_restart_a_gang_that_has_lost_a_pod_stays_started_unless_it_must_be_whole() {
    let c = cluster(1);
    c.run("whole", "default", gang(2, pod(1)));
    c.run("elastic", "default", workers(2, pod(1), json!({"minCount": 2, "onFailure": "RestartContainer"})));
    let pods = ["whole", "elastic"].map(|name| c.running(name, "index=1"));
    c.ask("elastic-w", json!({"gangStarted": true}));
    c.kill_operator();
    c.edit(Kind::Node, "n1", json!({"unschedulable": true}));
    pods.iter().for_each(|pod| c.delete(Kind::Pod, pod));
    c.runs_on("whole", &[]);
    c.stays(|| c.runs_on("elastic", &[("n1", 1)]));
}

#[test]
fn a_gang_of_mixed_sizes_is_placed_though_the_obvious_way_fails() {
    let c = cluster(2);
    c.patch(Kind::Node, "n2", json!({"status": {"allocatable": {"cpu": "5"}}}));
    let asks = [workers(1, pod(3), json!({"name": "leader"})), workers(3, pod(2), json!({}))];
    c.submit("job", json!({"gang": true, "asks": asks}));
    c.runs_on("job", &[("n1", 2), ("n2", 2)]);
}

#[test]
fn a_member_that_needs_a_particular_node_gets_it_from_those_that_do_not() {
    let c = cluster(1);
    c.node("disk", &[("disk", "yes")]);
    c.occupy("n1", 1);
    let reader = pod(2).with(json!({"nodeSelector": {"disk": "yes"}}));
    c.submit("job", json!({"gang": true, "asks": [workers(1, pod(3), json!({})), workers(2, reader, json!({"name": "v"}))]}));
    c.runs_on("job", &[("disk", 2), ("n1", 1)]);
}

#[test]
fn members_that_seek_each_other_or_a_leader_go_where_all_of_them_fit() {
    let c = cluster(0);
    [("a", 1), ("b", 2), ("c", 3)].iter().for_each(|(rack, nodes)| c.rack(rack, *nodes));
    c.run("peers", "default", gang(2, pod(4).labelled("job", "peers").beside("job", "peers", RACK)));
    c.runs_on("peers", &[("b1", 1), ("b2", 1)]);
    let leader = workers(1, pod(4).labelled("job", "led"), json!({"name": "leader"}));
    c.submit(
        "led",
        json!({"gang": true, "asks": [leader, workers(2, pod(4).beside("job", "led", RACK), json!({}))]}),
    );
    c.runs_on("led", &[("c1", 1), ("c2", 1), ("c3", 1)]);
}

#[test]
fn a_node_that_has_shrunk_under_its_pods_takes_no_room_from_a_gang_elsewhere() {
    let c = cluster(1);
    c.run("four", "default", workers(1, pod(4), json!({})));
    c.runs_on("four", &[("n1", 1)]);
    c.patch(Kind::Node, "n1", json!({"status": {"allocatable": {"cpu": "3"}}}));
    c.node("n2", &[]);
    c.run("two", "default", gang(2, pod(2)));
    c.runs_on("two", &[("n2", 2)]);
}

#[test]
fn a_gang_that_can_never_share_a_rack_holds_none_of_them() {
    let c = cluster(0);
    ["a", "b"].iter().for_each(|rack| c.rack(rack, 1));
    c.run("peers", "default", gang(2, pod(3).labelled("job", "peers").beside("job", "peers", RACK)));
    c.application("peers", json!({"reason": "GangWait", "message": "~can never fit"}));
    c.run("small", "default", plain(8));
    c.settles("small", 8, "");
}

#[test]
fn an_applications_gang_takes_its_master_and_every_ask_together() {
    let c = cluster(2);
    c.occupy("n2", 1);
    let asks = [workers(2, pod(2), json!({})), workers(3, pod(1), json!({"name": "v"}))];
    c.submit("job", json!({"gang": true, "master": {"template": pod(1)}, "asks": asks}));
    c.stays(|| {
        c.application("job", json!({"reason": "GangWait", "message": "~6 such containers", "attempts": null}))
    });
    c.delete(Kind::Pod, "on-n2");
    c.runs_on("job", &[("n1", 2), ("n2", 4)]);
    c.finish(&c.running("job", "role=master"), "1");
    c.application("job", json!({"phase": "Running", "attempts": [{}, {}], "containers": {"running": 5}}));
}

#[test]
fn an_applications_gang_waits_for_a_member_that_cannot_run() {
    let c = cluster(1);
    let asks = [plain(1), workers(1, pod(1).with(json!({"nodeName": "n1"})), json!({"name": "v"}))];
    c.submit("job", json!({"gang": true, "master": {"template": pod(1)}, "asks": asks}));
    c.stays(|| {
        c.application("job", json!({"reason": "Unsupported"}));
        c.has_none(Kind::Pod);
    });
}

#[test]
fn a_gang_passes_a_factor_by_one_container_at_most_and_one_that_never_could_holds_nothing() {
    let c = cluster(2);
    c.queue("root.a", json!({"userLimit": {"factor": 0.5}}));
    for (name, count) in [("a-never", 6), ("b-first", 2), ("c-later", 4), ("d-just", 3)] {
        c.run(name, "a", gang(count, pod(1)));
        c.application(name, json!({"phase": if count < 4 { "Running" } else { "Accepted" }}));
    }
    let never = "~can never fit: it needs 6 cpu, and the userLimit.factor of root.a allows its user 4 cpu";
    c.application("a-never", json!({"reason": "GangWait", "message": never}));
    c.delete(Kind::Application, "d-just");
    c.stays(|| c.application("c-later", json!({"reason": "UserLimit", "message": "~the gang would put"})));
    c.delete(Kind::Application, "b-first");
    c.settles("c-later", 4, "");
}

#[test]
fn gangs_larger_than_their_users_equal_shares_run_in_turn() {
    let c = cluster(1);
    c.queue("root.a", json!({"userLimit": {"minimumPercent": 25}}));
    for user in ["ann", "bob"] {
        c.run_with(user, "a", gang(4, pod(1).ends("", "0")), json!({"user": user}));
    }
    ["ann", "bob"].iter().for_each(|name| drop(c.application(name, json!({"phase": "Succeeded"}))));
}

#[test]
fn a_gang_gives_up_its_hold_once_a_lower_maximum_rules_it_out() {
    let c = cluster(1);
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("old", "b", plain(2));
    c.settles("old", 2, "");
    c.run("large", "a", gang(4, pod(1)));
    c.application("large", json!({"reason": "GangWait"}));
    c.run("small", "b", plain(1));
    c.application("small", json!({"message": "~is held for"}));
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": {"resources": {"cpu": "3"}}}));
    c.settles("small", 1, "");
}
