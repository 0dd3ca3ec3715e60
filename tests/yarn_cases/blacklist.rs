//! The master's blacklist, and the node counts behind it.

use std::collections::BTreeSet;

use bobbin::engine::Kind;
use bobbin::scheduler::{AskSpec, Capacity, DEFAULT_PARTITION, Locality, Name, Reach, Wait};

use super::bench::{Bench, ask_for, queue};
use super::setup::*;
use crate::support::*;

/// The first attempt cannot start. Gives the nodes of both.
fn two_attempts(c: &Cluster, locality: Value) -> [String; 2] {
    c.submit(
        "job",
        json!({"master": {"template": sized(1).ends("attempt=1", "StartError"), "locality": locality}}),
    );
    let status = c.application("job", json!({"phase": "Running", "attempts": [{"exitStatus": -1000}, {}]}));
    [0, 1].map(|at| text(&status["attempts"][at]["node"]))
}

#[test]
fn c24_a_master_avoids_the_node_where_it_failed_and_its_workers_need_not() {
    let c = yarn(&[8; 5]);
    let [failed, second] = two_attempts(&c, Value::Null);
    assert_ne!(failed, second);
    let there = workers(1, sized(1), json!({"locality": {"nodes": [{"name": failed}]}}));
    c.edit(Kind::Application, "job", json!({"asks": [there]}));
    c.runs_on("job", &[(&failed, 1), (&second, 1)]);
}

#[test]
fn c24_a_pinned_master_returns_to_its_node() {
    let pinned = json!({"nodes": [{"name": "n2"}], "relax": "Node"});
    assert_eq!(two_attempts(&yarn(&[8; 5]), pinned), ["n2", "n2"]);
}

#[test]
fn c24_a_master_that_only_prefers_the_node_goes_elsewhere() {
    let [failed, second] = two_attempts(&yarn(&[8; 5]), json!({"nodes": [{"name": "n2"}]}));
    assert_eq!(failed, "n2");
    assert_ne!(second, "n2");
}

/// Hadoop's test has -107 too, but here that ends only what outlives its application.
#[test]
fn c24_endings_that_are_not_the_nodes_fault_leave_it_in_use() {
    let c = yarn(&[8; 5]);
    ["n2", "n3", "n4", "n5"].iter().for_each(|node| c.occupy(node, 8));
    c.submit("job", json!({"master": {"template": pod(1), "maxAttempts": 100}}));
    let endings = [
        ("Preempting", -102),
        ("suspend", -106),
        ("Shutdown", -100),
        ("DiskPressure", -101),
        ("StorageLimit", -103),
        ("OOMKilled", -104),
    ];
    for (attempt, (ending, exit_status)) in (1..).zip(endings) {
        let master = c.running("job", &format!("attempt={attempt}"));
        if ending == "suspend" {
            c.edit(Kind::Application, "job", json!({"suspend": true}));
            c.runs_on("job", &[]);
            c.edit(Kind::Application, "job", json!({"suspend": false}));
        } else {
            c.finish(&master, ending);
        }
        c.running("job", &format!("attempt={}", attempt + 1));
        let status = c.application("job", json!({"blacklistedNodes": null}));
        let ended = json!({"number": attempt, "exitStatus": exit_status, "node": "n1"});
        assert!(status["attempts"].as_array().unwrap().iter().any(|each| shows(each, &ended)), "{status}");
        c.runs_on("job", &[("n1", 1)]);
    }
}

/// 30 in rack1, with node2 among its 20 unlabelled. 15 have label1, of which 10 are in rack1 and node1 is not.
fn hundred_nodes(has_labels: bool) -> Bench {
    let mut b = Bench::new(&[]);
    b.queue("a", queue(Capacity::Weight(1)));
    for at in 0..100 {
        let name = match at {
            0 => "node2".into(),
            30 => "node1".into(),
            _ => format!("other{at}"),
        };
        let partition = match at {
            20..35 if has_labels => "label1",
            35..40 if has_labels => "label2",
            _ => DEFAULT_PARTITION,
        };
        b.node(&name, 1, &[("rack", if at < 30 { "rack1" } else { "rack2" }), ("partition", partition)]);
    }
    b
}

/// The nodes that take such a master. At a threshold of 100%, a blacklist of exactly that many is the
/// longest that is strict, which shows that it counts the same nodes.
fn eligible(has_labels: bool, partition: &str, locality: &Locality) -> usize {
    let start = |count: u32, blacklist: BTreeSet<Name>| {
        let mut b = hundred_nodes(has_labels);
        let application = b.submit("a", "user", 0);
        let spec =
            AskSpec { partition: partition.into(), locality: locality.clone(), blacklist, ..ask_for(1) };
        let ask = b.ask(application, count, spec);
        let granted =
            (0..count as u64 * 3).filter_map(|step| Some(b.grant_at(step * 10_000)?.node)).collect();
        b.scheduler.catch_up(10_000_000);
        (granted, b.scheduler.why(ask, 10_000_000))
    };
    let (mut nodes, _): (BTreeSet<Name>, _) = start(100, BTreeSet::new());
    let count = nodes.len();
    if count > 0 {
        assert_eq!(start(1, nodes.clone()).1, Some(Wait::Blacklisted));
        nodes.insert("one-more".into());
        assert_eq!(start(1, nodes).0.len(), 1);
    }
    count
}

/// Without labels; with them, in the default partition; and in label1.
fn counts(racks: &[&str], nodes: &[&str], relax: Reach) -> [usize; 3] {
    let [racks, nodes] =
        [racks, nodes].map(|names| names.iter().map(|name| (Name::from(*name), None)).collect());
    let locality = Locality { nodes, racks, relax };
    [(false, DEFAULT_PARTITION), (true, DEFAULT_PARTITION), (true, "label1")]
        .map(|(has_labels, partition)| eligible(has_labels, partition, &locality))
}

#[test]
fn c25_a_master_is_eligible_for_the_nodes_of_its_partition_within_its_locality() {
    assert_eq!(counts(&[], &[], Reach::Any), [100, 80, 15]);
    assert_eq!(counts(&["rack1"], &[], Reach::Rack), [30, 20, 10]);
    assert_eq!(counts(&[], &["node1"], Reach::Node), [1, 0, 1]);
    assert_eq!(counts(&[], &["node2"], Reach::Node), [1, 1, 0]);
    assert_eq!(counts(&[], &["node1", "node2"], Reach::Node), [2, 1, 1]);
}

/// Hadoop counts 31, 20 and 11.
#[test]
fn c25_a_node_named_beside_a_rack_brings_its_own_rack() {
    assert_eq!(counts(&["rack1"], &["node1"], Reach::Rack), [100, 80, 15]);
}

#[test]
fn c25_a_master_is_told_how_many_nodes_its_queues_partition_has() {
    let c = yarn(&[6; 3]);
    c.queue("root.default", json!({}));
    c.submit("plain", json!({"master": {"template": sized(1)}}));
    c.application("plain", json!({"clusterNodes": 3}));
    for (name, nodes) in [("x", 3), ("y", 1)] {
        c.partition(name, nodes);
        c.queue(&format!("root.{name}"), json!({"partitions": [{"name": name}], "defaultPartition": name}));
        c.submit(name, json!({"queue": name, "master": {"template": sized(1)}}));
        c.application(name, json!({"clusterNodes": nodes}));
    }
}
