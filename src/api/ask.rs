//! ResourceAsk: a count of containers that an application wants.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Condition, Duration, LABEL_VALUE, Meter, OBJECT_NAME, PodTemplate, ResourceList, Seconds, StartBasis,
    Time, Topology, above_zero, immutable, immutable_field, rule,
};

pub(crate) const MAX_COUNT: u32 = 100_000;

/// For one application, finished ones included.
pub(crate) const MAX_ASKS: usize = 1000;

/// The containers that are wanted.
#[derive(Clone, Debug, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bobbin.dev",
    version = "v1alpha1",
    kind = "ResourceAsk",
    namespaced,
    shortname = "ask",
    category = "bobbin"
)]
#[kube(status = "ResourceAskStatus", selectable = ".spec.application")]
#[kube(doc = "A number of like containers for an application. Each becomes a pod when it is granted a node.")]
#[kube(scale(spec_replicas_path = ".spec.count", status_replicas_path = ".status.running"))]
#[kube(validation = Rule::new("size(self.metadata.name) <= 63")
    .message("metadata.name must be at most 63 characters, since it becomes a label value"))]
#[kube(printcolumn(name = "Application", type_ = "string", json_path = ".spec.application"))]
#[kube(printcolumn(name = "Count", type_ = "integer", json_path = ".spec.count"))]
#[kube(printcolumn(name = "Pending", type_ = "integer", json_path = ".status.pending"))]
#[kube(printcolumn(name = "Running", type_ = "integer", json_path = ".status.running"))]
#[kube(printcolumn(name = "Succeeded", type_ = "integer", json_path = ".status.succeeded"))]
#[kube(printcolumn(name = "Failed", type_ = "integer", json_path = ".status.failed"))]
#[kube(printcolumn(name = "Reason", type_ = "string", json_path = ".status.reason"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(name = "Position", type_ = "integer", json_path = ".status.position"))]
#[kube(printcolumn(name = "Expected-Start", type_ = "string", json_path = ".status.expectedStart"))]
#[kube(printcolumn(name = "Started", type_ = "date", json_path = ".status.startedAt", priority = 1))]
#[kube(printcolumn(name = "Message", type_ = "string", json_path = ".status.message", priority = 1))]
#[schemars(extend("x-kubernetes-validations" = rules_of_terms()))]
#[non_exhaustive]
pub struct ResourceAskSpec {
    /// The BatchApplication, in the same namespace, that the containers belong to. Immutable.
    #[schemars(length(max = 63), pattern(OBJECT_NAME), extend("x-kubernetes-validations" = [immutable()]))]
    pub application: String,
    #[serde(flatten)]
    pub terms: AskTerms,
}

/// What a ResourceAsk and an application's inline ask have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AskTerms {
    /// Containers 0 to count-1 are granted, in order. Lowering it stops the higher indexes; those
    /// that had not ended run again if it is raised.
    #[serde(default = "one")]
    #[schemars(range(max = MAX_COUNT))]
    pub count: u32,
    /// The pod to make for each container. Immutable.
    #[schemars(extend("x-kubernetes-validations" = [immutable()]))]
    pub template: PodTemplate,
    /// At most this many run at once. Lowering it stops nothing, so 0 pauses new grants.
    #[schemars(range(max = MAX_COUNT))]
    pub max_running: Option<u32>,
    /// A gang: this many are granted together, or none is.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub min_count: Option<u32>,
    /// RestartContainer, or RestartGang: when one container fails or is lost, all run again. Unset:
    /// RestartGang if minCount equals count.
    pub on_failure: Option<OnFailure>,
    /// A size from the SchedulerConfig's profiles, for the template's first container.
    #[schemars(length(max = 63), pattern(LABEL_VALUE))]
    pub profile: Option<String>,
    /// How many more times a container, or a gang that restarts, runs after a failure of its own, on another node if it can.
    #[serde(default)]
    #[schemars(range(max = 10_000))]
    pub retries: u32,
    /// Once this many containers have failed for good, the rest are stopped or never started.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_failed: Option<u32>,
    /// Its containers are stopped once it has run for this long, and it fails. Waiting and suspension do not count, and a
    /// gang that is preempted whole starts afresh.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-kubernetes-validations" = [above_zero()]))]
    pub time_limit: Option<Duration>,
    /// Among an application's asks, the larger goes first.
    #[serde(default)]
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub priority: i32,
    /// The partition to run in. Unset: the application's. Immutable.
    #[schemars(length(max = 63), pattern(LABEL_VALUE))]
    pub partition: Option<String>,
    /// The nodes and racks to prefer or keep to.
    pub locality: Option<Locality>,
    /// Keeps the containers close together, as in one rack.
    pub topology: Option<Topology>,
    /// Nodes on which no further container is placed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 253)))]
    pub avoid_nodes: Vec<String>,
    /// Indexes to stop for good.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10_000), inner(range(max = MAX_COUNT - 1)))]
    pub release: Vec<u32>,
    /// New sizes for running containers, applied in place. A fault in one shows in status.updateErrors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub resize: Vec<Resize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resize {
    /// The container.
    pub index: i64,
    /// The requests of cpu and memory for the template's first container.
    #[schemars(schema_with = "super::quantity::signed_list")]
    pub resources: ResourceList,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum OnFailure {
    RestartContainer,
    RestartGang,
}

impl AskTerms {
    /// With every other field at its default.
    pub fn new(count: u32, template: PodTemplate) -> Self {
        Self {
            count,
            template,
            max_running: None,
            min_count: None,
            on_failure: None,
            profile: None,
            retries: 0,
            max_failed: None,
            time_limit: None,
            priority: 0,
            partition: None,
            locality: None,
            topology: None,
            avoid_nodes: Vec::new(),
            release: Vec::new(),
            resize: Vec::new(),
        }
    }

    pub(crate) fn restarts_gang(&self) -> bool {
        self.on_failure.map_or(self.min_count == Some(self.count), |choice| choice == OnFailure::RestartGang)
    }
}

/// The rules of whatever holds [`AskTerms`].
pub(super) fn rules_of_terms() -> Value {
    let at_most = |field: &str| {
        json!({
            "rule": format!("!has(self.minCount) || !has(self.{field}) || self.{field} == 0 || self.minCount <= self.{field}"),
            "message": format!("must not be above {field}"),
            "fieldPath": ".minCount",
        })
    };
    json!([immutable_field("partition"), at_most("count"), at_most("maxRunning")])
}

fn one() -> u32 {
    1
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "self.relax != 'Node' || (has(self.nodes) && size(self.nodes) > 0)", "relax: Node needs at least one entry in nodes")]))]
pub struct Locality {
    /// The nodes to try first. The rack of a named node is implied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub nodes: Vec<Place>,
    /// The racks to try next. A rack's count includes the containers on its named nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub racks: Vec<Place>,
    /// How far to fall back. Any: anywhere. Rack: these racks, or any one rack if none is named.
    /// Node: only the nodes named.
    #[serde(default)]
    pub relax: Relax,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The node or rack.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// How many containers to put there. Unset: as many as fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = MAX_COUNT))]
    pub count: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Relax {
    #[default]
    Any,
    Rack,
    Node,
}

/// How the containers stand. This is also Bobbin's only record of those that have ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ResourceAskStatus {
    /// The generation of the spec that this status describes.
    pub observed_generation: Option<i64>,
    /// Complete or Failed once every container has ended, and Waiting while there is a reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Containers that have yet to be given a node.
    pub pending: u32,
    /// Containers that have a node and have not ended.
    pub running: u32,
    /// Containers that exited 0.
    pub succeeded: u32,
    /// Containers that failed with no retry left.
    pub failed: u32,
    /// Containers that were released.
    pub released: u32,
    /// When its first container was granted a node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// Its running time before runningSince, or in all while it holds no room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_time: Option<Duration>,
    /// Since when it has held room without a break.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running_since: Option<Time>,
    /// Seconds under each reason for which it has waited, before waitingSince.
    #[serde(skip_serializing_if = "Seconds::is_empty")]
    pub waited: Seconds,
    /// Since when it has waited for its present reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// The core-seconds, MiB-seconds and unit-seconds of its containers that have ended.
    #[serde(skip_serializing_if = "Seconds::is_empty")]
    pub resource_seconds: Seconds,
    /// The part of resourceSeconds whose containers were preempted.
    #[serde(skip_serializing_if = "Seconds::is_empty")]
    pub preempted_resource_seconds: Seconds,
    /// The record that resourceSeconds comes from, which has the running containers too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meter: Option<Box<Meter>>,
    /// While it waits: its application's place in its leaf's line, from 1. Only for the first 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
    /// While it waits with nothing running: when it is expected to start, where that can be told. Rounded up to a minute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_start: Option<Time>,
    /// Bound: it starts by expectedStart, unless it is outranked or nodes go. Guess: it may start sooner or later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_start_basis: Option<StartBasis>,
    /// Room that is held for another stands idle, and it would start there now if its timeLimit ended by this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backfill_until: Option<Time>,
    /// The indexes that succeeded, such as 0-6,9.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub succeeded_indexes: String,
    /// The indexes that failed with no retry left.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub failed_indexes: String,
    /// The indexes that were released.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub released_indexes: String,
    /// The retries that all the containers have used.
    pub retries_used: u64,
    /// Whether its gang has been whole, and some of it has run ever since. Replacements then come one by one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gang_started: bool,
    /// The containers that have had a pod and are due another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reruns: Vec<Rerun>,
    /// The latest endings, oldest first. A gap in their sequence means that some were dropped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent_endings: Vec<ContainerEnding>,
    /// The containers that are about to be preempted, or stopped at a time limit: the first 1,000.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preemption_notices: Vec<PreemptionNotice>,
    /// The entries of spec.resize that cannot be carried out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub update_errors: Vec<ResizeError>,
    /// What is left of the counts in spec.locality, with the racks that its nodes imply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outstanding_locality: Option<Places>,
    /// How much of the counts in spec.locality went to containers that have ended for good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spent_locality: Option<Places>,
    /// At a hub: the member that is its home. Once set it never changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// At a hub: the router's record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routing: Option<super::Routing>,
    /// One word for why containers wait, or why the ask ended.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The reason in full.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rerun {
    /// The indexes that this entry describes.
    pub indexes: String,
    /// How many pods each has had, for whatever cause. This numbers its next pod.
    pub tries: u32,
    /// How many retries each has used.
    pub retries_used: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ContainerEnding {
    /// Counts the ask's endings, from 1.
    pub sequence: u64,
    /// The container.
    pub index: u32,
    /// Where it ran.
    pub node: String,
    /// Its exit code, or one of YARN's negative statuses, such as -100 for a lost container.
    pub exit_status: i32,
    /// What happened, in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diagnostics: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Places {
    /// By node.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<Place>,
    /// By rack. Nodes without a rack label are in the rack `/default-rack`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub racks: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PreemptionNotice {
    /// The container.
    pub index: u32,
    /// When it will be stopped, unless the need passes.
    pub preempt_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResizeError {
    /// The container.
    pub index: i64,
    /// INVALID_CONTAINER_ID, UPDATE_OUTSTANDING_ERROR, RESOURCE_OUTSIDE_ALLOWED_RANGE or RESIZE_NOT_POSSIBLE.
    pub reason: String,
    /// The reason in full.
    pub message: String,
}
