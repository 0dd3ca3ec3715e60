//! SchedulerConfig: settings for the whole cluster.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Duration, LABEL_VALUE, Oversized, PlacementRule, ResourceList};

/// The settings. They apply as soon as they are edited.
#[derive(Clone, Debug, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bobbin.dev",
    version = "v1alpha1",
    kind = "SchedulerConfig",
    category = "bobbin",
    status = "SchedulerConfigStatus"
)]
#[kube(
    doc = "Bobbin's settings. There is at most one, named default; without it every setting has its default."
)]
#[kube(validation = Rule::new("self.metadata.name == 'default'").message("metadata.name must be default"))]
#[kube(printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"))]
#[kube(printcolumn(name = "Partition-Label", type_ = "string", json_path = ".spec.partitionLabel"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase", default)]
pub struct SchedulerConfigSpec {
    /// The labels of the nodes that Bobbin uses and counts. Empty: all nodes.
    #[schemars(extend("maxProperties" = 64))]
    pub node_selector: BTreeMap<String, String>,
    /// Further values of a pod's schedulerName that Bobbin answers to, such as yunikorn.
    #[schemars(length(max = 16), inner(length(min = 1, max = 253)))]
    #[schemars(extend("x-kubernetes-validations" = [super::rule("!('default-scheduler' in self)", "default-scheduler is kube-scheduler's")]))]
    pub scheduler_names: Vec<String>,
    /// The node label that names its partition. A node without it is in the partition `default`.
    #[schemars(length(max = 317), pattern(super::LABEL_KEY))]
    pub partition_label: String,
    /// The node label that names its rack. Nodes without it share one rack.
    #[schemars(length(max = 317), pattern(super::LABEL_KEY))]
    pub rack_label: String,
    /// Settings for partitions, `default` included. A partition need not be listed to exist.
    #[schemars(length(max = 100), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub partitions: Vec<PartitionSettings>,
    /// The range of sizes that a container may have.
    pub allocation: Allocation,
    /// Named sizes, which an ask or a master can use in place of spelling out its own.
    #[schemars(length(max = 100), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub profiles: Vec<Profile>,
    /// Choose the queue of an application that leaves it at root.default. The first that matches applies.
    #[schemars(length(max = super::MAX_PLACEMENT_RULES))]
    pub placement_rules: Vec<PlacementRule>,
    /// A higher application priority is lowered to this.
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub max_priority: i32,
    /// The priority of an application that sets none, by the PriorityClass of its pods.
    #[schemars(length(max = 100), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub priority_classes: Vec<PriorityClass>,
    /// Takes back borrowed room for a queue that is below its guarantee.
    pub preemption: Preemption,
    /// Keeps an application's master off the nodes where it has failed.
    pub master_blacklist: MasterBlacklist,
    /// Keeps new containers off the nodes on which several applications have failed in a row.
    pub node_quarantine: NodeQuarantine,
    /// How long an ask holds out before each step from node to rack to anywhere.
    pub locality_wait: Duration,
    /// How long a pod may be overdue to go on a silent node before its replacement starts anyway.
    pub node_lost_timeout: Duration,
    /// How many finished pods each ask, and each application's master, keeps for their logs. The
    /// oldest successes go first, then the oldest failures.
    #[schemars(range(max = 100_000))]
    pub finished_pods_kept: u32,
    /// How long room is held for a pod whose volumes are being bound or whose devices are being readied. It then waits as long again.
    #[schemars(extend("x-kubernetes-validations" = [super::above_zero()]))]
    pub volume_timeout: Duration,
    /// The node labels that stand for the tiers of a Volcano PodGroup's networkTopology, the closest first.
    #[schemars(length(max = 16))]
    pub network_tiers: Vec<NetworkTier>,
    /// Whether Cluster Autoscaler may evict an ask's containers, other than a gang's, to remove their node.
    pub safe_to_evict: bool,
    /// How many unbound pods an ask that lacks nodes shows to autoscalers; a gang shows all its members.
    /// 0 shows none.
    #[schemars(range(max = 1000))]
    pub autoscaler_pods: u32,
    /// In a partition with maxResources, how long before a reservation's slot its nodes are asked for.
    pub scale_up_lead: Duration,
}

impl Default for SchedulerConfigSpec {
    fn default() -> Self {
        Self {
            node_selector: BTreeMap::new(),
            partition_label: "bobbin.dev/partition".into(),
            rack_label: "topology.kubernetes.io/zone".into(),
            partitions: Vec::new(),
            allocation: Allocation::default(),
            profiles: Vec::new(),
            placement_rules: Vec::new(),
            max_priority: 100,
            priority_classes: Vec::new(),
            preemption: Preemption::default(),
            master_blacklist: MasterBlacklist::default(),
            node_quarantine: NodeQuarantine::default(),
            locality_wait: Duration::from_seconds(3),
            node_lost_timeout: Duration::from_seconds(300),
            finished_pods_kept: 50,
            scheduler_names: Vec::new(),
            volume_timeout: Duration::from_seconds(300),
            network_tiers: Vec::new(),
            safe_to_evict: false,
            autoscaler_pods: 10,
            scale_up_lead: Duration::from_seconds(300),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PartitionSettings {
    /// The value of the partition label on its nodes, or `default`.
    #[schemars(length(max = 63), pattern(LABEL_VALUE))]
    pub name: String,
    /// Whether workers from the default partition may use the room that its own asks leave.
    #[serde(default)]
    pub lend_idle: bool,
    /// Pack: choose the node with the least room that fits. Spread: the node with the most.
    #[serde(default)]
    pub node_order: NodeOrder,
    /// What the pool can autoscale to. Maximums are then shares of this, and not of today's nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub max_resources: Option<ResourceList>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum NodeOrder {
    #[default]
    Pack,
    Spread,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Allocation {
    /// A container is charged at least this. Its pod is not changed.
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub minimum: ResourceList,
    /// A container larger than this waits as OutsideAllowedRange.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub maximum: Option<ResourceList>,
}

impl Default for Allocation {
    fn default() -> Self {
        Self {
            minimum: [("cpu".into(), "10m".into()), ("memory".into(), "16Mi".into())].into(),
            maximum: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MasterBlacklist {
    /// Whether masters avoid the nodes where they failed.
    pub enabled: bool,
    /// The blacklist is strict while it holds at most this percentage of the nodes on which the
    /// master may run. Past that it is a preference.
    #[schemars(range(max = 100))]
    pub threshold_percent: u32,
}

impl Default for MasterBlacklist {
    fn default() -> Self {
        Self { enabled: true, threshold_percent: 20 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeQuarantine {
    /// Whether nodes are quarantined. Turning it off lifts every quarantine.
    pub enabled: bool,
    /// How many different applications must fail on a node in a row, within a minute of starting or without starting.
    #[schemars(range(min = 1, max = 100))]
    pub applications: u32,
    /// How long nothing new is placed there. The node is then tried with one container.
    #[schemars(extend("x-kubernetes-validations" = [super::above_zero()]))]
    pub duration: Duration,
    /// At most this percentage of a partition's ready nodes is quarantined, though one of two or more always may be.
    #[schemars(range(max = 100))]
    pub max_percent: u32,
}

impl Default for NodeQuarantine {
    fn default() -> Self {
        Self { enabled: true, applications: 3, duration: Duration::from_seconds(30 * 60), max_percent: 20 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Profile {
    /// What an ask's or a master's `profile` names.
    #[schemars(length(max = 63), pattern(LABEL_VALUE))]
    pub name: String,
    /// The requests of the template's first container, where it sets none itself. All but cpu become
    /// its limits too.
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = [super::resource_names()]))]
    pub resources: ResourceList,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Preemption {
    /// Whether anything is ever preempted.
    pub enabled: bool,
    /// How long a victim runs on after it is told. Its pod's own grace period follows.
    pub notice: Duration,
    /// What becomes of a gang or container that lies partly within its queue's guarantee. Keep: it runs on. Take: it may
    /// be taken whole for another queue's guarantee.
    pub oversized: Oversized,
    /// Nothing is taken before it has run this long.
    pub minimum_runtime: Duration,
    /// Whether siblings that both borrow are evened out.
    pub balance: bool,
}

impl Default for Preemption {
    fn default() -> Self {
        Self {
            enabled: true,
            notice: Duration::from_seconds(15),
            oversized: Oversized::Keep,
            minimum_runtime: Duration::from_seconds(0),
            balance: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityClass {
    /// What a pod's priorityClassName says.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The application priority that it stands for. The usual caps apply.
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub priority: i32,
}

/// Whether the settings are in effect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SchedulerConfigStatus {
    /// The generation of the spec that is in effect.
    pub observed_generation: Option<i64>,
    /// Ready: the operator has applied the settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The ready nodes that the node selector takes.
    #[serde(default)]
    pub nodes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NetworkTier {
    /// What a PodGroup's highestTierName calls it.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The node label whose value the nodes of one such domain share.
    #[schemars(length(max = 317), pattern(super::LABEL_KEY))]
    pub label: String,
}
