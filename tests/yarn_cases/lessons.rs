//! Ways in which other schedulers have failed, where showing their absence takes minutes on the clock.

use bobbin::engine::Kind;

use super::setup::*;
use crate::support::*;

fn evictions(c: &Cluster, asks: &[&str]) -> usize {
    let endings =
        |ask: &&str| c.get(Kind::Ask, ask)["status"]["recentEndings"].as_array().map_or(0, Vec::len);
    asks.iter().map(endings).sum()
}

#[test]
fn a_gang_that_needs_every_node_starts_within_one_length_of_the_jobs_that_stream_past() {
    let c = cluster(4);
    let staggered = (0..16)
        .fold(pod(1), |job, index| job.pretends("run-for", &format!("index={index}:{}s", 60 - 3 * index)));
    c.run("stream", "default", workers(100_000, staggered.pretends("run-for", "60s"), json!({})));
    pass_seconds(&c, 40);
    c.run_with("gang", "default", workers(4, pod(4), json!({"minCount": 4})), json!({"priority": 1}));
    pass_seconds(&c, 62);
    assert_eq!(c.nodes_of("gang").len(), 4);
}

#[test]
fn a_queue_that_borrows_already_starts_no_cycle_with_a_best_effort_one() {
    let c = yarn(&[300]);
    c.edit(Kind::Config, "default", json!({"preemption": {"enabled": true, "notice": "0s"}}));
    for (queue, weight) in [("root.a", 1), ("root.b", 1), ("root.spare", 0)] {
        c.queue(queue, json!({"capacity": {"weight": weight}}));
    }
    for (name, count) in [("spare", 1), ("a", 5)] {
        c.run(name, name, containers(count, 50));
        c.settles(name, count, "");
    }
    c.run("more", "a", containers(1, 50));
    pass_seconds(&c, 120);
    c.settles("more", 0, "NoNodeFits");
    assert_eq!(evictions(&c, &["spare-w", "a-w"]), 0);
}

#[test]
fn two_queues_with_no_guarantee_that_both_want_everything_evict_nothing() {
    let c = cluster(2);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    for (name, running) in [("x", 8), ("y", 0)] {
        c.queue(&format!("root.{name}"), json!({"capacity": {"weight": 0}}));
        c.run(name, name, plain(50));
        c.settles(name, running, "NoNodeFits");
    }
    pass_seconds(&c, 120);
    assert_eq!(evictions(&c, &["x-w", "y-w"]), 0);
}
