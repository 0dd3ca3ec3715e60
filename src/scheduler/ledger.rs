//! Charges: the room that each pod holds on its node and, if it is ours, in its queue.

use std::sync::Arc;

use super::turns::CapKind;
use super::{ApplicationId, ChargeId, Name, NodeId, PodConstraints, QueueId, Resources, Scheduler};

/// Whose pod a charge is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChargeOwner {
    pub application: ApplicationId,
    pub is_master: bool,
}

#[derive(Debug)]
pub(super) struct Charge {
    pub node: NodeId,
    pub request: Resources,
    /// `None` for another scheduler's pod.
    pub payer: Option<Payer>,
    pub constraints: Option<Arc<PodConstraints>>,
    /// It is off the books while a preemption is tried.
    pub is_booked: bool,
}

/// A charge keeps its queue when its application is removed, since the pod may take a while to stop.
#[derive(Clone, Debug)]
pub(super) struct Payer {
    pub application: ApplicationId,
    pub is_master: bool,
    pub queue: QueueId,
    pub user: Name,
}

impl Scheduler {
    /// Charges a pod that already has a node. What runs is a fact, so no limit is checked.
    pub fn charge(&mut self, node: &str, request: Resources, tenancy: Option<ChargeOwner>) -> ChargeId {
        let node = self.node_named(node);
        self.charge_on(node, request, tenancy, None)
    }

    pub fn release(&mut self, id: ChargeId) {
        let Some(Charge { node, payer, constraints, .. }) = self.erase(id) else { return };
        constraints.iter().for_each(|pod| self.stir(pod));
        let partition = &mut self.partitions[self.nodes[node].partition];
        (partition.has_loosened, self.has_loosened) = (true, true);
        if let Some(hold) = partition.hold.as_mut().filter(|_| self.nodes[node].earmarks > 0) {
            hold.overtaken = 0;
        }
        if payer.is_some_and(|payer| payer.is_master) {
            self.renew_hope();
        }
        self.note_freed(node);
        self.forget_node_if_unused(node);
    }

    /// Takes back a charge as if it had never been made, so that nothing is woken.
    pub(super) fn erase(&mut self, id: ChargeId) -> Option<Charge> {
        let node = self.charges.get(id)?.node;
        self.unbook(id);
        let charges = &mut self.nodes[node].charges;
        if let Some(at) = charges.iter().rposition(|other| *other == id) {
            charges.swap_remove(at);
        }
        let charge = self.charges.remove(id)?;
        charge.payer.iter().for_each(|payer| self.queues.let_go(payer.queue));
        Some(charge)
    }

    /// Whether `charge` is exactly what [`Self::charge`] would make of these arguments.
    pub fn charge_is(
        &self,
        id: ChargeId,
        node: &str,
        request: &Resources,
        tenancy: Option<ChargeOwner>,
    ) -> bool {
        let due = tenancy.map(|tenancy| tenancy.application);
        self.charges.get(id).is_some_and(|charge| {
            let payer = charge.payer.as_ref().map(|payer| payer.application);
            *self.nodes[charge.node].name == *node
                && charge.request == *request
                && (payer == due
                    || (payer.is_none() && due.is_some_and(|id| !self.applications.contains_key(id))))
        })
    }

    pub(super) fn charge_on(
        &mut self,
        node: NodeId,
        request: Resources,
        tenancy: Option<ChargeOwner>,
        constraints: Option<Arc<PodConstraints>>,
    ) -> ChargeId {
        let payer = tenancy.and_then(|ChargeOwner { application, is_master }| {
            let known = self.applications.get(application)?;
            Some(Payer { application, is_master, queue: known.queue, user: known.spec.user.clone() })
        });
        payer.iter().for_each(|payer| self.queues.hold(payer.queue));
        let id = self.charges.insert(Charge { node, request, payer, constraints, is_booked: false });
        self.nodes[node].charges.push(id);
        self.book(id);
        id
    }

    pub(super) fn move_charges(&mut self, application: ApplicationId, to: QueueId) {
        let is_own =
            |charge: &Charge| charge.payer.as_ref().is_some_and(|payer| payer.application == application);
        for id in self
            .charges
            .iter()
            .filter(|(_, charge)| is_own(charge))
            .map(|(id, _)| id)
            .collect::<Vec<ChargeId>>()
        {
            self.unbook(id);
            self.queues.hold(to);
            if let Some(payer) = &mut self.charges[id].payer {
                self.queues.let_go(std::mem::replace(&mut payer.queue, to));
            }
            self.book(id);
        }
        self.has_loosened = true;
    }

    pub(super) fn book(&mut self, id: ChargeId) {
        self.post(id, true);
    }

    pub(super) fn unbook(&mut self, id: ChargeId) {
        self.post(id, false);
    }

    fn post(&mut self, id: ChargeId, taken: bool) {
        self.post_resident(id, taken);
        let charge = &self.charges[id];
        let node = &mut self.nodes[charge.node];
        let partition = &mut self.partitions[node.partition];
        node.pools.iter().for_each(|&pool| self.pools[pool].room_changed(charge.node));
        self.version += u64::from(!self.is_trial);
        let Some(payer) = &charge.payer else {
            node.free.adjust(&charge.request, !taken);
            partition.remove_node(node);
            node.foreign.adjust(&charge.request, taken);
            return partition.add_node(node);
        };
        let amount = self.config.charged_for(&charge.request);
        node.free.adjust(&amount, !taken);
        if payer.is_master {
            node.masters.adjust(&amount, taken);
        }
        if !node.is_counted() {
            partition.stranded.adjust(&amount, taken);
        }
        partition.account(payer.queue).post_to_user(payer, &amount, taken);
        for queue in self.queues.upward(payer.queue) {
            partition.account(queue).post(payer, &amount, taken);
            if self.is_trial {
                continue;
            }
            if payer.is_master {
                // Whether a container could ever get in depends on what the masters leave.
                partition.lift_caps(&self.queues, queue, |_, cap| taken == (cap.kind != CapKind::Hopeless));
            }
            if !taken {
                partition.lift_caps(&self.queues, queue, |account, cap| {
                    account.limit_passed_by(&cap.need).is_none()
                });
            }
            partition.rerank(&self.queues, queue);
        }
        if !self.is_trial {
            partition.relent(&self.queues, payer.queue);
        }
        let application = payer.application;
        if let Some(known) = self.applications.get_mut(application) {
            known.used.adjust(&amount, taken);
            if !self.is_trial {
                self.restand(application);
            }
        }
    }
}
