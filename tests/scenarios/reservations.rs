use bobbin::engine::Kind;

use crate::support::*;

const HOUR: i64 = 3600;

/// Queue a is reservable, and a and b are each guaranteed half. With the time an hour from now.
fn halves(nodes: u32) -> (Cluster, i64) {
    let c = cluster(nodes);
    c.configure(json!({"preemption": {"notice": "2s"}}));
    c.queue("root.a", json!({"reservable": true}));
    c.queue("root.b", json!({}));
    let later = c.now() + HOUR;
    (c, later)
}

fn accepted() -> Value {
    json!({"phase": "Accepted", "reason": null})
}

fn refused(reason: &str, part_of_message: &str) -> Value {
    json!({"phase": "Refused", "reason": reason, "message": format!("~{part_of_message}"), "slots": null})
}

/// An hour that begins `after` seconds from now, or as soon as the operator sees it.
fn soon(c: &Cluster, cpu: u32, after: i64) -> Value {
    let start = c.now() + after;
    merged(exactly(cpu, start, HOUR), json!({"deadline": date(start + HOUR + 60)}))
}

fn starts_at(start: i64) -> Value {
    json!({"phase": "Accepted", "slots": [{"start": date(start)}]})
}

/// Each takes three of its four seconds of grace to stop.
fn slow_to_stop(count: u32) -> Value {
    workers(
        count,
        pod(1).pretends("stop-for", "3s").with(json!({"terminationGracePeriodSeconds": 4})),
        json!({}),
    )
}

#[test]
fn a_reserved_application_starts_within_five_seconds_of_its_slot_in_a_queue_full_of_other_work() {
    let (c, _) = halves(2);
    c.run("own", "a", slow_to_stop(50));
    c.run("other", "b", slow_to_stop(50));
    c.settles("own", 4, "NoNodeFits");
    let start = c.now() + 24;
    c.reserve("night", exactly(3, start, HOUR), starts_at(start));
    c.submit("job", json!({"reservation": "night", "asks": [workers(3, pod(1), json!({"minCount": 3}))]}));
    c.application("job", json!({"phase": "Pending", "queue": "root.a", "reason": "AwaitingReservation", "message": format!("~{}", date(start))}));
    c.ask("own-w", json!({"running": 4, "preemptionNotices": null}));
    c.ask("own-w", json!({"running": 1}));
    assert!(c.now() < start && c.pods("job").is_empty());
    c.settles("job", 3, "");
    let made = c.made("job", 3).into_iter().map(|pod| seconds(&pod["metadata"]["creationTimestamp"]) - start);
    assert!(made.clone().all(|late| (0..5).contains(&late)), "{:?}", made.collect::<Vec<_>>());
    c.stays(|| c.ask("other-w", json!({"running": 4, "recentEndings": null})));
    c.reservation("night", json!({"phase": "Active"}));
}

#[test]
fn room_that_is_cleared_is_kept_for_a_gang_while_a_last_victim_overstays() {
    let (c, _) = halves(2);
    c.run("other", "b", plain(4));
    c.run("own", "a", workers(50, pod(1).pretends("stop-for", "index=3,try=0:9s"), json!({})));
    c.settles("own", 4, "NoNodeFits");
    c.create(Kind::Reservation, "night", soon(&c, 4, 7));
    c.run_with("job", "a", workers(4, pod(1), json!({"minCount": 4})), json!({"reservation": "night"}));
    c.settles("job", 4, "");
    c.stays(|| c.ask("own-w", json!({"recentEndings": vec![json!({"exitStatus": -102}); 4]})));
}

#[test]
fn unused_room_is_lent_and_comes_back_from_the_borrower_not_from_the_queues_own_work() {
    let (c, _) = halves(2);
    c.run("own", "a", plain(1));
    c.reserve("day", soon(&c, 3, 1), json!({"phase": "Active"}));
    c.run("borrower", "b", plain(50));
    c.settles("borrower", 7, "NoNodeFits");
    c.run_with("job", "a", plain(3), json!({"reservation": "day"}));
    c.settles("job", 3, "");
    c.stays(|| {
        c.settles("borrower", 4, "NoNodeFits");
        c.ask("own-w", json!({"running": 1, "recentEndings": null}));
    });
}

#[test]
fn after_its_slot_an_application_runs_on_without_the_guarantee() {
    let (c, _) = halves(1);
    let start = c.now() + 10;
    c.reserve("first", exactly(2, start, 8), starts_at(start));
    c.run_with("early", "a", plain(2), json!({"reservation": "first"}));
    c.run("other", "b", plain(2));
    c.reservation("first", json!({"phase": "Expired"}));
    c.kill_operator();
    c.stays(|| c.settles("early", 2, ""));
    c.reserve("second", soon(&c, 2, 3), json!({"phase": "Active"}));
    c.run_with("late", "a", plain(2), json!({"reservation": "second"}));
    c.settles("late", 2, "");
    c.ask("early-w", json!({"running": 0, "recentEndings": [{"exitStatus": -102}, {"exitStatus": -102}]}));
}

#[test]
fn a_master_and_plain_pods_have_the_room_too_though_the_queue_has_no_seat_left() {
    let (c, _) = halves(2);
    c.edit(Kind::Queue, "root.a", json!({"maxRunningApplications": 1, "preemption": {"preemptible": false}}));
    c.run("other", "b", plain(4));
    c.run("own", "a", plain(50));
    c.settles("own", 4, "NoNodeFits");
    c.create(Kind::Reservation, "night", soon(&c, 4, 4));
    c.submit("job", json!({"reservation": "night", "master": {"template": pod(1)}, "asks": [plain(2)]}));
    c.pod("member", pod(1).in_group("group").annotated("bobbin.dev/reservation", "night"));
    c.settles("job", 2, "");
    c.application("group", json!({"queue": "root.a", "containers": {"running": 1}}));
    c.settles("own", 0, "NoNodeFits");
}

#[test]
fn gangs_take_turns_in_what_is_left_and_a_refusal_names_the_earliest_window_that_works() {
    let (c, t) = halves(2);
    c.reserve("first", exactly(2, t, HOUR), starts_at(t));
    let stages =
        json!({"deadline": date(t + 2 * HOUR), "stages": [merged(gang(2, HOUR), json!({"count": 6}))]});
    let slots = [(t, 2), (t + HOUR, 4)].map(|(start, cpu)| json!({"start": date(start), "end": date(start + HOUR), "resources": {"cpu": cpu.to_string()}}));
    c.reserve("second", merged(exactly(2, t, HOUR), stages), json!({"slots": slots}));
    let status = c.reserve("third", exactly(1, t, HOUR), refused("NoRoom", &date(t + 2 * HOUR)));
    assert_eq!(
        status["earliestWindow"],
        json!({"arrival": date(t + 2 * HOUR), "deadline": date(t + 3 * HOUR)})
    );
    c.edit(Kind::Reservation, "third", status["earliestWindow"].clone());
    c.reservation("third", merged(starts_at(t + 2 * HOUR), json!({"earliestWindow": null})));
}

#[test]
fn an_edit_replans_or_leaves_the_old_booking_and_deleting_frees_it() {
    let (c, t) = halves(2);
    c.reserve("other", exactly(3, t + HOUR, HOUR), accepted());
    c.reserve("own", exactly(3, t, HOUR), accepted());
    c.edit(Kind::Reservation, "own", exactly(4, t, HOUR));
    c.reservation("own", json!({"slots": [{"resources": {"cpu": "4"}}]}));
    c.edit(Kind::Reservation, "own", exactly(4, t + HOUR, HOUR));
    c.reservation(
        "own",
        merged(starts_at(t), json!({"reason": "NoRoom", "message": "~the earlier booking stands"})),
    );
    c.kill_operator();
    c.reserve("too-soon", exactly(1, t, HOUR), refused("NoRoom", "root.a"));
    c.delete(Kind::Reservation, "own");
    c.reserve("after", exactly(4, t, HOUR), accepted());
}

#[test]
fn slots_stay_over_a_restart_though_an_earlier_time_has_come_free() {
    let (c, t) = halves(2);
    c.reserve("first", exactly(4, t, HOUR), accepted());
    let booked = c.reserve(
        "second",
        merged(exactly(4, t, HOUR), json!({"deadline": date(t + 5 * HOUR)})),
        starts_at(t + HOUR),
    );
    c.delete(Kind::Reservation, "first");
    c.kill_operator();
    c.reserve("third", exactly(4, t, HOUR), accepted());
    c.stays(|| assert_eq!(c.get(Kind::Reservation, "second")["status"], booked));
}

#[test]
fn when_the_queue_shrinks_the_newest_give_way_and_get_their_slots_back_if_it_grows() {
    let (c, t) = halves(2);
    for (name, start) in [("z-old", t), ("new", t), ("apart", t + HOUR)] {
        c.reserve(name, exactly(2, start, HOUR), accepted());
    }
    c.edit(Kind::Queue, "root.b", json!({"capacity": {"weight": 3}}));
    c.reservation("new", refused("GaveWay", "has shrunk to 2 cpu"));
    c.announces("GaveWay", "root.a");
    c.stays(|| ["z-old", "apart"].iter().for_each(|name| drop(c.reservation(name, accepted()))));
    c.kill_operator();
    (3..=4).for_each(|number| c.node(&format!("n{number}"), &[]));
    c.reservation("new", starts_at(t));
}

#[test]
fn a_repeating_reservation_whose_first_window_is_past_books_every_later_one() {
    let (c, t) = halves(2);
    c.reserve(
        "nightly",
        merged(exactly(3, t - 240 * HOUR, HOUR), json!({"repeatEvery": "24h"})),
        starts_at(t),
    );
    c.reserve(
        "next-year",
        exactly(2, t + 400 * 24 * HOUR, HOUR),
        refused("NoRoom", &date(t + (400 * 24 + 1) * HOUR)),
    );
}

#[test]
fn one_users_bookings_are_held_to_the_queues_peak_and_average() {
    let (c, t) = halves(2);
    c.edit(
        Kind::Queue,
        "root.a",
        json!({"reservationLimit": {"peakPercent": 50, "averagePercent": 25, "averageOver": "4h"}}),
    );
    c.reserve("tall", exactly(3, t, 60), refused("PeakLimit", "peakPercent"));
    c.reserve("long", exactly(2, t, 3 * HOUR), refused("AverageLimit", "over 4h"));
    c.reserve("fair", exactly(2, t, 2 * HOUR), accepted());
    c.reserve("anns", merged(exactly(2, t, 2 * HOUR), json!({"user": "ann"})), accepted());
}

#[test]
fn what_is_missing_is_named_and_waited_for() {
    let c = cluster(0);
    c.submit("job", json!({"reservation": "night", "asks": [plain(1)]}));
    c.application("job", json!({"reason": "ReservationNotFound"}));
    c.reserve("night", exactly(2, c.now() + HOUR, HOUR), refused("QueueNotFound", "root.a"));
    c.application("job", json!({"reason": "ReservationRefused", "message": "~no queue root.a"}));
    c.queue("root.a", json!({"access": {}}));
    c.reservation("night", refused("NotReservable", "spec.reservable"));
    c.edit(Kind::Queue, "root.a", json!({"reservable": true}));
    c.reservation("night", refused("AccessDenied", "root.a"));
    c.edit(Kind::Queue, "root.a", json!({"access": null}));
    c.reservation("night", refused("OverGuarantee", "needs 2 cpu"));
    c.node("n1", &[]);
    c.application("job", json!({"reason": "AwaitingReservation", "queue": "root.a"}));
    c.queue("root.b", json!({"capacity": {"weight": 0}}));
    c.run_with("astray", "b", plain(1), json!({"reservation": "night"}));
    c.application("astray", json!({"reason": "ReservationMismatch"}));
    c.edit(Kind::Application, "astray", json!({"reservation": null}));
    c.settles("astray", 1, "");
}

#[test]
fn an_impossible_request_is_refused_with_the_field_that_makes_it_so() {
    let (c, t) = halves(4);
    let cases = [
        (exactly(1, t - 3 * HOUR, HOUR), "spec.deadline has passed"),
        (json!({"deadline": date(t - 1)}), "spec.deadline must be after spec.arrival"),
        (
            json!({"deadline": date(t + 60)}),
            "spec.stages need 1h, and from spec.arrival to spec.deadline is only 1m",
        ),
        (json!({"order": "Ordered", "stages": [gang(1, HOUR), gang(1, 1)]}), "spec.stages need 1h1s"),
        (json!({"repeatEvery": "30m"}), "spec.repeatEvery must be at least the 1h"),
        (json!({"repeatEvery": "999999999d"}), "spec.repeatEvery must be whole seconds, and at most 366d"),
        (
            json!({"repeatEvery": "12h", "timeZone": "Europe/Berlin"}),
            "spec.timeZone needs a spec.repeatEvery of whole days",
        ),
        (json!({"repeatEvery": "1d", "timeZone": "Mars/Olympus"}), "spec.timeZone must be a name"),
        (json!({"stages": [{"duration": "1h", "resources": {"cpu": "0"}}]}), "spec.stages[0].resources"),
    ];
    for (number, (fault, message)) in cases.into_iter().enumerate() {
        c.reserve(&format!("bad-{number}"), merged(exactly(1, t, HOUR), fault), refused("Invalid", message));
    }
    let huge = json!({"stages": [{"duration": "1h", "resources": {"cpu": "5"}}]});
    c.reserve("huge", merged(exactly(1, t, HOUR), huge), refused("NoNodeFits", "spec.stages[0].resources"));
}

#[test]
fn a_pool_that_autoscales_is_asked_for_nodes_ahead_of_the_slot_and_they_are_kept_for_it() {
    let c = cluster(0);
    c.configure(
        json!({"partitions": [{"name": "default", "maxResources": {"cpu": "8"}}], "scaleUpLead": "10m"}),
    );
    c.queue("root.a", json!({"reservable": true}));
    c.reserve("too-large", exactly(9, c.now() + 500, 60), refused("OverGuarantee", "is guaranteed 8 cpu"));
    c.reserve("distant", exactly(8, c.now() + 700, 60), accepted());
    c.reserve("near", exactly(6, c.now() + 500, 60), accepted());
    c.stays(|| c.unbound(&[("Unschedulable", 6)]));
    c.node("n1", &[]);
    c.unbound(&[("Unschedulable", 2)]);
    c.kill_operator();
    c.node("n2", &[]);
    c.has_none(Kind::Pod);
    c.run("other", "a", plain(3));
    c.stays(|| c.settles("other", 2, "NoNodeFits"));
    c.delete(Kind::Reservation, "near");
    c.settles("other", 3, "");
}

#[test]
fn what_an_application_holds_beyond_its_booking_gives_way_to_another_booking() {
    let (c, _) = halves(2);
    c.run(
        "other",
        "b",
        workers(4, pod(1).with(json!({"nodeSelector": {"kubernetes.io/hostname": "n1"}})), json!({})),
    );
    c.runs_on("other", &[("n1", 4)]);
    let memory_only = json!({"stages": [{"duration": "1h", "resources": {"memory": "1Gi"}}]});
    c.create(Kind::Reservation, "tiny", soon(&c, 1, 2));
    c.create(Kind::Reservation, "askew", merged(soon(&c, 1, 2), memory_only));
    c.run_with("large", "a", workers(1, pod(2), json!({})), json!({"reservation": "tiny"}));
    c.run_with("unbooked", "a", plain(2), json!({"reservation": "askew"}));
    c.settles("unbooked", 2, "");
    c.settles("large", 1, "");
    c.create(Kind::Reservation, "honest", soon(&c, 3, 2));
    c.run_with("job", "a", plain(3), json!({"reservation": "honest"}));
    c.settles("job", 3, "");
    c.settles("large", 0, "NoNodeFits");
    c.stays(|| c.ask("other-w", json!({"running": 4, "recentEndings": null})));
}

#[test]
fn a_booking_outlasts_a_refused_edit_and_a_lost_node_and_keeps_its_seniority() {
    let (c, t) = halves(4);
    c.reserve("old", exactly(6, t, HOUR), accepted());
    c.reserve("new", exactly(2, t, HOUR), accepted());
    c.edit(Kind::Reservation, "old", json!({"deadline": date(t)}));
    c.reservation("old", json!({"phase": "Accepted", "reason": "Invalid"}));
    ["n1", "n2"].iter().for_each(|node| c.set_ready(node, "Unknown"));
    c.reservation("old", refused("GaveWay", "4 cpu"));
    c.reservation("new", accepted());
    ["n1", "n2"].iter().for_each(|node| c.set_ready(node, "True"));
    c.reservation("old", merged(starts_at(t), json!({"reason": "Invalid"})));
    c.reservation("new", accepted());
    c.set_ready("n1", "Unknown");
    c.reservation("new", refused("GaveWay", "6 cpu"));
    c.reservation("old", starts_at(t));
}

#[test]
fn pod_slots_are_booked_too_and_a_deadline_may_be_never() {
    let (c, t) = halves(2);
    let many = json!({"stages": [merged(gang(300, 60), json!({"resources": {"cpu": "10m"}}))]});
    c.reserve("many", merged(exactly(1, t, 60), many), refused("OverGuarantee", "needs 300 pods"));
    c.reserve(
        "whenever",
        merged(exactly(1, t, 60), json!({"deadline": "9999-12-31T23:59:59Z"})),
        starts_at(t),
    );
}
