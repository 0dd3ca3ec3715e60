use bobbin::engine::Kind;

use crate::support::*;

/// Racks a, b and so on, of so many nodes each.
fn racks(sizes: &[u32]) -> Cluster {
    let c = cluster(0);
    sizes.iter().zip('a'..).for_each(|(nodes, name)| c.rack(&name.to_string(), *nodes));
    c
}

/// Of whole nodes.
fn gang(count: u32, rule: &str) -> Value {
    workers(count, pod(4), json!({"minCount": count, "topology": {rule: RACK}}))
}

/// Waits for the application's pods to be in these racks, a letter for each pod.
#[track_caller]
fn runs_in(c: &Cluster, application: &str, expected: &str) {
    let racks = || c.nodes_of(application).iter().map(|(node, pods)| node[..1].repeat(*pods)).collect();
    c.until(expected, racks, |racks: &String| racks == expected);
}

#[test]
fn a_gang_takes_the_tightest_rack_that_holds_it() {
    let c = racks(&[1, 3, 2]);
    c.run("job", "default", gang(2, "required"));
    runs_in(&c, "job", "cc");
}

#[test]
fn gangs_that_relax_to_a_rack_fill_one_before_they_break_another() {
    let c = racks(&[4, 4]);
    for name in ["one", "two"] {
        c.run(name, "default", workers(2, pod(4), json!({"minCount": 2, "locality": {"relax": "Rack"}})));
        runs_in(&c, name, "aa");
    }
}

#[test]
fn a_preference_takes_one_rack_if_it_can_and_otherwise_as_few_as_it_can() {
    let c = racks(&[1, 1, 3, 2, 2]);
    c.run("one", "default", gang(2, "preferred"));
    runs_in(&c, "one", "dd");
    c.run("two", "default", gang(5, "preferred"));
    runs_in(&c, "two", "cccee");
}

#[test]
fn any_label_will_do_and_a_preference_works_within_a_requirement() {
    let c = cluster(0);
    for (node, block, shelf) in [
        ("a1", "x", "1"),
        ("a2", "x", "1"),
        ("b1", "y", "2"),
        ("b2", "y", "3"),
        ("b3", "y", "3"),
        ("b4", "y", "3"),
    ] {
        c.node(node, &[("block", block), ("shelf", shelf)]);
    }
    c.run(
        "job",
        "default",
        workers(3, pod(4), json!({"topology": {"required": "block", "preferred": "shelf"}})),
    );
    c.runs_on("job", &[("b2", 1), ("b3", 1), ("b4", 1)]);
}

#[test]
fn an_applications_master_goes_to_a_rack_that_its_asks_can_share() {
    let c = racks(&[1, 3]);
    let spec = json!({"master": {"template": pod(4)}, "topology": {"required": RACK}});
    c.run_with("job", "default", workers(2, pod(4), json!({})), spec);
    runs_in(&c, "job", "bbb");
}

#[test]
fn plain_pods_ask_for_a_rack_with_bobbins_annotations_or_kueues() {
    let c = racks(&[1, 2, 2, 2, 2, 1]);
    let annotations = [
        "bobbin.dev/topology-required",
        "bobbin.dev/topology-preferred",
        "kueue.x-k8s.io/podset-required-topology",
        "kueue.x-k8s.io/podset-preferred-topology",
    ];
    for (annotation, rack) in annotations.into_iter().zip(["b", "c", "d", "e"]) {
        let member = pod(4).in_group(rack).annotated("bobbin.dev/min-count", "2").annotated(annotation, RACK);
        (0..2).for_each(|at| c.pod(&format!("{rack}-{at}"), member.clone()));
        runs_in(&c, rack, &rack.repeat(2));
    }
}

#[test]
fn a_replacement_waits_for_its_fellows_rack_even_after_a_restart() {
    let c = racks(&[2, 3]);
    c.run("job", "default", workers(2, pod(4), json!({"topology": {"required": RACK}})));
    runs_in(&c, "job", "aa");
    let lost = c.running("job", "index=1");
    c.kill_operator();
    ["a1", "a2"].iter().for_each(|node| c.edit(Kind::Node, node, json!({"unschedulable": true})));
    c.drain(&lost);
    c.stays(|| {
        c.application("job", json!({"reason": "NoNodeFits", "message": format!("~a node with {RACK}=a")}))
    });
    ["a1", "a2"].iter().for_each(|node| c.edit(Kind::Node, node, json!({"unschedulable": false})));
    runs_in(&c, "job", "aa");
}

#[test]
fn a_gang_that_waits_names_the_closest_rack_and_holds_room_only_there() {
    let c = racks(&[2, 1]);
    c.run("old", "default", workers(1, pod(3), json!({"locality": {"nodes": [{"name": "a1", "count": 1}]}})));
    c.runs_on("old", &[("a1", 1)]);
    c.run("job", "default", gang(2, "required"));
    let closest = format!("~The closest is {RACK}=a, which lacks room for 1 of them: 4 cpu");
    c.application("job", json!({"reason": "GangWait", "message": closest}));
    c.run("later", "default", plain(6));
    c.stays(|| c.runs_on("later", &[("b1", 4)]));
    c.delete(Kind::Application, "old");
    runs_in(&c, "job", "aa");
}

#[test]
fn a_gang_preempts_within_one_rack() {
    let c = racks(&[2, 2]);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("borrower", "a", workers(4, pod(4), json!({})));
    c.settles("borrower", 4, "");
    c.run("owner", "b", gang(2, "required"));
    c.settles("owner", 2, "");
    c.made("owner", 2);
    assert!(["a1a2", "b1b2"].contains(&&*c.nodes_of("owner").into_keys().collect::<String>()));
    assert_eq!(c.get(Kind::Ask, "borrower-w")["status"]["recentEndings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_label_that_no_node_has_and_a_gang_that_no_rack_could_hold_each_say_so() {
    let c = racks(&[2, 2]);
    c.run("typo", "default", workers(2, pod(1), json!({"minCount": 2, "topology": {"required": "rak"}})));
    c.pod("lone", pod(1).annotated("bobbin.dev/topology-required", "rak"));
    c.run("wide", "default", gang(3, "required"));
    c.application(
        "typo",
        json!({"message": "~requires the label rak, and no node that it may use has that label"}),
    );
    c.waits("lone", "NoNodeFits", "requires the label rak");
    c.application(
        "wide",
        json!({"message": format!("~could not hold 3 such containers with one value of {RACK}")}),
    );
}

#[test]
fn a_gang_does_not_tie_its_application_to_a_rack_that_its_other_gang_could_never_use() {
    let c = racks(&[1, 3]);
    c.run("busy", "default", gang(3, "required"));
    runs_in(&c, "busy", "bbb");
    let asks = [("v", 1), ("w", 2)]
        .map(|(name, count)| workers(count, pod(4), json!({"name": name, "minCount": count})));
    c.submit("job", json!({"topology": {"required": RACK}, "asks": asks}));
    c.stays(|| runs_in(&c, "job", ""));
    c.delete(Kind::Application, "busy");
    runs_in(&c, "job", "bbb");
}

#[test]
fn a_master_whose_workers_are_yet_to_come_takes_the_roomiest_rack() {
    let c = racks(&[1, 3, 2]);
    c.pod("driver", spark("job", "driver", pod(1)).annotated("bobbin.dev/topology-required", RACK));
    assert!(c.node_of("driver").starts_with('b'));
}

#[test]
fn work_with_no_gpu_leaves_the_cpu_beside_idle_gpus_even_in_a_tighter_rack() {
    let c = racks(&[1, 2]);
    c.patch(Kind::Node, "a1", json!({"status": {"allocatable": {"example.com/gpu": "1"}}}));
    c.occupy("a1", 1);
    c.run("lone", "default", plain(1));
    c.run("close", "default", workers(2, pod(1), json!({"minCount": 2, "topology": {"preferred": RACK}})));
    runs_in(&c, "lone", "b");
    runs_in(&c, "close", "bb");
}
