//! What is kept of each application.

use bobbin::engine::{Key, Kind};
use bobbin::history::{Batch, DAY, Dimension, Filter, Level, LevelTracker};

use super::bench::*;

pub fn a_deleted_application_keeps_its_attempts_waits_moves_and_failed_containers(mut b: Bench) {
    let master =
        json!({"template": lasting(100).pretends("exit", "1"), "maxAttempts": 12, "keepContainers": true});
    let ask = workers(2, lasting(10).pretends("exit", "index=1:3"), json!({}));
    b.create(
        Kind::Application,
        "job",
        json!({"queue": "a", "suspend": true, "master": master, "asks": [ask]}),
    );
    b.pass(3 * HOUR);
    b.edit(Kind::Application, "job", json!({"spec": {"suspend": false}}));
    b.pass(50);
    b.edit(Kind::Application, "job", json!({"spec": {"queue": "b"}}));
    b.pass(HOUR);
    b.delete("job");
    b.pass(60);
    let expected = json!({
        "phase": "Failed", "incomplete": false, "deletedAt": "2030-01-01T04:00:50Z", "queue": "root.b",
        "attempts": (1..=12).map(|number| json!({"number": number, "exitStatus": 1})).collect::<Value>(),
        "waited": {"Suspended": 3 * HOUR}, "waits": [{"reason": "Suspended", "since": "2030-01-01T00:00:00Z", "seconds": 3 * HOUR}],
        "moves": [{"at": "2030-01-01T03:00:50Z", "from": "root.a", "to": "root.b"}],
        "failedContainers": [{"container": "job-w/1", "exitStatus": 3}], "resourceSeconds": {"cpu": 1220},
    });
    has(&b.record("job"), expected);
}

pub fn a_lone_pod_is_recorded_in_the_queue_that_it_was_granted_in(mut b: Bench) {
    b.pass(10);
    for name in ["first", "second", "third"] {
        b.add_pod(name, lasting(100).needs("cpu", 4), json!({"labels": {"bobbin.dev/queue": "b"}}));
    }
    b.pass(HOUR);
    has(
        &b.record("third"),
        json!({"isPod": true, "phase": "Succeeded", "queue": "root.b", "waited": {"Unschedulable": 100}, "moves": null}),
    );
    assert_eq!(b.cpu_seconds(0..HOUR), [1200]);
}

pub fn a_pod_that_is_relabelled_into_or_out_of_a_group_is_charged_once(mut b: Bench) {
    let in_group = |name: Value| json!({"labels": {"bobbin.dev/queue": "a", "bobbin.dev/application": name}});
    b.pass(10);
    b.add_pod("stays", lasting(1000), in_group("job".into()));
    b.add_pod("leaves", lasting(100), in_group("job".into()));
    b.add_pod("joins", lasting(300), in_group(Value::Null));
    b.pass(50);
    b.edit(Kind::Pod, "leaves", json!({"metadata": in_group(Value::Null)}));
    b.edit(Kind::Pod, "joins", json!({"metadata": in_group("job".into())}));
    b.pass(100);
    b.simulation.kill_operator();
    b.simulation.start_operator();
    b.pass(HOUR);
    has(&b.record("joins"), json!({"phase": "Succeeded", "resourceSeconds": {"cpu": 300}}));
    assert_ne!(b.record("job")["isUnmanaged"], true);
    assert_eq!((b.record("leaves"), b.cpu_seconds(0..DAY)), (Value::Null, vec![1400]));
}

pub fn a_pod_that_waited_alone_is_closed_when_it_goes_whatever_its_labels(mut b: Bench) {
    b.add_pod("huge", pod(100), json!({}));
    b.pass(50);
    b.edit(Kind::Pod, "huge", json!({"metadata": {"labels": {"bobbin.dev/application": "job"}}}));
    b.pass(50);
    b.simulation.store.delete(&Key::new("default", "huge").of(Kind::Pod));
    b.pass(50);
    has(&b.record("huge"), json!({"phase": "Deleted", "deletedAt": "2030-01-01T00:01:40Z"}));
}

pub fn a_pod_cannot_name_a_queue_to_pay_for_it(mut b: Bench) {
    let forged = json!({"annotations": {"bobbin.dev/granted-in": "root.a 1"}});
    b.add_pod("placed", lasting(100).with(json!({"nodeName": "n1"})), forged);
    b.pass(HOUR);
    assert_eq!((b.records(), b.cpu_seconds(0..DAY)), (vec![], vec![]));
}

pub fn an_application_that_leaves_its_pods_running_is_incomplete(mut b: Bench) {
    b.run("job", "a", plain(1));
    b.pass(100);
    b.edit(Kind::Application, "job", json!({"metadata": {"finalizers": ["orphan"]}}));
    b.delete("job");
    b.pass(100);
    has(&b.record("job"), json!({"phase": "Deleted", "incomplete": true, "resourceSeconds": {"cpu": 100}}));
}

pub fn what_went_unseen_is_incomplete_and_counts_only_as_far_as_it_was_seen(mut b: Bench) {
    b.run("running", "a", plain(2));
    b.run("finished", "b", workers(1, lasting(10), json!({})));
    b.pass(100);
    b.pass_unseen(HOUR);
    ["running", "finished"].into_iter().for_each(|name| b.delete(name));
    b.pass_unseen(HOUR);
    b.list();
    let unknown = json!({"phase": "Incomplete", "incomplete": true, "finishedAt": null, "deletedAt": null, "lastSeenAt": "2030-01-01T00:01:40Z"});
    has(&b.record("running"), unknown);
    has(&b.record("finished"), json!({"phase": "Succeeded", "incomplete": false}));
    assert_eq!(b.cpu_seconds(0..DAY), [200, 10]);
    let gaps = json!([{"from": "2030-01-01T00:01:40Z", "to": "2030-01-01T02:01:40Z"}]);
    has(
        &json!(b.usage(0..DAY, Dimension::Queue)),
        json!({"rows": [{"incomplete": true}, {"incomplete": false}], "gaps": gaps}),
    );
}

pub fn endings_that_a_status_could_not_hold_are_counted_as_missed(mut b: Bench) {
    b.run("job", "a", workers(80, lasting(10).needs("cpu", "100m").pretends("exit", "1"), json!({})));
    b.pass(5);
    b.pass_unseen(60);
    b.list();
    b.list();
    has(
        &b.record("job"),
        json!({"endingsMissed": 30, "failedContainers": vec![json!({"exitStatus": 1}); 50]}),
    );
}

pub fn a_namesake_has_a_record_and_an_id_of_its_own(mut b: Bench) {
    for _ in 0..2 {
        b.run("job", "a", plain(1));
        b.pass(100);
        b.delete("job");
        b.pass(60);
    }
    let id = |number: &str| json!({"id": format!("application_{}_{number}", b.database.epoch()), "phase": "Deleted", "resourceSeconds": {"cpu": 100}});
    has(&json!(b.records()), json!([id("0002"), id("0001")]));
}

pub fn users_text_stays_text(mut b: Bench) {
    let user = "=1+1');\tDROP TABLE accounts;--\0%_\\\"?$1";
    b.create(
        Kind::Application,
        "job",
        json!({"queue": "a", "user": user, "asks": [workers(1, lasting(3600), json!({}))]}),
    );
    b.pass(2 * HOUR);
    assert_eq!(b.record("job")["user"], user.replace('\0', "\u{fffd}"));
    let csv = b.usage(0..DAY, Dimension::User).csv().unwrap();
    assert_eq!(
        csv.lines().nth(1).unwrap(),
        "\"'=1+1'); DROP TABLE accounts;--\u{fffd}%_\\\"\"?$1\",1,0,\"false\""
    );
    let found = ["o", "%", "j_b", "\\", "' OR ''='", "\0"].map(|word| {
        let filter = Filter { words: vec![(word.into(), Vec::new())], ..b.everything() };
        b.runtime.block_on(b.database.search(&filter, 9)).unwrap().records.len()
    });
    assert_eq!(found, [1, 0, 0, 0, 0, 0]);
}

pub fn pages_neither_repeat_nor_skip_a_record(mut b: Bench) {
    (0..20).for_each(|number| b.run(&format!("job-{number:02}"), "a", workers(1, lasting(10), json!({}))));
    b.pass(HOUR);
    let (mut filter, mut names) = (b.everything(), Vec::new());
    while names.is_empty() || filter.before.is_some() {
        let found = b.runtime.block_on(b.database.search(&filter, 3)).unwrap();
        names.extend(found.records.into_iter().map(|record| json!(record.name)));
        filter.before = found.next;
    }
    assert_eq!((names.len(), names), (20, b.records().iter().map(|record| record["name"].clone()).collect()));
}

pub fn the_retention_takes_what_is_old_and_gone_and_gives_no_id_twice(mut b: Bench) {
    ["kept", "gone"].into_iter().for_each(|name| b.run(name, "a", workers(1, lasting(100), json!({}))));
    b.pass(HOUR);
    b.delete("gone");
    b.pass(3 * DAY);
    b.runtime.block_on(b.database.prune(b.now() - DAY, b.now())).unwrap();
    b.list();
    b.run("new", "b", workers(1, lasting(50), json!({})));
    b.pass(HOUR);
    has(
        &json!(b.records()),
        json!([{"id": format!("application_{}_0003", b.database.epoch())}, {"name": "kept"}]),
    );
    assert_eq!(b.cpu_seconds(1..9 * DAY), [50]);
    has(&json!(b.usage(-DAY..9 * DAY, Dimension::Queue)), json!({"gaps": [{"to": "2030-01-03T00:00:00Z"}]}));
}

pub fn a_queues_chart_averages_its_levels_once_however_many_replicas_write(b: Bench) {
    let level = |used: f64| Level { used, pending: 1.0, guaranteed: 4.0 };
    for _replica in 0..2 {
        let mut tracker = LevelTracker::starting_at(START);
        for minute in 0..120 {
            let used = if minute < 15 { 8.0 } else { 0.0 };
            tracker.set(&"root.a".into(), Some([("cpu".into(), level(used))].into()), START + 60 * minute);
            let batch = Batch { levels: Some(tracker.take(START + 60 * minute + 60)), ..Batch::default() };
            b.runtime.block_on(b.database.write(&batch)).unwrap();
        }
    }
    let last = |length, count: usize| {
        let chart = b
            .runtime
            .block_on(b.database.chart(("", "root.a", "cpu"), length, START + 2 * HOUR - 1))
            .unwrap();
        chart.levels[chart.levels.len() - count..].to_vec()
    };
    assert_eq!(
        last(6 * HOUR, 25)[..5],
        [None, Some(level(8.0)), Some(level(8.0)), Some(level(8.0)), Some(level(0.0))]
    );
    assert_eq!(
        [last(30 * DAY, 2), last(365 * DAY, 2)],
        [[Some(level(2.0)), Some(level(0.0))], [None, Some(level(1.0))]]
    );
}
