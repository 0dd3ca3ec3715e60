//! Both schedulers want a resource of which one node has one, so that the other tests lose no room.

use crate::support::*;

fn offer(resource: &str) {
    let nodes = get("nodes");
    let node = nodes["items"].as_array().unwrap().iter().find(|node| node["spec"]["taints"].is_null());
    let node = node.unwrap()["metadata"]["name"].as_str().unwrap();
    let patch = json!({"status": {"capacity": {resource: "1"}}});
    run(&format!("kubectl patch node/{node} --subresource=status --type=merge -p {patch}"), "");
    let allocatable = || get(&format!("node/{node}"))["status"]["allocatable"].take();
    until("the kubelet to offer it", allocatable, |allocatable| allocatable[resource] == "1");
}

fn taking(resource: &str, script: &str) -> Value {
    let mut template = busybox(script);
    template["spec"]["containers"][0]["resources"]["limits"][resource] = "1".into();
    template
}

fn for_kube_scheduler(name: &str, mut template: Value) {
    template["spec"]["restartPolicy"] = "Never".into();
    apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": template["spec"]}));
}

fn wait(pod: &str, field: &str) {
    run(&format!("kubectl wait pod/{pod} --for=jsonpath={field} --timeout=180s"), "");
}

#[test]
fn each_scheduler_waits_for_the_room_that_the_other_has_taken() {
    let (_release, resource) = (installed(), "example.com/turn");
    offer(resource);
    for_kube_scheduler("before", taking(resource, LINGER));
    wait("before", "{.status.phase}=Running");
    let between = Application::submit("between", asks_only(1, taking(resource, LINGER)));
    between.wait("jsonpath={.status.reason}=NoNodeFits");
    let_finish("before");
    let pod = between.running("role=worker", 1).remove(0);
    for_kube_scheduler("after", taking(resource, "true"));
    wait("after", "{.status.conditions[0].reason}=Unschedulable");
    let_finish(&pod);
    wait("after", "{.status.phase}=Succeeded");
    run("kubectl delete pods before after", "");
}

#[test]
fn racing_kube_scheduler_for_the_last_room_costs_no_container_a_retry() {
    let (_release, resource) = (installed(), "example.com/prize");
    offer(resource);
    let rivals: Vec<String> = (0..6).map(|number| format!("rival-{number}")).collect();
    rivals.iter().for_each(|name| for_kube_scheduler(name, taking(resource, "true")));
    let mut spec = asks_only(4, taking(resource, "true"));
    spec["asks"][0]["retries"] = 0.into();
    let racer = Application::submit("racer", spec);
    assert_eq!(racer.wait("condition=Complete")["containers"]["succeeded"], 4);
    run(&format!("kubectl delete pods {}", rivals.join(" ")), "");
}
