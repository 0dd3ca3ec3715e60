//! Usage over a period.

use bobbin::engine::Kind;
use bobbin::history::{Batch, DAY, Database, Dimension};

use super::bench::*;

pub fn a_period_is_split_to_the_second_through_days_and_while_work_runs(mut b: Bench) {
    b.pass(1000);
    b.run("long", "a", workers(2, lasting(40 * DAY), json!({})));
    for (days, whole) in [(35, 2 * 35 * DAY), (10, 2 * 40 * DAY)] {
        b.pass(days * DAY);
        let (january, odd) = (0..31 * DAY, DAY - 7..3 * DAY + 11);
        let periods = [0..1000, 0..1001, 5000..5001, january, odd, 0..99 * DAY, 50 * DAY..51 * DAY];
        let expected = [0, 2, 2, 2 * (31 * DAY - 1000), 2 * (2 * DAY + 18), whole, 0];
        assert_eq!(periods.map(|period| b.cpu_seconds(period).iter().sum::<i64>()), expected);
    }
}

pub fn a_move_splits_usage_between_the_queues(mut b: Bench) {
    b.run("job", "a", workers(1, lasting(1000), json!({})));
    b.pass(300);
    b.edit(Kind::Application, "job", json!({"spec": {"queue": "b"}}));
    b.pass(100);
    assert_eq!(b.cpu_seconds(0..DAY), [300, 100]);
    b.pass(HOUR);
    assert_eq!(b.cpu_seconds(0..DAY), [300, 700]);
}

pub fn preempted_work_is_shown_apart(mut b: Bench) {
    b.create(Kind::Config, "default", json!({"preemption": {"notice": "0s"}}));
    b.run("borrower", "a", workers(8, lasting(2 * HOUR), json!({})));
    b.pass(HOUR);
    b.run("owner", "b", workers(4, lasting(10), json!({})));
    b.pass(DAY);
    let row = &b.usage(0..DAY, Dimension::Queue).rows[0];
    assert_eq!([row.hours["cpu"], row.preempted_hours["cpu"]].map(f64::round), [20.0, 4.0]);
    has(&b.record("borrower"), json!({"failedContainers": vec![json!({"exitStatus": -102}); 4]}));
}

pub fn what_ran_unseen_has_its_whole_total_and_is_doubted_only_at_an_edge(mut b: Bench) {
    b.pass_unseen(100);
    b.run("job", "a", workers(3, lasting(100), json!({"maxRunning": 2})));
    b.pass_unseen(HOUR);
    b.list();
    let is_incomplete = |period| b.usage(period, Dimension::Queue).rows[0].incomplete;
    assert_eq!(
        (b.cpu_seconds(0..DAY), [0..DAY, 0..200, 200..DAY].map(is_incomplete)),
        (vec![300], [false, true, true])
    );
}

pub fn however_writes_are_repeated_split_and_raced_the_sum_is_that_of_the_statuses(mut b: Bench) {
    let (mut random, other) =
        (fastrand::Rng::with_seed(7), b.runtime.block_on(Database::open(&b.url)).unwrap());
    for round in 0..12 {
        let template = lasting(random.i64(1..40)).pretends("exit", "index=1:1");
        b.run(&format!("job-{round}"), "a", workers(random.u32(1..6), template, json!({"retries": 1})));
        let events = b.pass_unseen(if round == 11 { HOUR } else { random.i64(1..30) });
        // One replica repeats itself, as after a lost commit, and the other now and then starts afresh.
        let mut batches = || -> Vec<_> {
            let parts = events.chunks(random.usize(1..20)).flat_map(|part| vec![part; random.usize(1..3)]);
            parts.map(|part| part.iter().map(change).collect()).collect()
        };
        let (own, theirs) = (batches(), if round % 3 == 0 { vec![b.lists()] } else { batches() });
        let write_all = async |database: &Database, all: Vec<_>| {
            for changes in all {
                database
                    .write(&Batch { changes, now: b.now(), is_current: true, ..Batch::default() })
                    .await
                    .unwrap();
            }
        };
        b.runtime.block_on(async { tokio::join!(write_all(&b.database, own), write_all(&other, theirs)) });
    }
    let shown = b
        .simulation
        .store
        .list(Kind::Application)
        .map(|(_, own)| own["status"]["resourceSeconds"]["cpu"].as_i64().unwrap());
    assert_eq!(b.cpu_seconds(-1..DAY), [shown.sum::<i64>()]);
    let tallies = b.runtime.block_on(b.database.tallies(&b.everything().accounts)).unwrap();
    assert_eq!(
        (
            b.records().len(),
            tallies.iter().filter(|tally| tally.state.has_ended()).map(|tally| tally.count).sum()
        ),
        (12, 12)
    );
}
