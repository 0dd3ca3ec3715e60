//! Preemption. A plan is worked out from nothing each time, by evicting and granting in a trial. What remains
//! is the victims, and the room to earmark for those that it is for.
//!
//! The same need gives the same plan, also after a restart, and a need that has passed gives a plan without its
//! victims. When anything else has changed, those that already have notice cost nothing, so that they stay the victims.
//! In a large plan they always do.

mod across;
mod claimant;
mod cost;
mod devices;
mod gangs;
mod held;
mod nodes;
mod planner;
mod repelling;
mod reprieve;
mod rules;
mod search;
mod user_limits;
mod victims;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};

use self::claimant::claimants;
use self::planner::Planner;
pub use self::withheld::{Protection, Withheld};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::cycles::{Cycles, VictimRecord};
use crate::scheduler::failed_searches::FailedSearches;
use crate::scheduler::holds::{Earmark, Holds};
use crate::scheduler::ids::{AskId, ChargeId, Millis};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::meter::SharedBudget;
use crate::scheduler::reserved::ActiveReservations;
use crate::scheduler::spec::GangId;
use crate::scheduler::trial::Trial;
use crate::scheduler::view::View;

/// Past either of these, a plan is too costly to make twice, so it goes by the notices at once.
const FEW_NOTICES: usize = 500;
const FEW_CANDIDATES: usize = 20_000;

/// What preemption needs to know of one of our pods.
#[derive(Clone, Debug)]
pub struct PreemptionCandidate {
    pub charge: ChargeId,
    pub state: CandidateState,
    /// The pods of one application that have the same gang end together.
    pub gang: Option<GangId>,
    /// Whether the pod's gang can run on without it.
    pub is_spare: bool,
    /// Whether the pod belongs in the default partition, wherever it runs.
    pub is_from_default: bool,
    /// The pod's place among all by age. The larger is the newer.
    pub birth_order: usize,
    /// When the pod began to run.
    pub started: Millis,
    /// The disruption budgets that cover the pod.
    pub budgets: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CandidateState {
    /// There is no pod yet, only room that is kept for one. Nothing is lost with it.
    Kept,
    Running,
    Noticed,
    Leaving,
    /// The pod should have left by now. Its room is not counted on, and its queue is not held to have the use of it.
    Overdue,
}

/// A pod that is to go, and the ask that it makes room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Victim {
    pub charge: ChargeId,
    pub ask: AskId,
}

/// What a plan has found.
#[derive(Debug, Default)]
pub struct Preemption {
    pub victims: Vec<Victim>,
    /// The asks that would have their guarantee but for a setting.
    pub withheld: BTreeMap<AskId, Withheld>,
    /// When the next pod comes to the end of its minimum runtime, if one was in a claimant's way.
    pub replan_at: Option<Millis>,
}

pub struct Plan {
    pub preemption: Preemption,
    /// The room to keep for each claimant, in place of the last plan's.
    pub earmarks: BTreeMap<AskId, Earmark>,
    pub evictions: Vec<(ChargeId, VictimRecord)>,
}

/// All that a plan only reads.
#[derive(Clone, Copy)]
pub struct PlanInputs<'a> {
    pub backlog: &'a Backlog,
    pub lines: &'a Lines,
    pub holds: &'a Holds,
    pub cycles: &'a Cycles,
    pub reservations: &'a ActiveReservations,
    pub failed: &'a FailedSearches,
    pub candidates: &'a [PreemptionCandidate],
    pub now: Millis,
}

/// Whether any ask that waits might have a claim on what others hold.
pub fn has_claimant(view: View, reservations: &ActiveReservations) -> bool {
    claimants(view, reservations).next().is_some()
}

/// Works out a plan, and leaves the ledger as it was. `budgets` holds how many disruptions each allows.
pub fn plan(ledger: &mut Ledger, inputs: PlanInputs, budgets: Vec<i64>) -> Plan {
    let in_state = |state: CandidateState| -> BTreeSet<ChargeId> {
        inputs.candidates.iter().filter(|pod| pod.state == state).map(|pod| pod.charge).collect()
    };
    let (noticed, kept) = (in_state(CandidateState::Noticed), in_state(CandidateState::Kept));
    if noticed.len() > FEW_NOTICES || (!noticed.is_empty() && inputs.candidates.len() > FEW_CANDIDATES) {
        return plan_with(ledger, inputs, budgets, true);
    }
    let afresh = plan_with(ledger, inputs, budgets.clone(), false);
    let victims: BTreeSet<ChargeId> = afresh.preemption.victims.iter().map(|victim| victim.charge).collect();
    if noticed.is_empty() || victims.difference(&kept).eq(&noticed) {
        afresh
    } else {
        plan_with(ledger, inputs, budgets, true)
    }
}

fn plan_with(ledger: &mut Ledger, inputs: PlanInputs, budgets: Vec<i64>, heeds_notices: bool) -> Plan {
    let PlanInputs { backlog, lines, holds, reservations, .. } = inputs;
    let mut trial = Trial::default();
    for earmark in holds.earmarks().values().filter(|earmark| earmark.is_for_preemption) {
        trial.free_held(ledger, &earmark.places);
    }
    let mut kept_out: Vec<AskId> =
        claimants(View { ledger, backlog, lines }, reservations).map(|claimant| claimant.ask).collect();
    let mut budget = SharedBudget::new(search::MAX_STEPS_TO_LINE_UP);
    kept_out.retain(|ask| {
        let (namespace, start) = (backlog.namespace_of(*ask), View { ledger, backlog, lines }.steps());
        let is_kept_out = backlog.leader(*ask) == *ask
            && budget.admits(namespace)
            && held::is_kept_out_by_another_leaf(ledger, inputs, *ask);
        budget.spend(namespace, View { ledger, backlog, lines }.steps() - start);
        is_kept_out
    });
    for (ask, earmark) in holds.earmarks() {
        if !earmark.is_for_preemption && !holds.is_firm(*ask) {
            trial.free_held(ledger, &earmark.places);
        }
    }
    let mut planner = Planner::new(ledger, inputs, trial, budgets, heeds_notices);
    let unserved = planner.serve_claimants(&kept_out.into_iter().collect());
    planner.spare_needless_victims();
    let (withheld, replan_at) = (planner.withheld_from(&unserved), planner.next_end_of_protection());
    let evictions = planner.evictions();
    let (victims, mut earmarks) = planner.finish();
    earmarks.retain(|ask, _| !is_left_to_bound_hold(inputs, *ask, &victims));
    Plan { preemption: Preemption { victims, withheld, replan_at }, earmarks, evictions }
}

/// Whether the ask would only wait for pods that are leaving anyway, while one in its leaf has been told a bound. An earmark
/// would end the hold that keeps that bound.
fn is_left_to_bound_hold(
    PlanInputs { backlog, holds, .. }: PlanInputs,
    ask: AskId,
    victims: &[Victim],
) -> bool {
    let priority = |ask: AskId| backlog.application_of(ask).spec.priority;
    let hold = holds.hold(backlog.home(ask)).filter(|hold| hold.is_bound() && backlog.has_bound(hold.ask));
    hold.is_some_and(|hold| {
        backlog.leaf_of(hold.ask) == backlog.leaf_of(ask) && priority(ask) <= priority(hold.ask)
    }) && !holds.awaits_preemption(ask)
        && victims.iter().all(|victim| backlog.leaf_of(victim.ask) != backlog.leaf_of(ask))
}
