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
