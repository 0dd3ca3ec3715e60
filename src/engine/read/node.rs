//! What the scheduler needs to know of a Node.

use k8s_openapi::api::core::v1 as core;
use serde::Deserialize;

use super::amounts::bounded;
use crate::api::ResourceList;
use crate::scheduler::{Effect, Labels, NodeSpec, Taint};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    taints: Vec<core::Taint>,
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    allocatable: ResourceList,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

impl From<Node> for NodeSpec {
    fn from(Node { metadata, spec, status }: Node) -> Self {
        let taint = |taint: core::Taint| {
            Some(Taint {
                effect: effect(&taint.effect)?,
                key: taint.key.into(),
                value: taint.value.unwrap_or_default().into(),
            })
        };
        Self {
            labels: metadata.labels,
            taints: spec.taints.into_iter().filter_map(taint).collect(),
            allocatable: bounded(&status.allocatable),
            ready: status
                .conditions
                .iter()
                .any(|condition| condition.r#type == "Ready" && condition.status == "True"),
            cordoned: spec.unschedulable,
        }
    }
}

/// `None` for an effect that is unknown.
pub fn effect(name: &str) -> Option<Effect> {
    match name {
        "NoSchedule" => Some(Effect::NoSchedule),
        "NoExecute" => Some(Effect::NoExecute),
        "PreferNoSchedule" => Some(Effect::PreferNoSchedule),
        _ => None,
    }
}
