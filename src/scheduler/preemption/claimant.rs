//! Which waiting asks have a claim on what others hold, and on which resources.

use crate::scheduler::ids::{AskId, Name, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::quota::{Account, Partition, QueueTree};
use crate::scheduler::reserved::ActiveReservations;
use crate::scheduler::resources::{NOTHING, Resource, Resources};
use crate::scheduler::view::View;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What it costs to work out how an ask stands, for each kind of resource.
const STEPS_PER_KIND: usize = 4;

/// An ask, as it stands before its next grant.
pub(super) struct Claimant {
    pub ask: AskId,

    pub partition: PartitionId,
    pub leaf: QueueId,
    pub user: Name,
    pub priority: i32,
    /// One for each of the claimant's queues below the root, the leaf first.
    pub standings: Vec<Standing>,
    /// What [`Planner::used_with_closed_nodes`](super::planner::Planner::used_with_closed_nodes) has found, by leaf.
    pub closed_by: RefCell<FxHashMap<QueueId, Resources>>,
}

/// How one of a claimant's queues stands with its guarantee. A grant may pass a guarantee by its last container, so a
/// queue is *short* of a resource if it would be with all of the grant but that one.
pub(super) struct Standing {
    pub queue: QueueId,
    /// Whether the guarantee is [owed](Account::is_owed) to the grant, whatever that lacks.
    pub is_owed: bool,
    /// Whether the whole grant [lies within](Account::covers) the guarantee.
    pub is_covered: bool,
    pub is_balanced: bool,
    /// What the grant needs.
    need: Resources,
    /// What the queue would hold with all of the grant but its largest container.
    before_last: Resources,
    /// What the queue would hold with all of the grant.
    pub after: Resources,
    guarantee: Resources,
    pub basis: Resources,
}

/// The waiting asks that might have a claim on what others hold.
pub(super) fn claimants(view: View, reservations: &ActiveReservations) -> impl Iterator<Item = Claimant> {
    let borrowed: Vec<Resources> = view.ledger.quota().partitions().iter().map(Partition::borrowed).collect();
    let waiting =
        view.backlog.asks().iter().filter(|(_, ask)| ask.wanted > 0 && ask.spec.grows_from.is_none());
    waiting.map(move |(id, _)| Claimant::of(view, reservations, id)).filter(move |claimant| {
        claimant.has_any_claim(view.ledger, reservations, &borrowed[claimant.partition])
    })
}

impl Claimant {
    pub fn of(View { ledger, backlog, .. }: View, reservations: &ActiveReservations, ask: AskId) -> Self {
        ledger.spend(STEPS_PER_KIND * backlog.need_at_home(ask).kinds().count());
        let (application, partition) = (backlog.application_of(ask), backlog.home(ask));
        let (leaf, need) = (application.queue, backlog.need_at_home(ask));
        let (largest, is_master) = (backlog.largest_container(ask), backlog.ask(ask).spec.is_master);
        let standing = |(queue, account): (QueueId, &Account)| {
            let after = account.used.plus(need);
            let is_covered =
                (queue == leaf).then(|| reservations.covers(ledger, backlog, ask, need)).flatten();
            // A booking cannot be passed, so it is either short of everything or of nothing.
            let before_last = match is_covered {
                Some(true) => account.used.clone(),
                Some(false) => account.guarantee().clone(),
                None => after.less(largest),
            };
            Standing {
                queue,
                is_owed: is_covered.unwrap_or_else(|| account.is_owed(need, &before_last, is_master)),
                is_covered: is_covered.unwrap_or_else(|| account.covers(need)),
                is_balanced: is_covered.is_none() && is_balanced(ledger, queue),
                need: need.clone(),
                before_last,
                after,
                guarantee: account.guarantee().clone(),
                basis: account.basis().unwrap_or(&NOTHING).clone(),
            }
        };
        let accounts = ledger.quota().accounts_upward(partition, leaf);
        Self {
            ask,

            partition,
            leaf,
            user: application.spec.user.clone(),
            priority: application.spec.priority,
            closed_by: RefCell::default(),
            standings: accounts.filter(|(queue, _)| *queue != ledger.tree().root()).map(standing).collect(),
        }
    }

    pub fn is_owed(&self) -> bool {
        self.standings.iter().any(|standing| standing.is_owed)
    }

    pub fn is_short_of(&self, resource: &Resource) -> bool {
        self.standings.iter().any(|standing| standing.is_short_of(resource))
    }

    /// `borrowed` is what the partition's queues hold beyond their guarantees.
    pub fn has_any_claim(
        &self,
        ledger: &Ledger,
        reservations: &ActiveReservations,
        borrowed: &Resources,
    ) -> bool {
        let partition = &ledger.quota()[self.partition];
        self.standings
            .iter()
            .any(|own| own.is_owed || own.is_balanced || partition.is_below_guarantee(own.queue))
            || borrowed.kinds().any(|resource| self.is_short_of(&resource))
            || partition.lends()
            || preempts_within(ledger.tree(), self.leaf)
            || reservations.other_work_is_short(ledger, self.partition, self.leaf)
    }

    /// About how many containers like the next the guarantees have room for, or `None` if they have none.
    pub fn containers_owed(&self) -> Option<u32> {
        self.standings.iter().filter_map(Standing::containers_owed).max()
    }
}

impl Standing {
    pub fn is_short_of(&self, resource: &Resource) -> bool {
        self.need.get(resource) > 0 && self.before_last.get(resource) < self.basis.get(resource)
    }

    /// Whether the queue is short of the resource by its guarantee itself, and not just by the one unit that a
    /// share which rounds down to nothing counts as.
    pub fn is_guaranteed(&self, resource: &Resource) -> bool {
        self.before_last.get(resource) < self.guarantee.get(resource)
    }

    pub fn leaves_out(&self, resource: &Resource) -> bool {
        self.basis.get(resource) == 0
    }

    /// Whether the grant would put guaranteed devices to use: its own, or those of the workers that a master will ask for.
    pub fn delivers_devices(&self) -> bool {
        self.devices_owed().next().is_some()
            || (self.is_owed && self.need.kinds().all(|resource| self.leaves_out(&resource)))
    }

    /// The devices that the grant needs and the queue is short of.
    fn devices_owed(&self) -> impl Iterator<Item = Resource> {
        self.need.kinds().filter(|resource| resource.is_device() && self.is_short_of(resource))
    }

    fn containers_owed(&self) -> Option<u32> {
        let has_devices = self.devices_owed().next().is_some();
        let short = self
            .need
            .iter()
            .filter(|(resource, _)| resource.is_device() == has_devices && self.is_short_of(resource));
        let counts = short.map(|(resource, need)| {
            (self.basis.get(&resource) - self.before_last.get(&resource) - 1) / need + 1
        });
        counts.min().map(|count| count.try_into().unwrap_or(u32::MAX))
    }
}

pub(super) fn preempts_within(tree: &QueueTree, leaf: QueueId) -> bool {
    is_preemptible(tree, leaf) && tree.inherited(leaf, |spec| spec.preempts_within).unwrap_or(false)
}

pub(super) fn is_preemptible(tree: &QueueTree, leaf: QueueId) -> bool {
    tree.inherited(leaf, |spec| spec.is_preemptible).unwrap_or(true)
}

pub(super) fn is_balanced(ledger: &Ledger, queue: QueueId) -> bool {
    ledger.tree().inherited(queue, |spec| spec.is_balanced).unwrap_or(ledger.config().preemption.is_balanced)
}
