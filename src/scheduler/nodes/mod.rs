//! The nodes, their room, and the pools through which they are searched.

mod domains;
mod index;
mod node;
mod pool;
mod pools;
mod room;
mod scarcity;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

pub use self::domains::{DomainId, DomainKey, Domains};
pub use self::node::{HeldRoom, Node};
pub use self::pool::{Heeded, Pool, PoolKey};
use self::pools::Pools;
use self::scarcity::Scarcity;
pub use self::scarcity::Tier;
use crate::scheduler::ids::{ChargeId, Name, NodeId, PartitionId};
use crate::scheduler::meter::Meter;
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::{Config, DEFAULT_PARTITION, NodeQuarantine, NodeSpec, has_labels};

/// The rack of nodes that have no rack label. No label value can be this.
const DEFAULT_RACK: &str = "/default-rack";

/// Grouping the nodes by a label reads every one, so this many groupings are kept.
const GROUPINGS_KEPT: usize = 16;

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
    /// The nodes that anyone is barred from or wary of.
    quarantined: BTreeSet<NodeId>,
    /// The nodes that have less of something than their pods use.
    overfull: BTreeSet<NodeId>,
    scarcity: Scarcity,
    /// How many nodes have each label.
    label_counts: FxHashMap<Name, usize>,
    /// Kept until a node changes.
    groupings: RefCell<FxHashMap<DomainKey, Arc<Domains>>>,
    /// The node in each slot of `nodes`.
    slots: Vec<NodeId>,
    pools: Pools,
    meter: Meter,
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.meter.spend(1);
        &self.nodes[id]
    }
}

impl Nodes {
    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn any_has_label(&self, label: &str) -> bool {
        self.label_counts.contains_key(label)
    }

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
        self.nodes.values().inspect(|_| self.meter.spend(1))
    }

    /// Whether some node may be a last resort for the namespace's containers.
    pub fn any_is_discouraged(&self, namespace: &str) -> bool {
        self.softly_tainted > 0
            || self.quarantined.iter().any(|id| self.nodes[*id].quarantine.wary.includes(namespace))
    }

    /// The quarantines that concern a namespace. Most have none of their own, and so can share their pools.
    pub fn heeded_by(&self, namespace: &Name) -> Heeded {
        let has_its_own = self
            .quarantined
            .iter()
            .any(|id| self.nodes[*id].quarantine.barred.namespaces.contains(namespace));
        if has_its_own { Heeded::Namespace(namespace.clone()) } else { Heeded::General }
    }

    /// How much more the partition's pods use than their nodes have.
    pub fn overdraft(&self, partition: PartitionId) -> Resources {
        let nodes = self.overfull.iter().map(|id| &self.nodes[*id]);
        let counted = nodes.filter(|node| node.partition == partition && node.is_counted());
        counted.fold(Resources::default(), |sum, node| sum.plus(&NOTHING.less(&node.free)))
    }

    pub fn domains(&self, key: &DomainKey) -> Arc<Domains> {
        let mut groupings = self.groupings.borrow_mut();
        if groupings.len() >= GROUPINGS_KEPT && !groupings.contains_key(key) {
            groupings.clear();
        }
        let group = || {
            self.meter.spend(4 * self.nodes.len());
            Domains::new(key, &self.nodes).into()
        };
        groupings.entry(key.clone()).or_insert_with(group).clone()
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
        self.slots.resize(self.slots.len().max(pool::slot_of(id) + 1), id);
        self.slots[pool::slot_of(id)] = id;
        id
    }

    pub fn forget_if_unused(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if node.spec.is_none() && node.charges.is_empty() {
            self.ids.remove(&node.name);
            self.quarantined.remove(&id);
            self.overfull.remove(&id);
            self.pools.detach(id, &mut self.nodes[id]);
            self.nodes.remove(id);
        }
    }

    /// Takes the node out of its pools, and returns the spec that it had.
    pub fn detach(&mut self, id: NodeId) -> Option<NodeSpec> {
        let node = &mut self.nodes[id];
        self.softly_tainted -= usize::from(node.has_soft_taint());
        self.scarcity.remove_node(&node.allocatable());
        self.groupings.get_mut().clear();
        self.pools.detach(id, node);
        for label in node.spec.iter().flat_map(|spec| spec.labels.keys()) {
            if self.label_counts.get_mut(label).is_some_and(|count| std::mem::replace(count, *count - 1) == 1)
            {
                self.label_counts.remove(label);
            }
        }
        node.spec.take()
    }

    /// For a node that is detached.
    pub fn set_quarantine(&mut self, id: NodeId, quarantine: NodeQuarantine) {
        if quarantine == NodeQuarantine::default() {
            self.quarantined.remove(&id);
        } else {
            self.quarantined.insert(id);
        }
        self.nodes[id].quarantine = quarantine;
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
        for label in spec.iter().flat_map(|spec| spec.labels.keys()) {
            *self.label_counts.entry(label.clone()).or_default() += 1;
        }
        node.spec = spec;
        node.free = node.allocatable();
        self.softly_tainted += usize::from(node.has_soft_taint());
        self.overfull.remove(&id);
        let are_tiers_outdated = self.scarcity.add_node(&node.free);
        self.pools.attach(id, node, are_tiers_outdated, &self.meter);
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
        if kind == PodKind::Foreign {
            self.pools.foreign_pods_changed(id);
        }
        let node = self.room_mut(id);
        node.free.adjust(amount, !is_taken);
        match kind {
            PodKind::Foreign => node.foreign.adjust(amount, is_taken),
            PodKind::Master => node.masters.adjust(amount, is_taken),
            PodKind::Worker => {}
        }
        if node.free.is_overdrawn() {
            self.overfull.insert(id);
        } else if !self.overfull.is_empty() {
            self.overfull.remove(&id);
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

    /// The node, after telling its pools that its room is about to change.
    fn room_mut(&mut self, id: NodeId) -> &mut Node {
        let node = &mut self.nodes[id];
        self.pools.room_changed(id, node);
        node
    }
}
