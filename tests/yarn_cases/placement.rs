//! Locality, holds and lent partitions.

use bobbin::engine::Kind;
use bobbin::scheduler::{AskId, AskSpec, Capacity, ChargeId, Locality, Millis, Reach};

use super::bench::{Bench, ask_for, memory, queue};
use super::setup::*;
use crate::support::*;

#[test]
fn c12_two_asks_of_one_priority_each_get_their_own_node() {
    let c = yarn(&[4, 4]);
    c.queue("root.default", share(100, 100, json!({})));
    let near = |name: &str, count: u32, node: &str| {
        workers(
            count,
            sized(2),
            json!({"name": name, "priority": 1, "locality": {"nodes": [{"name": node}]}}),
        )
    };
    c.submit(
        "job",
        json!({"master": master_on("n1", 2), "asks": [near("10", 1, "n1"), near("20", 2, "n2")]}),
    );
    c.settles("job", 3, "");
    let places: Vec<String> = c
        .pods("job")
        .iter()
        .map(|pod| format!("{} on {}", label(pod, "ask"), text(&pod["spec"]["nodeName"])))
        .collect();
    let count = |place: &str| places.iter().filter(|each| *each == place).count();
    assert_eq!([count("job-10 on n1"), count("job-20 on n2")], [1, 2]);
}

/// Hosts with their racks. The `full` ones stand for those that Hadoop's test does not offer.
fn hosts(racks: &[(&str, &str)], full: &[&str]) -> (Bench, Vec<ChargeId>) {
    let mut b = Bench::new(&[]);
    b.queue("b", queue(Capacity::Weight(1)));
    racks.iter().for_each(|(host, rack)| b.node(host, 8, &[("rack", rack)]));
    let fillers = full.iter().map(|host| b.scheduler.charge(host, memory(8), None)).collect();
    (b, fillers)
}

fn ask_near(b: &mut Bench, count: u32, nodes: &[(&str, u32)], racks: &[(&str, u32)]) -> AskId {
    let [nodes, racks] =
        [nodes, racks].map(|places| places.iter().map(|&(name, count)| (name.into(), Some(count))).collect());
    let application = b.submit("b", "user", 0);
    b.ask(
        application,
        count,
        AskSpec { locality: Locality { nodes, racks, relax: Reach::Any }, ..ask_for(1) },
    )
}

/// The host granted at each of these times, if any.
fn grants<const N: usize>(b: &mut Bench, times: [Millis; N]) -> [String; N] {
    times.map(|now| b.grant_at(now).map_or(String::new(), |grant| grant.node.to_string()))
}

/// Hadoop goes off the racks at the fourth offer, whenever that comes.
#[test]
fn c13_an_ask_leaves_its_racks_after_two_waits_and_still_takes_its_nodes() {
    let (mut b, fillers) = hosts(&[("h0", "r0"), ("h1", "r1"), ("h2", "r2")], &["h0", "h1"]);
    ask_near(&mut b, 3, &[("h0", 1), ("h1", 1)], &[("r0", 1), ("r1", 1)]);
    assert_eq!(grants(&mut b, [0, 1, 2, 3, 3000, 5999, 6000]), ["", "", "", "", "", "", "h2"]);
    fillers.into_iter().for_each(|filler| b.scheduler.release(filler));
    assert_eq!(grants(&mut b, [6000, 6000, 60_000]), ["h0", "h1", ""]);
}

/// Hadoop takes the rack at the second offer.
#[test]
fn c13_an_ask_takes_another_node_of_its_rack_after_one_wait() {
    let (mut b, _) = hosts(&[("h0", "r0"), ("h1", "r1"), ("h3", "r1")], &["h1"]);
    ask_near(&mut b, 4, &[("h1", 1)], &[("r1", 3)]);
    assert_eq!(grants(&mut b, [0, 1, 2999, 3000]), ["", "", "", "h3"]);
}

#[test]
fn c14_a_container_takes_a_node_with_room_and_holds_no_other() {
    let c = yarn(&[10, 90]);
    for (queue, capacity, maximum) in [("root.a", 10, 10), ("root.b", 20, 100), ("root.c", 70, 100)] {
        c.queue(queue, share(capacity, maximum, json!({"userLimit": {"factor": 100}})));
    }
    c.submit("app1", json!({"queue": "a", "master": master_on("n1", 2)}));
    c.submit("app2", json!({"queue": "b", "master": master_on("n1", 1)}));
    c.runs_on("app2", &[("n1", 1)]);
    c.edit(Kind::Application, "app1", json!({"asks": [containers(2, 4)]}));
    c.runs_on("app1", &[("n1", 2), ("n2", 1)]);
    c.run("the-rest", "c", containers(1, 3));
    c.runs_on("the-rest", &[("n1", 1)]);
}

#[test]
fn c15_a_partition_that_lends_serves_its_own_asks_first() {
    let c = yarn(&[]);
    add_node(&c, "h1", 8, &[("bobbin.dev/partition", "y")]);
    add_node(&c, "h2", 100, &[]);
    c.edit(Kind::Config, "default", json!({"partitions": [{"name": "y", "lendIdle": true}]}));
    let all_of_y =
        json!({"partitions": [{"name": "y", "capacity": {"percent": 100}}], "maxMasterPercent": 100});
    c.queue("root.b", share(20, 100, all_of_y.clone()));
    c.queue("root.b.b1", share(100, 100, all_of_y));
    for (name, partition) in [("app1", "default"), ("app2", "y")] {
        let ask = workers(8, sized(1), json!({"partition": partition}));
        c.run_with(name, "b1", ask, json!({"master": {"template": sized(1)}}));
    }
    c.runs_on("app1", &[("h2", 9)]);
    c.runs_on("app2", &[("h1", 8), ("h2", 1)]);
}
