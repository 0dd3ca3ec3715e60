//! The PodGroups of Kubernetes, scheduler-plugins and Volcano, each read into the same terms.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::membership::queue_named;
use super::meta::given;
use super::{Key, Kind, Meta, Reason, ReasonCode, Settings, Target, bounded};
use crate::api::{MAX_COUNT, ResourceList, Time, keys};
use crate::scheduler::{Name, Resources};

/// The most entries in `minTaskMember`.
const MAX_TASKS: usize = 100;
const MAX_RESOURCES: usize = 32;

/// The PodGroup that a pod names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodGroupName {
    pub kind: Kind,
    pub name: Name,
}

#[derive(Debug)]
pub struct PodGroup {
    /// How many pods must start together, a master included.
    pub min_member: u32,
    pub min_by_task: BTreeMap<Name, u32>,
    pub min_resources: Resources,
    pub queue: Option<String>,
    pub priority_class: Option<Name>,
    pub disruption: Disruption,
    pub status: PodGroupStatus,
    closeness: Vec<Closeness>,
    /// What Bobbin cannot honour.
    unsupported: Option<String>,
}

/// Which of a group's pods are preempted together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Disruption {
    #[default]
    Single,
    /// Those that make up its minimum.
    Floor,
    All,
}

#[derive(Debug)]
enum Closeness {
    Label(Name),
    Network(NetworkTopology),
}

/// The fields of all three kinds. Each is written with only its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PodGroupStatus {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub phase: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<PodGroupCondition>,
    #[serde(skip_serializing_if = "is_zero")]
    pub running: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub succeeded: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub failed: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodGroupCondition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Time>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Deserialize)]
pub struct PodGroupObject {
    spec: Option<PodGroupSpec>,
    status: Option<PodGroupStatus>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodGroupSpec {
    min_member: i64,
    min_task_member: BTreeMap<Name, i64>,
    min_resources: Option<ResourceList>,
    queue: Option<Box<str>>,
    priority_class_name: Option<Box<str>>,
    network_topology: Option<NetworkTopology>,
    sub_group_policy: Vec<IgnoredAny>,
    scheduling_policy: SchedulingPolicy,
    scheduling_constraints: SchedulingConstraints,
    disruption_mode: DisruptionMode,
    resource_claims: Vec<IgnoredAny>,
    parent_composite_pod_group_name: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkTopology {
    mode: String,
    highest_tier_allowed: Option<i64>,
    highest_tier_name: String,
}

#[derive(Default, Deserialize)]
struct SchedulingPolicy {
    gang: Option<GangPolicy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GangPolicy {
    min_count: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SchedulingConstraints {
    topology: Vec<TopologyKey>,
}

#[derive(Deserialize)]
struct TopologyKey {
    key: Name,
}

#[derive(Default, Deserialize)]
struct DisruptionMode {
    all: Option<IgnoredAny>,
}

impl PodGroupName {
    /// The object, in the namespace of an application or a pod.
    pub fn beside(&self, other: &Key) -> Target {
        other.sibling(&self.name).of(self.kind)
    }

    /// The role of the group's pods that are in this task, or in none.
    pub fn role(&self, task: Option<&str>) -> Name {
        task.map_or_else(|| self.name.clone(), |task| format!("{}/{task}", self.name).into())
    }

    pub fn not_found(&self) -> Reason {
        let message = format!(
            "There is no PodGroup {} of {} that Bobbin can read.",
            self.name,
            self.kind.api_version()
        );
        Reason::new(ReasonCode::PodGroupNotFound, message)
    }
}

impl PodGroupObject {
    pub fn view(self, kind: Kind, meta: &Meta) -> PodGroup {
        let spec = self.spec.unwrap_or_default();
        let min_member = spec.scheduling_policy.gang.as_ref().map_or(spec.min_member, |gang| gang.min_count);
        let count = |number: i64| number.clamp(0, MAX_COUNT.into()) as u32;
        let labels =
            spec.scheduling_constraints.topology.iter().map(|each| Closeness::Label(each.key.clone()));
        // Volcano too passes over the tasks' minimums if they add up to more than the group's.
        let of_tasks = spec.min_task_member.values().fold(0, |sum: i64, least| sum.saturating_add(*least));
        let tasks =
            spec.min_task_member.iter().take(if (1..of_tasks).contains(&min_member) { 0 } else { MAX_TASKS });
        PodGroup {
            unsupported: spec.unsupported(min_member),
            min_member: count(min_member),
            min_by_task: tasks.map(|(task, least)| (task.clone(), count(*least))).collect(),
            min_resources: spec.min_resources.map(of_nodes).unwrap_or_default(),
            queue: (meta.label(keys::QUEUE).or(given(&meta.annotations.queue)))
                // Volcano's CRD fills this name in.
                .or(given(&spec.queue).filter(|queue| *queue != "default"))
                .map(queue_named),
            priority_class: given(&spec.priority_class_name).map(Name::from),
            disruption: match kind {
                Kind::PodGroup if spec.disruption_mode.all.is_some() => Disruption::All,
                Kind::PodGroup => Disruption::Single,
                _ => Disruption::Floor,
            },
            status: self.status.unwrap_or_default(),
            closeness: labels.chain(spec.network_topology.map(Closeness::Network)).collect(),
        }
    }
}

impl PodGroupSpec {
    fn unsupported(&self, min_member: i64) -> Option<String> {
        let largest = self.min_task_member.values().copied().fold(min_member, i64::max);
        Some(match () {
            _ if !self.sub_group_policy.is_empty() => "spec.subGroupPolicy".into(),
            _ if !self.resource_claims.is_empty() => "spec.resourceClaims".into(),
            _ if self.parent_composite_pod_group_name.is_some() => "spec.parentCompositePodGroupName".into(),
            _ if self.min_task_member.len() > MAX_TASKS => {
                format!("more than {MAX_TASKS} tasks in spec.minTaskMember")
            }
            _ if self.min_resources.as_ref().is_some_and(|all| all.len() > MAX_RESOURCES) => {
                format!("more than {MAX_RESOURCES} entries in spec.minResources")
            }
            _ if largest > MAX_COUNT.into() => format!("a minimum of more than {MAX_COUNT} pods"),
            _ => return None,
        })
    }
}

/// Volcano's Job controller adds the names that a ResourceQuota counts by, and no node has those.
fn of_nodes(mut amounts: ResourceList) -> Resources {
    let is_quota = |name: &str| {
        name == "pods" || ["requests.", "limits.", "count/"].iter().any(|start| name.starts_with(start))
    };
    amounts.retain(|name, _| !is_quota(name));
    bounded(&amounts)
}

impl PodGroup {
    /// The node labels whose value its pods share, each with whether that is required. Fails if its pods cannot be placed as it asks.
    pub fn topology(&self, name: &str, settings: &Settings) -> Result<Vec<(Name, bool)>, Reason> {
        let unsupported = |what: &str| {
            Reason::new(
                ReasonCode::Unsupported,
                format!("The PodGroup {name} has {what}, which Bobbin cannot honour."),
            )
        };
        if let Some(what) = &self.unsupported {
            return Err(unsupported(what));
        }
        let rule = |closeness: &Closeness| match closeness {
            Closeness::Label(label) => Ok((label.clone(), true)),
            Closeness::Network(network) if network.mode == "soft" => {
                Ok((network.label(settings).unwrap_or(settings.scheduler.rack_label.clone()), false))
            }
            Closeness::Network(network) => {
                network.label(settings).map(|label| (label, true)).ok_or_else(|| {
                    unsupported(
                        "a spec.networkTopology whose tier is not among the SchedulerConfig's networkTiers",
                    )
                })
            }
        };
        self.closeness.iter().map(rule).collect()
    }
}

impl NetworkTopology {
    fn label(&self, settings: &Settings) -> Option<Name> {
        let tier = match self.highest_tier_name.as_str() {
            // Volcano's CRD fills in 0 where no tier is given.
            "" => settings
                .network_tiers
                .get(usize::try_from(self.highest_tier_allowed.unwrap_or(1).max(1) - 1).ok()?),
            name => settings.network_tiers.iter().find(|tier| tier.name == name),
        };
        tier.map(|tier| tier.label.as_str().into())
    }
}
