//! Bugs that Bobbin has yet to mend. The seeds let the checker's findings of them pass.
//!
//! Each has a test that fails once the bug is gone. Then take its finding off the list, and keep its
//! case as a scenario.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bobbin::engine::Kind;
use bobbin::simulator::{Script, Simulation};

use super::contention::in_one_zone;
use super::workload::{ZONE, add_node, add_pod, create};
use crate::support::*;

const NO_BACKTRACKING: &str = "waits though it fits, by a search that backtracks";
const OVERFULL_NODE: &str = "waits though it fits, beside an overfull node";
const FORGOTTEN_START: &str = "waits though it fits, as a late member of a gang that has started";
const HOPELESS_HOLD: &str = "behind a gang with a pod affinity that can never fit";
const NO_PLAIN_ROLLBACK: &str = "a gang of plain pods is left half made after a fault";

pub const FINDINGS: [&str; 5] =
    [NO_BACKTRACKING, OVERFULL_NODE, FORGOTTEN_START, HOPELESS_HOLD, NO_PLAIN_ROLLBACK];

#[track_caller]
fn is_found(finding: &str, play: impl FnOnce(&mut Simulation)) {
    let mut simulation = Simulation::new(0);
    simulation.known_bugs = FINDINGS.into_iter().filter(|other| *other != finding).collect();
    let panic = catch_unwind(AssertUnwindSafe(|| play(&mut simulation))).expect_err("the bug is gone");
    let message = panic.downcast::<String>().unwrap();
    assert!(message.contains(finding), "{message}");
}

#[track_caller]
fn is_found_in(finding: &str, script: &str) {
    is_found(finding, |simulation| drop(Script::parse(script).unwrap().play(simulation).unwrap()));
}

#[test]
fn a_gang_of_mixed_sizes_is_packed_in_only_one_way() {
    is_found_in(NO_BACKTRACKING, include_str!("known_bugs/gang-packing.yaml"));
}

#[test]
fn a_gang_that_must_share_a_zone_tries_only_one() {
    is_found_in(NO_BACKTRACKING, include_str!("known_bugs/gang-affinity.yaml"));
}

#[test]
fn what_an_overfull_node_lacks_is_taken_from_a_gang_that_fits_elsewhere() {
    is_found_in(OVERFULL_NODE, include_str!("known_bugs/shrunk-node.yaml"));
}

#[test]
fn a_gang_that_fits_in_no_zone_holds_room_in_several_for_ever() {
    is_found(HOPELESS_HOLD, |simulation| {
        for zone in ["a", "b"] {
            add_node(&mut simulation.store, zone, &[(ZONE, zone)], json!({}));
        }
        let gang = workers(2, in_one_zone(pod(4), "gang"), json!({"minCount": 2}));
        for (name, ask) in [("gang", gang), ("small", plain(1))] {
            create(&mut simulation.store, Kind::Application, name, json!({"asks": [ask]}));
            simulation.run_for(60_000);
        }
    });
}

#[test]
fn a_plain_gang_forgets_that_it_has_started() {
    is_found_in(FORGOTTEN_START, include_str!("known_bugs/gang-forgets.yaml"));
}

#[test]
fn a_half_bound_plain_gang_is_not_rolled_back() {
    is_found(NO_PLAIN_ROLLBACK, |simulation| {
        add_node(&mut simulation.store, "n1", &[], json!({"cpu": "100"}));
        // There are more of them than an operator may have requests in flight.
        for number in 0..100 {
            let member = pod(1).in_group("gang").annotated("bobbin.dev/min-count", "100");
            add_pod(&mut simulation.store, &format!("p{number}"), member);
        }
        while simulation.store.list(Kind::Pod).all(|(_, pod)| pod["spec"].get("nodeName").is_none()) {
            assert!(simulation.step_before(simulation.now() + 60_000));
        }
        simulation.kill_operator();
        simulation.run_for(1000);
        let rival = pod(1).with(json!({"schedulerName": "other", "nodeName": "n1"}));
        add_pod(&mut simulation.store, "rival", rival);
        simulation.start_operator();
        simulation.run_for(60_000);
    });
}
