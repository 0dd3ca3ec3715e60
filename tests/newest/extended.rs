//! Extended resources that a device class backs.

use bobbin::engine::Kind;

use crate::support::*;

const ACCELERATOR: &str = "example.com/accelerator";

fn backed(nodes: u32, each: u32) -> Cluster {
    let c = cluster_with_gpus(nodes, each);
    c.edit(Kind::DeviceClass, "gpu", json!({"extendedResourceName": ACCELERATOR}));
    c
}

#[test]
fn a_request_for_an_extended_resource_gets_a_claim_that_the_pod_names() {
    let c = backed(1, 3);
    c.run("job", "default", workers(2, pod(1).needs(ACCELERATOR, 2), json!({})));
    c.settles("job", 1, "NoNodeFits");
    let name = c.running("job", "index=0");
    assert_eq!(c.devices_of(&name), ["n1/gpu-0", "n1/gpu-1"]);
    let claim = c.claim_of(&name);
    let mapping = json!({"containerName": "main", "resourceName": ACCELERATOR, "requestName": claim["spec"]["devices"]["requests"][0]["name"]});
    c.status(Kind::Pod, &name, json!({"extendedResourceClaimStatus": {"resourceClaimName": claim["metadata"]["name"], "requestMappings": [mapping]}}));
    c.uses("root.default", ACCELERATOR, "2");
    c.delete(Kind::Application, "job");
    c.has_none(Kind::DeviceClaim);
}

#[test]
fn a_node_with_a_device_plug_in_needs_no_claim() {
    let c = backed(1, 1);
    c.node_of_size("plugged", json!({ACCELERATOR: "1"}));
    c.devices("plugged", json!({"nodeName": "plugged", "devices": gpus(1, json!({}))}));
    c.run("job", "default", workers(3, pod(1).needs(ACCELERATOR, 1), json!({})));
    c.settles("job", 2, "NoNodeFits");
    c.runs_on("job", &[("n1", 1), ("plugged", 1)]);
    c.stays(|| assert_eq!(c.allocates(1), ["n1/gpu-0"]));
}

#[test]
fn the_same_devices_count_under_one_name_however_they_are_asked_for_or_limited() {
    let c = backed(1, 4);
    c.queue("root.a", json!({"maxCapacity": {"resources": {GPUS: "3"}}}));
    c.claim_template("one", json!({}));
    for (name, template) in [
        ("claim", pod(0).claiming("one")),
        ("extended", pod(0).needs(ACCELERATOR, 1)),
        ("implicit", pod(0).needs(GPUS, 1)),
    ] {
        c.pod(name, template.in_queue("a"));
        assert_eq!(c.devices_of(name).len(), 1);
    }
    c.pod("fourth", pod(0).claiming("one").in_queue("a"));
    c.waits("fourth", "QueueLimit", &format!("3 {ACCELERATOR}"));
    c.kill_operator();
    c.stays(|| {
        c.status(Kind::Queue, "root.a", json!({"partitions": [{"used": {ACCELERATOR: "3", GPUS: null}}]}))
    });
}

#[test]
fn an_init_container_borrows_the_devices_of_those_that_start_after_it() {
    let c = backed(1, 3);
    let mut first = pod(0).needs(ACCELERATOR, 3).0["spec"]["containers"][0].take();
    first["name"] = "first".into();
    c.pod("user", pod(0).needs(ACCELERATOR, 2).with(json!({"initContainers": [first]})));
    assert_eq!(c.devices_of("user").len(), 3);
    let mappings = ["main", "first", "first"].map(|name| json!({"containerName": name}));
    c.status(Kind::Pod, "user", json!({"extendedResourceClaimStatus": {"requestMappings": mappings}}));
}

#[test]
fn what_waits_for_an_extended_resource_starts_when_a_class_comes_to_back_it() {
    let c = cluster_with_gpus(1, 1);
    c.run("job", "default", workers(1, pod(1).needs(ACCELERATOR, 1), json!({})));
    c.settles("job", 0, "NoNodeFits");
    c.edit(Kind::DeviceClass, "gpu", json!({"extendedResourceName": ACCELERATOR}));
    assert_eq!(c.devices_of(&c.running("job", "index=0")), ["n1/gpu-0"]);
}

#[test]
fn a_device_counts_once_after_its_class_is_given_another_name() {
    let c = backed(1, 2);
    c.pod("user", pod(1).needs(ACCELERATOR, 1));
    c.uses("root.default", ACCELERATOR, "1");
    c.node_of("user");
    c.edit(Kind::DeviceClass, "gpu", json!({"extendedResourceName": "example.com/new"}));
    c.status(
        Kind::Queue,
        "root.default",
        json!({"partitions": [{"used": {ACCELERATOR: null, "example.com/new": "1"}}]}),
    );
}
