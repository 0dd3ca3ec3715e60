//! Room on a node that is kept for one ask, as it frees. It is taken off the node's free room, so every
//! other placement respects it without knowing of it. A hold and a preemption both make one.

use super::placement::{Patience, Placement};
use super::turns::CapKind;
use super::{AskId, Grant, NodeId, PartitionId, QueueId, Resources, Scheduler};

#[derive(Debug)]
pub(super) struct Reservation {
    /// One for each container.
    pub places: Vec<(NodeId, Resources)>,
    pub is_for_preemption: bool,
}

impl Scheduler {
    pub(super) fn reserve(&mut self, ask: AskId, reservation: Reservation) {
        self.set_aside(&reservation.places, true);
        self.reservations.insert(ask, reservation);
    }

    pub(super) fn cancel_reservation(&mut self, ask: AskId) {
        let Some(reservation) = self.reservations.remove(&ask) else { return };
        self.set_aside(&reservation.places, false);
        self.give_up(ask, &reservation.places);
    }

    pub(super) fn cancel_reservations_on(&mut self, node: NodeId) {
        if self.nodes[node].reservations > 0 {
            let on_it = self
                .reservations
                .iter()
                .filter(|(_, reservation)| reservation.places.iter().any(|(place, _)| *place == node));
            on_it
                .map(|(ask, _)| *ask)
                .collect::<Vec<AskId>>()
                .into_iter()
                .for_each(|ask| self.cancel_reservation(ask));
        }
    }

    /// The ask has been granted `node` in its turn, so it needs one place fewer.
    pub(super) fn use_up_reservation(&mut self, ask: AskId, node: NodeId) {
        let Some(Reservation { places, .. }) = self.reservations.get_mut(&ask) else { return };
        if places.len() == 1 {
            return self.cancel_reservation(ask);
        }
        let place = take_place(places, node);
        self.set_aside(place.as_slice(), false);
        place.into_iter().for_each(|(node, _)| self.note_freed(node));
    }

    /// Grants, out of turn, to an ask whose reserved room may have come free.
    pub(super) fn serve_reservations(&mut self) -> Option<Vec<Grant>> {
        self.drop_outranked_holds();
        while let Some(ask) = self.due.pop_first() {
            let Some(places) = self.reservations.get(&ask).map(|reservation| reservation.places.len()) else {
                continue;
            };
            let grants = self.with_own_room(ask, |scheduler| match scheduler.asks[ask].together {
                0 => Some((0..places).map_while(|_| scheduler.grant_one(ask)).collect::<Vec<Grant>>())
                    .filter(|grants| !grants.is_empty()),
                _ => scheduler.grant_gang(ask),
            });
            if grants.is_some() {
                return grants;
            }
        }
        None
    }

    pub(super) fn grant_one(&mut self, ask: AskId) -> Option<Grant> {
        let shape =
            (self.asks[ask].wanted > 0 && self.is_within_limits(ask)).then(|| self.asks[ask].shapes[0])?;
        let Placement::On { node, .. } = self.place(ask, shape, Patience::None) else { return None };
        Some(self.commit(ask, node, true))
    }

    /// Runs `attempt` with the ask's reserved room free, then reserves again what it still needs.
    pub(super) fn with_own_room(
        &mut self,
        ask: AskId,
        attempt: impl FnOnce(&mut Self) -> Option<Vec<Grant>>,
    ) -> Option<Vec<Grant>> {
        let ask = self.leader(ask);
        let Some(mut reservation) = self.reservations.remove(&ask) else { return attempt(self) };
        self.set_aside(&reservation.places, false);
        let grants = attempt(self);
        let nodes: Vec<NodeId> =
            grants.iter().flatten().map(|grant| self.charges[grant.charge].node).collect();
        let mut used: Vec<(NodeId, Resources)> =
            nodes.into_iter().filter_map(|node| take_place(&mut reservation.places, node)).collect();
        if reservation.places.is_empty() || self.asks[ask].wanted == 0 {
            used.append(&mut reservation.places);
            self.give_up(ask, &used);
        } else {
            used.into_iter().for_each(|(node, _)| self.note_freed(node));
            self.reserve(ask, reservation);
        }
        grants
    }

    pub(super) fn set_aside(&mut self, places: &[(NodeId, Resources)], is_taken: bool) {
        self.has_reserved = true;
        for (id, amount) in places {
            let node = &mut self.nodes[*id];
            node.free.adjust(amount, !is_taken);
            node.reservations = if is_taken { node.reservations + 1 } else { node.reservations - 1 };
            node.pools.iter().for_each(|&pool| self.pools[pool].room_changed(*id));
        }
    }

    pub(super) fn sum_taken_back(&mut self) {
        if !std::mem::take(&mut self.has_reserved) {
            return;
        }
        let before = std::mem::take(&mut self.taken_back);
        for (ask, reservation) in self.reservations.iter().filter(|(_, each)| each.is_for_preemption) {
            for (node, amount) in &reservation.places {
                for queue in self.queues.upward(self.leaf_of(*ask)) {
                    *self.taken_back.entry((self.nodes[*node].partition, queue)).or_default() += amount;
                }
            }
        }
        if before != self.taken_back {
            for (id, queue) in before.into_keys().filter(|(_, queue)| self.queues.contains(*queue)) {
                self.partitions[id].lift_caps(&self.queues, queue, |_, cap| cap.kind == CapKind::Following);
            }
        }
    }

    /// The queue whose maximum has no room for both the ask and those that preemption is making room for,
    /// and what they need together. Without this a victim's replacement would start on another node.
    pub(super) fn taken_back_against(&self, id: PartitionId, ask: AskId) -> Option<(QueueId, Resources)> {
        if self.taken_back.is_empty()
            || self.reservations.get(&self.leader(ask)).is_some_and(|own| own.is_for_preemption)
        {
            return None;
        }
        self.queues.upward(self.leaf_of(ask)).find_map(|queue| {
            let mut need = self.taken_back.get(&(id, queue))?.clone();
            need += &self.need(ask, id);
            self.partitions[id].accounts.get(&queue)?.limit_passed_by(&need)?;
            Some((queue, need))
        })
    }

    fn give_up(&mut self, ask: AskId, places: &[(NodeId, Resources)]) {
        places.iter().for_each(|(node, _)| self.note_freed(*node));
        for partition in &mut self.partitions {
            partition.hold.take_if(|hold| hold.ask == ask);
        }
        // Another reservation on the same nodes, or a gang, may have waited for just this.
        self.has_loosened = true;
        self.version += 1;
    }
}

/// One on `node` if there is one, else the last.
fn take_place(places: &mut Vec<(NodeId, Resources)>, node: NodeId) -> Option<(NodeId, Resources)> {
    let at = places.iter().position(|(place, _)| *place == node).or(places.len().checked_sub(1))?;
    Some(places.remove(at))
}
