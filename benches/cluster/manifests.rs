//! What the benchmarks submit.

use bobbin::engine::Kind;
use serde_json::{Value, json};

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const ZONES: usize = 10;

pub fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub fn object(kind: Kind, name: &str, spec: Value) -> Value {
    let namespace = kind.is_namespaced().then_some("default");
    json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn node(number: usize) -> Value {
    bobbin::simulator::node(&format!("node-{number}"), &[(ZONE, &format!("zone-{}", number % ZONES))])
}

pub fn template(millicores: u32) -> Value {
    let requests = json!({"cpu": format!("{millicores}m"), "memory": "256Mi"});
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": requests}});
    json!({"spec": {"restartPolicy": "Never", "containers": [container]}})
}

pub fn pod(name: &str, template: &Value, scheduler: &str) -> Value {
    merged(object(Kind::Pod, name, template["spec"].clone()), json!({"spec": {"schedulerName": scheduler}}))
}

pub fn ask(count: usize, template: &Value) -> Value {
    json!({"name": "w", "count": count, "template": template})
}

pub fn application(name: &str, ask: Value) -> Value {
    object(Kind::Application, name, json!({"asks": [ask]}))
}

pub fn job(name: &str, count: usize, template: &Value, scheduler: &str) -> Value {
    let template = merged(template.clone(), json!({"spec": {"schedulerName": scheduler}}));
    object(Kind::Job, name, json!({"completions": count, "parallelism": count, "template": template}))
}

/// What Bobbin sent to make `sample`, without what the API server added.
pub fn bound_like(sample: &Value, name: &str, node: usize) -> Value {
    let (metadata, container) = (&sample["metadata"], &sample["spec"]["containers"][0]);
    let container = json!({"name": container["name"], "image": container["image"], "resources": container["resources"], "env": container["env"]});
    let spec = json!({"nodeName": format!("node-{node}"), "restartPolicy": "Never", "schedulerName": "bobbin", "containers": [container]});
    let metadata = json!({"labels": metadata["labels"], "annotations": metadata["annotations"], "ownerReferences": metadata["ownerReferences"]});
    merged(object(Kind::Pod, name, spec), json!({"metadata": metadata}))
}
