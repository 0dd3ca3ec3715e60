//! What the engine needs to know of a Pod: its node, its size and how far it has got.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use internment::ArcIntern;
use k8s_openapi::api::core::v1::{Affinity, ContainerPort, Toleration, TopologySpreadConstraint};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::amounts::bounded;
use super::devices::PodClaim;
use super::meta::any_time;
use super::restarts::RestartRule;
use super::shape::PodVolume;
use super::{Meta, PodShape, Reason, millis};
use crate::api::{ResourceList, Time};
use crate::lifecycle::{Ending, Presence};
use crate::scheduler::{Labels, Millis, Name, PodConstraints, Resources, shared};

/// What kube-scheduler says of a node that passes the pod's filters, but is full.
const LACK_OF_ROOM: [&str; 2] = ["Insufficient ", "Too many pods"];
/// How long kube-scheduler has to bind a new pod, or to say why not.
const FIRST_VERDICT: Millis = 30_000;

#[derive(Clone, Debug)]
pub struct PodView {
    pub node: Option<Name>,
    pub request: ArcIntern<Resources>,
    pub presence: Presence,
    /// How it has ended, judged from this sight alone.
    pub ending: Option<Box<Ending>>,
    /// How it would end if its start timed out now.
    pub stall: Option<Box<Ending>>,
    /// What a resize needs to know. `None` unless Bobbin made the pod and it runs.
    pub sizing: Option<ArcIntern<Sizing>>,
    pub constraints: Arc<PodConstraints>,
    /// `None` for kube-scheduler.
    pub scheduler: Option<Name>,
    pub node_selector: Labels,
    /// Whether it has finished with exit status 0, and was not being stopped at the time.
    pub has_succeeded: bool,
    /// Whether one of its containers has been restarted more than once, and has just failed again.
    pub is_crashing: bool,
    /// When it was given its node.
    pub placed: Millis,
    /// When the first of its containers that now run started.
    pub started: Option<Millis>,
    /// When it finished or its deletion was asked for, if it says.
    pub ended: Option<NonZeroU64>,
    pub priority_class: Option<Name>,
    pub span: ArcIntern<PodSpan>,
    pub unplaced: Option<Box<Unplaced>>,
}

/// What a pod's own spec says of how long it lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSpan {
    /// How long it may take to stop.
    pub grace: Millis,
    /// How long its kubelet lets it run.
    pub active_deadline: Option<Millis>,
    /// Whether its containers restart whenever they exit.
    pub is_endless: bool,
}

/// A pod that has no node.
#[derive(Clone, Debug)]
pub struct Unplaced {
    pub shape: Arc<PodShape>,
    /// What its PodScheduled condition says.
    pub shown: Option<Reason>,
    /// The node that another scheduler can be expected to give it, and until when.
    pub expected_on: Option<(Name, Millis)>,
    pub nominated: Option<Name>,
    pub claim_names: ClaimNames,
}

/// The device claims that have been made for a pod.
#[derive(Clone, Debug, Default)]
pub struct ClaimNames {
    /// By the pod's own name for each. `None` where it needs none.
    pub from_templates: BTreeMap<Name, Option<Name>>,
    pub extended: Option<Name>,
}

/// The container that a resize applies to: the template's first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sizing {
    pub container: String,
    pub requests: Resources,
    pub limits: Resources,
    /// The larger of what it is to have and what it has.
    pub held: Resources,
    /// Why the kubelet cannot give it its requests.
    pub failure: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PodObject {
    pub metadata: Meta,
    pub spec: PodSpec,
    pub status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodSpec {
    pub node_name: Option<Name>,
    pub scheduler_name: Option<Name>,
    priority_class_name: Option<Name>,
    pub node_selector: Labels,
    pub affinity: Option<Box<Affinity>>,
    pub tolerations: Vec<Toleration>,
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    pub scheduling_gates: Vec<IgnoredAny>,
    pub scheduling_group: Option<SchedulingGroup>,
    pub resource_claims: Vec<PodClaim>,
    pub host_network: bool,
    pub host_users: Option<bool>,
    pub volumes: Vec<PodVolume>,
    pub containers: Vec<ContainerSpec>,
    pub init_containers: Vec<ContainerSpec>,
    pub restart_policy: Option<String>,
    pub overhead: ResourceList,
    termination_grace_period_seconds: Option<i64>,
    active_deadline_seconds: Option<i64>,
    pub resources: Requirements,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SchedulingGroup {
    pod_group_name: Option<Box<str>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ContainerSpec {
    pub name: String,
    pub resources: Requirements,
    pub restart_policy: Option<String>,
    pub restart_policy_rules: Vec<RestartRule>,
    pub ports: Vec<ContainerPort>,
    pub volume_mounts: Vec<VolumeMount>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct VolumeMount {
    pub bind_mount_options: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Requirements {
    pub requests: ResourceList,
    limits: ResourceList,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodStatus {
    pub phase: String,
    pub reason: String,
    pub message: String,
    pub conditions: Vec<PodCondition>,
    nominated_node_name: Option<Name>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
    pub resources: Option<Requirements>,
    pub allocated_resources: ResourceList,
    resource_claim_statuses: Vec<MadeClaim>,
    pub extended_resource_claim_status: Option<MadeClaim>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct MadeClaim {
    name: Name,
    resource_claim_name: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodCondition {
    pub r#type: String,
    status: String,
    pub reason: String,
    pub message: String,
    #[serde(deserialize_with = "any_time")]
    pub last_transition_time: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ContainerStatus {
    pub name: String,
    pub state: ContainerState,
    restart_count: u32,
    last_state: ContainerState,
    pub resources: Option<Requirements>,
    pub allocated_resources: ResourceList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContainerState {
    pub waiting: Option<StateDetails>,
    running: Option<Running>,
    pub terminated: Option<StateDetails>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StateDetails {
    pub reason: String,
    pub message: String,
    pub exit_code: i32,
    #[serde(deserialize_with = "any_time")]
    pub finished_at: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Running {
    #[serde(deserialize_with = "any_time")]
    started_at: Option<Time>,
}

impl ContainerStatus {
    fn is_crashing(&self) -> bool {
        let last_end = self.state.terminated.as_ref().or(self
            .last_state
            .terminated
            .as_ref()
            .filter(|_| self.state.waiting.is_some()));
        let has_failed = last_end.is_some_and(|end| end.exit_code != 0 && end.reason != "OOMKilled");
        self.restart_count > 1 && has_failed
    }
}

impl ContainerSpec {
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy.as_deref() == Some("Always")
    }
}

impl PodObject {
    /// With all that says which group the pod is in.
    pub fn into_meta(mut self) -> Meta {
        if let Some(group) = self.spec.scheduling_group {
            Arc::make_mut(&mut self.metadata.annotations).scheduling_group = group.pod_group_name;
        }
        self.metadata
    }

    pub fn view(&self) -> PodView {
        let presence = match self.status.phase.as_str() {
            "Succeeded" | "Failed" => {
                Presence::Finished(self.finished_at().map_or(self.metadata.created, millis))
            }
            "Running" | "Unknown" => Presence::Running,
            _ if self.has_restarted_whole() => Presence::Running,
            _ => Presence::Starting,
        };
        let stall = (presence == Presence::Starting).then(|| self.stall().into());
        let (node, constraints) =
            (self.spec.node_name.as_deref().filter(|name| !name.is_empty()).map(shared), self.constraints());
        let placed =
            self.condition("PodScheduled").and_then(|condition| condition.last_transition_time.as_ref());
        PodView {
            unplaced: node.is_none().then(|| self.unplaced(constraints.clone())),
            node,
            constraints,
            scheduler: self
                .spec
                .scheduler_name
                .as_deref()
                .filter(|name| *name != "default-scheduler")
                .map(shared),
            node_selector: self.spec.node_selector.clone(),
            has_succeeded: self.status.phase == "Succeeded" && !self.was_stopped(),
            is_crashing: self.statuses().any(ContainerStatus::is_crashing),
            placed: placed.map_or(self.metadata.created, millis),
            started: self
                .status
                .container_statuses
                .iter()
                .filter_map(|status| status.state.running.as_ref()?.started_at.as_ref())
                .min()
                .map(millis),
            ended: self.ended(presence),
            priority_class: self.spec.priority_class_name.clone(),
            request: self.request().into(),
            span: self.span().into(),
            presence,
            ending: self.ending().map(Box::new),
            stall,
            sizing: (presence == Presence::Running).then(|| self.sizing()).flatten(),
        }
    }

    /// A pod that was failed from outside may show containers that still run.
    fn ended(&self, presence: Presence) -> Option<NonZeroU64> {
        let has_stopped = !presence.is_live() && self.statuses().all(|status| status.state.running.is_none());
        let grace = self.metadata.grace_seconds.unsigned_abs().saturating_mul(1000);
        let deleted = self.metadata.deleting.map(|due| due.saturating_sub(grace));
        let finished = self.finished_at().filter(|_| has_stopped).map(millis);
        finished.into_iter().chain(deleted).filter_map(NonZeroU64::new).min()
    }

    pub fn span(&self) -> PodSpan {
        let millis = |seconds: i64| seconds.unsigned_abs().saturating_mul(1000);
        PodSpan {
            grace: millis(self.spec.termination_grace_period_seconds.unwrap_or(30)),
            active_deadline: self.spec.active_deadline_seconds.map(millis),
            is_endless: self.spec.restart_policy.as_deref() == Some("Always"),
        }
    }

    fn unplaced(&self, constraints: Arc<PodConstraints>) -> Box<Unplaced> {
        let shape = self.shape(constraints);
        let shown = self.status.conditions.iter().find(|condition| condition.r#type == "PodScheduled");
        let made = self.status.resource_claim_statuses.iter();
        Box::new(Unplaced {
            shown: shown
                .map(|shown| Reason { code: shown.reason.as_str().into(), message: shown.message.clone() }),
            expected_on: self.expected_on(&shape, shown).filter(|_| !shape.is_gated),
            shape: shape.into(),
            nominated: self.status.nominated_node_name.clone().filter(|name| !name.is_empty()),
            claim_names: ClaimNames {
                from_templates: made
                    .map(|each| (each.name.clone(), each.resource_claim_name.clone()))
                    .collect(),
                extended: self
                    .status
                    .extended_resource_claim_status
                    .as_ref()
                    .and_then(|own| own.resource_claim_name.clone()),
            },
        })
    }

    /// Anyone can pin a pod to a node, but only a scheduler can nominate it, or say that it lacks nothing but room.
    fn expected_on(&self, shape: &PodShape, scheduled: Option<&PodCondition>) -> Option<(Name, Millis)> {
        if let Some(nominated) = self.status.nominated_node_name.as_ref().filter(|name| !name.is_empty()) {
            return Some((nominated.clone(), Millis::MAX));
        }
        let is_kube_schedulers =
            self.spec.scheduler_name.as_deref().is_none_or(|name| name == "default-scheduler");
        let until = match scheduled {
            Some(condition) => {
                LACK_OF_ROOM.iter().any(|words| condition.message.contains(words)).then_some(Millis::MAX)
            }
            None => is_kube_schedulers.then_some(self.metadata.created + FIRST_VERDICT),
        };
        shape.pinned_to().cloned().zip(until)
    }

    fn sizing(&self) -> Option<ArcIntern<Sizing>> {
        let name = self.metadata.own_containers.as_ref()?.split(',').next()?;
        let container = self.spec.containers.iter().find(|container| container.name == name)?;
        let failure = [("PodResizePending", "Infeasible"), ("PodResizeInProgress", "Error")]
            .into_iter()
            .find_map(|(name, reason)| self.condition(name).filter(|condition| condition.reason == reason));
        Some(ArcIntern::new(Sizing {
            container: name.into(),
            requests: bounded(&container.resources.requests),
            limits: bounded(&container.resources.limits),
            held: self.held_by(container),
            failure: failure.map(|condition| condition.message.clone()),
        }))
    }

    pub fn condition(&self, name: &str) -> Option<&PodCondition> {
        self.status.conditions.iter().find(|condition| condition.r#type == name && condition.status == "True")
    }

    pub fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    pub fn finished_at(&self) -> Option<&Time> {
        self.statuses().filter_map(|status| status.state.terminated.as_ref()?.finished_at.as_ref()).max()
    }
}
