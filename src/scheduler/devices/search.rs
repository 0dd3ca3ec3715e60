//! The search for the devices of one pod's claims on one node. It takes the first that will do, and steps back from a dead end.

use std::collections::BTreeMap;

use crate::scheduler::ids::Name;
use crate::scheduler::meter::{Meter, STEPS_PER_MILLI, Steps};
use crate::scheduler::resources::{Resources, WHOLE_DEVICE};
use crate::scheduler::spec::{
    ClaimNeeds, Device, DeviceAllocation, DeviceAmount, DevicePick, DeviceReach, DeviceRequest, Inventory,
    NodeSpec, Term, Test,
};

/// Kubernetes' limit on the devices of one claim.
const MAX_DEVICES: usize = 32;
/// How many steps a search may take after its first dead end.
pub const STEPS_TO_BACKTRACK: Steps = 2 * STEPS_PER_MILLI;
/// What it costs to find out who holds a device.
const STEPS_PER_DEVICE: usize = 2;

/// What other pods' claims hold of the device with this id.
pub type Holdings<'h, 'a> = &'h dyn Fn(&Name) -> Vec<&'a DevicePick>;

/// What a search may use.
pub struct DeviceSite<'h, 'a> {
    pub inventory: &'a Inventory,
    pub node: &'a Name,
    pub spec: &'a NodeSpec,
    pub held: Holdings<'h, 'a>,
    /// Whether the pod may have devices that count as this much.
    pub may_take: &'h dyn Fn(&Resources) -> bool,
    pub meter: &'a Meter,
}

/// The devices of each claim.
#[derive(Debug, Default)]
pub struct DeviceChoice {
    pub allocations: Vec<DeviceAllocation>,
    /// How many preferred alternatives were passed over.
    pub passed_over: usize,
}

/// A device that a request could have, with its share of it.
struct DeviceOption<'a> {
    device: &'a Device,
    pick: DevicePick,
    amounts: Resources,
}

/// A request that is being served, with its claim's place and its own among its alternatives.
#[derive(Clone, Copy)]
struct Serving<'a> {
    claim: usize,
    rank: usize,
    request: &'a DeviceRequest,
}

/// With how many devices it needs, and those that it could have if it were the pod's only request.
type Alternative<'a> = (Serving<'a>, usize, Vec<DeviceOption<'a>>);

struct DeviceSearch<'s, 'h, 'a> {
    site: &'s DeviceSite<'h, 'a>,
    claims: &'s [&'a ClaimNeeds],
    /// The alternatives of each request.
    requests: &'s [Vec<Alternative<'a>>],
    chosen: Vec<(Serving<'a>, &'s DeviceOption<'a>)>,
    amounts: Resources,
    budget: Steps,
    /// Where the meter stands when the search must give up, once it has met a dead end.
    end: Option<Steps>,
}

/// The least that each claim's devices can count as on the node. `None` if it could not serve them even if all were free.
pub fn could_allocate(
    claims: &[ClaimNeeds],
    inventory: &Inventory,
    (node, spec): (&Name, &NodeSpec),
    meter: &Meter,
) -> Option<Vec<Resources>> {
    let site = DeviceSite { inventory, node, spec, held: &|_| Vec::new(), may_take: &|_| true, meter };
    site.choose(&Vec::from_iter(claims), STEPS_TO_BACKTRACK)?;
    let least_of = |request: &DeviceRequest| {
        let (count, options) = site.options(request)?;
        Some(least(options.into_iter().map(|option| option.amounts)).times(count as u32))
    };
    let of_claim = |claim: &ClaimNeeds| {
        claim.requests.iter().fold(Resources::default(), |sum, alternatives| {
            sum.plus(
                &site
                    .own_part(&alternatives[0])
                    .unwrap_or_else(|| least(alternatives.iter().filter_map(least_of))),
            )
        })
    };
    Some(claims.iter().map(of_claim).collect())
}

fn least(amounts: impl Iterator<Item = Resources>) -> Resources {
    let lower = |mut least: Resources, other: Resources| {
        least.lower_to(&other);
        least
    };
    amounts.reduce(lower).unwrap_or_default()
}

/// Whether the device has room for the pick, beside what is `held` of it and of those that draw on the same counters.
pub fn has_room<'p>(
    inventory: &Inventory,
    device: &Device,
    pick: &DevicePick,
    held: &dyn Fn(&Name) -> Vec<&'p DevicePick>,
) -> bool {
    let others = held(&device.id);
    let is_free = pick.is_admin || others.iter().all(|other| pick.share.is_some() && other.share.is_some());
    let has_capacity = |(name, amount): (&Name, &DeviceAmount)| {
        let taken = others.iter().filter_map(|other| other.share.as_ref()?.get(name));
        let total = device.traits.capacities.get(name).map_or(0, |capacity| capacity.total);
        taken.fold(*amount, |sum, each| sum.saturating_add(*each)) <= total
    };
    let has_counter = |&(counter, amount): &(usize, DeviceAmount)| {
        let counter = &inventory.counters[counter];
        let taken = counter.users.iter().filter(|(user, _)| !held(&inventory.devices[*user].id).is_empty());
        taken.fold(amount, |sum, (_, each)| sum.saturating_add(*each)) <= counter.total
    };
    // A device draws on its counters once, however many share it.
    let has_drawn = pick.share.is_some() && !others.is_empty();
    is_free
        && pick.share.iter().flatten().all(has_capacity)
        && (has_drawn || device.counters.iter().all(has_counter))
}

impl<'a> DeviceSite<'_, 'a> {
    /// `budget` is how many steps may follow the first dead end.
    pub fn choose(&self, claims: &[&'a ClaimNeeds], budget: Steps) -> Option<DeviceChoice> {
        let mut requests = Vec::new();
        for (claim, needs) in claims.iter().enumerate() {
            for alternatives in needs.requests.iter().filter(|each| self.own_part(&each[0]).is_none()) {
                let possible = alternatives.iter().enumerate().filter_map(|(rank, request)| {
                    let (count, options) = self.options(request)?;
                    Some((Serving { claim, rank, request }, count, options))
                });
                let is_known =
                    || self.inventory.nodes.get(self.node).is_none_or(|own| !own.has_unusable_pool);
                if alternatives.iter().any(|request| request.count.is_none()) && !is_known() {
                    return None;
                }
                requests.push(Some(Vec::from_iter(possible)).filter(|possible| !possible.is_empty())?);
            }
        }
        let (chosen, amounts) = Default::default();
        let mut search =
            DeviceSearch { site: self, claims, requests: &requests, chosen, amounts, budget, end: None };
        search.serve(0).then(|| search.into_choice())
    }

    /// What the request takes of the node's device plug-in, if that serves it.
    fn own_part(&self, request: &DeviceRequest) -> Option<Resources> {
        let resource = request.delivers.clone().filter(|resource| self.spec.own_amount(resource) > 0)?;
        Some(Resources::from_iter([(resource, request.count? as i64)]))
    }

    /// How many devices the request needs here, and those that it could have. `None` if they are too few.
    fn options(&self, request: &DeviceRequest) -> Option<(usize, Vec<DeviceOption<'a>>)> {
        let (mut selected, mut options) = (0, Vec::new());
        for device in self.inventory.reached_from(self.node) {
            self.meter.spend(1);
            let Some(share) = share_of(device, request) else { continue };
            selected += 1;
            let fraction = share.as_ref().map_or(WHOLE_DEVICE, |share| device.traits.fraction(share));
            let DeviceRequest { name, is_admin, class, weights, tolerations, .. } = request;
            let pick =
                DevicePick { request: name.clone(), device: device.id.clone(), share, is_admin: *is_admin };
            let is_tolerated = device.taints.iter().all(|taint| {
                tolerations
                    .iter()
                    .any(|toleration| toleration.tolerates(&taint.key, &taint.value, taint.effect))
            });
            if is_tolerated && self.has_room(device, &pick, self.held) {
                let amounts = if *is_admin {
                    Resources::default()
                } else {
                    class.amount_of(fraction).times(weights.of(&device.id))
                };
                options.push(DeviceOption { device, pick, amounts });
            }
        }
        let count = request.count.unwrap_or(selected);
        (1..=options.len().min(MAX_DEVICES)).contains(&count).then_some((count, options))
    }

    fn has_room<'p>(
        &self,
        device: &Device,
        pick: &DevicePick,
        held: &dyn Fn(&Name) -> Vec<&'p DevicePick>,
    ) -> bool {
        let counted = |id: &Name| {
            self.meter.spend(STEPS_PER_DEVICE);
            held(id)
        };
        has_room(self.inventory, device, pick, &counted)
    }
}

/// `None` if the request cannot have the device, and `Some(None)` if it would have all of it.
fn share_of(device: &Device, request: &DeviceRequest) -> Option<Option<BTreeMap<Name, DeviceAmount>>> {
    if !request.selected.contains(device.profile) {
        None
    } else if device.traits.is_shareable {
        device.traits.share_for(&request.capacity).map(Some)
    } else {
        (request.capacity.is_empty() || device.traits.share_for(&request.capacity).is_some()).then_some(None)
    }
}

impl<'s, 'a> DeviceSearch<'s, '_, 'a> {
    /// Serves the requests from this one on.
    fn serve(&mut self, next: usize) -> bool {
        let Some(alternatives) = self.requests.get(next) else { return true };
        alternatives.iter().any(|(serving, count, options)| {
            let of_claim = self.chosen.iter().filter(|(other, _)| other.claim == serving.claim).count();
            of_claim + count <= MAX_DEVICES && self.take(next, *serving, *count, options)
        })
    }

    /// Takes `count` of the options for one request, and then serves those after it.
    fn take(
        &mut self,
        at: usize,
        serving: Serving<'a>,
        count: usize,
        options: &'s [DeviceOption<'a>],
    ) -> bool {
        if count == 0 {
            return self.serve(at + 1);
        }
        for (place, option) in options.iter().enumerate().take(options.len() + 1 - count) {
            if self.end.is_some_and(|end| self.site.meter.read() >= end) {
                return false;
            }
            if self.allows(serving, option) {
                self.chosen.push((serving, option));
                self.amounts += &option.amounts;
                if self.take(at, serving, count - 1, &options[place + 1..]) {
                    return true;
                }
                self.amounts -= &option.amounts;
                self.chosen.pop();
                self.end.get_or_insert(self.site.meter.read() + self.budget);
            }
        }
        false
    }

    /// Whether the option can be had beside those that are chosen.
    fn allows(&self, serving: Serving, DeviceOption { device, pick, amounts }: &DeviceOption) -> bool {
        let rules = &self.claims[serving.claim].constraints;
        self.site.meter.spend(4 + self.chosen.len() * (1 + rules.len()));
        let of_claim = || self.chosen.iter().filter(|(other, _)| other.claim == serving.claim);
        let meets_rules = rules.iter().filter(|rule| rule.covers(serving.request)).all(|rule| {
            device.traits.attribute(&rule.attribute).is_some_and(|value| {
                of_claim().filter(|(other, _)| rule.covers(other.request)).all(|(_, other)| {
                    (other.device.traits.attribute(&rule.attribute) == Some(value)) != rule.is_distinct
                })
            })
        });
        let held = |id: &Name| {
            let own = self.chosen.iter().map(|(_, other)| &other.pick).filter(|other| other.device == *id);
            (self.site.held)(id).into_iter().chain(own).collect()
        };
        let is_twice_in_claim =
            pick.share.is_none() && of_claim().any(|(_, other)| other.pick.device == device.id);
        meets_rules
            && !is_twice_in_claim
            && (self.chosen.is_empty() || self.site.has_room(device, pick, &held))
            && (self.site.may_take)(&self.amounts.plus(amounts))
    }

    fn into_choice(self) -> DeviceChoice {
        let mut allocations = vec![DeviceAllocation::default(); self.claims.len()];
        for (claim, allocation) in allocations.iter_mut().enumerate() {
            let own = self.chosen.iter().filter(|(serving, _)| serving.claim == claim);
            allocation.reach = reach_of(own.clone().map(|(_, option)| option.device), self.site.node);
            for (serving, option) in own {
                allocation.picks.push(option.pick.clone());
                allocation.amounts += &option.amounts;
                allocation.is_extended |= serving.request.delivers.is_some();
            }
        }
        let requests = self.chosen.chunk_by(|(one, _), (other, _)| std::ptr::eq(one.request, other.request));
        DeviceChoice { allocations, passed_over: requests.map(|own| own[0].0.rank).sum() }
    }
}

/// The nodes that reach all these devices, which are being allocated for `node`.
fn reach_of<'d>(devices: impl Iterator<Item = &'d Device>, node: &Name) -> Option<Vec<Term>> {
    let mut all = Term::default();
    for device in devices {
        match &device.reach {
            DeviceReach::OneNode => {
                return Some(vec![Term { node_name: vec![Test::In(vec![node.clone()])], ..Term::default() }]);
            }
            DeviceReach::Nodes(term) => {
                add_missing(&mut all.labels, &term.labels);
                add_missing(&mut all.node_name, &term.node_name);
            }
            DeviceReach::Anywhere => {}
        }
    }
    (all != Term::default()).then(|| vec![all])
}

fn add_missing<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for each in more {
        if !all.contains(each) {
            all.push(each.clone());
        }
    }
}
