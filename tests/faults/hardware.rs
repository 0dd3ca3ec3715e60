//! A bad node, and two namespaces whose work fails on it. Some work fails everywhere.

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::Store;

use super::workload::{ZONE, add_node, edit};
use crate::support::*;

const BAD: &str = "bad";

pub struct BadNode {
    random: fastrand::Rng,
    submitted: u32,
    /// The applications that fail only on the bad node, and so must succeed in the end.
    sound: Vec<Target>,
}

impl BadNode {
    pub fn set_up(store: &mut Store, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.rotate_left(8));
        add_node(store, BAD, &[(ZONE, "a")], json!({"cpu": "16"}));
        let terms = json!({"applications": random.u32(1..4), "duration": random.choice(["5s", "10m"]), "maxPercent": random.choice([20, 50])});
        edit(store, &Key::new("", "default").of(Kind::Config), json!({"spec": {"nodeQuarantine": terms}}));
        Self { random, submitted: 0, sound: Vec::new() }
    }

    pub fn act(&mut self, store: &mut Store) {
        let outcome = self.random.choice(["1", "StartError"]).unwrap();
        let run_for = format!("{}ms", self.random.u32(..5000));
        match self.random.u32(..24) {
            0..=4 => {
                let template = pod(1).ends(&format!("node={BAD}"), outcome).pretends("run-for", &run_for);
                let more = json!({"retries": 100, "minCount": self.random.bool().then_some(2)});
                let target = self.submit(store, workers(2, template, more));
                self.sound.push(target);
            }
            5 => drop(self.submit(store, workers(2, pod(1).ends("", outcome), json!({"retries": 2})))),
            6 if self.random.bool() => {
                let lifted = json!({"metadata": {"annotations": {"bobbin.dev/quarantine": null}}});
                edit(store, &Key::new("", BAD).of(Kind::Node), lifted);
            }
            _ => {}
        }
    }

    pub fn check_outcomes(&self, store: &Store) {
        for target in &self.sound {
            let status = &store.get(target).unwrap()["status"];
            assert_eq!(status["phase"], "Succeeded", "{target} has not got away from the bad node: {status}");
        }
    }

    fn submit(&mut self, store: &mut Store, ask: Value) -> Target {
        self.submitted += 1;
        let (namespace, name) =
            (self.random.choice(["default", "other"]).unwrap(), format!("tester-{}", self.submitted));
        let target = Key::new(namespace, &name).of(Kind::Application);
        let spec = json!({"queue": "root.a", "asks": [ask]});
        store.execute(
            &target,
            &Verb::Create(json!({"metadata": {"name": name, "namespace": namespace}, "spec": spec})),
        );
        target
    }
}
