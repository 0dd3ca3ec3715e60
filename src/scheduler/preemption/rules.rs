//! Who may take room from whom. Every rule leaves the victim no worse off than the claimant was, so
//! with fixed demand evictions stop.

use super::claimant::{Claimant, is_preemptible, preempts_within};
use super::planner::Planner;
use crate::scheduler::ids::{ApplicationId, ChargeId, PartitionId, QueueId};
use crate::scheduler::limits::LeafLimits;
use crate::scheduler::quota::Payer;
use crate::scheduler::resources::{NOTHING, Resources, Share};

impl Planner<'_> {
    /// Whether the pod runs in room that another partition has only lent.
    pub fn is_borrowed(&self, charge: ChargeId) -> bool {
        self.candidates[&charge].is_from_default && self.ledger.quota()[self.partition_of(charge)].lends()
    }

    /// Whether any claimant at all could take the pod.
    pub fn is_exposed(&self, charge: ChargeId) -> bool {
        if !self.candidates.contains_key(&charge) || self.gone.contains(&charge) {
            return false;
        }
        let (tree, leaf) = (self.ledger.tree(), self.payer(charge).queue);
        self.is_borrowed(charge)
            || preempts_within(tree, leaf)
            || self.reservations.any_in(tree, leaf)
            || (is_preemptible(tree, leaf)
                && self.keeps_guarantee(self.partition_of(charge), leaf, &[charge]))
    }

    /// Whether the claimant may take all of these pods at once.
    pub fn may_take(&self, claimant: &Claimant, victims: &[ChargeId]) -> bool {
        if self.spared.iter().any(|charge| victims.contains(charge)) {
            return false;
        }
        let mut judged: Vec<(ApplicationId, PartitionId, bool)> = Vec::new();
        victims.iter().filter(|charge| !self.is_borrowed(**charge)).all(|&charge| {
            let payer = self.payer(charge);
            let case = (payer.application, self.partition_of(charge), payer.is_master);
            judged.contains(&case) || {
                judged.push(case);
                if payer.queue == claimant.leaf {
                    self.may_take_within(claimant, charge, victims)
                } else {
                    self.may_take_across(claimant, charge, victims)
                }
            }
        })
    }

    /// The rule between leaves. Where their paths part, the queue on the claimant's side must be short, and from
    /// there down the victim's must all keep their guarantee. So a parent is owed its share whichever leaf waits.
    fn may_take_across(&self, claimant: &Claimant, charge: ChargeId, victims: &[ChargeId]) -> bool {
        let (tree, leaf) = (self.ledger.tree(), self.payer(charge).queue);
        for queue in tree.upward(leaf) {
            if tree.is_under(claimant.leaf, queue) {
                let is_owed = if queue == claimant.leaf {
                    self.reservations.other_work_is_short(self.ledger, claimant.partition, queue)
                } else {
                    claimant.short_queues.iter().any(|own| tree.get(*own).parent == Some(queue))
                };
                // What a leaf's other work has of a reservation's room was only lent to it.
                let was_lent = || queue == leaf && self.reservations.any_in(tree, leaf);
                return is_owed && (is_preemptible(tree, leaf) || was_lent());
            }
            if !self.keeps_guarantee(self.partition_of(charge), queue, victims) {
                break;
            }
        }
        false
    }

    /// The rule within a leaf. Priority decides, except that where users share the leaf none is taken below a fair share.
    fn may_take_within(&self, claimant: &Claimant, charge: ChargeId, victims: &[ChargeId]) -> bool {
        let (tree, payer) = (self.ledger.tree(), self.payer(charge));
        if payer.is_master || !preempts_within(tree, claimant.leaf) {
            return false;
        }
        let is_fifo = tree.get(claimant.leaf).spec.as_ref().is_some_and(|spec| !spec.is_fair);
        let outranks = is_fifo && claimant.priority > self.priority(charge);
        let limits = LeafLimits::of(self.view(), claimant.partition, claimant.leaf);
        let Some(leaf) = limits.filter(|_| payer.user != claimant.user) else { return outranks };
        let due_now = |user| leaf.fair_share(user, &NOTHING, &NOTHING);
        let Some((own_due, their_due)) = due_now(&claimant.user).zip(due_now(&payer.user)) else {
            return outranks;
        };
        let taken = self.sum(claimant.partition, victims, |other| {
            other.queue == claimant.leaf && other.user == payer.user
        });
        // The exchange can raise the leaf's usage, and with it what the victim could claim back.
        let their_due_after =
            leaf.fair_share(&payer.user, &taken, self.backlog.charged(claimant.ask)).unwrap_or(their_due);
        leaf.share(&leaf.used_by(&payer.user).less(&taken)) >= their_due.max(their_due_after)
            && (outranks || leaf.share(leaf.used_by(&claimant.user)) < own_due)
    }

    /// Whether the queue would still have its guarantee without the victims. What this plan would grant it does
    /// not count, since that may never come to run.
    fn keeps_guarantee(&self, partition: PartitionId, queue: QueueId, victims: &[ChargeId]) -> bool {
        let account = &self.ledger.quota()[partition].accounts[&queue];
        let taken = || self.sum(partition, victims, |payer| self.ledger.tree().is_under(payer.queue, queue));
        let running = || account.used.less(self.placed.get(&(partition, queue)).unwrap_or(&NOTHING));
        let all_but_last = || running().less(&taken().less(&self.last_unit(queue, victims)));
        match self.reservations.is_within_booking(self.ledger, partition, queue, all_but_last) {
            Some(is_within) => !is_within,
            None => {
                account.basis().is_none_or(|basis| running().less(&taken()).share_of(basis) >= Share::ALL)
            }
        }
    }

    /// What the last to go of a leaf's victims takes with it.
    fn last_unit(&self, leaf: QueueId, victims: &[ChargeId]) -> Resources {
        let own = || victims.iter().copied().filter(|charge| self.payer(*charge).queue == leaf);
        let go_together =
            own().any(|charge| self.payer(charge).is_master || self.candidates[&charge].gang.is_some());
        let mut unit = Resources::default();
        for charge in own() {
            if go_together { unit += &self.size(charge) } else { unit.raise_to(&self.size(charge)) }
        }
        unit
    }

    fn sum(
        &self,
        partition: PartitionId,
        charges: &[ChargeId],
        counts: impl Fn(&Payer) -> bool,
    ) -> Resources {
        let mut sum = Resources::default();
        for &charge in charges {
            if self.partition_of(charge) == partition && counts(self.payer(charge)) {
                sum += &self.size(charge);
            }
        }
        sum
    }
}
