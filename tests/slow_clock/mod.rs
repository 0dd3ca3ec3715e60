//! Claims about minutes and hours, which are too long to wait for on a real API server.

mod floods;
mod guarantees;
mod namesakes;
mod quarantine;
mod refusals;
mod reservations;
mod restart_rules;
mod roles;
mod tenants;
mod time;
mod usage;

use bobbin::engine::{Key, Kind, Target, Verb};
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

fn create(simulation: &mut Simulation, kind: Kind, namespace: &str, name: &str, spec: Value) -> Target {
    let (target, metadata) =
        (Key::new(namespace, name).of(kind), json!({"name": name, "namespace": namespace}));
    simulation.store.execute(&target, &Verb::Create(json!({"metadata": metadata, "spec": spec})));
    target
}

fn status<'a>(simulation: &'a Simulation, target: &Target) -> &'a Value {
    &simulation.store.get(target).unwrap()["status"]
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
    let nodes = simulation.store.list(Kind::Pod).filter_map(|(_, pod)| pod["spec"]["nodeName"].as_str());
    assert_eq!(nodes.collect::<Vec<_>>(), ["n1"; 4]);
    let (_, ask) = simulation.store.list(Kind::Ask).next().unwrap();
    let expected = json!({"running": 4, "pending": 4, "recentEndings": vec![json!({"exitStatus": -100}); 4]});
    assert!(shows(&ask["status"], &expected), "{}", ask["status"]);
}

fn add_pod(simulation: &mut Simulation, name: &str, mut template: Template) {
    let own =
        json!({"metadata": {"name": name, "namespace": "default"}, "spec": {"schedulerName": "bobbin"}});
    json_patch::merge(&mut template.0, &own);
    simulation.store.execute(&Target::of(Kind::Pod, &template.0), &Verb::Create(template.0));
}

#[test]
fn a_group_with_no_master_ends_soon_after_its_last_pod_and_is_cleaned_up_after_a_day() {
    let mut simulation = simulation(json!({}));
    let phase = |simulation: &Simulation| {
        let group = simulation.store.list(Kind::Application).find(|(target, _)| &*target.key.name == "group");
        group.map(|(_, application)| text(&application["status"]["phase"]))
    };
    add_pod(&mut simulation, "only", pod(1).in_group("group").pretends("run-for", "10s"));
    for (wait, expected) in
        [(MINUTE / 2, Some("Running")), (MINUTE, Some("Succeeded")), (24 * 60 * MINUTE, None)]
    {
        simulation.run_for(wait);
        assert_eq!(phase(&simulation).as_deref(), expected);
    }
}

#[test]
fn a_pod_deleted_at_any_moment_of_its_placement_leaves_only_its_namesake_charged() {
    for millis in (0..120).step_by(5) {
        let mut simulation = simulation(json!({}));
        simulation.run_for(MINUTE);
        add_pod(&mut simulation, "twice", pod(3));
        simulation.run_for(millis);
        simulation.store.remove(&Key::new("default", "twice").of(Kind::Pod));
        add_pod(&mut simulation, "twice", pod(1));
        simulation.run_for(MINUTE);
        let root = simulation.store.get(&Key::new("", "root").of(Kind::Queue)).unwrap();
        assert_eq!(root["status"]["partitions"][0]["used"]["cpu"], "1", "after {millis} ms");
    }
}

fn job_status(simulation: &Simulation) -> &Value {
    &simulation.store.get(&Key::new("default", "job").of(Kind::Application)).unwrap()["status"]
}

#[test]
fn a_master_that_fails_at_once_waits_twice_as_long_each_time() {
    let mut simulation = simulation(json!({"master": {"template": pod(1).ends("", "1"), "maxAttempts": 13}}));
    let (end, mut starts, mut has_said_why) = (simulation.now() + 60 * MINUTE, Vec::new(), false);
    while simulation.step_before(end) {
        let made = simulation.store.list(Kind::Pod).count();
        starts.extend((made > starts.len()).then(|| simulation.now()));
        has_said_why |= job_status(&simulation)["reason"] == "MasterBackOff";
    }
    // A status holds whole seconds, so a pause may be up to one short.
    let is_about = |(pair, pause): (&[u64], u64)| (pair[1] - pair[0]).abs_diff(pause * 1000) <= 1000;
    let pauses = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 256, 256];
    assert!(has_said_why && starts.len() == 13 && starts.windows(2).zip(pauses).all(is_about), "{starts:?}");
}

#[test]
fn a_container_or_a_gang_that_fails_at_once_waits_twice_as_long_each_time() {
    for (count, min_count) in [(1, None), (2, Some(2))] {
        let ask = workers(count, pod(1).ends("", "1"), json!({"retries": 1000, "minCount": min_count}));
        let mut simulation = simulation(json!({"asks": [ask]}));
        // The pauses so far add up to 31 s, and then to 511 s.
        for (wait, retries) in [(MINUTE, 7), (9 * MINUTE, 11)] {
            simulation.run_for(wait);
            let (_, ask) = simulation.store.list(Kind::Ask).next().unwrap();
            let expected = json!({"retriesUsed": retries, "reason": "ContainerBackOff"});
            assert!(shows(&ask["status"], &expected), "{}", ask["status"]);
        }
    }
}

#[test]
fn a_container_sits_out_its_pause_though_its_failed_pod_is_not_kept() {
    // An ask keeps only 50 finished pods.
    let ask = workers(60, pod(1).ends("", "1"), json!({"retries": 1000}));
    let mut simulation = simulation(json!({"asks": [ask]}));
    simulation.run_for(MINUTE);
    let (_, ask) = simulation.store.list(Kind::Ask).next().unwrap();
    assert_eq!(ask["status"]["retriesUsed"], 60 * 7);
}
