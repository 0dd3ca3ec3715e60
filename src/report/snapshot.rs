//! The objects, decoded as the operator decodes them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::jiff::Timestamp;

use crate::api;
use crate::model::{
    Body, Catalogue, Key, Kind, Meta, Object, PodView, Quarantines, Stored, StoredReservation, bounded,
    is_bobbins, millis,
};
use crate::operator::Change;
use crate::scheduler::{Labels, NodeSpec, Resources, Tenants};
use crate::simulator::Store;

pub(super) type Application = Stored<api::BatchApplicationSpec, api::BatchApplicationStatus>;
pub(super) type Ask = Stored<api::ResourceAskSpec, api::ResourceAskStatus>;
pub(super) type Queue = Stored<api::QueueSpec, api::QueueStatus>;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) config: api::SchedulerConfigSpec,
    pub(super) queues: BTreeMap<Key, Queue>,
    pub(super) reservations: BTreeMap<Key, StoredReservation>,
    pub(super) applications: BTreeMap<Key, Application>,
    pub(super) asks: BTreeMap<Key, Ask>,
    pub(super) nodes: BTreeMap<Key, NodeSpec>,
    pub(super) quarantines: BTreeMap<Key, Quarantines>,
    pub(super) pods: BTreeMap<Key, Pod>,
    pub(super) namespaces: BTreeMap<Key, Labels>,
    pub(super) devices: Catalogue,
    /// The kinds of which it has every object in the cluster.
    pub(super) whole: BTreeSet<Kind>,
}

#[derive(Debug)]
pub(super) struct Pod {
    pub meta: Meta,
    pub view: PodView,
    /// `None` for kube-scheduler's.
    pub application: Option<Key>,
}

impl Snapshot {
    pub fn of_store(store: &Store, kinds: &[Kind]) -> serde_json::Result<Self> {
        let mut snapshot = Self::default();
        for &kind in kinds {
            for (_, object) in store.list(kind) {
                snapshot.insert(Object::decode(kind, &object.to_string())?);
            }
        }
        Ok(snapshot)
    }

    pub fn apply_all(&mut self, changes: Vec<Change<Object>>) {
        changes.into_iter().for_each(|change| self.apply(change));
    }

    pub fn apply(&mut self, change: Change<Object>) {
        match change {
            Change::Listed { kind, objects, .. } => {
                self.remove(kind, None);
                objects.into_iter().for_each(|object| self.insert(object));
            }
            Change::Applied(object) => self.insert(object),
            Change::Deleted(object) => self.remove(object.target().kind, Some(&object.target().key)),
        }
    }

    pub fn has_all(&self, kind: Kind) -> bool {
        self.whole.contains(&kind)
    }

    fn insert(&mut self, object: Object) {
        let (kind, (meta, body)) = (object.kind, object.into_parts());
        let key = meta.key.clone();
        match body {
            Body::Config(config) => self.config = config.with(meta).spec,
            Body::Queue(queue) => drop(self.queues.insert(key, queue.with(meta))),
            Body::Reservation(reservation) => drop(self.reservations.insert(key, reservation.with(meta))),
            Body::Application(application) => drop(self.applications.insert(key, application.with(meta))),
            Body::Ask(ask) => drop(self.asks.insert(key, ask.0.with(meta))),
            Body::Node(node) => {
                self.quarantines.insert(key.clone(), Quarantines::of(&meta));
                self.nodes.insert(key, *node);
            }
            Body::Namespace => drop(self.namespaces.insert(key, meta.labels.unpacked())),
            Body::Pod(view) => {
                let application = view.scheduler.is_some().then(|| meta.group());
                self.pods.insert(key, Pod { meta, view: *view, application });
            }
            _ => self.devices.apply(kind, meta, body),
        }
    }

    /// With no key, all of the kind.
    fn remove(&mut self, kind: Kind, key: Option<&Key>) {
        fn from<T>(map: &mut BTreeMap<Key, T>, key: Option<&Key>) {
            match key {
                Some(key) => drop(map.remove(key)),
                None => map.clear(),
            }
        }
        match kind {
            Kind::Config => self.config = Default::default(),
            Kind::Queue => from(&mut self.queues, key),
            Kind::Reservation => from(&mut self.reservations, key),
            Kind::Application => from(&mut self.applications, key),
            Kind::Ask => from(&mut self.asks, key),
            Kind::Node => {
                from(&mut self.nodes, key);
                from(&mut self.quarantines, key);
            }
            Kind::Namespace => from(&mut self.namespaces, key),
            Kind::Pod => from(&mut self.pods, key),
            _ => key
                .map_or_else(|| self.devices.keys(kind), |key| vec![key.clone()])
                .iter()
                .for_each(|key| self.devices.remove(kind, key)),
        }
    }

    /// Who is kept off the node now.
    pub(super) fn barred_from(&self, node: &Key) -> Tenants {
        self.quarantines[node].barred_at(millis(&api::Time(Timestamp::now())))
    }

    /// By path.
    pub fn stored_queues(&self) -> impl Iterator<Item = (&str, &api::QueueSpec, &api::QueueStatus)> {
        self.queues.iter().map(|(key, queue)| (&*key.name, &queue.spec, &queue.status))
    }

    pub(super) fn queue(&self, path: &str) -> Option<&Queue> {
        self.queues.get(&Key::new("", path))
    }

    pub(super) fn pods_of<'a>(&'a self, application: &'a Key) -> impl Iterator<Item = &'a Pod> {
        within(&self.pods, &application.namespace)
            .filter(move |pod| pod.application.as_ref() == Some(application))
    }

    pub(super) fn asks_of<'a>(&'a self, application: &'a Key) -> impl Iterator<Item = &'a Ask> {
        within(&self.asks, &application.namespace).filter(|ask| ask.spec.application == *application.name)
    }

    pub(super) fn application_of(&self, pod: &Pod) -> Option<&Application> {
        self.applications.get(pod.application.as_ref()?)
    }

    pub(super) fn is_own(&self, Pod { view, .. }: &Pod) -> bool {
        view.scheduler.as_deref().is_some_and(|name| is_bobbins(name, &self.config.scheduler_names))
    }

    /// Bobbin charges its own pods at least the minimum allocation.
    pub(super) fn charged(&self, pod: &Pod) -> Resources {
        let mut charged = Resources::clone(&pod.view.request);
        if self.is_own(pod) {
            charged.raise_to(&bounded(&self.config.allocation.minimum));
        }
        charged
    }

    /// Those that hold room on a node.
    pub(super) fn placed_pods(&self) -> impl Iterator<Item = (&str, &Pod)> {
        self.pods
            .values()
            .filter(|pod| pod.view.presence.is_live())
            .filter_map(|pod| Some((pod.view.node.as_deref()?, pod)))
    }
}

fn within<'a, T>(objects: &'a BTreeMap<Key, T>, namespace: &'a str) -> impl Iterator<Item = &'a T> {
    let from = objects.range(Key::new(namespace, "")..);
    from.take_while(move |(key, _)| *key.namespace == *namespace).map(|(_, object)| object)
}
