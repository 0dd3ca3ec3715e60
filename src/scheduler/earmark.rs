//! Room on a node that is kept for one ask, as it frees. It is taken off the node's free room, so every
//! other placement respects it without knowing of it. A hold and a preemption both make one.

use super::placement::{Patience, Placement};
use super::turns::CapKind;
use super::{AskId, Grant, NodeId, PartitionId, QueueId, Resources, Scheduler};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Earmark {
    /// One for each container.
    pub places: Vec<(NodeId, Resources)>,
    pub is_for_preemption: bool,
}

impl Scheduler {
    pub(super) fn earmark(&mut self, ask: AskId, earmark: Earmark) {
        self.set_aside(&earmark.places, true);
        self.earmarks.insert(ask, earmark);
    }

    pub(super) fn cancel_earmark(&mut self, ask: AskId) {
        let Some(earmark) = self.earmarks.remove(&ask) else { return };
        self.set_aside(&earmark.places, false);
        self.give_up(ask, &earmark.places);
    }

    pub(super) fn cancel_earmarks_on(&mut self, node: NodeId) {
        if self.nodes[node].earmarks > 0 {
            let on_it = self
                .earmarks
                .iter()
                .filter(|(_, earmark)| earmark.places.iter().any(|(place, _)| *place == node));
            on_it
                .map(|(ask, _)| *ask)
                .collect::<Vec<AskId>>()
                .into_iter()
                .for_each(|ask| self.cancel_earmark(ask));
        }
    }

    /// The ask has been granted `node` in its turn, so it needs one place fewer.
    pub(super) fn use_up_earmark(&mut self, ask: AskId, node: NodeId) {
        let Some(Earmark { places, .. }) = self.earmarks.get_mut(&ask) else { return };
        if places.len() == 1 {
            return self.cancel_earmark(ask);
        }
        let place = take_place(places, node);
        self.set_aside(place.as_slice(), false);
        place.into_iter().for_each(|(node, _)| self.note_freed(node));
    }

    /// Grants, out of turn, to an ask whose earmarked room may have come free.
    pub(super) fn serve_earmarks(&mut self) -> Option<Vec<Grant>> {
        self.drop_outranked_holds();
        while let Some(ask) = self.due.pop_first() {
            let Some(places) = self.earmarks.get(&ask).map(|earmark| earmark.places.len()) else {
                continue;
            };
            let grants = self.grant_with_own_room(ask, places);
            if grants.is_some() {
                return grants;
            }
        }
        None
    }

    /// The gang, or else up to `most` containers.
    pub(super) fn grant_with_own_room(&mut self, ask: AskId, most: usize) -> Option<Vec<Grant>> {
        self.with_own_room(ask, |scheduler| match scheduler.asks[ask].together {
            0 => Some((0..most).map_while(|_| scheduler.grant_one(ask)).collect::<Vec<Grant>>())
                .filter(|grants| !grants.is_empty()),
            _ => scheduler.grant_gang(ask),
        })
    }

    pub(super) fn grant_one(&mut self, ask: AskId) -> Option<Grant> {
        let shape =
            (self.asks[ask].wanted > 0 && self.is_within_limits(ask)).then(|| self.asks[ask].shapes[0])?;
        let Placement::On { node, .. } = self.place(ask, shape, Patience::None) else { return None };
        Some(self.commit(ask, node, true))
    }

    /// Runs `attempt` with the ask's earmarked room free, then earmarks again what it still needs.
    pub(super) fn with_own_room(
        &mut self,
        ask: AskId,
        attempt: impl FnOnce(&mut Self) -> Option<Vec<Grant>>,
    ) -> Option<Vec<Grant>> {
        let ask = self.leader(ask);
        let Some(mut earmark) = self.earmarks.remove(&ask) else { return attempt(self) };
        self.set_aside(&earmark.places, false);
        let grants = attempt(self);
        let nodes: Vec<NodeId> =
            grants.iter().flatten().map(|grant| self.charges[grant.charge].node).collect();
        let mut used: Vec<(NodeId, Resources)> =
            nodes.into_iter().filter_map(|node| take_place(&mut earmark.places, node)).collect();
        if earmark.places.is_empty() || self.asks[ask].wanted == 0 {
            used.append(&mut earmark.places);
            self.give_up(ask, &used);
        } else {
            used.into_iter().for_each(|(node, _)| self.note_freed(node));
            self.earmark(ask, earmark);
        }
        grants
    }

    pub(super) fn set_aside(&mut self, places: &[(NodeId, Resources)], is_taken: bool) {
        self.has_earmarked = true;
        for (id, amount) in places {
            let node = &mut self.nodes[*id];
            node.free.adjust(amount, !is_taken);
            node.earmarks = if is_taken { node.earmarks + 1 } else { node.earmarks - 1 };
            node.pools.iter().for_each(|&pool| self.pools[pool].room_changed(*id));
        }
    }

    pub(super) fn sum_taken_back(&mut self) {
        if !std::mem::take(&mut self.has_earmarked) {
            return;
        }
        let before = std::mem::take(&mut self.taken_back);
        for (ask, earmark) in self.earmarks.iter().filter(|(_, each)| each.is_for_preemption) {
            for (node, amount) in &earmark.places {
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
            || self.earmarks.get(&self.leader(ask)).is_some_and(|own| own.is_for_preemption)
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
        // Another earmark on the same nodes, or a gang, may have waited for just this.
        self.has_loosened = true;
        self.version += 1;
    }
}

/// One on `node` if there is one, else the last.
fn take_place(places: &mut Vec<(NodeId, Resources)>, node: NodeId) -> Option<(NodeId, Resources)> {
    let at = places.iter().position(|(place, _)| *place == node).or(places.len().checked_sub(1))?;
    Some(places.remove(at))
}
