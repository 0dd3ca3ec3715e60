//! Charges: the room that each pod holds on its node and, if it is ours, in its queue.

use super::{ApplicationId, ChargeId, NodeId, QueueId, Resources, Scheduler};

#[derive(Debug)]
pub(super) struct Charge {
    pub node: NodeId,
    pub request: Resources,
    /// `None` for another scheduler's pod.
    pub payer: Option<Payer>,
}

/// A charge keeps its queue when its application is removed, since the pod may take a while to stop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Payer {
    pub application: ApplicationId,
    pub queue: QueueId,
}

impl Scheduler {
    /// Charges a pod that already has a node. What runs is a fact, so no limit is checked.
    pub fn charge(&mut self, node: &str, request: Resources, application: Option<ApplicationId>) -> ChargeId {
        let node = self.node_named(node);
        self.charge_on(node, request, application)
    }

    pub fn release(&mut self, id: ChargeId) {
        let Some(node) = self.charges.get(id).map(|charge| charge.node) else { return };
        self.unbook(id);
        let charges = &mut self.nodes[node].charges;
        if let Some(at) = charges.iter().position(|other| *other == id) {
            charges.swap_remove(at);
        }
        if let Some(payer) = self.charges.remove(id).and_then(|charge| charge.payer) {
            self.queues.let_go(payer.queue);
            if let Some(application) = self.applications.get_mut(payer.application) {
                application.charges -= 1;
            }
        }
        self.note_freed(node);
        self.forget_node_if_unused(node);
    }

    /// Whether `charge` is exactly what [`Self::charge`] would make of these arguments.
    pub fn charge_is(
        &self,
        id: ChargeId,
        node: &str,
        request: &Resources,
        application: Option<ApplicationId>,
    ) -> bool {
        self.charges.get(id).is_some_and(|charge| {
            *self.nodes[charge.node].name == *node
                && charge.request == *request
                && charge.payer.map(|payer| payer.application) == application
        })
    }

    pub(super) fn charge_on(
        &mut self,
        node: NodeId,
        request: Resources,
        application: Option<ApplicationId>,
    ) -> ChargeId {
        let payer = application
            .and_then(|id| Some(Payer { application: id, queue: self.applications.get(id)?.queue }));
        if let Some(payer) = payer {
            self.queues.hold(payer.queue);
            self.applications[payer.application].charges += 1;
        }
        let id = self.charges.insert(Charge { node, request, payer });
        self.nodes[node].charges.push(id);
        self.book(id);
        id
    }

    pub(super) fn move_charges(&mut self, application: ApplicationId, to: QueueId) {
        let own = |(id, charge): (ChargeId, &Charge)| {
            charge.payer.filter(|payer| payer.application == application).map(|payer| (id, payer.queue))
        };
        for (id, from) in self.charges.iter().filter_map(own).collect::<Vec<_>>() {
            self.unbook(id);
            self.queues.hold(to);
            self.charges[id].payer = Some(Payer { application, queue: to });
            self.queues.let_go(from);
            self.book(id);
        }
    }

    pub(super) fn book(&mut self, id: ChargeId) {
        self.post(id, true);
    }

    pub(super) fn unbook(&mut self, id: ChargeId) {
        self.post(id, false);
    }

    fn post(&mut self, id: ChargeId, taken: bool) {
        let apply = |books: &mut Resources, amount: &Resources, add: bool| {
            if add { *books += amount } else { *books -= amount }
        };
        let charge = &self.charges[id];
        let node = &mut self.nodes[charge.node];
        let partition = &mut self.partitions[node.partition];
        if let Some(payer) = charge.payer {
            let amount = self.config.charged_for(&charge.request);
            apply(&mut node.free, &amount, !taken);
            for queue in self.queues.upward(payer.queue) {
                apply(&mut partition.account(queue).used, &amount, taken);
                if !taken {
                    partition.uncap(&self.queues, queue, |shape| &self.shapes[shape].key.request);
                }
                partition.rerank(&self.queues, queue);
            }
        } else {
            apply(&mut node.free, &charge.request, !taken);
            partition.remove_node(node);
            apply(&mut node.foreign, &charge.request, taken);
            partition.add_node(node);
        }
        for &pool in &node.pools {
            self.pools[pool].room_changed(charge.node);
        }
        self.version += 1;
    }
}
