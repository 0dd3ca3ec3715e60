//! Lists, watch events and the objects in replies, put in order.

use rustc_hash::FxHashSet;

use super::Engine;
use super::write::Notice;
use crate::model::{Body, Key, Kind, Meta, Object, Revision, Settings};

impl Engine {
    pub(super) fn watched(&mut self, object: Object, is_deleted: bool) {
        self.cursors.entry(object.kind).and_modify(|cursor| *cursor = object.meta.revision.max(*cursor));
        let object = if object.kind == Kind::Pod { self.screen(object, is_deleted) } else { Some(object) };
        object.into_iter().for_each(|object| self.take_in(object, is_deleted));
    }

    pub(super) fn take_in(&mut self, object: Object, is_deleted: bool) {
        let (kind, meta) = (object.kind, object.meta.clone());
        if self.is_ahead_of(kind, &meta.key, meta.revision) {
            return;
        }
        // A pod's last state may be the only sight of how it ended.
        if !is_deleted || kind == Kind::Pod {
            self.apply(object);
        }
        if is_deleted && kind == Kind::Pod {
            self.end_half_placed(&meta.key, self.ending_unbound(&meta));
        }
        if is_deleted {
            self.remove(kind, &meta.key, meta.orphaning);
        }
    }

    /// A list does not say what went while nobody watched, so that is found by comparing.
    pub(super) fn relist(&mut self, kind: Kind, mut objects: Vec<Object>, revision: Revision) {
        if kind == Kind::Pod {
            self.release_unawaited(true);
            objects.retain(|pod| !self.is_namesake(&pod.meta));
        }
        let listed: FxHashSet<&Key> = objects.iter().map(|object| &object.meta.key).collect();
        let mut gone: Vec<Key> = self.known_keys(kind);
        gone.retain(|key| !listed.contains(key) && !self.is_ahead_of(kind, key, revision));
        gone.sort();
        gone.iter().for_each(|key| self.remove(kind, key, false));
        for object in objects {
            if !self.is_ahead_of(kind, &object.meta.key, object.meta.revision) {
                self.apply(object);
            }
        }
        self.cursors.insert(kind, revision);
        if kind == Kind::Pod {
            self.find_lost_launches();
        }
    }

    /// Takes in the object that a write returned, unless the watch has overtaken it.
    pub(super) fn apply_reply(&mut self, kind: Kind, json: &str) {
        if let Ok(object) = Object::decode(kind, json)
            && self.cursors.get(&kind).is_some_and(|cursor| *cursor < object.meta.revision)
            && !self.is_ahead_of(kind, &object.meta.key, object.meta.revision)
        {
            self.apply(object);
        }
    }

    pub(super) fn meta(&self, kind: Kind, key: &Key) -> Option<&Meta> {
        match kind {
            Kind::Config => self.config.as_ref().map(|config| &config.meta).filter(|meta| meta.key == *key),
            Kind::Queue => self.queues.get(&key.name).map(|queue| &queue.stored.meta),
            Kind::Reservation => self.reservations.all.get(key).map(|reservation| &reservation.stored.meta),
            Kind::Application => self.applications.get(key).map(|application| &application.stored.meta),
            Kind::Ask => self.asks.get(key).map(|ask| &ask.stored.meta),
            Kind::Claim => self.storage.claims.get(key).map(|(meta, _)| meta),
            Kind::Volume => self.storage.volumes.get(&key.name).map(|(meta, _)| meta),
            _ => None,
        }
    }

    /// Whether a reply has already shown something newer under this name.
    fn is_ahead_of(&self, kind: Kind, key: &Key, revision: Revision) -> bool {
        self.meta(kind, key).is_some_and(|known| known.revision > revision)
    }

    fn known_keys(&self, kind: Kind) -> Vec<Key> {
        let mut keys: Vec<Key> = match kind {
            Kind::Node => self.scheduler.node_names().map(|name| Key::new("", name)).collect(),
            Kind::Pod => self.pods.keys().cloned().collect(),
            Kind::Budget => self.budgets.keys().cloned().collect(),
            Kind::Service => self.services.keys().cloned().collect(),
            Kind::Config => self.config.iter().map(|config| config.meta.key.clone()).collect(),
            Kind::Queue => self.queues.keys().map(|name| Key::new("", name)).collect(),
            Kind::Reservation => self.reservations.all.keys().cloned().collect(),
            Kind::Application => self.applications.keys().filter(|key| !key.is_lone()).cloned().collect(),
            Kind::Namespace => self.scheduler.namespace_names().map(|name| Key::new("", name)).collect(),
            Kind::Job => self.jobs.applications.keys().cloned().collect(),
            Kind::Claim => self.storage.claims.keys().cloned().collect(),
            Kind::Volume => self.storage.volumes.keys().map(|name| Key::new("", name)).collect(),
            Kind::StorageClass => self.storage.classes.keys().map(|name| Key::new("", name)).collect(),
            Kind::CsiNode => {
                self.scheduler.nodes_with_attach_limits().map(|name| Key::new("", name)).collect()
            }
            Kind::Ask => self.asks.keys().cloned().collect(),
            Kind::Event | Kind::Member | Kind::Policy | Kind::Secret => Vec::new(),
        };
        keys.extend(
            self.unreadable.iter().filter(|target| target.kind == kind).map(|target| target.key.clone()),
        );
        keys
    }

    fn apply(&mut self, Object { kind, meta, body }: Object) {
        let is_leaving =
            meta.deleting.is_some() && matches!(kind, Kind::Application | Kind::Ask | Kind::Reservation);
        match self.meta(kind, &meta.key) {
            Some(known) if known.uid != meta.uid => self.remove(kind, &meta.key, false),
            Some(known) if known.revision == meta.revision => return,
            _ => {}
        }
        if is_leaving || body.is_routed() {
            return self.remove(kind, &meta.key, meta.orphaning);
        }
        if !self.unreadable.is_empty() && !matches!(body, Body::Unreadable(_)) {
            self.unreadable.remove(&meta.key.of(kind));
        }
        self.storage.has_changed |= kind.is_storage();
        match body {
            Body::Namespace => self.scheduler.set_namespace(&meta.key.name, Some(meta.labels.unpacked())),
            Body::Job(end) => self.apply_job(&meta, end),
            Body::Claim(claim) => drop(self.storage.claims.insert(meta.key.clone(), (meta, *claim))),
            Body::Volume(volume) => drop(self.storage.volumes.insert(meta.key.name.clone(), (meta, *volume))),
            Body::StorageClass(class) => {
                drop(self.storage.classes.insert(meta.key.name.clone(), (meta, *class)))
            }
            Body::CsiNode(limits) => self.scheduler.set_attach_limits(&meta.key.name, Some(limits)),
            Body::Node(spec) => self.scheduler.set_node(&meta.key.name, *spec),
            Body::Pod(view) => self.apply_pod(meta, *view),
            Body::Budget(budget) => drop(self.budgets.insert(meta.key, *budget)),
            Body::Service => self.apply_service(&meta),
            Body::Config(config) => {
                self.config = Some(config.with(meta));
                self.apply_settings();
            }
            Body::Queue(queue) => self.apply_queue(queue.with(meta)),
            Body::Reservation(reservation) => self.apply_reservation(reservation.with(meta)),
            Body::Application(application) => {
                let stored = application.with(meta);
                self.note_news_in(&stored);
                self.apply_application(stored);
            }
            Body::Ask(ask) => self.apply_ask(ask.0.with(meta), ask.1),
            Body::Member(_) | Body::Policy(_) => {}
            Body::Unreadable(error) => {
                self.unreadable.insert(meta.key.of(kind));
                self.announce(
                    kind,
                    &meta,
                    Notice::warning("Unreadable", format!("Bobbin cannot read this object: {error}")),
                );
            }
        }
    }

    fn remove(&mut self, kind: Kind, key: &Key, orphaning: bool) {
        self.unreadable.remove(&key.of(kind));
        self.storage.has_changed |= kind.is_storage();
        match kind {
            Kind::Namespace => self.scheduler.set_namespace(&key.name, None),
            Kind::Job => self.remove_job(key),
            Kind::Claim => drop(self.storage.claims.remove(key)),
            Kind::Volume => drop(self.storage.volumes.remove(&key.name)),
            Kind::StorageClass => drop(self.storage.classes.remove(&key.name)),
            Kind::CsiNode => self.scheduler.set_attach_limits(&key.name, None),
            Kind::Node => self.scheduler.remove_node(&key.name),
            Kind::Pod => return self.remove_pod(key),
            Kind::Budget => drop(self.budgets.remove(key)),
            Kind::Service => self.remove_service(key),
            Kind::Config => {
                self.config = None;
                self.apply_settings();
            }
            Kind::Queue => self.remove_queue(&key.name),
            Kind::Reservation => self.remove_reservation(key),
            Kind::Application => {
                self.have_run.remove(key);
                self.remove_application(key, orphaning);
            }
            Kind::Ask => self.remove_ask(key, orphaning),
            Kind::Event | Kind::Member | Kind::Policy | Kind::Secret => {}
        }

        self.paces.remove(&key.of(kind));
    }

    fn apply_settings(&mut self) {
        let settings = self.config.as_ref().map(|config| Settings::from(&config.spec)).unwrap_or_default();
        self.sweep.is_owed = true;
        if settings == self.settings {
            return;
        }
        self.scheduler.set_config(settings.scheduler.clone());
        self.settings = settings;
        std::mem::take(&mut self.strangers).into_values().for_each(|(meta, view)| self.apply_pod(meta, view));
        self.review_all = true;
        self.applications.values_mut().for_each(|application| application.source.is_outdated = true);
        self.asks.values_mut().for_each(|ask| ask.source.is_outdated = true);
        self.pods_of
            .values()
            .flatten()
            .cloned()
            .collect::<std::collections::BTreeSet<Key>>()
            .iter()
            .for_each(|pod| self.review_pod(pod));
    }
}
