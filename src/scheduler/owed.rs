//! A guarantee comes before borrowing. Room that is held for a grant beyond its queue's guarantee is
//! open to a queue below its own. The hold stays, so it still keeps out those who would only borrow.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::partition::Account;
use super::resources::Share;
use super::shape::ShapeKey;
use super::turns::CapKind;
use super::{AskId, Grant, NodeId, PartitionId, QueueId, Resources, Scheduler};

impl Scheduler {
    /// For when nothing can be granted in turn, so that room which is not held goes first.
    pub(super) fn grant_held_room(&mut self) -> Option<Vec<Grant>> {
        if self.owed_none_at == self.version {
            return None;
        }
        let grants = (0..self.partitions.len())
            .find_map(|id| self.owed(id).into_iter().find_map(|ask| self.grant_past_holds(id, ask)));
        if grants.is_none() {
            self.owed_none_at = self.version;
        }
        grants
    }

    /// The first of each line in or below a queue that is short, if anything is held. The neediest first.
    fn owed(&mut self, id: PartitionId) -> Vec<AskId> {
        let partition = &mut self.partitions[id];
        let has_followers =
            |account: &Account| account.turn.caps.iter().any(|cap| cap.kind == CapKind::Following);
        partition.may_have_followers =
            partition.may_have_followers && partition.accounts.values().any(has_followers);
        if !partition.may_have_followers && !self.could_cede(id) {
            return Vec::new();
        }
        let partition = &self.partitions[id];
        // Unless a maximum is held, only the held nodes have anything to give, and only to some.
        let holder = partition.hold.as_ref().map(|hold| hold.ask).filter(|_| !partition.may_have_followers);
        let held = holder
            .map(|holder| (self.leaf_of(holder), self.need(holder, id), self.shapes_to_cede_to(holder)));
        let mut leaves: Vec<(&QueueId, &Account)> = partition
            .accounts
            .iter()
            .filter(|(_, account)| !account.turn.heads.is_empty())
            .filter(|(leaf, _)| {
                held.as_ref().is_none_or(|(holder, need, _)| self.is_owed_before(id, **leaf, *holder, need))
            })
            .filter(|(leaf, _)| self.queues.below_root(**leaf).any(|queue| partition.is_needy(queue)))
            .collect();
        leaves.sort_by_cached_key(|(leaf, account)| account.rank(**leaf, &self.queues, &partition.total));
        let heads = leaves.into_iter().flat_map(|(_, account)| &account.turn.heads);
        let heads =
            heads.filter(|(_, shape)| held.as_ref().is_none_or(|(.., shapes)| shapes.contains(*shape)));
        heads.filter(|(_, shape)| !self.shapes[*shape].key.borrowing).map(|(place, _)| place.ask).collect()
    }

    /// The shapes that would fit on a held node, and those of which a size does not tell.
    fn shapes_to_cede_to(&self, holder: AskId) -> FixedBitSet {
        let mut rooms = FxHashMap::<NodeId, Resources>::default();
        for (node, amount) in self.earmarks.get(&holder).into_iter().flat_map(|earmark| &earmark.places) {
            *rooms.entry(*node).or_insert_with(|| self.nodes[*node].free.clone()) += amount;
        }
        let may_fit =
            |key: &ShapeKey| key.owner.is_some() || rooms.values().any(|room| key.request.fits_in(room));
        self.shapes.iter().filter(|(_, shape)| may_fit(&shape.key)).map(|(id, _)| id).collect()
    }

    /// Quick to tell, and mostly false: the hold must reach beyond a guarantee, and have gathered room that fits something.
    fn could_cede(&self, id: PartitionId) -> bool {
        let Some((holder, earmark)) = self.partitions[id]
            .hold
            .as_ref()
            .and_then(|hold| Some((hold.ask, self.earmarks.get(&hold.ask)?)))
        else {
            return false;
        };
        let need = self.need(holder, id);
        let fits_something = |(node, amount): &(NodeId, Resources)| {
            let (node, mut room) = (&self.nodes[*node], self.nodes[*node].free.clone());
            room += amount;
            node.earmarks > 1
                || node
                    .pools
                    .iter()
                    .flat_map(|pool| &self.pools[*pool].shapes)
                    .any(|shape| self.shapes[*shape].key.request.fits_in(&room))
        };
        !self.queues.below_root(self.leaf_of(holder)).all(|queue| self.is_guaranteed(id, queue, &need))
            && earmark.places.iter().any(fits_something)
    }

    fn grant_past_holds(&mut self, id: PartitionId, ask: AskId) -> Option<Vec<Grant>> {
        if self.earmarks.contains_key(&self.leader(ask))
            || self.taken_back_against(id, ask).is_some()
            || !self.may_pass_held_maximums(id, ask)
        {
            return None;
        }
        let attempt = |scheduler: &mut Self| match scheduler.asks[ask].together {
            0 => scheduler.grant_one(ask).map(|grant| vec![grant]),
            _ => scheduler.grant_gang(ask),
        };
        if self.partitions[id].may_have_followers
            && let Some(grants) = attempt(self)
        {
            return Some(grants);
        }
        let holder = self.partitions[id].hold.as_ref()?.ask;
        if !self.is_owed_before(id, self.leaf_of(ask), self.leaf_of(holder), &self.need(holder, id)) {
            return None;
        }
        let places = self.earmarks.get(&holder)?.places.clone();
        self.set_aside(&places, false);
        let grants = attempt(self);
        self.set_aside(&places, true);
        grants.inspect(|grants| self.cede(id, grants))
    }

    fn may_pass_held_maximums(&self, id: PartitionId, ask: AskId) -> bool {
        let (partition, leaf) = (&self.partitions[id], self.leaf_of(ask));
        partition.held_against(&self.queues, leaf, ask).is_none()
            || self.queues.upward(leaf).all(|full| {
                let caps = partition.accounts[&full].turn.caps.iter();
                caps.filter(|cap| cap.kind == CapKind::Holding).all(|cap| {
                    let mut holders = partition.accounts.iter().filter(|(other, account)| {
                        account.turn.heads.iter().any(|(_, shape)| *shape == cap.shape)
                            && self.queues.upward(**other).any(|queue| queue == full)
                    });
                    holders.all(|(holder, _)| self.is_owed_before(id, leaf, *holder, &cap.need))
                })
            })
    }

    /// Where their paths part, the one must be short, and the other have no room for `need` in its guarantee.
    fn is_owed_before(&self, id: PartitionId, leaf: QueueId, holder: QueueId, need: &Resources) -> bool {
        let branch = |own: QueueId, other: QueueId| {
            let is_apart = |queue: &QueueId| self.queues.upward(other).all(|above| above != *queue);
            self.queues.upward(own).take_while(is_apart).last()
        };
        let Some((own, theirs)) = branch(leaf, holder).zip(branch(holder, leaf)) else { return false };
        self.partitions[id].is_needy(own) && !self.is_guaranteed(id, theirs, need)
    }

    fn is_guaranteed(&self, id: PartitionId, queue: QueueId, need: &Resources) -> bool {
        self.partitions[id].accounts.get(&queue).is_some_and(|account| {
            let mut with_it = account.used.clone();
            with_it += need;
            account.basis().is_some_and(|basis| with_it.share_of(basis) <= Share::ALL)
        })
    }

    pub(super) fn leaf_of(&self, ask: AskId) -> QueueId {
        self.applications[self.asks[ask].application].queue
    }
}
