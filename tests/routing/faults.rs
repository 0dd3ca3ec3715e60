//! Seeded workloads under faults. The witness checks safety at every tick; this adds that everything
//! finishes, and nothing is left behind, once the faults stop. `SEEDS=0..10000` runs more of them.

use std::collections::BTreeSet;

use bobbin::engine::Kind;
use bobbin::federation::ROUTED_KINDS;

use super::network::Faults;
use super::world::*;

const MEMBERS: [&str; 3] = ["x", "y", "z"];
const POLICIES: [&str; 6] = ["LoadBased", "Uniform", "Weighted", "Priority", "Hash", "Locality"];

/// The reasons for which an application need not have succeeded.
type Excuses = BTreeSet<&'static str>;

fn disturb(world: &mut World, excuses: &mut Excuses) {
    let random = &mut world.random.fork();
    let (name, member) = (format!("job-{}", random.u32(..8)), random.choice(MEMBERS).unwrap());
    let work = ask(random.u32(1..4), json!({"cpu": "1"}), &format!("{}s", random.u32(..20)));
    match random.u32(..26) {
        0..=7 => {
            let ttl = random.bool().then(|| random.u32(..10));
            create(
                &mut world.hub,
                Kind::Application,
                &name,
                json!({"queue": "a", "asks": [work], "ttlSecondsAfterFinished": ttl}),
            );
        }
        8 | 9 => {
            let spec = json!({"application": name, "count": 1, "template": work["template"]});
            create(&mut world.hub, Kind::Ask, &format!("extra-{}", random.u32(..3)), spec);
        }
        10 => {
            let spec = json!({"queue": "a", "arrival": "2031-01-01T00:00:00Z", "deadline": "2031-01-01T01:00:00Z",
                "stages": [{"count": 3, "gangSize": 3, "duration": "1h", "resources": {"cpu": "1"}}]});
            create(&mut world.hub, Kind::Reservation, &name, spec);
        }
        11 | 12 => world.edit(Kind::Application, &name, json!({"priority": random.u32(..100)})),
        13 => {
            excuses.insert("Killed");
            world.edit(Kind::Application, &name, json!({"kill": true}));
        }
        14 | 15 => drop(world.hub.delete(&target(random.choice(ROUTED_KINDS).unwrap(), &name))),
        16 | 17 if !world.cut_off.remove(member) => drop(world.cut_off.insert(member)),
        18 if !world.refusing.remove(member) => {
            excuses.insert("Unroutable");
            world.refusing.insert(member);
        }
        19 => {
            let state = random.choice(["Running", "Running", "Stopped", "Lost"]).unwrap();
            excuses.extend((state == "Lost").then_some("MemberLost"));
            world.edit(Kind::Member, member, json!({"state": state}));
        }
        20 => {
            excuses.insert("CopyDeleted");
            world.member(member).delete(&target(Kind::Application, &name));
        }
        21 | 22 => {
            world.routers.pop_first();
            world.start_router();
        }
        23 if world.routers.len() < 3 => world.start_router(),
        24 => world.routers.first_entry().unwrap().get_mut().1 = world.hub.now + random.u64(..30_000),
        25 => world.edit(Kind::Policy, "root", json!({"type": random.choice(POLICIES)})),
        _ => {}
    }
}

/// Returns how many applications succeeded, and how many copies were made in vain.
fn run(seed: u64) -> (usize, usize) {
    let (mut world, mut excuses) = (World::new(seed, &MEMBERS.map(|name| (name, 1))), Excuses::default());
    create(&mut world.hub, Kind::Policy, "root", json!({}));
    let mut rate = |most: u32| if world.random.bool() { world.random.u32(..most) } else { 0 };
    world.faults = Faults {
        lost_request: rate(200),
        lost_reply: rate(200),
        late_request: rate(200),
        throttled: rate(100),
        stalled_watch: rate(10),
        relist: rate(10),
    };
    for _ in 0..world.random.u32(20..60) {
        disturb(&mut world, &mut excuses);
        let pause = TICK << world.random.u32(..7);
        world.run_for(pause - TICK);
    }
    (world.faults, world.cut_off, world.refusing) = Default::default();
    MEMBERS.iter().for_each(|name| world.edit(Kind::Member, name, json!({"state": "Running"})));
    world.run_for(240_000);
    let requests = world.requests;
    world.run_for(30_000);
    assert_eq!(world.requests, requests, "the routers never settle");

    for (target, original) in ROUTED_KINDS.into_iter().flat_map(|kind| world.hub.list(kind)) {
        let status = &original["status"];
        assert!(original["metadata"].get("deletionTimestamp").is_none(), "{target} is never let go");
        let is_excused = excuses.contains(status["reason"].as_str().unwrap_or_default());
        assert!(
            target.kind != Kind::Application || status["phase"] == "Succeeded" || is_excused,
            "{target} is left as {status}"
        );
        assert!(
            status["reason"] != "MemberUnreachable" && status["routing"].is_object(),
            "{target} is left as {status}"
        );
    }
    let mut made = 0;
    for member in world.members.values() {
        let is_copy = |object: &Value| object["metadata"]["labels"]["bobbin.dev/hub"].is_string();
        for (target, copy) in
            ROUTED_KINDS.into_iter().flat_map(|kind| member.store.list(kind)).filter(|(_, own)| is_copy(own))
        {
            let status = world.status(target.kind, &target.key.name);
            let is_home = status["routing"]["copyUid"] == copy["metadata"]["uid"]
                && status["phase"] == copy["status"]["phase"];
            let is_undecided =
                target.kind != Kind::Application && status.is_object() && status["cluster"].is_null();
            assert!(is_home || is_undecided, "a copy of {target} is left behind: {copy}");
        }
        let journal = member.store.journal.iter().flatten();
        made += journal
            .filter(|change| change.is_deletion && change.object.to_string().contains("bobbin.dev/held"))
            .count();
    }
    let endings =
        world.hub.journal.iter().flatten().filter(|change| change.object["status"]["phase"] == "Succeeded");
    (endings.map(|change| change.object["metadata"]["uid"].to_string()).collect::<BTreeSet<_>>().len(), made)
}

#[test]
fn each_application_runs_at_most_once_under_faults_and_everything_finishes_once_they_stop() {
    let (mut succeeded, mut in_vain) = (0, 0);
    for seed in crate::seeds::chosen().unwrap_or(0..50) {
        let counts = std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
        (succeeded, in_vain) = (succeeded + counts.0, in_vain + counts.1);
    }
    println!("{succeeded} applications succeeded, and {in_vain} copies were made in vain");
    assert!(succeeded > 0 && in_vain > 0, "the seeds reach too little");
}
