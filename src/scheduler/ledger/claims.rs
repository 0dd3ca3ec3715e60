//! Keeps each charge's request in step with the devices that its pod's claims hold.

use super::Ledger;
use crate::scheduler::devices::{DeviceCheck, Devices, GrantedClaim, StoredAllocation};
use crate::scheduler::ids::{ChargeId, Name, QueueId};
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{DeviceUse, PodConstraints};

/// Charges, each with the request that it should have and does not.
pub type Repricing = Vec<(ChargeId, Resources)>;

impl Ledger {
    pub fn devices(&self) -> &Devices {
        &self.devices
    }

    /// Takes in what a claim's status says.
    pub fn store_allocation(&mut self, claim: &Name, stored: Option<StoredAllocation>) -> Repricing {
        let charges = self.devices.store(claim, stored);
        self.repricing(charges)
    }

    pub fn assume_allocation(&mut self, claim: &Name, granted: &GrantedClaim) {
        self.devices.assume(claim, granted);
    }

    pub fn forget_assumed_allocations(&mut self, claim: &str) {
        self.devices.forget_assumed(claim);
    }

    /// Has the devices of pods that have ended count as free, or ceases to. Kubernetes takes a moment to free them.
    pub fn set_foresees_releases(&mut self, foresees: bool) {
        self.devices.set_foresees_releases(foresees);
    }

    /// Whether a trial has given the charge devices whose pods have ended, and which Kubernetes has yet to free.
    pub fn awaits_devices(&self, id: ChargeId) -> bool {
        let want = self.charges[id].constraints.as_deref().and_then(PodConstraints::wanted_devices);
        want.is_some_and(|want| {
            self.devices.awaits_release(&self.devices.chosen_for(id), &want.needs.inventory)
        })
    }

    /// Hands the shared claims that a lifted charge pays for to their other pods.
    pub fn unlink_devices(&mut self, id: ChargeId) -> Repricing {
        let others = self.devices.unlink(id);
        self.repricing(others)
    }

    /// For a charge that is lifted.
    pub fn set_request(&mut self, id: ChargeId, request: Resources) {
        debug_assert!(!self.charges[id].is_applied);
        self.charges[id].request = request;
    }

    /// What the charge's pod requests itself, without its claims.
    pub fn own_request(&self, id: ChargeId) -> &Resources {
        self.devices.base_of(id).unwrap_or(&self.charges[id].request)
    }

    pub(super) fn device_check<'a>(
        &'a self,
        pod: Option<&'a PodConstraints>,
        request: &'a Resources,
        leaf: Option<QueueId>,
    ) -> Option<DeviceCheck<'a>> {
        let check =
            DeviceCheck::new(pod?.wanted_devices()?, &self.devices, &self.charges, self.nodes.meter());
        Some(match leaf {
            Some(leaf) => check.paid_by(request, &self.quota, leaf),
            None => check,
        })
    }

    /// For a new charge that has yet to be applied. A trial may place a pod where it finds no devices.
    pub(super) fn allocate_devices(&mut self, id: ChargeId) {
        let charge = &self.charges[id];
        let Some(pod) = charge.constraints.clone().filter(|pod| pod.devices.is_some()) else { return };
        let (node, leaf) = (&self.nodes[charge.node], charge.payer.as_ref().map(|payer| payer.queue));
        let found =
            self.device_check(Some(&pod), &charge.request, leaf).and_then(|check| check.find(node, &[]));
        if let Some((want, found)) = pod.wanted_devices().zip(found) {
            self.devices.grant(id, want, found.chosen);
            self.repricing(vec![id]).into_iter().for_each(|(id, request)| self.set_request(id, request));
        }
    }

    pub(super) fn link_devices(&mut self, id: ChargeId, pod: &PodConstraints) -> Repricing {
        let base = self.own_request(id).clone();
        let mut charges = self.devices.unlink(id);
        if let Some(DeviceUse::Held(uid)) = pod.devices.as_deref() {
            charges.extend(self.devices.link(id, uid, base));
            charges.push(id);
            return self.repricing(charges);
        }
        let own = (self.charges[id].request != base).then_some((id, base));
        self.repricing(charges).into_iter().chain(own).collect()
    }

    fn repricing(&self, charges: Vec<ChargeId>) -> Repricing {
        let due = charges.into_iter().filter_map(|id| {
            let charge = &self.charges[id];
            let request = self.devices.request_of(id, self.nodes[charge.node].spec.as_ref())?;
            (request != charge.request).then_some((id, request))
        });
        due.collect()
    }
}
