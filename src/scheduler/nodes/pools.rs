//! Keeps the pools and their indexes, and searches them.

use std::cell::RefCell;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use slab::Slab;
use slotmap::SlotMap;

use super::Nodes;
use super::index::{IndexId, IndexOrder, NodeIndex, Tiers};
use super::node::Node;
use super::pool::{Pool, PoolKey, PoolState};
use super::room::{Room, RoomIndex};
use super::scarcity::Tier;
use crate::scheduler::ids::{Name, NodeId, PartitionId, PoolId};
use crate::scheduler::meter::Meter;
use crate::scheduler::resources::{Resources, scale};
use crate::scheduler::spec::NodeOrder;

/// Building a pool reads every node, so this many unused ones are kept for the next ask that wants one.
const IDLE_POOLS_KEPT: usize = 8;
/// How many pools may have an index to themselves. The others search their partition's, and pass over what is not theirs.
const OWN_INDEXES: usize = 32;
/// A pool of so few nodes sorts them for each search instead.
const FEW_NODES: usize = 32;
/// What it costs to refile a node.
const REFILING_STEPS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Pools {
    all: SlotMap<PoolId, PoolState>,
    ids: FxHashMap<PoolKey, PoolId>,
    idle: VecDeque<PoolId>,
    indexes: Slab<NodeIndex>,
    shared: FxHashMap<(PartitionId, IndexOrder), IndexId>,
}

impl Pools {
    pub fn attach(&mut self, id: NodeId, node: &mut Node, are_tiers_outdated: bool, meter: &Meter) {
        for pool in self.all.values_mut() {
            node.indexes.extend((pool.consider(id, node, meter) && !pool.shares_index).then_some(pool.index));
        }
        let of_partition = self.shared.iter().filter(|((partition, _), _)| *partition == node.partition);
        node.indexes.extend(of_partition.map(|(_, index)| index));
        node.indexes.iter().for_each(|index| self.indexes[*index].insert(id));
        if are_tiers_outdated {
            self.indexes.iter_mut().for_each(|(_, index)| index.all_room_changed());
        }
    }

    pub fn detach(&mut self, id: NodeId, node: &mut Node) {
        self.all.values_mut().for_each(|pool| pool.remove(id));
        node.indexes.drain(..).for_each(|index| self.indexes[index].remove(id, &node.rack));
    }

    pub fn room_changed(&mut self, id: NodeId, node: &Node) {
        node.indexes.iter().for_each(|index| self.indexes[*index].room_changed(id));
    }

    pub fn foreign_pods_changed(&mut self, id: NodeId) {
        self.all.values_mut().for_each(|pool| pool.forget_room_of(id));
    }
}

/// One tier of an index, as one pool sees it.
struct TierSearch<'a> {
    index: &'a RoomIndex,
    /// The pool, if the index has other nodes too.
    only: Option<Pool<'a>>,
}

impl TierSearch<'_> {
    fn find(&self, need: Room, order: NodeOrder, accept: &impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let Some(pool) = self.only else { return self.index.find(need, order, accept) };
        self.index.find(need, order, &|node| {
            pool.meter.spend(1);
            pool.contains(node) && accept(node)
        })
    }
}

impl Nodes {
    pub fn pool(&self, id: PoolId) -> Pool<'_> {
        Pool { state: &self.pools.all[id], nodes: &self.nodes, slots: &self.slots, meter: &self.meter }
    }

    pub fn tier(&self, pool: PoolId, node: &Node) -> Tier {
        self.pools.indexes[self.pools.all[pool].index].order.tier(node, &self.scarcity)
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
        let search = |index: &TierSearch, need: Room| index.find(need, order, accept);
        self.search_tiers(pool, request, rack, search)
    }

    /// The node for a container that would take any. Of the nodes that have equally few of its devices, packing
    /// prefers one that keeps enough cpu and memory for the rest to go to containers like it.
    pub fn best_fit(&self, pool: PoolId, request: &Resources, order: NodeOrder) -> Option<NodeId> {
        let fits = |node: NodeId| self[node].has_room_for(request);
        let device = request.first_extended().filter(|_| order == NodeOrder::Pack);
        self.search_tiers(pool, request, None, |index, need| {
            let tightest = index.find(need, order, &fits)?;
            let Some(device) = &device else { return Some(tightest) };
            let idle = |node: NodeId| self[node].available_of(device);
            let for_all = need.map(|amount| scale(amount, idle(tightest), need[0]));
            index.find(for_all, order, &fits).filter(|node| idle(*node) == idle(tightest)).or(Some(tightest))
        })
    }

    /// What `read` makes of the members that may have room for the request, in `order`: up to `most` of each tier.
    pub fn collect<T>(
        &self,
        pool: PoolId,
        request: &Resources,
        order: NodeOrder,
        most: usize,
        read: impl Fn(NodeId) -> Option<T>,
    ) -> Vec<T> {
        let found = RefCell::new(Vec::new());
        self.search_tiers(pool, request, None, |index, need| {
            let before = found.borrow().len();
            index.find(need, order, &|node| {
                let mut found = found.borrow_mut();
                found.extend(read(node));
                found.len() - before >= most
            });
            None::<()>
        });
        found.into_inner()
    }

    /// The pool with this key, which is kept up until [`Self::release_pool`].
    pub fn retain_pool(&mut self, key: PoolKey) -> PoolId {
        if let Some(&id) = self.pools.ids.get(&key) {
            self.pools.idle.retain(|idle| *idle != id);
            return id;
        }
        let shares_index = self.pools.indexes.len() - self.pools.shared.len() >= OWN_INDEXES;
        let index = match shares_index {
            true => self.shared_index(&key),
            false => self.pools.indexes.insert(NodeIndex::new(key.order.clone())),
        };
        let mut pool = PoolState::new(key.clone(), index, shares_index);
        for (id, node) in &mut self.nodes {
            if pool.consider(id, node, &self.meter) && !shares_index {
                node.indexes.push(index);
                self.pools.indexes[index].insert(id);
            }
        }
        let id = self.pools.all.insert(pool);
        self.pools.ids.insert(key, id);
        id
    }

    /// Says that no shape uses the pool any more.
    pub fn release_pool(&mut self, id: PoolId) {
        let Pools { all, ids, idle, indexes, .. } = &mut self.pools;
        idle.push_back(id);
        let oldest = (idle.len() > IDLE_POOLS_KEPT).then(|| all.remove(idle.pop_front()?)).flatten();
        let Some(pool) = oldest else { return };
        ids.remove(&pool.key);
        if !pool.shares_index {
            for node in indexes.remove(pool.index).into_nodes() {
                self.nodes[node].indexes.retain(|other| *other != pool.index);
            }
        }
    }

    /// Anyone can name a resource, so only one that some node has gets an index of its own.
    fn shared_index(&mut self, key: &PoolKey) -> IndexId {
        let is_offered = self.scarcity.is_offered(&key.order.axes[0]);
        let order =
            if is_offered { key.order.clone() } else { IndexOrder::new(None, key.order.spares_devices) };
        let Pools { shared, indexes, .. } = &mut self.pools;
        *shared.entry((key.partition, order.clone())).or_insert_with(|| {
            let index = indexes.insert(NodeIndex::new(order));
            for (id, node) in self
                .nodes
                .iter_mut()
                .filter(|(_, node)| node.partition == key.partition && node.spec.is_some())
            {
                node.indexes.push(index);
                indexes[index].insert(id);
            }
            index
        })
    }

    /// Offers `search` each tier, lowest first, with the request on its axes, until it finds something.
    /// It must not search any pool.
    fn search_tiers<T>(
        &self,
        id: PoolId,
        request: &Resources,
        rack: Option<&Name>,
        mut search: impl FnMut(&TierSearch, Room) -> Option<T>,
    ) -> Option<T> {
        let pool = self.pool(id);
        let (index, only) = (&self.pools.indexes[pool.state.index], pool.state.shares_index.then_some(pool));
        let need = index.order.on_axes(request);
        let mut in_tiers =
            |tiers: &Tiers| tiers.values().find_map(|index| search(&TierSearch { index, only }, need));
        // A shared index may not be sorted by what the request lacks.
        if only.is_some()
            && request.first_extended().is_some_and(|resource| !self.scarcity.is_offered(&resource))
        {
            return None;
        } else if only.is_none_or(|pool| pool.size() > FEW_NODES) {
            self.meter.spend(REFILING_STEPS * index.backlog());
            return index.search(&self.nodes, &self.scarcity, rack, in_tiers);
        }
        let mut tiers = Tiers::new();
        for id in pool.members().filter(|id| rack.is_none_or(|rack| self[*id].rack == *rack)) {
            if let Some((tier, key)) = index.order.place_of(&self[id], &self.scarcity) {
                tiers.entry(tier).or_default().insert(key, id);
            }
        }
        in_tiers(&tiers)
    }
}
