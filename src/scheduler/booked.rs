//! Reservations whose time is near or has come. Each is a hidden child of its leaf, guaranteed the booked
//! amount and served out of turn, so preemption takes its room back as it does any queue's.

use super::entitlement::Entitlement;
use super::resources::Share;
use super::{
    ApplicationId, AskId, ChargeId, Grant, Name, NodeFilter, ONE, PartitionId, QueueId, QueueSpec, Resource,
    Resources, Scheduler, UserLimit,
};

/// No queue's name can have this in it.
const MARK: &str = ".@";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookedRoom {
    pub partition: Name,
    pub guarantee: Resources,
    /// What its containers and placeholders are to hold together.
    pub cleared: Resources,
    /// The size and the most of each kind of placeholder.
    pub placeholders: Vec<(Resources, u32)>,
    pub filter: NodeFilter,
}

#[derive(Debug)]
pub(super) struct Booked {
    pub room: BookedRoom,
    pub queue: QueueId,
    pub partition: PartitionId,
    /// The placeholders' application, and for each kind its ask and what that holds.
    pub application: ApplicationId,
    pub asks: Vec<(AskId, Vec<ChargeId>)>,
    /// Whether they have made way for real asks that still wait.
    pub have_made_way: bool,
    /// How many they held, and who waited, when that was last found not to be enough.
    pub tried: (usize, Vec<AskId>),
}

/// The queue in which the applications of the reservation `id` have its room.
pub fn booked_path(leaf: &str, id: &str) -> Name {
    format!("{leaf}{MARK}{id}").into()
}

/// The path that users know a queue by.
pub(super) fn shown_path(path: &str) -> &str {
    path.split_once(MARK).map_or(path, |(leaf, _)| leaf)
}

pub(super) fn is_hidden(path: &str) -> bool {
    path.contains(MARK)
}

impl Scheduler {
    /// `path` is from [`booked_path`].
    pub fn set_booked(&mut self, path: &Name, room: Option<BookedRoom>) {
        if self.booked.get(path).map(|known| &known.room) == room.as_ref() {
            return;
        }
        let is_alike = |known: &Booked| {
            room.as_ref().is_some_and(|room| {
                room.filter == known.room.filter && room.partition == known.room.partition
            })
        };
        let mut before = self.booked.remove(path);
        if let Some(mut gone) = before.take_if(|known| !is_alike(known)) {
            gone.asks.iter_mut().for_each(|(_, held)| self.release_all(held, 0));
            self.remove_application(gone.application);
        }
        self.queues.set(path, room.as_ref().map(|_| self.booked_spec(path)));
        if let Some(room) = room {
            let booked = self.with_placeholders(path, room, before);
            self.booked.insert(path.clone(), booked);
        }
        self.partitions.iter_mut().for_each(|partition| partition.stale = true);
        self.version += 1;
    }

    /// The leaf's own, except that a user may always have the whole booking.
    fn booked_spec(&self, path: &str) -> QueueSpec {
        let leaf = self.queues.spec(shown_path(path)).cloned().unwrap_or_default();
        let user_limit =
            UserLimit { factor: leaf.user_limit.factor.map(|factor| factor.max(ONE)), ..leaf.user_limit };
        QueueSpec { claims: Default::default(), user_limit, preempts_within: Some(false), ..leaf }
    }

    /// What the reservations of a queue may add up to in a partition.
    pub fn bookable(&mut self, path: &str, partition: &str) -> Resources {
        self.apply_changes();
        let found = self.partition_ids.get(partition).zip(self.queues.id(path));
        let account = found.and_then(|(partition, queue)| self.partitions[*partition].accounts.get(&queue));
        account.map(|account| account.bookable.clone()).unwrap_or_default()
    }

    /// Whether some node of the partition is large enough, or one may yet be added.
    pub fn could_fit_a_node(&self, size: &Resources, partition: &str) -> bool {
        let Some(&id) = self.partition_ids.get(partition) else { return false };
        let mut nodes =
            self.nodes.values().filter(|node| node.partition == id).filter_map(|node| node.contribution());
        self.partitions[id].config.max_resources.is_some() || nodes.any(|room| size.fits_in(&room))
    }

    /// On whose behalf an ask waits, in words.
    pub fn claimant(&self, ask: AskId) -> String {
        let path = self.asks.get(ask).map_or("", |_| &self.queues.get(self.leaf_of(ask)).path);
        format!("{}{}", if is_hidden(path) { "a reservation in " } else { "" }, shown_path(path))
    }

    pub(super) fn entitle_booked(&mut self, id: PartitionId) {
        for (path, booked) in self.booked.iter().filter(|(_, booked)| booked.partition == id) {
            self.queues.set(path, Some(self.booked_spec(path)));
            let guarantee = &self.with_allowance(booked);
            let partition = &mut self.partitions[id];
            let leaf = self
                .queues
                .get(booked.queue)
                .parent
                .and_then(|leaf| partition.accounts.get(&leaf)?.entitlement.as_ref());
            let maximum = leaf.map(|due| due.maximum.clone()).unwrap_or_default();
            let due = Entitlement { maximum, ..Entitlement::of_everything(guarantee) };
            partition.account(booked.queue).entitlement = Some(due);
        }
    }

    /// Every container needs more than is booked, if only a little. Of each such resource it may have the same
    /// fraction that it has booked of the others, out of what no other reservation has booked.
    fn with_allowance(&self, booked: &Booked) -> Resources {
        let (own, leaf) = (&booked.room.guarantee, self.queues.get(booked.queue).parent);
        let Some((leaf, account)) =
            leaf.and_then(|leaf| Some((leaf, self.partitions[booked.partition].accounts.get(&leaf)?)))
        else {
            return own.clone();
        };
        let siblings = self
            .booked_in(leaf)
            .filter(|other| other.partition == booked.partition && other.queue != booked.queue);
        let unbooked =
            siblings.fold(account.bookable.clone(), |left, other| left.less(&other.room.guarantee));
        let mut guarantee = unbooked.part(own.share_of(&account.bookable).min(Share::ALL));
        let pods = guarantee.get(&Resource::Pods).max(own.get(&Resource::Pods));
        own.iter()
            .chain([(Resource::Pods, pods)])
            .for_each(|(resource, amount)| guarantee.set(&resource, amount));
        guarantee
    }

    /// For a reservation's queue, whether it would be within its booking if it held `amount`.
    pub(super) fn is_within_booking(
        &self,
        id: PartitionId,
        queue: QueueId,
        amount: impl FnOnce(&Resources) -> Resources,
    ) -> Option<bool> {
        let account = self.partitions[id]
            .accounts
            .get(&queue)
            .filter(|_| !self.booked.is_empty() && is_hidden(&self.queues.get(queue).path))?;
        Some(account.entitlement.as_ref().is_some_and(|due| amount(&account.used).fits_in(&due.guarantee)))
    }

    /// For a reservation's ask, whether its booking has room for `need` more. Unlike a queue's guarantee, a
    /// booking cannot be passed by one container, since the next reservation may have been promised that room.
    pub(super) fn is_covered(&self, ask: AskId, need: &Resources) -> Option<bool> {
        self.is_within_booking(self.home(ask), self.leaf_of(ask), |used| {
            let mut with_it = used.clone();
            with_it += need;
            with_it
        })
    }

    pub(super) fn is_next_grant_covered(&self, ask: AskId) -> Option<bool> {
        self.is_covered(ask, &self.need(ask, self.home(ask)))
    }

    /// Those of its real asks that are first in their lines.
    pub(super) fn waiting_in(&self, booked: &Booked) -> Vec<AskId> {
        let heads = self.partitions[booked.partition]
            .accounts
            .get(&booked.queue)
            .into_iter()
            .flat_map(|account| &account.turn.heads);
        let own = heads.filter(|(place, shape)| {
            !self.shapes[*shape].key.borrowing && !self.asks[place.ask].spec.is_placeholder
        });
        own.map(|(place, _)| place.ask).collect()
    }

    pub(super) fn is_short_of_booking(&self, id: PartitionId, queue: QueueId) -> bool {
        is_hidden(&self.queues.get(queue).path) && self.partitions[id].is_needy(queue)
    }

    pub(super) fn serve_booked(&mut self) -> Option<Vec<Grant>> {
        let holding =
            self.booked.iter().filter(|(_, booked)| booked.asks.iter().any(|(_, held)| !held.is_empty()));
        let holding: Vec<Name> = holding.map(|(path, _)| path.clone()).collect();
        holding.iter().find_map(|path| self.hand_over(path)).or_else(|| self.serve_from_free_room())
    }

    fn serve_from_free_room(&mut self) -> Option<Vec<Grant>> {
        let due = self.booked.values().flat_map(|booked| {
            let real = self
                .waiting_in(booked)
                .into_iter()
                .filter(|ask| self.is_next_grant_covered(*ask) == Some(true));
            real.chain(booked.asks.iter().map(|(ask, _)| *ask).filter(|ask| self.asks[*ask].wanted > 0))
        });
        due.collect::<Vec<AskId>>().into_iter().find_map(|ask| {
            let (home, shape) = (self.home(ask), self.asks[ask].shapes[0]);
            self.partitions[home].open.contains(shape).then(|| self.grant_with_own_room(ask, 1))?
        })
    }

    fn booked_in(&self, leaf: QueueId) -> impl Iterator<Item = &Booked> {
        let children = self.queues.get(leaf).children.iter();
        children.filter_map(|child| self.booked.get(&self.queues.get(*child).path))
    }

    pub(super) fn has_booked(&self, leaf: QueueId) -> bool {
        !self.booked.is_empty() && self.booked_in(leaf).next().is_some()
    }

    /// Whether the leaf has reservations, and its other work has less than they leave of its guarantee.
    pub(super) fn rest_is_short(&self, id: PartitionId, leaf: QueueId) -> bool {
        let accounts = &self.partitions[id].accounts;
        let Some((account, basis)) =
            accounts.get(&leaf).filter(|_| self.has_booked(leaf)).and_then(|own| Some((own, own.basis()?)))
        else {
            return false;
        };
        let mut taken = account.used.clone();
        for booked in self.booked_in(leaf).filter(|booked| booked.partition == id) {
            accounts.get(&booked.queue).into_iter().for_each(|own| taken -= &own.used);
            taken += &booked.room.guarantee;
        }
        taken.share_of(basis) < Share::ALL
    }
}
