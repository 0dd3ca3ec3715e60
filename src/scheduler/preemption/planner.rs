//! A plan in the making: whom it has evicted and placed so far, and how to take that back.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claimant::Claimant;
use super::{CandidateState, PreemptionCandidate, PreemptionPlan, Victim};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::failed_searches::FailedSearches;
use crate::scheduler::holds::Earmark;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, NodeId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::quota::Payer;
use crate::scheduler::reserved::ActiveReservations;
use crate::scheduler::resources::Resources;
use crate::scheduler::trial::{Savepoint, Trial};
use crate::scheduler::view::View;

pub(super) enum Step {
    Evicted(Victim),
    Placed { ask: AskId, charge: ChargeId, earmark_for: Option<AskId> },
}

/// A point in a plan that it can go back to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub steps: usize,
    savepoint: Savepoint,
}

pub(super) struct Planner<'a> {
    pub ledger: &'a mut Ledger,
    pub backlog: &'a Backlog,
    pub lines: &'a Lines,
    pub reservations: &'a ActiveReservations,
    pub failed: &'a FailedSearches,
    pub trial: Trial,
    /// The plan so far.
    pub steps: Vec<Step>,
    pub candidates: FxHashMap<ChargeId, &'a PreemptionCandidate>,
    pub by_application: FxHashMap<ApplicationId, Vec<ChargeId>>,
    /// The candidates that some claimant might take, the cheapest first.
    pub exposed: Vec<ChargeId>,
    /// For each application and shape, the nodes not yet found to be of no use, the likeliest last.
    pub nodes_to_try: FxHashMap<(ApplicationId, ShapeId), Vec<NodeId>>,
    /// How many more disruptions each budget allows.
    pub budgets: Vec<i64>,
    /// The pods that are leaving anyway, and the victims so far.
    pub gone: FxHashSet<ChargeId>,
    /// What the pods that are gone held, in and below each queue.
    pub freed: FxHashMap<(PartitionId, QueueId), Resources>,
    /// What the plan has placed so far, in and below each queue.
    pub placed: FxHashMap<(PartitionId, QueueId), Resources>,
    /// The pods that the present try may not take.
    pub spared: Vec<ChargeId>,
    /// The leaves in which free room is due to an ask that the plan could not serve.
    pub holding: FxHashSet<(PartitionId, QueueId)>,
    pub nodes_weighed: usize,
}

impl<'a> Planner<'a> {
    pub fn new(
        ledger: &'a mut Ledger,
        backlog: &'a Backlog,
        lines: &'a Lines,
        reservations: &'a ActiveReservations,
        failed: &'a FailedSearches,
        trial: Trial,
        (candidates, budgets): (&'a [PreemptionCandidate], Vec<i64>),
    ) -> Self {
        let mut planner = Self {
            ledger,
            backlog,
            lines,
            reservations,
            failed,
            trial,
            steps: Vec::new(),
            candidates: FxHashMap::default(),
            by_application: FxHashMap::default(),
            exposed: Vec::new(),
            nodes_to_try: FxHashMap::default(),
            budgets,
            gone: FxHashSet::default(),
            freed: FxHashMap::default(),
            placed: FxHashMap::default(),
            spared: Vec::new(),
            holding: FxHashSet::default(),
            nodes_weighed: 0,
        };
        for candidate in candidates {
            let charge = planner.ledger.charges().get(candidate.charge);
            let Some(payer) = charge.and_then(|charge| charge.payer.as_ref()) else { continue };
            planner.by_application.entry(payer.application).or_default().push(candidate.charge);
            planner.candidates.insert(candidate.charge, candidate);
            if candidate.state == CandidateState::Leaving {
                planner.lift(candidate.charge);
            }
        }
        let charges = candidates.iter().map(|candidate| candidate.charge);
        let mut exposed: Vec<ChargeId> = charges.filter(|charge| planner.is_exposed(*charge)).collect();
        exposed.sort_by_cached_key(|charge| planner.cost(&[*charge]));
        planner.exposed = exposed;
        planner
    }

    /// Rolls the trial back, and returns what it found.
    pub fn finish(self) -> PreemptionPlan {
        let mut plan = PreemptionPlan::default();
        for step in &self.steps {
            match step {
                Step::Evicted(victim) => plan.victims.push(*victim),
                Step::Placed { ask, charge, earmark_for: Some(leader) } => {
                    let empty = Earmark { places: Vec::new(), is_for_preemption: true };
                    let place = HeldRoom {
                        ask: *ask,
                        node: self.node_of(*charge),
                        amount: self.backlog.charged(*ask).clone(),
                    };
                    plan.earmarks.entry(*leader).or_insert(empty).places.push(place);
                }
                Step::Placed { earmark_for: None, .. } => {}
            }
        }
        self.trial.roll_back(self.ledger);
        plan
    }

    pub fn view(&self) -> View<'_> {
        View { ledger: self.ledger, backlog: self.backlog, lines: self.lines }
    }

    pub fn claimant(&self, ask: AskId) -> Claimant {
        Claimant::of(self.ledger, self.backlog, self.reservations, ask)
    }

    pub fn payer(&self, charge: ChargeId) -> &Payer {
        self.ledger.charges()[charge].payer.as_ref().expect("only charges with a payer are candidates")
    }

    pub fn size(&self, charge: ChargeId) -> Resources {
        self.ledger.config().charged_for(&self.ledger.charges()[charge].request)
    }

    pub fn node_of(&self, charge: ChargeId) -> NodeId {
        self.ledger.charges()[charge].node
    }

    pub fn partition_of(&self, charge: ChargeId) -> PartitionId {
        self.ledger.nodes()[self.node_of(charge)].partition
    }

    /// The priority of the pod's application, or the lowest of all if that has been removed.
    pub fn priority(&self, charge: ChargeId) -> i32 {
        let application = self.backlog.applications().get(self.payer(charge).application);
        application.map_or(i32::MIN, |application| application.spec.priority)
    }

    pub fn evict(&mut self, victims: Vec<ChargeId>, ask: AskId) {
        for charge in victims {
            self.lift(charge);
            if let Some(budget) = self.candidates[&charge].budget {
                self.budgets[budget] -= 1;
            }
            self.steps.push(Step::Evicted(Victim { charge, ask }));
        }
    }

    pub fn place(&mut self, ask: AskId, node: NodeId) {
        self.count_placed(ask, true);
        let charge = self.trial.place(self.ledger, self.backlog, ask, node);
        self.steps.push(Step::Placed { ask, charge, earmark_for: None });
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { steps: self.steps.len(), savepoint: self.trial.savepoint() }
    }

    pub fn go_back_to(&mut self, checkpoint: Checkpoint) {
        self.trial.roll_back_to(self.ledger, checkpoint.savepoint);
        for step in self.steps.split_off(checkpoint.steps) {
            match step {
                Step::Evicted(Victim { charge, .. }) => {
                    self.gone.remove(&charge);
                    self.count_freed(charge, false);
                    if let Some(budget) = self.candidates[&charge].budget {
                        self.budgets[budget] += 1;
                    }
                    // Nodes were struck off while this pod was gone, and may be of use again.
                    self.nodes_to_try.clear();
                }
                Step::Placed { ask, .. } => self.count_placed(ask, false),
            }
        }
    }

    fn lift(&mut self, charge: ChargeId) {
        self.trial.lift(self.ledger, charge);
        self.gone.insert(charge);
        self.count_freed(charge, true);
    }

    fn count_freed(&mut self, charge: ChargeId, is_added: bool) {
        let (partition, size) = (self.partition_of(charge), self.size(charge));
        for queue in self.ledger.tree().upward(self.payer(charge).queue) {
            self.freed.entry((partition, queue)).or_default().adjust(&size, is_added);
        }
    }

    fn count_placed(&mut self, ask: AskId, is_added: bool) {
        let (partition, size) = (self.backlog.home(ask), self.backlog.charged(ask));
        for queue in self.ledger.tree().upward(self.backlog.leaf_of(ask)) {
            self.placed.entry((partition, queue)).or_default().adjust(size, is_added);
        }
    }
}
