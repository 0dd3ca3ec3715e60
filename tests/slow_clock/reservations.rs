//! Reservations over days.

use bobbin::engine::{Key, Kind, Target, Verb};
use bobbin::simulator::{Simulation, node};

use crate::support::*;

const DAY: i64 = 86_400;

fn create(simulation: &mut Simulation, kind: Kind, name: &str, spec: Value) {
    let namespace = if kind.is_namespaced() { "default" } else { "" };
    let object = json!({"metadata": {"name": name, "namespace": namespace}, "spec": spec});
    simulation.store.execute(&Target::of(kind, &object), &Verb::Create(object));
}

/// How many of its containers run at that time.
fn running_at(simulation: &mut Simulation, application: &str, time: i64) -> Value {
    simulation.run_for(time as u64 * 1000 - simulation.now());
    simulation.store.get(&Key::new("default", application).of(Kind::Application)).unwrap()["status"]["containers"]["running"].clone()
}

#[test]
fn every_night_the_room_is_lent_until_notice_and_grace_require_it_back_and_is_free_on_time() {
    let (mut s, machine) = (Simulation::new(0), node("n1", &[]));
    let first = s.now() as i64 / 1000 + 7200;
    s.store.execute(&Target::of(Kind::Node, &machine), &Verb::Create(machine));
    create(&mut s, Kind::Queue, "root.a", json!({"reservable": true, "preemption": {"notice": "1m"}}));
    let lingering = pod(1).pretends("stop-for", "119s").with(json!({"terminationGracePeriodSeconds": 120}));
    create(
        &mut s,
        Kind::Application,
        "other",
        json!({"queue": "a", "asks": [workers(9, lingering, json!({}))]}),
    );
    create(&mut s, Kind::Reservation, "night", merged(exactly(2, first, 3600), json!({"repeatEvery": "1d"})));
    for start in [first, first + DAY, first + 2 * DAY] {
        assert_eq!(running_at(&mut s, "other", start - 130), 4);
        assert_eq!(running_at(&mut s, "other", start), 2);
        let (name, brief) = (format!("job-{start}"), pod(1).pretends("run-for", "10m"));
        create(
            &mut s,
            Kind::Application,
            &name,
            json!({"reservation": "night", "asks": [workers(2, brief, json!({}))]}),
        );
        assert_eq!(running_at(&mut s, &name, start + 3), 2);
        assert_eq!(running_at(&mut s, "other", start + 700), 4);
    }
}

#[test]
fn work_is_granted_while_a_new_leader_checks_every_booking_again() {
    let (mut s, machine) = (Simulation::unaudited(bobbin::simulator::START, 0), node("n1", &[]));
    let first = s.now() as i64 / 1000 + DAY;
    s.store.execute(&Target::of(Kind::Node, &machine), &Verb::Create(machine));
    create(&mut s, Kind::Queue, "root.a", json!({"reservable": true}));
    let daily = |number: i64| merged(exactly(1, first + number * 300, 300), json!({"repeatEvery": "1d"}));
    (0..200).for_each(|number| create(&mut s, Kind::Reservation, &format!("r{number}"), daily(number)));
    s.run_for(60_000);
    s.kill_operator();
    create(&mut s, Kind::Reservation, "late", daily(0));
    create(&mut s, Kind::Application, "job", json!({"queue": "a", "asks": [plain(1)]}));
    s.faults.short_slices = true;
    s.start_operator();
    let phase = |s: &Simulation| {
        text(&s.store.get(&Key::new("default", "late").of(Kind::Reservation)).unwrap()["status"]["phase"])
    };
    while s.store.list(Kind::Pod).next().is_none() {
        assert!(s.step_before(first as u64 * 1000));
    }
    assert_eq!(phase(&s), "");
    s.run_for(60_000);
    assert_eq!(phase(&s), "Accepted");
}
