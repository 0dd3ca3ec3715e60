//! The scheduling loop: take the next ask in line, check its limits, find it a node.

use super::placement::{Objection, Placement};
use super::{AskId, ChargeId, Millis, Name, NodeId, PartitionId, QueueId, Reach, Scheduler, ShapeId};

/// One container given a node. It is already charged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub ask: AskId,
    pub node: Name,
    pub charge: ChargeId,
}

impl Scheduler {
    /// Grants one container, if any can be. The caller pulls grants only as fast as it can make
    /// pods, so a queue that arrives late never stands behind a backlog of decisions.
    pub fn grant(&mut self, now: Millis) -> Option<Grant> {
        self.catch_up(now);
        let count = self.partitions.len();
        for borrowing in [false, true] {
            // Partitions take turns, so that a busy one cannot keep the others waiting.
            for _ in 0..count {
                self.last_partition = (self.last_partition + 1) % count;
                if let Some(grant) = self.grant_in(self.last_partition, borrowing, now) {
                    return Some(grant);
                }
            }
        }
        None
    }

    /// When [`Self::grant`] may next succeed although nothing else has changed.
    pub fn next_deadline(&self) -> Option<Millis> {
        self.alarms.first().map(|(at, _)| *at)
    }

    fn grant_in(&mut self, id: PartitionId, borrowing: bool, now: Millis) -> Option<Grant> {
        loop {
            let partition = &mut self.partitions[id];
            self.eligible.clone_from(partition.open_shapes(borrowing));
            let (ask, shape) = partition.next_in_line(&self.queues, &mut self.eligible)?;
            let leaf = self.applications[self.asks[ask].application].queue;
            if let Some((queue, ..)) =
                partition.limit_passed(&self.queues, leaf, &self.shapes[shape].key.request)
            {
                partition.cap(&self.queues, queue, shape);
                continue;
            }
            match self.place(ask, shape, now) {
                Placement::On { node, preferred } => return Some(self.commit(ask, node, preferred)),
                Placement::Full => self.partitions[id].open_shapes(borrowing).remove(shape),
                Placement::Declined(objection) => self.step_aside(ask, shape, objection, now),
            }
        }
    }

    fn commit(&mut self, id: AskId, node: NodeId, preferred: bool) -> Grant {
        let (ask, name) = (&mut self.asks[id], self.nodes[node].name.clone());
        ask.placed.add(&ask.spec.locality, &name, Some(&self.nodes[node].rack));
        if preferred {
            ask.waiting_since = None;
        }
        let (request, application, wanted) = (ask.spec.request.clone(), ask.application, ask.wanted);
        self.set_wanted(id, wanted - 1);
        // A count that this grant used up may have been all that it was waiting for elsewhere.
        self.wake(id);
        Grant { ask: id, node: name, charge: self.charge_on(node, request, Some(application)) }
    }

    fn step_aside(&mut self, ask: AskId, shape: ShapeId, objection: Objection, now: Millis) {
        if let Objection::LocalityWait(until) = objection {
            self.asks[ask].waiting_since.get_or_insert(now);
            self.alarms.insert((until, ask));
        }
        self.decline(ask, shape);
    }

    /// Brings back into line whatever the changes since the last call may have unblocked.
    pub(super) fn catch_up(&mut self, now: Millis) {
        self.refresh_entitlements();
        let mut woken: Vec<AskId> = Vec::new();
        while let Some(&(_, ask)) = self.alarms.first().filter(|(at, _)| *at <= now) {
            self.alarms.pop_first();
            woken.push(ask);
        }
        if std::mem::take(&mut self.nodes_changed) {
            woken.extend(self.shapes.iter().flat_map(|(_, shape)| &shape.declined));
        }
        while let Some(node) = self.freed.pop() {
            self.open_shapes_that_fit(node, &mut woken);
        }
        woken.into_iter().for_each(|ask| self.wake(ask));
    }

    pub(super) fn refresh_entitlements(&mut self) {
        for partition in self.partitions.iter_mut().filter(|partition| partition.stale) {
            partition.work_out_entitlements(&self.queues);
            for queue in partition.accounts.keys().copied().collect::<Vec<QueueId>>() {
                partition.uncap(&self.queues, queue, |shape| &self.shapes[shape].key.request);
                partition.rerank(&self.queues, queue);
            }
        }
    }

    fn open_shapes_that_fit(&mut self, id: NodeId, woken: &mut Vec<AskId>) {
        let Some(node) = self.nodes.get_mut(id) else { return };
        node.freed = false;
        for &shape_id in node.pools.iter().flat_map(|&pool| &self.pools[pool].shapes) {
            let shape = &self.shapes[shape_id];
            if shape.key.request.fits_in(&node.free) {
                self.partitions[shape.partition].open_shapes(shape.key.borrowing).insert(shape_id);
                woken.extend(shape.declined.iter().filter(|&&ask| {
                    let locality = &self.asks[ask].spec.locality;
                    locality.relax != Reach::Node || locality.nodes.contains_key(&node.name)
                }));
            }
        }
    }
}
