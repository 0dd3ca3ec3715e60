//! A plan in the making: whom it has evicted and placed so far, and how to take that back.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SecondaryMap;

use super::claimant::Claimant;
use super::cost::Scales;
use super::nodes::NodeToTry;
use super::rules::Objections;
use super::victims::Taking;
use super::{CandidateState, PlanInputs, PreemptionCandidate, Victim};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::cycles::VictimRecord;
use crate::scheduler::holds::Earmark;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, NodeId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::quota::Payer;
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::trial::{Savepoint, Trial};
use crate::scheduler::view::View;

/// What it costs to take one candidate into a plan.
const STEPS_PER_CANDIDATE: usize = 10;

pub(super) enum Step {
    Evicted(Victim),
    /// What the rules made of the victims just before.
    Judged(Objections),
    Placed {
        ask: AskId,
        charge: ChargeId,
        earmark_for: Option<AskId>,
    },
}

/// A point in a plan that it can go back to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub steps: usize,
    savepoint: Savepoint,
}

/// Amounts in and below each queue.
#[derive(Default)]
pub(super) struct QueueSums(FxHashMap<(PartitionId, QueueId), Resources>);

/// Asks that agree in these find the same victims on the same nodes. The application matters only to some.
pub(super) type SearchKey = (QueueId, ShapeId, Option<ApplicationId>);

pub(super) struct Planner<'a> {
    pub ledger: &'a mut Ledger,
    pub inputs: PlanInputs<'a>,
    pub backlog: &'a Backlog,
    pub trial: Trial,
    /// The plan so far.
    pub steps: Vec<Step>,
    pub candidates: SecondaryMap<ChargeId, &'a PreemptionCandidate>,
    pub scales: Scales,
    pub by_application: FxHashMap<ApplicationId, Vec<ChargeId>>,
    /// The candidates that some claimant might take, the cheapest first.
    pub exposed: Vec<ChargeId>,
    pub is_exposed: SecondaryMap<ChargeId, ()>,
    /// The nodes of those, each once and in the same order.
    pub exposed_nodes: Vec<NodeId>,
    /// The nodes not yet found to be of no use, the likeliest last.
    pub nodes_to_try: FxHashMap<SearchKey, Vec<NodeToTry>>,
    /// How many more disruptions each budget allows.
    pub budgets: Vec<i64>,
    /// The pods that are leaving anyway, and the victims so far.
    pub gone: FxHashSet<ChargeId>,
    pub is_any_leaving: bool,
    /// What the pods that are gone held.
    pub freed: QueueSums,
    /// What the ledger counts, though it does no work: what the plan has placed so far, and the overdue pods.
    pub idle: QueueSums,
    /// The members of the grant in hand, as they stood before it.
    pub members: FxHashMap<AskId, Rc<Claimant>>,
    /// The pods that the present try may not take.
    pub spared: Vec<ChargeId>,
    /// The leaves in which free room is due to an ask that the plan could not serve.
    pub holding: FxHashSet<(PartitionId, QueueId)>,
    /// Whether pods that already have notice cost nothing.
    pub heeds_notices: bool,
    /// False while the plan only asks what a setting withholds.
    pub heeds_protection: bool,
    /// Whether some victim has been passed over only because a setting protects it.
    pub has_met_protection: Cell<bool>,
    /// The work done so far, in nodes weighed, which bounds the plan's time.
    pub effort: Cell<usize>,
}

impl Step {
    pub fn placed(&self) -> Option<(AskId, ChargeId)> {
        match self {
            Self::Placed { ask, charge, .. } => Some((*ask, *charge)),
            _ => None,
        }
    }

    pub fn victim(&self) -> Option<ChargeId> {
        match self {
            Self::Evicted(victim) => Some(victim.charge),
            _ => None,
        }
    }
}

impl QueueSums {
    pub fn get(&self, partition: PartitionId, queue: QueueId) -> &Resources {
        self.0.get(&(partition, queue)).unwrap_or(&NOTHING)
    }

    /// Adds one of our charges, or takes it off.
    pub fn count(&mut self, ledger: &Ledger, charge: ChargeId, is_added: bool) {
        let charge = &ledger.charges()[charge];
        let (partition, size) =
            (ledger.nodes()[charge.node].partition, ledger.config().charged_for(&charge.request));
        for queue in charge.payer.iter().flat_map(|payer| ledger.tree().upward(payer.queue)) {
            self.0.entry((partition, queue)).or_default().adjust(&size, is_added);
        }
    }
}

impl<'a> Planner<'a> {
    pub fn new(
        ledger: &'a mut Ledger,
        inputs: PlanInputs<'a>,
        trial: Trial,
        budgets: Vec<i64>,
        heeds_notices: bool,
    ) -> Self {
        let mut planner = Self {
            scales: Scales::of(ledger, inputs.backlog),
            ledger,
            inputs,
            backlog: inputs.backlog,
            trial,
            steps: Vec::new(),
            candidates: SecondaryMap::with_capacity(inputs.candidates.len()),
            by_application: FxHashMap::default(),
            exposed: Vec::new(),
            is_exposed: SecondaryMap::new(),
            exposed_nodes: Vec::new(),
            nodes_to_try: FxHashMap::default(),
            budgets,
            gone: FxHashSet::default(),
            is_any_leaving: inputs.candidates.iter().any(|pod| pod.state == CandidateState::Leaving),
            freed: QueueSums::default(),
            idle: QueueSums::default(),
            members: FxHashMap::default(),
            spared: Vec::new(),
            holding: FxHashSet::default(),
            heeds_notices,
            heeds_protection: true,
            has_met_protection: Cell::new(false),
            effort: Cell::new(0),
        };
        planner.ledger.spend(STEPS_PER_CANDIDATE * inputs.candidates.len());

        for candidate in inputs.candidates {
            let charge = planner.ledger.charges().get(candidate.charge);
            let Some(payer) = charge.and_then(|charge| charge.payer.as_ref()) else { continue };
            match candidate.state {
                CandidateState::Overdue => planner.idle.count(planner.ledger, candidate.charge, true),
                state => {
                    planner.by_application.entry(payer.application).or_default().push(candidate.charge);
                    planner.candidates.insert(candidate.charge, candidate);
                    if state == CandidateState::Leaving {
                        planner.lift(candidate.charge);
                    }
                }
            }
        }
        let exposed = planner.exposed_pods();
        planner.is_exposed = exposed.iter().map(|pod| (*pod, ())).collect();
        planner.exposed = planner.cheapest_first(exposed);
        let mut seen: SecondaryMap<NodeId, ()> = SecondaryMap::new();
        let nodes = planner.exposed.iter().map(|pod| planner.node_of(*pod));
        planner.exposed_nodes = nodes.filter(|node| seen.insert(*node, ()).is_none()).collect();
        planner
    }

    pub fn evictions(&self) -> Vec<(ChargeId, VictimRecord)> {
        let rebounding: FxHashSet<ChargeId> = objections_of(&self.steps).rebounding.into_iter().collect();
        let eviction = |&Victim { charge, ask }| {
            (
                charge,
                VictimRecord {
                    claimant: self.backlog.ask(ask).application,
                    may_rebound: rebounding.contains(&charge),
                },
            )
        };
        self.victims().map(eviction).collect()
    }

    pub fn victims(&self) -> impl Iterator<Item = &Victim> {
        self.steps.iter().filter_map(|step| match step {
            Step::Evicted(victim) => Some(victim),
            _ => None,
        })
    }

    /// Rolls the trial back, and returns the victims and the earmarks.
    pub fn finish(self) -> (Vec<Victim>, BTreeMap<AskId, Earmark>) {
        let (mut victims, mut earmarks) = (Vec::new(), BTreeMap::new());
        for step in &self.steps {
            match step {
                Step::Evicted(victim) => victims.push(*victim),
                Step::Placed { ask, charge, earmark_for: Some(leader) } => {
                    let empty =
                        Earmark { places: Vec::new(), is_for_preemption: true, order: earmarks.len() };
                    let place = HeldRoom {
                        ask: *ask,
                        node: self.node_of(*charge),
                        amount: self.size(*charge),
                        devices: self.ledger.devices().chosen_for(*charge),
                    };
                    earmarks.entry(*leader).or_insert(empty).places.push(place);
                }
                Step::Placed { earmark_for: None, .. } | Step::Judged(_) => {}
            }
        }
        self.trial.roll_back(self.ledger);
        (victims, earmarks)
    }

    pub fn view(&self) -> View<'_> {
        View { ledger: self.ledger, backlog: self.backlog, lines: self.inputs.lines }
    }

    /// Makes the ask's next grant the one in hand.
    pub fn take_up(&mut self, ask: AskId) {
        let asks = self.backlog.members(ask).iter().map(|member| member.ask);
        self.members =
            asks.map(|ask| (ask, Claimant::of(self.view(), self.inputs.reservations, ask).into())).collect();
    }

    /// A member of the grant in hand.
    pub fn claimant(&self, ask: AskId) -> Rc<Claimant> {
        self.members[&ask].clone()
    }

    pub fn candidate(&self, charge: ChargeId) -> &'a PreemptionCandidate {
        self.candidates[charge]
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

    pub fn spend(&self, effort: usize) {
        self.effort.set(self.effort.get() + effort);
    }

    pub fn evict(&mut self, Taking { pods, objections, .. }: Taking, ask: AskId) {
        for charge in pods {
            self.lift(charge);
            self.steps.push(Step::Evicted(Victim { charge, ask }));
        }
        if objections != Objections::default() {
            self.steps.push(Step::Judged(objections));
        }
    }

    pub fn place(&mut self, ask: AskId, node: NodeId) {
        let charge = self.trial.place(self.ledger, self.backlog, ask, node);
        self.idle.count(self.ledger, charge, true);
        self.steps.push(Step::Placed { ask, charge, earmark_for: None });
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { steps: self.steps.len(), savepoint: self.trial.savepoint() }
    }

    pub fn victims_since(&self, checkpoint: Checkpoint) -> Vec<ChargeId> {
        self.steps[checkpoint.steps..].iter().filter_map(Step::victim).collect()
    }

    pub fn objections_since(&self, checkpoint: Checkpoint) -> Objections {
        objections_of(&self.steps[checkpoint.steps..])
    }

    pub fn go_back_to(&mut self, checkpoint: Checkpoint) {
        for step in self.steps.split_off(checkpoint.steps) {
            match step {
                Step::Evicted(Victim { charge, .. }) => {
                    self.count_gone(charge, false);
                    // Nodes were struck off while this pod was gone, and may be of use again.
                    self.nodes_to_try.clear();
                }
                Step::Placed { charge, .. } => self.idle.count(self.ledger, charge, false),
                Step::Judged(_) => {}
            }
        }
        self.trial.roll_back_to(self.ledger, checkpoint.savepoint);
    }

    /// Notes that the trial has lifted the pod, or has it back.
    pub fn count_gone(&mut self, charge: ChargeId, is_gone: bool) {
        if is_gone {
            self.gone.insert(charge)
        } else {
            self.gone.remove(&charge)
        };
        self.freed.count(self.ledger, charge, is_gone);
        // A budget's status has allowed for the pods that are leaving.
        let candidate = self.candidate(charge);
        for budget in candidate.budgets.iter().filter(|_| candidate.state != CandidateState::Leaving) {
            self.budgets[*budget] += if is_gone { -1 } else { 1 };
        }
    }

    fn lift(&mut self, charge: ChargeId) {
        self.trial.lift(self.ledger, charge);
        self.count_gone(charge, true);
    }
}

fn objections_of(steps: &[Step]) -> Objections {
    let mut all = Objections::default();
    for step in steps {
        if let Step::Judged(objections) = step {
            all.guaranteed += objections.guaranteed;
            all.rebounding.extend(&objections.rebounding);
            all.protected.extend(&objections.protected);
        }
    }
    all
}
