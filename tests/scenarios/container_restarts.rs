//! Containers of one pod that end, restart or start late, each on its own.

use bobbin::engine::Kind;

use crate::support::*;

/// One node, all of which the plain pod `borrower` of queue a has.
fn lent_to(borrower: Template) -> Cluster {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    c.queue("root.a", json!({"capacity": {"weight": 0}}));
    c.queue("root.b", json!({}));
    c.pod("borrower", borrower.in_queue("a"));
    c
}

/// Its second container, `proxy`, exits with 1 on its first run.
fn with_crashing_proxy(mut template: Template) -> Template {
    template.0["spec"]["containers"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "proxy", "image": "busybox:1"}));
    template.ends("container=proxy,restarts=0", "1")
}

#[test]
fn a_plain_pod_can_be_preempted_after_one_of_its_containers_has_crashed() {
    let c = lent_to(with_crashing_proxy(pod(4)).with(json!({"restartPolicy": "Always"})));
    let restarted = [0, 1].map(|count| json!({"restartCount": count, "state": {"running": {}}}));
    c.status(Kind::Pod, "borrower", json!({"containerStatuses": restarted}));
    c.pod("owner", pod(2).in_queue("b"));
    c.node_of("owner");
}

#[test]
fn a_plain_pod_can_be_preempted_while_it_runs_on_without_a_container_that_failed_for_good() {
    let c = lent_to(with_crashing_proxy(pod(4)));
    let states = [json!({"state": {"running": {}}}), json!({"state": {"terminated": {"exitCode": 1}}})];
    c.status(Kind::Pod, "borrower", json!({"phase": "Running", "containerStatuses": states}));
    c.pod("owner", pod(2).in_queue("b"));
    c.node_of("owner");
}

#[test]
fn a_plain_pod_can_be_preempted_after_its_images_name_has_been_corrected() {
    let mut mistyped = pod(4).pretends("exit", "image=Busybox:InvalidImageName");
    mistyped.0["spec"]["containers"][0]["image"] = "Busybox".into();
    let c = lent_to(mistyped);
    let waiting = json!({"state": {"waiting": {"reason": "InvalidImageName"}}});
    c.status(Kind::Pod, "borrower", json!({"containerStatuses": [waiting]}));
    let mut containers = c.get(Kind::Pod, "borrower")["spec"]["containers"].take();
    containers[0]["image"] = "busybox:1".into();
    c.edit(Kind::Pod, "borrower", json!({"containers": containers}));
    c.status(Kind::Pod, "borrower", json!({"phase": "Running"}));
    c.pod("owner", pod(2).in_queue("b"));
    c.node_of("owner");
}
