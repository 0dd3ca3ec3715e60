use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use bobbin::engine::Kind;
use http::StatusCode;

use super::Replica;
use super::proxy::{Mishap, Proxy};
use super::witness::Witness;
use crate::edge::cli::says;
use crate::edge::{kubectl, run};
use crate::support::*;
use crate::{RUNTIME, sandbox};

#[test]
fn work_goes_on_after_the_api_server_and_etcd_are_killed() {
    let c = cluster(3);
    c.configure(json!({"finishedPodsKept": 1000}));
    c.run("steady", "default", plain(1));
    let operator = Replica::start(&c, "");
    let steady = c.running("steady", "index=0");
    c.run_brief(400);
    for (successes, program) in [(50, "kube-apiserver"), (200, "etcd")] {
        c.await_successes(successes);
        RUNTIME.block_on(sandbox().restart(program)).unwrap();
    }
    assert_eq!(c.running("steady", "index=0"), steady);
    c.finish(&steady, "0");
    c.finishes(400, &operator);
    assert_eq!(c.pods("job").len(), 400);
}

#[test]
fn with_a_fifth_of_all_requests_throttled_failed_or_falsely_failed_each_container_has_one_pod() {
    let c = cluster(25);
    let (proxy, mut random, spoilt) =
        (Proxy::start(&c), fastrand::Rng::with_seed(1), Arc::new(AtomicU32::new(0)));
    let refusals = [StatusCode::TOO_MANY_REQUESTS, StatusCode::INTERNAL_SERVER_ERROR].map(Mishap::Refused);
    let counter = spoilt.clone();
    proxy.sabotage(move |_| {
        let mishap = [refusals[0], refusals[1], Mishap::Concealed].get(random.usize(..15)).copied();
        counter.fetch_add(mishap.is_some().into(), Ordering::Relaxed);
        mishap
    });
    let (witness, operator) = (Witness::start(&c), proxy.replica(""));
    c.run_brief(500);
    c.finishes(500, &operator);
    assert_eq!(witness.pods_ever_made(&c), 500);
    assert!(spoilt.load(Ordering::Relaxed) > 100);
}

#[test]
fn a_throttled_write_is_not_sent_again_before_its_retry_after() {
    let c = cluster(1);
    let (proxy, (sender, creates)) = (Proxy::start(&c), std::sync::mpsc::channel());
    let mut mishaps = [Mishap::RetryAfter(2)].into_iter();
    proxy.sabotage_requests(move |method, path| {
        let is_create = method == http::Method::POST && path.ends_with("/pods");
        is_create.then(|| sender.send(Instant::now())).and_then(|_| mishaps.next())
    });
    let _operator = proxy.replica("");
    c.run("job", "default", plain(1));
    c.running("job", "index=0");
    let (first, second) = (creates.recv().unwrap(), creates.recv().unwrap());
    assert!(second - first >= Duration::from_secs(2));
}

#[test]
fn a_command_waits_out_throttling_and_submits_once() {
    let c = cluster(1);
    c.eventually("the operator", || !c.list(Kind::Queue).is_empty());
    let proxy = Proxy::acting_as(&crate::KUBECONFIGS.get().unwrap()[0]);
    let mut mishaps = [Some(Mishap::RetryAfter(0)), None].into_iter().cycle();
    proxy.sabotage(move |_| mishaps.next().flatten());
    let flag = format!("--kubeconfig {}", proxy.kubeconfig.path().display());
    says(&c, &format!("{flag} run --detach --image busybox:1"), &["run-"]);
    says(&c, &format!("{flag} apps"), &["run-"]);
    assert_eq!(c.list(Kind::Application).len(), 1);
}

#[test]
fn nothing_is_written_until_every_list_is_in_and_then_full_nodes_get_nothing() {
    let c = cluster(1);
    c.run("old", "default", plain(4));
    c.settles("old", 4, "");
    c.kill_operator();
    c.run("new", "default", plain(1));
    let proxy = Proxy::start(&c);
    proxy.sabotage(|path| {
        path.ends_with("/nodes").then_some(Mishap::Refused(StatusCode::SERVICE_UNAVAILABLE))
    });
    let _operator = proxy.replica("");
    c.eventually("several tries", || proxy.count(|_, path| path.ends_with("/nodes")) >= 4);
    assert_eq!(proxy.writes(), 0);
    proxy.sabotage(|_| None);
    c.settles("new", 0, "NoNodeFits");
    c.status(Kind::Queue, "root", json!({"partitions": [{"used": {"cpu": "4"}, "pending": {"cpu": "1"}}]}));
}

#[test]
fn with_the_operator_stopped_pods_can_be_made_and_a_namespace_deleted_and_its_room_comes_back() {
    let c = cluster(1);
    c.submit("running", json!({"master": {"template": pod(1)}, "asks": [plain(9)]}));
    c.run("homeless", "missing", plain(1));
    c.pod("plain", pod(9).in_group("group"));
    c.settles("running", 3, "NoNodeFits");
    c.waits("plain", "Unschedulable", "");
    c.kill_operator();
    c.pod("ours", pod(1));
    c.occupy("n1", 0);
    kubectl(&c, &format!("delete namespace {} --timeout=120s", c.namespace()));
    let empty = json!({"partitions": [{"used": {"cpu": "0"}}], "applications": {"pending": 0, "running": 0}});
    c.status(Kind::Queue, "root", empty);
}

#[test]
fn a_users_text_cannot_forge_a_log_line_or_reach_the_metrics() {
    let c = cluster(0);
    let (operator, text) = (Replica::start(&c, ""), "first\nERROR forged \u{1b}[31m\"} 1");
    c.submit("job", json!({}));
    c.application("job", json!({"phase": "Accepted"}));
    c.patch(
        Kind::Application,
        "job",
        json!({"status": {"report": {"finalStatus": "Failed", "diagnostics": text}}}),
    );
    c.announces("Failed", text);
    c.eventually("the log line", || operator.has_logged(r#"first\nERROR forged \u{1b}[31m\"} 1"#));
    assert!(
        operator
            .log
            .lock()
            .unwrap()
            .iter()
            .all(|line| !line.starts_with("ERROR") && !line.contains('\u{1b}'))
    );
    assert!(!operator.get("/metrics").1.contains("forged"));
}

#[test]
fn the_charts_flow_schema_takes_renewals_and_no_other_request() {
    let c = cluster(0);
    let manifests =
        run(&c, "helm", "template bobbin charts/bobbin --show-only templates/lease.yaml", "").unwrap();
    let mut objects = bobbin::yaml::documents(&manifests).unwrap().into_iter();
    let schema = objects.find(|object| object["kind"] == "FlowSchema").unwrap().to_string();
    let uid = run(&c, "kubectl", "create -f - -o jsonpath={.metadata.uid}", &schema).unwrap();
    // The account may read neither object, and a refusal's headers name the schema too.
    let is_taken = |what: &str| {
        let line =
            format!("get {what} -n kube-system -v=8 --as=system:serviceaccount:{}:bobbin", c.namespace());
        run(&c, "kubectl", &line, "").unwrap_err().contains(&uid)
    };
    c.eventually("the schema to apply", || is_taken("lease/any"));
    assert!(!is_taken("pod/any"));
    run(&c, "kubectl", "delete -f -", &schema).unwrap();
}

#[test]
fn an_application_that_is_found_invalid_is_asked_for_again_only_when_its_pod_is_corrected() {
    let c = cluster(1);
    let proxy = Proxy::start(&c);
    let _operator = proxy.replica("");
    let creates =
        || proxy.count(|method, path| method == http::Method::POST && path.ends_with("/batchapplications"));
    c.pod("typo", pod(1).in_group("group").annotated("bobbin.dev/partition", "No such!"));
    c.waits("typo", "ApplicationRefused", "partition");
    c.run("clock", "default", workers(1, pod(1).pretends("run-for", "5s"), json!({})));
    c.application("clock", json!({"phase": "Succeeded"}));
    assert_eq!(creates(), 1);
    c.patch(Kind::Pod, "typo", json!({"metadata": {"annotations": {"bobbin.dev/partition": null}}}));
    c.node_of("typo");
}

#[test]
fn a_watch_that_is_closed_at_once_is_a_failure_and_is_opened_again() {
    let c = cluster(1);
    let (proxy, mut requests) = (Proxy::start(&c), 0);
    proxy.sabotage(move |path| {
        requests += u32::from(path.ends_with("/queues"));
        (path.ends_with("/queues") && requests == 2).then_some(Mishap::Refused(StatusCode::OK))
    });
    let operator = proxy.replica("");
    c.eventually("a warning", || operator.has_logged("the watch was closed at once"));
    c.eventually("it leads", || operator.leads());
    c.queue("root.late", json!({}));
    c.status(Kind::Queue, "root.late", json!({"state": "Running"}));
}

#[test]
fn a_victim_that_succeeds_before_its_delete_gets_through_is_done_and_one_that_is_told_to_stop_runs_again() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({"capacity": {"percent": 50}})));
    let proxy = Proxy::start(&c);
    let (witness, _operator) = (Witness::start(&c), proxy.replica(""));
    c.run("job", "a", workers(4, pod(1).pretends("stop-for", "25s"), json!({})));
    let [early, graceful] = ["index=2", "index=3"].map(|index| c.running("job", index));
    proxy.sabotage_requests(|method, _| {
        (method == http::Method::DELETE).then_some(Mishap::Refused(StatusCode::SERVICE_UNAVAILABLE))
    });
    c.run("owed", "b", plain(2));
    c.ask("job-w", json!({"recentEndings": vec![json!({"exitStatus": -102}); 2]}));
    c.finish(&early, "0");
    c.ask("job-w", json!({"succeededIndexes": "2"}));
    proxy.sabotage(|_| None);
    c.eventually("the delete", || c.get(Kind::Pod, &graceful)["metadata"]["deletionTimestamp"].is_string());
    c.finish(&graceful, "0");
    c.settles("owed", 2, "");
    c.delete(Kind::Application, "owed");
    c.running("job", "index=3");
    c.ask("job-w", json!({"succeededIndexes": "2", "running": 3, "pending": 0}));
    assert_eq!(witness.pods_ever_made(&c), 4 + 2 + 1);
}
