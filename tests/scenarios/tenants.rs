use bobbin::engine::Kind;

use crate::support::*;

#[track_caller]
fn uses(c: &Cluster, queue: &str, cpu: &str) {
    c.status(Kind::Queue, queue, json!({"partitions": [{"used": {"cpu": cpu}}]}));
}

fn on_n1(template: Template) -> Template {
    template.with(json!({"nodeName": "n1"}))
}

#[test]
fn a_pod_with_a_containers_labels_is_neither_charged_as_it_nor_deleted_with_it() {
    let c = cluster(1);
    let labels =
        [("application", "job"), ("ask", "job-w"), ("index", "0"), ("role", "worker"), ("attempt", "1")];
    let forged = labels
        .iter()
        .fold(on_n1(pod(2)), |pod, (key, value)| pod.labelled(&format!("bobbin.dev/{key}"), value));
    c.pod("theirs", forged.clone().with(json!({"schedulerName": "default-scheduler"})));
    c.pod("ours", forged.with(json!({"containers": pod(1).0["spec"]["containers"]})));
    c.run("job", "default", plain(1));
    c.settles("job", 1, "");
    uses(&c, "root.default", "1");
    ["theirs", "ours"].iter().for_each(|name| drop(c.status(Kind::Pod, name, json!({"phase": "Running"}))));
    c.edit(Kind::Application, "job", json!({"kill": true}));
    uses(&c, "root.default", "0");
    c.stays(|| {
        for pod in ["theirs", "ours"].map(|name| c.get(Kind::Pod, name)) {
            assert!(
                shows(
                    &pod,
                    &json!({"metadata": {"deletionTimestamp": null}, "status": {"phase": "Running"}})
                ),
                "{pod}"
            );
        }
    });
}

#[test]
fn a_templates_labels_and_owners_cannot_charge_another_queue() {
    let c = cluster(2);
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "2"}}}));
    c.queue("root.b", json!({}));
    c.run("victim", "b", plain(1));
    c.settles("victim", 1, "");
    let mut forged = pod(1).in_queue("root.b").in_group("victim").labelled("bobbin.dev/ask", "victim-w");
    forged.0["metadata"]["ownerReferences"] = c.made("victim", 1)[0]["metadata"]["ownerReferences"].clone();
    c.run("forger", "a", workers(5, forged, json!({})));
    c.stays(|| {
        c.settles("forger", 2, "QueueLimit");
        uses(&c, "root.b", "1");
    });
}

#[test]
fn a_template_cannot_go_round_the_scheduler() {
    let c = cluster(1);
    for (name, field, value) in [("pinned", "nodeName", "n1"), ("foreign", "schedulerName", "other")] {
        c.run(name, "default", workers(1, pod(1).with(json!({field: value})), json!({})));
        c.application(name, json!({"reason": "Unsupported", "message": format!("~{field}")}));
    }
    c.stays(|| c.has_none(Kind::Pod));
}

#[test]
fn a_pod_that_comes_with_its_node_cannot_charge_a_queue_that_it_may_not_use() {
    let c = cluster(2);
    c.queue("root.private", json!({"access": {"namespaces": ["owners"]}}));
    c.queue("root.open", json!({}));
    c.pod("lone", on_n1(pod(1).in_queue("root.private")));
    c.pod("member", on_n1(pod(1).in_queue("root.private").in_group("group")));
    c.application("group", json!({"reason": "AccessDenied"}));
    c.kill_operator();
    c.run("job", "open", plain(1));
    c.status(Kind::Queue, "root", json!({"partitions": [{"used": {"cpu": "3"}}]}));
    c.stays(|| {
        uses(&c, "root.open", "1");
        uses(&c, "root.private", "0");
    });
}

#[test]
fn a_queue_that_is_deleted_and_made_again_gets_its_containers_back_and_stops_no_other() {
    let c = cluster(2);
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("old", "root.a", plain(2));
    c.settles("old", 2, "");
    c.delete(Kind::Queue, "root.a");
    c.application("old", json!({"reason": "QueueNotFound"}));
    c.run("new", "root.a", plain(2));
    c.run("other", "root.b", plain(2));
    c.settles("new", 0, "QueueNotFound");
    c.settles("other", 2, "");
    c.queue("root.a", json!({"maxCapacity": {"resources": {"cpu": "3"}}}));
    c.stays(|| {
        c.settles("new", 1, "QueueLimit");
        uses(&c, "root.a", "3");
    });
}

#[test]
fn a_master_cannot_wear_a_workers_labels() {
    let c = cluster(1);
    let template = pod(1).labelled("bobbin.dev/ask", "victim-w").labelled("bobbin.dev/index", "0");
    c.submit("job", json!({"master": {"template": template}}));
    let master = c.get(Kind::Pod, &c.running("job", "role=master"));
    assert_eq!([label(&master, "ask"), label(&master, "index")], ["", ""]);
}

#[test]
fn a_pod_with_a_time_in_the_far_future_is_still_charged_and_stops_nobody() {
    let c = cluster(1);
    c.occupy("n1", 1);
    c.status(Kind::Pod, "on-n1", json!({"phase": "Running"}));
    let condition = json!({"type": "Odd", "status": "True", "lastTransitionTime": "9999-12-31T23:59:59Z"});
    c.patch(Kind::Pod, "on-n1", json!({"status": {"conditions": [condition]}}));
    c.kill_operator();
    c.run("job", "default", plain(4));
    c.stays(|| c.settles("job", 3, "NoNodeFits"));
    c.made("job", 3);
    assert!(c.get(Kind::Pod, "on-n1").to_string().contains("9999-12-31"));
}

#[test]
fn a_pod_past_a_limit_on_its_rules_is_refused_with_that_limit_and_one_at_the_limit_runs() {
    let c = cluster(1);
    let tolerating = |count: u32| {
        let each = (0..count).map(|at| json!({"key": format!("k{at}"), "operator": "Exists"}));
        // A toleration of every taint keeps the API server from adding its own.
        pod(1)
            .with(json!({"tolerations": Vec::from_iter(each.skip(1).chain([json!({"operator": "Exists"})]))}))
    };
    c.run("at", "default", workers(1, tolerating(128), json!({})));
    c.run("past", "default", workers(1, tolerating(129), json!({})));
    c.pod("plain", tolerating(129));
    c.settles("at", 1, "");
    c.application(
        "past",
        json!({"reason": "PodRefused", "message": "~129 tolerations, and the most is 128"}),
    );
    c.waits("plain", "PodRefused", "129 tolerations, and the most is 128");
}

/// Two nodes in one rack, and queues a and b with half each. Tiny pods of a's keep all others out of their node or rack.
fn repelled_by(count: u32, topology: &str) -> Cluster {
    let c = cluster(0);
    c.rack("r", 2);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({"capacity": {"percent": 50}})));
    c.run("shy", "a", workers(count, repelling_all(topology), json!({})));
    c.settles("shy", count, "");
    c
}

#[test]
fn a_guarantee_takes_back_the_nodes_that_a_borrowers_anti_affinity_closes() {
    let c = repelled_by(2, "kubernetes.io/hostname");
    c.run("owed", "b", plain(4));
    c.stays(|| {
        c.settles("owed", 4, "");
        c.settles("shy", 1, "NoNodeFits")
    });
}

#[test]
fn a_guaranteed_gang_takes_back_a_rack_that_one_borrowers_anti_affinity_closes() {
    let c = repelled_by(1, RACK);
    c.run("owed", "b", workers(4, pod(1), json!({"minCount": 4})));
    c.stays(|| {
        c.settles("owed", 4, "");
        c.settles("shy", 0, "NoNodeFits")
    });
}

#[test]
fn anti_affinity_that_closes_no_more_than_its_queues_guarantee_is_left_alone() {
    let c = repelled_by(1, "kubernetes.io/hostname");
    c.run("more", "b", plain(6));
    c.stays(|| {
        c.settles("more", 4, "NoNodeFits");
        c.ask("shy-w", json!({"running": 1, "recentEndings": null}))
    });
}

#[test]
fn two_queues_whose_pods_repel_each_other_do_not_evict_one_another_for_it() {
    let c = repelled_by(1, RACK);
    c.run("second", "b", workers(1, repelling_all(RACK), json!({})));
    c.stays(|| {
        c.settles("second", 0, "NoNodeFits");
        c.ask("shy-w", json!({"running": 1, "recentEndings": null}))
    });
}

#[test]
fn a_node_whose_taint_was_added_in_the_far_future_is_still_used() {
    let c = cluster(1);
    let taint = json!({"key": "odd", "effect": "PreferNoSchedule", "timeAdded": "9999-12-31T23:59:59Z"});
    c.patch(Kind::Node, "n1", json!({"spec": {"taints": [taint]}}));
    c.kill_operator();
    c.run("job", "default", plain(1));
    c.settles("job", 1, "");
}
