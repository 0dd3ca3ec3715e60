//! Who may take room from whom. `across` has the rules between two leaves.

use rustc_hash::FxHashMap;

use super::across::Across;
use super::claimant::{Claimant, Standing, claimants, preempts_within};
use super::planner::Planner;
use super::victims::{Shortfall, Unit};
use super::withheld::Protection;
use crate::scheduler::ids::{ChargeId, PartitionId, QueueId};
use crate::scheduler::limits::LeafLimits;
use crate::scheduler::quota::Account;
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::is_hidden;

/// What there is to say against some victims that may be taken.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Objections {
    /// How many of the pods are within their queue's guarantee, or partly so.
    pub guaranteed: usize,
    /// The pods that may be left with a claim of their own.
    pub rebounding: Vec<ChargeId>,
    /// The settings that protect them, each with one such pod. Empty while the plan heeds protection.
    pub protected: Vec<(ChargeId, Protection)>,
}

/// The ground on which one unit may be taken. The least is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ground {
    /// Its queue has borrowed all of it, or the room was lent to it.
    Borrowed,
    /// The claimant has no guarantee to show: it is in the same leaf, or only borrows less.
    Fairness,
    /// Its queue has borrowed what the unit takes most of, though not what the claimant lacks.
    MainResource,
    /// Its queue has borrowed devices that the claimant is short of, though not what the claimant lacks.
    OwedDevices,
    /// Its queue has borrowed what the unit takes most of, though not the devices that it also holds.
    BesideDevices,
    /// Its queue has the room by a percentage or weight, which comes after what guaranteed devices need.
    Remainder,
    /// Its queue has more than its guarantee with the nodes that its anti-affinity closes.
    Repelling,
    /// Its queue has borrowed part of it.
    Oversized,
}

/// What one queue would lose in a partition.
#[derive(Default)]
struct Loss {
    all: Resources,
    /// The most of each resource in any one unit.
    largest: Resources,
}

/// Some victims that one claimant would take at once.
pub(super) struct Exchange<'e, 'a> {
    pub planner: &'e Planner<'a>,
    pub claimant: &'e Claimant,
    pub shortfall: &'e Shortfall,
    victims: &'e [ChargeId],
    losses: FxHashMap<(PartitionId, QueueId), Loss>,
}

impl Ground {
    /// Whether the unit is taken only under `oversized: Take`. For a gang the remainder is no less a guarantee.
    fn takes_whole(self, unit: &Unit) -> bool {
        self == Self::Oversized || (self == Self::Remainder && unit.pods.len() > 1)
    }
}

impl Planner<'_> {
    /// Whether the pod runs in room that another partition has only lent.
    pub fn is_lent(&self, charge: ChargeId) -> bool {
        self.candidate(charge).is_from_default && self.ledger.quota()[self.partition_of(charge)].lends()
    }

    /// The pods that any claimant at all could take, whatever protects them.
    pub fn exposed_pods(&self) -> Vec<ChargeId> {
        let (tree, reservations) = (self.ledger.tree(), self.inputs.reservations);
        let brings_what_it_needs = |own: &Standing| {
            own.delivers_devices() && own.after.kinds().any(|resource| own.leaves_out(&resource))
        };
        let claimants: Vec<Claimant> = claimants(self.view(), reservations).collect();
        let are_all_exposed =
            claimants.iter().any(|claimant| claimant.standings.iter().any(brings_what_it_needs));
        let repelling = self
            .repelling(claimants.iter().filter(|claimant| claimant.is_owed()).map(|claimant| claimant.ask));
        let mut leaves = FxHashMap::<(PartitionId, QueueId), bool>::default();
        let is_exposed = |charge: &ChargeId| {
            let (partition, leaf) = (self.partition_of(*charge), self.payer(*charge).queue);
            let is_whole_leaf = *leaves.entry((partition, leaf)).or_insert_with(|| {
                let account = &self.ledger.quota()[partition].accounts[&leaf];
                are_all_exposed
                    || !account.used.fits_in(account.guarantee())
                    || preempts_within(tree, leaf)
                    || reservations.any_in(tree, leaf)
                    || is_hidden(&tree.get(leaf).path)
            });
            is_whole_leaf || repelling.contains(charge) || self.is_lent(*charge)
        };
        let present = self.inputs.candidates.iter().map(|candidate| candidate.charge);
        present
            .filter(|charge| self.candidates.contains_key(*charge) && !self.gone.contains(charge))
            .filter(is_exposed)
            .collect()
    }

    /// `None` unless the claimant may take all these units at once. `victims` are their pods.
    pub fn judge(
        &self,
        claimant: &Claimant,
        shortfall: &Shortfall,
        units: &[&Unit],
        victims: &[ChargeId],
    ) -> Option<Objections> {
        if self.spared.iter().any(|charge| victims.contains(charge)) {
            return None;
        }
        let exchange =
            Exchange { planner: self, claimant, shortfall, victims, losses: self.losses(units, victims) };
        let mut objections = Objections::default();
        let mut last: Option<(&Unit, (Ground, bool))> = None;
        for &unit in units {
            let like_last =
                last.filter(|(other, _)| shortfall.rivals.is_empty() && self.are_alike(unit, other));
            let (ground, may_rebound) =
                like_last.map(|(_, ground)| ground).or_else(|| exchange.ground(unit))?;
            last = Some((unit, (ground, may_rebound)));
            let (own, theirs) =
                (self.backlog.ask(claimant.ask).application, self.payer(unit.pod).application);
            if self.inputs.cycles.would_continue(own, theirs, may_rebound) {
                return None;
            }
            objections.rebounding.extend(unit.pods.iter().filter(|_| may_rebound));
            let protections = self.protections(claimant, unit, ground.takes_whole(unit));
            if ground == Ground::Fairness && !protections.is_empty() {
                self.has_met_protection.set(true);
                return None;
            }
            objections.protected.extend(protections.into_iter().map(|protection| (unit.pod, protection)));
            objections.guaranteed += if ground >= Ground::MainResource { unit.pods.len() } else { 0 };
        }
        let is_refused = self.heeds_protection && !objections.protected.is_empty();
        self.has_met_protection.set(self.has_met_protection.get() || is_refused);
        (!is_refused).then_some(objections)
    }

    /// Whether the rules cannot tell two units apart, unless one of them is a rival.
    pub fn are_alike(&self, one: &Unit, other: &Unit) -> bool {
        let kind = |unit: &Unit| (self.payer(unit.pod), self.is_lent(unit.pod));
        kind(one) == kind(other) && one.sizes == other.sizes
    }

    fn losses(&self, units: &[&Unit], victims: &[ChargeId]) -> FxHashMap<(PartitionId, QueueId), Loss> {
        let (tree, mut losses) = (self.ledger.tree(), FxHashMap::<_, Loss>::default());
        for &charge in victims {
            let (partition, size) = (self.partition_of(charge), self.size(charge));
            for queue in tree.below_root(self.payer(charge).queue) {
                losses.entry((partition, queue)).or_default().all += &size;
            }
        }
        for unit in units {
            for (partition, size) in &unit.sizes {
                for queue in tree.below_root(self.payer(unit.pod).queue) {
                    losses.entry((*partition, queue)).or_default().largest.raise_to(size);
                }
            }
        }
        losses
    }
}

impl Exchange<'_, '_> {
    /// With whether the unit may be left with a claim of its own.
    fn ground(&self, unit: &Unit) -> Option<(Ground, bool)> {
        let Self { planner, claimant, .. } = *self;
        let (tree, leaf) = (planner.ledger.tree(), planner.payer(unit.pod).queue);
        if planner.is_lent(unit.pod) {
            return Some((Ground::Borrowed, false));
        } else if leaf == claimant.leaf {
            // A higher priority could come back, and the leaf could be left short of devices that the claimant has no use for.
            let needed = planner.backlog.need_at_home(claimant.ask);
            let frees_devices = unit
                .size_in(claimant.partition)
                .kinds()
                .any(|resource| resource.is_device() && needed.get(&resource) == 0);
            let may_rebound = frees_devices || planner.priority(unit.pod) >= claimant.priority;
            return self.may_take_within(unit.pod).then_some((Ground::Fairness, may_rebound));
        }
        let theirs: Vec<QueueId> = tree.apart_from(leaf, claimant.leaf).collect();
        let Some(own) = tree.apart_from(claimant.leaf, leaf).last() else {
            // The victim is below the claimant's leaf, whose other work takes back only what a reservation has beyond its booking.
            let is_owed = planner.inputs.reservations.other_work_is_short(
                planner.ledger,
                claimant.partition,
                claimant.leaf,
            );
            let is_beyond =
                theirs.iter().all(|queue| self.is_beyond_booking(claimant.partition, *queue) == Some(true));
            return (is_owed && is_beyond).then_some((Ground::Borrowed, false));
        };
        // What was in a leaf before it had children finishes there. Only a reservation takes room from its own leaf.
        if theirs.is_empty() && !is_hidden(&tree.get(own).path) {
            return None;
        }
        let own = claimant.standings.iter().find(|standing| standing.queue == own)?;
        Across { exchange: self, unit, own, theirs }.ground()
    }

    /// The rule within a leaf. Priority decides, except that where users share the leaf none is taken below a fair share.
    fn may_take_within(&self, charge: ChargeId) -> bool {
        let Self { planner, claimant, .. } = *self;
        let (tree, payer) = (planner.ledger.tree(), planner.payer(charge));
        if payer.is_master || !preempts_within(tree, claimant.leaf) {
            return false;
        }
        let outranks = !tree.is_fair(claimant.leaf) && claimant.priority > planner.priority(charge);
        let limits = LeafLimits::of(planner.view(), claimant.partition, claimant.leaf);
        let Some(leaf) = limits.filter(|_| payer.user != claimant.user) else { return outranks };
        let due_now = |user| leaf.fair_share(user, &NOTHING, &NOTHING);
        let Some((own_due, their_due)) = due_now(&claimant.user).zip(due_now(&payer.user)) else {
            return outranks;
        };
        let is_theirs = |other: &&ChargeId| {
            let other = (planner.partition_of(**other), planner.payer(**other));
            other.0 == claimant.partition && other.1.queue == claimant.leaf && other.1.user == payer.user
        };
        let taken = self
            .victims
            .iter()
            .filter(is_theirs)
            .fold(Resources::default(), |sum, other| sum.plus(&planner.size(*other)));
        // The exchange can raise the leaf's usage, and with it what the victim could claim back.
        let their_due_after =
            leaf.fair_share(&payer.user, &taken, planner.backlog.charged(claimant.ask)).unwrap_or(their_due);
        leaf.share(&leaf.used_by(&payer.user).less(&taken)) >= their_due.max(their_due_after)
            && (outranks || leaf.share(leaf.used_by(&claimant.user)) < own_due)
    }

    pub fn account(&self, partition: PartitionId, queue: QueueId) -> &Account {
        &self.planner.ledger.quota()[partition].accounts[&queue]
    }

    /// What a victim's queue would be left with. What this plan would grant it does not count, since that may never come to run.
    pub fn left(&self, partition: PartitionId, queue: QueueId) -> Resources {
        let running = self.account(partition, queue).used.less(self.planner.idle.get(partition, queue));
        running.less(&self.losses[&(partition, queue)].all)
    }

    /// What a victim's queue would hold if the largest of its units were left to it.
    pub fn left_but_for_last(&self, partition: PartitionId, queue: QueueId) -> Resources {
        self.left(partition, queue).plus(&self.losses[&(partition, queue)].largest)
    }

    /// Whether a reservation has more than its booking until its last victim goes. `None` for other queues.
    pub fn is_beyond_booking(&self, partition: PartitionId, queue: QueueId) -> Option<bool> {
        let held = || self.left_but_for_last(partition, queue);
        let is_within =
            self.planner.inputs.reservations.is_within_booking(self.planner.ledger, partition, queue, held);
        is_within.map(|is_within| !is_within)
    }
}
