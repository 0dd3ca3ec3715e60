//! What newer releases have added to pods and nodes.

use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn a_pod_goes_only_to_a_kubelet_that_declares_the_feature_which_it_needs() {
    let c = cluster(2);
    let declare = |node: &str, features: Value| {
        c.patch(Kind::Node, node, json!({"status": {"declaredFeatures": features}}))
    };
    ["n1", "n2"].iter().for_each(|node| declare(node, Value::Null));
    let mut template = pod(1);
    let rule = json!({"action": "RestartAllContainers", "exitCodes": {"operator": "In", "values": [42]}});
    json_patch::merge(
        &mut template.0["spec"]["containers"][0],
        &json!({"restartPolicy": "Never", "restartPolicyRules": [rule]}),
    );
    c.run("job", "default", workers(1, template, json!({})));
    c.application(
        "job",
        json!({"reason": "NoNodeFits", "message": "~lacks the feature RestartAllContainersOnContainerExits"}),
    );
    declare("n2", json!(["RestartAllContainersOnContainerExits"]));
    c.runs_on("job", &[("n2", 1)]);
}

#[test]
fn the_room_of_a_pod_that_shrinks_whole_is_lent_only_once_it_has_shrunk() {
    let c = cluster(1);
    let spec = json!({"schedulerName": "default-scheduler", "nodeName": "n1", "resources": {"requests": {"cpu": "1"}}});
    c.pod("shrinking", pod(1).with(spec));
    let has = |cpu: &str| {
        c.patch(
            Kind::Pod,
            "shrinking",
            json!({"status": {"resources": {"requests": {"cpu": cpu}}, "allocatedResources": {"cpu": "1"}}}),
        )
    };
    has("3");
    c.run("job", "default", plain(3));
    c.stays(|| c.settles("job", 1, "NoNodeFits"));
    has("1");
    c.settles("job", 3, "");
}
