//! How much a node's idle devices are worth. A container that takes the last cpu beside a GPU strands it, so
//! each goes first to the nodes that have least of the devices that it does not ask for.

use super::node::Node;
use crate::scheduler::ids::Name;
use crate::scheduler::resources::{Resource, Resources};

/// Nodes whose idle devices are worth about the same are in one tier. The lowest is used first.
pub type Tier = u64;

/// What the cluster's whole supply of one device is worth.
const WHOLE_SUPPLY: u64 = 1 << 52;
/// A tier keeps this many bits of a worth, so that devices which are counted in thousands make few tiers.
const SIGNIFICANT_BITS: u32 = 5;

#[derive(Debug, Default)]
pub struct Scarcity {
    allocatable: Resources,
    /// What one of each device is worth. It is a power of two, so that it seldom changes as nodes come and go.
    worths: Vec<(Name, u64)>,
}

impl Scarcity {
    /// Whether any node has the resource.
    pub fn is_offered(&self, resource: &Resource) -> bool {
        self.allocatable.get(resource) > 0
    }

    pub fn remove_node(&mut self, allocatable: &Resources) {
        self.allocatable -= allocatable;
    }

    /// Returns whether the worth of any device has changed.
    pub fn add_node(&mut self, allocatable: &Resources) -> bool {
        self.allocatable += allocatable;
        let worth = |(name, all): (&Name, i64)| Some((name.clone(), WHOLE_SUPPLY >> all.checked_ilog2()?));
        let worths = self.allocatable.devices().filter_map(worth).collect();
        std::mem::replace(&mut self.worths, worths) != self.worths
    }

    /// The node's tier for a container that asks for `wanted`.
    pub fn tier(&self, node: &Node, wanted: &Resource) -> Tier {
        let unwanted = self.worths.iter().filter(|(name, _)| **name != *wanted.name());
        let worth = unwanted.fold(0, |sum: u64, (name, each)| {
            sum.saturating_add(each.saturating_mul(node.free.extended_amount(name).max(0).unsigned_abs()))
        });
        let dropped = (u64::BITS - worth.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
        worth >> dropped << dropped
    }
}
