//! A real kubelet has a driver prepare the devices that Bobbin has allocated.

use crate::support::*;

#[test]
fn each_member_of_a_gang_gets_its_own_device_from_the_driver() {
    let _release = installed();
    let nodes = get("nodes");
    let node = nodes["items"].as_array().unwrap().iter().rfind(|node| node["spec"]["taints"].is_null());
    let node = node.unwrap()["metadata"]["name"].as_str().unwrap();
    let kubelet =
        std::env::var("KUBELET_DIRECTORY").unwrap_or("/var/lib/kubelet".into()).replace("NODE", node);
    let image = std::env::var("DRIVER_IMAGE").expect("set DRIVER_IMAGE to an image of tests/e2e/driver");
    let driver = include_str!("driver/pod.yaml")
        .replace("NODE", node)
        .replace("IMAGE", &image)
        .replace("KUBELET", &kubelet);
    run("kubectl apply -f -", &driver);
    run("kubectl wait pod/driver --for=condition=Ready --timeout=180s", "");

    let mut template = busybox("cat /prepared/$POD; echo");
    let container = json!({
        "env": [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "volumeMounts": [{"name": "prepared", "mountPath": "/prepared"}], "resources": {"claims": [{"name": "device"}]},
    });
    json_patch::merge(&mut template["spec"]["containers"][0], &container);
    template["spec"]["volumes"] =
        json!([{"name": "prepared", "hostPath": {"path": format!("{kubelet}/plugins/e2e")}}]);
    template["spec"]["resourceClaims"] = json!([{"name": "device", "resourceClaimTemplateName": "e2e"}]);
    let mut spec = asks_only(2, template);
    spec["asks"][0]["minCount"] = 2.into();
    let gang = Application::submit("devices", spec);

    gang.wait("condition=Complete");
    let mut devices: Vec<String> = gang.logs("role=worker").split_whitespace().map(String::from).collect();
    devices.sort();
    assert_eq!(devices, ["left", "right"]);
    until("the claims to go", || get("resourceclaims")["items"].take(), |claims| *claims == json!([]));
    run("kubectl delete -f -", &driver);
}
