//! What a crash or another scheduler can leave in a claim.

use bobbin::engine::Kind;

use crate::support::*;

/// As a scheduler does. The device is `node/name`.
pub fn allocate_by_hand(c: &Cluster, claim: &str, device: &str, pod: &str) {
    let (node, device) = device.split_once('/').unwrap();
    let result = json!({"request": "gpu", "driver": c.driver(), "pool": node, "device": device});
    let selector = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]});
    let consumer = json!({"resource": "pods", "name": pod, "uid": c.get(Kind::Pod, pod)["metadata"]["uid"]});
    c.patch(
        Kind::DeviceClaim,
        claim,
        json!({"metadata": {"finalizers": ["resource.kubernetes.io/delete-protection"]}}),
    );
    let allocation = json!({"devices": {"results": [result]}, "nodeSelector": selector});
    c.patch(
        Kind::DeviceClaim,
        claim,
        json!({"status": {"allocation": allocation, "reservedFor": [consumer]}}),
    );
}

#[test]
fn devices_that_a_leader_left_with_a_pod_that_cannot_run_go_to_another() {
    let c = cluster_with_gpus(1, 1);
    for (name, cpu) in [("huge", 9), ("small", 1)] {
        c.device_claim(name, json!({}));
        c.pod(name, pod(cpu).sharing(name));
    }
    allocate_by_hand(&c, "huge", "n1/gpu-0", "huge");
    assert_eq!(c.devices_of("small"), ["n1/gpu-0"]);
    c.allocates(1);
}

#[test]
fn a_pod_whose_claim_was_written_just_before_a_crash_is_bound() {
    let c = cluster_with_gpus(1, 1);
    c.device_claim("mine", json!({}));
    c.pod("user", pod(1).sharing("mine"));
    allocate_by_hand(&c, "mine", "n1/gpu-0", "user");
    assert_eq!(c.devices_of("user"), ["n1/gpu-0"]);
    c.stays(|| c.uses("root.default", GPUS, "1"));
}

#[test]
fn a_device_that_another_scheduler_gives_out_again_is_noticed() {
    let c = cluster_with_gpus(1, 1);
    ["ours", "theirs"].iter().for_each(|name| c.device_claim(name, json!({})));
    c.pod("ours", pod(1).sharing("ours"));
    c.node_of("ours");
    c.pod("theirs", pod(1).sharing("theirs").with(json!({"schedulerName": "default-scheduler"})));
    allocate_by_hand(&c, "theirs", "n1/gpu-0", "theirs");
    c.announces("DeviceClash", &format!("n1/gpu-0 has been given to the claim {}/ours too", c.namespace()));
}

#[test]
fn a_pod_that_is_not_bound_yet_gives_way_in_a_clash() {
    let c = cluster_with_gpus(1, 0);
    let slow = json!({"bindingConditions": ["Attached"], "bindingFailureConditions": ["Broken"]});
    c.devices("n1", json!({"nodeName": "n1", "devices": [device("slow", slow), device("spare", json!({}))]}));
    ["ours", "theirs"].iter().for_each(|name| c.device_claim(name, json!({})));
    c.pod("theirs", pod(1).sharing("theirs").with(json!({"schedulerName": "default-scheduler"})));
    c.pod("ours", pod(1).sharing("ours"));
    c.waits("ours", "AwaitingClaim", "n1/slow has yet to");
    allocate_by_hand(&c, "theirs", "n1/slow", "theirs");
    assert_eq!(c.devices_of("ours"), ["n1/spare"]);
}
