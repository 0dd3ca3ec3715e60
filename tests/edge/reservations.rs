//! Reservations, as people apply, list and preview them.

use bobbin::engine::Kind;

use super::cli::{outcome, says};
use super::identity::with_users;
use super::{apply, run};
use crate::pages::{Browser, serve};
use crate::support::*;

const HOUR: i64 = 3600;

/// With `nightly` in an hour, `once` in five, and a refused `clash`. Returns the time in an hour.
fn booked(c: &Cluster) -> i64 {
    let t = c.now() + HOUR;
    c.queue("root.a", json!({"reservable": true}));
    c.reserve("once", exactly(4, t + 4 * HOUR, HOUR), json!({"phase": "Accepted"}));
    c.reserve(
        "nightly",
        merged(exactly(2, t, HOUR), json!({"repeatEvery": "1d"})),
        json!({"phase": "Accepted"}),
    );
    c.reserve("clash", exactly(3, t, HOUR), json!({"phase": "Refused"}));
    t
}

#[test]
fn a_bad_reservation_is_refused_naming_the_field() {
    let c = cluster(0);
    let stage = |more: Value| json!({"stages": [merged(gang(4, 60), more)]});
    for (fault, naming) in [
        (stage(json!({"count": 10})), "spec.stages[0]: Invalid value: count must be a multiple of gangSize"),
        (stage(json!({"gangSize": 0})), "spec.stages[0].gangSize"),
        (stage(json!({"duration": "0s"})), "spec.stages[0].duration"),
        (stage(json!({"resources": {"cpus": "1"}})), "spec.stages[0].resources"),
        (json!({"stages": []}), "spec.stages"),
        (json!({"arrival": "tonight"}), "spec.arrival"),
        (json!({"order": "Sometimes"}), "spec.order"),
        (json!({"timeZone": "Europe/Berlin"}), "spec.timeZone"),
    ] {
        let error =
            apply(&c, "Reservation", "bad", &merged(exactly(4, 0, 60), fault).to_string()).unwrap_err();
        // Only older releases name the value's type.
        let error = error.replace("\"object\": ", "");
        assert!(error.contains(naming), "{naming}: {error}");
    }
}

#[test]
fn a_user_books_only_in_their_own_name_and_cannot_write_their_own_verdict() {
    let c = with_users(0);
    let book = |user: &str| {
        let spec = merged(exactly(1, 0, 60), json!({"user": user}));
        let object = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "Reservation", "metadata": {"name": "night"}, "spec": spec});
        run(&c, "kubectl", "apply --as=bob -f -", &object.to_string())
    };
    assert!(book("ann").unwrap_err().contains("spec.user must be your own name, bob"));
    book("bob").unwrap();
    let forgery =
        r#"patch bres night --as=bob --subresource=status --type=merge -p {"status":{"phase":"Active"}}"#;
    assert!(run(&c, "kubectl", forgery, "").unwrap_err().contains("forbidden"));
}

#[test]
fn reservations_are_listed_by_queue_and_time_and_a_plan_says_which_would_give_way() {
    let c = cluster(1);
    let t = booked(&c);
    says(
        &c,
        "reservations",
        &[&format!("root.a nightly {} Accepted {} {} 2 cpu 1d", c.namespace(), date(t), date(t + HOUR))],
    );
    let names = |flags: &str| -> Vec<String> {
        outcome(&c, &format!("reservations {flags}"))
            .1
            .lines()
            .filter_map(|line| Some(line.strip_prefix("root.a ")?.split_once(' ')?.0.into()))
            .collect()
    };
    assert_eq!(names("-q a"), ["nightly", "once", "clash"]);
    assert_eq!(
        [names("-q b"), names("--from 3h --to 9h"), names(&format!("--from {}", date(t + 99 * HOUR)))],
        [vec![], vec!["once"], vec!["nightly"]]
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.b}}")
        .unwrap();
    says(&c, &format!("plan -f {}", file.path().display()), &["/once root.a Refused - - - GaveWay"]);
    c.stays(|| assert_eq!(c.get(Kind::Reservation, "once")["status"]["phase"], "Accepted"));
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_page_draws_each_queues_plan_and_each_reservations_part_in_it() {
    let c = cluster(1);
    booked(&c);
    let (_server, url) = serve(&c);
    let browser = Browser::open(&format!("{url}#reservations"));
    browser.shows(
        &c,
        &["3 found", "Booked in partition default, out of 4 cpu", "The earliest window that would work"],
    );
    let labels = browser.images();
    assert_eq!(labels, ["At most 100% booked", "At most 50% booked", "At most 100% booked"]);
}
