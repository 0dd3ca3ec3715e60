use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn the_first_rule_to_match_places_an_application_that_names_no_queue() {
    let c = cluster(1);
    ["root.default", "root.data", "root.etl", "root.ann", "root.here", "root.jail"]
        .iter()
        .for_each(|queue| c.queue(queue, json!({})));
    c.configure(json!({"placementRules": [
        {"user": "mallory", "queue": "root.jail", "override": true},
        {"group": "d*", "queue": "root.{group}"},
        {"name": "etl-*", "queue": "root.etl"},
        {"user": "ann", "queue": "root.{user}"},
        {"namespace": c.namespace(), "queue": "here"},
    ]}));
    for (name, spec, queue) in [
        ("by-group", json!({"user": "ann", "groups": ["web", "data"]}), "root.data"),
        ("etl-1", json!({"user": "ann"}), "root.etl"),
        ("by-user", json!({"user": "ann"}), "root.ann"),
        ("by-namespace", json!({}), "root.here"),
        ("named", json!({"user": "ann", "queue": "etl"}), "root.etl"),
        ("overridden", json!({"user": "mallory", "queue": "etl"}), "root.jail"),
    ] {
        c.submit(name, spec);
        c.application(name, json!({"queue": queue, "phase": "Accepted"}));
    }
    c.kill_operator();
    c.edit(Kind::Config, "default", json!({"placementRules": []}));
    c.edit(Kind::Application, "by-user", json!({"priority": 1}));
    c.stays(|| c.application("by-user", json!({"queue": "root.ann", "priority": 1, "updateErrors": null})));
}

#[test]
fn a_child_is_made_from_its_parents_template_and_removed_when_idle() {
    let c = cluster(1);
    let template = json!({"maxCapacity": {"resources": {"cpu": "2"}}});
    c.queue("root.users", json!({"onDemand": {"template": template, "idleTimeout": "1s", "maxQueues": 1}}));
    c.configure(json!({"placementRules": [{"queue": "root.users.{user}"}]}));
    c.run_with("first", "root.default", plain(3), json!({"user": "ann"}));
    c.application("first", json!({"queue": "root.users.ann", "reason": "QueueLimit"}));
    c.run_with("second", "root.default", plain(1), json!({"user": "bob"}));
    c.application("second", json!({"reason": "QueueNotFound", "message": "~maxQueues of 1"}));
    c.edit(Kind::Application, "first", json!({"kill": true}));
    c.application("second", json!({"queue": "root.users.bob", "phase": "Running"}));
    assert!(c.get(Kind::Queue, "root.users.ann").is_null());
}

#[test]
fn no_queue_is_made_for_an_application_that_could_not_enter_it() {
    let c = cluster(1);
    c.queue("root.users", json!({"onDemand": {}, "access": {"users": ["ann"]}}));
    c.submit("job", json!({"queue": "root.users.bob", "user": "bob"}));
    c.stays(|| {
        c.application("job", json!({"reason": "AccessDenied"}));
        assert!(c.get(Kind::Queue, "root.users.bob").is_null());
    });
}

#[test]
fn a_profile_gives_a_container_its_size_once_it_exists() {
    let c = cluster(1);
    let template = pod(0).with(json!({"containers": [{"name": "main", "image": "busybox:1"}]}));
    c.run("job", "default", workers(3, template, json!({"profile": "large"})));
    c.application("job", json!({"reason": "ProfileNotFound"}));
    c.configure(json!({"profiles": [{"name": "large", "resources": {"cpu": "2", "memory": "1Gi"}}]}));
    c.settles("job", 2, "NoNodeFits");
    let resources = json!({"requests": {"cpu": "2", "memory": "1Gi"}, "limits": {"memory": "1Gi"}});
    assert_eq!(c.made("job", 2)[0]["spec"]["containers"][0]["resources"], resources);
}

#[test]
fn a_move_that_a_rule_overrides_is_refused_and_says_so() {
    let c = cluster(1);
    ["root.small", "root.big"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.configure(json!({"placementRules": [{"queue": "root.small", "override": true}]}));
    c.submit("job", json!({}));
    c.application("job", json!({"queue": "root.small"}));
    c.edit(Kind::Application, "job", json!({"queue": "big"}));
    c.stays(|| {
        c.application("job", json!({"queue": "root.small", "updateErrors": [{"reason": "PlacementRule"}]}))
    });
    c.edit(Kind::Application, "job", json!({"queue": "small"}));
    c.application("job", json!({"queue": "root.small", "updateErrors": null}));
}

#[test]
fn a_queue_that_makes_children_on_demand_says_why_it_is_no_leaf() {
    let c = cluster(1);
    c.queue("root.users", json!({"onDemand": {}}));
    c.submit("job", json!({"queue": "root.users"}));
    c.application("job", json!({"reason": "QueueNotFound", "message": "~makes leaves on demand"}));
}
