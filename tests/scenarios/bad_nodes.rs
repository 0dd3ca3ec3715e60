//! `slow_clock/quarantine.rs` has what takes minutes, or a second namespace.

use bobbin::engine::Kind;

use crate::support::*;

const QUARANTINE: &str = "bobbin.dev/quarantine";

/// Work goes to the node `bad` first, since it has least room.
fn with_bad_node() -> Cluster {
    let c = cluster(2);
    c.node("bad", &[]);
    c.patch(Kind::Node, "bad", json!({"status": {"allocatable": {"cpu": "3"}}}));
    c
}

fn only_on_bad() -> Template {
    pod(1).with(json!({"nodeSelector": {"kubernetes.io/hostname": "bad"}}))
}

fn works_elsewhere() -> Template {
    pod(1).ends("node=bad", "1").ends("", "0")
}

/// Runs applications one after another, and gives how many failed.
fn failures_of(c: &Cluster, names: &[&str], template: &Template) -> usize {
    let fails = |name: &&&str| {
        c.run(name, "default", workers(1, template.clone(), json!({})));
        let status = || c.get(Kind::Application, name)["status"].take();
        c.until("its end", status, |status| status["finishedAt"].is_string())["phase"] == "Failed"
    };
    names.iter().filter(fails).count()
}

#[track_caller]
fn quarantined(c: &Cluster, expected: &[&str]) {
    let nodes = || {
        c.list(Kind::Node).into_iter().filter(|node| node["metadata"]["annotations"][QUARANTINE].is_string())
    };
    c.until(
        expected,
        || nodes().map(|node| text(&node["metadata"]["name"])).collect(),
        |names: &Vec<String>| names == expected,
    );
}

#[test]
fn a_retry_avoids_every_node_where_its_container_has_failed() {
    let c = cluster(4);
    ["n1", "n2", "n3"].iter().for_each(|node| c.occupy(node, 2));
    let template = ["n1", "n2", "n3"].iter().fold(pod(1), |pod, node| pod.ends(&format!("node={node}"), "1"));
    c.run("job", "default", workers(1, template, json!({"retries": 3})));
    c.runs_on("job", &[("n4", 1)]);
}

#[test]
fn a_gangs_retry_avoids_every_node_where_any_member_has_failed() {
    let c = cluster(4);
    ["n1", "n2"].iter().for_each(|node| c.occupy(node, 1));
    let template = pod(3).ends("node=n1", "1").ends("node=n2", "1");
    c.run("job", "default", workers(2, template, json!({"minCount": 2, "retries": 2})));
    c.runs_on("job", &[("n3", 1), ("n4", 1)]);
}

#[test]
fn a_node_that_fails_three_applications_gets_nothing_more_even_from_a_new_leader_until_it_is_lifted() {
    let c = with_bad_node();
    assert_eq!(failures_of(&c, &["a", "b", "c", "d"], &works_elsewhere()), 3);
    quarantined(&c, &["bad"]);
    c.kill_operator();
    c.run("pinned", "default", workers(1, only_on_bad(), json!({})));
    c.stays(|| c.application("pinned", json!({"reason": "NoNodeFits", "message": "~quarantined"})));
    c.patch(Kind::Node, "bad", json!({"metadata": {"annotations": {QUARANTINE: null}}}));
    c.runs_on("pinned", &[("bad", 1)]);
}

#[test]
fn plain_pods_are_evidence_and_are_protected() {
    let c = with_bad_node();
    for (name, phase) in [("a", "Failed"), ("b", "Failed"), ("c", "Failed"), ("d", "Succeeded")] {
        c.pod(name, works_elsewhere());
        c.status(Kind::Pod, name, json!({"phase": phase}));
    }
}

#[test]
fn a_success_ends_the_row() {
    let c = with_bad_node();
    assert_eq!(failures_of(&c, &["a", "b"], &works_elsewhere()), 2);
    assert_eq!(failures_of(&c, &["fine"], &pod(1).ends("", "0")), 0);
    assert_eq!(failures_of(&c, &["c", "d"], &works_elsewhere()), 2);
    c.stays(|| quarantined(&c, &[]));
}

#[test]
fn work_that_fails_everywhere_quarantines_nothing() {
    let c = with_bad_node();
    for name in ["a", "b", "c", "d"] {
        c.run(name, "default", workers(1, pod(1).ends("", "1"), json!({"retries": 1})));
        c.application(name, json!({"phase": "Failed"}));
    }
    c.stays(|| quarantined(&c, &[]));
}

#[test]
fn when_its_time_is_up_a_node_is_tried_with_one_container_and_opens_if_that_works() {
    let c = with_bad_node();
    c.configure(json!({"nodeQuarantine": {"applications": 1, "duration": "2s"}}));
    assert_eq!(failures_of(&c, &["a"], &works_elsewhere()), 1);
    quarantined(&c, &["bad"]);
    c.run("pinned", "default", workers(3, only_on_bad(), json!({})));
    c.stays(|| c.runs_on("pinned", &[("bad", 1)]));
    c.finish(&c.running("pinned", "index=0"), "0");
    c.runs_on("pinned", &[("bad", 2)]);
    quarantined(&c, &[]);
}

#[test]
fn with_quarantine_turned_off_a_bad_node_goes_on_failing_work() {
    let c = with_bad_node();
    c.configure(json!({"nodeQuarantine": {"enabled": false}}));
    assert_eq!(failures_of(&c, &["a", "b", "c", "d"], &works_elsewhere()), 4);
}
