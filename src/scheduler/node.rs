//! Nodes: what each has free, and which partition and pools it belongs to.

use super::filter::selects;
use super::{
    ChargeId, DEFAULT_PARTITION, Labels, Name, NodeId, PartitionId, PoolId, Resources, Scheduler, Taint,
    TaintEffect, Term,
};

/// The rack of nodes that have no rack label. No label value can be this.
const DEFAULT_RACK: &str = "/default-rack";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeSpec {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    pub ready: bool,
    pub cordoned: bool,
}

#[derive(Debug)]
pub(super) struct Node {
    pub name: Name,
    pub ordinal: u32,
    /// `None` while pods name a node that does not exist.
    pub spec: Option<NodeSpec>,
    /// Whether it exists and the configuration's node selector takes it.
    pub selected: bool,
    pub partition: PartitionId,
    pub rack: Name,
    /// Negative where the node is overcommitted.
    pub free: Resources,
    /// What pods that belong to no queue hold.
    pub foreign: Resources,
    pub masters: Resources,
    /// How many containers have room earmarked here. It is already taken off `free`.
    pub earmarks: u32,
    pub charges: Vec<ChargeId>,
    pub pools: Vec<PoolId>,
    /// Whether it is listed in [`Scheduler::freed`].
    pub freed: bool,
}

impl Node {
    pub fn selected_spec(&self) -> Option<&NodeSpec> {
        self.spec.as_ref().filter(|_| self.selected)
    }

    pub fn is_counted(&self) -> bool {
        self.selected_spec().is_some_and(|spec| spec.ready)
    }

    fn discourages(&self) -> bool {
        self.spec
            .iter()
            .flat_map(|spec| &spec.taints)
            .any(|taint| taint.effect == TaintEffect::PreferNoSchedule)
    }

    /// What waiting can be expected to free. Masters outlast their workers, and others' pods may never end.
    pub fn potential(&self) -> Resources {
        self.contribution().unwrap_or_default().less(&self.masters)
    }

    /// What the node adds to its partition's total, if it counts at all.
    pub fn contribution(&self) -> Option<Resources> {
        let spec = self.selected_spec().filter(|spec| spec.ready)?;
        Some(spec.allocatable.less(&self.foreign))
    }
}

impl Scheduler {
    pub fn set_node(&mut self, name: &str, spec: NodeSpec) {
        let id = self.node_named(name);
        if self.nodes[id].spec.as_ref() != Some(&spec) {
            self.detach_node(id);
            self.nodes[id].spec = Some(spec);
            self.attach_node(id);
        }
    }

    /// What was charged on the node stays charged until it is released.
    pub fn remove_node(&mut self, name: &str) {
        let Some(&id) = self.node_ids.get(name) else { return };
        self.detach_node(id);
        self.nodes[id].spec = None;
        self.attach_node(id);
        self.forget_node_if_unused(id);
    }

    pub fn node_names(&self) -> impl Iterator<Item = &Name> {
        self.nodes.values().filter(|node| node.spec.is_some()).map(|node| &node.name)
    }

    pub fn node_is_ready(&self, name: &str) -> bool {
        self.find_node(name).and_then(|node| node.spec.as_ref()).is_some_and(|spec| spec.ready)
    }

    pub fn node_meets(&self, name: &str, any_of: &[Term]) -> bool {
        self.find_node(name).and_then(|node| node.spec.as_ref()).is_some_and(|spec| spec.meets(name, any_of))
    }

    /// A node's partition, and what it can allocate.
    pub fn node_extent(&self, name: &str) -> Option<(&Name, &Resources)> {
        let node = self.find_node(name)?;
        Some((&self.partitions[node.partition].name, &node.spec.as_ref()?.allocatable))
    }

    /// The ready nodes in one partition, or in all of them.
    pub fn ready_nodes(&self, partition: Option<&str>) -> usize {
        let named = self.partitions.iter().filter(|each| partition.is_none_or(|name| *each.name == *name));
        named.map(|partition| partition.ready_nodes).sum()
    }

    pub(super) fn find_node(&self, name: &str) -> Option<&Node> {
        self.node_ids.get(name).map(|&id| &self.nodes[id])
    }

    pub(super) fn node_named(&mut self, name: &str) -> NodeId {
        if let Some(&id) = self.node_ids.get(name) {
            return id;
        }
        let (name, partition) = (Name::from(name), self.partition_named(DEFAULT_PARTITION));
        self.nodes_seen = self.nodes_seen.wrapping_add(1);
        let id = self.nodes.insert(Node {
            name: name.clone(),
            ordinal: self.nodes_seen,
            spec: None,
            selected: false,
            partition,
            rack: Name::default(),
            free: Resources::default(),
            foreign: Resources::default(),
            masters: Resources::default(),
            earmarks: 0,
            charges: Vec::new(),
            pools: Vec::new(),
            freed: false,
        });
        self.node_ids.insert(name, id);
        id
    }

    pub(super) fn forget_node_if_unused(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if node.spec.is_none() && node.charges.is_empty() {
            self.node_ids.remove(&node.name);
            self.nodes.remove(id);
        }
    }

    /// Takes the node and its charges off the books, so that anything about it may change.
    pub(super) fn detach_node(&mut self, id: NodeId) {
        self.cancel_earmarks_on(id);
        self.forget_censuses();
        for charge in self.nodes[id].charges.clone() {
            self.unbook(charge);
        }
        let node = &mut self.nodes[id];
        self.partitions[node.partition].remove_node(node);
        self.discouraging_nodes -= usize::from(node.discourages());
        for pool in std::mem::take(&mut node.pools) {
            self.pools[pool].expel(id, &node.rack);
        }
    }

    pub(super) fn attach_node(&mut self, id: NodeId) {
        if let Some(spec) = &self.nodes[id].spec {
            let label = |key: &Name| spec.labels.get(key).filter(|value| !value.is_empty()).cloned();
            let rack = label(&self.config.rack_label).unwrap_or_else(|| DEFAULT_RACK.into());
            let partition = label(&self.config.partition_label);
            self.nodes[id].partition =
                self.partition_named(partition.as_deref().unwrap_or(DEFAULT_PARTITION));
            self.nodes[id].rack = rack;
        }
        let node = &mut self.nodes[id];
        node.selected =
            node.spec.as_ref().is_some_and(|spec| selects(&self.config.node_selector, &spec.labels));
        node.free = node.spec.as_ref().map(|spec| spec.allocatable.clone()).unwrap_or_default();
        self.partitions[node.partition].add_node(node);
        self.discouraging_nodes += usize::from(node.discourages());
        for (pool_id, pool) in &mut self.pools {
            pool.consider(pool_id, id, node);
        }
        for charge in node.charges.clone() {
            self.book(charge);
        }
        self.note_freed(id);
        self.nodes_changed = true;
        self.version += 1;
    }

    pub(super) fn note_freed(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.nodes[id].freed, true) {
            self.freed.push(id);
        }
    }
}
