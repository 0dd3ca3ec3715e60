//! The pods in the cluster: whose each is, and what it is charged. For those that Bobbin has placed, also their
//! timeouts, their notice of preemption, their deletion and what they have used.

mod charges;
mod metering;
mod requests;
mod testimony;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::sync::Arc;

use internment::ArcIntern;
use rustc_hash::FxHashMap;

use self::charges::ForeignPod;
use self::metering::{Metering, OwnerMeters};
use super::cluster::Cluster;
use super::context::Context;
use super::pod_event::PodEvent;
use super::rota::Rota;
use super::worklist::{Alarm, Pass};
use super::workloads::{Application, Workloads};
use crate::api::keys;
use crate::lifecycle::{Cause, Ending, Pause, Presence, Sighting, Slot};
use crate::model::{Key, Meta, Owner, PodSpan, PodView, Revision, Role, Sizing};
use crate::scheduler::{ApplicationId, ChargeId, Millis, Name, PodConstraints, Resources, RoleId, Timing};

/// A pod that is evicted this soon was probably never welcome.
const BRIEF_LIFE: Millis = 10_000;

#[derive(Debug, Default)]
pub struct Pods {
    all: FxHashMap<Key, Pod>,
    /// The managed pods by their owner's UID, whether or not the owner has been seen.
    by_owner: FxHashMap<Name, BTreeSet<Key>>,
    /// By owner's UID and slot, why a pod that has a node cannot start, where the fault is its own.
    stalls: BTreeMap<(Name, Slot), String>,
    /// The pods that have notice of preemption, and when each is to be stopped.
    notices: BTreeMap<Key, Millis>,
    /// The same for the pods that are near a time limit.
    limit_notices: BTreeMap<Key, Millis>,
    /// The pods whose review there were no steps left for.
    deferred: Rota<Key>,
    meters: OwnerMeters,
}

/// A pod that holds no room, such as one that waits for a node, is neither managed nor foreign.
#[derive(Debug)]
pub struct Pod {
    pub uid: Name,
    revision: Revision,
    pub charge: Option<ChargeId>,
    pub managed: Option<Box<ManagedPod>>,
    foreign: Option<Box<ForeignPod>>,
}

/// A pod of one of Bobbin's queues that has a node: one that Bobbin made, or a plain pod. There can be very many, so what
/// an owner's pods have alike is interned.
#[derive(Debug)]
pub struct ManagedPod {
    pub owner: ArcIntern<Owner>,
    pub slot: Slot,
    /// `None` for a pod that Bobbin made.
    pub role: Option<ArcIntern<Role>>,
    pub seen: Sighting,
    pub request: ArcIntern<Resources>,
    pub sizing: Option<ArcIntern<Sizing>>,
    pub constraints: Arc<PodConstraints>,
    /// True if the pod's nodeSelector names a partition. Such a pod never counts as a borrower.
    pub names_partition: bool,
    pub span: ArcIntern<PodSpan>,
    /// When the pod began to run or, until it has, when it was placed.
    pub started: Millis,
    /// The application that the pod is charged to.
    payer: Option<ApplicationId>,
    /// The part that the pod plays in that application.
    role_id: Option<ArcIntern<RoleId>>,
    /// When it will have gone, by its own limits and those of its owners.
    timing: ArcIntern<Timing>,
    running_since: Option<Millis>,
    /// When it finished or its deletion was asked for, if it says.
    ended_at: Option<NonZeroU64>,
    metering: Metering,
    /// Whether the pod has shown how it fares on its node.
    has_testified: bool,
    /// The notice of preemption that the pod itself shows.
    shown_notice: Option<Millis>,
    /// Whether the pod is to be marked as preempted before it is deleted, for its controller to see.
    owes_mark: bool,
    /// Whether the pod is to be deleted.
    is_unwanted: bool,
    /// When the pod is due to be gone, once it is being deleted.
    due_to_go: Option<Millis>,
    /// When the pod was first seen to be leaving.
    leaving_since: Option<Millis>,
    /// Whether the pod is overdue on a silent node. It then holds that node's room, but nothing waits for it.
    is_abandoned: bool,
    /// Whether a request about the pod is in flight, or a delete has been accepted.
    has_request: bool,
    /// How many requests about the pod have failed.
    failures: u32,
}

/// Whose a pod is.
#[derive(Debug)]
pub struct PodIdentity {
    pub owner: Owner,
    pub slot: Slot,
    /// `None` for a pod that Bobbin made.
    pub role: Option<Role>,
}

/// What a grant passes on to its pod, once the watch shows the pod on its node.
#[derive(Debug)]
pub struct Handover {
    pub charge: ChargeId,
    /// Whether Bobbin made the pod for this grant.
    pub is_launch: bool,
    /// Whether the grant was cancelled too late, so that the pod must be deleted.
    pub is_unwanted: bool,
}

impl ManagedPod {
    pub fn is_leaving(&self) -> bool {
        self.is_unwanted || self.seen.ending.is_some()
    }

    /// When a pod that is leaving should be gone, even if its deletion never gets through.
    pub fn due_to_be_gone(&self) -> Option<Millis> {
        self.due_to_go.or(self.leaving_since.map(|since| since.saturating_add(self.span.grace)))
    }

    pub fn application<'a>(&self, workloads: &'a Workloads) -> Option<&'a Application> {
        match self.role {
            Some(_) => workloads.host_of_plain_pods(&self.owner.target.key),
            None => workloads.application_of(&self.owner),
        }
    }

    fn new(meta: &Meta, view: &PodView, owner: Owner, slot: Slot, node: Name, cluster: &Cluster) -> Self {
        let attempt = meta.labels.get(keys::ATTEMPT).and_then(|number| number.parse().ok()).unwrap_or(1);
        let placed_at = view.placed.max(meta.created);
        Self {
            owner: owner.into(),
            slot,
            role: None,
            seen: Sighting { node, attempt, placed_at, presence: view.presence, ending: None },
            request: view.request.clone(),
            sizing: None,
            constraints: view.constraints.clone(),
            names_partition: view.node_selector.contains_key(&cluster.settings().scheduler.partition_label),
            span: view.span.clone(),
            timing: ArcIntern::default(),
            started: placed_at,
            payer: None,
            role_id: None,
            running_since: (view.presence >= Presence::Running).then_some(placed_at),
            ended_at: None,
            metering: Metering::of(meta),
            has_testified: false,
            shown_notice: None,
            owes_mark: false,
            is_unwanted: false,
            due_to_go: None,
            leaving_since: None,
            is_abandoned: false,
            has_request: false,
            failures: 0,
        }
    }

    /// What a new sight of the pod says of its owner's chances. A kubelet that keeps turning pods away must not
    /// be sent more as fast as it can refuse them.
    fn event_for(&self, view: &PodView, now: Millis) -> Option<PodEvent> {
        let owner = || Owner::clone(&self.owner);
        match view.ending.as_deref() {
            _ if self.seen.ending.is_some() => None,
            Some(Ending { cause: Cause::TurnedAway, diagnostics }) => {
                let reason = diagnostics.split(':').next().unwrap_or_default();
                Some(PodEvent::Refused {
                    owner: owner(),
                    message: format!("A kubelet turned the pod away: {reason}."),
                })
            }
            Some(Ending { cause, .. }) if cause.is_rejection() && now < self.seen.placed_at + BRIEF_LIFE => {
                let runs = if self.owner.is_ask() { self.slot.try_number + 1 } else { self.slot.index };
                Some(PodEvent::EvictedAtOnce { owner: owner(), runs })
            }
            _ => (view.presence > self.seen.presence.max(Presence::Starting))
                .then(|| PodEvent::Started(owner())),
        }
    }
}

impl Pods {
    pub fn get(&self, key: &Key) -> Option<&Pod> {
        self.all.get(key)
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Whether this very state of the pod has been taken in.
    pub fn has_seen(&self, pod: &Meta) -> bool {
        self.all.get(&pod.key).is_some_and(|known| known.revision == pod.revision)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.all.keys()
    }

    pub fn managed(&self, key: &Key) -> Option<&ManagedPod> {
        self.all.get(key)?.managed.as_deref()
    }

    /// The managed pods that hold room.
    pub fn charged(&self) -> impl Iterator<Item = (&Key, ChargeId, &ManagedPod)> {
        self.all.iter().filter_map(|(key, pod)| Some((key, pod.charge?, pod.managed.as_deref()?)))
    }

    /// The managed pods of the owner with this UID.
    pub fn of_owner(&self, uid: &Name) -> Vec<Key> {
        self.by_owner.get(uid).into_iter().flatten().cloned().collect()
    }

    pub fn notices(&self) -> &BTreeMap<Key, Millis> {
        &self.notices
    }

    /// By index, when each of the owner's containers that has notice is to be stopped.
    pub fn notices_of(&self, owner: &Owner) -> BTreeMap<u32, Millis> {
        // The names of one owner's pods begin alike, so few others' lie between them.
        let ends = self.by_owner.get(&owner.uid).and_then(|own| own.first().zip(own.last()));
        let Some((first, last)) = ends else { return BTreeMap::new() };
        let near = self.notices.range(first..=last).chain(self.limit_notices.range(first..=last));
        let notice = |(key, _): (&Key, &Millis)| {
            let pod = self.managed(key).filter(|pod| *pod.owner == *owner && !pod.is_leaving())?;
            Some((pod.slot.index, self.notice_of(key)?))
        };
        near.filter_map(notice).collect()
    }

    /// When the pod is to be stopped, if it has notice of that for any cause.
    fn notice_of(&self, key: &Key) -> Option<Millis> {
        self.notices.get(key).into_iter().chain(self.limit_notices.get(key)).min().copied()
    }

    /// How the plain pods of the owner with this UID last stopped.
    pub fn pause_of(&self, uid: &Name, is_gang: bool) -> Pause {
        let own = || self.by_owner.get(uid).into_iter().flatten().filter_map(|key| self.managed(key));
        let finish =
            |pod: &ManagedPod| if let Presence::Finished(at) = pod.seen.presence { Some(at) } else { None };
        let is_preempted =
            |pod: &ManagedPod| pod.seen.ending.as_ref().is_some_and(|end| end.cause == Cause::Preempted);
        Pause {
            last_finish: own().filter_map(finish).max(),
            was_preempted_whole: is_gang && own().any(is_preempted),
        }
    }

    /// Why the first of the owner's pods that cannot start does not.
    pub fn stall_of(&self, owner: &Owner) -> Option<&String> {
        let ((uid, _), stall) = self.stalls.range((owner.uid.clone(), Slot::default())..).next()?;
        (*uid == owner.uid).then_some(stall)
    }

    /// Takes note of a pod that is charged to nobody, whatever it says of itself.
    pub fn apply_uncharged(&mut self, meta: &Meta) {
        self.all.insert(
            meta.key.clone(),
            Pod {
                uid: meta.uid.clone(),
                revision: meta.revision,
                charge: None,
                managed: None,
                foreign: None,
            },
        );
    }

    /// Takes in the latest sight of a pod. A managed pod must then be [introduced](Self::introduce).
    pub fn apply(
        &mut self,
        meta: &Meta,
        mut view: PodView,
        identity: Option<PodIdentity>,
        handover: Option<Handover>,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        // The indexes and the charge share the key and the constraints of an earlier sight. Equal ones would be kept twice.
        let (key, mut charge, mut known) = match self.all.remove_entry(&meta.key) {
            Some((key, pod)) => (key, pod.charge, pod.managed),
            None => (meta.key.clone(), None, None),
        };
        let key = &key;
        // Nothing stops a plain pod for an early result, so it ends only when it has finished or is deleted.
        let is_plain = identity.as_ref().is_some_and(|identity| identity.role.is_some());
        view.ending.take_if(|_| is_plain && view.presence.is_live() && meta.deleting.is_none());
        if let Some(known) = &mut known {
            known.testify(key, &view, cx);
        }
        let placed_owner = identity.as_ref().filter(|_| view.node.is_some()).map(|identity| &identity.owner);
        if let Some(mut before) = known.take_if(|known| Some(&*known.owner) != placed_owner) {
            self.disown(key, &mut before, cx);
        }
        if let Some(replaced) = handover.as_ref().and_then(|handover| charge.replace(handover.charge)) {
            cx.scheduler.release(replaced);
        }
        let is_ours = identity.is_some();
        let Some((PodIdentity { owner, slot, role }, node)) = identity.zip(view.node.clone()) else {
            let foreign = if is_ours { None } else { ForeignPod::of(meta, view, charge, cx) };
            self.all.insert(
                key.clone(),
                Pod { uid: meta.uid.clone(), revision: meta.revision, charge, managed: None, foreign },
            );
            return self.settle_charge(key, cx);
        };
        let mut pod = known.unwrap_or_else(|| {
            if handover.as_ref().is_some_and(|handover| handover.is_launch) {
                cx.worklist.post(PodEvent::Launched {
                    owner: owner.clone(),
                    request: Resources::clone(&view.request),
                });
            }
            self.by_owner.entry(owner.uid.clone()).or_default().insert(key.clone());
            // A notice survives a restart on the pod itself.
            self.notices.extend(meta.notice().map(|deadline| (key.clone(), deadline)));
            // A new pod may be what a plan of preemption was waiting for.
            cx.worklist.request(Pass::Sweep);
            let is_unwanted = handover.is_some_and(|handover| handover.is_unwanted);
            Box::new(ManagedPod { is_unwanted, ..ManagedPod::new(meta, &view, owner, slot, node, cluster) })
        });

        if let Some(event) = pod.event_for(&view, cx.now) {
            cx.worklist.post(event);
        }
        let stall_key = (pod.owner.uid.clone(), pod.slot);
        match view.stall.filter(|stall| stall.cause == Cause::Unrunnable && view.ending.is_none()) {
            Some(stall) => self.stalls.insert(stall_key, stall.diagnostics),
            None => self.stalls.remove(&stall_key),
        };
        if let Some(started) = view.started.filter(|_| pod.started == pod.seen.placed_at) {
            // A time is rounded down to the second, and the node's clock may be wrong.
            pod.started = (started + 1000).min(cx.now + 1000).max(pod.seen.placed_at + 1);
        }
        pod.role = role.map(ArcIntern::new);
        pod.seen.presence = view.presence;
        // A victim that has finished before it was told to stop has done its work.
        let has_succeeded = view.ending.as_ref().is_some_and(|ending| ending.cause == Cause::Succeeded);
        pod.seen.ending.take_if(|first| has_succeeded && !is_plain && first.cause == Cause::Preempted);
        pod.seen.ending = pod.seen.ending.take().or(view.ending);
        pod.ended_at = view.ended;
        pod.span = view.span;
        pod.request = view.request;
        pod.sizing = view.sizing;
        if pod.constraints != view.constraints {
            pod.constraints = view.constraints;
        }
        pod.due_to_go = meta.deleting;
        pod.shown_notice = meta.notice();
        self.all.insert(
            key.clone(),
            Pod { uid: meta.uid.clone(), revision: meta.revision, charge, managed: Some(pod), foreign: None },
        );
    }

    pub fn remove(&mut self, key: &Key, cx: &mut Context) {
        let Some(pod) = self.all.remove(key) else { return };
        if let Some(charge) = pod.charge {
            cx.scheduler.release(charge);
        }
        if let Some(mut managed) = pod.managed {
            self.disown(key, &mut managed, cx);
        }
    }

    /// Shows a managed pod to its owner, and charges it to its application.
    pub fn introduce(&mut self, key: &Key, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        let Some(pod) = self.managed_mut(key) else { return };
        if !pod.is_abandoned {
            cx.worklist.post(PodEvent::Seen {
                owner: Owner::clone(&pod.owner),
                slot: pod.slot,
                sighting: pod.seen.clone(),
            });
            // A pod stays with its queue while it stops, even if its application is gone.
            pod.payer = pod.application(workloads).map(|application| application.id).or(pod.payer);
            pod.role_id = pod
                .role
                .as_deref()
                .map(Role::id)
                .or_else(|| workloads.role_of(&pod.owner))
                .map(ArcIntern::new);
        }
        self.review(key, workloads, cluster, cx);
    }

    fn disown(&mut self, key: &Key, pod: &mut ManagedPod, cx: &mut Context) {
        self.meter_disappearance(key, pod, cx.now);
        let ManagedPod { owner, slot, .. } = pod;
        self.notices.remove(key);
        self.limit_notices.remove(key);
        self.stalls.remove(&(owner.uid.clone(), *slot));
        if self.by_owner.get_mut(&owner.uid).is_some_and(|pods| pods.remove(key) && pods.is_empty()) {
            self.by_owner.remove(&owner.uid);
        }
        cx.worklist.cancel_alarm(&Alarm::Pod(key.clone()));
        cx.worklist.post(PodEvent::Vanished {
            owner: Owner::clone(owner),
            slot: *slot,
            ending: Ending::deleted(),
        });
    }

    fn managed_mut(&mut self, key: &Key) -> Option<&mut ManagedPod> {
        self.all.get_mut(key)?.managed.as_deref_mut()
    }
}
