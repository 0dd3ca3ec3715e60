use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn a_fair_leaf_serves_whoever_holds_least() {
    let c = cluster(3);
    c.queue("root.a", json!({"ordering": "Fair"}));
    c.run_with("large", "a", workers(50, pod(2), json!({})), json!({"priority": 9}));
    ["small-1", "small-2"].iter().for_each(|name| c.run(name, "a", plain(50)));
    [("large", 2), ("small-1", 4), ("small-2", 4)]
        .iter()
        .for_each(|(name, running)| drop(c.settles(name, *running, "NoNodeFits")));
}

#[test]
fn a_priority_edited_upward_shows_and_takes_the_next_room() {
    let c = cluster(1);
    c.run_with("first", "default", plain(9), json!({"priority": 6}));
    c.run_with("second", "default", plain(9), json!({"priority": 5}));
    c.stays(|| {
        c.application("second", json!({"priority": 5, "reason": "NoNodeFits", "containers": {"running": 0}}))
    });
    c.edit(Kind::Application, "second", json!({"priority": 8}));
    c.application("second", json!({"priority": 8}));
    c.finish(&c.running("first", "index=0"), "0");
    c.running("second", "index=0");
}

#[test]
fn a_priority_defaults_to_the_queues_and_is_lowered_to_each_cap() {
    let c = cluster(1);
    c.configure(json!({"maxPriority": 10}));
    c.queue("root.a", json!({"applicationPriority": {"default": 3, "maximum": 5}}));
    c.queue("root.a.b", json!({}));
    c.queue("root.c", json!({}));
    for (name, queue, asked, given) in
        [("unset", "b", None, 3), ("queue-cap", "b", Some(6), 5), ("cluster-cap", "c", Some(15), 10)]
    {
        c.submit(name, json!({"queue": queue, "priority": asked}));
        c.application(name, json!({"priority": given}));
    }
}

#[test]
fn a_queue_with_priority_borrows_first_but_takes_nobodys_guarantee() {
    let c = cluster(3);
    c.queue("root.a", json!({"capacity": {"percent": 25}}));
    c.queue("root.b", json!({"capacity": {"percent": 25}, "priority": 1}));
    ["a", "b"].iter().for_each(|queue| c.run(queue, queue, plain(50)));
    c.stays(|| {
        c.settles("a", 3, "NoNodeFits");
        c.settles("b", 9, "NoNodeFits");
    });
}
