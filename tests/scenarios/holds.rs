use bobbin::engine::Kind;

use crate::support::*;

/// Containers of 1 cpu, without end, that do not finish in step.
fn stream() -> Value {
    workers(100_000, pod(1).pretends("run-for", "index=0:200ms index=1:400ms index=2:600ms 800ms"), json!({}))
}

#[test]
fn a_stream_of_small_containers_keeps_out_neither_a_large_one_nor_a_gang() {
    let c = cluster(2);
    c.run("stream", "default", stream());
    c.settles("stream", 8, "NoNodeFits");
    c.run_with("large", "default", workers(1, pod(4).ends("", "0"), json!({})), json!({"priority": 1}));
    c.application("large", json!({"phase": "Succeeded"}));
    c.run_with("gang", "default", workers(2, pod(4), json!({"minCount": 2})), json!({"priority": 1}));
    c.settles("gang", 2, "");
}

#[test]
fn nothing_lands_on_held_room_and_it_is_free_again_when_the_holder_goes() {
    let c = cluster(1);
    c.run("a-running", "default", plain(3));
    c.run("b-large", "default", workers(1, pod(4), json!({})));
    c.run("c-small", "default", plain(1));
    c.stays(|| {
        c.application(
            "c-small",
            json!({"reason": "NoNodeFits", "message": "~held for a larger", "containers": {"running": 0}}),
        )
    });
    c.delete(Kind::Application, "b-large");
    c.running("c-small", "index=0");
}

#[test]
fn a_hold_moves_on_from_a_node_whose_containers_never_end() {
    let c = cluster(2);
    c.run("a-service", "default", workers(1, pod(1), json!({"locality": {"nodes": [{"name": "n2"}]}})));
    c.run(
        "b-stream",
        "default",
        workers(100_000, pod(1).pretends("run-for", "index=0:200ms 500ms"), json!({"avoidNodes": ["n2"]})),
    );
    c.runs_on("b-stream", &[("n1", 4)]);
    c.run_with("large", "default", workers(1, pod(4), json!({})), json!({"priority": 1}));
    c.runs_on("large", &[("n1", 1)]);
}

#[test]
fn what_frees_up_under_a_queues_maximum_is_held_for_the_next_in_line() {
    let c = cluster(3);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "4"}}}));
    c.run("small", "a", plain(50));
    c.settles("small", 4, "QueueLimit");
    c.run_with("large", "a", workers(1, pod(2), json!({})), json!({"priority": 1}));
    c.settles("large", 0, "QueueLimit");
    c.finish(&c.running("small", "index=0"), "0");
    c.stays(|| {
        c.application("small", json!({"containers": {"running": 3}, "message": "~is held for a larger"}))
    });
    c.finish(&c.running("small", "index=1"), "0");
    c.running("large", "index=0");
}

#[test]
fn a_user_who_comes_to_be_over_the_limit_no_longer_holds_a_queues_maximum() {
    let c = cluster(3);
    let limits = json!({"maxCapacity": {"resources": {"cpu": "8"}}, "userLimit": {"minimumPercent": 25}});
    c.queue("root.a", limits);
    c.run_with("first", "a", workers(3, pod(3), json!({})), json!({"user": "ann"}));
    c.settles("first", 2, "QueueLimit");
    c.run_with("second", "a", plain(2), json!({"user": "bob"}));
    c.settles("second", 2, "");
}

#[test]
fn a_hold_yields_to_a_queue_that_is_below_its_guarantee() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"enabled": false}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("a-running", "a", plain(3));
    c.run("b-large", "a", workers(1, pod(4), json!({})));
    c.run("c-small", "a", plain(1));
    c.application("c-small", json!({"message": "~held for a larger"}));
    c.run("owed", "b", plain(1));
    c.running("owed", "index=0");
}

#[test]
fn a_hold_yields_to_a_higher_priority_in_its_leaf_though_another_queue_is_first_in_line() {
    let c = cluster(2);
    c.configure(json!({"preemption": {"enabled": false}}));
    c.queue("root.a", json!({"capacity": {"weight": 9}}));
    c.queue("root.b", json!({}));
    c.run("a-running", "a", workers(2, pod(3), json!({})));
    c.settles("a-running", 2, "");
    c.run("b-gang", "a", workers(2, pod(2), json!({"minCount": 2})));
    c.settles("b-gang", 0, "GangWait");
    c.run("c-small", "a", plain(2));
    c.application("c-small", json!({"message": "~held for a larger"}));
    c.run("other", "b", workers(1, pod(5), json!({})));
    c.settles("other", 0, "NoNodeFits");
    c.run_with("urgent", "a", plain(1), json!({"priority": 1}));
    c.running("urgent", "index=0");
}

#[test]
fn a_hold_for_more_than_a_guarantee_lets_another_queue_have_its_own_and_no_more() {
    for (maximum, waits_as, waits_for) in [
        (json!({}), "GangWait", "Waiting for room for 8 containers at once."),
        (
            json!({"maxCapacity": {"resources": {"cpu": "8"}}}),
            "QueueLimit",
            "~root.team is at its maximum of 8 cpu",
        ),
    ] {
        let c = cluster(2);
        c.queue("root.team", maximum);
        ["root.team.a", "root.team.b"].iter().for_each(|queue| c.queue(queue, json!({})));
        c.run("service", "b", plain(1));
        c.running("service", "index=0");
        c.run("gang", "a", workers(8, pod(1), json!({"minCount": 8})));
        c.application("gang", json!({"reason": waits_as, "message": waits_for}));
        c.run("owed", "b", plain(5));
        c.stays(|| {
            c.application("owed", json!({"containers": {"running": 3}, "message": "~held for a larger"}))
        });
    }
}

#[test]
fn a_hold_within_a_guarantee_yields_to_nobody() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"enabled": false}}));
    c.queue("root.a", json!({"capacity": {"percent": 75}}));
    ["root.b", "root.c"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("borrower", "c", plain(2));
    c.settles("borrower", 2, "");
    c.run("large", "a", workers(1, pod(3), json!({})));
    c.settles("large", 0, "NoNodeFits");
    c.run("small", "b", plain(1));
    c.stays(|| {
        c.application("small", json!({"containers": {"running": 0}, "message": "~held for a larger"}))
    });
}

#[test]
fn streams_that_borrow_do_not_starve_a_gang_that_borrows_too() {
    let c = cluster(3);
    c.configure(json!({"preemption": {"enabled": false}}));
    for (queue, cpu) in [("root.a", "2"), ("root.b", "2"), ("root.c", "0")] {
        c.queue(queue, json!({"capacity": {"resources": {"cpu": cpu}}}));
    }
    ["b", "c"].iter().for_each(|queue| c.run(queue, queue, stream()));
    c.running("b", "role=worker");
    c.run("gang", "a", workers(10, pod(1), json!({"minCount": 10})));
    c.settles("gang", 10, "");
}
