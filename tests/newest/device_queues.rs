//! Devices count in queues as any resource does.

use bobbin::engine::Kind;

use crate::support::*;

/// With the templates `one` and `pair`, and the queues `a` and `b`.
fn shared_cluster(nodes: u32, each: u32) -> Cluster {
    let c = cluster_with_gpus(nodes, each);
    c.configure(json!({"preemption": {"enabled": true, "notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.claim_template("one", json!({}));
    c.claim_template("pair", json!({"count": 2}));
    c
}

fn claiming(count: u32, template: &str) -> Value {
    workers(count, pod(0).claiming(template), json!({}))
}

fn gang(count: u32, template: &str) -> Value {
    workers(count, pod(0).claiming(template), json!({"minCount": count}))
}

fn at_most(gpus: &str) -> Value {
    json!({"maxCapacity": {"resources": {GPUS: gpus}}})
}

#[test]
fn a_maximum_of_a_class_holds_across_a_restart() {
    let c = shared_cluster(2, 2);
    c.edit(Kind::Queue, "root.a", at_most("3"));
    c.run("job", "a", claiming(4, "one"));
    c.made("job", 3);
    c.kill_operator();
    c.stays(|| {
        c.application(
            "job",
            json!({"reason": "QueueLimit", "message": format!("~3 {GPUS}"), "containers": {"running": 3}}),
        )
    });
    c.uses("root.a", GPUS, "3");
}

#[test]
fn a_claim_for_all_is_kept_to_a_node_on_which_that_is_within_the_maximum() {
    let c = shared_cluster(2, 0);
    [("n1", 4), ("n2", 2)].iter().for_each(|(node, count)| {
        c.devices(node, json!({"nodeName": node, "devices": gpus(*count, json!({}))}))
    });
    c.edit(Kind::Queue, "root.a", at_most("5"));
    c.claim_template("all", json!({"allocationMode": "All"}));
    c.run("job", "a", claiming(2, "all"));
    c.application("job", json!({"containers": {"running": 1}, "message": "~maximum"}));
    c.edit(Kind::Queue, "root.a", at_most("6"));
    c.uses("root.a", GPUS, "6");
}

#[test]
fn a_guarantee_of_devices_is_taken_back_and_no_more() {
    let c = shared_cluster(2, 2);
    c.run("borrower", "a", claiming(4, "one"));
    c.made("borrower", 4);
    c.run("owner", "b", claiming(3, "one"));
    c.made("owner", 2);
    c.stays(|| [c.settles("borrower", 2, "NoNodeFits"), c.settles("owner", 2, "NoNodeFits")]);
    c.ask("borrower-w", json!({"recentEndings": [{"exitStatus": -102}, {"exitStatus": -102}]}));
}

#[test]
fn the_victim_is_the_borrower_that_has_the_device_which_is_wanted() {
    let c = shared_cluster(1, 0);
    let numbered = (0..4)
        .map(|number| device(&format!("gpu-{number}"), json!({"attributes": {"number": {"int": number}}})));
    c.devices("n1", json!({"nodeName": "n1", "devices": numbered.collect::<Value>()}));
    c.claim_template("second", json!({"selectors": c.selecting("OWN.number == 1")}));
    c.run("borrower", "a", claiming(3, "one"));
    c.made("borrower", 3);
    c.pod("owner", pod(0).claiming("second").in_queue("b"));
    assert_eq!(c.devices_of("owner"), ["n1/gpu-1"]);
    c.allocates(4);
    c.stays(|| c.ask("borrower-w", json!({"running": 3, "recentEndings": [{"exitStatus": -102}]})));
}

#[test]
fn a_gang_with_claim_templates_has_no_pod_until_there_are_devices_for_all() {
    let c = shared_cluster(2, 2);
    c.pod("blocker", pod(0).claiming("one").in_queue("a"));
    c.node_of("blocker");
    c.run("job", "a", gang(2, "pair"));
    c.stays(|| {
        c.settles("job", 0, "GangWait");
        assert_eq!(c.list(Kind::Pod).len(), 1);
    });
    c.finish("blocker", "0");
    c.runs_on("job", &[("n1", 1), ("n2", 1)]);
    c.allocates(4);
}

#[test]
fn a_gang_of_plain_pods_is_bound_only_when_all_have_their_devices() {
    let c = shared_cluster(2, 1);
    let member =
        || pod(1).claiming("one").in_queue("a").in_group("gang").annotated("bobbin.dev/min-count", "3");
    ["x", "y", "z"].iter().for_each(|name| c.pod(name, member()));
    c.stays(|| {
        c.application("gang", json!({"reason": "GangWait", "message": "~can never fit"}));
        c.allocates(0);
    });
    c.node("n3", &[]);
    c.devices("n3", json!({"nodeName": "n3", "devices": gpus(1, json!({}))}));
    c.runs_on("gang", &[("n1", 1), ("n2", 1), ("n3", 1)]);
}

#[test]
fn devices_are_held_for_a_gang_that_is_first_in_line_and_short_work_backfills_them() {
    let c = shared_cluster(1, 2);
    c.run_with("long", "a", claiming(1, "one"), json!({"timeLimit": "2h"}));
    let long = c.running("long", "index=0");
    c.run("next", "a", gang(2, "one"));
    c.settles("next", 0, "GangWait");
    c.run("overtaker", "a", claiming(1, "one"));
    c.stays(|| c.application("overtaker", json!({"message": "~is held for a larger"})));
    // As the same user's, it would predict that the overtaker is short too.
    c.run_with(
        "short",
        "a",
        workers(1, pod(0).claiming("one").ends("", "0"), json!({})),
        json!({"timeLimit": "5m", "user": "another"}),
    );
    c.application("short", json!({"phase": "Succeeded"}));
    c.finish(&long, "0");
    c.made("next", 2);
    c.settles("overtaker", 0, "NoNodeFits");
}

#[test]
fn another_schedulers_devices_are_left_alone_and_are_no_part_of_any_guarantee() {
    let c = shared_cluster(1, 2);
    c.pod(
        "foreign",
        pod(0).sharing("theirs").with(json!({"schedulerName": "default-scheduler", "nodeName": "n1"})),
    );
    c.device_claim("theirs", json!({}));
    super::recovery::allocate_by_hand(&c, "theirs", "n1/gpu-0", "foreign");
    c.run("job", "a", claiming(2, "one"));
    c.settles("job", 1, "NoNodeFits");
    assert_eq!(c.devices_of(&c.running("job", "index=0")), ["n1/gpu-1"]);
    c.status(Kind::Queue, "root", json!({"partitions": [{"guaranteed": {GPUS: "1"}}]}));
}

#[test]
fn a_reservation_of_devices_is_refused_beyond_the_guarantee_and_is_cleared_for_its_slot() {
    let c = shared_cluster(1, 4);
    c.edit(Kind::Queue, "root.a", json!({"reservable": true}));
    c.run("other", "b", claiming(9, "one"));
    c.made("other", 4);
    let booking = |count: u32| {
        let mut spec = exactly(count, c.now() + 8, 3600);
        spec["stages"][0]["resources"] = json!({"cpu": "10m", "memory": "16Mi", GPUS: "1"});
        merged(spec, json!({"deadline": date(c.now() + 3700)}))
    };
    c.reserve("greedy", booking(3), json!({"phase": "Refused"}));
    c.reserve("night", booking(2), json!({"reason": null, "slots": [{}]}));
    c.submit("job", json!({"reservation": "night", "asks": [gang(2, "one")]}));
    c.settles("job", 2, "");
    c.uses("root.a", GPUS, "2");
}
