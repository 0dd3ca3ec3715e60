//! A shape is a size in a pool. Asks of one shape fit the same nodes, so they wait and wake together.

use std::ops::Index;

use rustc_hash::FxHashMap;
use slab::Slab;
use slotmap::SecondaryMap;

use crate::scheduler::ids::{AskId, NodeId, PartitionId, PoolId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::nodes::{Heeded, Nodes, PoolKey};
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::AskSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AskShape {
    pub partition: PartitionId,
    pub pool: PoolId,
    /// What each container is charged.
    pub request: Resources,
    /// True if the asks belong in the default partition, and would only borrow this one's room.
    pub is_borrowing: bool,
    pub is_master: bool,
    /// The only ask of this shape, if it is one that may refuse a node with room.
    pub owner: Option<AskId>,
}

impl AskShape {
    /// Whether the shape may hold room: it does not borrow, and some node of its pool is large enough.
    pub fn could_ever_hold(&self, nodes: &Nodes) -> bool {
        !self.is_borrowing && nodes.pool(self.pool).could_hold(&self.request)
    }
}

#[derive(Debug)]
struct ShapeEntry {
    shape: AskShape,
    asks: usize,
}

/// The shapes that some ask has.
#[derive(Debug, Default)]
pub struct Shapes {
    entries: Slab<ShapeEntry>,
    ids: FxHashMap<AskShape, ShapeId>,
    by_pool: SecondaryMap<PoolId, Vec<ShapeId>>,
}

impl Index<ShapeId> for Shapes {
    type Output = AskShape;

    fn index(&self, id: ShapeId) -> &AskShape {
        &self.entries[id].shape
    }
}

impl Shapes {
    pub fn iter(&self) -> impl Iterator<Item = (ShapeId, &AskShape)> {
        self.entries.iter().map(|(id, entry)| (id, &entry.shape))
    }

    /// The shapes whose pools include the node.
    pub fn that_may_use<'a>(
        &'a self,
        node: NodeId,
        nodes: &'a Nodes,
    ) -> impl Iterator<Item = (ShapeId, &'a AskShape)> {
        nodes.meter().spend(self.entries.len() / 4);
        let pools = self.by_pool.iter().filter(move |(pool, _)| nodes.pool(*pool).contains(node));
        pools.flat_map(|(_, ids)| ids).map(|&id| (id, &self[id]))
    }

    /// The shape of an ask in a partition, and whether no other ask had it.
    pub(super) fn retain(
        &mut self,
        ask: AskId,
        spec: &AskSpec,
        heeded: Heeded,
        partition: PartitionId,
        ledger: &mut Ledger,
    ) -> (ShapeId, bool) {
        let request = ledger.config().charged_for(&spec.request);
        let order = ledger.quota()[partition].config.node_order;
        let shape = AskShape {
            partition,
            pool: ledger.retain_pool(PoolKey::new(partition, spec.filter.clone(), &request, order, heeded)),
            request,
            is_borrowing: ledger.quota()[partition].name != spec.partition,
            is_master: spec.is_master,
            owner: spec.may_refuse_room().then_some(ask),
        };
        let id = *self.ids.entry(shape).or_insert_with_key(|shape| {
            let id = self.entries.insert(ShapeEntry { shape: shape.clone(), asks: 0 });
            self.by_pool.entry(shape.pool).expect("the pool was just retained").or_default().push(id);
            id
        });
        self.entries[id].asks += 1;
        (id, self.entries[id].asks == 1)
    }

    /// Returns the shape if no ask has it any more.
    pub(super) fn release(&mut self, id: ShapeId, ledger: &mut Ledger) -> Option<AskShape> {
        self.entries[id].asks -= 1;
        if self.entries[id].asks > 0 {
            return None;
        }
        let shape = self.entries.remove(id).shape;
        self.ids.remove(&shape);
        self.by_pool[shape.pool].retain(|other| *other != id);
        if self.by_pool[shape.pool].is_empty() {
            self.by_pool.remove(shape.pool);
            ledger.release_pool(shape.pool);
        }
        Some(shape)
    }
}
