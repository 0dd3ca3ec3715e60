use super::*;

/// Of 8 cpu, 6 are taken until minute 60, and a gang waits for this many.
fn held_for(width: u32) -> Site {
    let mut s = Site::new(2);
    s.submit("running", job(6, "59m50s", "1h"));
    s.submit("wide", job(width, "30m", "1h"));
    s
}

#[test]
fn later_work_starts_in_held_room_only_if_it_ends_in_time() {
    let mut s = held_for(8);
    s.submit("long", job(2, "1m", "61m"));
    s.submit("unlimited", job(2, "1m", ""));
    s.submit("short", job(2, "1m", "59m"));
    assert_eq!(s.until(100).starts(["short", "wide", "long", "unlimited"]), [0, 59, 89, 89].map(Some));
}

#[test]
fn later_work_of_any_length_starts_if_it_leaves_the_holder_enough() {
    let mut s = held_for(7);
    s.submit("too-wide", job(2, "9h", "10h"));
    s.submit("spare", job(1, "9h", ""));
    s.submit("one-too-many", job(1, "9h", "10h"));
    assert_eq!(
        s.until(80).starts(["spare", "wide", "too-wide", "one-too-many"]),
        [Some(0), Some(59), None, None]
    );
}

#[test]
fn the_shortest_is_backfilled_first_unless_another_has_priority() {
    for (priority, order) in [(0, [20, 10]), (1, [10, 25])] {
        let mut s = Site::new(2);
        s.submit("running", job(6, "59m", "1h"));
        s.submit("first", job(2, "10m", "11m"));
        s.submit("wide", with(job(8, "30m", "1h"), "priority", 2));
        s.submit("longer", with(job(2, "15m", "25m"), "priority", priority));
        s.submit("shorter", job(2, "10m", "20m"));
        assert_eq!(s.until(40).starts(["longer", "shorter"]), order.map(Some));
    }
}

#[test]
fn held_room_is_an_amount_so_whatever_ends_first_goes_to_the_holder() {
    let mut s = Site::new(3);
    for (name, runs, limit) in [("a", "4h", "4h"), ("b", "10m", "9h"), ("c", "20m", "8h")] {
        s.submit(name, job(4, runs, limit));
    }
    s.submit("wide", job(8, "1h", "1h"));
    s.submit("later", job(4, "9h", "9h"));
    assert_eq!(s.until(30).starts(["wide", "later"]), [Some(20), None]);
}

#[test]
fn spare_room_is_judged_by_where_it_lies_and_not_by_its_sum() {
    let mut s = Site::new(2);
    let on = |node: &str, cpu: u32, runs: &str| {
        of(
            workers(1, pod(cpu).pretends("run-for", runs), json!({"locality": {"nodes": [{"name": node}]}})),
            runs,
        )
    };
    s.submit("a", on("n1", 3, "1h"));
    s.submit("b", on("n2", 4, "9h"));
    s.submit("whole-node", of(workers(1, pod(4), json!({})), "1h"));
    s.submit("later", job(1, "5h", "5h"));
    assert_eq!(s.until(70).starts(["whole-node", "later"]), [Some(60), None]);
}

#[test]
fn a_hold_keeps_to_the_rack_that_is_free_first_and_other_racks_stay_open() {
    let mut s = Site::new(0);
    for (name, rack) in [("a1", "a"), ("a2", "a"), ("b1", "b"), ("b2", "b")] {
        s.node(name, &[("rack", rack)]);
    }
    let in_rack = |rack: &str, cpu: u32, runs: &str| {
        of(
            workers(
                1,
                pod(cpu).pretends("run-for", runs).with(json!({"nodeSelector": {"rack": rack}})),
                json!({}),
            ),
            runs,
        )
    };
    s.submit("in-a", in_rack("a", 1, "5h"));
    s.submit("in-b", in_rack("b", 4, "1h"));
    s.submit("rack", with(job(8, "1h", "1h"), "topology", json!({"required": "rack"})));
    s.submit("later-a", in_rack("a", 4, "9h"));
    s.submit("later-b", in_rack("b", 4, "9h"));
    assert_eq!(s.until(70).starts(["rack", "later-a", "later-b"]), [Some(60), Some(0), None]);
}

#[test]
fn elastic_asks_and_plain_pods_are_backfilled_by_any_of_their_limits() {
    let mut s = held_for(8);
    let brief = || pod(1).pretends("run-for", "1m");
    s.pod("unlimited", brief());
    s.pod("annotated", brief().annotated("bobbin.dev/time-limit", "10m"));
    s.pod("deadline", brief().with(json!({"activeDeadlineSeconds": 600})));
    assert_eq!(
        ["unlimited", "annotated", "deadline"].map(|pod| s.wait(1).is_placed(pod)),
        [false, true, true]
    );
    s.submit("by-ask", of(workers(6, brief(), json!({"timeLimit": "20m"})), ""));
    s.submit(
        "by-template",
        of(workers(6, brief().with(json!({"activeDeadlineSeconds": 120})), json!({})), ""),
    );
    s.submit("by-lifetime", with(of(workers(6, brief(), json!({})), ""), "lifetime", "40m"));
    s.until(20);
    ["by-ask", "by-template", "by-lifetime"]
        .iter()
        .for_each(|name| s.shows(name, json!({"phase": "Succeeded"})));
}

#[test]
fn backfill_keeps_to_maximums_and_user_limits() {
    let mut s = Site::new(2);
    s.create(Kind::Queue, "root.big", json!({"capacity": {"percent": 75}}));
    s.create(Kind::Queue, "root.capped", json!({"maxCapacity": {"resources": {"cpu": "1"}}}));
    s.submit("running", with(job(4, "1h", "1h"), "queue", "big"));
    s.submit("wide", with(job(8, "1h", "1h"), "queue", "big"));
    s.submit("short", with(of(plain(3), "10m"), "queue", "capped"));
    s.until(5).shows("short", json!({"containers": {"running": 1}, "reason": "QueueLimit"}));

    let mut s = Site::new(2);
    s.create(
        Kind::Queue,
        "root.a",
        json!({"capacity": {"percent": 100}, "userLimit": {"weights": [{"user": "bob", "weight": 0.1}]}}),
    );
    s.submit("running", with(job(4, "1h", "1h"), "queue", "a"));
    s.submit("wide", with(job(8, "1h", "1h"), "queue", "a"));
    s.submit("short", merged(of(plain(3), "10m"), json!({"queue": "a", "user": "bob"})));
    s.until(5).shows("short", json!({"containers": {"running": 1}, "reason": "UserLimit"}));
}

#[test]
fn what_is_held_of_a_maximum_is_backfilled_too() {
    let mut s = Site::new(4);
    s.create(Kind::Queue, "root.a", json!({"maxCapacity": {"resources": {"cpu": "8"}}}));
    let jobs =
        [("running", 5, "1h"), ("wide", 7, "1h"), ("long", 2, "2h"), ("short", 2, "30m"), ("spare", 1, "9h")];
    jobs.into_iter()
        .for_each(|(name, count, runs)| s.submit(name, with(job(count, runs, runs), "queue", "a")));
    assert_eq!(s.until(70).starts(["short", "spare", "wide", "long"]), [Some(0), Some(0), Some(60), None]);
}

#[test]
fn work_on_other_nodes_does_not_take_the_maximum_that_a_holder_will_need() {
    let mut s = Site::new(1);
    s.node("special", &[("kind", "special")]);
    s.create(Kind::Queue, "root.a", json!({"maxCapacity": {"resources": {"cpu": "5"}}}));
    s.create(Kind::Queue, "root.b", json!({}));
    let special = |queue: &str| {
        let template = pod(4).pretends("run-for", "1h").with(json!({"nodeSelector": {"kind": "special"}}));
        with(of(workers(1, template, json!({})), "1h"), "queue", queue)
    };
    s.submit("running", special("b"));
    s.submit("first", special("a"));
    s.submit("later", with(job(2, "9h", "9h"), "queue", "a"));
    s.until(5).shows("later", json!({"reason": "QueueLimit"}));
    assert_eq!(s.until(70).starts(["first", "later"]), [Some(60), None]);
}

#[test]
fn a_holder_that_services_keep_out_holds_nothing_and_says_why() {
    let mut s = Site::new(2);
    s.pod("service", pod(1).with(json!({"restartPolicy": "Always"})));
    s.submit("wide", job(8, "1h", "1h"));
    s.submit("later", job(7, "1h", ""));
    s.until(2).shows("wide", json!({"reason": "GangWait", "message": "~No room is held for it"}));
    s.0.store.remove(&Site::target(Kind::Pod, "service"));
    s.submit("last", job(1, "9h", "9h"));
    assert_eq!(s.until(70).starts(["later", "wide", "last"]), [Some(0), Some(60), None]);
}

#[test]
fn reserved_room_is_not_backfilled_and_a_slot_ahead_makes_a_bound_a_guess() {
    let (mut s, start) = (Site::new(2), START as i64 / 1000);
    s.create(Kind::Queue, "root.a", json!({"reservable": true}));
    s.create(Kind::Reservation, "soon", exactly(2, start + 600, 1200));
    s.submit("booked", merged(job(2, "15m", ""), json!({"queue": "a", "reservation": "soon"})));
    s.submit("running", with(job(6, "1h", "1h"), "queue", "a"));
    s.submit("wide", with(job(8, "1h", "1h"), "queue", "a"));
    s.until(9).shows("wide", json!({"expectedStartBasis": "Guess"}));
    s.wait(55).submit("short", with(job(2, "5m", "6m"), "queue", "a"));
    assert_eq!(s.until(65).starts(["booked", "short", "wide"]), [10, 25, 60].map(Some));
}

#[test]
fn the_room_of_a_container_that_is_being_stopped_stays_held() {
    let mut s = Site::new(1);
    s.submit("running", job(1, "2h", "2h"));
    s.submit("stopped", job(2, "1h", "10m"));
    s.submit("wide", job(4, "30m", "1h"));
    s.submit("long", job(2, "5h", "5h"));
    assert_eq!(s.until(130).starts(["wide", "long"]), [Some(120), None]);
}

/// Each of two queues is guaranteed 4 cpu. One keeps all of its own busy, and the other has a gang of 6.
fn gang_behind_a_busy_guarantee(oversized: &str) -> Site {
    let mut s = Site::new(2);
    s.create(Kind::Config, "default", json!({"preemption": {"oversized": oversized}}));
    ["root.a", "root.b"].iter().for_each(|queue| s.create(Kind::Queue, queue, json!({})));
    s.submit(
        "stream",
        with(of(workers(200, pod(1).pretends("run-for", "40m"), json!({})), ""), "queue", "b"),
    );
    s.submit("gang", with(job(6, "1h", "1h"), "queue", "a"));
    s
}

#[test]
fn a_gang_larger_than_its_guarantee_cedes_to_other_guarantees_for_an_hour_and_then_starts() {
    let [start] = gang_behind_a_busy_guarantee("Keep").until(180).starts(["gang"]);
    assert!(start.is_some_and(|minute| minute > 100), "{start:?}");
}

#[test]
fn a_gang_that_could_be_taken_whole_cedes_to_other_guarantees_for_as_long_as_they_ask() {
    assert_eq!(gang_behind_a_busy_guarantee("Take").until(600).starts(["gang"]), [None]);
}

#[test]
fn backfill_keeps_clear_of_a_slot_that_is_booked() {
    let mut s = Site::new(2);
    s.create(Kind::Queue, "root.a", json!({"reservable": true}));
    s.create(Kind::Reservation, "later", exactly(2, START as i64 / 1000 + 3600, 3600));
    for (name, cpu, limit) in
        [("running", 6, "5h"), ("wide", 8, "1h"), ("long", 2, "3h"), ("short", 2, "50m")]
    {
        s.submit(name, with(job(cpu, limit, limit), "queue", "a"));
    }
    assert_eq!(s.until(59).starts(["short", "long"]), [Some(0), None]);
}

#[test]
fn a_stream_of_masters_of_which_nothing_is_known_does_not_starve_a_gang() {
    let mut s = Site::new(2);
    for number in 0..12 {
        let master = json!({"user": format!("user-{number}"), "master": {"template": pod(1).pretends("run-for", "30m")}});
        s.until(20 * number + 1).submit(&format!("app-{number}"), merged(job(1, "30m", ""), master));
        if number == 0 {
            s.submit("wide", job(8, "10m", ""));
        }
    }
    assert!(s.starts(["wide"])[0].is_some_and(|minute| minute < 90), "{}", s.status("wide"));
}

#[test]
fn what_was_backfilled_cannot_raise_its_limit_to_outstay_the_gap() {
    let mut s = held_for(8);
    s.submit("short", job(2, "9h", "10m"));
    s.until(5).edit(Kind::Application, "short", json!({"timeLimit": "100h"}));
    s.until(65).shows("short", json!({"timeLimit": "10m", "reason": "TimeLimit"}));
    assert_eq!(s.starts(["wide"]), [Some(59)]);
}
