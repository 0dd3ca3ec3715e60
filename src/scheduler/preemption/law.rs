//! Who may take room from whom. Every rule leaves the victim no worse off than the claimant was, so
//! with fixed demand evictions stop.

use super::Planner;
use crate::scheduler::ledger::Payer;
use crate::scheduler::resources::Share;
use crate::scheduler::{
    ApplicationId, AskId, ChargeId, DEFAULT_PARTITION, Name, PartitionId, QueueId, Resources, Scheduler,
};

pub struct Claimant {
    pub ask: AskId,
    pub application: ApplicationId,
    pub partition: PartitionId,
    pub leaf: QueueId,
    pub user: Name,
    priority: i32,
    /// Those of its queues that are below their guarantee.
    needy: Vec<QueueId>,
}

impl Claimant {
    pub fn of(scheduler: &Scheduler, ask: AskId) -> Self {
        let (id, partition) = (scheduler.asks[ask].application, scheduler.home(ask));
        let (leaf, spec) = (scheduler.applications[id].queue, &scheduler.applications[id].spec);
        let needy = scheduler
            .queues
            .below_root(leaf)
            .filter(|queue| {
                let is_covered =
                    (*queue == leaf).then(|| scheduler.is_covered(ask, scheduler.charged(ask))).flatten();
                is_covered.unwrap_or_else(|| scheduler.partitions[partition].is_needy(*queue))
            })
            .collect();
        Self {
            ask,
            application: id,
            partition,
            leaf,
            user: spec.user.clone(),
            priority: spec.priority,
            needy,
        }
    }

    pub fn is_needy(&self) -> bool {
        !self.needy.is_empty()
    }

    pub fn has_any_claim(&self, scheduler: &Scheduler) -> bool {
        self.is_needy()
            || scheduler.lends(self.partition)
            || scheduler.preempts_within(self.leaf)
            || scheduler.rest_is_short(self.partition, self.leaf)
    }
}

impl Scheduler {
    fn lends(&self, id: PartitionId) -> bool {
        self.partitions[id].config.lend_idle && &*self.partitions[id].name != DEFAULT_PARTITION
    }

    fn preempts_within(&self, leaf: QueueId) -> bool {
        self.is_preemptible(leaf) && self.queues.inherited(leaf, |spec| spec.preempts_within).unwrap_or(false)
    }

    fn is_preemptible(&self, leaf: QueueId) -> bool {
        self.queues.inherited(leaf, |spec| spec.is_preemptible).unwrap_or(true)
    }
}

impl Planner<'_> {
    pub(super) fn payer(&self, charge: ChargeId) -> &Payer {
        self.scheduler.charges[charge].payer.as_ref().expect("only charges with a payer are occupants")
    }

    pub(super) fn size(&self, charge: ChargeId) -> Resources {
        self.scheduler.config.charged_for(&self.scheduler.charges[charge].request)
    }

    pub(super) fn partition_of(&self, charge: ChargeId) -> PartitionId {
        self.scheduler.nodes[self.scheduler.charges[charge].node].partition
    }

    pub(super) fn priority(&self, charge: ChargeId) -> i32 {
        self.scheduler
            .applications
            .get(self.payer(charge).application)
            .map_or(i32::MIN, |application| application.spec.priority)
    }

    pub(super) fn is_borrowed(&self, charge: ChargeId) -> bool {
        self.occupants[&charge].is_from_default && self.scheduler.lends(self.partition_of(charge))
    }

    /// Whether any claimant at all could take it.
    pub(super) fn is_exposed(&self, charge: ChargeId) -> bool {
        if !self.occupants.contains_key(&charge) || self.gone.contains(&charge) {
            return false;
        }
        let leaf = self.payer(charge).queue;
        let has_spare = || {
            self.scheduler.is_preemptible(leaf)
                && self.keeps_guarantee(self.partition_of(charge), leaf, &[charge])
        };
        self.is_borrowed(charge)
            || self.scheduler.preempts_within(leaf)
            || self.scheduler.has_booked(leaf)
            || has_spare()
    }

    /// Whether the claimant may take all of these at once.
    pub(super) fn may_take(&self, claimant: &Claimant, victims: &[ChargeId]) -> bool {
        if self.spared.iter().any(|charge| victims.contains(charge)) {
            return false;
        }
        let mut judged: Vec<(ApplicationId, PartitionId, bool)> = Vec::new();
        victims.iter().filter(|charge| !self.is_borrowed(**charge)).all(|&charge| {
            let (payer, partition) = (self.payer(charge), self.partition_of(charge));
            let case = (payer.application, partition, payer.is_master);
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

    /// Where their paths part, the queue on the claimant's side must be short, and from there down the
    /// victim's must all keep their guarantee. So a parent is owed its share whichever leaf waits.
    fn may_take_across(&self, claimant: &Claimant, charge: ChargeId, victims: &[ChargeId]) -> bool {
        let (queues, leaf) = (&self.scheduler.queues, self.payer(charge).queue);
        for queue in queues.upward(leaf) {
            if queues.upward(claimant.leaf).any(|own| own == queue) {
                let is_owed = match queue == claimant.leaf {
                    true => self.scheduler.rest_is_short(claimant.partition, queue),
                    false => claimant.needy.iter().any(|own| queues.get(*own).parent == Some(queue)),
                };
                // What a leaf's other work has of a reservation's room was only lent to it.
                return is_owed
                    && (self.scheduler.is_preemptible(leaf)
                        || (queue == leaf && self.scheduler.has_booked(leaf)));
            }
            if !self.keeps_guarantee(self.partition_of(charge), queue, victims) {
                break;
            }
        }
        false
    }

    /// Priority decides, except that where users share the leaf none is taken below a fair share.
    fn may_take_within(&self, claimant: &Claimant, charge: ChargeId, victims: &[ChargeId]) -> bool {
        let (scheduler, payer) = (&*self.scheduler, self.payer(charge));
        if payer.is_master || !scheduler.preempts_within(claimant.leaf) {
            return false;
        }
        let is_fifo = scheduler.queues.get(claimant.leaf).spec.as_ref().is_some_and(|spec| !spec.is_fair);
        let outranks = is_fifo && claimant.priority > self.priority(charge);
        let Some(leaf) =
            scheduler.leaf(claimant.partition, claimant.leaf).filter(|_| payer.user != claimant.user)
        else {
            return outranks;
        };
        let due_now = |user| leaf.fair_share(user, &Resources::default(), &Resources::default());
        let Some((own_due, their_due)) = due_now(&claimant.user).zip(due_now(&payer.user)) else {
            return outranks;
        };
        let taken = self.sum(claimant.partition, victims, |other| {
            other.queue == claimant.leaf && other.user == payer.user
        });
        // The exchange can raise the leaf's usage, and with it what the victim could claim back.
        let their_due_after =
            leaf.fair_share(&payer.user, &taken, scheduler.charged(claimant.ask)).unwrap_or(their_due);
        leaf.share(&leaf.used_by(&payer.user).less(&taken)) >= their_due.max(their_due_after)
            && (outranks || leaf.share(&leaf.used_by(&claimant.user)) < own_due)
    }

    /// What this plan would grant the queue does not count, since it may never come to run.
    fn keeps_guarantee(&self, partition: PartitionId, queue: QueueId, victims: &[ChargeId]) -> bool {
        let account = &self.scheduler.partitions[partition].accounts[&queue];
        let taken = || {
            self.sum(partition, victims, |payer| {
                self.scheduler.queues.upward(payer.queue).any(|above| above == queue)
            })
        };
        let running =
            || account.used.less(self.promised.get(&(partition, queue)).unwrap_or(&Resources::default()));
        let all_but_last = |_: &Resources| running().less(&taken().less(&self.last_unit(queue, victims)));
        match self.scheduler.is_within_booking(partition, queue, all_but_last) {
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
            own().any(|charge| self.payer(charge).is_master || self.occupants[&charge].gang.is_some());
        let mut unit = Resources::default();
        own().for_each(|charge| {
            if go_together { unit += &self.size(charge) } else { unit.raise_to(&self.size(charge)) }
        });
        unit
    }

    fn sum(
        &self,
        partition: PartitionId,
        charges: &[ChargeId],
        counts: impl Fn(&Payer) -> bool,
    ) -> Resources {
        let mut sum = Resources::default();
        let counted = charges
            .iter()
            .filter(|charge| self.partition_of(**charge) == partition && counts(self.payer(**charge)));
        counted.for_each(|charge| sum += &self.size(*charge));
        sum
    }
}
