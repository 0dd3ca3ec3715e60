//! Settings that apply to the whole cluster.

use std::collections::BTreeMap;

use super::filter::Labels;
use crate::scheduler::ids::{Millis, Name};
use crate::scheduler::resources::{Limits, Resource, Resources};

/// The partition of nodes that have no partition label.
pub const DEFAULT_PARTITION: &str = "default";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub node_selector: Labels,
    pub partition_label: Name,
    pub rack_label: Name,
    pub partitions: BTreeMap<Name, PartitionConfig>,
    /// The least that a container is charged.
    pub minimum: Resources,
    /// A blacklist is strict while it holds at most this percentage of the eligible nodes.
    pub blacklist_threshold: u32,
    pub locality_wait: Millis,
    pub preemption: PreemptionConfig,
}

/// All but `is_disabled` are what a queue inherits when no ancestor says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PreemptionConfig {
    pub is_disabled: bool,
    pub gives_up_oversized: bool,
    pub minimum_runtime: Millis,
    pub is_balanced: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartitionConfig {
    /// What the partition can grow to. Maximums are then shares of this.
    pub max_resources: Option<Limits>,
    pub lend_idle: bool,
    pub node_order: NodeOrder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeOrder {
    /// The node with the least room that fits.
    #[default]
    Pack,
    /// The node with the most room.
    Spread,
}

impl Config {
    pub fn is_autoscaled(&self, partition: &str) -> bool {
        self.partitions.get(partition).is_some_and(|own| own.max_resources.is_some())
    }

    /// The request, raised to the minimum. A request for no pod slot is the growth of a container that has
    /// been charged its minimum already.
    pub(crate) fn charged_for(&self, request: &Resources) -> Resources {
        let mut charged = request.clone();
        if request.get(&Resource::Pods) > 0 {
            charged.raise_to(&self.minimum);
        }
        charged
    }
}
