//! A pool is the nodes of one partition that pass one static filter, indexed by free room.
//!
//! Filters run when a node or a pool appears, never per grant. A pool hears of each change in a
//! member's room but refiles it only when next searched, so pools that nobody uses cost little.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::node::Node;
use super::room::{Position, Room, RoomIndex};
use super::{
    Mismatch, Name, NodeFilter, NodeId, NodeOrder, PartitionId, PoolId, Resource, Resources, ShapeId,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoolKey {
    pub partition: PartitionId,
    pub filter: NodeFilter,
    /// The resources that the index sorts and prunes by.
    pub axes: [Resource; 3],
}

impl PoolKey {
    pub fn new(partition: PartitionId, filter: NodeFilter, request: &Resources) -> Self {
        let axes = match request.first_extended() {
            Some(scarce) => [scarce, Resource::Cpu, Resource::Memory],
            None => [Resource::Cpu, Resource::Memory, Resource::Storage],
        };
        Self { partition, filter, axes }
    }

    fn room(&self, resources: &Resources) -> Room {
        self.axes.each_ref().map(|axis| resources.get(axis).max(0))
    }
}

#[derive(Debug)]
struct Member {
    /// `None` for a node that has no pod slot left.
    filed: Option<Position>,
    stale: bool,
}

/// What a look at every node of the partition shows, kept until a node changes.
#[derive(Debug, Default)]
pub struct Survey {
    pub largest: Resources,
    pub mismatches: BTreeSet<Mismatch>,
}

#[derive(Debug)]
pub struct Pool {
    pub key: PoolKey,
    pub shapes: Vec<ShapeId>,
    members: FxHashMap<NodeId, Member>,
    stale: Vec<NodeId>,
    index: RoomIndex,
    /// Built when an ask first cares about racks.
    racks: Option<BTreeMap<Name, RoomIndex>>,
    survey: Option<Survey>,
}

impl Pool {
    pub fn new(key: PoolKey) -> Self {
        let (members, index) = Default::default();
        Self { key, shapes: Vec::new(), members, stale: Vec::new(), index, racks: None, survey: None }
    }

    pub fn consider(&mut self, own_id: PoolId, id: NodeId, node: &mut Node) {
        self.survey = None;
        let passes = |spec| self.key.filter.mismatch(&node.name, spec).is_none();
        if node.partition == self.key.partition && node.selected_spec().is_some_and(passes) {
            self.members.insert(id, Member { filed: None, stale: true });
            self.stale.push(id);
            node.pools.push(own_id);
        }
    }

    pub fn expel(&mut self, id: NodeId, rack: &Name) {
        let Some(member) = self.members.remove(&id) else { return };
        if member.stale {
            self.stale.retain(|other| *other != id);
        }
        self.refile(id, rack, member.filed, None);
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.members.contains_key(&id)
    }

    pub fn members(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.members.keys().copied()
    }

    pub fn room_changed(&mut self, id: NodeId) {
        if let Some(member) = self.members.get_mut(&id)
            && !std::mem::replace(&mut member.stale, true)
        {
            self.stale.push(id);
        }
    }

    /// Must be called before a search.
    pub fn refresh(&mut self, nodes: &SlotMap<NodeId, Node>, with_racks: bool) {
        if with_racks && self.racks.is_none() {
            let racks = self.racks.insert(BTreeMap::new());
            for (&id, member) in &self.members {
                if let Some(position) = member.filed {
                    racks.entry(nodes[id].rack.clone()).or_default().insert(position, id);
                }
            }
        }
        while let Some(id) = self.stale.pop() {
            let node = &nodes[id];
            let position = Position { room: self.key.room(&node.free), ordinal: node.ordinal };
            let filed = (node.free.get(&Resource::Pods) > 0).then_some(position);
            let before = self.members.insert(id, Member { filed, stale: false });
            self.refile(id, &node.rack, before.and_then(|member| member.filed), filed);
        }
    }

    pub fn find(
        &self,
        request: &Resources,
        rack: Option<&Name>,
        order: NodeOrder,
        accept: &impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let index = match rack {
            Some(rack) => self.racks.as_ref()?.get(rack)?,
            None => &self.index,
        };
        index.find(self.key.room(request), order, accept)
    }

    pub fn survey(&mut self, nodes: &SlotMap<NodeId, Node>) -> &Survey {
        self.survey.get_or_insert_with(|| {
            let mut survey = Survey::default();
            for node in nodes.values().filter(|node| node.partition == self.key.partition) {
                let Some(spec) = node.selected_spec() else { continue };
                match self.key.filter.mismatch(&node.name, spec) {
                    Some(mismatch) => drop(survey.mismatches.insert(mismatch)),
                    None => survey.largest.raise_to(&spec.allocatable),
                }
            }
            survey
        })
    }

    fn refile(&mut self, id: NodeId, rack: &Name, from: Option<Position>, to: Option<Position>) {
        if from == to {
            return;
        }
        let by_rack = self.racks.as_mut().map(|racks| racks.entry(rack.clone()).or_default());
        for index in std::iter::once(&mut self.index).chain(by_rack) {
            if let Some(position) = from {
                index.remove(position);
            }
            if let Some(position) = to {
                index.insert(position, id);
            }
        }
    }
}
