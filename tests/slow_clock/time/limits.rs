use super::*;

fn forever(count: u32, limit: &str) -> Value {
    job(count, "99d", limit)
}

fn end(s: &Site, application: &str) -> Option<i64> {
    s.shows(application, json!({"phase": "Failed", "reason": "TimeLimit"}));
    minute(&s.status(application)["finishedAt"])
}

#[test]
fn a_time_limit_counts_neither_waiting_nor_suspension() {
    let mut s = Site::new(1);
    s.submit("first", job(4, "30m", ""));
    s.submit("job", forever(4, "1h"));
    s.until(50).edit(Kind::Application, "job", json!({"suspend": true}));
    s.until(200).edit(Kind::Application, "job", json!({"suspend": false}));
    assert_eq!((end(s.until(300), "job"), s.starts(["job"])), (Some(240), [Some(30)]));
    assert!(s.0.store.list(Kind::Pod).all(|(_, pod)| !bobbin::simulator::is_live(pod)));
}

#[test]
fn the_clock_outlasts_a_restart_and_stops_for_what_ended_while_nobody_led() {
    let mut s = Site::new(1);
    s.submit("job", of(workers(3, pod(4).pretends("run-for", "25m"), json!({})), "1h"));
    s.until(10).restart(5);
    s.until(40).restart(60);
    assert_eq!(end(s.until(200), "job"), Some(110));
}

#[test]
fn a_gang_that_is_preempted_whole_starts_afresh() {
    let mut s = Site::new(2);
    ["root.a", "root.b"]
        .iter()
        .for_each(|queue| s.create(Kind::Queue, queue, json!({"preemption": {"oversized": "Take"}})));
    s.submit("gang", with(job(8, "50m", "1h"), "queue", "a"));
    s.until(40).submit("owed", with(job(4, "10m", ""), "queue", "b"));
    s.until(120).shows("gang", json!({"phase": "Succeeded", "runTime": "~50m"}));
    assert_eq!(s.starts(["gang", "owed"]), [Some(0), Some(40)]);
}

#[test]
fn a_queue_gives_a_default_and_a_maximum_and_a_limit_can_be_edited() {
    let mut s = Site::new(2);
    s.create(Kind::Queue, "root.a", json!({"applicationTimeLimit": {"default": "10m", "maximum": "1h"}}));
    s.create(Kind::Queue, "root.a.leaf", json!({}));
    for (name, limit) in [("unset", ""), ("greedy", "9h"), ("raised", "20m"), ("lowered", "1h")] {
        s.submit(name, with(forever(1, limit), "queue", "leaf"));
    }
    s.until(15).edit(Kind::Application, "raised", json!({"timeLimit": "40m"}));
    s.edit(Kind::Application, "lowered", json!({"timeLimit": "5m"}));
    s.until(70).shows("greedy", json!({"timeLimit": "1h"}));
    assert_eq!(
        ["unset", "greedy", "raised", "lowered"].map(|name| end(&s, name)),
        [10, 60, 40, 15].map(Some)
    );
}

#[test]
fn a_move_that_would_put_an_application_past_its_limit_is_refused() {
    let mut s = Site::new(1);
    s.create(Kind::Queue, "root.a", json!({}));
    s.create(Kind::Queue, "root.brief", json!({"applicationTimeLimit": {"maximum": "10m"}}));
    s.submit("job", with(forever(1, ""), "queue", "a"));
    s.until(20).edit(Kind::Application, "job", json!({"queue": "brief"}));
    s.until(21).shows(
        "job",
        json!({"phase": "Running", "queue": "root.a", "updateErrors": [{"reason": "TimeLimit"}]}),
    );
}

#[test]
fn containers_have_notice_of_a_limit_and_lose_it_when_that_is_raised() {
    let mut s = Site::new(1);
    s.create(Kind::Queue, "root.a", json!({"preemption": {"notice": "5m"}}));
    s.submit("job", with(forever(1, "20m"), "queue", "a"));
    let notices = |s: &mut Site| {
        let (_, pod) = s.0.store.list(Kind::Pod).next().unwrap();
        let of_ask = &s.get(Kind::Ask, "job-w")["status"]["preemptionNotices"][0]["preemptAt"];
        [minute(&pod["metadata"]["annotations"]["bobbin.dev/preempt-at"]), minute(of_ask)]
    };
    assert_eq!(notices(s.until(15)), [None; 2]);
    assert_eq!(notices(s.until(16)), [Some(20); 2]);
    s.restart(1);
    assert_eq!(notices(s.until(18)), [Some(20); 2]);
    s.edit(Kind::Application, "job", json!({"timeLimit": "1h"}));
    assert_eq!(notices(s.until(19)), [None; 2]);
}

#[test]
fn an_asks_limit_stops_only_its_own_containers_and_fails_an_application_without_a_master() {
    let mut s = Site::new(1);
    let other = workers(1, pod(1).pretends("run-for", "30m"), json!({"name": "other"}));
    s.submit(
        "job",
        json!({"asks": [workers(9, pod(1), json!({"timeLimit": "10m", "maxRunning": 2})), other]}),
    );
    s.until(11).restart(1);
    s.shows("job", json!({"phase": "Running", "containers": {"running": 1, "pending": 0}}));
    assert_eq!(s.get(Kind::Ask, "job-w")["status"]["reason"], "TimeLimit");
    assert_eq!(end(s.until(40), "job"), Some(30));
}

#[test]
fn plain_pods_are_stopped_at_their_limit_even_across_a_restart() {
    let mut s = Site::new(1);
    let limited = || pod(1).annotated("bobbin.dev/time-limit", "10m");
    s.pod("lone", limited());
    s.pod("member", limited().in_group("group"));
    s.until(5).restart(2);
    assert_eq!(["lone", "member"].map(|pod| s.wait(60).is_placed(pod)), [true; 2]);
    assert_eq!((end(s.until(11), "group"), s.0.store.list(Kind::Pod).count()), (Some(10), 0));
}
