//! Which waiting asks have a claim on what others hold.

use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{ApplicationId, AskId, Name, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::quota::QueueTree;
use crate::scheduler::reserved::ActiveReservations;

pub(super) struct Claimant {
    pub ask: AskId,
    pub application: ApplicationId,
    pub partition: PartitionId,
    pub leaf: QueueId,
    pub user: Name,
    pub priority: i32,
    /// Those of the claimant's queues that are below their guarantee.
    pub short_queues: Vec<QueueId>,
}

/// The waiting asks that might have a claim on what others hold.
pub fn claimants(
    ledger: &Ledger,
    backlog: &Backlog,
    reservations: &ActiveReservations,
) -> impl Iterator<Item = AskId> {
    let waiting = backlog.asks().iter().filter(|(_, ask)| ask.wanted > 0 && ask.spec.grows_from.is_none());
    waiting
        .map(|(id, _)| id)
        .filter(|id| Claimant::of(ledger, backlog, reservations, *id).has_any_claim(ledger, reservations))
}

impl Claimant {
    pub fn of(ledger: &Ledger, backlog: &Backlog, reservations: &ActiveReservations, ask: AskId) -> Self {
        let (application, partition) = (backlog.application_of(ask), backlog.home(ask));
        let leaf = application.queue;
        let is_short = |queue: &QueueId| {
            let is_covered =
                (*queue == leaf).then(|| reservations.covers(ledger, backlog, ask, backlog.charged(ask)));
            is_covered.flatten().unwrap_or_else(|| ledger.quota()[partition].is_below_guarantee(*queue))
        };
        Self {
            ask,
            application: backlog.ask(ask).application,
            partition,
            leaf,
            user: application.spec.user.clone(),
            priority: application.spec.priority,
            short_queues: ledger.tree().below_root(leaf).filter(is_short).collect(),
        }
    }

    pub fn is_short(&self) -> bool {
        !self.short_queues.is_empty()
    }

    pub fn has_any_claim(&self, ledger: &Ledger, reservations: &ActiveReservations) -> bool {
        self.is_short()
            || ledger.quota()[self.partition].lends()
            || preempts_within(ledger.tree(), self.leaf)
            || reservations.other_work_is_short(ledger, self.partition, self.leaf)
    }
}

pub(super) fn preempts_within(tree: &QueueTree, leaf: QueueId) -> bool {
    is_preemptible(tree, leaf) && tree.inherited(leaf, |spec| spec.preempts_within).unwrap_or(false)
}

pub(super) fn is_preemptible(tree: &QueueTree, leaf: QueueId) -> bool {
    tree.inherited(leaf, |spec| spec.is_preemptible).unwrap_or(true)
}
