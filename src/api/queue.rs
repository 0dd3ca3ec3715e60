//! Queue: a team's share of the cluster.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Access, ApplicationLifetime, ApplicationPriority, ApplicationTimeLimit, Duration, Fairness, Ordering,
    QueuePreemption, RunningPerUser, UserLimit,
};
use super::{Condition, LABEL_VALUE, ResourceList, Time, default_partition, rule};

pub(crate) const MAX_QUEUES: usize = 10_000;
/// The most levels below root.
pub(crate) const MAX_QUEUE_DEPTH: usize = 16;

/// What the queue is guaranteed and may use.
#[derive(Clone, Debug, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bobbin.dev",
    version = "v1alpha1",
    kind = "Queue",
    shortname = "bq",
    category = "bobbin",
    status = "QueueStatus"
)]
#[kube(
    doc = "A share of the cluster. Its name is its path in the tree, such as root.analytics.etl; applications run in leaves."
)]
#[kube(validation = Rule::new("self.metadata.name == 'root' || self.metadata.name.startsWith('root.')")
    .message("metadata.name must be a path that starts at root, such as root.analytics"))]
#[kube(validation = Rule::new("self.metadata.name != 'root' || !has(self.spec) || !(has(self.spec.capacity) || has(self.spec.maxCapacity) || has(self.spec.partitions))")
    .message("root has all of every partition: spec.capacity, spec.maxCapacity and spec.partitions belong on its children"))]
#[kube(validation = Rule::new("self.metadata.name.matches('^[^.]*([.][^.]*){0,16}$')")
    .message("metadata.name must be at most 16 levels below root"))]
#[kube(printcolumn(name = "State", type_ = "string", json_path = ".status.state"))]
#[kube(printcolumn(name = "Partition", type_ = "string", json_path = ".status.partitions[0].name"))]
#[kube(printcolumn(
    name = "CPU-Guaranteed",
    type_ = "string",
    json_path = ".status.partitions[0].guaranteed.cpu"
))]
#[kube(printcolumn(name = "CPU-Used", type_ = "string", json_path = ".status.partitions[0].used.cpu"))]
#[kube(printcolumn(name = "CPU-Max", type_ = "string", json_path = ".status.partitions[0].maximum.cpu"))]
#[kube(printcolumn(name = "Running", type_ = "integer", json_path = ".status.applications.running"))]
#[kube(printcolumn(name = "Pending", type_ = "integer", json_path = ".status.applications.pending"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct QueueSpec {
    #[serde(flatten)]
    pub terms: QueueTerms,
    /// Running, or Stopped: this queue and those below it take nothing new, and drain.
    #[serde(default)]
    pub state: QueueState,
    /// Other names by which applications, pods, reservations and placement rules may call it, such as root.Risk_Models.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), inner(length(max = 253), pattern(super::QUEUE_NAME)))]
    pub aliases: Vec<String>,
    /// Makes a child when an application names one that is missing, and removes it when it is idle.
    pub on_demand: Option<OnDemand>,
    /// Whether this leaf's guarantee may be booked ahead with Reservations.
    #[serde(default)]
    pub reservable: bool,
    /// How much of the guarantee one user may book. Unset: all of it.
    pub reservation_limit: Option<super::ReservationLimit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OnDemand {
    /// The spec of each new leaf. An edit applies to those made afterwards.
    pub template: Option<QueueTerms>,
    /// How many levels may be made below this queue. With more than one, a missing parent is made too. Unset: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_QUEUE_DEPTH))]
    pub depth: Option<u32>,
    /// The spec of each new parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_template: Option<QueueTerms>,
    /// The spec of each new leaf below a new parent. Unset: template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nested_template: Option<QueueTerms>,
    /// No child is made while the queue has this many.
    #[serde(default = "default_max_queues")]
    #[schemars(range(min = 1, max = 10_000))]
    pub max_queues: u32,
    /// A child that was made on demand, and never edited, is removed after this long without an application.
    #[serde(default = "default_idle_timeout")]
    pub idle_timeout: Duration,
}

impl OnDemand {
    pub(crate) fn levels(&self) -> usize {
        self.depth.map_or(1, |depth| depth as usize)
    }

    /// The template of a leaf that is this many levels below the queue.
    pub(crate) fn leaf_template(&self, levels: usize) -> Option<&QueueTerms> {
        self.nested_template.as_ref().filter(|_| levels > 1).or(self.template.as_ref())
    }
}

fn default_max_queues() -> u32 {
    1000
}

fn default_idle_timeout() -> Duration {
    Duration::from_seconds(300)
}

fn default_max_master_percent() -> f64 {
    50.0
}

/// What a queue and a template for queues have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct QueueTerms {
    // No default in the schema: a stored `weight` would clash with a `percent` applied later.
    /// The guarantee in the default partition. Unset: a weight of 1.
    pub capacity: Option<Capacity>,
    /// A hard limit in the default partition. Unset: all of the parent's maximum.
    pub max_capacity: Option<MaxCapacity>,
    /// Whether the part of a child's share that its maximum cuts off is guaranteed to its siblings.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redistribute: bool,
    /// The named partitions that this queue may use. Its parent must be able to use them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub partitions: Vec<QueuePartition>,
    /// The partition of applications that name none.
    #[serde(default = "default_partition")]
    #[schemars(length(max = 63), pattern(LABEL_VALUE))]
    pub default_partition: String,
    /// The order of a leaf's applications. Fifo: by priority, then age. Fair: the one that holds least first.
    #[serde(default)]
    pub ordering: Ordering,
    /// Among siblings on the same side of their guarantee, the larger goes first.
    #[serde(default)]
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub priority: i32,
    /// How a leaf is shared among users. Unset: first come, first served.
    pub user_limit: Option<UserLimit>,
    /// Makes past usage count. What a parent's children borrow goes first to the one that has used least of late for its
    /// share, and a leaf serves its users in the same way.
    pub fairness: Option<Fairness>,
    /// Masters may hold this percentage of what a leaf can get. The first is always let in.
    #[serde(default = "default_max_master_percent")]
    #[schemars(range(min = 0, max = 100))]
    pub max_master_percent: f64,
    /// With this many unfinished applications in and below the queue, one more fails at once.
    #[schemars(range(max = i32::MAX))]
    pub max_applications: Option<u32>,
    /// With this many admitted applications in and below the queue, one more waits.
    #[schemars(range(max = i32::MAX))]
    pub max_running_applications: Option<u32>,
    /// The same limit for each user's applications in and below the queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_running_applications_per_user: Option<RunningPerUser>,
    /// A container larger than this waits as OutsideAllowedRange. Each resource is inherited.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub max_allocation: Option<ResourceList>,
    /// The priority of its applications. Each part is inherited.
    pub application_priority: Option<ApplicationPriority>,
    /// The lifetime of its applications. Each part is inherited.
    pub application_lifetime: Option<ApplicationLifetime>,
    /// The limit on its applications' running time. Each part is inherited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application_time_limit: Option<ApplicationTimeLimit>,
    /// Whether and how its containers are preempted. Each part is inherited.
    pub preemption: Option<QueuePreemption>,
    /// Who may submit. Any one match admits, and an empty object admits nobody. Unset: as the nearest
    /// ancestor that has it, or else everyone.
    pub access: Option<Access>,
}

impl QueueTerms {
    /// The fields that only a leaf uses, of those that are not at their defaults.
    pub(crate) fn leaf_settings(&self) -> Vec<&'static str> {
        let limit = self.user_limit.as_ref();
        let fields = [
            ("ordering", self.ordering != Ordering::default()),
            ("userLimit.minimumPercent", limit.is_some_and(|limit| limit.minimum_percent < 100.0)),
            ("userLimit.factor", limit.is_some_and(|limit| limit.factor.is_some())),
            ("maxMasterPercent", self.max_master_percent != default_max_master_percent()),
        ];
        fields.into_iter().filter_map(|(field, is_set)| is_set.then_some(field)).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic", "x-kubernetes-validations" = [rule(
    "[has(self.weight), has(self.percent), has(self.resources)].exists_one(set, set)",
    "set exactly one of weight, percent and resources"), rule(
    "!has(self.resources) || !(has(self.except) || has(self.atLeast))",
    "except and atLeast go with weight or percent")]))]
#[serde(rename_all = "camelCase")]
pub struct Capacity {
    /// A share of what the siblings' absolute amounts and percentages leave, in proportion to weight.
    #[schemars(range(min = 0, max = 10_000))]
    pub weight: Option<f64>,
    /// A percentage of what the siblings' absolute amounts leave of the parent's guarantee.
    #[schemars(range(min = 0, max = 100))]
    pub percent: Option<f64>,
    /// Absolute amounts. A resource left out does not count towards the queue's share.
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub resources: Option<ResourceList>,
    /// Absolute amounts of some resources. The weight or percentage is for the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub except: Option<ResourceList>,
    /// Where the weight or percentage gives less than this, the siblings' shares make it up.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub at_least: Option<ResourceList>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic", "x-kubernetes-validations" = [rule(
    "[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)",
    "set exactly one of percent and resources, or clusterPercent")]))]
#[serde(rename_all = "camelCase")]
pub struct MaxCapacity {
    /// A percentage of the parent's maximum.
    #[schemars(range(min = 0, max = 100))]
    pub percent: Option<f64>,
    /// Absolute amounts. A resource left out is limited only by the parent.
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub resources: Option<ResourceList>,
    /// For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()],
        "additionalProperties" = {"type": "number", "minimum": 0, "maximum": 100}))]
    pub cluster_percent: Option<BTreeMap<String, f64>>,
    /// Absolute amounts that limit some resources further.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub at_most: Option<ResourceList>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct QueuePartition {
    /// The value of the partition label on its nodes.
    #[schemars(length(max = 63), pattern(LABEL_VALUE), extend("x-kubernetes-validations" = [rule(
        "self != 'default'", "the default partition is set by spec.capacity and spec.maxCapacity")]))]
    pub name: String,
    /// The guarantee in this partition. Unset: a weight of 1.
    pub capacity: Option<Capacity>,
    /// A hard limit in this partition. Unset: all of the parent's maximum.
    pub max_capacity: Option<MaxCapacity>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum QueueState {
    #[default]
    Running,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum ObservedQueueState {
    Running,
    Draining,
    Stopped,
}

/// What the queue is due and holds now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueStatus {
    /// The generation of the spec that this status describes.
    pub observed_generation: Option<i64>,
    /// Ready: it has a parent that can use its partitions. CapacityScaledDown: its own and its
    /// siblings' claims, or its children's, add up to more than there is. SettingsIgnored: it is a
    /// parent, with settings that only a leaf uses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Running; Draining when stopped with applications still in it; Stopped.
    pub state: Option<ObservedQueueState>,
    /// One entry for each partition that it may use or has borrowed from, its default one first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<PartitionUsage>,
    /// The unfinished applications in this queue and those below it.
    #[serde(default)]
    pub applications: ApplicationCounts,
    /// On root only: the SchedulerConfig's schedulerNames. An admission policy reads them here, since root always exists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scheduler_names: Vec<String>,
    /// On root only: the first 100 applications for which room is set aside as it frees, being next in line or having preempted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<RoomHeld>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RoomHeld {
    /// The application's namespace.
    pub namespace: String,
    /// The application, or else the pod or the reservation.
    pub name: String,
    /// The partition in which the room is.
    pub partition: String,
    /// All that is to be set aside. Running containers may still use part of it.
    pub resources: ResourceList,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartitionUsage {
    /// The partition.
    pub name: String,
    /// What the queue is guaranteed.
    pub guaranteed: ResourceList,
    /// The most that it may hold; the partition's total where it has no limit.
    pub maximum: ResourceList,
    /// What its containers hold.
    pub used: ResourceList,
    /// What its containers that are ready to be granted ask for.
    pub pending: ResourceList,
    /// The most that its masters may hold now. Only in a leaf that is in use.
    #[serde(default, rename = "masterLimit", skip_serializing_if = "Option::is_none")]
    pub master_limit: Option<ResourceList>,
    /// Those who hold or wait for room in a leaf: the first 100 by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<UserUsage>,
    /// What it has held of late. Only under a parent that has fairness.halfLife.
    #[serde(default, rename = "recentUsage", skip_serializing_if = "Option::is_none")]
    pub recent_usage: Option<RecentUsage>,
    /// What its users have held of late: the 100 who have held most. Only in a leaf that has fairness.halfLife.
    #[serde(default, rename = "recentUsers", skip_serializing_if = "Vec::is_empty")]
    pub recent_users: Vec<RecentUser>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RecentUsage {
    /// What has been held on average, with the past counting half as much for each halfLife.
    pub average: ResourceList,
    /// When the average was worked out.
    pub as_of: Time,
    /// What has been held since then. The average moves towards this, and needs no write to do so.
    pub held: ResourceList,
    /// The half-life with which the average was worked out.
    pub half_life: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecentUser {
    /// The user.
    pub name: String,
    #[serde(flatten)]
    pub usage: RecentUsage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UserUsage {
    /// The user.
    pub name: String,
    /// What their containers hold.
    pub used: ResourceList,
    /// Their limit now. They are granted nothing while they hold more.
    pub limit: ResourceList,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApplicationCounts {
    /// Applications that are Pending or Accepted.
    pub pending: u32,
    /// Applications that are Running.
    pub running: u32,
}
