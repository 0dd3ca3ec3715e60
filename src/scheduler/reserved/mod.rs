//! Reservations whose time is near or has come. Each is a hidden child of its leaf, guaranteed the booked
//! amount and served out of turn, so preemption takes its room back as it does any queue's.

mod placeholders;

use std::collections::BTreeMap;

pub use self::placeholders::Placeholders;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{ApplicationId, AskId, Name, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::quota::QueueTree;
use crate::scheduler::resources::{Resource, Resources, Share};
use crate::scheduler::spec::{BookedRoom, ONE, QueueSpec, UpcomingSlot, UserLimit, is_hidden, shown_path};
use crate::scheduler::view::View;

#[derive(Debug)]
pub struct ActiveReservation {
    room: BookedRoom,
    queue: QueueId,
    partition: PartitionId,
    /// The application that the placeholders belong to.
    application: ApplicationId,
    /// The placeholders of each of the room's sizes.
    placeholders: Vec<Placeholders>,
    /// Whether the placeholders have made way for real asks that still wait.
    has_made_way: bool,
    /// How many placeholders there were, and who waited, when their room was last found not to be enough.
    last_tried: (usize, Vec<AskId>),
}

impl ActiveReservation {
    pub fn new(
        room: BookedRoom,
        queue: QueueId,
        partition: PartitionId,
        application: ApplicationId,
        placeholders: Vec<Placeholders>,
    ) -> Self {
        Self {
            room,
            queue,
            partition,
            application,
            placeholders,
            has_made_way: false,
            last_tried: (0, Vec::new()),
        }
    }

    /// Whether the placeholders' nodes would still do if the reservation had this room.
    pub fn has_same_nodes_as(&self, room: &BookedRoom) -> bool {
        room.filter == self.room.filter && room.partition == self.room.partition
    }

    pub fn into_placeholders(self) -> (ApplicationId, Vec<Placeholders>) {
        (self.application, self.placeholders)
    }

    /// The reservation's real asks that are first in their lines.
    fn waiting(&self, view: View) -> impl Iterator<Item = AskId> {
        let heads = view.lines.of(self.partition).leaf(self.queue).heads();
        let own = heads.filter(move |(_, shape)| !view.backlog.shapes()[*shape].is_borrowing);
        own.map(|(position, _)| position.ask).filter(move |ask| !view.backlog.ask(*ask).spec.is_placeholder)
    }
}

#[derive(Debug, Default)]
pub struct ActiveReservations {
    /// The reservations, by the path of each one's hidden queue.
    by_path: BTreeMap<Name, ActiveReservation>,
    /// The next slots to begin, which backfill keeps clear of.
    upcoming: Vec<UpcomingSlot>,
    /// The version at which the placeholders were last settled.
    settled_at: u64,
}

/// The spec of a reservation's hidden queue: its leaf's, except that a user may always have the whole booking.
pub fn hidden_queue_spec(tree: &QueueTree, path: &str) -> QueueSpec {
    let leaf = tree.spec(shown_path(path)).cloned().unwrap_or_default();
    let user_limit =
        UserLimit { factor: leaf.user_limit.factor.map(|factor| factor.max(ONE)), ..leaf.user_limit };
    QueueSpec { claims: BTreeMap::new(), user_limit, preempts_within: Some(false), ..leaf }
}

impl ActiveReservations {
    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub fn is_settled(&self, version: u64) -> bool {
        self.is_empty() || self.settled_at == version
    }

    pub fn note_settled(&mut self, version: u64) {
        self.settled_at = version;
    }

    pub fn upcoming(&self) -> &[UpcomingSlot] {
        &self.upcoming
    }

    pub fn set_upcoming(&mut self, slots: Vec<UpcomingSlot>) {
        self.upcoming = slots;
    }

    pub fn room(&self, path: &str) -> Option<&BookedRoom> {
        self.by_path.get(path).map(|reservation| &reservation.room)
    }

    pub fn insert(&mut self, path: Name, reservation: ActiveReservation) {
        self.by_path.insert(path, reservation);
    }

    pub fn remove(&mut self, path: &str) -> Option<ActiveReservation> {
        self.by_path.remove(path)
    }

    /// Gives the partition's hidden queues their guarantees, once the other queues have theirs.
    pub fn entitle(&self, partition: PartitionId, ledger: &mut Ledger) {
        for (path, reservation) in self.by_path.iter().filter(|(_, each)| each.partition == partition) {
            ledger.set_queue(path, Some(hidden_queue_spec(ledger.tree(), path)));
            let guarantee = self.guarantee_with_allowance(reservation, ledger);
            ledger.guarantee_outright(partition, reservation.queue, &guarantee);
        }
    }

    /// Whether a reservation's queue would be within its booking if it held `amount`. `None` for other queues.
    pub fn is_within_booking(
        &self,
        ledger: &Ledger,
        partition: PartitionId,
        queue: QueueId,
        amount: impl FnOnce() -> Resources,
    ) -> Option<bool> {
        if self.is_empty() || !is_hidden(&ledger.tree().get(queue).path) {
            return None;
        }
        let account = ledger.quota()[partition].accounts.get(&queue)?;
        Some(account.entitlement.as_ref().is_some_and(|due| amount().fits_in(&due.guarantee)))
    }

    /// Whether the ask's booking has room for `need` more, or `None` if it has none. Unlike a guarantee, a booking
    /// cannot be exceeded by one container, since the next reservation may have been promised that room.
    pub fn covers(&self, ledger: &Ledger, backlog: &Backlog, ask: AskId, need: &Resources) -> Option<bool> {
        let (partition, leaf) = (backlog.home(ask), backlog.leaf_of(ask));
        self.is_within_booking(ledger, partition, leaf, || ledger.quota()[partition].used_by(leaf).plus(need))
    }

    pub fn covers_next_grant(&self, ledger: &Ledger, backlog: &Backlog, ask: AskId) -> Option<bool> {
        self.covers(ledger, backlog, ask, backlog.need_at_home(ask))
    }

    /// The asks to serve out of turn: of each reservation, the real ones that it covers and then its placeholders.
    pub fn asks_to_serve(&self, view: View) -> Vec<AskId> {
        let View { ledger, backlog, .. } = view;
        let mut asks = Vec::new();
        for reservation in self.by_path.values() {
            let is_covered = |ask: &AskId| self.covers_next_grant(ledger, backlog, *ask) == Some(true);
            asks.extend(reservation.waiting(view).filter(is_covered));
            let placeholders = reservation.placeholders.iter().map(|each| each.ask);
            asks.extend(placeholders.filter(|ask| backlog.ask(*ask).wanted > 0));
        }
        asks
    }

    pub fn any_in(&self, tree: &QueueTree, leaf: QueueId) -> bool {
        !self.is_empty() && self.in_leaf(tree, leaf).next().is_some()
    }

    /// Whether the leaf has reservations, and its other work has less than they leave of its guarantee.
    pub fn other_work_is_short(&self, ledger: &Ledger, id: PartitionId, leaf: QueueId) -> bool {
        let partition = &ledger.quota()[id];
        let account = partition.accounts.get(&leaf).filter(|_| self.any_in(ledger.tree(), leaf));
        let Some(basis) = account.and_then(|account| account.basis()) else { return false };
        let mut taken = partition.used_by(leaf).clone();
        for reservation in self.in_leaf(ledger.tree(), leaf).filter(|each| each.partition == id) {
            taken -= partition.used_by(reservation.queue);
            taken += &reservation.room.guarantee;
        }
        taken.share_of(basis) < Share::ALL
    }

    fn in_leaf(&self, tree: &QueueTree, leaf: QueueId) -> impl Iterator<Item = &ActiveReservation> {
        tree.get(leaf).children.iter().filter_map(|child| self.by_path.get(&tree.get(*child).path))
    }

    /// Every container needs resources that are not booked, if only a little. Of each, a reservation may have
    /// the same fraction that it has booked of the others, out of what no other reservation has booked.
    fn guarantee_with_allowance(&self, reservation: &ActiveReservation, ledger: &Ledger) -> Resources {
        let booked = &reservation.room.guarantee;
        let Some(leaf) = ledger.tree().get(reservation.queue).parent else { return booked.clone() };
        let Some(account) = ledger.quota()[reservation.partition].accounts.get(&leaf) else {
            return booked.clone();
        };
        let others = self
            .in_leaf(ledger.tree(), leaf)
            .filter(|other| other.partition == reservation.partition && other.queue != reservation.queue);
        let unbooked = others.fold(account.bookable.clone(), |left, other| left.less(&other.room.guarantee));
        let mut guarantee = unbooked.part(booked.share_of(&account.bookable).min(Share::ALL));
        let pods = guarantee.get(&Resource::Pods).max(booked.get(&Resource::Pods));
        for (resource, amount) in booked.iter().chain([(Resource::Pods, pods)]) {
            guarantee.set(&resource, amount);
        }
        guarantee
    }
}
