//! With the real volume controllers. The tests play the provisioner.

use bobbin::engine::Kind;

use super::run;
use crate::support::*;

const DRIVER: &str = "csi.example.com";
const SELECTED: &str = "volume.kubernetes.io/selected-node";

fn apply(c: &Cluster, version: &str, kind: &str, name: &str, mut object: Value) {
    json_patch::merge(&mut object, &json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}}));
    run(c, "kubectl", "apply -f -", &object.to_string()).unwrap();
}

/// With a class that is named after the namespace, so that no other test's volumes suit it.
fn with_class(nodes: u32, provisioner: &str) -> Cluster {
    let c = cluster(nodes);
    let class = json!({"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"});
    apply(&c, "storage.k8s.io/v1", "StorageClass", &c.namespace(), class);
    c
}

fn terms(c: &Cluster, mode: &str) -> Value {
    json!({"storageClassName": c.namespace(), "accessModes": [mode], "resources": {"requests": {"storage": "2Gi"}}})
}

fn claim(c: &Cluster, name: &str, mode: &str) {
    apply(c, "v1", "PersistentVolumeClaim", name, json!({"spec": terms(c, mode)}));
}

fn volume(c: &Cluster, name: &str, node: &str, size: &str, claim: Value) {
    let (name, on) = (
        format!("{}-{name}", c.namespace()),
        json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}),
    );
    let reference = claim
        .get("metadata")
        .map(|meta| json!({"namespace": meta["namespace"], "name": meta["name"], "uid": meta["uid"]}));
    let spec = json!({
        "storageClassName": c.namespace(), "capacity": {"storage": size}, "claimRef": reference,
        "accessModes": claim["spec"].get("accessModes").unwrap_or(&json!(["ReadWriteOnce"])),
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on]}]}},
    });
    apply(c, "v1", "PersistentVolume", &name, json!({"spec": spec}));
}

fn selected_node(c: &Cluster, claim: &str) -> String {
    let look = || text(&c.get(Kind::Claim, claim)["metadata"]["annotations"][SELECTED]);
    c.until("a selected node", look, |node| !node.is_empty())
}

fn provision(c: &Cluster, claim: &str) -> String {
    let node = selected_node(c, claim);
    volume(c, claim, &node, "2Gi", c.get(Kind::Claim, claim));
    node
}

fn using(claim: &str, cpu: u32) -> Template {
    pod(cpu).with(json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]}))
}

#[test]
fn a_claim_is_annotated_and_awaited_and_another_node_is_chosen_if_the_provisioner_gives_up() {
    let c = with_class(2, DRIVER);
    c.pod("user", using("data", 1));
    c.waits("user", "AwaitingVolume", "The claim data does not exist.");
    claim(&c, "data", "ReadWriteOnce");
    let first = selected_node(&c, "data");
    c.waits("user", "AwaitingVolume", "is being bound");
    c.patch(Kind::Claim, "data", json!({"metadata": {"annotations": {SELECTED: null}}}));
    let second = provision(&c, "data");
    assert_ne!(second, first);
    assert_eq!(c.node_of("user"), second);
}

#[test]
fn a_claim_that_never_binds_delays_nobody_and_its_room_comes_back() {
    let c = with_class(1, DRIVER);
    c.configure(json!({"volumeTimeout": "1h"}));
    ["never", "late"].iter().for_each(|name| claim(&c, name, "ReadWriteOnce"));
    c.pod("stuck", using("never", 1));
    selected_node(&c, "never");
    c.run("others", "default", workers(100, pod(0).ends("", "0"), json!({})));
    c.application("others", json!({"phase": "Succeeded"}));
    c.edit(Kind::Config, "default", json!({"volumeTimeout": "8s"}));
    c.status(Kind::Config, "default", json!({"observedGeneration": 2}));
    c.pod("slow", using("late", 3));
    selected_node(&c, "late");
    c.pod("tardy", pod(3));
    c.waits("slow", "AwaitingVolume", "given back after the volumeTimeout of 8s");
    c.node_of("tardy");
}

#[test]
fn a_static_volume_decides_the_node_and_the_smallest_that_suits_is_taken() {
    let c = with_class(3, "kubernetes.io/no-provisioner");
    for (name, node, size) in [("tiny", "n1", "1Gi"), ("huge", "n3", "9Gi"), ("fit", "n3", "2Gi")] {
        volume(&c, name, node, size, Value::Null);
    }
    c.until(
        "the volumes",
        || c.list(Kind::Volume),
        |all| all.iter().all(|each| each["status"]["phase"] != "Pending"),
    );
    claim(&c, "data", "ReadWriteOnce");
    c.run("job", "default", workers(5, using("data", 1), json!({})));
    c.stays(|| c.runs_on("job", &[("n3", 4)]));
    assert!(text(&c.get(Kind::Claim, "data")["spec"]["volumeName"]).ends_with("-fit"));
}

#[test]
fn each_container_and_the_master_get_an_ephemeral_volume_even_across_a_restart() {
    let c = with_class(1, DRIVER);
    let scratch = json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": terms(&c, "ReadWriteOnce")}}});
    let template = || pod(1).with(json!({"volumes": [scratch]}));
    c.submit("job", json!({"master": {"template": template(), "maxAttempts": 1}, "asks": [workers(2, template(), json!({}))]}));
    c.application("job", json!({"reason": "AwaitingVolume", "message": "~is being bound"}));
    c.kill_operator();
    let provide = || {
        for claim in c.list(Kind::Claim).iter().filter(|claim| claim["spec"].get("volumeName").is_none()) {
            if let Some(node) = claim["metadata"]["annotations"][SELECTED].as_str() {
                volume(&c, &text(&claim["metadata"]["name"]), node, "2Gi", claim.clone());
            }
        }
        c.pods("job").len()
    };
    c.application("job", json!({"attempts": [{"turnedAway": 1}]}));
    c.until(3, provide, |bound| *bound == 3);
}

#[test]
fn an_attach_limit_counts_each_volume_once_and_a_volume_for_one_pod_has_one() {
    let c = with_class(1, DRIVER);
    let driver = json!({"name": DRIVER, "nodeID": "n1", "allocatable": {"count": 2}});
    apply(&c, "storage.k8s.io/v1", "CSINode", "n1", json!({"spec": {"drivers": [driver]}}));
    for (name, mode) in
        [("shared", "ReadWriteOnce"), ("sole", "ReadWriteOncePod"), ("third", "ReadWriteOnce")]
    {
        claim(&c, name, mode);
    }
    for name in ["shared", "sole"] {
        c.pod(name, using(name, 0));
        provision(&c, name);
        c.node_of(name);
    }
    ["shared", "sole", "third"].iter().for_each(|name| c.pod(&format!("{name}-again"), using(name, 0)));
    c.node_of("shared-again");
    c.stays(|| {
        c.waits("sole-again", "NoNodeFits", "ReadWriteOncePod");
        c.waits("third-again", "Unschedulable", "limit on attached volumes");
    });
    c.finish("sole", "0");
    c.node_of("sole-again");
    c.delete(Kind::CsiNode, "n1");
    selected_node(&c, "third");
}

#[test]
fn no_pod_of_a_gang_is_bound_until_all_have_their_volumes() {
    let c = with_class(2, DRIVER);
    claim(&c, "data", "ReadWriteOnce");
    c.pod("quick", pod(1).in_group("gang").annotated("bobbin.dev/min-count", "2"));
    c.pod("slow", using("data", 1).in_group("gang"));
    selected_node(&c, "data");
    c.waits("quick", "GangWait", "the volumes of the rest of its gang");
    c.patch(Kind::Claim, "data", json!({"metadata": {"annotations": {SELECTED: null}}}));
    selected_node(&c, "data");
    c.stays(|| assert!(c.get(Kind::Pod, "quick")["spec"].get("nodeName").is_none()));
    provision(&c, "data");
    ["quick", "slow"].iter().for_each(|name| drop(c.node_of(name)));
}

fn csi_node(c: &Cluster, node: &str, driver: &str, count: u32) {
    let driver = json!({"name": driver, "nodeID": node, "allocatable": {"count": count}});
    apply(c, "storage.k8s.io/v1", "CSINode", node, json!({"spec": {"drivers": [driver]}}));
}

#[test]
fn an_in_tree_class_counts_against_the_limit_of_its_csi_driver_and_a_new_limit_is_followed() {
    let c = with_class(1, "kubernetes.io/aws-ebs");
    csi_node(&c, "n1", "ebs.csi.aws.com", 0);
    claim(&c, "data", "ReadWriteOnce");
    c.pod("user", using("data", 1));
    c.waits("user", "Unschedulable", "limit on attached volumes");
    // Before 1.35 a limit cannot be edited, so the driver registers again.
    c.patch(Kind::CsiNode, "n1", json!({"spec": {"drivers": []}, "metadata": {"labels": {"again": "true"}}}));
    csi_node(&c, "n1", "ebs.csi.aws.com", 1);
    assert_eq!(selected_node(&c, "data"), "n1");
    c.delete(Kind::CsiNode, "n1");
}

#[test]
fn a_volume_is_provisioned_only_where_its_driver_reports_room() {
    let driver = "counting.example.com";
    let c = with_class(2, driver);
    apply(&c, "storage.k8s.io/v1", "CSIDriver", driver, json!({"spec": {"storageCapacity": true}}));
    let report = |node: &str, size: &str| {
        let topology = json!({"matchLabels": {"kubernetes.io/hostname": node}});
        let fields = json!({"storageClassName": c.namespace(), "nodeTopology": topology, "capacity": size});
        apply(&c, "storage.k8s.io/v1", "CSIStorageCapacity", node, fields);
    };
    ["n1", "n2"].iter().for_each(|node| report(node, "1Gi"));
    claim(&c, "data", "ReadWriteOnce");
    c.pod("user", using("data", 1));
    c.waits("user", "AwaitingVolume", "larger than the free storage of its class");
    report("n2", "2Gi");
    assert_eq!(provision(&c, "data"), "n2");
    assert_eq!(c.node_of("user"), "n2");
}
