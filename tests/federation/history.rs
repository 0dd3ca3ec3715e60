//! `bobbin server` at a hub.

use super::*;
use crate::server::Server;

#[test]
fn a_hubs_server_records_each_application_once_and_shows_a_members_own_by_that_members_rights() {
    let (f, _router) = fleet();
    let (own, admins) = Site::Hub.with(|hub| (hub.server_kubeconfig(), hub.kubeconfig()));
    let server = Server::on(&f.hub, &own, &admins, "--trusted-proxy=127.0.0.1");
    f.hub.run(
        "routed",
        "a",
        workers(2, pod(1).pretends("run-for", "1s").pretends("exit", "index=1:3"), json!({})),
    );
    f.hub.application("routed", json!({"phase": "Failed"}));
    let mut local = json!({"apiVersion": Kind::Application.api_version(), "kind": Kind::Application.name()});
    local["metadata"] = json!({"name": "local", "namespace": f.members[1].namespace(), "labels": {"bobbin.dev/hub": "not-ours"}});
    local["spec"] = json!({"queue": "b", "asks": [brief()]});
    Site::Member(1).with(|member| RUNTIME.block_on(member.create(&local))).unwrap();
    let rows = json!([{"name": "local", "cluster": "member-2"}, {"name": "routed", "cluster": "member-1", "asks": [{"containers": 2}]}]);
    for (name, row) in ["local", "routed"].into_iter().zip(rows.as_array().unwrap()) {
        server.shows(&f.hub, &format!("/data/history?name={name}"), json!({"rows": [row]}));
    }
    server.shows(
        &f.hub,
        "/ws/v1/cluster/metrics",
        json!({"clusterMetrics": {"appsSubmitted": 2, "totalNodes": 2, "totalVirtualCores": 8}}),
    );

    let metadata = json!({"name": "ann", "namespace": f.hub.namespace()});
    let rbac = |kind: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata});
    let (mut role, mut binding) = (rbac("Role"), rbac("RoleBinding"));
    role["rules"] =
        json!([{"apiGroups": ["bobbin.dev"], "resources": ["batchapplications"], "verbs": ["list"]}]);
    (binding["roleRef"], binding["subjects"]) =
        (json!({"kind": "Role", "name": "ann"}), json!([{"kind": "User", "name": "ann"}]));
    [role, binding]
        .iter()
        .for_each(|object| Site::Hub.with(|hub| RUNTIME.block_on(hub.create(object))).unwrap());
    for page in ["history", "applications"] {
        let seen = || server.send(&format!("GET /data/{page}"), &["X-Remote-User: ann"], "").body;
        assert!(!f.hub.until("what she routed", seen, |seen| seen.contains("routed")).contains("local"));
    }
}
