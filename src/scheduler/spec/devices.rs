//! The devices that drivers publish, and the parts of them that claims hold.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::filter::{Taint, Term};
use crate::scheduler::ids::Name;
use crate::scheduler::resources::{Resource, Resources, WHOLE_DEVICE};

/// An amount of a device's capacity or of a counter, in thousandths.
pub type DeviceAmount = u128;

/// Every device that can be allocated. It is replaced whole when anything about one changes.
#[derive(Debug, Default)]
pub struct Inventory {
    /// In the order in which they are tried.
    pub devices: Vec<Device>,
    pub by_id: FxHashMap<Name, usize>,
    pub counters: Vec<SharedCounter>,
    /// Whether several nodes reach any of the devices.
    pub has_remote: bool,
    /// The nodes that reach any pool.
    pub nodes: FxHashMap<Name, ReachableDevices>,
}

#[derive(Debug, Default)]
pub struct ReachableDevices {
    pub ranges: Vec<Range<usize>>,
    /// Whether the node also reaches a pool that cannot be used, so that nobody knows what all its devices are.
    pub has_unusable_pool: bool,
}

#[derive(Debug)]
pub struct Device {
    /// `driver/pool/name`.
    pub id: Name,
    pub traits: Arc<DeviceTraits>,
    /// Numbers the traits. Devices that have the same are alike to every selector.
    pub profile: usize,
    /// What it takes of each counter while it is allocated.
    pub counters: Vec<(usize, DeviceAmount)>,
    pub taints: Vec<Taint>,
    pub reach: DeviceReach,
}

/// Where the pods of a claim may run once it has the device.
#[derive(Clone, Debug, PartialEq)]
pub enum DeviceReach {
    /// Only on the node for which it was allocated.
    OneNode,
    Nodes(Arc<Term>),
    Anywhere,
}

/// All that a selector sees of a device.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceTraits {
    pub driver: Name,
    /// With their names, as `domain/name`. There are at most 32, and a map would take several times the memory.
    pub attributes: Box<[(Name, Attribute)]>,
    pub capacities: BTreeMap<Name, DeviceCapacity>,
    /// Whether several claims may each have a share of its capacities.
    pub is_shareable: bool,
}

impl DeviceTraits {
    pub fn attribute(&self, name: &Name) -> Option<&Attribute> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Int(i64),
    Bool(bool),
    Text(Name),
    Version(Name),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DeviceCapacity {
    pub total: DeviceAmount,
    /// What a request takes that names no amount.
    pub default: DeviceAmount,
    pub sizes: ShareSizes,
}

/// The sizes to which a share is rounded up.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum ShareSizes {
    Any,
    Range { min: DeviceAmount, step: DeviceAmount, max: DeviceAmount },
    Values(Vec<DeviceAmount>),
}

/// Something that several devices draw on, as the partitions of a GPU do on its memory.
#[derive(Debug)]
pub struct SharedCounter {
    pub total: DeviceAmount,
    /// Each device that draws on it, and how much.
    pub users: Vec<(usize, DeviceAmount)>,
}

/// The devices that one claim holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceAllocation {
    pub picks: Vec<DevicePick>,
    /// A node must match one of the terms. `None` is anywhere.
    pub reach: Option<Vec<Term>>,
    /// What the devices count as in a queue.
    pub amounts: Resources,
    /// Whether the claim delivers devices that its pod requests as resources, so that `amounts` stands in for those.
    pub is_extended: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DevicePick {
    /// `request`, or `request/alternative`.
    pub request: Name,
    pub device: Name,
    /// `None` for the whole device.
    pub share: Option<BTreeMap<Name, DeviceAmount>>,
    /// Admin access keeps nobody else from the device.
    pub is_admin: bool,
}

/// The resources that the devices of a class count as.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassResources {
    pub own: Resource,
    pub extended: Option<Resource>,
}

/// By device, how many of its class's smallest partitions it is as large as, where that is more than one.
#[derive(Debug, Default)]
pub struct DeviceWeights(pub FxHashMap<Name, u32>);

impl DeviceWeights {
    pub fn of(&self, device: &str) -> u32 {
        self.0.get(device).copied().unwrap_or(1)
    }
}

/// The part of what a node can allocate that is the devices of classes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceCounts {
    pub reachable: Resources,
    /// Those that several nodes reach, and that another adds to the partition's total.
    pub counted_elsewhere: Resources,
}

impl Inventory {
    /// The device, and those that draw on the same counters.
    pub fn rivals_of<'a>(&'a self, device: &'a Device) -> impl Iterator<Item = &'a Device> {
        let users = device.counters.iter().flat_map(|(counter, _)| &self.counters[*counter].users);
        users.map(|(user, _)| &self.devices[*user]).chain([device])
    }

    /// Nothing if the pick's device is no longer published.
    pub fn rivals_of_pick(&self, pick: &DevicePick) -> impl Iterator<Item = &Device> {
        self.device(&pick.device).into_iter().flat_map(|device| self.rivals_of(device))
    }

    pub fn device(&self, id: &str) -> Option<&Device> {
        self.by_id.get(id).map(|at| &self.devices[*at])
    }

    pub fn reached_from(&self, node: &str) -> impl Iterator<Item = &Device> + Clone {
        let ranges = self.nodes.get(node).into_iter().flat_map(|own| &own.ranges);
        ranges.flat_map(|range| &self.devices[range.clone()])
    }
}

impl DeviceTraits {
    /// What a request for these amounts takes of each capacity. `None` if the device could never give it.
    pub fn share_for(&self, asked: &BTreeMap<Name, DeviceAmount>) -> Option<BTreeMap<Name, DeviceAmount>> {
        if !asked.keys().all(|name| self.capacities.contains_key(name)) {
            return None;
        }
        let taken = self.capacities.iter().map(|(name, capacity)| {
            let amount =
                asked.get(name).map_or(Some(capacity.default), |own| capacity.sizes.round_up(*own))?;
            (amount <= capacity.total).then(|| (name.clone(), amount))
        });
        taken.collect()
    }

    /// How much of the device a share is: the mean over its capacities, so that all its shares make one at most.
    pub fn fraction(&self, share: &BTreeMap<Name, DeviceAmount>) -> i64 {
        let parts = self.capacities.iter().map(|(name, capacity)| {
            let amount = share.get(name).map_or(0, |amount| capacity.total.min(*amount));
            amount.saturating_mul(WHOLE_DEVICE as DeviceAmount) / capacity.total.max(1)
        });
        (parts.sum::<DeviceAmount>() / self.capacities.len().max(1) as DeviceAmount) as i64
    }
}

impl ShareSizes {
    fn round_up(&self, asked: DeviceAmount) -> Option<DeviceAmount> {
        match self {
            Self::Any => Some(asked),
            Self::Range { min, step, max } => {
                let steps = asked.saturating_sub(*min).div_ceil(*step);
                Some(min.saturating_add(steps.saturating_mul(*step))).filter(|amount| amount <= max)
            }
            Self::Values(values) => values.iter().copied().find(|value| *value >= asked),
        }
    }
}

impl ClassResources {
    /// What so many thousandths of one device count as. An extended resource comes only in whole units.
    pub fn amount_of(&self, fraction: i64) -> Resources {
        Resources::from_iter([match &self.extended {
            Some(extended) if fraction == WHOLE_DEVICE => (extended.clone(), 1),
            _ => (self.own.clone(), fraction),
        }])
    }
}
