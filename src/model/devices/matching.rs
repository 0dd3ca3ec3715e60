//! Matches some claims with the stock: which devices their selectors pass, and which nodes could then serve them.
//!
//! Anyone can write a costly selector or a hard claim, so a matching stops when it has had its steps, and goes on later.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::claims::ClaimSpec;
use super::requests::{ClaimRequest, attribute_rules, requests};
use super::selector::{DeviceSelector, Verdicts};
use super::stock::DeviceStock;
use crate::model::{Reason, ReasonCode};
use crate::scheduler::{
    ClaimNeeds, DeviceNeeds, DeviceRequest, Meter, Millis, Name, NodeNames, Resource, Resources, Steps,
    WHOLE_DEVICE, could_allocate,
};

/// The most that all of a pod's claims may have together.
const MAX_REQUESTS: usize = 128;
const MAX_SELECTORS: usize = 128;

/// The claims of a pod that lack devices. One that is for extended resources has the resource of each request.
pub type OpenClaims = Vec<(ClaimSpec, Vec<Resource>)>;

/// By its source, each selector and when it was last used.
pub type DeviceSelectors = FxHashMap<Name, (Result<DeviceSelector, String>, Millis)>;

#[derive(Debug)]
pub struct Matched {
    pub needs: Arc<DeviceNeeds>,
    /// The least that each claim's devices count as, on any node.
    pub least: Vec<Resources>,
    pub unsuitable: NodeNames,
}

#[derive(Debug)]
pub struct Matching {
    pub stock: Arc<DeviceStock>,
    /// `None` until the selectors have been run.
    needs: Option<Arc<DeviceNeeds>>,
    /// The profiles on which a selector fails, and the reason that this gives.
    failed: FixedBitSet,
    failure: Option<Reason>,
    /// The profiles of the classes that are asked for.
    of_classes: FixedBitSet,
    /// For each of the first nodes, whether it could serve the claims.
    suits: Vec<bool>,
    least: Option<Vec<Resources>>,
}

/// What a matching may spend.
#[derive(Clone, Copy)]
pub struct MatchBudget<'a> {
    pub meter: &'a Meter,
    pub end: Steps,
    pub now: Millis,
}

impl Matching {
    pub fn new(stock: Arc<DeviceStock>) -> Self {
        let (needs, failed, failure, of_classes, suits, least) = Default::default();
        Self { stock, needs, failed, failure, of_classes, suits, least }
    }

    /// `None` if it has yet to finish.
    pub fn advance(
        &mut self,
        claims: &OpenClaims,
        selectors: &mut DeviceSelectors,
        budget: MatchBudget,
    ) -> Option<Result<Matched, Reason>> {
        if self.needs.is_none() {
            match self.select(claims, selectors, budget) {
                Ok(needs) => self.needs = Some(needs.into()),
                Err(stop) => return stop.map(Err),
            }
        }
        let (needs, stock) = (self.needs.clone()?, self.stock.clone());
        for (name, spec) in &stock.nodes[self.suits.len()..] {
            budget.meter.spend(4);
            let fails = !self.failed.is_clear()
                && stock.inventory.reached_from(name).any(|each| self.failed.contains(each.profile));
            let least = (!fails)
                .then(|| could_allocate(&needs.claims, &stock.inventory, (name, spec), budget.meter))
                .flatten();
            self.suits.push(least.is_some());
            if let Some(mut least) = least {
                least
                    .iter_mut()
                    .zip(self.least.iter().flatten())
                    .for_each(|(own, so_far)| own.lower_to(so_far));
                self.least = Some(least);
            }
            if budget.meter.read() >= budget.end && self.suits.len() < stock.nodes.len() {
                return None;
            }
        }
        Some(self.conclude(needs))
    }

    /// The error is `None` if the steps ran out.
    fn select(
        &mut self,
        claims: &OpenClaims,
        selectors: &mut DeviceSelectors,
        budget: MatchBudget,
    ) -> Result<DeviceNeeds, Option<Reason>> {
        let mut needs = DeviceNeeds { inventory: self.stock.inventory.clone(), claims: Vec::new() };
        let (mut request_count, mut selector_count) = (0, 0);
        for (spec, resources) in claims {
            budget.meter.spend(spec.size() / 4);
            let claim = spec.read().map_err(|error| {
                Reason::new(ReasonCode::PodRefused, format!("A claim cannot be read: {error}"))
            })?;
            let (requests, constraints) =
                (requests(&claim), attribute_rules(&claim).ok_or_else(|| unsupported("constraints"))?);
            request_count += requests.iter().flatten().count();
            selector_count +=
                requests.iter().flatten().map(|request| request.selectors().len()).sum::<usize>();
            check_limit(request_count, MAX_REQUESTS, "requests and alternatives")?;
            check_limit(selector_count, MAX_SELECTORS, "selectors")?;
            let mut own = ClaimNeeds { requests: Vec::new(), constraints, fingerprint: spec.fingerprint() };
            for (at, alternatives) in requests.iter().enumerate() {
                let each = alternatives
                    .iter()
                    .map(|request| self.request(request, resources.get(at), selectors, budget));
                let alternatives: Vec<DeviceRequest> = each.collect::<Result<_, _>>()?;
                own.requests.push(
                    Some(alternatives)
                        .filter(|all| !all.is_empty())
                        .ok_or_else(|| unsupported("requests"))?,
                );
            }
            needs.claims.push(own);
        }
        Ok(needs)
    }

    fn request(
        &mut self,
        request: &ClaimRequest,
        delivers: Option<&Resource>,
        selectors: &mut DeviceSelectors,
        MatchBudget { meter, end, now }: MatchBudget,
    ) -> Result<DeviceRequest, Option<Reason>> {
        let (name, class_name) = (&request.name, &request.terms.device_class_name);
        request.unsupported().map_or(Ok(()), |field| Err(unsupported(field)))?;
        let missing = || {
            Reason::new(ReasonCode::DeviceClassNotFound, format!("There is no device class {class_name}."))
        };
        let class = self.stock.class(class_name).ok_or_else(missing)?;
        let invalid = |whose: String, what: &str, error: &str| {
            Reason::new(ReasonCode::InvalidSelector, format!("A selector of the {whose} {what}: {error}"))
        };
        let (of_class, of_request) = (|| format!("device class {class_name}"), || format!("request {name}"));
        let mut verdicts: Verdicts =
            class.members.clone().map_err(|error| invalid(of_class(), "does not compile", &error))?;
        let fails_in_class = verdicts.error.is_some();
        self.of_classes.union_with(&verdicts.passed);
        for source in request.selectors() {
            let is_new = !selectors.contains_key(&source);
            let (selector, used) = selectors
                .entry(source)
                .or_insert_with_key(|source| (DeviceSelector::compile(source, meter), now));
            *used = now;
            let selector =
                selector.as_mut().map_err(|error| invalid(of_request(), "does not compile", error))?;
            if (is_new && meter.read() >= end)
                || !selector.narrow(&mut verdicts, &self.stock.profiles, meter, end)
            {
                return Err(None);
            }
        }
        self.failed.union_with(&verdicts.failed);
        let whose = if fails_in_class { of_class() } else { of_request() };
        self.failure =
            self.failure.take().or(verdicts.error.map(|error| invalid(whose, "fails on a device", &error)));
        Ok(DeviceRequest {
            name: name.clone(),
            class: class.resources.clone(),
            weights: class.weights.clone(),
            selected: verdicts.passed,
            count: request.count(),
            capacity: request.capacity(),
            tolerations: request.tolerations(),
            is_admin: request.is_admin,
            delivers: delivers.cloned(),
        })
    }

    fn conclude(&mut self, needs: Arc<DeviceNeeds>) -> Result<Matched, Reason> {
        let nodes =
            self.stock.nodes.iter().zip(&self.suits).filter(|(_, suits)| !**suits).map(|(node, _)| node);
        let Some(least) = self.least.take() else {
            let wants_all = needs
                .claims
                .iter()
                .flat_map(|claim| &claim.requests)
                .flatten()
                .any(|each| each.count.is_none());
            let matters = |profiles: &FixedBitSet| {
                wants_all || profiles.is_clear() || !profiles.is_disjoint(&self.of_classes)
            };
            let unusable = self.stock.unusable.iter().find(|(_, profiles)| matters(profiles));
            self.failure.take().or(unusable.map(|(reason, _)| reason.clone())).map_or(Ok(()), Err)?;
            let (least, unsuitable) =
                (needs.claims.iter().map(nominal).collect(), nodes.map(|(name, _)| name.clone()));
            return Ok(Matched { needs, least, unsuitable: NodeNames(Some(Arc::new(unsuitable.collect()))) });
        };
        // Counts rule most nodes out. Naming those too would make the list change with every node that comes or goes.
        let mut total = Resources::default();
        least.iter().for_each(|each| total += each);
        let named: BTreeSet<Name> = nodes
            .filter(|(_, spec)| total.fits_in(&spec.allocatable))
            .map(|(name, _)| name.clone())
            .collect();
        Ok(Matched { needs, least, unsuitable: NodeNames((!named.is_empty()).then(|| named.into())) })
    }
}

/// What a claim that no node could serve is shown to want.
fn nominal(claim: &ClaimNeeds) -> Resources {
    let mut total = Resources::default();
    for request in
        claim.requests.iter().map(|alternatives| &alternatives[0]).filter(|request| !request.is_admin)
    {
        total += &request
            .class
            .amount_of(WHOLE_DEVICE)
            .times(request.count.unwrap_or(1).try_into().unwrap_or(u32::MAX));
    }
    total
}

fn unsupported(field: &str) -> Reason {
    Reason::new(ReasonCode::Unsupported, format!("Bobbin cannot honour a device claim's {field}."))
}

fn check_limit(count: usize, most: usize, what: &str) -> Result<(), Reason> {
    let refusal = || {
        Reason::new(ReasonCode::PodRefused, format!("The pod's device claims have more than {most} {what}."))
    };
    if count > most { Err(refusal()) } else { Ok(()) }
}
