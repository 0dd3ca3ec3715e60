//! What the scheduler needs to know of a Node.

use serde::Deserialize;

use super::amounts::bounded;
use crate::api::ResourceList;
use crate::scheduler::{DeviceCounts, Labels, NodeSpec, Taint, TaintEffect, shared};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeObject {
    metadata: NodeMetadata,
    spec: NodeObjectSpec,
    status: NodeStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeMetadata {
    labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeObjectSpec {
    taints: Vec<NodeTaint>,
    unschedulable: bool,
}

/// Kubernetes' own type has a time too, which can be later than it can read.
#[derive(Deserialize)]
struct NodeTaint {
    key: String,
    value: Option<String>,
    effect: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeStatus {
    #[serde(rename = "declaredFeatures")]
    features: Vec<String>,
    allocatable: ResourceList,
    conditions: Vec<NodeCondition>,
}

#[derive(Deserialize)]
struct NodeCondition {
    r#type: String,
    status: String,
}

impl From<NodeObject> for NodeSpec {
    fn from(NodeObject { metadata, spec, status }: NodeObject) -> Self {
        let taint = |taint: NodeTaint| {
            Some(Taint {
                effect: effect(&taint.effect)?,
                key: taint.key.into(),
                value: taint.value.unwrap_or_default().into(),
            })
        };
        Self {
            labels: metadata.labels.iter().map(|(key, value)| (shared(key), shared(value))).collect(),
            taints: spec.taints.into_iter().filter_map(taint).collect(),
            allocatable: bounded(&status.allocatable),
            ready: status
                .conditions
                .iter()
                .any(|condition| condition.r#type == "Ready" && condition.status == "True"),
            cordoned: spec.unschedulable,
            features: status.features.iter().map(|feature| shared(feature)).collect(),
            devices: DeviceCounts::default(),
        }
    }
}

/// `None` for an effect that is unknown.
pub fn effect(name: &str) -> Option<TaintEffect> {
    match name {
        "NoSchedule" => Some(TaintEffect::NoSchedule),
        "NoExecute" => Some(TaintEffect::NoExecute),
        "PreferNoSchedule" => Some(TaintEffect::PreferNoSchedule),
        _ => None,
    }
}
