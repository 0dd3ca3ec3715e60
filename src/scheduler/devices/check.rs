//! Judges nodes for one pod's claims, by the devices that other pods hold or are supposed to.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{DeviceSite, STEPS_TO_BACKTRACK};
use super::{Devices, Holding};
use crate::scheduler::charges::Charges;
use crate::scheduler::ids::{ChargeId, Name, QueueId};
use crate::scheduler::meter::{Meter, STEPS_PER_MILLI, Steps};
use crate::scheduler::nodes::Node;
use crate::scheduler::quota::Quota;
use crate::scheduler::resources::{Resource, Resources};
use crate::scheduler::spec::{ClaimNeeds, ClaimOrigin, Device, DeviceAllocation, DevicePick, DeviceWant};

/// Kubernetes' limit on the pods that share one claim.
const MAX_CONSUMERS: usize = 256;
/// Once its searches have taken so many steps together, a check takes the first dead end on each node for final.
const MAX_STEPS: Steps = 40 * STEPS_PER_MILLI;

/// The devices for the want's claims that have none, each with its claim's place.
#[derive(Debug, Default)]
pub struct FoundDevices {
    pub chosen: Vec<(usize, DeviceAllocation)>,
    /// How many preferred alternatives were passed over.
    pub passed_over: usize,
}

/// The pods of a gang that a search has supposed to be placed.
#[derive(Default)]
struct SupposedDevices<'a> {
    pods: Vec<(Name, &'a DeviceWant, FoundDevices)>,
    by_device: FxHashMap<Name, Vec<DevicePick>>,
    /// Each shared claim that one of them has been the first to use.
    shared: FxHashMap<&'a Name, DeviceAllocation>,
    /// How many of them use each shared claim.
    sharers: FxHashMap<&'a Name, usize>,
    amounts: Resources,
}

pub struct DeviceCheck<'a> {
    devices: &'a Devices,
    charges: &'a Charges,
    meter: &'a Meter,
    want: &'a DeviceWant,
    /// The ask's request, and the leaf whose maximums bound what its devices may add to that.
    limits: Option<(&'a Resources, &'a Quota, QueueId)>,
    /// If false, every device is taken to be free, since the counts say when that will be.
    heeds_running: bool,
    supposed: SupposedDevices<'a>,
    spent: Cell<Steps>,
}

impl<'a> DeviceCheck<'a> {
    pub fn new(want: &'a DeviceWant, devices: &'a Devices, charges: &'a Charges, meter: &'a Meter) -> Self {
        let (supposed, spent) = Default::default();
        Self { devices, charges, meter, want, limits: None, heeds_running: true, supposed, spent }
    }

    pub fn paid_by(self, request: &'a Resources, quota: &'a Quota, leaf: QueueId) -> Self {
        Self { limits: Some((request, quota, leaf)), ..self }
    }

    pub fn ignoring_claims(self) -> Self {
        Self { heeds_running: false, ..self }
    }

    pub fn has_alternatives(&self) -> bool {
        self.want.has_alternatives()
    }

    /// The pod's devices on the node, supposing that the pods `without` had gone.
    pub fn find(&self, node: &Node, without: &[ChargeId]) -> Option<FoundDevices> {
        self.find_for(self.want, node, without, self.heeds_running && without.is_empty())
    }

    /// Whether only a maximum, or room that is held, keeps the pod from the node's devices.
    pub fn is_only_limited(&self, node: &Node) -> bool {
        self.limits.is_some() && self.find_for(self.want, node, &[], false).is_some()
    }

    /// The pods that have devices which this one could use on the node, or which draw on the same counters. Each that goes
    /// brings it closer.
    pub fn pods_in_the_way(&self, node: &Node, without: &[ChargeId]) -> FxHashSet<ChargeId> {
        let needs = &self.want.needs;
        let is_selected = |device: &&Device| {
            let mut requests = needs.claims.iter().flat_map(|claim| &claim.requests).flatten();
            requests.any(|request| request.selected.contains(device.profile))
        };
        let mut pods = FxHashSet::default();
        let selected = needs.inventory.reached_from(&node.name).filter(is_selected);
        for rival in selected.flat_map(|device| needs.inventory.rivals_of(device)) {
            self.meter.spend(2);
            let holdings = self.devices.in_use(&rival.id, self.charges, without);
            pods.extend(holdings.flat_map(|holding| self.devices.users_of(holding)));
        }
        pods.retain(|pod| self.charges[*pod].is_applied && !without.contains(pod));
        pods
    }

    /// Whether pods on other nodes may have devices that this one could use.
    pub fn has_remote_devices(&self) -> bool {
        self.want.needs.inventory.has_remote
    }

    /// Whether the first pod to be placed decides where the others that share a claim with it may go.
    pub fn has_open_shared_claim(&self) -> bool {
        let is_open = |source: &ClaimOrigin| {
            matches!(source, ClaimOrigin::Shared(_)) && self.allocation_of(source).is_none()
        };
        self.want.sources.iter().any(is_open)
    }

    /// Whether a pod on this node would keep all those that share a claim with it to the same node.
    pub fn would_confine_sharers(&self, node: &Node) -> bool {
        let confines = |(at, allocation): &(usize, DeviceAllocation)| {
            matches!(self.want.sources[*at], ClaimOrigin::Shared(_))
                && allocation.reach.iter().flatten().any(|term| !term.node_name.is_empty())
        };
        self.has_open_shared_claim()
            && self.find(node, &[]).is_some_and(|found| found.chosen.iter().any(confines))
    }

    /// Supposes that a pod with this want were on the node too.
    pub fn suppose(&mut self, want: &'a DeviceWant, node: &Node) {
        let found = self.find_for(want, node, &[], self.heeds_running).unwrap_or_default();
        let supposed = &mut self.supposed;
        for (at, allocation) in &found.chosen {
            supposed.amounts += &allocation.amounts;
            for pick in allocation.picks.iter().filter(|pick| !pick.is_admin) {
                supposed.by_device.entry(pick.device.clone()).or_default().push(pick.clone());
            }
            if let ClaimOrigin::Shared(claim) = &want.sources[*at] {
                supposed.shared.insert(claim, allocation.clone());
            }
        }
        shared_claims(want).for_each(|claim| *supposed.sharers.entry(claim).or_default() += 1);
        supposed.pods.push((node.name.clone(), want, found));
    }

    /// Takes back the pod that was supposed last.
    pub fn take_back(&mut self) {
        let supposed = &mut self.supposed;
        let Some((_, want, found)) = supposed.pods.pop() else { return };
        for (at, allocation) in &found.chosen {
            supposed.amounts -= &allocation.amounts;
            for pick in allocation.picks.iter().filter(|pick| !pick.is_admin) {
                supposed.by_device.entry(pick.device.clone()).or_default().pop();
            }
            if let ClaimOrigin::Shared(claim) = &want.sources[*at] {
                supposed.shared.remove(claim);
            }
        }
        shared_claims(want).for_each(|claim| *supposed.sharers.entry(claim).or_default() -= 1);
    }

    fn find_for(
        &self,
        want: &DeviceWant,
        node: &Node,
        without: &[ChargeId],
        is_limited: bool,
    ) -> Option<FoundDevices> {
        let (spec, start) = (node.spec.as_ref()?, self.meter.read());
        let mut open: Vec<(usize, &ClaimNeeds)> = Vec::new();
        for (at, source) in want.sources.iter().enumerate() {
            match self.allocation_of(source) {
                Some((allocation, pods)) => {
                    let is_in_reach =
                        allocation.reach.as_ref().is_none_or(|terms| spec.meets(&node.name, terms));
                    (is_in_reach && pods < MAX_CONSUMERS && !self.is_being_taken(want, allocation))
                        .then_some(())?
                }
                None => open.push((at, want.needs.claims.get(at)?)),
            }
        }
        self.has_own_devices(want, node, without).then_some(())?;
        let held = |device: &Name| {
            let holdings = self.devices.in_use(device, self.charges, without).filter(|_| self.heeds_running);
            let picks = holdings.flat_map(|holding| &holding.allocation.picks);
            let picks = picks.filter(|pick| pick.device == *device && !pick.is_admin);
            let earmarked = self.devices.earmarked.get(device).filter(|_| self.heeds_running);
            picks.chain(earmarked.into_iter().chain(self.supposed.by_device.get(device)).flatten()).collect()
        };
        let may_take = |amounts: &Resources| !is_limited || self.is_within_limits(amounts, node);
        let (inventory, meter) = (&*want.needs.inventory, self.meter);
        let site = DeviceSite { inventory, node: &node.name, spec, held: &held, may_take: &may_take, meter };
        let budget = if self.spent.get() < MAX_STEPS { STEPS_TO_BACKTRACK } else { 0 };
        let choice = site.choose(&Vec::from_iter(open.iter().map(|(_, claim)| *claim)), budget);
        self.spent.set(self.spent.get() + (self.meter.read() - start));
        let choice = choice?;
        let chosen = open.iter().map(|(at, _)| *at).zip(choice.allocations);
        let is_needed = |(at, allocation): &(usize, DeviceAllocation)| {
            want.sources[*at] != ClaimOrigin::Extended || !allocation.picks.is_empty()
        };
        Some(FoundDevices { chosen: chosen.filter(is_needed).collect(), passed_over: choice.passed_over })
    }

    /// Whether a shared claim's devices are kept for an ask that preempts. A pod that joined the claim would keep them allocated.
    fn is_being_taken(&self, want: &DeviceWant, allocation: &DeviceAllocation) -> bool {
        let (inventory, earmarked) = (&want.needs.inventory, &self.devices.earmarked);
        let picks = allocation.picks.iter().filter(|pick| !pick.is_admin);
        let mut rivals = picks.flat_map(|pick| inventory.rivals_of_pick(pick));
        self.heeds_running && !earmarked.is_empty() && rivals.any(|rival| earmarked.contains_key(&rival.id))
    }

    /// The devices that a shared claim has already, and how many pods use it.
    fn allocation_of(&self, source: &ClaimOrigin) -> Option<(&DeviceAllocation, usize)> {
        let ClaimOrigin::Shared(claim) = source else { return None };
        let supposed = self.supposed.sharers.get(claim).copied().unwrap_or(0);
        // A trial may have lifted the grants that chose its devices.
        let stands = |holding: &&Holding| {
            holding.is_stored
                || holding.is_assumed
                || holding.grantees.iter().any(|id| self.charges[*id].is_applied)
        };
        let Some(holding) =
            self.devices.by_claim.get(claim).map(|id| &self.devices.holdings[*id]).filter(stands)
        else {
            return Some((self.supposed.shared.get(claim)?, supposed));
        };
        // A grant's pod is among the consumers too, for the moment before it is bound.
        let pods = holding.consumers.len().max(self.devices.users_of(holding).count());
        Some((&holding.allocation, supposed + if self.heeds_running { pods } else { 0 }))
    }

    /// Whether the node's device plug-in has enough left. The node's count cannot tell where a class adds to it.
    fn has_own_devices(&self, want: &DeviceWant, node: &Node, without: &[ChargeId]) -> bool {
        let Some(spec) = &node.spec else { return false };
        let has_enough = |resource: &Resource| {
            let running =
                node.charges.iter().filter(|id| self.heeds_running && self.charges[**id].is_applied);
            let running = running.filter(|id| !without.contains(id));
            let running = running.map(|id| self.devices.base_of(*id).unwrap_or(&self.charges[*id].request));
            let supposed = self.supposed.pods.iter().filter(|(own, ..)| *own == node.name);
            let requests = running.chain(supposed.map(|(_, fellow, _)| &fellow.base)).chain([&want.base]);
            requests.map(|request| request.get(resource)).sum::<i64>() <= spec.own_amount(resource)
        };
        let mixed = spec.devices.reachable.kinds().filter(|resource| spec.own_amount(resource) > 0);
        mixed.filter(|resource| want.base.get(resource) > 0).all(|resource| has_enough(&resource))
    }

    /// What the devices come to beyond the ask's request has passed no other check.
    fn is_within_limits(&self, amounts: &Resources, node: &Node) -> bool {
        let Some((request, quota, leaf)) = self.limits else { return true };
        amounts.iter().filter(|(resource, amount)| *amount > request.get(resource)).all(
            |(resource, amount)| {
                let need =
                    Resources::from_iter([(resource.clone(), amount + self.supposed.amounts.get(&resource))]);
                (node.held.get(&resource) == 0 || amount <= node.available_of(&resource))
                    && quota.exceeded_maximum(node.partition, leaf, &need).is_none()
            },
        )
    }
}

fn shared_claims(want: &DeviceWant) -> impl Iterator<Item = &Name> {
    want.sources
        .iter()
        .filter_map(|source| if let ClaimOrigin::Shared(claim) = source { Some(claim) } else { None })
}
