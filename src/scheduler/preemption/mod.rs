//! Preemption. A plan is worked out from nothing each time, by granting and evicting on the real books
//! and then undoing it all. What remains is the victims, and their room earmarked for those it is for.
//!
//! Victims that already have notice cost nothing, so the same need gives the same plan, also after a
//! restart; and a need that has passed gives a plan without them.

mod held;
mod law;
mod search;
mod victims;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use self::law::Claimant;
use super::earmark::Earmark;
use super::limits::Restraint;
use super::placement::{Patience, Placement};
use super::turns::Place;
use super::{
    ApplicationId, AskId, ChargeId, GangId, Millis, NodeId, PartitionId, QueueId, Resources, Scheduler,
    ShapeId, Tally,
};

/// These bound one plan's time. The next plan goes on where its grants have left off.
const MAX_CONTAINERS: usize = 5_000;
const MAX_NODES_WEIGHED: usize = 100_000;

/// What preemption needs to know of one of our pods.
#[derive(Clone, Debug)]
pub struct PreemptionCandidate {
    pub charge: ChargeId,
    pub fate: Fate,
    /// Those of one application with the same id end together.
    pub gang: Option<GangId>,
    /// Whether its gang can run on without it.
    pub is_spare: bool,
    /// Whether it belongs in the default partition, wherever it runs.
    pub is_from_default: bool,
    /// The larger is the newer.
    pub birth_order: usize,
    /// Which disruption budget covers it.
    pub budget: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Running,
    Noticed,
    Leaving,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Victim {
    pub charge: ChargeId,
    pub ask: AskId,
}

enum Step {
    Evicted(Victim),
    Placed { ask: AskId, charge: ChargeId, before: Tally, earmark_for: Option<AskId> },
}

struct Planner<'a> {
    scheduler: &'a mut Scheduler,
    occupants: FxHashMap<ChargeId, PreemptionCandidate>,
    by_application: FxHashMap<ApplicationId, Vec<ChargeId>>,
    /// Those that anyone might take, the cheapest first.
    candidates: Vec<ChargeId>,
    /// For each application and shape, the nodes not yet found to be of no use, the likeliest last.
    prospects: FxHashMap<(ApplicationId, ShapeId), Vec<NodeId>>,
    /// How many more disruptions each budget allows.
    budgets: Vec<i64>,
    gone: FxHashSet<ChargeId>,
    /// What those hold, in and below each queue.
    freed: FxHashMap<(PartitionId, QueueId), Resources>,
    /// Those that the present try must do without.
    spared: Vec<ChargeId>,
    /// What the plan has placed so far, in and below each queue.
    promised: FxHashMap<(PartitionId, QueueId), Resources>,
    /// The leaves in which free room is due to an ask that the plan could not serve.
    holding: FxHashSet<(PartitionId, QueueId)>,
    journal: Vec<Step>,
    nodes_weighed: usize,
}

impl Scheduler {
    /// Whether a plan could differ from none, which is quick to tell.
    pub fn may_preempt(&mut self) -> bool {
        self.apply_changes();
        self.make_way_for_all_who_wait();
        self.earmarks.values().any(|earmark| earmark.is_for_preemption) || self.claimants().next().is_some()
    }

    /// `budgets` holds how many disruptions each allows. With no occupants, this only cancels the last plan.
    pub fn plan_preemption(
        &mut self,
        occupants: &[PreemptionCandidate],
        budgets: Vec<i64>,
        now: Millis,
    ) -> Vec<Victim> {
        self.make_way_for_all_who_wait();
        self.catch_up(now);
        let (before, holds): (BTreeMap<AskId, Earmark>, BTreeMap<AskId, Earmark>) =
            self.earmarks.clone().into_iter().partition(|(_, earmark)| earmark.is_for_preemption);
        self.is_trial = true;
        before.values().for_each(|earmark| self.set_aside(&earmark.places, false));
        let outheld = self.claimants_outheld();
        holds.values().for_each(|earmark| self.set_aside(&earmark.places, false));
        let mut planner = Planner::new(self, occupants, budgets);
        planner.serve_claimants(&outheld);
        let (victims, earmarks) = planner.undo();
        before.values().chain(holds.values()).for_each(|earmark| self.set_aside(&earmark.places, true));
        self.is_trial = false;
        if earmarks != before {
            before.keys().for_each(|ask| self.cancel_earmark(*ask));
            // A queue's guarantee comes before a hold.
            for (ask, earmark) in &earmarks {
                self.cancel_earmark(*ask);
                earmark.places.iter().for_each(|(node, _)| self.cancel_earmarks_on(*node));
            }
            earmarks.into_iter().for_each(|(ask, earmark)| self.earmark(ask, earmark));
            self.has_loosened = true;
            self.version += 1;
        }
        self.due.extend(self.earmarks.keys());
        self.renew_hope();
        victims
    }

    /// The waiting asks that might have a claim on what others hold.
    fn claimants(&self) -> impl Iterator<Item = AskId> {
        self.asks
            .iter()
            .filter(|(_, ask)| ask.wanted > 0 && ask.spec.grows_from.is_none())
            .map(|(id, _)| id)
            .filter(|id| Claimant::of(self, *id).has_any_claim(self))
    }
}

impl<'a> Planner<'a> {
    fn new(scheduler: &'a mut Scheduler, occupants: &[PreemptionCandidate], budgets: Vec<i64>) -> Self {
        let (by_application, candidates, prospects, gone, journal) = Default::default();
        let mut planner = Self {
            scheduler,
            occupants: FxHashMap::default(),
            by_application,
            candidates,
            prospects,
            budgets,
            gone,
            freed: FxHashMap::default(),
            spared: Vec::new(),
            promised: FxHashMap::default(),
            holding: FxHashSet::default(),
            journal,
            nodes_weighed: 0,
        };
        for occupant in occupants {
            let Some(payer) =
                planner.scheduler.charges.get(occupant.charge).and_then(|charge| charge.payer.as_ref())
            else {
                continue;
            };
            planner.by_application.entry(payer.application).or_default().push(occupant.charge);
            planner.occupants.insert(occupant.charge, occupant.clone());
            if occupant.fate == Fate::Leaving {
                planner.set_gone(occupant.charge, true);
            }
        }
        let mut candidates: Vec<ChargeId> = occupants
            .iter()
            .map(|occupant| occupant.charge)
            .filter(|charge| planner.is_exposed(*charge))
            .collect();
        candidates.sort_by_cached_key(|charge| planner.cost(&[*charge]));
        planner.candidates = candidates;
        planner
    }

    /// One grant at a time to a reservation or else the neediest leaf, as the scheduler itself would.
    fn serve_claimants(&mut self, outheld: &FxHashSet<AskId>) {
        if self.candidates.is_empty() && self.gone.is_empty() {
            return;
        }
        let mut lines: BTreeMap<(PartitionId, QueueId), BTreeMap<Place, u32>> = BTreeMap::new();
        let leaders = self.scheduler.claimants().filter(|ask| self.scheduler.leader(*ask) == *ask);
        for ask in leaders.collect::<Vec<AskId>>() {
            let (leaf, mut place) = self.scheduler.place_of(ask);
            place.standing = self.scheduler.standing(self.scheduler.asks[ask].application);
            if self.scheduler.may_hold_out_of_turn(ask) {
                self.holding.insert((self.scheduler.home(ask), leaf));
            }
            lines
                .entry((self.scheduler.home(ask), leaf))
                .or_default()
                .insert(place, self.scheduler.asks[ask].wanted);
        }
        let rank = |scheduler: &Scheduler, (id, leaf): (PartitionId, QueueId)| {
            let partition = &scheduler.partitions[id];
            let rank = partition.accounts[&leaf].rank(leaf, &scheduler.queues, &partition.total);
            ((!scheduler.is_short_of_booking(id, leaf), rank), (id, leaf))
        };
        let mut leaves: BTreeSet<_> = lines.keys().map(|key| rank(self.scheduler, *key)).collect();
        while self.journal.len() < 2 * MAX_CONTAINERS
            && self.nodes_weighed < MAX_NODES_WEIGHED
            && let Some((_, key)) = leaves.pop_first()
        {
            let Some(mut first) = lines.get_mut(&key).and_then(BTreeMap::first_entry) else { continue };
            *first.get_mut() -= 1;
            let ask = first.key().ask;
            let is_served = self.make_room_for(ask, outheld.contains(&ask));
            if !is_served && self.scheduler.may_come_to_hold(ask) {
                self.holding.insert(key);
            }
            if !is_served || *first.get() == 0 || self.scheduler.asks[ask].together > 0 {
                first.remove();
            }
            leaves.insert(rank(self.scheduler, key));
        }
    }

    /// For the ask's next grant, whole or not at all.
    fn make_room_for(&mut self, ask: AskId, is_outheld: bool) -> bool {
        let (claimant, mark) = (Claimant::of(self.scheduler, ask), self.journal.len());
        // A gang that is larger than its booking could be taken back whole, and would then claim again.
        let is_oversized =
            self.scheduler.asks[ask].together > 0 && self.scheduler.is_next_grant_covered(ask) == Some(false);
        if is_oversized || !claimant.has_any_claim(self.scheduler) || !self.search(ask) {
            return false;
        }
        let takes_room = self.journal[mark..].iter().any(|step| self.is_worth_earmarking(step));
        if !takes_room && self.holding.contains(&(claimant.partition, claimant.leaf)) {
            self.undo_since(mark);
            return false;
        }
        if takes_room || (is_outheld && claimant.is_needy()) {
            for step in &mut self.journal[mark..] {
                if let Step::Placed { earmark_for, .. } = step {
                    *earmark_for = Some(ask);
                }
            }
        }
        true
    }

    /// A user at the limit can only make way for themselves.
    fn lift_restraint(&mut self, ask: AskId) -> bool {
        let claimant = Claimant::of(self.scheduler, ask);
        while let Some(restraint) = self.scheduler.restraint(ask) {
            let is_own = |planner: &Self, charge: ChargeId| {
                planner.payer(charge).queue == claimant.leaf && planner.payer(charge).user == claimant.user
            };
            let Some(victims) =
                matches!(restraint, Restraint::User(_)).then(|| self.cheapest(&claimant, is_own)).flatten()
            else {
                return false;
            };
            self.evict(victims, ask);
        }
        true
    }

    fn make_room_for_one(&mut self, ask: AskId) -> bool {
        let (claimant, shape) = (Claimant::of(self.scheduler, ask), self.scheduler.asks[ask].shapes[0]);
        let node = match self.scheduler.place(ask, shape, Patience::None) {
            Placement::On { node, .. } => node,
            _ => {
                let Some((node, victims)) = self.best_node(&claimant, shape) else { return false };
                self.evict(victims, ask);
                node
            }
        };
        let (partition, request) = (claimant.partition, self.scheduler.charged(ask).clone());
        while let Some((full, resource, _)) =
            self.scheduler.partitions[partition].limit_passed(&self.scheduler.queues, claimant.leaf, &request)
        {
            let helps = |planner: &Self, charge: ChargeId| {
                planner.scheduler.queues.upward(planner.payer(charge).queue).any(|queue| queue == full)
                    && planner.size(charge).get(&resource) > 0
            };
            let Some(victims) = self.cheapest(&claimant, helps) else { return false };
            self.evict(victims, ask);
        }
        self.promise(ask, true);
        let before = self.scheduler.asks[ask].placed.clone();
        self.journal.push(Step::Placed {
            ask,
            charge: self.scheduler.occupy(ask, node),
            before,
            earmark_for: None,
        });
        true
    }

    fn promise(&mut self, ask: AskId, is_made: bool) {
        let scheduler = &*self.scheduler;
        for queue in scheduler.queues.upward(scheduler.applications[scheduler.asks[ask].application].queue) {
            self.promised
                .entry((scheduler.home(ask), queue))
                .or_default()
                .adjust(scheduler.charged(ask), is_made);
        }
    }

    fn set_gone(&mut self, charge: ChargeId, is_gone: bool) {
        let (partition, size) = (self.partition_of(charge), self.size(charge));
        for queue in self.scheduler.queues.upward(self.payer(charge).queue) {
            self.freed.entry((partition, queue)).or_default().adjust(&size, is_gone);
        }
        if is_gone {
            self.scheduler.unbook(charge);
            self.gone.insert(charge);
        } else {
            self.scheduler.book(charge);
            self.gone.remove(&charge);
        }
    }

    fn evict(&mut self, victims: Vec<ChargeId>, ask: AskId) {
        for charge in victims {
            self.set_gone(charge, true);
            self.occupants[&charge].budget.into_iter().for_each(|budget| self.budgets[budget] -= 1);
            self.journal.push(Step::Evicted(Victim { charge, ask }));
        }
    }

    /// Room that is free already, or that the ask has no claim on, is left to the usual order.
    fn is_worth_earmarking(&self, step: &Step) -> bool {
        let Step::Placed { ask, charge, .. } = step else { return true };
        let (claimant, node) = (Claimant::of(self.scheduler, *ask), self.scheduler.charges[*charge].node);
        let (partition, request) =
            (&self.scheduler.partitions[claimant.partition], self.scheduler.charged(*ask));
        let was_needy = self
            .scheduler
            .queues
            .below_root(claimant.leaf)
            .any(|queue| partition.was_needy_without(queue, request));
        let mut leaving = self.scheduler.nodes[node].charges.iter().filter(|other| self.gone.contains(other));
        let queues = &self.scheduler.queues;
        // Pods that leave other nodes may be what brings it under a maximum.
        let is_relieved = |queue: QueueId| {
            let freed = self.freed.get(&(claimant.partition, queue));
            freed.is_some_and(|freed| partition.limit_passed(queues, queue, freed).is_some())
        };
        leaving
            .any(|other| was_needy || self.is_borrowed(*other) || self.payer(*other).queue == claimant.leaf)
            || queues
                .upward(claimant.leaf)
                .filter(|queue| was_needy || *queue == claimant.leaf)
                .any(is_relieved)
    }

    fn undo_since(&mut self, mark: usize) {
        for step in self.journal.split_off(mark).into_iter().rev() {
            match step {
                Step::Evicted(Victim { charge, .. }) => {
                    self.set_gone(charge, false);
                    self.occupants[&charge].budget.into_iter().for_each(|budget| self.budgets[budget] += 1);
                    // Nodes were struck off while these were gone, and may be of use again.
                    self.prospects.clear();
                }
                Step::Placed { ask, charge, before, .. } => {
                    self.promise(ask, false);
                    self.scheduler.erase(charge);
                    self.scheduler.asks[ask].placed = before;
                }
            }
        }
    }

    fn undo(mut self) -> (Vec<Victim>, BTreeMap<AskId, Earmark>) {
        let (mut victims, mut earmarks) = (Vec::new(), BTreeMap::new());
        for step in &self.journal {
            match step {
                Step::Evicted(victim) => victims.push(*victim),
                Step::Placed { ask, charge, earmark_for: Some(leader), .. } => {
                    let earmark = earmarks
                        .entry(*leader)
                        .or_insert(Earmark { places: Vec::new(), is_for_preemption: true });
                    earmark
                        .places
                        .push((self.scheduler.charges[*charge].node, self.scheduler.charged(*ask).clone()));
                }
                Step::Placed { .. } => {}
            }
        }
        self.undo_since(0);
        self.gone.iter().for_each(|leaving| self.scheduler.book(*leaving));
        (victims, earmarks)
    }
}
