//! What one tenant's webhooks, gates and filters can cost another.

use bobbin::engine::{Key, Kind, Verb};
use bobbin::simulator::{Simulation, node};

use super::{MINUTE, add_pod, create, job_status, simulation, status};
use crate::support::*;

fn pods_in(simulation: &Simulation, namespace: &str) -> usize {
    simulation.store.list(Kind::Pod).filter(|(pod, _)| *pod.key.namespace == *namespace).count()
}

#[test]
fn a_webhook_that_holds_up_one_namespaces_pods_does_not_delay_anothers() {
    let mut simulation = simulation(json!({}));
    simulation.is_audited = false;
    simulation.webhook = Some(|request| {
        if &*request.target.key.namespace == "slow"
            && request.target.kind == Kind::Pod
            && matches!(request.verb, Verb::Create(_))
        {
            30_000
        } else {
            0
        }
    });
    create(
        &mut simulation,
        Kind::Application,
        "slow",
        "flood",
        json!({"asks": [workers(150, pod(1).needs("cpu", "10m"), json!({}))]}),
    );
    for number in 1..=5 {
        simulation.run_for(13_000);
        create(
            &mut simulation,
            Kind::Application,
            "quiet",
            &format!("a{number}"),
            json!({"asks": [plain(1)]}),
        );
        simulation.run_for(250);
        assert_eq!(pods_in(&simulation, "quiet"), number);
    }
    assert!(pods_in(&simulation, "slow") < 150, "the webhook was outlasted too soon to show anything");
    simulation.webhook = None;
    simulation.run_for(MINUTE);
    assert_eq!(pods_in(&simulation, "slow"), 150);
}

#[test]
fn a_large_gated_gang_has_no_pods_made_until_it_could_fit() {
    let gated = pod(1).with(json!({"schedulingGates": [{"name": "example.com/gate"}]}));
    let mut simulation = simulation(json!({"asks": [workers(1001, gated, json!({"minCount": 1001}))]}));
    simulation.is_audited = false;
    simulation.run_for(MINUTE);
    assert_eq!(
        (pods_in(&simulation, "default"), &job_status(&simulation)["reason"]),
        (0, &json!("GangWait"))
    );
    let mut huge = node("huge", &[]);
    json_patch::merge(&mut huge["status"]["allocatable"], &json!({"cpu": "1000", "pods": "1000"}));
    simulation.store.execute(&Key::new("", "huge").of(Kind::Node), &Verb::Create(huge));
    simulation.run_for(MINUTE);
    assert_eq!(pods_in(&simulation, "default"), 1001);
}

#[test]
fn a_gated_gang_keeps_its_pods_through_a_restart() {
    let gated = pod(1).with(json!({"schedulingGates": [{"name": "example.com/gate"}]}));
    let mut simulation = simulation(json!({"asks": [workers(3, gated, json!({"minCount": 3}))]}));
    let uids = |simulation: &Simulation| {
        Vec::from_iter(simulation.store.list(Kind::Pod).map(|(_, pod)| pod["metadata"]["uid"].clone()))
    };
    simulation.run_for(MINUTE);
    let before = uids(&simulation);
    simulation.start_operator();
    simulation.run_for(MINUTE);
    assert_eq!((before.len(), uids(&simulation)), (3, before));
}

#[test]
fn a_large_gated_gang_has_no_pods_made_if_its_rules_or_its_roles_together_rule_it_out() {
    let gated = |cpu| pod(cpu).with(json!({"schedulingGates": [{"name": "example.com/gate"}]}));
    let gang = |template| json!({"asks": [workers(1001, template, json!({"minCount": 1001}))]});
    let roles = |cpu| json!({"gang": true, "asks": (["a", "b"].map(|name| workers(600, gated(cpu), json!({"name": name}))))});
    let apart = json!([{"labelSelector": {}, "topologyKey": "kubernetes.io/hostname"}]);
    let repelling =
        json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}}});
    let (mut with_port, mut on_one_node) = (gated(1), gang(gated(1)));
    with_port.0["spec"]["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
    on_one_node["asks"][0]["topology"] = json!({"required": "kubernetes.io/hostname"});
    for (spec, pods) in [
        (gang(gated(1)), 1001),
        (roles(1), 1200),
        (gang(with_port), 0),
        (gang(gated(1).with(repelling)), 0),
        (on_one_node, 0),
        (roles(2), 0),
    ] {
        let mut simulation = simulation(spec.clone());
        simulation.is_audited = false;
        for name in ["huge", "vast"] {
            let mut huge = node(name, &[]);
            json_patch::merge(
                &mut huge["status"]["allocatable"],
                &json!({"cpu": "800", "memory": "2Ti", "pods": "2000"}),
            );
            simulation.store.execute(&Key::new("", name).of(Kind::Node), &Verb::Create(huge));
        }
        simulation.run_for(MINUTE);
        assert_eq!(pods_in(&simulation, "default"), pods, "{spec}");
    }
}

#[test]
fn kube_schedulers_pinned_pod_has_room_left_for_half_a_minute_without_a_word_from_it() {
    let mut simulation = simulation(json!({}));
    let terms = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}]}]});
    let mut daemon = pod(1).with(
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}),
    );
    create(&mut simulation, Kind::Pod, "default", "daemon", daemon.0["spec"].take());
    let all = create(&mut simulation, Kind::Application, "default", "all", json!({"asks": [plain(8)]}));
    for running in [7, 8] {
        simulation.run_for(20_000);
        assert_eq!(status(&simulation, &all)["containers"]["running"], running);
    }
}

#[test]
fn pods_with_filters_of_their_own_keep_to_them_when_there_are_too_many_to_index() {
    let mut simulation = simulation(json!({}));
    simulation.is_audited = false;
    for number in 3..=80 {
        let (name, side) = (format!("n{number}"), (number % 2).to_string());
        simulation
            .store
            .execute(&Key::new("", &name).of(Kind::Node), &Verb::Create(node(&name, &[("side", &side)])));
    }
    for number in 0..80 {
        let own = json!({"nodeSelector": {"side": (number % 2).to_string()}, "tolerations": [{"key": format!("k{number}"), "operator": "Exists"}]});
        add_pod(&mut simulation, &format!("p{number}"), pod(4).with(own));
    }
    simulation.run_for(MINUTE);
    let sides = simulation.store.list(Kind::Pod).filter_map(|(_, pod)| {
        let node = simulation.store.get(&Key::new("", pod["spec"]["nodeName"].as_str()?).of(Kind::Node))?;
        Some(node["metadata"]["labels"]["side"] == pod["spec"]["nodeSelector"]["side"])
    });
    assert_eq!(sides.collect::<Vec<bool>>(), [true; 78]);
}

#[test]
fn a_borrowers_anti_affinity_does_not_close_a_node_again_between_a_guarantees_short_containers() {
    let mut simulation = simulation(
        json!({"queue": "a", "asks": [workers(9, repelling_all("kubernetes.io/hostname"), json!({}))]}),
    );
    for queue in ["root.a", "root.b"] {
        create(&mut simulation, Kind::Queue, "", queue, json!({"capacity": {"percent": 50}}));
    }
    simulation.run_for(MINUTE);
    let short = workers(1000, pod(1).pretends("run-for", "10s"), json!({}));
    let owed =
        create(&mut simulation, Kind::Application, "default", "owed", json!({"queue": "b", "asks": [short]}));
    simulation.run_for(5 * MINUTE);
    let endings = &status(&simulation, &Key::new("default", "job-w").of(Kind::Ask))["recentEndings"];
    assert_eq!(endings.as_array().unwrap().len(), 1);
    assert!(status(&simulation, &owed)["containers"]["succeeded"].as_u64() > Some(100));
}

#[test]
fn a_pods_disruption_budget_is_found_among_many_that_share_a_label() {
    let protected = pod(1).labelled("app", "spark").labelled("job", "j49");
    let mut simulation = simulation(json!({"queue": "a", "asks": [plain(4)]}));
    for queue in ["root.a", "root.b"] {
        create(&mut simulation, Kind::Queue, "", queue, json!({"capacity": {"percent": 50}}));
    }
    for number in 10..50 {
        let selector = json!({"matchLabels": {"app": "spark", "job": format!("j{number}")}});
        create(
            &mut simulation,
            Kind::Budget,
            "default",
            &format!("b{number}"),
            json!({"minAvailable": 4, "selector": selector}),
        );
    }
    simulation.run_for(MINUTE);
    create(
        &mut simulation,
        Kind::Application,
        "default",
        "newer",
        json!({"queue": "a", "asks": [workers(4, protected, json!({}))]}),
    );
    simulation.run_for(MINUTE);
    create(&mut simulation, Kind::Application, "default", "owed", json!({"queue": "b", "asks": [plain(4)]}));
    simulation.run_for(MINUTE);
    assert_eq!(job_status(&simulation)["containers"]["running"], 0);
}
