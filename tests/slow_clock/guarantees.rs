//! Guarantees over hours and days.

use bobbin::engine::{Key, Kind, News, Target, Verb};
use bobbin::simulator::{Simulation, node};

use super::{MINUTE, create, status};
use crate::support::*;

const HOUR: u64 = 60 * MINUTE;

/// Two nodes of 4 cpu, these settings of preemption, and queues a, b and idle with a third each.
fn teams(preemption: Value) -> Simulation {
    let mut simulation = Simulation::new(0);
    for node in [node("n1", &[]), node("n2", &[])] {
        simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }
    create(&mut simulation, Kind::Config, "", "default", json!({"preemption": preemption}));
    for queue in ["root.a", "root.b", "root.idle"] {
        create(&mut simulation, Kind::Queue, "", queue, json!({}));
    }
    simulation
}

fn run(simulation: &mut Simulation, name: &str, queue: &str, ask: Value) -> Target {
    create(
        simulation,
        Kind::Application,
        "default",
        name,
        json!({"queue": queue, "user": name.split('-').next(), "asks": [ask]}),
    )
}

fn patch(simulation: &mut Simulation, kind: Kind, name: &str, patch: Value) {
    simulation.store.execute(&Key::new("", name).of(kind), &Verb::MergePatch(patch));
}

fn lasting(count: u32, duration: &str, more: Value) -> Value {
    workers(count, pod(1).pretends("run-for", duration), more)
}

fn running(simulation: &Simulation, application: &Target) -> u64 {
    status(simulation, application)["containers"]["running"].as_u64().unwrap_or(0)
}

fn preemptions(simulation: &Simulation) -> usize {
    let news = &simulation.history.as_ref().unwrap().news;
    news.iter().filter(|(_, news)| matches!(news, News::Preempted { .. })).count()
}

#[test]
fn a_gang_that_notebooks_would_keep_killing_finishes_with_a_minimum_runtime() {
    for (minimum, notice, phase) in
        [("0s", "15s", "Running"), ("4h", "15s", "Succeeded"), ("4h", "0s", "Succeeded")]
    {
        let mut simulation = teams(json!({"oversized": "Take", "minimumRuntime": minimum, "notice": notice}));
        let gang = run(&mut simulation, "gang", "a", lasting(8, "4h", json!({"minCount": 8})));
        for number in 0..16 {
            simulation.run_for(3 * HOUR);
            run(&mut simulation, &format!("notebook-{number}"), "b", lasting(1, "10m", json!({})));
        }
        simulation.run_for(HOUR);
        assert_eq!(status(&simulation, &gang)["phase"], phase, "with a minimum of {minimum}");
    }
}

#[test]
fn a_borrower_is_taken_as_soon_as_it_has_had_its_minimum_runtime_whoever_leads() {
    let mut simulation = teams(json!({"minimumRuntime": "1h"}));
    run(&mut simulation, "borrower", "a", plain(8));
    simulation.run_for(10 * MINUTE);
    let owner = run(&mut simulation, "owner", "b", plain(1));
    simulation.start_operator();
    simulation.run_for(50 * MINUTE);
    assert!(shows(
        &status(&simulation, &owner)["message"],
        &json!("~minimumRuntime until 2030-01-01T01:00:0")
    ));
    simulation.run_for(MINUTE);
    assert_eq!(running(&simulation, &owner), 1);
}

#[test]
fn a_gang_that_has_been_taken_does_not_come_back_between_the_claimants_containers() {
    for capacity in [json!({"weight": 1}), json!({"resources": {GPU: "1"}})] {
        let mut simulation = teams(json!({"oversized": "Take"}));
        simulation.keep_history();
        patch(&mut simulation, Kind::Node, "n1", json!({"status": {"allocatable": {GPU: "3"}}}));
        for queue in ["root.b", "root.idle"] {
            patch(&mut simulation, Kind::Queue, queue, json!({"spec": {"capacity": capacity}}));
        }
        let gang = run(&mut simulation, "gang", "a", workers(8, pod(1), json!({"minCount": 8})));
        simulation.run_for(MINUTE);
        let template = pod(1).needs(GPU, 1).pretends("run-for", "5m");
        let stream = run(&mut simulation, "stream", "b", workers(10, template, json!({"maxRunning": 1})));
        simulation.run_for(HOUR);
        assert_eq!(status(&simulation, &stream)["phase"], "Succeeded");
        assert_eq!((running(&simulation, &gang), preemptions(&simulation)), (8, 8), "{capacity}");
    }
}

#[test]
fn room_does_not_idle_for_ever_for_a_gang_that_guarantees_always_keep_out() {
    for (oversized, queue) in [("Take", "b"), ("Keep", "unguaranteed")] {
        let mut simulation = teams(json!({"oversized": oversized}));
        create(&mut simulation, Kind::Queue, "", "root.unguaranteed", json!({"capacity": {"weight": 0}}));
        let stream = run(
            &mut simulation,
            "stream",
            "a",
            workers(300, pod(1).pretends("run-for", "index=0:7m 20m"), json!({})),
        );
        simulation.run_for(MINUTE);
        let gang = run(&mut simulation, "gang", queue, workers(8, pod(1), json!({"minCount": 8})));
        simulation.run_for(4 * HOUR);
        assert_eq!([&stream, &gang].map(|each| running(&simulation, each)), [8, 0], "{oversized}");
        simulation.run_for(20 * HOUR);
        assert_eq!(running(&simulation, &gang), 8, "{oversized}");
    }
}

#[test]
fn balance_does_not_undo_what_recent_usage_has_handed_out() {
    let mut simulation = teams(json!({"balance": true}));
    simulation.keep_history();
    create(&mut simulation, Kind::Queue, "", "root", json!({"fairness": {"halfLife": "1h"}}));
    for queue in ["a", "b"] {
        run(&mut simulation, queue, queue, lasting(1000, "20m", json!({})));
        simulation.run_for(7 * MINUTE);
    }
    simulation.run_for(6 * HOUR);
    assert_eq!(preemptions(&simulation), 4);
}

#[test]
fn the_victim_is_the_one_that_has_done_less_work_though_it_is_larger() {
    let mut simulation = teams(json!({}));
    let small = run(&mut simulation, "small", "a", plain(6));
    simulation.run_for(10 * HOUR);
    let large = run(&mut simulation, "large", "a", workers(1, pod(2), json!({})));
    simulation.run_for(MINUTE);
    run(&mut simulation, "owner", "b", plain(1));
    simulation.run_for(MINUTE);
    assert_eq!([&small, &large].map(|each| running(&simulation, each)), [6, 0]);
}

/// Queues b and idle have a node each, and spare has no guarantee.
fn teams_with_a_spare_queue() -> Simulation {
    let mut simulation = teams(json!({}));
    simulation.store.delete(&Key::new("", "root.a").of(Kind::Queue));
    create(&mut simulation, Kind::Queue, "", "root.spare", json!({"capacity": {"weight": 0}}));
    simulation
}

#[test]
fn a_victim_that_is_overdue_is_not_counted_on() {
    let mut simulation = teams_with_a_spare_queue();
    for (name, stop_for) in [("old", "0s"), ("hung", "24h")] {
        run(&mut simulation, name, "spare", workers(1, pod(4).pretends("stop-for", stop_for), json!({})));
        simulation.run_for(MINUTE);
    }
    let owner = run(&mut simulation, "owner", "b", workers(1, pod(4), json!({})));
    simulation.run_for(MINUTE);
    assert_eq!(status(&simulation, &owner)["reason"], "AwaitingPreemption");
    simulation.run_for(MINUTE);
    assert_eq!(running(&simulation, &owner), 1);
}

#[test]
fn a_claimant_whose_victims_all_stop_late_still_starts() {
    for seconds in [100, 400, 2000] {
        let mut simulation = teams_with_a_spare_queue();
        for number in 0..4 {
            let slow = pod(2).pretends("stop-for", &format!("{}s", seconds + 4 * number));
            run(
                &mut simulation,
                &format!("slow-{number}"),
                "spare",
                workers(2, slow, json!({"maxRunning": 1})),
            );
        }
        simulation.run_for(MINUTE);
        let owner = run(&mut simulation, "owner", "b", workers(1, pod(4), json!({})));
        simulation.run_for(3 * seconds * 1000);
        assert_eq!(running(&simulation, &owner), 1, "with victims that take {seconds} s to stop");
    }
}

/// After ann has had the cluster to herself in a for a week, she and bob, who is in `queue`, ask for all of it at once.
fn after_a_week(fair_queue: &str, queue: &str, half_life: Option<&str>) -> (Simulation, [u64; 2]) {
    let mut simulation = teams(json!({}));
    simulation.run_for(MINUTE);
    patch(&mut simulation, Kind::Queue, fair_queue, json!({"spec": {"fairness": {"halfLife": half_life}}}));
    run(&mut simulation, "ann-first", "a", lasting(8, "7d", json!({})));
    simulation.run_for(7 * 24 * HOUR + HOUR);
    simulation.kill_operator();
    let both = [("ann-second", "a"), ("bob", queue)]
        .map(|(name, queue)| run(&mut simulation, name, queue, plain(8)));
    simulation.start_operator();
    simulation.run_for(MINUTE);
    let counts = both.each_ref().map(|each| running(&simulation, each));
    (simulation, counts)
}

#[test]
fn what_siblings_borrow_goes_to_the_one_that_has_used_less_of_late_and_guarantees_stand() {
    assert_eq!(after_a_week("root", "b", None).1, [4, 4]);
    assert_eq!(after_a_week("root", "b", Some("7d")).1, [3, 5]);
}

#[test]
fn a_leaf_serves_the_user_who_has_used_less_of_late_first() {
    assert_eq!(after_a_week("root.a", "a", None).1, [8, 0]);
    assert_eq!(after_a_week("root.a", "a", Some("7d")).1, [0, 8]);
}

#[test]
fn recent_usage_is_in_the_status_and_survives_a_takeover() {
    let (simulation, _) = after_a_week("root", "b", Some("7d"));
    let queue = Key::new("", "root.a").of(Kind::Queue);
    // Half of 8 cpu after one half-life, and then an hour's decay.
    let expected = json!({"average": {"cpu": "3984m"}, "held": {"cpu": "3"}, "halfLife": "7d"});
    let shown = &status(&simulation, &queue)["partitions"][0]["recentUsage"];
    assert!(shows(shown, &expected), "{shown}");
}

#[test]
fn recent_usage_costs_an_idle_cluster_no_writes() {
    let (mut simulation, _) = after_a_week("root", "b", Some("7d"));
    let applications: Vec<Target> =
        simulation.store.list(Kind::Application).map(|(target, _)| target.clone()).collect();
    applications.iter().for_each(|application| drop(simulation.store.delete(application)));
    simulation.run_for(3 * HOUR);
    let revision = simulation.store.revision;
    simulation.start_operator();
    simulation.run_for(24 * HOUR);
    assert_eq!((simulation.store.revision, simulation.next_time()), (revision, None));
}

#[test]
fn a_victim_that_succeeds_at_any_moment_before_it_is_told_to_stop_does_not_run_again() {
    for millis in (0..3000).step_by(250) {
        let mut simulation = super::simulation(json!({"queue": "a", "asks": [plain(8)]}));
        simulation.is_audited = false;
        simulation.webhook =
            Some(|request| if matches!(request.verb, Verb::Delete { .. }) { 3000 } else { 0 });
        create(&mut simulation, Kind::Config, "", "default", json!({"preemption": {"notice": "0s"}}));
        for queue in ["root.a", "root.b"] {
            create(&mut simulation, Kind::Queue, "", queue, json!({"capacity": {"percent": 50}}));
        }
        simulation.run_for(MINUTE);
        create(
            &mut simulation,
            Kind::Application,
            "default",
            "owed",
            json!({"queue": "b", "asks": [plain(4)]}),
        );
        simulation.run_for(millis);
        let finish =
            Verb::MergePatch(json!({"metadata": {"annotations": {"sandbox.bobbin.dev/run-for": "0s"}}}));
        let pods = simulation.store.list(Kind::Pod).filter(|(_, pod)| label(pod, "application") == "job");
        for pod in pods.map(|(target, _)| target.clone()).collect::<Vec<_>>() {
            simulation.store.execute(&pod, &finish);
        }
        simulation.run_for(MINUTE);
        assert_eq!(super::job_status(&simulation)["phase"], "Succeeded", "after {millis} ms");
    }
}
