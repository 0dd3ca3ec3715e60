use bobbin::engine::Kind;

use super::setup::*;
use crate::support::*;

#[test]
fn c01_percentages_give_exact_shares_and_the_master_limit_is_rounded_up() {
    let c = tree_q(&[50]);
    ["a", "b"].iter().for_each(|queue| c.run(queue, queue, unmet()));
    queue_shows(&c, "a", json!({"guaranteed": gb(4.25), "maximum": gb(10), "masterLimit": gb(1)}));
    queue_shows(&c, "b", json!({"guaranteed": gb(40), "maximum": gb(49.5), "masterLimit": gb(5)}));
    queue_shows(&c, "c", json!({"guaranteed": gb(0.75), "maximum": gb(5)}));
}

#[test]
fn c02_amounts_percentages_and_weights_mix_among_siblings() {
    let c = yarn(&[32]);
    let both = |size: u32| json!({"memory": format!("{size}Gi"), "cpu": size.to_string()});
    let tree = [
        ("default", json!({"weight": 1}), 4),
        ("test-1", json!({"resources": both(16)}), 16),
        ("test-2", json!({"percent": 75}), 12),
        ("test-1.one", json!({"percent": 50}), 2),
        ("test-1.two", json!({"weight": 1}), 2),
        ("test-1.three", json!({"resources": both(12)}), 12),
    ];
    tree.iter()
        .for_each(|(name, capacity, _)| c.queue(&format!("root.{name}"), json!({"capacity": capacity})));
    tree.iter().for_each(|(name, _, due)| queue_shows(&c, name, json!({"guaranteed": both(*due)})));
}

fn making_queues_on_demand() -> Cluster {
    let c = yarn(&[1200]);
    ["root", "root.a"].iter().for_each(|queue| c.queue(queue, json!({"onDemand": {}})));
    ["root.a.a1", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c
}

#[test]
fn c03_each_queue_made_on_demand_takes_a_weight_of_one() {
    let c = making_queues_on_demand();
    let make = |name: &str, due: u32| {
        c.run(&name.replace('.', "-"), &format!("root.{name}"), unmet());
        queue_shows(&c, name, json!({"guaranteed": gb(due)}));
    };
    make("c-auto", 400);
    make("d-auto", 300);
    queue_shows(&c, "c-auto", json!({"guaranteed": gb(300)}));
    make("a.a2-auto", 150);
    c.queue("root.e-auto", json!({"onDemand": {}}));
    make("e-auto.e1-auto", 240);
    queue_shows(&c, "e-auto", json!({"guaranteed": gb(240)}));
    c.edit(Kind::Queue, "root.a", json!({"capacity": {"weight": 6}}));
    queue_shows(&c, "a", json!({"guaranteed": gb(720)}));
    let is_child = |queue: &&Value| text(&queue["metadata"]["name"]).matches('.').count() == 1;
    assert_eq!(c.list(Kind::Queue).iter().filter(is_child).count(), 5);
}

/// Hadoop lets its masters have all 1200 GB.
#[test]
fn c03_a_queue_made_on_demand_has_the_defaults_of_any_other() {
    let c = making_queues_on_demand();
    c.run("job", "root.c-auto", unmet());
    queue_shows(&c, "c-auto", json!({"masterLimit": gb(600)}));
    c.run("large", "root.c-auto", containers(3, 400));
    c.settles("large", 3, "");
}

/// Hadoop makes the first of these, and refuses the others.
#[test]
fn c03_queues_are_made_one_level_deep_and_never_under_a_leaf() {
    let c = making_queues_on_demand();
    for (name, queue) in [("two", "root.e.e1"), ("three", "root.a.a3.a4.a5"), ("under-leaf", "root.a.a1.x")] {
        c.submit(name, json!({"queue": queue}));
        c.application(name, json!({"phase": "Pending", "reason": "QueueNotFound"}));
    }
    pass_seconds(&c, 5);
    assert_eq!(c.list(Kind::Queue).len(), 4);
}

#[test]
fn c04_the_maximum_is_hard_in_every_dimension() {
    let c = tree_q(&[100]);
    c.edit(Kind::Queue, "root.b", json!({"userLimit": {"factor": 10}}));
    let one = |memory: &str| workers(1, requesting(json!({"memory": memory, "cpu": "10"})), json!({}));
    c.run("first", "b", one("90Gi"));
    c.settles("first", 1, "");
    c.run("second", "b", one("10Gi"));
    c.stays(|| {
        c.application("second", json!({"reason": "QueueLimit", "message": "~maximum of 99Gi memory"}))
    });
    c.runs_on("second", &[]);
}
