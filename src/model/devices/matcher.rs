//! From a pod's claims to what its ask needs. What some claims come to is worked out once for all the pods that have the like.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::catalogue::Catalogue;
use super::claims::PodClaim;
use super::extended::ExtendedClaim;
use super::matching::{DeviceSelectors, MatchBudget, Matched, Matching, OpenClaims};
use super::stock::DeviceStock;
use crate::model::{Key, PodShape, Reason, claim_id};
use crate::scheduler::{AskSpec, ClaimOrigin, DeviceUse, DeviceWant, Millis, Name};

/// How long a selector or a match is kept unused.
const KEPT_FOR: Millis = 600_000;

#[derive(Debug, Default)]
pub struct Matcher {
    selectors: DeviceSelectors,
    matches: FxHashMap<OpenClaims, Match>,
    /// That of the profiles which the selectors have judged.
    edition: u64,
    next_cleaning: Millis,
}

/// While the stock keeps changing, a match that is a little out of date serves until the next is finished.
#[derive(Debug, Default)]
struct Match {
    finished: Option<(Arc<DeviceStock>, Result<Matched, Reason>)>,
    under_way: Option<Matching>,
    used: Millis,
}

/// The pod whose claims are looked up, or a template.
pub struct ClaimingPod<'a> {
    pub shape: &'a PodShape,
    /// Its UID and the claims that have been made for it, by its own names for them. `None` for a template.
    pub existing: Option<(&'a Name, &'a BTreeMap<Name, Option<Name>>)>,
    /// Whether the ask's request should leave out this shared claim: it has devices, or several pods will get them at once.
    pub is_paid_for: &'a dyn Fn(&Key) -> bool,
}

/// When a pod's claims should be looked at again, besides when the stock changes.
#[derive(Debug, Default)]
pub struct MatchFollowUp {
    /// When any of these claims or templates changes.
    pub objects: Vec<Key>,
    /// Soon.
    pub is_unfinished: bool,
}

/// A pod's claims, by whether they have devices.
#[derive(Default)]
struct SortedClaims {
    open: OpenClaims,
    /// With whether the ask's request leaves it out.
    origins: Vec<(ClaimOrigin, bool)>,
    allocated: Vec<ClaimOrigin>,
}

impl Matcher {
    /// Adds to `spec` what the pod's claims and class-backed resources ask of a node. Returns whether it has any.
    pub fn constrain(
        &mut self,
        spec: &mut AskSpec,
        pod: &ClaimingPod,
        (catalogue, stock): (&Catalogue, &Arc<DeviceStock>),
        budget: MatchBudget,
        follow_up: &mut MatchFollowUp,
    ) -> Result<bool, Reason> {
        let mut claims = SortedClaims::default();
        for claim in &pod.shape.device_claims {
            claims.add(claim, pod, catalogue, &mut follow_up.objects)?;
        }
        if let Some(extended) = ExtendedClaim::new(&pod.shape.container_devices, stock, |_| true) {
            extended.resources().iter().for_each(|resource| spec.request.set(resource, 0));
            claims.open.push((extended.spec(), extended.resources()));
            claims.origins.push((ClaimOrigin::Extended, false));
        }
        if claims.open.is_empty() && claims.allocated.is_empty() {
            return Ok(false);
        }
        let known = self.advance(claims.open, stock, budget);
        follow_up.is_unfinished = known.finished.as_ref().is_none_or(|(own, _)| !Arc::ptr_eq(own, stock));
        let (_, matched) = known
            .finished
            .as_ref()
            .ok_or_else(|| Reason::awaiting_claim("Its claims are being matched with the devices."))?;
        let Matched { needs, least, unsuitable } = matched.as_ref().map_err(Reason::clone)?;
        for (amounts, _) in least.iter().zip(&claims.origins).filter(|(_, (_, is_paid_for))| !is_paid_for) {
            spec.request += amounts;
        }
        spec.filter.unsuitable_devices = unsuitable.clone();
        let sources = claims.origins.into_iter().map(|(origin, _)| origin).chain(claims.allocated).collect();
        let want = DeviceWant { needs: needs.clone(), sources, base: pod.shape.request.clone() };
        if let Some(constraints) = &mut spec.constraints {
            Arc::make_mut(constraints).devices = Some(DeviceUse::Wanted(want).into());
        }
        Ok(true)
    }

    /// Forgets what has not been used for long.
    pub fn clean(&mut self, now: Millis) {
        if now >= self.next_cleaning {
            self.next_cleaning = now + KEPT_FOR;
            self.selectors.retain(|_, (_, used)| *used + KEPT_FOR > now);
            self.matches.retain(|_, known| known.used + KEPT_FOR > now);
        }
    }

    fn advance(&mut self, claims: OpenClaims, stock: &Arc<DeviceStock>, budget: MatchBudget) -> &Match {
        if std::mem::replace(&mut self.edition, stock.edition) != stock.edition {
            self.selectors.clear();
            self.matches.values_mut().for_each(|known| known.under_way = None);
        }
        let known = self.matches.entry(claims.clone()).or_default();
        known.used = budget.now;
        if known.finished.as_ref().is_none_or(|(own, _)| !Arc::ptr_eq(own, stock)) {
            let mut matching = known.under_way.take().unwrap_or_else(|| Matching::new(stock.clone()));
            match matching.advance(&claims, &mut self.selectors, budget) {
                Some(result) => known.finished = Some((matching.stock, result)),
                None => known.under_way = Some(matching),
            }
        }
        known
    }
}

impl SortedClaims {
    /// A pod's own claim may have yet to be made, and then its template stands for it.
    fn add(
        &mut self,
        entry: &PodClaim,
        pod: &ClaimingPod,
        catalogue: &Catalogue,
        read: &mut Vec<Key>,
    ) -> Result<(), Reason> {
        let key_of =
            |name: &Name| Key { namespace: pod.shape.constraints.namespace.clone(), name: name.clone() };
        let made = pod.existing.and_then(|(_, names)| names.get(&entry.name));
        if made == Some(&None) {
            return Ok(());
        }
        let key = entry.claim.as_ref().or(made.and_then(Option::as_ref)).map(key_of);
        read.extend(key.clone());
        let (meta, claim) =
            match (key.as_ref().and_then(|key| catalogue.claim(key)), entry.template.as_ref().map(key_of)) {
                (Some(found), _) => found,
                (None, Some(template)) => {
                    read.push(template.clone());
                    let missing = || {
                        Reason::awaiting_claim(format!(
                            "The claim template {} does not exist.",
                            template.name
                        ))
                    };
                    self.open.push((catalogue.template(&template).ok_or_else(missing)?.clone(), Vec::new()));
                    self.origins.push((ClaimOrigin::Own(entry.name.clone()), false));
                    return Ok(());
                }
                (None, None) => {
                    return Err(Reason::awaiting_claim(format!(
                        "The claim {} does not exist.",
                        key.unwrap_or_default().name
                    )));
                }
            };
        let owner = pod.existing.map(|(uid, _)| uid).filter(|_| entry.template.is_some());
        if let Some(flaw) = claim.flaw(meta, owner) {
            return Err(flaw);
        }
        let shared = ClaimOrigin::Shared(claim_id(&meta.key));
        // Devices that were reserved for a pod that has no node are on their way back.
        if owner.is_some_and(|uid| claim.allocation.is_none() || claim.is_reserved_for(uid)) {
            self.open.push((claim.spec.clone(), Vec::new()));
            self.origins.push((ClaimOrigin::Own(entry.name.clone()), false));
        } else if self.allocated.contains(&shared) || self.origins.iter().any(|(origin, _)| *origin == shared)
        {
            return Ok(());
        } else if claim.allocation.is_some() {
            self.allocated.push(shared);
        } else {
            self.open.push((claim.spec.clone(), Vec::new()));
            self.origins.push((shared, (pod.is_paid_for)(&meta.key)));
        }
        Ok(())
    }
}
