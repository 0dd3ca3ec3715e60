//! Preemption. A plan is worked out from nothing each time, by evicting and granting in a trial. What remains
//! is the victims, and the room to earmark for those that it is for.
//!
//! Victims that already have notice cost nothing, so the same need gives the same plan, also after a
//! restart; and a need that has passed gives a plan without them.

mod claimant;
mod gangs;
mod held;
mod planner;
mod rules;
mod search;
mod victims;

use std::collections::BTreeMap;

pub use self::claimant::claimants;
use self::planner::Planner;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::failed_searches::FailedSearches;
use crate::scheduler::holds::{Earmark, Holds};
use crate::scheduler::ids::{AskId, ChargeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::reserved::ActiveReservations;
use crate::scheduler::spec::GangId;
use crate::scheduler::trial::Trial;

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
    /// Which disruption budget covers the pod.
    pub budget: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CandidateState {
    Running,
    Noticed,
    Leaving,
}

/// A pod that is to go, and the ask that it makes room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Victim {
    pub charge: ChargeId,
    pub ask: AskId,
}

#[derive(Debug, Default)]
pub struct PreemptionPlan {
    pub victims: Vec<Victim>,
    /// The room to keep for each claimant, in place of the last plan's.
    pub earmarks: BTreeMap<AskId, Earmark>,
}

/// Works out a plan, and leaves the ledger as it was. `budgets` holds how many disruptions each allows.
pub fn plan(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    holds: &Holds,
    reservations: &ActiveReservations,
    failed: &FailedSearches,
    (candidates, budgets): (&[PreemptionCandidate], Vec<i64>),
) -> PreemptionPlan {
    let mut trial = Trial::default();
    for earmark in holds.earmarks().values().filter(|earmark| earmark.is_for_preemption) {
        trial.free_held(ledger, &earmark.places);
    }
    let mut kept_out: Vec<AskId> = claimants(ledger, backlog, reservations).collect();
    kept_out.retain(|ask| {
        backlog.leader(*ask) == *ask
            && held::is_kept_out_by_another_leaf(ledger, backlog, lines, holds, failed, *ask)
    });
    for earmark in holds.earmarks().values().filter(|earmark| !earmark.is_for_preemption) {
        trial.free_held(ledger, &earmark.places);
    }
    let mut planner =
        Planner::new(ledger, backlog, lines, reservations, failed, trial, (candidates, budgets));
    planner.serve_claimants(&kept_out.into_iter().collect());
    planner.finish()
}
