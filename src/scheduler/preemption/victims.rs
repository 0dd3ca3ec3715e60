//! Which of the lawful victims to take, for one container on one node.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::law::Claimant;
use super::{Fate, Planner};
use crate::scheduler::neighbours::Neighbourhood;
use crate::scheduler::{ChargeId, NodeId, Resource, Resources, ShapeId};

/// How many nodes on which victims can be found are compared for each container.
const NODES_COMPARED: usize = 32;

/// How often the search for victims on one node may step back.
const MAX_DEAD_ENDS: usize = 32;

/// The least is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    masters: usize,
    /// Those that only a reservation could take, and whose queue would then take from a borrower.
    guaranteed: usize,
    broken_budgets: i64,
    highest_priority: Option<i32>,
    containers: usize,
    oldest: Reverse<usize>,
}

impl Planner<'_> {
    /// Those that already have notice only break ties, as they did when they were chosen.
    pub(super) fn cost(&self, victims: &[ChargeId]) -> [Cost; 2] {
        [false, true].map(|with_noticed| self.cost_of(victims, with_noticed))
    }

    fn cost_of(&self, victims: &[ChargeId], with_noticed: bool) -> Cost {
        let counted = || {
            victims
                .iter()
                .map(|charge| &self.occupants[charge])
                .filter(|occupant| with_noticed || occupant.fate == Fate::Running)
        };
        let mut disruptions: BTreeMap<usize, i64> = BTreeMap::new();
        counted()
            .filter_map(|occupant| occupant.budget)
            .for_each(|budget| *disruptions.entry(budget).or_default() += 1);
        Cost {
            masters: counted().filter(|occupant| self.payer(occupant.charge).is_master).count(),
            guaranteed: counted().filter(|occupant| self.is_guaranteed(occupant.charge)).count(),
            broken_budgets: disruptions
                .into_iter()
                .map(|(budget, count)| (count - self.budgets[budget].max(0)).max(0))
                .sum(),
            highest_priority: counted().map(|occupant| self.priority(occupant.charge)).max(),
            containers: counted().count(),
            oldest: Reverse(counted().map(|occupant| occupant.birth_order).min().unwrap_or(usize::MAX)),
        }
    }

    fn is_guaranteed(&self, charge: ChargeId) -> bool {
        let leaf = self.payer(charge).queue;
        self.scheduler.has_booked(leaf) && self.scheduler.partitions[self.partition_of(charge)].is_needy(leaf)
    }

    /// A victim with all that would end with it: its gang or, for a master, its application.
    fn unit(&self, charge: ChargeId) -> Vec<ChargeId> {
        let (payer, gang) = (self.payer(charge), &self.occupants[&charge].gang);
        if (gang.is_none() || self.occupants[&charge].is_spare) && !payer.is_master {
            return vec![charge];
        }
        let all = self.by_application[&payer.application].iter().filter(|other| !self.gone.contains(other));
        all.filter(|other| payer.is_master || self.occupants[other].gang == *gang).copied().collect()
    }

    /// One lawful victim that `helps`, on any node.
    pub(super) fn cheapest(
        &mut self,
        claimant: &Claimant,
        helps: impl Fn(&Self, ChargeId) -> bool,
    ) -> Option<Vec<ChargeId>> {
        self.nodes_weighed += 1 + self.candidates.len() / 100;
        let present = self.candidates.iter().filter(|charge| {
            !self.gone.contains(charge) && self.partition_of(**charge) == claimant.partition
        });
        let units = present.filter(|charge| helps(self, **charge)).map(|charge| self.unit(*charge));
        units
            .filter(|unit| self.may_take(claimant, unit))
            .take(NODES_COMPARED)
            .min_by_key(|unit| self.cost(unit))
    }

    pub(super) fn best_node(
        &mut self,
        claimant: &Claimant,
        shape: ShapeId,
    ) -> Option<(NodeId, Vec<ChargeId>)> {
        let key = (claimant.application, shape);
        let mut prospects = self.prospects.remove(&key).unwrap_or_else(|| {
            let mut seen = FxHashSet::default();
            let nodes = self
                .candidates
                .iter()
                .map(|charge| self.scheduler.charges[*charge].node)
                .filter(|node| seen.insert(*node));
            self.nodes_weighed += self.candidates.len() / 100;
            nodes.collect::<Vec<NodeId>>().into_iter().rev().collect()
        });
        let (search, mut found) = (self.scheduler.search(claimant.ask, shape), Vec::new());
        let (permits, before) = (search.permission(), prospects.len());
        while found.len() < NODES_COMPARED
            && let Some(node) = prospects.pop()
        {
            found.extend(
                permits(node)
                    .then(|| self.victims_on(claimant, node, search.neighbourhood.as_ref()))
                    .flatten()
                    .map(|victims| (node, victims)),
            );
        }
        drop(permits);
        drop(search);
        self.nodes_weighed += before - prospects.len();
        prospects.extend(found.iter().rev().map(|(node, _)| *node));
        self.prospects.insert(key, prospects);
        found.into_iter().min_by_key(|(_, victims)| self.cost(victims))
    }

    /// The cheaper of: the cheapest few that together make room, and any one that does so alone.
    fn victims_on(
        &self,
        claimant: &Claimant,
        id: NodeId,
        neighbourhood: Option<&Neighbourhood>,
    ) -> Option<Vec<ChargeId>> {
        let (node, request) = (&self.scheduler.nodes[id], self.scheduler.charged(claimant.ask));
        let lack = |victims: &[ChargeId]| -> Resources {
            let mut free = node.free.clone();
            victims
                .iter()
                .filter(|charge| self.scheduler.charges[**charge].node == id)
                .for_each(|charge| free += &self.size(*charge));
            // A pod that is in the way counts like room that lacks.
            let clashes =
                neighbourhood.map(|each| each.clashes(node, victims).iter().map(|(_, count)| count).sum());
            request
                .iter()
                .map(|(resource, need)| (need.saturating_sub(free.get(&resource)).max(0), resource))
                .map(|(lack, resource)| (resource, lack))
                .chain(clashes.map(|count| (Resource::named("clashes"), count)))
                .collect()
        };
        let exposed = node.charges.iter().filter(|charge| self.is_exposed(**charge));
        let mut units: Vec<Vec<ChargeId>> = exposed.map(|charge| self.unit(*charge)).collect();
        units.sort_by_cached_key(|unit| self.cost(unit));
        units.dedup();
        let mut chosen: Vec<&Vec<ChargeId>> = Vec::new();
        let is_enough = self.gather(claimant, &units, &lack, &mut chosen, &mut { MAX_DEAD_ENDS });
        for at in (0..chosen.len()).rev() {
            let spared = chosen.remove(at);
            if !lack(&union(&chosen)).is_zero() {
                chosen.insert(at, spared);
            }
        }

        let together = is_enough.then(|| union(&chosen));
        let alone = units.iter().find(|unit| lack(unit).is_zero() && self.may_take(claimant, unit)).cloned();
        together.into_iter().chain(alone).min_by_key(|victims| self.cost(victims))
    }

    /// Adds units in order until nothing lacks, and steps back where the law allows no more.
    fn gather<'u>(
        &self,
        claimant: &Claimant,
        units: &'u [Vec<ChargeId>],
        lack: &impl Fn(&[ChargeId]) -> Resources,
        chosen: &mut Vec<&'u Vec<ChargeId>>,
        dead_ends: &mut usize,
    ) -> bool {
        let before = lack(&union(chosen));
        if before.is_zero() {
            return true;
        }
        let mut tried = Vec::new();
        for (at, unit) in units.iter().enumerate() {
            // Where one has failed, so would another like it.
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
