//! With the tokens that the API server issues for particular pods.

use super::{kubectl, refused, run};
use crate::support::*;

const NOT_CURRENT: &str = "only the current master";

/// Two applications, whose masters and workers all share one service account.
fn with_masters() -> Cluster {
    let c = cluster(2);
    kubectl(&c, "apply -f examples/master/account.yaml");
    let template = || pod(1).with(json!({"serviceAccountName": "master"}));
    for name in ["own", "other"] {
        c.submit(
            name,
            json!({"master": {"template": template()}, "asks": [workers(1, template(), json!({}))]}),
        );
        c.running(name, "role=worker");
    }
    c
}

struct Caller<'a>(&'a Cluster, String);

impl<'a> Caller<'a> {
    fn new(c: &'a Cluster, selector: &str) -> Self {
        let pod = c.running("own", selector);
        Self(c, kubectl(c, &format!("create token master --bound-object-kind=Pod --bound-object-name={pod}")))
    }

    fn run(&self, arguments: &str, input: &str) -> Result<String, String> {
        run(self.0, "kubectl", &format!("--token={} {arguments}", self.1), input)
    }

    fn patch(&self, what: &str, patch: Value) -> Result<String, String> {
        let status = if patch.get("status").is_some() { "--subresource=status" } else { "" };
        self.run(&format!("patch {what} {status} --type=merge -p {patch}"), "")
    }

    fn ask(&self, application: &str, metadata: Value, template: Template) -> Result<String, String> {
        let spec = json!({"application": application, "template": template});
        let ask = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "ResourceAsk", "metadata": metadata, "spec": spec});
        self.run("create -f -", &ask.to_string())
    }

    fn tries_everything_on(&self, application: &str) -> [Result<String, String>; 5] {
        [
            self.patch(&format!("bapp/{application}"), json!({"status": {"report": {"progress": 5}}})),
            self.patch(&format!("bapp/{application}"), json!({"spec": {"master": {"resize": {"cpu": "1"}}}})),
            self.patch(&format!("ask/{application}-w"), json!({"spec": {"count": 2}})),
            self.ask(application, json!({"name": "extra"}), pod(1)),
            self.run(&format!("delete ask/{application}-w --dry-run=server"), ""),
        ]
    }
}

#[test]
fn a_master_steers_its_own_application_and_no_other_and_a_worker_none() {
    let c = with_masters();
    let master = Caller::new(&c, "role=master");
    master.tries_everything_on("other").into_iter().for_each(|outcome| refused(outcome, NOT_CURRENT));
    refused(master.ask("own-to-come", json!({"name": "early"}), pod(1)), NOT_CURRENT);
    refused(master.run("scale ask/other-w --replicas=9", ""), "forbidden");
    Caller::new(&c, "role=worker")
        .tries_everything_on("own")
        .into_iter()
        .for_each(|outcome| refused(outcome, NOT_CURRENT));
    master.tries_everything_on("own").into_iter().for_each(|outcome| drop(outcome.unwrap()));
}

#[test]
fn a_master_cannot_change_its_own_terms_or_run_containers_as_someone_else() {
    let c = with_masters();
    let master = Caller::new(&c, "role=master");
    for patch in [
        json!({"spec": {"queue": "root.rich"}}),
        json!({"spec": {"priority": 99}}),
        json!({"spec": {"master": {"maxAttempts": 99}}}),
        json!({"metadata": {"finalizers": ["example.com/stay"]}}),
    ] {
        refused(master.patch("bapp/own", patch), "may change only");
    }
    refused(master.patch("bapp/own", json!({"spec": {"user": "ann"}})), "immutable");
    refused(master.patch("bapp/own", json!({"status": {"priority": 99}})), "only status.report");
    refused(
        master.ask("own", json!({"name": "a"}), pod(1).with(json!({"serviceAccountName": "admin"}))),
        "own service account",
    );
    refused(
        master.ask("own", json!({"name": "a", "labels": {"bobbin.dev/inline": "true"}}), pod(1)),
        "only Bobbin",
    );
    refused(
        master.ask("own", json!({"name": "a", "finalizers": ["example.com/stay"]}), pod(1)),
        "finalizers",
    );
}

#[test]
fn a_master_from_an_earlier_attempt_can_change_nothing() {
    let c = with_masters();
    let old = Caller::new(&c, "role=master");
    c.finish(&c.running("own", "role=master"), "1");
    c.running("own", "attempt=2");
    old.tries_everything_on("own").into_iter().for_each(|outcome| refused(outcome, NOT_CURRENT));
}
