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

/// Each job is a name, a spec and the status that it comes to.
fn lands(c: &Cluster, jobs: &[(&str, Value, Value)]) {
    // A rule decides once, so the operator must have seen the queues and the rules first.
    for (kind, object) in [Kind::Queue, Kind::Config]
        .into_iter()
        .flat_map(|kind| c.list(kind).into_iter().map(move |object| (kind, object)))
    {
        c.status(
            kind,
            &text(&object["metadata"]["name"]),
            json!({"observedGeneration": object["metadata"]["generation"]}),
        );
    }
    for (name, spec, status) in jobs {
        c.submit(name, spec.clone());
        c.application(name, status.clone());
    }
}

fn accepted_in(queue: &str) -> Value {
    json!({"queue": queue, "phase": "Accepted"})
}

fn rejected(why: &str) -> Value {
    json!({"phase": "Failed", "reason": "PlacementRejected", "message": format!("~{why}")})
}

#[test]
fn a_rule_whose_queue_is_missing_or_closed_waits_falls_through_or_rejects() {
    let c = cluster(1);
    ["root.ml", "root.rest"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.queue("root.ops", json!({"access": {}}));
    c.configure(json!({"placementRules": [
        {"user": "waits", "queue": "root.{group}"},
        {"user": "strict", "queue": "root.{group}", "else": "Reject"},
        {"user": "hadoop", "queue": "root.{group}", "else": "Next", "elseWhen": ["Missing"]},
        {"queue": "root.{group}", "else": "Next"},
        {"queue": "root.rest"},
    ]}));
    lands(
        &c,
        &[
            ("found", json!({"groups": ["ml"]}), accepted_in("root.ml")),
            ("missing", json!({"groups": ["web"]}), accepted_in("root.rest")),
            ("closed", json!({"groups": ["ops"]}), accepted_in("root.rest")),
            ("groupless", json!({}), accepted_in("root.rest")),
            ("waits", json!({"user": "waits", "groups": ["web"]}), json!({"reason": "QueueNotFound"})),
            (
                "strict",
                json!({"user": "strict", "groups": ["web"]}),
                rejected("root.web, which does not exist"),
            ),
            ("hadoop", json!({"user": "hadoop", "groups": ["ops"]}), json!({"reason": "AccessDenied"})),
        ],
    );
}

#[test]
fn a_rule_that_rejects_fails_newcomers_and_stops_nothing_that_runs() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.run_with("early", "root.a", plain(1), json!({"groups": ["visitors"]}));
    c.application("early", json!({"phase": "Running"}));
    c.configure(json!({"placementRules": [{"group": "visitors", "reject": true, "override": true}]}));
    lands(
        &c,
        &[("late", json!({"queue": "a", "groups": ["visitors"]}), rejected("placementRules[0] rejects"))],
    );
    c.kill_operator();
    c.edit(Kind::Application, "early", json!({"queue": "root.b"}));
    c.stays(|| {
        c.application(
            "early",
            json!({"phase": "Running", "queue": "root.a", "updateErrors": [{"reason": "PlacementRule"}]}),
        )
    });
}

#[test]
fn a_rule_may_take_the_named_queue_or_a_secondary_group_and_need_not_create() {
    let c = cluster(1);
    c.queue("root.etl", json!({}));
    c.queue("root.users", json!({"onDemand": {}}));
    c.configure(json!({"placementRules": [
        {"user": "guest", "queue": "root.users.{user}", "create": false},
        {"queue": "{specified}", "create": false, "else": "Next", "override": true},
        {"queue": "root.{secondaryGroup}", "else": "Next", "override": true},
        {"queue": "root.users.{user}", "override": true},
    ]}));
    lands(
        &c,
        &[
            ("named", json!({"user": "ann", "queue": "etl"}), accepted_in("root.etl")),
            ("unmade", json!({"user": "ann", "queue": "root.users.new"}), accepted_in("root.users.ann")),
            ("secondary", json!({"groups": ["staff", "web", "etl"]}), accepted_in("root.etl")),
            ("primary", json!({"user": "bob", "groups": ["etl"]}), accepted_in("root.users.bob")),
            (
                "guest",
                json!({"user": "guest"}),
                json!({"reason": "QueueNotFound", "message": "~makes no queue"}),
            ),
        ],
    );
    assert!(["root.users.new", "root.users.guest"].iter().all(|queue| c.get(Kind::Queue, queue).is_null()));
    c.edit(Kind::Application, "primary", json!({"queue": "etl"}));
    c.application("primary", json!({"queue": "root.etl", "updateErrors": null}));
}

#[test]
fn queues_are_made_two_levels_deep_and_both_are_removed_when_idle() {
    let c = cluster(1);
    let on_demand = json!({"depth": 2, "idleTimeout": "1s", "parentTemplate": {"priority": 1}, "nestedTemplate": {"priority": 2}});
    c.queue("root.teams", json!({"onDemand": on_demand}));
    c.run("job", "root.teams.ml.ann", plain(1));
    c.application("job", json!({"queue": "root.teams.ml.ann", "phase": "Running"}));
    assert_eq!(
        ["root.teams.ml", "root.teams.ml.ann"]
            .map(|queue| c.get(Kind::Queue, queue)["spec"]["priority"].clone()),
        [1, 2]
    );
    lands(&c, &[("deep", json!({"queue": "root.teams.ml.a.b"}), json!({"reason": "QueueNotFound"}))]);
    c.edit(Kind::Application, "job", json!({"kill": true}));
    c.until("no root.teams.ml", || c.get(Kind::Queue, "root.teams.ml"), Value::is_null);
    assert!(c.get(Kind::Queue, "root.teams.ml.ann").is_null());
}

#[test]
fn an_alias_works_for_applications_pods_and_rules_and_its_removal_moves_nothing() {
    let c = cluster(1);
    c.queue("root.risk", json!({"aliases": ["root.Risk_Models", "root.Legacy"]}));
    c.queue("root.teams", json!({"aliases": ["root.Old_Teams"], "onDemand": {}}));
    c.configure(json!({"placementRules": [{"queue": "root.{group}"}]}));
    lands(
        &c,
        &[
            ("whole", json!({"queue": "root.Risk_Models"}), accepted_in("root.risk")),
            (
                "mistyped",
                json!({"queue": "root.Risk_Model"}),
                json!({"message": "There is no queue root.Risk_Model."}),
            ),
            ("last-part", json!({"queue": "Risk_Models"}), accepted_in("root.risk")),
            ("by-rule", json!({"groups": ["Risk_Models"]}), accepted_in("root.risk")),
            ("below", json!({"queue": "root.Old_Teams.ann"}), accepted_in("root.teams.ann")),
        ],
    );
    for (name, alias) in [("underscore", "root.Risk_Models"), ("capital", "root.Legacy")] {
        c.pod(name, pod(1).in_group(name).in_queue(alias));
        c.application(name, json!({"queue": "root.risk", "phase": "Running"}));
    }
    c.edit(Kind::Queue, "root.risk", json!({"aliases": null}));
    c.kill_operator();
    c.stays(|| c.application("whole", json!({"queue": "root.risk", "updateErrors": null})));
}

#[test]
fn an_alias_that_two_queues_claim_leads_to_neither() {
    let c = cluster(1);
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({"aliases": ["root.Old"]})));
    lands(&c, &[("job", json!({"queue": "root.Old"}), json!({"message": "~could be root.a or root.b"}))]);
}

#[test]
fn a_lone_pod_stays_in_its_queue_over_a_restart_though_the_rules_would_now_choose_another() {
    let c = cluster(1);
    ["root.ml", "root.rest"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.configure(json!({"placementRules": [{"queue": "root.ml", "else": "Next"}, {"queue": "root.rest"}]}));
    lands(&c, &[]);
    c.pod("lone", pod(1));
    c.node_of("lone");
    c.edit(Kind::Queue, "root.ml", json!({"state": "Stopped"}));
    c.kill_operator();
    lands(&c, &[("later", json!({}), accepted_in("root.rest"))]);
    c.stays(|| c.status(Kind::Queue, "root.ml", json!({"partitions": [{"used": {"cpu": "1"}}]})));
}
