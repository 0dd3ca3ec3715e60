//! Reservations that are made, edited, used and deleted at random, and what must hold of them.

use std::collections::BTreeMap;

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::Store;

use crate::support::*;

pub struct Bookings {
    random: fastrand::Rng,
    /// The slots first seen for each UID and generation.
    seen: BTreeMap<String, Value>,
}

fn put(store: &mut Store, target: &Target, spec: Value) {
    let object =
        json!({"metadata": {"name": target.key.name, "namespace": target.key.namespace}, "spec": spec});
    let verb = if store.get(target).is_some() { Verb::MergePatch(object) } else { Verb::Create(object) };
    store.execute(target, &verb);
}

impl Bookings {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), seen: BTreeMap::new() }
    }

    pub fn act(&mut self, store: &mut Store, now: i64) {
        let queue = Key::new("", "root.a").of(Kind::Queue);
        store.execute(&queue, &Verb::MergePatch(json!({"spec": {"reservable": true}})));
        let (random, name) = (&mut self.random, format!("job-{now}"));
        let target = Key::new("default", &format!("r{}", random.u32(..4))).of(Kind::Reservation);
        match random.u32(..8) {
            0..=2 => {
                let (start, length) = (now + random.i64(0..20), random.i64(1..15));
                let slack = json!({"deadline": date(start + length + random.i64(0..20))});
                put(store, &target, merged(exactly(random.u32(1..5), start, length), slack));
            }
            3 => drop(store.delete(&target)),
            4 | 5 => {
                let more = json!({"minCount": random.bool().then_some(2)});
                let ask = workers(random.u32(2..5), pod(1).pretends("run-for", "8s"), more);
                let application = Key::new("default", &name).of(Kind::Application);
                // Its reservation may never be booked, so it is given an end.
                let spec = json!({"queue": "root.a", "reservation": target.key.name, "lifetime": "10m", "asks": [ask]});
                if store.get(&application).is_none() {
                    put(store, &application, spec);
                }
            }
            _ => {}
        }
        self.check_that_none_has_moved(store);
    }

    pub fn check_that_none_has_moved(&mut self, store: &Store) {
        for (target, reservation) in store.list(Kind::Reservation) {
            let booking = &reservation["status"]["booking"];
            let first =
                self.seen.entry(format!("{} {}", reservation["metadata"]["uid"], booking["generation"]));
            assert_eq!(*first.or_insert(booking["slots"].clone()), booking["slots"], "{target} has moved");
        }
    }

    pub fn check_that_all_are_over(&self, store: &Store) {
        for (target, reservation) in store.list(Kind::Reservation) {
            let status = &reservation["status"];
            let is_judged = status["observedGeneration"] == reservation["metadata"]["generation"];
            assert!(
                is_judged && ["Expired", "Refused"].contains(&&*text(&status["phase"])),
                "{target}: {status}"
            );
        }
    }
}
