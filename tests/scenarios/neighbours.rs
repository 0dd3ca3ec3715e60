use bobbin::engine::Kind;

use crate::support::*;

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

fn term(app: &str, topology: &str) -> Value {
    json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology})
}

fn requires(kind: &str, app: &str, topology: &str) -> Value {
    json!({"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, topology)]}}})
}

fn of(app: &str) -> Template {
    pod(1).labelled("app", app)
}

fn ask(count: u32, template: Template) -> Value {
    workers(count, template, json!({}))
}

#[test]
fn anti_affinity_keeps_containers_apart_and_the_next_goes_where_one_has_ended() {
    let c = cluster(2);
    c.run("job", "default", ask(3, of("db").with(requires("podAntiAffinity", "db", HOST))));
    c.application(
        "job",
        json!({"reason": "NoNodeFits", "message": "~ruled out by its or another pod's anti-affinity"}),
    );
    c.finish(&c.running("job", "index=0"), "0");
    c.running("job", "index=2");
    c.stays(|| c.runs_on("job", &[("n1", 1), ("n2", 1)]));
}

#[test]
fn a_running_pods_anti_affinity_binds_only_the_pods_that_it_names_and_only_while_it_runs() {
    let c = cluster(0);
    c.rack("a", 2);
    c.pod(
        "shy",
        pod(4)
            .with(requires("podAntiAffinity", "loud", ZONE))
            .with(json!({"nodeName": "a1", "schedulerName": null})),
    );
    c.run("a-loud", "default", ask(1, of("loud")));
    c.run("b-quiet", "default", ask(1, of("quiet")));
    c.settles("b-quiet", 1, "");
    c.stays(|| c.settles("a-loud", 0, "NoNodeFits"));
    c.finish("shy", "0");
    c.settles("a-loud", 1, "");
}

#[test]
fn affinity_waits_for_its_company_but_the_first_of_a_kind_may_go_anywhere() {
    let c = cluster(0);
    ["a", "b"].iter().for_each(|rack| c.rack(rack, 1));
    c.pod("follower", pod(1).with(requires("podAffinity", "db", ZONE)));
    c.stays(|| c.waits("follower", "NoNodeFits", "ruled out by its pod affinity"));
    c.pod("db", of("db").with(json!({"nodeSelector": {ZONE: "b"}})));
    assert_eq!(c.node_of("follower"), "b1");
    c.run("flock", "default", ask(9, of("bird").with(requires("podAffinity", "bird", ZONE))));
    let status = c.application("flock", json!({"message": "~its pod affinity"}));
    c.made("flock", status["containers"]["running"].as_u64().unwrap() as usize);
    assert_eq!(c.nodes_of("flock").len(), 1);
}

#[test]
fn a_spread_holds_within_a_gang_and_stops_at_its_skew() {
    let c = cluster(0);
    c.rack("a", 3);
    c.rack("b", 1);
    let mut spread = term("web", ZONE);
    (spread["maxSkew"], spread["whenUnsatisfiable"]) = (json!(1), json!("DoNotSchedule"));
    let template = of("web").with(json!({"topologySpreadConstraints": [spread]}));
    c.run("job", "default", workers(16, template, json!({"minCount": 6})));
    c.stays(|| {
        c.application("job", json!({"containers": {"running": 9}, "message": "~its topology spread"}));
        c.runs_on("job", &[("a1", 4), ("a2", 1), ("b1", 4)]);
    });
}

#[test]
fn a_host_port_is_taken_once_on_each_node_and_a_gang_that_needs_more_can_never_fit() {
    let c = cluster(2);
    let port = |number| {
        let container =
            json!({"name": "main", "image": "x", "ports": [{"containerPort": 80, "hostPort": number}]});
        pod(0).with(json!({"containers": [container]}))
    };
    c.run("job", "default", ask(3, port(80)));
    c.run("gang", "default", workers(3, port(81), json!({"minCount": 3})));
    c.stays(|| {
        c.application("job", json!({"containers": {"running": 2}, "message": "~a host port in use"}));
        c.application("gang", json!({"reason": "GangWait", "message": "~can never fit"}));
    });
}

#[test]
fn preferences_and_discouraging_taints_steer_but_never_stop() {
    let c = cluster(3);
    c.edit(Kind::Node, "n1", json!({"taints": [{"key": "old", "effect": "PreferNoSchedule"}]}));
    let wish = |kind: &str, wish: Value| json!({"affinity": {kind: {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}}});
    let n3 = json!({"matchExpressions": [{"key": HOST, "operator": "In", "values": ["n3"]}]});
    c.pod("picky", of("picky").with(wish("nodeAffinity", json!({"weight": 1, "preference": n3}))));
    assert_eq!(c.node_of("picky"), "n3");
    c.pod(
        "aloof",
        pod(1).with(wish("podAntiAffinity", json!({"weight": 1, "podAffinityTerm": term("picky", HOST)}))),
    );
    assert_eq!(c.node_of("aloof"), "n2");
    c.run("job", "default", plain(7));
    c.runs_on("job", &[("n1", 1), ("n2", 3), ("n3", 3)]);
}

#[test]
fn a_preemptor_that_is_anti_affine_to_its_only_victim_evicts_it_waits_and_is_placed() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    c.queue("root.a", json!({"capacity": {"weight": 0}}));
    c.queue("root.b", json!({}));
    c.run("a-victim", "a", ask(1, of("victim").pretends("stop-for", "1s")));
    c.run("b-bystander", "a", plain(1));
    ["a-victim", "b-bystander"].iter().for_each(|name| drop(c.running(name, "index=0")));
    c.run("owner", "b", ask(1, pod(1).with(requires("podAntiAffinity", "victim", HOST))));
    c.running("owner", "index=0");
    c.stays(|| {
        assert!(c.nodes_of("a-victim").is_empty());
        c.ask("b-bystander-w", json!({"running": 1, "recentEndings": null}));
    });
}

#[test]
fn a_gated_template_holds_nothing_until_each_pod_is_let_through() {
    let c = cluster(2);
    c.run("job", "default", ask(2, pod(4).with(json!({"schedulingGates": [{"name": "example.com/wait"}]}))));
    c.application("job", json!({"reason": "SchedulingGated", "containers": {"pending": 2}}));
    let pods = c.until("its pods", || c.list(Kind::Pod), |pods| pods.len() == 2);
    c.stays(|| c.status(Kind::Queue, "root.default", json!({"partitions": [{"used": {"cpu": "0"}}]})));
    c.kill_operator();
    let first = text(&pods[0]["metadata"]["name"]);
    c.edit(Kind::Pod, &first, json!({"schedulingGates": null, "nodeSelector": {HOST: "n2"}}));
    assert_eq!(c.node_of(&first), "n2");
    c.settles("job", 1, "SchedulingGated");
}

#[test]
fn room_is_left_for_another_schedulers_pinned_pod_only_if_that_scheduler_says_that_it_lacks_room() {
    let c = cluster(1);
    let terms = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}]}]});
    let pinned = json!({"schedulerName": "another", "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}});
    let verdicts = [
        ("daemon", 1, "1 Insufficient cpu"),
        ("hopeless", 5, "1 Insufficient cpu"),
        ("barred", 1, "1 node(s) had untolerated taint"),
    ];
    for (name, cpu, message) in verdicts {
        c.pod(name, pod(cpu).with(pinned.clone()));
        let condition =
            json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
        c.patch(Kind::Pod, name, json!({"status": {"conditions": [condition]}}));
    }
    c.pod("unheard-of", pod(2).with(pinned));
    c.run("job", "default", plain(4));
    c.stays(|| c.settles("job", 3, "NoNodeFits"));
}
