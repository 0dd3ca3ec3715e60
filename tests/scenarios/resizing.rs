use bobbin::engine::Kind;

use crate::support::*;

fn resize(c: &Cluster, ask: &str, sizes: &[(i64, &str)]) {
    let entries: Vec<Value> =
        sizes.iter().map(|(index, cpu)| json!({"index": index, "resources": {"cpu": cpu}})).collect();
    c.edit(Kind::Ask, ask, json!({"resize": entries}));
}

fn resize_master(c: &Cluster, cpu: &str) {
    c.edit(Kind::Application, "job", json!({"master": {"resize": {"cpu": cpu}}}));
}

#[track_caller]
fn has_size(c: &Cluster, pod: &str, cpu: &str) {
    let size =
        || c.get(Kind::Pod, pod)["status"]["containerStatuses"][0]["resources"]["requests"]["cpu"].clone();
    c.until(cpu, size, |size| size == cpu);
}

#[track_caller]
fn books(c: &Cluster, queue: &str, used: &str, pending: &str) {
    c.status(
        Kind::Queue,
        queue,
        json!({"partitions": [{"used": {"cpu": used}, "pending": {"cpu": pending}}]}),
    );
}

fn node_of(c: &Cluster, cpu: &str) {
    c.patch(Kind::Node, "n1", json!({"status": {"capacity": {"cpu": cpu}, "allocatable": {"cpu": cpu}}}));
}

#[test]
fn c26_each_faulty_request_gets_its_own_error_and_leaves_the_others_alone() {
    let c = cluster(1);
    node_of(&c, "12");
    c.configure(json!({"allocation": {"maximum": {"cpu": "4"}}}));
    c.run("job", "default", plain(4));
    let pods = [0, 1, 2, 3].map(|index| c.running("job", &format!("index={index}")));
    resize(&c, "job-w", &[(0, "2"), (1, "-1m"), (2, "4001m"), (3, "2"), (3, "500m"), (4, "2"), (-1, "2")]);
    let errors = [
        (1, "RESOURCE_OUTSIDE_ALLOWED_RANGE"),
        (2, "RESOURCE_OUTSIDE_ALLOWED_RANGE"),
        (3, "UPDATE_OUTSTANDING_ERROR"),
        (4, "INVALID_CONTAINER_ID"),
        (-1, "INVALID_CONTAINER_ID"),
    ];
    c.ask(
        "job-w",
        json!({"updateErrors": errors.map(|(index, reason)| json!({"index": index, "reason": reason}))}),
    );
    c.stays(|| pods.iter().zip(["2", "1", "1", "2"]).for_each(|(pod, cpu)| has_size(&c, pod, cpu)));
    resize(&c, "job-w", &[]);
    c.ask("job-w", json!({"updateErrors": null}));
}

#[test]
fn c27_a_master_grows_and_shrinks_in_place_and_its_queue_is_charged_for_that() {
    let c = cluster(1);
    c.submit("job", json!({"master": {"template": pod(1)}}));
    let master = c.running("job", "role=master");
    for cpu in ["3", "1"] {
        resize_master(&c, cpu);
        has_size(&c, &master, cpu);
        books(&c, "root.default", cpu, "0");
    }
    resize_master(&c, "-1");
    let error = json!({"field": "spec.master.resize", "reason": "RESOURCE_OUTSIDE_ALLOWED_RANGE"});
    c.application("job", json!({"updateErrors": [error], "attempts": [{"exitStatus": null}]}));
}

#[test]
fn c27_growth_waits_for_room_on_its_node_and_holds_that_room() {
    let c = cluster(1);
    node_of(&c, "8");
    c.submit("job", json!({"master": {"template": pod(1)}, "asks": [workers(1, pod(2), json!({}))]}));
    c.running("job", "index=0");
    resize_master(&c, "7");
    c.application(
        "job",
        json!({"reason": "NoNodeFits", "message": "The master waits to grow. Its node has no room."}),
    );
    books(&c, "root.default", "3", "6");
    c.run("late", "default", plain(2));
    c.stays(|| c.application("late", json!({"message": "~is held for a larger"})));
    c.edit(Kind::Ask, "job-w", json!({"release": [0]}));
    has_size(&c, &c.running("job", "role=master"), "7");
    c.settles("late", 1, "NoNodeFits");
}

#[test]
fn c27_growth_that_can_never_fit_beside_the_master_holds_nothing() {
    let c = cluster(1);
    node_of(&c, "8");
    c.submit("job", json!({"master": {"template": pod(1)}, "asks": [workers(1, pod(2), json!({}))]}));
    c.running("job", "index=0");
    resize(&c, "job-w", &[(0, "8")]);
    books(&c, "root.default", "3", "6");
    c.run("late", "default", plain(5));
    c.settles("late", 5, "");
}

#[test]
fn growth_obeys_the_queues_maximum_and_the_users_limit() {
    let c = cluster(1);
    c.queue("root.a", json!({"capacity": {"percent": 25}, "maxCapacity": {"resources": {"cpu": "2"}}, "userLimit": {"factor": 1}}));
    c.run("job", "a", plain(2));
    let pod = c.running("job", "index=1");
    resize(&c, "job-w", &[(1, "2")]);
    c.stays(|| c.ask("job-w", json!({"reason": "QueueLimit", "message": "~Container 1 waits to grow. root.a is at its maximum of 2 cpu"})));
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": null}));
    c.stays(|| c.ask("job-w", json!({"reason": "UserLimit"})));
    c.edit(Kind::Queue, "root.a", json!({"userLimit": null}));
    has_size(&c, &pod, "2");
}

#[test]
fn a_shrink_frees_room_only_once_it_takes_effect() {
    let c = cluster(1);
    c.run("job", "default", workers(1, pod(4).pretends("resize-for", "1h"), json!({})));
    let pod = c.running("job", "index=0");
    resize(&c, "job-w", &[(0, "1")]);
    let wanted = || c.get(Kind::Pod, &pod)["spec"]["containers"][0]["resources"]["requests"]["cpu"].clone();
    c.until("the patch", wanted, |cpu| cpu == "1");
    c.run("next", "default", plain(3));
    c.stays(|| c.settles("next", 0, "NoNodeFits"));
    c.patch(Kind::Pod, &pod, json!({"metadata": {"annotations": {"sandbox.bobbin.dev/resize-for": "0s"}}}));
    c.settles("next", 3, "");
}

#[test]
fn memory_can_grow_on_a_cordoned_node_that_has_no_cpu_or_pod_slot_left() {
    let c = cluster(1);
    c.patch(Kind::Node, "n1", json!({"status": {"allocatable": {"pods": "1"}}}));
    c.run("job", "default", workers(1, pod(4), json!({})));
    c.running("job", "index=0");
    c.edit(Kind::Node, "n1", json!({"unschedulable": true}));
    c.edit(Kind::Ask, "job-w", json!({"resize": [{"index": 0, "resources": {"memory": "1Gi"}}]}));
    c.status(Kind::Queue, "root.default", json!({"partitions": [{"used": {"cpu": "4", "memory": "1Gi"}}]}));
}

#[test]
fn what_kubernetes_cannot_do_is_said_plainly() {
    let c = cluster(1);
    c.run("job", "default", plain(2));
    ["index=0", "index=1"].iter().for_each(|index| drop(c.running("job", index)));
    let entries =
        json!([{"index": 0, "resources": {"example.com/gpu": 1}}, {"index": 1, "resources": {"cpu": 5}}]);
    c.edit(Kind::Ask, "job-w", json!({"resize": entries}));
    let errors = ["~but not example.com/gpu", "Its node, n1, has only 4 cpu."];
    c.ask("job-w", json!({"updateErrors": errors.map(|message| json!({"reason": "RESIZE_NOT_POSSIBLE", "message": message}))}));
}
