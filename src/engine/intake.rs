//! Wiring: puts lists, watch events and the objects in replies in order, and takes each to its components.

use rustc_hash::FxHashSet;

use super::Engine;
use super::cache::Cache;
use super::cluster::StoredConfig;
use super::demands::DemandKey;
use super::groups::Membership;
use super::pod_event::PodEvent;
use super::pods::PodIdentity;
use super::worklist::Alarm;
use crate::lifecycle::{AskRecord, Slot};
use crate::model::{Body, Key, Kind, Meta, Object, Owner, PodView, Revision, StoredApplication, StoredAsk};
use crate::scheduler::Name;

impl Engine {
    pub(super) fn watched(&mut self, object: Object, is_deleted: bool) {
        self.cache.cluster.note_watched(object.kind, object.meta.revision);
        if object.kind == Kind::DeviceClaim {
            // A reply may have shown it already, but a binding waits for the watch.
            self.cx.worklist.mark_claim(object.meta.key.clone());
        }
        if object.kind != Kind::Pod {
            return self.take_in(object, is_deleted);
        }
        if let Some(pod) = self.launcher.hold_back(object, is_deleted, &self.cache.pods) {
            self.release_held_back(&pod.meta.key);
            self.take_in_unless_namesake(pod, is_deleted);
        }
    }

    /// A list does not say what went while nobody watched, so that is found by comparing.
    pub(super) fn relist(&mut self, kind: Kind, mut objects: Vec<Object>, revision: Revision) {
        if kind == Kind::Pod {
            let held_back: Vec<Key> = self.launcher.held_back().cloned().collect();
            held_back.iter().for_each(|pod| self.release_held_back(pod));
            objects.retain(|pod| !self.launcher.is_namesake(&pod.meta, &self.cache.pods));
        }
        let listed: FxHashSet<&Key> = objects.iter().map(|object| &object.meta.key).collect();
        let mut gone = self.known_keys(kind);
        // A kind that has gone is listed at revision 0.
        gone.retain(|key| !listed.contains(key) && (revision == 0 || !self.is_ahead_of(kind, key, revision)));
        gone.sort();
        gone.iter().for_each(|key| self.remove(kind, key, false));
        objects.retain(|object| kind != Kind::Pod || !self.cache.pods.has_seen(&object.meta));
        if kind == Kind::DeviceClaim {
            objects.iter().for_each(|claim| self.cx.worklist.mark_claim(claim.meta.key.clone()));
        }
        objects.into_iter().for_each(|object| self.take_in(object, false));
        self.cache.cluster.note_listed(kind, revision);
        if kind == Kind::Pod {
            self.launcher.find_lost_launches(&self.cache, &mut self.cx);
        }
    }

    /// Takes in the object that a write returned, unless the watch has overtaken it.
    pub(super) fn apply_reply(&mut self, kind: Kind, json: &str) {
        if let Ok(object) = Object::decode(kind, json)
            && self.cache.cluster.is_behind(kind, object.meta.revision)
        {
            self.take_in(object, false);
        }
    }

    /// Takes in what was held back under the names whose launches no longer await a reply.
    pub(super) fn release_unawaited(&mut self) {
        let unawaited: Vec<Key> =
            self.launcher.held_back().filter(|pod| !self.launcher.awaits_reply(pod)).cloned().collect();
        unawaited.iter().for_each(|pod| self.release_held_back(pod));
    }

    pub(super) fn release_held_back(&mut self, key: &Key) {
        for (pod, is_deleted) in self.launcher.take_held_back(key) {
            self.take_in_unless_namesake(pod, is_deleted);
        }
    }

    /// Hands each event that has been posted to the components that it concerns.
    pub(super) fn deliver(&mut self) {
        while let Some(event) = self.cx.worklist.pop_event() {
            let Self { cx, cache: Cache { workloads, groups, .. }, probes, .. } = self;
            match event {
                PodEvent::Seen { owner, slot, sighting } => {
                    self.predictor.see_pod(&owner, &sighting, workloads);
                    workloads.tell(&owner, cx, |all| all.observe(slot, sighting))
                }
                PodEvent::Vanished { owner, slot, ending } => {
                    workloads.tell(&owner, cx, |all| all.vanish(slot, ending))
                }
                PodEvent::LaunchLost(owner) => self.gangs.note_lost_launch(&owner, workloads, cx.now),
                PodEvent::Withdrawn { owner, slot } => workloads.tell(&owner, cx, |all| all.withdraw(slot)),
                PodEvent::Launched { owner, request } => probes.check_request(&owner, &request),
                PodEvent::Started(owner) => {
                    // A gang keeps its back-off: one running member does not show that the rest will be accepted.
                    if self.demands.of_source(&owner).is_none_or(|demand| demand.gang.is_none()) {
                        probes.reset_backoff(&owner);
                    }
                }
                PodEvent::Refused { owner, message } => self.refuse(&owner, &message),
                PodEvent::EvictedAtOnce { owner, runs } => {
                    if probes.count_short_runs(&owner, runs, workloads) {
                        self.refuse(&owner, "A kubelet keeps evicting the pod as soon as it starts.");
                    }
                }
                PodEvent::Testified(testimony) => self.quarantine.hear(testimony, &self.cache, &mut self.cx),
                PodEvent::SpareChanged { owner, slot } => {
                    self.spares.note_change(&owner, slot);
                    if workloads.contains(&owner) {
                        cx.worklist.mark(owner.target);
                    }
                }
                PodEvent::LaunchNotBound { owner, failure } => {
                    probes.refuse_until(&owner, failure.reason, failure.until, workloads);
                    self.note_refusal_in_gang(&owner);
                }
                PodEvent::PlainPodNotBound { pod, shape, failure } => {
                    groups.requeue(&pod, &shape, failure, cx)
                }
            }
        }
    }

    /// One of the source's pods has been refused, so it is granted nothing for a while.
    pub(super) fn refuse(&mut self, owner: &Owner, message: &str) {
        // Such a quota counts finished pods too, so keeping them for their logs could block the source for good.
        if message.contains("count/pods") {
            self.cache.workloads.trim(owner, 0);
        }
        if self.probes.refuse(owner, message, &self.cache.workloads, &mut self.cx) {
            self.note_refusal_in_gang(owner);
        }
    }

    /// Shows an owner all of its pods, as when it or its application has just been seen.
    pub(super) fn introduce_pods_of(&mut self, owner: &Name) {
        let Cache { pods, workloads, cluster, .. } = &mut self.cache;
        for pod in pods.of_owner(owner) {
            pods.introduce(&pod, workloads, cluster, &mut self.cx);
        }
        self.deliver();
    }

    /// Deletes the pod, or stops it being made, if it is this owner's.
    pub(super) fn discard(&mut self, pod: &Key, owner: &Owner) {
        let Cache { pods, workloads, cluster, .. } = &mut self.cache;
        if self.launcher.launch_owner(pod) == Some(owner) {
            self.launcher.cancel_launch(pod, &mut self.cx);
        } else {
            pods.discard(pod, &owner.uid, workloads, cluster, &mut self.cx);
        }
    }

    pub(super) fn apply_application(&mut self, stored: StoredApplication) {
        let key = stored.meta.key.clone();
        self.forecaster.see(key.of(Kind::Application), (&stored.status).into());
        let known = self.cache.workloads.applications().get(&key).map(|known| &known.stored);
        let is_new = known.is_none();
        let is_retimed = known.is_none_or(|known| known.spec.start_timeout != stored.spec.start_timeout);
        self.reservations.note_application(known, Some(&stored), &mut self.cx);
        self.cache.workloads.apply_application(stored, &mut self.cx);
        let application = &self.cache.workloads.applications()[&key];
        if is_new {
            self.admission.add(application, &mut self.cx);
            if self.cx.started.is_none() {
                self.gangs.set_deadline(&key, self.cx.now);
            }
        }
        if is_retimed {
            let asks = self.cache.workloads.asks_in(&key).map(|ask| &ask.stored.meta);
            let owners: Vec<Name> =
                asks.chain([&application.stored.meta]).map(|meta| meta.uid.clone()).collect();
            if is_new {
                owners.iter().for_each(|owner| self.introduce_pods_of(owner));
            } else {
                let Cache { pods, workloads, cluster, .. } = &mut self.cache;
                pods.review_each(
                    owners.iter().flat_map(|owner| pods.of_owner(owner)).collect(),
                    workloads,
                    cluster,
                    &mut self.cx,
                );
            }
        }
    }

    /// Forgets a group of plain pods and, if that was a lone pod, its application.
    pub(super) fn remove_group(&mut self, key: &Key) {
        self.cache.groups.read_pod_groups(key, &self.cache.cluster, &mut self.cx);
        for batch in self.cache.groups.remove(key) {
            self.demands.remove(&DemandKey::Batch(key.clone(), batch), &mut self.cx);
        }
        for role in self.kept_room.roles(key) {
            self.demands.remove(&DemandKey::Followers(key.clone(), role), &mut self.cx);
        }
        self.kept_room.trim(key, None, &mut self.cx);
        if key.is_lone() {
            self.remove_application(key, false);
        }
    }

    /// The metadata of a known object, if it is of a kind that Bobbin writes.
    pub(super) fn meta(&self, kind: Kind, key: &Key) -> Option<&Meta> {
        match kind {
            Kind::Reservation => self.reservations.get(key).map(|reservation| &reservation.stored.meta),
            Kind::Application => self.cache.workloads.applications().get(key).map(|found| &found.stored.meta),
            Kind::Ask => self.cache.workloads.asks().get(key).map(|ask| &ask.stored.meta),
            _ => self.cache.cluster.meta(kind, key),
        }
    }

    /// Whether a reply has already shown something newer under this name.
    fn is_ahead_of(&self, kind: Kind, key: &Key, revision: Revision) -> bool {
        self.meta(kind, key).is_some_and(|known| known.revision > revision)
    }

    fn known_keys(&self, kind: Kind) -> Vec<Key> {
        let Cache { cluster, workloads, pods, .. } = &self.cache;
        let mut keys = cluster.keys(kind, &self.cx);
        match kind {
            Kind::Pod => keys.extend(pods.keys().cloned()),
            Kind::Reservation => keys.extend(self.reservations.keys().cloned()),
            Kind::Application => {
                keys.extend(workloads.applications().keys().filter(|key| !key.is_lone()).cloned())
            }
            Kind::Ask => keys.extend(workloads.asks().keys().cloned()),
            _ => {}
        }
        keys
    }

    fn take_in_unless_namesake(&mut self, pod: Object, is_deleted: bool) {
        if !self.launcher.is_namesake(&pod.meta, &self.cache.pods) {
            self.take_in(pod, is_deleted);
        }
    }

    fn take_in(&mut self, object: Object, is_deleted: bool) {
        if self.is_ahead_of(object.kind, &object.meta.key, object.meta.revision) {
            return;
        }
        if !is_deleted {
            return self.apply(object);
        }
        let (kind, meta) = (object.kind, object.meta.clone());
        if kind == Kind::Pod {
            // A pod's last state may be the only sight of how it ended.
            self.apply(object);
            self.launcher.see_deleted(&meta, &self.cache.workloads, &mut self.cx);
        }
        self.remove(kind, &meta.key, meta.orphaning);
    }

    fn apply(&mut self, object: Object) {
        let (kind, (meta, body)) = (object.kind, object.into_parts());
        match self.meta(kind, &meta.key) {
            Some(known) if known.uid != meta.uid => self.remove(kind, &meta.key, false),
            Some(known) if known.revision == meta.revision => return,
            _ => {}
        }
        let is_leaving =
            meta.deleting.is_some() && matches!(kind, Kind::Application | Kind::Ask | Kind::Reservation);
        if is_leaving || body.is_routed() {
            return self.remove(kind, &meta.key, meta.orphaning);
        }
        self.cache.cluster.forget_unreadable(kind, &meta.key);
        match body {
            Body::Pod(view) => self.apply_pod(&meta, *view),
            Body::Config(config) => self.apply_config(Some(config.with(meta))),
            Body::Queue(queue) => {
                let path = meta.key.name.clone();
                if self.cache.cluster.apply_queue(queue.with(meta), &mut self.cx) {
                    self.note_queue_change(&path);
                }
                self.statuses.check_queue(&path, &self.cache.cluster, &mut self.cx);
            }
            Body::Reservation(reservation) => self.reservations.apply(reservation.with(meta), &mut self.cx),
            Body::Application(application) => {
                let stored = application.with(meta);
                self.statuses.note_news(&stored, &self.cache.workloads, &mut self.cx);
                self.apply_application(stored);
            }
            Body::Ask(ask) => self.apply_ask(ask.0.with(meta), ask.1),
            node @ Body::Node(_) => {
                self.cache.cluster.apply(kind, meta.clone(), node, &mut self.cx);
                self.quarantine.see_node(&meta, &self.cache, &mut self.cx);
            }
            other if kind.is_pod_group() => {
                self.cache.groups.note_pod_group(&meta.key.of(kind), &mut self.cx);
                self.cache.cluster.apply(kind, meta, other, &mut self.cx);
            }
            other => self.cache.cluster.apply(kind, meta, other, &mut self.cx),
        }
        self.deliver();
    }

    /// `is_orphaning` is whether it was deleted with `--cascade=orphan`.
    fn remove(&mut self, kind: Kind, key: &Key, is_orphaning: bool) {
        self.cache.cluster.forget_unreadable(kind, key);
        match kind {
            Kind::Pod => self.remove_pod(key),
            Kind::Config => self.apply_config(None),
            Kind::Queue => {
                self.cache.cluster.remove_queue(&key.name, &mut self.cx);
                self.note_queue_change(&key.name);
            }
            Kind::Reservation => self.reservations.remove(key, &mut self.cx),
            Kind::Application => self.remove_application(key, is_orphaning),
            Kind::Ask => self.remove_ask(key, is_orphaning),
            Kind::Node => {
                self.quarantine.forget_node(&key.name, &mut self.cx);
                self.cache.cluster.remove(kind, key, &mut self.cx);
            }
            _ if kind.is_pod_group() => {
                self.cache.groups.note_pod_group(&key.of(kind), &mut self.cx);
                self.statuses.forget_pod_group(&key.of(kind));
                self.cache.cluster.remove(kind, key, &mut self.cx);
            }
            _ => self.cache.cluster.remove(kind, key, &mut self.cx),
        }
        self.cx.outbox.forget_pace(&key.of(kind));
        self.deliver();
    }

    fn apply_config(&mut self, config: Option<StoredConfig>) {
        if !self.cache.cluster.set_config(config, &mut self.cx) {
            return;
        }
        for (meta, view) in self.cache.groups.take_other_schedulers_pods() {
            self.apply_pod(&meta, view);
        }
        let Cache { pods, workloads, cluster, groups } = &mut self.cache;
        cluster.pod_groups().for_each(|target| groups.note_pod_group(target, &mut self.cx));
        workloads.outdate_all_terms();
        self.cx.worklist.set_alarm(self.cx.now, Alarm::Quarantine);
        pods.review_all(workloads, cluster, &mut self.cx);
    }

    fn note_queue_change(&mut self, path: &Name) {
        self.statuses.forget_queue(path);
        self.auto_queues.note_change(path, &self.cache.cluster);
    }

    fn apply_pod(&mut self, meta: &Meta, view: PodView) {
        let key = &meta.key;
        if self.cache.pods.get(key).is_some_and(|known| known.uid != meta.uid) {
            self.remove_pod(key);
        }
        if self.reservations.see_signal(meta, &view, &mut self.cx) {
            return self.cache.pods.apply_uncharged(meta);
        }
        let identity = self.identify(meta, &view);
        let Self { cx, cache, launcher, .. } = self;
        let mut handover = None;
        match &view.unplaced {
            Some(unplaced) if identity.is_some() && view.presence.is_live() => {
                launcher.see_unbound(meta, unplaced, cache, cx)
            }
            Some(_) => launcher.forget_unbound(key, cache, cx),
            None => {
                handover =
                    launcher.see_bound(key, identity.as_ref().map(|identity| &identity.owner), cache, cx)
            }
        }
        cache.pods.apply(meta, view, identity, handover, &cache.cluster, cx);
        cache.pods.introduce(key, &cache.workloads, &cache.cluster, cx);
    }

    /// `None` for a pod that is in none of Bobbin's queues.
    fn identify(&mut self, meta: &Meta, view: &PodView) -> Option<PodIdentity> {
        if let Some((owner, slot)) = Owner::of_pod(meta) {
            return Some(PodIdentity { owner, slot, role: None });
        }
        let is_granted = self.launcher.unbound(&meta.key).is_some_and(|pod| pod.is_granted());
        match self.cache.groups.apply_pod(meta, view, is_granted, &self.cache.cluster, &mut self.cx) {
            Membership::Member { application, role } => {
                return Some(PodIdentity {
                    owner: Owner::of_group(&application),
                    slot: Slot::default(),
                    role: Some(role),
                });
            }
            Membership::LoneAndFinished(application) => {
                self.predictor.see_lone_pod(meta, view, &mut self.cx);
                self.remove_group(&application);
            }
            Membership::Foreign => {}
        }
        None
    }

    fn remove_pod(&mut self, key: &Key) {
        if self.cache.pods.get(key).is_none() {
            return;
        }
        self.launcher.forget_unbound(key, &self.cache, &mut self.cx);
        if let Some(lone) = self.cache.groups.remove_pod(key, &mut self.cx) {
            self.remove_group(&lone);
        }
        self.reservations.forget_signal(key, &mut self.cx);
        self.cache.pods.remove(key, &mut self.cx);
    }

    fn remove_application(&mut self, key: &Key, is_orphaning: bool) {
        let Some(master) = self.cache.workloads.applications().get(key).map(|found| found.owner()) else {
            return;
        };
        let asks: Vec<Owner> = self.cache.workloads.asks_in(key).map(|ask| ask.owner()).collect();
        asks.iter().chain([&master]).for_each(|source| self.withdraw_source(source));
        self.admission.remove(key, &mut self.cx);
        self.statuses.forget_application(key);
        let gone = self.cache.workloads.remove_application(key, is_orphaning, &mut self.cx);
        gone.iter().for_each(|gone| self.cache.pods.close_application_meter(gone));
        self.predictor.forget(key);
        self.reservations.note_application(gone.as_ref().map(|gone| &gone.stored), None, &mut self.cx);
        self.forget_source(&master, is_orphaning);
        if self.cache.groups.get(key).is_some() {
            self.cx.worklist.mark(master.target);
        }
    }

    fn apply_ask(&mut self, stored: StoredAsk, record: AskRecord) {
        let owner = Owner::new(Kind::Ask, &stored.meta);
        let is_new = !self.cache.workloads.contains(&owner);
        self.forecaster.see(owner.target.clone(), (&stored.status).into());
        if self.cache.workloads.apply_ask(stored, record, &mut self.cx) {
            self.probes.end_rollback_pause(&owner);
        }
        if is_new {
            self.introduce_pods_of(&owner.uid);
        }
    }

    fn remove_ask(&mut self, key: &Key, is_orphaning: bool) {
        let Some(owner) = self.cache.workloads.asks().get(key).map(|ask| ask.owner()) else { return };
        self.withdraw_source(&owner);
        self.cache.pods.close_ask_meter(&owner, &self.cache.workloads, self.cx.now);
        self.cache.workloads.remove_ask(key, &mut self.cx);
        self.forget_source(&owner, is_orphaning);
    }

    /// Takes a source whose application is going out of the scheduler, its growth included.
    fn withdraw_source(&mut self, owner: &Owner) {
        self.probes.cancel(owner, &mut self.cx);
        self.sources.forget(owner);
        self.demands.withdraw(&DemandKey::Source(owner.clone()), &mut self.cx);
        for growth in self.resizes.forget(owner, &mut self.cx) {
            self.demands.remove(&growth, &mut self.cx);
        }
    }

    /// Drops all that is kept for a source that is gone, and deletes its pods. The garbage collector would get to
    /// them too, but slowly, and their room is wanted.
    fn forget_source(&mut self, owner: &Owner, is_orphaning: bool) {
        self.demands.remove(&DemandKey::Source(owner.clone()), &mut self.cx);
        self.probes.forget(owner);
        self.spares.forget(owner);
        self.gangs.forget(owner, &mut self.cx);
        self.launcher.launches_of(owner).iter().for_each(|pod| self.discard(pod, owner));
        if !is_orphaning {
            let Cache { pods, workloads, cluster, .. } = &mut self.cache;
            pods.discard_all(&owner.uid, workloads, cluster, &mut self.cx);
        }
    }
}
