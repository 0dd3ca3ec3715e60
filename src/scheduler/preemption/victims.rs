//! Which of the pods that may be taken to take, for one container on one node.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::claimant::Claimant;
use super::planner::Planner;
use super::{CandidateState, PreemptionCandidate};
use crate::scheduler::ids::{ChargeId, NodeId};
use crate::scheduler::neighbours::Neighbourhood;
use crate::scheduler::placement::{Confine, NodeSearch};
use crate::scheduler::resources::Resources;

/// How many nodes on which victims can be found are compared for each container.
const NODES_COMPARED: usize = 32;

/// How often the search for victims on one node may step back.
const MAX_DEAD_ENDS: usize = 32;

/// What evicting some pods would cost. The least is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    of_running: Harm,
    /// Pods that already have notice only break ties, as they did when they were chosen.
    of_all: Harm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Harm {
    masters: usize,
    /// The pods that only a reservation could take, and whose queue would then take from a borrower.
    guaranteed: usize,
    broken_budgets: i64,
    highest_priority: Option<i32>,
    containers: usize,
    oldest: Reverse<usize>,
}

/// What still keeps a container off a node.
#[derive(Default, PartialEq)]
struct Lack {
    room: Resources,
    /// How far the rules about other pods are from being met.
    clashes: i64,
}

impl Lack {
    fn is_nothing(&self) -> bool {
        self.room.is_zero() && self.clashes == 0
    }
}

impl Planner<'_> {
    pub fn cost(&self, victims: &[ChargeId]) -> Cost {
        let all = victims.iter().map(|charge| self.candidates[charge]);
        Cost {
            of_running: self.harm(all.clone().filter(|pod| pod.state == CandidateState::Running)),
            of_all: self.harm(all),
        }
    }

    fn harm<'p>(&self, pods: impl Iterator<Item = &'p PreemptionCandidate> + Clone) -> Harm {
        let mut disruptions = BTreeMap::<usize, i64>::new();
        for budget in pods.clone().filter_map(|pod| pod.budget) {
            *disruptions.entry(budget).or_default() += 1;
        }
        let beyond_budget = |(budget, count): (usize, i64)| (count - self.budgets[budget].max(0)).max(0);
        Harm {
            masters: pods.clone().filter(|pod| self.payer(pod.charge).is_master).count(),
            guaranteed: pods.clone().filter(|pod| self.is_guaranteed(pod.charge)).count(),
            broken_budgets: disruptions.into_iter().map(beyond_budget).sum(),
            highest_priority: pods.clone().map(|pod| self.priority(pod.charge)).max(),
            containers: pods.clone().count(),
            oldest: Reverse(pods.map(|pod| pod.birth_order).min().unwrap_or(usize::MAX)),
        }
    }

    fn is_guaranteed(&self, charge: ChargeId) -> bool {
        let leaf = self.payer(charge).queue;
        self.reservations.any_in(self.ledger.tree(), leaf)
            && self.ledger.quota()[self.partition_of(charge)].is_below_guarantee(leaf)
    }

    /// A victim with all that would end with it: its gang or, for a master, its application.
    fn unit(&self, charge: ChargeId) -> Vec<ChargeId> {
        let (payer, pod) = (self.payer(charge), self.candidates[&charge]);
        if (pod.gang.is_none() || pod.is_spare) && !payer.is_master {
            return vec![charge];
        }
        let all = self.by_application[&payer.application].iter().filter(|other| !self.gone.contains(other));
        all.filter(|other| payer.is_master || self.candidates[other].gang == pod.gang).copied().collect()
    }

    /// The cheapest unit, on any node, that the claimant may take and that has a pod which `helps`.
    pub fn cheapest(
        &mut self,
        claimant: &Claimant,
        helps: impl Fn(&Self, ChargeId) -> bool,
    ) -> Option<Vec<ChargeId>> {
        self.nodes_weighed += 1 + self.exposed.len() / 100;
        let is_present = |charge: &ChargeId| {
            !self.gone.contains(charge) && self.partition_of(*charge) == claimant.partition
        };
        let helpful = self.exposed.iter().copied().filter(is_present).filter(|charge| helps(self, *charge));
        let units = helpful.map(|charge| self.unit(charge)).filter(|unit| self.may_take(claimant, unit));
        units.take(NODES_COMPARED).min_by_key(|unit| self.cost(unit))
    }

    /// The node where room for one container costs least, with the victims that would make it.
    pub fn best_node(
        &mut self,
        claimant: &Claimant,
        confines: &[Confine],
    ) -> Option<(NodeId, Vec<ChargeId>)> {
        let shape = self.backlog.home_shape(claimant.ask);
        let key = (claimant.application, shape);
        let mut nodes = self.nodes_to_try.remove(&key).unwrap_or_else(|| self.nodes_with_exposed_pods());
        let before = nodes.len();
        let mut found = Vec::new();
        {
            let search = NodeSearch::new(self.view(), claimant.ask, shape).within(confines);
            let permits = search.permission();
            while found.len() < NODES_COMPARED
                && let Some(node) = nodes.pop()
            {
                if permits(node)
                    && let Some(victims) = self.victims_on(claimant, node, search.neighbourhood())
                {
                    found.push((node, victims));
                }
            }
        }
        self.nodes_weighed += before - nodes.len();
        nodes.extend(found.iter().rev().map(|(node, _)| *node));
        self.nodes_to_try.insert(key, nodes);
        found.into_iter().min_by_key(|(_, victims)| self.cost(victims))
    }

    /// The nodes that have a pod which might be taken, the one with the cheapest last.
    fn nodes_with_exposed_pods(&mut self) -> Vec<NodeId> {
        self.nodes_weighed += self.exposed.len() / 100;
        let mut seen = FxHashSet::default();
        let nodes = self.exposed.iter().map(|charge| self.node_of(*charge));
        let mut nodes: Vec<NodeId> = nodes.filter(|node| seen.insert(*node)).collect();
        nodes.reverse();
        nodes
    }

    /// The victims on one node: the cheapest few that together make room, or any one that does so alone if that is cheaper.
    pub fn victims_on(
        &self,
        claimant: &Claimant,
        id: NodeId,
        neighbourhood: Option<&Neighbourhood>,
    ) -> Option<Vec<ChargeId>> {
        let (node, request) = (&self.ledger.nodes()[id], self.backlog.charged(claimant.ask));
        let lack = |victims: &[ChargeId]| {
            let mut room = node.available();
            for charge in victims.iter().filter(|charge| self.node_of(**charge) == id) {
                room += &self.size(*charge);
            }
            let short = |(resource, need): (_, i64)| {
                let short = need.saturating_sub(room.get(&resource)).max(0);
                (resource, short)
            };
            let clashes = neighbourhood.iter().flat_map(|each| each.clashes(node, victims));
            Lack { room: request.iter().map(short).collect(), clashes: clashes.map(|(_, count)| count).sum() }
        };
        let exposed = node.charges.iter().filter(|charge| self.is_exposed(**charge));
        let mut units: Vec<Vec<ChargeId>> = exposed.map(|charge| self.unit(*charge)).collect();
        units.sort_by_cached_key(|unit| self.cost(unit));
        units.dedup();
        let mut chosen: Vec<&Vec<ChargeId>> = Vec::new();
        let is_enough = self.gather(claimant, &units, &lack, &mut chosen, &mut { MAX_DEAD_ENDS });
        for at in (0..chosen.len()).rev() {
            let spared = chosen.remove(at);
            if !lack(&union(&chosen)).is_nothing() {
                chosen.insert(at, spared);
            }
        }

        let together = is_enough.then(|| union(&chosen));
        let alone =
            units.iter().find(|unit| lack(unit).is_nothing() && self.may_take(claimant, unit)).cloned();
        together.into_iter().chain(alone).min_by_key(|victims| self.cost(victims))
    }

    /// Adds units in order until nothing lacks, and steps back where the rules allow no more.
    fn gather<'u>(
        &self,
        claimant: &Claimant,
        units: &'u [Vec<ChargeId>],
        lack: &impl Fn(&[ChargeId]) -> Lack,
        chosen: &mut Vec<&'u Vec<ChargeId>>,
        dead_ends: &mut usize,
    ) -> bool {
        let before = lack(&union(chosen));
        if before.is_nothing() {
            return true;
        }
        let mut tried = Vec::new();
        for (at, unit) in units.iter().enumerate() {
            // Where one unit has failed, so would another like it.
            let kind = (self.payer(unit[0]).application, unit.len(), lack(unit));
            if *dead_ends == 0 || tried.contains(&kind) {
                continue;
            }
            tried.push(kind);
            chosen.push(unit);
            let with_it = union(chosen);
            if lack(&with_it) != before && self.may_take(claimant, &with_it) {
                if self.gather(claimant, &units[at + 1..], lack, chosen, dead_ends) {
                    return true;
                }
                *dead_ends = dead_ends.saturating_sub(1);
            }
            chosen.pop();
        }
        false
    }
}

fn union(units: &[&Vec<ChargeId>]) -> Vec<ChargeId> {
    let mut all: Vec<ChargeId> = units.iter().copied().flatten().copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}
