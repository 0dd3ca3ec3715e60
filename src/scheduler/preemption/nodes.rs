//! On which node room for a container costs least.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::claimant::{Claimant, preempts_within};
use super::cost::Cost;
use super::planner::{Planner, SearchKey};
use super::search::MAX_EFFORT;
use super::victims::{RefusedUnits, Taking};
use crate::scheduler::devices::DeviceCheck;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::meter::{STEPS_PER_MILLI, Steps};
use crate::scheduler::placement::{Confine, NodeSearch};
use crate::scheduler::resources::{NOTHING, Resources};

/// How many nodes on which victims can be found are compared for each container.
const NODES_COMPARED: usize = 32;

/// How many are compared while the best so far is a last resort, or frees far more than is wanted.
const MOST_NODES_COMPARED: usize = 512;

/// How many are compared only to name a borrower that a setting protects. Nobody is stopped by that choice.
const NODES_TO_EXPLAIN: usize = 2;
/// After so many steps, the best so far will do.
const STEPS_TO_COMPARE: Steps = 10 * STEPS_PER_MILLI;

/// A node that has yet to be found of no use.
pub(super) struct NodeToTry {
    id: NodeId,
    last_weighing: Option<Weighing>,
}

/// What room on a node has been found to cost.
#[derive(Clone, PartialEq)]
struct Weighing {
    cost: Cost,
    /// How many containers the victims would let in.
    containers: u32,
    /// What the node had available. The weighing holds while that stays the same.
    available: Resources,
}

impl Planner<'_> {
    pub fn search_key(&self, ask: AskId) -> SearchKey {
        let (leaf, own) = (self.backlog.leaf_of(ask), self.backlog.ask(ask));
        let is_particular = preempts_within(self.ledger.tree(), leaf)
            || !matches!(self.backlog.members(ask), [only] if only.count <= 1)
            || self.inputs.cycles.restrains(own.application)
            || self.ledger.neighbourhood(&own.spec).is_some();
        (leaf, self.backlog.home_shape(ask), is_particular.then_some(own.application))
    }

    /// The node where room for one container costs least, with the victims that would make it. Victims that make
    /// room for more of the `wanted` containers have their cost shared among those.
    pub fn best_node(
        &mut self,
        claimant: &Claimant,
        confines: &[Confine],
        wanted: u32,
    ) -> Option<(NodeId, Taking)> {
        let key = self.search_key(claimant.ask);
        let mut nodes = self.nodes_to_try.remove(&key).unwrap_or_else(|| self.nodes_of_use_to(claimant.ask));
        let best = {
            let refused = RefusedUnits::default();
            let search = NodeSearch::new(self.view(), claimant.ask, key.1).within(confines);
            let permits = search.permission();
            let weigh = |id: NodeId| {
                let taking = permits(id)
                    .then(|| self.victims_on(claimant, id, search.neighbourhood(), &refused))??;
                let containers = self.containers_let_in(claimant.ask, &taking, &permits);
                Some((
                    Weighing {
                        cost: taking.cost,
                        containers,
                        available: self.ledger.nodes()[id].available(),
                    },
                    taking,
                ))
            };
            // Victims elsewhere can change what the rules allow on a node, so one that was weighed earlier is weighed once more.
            loop {
                let fresh = RefCell::new(FxHashMap::default());
                let weigh_and_keep = |id: NodeId| {
                    let (weighing, taking) = weigh(id)?;
                    fresh.borrow_mut().insert(id, (weighing.clone(), taking));
                    Some(weighing)
                };
                let Some(at) = self.likeliest(&mut nodes, wanted, weigh_and_keep) else {
                    break None;
                };
                match fresh.into_inner().remove(&nodes[at].id).or_else(|| weigh(nodes[at].id)) {
                    Some((weighing, taking)) if nodes[at].last_weighing.as_ref() == Some(&weighing) => {
                        break Some((nodes[at].id, taking));
                    }
                    Some((weighing, _)) => nodes[at].last_weighing = Some(weighing),
                    None => drop(nodes.remove(at)),
                }
            }
        };
        self.nodes_to_try.insert(key, nodes);
        best
    }

    /// The place of the cheapest among the last few nodes. It weighs those that have changed, and strikes off the useless.
    fn likeliest(
        &self,
        nodes: &mut Vec<NodeToTry>,
        wanted: u32,
        weigh: impl Fn(NodeId) -> Option<Weighing>,
    ) -> Option<usize> {
        let (mut useful, mut is_good) = (Vec::new(), false);
        let mut best: Option<(Cost, usize)> = None;
        let enough = |is_good: bool| match is_good {
            _ if !self.heeds_protection => NODES_TO_EXPLAIN,
            true => NODES_COMPARED,
            false => MOST_NODES_COMPARED,
        };
        let end = self.view().steps() + STEPS_TO_COMPARE;
        while useful.len() < enough(is_good)
            && (best.is_none() || self.view().steps() < end)
            && self.effort.get() < MAX_EFFORT
            && let Some(NodeToTry { id, last_weighing }) = nodes.pop()
        {
            let known = last_weighing.filter(|last| last.available == self.ledger.nodes()[id].available());
            let Some(weighing) = known.or_else(|| weigh(id)) else { continue };
            let cost = weighing.cost.shared_by(weighing.containers.min(wanted));
            if best.is_none_or(|(least, _)| cost < least) {
                is_good = weighing.containers <= wanted.saturating_mul(2) && !cost.is_last_resort();
                best = Some((cost, useful.len()));
            }
            useful.push(NodeToTry { id, last_weighing: Some(weighing) });
        }
        self.spend(useful.len() / 32);
        nodes.extend(useful.into_iter().rev());
        best.map(|(_, from_the_end)| nodes.len() - 1 - from_the_end)
    }

    /// How many of the ask's containers would fit on the nodes that these victims leave.
    fn containers_let_in(&self, ask: AskId, taking: &Taking, permits: &impl Fn(NodeId) -> bool) -> u32 {
        let mut rooms = BTreeMap::<NodeId, Resources>::new();
        for &pod in &taking.pods {
            let node = self.node_of(pod);
            *rooms.entry(node).or_insert_with(|| self.ledger.nodes()[node].available()) += &self.size(pod);
        }
        let counts = rooms
            .iter()
            .filter(|(node, _)| permits(**node))
            .map(|(_, room)| self.backlog.charged(ask).count_in(room, &NOTHING));
        counts.fold(0, u32::saturating_add)
    }

    /// The nodes that have a pod which might be taken, the one with the cheapest last. An ask that some pod repels, or whose
    /// devices several nodes reach, may gain any node by one pod's going.
    fn nodes_of_use_to(&self, ask: AskId) -> Vec<NodeToTry> {
        self.spend(self.exposed.len() / 100);
        let mut seen = FxHashSet::default();
        let may_gain_any = self.ledger.neighbourhood(&self.backlog.ask(ask).spec).is_some_and(|around| {
            around.is_repelled() || around.devices().is_some_and(DeviceCheck::has_remote_devices)
        });
        let pool = self.ledger.nodes().pool(self.backlog.shapes()[self.backlog.home_shape(ask)].pool);
        let nodes = self.exposed_nodes.iter().copied().chain(pool.members().take_while(|_| may_gain_any));
        let mut nodes: Vec<NodeToTry> =
            nodes.filter(|id| seen.insert(*id)).map(|id| NodeToTry { id, last_weighing: None }).collect();
        nodes.reverse();
        nodes
    }
}
