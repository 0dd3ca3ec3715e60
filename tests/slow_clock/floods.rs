//! More objects than the stated limits allow, or than is polite. Times are the simulator's.
//! These take long, so `make check` leaves them out.

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::{Simulation, node};

use super::{MINUTE, add_pod, create, job_status, simulation, status};
use crate::support::*;

/// With no checker, which takes time in proportion to the objects.
fn idle_cluster() -> Simulation {
    let mut simulation = simulation(json!({}));
    simulation.is_audited = false;
    simulation.run_for(MINUTE);
    simulation
}

#[test]
fn a_flood_of_applications_from_one_namespace_does_not_delay_anothers() {
    let mut simulation = idle_cluster();
    let flood: Vec<Target> = (0..1500)
        .map(|number| {
            create(
                &mut simulation,
                Kind::Application,
                "noisy",
                &format!("a{number}"),
                json!({"asks": [workers(1, pod(9), json!({}))]}),
            )
        })
        .collect();
    simulation.run_for(100);
    create(&mut simulation, Kind::Application, "quiet", "job", json!({"asks": [plain(2)]}));
    simulation.run_for(250);
    assert_eq!(simulation.store.list(Kind::Pod).filter(|(pod, _)| &*pod.key.namespace == "quiet").count(), 2);
    let unserved = flood.iter().filter(|target| status(&simulation, target).is_null()).count();
    assert!(unserved > 500, "the flood was over too soon to show anything: {unserved} are left");
}

#[test]
fn refused_pods_are_tried_again_ten_times_a_second_however_many_a_namespace_has() {
    let mut simulation = idle_cluster();
    simulation.store.pod_quota = Some(0);
    let ask = json!({"application": "job", "template": pod(1)});
    (0..500).for_each(|number| {
        drop(create(&mut simulation, Kind::Ask, "default", &format!("a{number}"), ask.clone()))
    });
    simulation.run_for(10_000);
    let before = simulation.store.refused_pods;
    simulation.run_for(20_000);
    assert!(
        (100..=201).contains(&(simulation.store.refused_pods - before)),
        "{before}, then {}",
        simulation.store.refused_pods
    );
}

#[test]
fn an_applications_newest_asks_past_1000_say_so_until_an_older_one_goes() {
    let mut simulation = idle_cluster();
    let mut ask = |name: String, count: u32| {
        create(
            &mut simulation,
            Kind::Ask,
            "default",
            &name,
            json!({"application": "job", "count": count, "template": pod(1)}),
        )
    };
    let older: Vec<Target> = (0..1000).map(|number| ask(format!("a{number}"), 0)).collect();
    let newest = ask("z".into(), 1);
    simulation.run_for(MINUTE);
    assert!(shows(status(&simulation, &newest), &json!({"reason": "TooManyAsks", "running": 0})));
    simulation.store.delete(&older[0]);
    simulation.run_for(MINUTE);
    assert_eq!(status(&simulation, &newest)["running"], 1);
}

#[test]
fn the_newest_queues_past_10000_say_so_and_take_nothing() {
    let mut simulation = idle_cluster();
    simulation.kill_operator();
    (2..10_000).for_each(|number| {
        drop(create(&mut simulation, Kind::Queue, "", &format!("root.q{number}"), json!({})))
    });
    simulation.run_for(MINUTE);
    let newest = create(&mut simulation, Kind::Queue, "", "root.a", json!({}));
    let job = create(&mut simulation, Kind::Application, "default", "late", json!({"queue": "root.a"}));
    simulation.start_operator();
    simulation.run_for(10 * MINUTE);
    assert_eq!(status(&simulation, &newest)["conditions"][0]["reason"], "TooManyQueues");
    assert_eq!(status(&simulation, &job)["reason"], "QueueNotFound");
}

fn pod_versions(simulation: &Simulation) -> Vec<Value> {
    simulation.store.list(Kind::Pod).map(|(_, pod)| pod["metadata"]["resourceVersion"].clone()).collect()
}

#[test]
fn with_8000_pods_pending_nothing_is_written_while_idle_and_no_pod_when_a_useless_node_comes() {
    let mut simulation = simulation(json!({}));
    simulation.kill_operator();
    for number in 0..8000 {
        let template =
            if number % 8 == 0 { pod(9) } else { pod(9).in_group(&format!("group-{}", number % 8)) };
        add_pod(&mut simulation, &format!("p{number}"), template);
    }
    simulation.start_operator();
    simulation.run_for(10 * MINUTE);
    let is_explained = |pod: &Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
    assert!(simulation.store.list(Kind::Pod).all(|(_, pod)| is_explained(pod)));
    assert_eq!(simulation.next_time(), None);
    let (before, mut larger) = (pod_versions(&simulation), node("n3", &[]));
    larger["status"]["allocatable"]["cpu"] = "8".into();
    simulation.store.execute(&Target::of(Kind::Node, &larger), &Verb::Create(larger));
    simulation.run_for(MINUTE);
    simulation.start_operator();
    simulation.run_for(MINUTE);
    assert!(pod_versions(&simulation) == before);
}

#[test]
fn the_status_is_no_larger_after_10000_failed_attempts_than_after_a_few() {
    let sizes = [20, 10_000].map(|attempts| {
        let mut simulation =
            simulation(json!({"master": {"template": pod(1).ends("", "1"), "maxAttempts": attempts}}));
        simulation.is_audited = false;
        let settings = json!({"metadata": {"name": "default"}, "spec": {"finishedPodsKept": 0}});
        simulation.store.execute(&Target::of(Kind::Config, &settings), &Verb::Create(settings));
        simulation.run_for(attempts * 5 * MINUTE);
        assert!(shows(job_status(&simulation), &json!({"phase": "Failed", "failedAttempts": attempts})));
        job_status(&simulation).to_string().len()
    });
    assert!(sizes[1] < sizes[0] + 100, "{sizes:?}");
}

/// With a batch for each pod's own label, explaining the gang would take the cube of their number.
#[test]
fn an_indexed_gang_of_500_that_keep_apart_is_explained_as_one_kind_of_pod() {
    let mut simulation = idle_cluster();
    let term =
        json!({"labelSelector": {"matchLabels": {"job": "wide"}}, "topologyKey": "kubernetes.io/hostname"});
    let apart =
        json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let member =
        pod(1).in_group("wide").labelled("job", "wide").annotated("bobbin.dev/min-count", "500").with(apart);
    for index in 0..500 {
        add_pod(&mut simulation, &format!("p{index}"), member.clone().labelled("index", &index.to_string()));
    }
    simulation.run_for(MINUTE);
    let says_why =
        |pod: &Value| text(&pod["status"]["conditions"][0]["message"]).contains("could not hold 500 such");
    assert!(simulation.store.list(Kind::Pod).all(|(_, pod)| says_why(pod)));
    for node in (3..=500).map(|number| node(&format!("n{number}"), &[])) {
        simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }
    simulation.run_for(MINUTE);
    assert!(simulation.store.list(Kind::Pod).all(|(_, pod)| pod["status"]["phase"] == "Running"));
}

#[test]
fn a_gang_of_a_thousand_is_spread_over_as_many_nodes() {
    let mut simulation = idle_cluster();
    for name in (3..=1000).map(|number| format!("n{number}")) {
        let node = node(&name, &[]);
        simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }
    let rule = json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"job": "wide"}}});
    let member = pod(1).labelled("job", "wide").with(json!({"topologySpreadConstraints": [rule]}));
    create(
        &mut simulation,
        Kind::Application,
        "wide",
        "job",
        json!({"asks": [workers(1000, member, json!({"minCount": 1000}))]}),
    );
    simulation.run_for(MINUTE);
    let nodes = simulation.store.list(Kind::Pod).map(|(_, pod)| text(&pod["spec"]["nodeName"]));
    assert_eq!(nodes.collect::<std::collections::BTreeSet<String>>().len(), 1000);
}

#[test]
fn a_small_gang_with_two_spreads_steps_back_from_a_dead_end_behind_hundreds_of_nodes() {
    let mut simulation = idle_cluster();
    for (number, (zone, rack)) in
        (3..).zip([("0", "0"); 250].into_iter().chain([("1", "1"), ("1", "2"), ("2", "1")]))
    {
        let node = node(&format!("n{number}"), &[("zone", zone), ("rack", rack)]);
        simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }
    let rules = ["rack", "zone"].map(|label| json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "topologyKey": label, "labelSelector": {"matchLabels": {"job": "wide"}}}));
    let gang = workers(
        3,
        pod(1).labelled("job", "wide").with(json!({"topologySpreadConstraints": rules})),
        json!({"minCount": 3}),
    );
    let job = create(&mut simulation, Kind::Application, "wide", "job", json!({"asks": [gang]}));
    simulation.run_for(5000);
    assert_eq!(status(&simulation, &job)["containers"]["running"], 3);
}

#[test]
fn a_plan_with_hundreds_of_victims_stops_only_those_that_it_gave_notice() {
    let mut simulation = idle_cluster();
    let tiny = pod(1).needs("cpu", "80m").needs("memory", "1Mi");
    for name in (3..=24).map(|number| format!("n{number}")) {
        simulation.store.execute(&Key::new("", &name).of(Kind::Node), &Verb::Create(node(&name, &[])));
    }
    let mut submit = |queue: &str, pause: u64| {
        create(
            &mut simulation,
            Kind::Queue,
            "",
            &format!("root.{queue}"),
            json!({"capacity": {"percent": 50}}),
        );
        let spec = json!({"queue": queue, "asks": [workers(1200, tiny.clone(), json!({}))]});
        create(&mut simulation, Kind::Application, queue, "job", spec);
        simulation.run_for(pause);
    };
    submit("a", MINUTE);
    submit("b", 5000);
    let running = |simulation: &Simulation, namespace: &str| -> Vec<Target> {
        let own = simulation.store.list(Kind::Pod).filter(|(pod, _)| &*pod.key.namespace == namespace);
        let has_no_notice = |pod: &Value| pod["metadata"]["annotations"]["bobbin.dev/preempt-at"].is_null();
        own.filter(|(_, pod)| pod["status"]["phase"] == "Running" && has_no_notice(pod))
            .map(|(pod, _)| pod.clone())
            .collect()
    };
    let without_notice = running(&simulation, "a");
    simulation.run_for(2 * MINUTE);
    assert_eq!((without_notice.len(), running(&simulation, "b").len()), (600, 600));
    assert_eq!(running(&simulation, "a"), without_notice);
}
