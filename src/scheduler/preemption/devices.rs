//! The victims that only device claims call for: pods on other nodes, and pods that must go together to free a claim.

use super::planner::Planner;
use super::victims::{Unit, union};
use crate::scheduler::devices::DeviceCheck;
use crate::scheduler::ids::{ChargeId, NodeId};

/// How many pods on other nodes are weighed for one node.
const REMOTE_WEIGHED: usize = 256;

impl Planner<'_> {
    /// The pods on other nodes that might be taken, and that have devices which the claimant could use from this one.
    pub fn remote_holders(&self, devices: &DeviceCheck, node: NodeId) -> Vec<ChargeId> {
        if !devices.has_remote_devices() {
            return Vec::new();
        }
        let holders = devices.pods_in_the_way(&self.ledger.nodes()[node], &[]).into_iter();
        let mut remote = self.cheapest_first(
            holders.filter(|pod| self.node_of(*pod) != node && self.is_exposed.contains_key(*pod)).collect(),
        );
        remote.truncate(REMOTE_WEIGHED);
        remote
    }

    /// For each of these pods that pays for a shared claim, one unit with its queue's other users of the claim. Taken alone,
    /// those would free nothing that their queue has borrowed.
    pub fn units_with_sharers(&self, pods: impl Iterator<Item = ChargeId>) -> impl Iterator<Item = Unit> {
        pods.filter(|pod| self.is_exposed.contains_key(*pod)).filter_map(|pod| {
            let is_alike = |other: &ChargeId| {
                self.is_exposed.contains_key(*other)
                    && self.payer(*other).queue == self.payer(pod).queue
                    && !self.payer(*other).is_master
            };
            let sharers = self.ledger.devices().sharers_paid_for_by(pod);
            let units: Vec<Unit> = self.units_of(sharers.into_iter().filter(is_alike).chain([pod])).collect();
            (units.len() > 1).then(|| self.unit_of(pod, union(&Vec::from_iter(&units))))
        })
    }
}
