//! Spares the victims that a finished plan can do without. Victims are chosen for one container at a time, so a later
//! one can free enough for what an earlier one was taken for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Victim;
use super::planner::{Planner, Step};
use super::rules::Objections;
use crate::scheduler::ids::{AskId, ChargeId, NodeId, QueueId};
use crate::scheduler::placement::place_at_once;
use crate::scheduler::resources::Resources;

/// How many containers one plan may place again, which bounds its time.
const MAX_MOVES: usize = 20_000;

/// The containers that a plan has placed, each by its place among the steps.
#[derive(Default)]
struct Placements {
    by_node: FxHashMap<NodeId, BTreeSet<usize>>,
    /// Those of each gang that must be laid out whole, by its leader.
    by_gang: FxHashMap<AskId, Vec<usize>>,
    /// Those to which a pod on another node may matter.
    with_neighbours: Vec<usize>,
}

impl Planner<'_> {
    /// Tries the costliest victims first. The plan cannot go back past this.
    pub fn spare_needless_victims(&mut self) {
        let mut units = self.units_taken();
        if units.len() < 2 {
            return;
        }
        units.sort_by_cached_key(|pods| Reverse(self.cost(pods, &Objections::default())));
        let (mut placements, mut moves) = (self.placements(), 0);
        // A pod that cannot stay speaks for those like it on its node, until the plan changes.
        let mut cannot_stay: FxHashSet<(NodeId, QueueId, Resources)> = FxHashSet::default();
        for pods in units {
            let is_plain = pods.len() == 1 && placements.with_neighbours.is_empty();
            let kind =
                is_plain.then(|| (self.node_of(pods[0]), self.payer(pods[0]).queue, self.size(pods[0])));
            if kind.as_ref().is_some_and(|kind| cannot_stay.contains(kind)) {
                continue;
            }
            let displaced = self.displaced_by(&pods, &placements);
            moves += displaced.len();
            if moves > MAX_MOVES {
                break;
            }
            let savepoint = self.trial.savepoint();
            let Some(moved) = self.place_beside(&pods, &displaced) else {
                self.trial.roll_back_to(self.ledger, savepoint);
                cannot_stay.extend(kind);
                continue;
            };
            cannot_stay.clear();
            for (at, (new_ask, new_charge)) in moved {
                let node = self.node_of(self.placed_at(at).1);
                placements.by_node.entry(node).or_default().remove(&at);
                placements.by_node.entry(self.node_of(new_charge)).or_default().insert(at);
                if let Step::Placed { ask, charge, .. } = &mut self.steps[at] {
                    (*ask, *charge) = (new_ask, new_charge);
                }
            }
            pods.into_iter().for_each(|pod| self.count_gone(pod, false));
        }
        self.steps.retain(|step| step.victim().is_none_or(|pod| self.gone.contains(&pod)));
    }

    /// The victims that can only be spared together. Some must stay victims: those of a claimant's own leaf, which
    /// may have been taken for a user's limit, and those whose loss may have given their queue a claim.
    fn units_taken(&self) -> Vec<Vec<ChargeId>> {
        let whole: FxHashSet<_> = self.victims().filter_map(|victim| self.unit_key(victim.charge)).collect();
        let tree = self.ledger.tree();
        let own_side = |victim: &Victim| {
            tree.apart_from(self.backlog.leaf_of(victim.ask), self.payer(victim.charge).queue).last()
        };
        let claiming: FxHashSet<QueueId> = self.victims().filter_map(own_side).collect();
        let mut units = BTreeMap::<_, (Vec<ChargeId>, bool)>::new();
        for victim in self.victims() {
            let (payer, gang) = (self.payer(victim.charge), self.candidate(victim.charge).gang.as_ref());
            let key = [(payer.application, None), (payer.application, gang)]
                .into_iter()
                .find(|key| whole.contains(key));
            let (pods, must_go) = units.entry(key.ok_or(victim.charge)).or_default();
            pods.push(victim.charge);
            *must_go |= payer.queue == self.backlog.leaf_of(victim.ask)
                || tree.upward(payer.queue).any(|queue| claiming.contains(&queue));
        }
        units.into_values().filter_map(|(pods, must_go)| (!must_go).then_some(pods)).collect()
    }

    fn placements(&self) -> Placements {
        let mut placements = Placements::default();
        let [mut is_laid_out_whole, mut has_neighbours]: [FxHashMap<AskId, bool>; 2] = Default::default();
        for (at, (ask, charge)) in
            self.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.placed()?)))
        {
            let (own, leader) = (self.backlog.ask(ask), self.backlog.leader(ask));
            placements.by_node.entry(self.node_of(charge)).or_default().insert(at);
            if own.is_gang()
                && *is_laid_out_whole
                    .entry(leader)
                    .or_insert_with(|| self.is_intricate(leader) || !own.spec.topology.is_empty())
            {
                placements.by_gang.entry(leader).or_default().push(at);
            }
            if *has_neighbours.entry(ask).or_insert_with(|| self.has_neighbours(ask)) {
                placements.with_neighbours.push(at);
            }
        }
        placements
    }

    /// Whether any pod, a victim included, may rule nodes out for the ask.
    fn has_neighbours(&self, ask: AskId) -> bool {
        let pod = self.backlog.ask(ask).spec.constraints.as_deref();
        let victims =
            self.gone.iter().filter_map(|victim| self.ledger.charges()[*victim].constraints.as_deref());
        self.ledger.neighbourhood(&self.backlog.ask(ask).spec).is_some()
            || pod.is_some_and(|pod| {
                victims
                    .filter(|victim| victim.rules.is_some())
                    .any(|victim| self.ledger.neighbours().affects(victim, pod))
            })
    }

    /// The containers that must be placed again if these pods stay: alone, or all of one gang.
    fn displaced_by(&self, pods: &[ChargeId], placements: &Placements) -> BTreeSet<usize> {
        let on_their_nodes =
            pods.iter().filter_map(|pod| placements.by_node.get(&self.node_of(*pod))).flatten();
        let mut displaced: BTreeSet<usize> =
            on_their_nodes.chain(&placements.with_neighbours).copied().collect();
        let leaders: BTreeSet<AskId> =
            displaced.iter().map(|at| self.backlog.leader(self.placed_at(*at).0)).collect();
        displaced.extend(leaders.iter().filter_map(|leader| placements.by_gang.get(leader)).flatten());
        displaced
    }

    /// Brings the pods back in the trial, and finds the displaced containers other room. Returns what each step has become.
    fn place_beside(
        &mut self,
        pods: &[ChargeId],
        displaced: &BTreeSet<usize>,
    ) -> Option<Vec<(usize, (AskId, ChargeId))>> {
        let mut by_grant = BTreeMap::<AskId, Vec<usize>>::new();
        for &at in displaced {
            let (ask, charge) = self.placed_at(at);
            self.trial.lift(self.ledger, charge);
            by_grant.entry(self.backlog.leader(ask)).or_default().push(at);
        }
        pods.iter().for_each(|pod| self.trial.restore(self.ledger, *pod));
        let mut moved = Vec::new();
        for (leader, steps) in by_grant {
            let is_whole = self.backlog.ask(leader).is_gang()
                && steps.len()
                    == self.backlog.members(leader).iter().map(|member| member.count as usize).sum::<usize>();
            let mut layout =
                if is_whole { Some(self.places_without_victims(leader)?.into_iter()) } else { None };
            for at in steps {
                let own = self.placed_at(at).0;
                let (ask, node) = match &mut layout {
                    Some(layout) => layout.next()?,
                    None => (own, place_at_once(self.view(), own)?),
                };
                moved.push((at, (ask, self.trial.place(self.ledger, self.backlog, ask, node))));
            }
        }
        pods.iter().all(|pod| self.leaves_maximums_unbroken(*pod)).then_some(moved)
    }

    /// Whether each maximum above the pod has room for what the plan has placed under it.
    fn leaves_maximums_unbroken(&self, pod: ChargeId) -> bool {
        let partition = self.partition_of(pod);
        self.ledger.quota().accounts_upward(partition, self.payer(pod).queue).all(|(queue, account)| {
            let placed = self.idle.get(partition, queue);
            account.exceeded_on_top_of(&account.used.less(placed), placed).is_none()
        })
    }

    fn placed_at(&self, at: usize) -> (AskId, ChargeId) {
        self.steps[at].placed().expect("only placements are displaced")
    }
}
