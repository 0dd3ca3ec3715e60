//! From slices to the scheduler's inventory. Only a pool that is whole and consistent, in its newest generation, is used.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::catalogue::Catalogue;
use super::slices::{BindingConditions, Counters, DeviceSlice, NodeAccess, SliceDevice};
use crate::model::{Reason, ReasonCode};
use crate::scheduler::{Device, DeviceAmount, DeviceReach, Inventory, Name, NodeSpec, SharedCounter};

/// All of a counter set, where a device's part of one is measured.
pub const WHOLE_SET: DeviceAmount = 1 << 32;

#[derive(Debug, Default)]
pub struct DevicePools {
    pub inventory: Inventory,
    /// By device, its first counter set's first counter, and its mean part of that set.
    pub partitions: FxHashMap<Name, (usize, DeviceAmount)>,
    pub bindings: FxHashMap<Name, Arc<BindingConditions>>,
    /// Why each of the other pools cannot be used, with the profiles of the devices that it shows.
    pub unusable: Vec<(Reason, FixedBitSet)>,
}

impl DevicePools {
    pub fn new(catalogue: &Catalogue, nodes: &BTreeMap<&Name, &NodeSpec>) -> Self {
        let mut by_pool = BTreeMap::<&Name, Vec<&DeviceSlice>>::new();
        catalogue.slices.values().for_each(|slice| by_pool.entry(&slice.pool).or_default().push(slice));
        let mut all: Vec<Vec<&DeviceSlice>> = by_pool.into_values().collect();
        for slices in &mut all {
            let newest = slices.iter().map(|slice| slice.generation).max();
            slices.retain(|slice| Some(slice.generation) == newest);
        }
        // Devices that must first be attached are the last resort.
        all.sort_by_key(|slices| devices_of(slices).any(|device| device.binding.is_some()));
        let mut pools = Self::default();
        for slices in all {
            match flaw(&slices) {
                Some(reason) => pools.add_unusable(&slices, reason, nodes),
                None => pools.add(&slices, catalogue, nodes),
            }
        }
        pools
    }

    fn add(&mut self, slices: &[&DeviceSlice], catalogue: &Catalogue, nodes: &BTreeMap<&Name, &NodeSpec>) {
        let mut sets = BTreeMap::<&Name, BTreeMap<&Name, usize>>::new();
        for (set, counters) in slices.iter().flat_map(|slice| &slice.counter_sets) {
            for (name, total) in counters {
                sets.entry(set).or_default().insert(name, self.inventory.counters.len());
                self.inventory.counters.push(SharedCounter { total: *total, users: Vec::new() });
            }
        }
        for slice in slices {
            for run in slice.devices.chunk_by(|one, other| one.access == other.access) {
                let (first, access) =
                    (self.inventory.devices.len(), run[0].access.as_ref().or(slice.access.as_ref()));
                run.iter().for_each(|device| self.add_device(device, access, &sets, catalogue));
                self.inventory.has_remote |= !matches!(access, Some(NodeAccess::One(_)));
                for node in nodes_with(access, nodes) {
                    self.inventory.nodes.entry(node).or_default().ranges.push(first..first + run.len());
                }
            }
        }
    }

    fn add_device(
        &mut self,
        device: &SliceDevice,
        access: Option<&NodeAccess>,
        sets: &BTreeMap<&Name, BTreeMap<&Name, usize>>,
        catalogue: &Catalogue,
    ) {
        let (id, inventory) = (&device.id, &mut self.inventory);
        let drawn = |(set, amounts): &(Name, Counters)| {
            Vec::from_iter(amounts.iter().map(|(name, amount)| (sets[set][name], *amount)))
        };
        if let Some(first) = device.counters.first().filter(|(_, amounts)| !amounts.is_empty()) {
            let parts = drawn(first).into_iter().map(|(counter, amount)| {
                let total = inventory.counters[counter].total;
                amount.min(total).saturating_mul(WHOLE_SET) / total.max(1)
            });
            let (set, sum) = (&sets[&first.0], parts.sum::<DeviceAmount>());
            self.partitions
                .extend(set.values().next().map(|at| (id.clone(), (*at, sum / set.len() as DeviceAmount))));
        }
        let counters: Vec<(usize, DeviceAmount)> = device.counters.iter().flat_map(drawn).collect();
        for (counter, amount) in &counters {
            inventory.counters[*counter].users.push((inventory.devices.len(), *amount));
        }
        let reach = match access.filter(|_| !device.binds_to_node) {
            Some(NodeAccess::All) => DeviceReach::Anywhere,
            Some(NodeAccess::Selected(term)) => DeviceReach::Nodes(term.clone()),
            Some(NodeAccess::One(_)) | None => DeviceReach::OneNode,
        };
        let of_rules = catalogue.rules.values().filter_map(|rule| rule.taint_for(id));
        self.bindings.extend(device.binding.clone().map(|conditions| (id.clone(), conditions)));
        inventory.by_id.insert(id.clone(), inventory.devices.len());
        inventory.devices.push(Device {
            id: id.clone(),
            traits: device.traits.clone(),
            profile: device.profile,
            counters,
            taints: device.taints.iter().cloned().chain(of_rules).collect(),
            reach,
        });
    }

    fn add_unusable(&mut self, slices: &[&DeviceSlice], reason: Reason, nodes: &BTreeMap<&Name, &NodeSpec>) {
        let of_devices = devices_of(slices).map(|device| &device.access);
        for access in slices.iter().map(|slice| &slice.access).chain(of_devices) {
            for node in nodes_with(access.as_ref(), nodes) {
                self.inventory.nodes.entry(node).or_default().has_unusable_pool = true;
            }
        }
        self.unusable.push((reason, devices_of(slices).map(|device| device.profile).collect()));
    }
}

fn devices_of<'a>(slices: &[&'a DeviceSlice]) -> impl Iterator<Item = &'a SliceDevice> {
    slices.iter().flat_map(|slice| &slice.devices)
}

fn nodes_with(access: Option<&NodeAccess>, nodes: &BTreeMap<&Name, &NodeSpec>) -> Vec<Name> {
    let all = nodes.iter().map(|(name, spec)| (Name::clone(name), spec));
    match access {
        None => Vec::new(),
        Some(NodeAccess::One(node)) => vec![node.clone()],
        Some(NodeAccess::All) => all.map(|(name, _)| name).collect(),
        Some(NodeAccess::Selected(term)) => {
            all.filter(|(name, spec)| term.matches(name, &spec.labels)).map(|(name, _)| name).collect()
        }
    }
}

/// Why the pool that has these slices cannot be used.
fn flaw(slices: &[&DeviceSlice]) -> Option<Reason> {
    let DeviceSlice { pool, slice_count, .. } = slices.first()?;
    let incomplete = |what: String| {
        Some(Reason::new(ReasonCode::PoolIncomplete, format!("The device pool {pool} {what}.")))
    };
    if slices.len() != *slice_count {
        return incomplete(format!("has {} of its {slice_count} slices", slices.len()));
    }
    if let Some(field) = slices.iter().find_map(|slice| slice.unsupported) {
        return Some(Reason::new(
            ReasonCode::Unsupported,
            format!("Bobbin cannot honour {field} in the device pool {pool}."),
        ));
    }
    let (mut sets, mut ids) = (BTreeMap::new(), BTreeSet::new());
    for (name, counters) in slices.iter().flat_map(|slice| &slice.counter_sets) {
        if sets.insert(name, counters).is_some() {
            return incomplete(format!("has two counter sets named {name}"));
        }
    }
    for device in devices_of(slices) {
        let is_missing = |(set, amounts): &&(Name, Counters)| {
            sets.get(set).is_none_or(|known| amounts.keys().any(|name| !known.contains_key(name)))
        };
        if !ids.insert(&device.id) {
            return incomplete(format!("lists {} twice", device.id));
        } else if let Some((set, _)) = device.counters.iter().find(is_missing) {
            return incomplete(format!("lacks a counter of the set {set}, which {} draws on", device.id));
        }
    }
    None
}
