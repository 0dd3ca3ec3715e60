use bobbin::engine::Kind;

use super::{apply, kubectl};
use crate::support::*;

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn scale_get_and_wait_work_as_they_do_on_built_in_kinds() {
    let c = cluster(1);
    c.run("job", "default", plain(1));
    c.running("job", "index=0");
    kubectl(&c, "scale ask/job-w --replicas=5");
    c.application("job", json!({"containers": {"running": 4}, "reason": "NoNodeFits"}));
    c.ask("job-w", json!({"running": 4, "reason": "NoNodeFits"}));
    assert!(words(&kubectl(&c, "get bapp")).contains("job root.default Running 1 4 0 0 NoNodeFits"));
    assert!(words(&kubectl(&c, "get ask")).contains("job-w job 5 1 4 0 0 NoNodeFits"));
    c.edit(Kind::Application, "job", json!({"kill": true}));
    kubectl(&c, "wait bapp/job --for=condition=Failed --timeout=60s");
}

#[test]
fn the_default_queue_can_be_given_a_percentage_by_a_plain_apply() {
    let c = cluster(1);
    c.status(Kind::Queue, "root.default", json!({"state": "Running"}));
    apply(&c, "Queue", "root.default", "{capacity: {percent: 50}}").unwrap();
    c.status(Kind::Queue, "root.default", json!({"partitions": [{"guaranteed": {"cpu": "2"}}]}));
    assert!(words(&kubectl(&c, "get bq")).contains("root.default Running default 2 0 4 0 0"));
}

#[test]
fn the_crds_apply_client_side_and_the_first_examples_are_admitted() {
    let c = cluster(0);
    assert_eq!(kubectl(&c, "apply --dry-run=server -f crds/").lines().count(), 7);
    assert_eq!(kubectl(&c, "apply -f examples/").lines().count(), 6);
    c.application("hello", json!({"phase": "Accepted", "reason": "NoNodeFits"}));
    c.application("wordcount", json!({"phase": "Accepted", "reason": "NoNodeFits"}));
}

#[test]
fn deleting_an_application_with_cascade_orphan_leaves_its_pods_running() {
    let c = cluster(1);
    c.submit("job", json!({"master": {"template": pod(1)}, "asks": [plain(2)]}));
    c.ask("job-w", json!({"running": 2}));
    kubectl(&c, "delete bapp/job --cascade=orphan");
    c.edit(Kind::Ask, "job-w", json!({"count": 3}));
    c.stays(|| {
        c.ask("job-w", json!({"running": 2, "reason": "ApplicationNotFound", "recentEndings": null}));
        c.runs_on("job", &[("n1", 3)]);
    });
}
