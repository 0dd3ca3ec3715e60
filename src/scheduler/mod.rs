//! Who gets what, and where. No I/O, no clock and no Kubernetes type: the caller describes nodes,
//! queues, asks and what already runs, then pulls grants with [`Scheduler::grant`].

mod booked;
mod census;
mod config;
mod constraints;
mod demand;
mod earmark;
mod entitlement;
mod explain;
mod filter;
mod gang;
mod grant;
mod hold;
mod ledger;
mod limits;
mod locality;
mod neighbours;
mod node;
mod owed;
mod packed;
mod partition;
mod placeholders;
mod placement;
pub mod plan;
mod pool;
mod preemption;
mod queue;
mod recount;
mod resources;
mod room;
mod ruling;
mod shape;
mod shortage;
mod turns;
mod usage;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use slab::Slab;
use slotmap::SlotMap;

pub use booked::{BookedRoom, booked_path};
pub use config::{Config, DEFAULT_PARTITION, NodeOrder, PartitionConfig};
pub use constraints::{HostPort, PodConstraints, PodTerm, Rules, Selector, Spread, VolumeUse, matches};
pub use demand::{ApplicationSpec, Arrival, AskSpec};
pub use explain::{Limit, NoFit, Outlook, Wait};
pub use filter::{Labels, Mismatch, NodeFilter, Taint, TaintEffect, Term, Test, Toleration};
pub use gang::GangId;
pub use grant::Grant;
pub use ledger::ChargeOwner;
pub use limits::UserLimit;
pub use locality::{Counts, Locality, Reach, Tally};
pub use neighbours::Clash;
pub use node::NodeSpec;
pub use packed::PackedLabels;
pub use preemption::{Fate, PreemptionCandidate, Victim};
pub use queue::{Capacity, Claim, Maximum, NoLeaf, ONE, QueueSpec, QueueTree, ROOT_QUEUE, WHOLE, lineage};
pub use resources::{Limits, Resource, Resources};
pub use ruling::Ruling;
pub use shortage::Shortage;
pub use usage::{Usage, UserUsage};

/// Text that is cheap to copy.
pub type Name = Arc<str>;

/// A duration, or a time since the Unix epoch.
pub type Millis = u64;

slotmap::new_key_type! {
    pub struct ApplicationId;
    pub struct AskId;
    pub struct ChargeId;
    struct NodeId;
    struct PoolId;
    struct QueueId;
}

type PartitionId = usize;

/// Dense, since sets of shapes are bit sets.
type ShapeId = usize;

#[derive(Debug, Default)]
pub struct Scheduler {
    config: Config,
    queues: QueueTree,
    partitions: Vec<partition::Partition>,
    partition_ids: FxHashMap<Name, PartitionId>,
    nodes: SlotMap<NodeId, node::Node>,
    node_ids: FxHashMap<Name, NodeId>,
    nodes_seen: u32,
    pools: SlotMap<PoolId, pool::Pool>,
    pool_ids: FxHashMap<pool::PoolKey, PoolId>,
    idle_pools: VecDeque<PoolId>,
    shapes: Slab<shape::Shape>,
    shape_ids: FxHashMap<shape::ShapeKey, ShapeId>,
    applications: SlotMap<ApplicationId, demand::Application>,
    asks: SlotMap<AskId, demand::Ask>,
    charges: SlotMap<ChargeId, ledger::Charge>,
    surroundings: neighbours::Surroundings,
    /// How many nodes have a taint that only discourages.
    discouraging_nodes: usize,

    /// Nodes that have gained room since the last grant.
    freed: Vec<NodeId>,
    nodes_changed: bool,
    /// Whether any room or limit has grown since the last grant.
    has_loosened: bool,
    /// Whether some shape has been found unable to hold room.
    has_lost_hope: bool,
    /// The asks that wait to be granted as a gang.
    gangs: BTreeSet<AskId>,
    earmarks: BTreeMap<AskId, earmark::Earmark>,
    /// What the earmarks for preemption will take of each queue's maximum.
    taken_back: FxHashMap<(PartitionId, QueueId), Resources>,
    /// Whether any earmark has changed since that was summed.
    has_earmarked: bool,
    /// The earmarks that may have been filled.
    due: BTreeSet<AskId>,
    /// What usage is measured against in Fair leaves: the whole cluster, when its nodes last changed.
    fair_basis: Resources,
    /// When asks in a locality wait will settle for less.
    alarms: BTreeSet<(Millis, AskId)>,
    last_partition: PartitionId,
    /// Scratch space for a walk down the tree.
    eligible: FixedBitSet,
    version: u64,
    /// Whether what is posted will be undone, so that the lines and the version need not follow it.
    is_trial: bool,
    /// The version at which no held room was last found to be owed to another queue.
    owed_none_at: u64,
    /// By the path of each one's hidden queue.
    booked: BTreeMap<Name, booked::Booked>,
    /// The version for which the placeholders were last settled.
    settled_at: u64,
}

impl Scheduler {
    pub fn new(config: Config) -> Self {
        let mut scheduler = Self { config, ..Self::default() };
        scheduler.partition_named(DEFAULT_PARTITION);
        scheduler
    }

    pub fn set_config(&mut self, config: Config) {
        if self.config != config {
            self.rebook(config);
        }
    }

    /// Any setting can change what a node or a charge amounts to, so this books everything afresh.
    fn rebook(&mut self, config: Config) {
        let (asks, nodes): (Vec<AskId>, Vec<NodeId>) =
            (self.asks.keys().collect(), self.nodes.keys().collect());
        asks.iter().for_each(|&ask| self.give_up_shapes(ask));
        nodes.iter().for_each(|&node| self.detach_node(node));
        for partition in &mut self.partitions {
            partition.config = config.partitions.get(&partition.name).cloned().unwrap_or_default();
            partition.stale = true;
        }
        self.config = config;
        nodes.iter().for_each(|&node| self.attach_node(node));
        asks.iter().for_each(|&ask| self.take_shapes(ask));
    }

    pub fn queues(&self) -> &QueueTree {
        &self.queues
    }

    /// Adds, edits or, with `None`, deletes a queue. What runs in it stays charged to it.
    pub fn set_queue(&mut self, path: &str, spec: Option<QueueSpec>) {
        for partition in spec.iter().flat_map(|spec| spec.claims.keys()) {
            self.partition_named(partition);
        }
        let is_fair = |spec: Option<&QueueSpec>| spec.is_some_and(|spec| spec.is_fair);
        let is_reordered = is_fair(self.queues.spec(path)) != is_fair(spec.as_ref());
        self.queues.set(path, spec);
        if is_reordered {
            self.restand_all();
        }
        self.partitions.iter_mut().for_each(|partition| partition.stale = true);
        self.version += 1;
    }

    /// Changes whenever [`Self::why`] or [`Self::usage`] may give another answer.
    pub fn version(&self) -> u64 {
        self.version
    }
}
