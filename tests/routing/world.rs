//! A hub, members and routers on one clock.

use std::collections::{BTreeMap, BTreeSet};

use bobbin::engine::{Key, Kind, Reply, Target, Verb};
use bobbin::federation::{Input, Place};
use bobbin::simulator::{START, Simulation, Store, node};
pub use serde_json::{Value, json};

use super::network::{Faults, Packet, Replica};
use super::witness::Witness;

pub const TICK: u64 = 100;

/// Every member refuses an edit to this.
pub const FORBIDDEN_PRIORITY: u32 = 666;

pub struct World {
    pub hub: Store,
    pub members: BTreeMap<&'static str, Simulation>,
    pub cut_off: BTreeSet<&'static str>,
    /// Their every create is refused, as by a quota.
    pub refusing: BTreeSet<&'static str>,
    /// A frozen one has the time at which it resumes.
    pub routers: BTreeMap<u32, (Replica, u64)>,
    pub faults: Faults,
    pub random: fastrand::Rng,
    pub requests: usize,
    witness: Witness,
    packets: Vec<Packet>,
    routers_started: u32,
}

pub fn target(kind: Kind, name: &str) -> Target {
    Key::new(if kind.is_namespaced() { "default" } else { "" }, name).of(kind)
}

pub fn create(store: &mut Store, kind: Kind, name: &str, spec: Value) -> Reply {
    let target = target(kind, name);
    let metadata = json!({"name": name, "namespace": target.key.namespace});
    store.execute(&target, &Verb::Create(json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, "spec": spec})))
}

/// `run_for` is empty for a container that never ends.
pub fn ask(count: u32, requests: Value, run_for: &str) -> Value {
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": requests}});
    let annotations =
        if run_for.is_empty() { json!({}) } else { json!({"sandbox.bobbin.dev/run-for": run_for}) };
    json!({"name": "w", "count": count, "template": {"metadata": {"annotations": annotations}, "spec": {"containers": [container]}}})
}

impl World {
    /// Each member has so many nodes of 4 cpu, named after it and in a rack of its name, and the queue root.a.
    pub fn new(seed: u64, members: &[(&'static str, u32)]) -> Self {
        let mut hub = Store::default();
        (hub.now, hub.name) = (START, format!("hub-{seed}-"));
        let members = members.iter().map(|&(name, nodes)| {
            let mut member = Simulation::new(seed);
            member.store.name = format!("{name}-");
            for node in (1..=nodes)
                .map(|number| node(&format!("{name}{number}"), &[("topology.kubernetes.io/zone", name)]))
            {
                member.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
            }
            for namespace in ["default", "kube-system"] {
                create(&mut member.store, Kind::Namespace, namespace, json!({}));
            }
            create(&mut member.store, Kind::Queue, "root.a", json!({"reservable": true}));
            create(
                &mut hub,
                Kind::Member,
                name,
                json!({"kubeconfigSecret": {"namespace": "default", "name": name}}),
            );
            (name, member)
        });
        let members = members.collect();
        Self::of(seed, hub, members)
    }

    /// With a router that has had three seconds to settle.
    pub fn of(seed: u64, mut hub: Store, mut members: BTreeMap<&'static str, Simulation>) -> Self {
        let stores = members.values_mut().map(|member| &mut member.store).chain([&mut hub]);
        stores.for_each(|store| store.journal = Some(Vec::new()));
        let mut world = Self {
            members,
            hub,
            cut_off: BTreeSet::new(),
            refusing: BTreeSet::new(),
            routers: BTreeMap::new(),
            faults: Faults::default(),
            random: fastrand::Rng::with_seed(seed),
            requests: 0,
            witness: Witness::default(),
            packets: Vec::new(),
            routers_started: 0,
        };
        world.start_router();
        world.run_for(3000);
        world
    }

    pub fn start_router(&mut self) {
        self.routers_started += 1;
        self.routers.insert(self.routers_started, (Replica::new(), 0));
    }

    pub fn member(&mut self, name: &str) -> &mut Store {
        &mut self.members.get_mut(name).unwrap().store
    }

    pub fn edit(&mut self, kind: Kind, name: &str, spec: Value) {
        self.hub.execute(&target(kind, name), &Verb::MergePatch(json!({"spec": spec})));
    }

    pub fn status(&self, kind: Kind, name: &str) -> Value {
        self.hub.get(&target(kind, name)).map(|object| object["status"].clone()).unwrap_or_default()
    }

    pub fn run_for(&mut self, duration: u64) {
        (0..duration / TICK).for_each(|_| self.tick());
    }

    fn tick(&mut self) {
        self.hub.now += TICK;
        let now = self.hub.now;
        self.members.values_mut().for_each(|member| member.run_for(TICK));
        let mut landing: Vec<Packet> = self.packets.extract_if(.., |packet| packet.at <= now).collect();
        landing.sort_by_key(|packet| packet.at);
        landing.into_iter().for_each(|packet| self.land(packet));
        for (id, (replica, _)) in
            self.routers.iter_mut().filter(|(_, (_, frozen_until))| *frozen_until <= now)
        {
            replica.watch(&Place::Hub, Some(&self.hub), now, self.faults, &mut self.random);
            for (name, member) in &self.members {
                let store = (!self.cut_off.contains(name)).then_some(&member.store);
                replica.watch(&Place::Member((*name).into()), store, now, self.faults, &mut self.random);
            }
            let packets = replica.step(*id, now, self.faults, &mut self.random);
            self.requests += packets.len();
            self.packets.extend(packets);
        }
        self.members.iter().for_each(|(name, member)| self.witness.check(name, &member.store, &self.hub));
    }

    fn land(&mut self, Packet { request, answer_to, .. }: Packet) {
        let reply = match request.place.name() {
            "" => self.hub.execute(&request.target, &request.verb),
            name if self.cut_off.contains(name) => Reply::Unknown("no route".into()),
            _ if matches!(&request.verb, Verb::MergePatch(patch) if patch["spec"]["priority"] == FORBIDDEN_PRIORITY) => {
                Reply::Refused { code: 422, message: "a policy forbids that priority".into() }
            }
            name if self.refusing.contains(name) && matches!(request.verb, Verb::Create(_)) => {
                Reply::Refused { code: 403, message: format!("over the quota of {name}") }
            }
            name => {
                let store = &mut self.members.get_mut(name).unwrap().store;
                let before = store.get(&request.target).cloned();
                let reply = store.execute(&request.target, &request.verb);
                if let Some(copy) = before.filter(|_| store.get(&request.target).is_none()) {
                    Witness::check_deletion(&request.target, &copy, &self.hub);
                }
                reply
            }
        };
        if let Some((replica, _)) = answer_to.and_then(|id| self.routers.get_mut(&id)) {
            replica
                .replies
                .push((self.hub.now + self.random.u64(..2 * TICK), Input::Reply(request.id, reply)));
        }
    }
}
