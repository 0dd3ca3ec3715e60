use bobbin::engine::Kind;

use super::chart::rendered;
use super::cli::says;
use crate::outages::Replica;
use crate::support::*;

#[track_caller]
pub fn publishes(c: &Cluster, operator: &Replica, lines: &[&str]) -> String {
    c.until(
        lines,
        || operator.get("/metrics").1,
        |text| lines.iter().all(|wanted| text.lines().any(|line| line == *wanted)),
    )
}

/// One container has been preempted, one node blacklisted, and two applications wait.
fn eventful(c: &Cluster) -> (Replica, String) {
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    let operator = Replica::start(c, "");
    c.run("borrower", "a", plain(8));
    c.settles("borrower", 8, "");
    c.submit("owner", json!({"queue": "b", "master": {"template": pod(1)}}));
    c.application("owner", json!({"phase": "Running"}));
    let odd = pod(1).with(json!({"containers": [{"name": "main", "image": "a", "resources": {"limits": {"example.com/odd": "1"}}}]}));
    c.run("odd", "b", workers(1, odd, json!({})));
    c.submit(
        "fails",
        json!({"queue": "b", "master": {"template": pod(0).ends("", "StartError"), "maxAttempts": 1}}),
    );
    let text = publishes(
        c,
        &operator,
        &[
            r#"bobbin_queue_used{queue="root.a",partition="default",resource="cpu"} 7.0"#,
            r#"bobbin_queue_guaranteed{queue="root.b",partition="default",resource="cpu"} 4.0"#,
            r#"bobbin_applications_waiting{reason="NoNodeFits"} 2.0"#,
            "bobbin_blacklistings_total 1",
            "bobbin_application_start_seconds_count 2",
            r#"bobbin_queue_applications_waiting{queue="root.a",reason="NoNodeFits"} 1.0"#,
            r#"bobbin_queue_start_seconds_count{queue="root.b"} 1"#,
        ],
    );
    (operator, text)
}

#[test]
fn metrics_follow_the_queues_and_hold_no_name_that_a_user_chose() {
    let c = cluster(2);
    let (operator, text) = eventful(&c);
    assert!(
        operator.metric("preemptions_total") > 0
            && text.contains(r#"bobbin_queue_preemptions_total{queue="root.a"}"#)
            && operator.metric("write_seconds_count") > 8
            && !text.contains("odd"),
        "{text}"
    );
    c.delete(Kind::Queue, "root.a");
    c.until("its series to go", || operator.get("/metrics").1, |text| !text.contains("root.a"));
}

/// A node is held for an application that needs all of it.
fn holding(c: &Cluster) -> String {
    let operator = Replica::start(c, "");
    c.run_with("first", "default", plain(1), json!({"timeLimit": "1h"}));
    c.settles("first", 1, "");
    c.run("large", "default", workers(1, pod(4), json!({})));
    c.until("held room", || operator.get("/metrics").1, |text| text.contains("bobbin_queue_held{"))
}

#[test]
fn held_room_shows_under_the_leaf_that_it_is_held_for() {
    let text = holding(&cluster(1));
    let held = r#"bobbin_queue_held{queue="root.default",partition="default",resource="cpu"} 4.0"#;
    assert!(text.lines().any(|line| line == held), "{text}");
}

#[test]
fn recent_usage_shows_in_the_metrics_and_the_listing_and_needs_no_write_to_rise() {
    let c = cluster(1);
    c.queue("root.team", json!({"fairness": {"halfLife": "100ms"}}));
    c.queue("root.team.a", json!({"fairness": {"halfLife": "1h"}}));
    let operator = Replica::start(&c, "");
    c.run_with("job", "a", workers(1, pod(3), json!({})), json!({"user": "ann"}));
    let stored =
        json!({"recentUsage": {"held": {"cpu": "3"}}, "recentUsers": [{"name": "ann", "halfLife": "1h"}]});
    c.status(Kind::Queue, "root.team.a", json!({"partitions": [stored]}));
    publishes(
        &c,
        &operator,
        &[r#"bobbin_queue_recent_usage{queue="root.team.a",partition="default",resource="cpu"} 3.0"#],
    );
    says(&c, "queues", &["USED RECENT GUARANTEED", "] 3 3 4 4", "] 16Mi 16Mi 16Gi 16Gi"]);
}

#[test]
fn the_charts_alerts_and_dashboard_use_only_metrics_that_exist() {
    let held = holding(&cluster(1));
    let c = cluster(2);
    let metrics = eventful(&c).1 + &held + &crate::server::Server::start(&c, "").process.get("/metrics").1;
    let all = rendered(&c, "--set monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=ours").unwrap();
    let [service, monitor, rules, dashboard] = ["Service", "ServiceMonitor", "PrometheusRule", "ConfigMap"]
        .map(|kind| all.iter().find(|each| each["kind"] == kind).expect(kind));
    assert!(shows(&service["metadata"]["labels"], &monitor["spec"]["selector"]["matchLabels"]));
    assert!(shows(&dashboard["metadata"]["labels"], &json!({"release": "ours", "grafana_dashboard": "1"})));
    let uses = format!(
        "{}{}{}",
        rules["spec"],
        include_str!("../../charts/bobbin/files/server-alerts.yaml"),
        serde_json::from_str::<Value>(&text(&dashboard["data"]["bobbin.json"])).unwrap()
    );
    let names: Vec<&str> =
        regex::Regex::new("bobbin_[a-z_]+").unwrap().find_iter(&uses).map(|found| found.as_str()).collect();
    let is_published = |name: &&str| metrics.lines().any(|line| line.split([' ', '{']).next() == Some(name));
    assert!(names.len() > 10 && names.iter().all(is_published), "{names:?}");
}

#[test]
#[ignore = "needs promtool: make outside"]
fn promtool_accepts_the_metrics_and_the_alerts_fire_as_described() {
    let c = cluster(2);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, eventful(&c).1).unwrap();
    for arguments in [&["check", "metrics"][..], &["test", "rules", "tests/edge/alerts.yaml"]] {
        let output = std::process::Command::new("promtool")
            .args(arguments)
            .stdin(file.reopen().unwrap())
            .output()
            .expect("promtool is needed");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
