//! A pool is the nodes of one partition that pass one static filter.
//!
//! Filters run when a node or a pool appears, never per grant. Anyone can bring a filter of their own, so a pool takes one bit
//! for each node, and only the first few have an index to themselves.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use slotmap::{Key, SlotMap};

use super::index::{IndexId, IndexOrder};
use super::node::Node;
use crate::scheduler::ids::{Name, NodeId, PartitionId};
use crate::scheduler::meter::Meter;
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{Mismatch, NodeFilter, NodeOrder, NodeSpec};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoolKey {
    pub(super) partition: PartitionId,
    filter: NodeFilter,
    pub(super) order: IndexOrder,
    heeded: Heeded,
}

/// Which quarantines keep a node out of a pool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Heeded {
    None,
    /// Those that are for everyone.
    General,
    /// Those, and the ones for this namespace.
    Namespace(Name),
}

impl PoolKey {
    pub fn new(
        partition: PartitionId,
        filter: NodeFilter,
        request: &Resources,
        order: NodeOrder,
        heeded: Heeded,
    ) -> Self {
        Self {
            partition,
            filter,
            order: IndexOrder::new(request.first_extended(), order == NodeOrder::Pack),
            heeded,
        }
    }

    fn mismatch(&self, node: &Node, spec: &NodeSpec) -> Option<Mismatch> {
        let is_barred = || match &self.heeded {
            Heeded::None => false,
            Heeded::General => node.quarantine.barred.is_everyone,
            Heeded::Namespace(namespace) => node.quarantine.barred.includes(namespace),
        };
        self.filter.mismatch(&node.name, spec).or_else(|| is_barred().then_some(Mismatch::Quarantined))
    }
}

/// What a look at every node of a pool's partition shows.
#[derive(Debug, Default)]
pub struct PoolSummary {
    /// The most of each resource that any member can allocate.
    pub largest: Resources,
    /// Why the other nodes are not members.
    pub mismatches: BTreeSet<Mismatch>,
}

/// A node's place in a bit set. The low half of a key is its slot.
pub(super) fn slot_of(id: NodeId) -> usize {
    id.data().as_ffi() as u32 as usize
}

#[derive(Debug)]
pub(super) struct PoolState {
    pub key: PoolKey,
    pub index: IndexId,
    /// Whether the index has the whole partition, and is other pools' too.
    pub shares_index: bool,
    /// What it costs to judge a node by the filter.
    filter_steps: usize,
    members: FixedBitSet,
    /// The summary is kept until a node changes.
    summary: OnceCell<PoolSummary>,
    /// What the members would have if nothing of ours ran, without any that another exceeds in everything. This is
    /// kept until a node or another scheduler's pod changes.
    largest_rooms: OnceCell<Vec<Resources>>,
}

impl PoolState {
    pub fn new(key: PoolKey, index: IndexId, shares_index: bool) -> Self {
        let (members, summary, largest_rooms) = Default::default();
        Self {
            filter_steps: key.filter.size().steps(),
            key,
            index,
            shares_index,
            members,
            summary,
            largest_rooms,
        }
    }

    /// Makes the node a member if it passes the pool's filter, and returns whether it has.
    pub fn consider(&mut self, id: NodeId, node: &Node, meter: &Meter) -> bool {
        meter.spend(self.filter_steps);
        self.summary.take();
        self.largest_rooms.take();
        let passes = |spec| self.key.mismatch(node, spec).is_none();
        let is_member = node.partition == self.key.partition && node.selected_spec().is_some_and(passes);
        if is_member {
            self.members.grow_and_insert(slot_of(id));
        }
        is_member
    }

    pub fn remove(&mut self, id: NodeId) {
        if self.members.contains(slot_of(id)) {
            self.members.remove(slot_of(id));
        }
    }

    /// Another scheduler's pod has come to the node or left it.
    pub fn forget_room_of(&mut self, id: NodeId) {
        if self.members.contains(slot_of(id)) {
            self.largest_rooms.take();
        }
    }
}

/// A pool, to be read.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    pub(super) state: &'a PoolState,
    pub(super) nodes: &'a SlotMap<NodeId, Node>,
    /// The node in each slot.
    pub(super) slots: &'a [NodeId],
    pub(super) meter: &'a Meter,
}

impl<'a> Pool<'a> {
    pub fn contains(self, id: NodeId) -> bool {
        self.state.members.contains(slot_of(id))
    }

    pub fn members(self) -> impl Iterator<Item = NodeId> + 'a {
        self.state.members.ones().map(move |slot| self.slots[slot])
    }

    pub fn size(self) -> usize {
        self.state.members.count_ones(..)
    }

    pub fn is_within(self, other: Self) -> bool {
        self.state.members.is_subset(&other.state.members)
    }

    /// Whether some member would have room for the request if nothing of ours ran.
    pub fn could_hold(self, request: &Resources) -> bool {
        let rooms = self.state.largest_rooms.get_or_init(|| {
            let mut largest: Vec<Resources> = Vec::new();
            for room in self.members().filter_map(|id| self.nodes[id].room_when_empty()) {
                self.meter.spend(1);
                if !largest.iter().any(|other| room.fits_in(other)) {
                    largest.retain(|other| !other.fits_in(&room));
                    largest.push(room);
                }
            }
            largest
        });
        rooms.iter().any(|room| request.fits_in(room))
    }

    pub fn summary(self) -> &'a PoolSummary {
        let PoolState { key, filter_steps, summary, .. } = self.state;
        summary.get_or_init(|| {
            self.meter.spend(self.nodes.len() * filter_steps);
            let mut summary = PoolSummary::default();
            for node in self.nodes.values().filter(|node| node.partition == key.partition) {
                let Some(spec) = node.selected_spec() else { continue };
                match key.mismatch(node, spec) {
                    Some(mismatch) => drop(summary.mismatches.insert(mismatch)),
                    None => summary.largest.raise_to(&spec.allocatable),
                }
            }
            summary
        })
    }
}
