//! Priorities, lifetimes, queue states and placement rules.

use bobbin::engine::Kind;

use super::setup::*;
use crate::support::*;

#[test]
fn c20_a_priority_is_editable_up_to_the_clusters_maximum() {
    let c = yarn(&[16]);
    c.edit(Kind::Config, "default", json!({"maxPriority": 10}));
    c.submit("high", json!({"priority": 15}));
    c.application("high", json!({"priority": 10}));
    c.submit("edited", json!({}));
    for (asked, given) in [(5, 5), (8, 8), (5, 5), (15, 10)] {
        c.edit(Kind::Application, "edited", json!({"priority": asked}));
        c.application("edited", json!({"priority": given}));
    }
}

/// Hadoop refuses 6 in a.
#[test]
fn c20_a_priority_above_a_queues_cap_is_lowered() {
    let c = yarn(&[16]);
    c.edit(Kind::Config, "default", json!({"maxPriority": 10}));
    c.queue("root.a", json!({"applicationPriority": {"maximum": 5, "default": 3}}));
    c.queue("root.b", json!({"applicationPriority": {"maximum": 11, "default": 10}}));
    let table = [("a", Some(5), 5), ("a", None, 3), ("b", Some(11), 10), ("a", Some(6), 5)];
    for (number, (queue, asked, given)) in table.into_iter().enumerate() {
        c.submit(&format!("job-{number}"), json!({"queue": queue, "priority": asked}));
        c.application(&format!("job-{number}"), json!({"phase": "Accepted", "priority": given}));
    }
}

#[test]
fn c21_each_application_is_killed_at_its_own_or_its_queues_lifetime() {
    let c = yarn(&[16]);
    c.queue("root.default", json!({"applicationLifetime": {"maximum": "30s", "default": "15s"}}));
    let lifetimes = [("app1", Some("10s")), ("app2", Some("20s")), ("app3", None), ("app4", Some("40s"))];
    for (name, lifetime) in lifetimes {
        c.submit(name, json!({"lifetime": lifetime, "master": {"template": sized(1)}}));
    }
    let killed_after = |seconds: u64| {
        pass_seconds(&c, seconds);
        lifetimes.map(|(name, _)| c.get(Kind::Application, name)["status"]["phase"] == "Killed")
    };
    assert_eq!(killed_after(9), [false; 4]);
    assert_eq!(killed_after(2), [true, false, false, false]);
    c.edit(Kind::Application, "app2", json!({"lifetime": "51s"}));
    assert_eq!(killed_after(3), [true, false, false, false]);
    assert_eq!(killed_after(2), [true, false, true, false]);
    assert_eq!(killed_after(13), [true, false, true, false]);
    assert_eq!(killed_after(2), [true; 4]);
}

/// Hadoop refuses the edit that sets q3 running.
#[test]
fn c22_a_stopped_parent_drains_and_keeps_its_children_stopped() {
    let c = yarn(&[16]);
    let queues = ["root.q1", "root.q1.q2", "root.q1.q3"];
    queues.iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("job", "q2", containers(1, 1));
    let pod = c.running("job", "index=0");
    let states = || {
        pass_seconds(&c, 3);
        queues.map(|queue| text(&c.get(Kind::Queue, queue)["status"]["state"]))
    };
    c.edit(Kind::Queue, "root.q1.q2", json!({"state": "Stopped"}));
    assert_eq!(states(), ["Running", "Draining", "Running"]);
    c.edit(Kind::Queue, "root.q1", json!({"state": "Stopped"}));
    assert_eq!(states(), ["Draining", "Draining", "Stopped"]);
    c.edit(Kind::Queue, "root.q1.q3", json!({"state": "Running"}));
    assert_eq!(states(), ["Draining", "Draining", "Stopped"]);
    c.finish(&pod, "0");
    assert_eq!(states(), ["Stopped"; 3]);
}

/// Hadoop sends bob, charlie and dave to root.default.
#[test]
fn c23_the_first_rule_to_match_decides_and_waits_if_its_queue_is_missing() {
    let c = yarn(&[16]);
    for name in ["default", "unman", "ambiguous", "ambiguous.deep"] {
        c.queue(&format!("root.{name}"), json!({}));
    }
    for name in ["man", "ambiguous.managed", "ambiguous.deep.managed"] {
        c.queue(&format!("root.{name}"), json!({"onDemand": {}}));
    }
    let rules = [
        ("alice", "root.ambiguous.managed.{user}"),
        ("bob", "managed.{user}"),
        ("charlie", "root.unman.charlie"),
        ("dave", "non-existent.{user}"),
        ("*", "root.man.{user}"),
    ];
    let rules = rules.map(|(user, queue)| json!({"user": user, "queue": queue, "override": true}));
    c.edit(Kind::Config, "default", json!({"placementRules": rules}));
    ["alice", "bob", "charlie", "dave", "emily"]
        .iter()
        .for_each(|user| c.submit(user, json!({"user": user})));
    c.application("alice", json!({"phase": "Accepted", "queue": "root.ambiguous.managed.alice"}));
    c.application("emily", json!({"phase": "Accepted", "queue": "root.man.emily"}));
    for user in ["bob", "charlie", "dave"] {
        c.application(user, json!({"phase": "Pending", "reason": "QueueNotFound"}));
    }
    c.queue("root.unman.charlie", json!({}));
    c.application("charlie", json!({"phase": "Accepted", "queue": "root.unman.charlie"}));
}
