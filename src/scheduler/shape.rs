//! A shape is a size in a pool. Asks of one shape fit the same nodes, so they wait and wake together.

use std::collections::BTreeSet;

use super::grant::Among;
use super::pool::{Pool, PoolKey};
use super::{AskId, PartitionId, PoolId, Resources, Scheduler, ShapeId};

/// Building a pool reads every node, so a few are kept for the next ask that wants one.
const IDLE_POOLS_KEPT: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShapeKey {
    pub pool: PoolId,
    /// As charged.
    pub request: Resources,
    pub borrowing: bool,
    pub is_master: bool,
    /// An ask that may refuse a node with room has a shape of its own.
    pub owner: Option<AskId>,
}

impl ShapeKey {
    pub(super) fn open_among(&self) -> Among {
        if self.borrowing { Among::OpenToBorrowers } else { Among::Open }
    }
}

#[derive(Debug)]
pub struct Shape {
    pub key: ShapeKey,
    pub partition: PartitionId,
    /// Asks that stepped out of line to wait for a place that they prefer.
    pub declined: BTreeSet<AskId>,
    asks: usize,
}

impl Scheduler {
    pub(super) fn hold_shape(&mut self, ask: AskId, partition: PartitionId) -> ShapeId {
        let spec = &self.asks[ask].spec;
        let (request, is_master) = (self.config.charged_for(&spec.request), spec.is_master);
        let (borrowing, owner) =
            (self.partitions[partition].name != spec.partition, spec.is_particular().then_some(ask));
        let pool = self.pool_for(PoolKey::new(partition, spec.filter.clone(), &request));
        let id = *self
            .shape_ids
            .entry(ShapeKey { pool, request, borrowing, is_master, owner })
            .or_insert_with_key(|key| {
                let id = self.shapes.insert(Shape {
                    key: key.clone(),
                    partition,
                    declined: BTreeSet::new(),
                    asks: 0,
                });
                self.pools[pool].shapes.push(id);
                self.partitions[partition].shapes(key.open_among()).grow_and_insert(id);
                self.partitions[partition].hopeful.grow(id + 1);
                self.partitions[partition].hopeful.set(id, !borrowing);
                id
            });
        self.shapes[id].asks += 1;
        id
    }

    pub(super) fn let_go_of_shape(&mut self, id: ShapeId) {
        self.shapes[id].asks -= 1;
        if self.shapes[id].asks > 0 {
            return;
        }
        let Shape { key, partition, .. } = self.shapes.remove(id);
        self.shape_ids.remove(&key);
        self.partitions[partition].shapes(key.open_among()).remove(id);
        self.partitions[partition].hopeful.remove(id);
        let shapes = &mut self.pools[key.pool].shapes;
        shapes.retain(|other| *other != id);
        if shapes.is_empty() {
            self.idle_pools.push_back(key.pool);
        }
        if self.idle_pools.len() > IDLE_POOLS_KEPT {
            self.drop_oldest_idle_pool();
        }
    }

    fn pool_for(&mut self, key: PoolKey) -> PoolId {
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

    fn drop_oldest_idle_pool(&mut self) {
        let Some(id) = self.idle_pools.pop_front() else { return };
        let Some(pool) = self.pools.remove(id) else { return };
        self.pool_ids.remove(&pool.key);
        for node in pool.members() {
            self.nodes[node].pools.retain(|other| *other != id);
        }
    }
}
