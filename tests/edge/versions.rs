//! What differs between releases of Kubernetes. These pass on any, and run on the newest as well.

use bobbin::engine::Kind;

use super::cli::says;
use super::kubectl;
use crate::support::*;

pub fn has_claims(c: &Cluster) -> bool {
    kubectl(c, "api-versions").lines().any(|line| line == "resource.k8s.io/v1")
}

#[test]
fn a_claim_is_unsupported_only_where_the_api_is_missing_and_other_work_runs_either_way() {
    let c = cluster(1);
    c.run("claimant", "default", workers(1, pod(1).claiming("one"), json!({})));
    c.run("other", "default", plain(1));
    c.application(
        "claimant",
        json!({"reason": if has_claims(&c) { "AwaitingClaim" } else { "Unsupported" }}),
    );
    c.runs_on("other", &[("n1", 1)]);
    says(&c, "nodes", &["n1 Ready"]);
    says(&c, "why claimant", &["To unblock"]);
}

#[test]
fn why_and_nodes_show_devices_on_a_release_that_has_them() {
    let c = cluster(2);
    if !has_claims(&c) {
        return assert!(!says(&c, "nodes", &["n1 Ready"]).contains(GPUS));
    }
    drop(c);
    let c = cluster_with_gpus(2, 1);
    c.claim_template("one", json!({}));
    c.run("holder", "default", workers(2, pod(1).claiming("one"), json!({})));
    c.settles("holder", 2, "");
    c.run("late", "default", workers(1, pod(1).claiming("one"), json!({})));
    c.settles("late", 0, "NoNodeFits");
    says(&c, "nodes", &[&format!("1 cpu, 1 {GPUS}, 16Mi 4 cpu, 1 {GPUS}")]);
    says(&c, "why late", &[&format!("2 with too little {GPUS} free"), "holder"]);
    c.list(Kind::DeviceClass)
        .iter()
        .for_each(|class| c.delete(Kind::DeviceClass, &text(&class["metadata"]["name"])));
}
