//! The nodes, their room, and the pools through which they are searched.

mod node;
mod pool;
mod room;

use std::collections::VecDeque;
use std::ops::Index;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

pub use self::node::{HeldRoom, Node};
pub use self::pool::{Pool, PoolKey, PoolSummary};
use crate::scheduler::ids::{ChargeId, Name, NodeId, PartitionId, PoolId};
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{Config, DEFAULT_PARTITION, NodeOrder, NodeSpec, has_labels};

/// The rack of nodes that have no rack label. No label value can be this.
const DEFAULT_RACK: &str = "/default-rack";

/// Building a pool reads every node, so this many unused ones are kept for the next ask that wants one.
const IDLE_POOLS_KEPT: usize = 8;

/// The kind of pod that uses some of a node's room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodKind {
    /// Another scheduler's pod, which belongs to no queue.
    Foreign,
    Master,
    Worker,
}

/// What is used and held on one node, added up afresh.
#[derive(Debug, Default)]
pub struct NodeSums {
    pub used: Resources,
    pub held: Resources,
    pub foreign: Resources,
    pub masters: Resources,
}

#[derive(Debug, Default)]
pub struct Nodes {
    nodes: SlotMap<NodeId, Node>,
    ids: FxHashMap<Name, NodeId>,
    last_ordinal: u32,
    /// How many nodes have a `PreferNoSchedule` taint.
    softly_tainted: usize,
    pools: SlotMap<PoolId, Pool>,
    pool_ids: FxHashMap<PoolKey, PoolId>,
    idle_pools: VecDeque<PoolId>,
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Nodes {
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    pub fn id(&self, name: &str) -> Option<NodeId> {
        self.ids.get(name).copied()
    }

    pub fn named(&self, name: &str) -> Option<&Node> {
        self.id(name).map(|id| &self.nodes[id])
    }

    pub fn spec_of(&self, name: &str) -> Option<&NodeSpec> {
        self.named(name)?.spec.as_ref()
    }

    pub fn rack_of(&self, name: &str) -> Option<&Name> {
        self.named(name).filter(|node| node.spec.is_some()).map(|node| &node.rack)
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter()
    }

    pub fn values(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values()
    }

    pub fn any_has_soft_taint(&self) -> bool {
        self.softly_tainted > 0
    }

    pub fn pool(&self, id: PoolId) -> &Pool {
        &self.pools[id]
    }

    pub fn summary(&self, pool: PoolId) -> &PoolSummary {
        self.pools[pool].summary(&self.nodes)
    }

    /// The first member of the pool, in `order`, that may have room for the request and that `accept` takes.
    /// The index knows only three resources, so `accept` must check the rest.
    pub fn find(
        &self,
        pool: PoolId,
        request: &Resources,
        rack: Option<&Name>,
        order: NodeOrder,
        accept: &impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        self.pools[pool].find(&self.nodes, request, rack, order, accept)
    }

    /// The node of this name, which is added without a spec if it is not known.
    pub fn intern(&mut self, name: &str) -> NodeId {
        if let Some(id) = self.id(name) {
            return id;
        }
        let name = Name::from(name);
        self.last_ordinal = self.last_ordinal.wrapping_add(1);
        let id = self.nodes.insert(Node::unknown(name.clone(), self.last_ordinal));
        self.ids.insert(name, id);
        id
    }

    pub fn forget_if_unused(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if node.spec.is_none() && node.charges.is_empty() {
            self.ids.remove(&node.name);
            self.nodes.remove(id);
        }
    }

    /// Takes the node out of its pools, and returns the spec that it had.
    pub fn detach(&mut self, id: NodeId) -> Option<NodeSpec> {
        let node = &mut self.nodes[id];
        self.softly_tainted -= usize::from(node.has_soft_taint());
        for pool in std::mem::take(&mut node.pools) {
            self.pools[pool].remove(id, &node.rack);
        }
        node.spec.take()
    }

    /// Gives a detached node its spec and pools, with all its room free. Without a spec it keeps the
    /// partition and the rack that it had.
    pub fn attach(
        &mut self,
        id: NodeId,
        spec: Option<NodeSpec>,
        config: &Config,
        partition_id: impl FnOnce(&str) -> PartitionId,
    ) {
        let node = &mut self.nodes[id];
        if let Some(spec) = &spec {
            let label = |key: &Name| spec.labels.get(key).filter(|value| !value.is_empty()).cloned();
            node.rack = label(&config.rack_label).unwrap_or_else(|| DEFAULT_RACK.into());
            node.partition_name = label(&config.partition_label).unwrap_or_else(|| DEFAULT_PARTITION.into());
            node.partition = partition_id(&node.partition_name);
        }
        node.is_selected = spec.as_ref().is_some_and(|spec| has_labels(&config.node_selector, &spec.labels));
        node.spec = spec;
        node.free = node.allocatable();
        self.softly_tainted += usize::from(node.has_soft_taint());
        for (pool_id, pool) in &mut self.pools {
            pool.consider(pool_id, id, node);
        }
    }

    pub fn list_charge(&mut self, id: NodeId, charge: ChargeId) {
        self.nodes[id].charges.push(charge);
    }

    pub fn unlist_charge(&mut self, id: NodeId, charge: ChargeId) {
        let charges = &mut self.nodes[id].charges;
        if let Some(at) = charges.iter().rposition(|other| *other == charge) {
            charges.swap_remove(at);
        }
    }

    /// Takes a pod's room off the node's free room, or gives it back.
    pub fn post(&mut self, id: NodeId, kind: PodKind, amount: &Resources, is_taken: bool) {
        let node = self.room_mut(id);
        node.free.adjust(amount, !is_taken);
        match kind {
            PodKind::Foreign => node.foreign.adjust(amount, is_taken),
            PodKind::Master => node.masters.adjust(amount, is_taken),
            PodKind::Worker => {}
        }
    }

    pub fn set_held(&mut self, room: &HeldRoom, is_held: bool) {
        let node = self.room_mut(room.node);
        node.held.adjust(&room.amount, is_held);
        node.held_containers = if is_held { node.held_containers + 1 } else { node.held_containers - 1 };
    }

    /// Replaces the node's running sums, and returns whether they were wrong.
    pub fn correct(&mut self, id: NodeId, sums: NodeSums) -> bool {
        let node = &self.nodes[id];
        let mut free = node.allocatable();
        free -= &sums.used;
        let is_wrong = node.free != free
            || node.held != sums.held
            || node.foreign != sums.foreign
            || node.masters != sums.masters;
        if is_wrong {
            let node = self.room_mut(id);
            node.free = free;
            node.held = sums.held;
            node.foreign = sums.foreign;
            node.masters = sums.masters;
        }
        is_wrong
    }

    /// The pool with this key, which is kept up until [`Self::release_pool`].
    pub fn retain_pool(&mut self, key: PoolKey) -> PoolId {
        if let Some(&id) = self.pool_ids.get(&key) {
            self.idle_pools.retain(|idle| *idle != id);
            return id;
        }
        let id = self.pools.insert(Pool::new(key.clone()));
        self.pool_ids.insert(key, id);
        for (node_id, node) in &mut self.nodes {
            self.pools[id].consider(id, node_id, node);
        }
        id
    }

    /// Says that no shape uses the pool any more.
    pub fn release_pool(&mut self, id: PoolId) {
        self.idle_pools.push_back(id);
        if self.idle_pools.len() > IDLE_POOLS_KEPT
            && let Some(oldest) = self.idle_pools.pop_front()
            && let Some(pool) = self.pools.remove(oldest)
        {
            self.pool_ids.remove(&pool.key);
            for node in pool.members() {
                self.nodes[node].pools.retain(|other| *other != oldest);
            }
        }
    }

    /// The node, after telling its pools that its room is about to change.
    fn room_mut(&mut self, id: NodeId) -> &mut Node {
        let node = &mut self.nodes[id];
        for &pool in &node.pools {
            self.pools[pool].room_changed(id);
        }
        node
    }
}
