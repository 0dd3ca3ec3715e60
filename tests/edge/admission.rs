use bobbin::engine::Kind;

use super::{kubectl, run};
use crate::support::*;

#[test]
fn a_container_is_charged_the_size_that_admission_gives_it() {
    let c = cluster(1);
    let limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {cpu: '2'}}]}}";
    run(&c, "kubectl", "create -f -", &format!("---\n{limits}")).unwrap();
    c.run(
        "job",
        "default",
        workers(4, pod(1).with(json!({"containers": [{"name": "a", "image": "a"}]})), json!({})),
    );
    c.ask("job-w", json!({"running": 2, "message": "~room for 2 cpu"}));
}

#[test]
fn a_full_namespace_quota_means_waiting_and_costs_nothing() {
    let c = cluster(1);
    kubectl(&c, "create quota small --hard=pods=2");
    kubectl(&c, "wait quota/small --for=jsonpath={.status.hard.pods}=2");
    c.run("job", "default", plain(4));
    let message = "The pod is forbidden: exceeded quota: small, requested: pods=1, limited: pods=2";
    c.ask("job-w", json!({"running": 2, "pending": 2, "reason": "PodRefused", "message": message}));
    kubectl(&c, "delete quota small");
    c.ask("job-w", json!({"running": 4, "retriesUsed": 0, "recentEndings": null, "reason": null}));
}

#[test]
fn another_pod_under_the_name_that_bobbin_would_use_is_left_alone() {
    let c = cluster(1);
    c.run("job", "default", workers(2, pod(1), json!({"maxRunning": 1})));
    let taken = c.running("job", "index=0").replace("-0-0", "-1-0");
    c.create(Kind::Pod, &taken, pod(1).0["spec"].clone());
    c.edit(Kind::Ask, "job-w", json!({"maxRunning": null}));
    assert_eq!(c.running("job", "index=1"), taken.replace("-1-0", "-1-1"));
    c.stays(|| assert!(c.get(Kind::Pod, &taken)["metadata"].get("deletionTimestamp").is_none()));
}

#[test]
fn pods_kept_for_their_logs_make_way_under_a_quota_that_counts_them() {
    let c = cluster(1);
    kubectl(&c, "create quota few --hard=count/pods=2");
    kubectl(&c, "wait quota/few --for=jsonpath={.status.used}");
    c.run("job", "default", workers(3, pod(1).ends("", "0"), json!({"maxRunning": 1})));
    c.application("job", json!({"phase": "Succeeded"}));
}

#[test]
fn a_size_that_admission_gave_is_learned_again_if_it_can_never_fit() {
    let c = cluster(1);
    let limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {cpu: '8'}}]}}";
    run(&c, "kubectl", "create -f -", &format!("---\n{limits}")).unwrap();
    c.run(
        "job",
        "default",
        workers(1, pod(1).with(json!({"containers": [{"name": "a", "image": "a"}]})), json!({})),
    );
    c.application("job", json!({"message": "~requests 8 cpu"}));
    kubectl(&c, "delete limitrange a");
    c.running("job", "index=0");
}
