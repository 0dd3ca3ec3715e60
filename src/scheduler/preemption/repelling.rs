//! A guarantee outranks a borrower's anti-affinity.
//!
//! A tiny pod can keep everyone else off a node, or off a whole zone. Its queue then has the use of those nodes, so they
//! count as its own. If that puts it past its guarantee, the pod may be taken for a queue that is below its own.

use rustc_hash::FxHashSet;

use super::claimant::Claimant;
use super::planner::Planner;
use crate::scheduler::ids::{AskId, ChargeId, QueueId};
use crate::scheduler::resources::Resources;

impl Planner<'_> {
    /// The pods of other leaves whose anti-affinity selects one of these asks' pods.
    pub fn repelling(&self, asks: impl Iterator<Item = AskId>) -> FxHashSet<ChargeId> {
        let mut found = FxHashSet::default();
        for (ask, pod) in asks.filter_map(|ask| Some((ask, self.backlog.ask(ask).spec.constraints.as_ref()?)))
        {
            let leaf = self.backlog.leaf_of(ask);
            let is_anothers = |charge: &ChargeId| self.leaf_of(*charge).is_some_and(|own| own != leaf);
            found.extend(self.ledger.neighbours().repelling(pod).filter(is_anothers));
        }
        found
    }

    /// What the leaf would use if the nodes that it keeps the claimant off counted as its own.
    pub fn used_with_closed_nodes(&self, claimant: &Claimant, leaf: QueueId) -> Resources {
        let mut known = claimant.closed_by.borrow_mut();
        let work_out = || {
            let (nodes, shape) =
                (self.ledger.nodes(), &self.backlog.shapes()[self.backlog.home_shape(claimant.ask)]);
            let around = self.ledger.neighbourhood(&self.backlog.ask(claimant.ask).spec);
            let (mut used, mut whole) =
                (self.ledger.quota()[claimant.partition].used_by(leaf).clone(), Resources::default());
            for node in nodes.pool(shape.pool).members().map(|id| &nodes[id]) {
                if around
                    .iter()
                    .flat_map(|around| around.repelling_from(node))
                    .any(|pod| self.leaf_of(pod) == Some(leaf))
                {
                    used += &node.free;
                    whole += &node.room_when_empty().unwrap_or_default();
                }
            }
            self.spend(nodes.len() / 50);
            used.raise_to(&whole);
            used
        };
        known.entry(leaf).or_insert_with(work_out).clone()
    }

    fn leaf_of(&self, charge: ChargeId) -> Option<QueueId> {
        self.ledger.spend(1);
        Some(self.ledger.charges()[charge].payer.as_ref()?.queue)
    }
}
