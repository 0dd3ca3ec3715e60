//! The order within a leaf, user limits and headroom.

use bobbin::engine::Kind;
use bobbin::scheduler::*;

use super::bench::*;
use super::setup::{containers, tree_q};
use crate::support::json;

fn limited(capacity: f64, minimum: f64, factor: Option<i64>) -> QueueSpec {
    let user_limit = UserLimit {
        minimum: percent(minimum),
        factor: factor.map(|factor| factor * ONE),
        ..UserLimit::default()
    };
    QueueSpec { user_limit, ..queue(Capacity::Percent(percent(capacity))) }
}

#[test]
fn c05_a_fair_leaf_serves_the_application_that_holds_less() {
    let mut b = Bench::new(&[64]);
    b.queue("a", QueueSpec { is_fair: true, ..limited(8.5, 100.0, Some(1)) });
    let [app0, app1] = [(); 2].map(|()| b.submit("a", "user", 0));
    let first = [b.ask(app0, 1, ask_for(2)), b.ask(app1, 1, ask_for(1))];
    assert_eq!(b.serve(), first);
    let [of_app0, of_app1] = [app0, app1].map(|app| b.ask(app, 1, ask_for(1)));
    assert_eq!(b.serve(), [of_app1, of_app0]);
}

/// With `sizeBasedWeight`, Hadoop puts r2 first once it has 100 GB pending.
#[test]
fn c05_what_is_pending_plays_no_part_in_the_fair_order() {
    for pending in [5, 100] {
        let mut b = Bench::new(&[200]);
        b.queue("a", QueueSpec { is_fair: true, ..limited(100.0, 100.0, None) });
        let [r2, r1] = [(); 2].map(|()| b.submit("a", "user", 0));
        b.runs(r1, 4, 1, false);
        b.runs(r2, 5, 1, false);
        b.ask(r2, pending, ask_for(1));
        let of_r1 = b.ask(r1, 4, ask_for(1));
        assert_eq!(b.serve(), [of_r1]);
    }
}

#[test]
fn c06_a_user_passes_the_limit_by_one_container() {
    let c = tree_q(&[8]);
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": {"percent": 100}}));
    c.run("app0", "a", containers(3, 1));
    c.run("app1", "a", containers(2, 1));
    c.stays(|| [c.settles("app0", 2, "UserLimit"), c.settles("app1", 0, "UserLimit")]);
    c.edit(Kind::Queue, "root.a", json!({"maxCapacity": {"percent": 50}, "userLimit": {"factor": 10}}));
    c.stays(|| [c.settles("app0", 3, ""), c.settles("app1", 1, "QueueLimit")]);
}

/// user0 asks for so many containers of so many GB, and then user1 for two of 1 GB.
fn two_users(leaf: QueueSpec, count: u32, gb: i64) -> (Bench, AskId, AskId) {
    let mut b = Bench::new(&[8, 8]);
    b.queue("a", leaf);
    let [first, second] = ["user0", "user1"].map(|user| b.submit("a", user, 0));
    let (user0, user1) = (b.ask(first, count, ask_for(gb)), b.ask(second, 2, ask_for(1)));
    (b, user0, user1)
}

fn pending(b: &mut Bench) -> Resources {
    b.scheduler.usage()["root.a"][DEFAULT_PARTITION].pending.clone()
}

#[test]
fn c07_two_users_take_turns_in_a_small_queue() {
    let (mut b, user0, user1) = two_users(limited(8.5, 50.0, Some(2)), 2, 3);
    assert_eq!(b.serve(), [user0, user1, user0]);
    assert_eq!(pending(&mut b), memory(1));
}

#[test]
fn c07_a_tenth_of_a_percent_more_lets_the_first_user_go_twice() {
    let (mut b, user0, user1) = two_users(limited(8.5, 50.1, Some(2)), 2, 3);
    assert_eq!(b.serve(), [user0, user0, user1]);
}

#[test]
fn c07_taking_the_factor_away_lifts_the_cap() {
    let (mut b, user0, user1) = two_users(limited(8.5, 50.0, Some(1)), 2, 3);
    assert_eq!(b.serve(), [user0, user1]);
    b.queue("a", limited(8.5, 50.0, None));
    assert_eq!(b.serve(), [user0]);
}

#[test]
fn c08_a_weight_raises_one_users_limit() {
    let mut leaf = limited(8.5, 50.0, Some(2));
    leaf.user_limit.weights.insert("user0".into(), ONE * 3 / 2);
    let (mut b, user0, user1) = two_users(leaf, 3, 4);
    assert_eq!(b.serve(), [user0, user0, user1]);
    assert_eq!(pending(&mut b), memory(4 + 1));
}

#[test]
fn c09_headroom_is_the_lesser_of_what_the_user_and_the_queue_have_left() {
    let mut b = Bench::new(&[8, 8]);
    let start = |b: &mut Bench, user: &str, gb: i64| {
        let application = b.submit("b", user, 0);
        b.ask(application, 1, ask_for(gb));
        application
    };
    let headroom = |b: &Bench, application| {
        b.scheduler.headroom(application, DEFAULT_PARTITION).get(&Resource::Memory) / GB
    };
    b.queue("b", limited(80.0, 100.0, Some(1)));
    let (app0, first) = (start(&mut b, "user0", 4), b.grant_at(0).unwrap());
    assert_eq!(headroom(&b, app0), 9);
    let (app1, second) = (start(&mut b, "user1", 4), b.grant_at(0).unwrap());
    assert_eq!([app0, app1].map(|app| headroom(&b, app)), [8, 8]);

    [first, second].iter().for_each(|grant| b.scheduler.release(grant.charge));
    b.queue("b", limited(80.0, 50.0, Some(1)));
    let later = ["user0", "user1"].map(|user| start(&mut b, user, 2));
    b.serve::<2>();
    assert_eq!(later.map(|app| headroom(&b, app)), [5, 5]);
}
