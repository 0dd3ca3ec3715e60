//! Real Spark in cluster mode. `docs/internals/testing.md` says what it needs.

mod submit;

use std::time::Instant;

pub use self::submit::prepare;
use self::submit::submit;
use crate::queue::Queue;
use crate::support::*;

const JOBS: [&str; 3] = ["first", "second", "third"];

/// A queue with room for three pods, and three jobs of a driver and two executors. It is stopped until
/// all are submitted, so that they come at once however slowly `spark-submit` starts.
fn crowded(path: &'static str, mut spec: Value) -> Queue {
    spec["state"] = "Stopped".into();
    let queue = Queue::with_cpu(path, "600m", spec);
    JOBS.iter().for_each(|job| {
        submit(&format!("{path}-{job}").replace('.', "-"), &queue, &["executor.instances=2"], "20")
    });
    queue.shows(&["QueueStopped"; 3]);
    run(&format!(r#"kubectl patch bq/{path} --type=merge -p {{"spec":{{"state":"Running"}}}}"#), "");
    queue
}

fn clear(queue: Queue) {
    run(
        &format!(
            "kubectl delete pods -l bobbin.dev/queue={},spark-role=driver --cascade=foreground",
            queue.0
        ),
        "",
    );
}

#[test]
#[ignore = "`make spark` runs it"]
fn three_jobs_at_once_all_finish_in_a_queue_that_their_drivers_alone_would_fill() {
    let _release = installed_alone();
    let queue = crowded("root.limited", json!({}));
    let start = Instant::now();
    queue.shows(&["MasterLimit", "MasterLimit", "Running", "Running", "Running"]);
    for count in 1..=JOBS.len() {
        assert!(queue.ended(count).iter().all(|status| status["reason"] == "MasterSucceeded"));
        println!("{count} finished after {:.0?}", start.elapsed());
    }
    for job in JOBS {
        assert!(run(&format!("kubectl logs root-limited-{job}"), "").contains("Tasks done: 20"));
    }
    clear(queue);
}

#[test]
#[ignore = "`make spark` runs it"]
fn without_the_master_limit_the_same_drivers_starve_their_executors() {
    let _release = installed_alone();
    let queue = crowded("root.unlimited", json!({"maxMasterPercent": 100}));
    queue.shows(&[&["QueueLimit"; 6][..], &["Running"; 3]].concat());
    clear(queue);
}

#[test]
#[ignore = "`make spark` runs it"]
fn dynamic_allocation_grows_to_the_queues_maximum_and_shrinks_to_the_driver() {
    let _release = installed_alone();
    let queue = Queue::with_cpu("root.elastic", "800m", json!({}));
    let settings = [
        "dynamicAllocation.enabled=true",
        "dynamicAllocation.shuffleTracking.enabled=true",
        "dynamicAllocation.executorIdleTimeout=5s",
    ];
    let uses = |cpu: &str| {
        let used = || get("bq/root.elastic")["status"]["partitions"][0]["used"].take();
        until(&format!("a use of {cpu}"), used, |used| used["cpu"] == cpu);
    };
    submit("elastic", &queue, &settings, "4 held");
    let start = Instant::now();
    queue.shows(&["QueueLimit", "Running", "Running", "Running", "Running"]);
    let at_work = || run("kubectl logs elastic", "").matches("Starting task").count();
    until("a task on each executor", at_work, |tasks| *tasks == 3);
    uses("800m");
    println!("grew to 3 executors after {:.0?}", start.elapsed());

    let start = Instant::now();
    let finish = |pod: &str| try_run(&format!("kubectl exec {pod} -- touch /tmp/done"), "");
    // The fourth executor may yet start, and be given the last task.
    let finish_tasks = || {
        queue.running().iter().filter(|pod| *pod != "elastic").for_each(|pod| drop(finish(pod)));
        queue.pods()
    };
    until("only the driver", finish_tasks, |pods| pods.len() == 1);
    uses("200m");
    println!("shrank to none after {:.0?}", start.elapsed());
    finish("elastic").unwrap();
    assert_eq!(queue.ended(1)[0]["reason"], "MasterSucceeded");
    assert!(run("kubectl logs elastic", "").contains("Tasks done: 4"));
    clear(queue);
}
