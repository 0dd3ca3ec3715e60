//! Breaks cycles of preemption.
//!
//! A victim loses all that it holds, so one that is taken for one resource can be left with a claim to another, and claims
//! can go round in a circle. An application's *round* of takings is wasted if it is then preempted itself, or needs more
//! victims without having been granted anything. After a few wasted rounds it takes no more from the same application, so
//! evictions stop. It starts afresh when one of its containers ends by itself, after a quiet hour, and under a new leader.
//!
//! Victims that stop late make a cycle too: each is given up as overdue, and its room is lent again when it does go. So a
//! claimant's *patience* rises whenever a victim that it gave up goes after all.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::scheduler::ids::{ApplicationId, ChargeId, Millis};

/// One is enough where the victim was known to be left with a claim.
const MAX_WASTED_ROUNDS: u32 = 3;

/// No timer is set for this, so a cluster in which nothing changes stays at rest.
const FORGOTTEN_AFTER: Millis = 3_600_000;

/// Whom a victim makes room for.
#[derive(Clone, Copy, Debug)]
pub struct VictimRecord {
    pub claimant: ApplicationId,
    /// Whether the victim may be left with a claim of its own.
    pub may_rebound: bool,
}

#[derive(Debug, Default)]
struct WastedRounds {
    count: u32,
    has_rebounded: bool,
}

/// What one application has taken from others.
#[derive(Debug, Default)]
struct ClaimRounds {
    /// Those that the present round has taken from, each with whether that may rebound.
    present: BTreeMap<ApplicationId, bool>,
    wasted: BTreeMap<ApplicationId, WastedRounds>,
    /// Whether it has been granted nothing since its last victim went.
    awaits_grant: bool,
    /// Whether it has needed more victims all the same. That counts when the first of them goes, so that a plan does not
    /// change what the next one may do.
    was_fruitless: bool,
    patience: u32,
    last_taken_at: Millis,
}

#[derive(Debug, Default)]
pub struct Cycles {
    /// The victims that have yet to go.
    victims: FxHashMap<ChargeId, VictimRecord>,
    /// The pods that were overdue at the last plan, each with the patience that it has outlasted.
    overdue: FxHashMap<ChargeId, u32>,
    by_claimant: FxHashMap<ApplicationId, ClaimRounds>,
    planned_at: Millis,
}

impl ClaimRounds {
    fn waste_present(&mut self) {
        for (victim, may_rebound) in std::mem::take(&mut self.present) {
            let wasted = self.wasted.entry(victim).or_default();
            wasted.count += 1;
            wasted.has_rebounded |= may_rebound;
        }
    }
}

impl Cycles {
    /// Whether there may be an application from which the claimant may not take again.
    pub fn restrains(&self, claimant: ApplicationId) -> bool {
        self.by_claimant.get(&claimant).is_some_and(|rounds| !rounds.wasted.is_empty())
    }

    /// Whether the claimant would keep a cycle going by taking from this application again.
    pub fn would_continue(&self, claimant: ApplicationId, victim: ApplicationId, may_rebound: bool) -> bool {
        let wasted = self.by_claimant.get(&claimant).and_then(|rounds| rounds.wasted.get(&victim));
        wasted
            .is_some_and(|wasted| wasted.count >= MAX_WASTED_ROUNDS || (may_rebound && wasted.has_rebounded))
    }

    /// How many times the usual delay the claimant that this pod makes room for will wait for it.
    pub fn overdue_factor(&self, victim: ChargeId) -> u64 {
        4_u64.saturating_pow(self.patience_with(victim))
    }

    fn patience_with(&self, victim: ChargeId) -> u32 {
        let rounds = self.victims.get(&victim).and_then(|victim| self.by_claimant.get(&victim.claimant));
        rounds.map_or(0, |rounds| rounds.patience)
    }

    /// Comes before each plan.
    pub fn forget_the_past(&mut self, now: Millis) {
        self.planned_at = now;
        self.by_claimant.retain(|_, rounds| now < rounds.last_taken_at.saturating_add(FORGOTTEN_AFTER));
    }

    /// Takes in a plan's victims. Of the earlier ones, only those that `are_leaving` have not been spared.
    pub fn set_victims(
        &mut self,
        victims: Vec<(ChargeId, VictimRecord)>,
        are_leaving: impl Iterator<Item = ChargeId>,
    ) {
        let under_way: BTreeSet<ApplicationId> =
            self.victims.values().map(|victim| victim.claimant).collect();
        for (_, VictimRecord { claimant, .. }) in
            victims.iter().filter(|(_, victim)| !under_way.contains(&victim.claimant))
        {
            if let Some(rounds) = self.by_claimant.get_mut(claimant).filter(|rounds| rounds.awaits_grant) {
                rounds.was_fruitless = true;
            }
        }
        let leaving = are_leaving.filter_map(|charge| Some((charge, *self.victims.get(&charge)?)));
        self.victims = leaving.chain(victims).collect();
    }

    pub fn set_overdue(&mut self, pods: impl Iterator<Item = ChargeId>) {
        self.overdue = pods.map(|pod| (pod, self.patience_with(pod))).collect();
    }

    pub fn note_grant(&mut self, application: ApplicationId) {
        if let Some(rounds) = self.by_claimant.get_mut(&application) {
            rounds.awaits_grant = false;
        }
    }

    /// One of the application's pods has ended.
    pub fn note_ending(&mut self, charge: ChargeId, application: ApplicationId) {
        let outlasted = self.overdue.remove(&charge);
        let Some(VictimRecord { claimant, may_rebound }) = self.victims.remove(&charge) else {
            return drop(self.by_claimant.remove(&application));
        };
        if let Some(rounds) = self.by_claimant.get_mut(&application) {
            rounds.waste_present();
        }
        let rounds = self.by_claimant.entry(claimant).or_default();
        if std::mem::take(&mut rounds.was_fruitless) {
            rounds.waste_present();
        }
        *rounds.present.entry(application).or_default() |= may_rebound;
        rounds.patience = rounds.patience.max(outlasted.map_or(0, |patience| patience + 1));
        (rounds.awaits_grant, rounds.last_taken_at) = (true, self.planned_at);
    }
}
