//! Plays scenario files on Hadoop, through the conformance harness. It needs Java 17 and Maven.

#[path = "../../tests/conformance/hadoop.rs"]
mod harness;

use std::path::Path;

use serde_json::{Value, json};

pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn config() -> Value {
    let minimum = json!({"cpu": "10m", "memory": "16Mi"});
    object(
        "SchedulerConfig",
        "default",
        json!({"allocation": {"minimum": minimum}, "preemption": {"enabled": false}}),
    )
}

/// Hadoop knows it by an address on loopback, which gives its rack. Nothing is sent there.
pub fn node(number: u32, rack: u32, [millicores, gibibytes]: [i64; 2]) -> Value {
    let zone = ("topology.kubernetes.io/zone", &*format!("rack-{rack}"));
    let mut node = bobbin::simulator::node(&format!("node-{number}"), &[zone]);
    node["status"]["allocatable"] =
        json!({"cpu": format!("{millicores}m"), "memory": format!("{gibibytes}Gi"), "pods": "110"});
    let address = format!("127.{}.{}.{}", 1 + rack, number / 250, 1 + number % 250);
    node["status"]["addresses"] = json!([{"type": "InternalIP", "address": address}]);
    node
}

pub fn template([millicores, gibibytes]: [i64; 2]) -> Value {
    let requests = json!({"cpu": format!("{millicores}m"), "memory": format!("{gibibytes}Gi")});
    json!({"spec": {"containers": [{"name": "main", "image": "busybox:1", "resources": {"requests": requests}}]}})
}

/// The lines that the class writes. It takes the scenarios in order.
pub fn play(class: &str, scenarios: &[Vec<Value>]) -> Vec<String> {
    let text =
        |documents: &Vec<Value>| documents.iter().map(|document| format!("---\n{document}\n")).collect();
    let files = scenarios.iter().enumerate().map(|(number, each)| (format!("{number:03}.yaml"), text(each)));
    let answers = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{class}.txt"));
    harness::record(class, &["-XX:+UseParallelGC", "-Xmx12g"], files, class, &answers);
    std::fs::read_to_string(answers).expect("Hadoop has answered").lines().map(String::from).collect()
}
