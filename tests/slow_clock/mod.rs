//! Claims about minutes and hours, which are too long to wait for on a real API server.

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::{Simulation, is_live, node};

use crate::support::*;

const MINUTE: u64 = 60_000;

/// Two nodes, and one application.
fn simulation(spec: Value) -> Simulation {
    let (mut simulation, kind) = (Simulation::new(0), Kind::Application);
    let metadata = json!({"name": "job", "namespace": "default"});
    let job =
        json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, "spec": spec});
    for (kind, object) in [(Kind::Node, node("n1", &[])), (Kind::Node, node("n2", &[])), (kind, job)] {
        simulation.store.execute(&Target::of(kind, &object), &Verb::Create(object));
    }
    simulation
}

fn live_pods(simulation: &Simulation) -> usize {
    simulation.store.list(Kind::Pod).filter(|(_, pod)| is_live(pod)).count()
}

#[test]
fn a_gang_larger_than_its_quota_pauses_twice_as_long_each_time_up_to_five_minutes() {
    for spec in [
        json!({"asks": [workers(5, pod(1), json!({"minCount": 5}))]}),
        json!({"asks": [workers(6, pod(1), json!({"minCount": 5}))]}),
        json!({"gang": true, "master": {"template": pod(1)}, "asks": [plain(4)]}),
    ] {
        let mut simulation = simulation(spec.clone());
        simulation.store.pod_quota = Some(3);
        let (end, mut tries, mut had_pods) = (simulation.now() + 30 * MINUTE, Vec::new(), false);
        while simulation.step_before(end) {
            let has_pods = live_pods(&simulation) > 0;
            tries.extend((has_pods && !had_pods).then(|| simulation.now() / 1000));
            had_pods = has_pods;
        }
        let gaps: Vec<u64> = tries.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let is_after = |(gap, pause): (&u64, u64)| (pause..pause + 15).contains(gap);
        let pauses = [5, 10, 20, 40, 80, 160, 300, 300];
        assert!(gaps.len() >= 8 && gaps.iter().zip(pauses).all(is_after), "{spec}: {gaps:?}");
        simulation.store.pod_quota = None;
        simulation.run_for(6 * MINUTE);
        assert!(live_pods(&simulation) >= 5, "{spec}");
    }
}

#[test]
fn the_pods_of_a_deleted_node_are_collected_and_asked_for_again() {
    let mut simulation = simulation(json!({"asks": [plain(8)]}));
    simulation.run_for(MINUTE);
    simulation.store.delete(&Target::of(Kind::Node, &node("n2", &[])));
    simulation.run_for(MINUTE);
    assert_eq!(simulation.store.list(Kind::Pod).count(), 4);
    let (_, ask) = simulation.store.list(Kind::Ask).next().unwrap();
    let expected = json!({"running": 4, "pending": 4, "recentEndings": vec![json!({"exitStatus": -100}); 4]});
    assert!(shows(&ask["status"], &expected), "{}", ask["status"]);
}
