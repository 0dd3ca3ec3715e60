//! Writes a grant's devices to its pod's claims, and takes them back if the pod is not bound after all.
//!
//! - A claim gets its finalizer first, and then its devices and its pod in one write. So whatever a crash leaves,
//!   Kubernetes frees the devices when the pod goes, and the next leader does if the pod stays without a node.
//! - A write whose outcome is unknown keeps its devices until the claim has changed, since until then it may land.
//! - Nothing guards a device against another scheduler. So a pod is bound only once the watch has shown its claim, and with
//!   that every earlier one. If one of those has the same device, this pod gives way.
//! - A bind of an earlier leader's may still be on its way. It names the pod's revision, so the pod is edited before its devices are taken.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::volumes::Preparation;
use super::{Launcher, UnboundPod};
use crate::api::keys;
use crate::engine::cache::Cache;
use crate::engine::cluster::DeviceCache;
use crate::engine::context::Context;
use crate::engine::outbox::Event;
use crate::model::{
    DeviceClaim, ExtendedClaim, Key, Kind, Meta, Readiness, Reason, ReasonCode, Revision, Verb, claim_id,
};
use crate::scheduler::{ClaimOrigin, DeviceClash, GrantedClaim, Name, Resource};

#[derive(Debug, Default)]
pub struct ClaimWrites {
    /// By claim, the revision that its last write was made to, and whether devices were written to that revision.
    last: BTreeMap<Key, (Revision, bool)>,
    /// By claim, the pods whose bindings wait for it to change.
    waiting: BTreeMap<Key, BTreeSet<Key>>,
}

/// A pod that has been granted a node.
#[derive(Clone, Copy)]
struct Grantee<'a> {
    key: &'a Key,
    pod: &'a UnboundPod,
    node: &'a Name,
}

/// What is done next about one claim.
enum ClaimStep {
    Ready,
    Wait(String),
    Write(Verb),
    Allocate(Verb),
    /// What it holds for the pod is from an earlier grant.
    Withdraw,
    Fail(String),
}

impl Launcher {
    /// Takes the next step for each of the claims of a pod that has been granted `node`.
    pub(super) fn prepare_claims(
        &mut self,
        key: &Key,
        node: &Name,
        cache: &Cache,
        cx: &mut Context,
    ) -> Preparation {
        let charge = self.unbound[key].binding.as_ref().and_then(|binding| binding.charge);
        let charge = charge.or_else(|| Some(self.launches.get(key)?.charge()));
        let granted =
            charge.and_then(|charge| cx.scheduler.granted_devices(charge)).unwrap_or_default().to_vec();
        let grantee = Grantee { key, pod: &self.unbound[key], node };
        let (mut steps, mut waiting) = (Vec::new(), None);
        for entry in &grantee.pod.shape.device_claims {
            let made = grantee.pod.claim_names.from_templates.get(&entry.name);
            match entry.claim.as_ref().map(Some).or(made.map(Option::as_ref)) {
                Some(Some(name)) => {
                    let claim = key.sibling(name);
                    let origins =
                        [ClaimOrigin::Shared(claim_id(&claim)), ClaimOrigin::Own(entry.name.clone())];
                    let own = granted.iter().find(|each| origins.contains(&each.source));
                    steps.push((self.step_for(&claim, own, grantee, cache, cx), claim, own));
                }
                Some(None) => {}
                None => {
                    waiting = Some(format!(
                        "Kubernetes has yet to make its claim {} from the template. The pod's Events say if a quota forbids that.",
                        entry.name
                    ))
                }
            }
        }
        let extended = grantee.extended_claim(cache.cluster.devices(), cx);
        if let Some(extended) = &extended {
            let (claim, own) = (
                extended.key(key, &grantee.pod.uid),
                granted.iter().find(|each| each.source == ClaimOrigin::Extended),
            );
            let step = match cache.cluster.devices().catalogue().claim(&claim) {
                None if own.is_some() => {
                    ClaimStep::Write(Verb::Create(extended.manifest(key, &grantee.pod.uid)))
                }
                _ => self.step_for(&claim, own, grantee, cache, cx),
            };
            steps.push((step, claim, own));
        }
        let failure = steps.iter().find_map(|(step, claim, _)| failure(step, claim, cx));
        if let Some(reason) = failure {
            return Preparation::Failed(reason);
        }
        let unnamed = grantee.name_extended_claim(extended.as_ref(), cx);
        if let Some(binding) = self.binding_mut(key) {
            binding.claims.extend(steps.iter().map(|(_, claim, _)| claim.clone()));
        }
        for (step, claim, granted) in steps {
            waiting = waiting.or(self.take_step(step, &claim, key, granted, cache, cx));
        }
        waiting
            .or(unnamed)
            .map_or(Preparation::Done, |message| Preparation::Waiting(Reason::awaiting_claim(message)))
    }

    /// A claim has changed, or a write to it is over.
    pub fn review_claim(&mut self, key: &Key, cache: &Cache, cx: &mut Context) {
        let (devices, target) = (cache.cluster.devices(), key.of(Kind::DeviceClaim));
        let found = devices.catalogue().claim(key);
        let revision = found.map_or(0, |(meta, _)| meta.revision);
        if let Some((_, had_devices)) =
            self.claim_writes.last.get(key).copied().filter(|(last, _)| *last != revision)
        {
            // A conflict need not be waited out once its cause has been seen.
            cx.cancel_cooldown(&target);
            if had_devices {
                cx.scheduler.forget_assumed_allocations(&claim_id(key));
                self.claim_writes.last.insert(key.clone(), (0, false));
            }
        }
        if !cx.outbox.has_one_off(&target) && self.claim_writes.last.get(key) != Some(&(revision, true)) {
            self.claim_writes.last.remove(key);
        }
        for pod in self.claim_writes.waiting.remove(key).unwrap_or_default() {
            self.prepare(&pod, cache, cx);
        }
        let Some((meta, claim)) = found else { return };
        let abandoned =
            self.unbound_consumers(meta, claim).filter(|(_, pod)| !pod.is_granted() && !pod.is_leaving());
        let abandoned: Vec<Key> = abandoned.map(|(key, _)| key).collect();
        if !abandoned.is_empty() {
            self.withdraw(meta, claim, &abandoned, cx);
        } else if self.claim_writes.last.get(key) == Some(&(revision, true))
            && !self.claim_writes.waiting.contains_key(key)
        {
            self.write_claim(key, revision, claim.set_finalizer(meta, false), cx);
        }
        if let Some(clash) = clash_of(key, claim, devices, cx) {
            let event = Event::warning(
                "DeviceClash",
                format!("{} Give each scheduler nodes of its own.", in_words(&clash)),
            );
            cx.outbox.announce(&target, &meta.uid, event, cx.now);
            // The other claim's pod may still be able to give way.
            for pod in std::mem::take(&mut self.claim_writes.waiting).into_values().flatten() {
                self.prepare(&pod, cache, cx);
            }
        }
    }

    /// A pod with no node has changed, or a write to it is over.
    pub fn review_claims_of(&mut self, key: &Key, cache: &Cache, cx: &mut Context) {
        let Some(pod) = self.unbound.get(key).filter(|pod| pod.shape.may_need_claims()) else { return };
        cache
            .cluster
            .devices()
            .catalogue()
            .reserved_for(&pod.uid)
            .for_each(|claim| cx.worklist.mark_claim(claim.clone()));
        self.prepare(key, cache, cx);
    }

    fn step_for(
        &self,
        key: &Key,
        granted: Option<&GrantedClaim>,
        grantee: Grantee,
        cache: &Cache,
        cx: &Context,
    ) -> ClaimStep {
        let (devices, name, pod) = (cache.cluster.devices(), &key.name, (grantee.key, &grantee.pod.uid));
        let changed =
            || ClaimStep::Fail(format!("The claim {name} changed while it was being given its devices."));
        let Some(granted) = granted else { return changed() };
        let is_own = !matches!(granted.source, ClaimOrigin::Shared(_));
        let Some((meta, claim)) = devices.catalogue().claim(key) else {
            return if is_own {
                ClaimStep::Wait(format!("The claim {name} does not exist."))
            } else {
                changed()
            };
        };
        if let Some(flaw) = claim.flaw(meta, is_own.then_some(pod.1)) {
            return ClaimStep::Fail(flaw.message);
        }
        let Some(stored) = &claim.allocation else {
            let clash = cx.scheduler.device_clash(
                &claim_id(key),
                &granted.allocation.picks,
                devices.stock().inventory(),
            );
            return match clash {
                Some(clash) => ClaimStep::Fail(in_words(&clash)),
                None if granted.fingerprint.is_none() => changed(),
                None if granted.source != ClaimOrigin::Extended
                    && granted.fingerprint != Some(claim.spec.fingerprint()) =>
                {
                    changed()
                }
                None if !claim.has_finalizer() => ClaimStep::Write(claim.set_finalizer(meta, true)),
                None => claim
                    .allocate(meta, &granted.allocation, pod, devices.stock(), cx.now)
                    .map_or_else(changed, ClaimStep::Allocate),
            };
        };
        let is_as_granted = stored.picks == granted.allocation.picks;
        if !claim.is_reserved_for(pod.1) {
            return if is_as_granted { ClaimStep::Write(claim.reserve(meta, pod)) } else { changed() };
        }
        let has_never_run = || self.unbound_consumers(meta, claim).count() == stored.pods.len();
        match &stored.readiness {
            _ if !is_as_granted || meta.revision <= grantee.pod.withdrawn => ClaimStep::Withdraw,
            _ if !cache.cluster.has_seen(Kind::DeviceClaim, meta.revision) => {
                ClaimStep::Wait(being_allocated(key))
            }
            _ if let Some(clash) = clash_of(key, claim, devices, cx).filter(|_| has_never_run()) => {
                ClaimStep::Fail(in_words(&clash))
            }
            Readiness::Failed(device, condition) => {
                ClaimStep::Fail(format!("The device {device} has the condition {condition}."))
            }
            Readiness::Awaiting(device, condition) => {
                ClaimStep::Wait(format!("The device {device} has yet to have the condition {condition}."))
            }
            Readiness::Ready => ClaimStep::Ready,
        }
    }

    /// Returns what the pod then waits for.
    fn take_step(
        &mut self,
        step: ClaimStep,
        key: &Key,
        pod: &Key,
        granted: Option<&GrantedClaim>,
        cache: &Cache,
        cx: &mut Context,
    ) -> Option<String> {
        let found = cache.cluster.devices().catalogue().claim(key);
        let revision = found.map_or(0, |(meta, _)| meta.revision);
        let mut message = being_allocated(key);
        match step {
            ClaimStep::Ready | ClaimStep::Fail(_) => return None,
            ClaimStep::Wait(own) => message = own,
            ClaimStep::Write(verb) => drop(self.write_claim(key, revision, verb, cx)),
            ClaimStep::Allocate(verb) => {
                if let Some(granted) = granted.filter(|_| self.write_claim(key, revision, verb, cx)) {
                    cx.scheduler.assume_allocation(&claim_id(key), granted);
                    self.claim_writes.last.insert(key.clone(), (revision, true));
                }
            }
            ClaimStep::Withdraw => found
                .into_iter()
                .for_each(|(meta, claim)| self.withdraw(meta, claim, std::slice::from_ref(pod), cx)),
        }
        self.claim_writes.waiting.entry(key.clone()).or_default().insert(pod.clone());
        Some(message)
    }

    /// Takes the next step towards taking these unbound pods off the claim.
    fn withdraw(&mut self, meta: &Meta, claim: &DeviceClaim, pods: &[Key], cx: &mut Context) {
        let all = pods.iter().map(|key| (key, &self.unbound[key]));
        let unmarked: Vec<(&Key, &UnboundPod)> =
            all.clone().filter(|(_, pod)| pod.withdrawn < meta.revision).collect();
        for (key, pod) in &unmarked {
            let annotations = json!({keys::CLAIMS_WITHDRAWN: meta.revision.to_string()});
            let metadata = json!({"resourceVersion": pod.revision.to_string(), "annotations": annotations});
            cx.write_once(key.of(Kind::Pod), Verb::MergePatch(json!({"metadata": metadata})));
        }
        if unmarked.is_empty() {
            let uids: Vec<Name> = all.map(|(_, pod)| pod.uid.clone()).collect();
            self.write_claim(&meta.key, meta.revision, claim.unreserve(meta, &uids), cx);
        }
    }

    /// Returns false if another write is under way.
    fn write_claim(&mut self, key: &Key, revision: Revision, verb: Verb, cx: &mut Context) -> bool {
        let target = key.of(Kind::DeviceClaim);
        if cx.outbox.has_one_off(&target) {
            return false;
        }
        // Devices that are in doubt stay so until the claim is reviewed at another revision.
        let last = self.claim_writes.last.entry(key.clone()).or_default();
        if !last.1 {
            last.0 = revision;
        }
        cx.write_once(target, verb);
        true
    }

    fn unbound_consumers<'a>(
        &'a self,
        meta: &'a Meta,
        claim: &'a DeviceClaim,
    ) -> impl Iterator<Item = (Key, &'a UnboundPod)> {
        claim.pods().filter_map(|(name, uid)| {
            let key = meta.key.sibling(name);
            self.unbound.get(&key).filter(|pod| pod.uid == *uid).map(|pod| (key, pod))
        })
    }
}

impl Grantee<'_> {
    /// The claim for the resources that the pod requests and its node does not have of its own.
    fn extended_claim(&self, devices: &DeviceCache, cx: &Context) -> Option<ExtendedClaim> {
        let is_lacking = |resource: &Resource| cx.scheduler.own_amount(self.node, resource) == 0;
        ExtendedClaim::new(&self.pod.shape.container_devices, devices.stock(), is_lacking)
    }

    /// Has the pod's status name that claim, or none. Returns what it waits for meanwhile.
    fn name_extended_claim(&self, claim: Option<&ExtendedClaim>, cx: &mut Context) -> Option<String> {
        let Self { key, pod, .. } = *self;
        if claim.map(|claim| claim.key(key, &pod.uid).name) == pod.claim_names.extended {
            return None;
        }
        let status =
            json!({"extendedResourceClaimStatus": claim.map(|claim| claim.pod_status(key, &pod.uid))});
        let patch = json!({"metadata": {"resourceVersion": pod.revision.to_string()}, "status": status});
        cx.write_once(key.of(Kind::Pod), Verb::PatchStatus(patch));
        Some("Its status has yet to name the claim for its extended resources. Before Kubernetes 1.36 that takes the feature gate DRAExtendedResource.".into())
    }
}

fn failure(step: &ClaimStep, claim: &Key, cx: &Context) -> Option<Reason> {
    let refusal = cx.outbox.refusal_of(&claim.of(Kind::DeviceClaim));
    match step {
        ClaimStep::Fail(message) => Some(Reason::awaiting_claim(message)),
        ClaimStep::Write(_) | ClaimStep::Allocate(_) => {
            refusal.map(|error| Reason::new(ReasonCode::PodRefused, error))
        }
        _ => None,
    }
}

fn clash_of(key: &Key, claim: &DeviceClaim, devices: &DeviceCache, cx: &Context) -> Option<DeviceClash> {
    cx.scheduler.device_clash(&claim_id(key), &claim.allocation.as_ref()?.picks, devices.stock().inventory())
}

fn in_words(DeviceClash { device, other_claim }: &DeviceClash) -> String {
    match other_claim {
        Some(other) => format!("The device {device} has been given to the claim {other} too."),
        None => format!("What the device {device} draws on has been given to other claims."),
    }
}

fn being_allocated(claim: &Key) -> String {
    format!("The claim {} is being given its devices.", claim.name)
}
