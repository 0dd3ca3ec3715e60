//! The devices on offer at one moment: their classes, and what each node counts of those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::catalogue::Catalogue;
use super::claims::DeviceClaim;
use super::pools::{DevicePools, WHOLE_SET};
use super::requests::requests;
use super::selector::{DeviceSelector, Verdicts};
use super::slices::BindingConditions;
use crate::model::Reason;
use crate::scheduler::{
    ClassResources, Device, DeviceAllocation, DeviceAmount, DeviceCounts, DeviceTraits, DeviceWeights,
    Inventory, Meter, Name, NodeSpec, Resource, Resources, Steps, StoredAllocation, WHOLE_DEVICE,
};

/// What it costs to take stock of one device or node.
const STEPS_EACH: usize = 10;

#[derive(Debug, Default)]
pub struct DeviceStock {
    pub(super) inventory: Arc<Inventory>,
    pub(super) profiles: Vec<Arc<DeviceTraits>>,
    pub(super) edition: u64,
    /// Each node, with only its amounts.
    pub(super) nodes: Vec<(Name, NodeSpec)>,
    pub(super) unusable: Vec<(Reason, FixedBitSet)>,
    classes: BTreeMap<Name, StockedClass>,
    bindings: FxHashMap<Name, Arc<BindingConditions>>,
}

#[derive(Debug)]
pub(super) struct StockedClass {
    pub resources: ClassResources,
    pub weights: Arc<DeviceWeights>,
    /// The error is why a selector does not compile.
    pub members: Result<Verdicts, String>,
    pub config: Vec<Value>,
}

/// Takes stock again and again, and runs a class's selectors only on devices that they have not seen.
#[derive(Debug, Default)]
pub struct Stocktaker {
    edition: u64,
    selectors: BTreeMap<Name, Result<DeviceSelector, String>>,
}

impl Stocktaker {
    /// Each node comes with the partition to whose total it adds, if any.
    pub fn take_stock<'n>(
        &mut self,
        catalogue: &Catalogue,
        nodes: impl Iterator<Item = (&'n Name, &'n NodeSpec, Option<&'n Name>)>,
        meter: &Meter,
    ) -> DeviceStock {
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_by_key(|(name, ..)| *name);
        let pools =
            DevicePools::new(catalogue, &nodes.iter().map(|(name, spec, _)| (*name, *spec)).collect());
        meter.spend(STEPS_EACH * (nodes.len() + pools.inventory.devices.len()));
        let classes = self.classes(catalogue, &pools, meter);
        let mut counted = BTreeSet::new();
        let nodes = nodes.into_iter().map(|(name, spec, partition)| {
            let all: Vec<&Device> = pools.inventory.reached_from(name).collect();
            meter.spend(all.len() * (1 + classes.len()));
            let is_first =
                |device: &&Device| partition.is_none_or(|own| counted.insert((own, device.id.clone())));
            let own: Vec<&Device> = all.iter().copied().filter(is_first).collect();
            let reachable = count(&all, &classes, &pools);
            let elsewhere = (own.len() < all.len()).then(|| reachable.less(&count(&own, &classes, &pools)));
            let amounts = NodeSpec {
                allocatable: spec.allocatable.clone(),
                devices: spec.devices.clone(),
                ..NodeSpec::default()
            };
            (
                name.clone(),
                amounts.with_devices(DeviceCounts {
                    reachable,
                    counted_elsewhere: elsewhere.unwrap_or_default(),
                }),
            )
        });
        DeviceStock {
            nodes: nodes.collect(),
            inventory: pools.inventory.into(),
            profiles: catalogue.profiles.traits.clone(),
            edition: catalogue.profiles.edition,
            unusable: pools.unusable,
            classes,
            bindings: pools.bindings,
        }
    }

    fn classes(
        &mut self,
        catalogue: &Catalogue,
        pools: &DevicePools,
        meter: &Meter,
    ) -> BTreeMap<Name, StockedClass> {
        let is_current = std::mem::replace(&mut self.edition, catalogue.profiles.edition) == self.edition;
        let is_used =
            |source: &Name| catalogue.classes.values().any(|(_, class)| class.selectors.contains(source));
        self.selectors.retain(|source, _| is_current && is_used(source));
        let devices = catalogue.slices.values().flat_map(|slice| &slice.devices);
        let all = Verdicts { passed: devices.map(|device| device.profile).collect(), ..Verdicts::default() };
        let stocked = catalogue.classes.iter().map(|(name, (created, class))| {
            let members = class.selectors.iter().try_fold(all.clone(), |mut members, source| {
                let selector = self
                    .selectors
                    .entry(source.clone())
                    .or_insert_with(|| DeviceSelector::compile(source, meter));
                selector.as_mut().map_err(|error| error.clone())?.narrow(
                    &mut members,
                    &catalogue.profiles.traits,
                    meter,
                    Steps::MAX,
                );
                Ok(members)
            });
            // Of the classes that back one resource, the newest has it, and of those the first by name.
            let is_outranked = catalogue.classes.iter().any(|(other, (made, rival))| {
                rival.extended == class.extended && (made, name) > (created, other)
            });
            let extended = class.extended.clone().filter(|_| !is_outranked);
            // A pod that requests an extended resource says itself how much that is.
            let weighed = members.as_ref().ok().filter(|_| extended.is_none());
            let weights = weighed.map(|members| weigh(members, pools)).unwrap_or_default().into();
            let resources = ClassResources { own: Resource::of_class(name), extended };
            (name.clone(), StockedClass { resources, weights, members, config: class.config.clone() })
        });
        stocked.collect()
    }
}

/// A large partition counts as several small ones. Otherwise a whole GPU would look free beside its partitions, and no room would be held for it.
fn weigh(members: &Verdicts, pools: &DevicePools) -> DeviceWeights {
    let is_member =
        |id: &Name| pools.inventory.device(id).is_some_and(|device| members.passed.contains(device.profile));
    let parts = || pools.partitions.iter().filter(|(id, _)| is_member(id));
    let mut smallest = FxHashMap::<usize, DeviceAmount>::default();
    for (_, (set, part)) in parts() {
        smallest.entry(*set).and_modify(|least| *least = *part.min(least)).or_insert(*part);
    }
    let weights = parts().filter_map(|(id, (set, part))| {
        Some((id.clone(), u32::try_from(part.checked_div(smallest[set])?).ok().filter(|weight| *weight > 1)?))
    });
    DeviceWeights(weights.collect())
}

/// The most that could be allocated of these devices at once, of each class by itself.
fn count(devices: &[&Device], classes: &BTreeMap<Name, StockedClass>, pools: &DevicePools) -> Resources {
    let mut counts = Resources::default();
    for StockedClass { resources, weights, members, .. } in classes.values() {
        let Ok(members) = members else { continue };
        let members = || devices.iter().copied().filter(|device| members.passed.contains(device.profile));
        counts += &resources.amount_of(WHOLE_DEVICE).times(most_at_once(members(), weights, pools));
        if resources.extended.is_some() {
            let shareable =
                most_at_once(members().filter(|device| device.traits.is_shareable), weights, pools);
            counts.set(&resources.own, WHOLE_DEVICE * i64::from(shareable));
        }
    }
    counts
}

/// A GPU may list dozens of overlapping partitions, of which no more can be had than of its smallest.
fn most_at_once<'d>(
    devices: impl Iterator<Item = &'d Device>,
    weights: &DeviceWeights,
    pools: &DevicePools,
) -> u32 {
    let (mut whole, mut sets) = (0, BTreeMap::<usize, (u32, DeviceAmount)>::new());
    for device in devices {
        match pools.partitions.get(&device.id) {
            Some((set, part)) => {
                let weight = weights.of(&device.id);
                let (listed, smallest) = sets.entry(*set).or_insert((0, *part));
                (*listed, *smallest) =
                    (listed.saturating_add(weight), (part / DeviceAmount::from(weight)).min(*smallest));
            }
            None => whole += 1,
        }
    }
    let bounds =
        sets.into_values().map(|(listed, smallest)| (WHOLE_SET / smallest.max(1)).min(listed.into()) as u32);
    bounds.fold(whole, u32::saturating_add)
}

impl DeviceStock {
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn counts(&self) -> impl Iterator<Item = (&Name, &DeviceCounts)> {
        self.nodes.iter().map(|(name, spec)| (name, &spec.devices))
    }

    /// The resources of the classes that back an extended resource.
    pub fn aliases(&self) -> Vec<ClassResources> {
        let all = self.classes.values().map(|class| &class.resources);
        all.filter(|resources| resources.extended.is_some()).cloned().collect()
    }

    /// The class whose devices deliver this resource of a pod's.
    pub fn class_backing(&self, resource: &Resource) -> Option<&Name> {
        let backs = |own: &ClassResources| own.own == *resource || own.extended.as_ref() == Some(resource);
        self.classes.iter().find(|(_, class)| backs(&class.resources)).map(|(name, _)| name)
    }

    /// What the claim holds, and what that counts as. A share of a device that is not on offer counts as all of it.
    pub fn allocation_of(&self, claim: &DeviceClaim) -> Option<StoredAllocation> {
        let stored = claim.allocation.as_ref()?;
        let requests: Vec<_> =
            requests(&claim.spec.read().unwrap_or_default()).into_iter().flatten().collect();
        let mut allocation = DeviceAllocation {
            picks: stored.picks.clone(),
            reach: stored.reach.clone(),
            is_extended: claim.is_extended,
            ..Default::default()
        };
        for pick in stored.picks.iter().filter(|pick| !pick.is_admin) {
            let Some(request) = requests.iter().find(|request| request.name == pick.request) else {
                continue;
            };
            let class = &request.terms.device_class_name;
            let unknown = || ClassResources { own: Resource::of_class(class), extended: None };
            let resources = self.class(class).map_or_else(unknown, |class| class.resources.clone());
            let share = pick.share.as_ref().zip(self.inventory.device(&pick.device));
            let fraction = share.map_or(WHOLE_DEVICE, |(share, device)| device.traits.fraction(share));
            let weight = self.class(class).map_or(1, |class| class.weights.of(&pick.device));
            allocation.amounts += &resources.amount_of(fraction).times(weight);
        }
        let consumers = stored.pods.iter().map(|(_, uid)| uid.clone()).collect();
        Some(StoredAllocation {
            allocation,
            consumers,
            ends_with_pods: claim.has_finalizer() && !stored.has_other_consumers,
        })
    }

    pub(super) fn class(&self, name: &str) -> Option<&StockedClass> {
        self.classes.get(name)
    }

    pub(super) fn binding_conditions(&self, device: &str) -> Option<&BindingConditions> {
        self.bindings.get(device).map(Arc::as_ref)
    }
}
