//! `resourceSeconds` and `waited`.

use super::*;

fn lasting(seconds: u32) -> Template {
    pod(1).pretends("run-for", &format!("{seconds}s"))
}

fn edit(simulation: &mut Simulation, kind: Kind, name: &str, spec: Value) {
    simulation.store.execute(&Key::new("default", name).of(kind), &Verb::MergePatch(json!({"spec": spec})));
}

fn restart_operator(simulation: &mut Simulation, away: u64) {
    simulation.kill_operator();
    simulation.run_for(away);
    simulation.start_operator();
}

/// The job's cpu-seconds, once all has settled.
fn used(mut simulation: Simulation) -> u64 {
    simulation.run_for(60 * MINUTE);
    job_status(&simulation)["resourceSeconds"]["cpu"].as_u64().unwrap()
}

#[test]
fn usage_outlives_the_pods_and_never_falls() {
    let mut simulation = simulation(json!({"asks": [workers(4, lasting(10), json!({"maxRunning": 1}))]}));
    create(&mut simulation, Kind::Config, "", "default", json!({"finishedPodsKept": 0}));
    let (end, mut seen) = (simulation.now() + MINUTE, Vec::new());
    while simulation.step_before(end) {
        seen.extend(job_status(&simulation)["resourceSeconds"]["cpu"].as_u64());
    }
    seen.dedup();
    assert_eq!((seen, simulation.store.list(Kind::Pod).count()), (vec![10, 20, 30, 40], 0));
}

#[test]
fn cpu_counts_in_core_seconds_and_memory_in_mebibyte_seconds_with_no_fraction_lost() {
    let small = lasting(3).needs("cpu", "100m").needs("memory", "1Gi");
    let mut simulation = simulation(json!({"asks": [workers(10, small, json!({"maxRunning": 1}))]}));
    simulation.run_for(MINUTE);
    assert_eq!(job_status(&simulation)["resourceSeconds"], json!({"cpu": 3, "memory": 30 * 1024}));
}

#[test]
fn every_retry_and_attempt_counts() {
    let failing = |seconds| lasting(seconds).pretends("exit", "1");
    assert_eq!(used(simulation(json!({"asks": [workers(1, failing(100), json!({"retries": 2}))]}))), 300);
    assert_eq!(used(simulation(json!({"master": {"template": failing(70), "maxAttempts": 12}}))), 840);
}

#[test]
fn a_takeover_at_any_moment_loses_and_doubles_nothing() {
    for moment in (0..400).step_by(20).chain((9900..10_500).step_by(20)) {
        let mut simulation = simulation(json!({"asks": [workers(12, lasting(10), json!({}))]}));
        create(&mut simulation, Kind::Config, "", "default", json!({"finishedPodsKept": 0}));
        simulation.run_for(moment);
        restart_operator(&mut simulation, 10 * MINUTE);
        assert_eq!(used(simulation), 120, "after {moment} ms");
    }
}

#[test]
fn a_resized_container_counts_at_each_size_for_as_long_as_it_had_it() {
    for has_takeover in [false, true] {
        let mut simulation = simulation(json!({"asks": [workers(1, lasting(300), json!({}))]}));
        simulation.run_for(100_000);
        edit(
            &mut simulation,
            Kind::Ask,
            "job-w",
            json!({"resize": [{"index": 0, "resources": {"cpu": "3"}}]}),
        );
        simulation.run_for(100_000);
        if has_takeover {
            restart_operator(&mut simulation, 10 * MINUTE);
        }
        assert_eq!(used(simulation), 100 + 3 * 200);
    }
}

#[test]
fn a_pod_that_is_deleted_while_nobody_leads_counts_until_the_takeover() {
    let mut simulation = simulation(json!({"asks": [workers(1, lasting(1000), json!({}))]}));
    simulation.run_for(500_000);
    simulation.kill_operator();
    let pod = simulation.store.list(Kind::Pod).next().unwrap().0.clone();
    simulation.store.remove(&pod);
    restart_operator(&mut simulation, 15_000);
    assert_eq!(used(simulation), 515 + 1000);
}

#[test]
fn a_deleted_ask_leaves_its_usage_with_its_application_even_while_nobody_leads() {
    for is_led in [true, false] {
        let mut simulation = simulation(json!({}));
        let [gone, _] = ["gone", "kept"].map(|name| {
            let spec = json!({"application": "job", "count": 2, "template": lasting(1000)});
            create(&mut simulation, Kind::Ask, "default", name, spec)
        });
        simulation.run_for(100_000);
        if !is_led {
            restart_operator(&mut simulation, 0);
        }
        simulation.store.delete(&gone);
        assert_eq!(used(simulation), 2 * 100 + 2 * 1000);
    }
}

#[test]
fn work_that_is_lost_to_preemption_is_shown_apart() {
    let mut simulation = simulation(json!({"queue": "a", "asks": [workers(8, lasting(1000), json!({}))]}));
    create(&mut simulation, Kind::Config, "", "default", json!({"preemption": {"notice": "0s"}}));
    for queue in ["root.a", "root.b"] {
        create(&mut simulation, Kind::Queue, "", queue, json!({}));
    }
    simulation.run_for(100_000);
    let owner = json!({"queue": "b", "asks": [workers(4, lasting(10), json!({}))]});
    create(&mut simulation, Kind::Application, "default", "owner", owner);
    simulation.run_for(60 * MINUTE);
    let [all, lost] = ["resourceSeconds", "preemptedResourceSeconds"]
        .map(|field| job_status(&simulation)[field]["cpu"].as_u64().unwrap());
    assert!((400..420).contains(&lost) && all == 8000 + lost, "{lost} of {all}");
}

#[test]
fn plain_pods_count_once_through_takeovers_whether_or_not_they_are_kept() {
    let mut simulation = simulation(json!({}));
    for (name, seconds) in [("short", 10), ("middle", 100), ("long", 1000)] {
        add_pod(
            &mut simulation,
            name,
            lasting(seconds).in_group("job").with(json!({"restartPolicy": "Never"})),
        );
    }
    for away in [2 * MINUTE, 0, MINUTE] {
        simulation.run_for(MINUTE);
        restart_operator(&mut simulation, away);
    }
    simulation.store.remove(&Key::new("default", "short").of(Kind::Pod));
    assert_eq!(used(simulation), 1110);
}

#[test]
fn the_write_that_ends_a_killed_application_has_all_its_usage() {
    let mut simulation = simulation(json!({"asks": [plain(2)]}));
    simulation.run_for(100_000);
    edit(&mut simulation, Kind::Application, "job", json!({"kill": true}));
    while job_status(&simulation)["phase"] != "Killed" {
        simulation.step_before(u64::MAX);
    }
    assert_eq!(job_status(&simulation)["resourceSeconds"]["cpu"], 200);
}

#[test]
fn each_reason_has_the_seconds_that_were_spent_under_it_through_a_takeover() {
    let mut simulation = simulation(json!({"queue": "late", "suspend": true, "asks": [plain(1)]}));
    create(
        &mut simulation,
        Kind::Queue,
        "",
        "root.late",
        json!({"maxCapacity": {"resources": {"cpu": "0"}}}),
    );
    simulation.run_for(10 * MINUTE);
    edit(&mut simulation, Kind::Application, "job", json!({"suspend": false}));
    simulation.run_for(60 * MINUTE);
    restart_operator(&mut simulation, 30 * MINUTE);
    simulation.store.execute(
        &Key::new("", "root.late").of(Kind::Queue),
        &Verb::MergePatch(json!({"spec": {"maxCapacity": null}})),
    );
    simulation.run_for(MINUTE);
    let expected = json!({"Suspended": 600, "QueueLimit": 5400});
    assert_eq!(
        (&job_status(&simulation)["waited"], &job_status(&simulation)["waitingSince"]),
        (&expected, &Value::Null)
    );
}
