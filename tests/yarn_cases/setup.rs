//! Hadoop's test clusters in Bobbin's words. Sizes are in GB, and only memory is ever short.

use std::cell::Cell;

use bobbin::engine::Kind;

use crate::in_memory::STEP;
use crate::support::*;

/// Nodes n1, n2 and so on, with YARN's minimum allocation and, as there, no preemption.
pub fn yarn(nodes: &[u32]) -> Cluster {
    let c = cluster(0);
    c.configure(json!({"allocation": {"minimum": gb(1)}, "preemption": {"enabled": false}}));
    (1..).zip(nodes).for_each(|(number, size)| add_node(&c, &format!("n{number}"), *size, &[]));
    c
}

/// It has a cpu for each GB.
pub fn add_node(c: &Cluster, name: &str, size: u32, labels: &[(&str, &str)]) {
    c.node(name, labels);
    resize(c, name, size);
}

pub fn resize(c: &Cluster, node: &str, size: u32) {
    let size = json!({"memory": gb(size)["memory"], "cpu": size.to_string(), "pods": "100000"});
    c.patch(Kind::Node, node, json!({"status": {"capacity": size, "allocatable": size}}));
}

/// As a status spells it.
pub fn gb(size: impl Into<f64>) -> Value {
    let size: f64 = size.into();
    json!({"memory": if size.fract() == 0.0 { format!("{size}Gi") } else { format!("{}Mi", size * 1024.0) }})
}

/// Capacity and maximum in percent, with YARN's defaults for the user and master limits.
pub fn share(capacity: impl Into<f64>, maximum: u32, more: Value) -> Value {
    let mut spec = json!({
        "capacity": {"percent": capacity.into()},
        "maxCapacity": {"percent": maximum},
        "userLimit": {"factor": 1},
        "maxMasterPercent": 10,
    });
    json_patch::merge(&mut spec, &more);
    spec
}

pub fn tree_q(nodes: &[u32]) -> Cluster {
    let c = yarn(nodes);
    let tree = [
        ("a", 8.5, 20),
        ("b", 80.0, 99),
        ("c", 1.5, 10),
        ("c.c1", 100.0, 100),
        ("d", 9.0, 11),
        ("e", 1.0, 1),
    ];
    for (name, capacity, maximum) in tree {
        c.queue(&format!("root.{name}"), share(capacity, maximum, json!({})));
    }
    c
}

pub fn requesting(requests: Value) -> Template {
    let mut template = pod(0);
    template.0["spec"]["containers"][0]["resources"]["requests"] = requests;
    template
}

pub fn sized(size: u32) -> Template {
    requesting(gb(size))
}

pub fn containers(count: u32, size: u32) -> Value {
    workers(count, sized(size), json!({}))
}

/// An ask that no node will take, so its user stays active and holds nothing.
pub fn unmet() -> Value {
    workers(1, sized(1).with(json!({"nodeSelector": {"no": "such-node"}})), json!({}))
}

pub fn master_on(node: &str, size: u32) -> Value {
    json!({"template": sized(size), "locality": {"nodes": [{"name": node}]}})
}

#[track_caller]
pub fn queue_shows(c: &Cluster, name: &str, expected: Value) {
    c.status(Kind::Queue, &format!("root.{name}"), json!({"partitions": [expected]}));
}

pub fn pass_seconds(c: &Cluster, seconds: u64) {
    for _ in 0..seconds {
        let waited = Cell::new(0);
        c.until("a second", || waited.set(waited.get() + STEP), |()| waited.get() >= 1000);
    }
}
