//! The scheduling loop: take the next ask in line, check its limits, find it a node.

use super::placement::{Objection, Patience, Placement};
use super::turns::{Cap, CapKind};
use super::{AskId, ChargeId, Millis, Name, NodeId, PartitionId, QueueId, Reach, Scheduler, ShapeId};

/// One container given a node. It is already charged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub ask: AskId,
    pub node: Name,
    pub charge: ChargeId,
}

/// Which shapes a walk down the tree looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Among {
    Open,
    OpenToBorrowers,
    /// Whether or not there is room for them.
    Hopeful,
}

impl Scheduler {
    /// The next container, or the next few that must go together; nothing if none can be granted. The
    /// caller pulls grants only as fast as it can make pods, so a queue that arrives late never stands
    /// behind a backlog of decisions.
    pub fn grant(&mut self, now: Millis) -> Vec<Grant> {
        loop {
            let grants = self.grant_to_anyone(now);
            if !self.keep_placeholders(&grants) {
                return grants;
            }
        }
    }

    fn grant_to_anyone(&mut self, now: Millis) -> Vec<Grant> {
        self.catch_up(now);
        let granted =
            self.serve_earmarks().or_else(|| self.serve_booked()).or_else(|| self.grant_in_turn(now));
        granted
            .or_else(|| self.relent_everywhere().then(|| self.grant_in_turn(now))?)
            .or_else(|| self.grant_held_room())
            .unwrap_or_default()
    }

    /// When [`Self::grant`] may next succeed although nothing else has changed.
    pub fn next_deadline(&self) -> Option<Millis> {
        self.alarms.first().map(|(at, _)| *at)
    }

    fn grant_in_turn(&mut self, now: Millis) -> Option<Vec<Grant>> {
        let count = self.partitions.len();
        for among in [Among::Open, Among::OpenToBorrowers] {
            // Partitions take turns, so that a busy one cannot keep the others waiting.
            for _ in 0..count {
                self.last_partition = (self.last_partition + 1) % count;
                if let Some(grants) = self.grant_in(self.last_partition, among, now) {
                    self.count_overtaking(self.last_partition, grants.len());
                    return Some(grants);
                }
            }
        }
        None
    }

    /// A master limit grows as other queues shrink, and what a gang needs can change unannounced. That is
    /// looked into only when there is room to spare.
    fn relent_everywhere(&mut self) -> bool {
        let mut any = false;
        for partition in self.partitions.iter_mut().filter(|partition| partition.has_loosened) {
            partition.has_loosened = false;
            for leaf in std::mem::take(&mut partition.restrained_by_others) {
                partition.relent(&self.queues, leaf);
                any = true;
            }
        }
        any
    }

    fn grant_in(&mut self, id: PartitionId, among: Among, now: Millis) -> Option<Vec<Grant>> {
        loop {
            self.apply_changes();
            let (ask, shape) = self.next_in_line(id, among)?;
            if self.asks[ask].together > 0 {
                if self.gives_way(id, ask, shape) {
                    continue;
                }
                if let Some(grants) = self.with_own_room(ask, |scheduler| scheduler.grant_gang(ask)) {
                    return Some(grants);
                }
                for (member, _) in self.members(ask) {
                    self.asks[member].has_failed = true;
                    self.watch_neighbours(member);
                }
                self.partitions[id].open.remove(shape);
                continue;
            }
            let placement = self.place(ask, shape, Patience::Until(now));
            if matches!(placement, Placement::Declined(_)) {
                self.watch_neighbours(ask);
            }
            match placement {
                Placement::On { .. } if self.gives_way(id, ask, shape) => {}
                Placement::On { node, preferred } => {
                    self.use_up_earmark(ask, node);
                    return Some(vec![self.commit(ask, node, preferred)]);
                }
                Placement::Declined(Objection::LocalityWait(until)) => {
                    self.asks[ask].waiting_since.get_or_insert(now);
                    self.alarms.insert((until, ask));
                    self.decline(ask, shape);
                }
                Placement::Declined(Objection::Neighbours) => self.decline(ask, shape),
                // Only an ask with a shape of its own has any other objection.
                Placement::Full | Placement::Declined(_) => self.partitions[id].shapes(among).remove(shape),
            }
        }
    }

    /// The first ask in order whose limits allow it another container.
    pub(super) fn next_in_line(&mut self, id: PartitionId, among: Among) -> Option<(AskId, ShapeId)> {
        loop {
            self.eligible.clone_from(self.partitions[id].shapes(among));
            let queue = self.partitions[id].next_leaf(&self.queues, &mut self.eligible)?;
            let (leaf, heads) = (self.leaf(id, queue), &self.partitions[id].accounts[&queue].turn.heads);
            let first =
                heads.iter().filter(|(_, shape)| self.eligible.contains(*shape)).find(|(place, shape)| {
                    leaf.as_ref()
                        .is_none_or(|leaf| leaf.restraint(&place.user, &self.shapes[*shape].key).is_none())
                });
            let Some((ask, shape)) = first.map(|(place, shape)| (place.ask, *shape)) else {
                let mut waiting = heads.iter().map(|(_, shape)| &self.shapes[*shape].key);
                if waiting.any(|shape| shape.is_master || shape.owner.is_some()) {
                    self.partitions[id].restrained_by_others.insert(queue);
                }
                self.partitions[id].restrain(&self.queues, queue, &self.eligible);
                continue;
            };
            let need = self.need(ask, id);
            let Some((full, ..)) = self.partitions[id].limit_passed(&self.queues, queue, &need) else {
                return Some((ask, shape));
            };
            let holds = self.partitions[id].could_ever_let_in(&self.queues, queue, &need)
                && self.could_ever_hold(shape);
            self.partitions[id].cap(
                &self.queues,
                full,
                Cap { shape, need, kind: if holds { CapKind::Holding } else { CapKind::Hopeless } },
            );
        }
    }

    pub(super) fn commit(&mut self, id: AskId, node: NodeId, preferred: bool) -> Grant {
        let charge = self.occupy(id, node);
        if let Some(pod) =
            self.asks[id].spec.constraints.clone().filter(|_| !self.surroundings.sensitive.is_empty())
        {
            self.stir(&pod);
        }
        if preferred {
            self.asks[id].waiting_since = None;
        }
        self.set_wanted(id, self.asks[id].wanted - 1);
        // A count that this grant used up may have been all that it was waiting for elsewhere.
        self.wake(id);
        Grant { ask: id, node: self.nodes[node].name.clone(), charge }
    }

    /// Charges one of the ask's containers and counts its place.
    pub(super) fn occupy(&mut self, id: AskId, node: NodeId) -> ChargeId {
        let ask = &mut self.asks[id];
        ask.placed.add(&ask.spec.locality, &self.nodes[node].name, Some(&self.nodes[node].rack));
        let (request, tenancy, constraints) =
            (ask.spec.request.clone(), ask.tenancy(), ask.spec.constraints.clone());
        self.charge_on(node, request, Some(tenancy), constraints)
    }

    /// Brings back into line whatever the changes since the last call may have unblocked.
    pub fn catch_up(&mut self, now: Millis) {
        self.apply_changes();
        while let Some(&(_, ask)) = self.alarms.first().filter(|(at, _)| *at <= now) {
            self.alarms.pop_first();
            self.wake(ask);
        }
    }

    pub(super) fn apply_changes(&mut self) {
        self.settle_placeholders();
        self.refresh_entitlements();
        self.sum_taken_back();
        let mut woken: Vec<AskId> = std::mem::take(&mut self.surroundings.stirred);
        if std::mem::take(&mut self.nodes_changed) {
            woken.extend(
                self.shapes.iter().flat_map(|(_, shape)| shape.declined.iter().chain(&shape.key.owner)),
            );
            self.rebase_fair_shares();
        }
        if std::mem::take(&mut self.has_loosened) {
            woken.extend(&self.gangs);
            self.due.extend(self.earmarks.keys());
        }
        woken.into_iter().for_each(|ask| self.wake(ask));
        self.open_freed_shapes();
    }

    fn refresh_entitlements(&mut self) {
        if !self.partitions.iter().any(|partition| partition.stale) {
            return;
        }
        for id in 0..self.partitions.len() {
            if !self.partitions[id].stale {
                continue;
            }
            self.partitions[id].work_out_entitlements(&self.queues);
            self.entitle_booked(id);
            let partition = &mut self.partitions[id];
            for queue in partition.accounts.keys().copied().collect::<Vec<QueueId>>() {
                partition.lift_caps(&self.queues, queue, |_, _| true);
                partition.relent(&self.queues, queue);
                partition.rerank(&self.queues, queue);
            }
        }
        self.has_loosened = true;
        self.renew_hope();
    }

    fn open_freed_shapes(&mut self) {
        let mut woken: Vec<AskId> = Vec::new();
        while let Some(id) = self.freed.pop() {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            node.freed = false;
            for &shape_id in node.pools.iter().flat_map(|&pool| &self.pools[pool].shapes) {
                let shape = &self.shapes[shape_id];
                let pinned = shape
                    .key
                    .owner
                    .map(|ask| &self.asks[ask].spec.locality)
                    .filter(|locality| locality.relax == Reach::Node);
                if shape.key.request.fits_in(&node.free)
                    && pinned.is_none_or(|locality| locality.nodes.contains_key(&node.name))
                {
                    self.partitions[shape.partition].shapes(shape.key.open_among()).insert(shape_id);
                    woken.extend(&shape.declined);
                }
            }
        }
        woken.into_iter().for_each(|ask| self.wake(ask));
    }
}
