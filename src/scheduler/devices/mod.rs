//! Which claims hold which devices, and which pods use those claims.
//!
//! Nodes and queues only *count* devices, as they do any resource, and those counts never refuse what could be had. So holds,
//! backfill and guarantees need nothing more. Whether particular devices suit a pod is a dynamic filter: see `check`.
//!
//! A claim's devices are in use while any of its pods' charges is applied, so lifting those in a trial frees them.

mod check;
mod search;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

pub use self::check::DeviceCheck;
pub use self::search::could_allocate;
use crate::scheduler::charges::Charges;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::resources::{Resource, Resources};
use crate::scheduler::spec::{ClaimOrigin, DeviceAllocation, DevicePick, DeviceWant, Inventory, NodeSpec};

type HoldingId = usize;

/// What a claim's status says.
#[derive(Debug)]
pub struct StoredAllocation {
    pub allocation: DeviceAllocation,
    /// The UIDs of the pods that it is reserved for.
    pub consumers: Vec<Name>,
    /// Whether Kubernetes takes the devices back once those have ended.
    pub ends_with_pods: bool,
}

/// The devices that a grant has for one of its pod's claims.
#[derive(Clone, Debug)]
pub struct GrantedClaim {
    pub source: ClaimOrigin,
    pub allocation: Arc<DeviceAllocation>,
    /// That of the claim which they were chosen for. `None` if it had them already.
    pub fingerprint: Option<u64>,
    holding: HoldingId,
}

/// A device that has been given out twice.
#[derive(Debug, PartialEq)]
pub struct DeviceClash {
    pub device: Name,
    pub other_claim: Option<Name>,
}

/// One claim's devices. It lasts while the claim shows them, a write may make it do so, or a grant counts on them.
#[derive(Debug, Default)]
struct Holding {
    allocation: Arc<DeviceAllocation>,
    claim: Option<Name>,
    /// The claim's holding before this one, whose grants a trial has lifted.
    displaced: Option<HoldingId>,
    is_stored: bool,
    is_assumed: bool,
    ends_with_pods: bool,
    consumers: Vec<Name>,
    grantees: Vec<ChargeId>,
}

/// A charge whose pod has claims.
#[derive(Debug)]
struct DeviceUser {
    /// The pod's own request.
    base: Resources,
    /// Its UID, once it has been seen on its node.
    pod: Option<Name>,
    granted: Vec<GrantedClaim>,
}

#[derive(Debug, Default)]
pub struct Devices {
    holdings: Slab<Holding>,
    by_claim: FxHashMap<Name, HoldingId>,
    /// By claim, what writes that are in doubt may have given it.
    assumed: FxHashMap<Name, Vec<HoldingId>>,
    by_device: FxHashMap<Name, Vec<HoldingId>>,
    by_consumer: FxHashMap<Name, Vec<HoldingId>>,
    /// By device, what is kept of it for asks that preempt.
    earmarked: FxHashMap<Name, Vec<DevicePick>>,
    users: FxHashMap<ChargeId, DeviceUser>,
    charge_of_pod: FxHashMap<Name, ChargeId>,
    /// Whether the devices of claims whose pods have all ended count as free.
    foresees_releases: bool,
}

impl Devices {
    pub fn is_allocated(&self, claim: &str) -> bool {
        self.by_claim.contains_key(claim)
    }

    /// `None` unless the charge is of a grant that found its devices.
    pub fn granted(&self, charge: ChargeId) -> Option<&[GrantedClaim]> {
        self.users.get(&charge).filter(|user| user.pod.is_none()).map(|user| &*user.granted)
    }

    /// The pod's own request, if its charge has devices too.
    pub fn base_of(&self, charge: ChargeId) -> Option<&Resources> {
        self.users.get(&charge).map(|user| &user.base)
    }

    /// The devices that a grant has taken, without those of the claims that had theirs already.
    pub fn chosen_for(&self, charge: ChargeId) -> Vec<DevicePick> {
        let holdings = self.holdings_of(charge).map(|id| &self.holdings[id]);
        let own = holdings.filter(|holding| !holding.is_stored && holding.grantees.first() == Some(&charge));
        own.flat_map(|holding| &holding.allocation.picks).filter(|pick| !pick.is_admin).cloned().collect()
    }

    /// The other pods that use the claims which this charge pays for.
    pub fn sharers_paid_for_by(&self, charge: ChargeId) -> Vec<ChargeId> {
        let holdings = self.holdings_of(charge).map(|id| &self.holdings[id]);
        let own = holdings.filter(|holding| self.users_of(holding).next() == Some(charge));
        own.flat_map(|holding| self.users_of(holding).skip(1)).collect()
    }

    /// Whether Kubernetes has yet to free any of these devices, or one that draws on the same counters, after its pods have ended.
    pub fn awaits_release(&self, picks: &[DevicePick], inventory: &Inventory) -> bool {
        let rivals = picks.iter().flat_map(|pick| inventory.rivals_of_pick(pick));
        let mut holdings =
            rivals.filter_map(|rival| self.by_device.get(&rival.id)).flatten().map(|id| &self.holdings[*id]);
        holdings.any(|holding| {
            holding.ends_with_pods && !holding.consumers.is_empty() && self.users_of(holding).next().is_none()
        })
    }

    pub fn set_earmarked(&mut self, picks: &[DevicePick], is_earmarked: bool) {
        for pick in picks {
            let all = self.earmarked.entry(pick.device.clone()).or_default();
            if is_earmarked {
                all.push(pick.clone());
            } else if let Some(at) = all.iter().position(|other| other == pick) {
                all.swap_remove(at);
            }
            if all.is_empty() {
                self.earmarked.remove(&pick.device);
            }
        }
    }

    /// What the pod should be charged on its node. A claim that several share is charged to the first.
    pub fn request_of(&self, charge: ChargeId, node: Option<&NodeSpec>) -> Option<Resources> {
        let mut request = self.users.get(&charge)?.base.clone();
        let own =
            self.holdings_of(charge).filter(|id| self.users_of(&self.holdings[*id]).next() == Some(charge));
        let allocations: Vec<&DeviceAllocation> = own.map(|id| &*self.holdings[id].allocation).collect();
        // A class may have been given another name since, so the pod's request says what its claim delivers.
        let is_delivered = |resource: &Resource| {
            resource.is_device() && node.is_none_or(|spec| spec.own_amount(resource) == 0)
        };
        if allocations.iter().any(|allocation| allocation.is_extended) {
            request = request.iter().filter(|(resource, _)| !is_delivered(resource)).collect();
        }
        allocations.iter().for_each(|allocation| request += &allocation.amounts);
        Some(request)
    }

    /// The first of these devices that the stored claims, this one aside, leave no room for.
    pub fn clash(&self, claim: &str, picks: &[DevicePick], inventory: &Inventory) -> Option<DeviceClash> {
        let others = |device: &Name| {
            let all = self.by_device.get(device).into_iter().flatten().map(|id| &self.holdings[*id]);
            all.filter(|holding| holding.is_stored && holding.claim.as_deref() != Some(claim))
        };
        picks.iter().enumerate().filter(|(_, pick)| !pick.is_admin).find_map(|(at, pick)| {
            let held = |device: &Name| {
                let all = others(device).flat_map(|holding| &holding.allocation.picks).chain(&picks[..at]);
                all.filter(|other| other.device == *device && !other.is_admin).collect()
            };
            let device = inventory.device(&pick.device)?;
            (!search::has_room(inventory, device, pick, &held)).then(|| DeviceClash {
                device: pick.device.clone(),
                other_claim: others(&pick.device).find_map(|holding| holding.claim.clone()),
            })
        })
    }

    pub fn set_foresees_releases(&mut self, foresees: bool) {
        self.foresees_releases = foresees;
    }

    /// Gives a new charge the devices that a check has found: those of each of the want's claims that had none.
    pub fn grant(&mut self, charge: ChargeId, want: &DeviceWant, chosen: Vec<(usize, DeviceAllocation)>) {
        let (mut chosen, mut granted) = (chosen.into_iter().peekable(), Vec::new());
        for (at, source) in want.sources.iter().enumerate() {
            let shared = if let ClaimOrigin::Shared(claim) = source { Some(claim) } else { None };
            let holding = match chosen.next_if(|(own, _)| *own == at) {
                Some((_, allocation)) => self.insert(allocation, shared),
                None => match shared.and_then(|claim| self.by_claim.get(claim)) {
                    Some(holding) => *holding,
                    None => continue,
                },
            };
            self.holdings[holding].grantees.push(charge);
            granted.push(GrantedClaim {
                source: source.clone(),
                allocation: self.holdings[holding].allocation.clone(),
                fingerprint: want.needs.claims.get(at).map(|claim| claim.fingerprint),
                holding,
            });
        }
        self.users.insert(charge, DeviceUser { base: want.base.clone(), pod: None, granted });
    }

    /// Says which pod a charge is for. Returns the charges whose request may have changed.
    pub fn link(&mut self, charge: ChargeId, pod: &Name, base: Resources) -> Vec<ChargeId> {
        self.charge_of_pod.insert(pod.clone(), charge);
        self.users.insert(charge, DeviceUser { base, pod: Some(pod.clone()), granted: Vec::new() });
        self.sharing_with(charge)
    }

    /// Forgets what a charge has. Returns the charges whose request may have changed.
    pub fn unlink(&mut self, charge: ChargeId) -> Vec<ChargeId> {
        let others = self.sharing_with(charge);
        let Some(DeviceUser { pod, granted, .. }) = self.users.remove(&charge) else { return others };
        if let Some(pod) = pod.filter(|pod| self.charge_of_pod.get(pod) == Some(&charge)) {
            self.charge_of_pod.remove(&pod);
        }
        for GrantedClaim { holding, .. } in granted {
            self.holdings[holding].grantees.retain(|other| *other != charge);
            self.remove_if_unused(holding);
        }
        others
    }

    /// Keeps a grant's devices for the claim that they are being written to, whatever becomes of the grant.
    pub fn assume(&mut self, claim: &Name, granted: &GrantedClaim) {
        if !std::mem::replace(&mut self.holdings[granted.holding].is_assumed, true) {
            self.assumed.entry(claim.clone()).or_default().push(granted.holding);
        }
    }

    /// Says that no write to the claim is in doubt any more.
    pub fn forget_assumed(&mut self, claim: &str) {
        for id in self.assumed.remove(claim).unwrap_or_default() {
            self.holdings[id].is_assumed = false;
            self.remove_if_unused(id);
        }
    }

    /// Takes in what a claim's status says. Returns the charges whose request may have changed.
    pub fn store(&mut self, claim: &Name, stored: Option<StoredAllocation>) -> Vec<ChargeId> {
        let before = self.by_claim.get(claim).copied();
        let mut charges: Vec<ChargeId> =
            before.iter().flat_map(|id| self.users_of(&self.holdings[*id])).collect();
        if let Some(id) = before {
            self.holdings[id].is_stored = false;
            for pod in std::mem::take(&mut self.holdings[id].consumers) {
                unlist(&mut self.by_consumer, &pod, id);
            }
        }
        if let Some(StoredAllocation { allocation, consumers, ends_with_pods }) = stored {
            let mut known = before.iter().chain(self.assumed.get(claim).into_iter().flatten()).copied();
            let id = known.find(|id| self.holdings[*id].allocation.picks == allocation.picks);
            let id = id.unwrap_or_else(|| self.insert(allocation.clone(), None));
            self.by_claim.insert(claim.clone(), id);
            consumers.iter().for_each(|pod| self.by_consumer.entry(pod.clone()).or_default().push(id));
            let holding = &mut self.holdings[id];
            (holding.allocation, holding.claim) = (allocation.into(), Some(claim.clone()));
            (holding.is_stored, holding.ends_with_pods, holding.consumers) =
                (true, ends_with_pods, consumers);
            charges.extend(self.users_of(&self.holdings[id]));
        }
        before.into_iter().for_each(|id| self.remove_if_unused(id));
        charges
    }

    /// The holdings of the device that count, supposing that the pods `without` had gone.
    fn in_use<'a>(
        &'a self,
        device: &Name,
        charges: &Charges,
        without: &[ChargeId],
    ) -> impl Iterator<Item = &'a Holding> {
        let all = self.by_device.get(device).into_iter().flatten().map(|id| &self.holdings[*id]);
        all.filter(|holding| {
            let mut users = self.users_of(holding).peekable();
            if holding.is_stored && !holding.ends_with_pods {
                true
            } else if users.peek().is_none() {
                !self.foresees_releases || holding.consumers.is_empty()
            } else {
                users.any(|user| charges[user].is_applied && !without.contains(&user))
            }
        })
    }

    fn users_of<'a>(&'a self, holding: &'a Holding) -> impl Iterator<Item = ChargeId> + 'a {
        let consumers = holding.consumers.iter().filter_map(|pod| self.charge_of_pod.get(pod));
        consumers.chain(&holding.grantees).copied()
    }

    fn holdings_of(&self, charge: ChargeId) -> impl Iterator<Item = HoldingId> {
        self.users.get(&charge).into_iter().flat_map(|DeviceUser { pod, granted, .. }| {
            let reserved = pod.iter().filter_map(|pod| self.by_consumer.get(pod)).flatten().copied();
            reserved.chain(granted.iter().map(|claim| claim.holding))
        })
    }

    /// Of each claim that the charge has a part in, those that may be charged for it with or without this one.
    fn sharing_with(&self, charge: ChargeId) -> Vec<ChargeId> {
        self.holdings_of(charge).flat_map(|id| self.users_of(&self.holdings[id]).take(2)).collect()
    }

    fn insert(&mut self, allocation: DeviceAllocation, claim: Option<&Name>) -> HoldingId {
        let id = self.holdings.vacant_key();
        for pick in allocation.picks.iter().filter(|pick| !pick.is_admin) {
            let holders = self.by_device.entry(pick.device.clone()).or_default();
            holders.extend((holders.last() != Some(&id)).then_some(id));
        }
        let displaced = claim.and_then(|claim| self.by_claim.insert(claim.clone(), id));
        self.holdings.insert(Holding {
            allocation: allocation.into(),
            claim: claim.cloned(),
            displaced,
            ..Holding::default()
        })
    }

    fn remove_if_unused(&mut self, id: HoldingId) {
        let holding = &self.holdings[id];
        if holding.is_stored || holding.is_assumed || !holding.grantees.is_empty() {
            return;
        }
        let Holding { allocation, claim, displaced, .. } = self.holdings.remove(id);
        allocation.picks.iter().for_each(|pick| unlist(&mut self.by_device, &pick.device, id));
        if let Some(claim) = claim.filter(|claim| self.by_claim.get(claim) == Some(&id)) {
            let is_same = |id: &HoldingId| {
                self.holdings.get(*id).is_some_and(|other| other.claim.as_ref() == Some(&claim))
            };
            match displaced.filter(is_same) {
                Some(earlier) => self.by_claim.insert(claim, earlier),
                None => self.by_claim.remove(&claim),
            };
        }
    }
}

fn unlist(index: &mut FxHashMap<Name, Vec<HoldingId>>, key: &Name, id: HoldingId) {
    if let Some(all) = index.get_mut(key) {
        all.retain(|other| *other != id);
        if all.is_empty() {
            index.remove(key);
        }
    }
}
