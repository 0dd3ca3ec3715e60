//! What a template's pods will ask of a node, read from the reply to a dry run, which shows them as
//! admission will leave them.

use k8s_openapi::api::core::v1::{self as core, NodeSelectorRequirement, NodeSelectorTerm, PodSpec};

use super::node::effect;
use super::pod::Pod;
use crate::engine::write::SCHEDULER_NAME;
use crate::scheduler::{Name, NodeFilter, Resources, Term, Test, Toleration};

/// Volumes that attach to a node or are tied to one.
const PLACED_VOLUMES: [&str; 11] = [
    "persistentVolumeClaim",
    "ephemeral",
    "awsElasticBlockStore",
    "azureDisk",
    "cinder",
    "gcePersistentDisk",
    "iscsi",
    "rbd",
    "portworxVolume",
    "vsphereVolume",
    "photonPersistentDisk",
];

#[derive(Clone, Debug)]
pub struct Shape {
    pub request: Resources,
    pub filter: NodeFilter,
    /// The field of a hard constraint that Bobbin cannot honour.
    pub unsupported: Option<String>,
    /// The field of a preference that plays no part in the choice of a node.
    pub unheeded: Option<&'static str>,
}

impl Shape {
    pub fn of(json: &str) -> serde_json::Result<Self> {
        let request = serde_json::from_str::<Pod>(json)?.request();
        let spec = serde_json::from_str::<core::Pod>(json)?.spec.unwrap_or_default();
        Ok(Self {
            request,
            filter: filter(&spec),
            unsupported: unsupported(&spec),
            unheeded: unheeded(&spec),
        })
    }
}

fn filter(spec: &PodSpec) -> NodeFilter {
    let affinity = spec.affinity.as_ref().and_then(|affinity| affinity.node_affinity.as_ref());
    let required =
        affinity.and_then(|affinity| affinity.required_during_scheduling_ignored_during_execution.as_ref());
    NodeFilter {
        selector: spec
            .node_selector
            .iter()
            .flatten()
            .map(|(key, value)| (key.as_str().into(), value.as_str().into()))
            .collect(),
        affinity: required.map(|required| required.node_selector_terms.iter().filter_map(term).collect()),
        tolerations: spec.tolerations.iter().flatten().filter_map(toleration).collect(),
    }
}

/// `None` for a term that cannot be read, which matches no node.
fn term(term: &NodeSelectorTerm) -> Option<Term> {
    let labels =
        term.match_expressions.iter().flatten().map(|each| Some((each.key.as_str().into(), test(each)?)));
    Some(Term {
        labels: labels.collect::<Option<_>>()?,
        node_name: term.match_fields.iter().flatten().map(test).collect::<Option<_>>()?,
    })
}

fn test(requirement: &NodeSelectorRequirement) -> Option<Test> {
    let values: Vec<Name> = requirement.values.iter().flatten().map(|value| value.as_str().into()).collect();
    Some(match requirement.operator.as_str() {
        "In" => Test::In(values),
        "NotIn" => Test::NotIn(values),
        "Exists" => Test::Exists,
        "DoesNotExist" => Test::DoesNotExist,
        "Gt" => Test::GreaterThan(values.first()?.parse().ok()?),
        "Lt" => Test::LessThan(values.first()?.parse().ok()?),
        _ => return None,
    })
}

fn toleration(toleration: &core::Toleration) -> Option<Toleration> {
    let text = |field: &Option<String>| field.as_deref().filter(|text| !text.is_empty()).map(Name::from);
    let takes_any_value = toleration.operator.as_deref() == Some("Exists");
    let effect = match text(&toleration.effect) {
        Some(name) => Some(effect(&name)?),
        None => None,
    };
    Some(Toleration {
        key: text(&toleration.key),
        value: (!takes_any_value).then(|| text(&toleration.value).unwrap_or_default()),
        effect,
    })
}

fn has_any<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_some_and(|list| !list.is_empty())
}

fn unsupported(spec: &PodSpec) -> Option<String> {
    let affinity = spec.affinity.clone().unwrap_or_default();
    let (with, without) =
        (affinity.pod_affinity.unwrap_or_default(), affinity.pod_anti_affinity.unwrap_or_default());
    let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
    let mut ports = containers.flat_map(|container| container.ports.iter().flatten());
    let mut spreads = spec.topology_spread_constraints.iter().flatten();
    let fields = [
        ("nodeName", spec.node_name.as_ref().is_some_and(|name| !name.is_empty())),
        ("schedulerName", spec.scheduler_name.as_ref().is_some_and(|name| name != SCHEDULER_NAME)),
        ("schedulingGates", has_any(&spec.scheduling_gates)),
        ("resourceClaims", has_any(&spec.resource_claims)),
        ("affinity.podAffinity", has_any(&with.required_during_scheduling_ignored_during_execution)),
        ("affinity.podAntiAffinity", has_any(&without.required_during_scheduling_ignored_during_execution)),
        ("topologySpreadConstraints", spreads.any(|spread| spread.when_unsatisfiable == "DoNotSchedule")),
        ("containers[].ports[].hostPort", ports.any(|port| port.host_port.is_some_and(|port| port != 0))),
    ];
    let volume = || {
        let volumes = serde_json::to_value(&spec.volumes).ok()?;
        let used = |source: &&str| {
            volumes.as_array().into_iter().flatten().any(|volume| volume.get(source).is_some())
        };
        PLACED_VOLUMES.into_iter().find(used).map(|source| format!("volumes[].{source}"))
    };
    fields.into_iter().find(|(_, used)| *used).map(|(field, _)| field.to_owned()).or_else(volume)
}

fn unheeded(spec: &PodSpec) -> Option<&'static str> {
    let affinity = spec.affinity.clone().unwrap_or_default();
    let fields = [
        (
            "affinity.nodeAffinity",
            has_any(
                &affinity
                    .node_affinity
                    .unwrap_or_default()
                    .preferred_during_scheduling_ignored_during_execution,
            ),
        ),
        ("affinity.podAffinity", affinity.pod_affinity.is_some()),
        ("affinity.podAntiAffinity", affinity.pod_anti_affinity.is_some()),
        ("topologySpreadConstraints", has_any(&spec.topology_spread_constraints)),
    ];
    fields.into_iter().find(|(_, used)| *used).map(|(field, _)| field)
}
