//! MemberCluster and RoutingPolicy, which only a hub's router reads, and its record on what it routes.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApplicationCounts, Condition, OBJECT_NAME, ResourceList, Time};

/// How to reach the member, and whether to use it.
#[derive(Clone, Debug, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bobbin.dev",
    version = "v1alpha1",
    kind = "MemberCluster",
    shortname = "bmc",
    category = "bobbin"
)]
#[kube(status = "MemberClusterStatus")]
#[kube(doc = "A cluster that runs the operator, and to which this hub's router may send applications.")]
#[kube(printcolumn(name = "State", type_ = "string", json_path = ".spec.state"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[0].status"))]
#[kube(printcolumn(name = "CPU", type_ = "string", json_path = ".status.capacity.cpu"))]
#[kube(printcolumn(name = "CPU-Used", type_ = "string", json_path = ".status.used.cpu"))]
#[kube(printcolumn(name = "CPU-Pending", type_ = "string", json_path = ".status.pending.cpu"))]
#[kube(printcolumn(name = "Running", type_ = "integer", json_path = ".status.applications.running"))]
#[kube(printcolumn(name = "Pending", type_ = "integer", json_path = ".status.applications.pending"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(
    name = "Message",
    type_ = "string",
    json_path = ".status.conditions[0].message",
    priority = 1
))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MemberClusterSpec {
    /// The Secret whose key `kubeconfig` the router connects with. A change to it is picked up.
    pub kubeconfig_secret: SecretReference,
    /// Running; Stopped: it is sent nothing new, and drains; Lost: whatever has not ended there is failed for good,
    /// and may be submitted again.
    #[serde(default)]
    pub state: MemberState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SecretReference {
    /// The Secret's namespace at the hub.
    #[schemars(length(max = 63), pattern(OBJECT_NAME))]
    pub namespace: String,
    /// Its name.
    #[schemars(length(max = 253), pattern(OBJECT_NAME))]
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum MemberState {
    #[default]
    Running,
    Stopped,
    Lost,
}

/// What the router last learned of the member. Amounts are those of all its partitions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MemberClusterStatus {
    /// The generation of the spec that this status describes.
    pub observed_generation: Option<i64>,
    /// Ready: it answers, and has left no submission unanswered in the last 30 s. If not, the message says why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The UID of its namespace kube-system, when it first answered. A kubeconfig that leads to another cluster
    /// is not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_uid: Option<String>,
    /// What its queues share.
    pub capacity: ResourceList,
    /// What its containers hold.
    pub used: ResourceList,
    /// Its backlog: what its waiting containers ask for.
    pub pending: ResourceList,
    /// Its unfinished applications, routed or not.
    pub applications: ApplicationCounts,
}

/// How a member is chosen.
#[derive(Clone, Debug, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bobbin.dev",
    version = "v1alpha1",
    kind = "RoutingPolicy",
    shortname = "brp",
    category = "bobbin"
)]
#[kube(status = "RoutingPolicyStatus")]
#[kube(
    doc = "How the router chooses a member for the queue whose path is its name, and for those below that have none."
)]
#[kube(validation = Rule::new("self.metadata.name == 'root' || self.metadata.name.startsWith('root.')")
    .message("metadata.name must be a queue's path, such as root.analytics"))]
#[kube(printcolumn(name = "Type", type_ = "string", json_path = ".spec.type"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[0].status"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase", default)]
pub struct RoutingPolicySpec {
    /// LoadBased: where it has most room. Uniform, or Weighted: at random. Priority: the largest weight.
    /// Hash: the same member for all of one queue. Locality: where the nodes or racks that it names are,
    /// else as Weighted. Reject: it fails.
    #[serde(rename = "type")]
    pub type_: RoutingType,
    /// The members to choose from. Empty: all, each with weight 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub members: Vec<MemberWeight>,
    /// An application fails once this many members have refused it.
    #[schemars(range(min = 1, max = 100))]
    pub max_refusals: u32,
}

impl Default for RoutingPolicySpec {
    fn default() -> Self {
        Self { type_: RoutingType::default(), members: Vec::new(), max_refusals: 3 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum RoutingType {
    #[default]
    LoadBased,
    Uniform,
    Weighted,
    Priority,
    Hash,
    Locality,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemberWeight {
    /// A MemberCluster.
    #[schemars(length(max = 253), pattern(OBJECT_NAME))]
    pub name: String,
    /// For Weighted, Priority and Locality. Under any type, a member with 0 is never chosen.
    #[serde(default = "one")]
    #[schemars(range(min = 0, max = 10_000))]
    pub weight: f64,
}

fn one() -> f64 {
    1.0
}

/// Whether the policy is in effect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RoutingPolicyStatus {
    /// The generation of the spec that is in effect.
    pub observed_generation: Option<i64>,
    /// Ready: every member that it names exists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Routing {
    /// The UID of its copy in its home. No other copy is ever started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_uid: Option<String>,
    /// The members that were tried in vain since the spec was last edited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setbacks: Vec<RoutingSetback>,
    /// When its home was found to be out of reach. The rest of the status is from before that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale_since: Option<Time>,
    /// Its copy has gone, or its home was declared lost. If the copy is seen again it is deleted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RoutingSetback {
    /// The member.
    pub cluster: String,
    /// False if it only did not answer in time.
    pub refused: bool,
    /// Why, in the member's words.
    pub message: String,
}
