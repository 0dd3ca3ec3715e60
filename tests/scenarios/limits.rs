use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn masters_cannot_take_the_room_that_their_workers_need() {
    let c = cluster(1);
    c.occupy("n1", 1);
    ["first", "second"].iter().for_each(|name| {
        c.submit(name, json!({"master": {"template": pod(1)}, "asks": [workers(1, pod(2), json!({}))]}))
    });
    c.stays(|| {
        c.application("second", json!({"reason": "MasterLimit", "message": "~at their limit of 1500m cpu"}))
    });
    c.running("first", "role=worker");
    c.finish(&c.running("first", "role=master"), "0");
    c.running("second", "role=worker");
}

#[test]
fn one_master_is_always_let_in() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxMasterPercent": 0}));
    ["first", "second"]
        .iter()
        .for_each(|name| c.submit(name, json!({"queue": "a", "master": {"template": pod(1)}})));
    c.stays(|| {
        c.application("second", json!({"reason": "MasterLimit"}));
        c.running("first", "role=master");
    });
}

#[test]
fn the_master_limit_grows_as_other_queues_make_way() {
    let c = cluster(1);
    c.queue("root.a", json!({"capacity": {"percent": 25}}));
    c.queue("root.b", json!({}));
    c.run("other", "b", plain(2));
    c.settles("other", 2, "");
    let spec = json!({"queue": "a", "master": {"template": pod(1)}});
    c.submit("first", spec.clone());
    c.running("first", "role=master");
    c.submit("second", spec);
    c.application("second", json!({"reason": "MasterLimit"}));
    c.delete(Kind::Application, "other");
    c.running("second", "role=master");
}

#[test]
fn one_application_more_than_max_applications_fails_at_once() {
    let c = cluster(1);
    c.queue("root.team", json!({"maxApplications": 2}));
    ["root.team.a", "root.team.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    [("job-1", "a"), ("job-2", "b"), ("job-3", "a")]
        .iter()
        .for_each(|(name, queue)| c.run(name, queue, plain(1)));
    c.application("job-3", json!({"phase": "Failed", "reason": "QueueFull", "message": "root.team already has its maxApplications of 2."}));
    c.finish(&c.running("job-1", "index=0"), "0");
    c.application("job-1", json!({"phase": "Succeeded"}));
    c.run("job-4", "a", plain(1));
    c.running("job-4", "index=0");
}

#[test]
fn past_max_running_applications_they_wait_and_enter_by_priority_even_after_a_restart() {
    let c = cluster(1);
    c.queue("root.a", json!({"maxRunningApplications": 1}));
    [("job-1", 0), ("job-2", 0), ("job-3", 5)]
        .iter()
        .for_each(|(name, priority)| c.run_with(name, "a", plain(1), json!({"priority": priority})));
    c.stays(|| {
        ["job-2", "job-3"].iter().for_each(|name| {
            drop(c.application(name, json!({"phase": "Pending", "reason": "MaxRunningApplications"})))
        })
    });
    let first = c.running("job-1", "index=0");
    c.kill_operator();
    c.finish(&first, "0");
    c.finish(&c.running("job-3", "index=0"), "0");
    c.running("job-2", "index=0");
}

#[test]
fn a_move_takes_what_runs_with_it_and_waits_for_a_seat() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.queue("root.b", json!({"maxRunningApplications": 1}));
    c.run("mover", "a", plain(2));
    c.run("sitter", "b", plain(1));
    ["mover", "sitter"].iter().for_each(|name| drop(c.running(name, "index=0")));
    c.edit(Kind::Application, "mover", json!({"queue": "b"}));
    c.stays(|| {
        c.application(
            "mover",
            json!({"queue": "root.a", "updateErrors": [{"reason": "MaxRunningApplications"}]}),
        )
    });
    c.delete(Kind::Application, "sitter");
    c.application("mover", json!({"queue": "root.b", "updateErrors": null}));
    c.status(Kind::Queue, "root.b", json!({"partitions": [{"used": {"cpu": "2"}}]}));
}

#[test]
fn an_application_is_killed_at_the_end_of_its_lifetime_even_if_it_only_waited() {
    let c = cluster(1);
    c.queue("root.a", json!({"applicationLifetime": {"maximum": "2s"}}));
    c.queue("root.a.b", json!({}));
    c.queue("root.c", json!({"applicationLifetime": {"default": "2s"}}));
    c.run_with("cut-short", "b", plain(1), json!({"lifetime": "1h"}));
    c.run("waiting", "c", workers(1, pod(9), json!({})));
    c.run_with("edited", "c", plain(1), json!({"lifetime": "1h"}));
    let killed = json!({"phase": "Killed", "reason": "LifetimeExceeded"});
    ["cut-short", "waiting"].iter().for_each(|name| drop(c.application(name, killed.clone())));
    c.stays(|| c.application("edited", json!({"phase": "Running"})));
    c.edit(Kind::Application, "edited", json!({"lifetime": "1s"}));
    c.application("edited", killed);
    c.has_none(Kind::Pod);
}

#[test]
fn an_attempt_can_be_failed_on_request_and_that_blacklists_nothing() {
    let c = cluster(5);
    c.submit("job", json!({"master": {"template": pod(1)}}));
    c.running("job", "role=master");
    c.edit(Kind::Application, "job", json!({"master": {"failAttempt": 1}}));
    c.application("job", json!({"phase": "Running", "failedAttempts": 1, "blacklistedNodes": null, "attempts": [{"exitStatus": -1000}, {}]}));
}

#[test]
fn failures_older_than_the_window_stop_counting() {
    let c = cluster(1);
    let master = |window| json!({"master": {"template": pod(1).pretends("run-for", "2s").pretends("exit", "attempt=3:0 1"), "failureWindow": window}});
    c.submit("forgiven", master("1s"));
    c.submit("remembered", master("1h"));
    c.application("forgiven", json!({"phase": "Succeeded", "failedAttempts": 1}));
    c.application("remembered", json!({"phase": "Failed", "failedAttempts": 2}));
}

#[test]
fn a_suspended_application_stays_where_it_is_until_a_full_queue_has_room_for_it() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.queue("root.b", json!({"maxApplications": 0}));
    c.run_with("job", "a", plain(1), json!({"suspend": true}));
    c.application("job", json!({"queue": "root.a", "reason": "Suspended"}));
    c.edit(Kind::Application, "job", json!({"queue": "b"}));
    c.application(
        "job",
        json!({"queue": "root.a", "reason": "Suspended", "updateErrors": [{"reason": "QueueFull"}]}),
    );
    c.kill_operator();
    c.edit(Kind::Application, "job", json!({"suspend": false}));
    c.stays(|| c.application("job", json!({"queue": "root.a", "phase": "Running"})));
    c.edit(Kind::Queue, "root.b", json!({"maxApplications": 1}));
    c.application("job", json!({"queue": "root.b", "updateErrors": null}));
}

#[test]
fn a_move_that_would_end_an_applications_lifetime_at_once_is_refused() {
    let c = cluster(1);
    c.queue("root.a", json!({}));
    c.queue("root.b", json!({"applicationLifetime": {"maximum": "1s"}}));
    c.run("job", "a", plain(1));
    c.run("clock", "b", plain(1));
    c.application("clock", json!({"phase": "Killed"}));
    c.edit(Kind::Application, "job", json!({"queue": "b"}));
    c.stays(|| {
        c.application(
            "job",
            json!({"queue": "root.a", "phase": "Running", "updateErrors": [{"reason": "LifetimeExceeded"}]}),
        )
    });
}
