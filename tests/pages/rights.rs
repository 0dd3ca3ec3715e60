//! A user of one namespace is given right figures, or is told that they are hidden.

use super::*;
use crate::edge::cli::as_user;
use crate::edge::identity::with_users;

#[test]
#[ignore = "needs Chromium: make outside"]
fn holders_in_another_partition_are_not_named_to_a_user_who_cannot_tell_partitions_apart() {
    let c = with_users(1);
    c.partition("fast", 1);
    c.queue("root.a", json!({"partitions": [{"name": "fast"}], "defaultPartition": "fast"}));
    c.run("elsewhere", "default", plain(1));
    c.made("elsewhere", 1);
    c.run("late", "a", workers(1, pod(9), json!({})));
    c.settles("late", 0, "NoNodeFits");
    let (_server, browser) = open_with(&c, &as_user("ann"), "applications/NS/late");
    browser.shows(&c, &["Held by Hidden", "Queue Hidden", "in its queue's partition"]);
    let printed = says(&c, &format!("{} why late", as_user("ann")), &["Held by: Hidden"]);
    for text in [browser.text(), printed, says(&c, "why late", &["in partition fast"])] {
        assert!(!text.contains("elsewhere") && !text.contains("partition default"), "{text}");
    }
    browser.go("schedule");
    browser.shows(&c, &["A schedule is hidden"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn a_user_of_one_namespace_sees_their_own_bookings_and_no_total() {
    let c = with_users(1);
    c.queue("root.a", json!({"reservable": true}));
    c.reserve("night", exactly(2, c.now() + 3600, 3600), json!({"phase": "Accepted"}));
    let (_server, browser) = open_with(&c, &as_user("ann"), "reservations");
    browser.shows(&c, &["/night", "The queue's total is hidden"]);
    assert!(!browser.text().contains("out of"));
    assert_eq!(browser.images().len(), 1);
}
