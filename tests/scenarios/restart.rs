use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn attempts_and_the_blacklist_survive_a_restart() {
    let c = cluster(5);
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 4));
    c.submit("job", json!({"master": {"template": pod(1).ends("", "3")}}));
    c.application("job", json!({"reason": "Blacklisted"}));
    c.kill_operator();
    c.delete(Kind::Pod, &text(&c.pods("job")[0]["metadata"]["name"]));
    c.edit(Kind::Application, "job", json!({"startTimeout": "1h"}));
    c.stays(|| c.application("job", json!({"observedGeneration": 2, "reason": "Blacklisted"})));
    c.delete(Kind::Pod, "on-n5");
    c.application("job", json!({"phase": "Failed", "attempts": [{"node": "n1"}, {"node": "n5"}]}));
}

#[test]
fn what_ends_while_the_operator_is_down_is_counted_once_and_retries_survive() {
    let c = cluster(1);
    c.run("job", "default", workers(3, pod(1).ends("index=1,try=0", "1"), json!({"retries": 1})));
    c.ask("job-w", json!({"running": 3, "retriesUsed": 1}));
    let pods = ["index=0", "index=1", "index=2"].map(|index| c.running("job", index));
    c.kill_operator();
    c.finish(&pods[0], "0");
    c.finish(&pods[1], "1");
    c.stays(|| {
        c.ask(
            "job-w",
            json!({"succeededIndexes": "0", "failedIndexes": "1", "running": 1, "retriesUsed": 1}),
        );
        assert_eq!(c.running("job", "index=2"), pods[2]);
    });
}

#[test]
fn after_a_restart_what_runs_is_still_charged_to_its_node_and_queue() {
    let c = cluster(2);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "6"}}}));
    c.run("first", "a", plain(4));
    c.runs_on("first", &[("n1", 4)]);
    c.kill_operator();
    c.run("second", "a", plain(4));
    c.stays(|| {
        c.application("second", json!({"reason": "QueueLimit", "containers": {"running": 2}}));
        c.runs_on("second", &[("n2", 2)]);
    });
}

#[test]
fn a_master_that_vanishes_while_the_operator_is_down_counts_as_lost() {
    let c = cluster(1);
    c.submit("job", json!({"master": {"template": pod(1)}}));
    let master = c.running("job", "role=master");
    c.kill_operator();
    c.delete(Kind::Pod, &master);
    c.application(
        "job",
        json!({"phase": "Running", "failedAttempts": 0, "attempts": [{"exitStatus": -100}, {"number": 2}]}),
    );
}

#[test]
fn what_runs_is_charged_though_its_queue_shrank_or_vanished_while_the_operator_was_down() {
    let c = cluster(4);
    for queue in ["a", "b"] {
        c.queue(&format!("root.{queue}"), json!({}));
        c.run(queue, queue, plain(5));
        c.settles(queue, 5, "");
    }
    c.kill_operator();
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": {"resources": {"cpu": "2"}}}));
    c.delete(Kind::Queue, "root.b");
    ["a-w", "b-w"].iter().for_each(|ask| c.edit(Kind::Ask, ask, json!({"count": 6})));
    c.stays(|| {
        c.settles("a", 5, "QueueLimit");
        c.settles("b", 5, "QueueNotFound");
        c.status(Kind::Queue, "root", json!({"partitions": [{"used": {"cpu": "10"}}]}));
    });
}
