use bobbin::engine::Reply;

use super::*;

/// The gang `wide` fills the cluster and takes 20 s to stop, and `long` waits for any room at all.
fn with_a_running_gang() -> Site {
    let mut s = Site::new(2);
    let template = pod(1).pretends("run-for", "1h").pretends("stop-for", "20s");
    s.submit("wide", of(workers(8, template, json!({"minCount": 8})), ""));
    s.submit("long", job(1, "9h", ""));
    s.until(10);
    s
}

fn pod_on(s: &Site, node: &str) -> Target {
    s.0.store.list(Kind::Pod).find(|(_, pod)| pod["spec"]["nodeName"] == node).unwrap().0.clone()
}

#[test]
fn a_gang_that_restarts_keeps_its_room_while_its_pods_stop() {
    let mut s = with_a_running_gang();
    s.0.store.remove(&pod_on(&s, "n1"));
    s.until(11).shows("wide", json!({"containers": {"running": 8}}));
    assert_eq!(s.starts(["long"]), [None]);
}

#[test]
fn a_gang_whose_pods_never_stop_keeps_the_rest_of_its_room_only_for_a_while() {
    let mut s = with_a_running_gang();
    let silence = json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}});
    s.0.store.execute(&Site::target(Kind::Node, "n2"), &Verb::MergePatch(silence));
    s.0.store.remove(&pod_on(&s, "n1"));
    assert_eq!(s.until(12).starts(["long"]), [Some(11)]);
}

/// The master of `first` needs the whole node, which it is to have in minute 60. `long` waits behind it.
fn with_a_waiting_master() -> Site {
    let mut s = Site::new(1);
    s.create(Kind::Config, "default", json!({"autoscalerPods": 0}));
    s.submit("running", job(4, "1h", "1h"));
    s.submit("first", json!({"timeLimit": "1h", "master": {"template": pod(4).pretends("run-for", "1h")}}));
    s.submit("long", job(1, "9h", "9h"));
    s.until(50).shows("first", json!({"expectedStartBasis": "Bound"}));
    s
}

#[test]
fn a_master_that_is_lost_keeps_its_room_for_its_next_attempt() {
    let mut s = with_a_waiting_master();
    let master = Site::target(Kind::Pod, s.until(61).status("first")["attempts"][0]["pod"].as_str().unwrap());
    s.0.store.remove(&master);
    s.until(62).shows("first", json!({"phase": "Running", "attempts": [{"number": 1}, {"number": 2}]}));
    assert_eq!(s.starts(["long"]), [None]);
}

#[test]
fn a_master_keeps_its_room_while_the_api_server_does_not_answer_its_creates() {
    let mut s = with_a_waiting_master();
    s.0.store.admission = Some(|verb| matches!(verb, Verb::Create(_)).then(|| Reply::Unknown("lost".into())));
    s.until(60).wait(40).0.store.admission = None;
    assert_eq!(s.until(62).starts(["first", "long"]), [Some(60), None]);
}

/// A gang of 4 whose first run fails after a minute, and whose last member then takes this long to stop.
fn failing_once(stops_in: &str) -> Template {
    let template = pod(1).pretends("run-for", "index=0,try=0:1m 1h").pretends("exit", "index=0,try=0:1 0");
    template
        .pretends("stop-for", &format!("index=3:{stops_in} 0s"))
        .with(json!({"terminationGracePeriodSeconds": 300}))
}

fn gang_of(template: Template) -> Value {
    workers(4, template, json!({"minCount": 4, "retries": 3}))
}

#[test]
fn the_time_that_a_restart_takes_counts_against_the_limit_so_a_bound_on_it_holds() {
    let mut s = Site::new(1);
    s.submit("restarts", of(gang_of(failing_once("4m")), "20m"));
    s.submit("first", job(4, "1h", "1h"));
    assert_eq!(s.until(25).starts(["first"]), [Some(24)]);
}

#[test]
fn room_is_not_kept_for_a_retry_that_would_break_a_bound() {
    let mut s = Site::new(1);
    s.submit("retries", of(gang_of(pod(1).with(json!({"activeDeadlineSeconds": 600}))), ""));
    s.submit("first", job(4, "1h", "1h"));
    assert_eq!(s.until(11).starts(["first"]), [Some(10)]);
}

#[test]
fn a_master_that_fails_keeps_the_room_of_its_gang_however_slowly_that_stops() {
    for is_one_gang in [false, true] {
        let mut s = Site::new(2);
        let master = pod(4).pretends("run-for", "attempt=1:2m 1h").pretends("exit", "attempt=1:1 0");
        let spec = json!({"gang": is_one_gang, "master": {"template": master}});
        s.submit("retries", merged(of(gang_of(failing_once("4m").pretends("run-for", "1h")), ""), spec));
        s.submit("long", job(1, "9h", ""));
        s.until(4).shows("retries", json!({"reason": "AwaitingTermination"}));
        s.until(7).shows("retries", json!({"containers": {"running": 4}}));
        assert_eq!(s.starts(["long"]), [None]);
    }
}

#[test]
fn borrowed_room_is_not_kept_from_a_queue_below_its_guarantee() {
    let mut s = Site::new(1);
    ["root.a", "root.b"].iter().for_each(|queue| s.create(Kind::Queue, queue, json!({})));
    s.submit("restarts", with(of(gang_of(failing_once("4m")), ""), "queue", "a"));
    s.until(2).submit("owed", with(job(2, "1h", ""), "queue", "b"));
    assert_eq!(s.until(3).starts(["owed"]), [Some(2)]);
}

#[test]
fn a_gang_that_may_run_nothing_keeps_no_room() {
    let mut s = Site::new(1);
    s.submit("paused", of(gang_of(failing_once("4m")), ""));
    s.submit("next", job(1, "1h", ""));
    s.until(2).edit(
        Kind::Application,
        "paused",
        of(merged(gang_of(failing_once("4m")), json!({"maxRunning": 0})), ""),
    );
    assert_eq!(s.until(3).starts(["next"]), [Some(2)]);
}

#[test]
fn a_slow_stop_uses_up_only_ten_minutes_of_a_time_limit() {
    let mut s = Site::new(1);
    let template = failing_once("50m").with(json!({"terminationGracePeriodSeconds": 3600}));
    s.submit("slow", of(gang_of(template), "30m"));
    s.until(40).shows("slow", json!({"reason": "AwaitingTermination", "runTime": "~11m"}));
}
