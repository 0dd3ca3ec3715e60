//! With Kubernetes' own controllers making the pods.

use bobbin::engine::Kind;

use super::{kubectl, run};
use crate::support::*;

fn job(c: &Cluster, name: &str, template: Template, flags: &str) -> Result<String, String> {
    let template = template.with(json!({"schedulerName": "bobbin", "restartPolicy": "Never"}));
    let spec = json!({"completions": 3, "parallelism": 2, "backoffLimit": 0, "template": template});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec});
    run(c, "kubectl", &format!("create {flags} -f -"), &job.to_string())
}

fn named_after(c: &Cluster, workload: &str) -> String {
    let names = || c.list(Kind::Application).into_iter().map(|each| text(&each["metadata"]["name"]));
    c.until(workload, || names().find(|name| name.starts_with(workload)), Option::is_some).unwrap()
}

#[test]
fn a_jobs_pods_are_one_application_which_ends_as_the_job_does() {
    let c = cluster(1);
    job(&c, "good", pod(1).ends("", "0"), "").unwrap();
    job(&c, "bad", pod(1).ends("", "1"), "").unwrap();
    c.application(&named_after(&c, "good"), json!({"phase": "Succeeded", "containers": {"succeeded": 3}}));
    c.application(
        &named_after(&c, "bad"),
        json!({"phase": "Failed", "reason": "JobFailed", "message": "~backoff limit"}),
    );
    kubectl(&c, "delete jobs --all");
}

#[test]
fn killing_a_deployments_application_leaves_its_replacement_pods_waiting() {
    let c = cluster(1);
    let template = pod(1).labelled("app", "web").with(json!({"schedulerName": "bobbin"}));
    let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    let deployment =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
    run(&c, "kubectl", "create -f -", &deployment.to_string()).unwrap();
    let application = named_after(&c, "web");
    c.settles(&application, 2, "");
    c.edit(Kind::Application, &application, json!({"kill": true}));
    c.stays(|| c.unbound(&[("ApplicationOver", 2)]));
    c.delete(Kind::Application, &application);
    c.settles(&application, 2, "");
    kubectl(&c, "delete deployment web --cascade=foreground");
}

#[test]
fn the_user_that_a_pod_or_a_template_names_must_be_the_caller() {
    let c = cluster(1);
    kubectl(&c, "create role maker --verb=create,get,patch --resource=pods,jobs");
    kubectl(&c, "create rolebinding maker --role=maker --user=ann");
    let by = |user: &str| pod(1).annotated("bobbin.dev/user", user);
    c.until("her rights", || job(&c, "honest", by("ann"), "--as=ann"), Result::is_ok).unwrap();
    let application = named_after(&c, "honest");
    assert_eq!(c.get(Kind::Application, &application)["spec"]["user"], "ann");
    c.pod("lone", pod(1));
    for outcome in [
        job(&c, "forged", by("bob"), "--as=ann"),
        run(&c, "kubectl", "run forged --as=ann --image=x --annotations=bobbin.dev/user=bob", ""),
        run(&c, "kubectl", "annotate pod lone --as=ann bobbin.dev/user=bob", ""),
    ] {
        assert!(outcome.unwrap_err().contains("bobbin.dev/user must be your own name, ann"));
    }
    kubectl(&c, "delete jobs --all --cascade=foreground");
}

#[test]
fn a_floor_above_a_jobs_parallelism_says_that_it_will_never_be_met() {
    let c = cluster(1);
    job(&c, "narrow", pod(1).annotated("bobbin.dev/min-count", "3"), "").unwrap();
    c.application(
        &named_after(&c, "narrow"),
        json!({"reason": "GangWait", "message": "~It never will: its Job has at most 2 pods"}),
    );
    kubectl(&c, "delete jobs --all --cascade=foreground");
}
