//! As ordinary users, who hold the role `edit` in one namespace.

use bobbin::engine::Kind;

use super::{kubectl, run};
use crate::support::*;

/// With the rights that the chart aggregates into `edit`, for ann, bob and a GitOps robot.
pub fn with_users(nodes: u32) -> Cluster {
    let c = cluster(nodes);
    let roles =
        run(&c, "helm", "template users charts/bobbin --show-only templates/user-rbac.yaml", "").unwrap();
    run(&c, "kubectl", "apply -f -", &roles).unwrap();
    kubectl(&c, "create rolebinding edit --clusterrole=edit --user=ann --user=bob --user=robot");
    c.until("their rights", || run(&c, "kubectl", "auth can-i create bapp --as=ann", ""), Result::is_ok)
        .unwrap();
    c
}

fn apply_as(c: &Cluster, who: &str, name: &str, spec: Value) -> Result<String, String> {
    let application = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": name}, "spec": spec});
    run(c, "kubectl", &format!("apply --as={who} -f -"), &application.to_string())
}

#[test]
fn a_forged_user_or_group_is_refused_unless_the_caller_may_submit_as_others() {
    let c = with_users(0);
    assert!(
        apply_as(&c, "bob", "forged", json!({"user": "ann"}))
            .unwrap_err()
            .contains("spec.user must be your own name, bob")
    );
    assert!(apply_as(&c, "bob", "forged", json!({"groups": ["data"]})).unwrap_err().contains("spec.groups"));
    apply_as(&c, "bob --as-group=data", "honest", json!({"user": "bob", "groups": ["data"]})).unwrap();
    apply_as(&c, "bob", "anonymous", json!({})).unwrap();
    assert!(
        apply_as(&c, "bob", "anonymous", json!({"user": "ann"})).unwrap_err().contains("spec.user: Invalid")
    );
    kubectl(&c, "create role proxy --verb=submit-as --resource=batchapplications.bobbin.dev");
    kubectl(&c, "create rolebinding proxy --role=proxy --user=robot");
    c.until("the right", || apply_as(&c, "robot", "proxied", json!({"user": "ann"})), Result::is_ok).unwrap();
}

#[test]
fn a_reapply_by_another_caller_passes_keeps_the_owner_and_its_priority_shows() {
    let c = with_users(1);
    apply_as(&c, "ann", "job", json!({"user": "ann", "priority": 5})).unwrap();
    c.application("job", json!({"priority": 5}));
    apply_as(&c, "robot", "job", json!({"user": "ann", "priority": 8})).unwrap();
    c.application("job", json!({"priority": 8}));
    assert_eq!(c.get(Kind::Application, "job")["spec"]["user"], "ann");
}

#[test]
fn a_user_may_report_but_not_forge_admission_or_a_pods_owner() {
    let c = with_users(1);
    apply_as(&c, "ann", "job", json!({})).unwrap();
    c.application("job", json!({"phase": "Accepted"}));
    let patch = |status: Value| {
        run(
            &c,
            "kubectl",
            &format!(
                "patch bapp/job --as=ann --subresource=status --type=merge -p {}",
                json!({"status": status})
            ),
            "",
        )
    };
    assert!(patch(json!({"queue": "root.other"})).unwrap_err().contains("only status.report"));
    patch(json!({"report": {"progress": 5}})).unwrap();
    let owner =
        json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "name": "job", "uid": "any"});
    let forged = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "forged", "ownerReferences": [owner]}, "spec": pod(1).0["spec"]});
    assert!(
        run(&c, "kubectl", "create --as=ann -f -", &forged.to_string())
            .unwrap_err()
            .contains("only Bobbin may")
    );
}

#[test]
fn a_user_may_relabel_a_container_but_not_disown_it() {
    let c = with_users(1);
    c.run("job", "default", plain(1));
    let name = c.running("job", "index=0");
    let patch = |metadata: Value| {
        run(
            &c,
            "kubectl",
            &format!("patch pod/{name} --as=ann --type=merge -p {}", json!({"metadata": metadata})),
            "",
        )
    };
    patch(json!({"labels": {"colour": "red"}})).unwrap();
    assert!(patch(json!({"ownerReferences": null})).unwrap_err().contains("or take one away"));
    let billed_elsewhere = json!({"annotations": {"bobbin.dev/granted-in": "root.other"}});
    assert!(patch(billed_elsewhere).unwrap_err().contains("change its annotation"));
}

#[test]
fn an_idle_queues_first_job_takes_its_share_back_from_another_user() {
    let c = with_users(2);
    c.configure(json!({"preemption": {"notice": "2s"}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    apply_as(&c, "ann", "borrower", json!({"queue": "a", "user": "ann", "asks": [plain(50)]})).unwrap();
    c.settles("borrower", 8, "NoNodeFits");
    apply_as(&c, "bob", "owner", json!({"queue": "b", "user": "bob", "asks": [plain(50)]})).unwrap();
    c.settles("owner", 4, "NoNodeFits");
    c.announces("PreemptionNotice", "about to be preempted");
}
