//! Gangs of several roles, as applications and as frameworks make them. Some must keep to one zone.

use bobbin::engine::Kind;
use bobbin::simulator::Store;

use super::contention::PREFIX;
use super::workload::{ZONE, add_pod, create};
use crate::support::*;

const QUEUES: [&str; 2] = ["root.a", "root.b.x"];

pub struct RoleGangs {
    random: fastrand::Rng,
    submitted: u32,
    /// The executors that a driver has yet to make: its application, and how many.
    executors: Vec<(String, u32)>,
}

impl RoleGangs {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed.rotate_left(16)), submitted: 0, executors: Vec::new() }
    }

    pub fn act(&mut self, store: &mut Store) {
        self.submitted += 1;
        let name = format!("{PREFIX}roles-{}", self.submitted);
        match self.random.u32(..24) {
            0 | 1 => self.submit_application(store, &name),
            2 => self.submit_followers(store, &name),
            3 => self.submit_ray(store, &name),
            4 if self.random.bool() => self.submit_driver(store, &name),
            10 => self.submit_pod_group(store, &name),
            5..=9 => self.make_executors(store),
            _ => {}
        }
    }

    fn template(&mut self, cpu: u32) -> Template {
        let longest = if self.random.bool() { 5 } else { 100 };
        pod(cpu).pretends("run-for", &format!("{}s", self.random.u32(1..longest)))
    }

    fn any_template(&mut self) -> Template {
        let cpu = self.random.u32(1..4);
        self.template(cpu)
    }

    fn topology(&mut self) -> Value {
        [json!({"required": ZONE}), json!({"preferred": ZONE}), Value::Null][self.random.usize(..3)].clone()
    }

    fn submit(&mut self, store: &mut Store, name: &str, mut spec: Value) {
        spec["queue"] = self.random.choice(QUEUES).into();
        create(store, Kind::Application, name, spec);
    }

    /// An elastic gang, perhaps with a master and a second role.
    fn submit_application(&mut self, store: &mut Store, name: &str) {
        let count = self.random.u32(2..5);
        let more = json!({"minCount": self.random.u32(2..=count), "topology": self.topology()});
        let mut asks = vec![workers(count, self.any_template(), more)];
        if self.random.bool() {
            asks.push(workers(1, self.any_template(), json!({"name": "v"})));
        }
        let master = self.random.bool().then(|| json!({"template": self.template(1)}));
        let spec =
            json!({"gang": self.random.bool(), "master": master, "topology": self.topology(), "asks": asks});
        self.submit(store, name, spec);
    }

    /// Workers that must be in their leader's zone. With its leader gone a worker waits, so they are given an end.
    fn submit_followers(&mut self, store: &mut Store, name: &str) {
        let leader = workers(1, self.any_template().labelled("leads", name), json!({"name": "leader"}));
        let followers =
            workers(self.random.u32(1..4), self.any_template().beside("leads", name, ZONE), json!({}));
        self.submit(store, name, json!({"gang": true, "lifetime": "30m", "asks": [leader, followers]}));
    }

    fn submit_ray(&mut self, store: &mut Store, name: &str) {
        let (count, queue) = (self.random.u32(1..4), self.random.choice(QUEUES).unwrap());
        let floors = json!([{"name": "head", "minMember": 1}, {"name": "worker", "minMember": count}]);
        let zone = if self.random.bool() { Some(ZONE) } else { None };
        for number in 0..=count {
            let mut member = ray(name, if number == 0 { "head" } else { "worker" }, self.any_template());
            member.0["metadata"]["annotations"]["bobbin.dev/topology-required"] = zone.into();
            add_pod(store, &format!("{name}-{number}"), member.in_queue(queue).with_task_groups(&floors));
        }
    }

    /// In two tasks, with the PodGroup made before its pods or among them. Now and then it is a driver's.
    fn submit_pod_group(&mut self, store: &mut Store, name: &str) {
        let (kind, count) = (self.random.choice(POD_GROUP_KINDS).unwrap(), self.random.u32(2..5));
        if self.random.u32(..4) == 0 {
            let spec = json!({"minMember": 1, "minResources": {"cpu": (1 + count).to_string()}});
            create(store, Kind::PluginsGroup, name, spec);
            let driver = spark(name, "driver", self.template(1)).in_pod_group(Kind::PluginsGroup, name);
            add_pod(store, name, driver.in_queue("root.a"));
            return self.executors.push((name.into(), count / 2));
        }
        let (queue, made_at) = (self.random.choice(QUEUES).unwrap(), self.random.u32(..count));
        for number in 0..count {
            if number == made_at {
                create(store, kind, name, at_least(kind, count));
            }
            let member =
                self.any_template().annotated("volcano.sh/task-spec", ["a", "b"][number as usize % 2]);
            add_pod(store, &format!("{name}-{number}"), member.in_queue(queue).in_pod_group(kind, name));
        }
    }

    fn submit_driver(&mut self, store: &mut Store, name: &str) {
        let count = self.random.u32(1..4);
        let driver = spark(name, "driver", self.template(1)).with_task_groups(&spark_floors(count, 2));
        add_pod(store, name, driver.in_queue("root.a"));
        self.executors.push((name.into(), count));
    }

    /// A driver that runs makes its executors, which may be more or fewer than it said.
    fn make_executors(&mut self, store: &mut Store) {
        let runs = |name: &str| {
            store
                .list(Kind::Pod)
                .any(|(pod, object)| &*pod.key.name == name && object["status"]["phase"] == "Running")
        };
        let Some(at) = self.executors.iter().position(|(name, _)| runs(name)) else { return };
        let (name, count) = self.executors.remove(at);
        for number in 0..self.random.u32(count - 1..count + 2) {
            add_pod(
                store,
                &format!("{name}-{number}"),
                spark(&name, "executor", self.template(2)).in_queue("root.a"),
            );
        }
    }
}
