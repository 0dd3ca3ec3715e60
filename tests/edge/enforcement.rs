//! A namespace labelled `bobbin.dev/enforce`, as ordinary users. These pass on any release, and run on the newest as well.

use bobbin::engine::Kind;

use super::identity::with_users;
use super::{kubectl, refused, run};
use crate::support::*;

const ANN: &str = "ann --as-group=data";
/// Another namespace's service account, as a framework's operator has.
const OPERATOR: &str = "system:serviceaccount:kube-system:framework";

pub fn enforced() -> Cluster {
    let c = with_users(1);
    kubectl(&c, &format!("create rolebinding operator --clusterrole=edit --user={OPERATOR}"));
    kubectl(&c, &format!("label namespace {} bobbin.dev/enforce=true", c.namespace()));
    c.status(Kind::Queue, "root", json!({"state": "Running"}));
    for spec in [json!({"nodeName": "n1"}), json!({"schedulerName": "other"})] {
        let tried = || create(&c, "ann --dry-run=server", &a_pod(pod(1).with(spec.clone())));
        c.until("the policies", tried, |outcome| {
            outcome.as_ref().is_err_and(|error| error.contains("Bobbin's queues"))
        })
        .unwrap_err();
    }
    c
}

fn mutates(c: &Cluster) -> bool {
    kubectl(c, "get --raw /apis/admissionregistration.k8s.io/v1").contains("mutatingadmissionpolicies")
}

fn for_bobbin() -> Template {
    pod(1).with(json!({"schedulerName": "bobbin", "restartPolicy": "Never"}))
}

fn a_pod(template: Template) -> Value {
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "pod-"}});
    json_patch::merge(&mut pod, &template.0);
    pod
}

fn a_job(template: Template) -> Value {
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}, "spec": {"template": template}})
}

fn a_cron_job(template: Template) -> Value {
    let spec = json!({"schedule": "@yearly", "jobTemplate": {"spec": {"template": template}}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "cron"}, "spec": spec})
}

fn with_selector(kind: &str, template: Template) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template.labelled("app", "web").with(json!({"restartPolicy": "Always"}))});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": spec})
}

fn send(c: &Cluster, verb: &str, who: &str, object: &Value) -> Result<Value, String> {
    run(c, "kubectl", &format!("{verb} --as={who} -o json -f -"), &object.to_string())
        .map(|made| made.parse().unwrap())
}

fn create(c: &Cluster, who: &str, object: &Value) -> Result<Value, String> {
    send(c, "create", who, object)
}

#[test]
fn a_pod_cannot_pass_the_queues_by_whatever_it_pretends_to_be() {
    let c = enforced();
    let placed = || for_bobbin().with(json!({"nodeName": "n1"}));
    let mut of_daemon_set = placed();
    of_daemon_set.0["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "a", "uid": "a", "controller": true}]);
    let of_bobbin = placed().labelled("app.kubernetes.io/name", "bobbin");
    let mirror = placed()
        .annotated("kubernetes.io/config.mirror", "a")
        .with(json!({"automountServiceAccountToken": false}));
    for template in [placed(), of_daemon_set, of_bobbin, mirror.clone()] {
        refused(create(&c, "ann", &a_pod(template)), "remove spec.nodeName");
    }
    create(&c, "bob --as-group=system:nodes --dry-run=server", &a_pod(mirror)).unwrap();
    let unchanged = create(&c, "ann", &a_pod(pod(1)));
    match mutates(&c) {
        true => assert_eq!(unchanged.unwrap()["spec"]["schedulerName"], "bobbin"),
        false => refused(unchanged, "set spec.schedulerName to bobbin"),
    }
    let for_yunikorn = || create(&c, "ann", &a_pod(pod(1).with(json!({"schedulerName": "yunikorn"}))));
    refused(for_yunikorn(), "have yunikorn listed in the SchedulerConfig's schedulerNames");
    c.configure(json!({"schedulerNames": ["yunikorn"]}));
    c.until("the name to count", for_yunikorn, Result::is_ok).unwrap();
}

#[test]
fn daemon_sets_and_bobbins_own_pods_pass() {
    let c = enforced();
    create(&c, "ann", &with_selector("DaemonSet", pod(1))).unwrap();
    let pods = c.until("its pod", || c.list(Kind::Pod), |pods| pods.len() == 1);
    assert_eq!(pods[0]["spec"]["schedulerName"], "default-scheduler");
    kubectl(&c, "delete daemonset web");
    c.run("job", "default", plain(1));
    c.running("job", "index=0");
    run(&c, "helm", "install enforced charts/bobbin --set crds.install=false,admissionPolicies=false", "")
        .unwrap();
    let names = || kubectl(&c, "get pods -l app.kubernetes.io/name=bobbin -o jsonpath={..schedulerName}");
    c.until("the operator's pods", names, |names| names == "default-scheduler default-scheduler");
    run(&c, "helm", "uninstall enforced", "").unwrap();
}

#[test]
fn a_job_gets_into_a_queue_that_admits_by_group_and_from_1_36_it_need_say_nothing() {
    let c = enforced();
    c.configure(json!({"placementRules": [{"group": "data", "queue": "root.data"}]}));
    c.queue("root.data", json!({"access": {"groups": ["data"]}}));
    let template = match mutates(&c) {
        true => pod(1).with(json!({"restartPolicy": "Never"})),
        false => for_bobbin().annotated("bobbin.dev/user", "ann").annotated("bobbin.dev/groups", " data, "),
    };
    create(&c, ANN, &a_job(template)).unwrap();
    c.application_of("job", json!({"phase": "Running", "queue": "root.data"}));
    assert!(shows(&c.list(Kind::Application)[0]["spec"], &json!({"user": "ann", "groups": ["data"]})));
    kubectl(&c, "delete job job");
}

#[test]
fn nobody_can_claim_anothers_name_or_groups_by_a_pod_a_workload_or_an_operator() {
    let c = enforced();
    for (key, claim, why) in [
        ("bobbin.dev/user", "ann", "must be your own name"),
        ("bobbin.dev/groups", "dev,data", "groups that you are in"),
    ] {
        let claiming = || for_bobbin().annotated(key, claim);
        for object in [
            a_pod(claiming()),
            a_job(claiming()),
            a_cron_job(claiming()),
            with_selector("StatefulSet", claiming()),
        ] {
            refused(create(&c, "bob --as-group=dev", &object), why);
        }
        refused(create(&c, OPERATOR, &a_pod(claiming())), "cannot vouch");
    }
    refused(
        create(&c, OPERATOR, &a_pod(for_bobbin().annotated("bobbin.dev/user", OPERATOR))),
        "cannot vouch",
    );
    assert_eq!(create(&c, OPERATOR, &a_pod(for_bobbin())).unwrap()["metadata"]["annotations"], Value::Null);

    let of = |user| {
        a_cron_job(for_bobbin().annotated("bobbin.dev/user", user).annotated("bobbin.dev/groups", "data"))
    };
    create(&c, ANN, &of("ann")).unwrap();
    refused(send(&c, "replace", "bob", &of("bob")), "groups that you are in");
    send(&c, "replace", "bob", &of("ann")).unwrap();
}

#[test]
fn from_1_36_the_first_submitter_is_stamped_and_stays_through_edits_by_others() {
    let c = enforced();
    let stamped = |stamp: Value| if mutates(&c) { stamp } else { Value::Null };
    let deployment = with_selector("Deployment", for_bobbin());
    let application = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": "job"}, "spec": {}});
    for (verb, who) in [("create", ANN), ("replace", "bob --as-group=dev")] {
        let annotations =
            send(&c, verb, who, &deployment).unwrap()["spec"]["template"]["metadata"]["annotations"].take();
        assert_eq!(annotations, stamped(json!({"bobbin.dev/user": "ann", "bobbin.dev/groups": "data"})));
    }
    let first = create(&c, ANN, &application).unwrap();
    assert_eq!(
        [&first["spec"]["user"], &first["spec"]["groups"]],
        [&stamped(json!("ann")), &stamped(json!(["data"]))]
    );
    c.application("job", json!({"phase": "Accepted"}));
    let replaced =
        c.until("no conflict", || send(&c, "replace", "bob", &application), Result::is_ok).unwrap();
    assert_eq!(replaced["spec"], first["spec"]);
    kubectl(&c, "delete deployment web");
}
