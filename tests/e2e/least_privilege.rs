//! `kubectl` inside a pod, with the token that the kubelet gave it.

use crate::support::*;

const NOT_CURRENT: &str = "only the current master";

type Outcome = Result<String, String>;

/// Its master and its worker share the service account of the examples.
fn submit(name: &'static str, grace_seconds: u32) -> Application {
    let container = json!({"name": "main", "image": master_image(), "command": ["sh", "-c", LINGER]});
    let spec = json!({"serviceAccountName": "master", "terminationGracePeriodSeconds": grace_seconds, "containers": [container]});
    let mut application = asks_only(1, json!({"spec": spec}));
    application["asks"][0]["template"]["spec"]["terminationGracePeriodSeconds"] = 2.into();
    application["master"] = json!({"template": {"spec": spec}});
    Application::submit(name, application)
}

fn patch(pod: &str, what: &str, patch: Value) -> Outcome {
    let status = if patch.get("status").is_some() { "--subresource=status" } else { "" };
    try_run(&format!("kubectl exec {pod} -- kubectl patch {what} {status} --type=merge -p {patch}"), "")
}

fn ask(pod: &str, application: &str, account: &str) -> Outcome {
    let mut template = busybox("true");
    template["spec"]["serviceAccountName"] = account.into();
    let ask = json!({
        "apiVersion": "bobbin.dev/v1alpha1", "kind": "ResourceAsk", "metadata": {"name": format!("{application}-extra")},
        "spec": {"application": application, "count": 0, "template": template},
    });
    try_run(&format!("kubectl exec -i {pod} -- kubectl create --validate=false -f -"), &ask.to_string())
}

fn tries_everything(pod: &str, application: &str) -> [Outcome; 5] {
    let bapp = format!("bapp/{application}");
    [
        patch(pod, &bapp, json!({"status": {"report": {"progress": 5}}})),
        patch(pod, &bapp, json!({"spec": {"master": {"resize": {"cpu": "1"}}}})),
        patch(pod, &format!("ask/{application}-w"), json!({"spec": {"maxRunning": 5}})),
        ask(pod, application, "master"),
        try_run(&format!("kubectl exec {pod} -- kubectl delete ask/{application}-w --dry-run=server"), ""),
    ]
}

#[track_caller]
fn refused(outcomes: impl IntoIterator<Item = Outcome>, why: &str) {
    for outcome in outcomes {
        assert!(outcome.as_ref().is_err_and(|error| error.contains(why)), "{outcome:?}");
    }
}

#[test]
fn a_master_steers_only_its_own_application_within_its_terms_and_a_worker_steers_none() {
    let _release = installed();
    let (own, other) = (submit("own", 2), submit("other", 2));
    let [master, worker] = ["role=master", "role=worker"].map(|role| own.running(role, 1).remove(0));
    other.running("role=worker", 1);
    refused(tries_everything(&master, "other"), NOT_CURRENT);
    refused(tries_everything(&worker, "own"), NOT_CURRENT);
    let edit = |spec: Value| patch(&master, "bapp/own", json!({"spec": spec}));
    refused([json!({"queue": "root.rich"}), json!({"priority": 99})].map(edit), "may change only");
    refused([edit(json!({"user": "ann"}))], "immutable");
    refused([patch(&master, "bapp/own", json!({"status": {"priority": 99}}))], "only status.report");
    refused([ask(&master, "own", "admin")], "own service account");
    tries_everything(&master, "own").into_iter().for_each(|outcome| drop(outcome.unwrap()));
}

#[test]
fn a_master_that_runs_on_after_its_attempt_can_change_nothing() {
    let _release = installed();
    let deposed = submit("deposed", 180);
    let master = deposed.running("role=master", 1).remove(0);
    run(r#"kubectl patch bapp/deposed --type=merge -p {"spec":{"master":{"failAttempt":1}}}"#, "");
    deposed.wait("jsonpath={.status.attempts[0].exitStatus}=-1000");
    refused(tries_everything(&master, "deposed"), NOT_CURRENT);
    let_finish(&master);
    let_finish(&deposed.running("role=master,attempt=2", 1)[0]);
    deposed.wait("condition=Complete");
}
