use bobbin::engine::Kind;
use bobbin::sandbox::Federation;
use http::Method;

use super::{apart, brief, fleet};
use crate::RUNTIME;
use crate::outages::Replica;
use crate::real::Site;
use crate::support::*;

fn kubeconfig_with(user: Value) -> Vec<u8> {
    let text = std::fs::read_to_string(Site::Member(0).with(|own| own.router_kubeconfig())).unwrap();
    let mut config = bobbin::yaml::documents(&text).unwrap().remove(0);
    json_patch::merge(&mut config["users"][0]["user"], &user);
    config.to_string().into_bytes()
}

#[test]
fn a_rotated_secret_is_picked_up_and_the_status_shows_capacity_and_backlog() {
    let f = apart();
    f.join("member-1", kubeconfig_with(json!({"token": "expired"})));
    f.join("garbled", b"token: [s3cret".into());
    let router = f.router("");
    f.is_ready("member-1", "False", "Unauthorized");
    f.is_ready("garbled", "False", "does not hold a kubeconfig");
    f.hub.run("job", "a", plain(6));
    f.hub.application("job", json!({"reason": "NoMemberFits", "message": "~member-1: Unauthorized"}));
    let rotate = |kubeconfig| {
        let ([secret, _], path) =
            (Federation::membership("member-1", kubeconfig), "/api/v1/namespaces/default/secrets/member-1");
        Site::Hub.with(|hub| RUNTIME.block_on(hub.admin().call(Method::PATCH, path, Some(&secret))));
    };
    rotate(kubeconfig_with(json!({})));
    let status = json!({"capacity": {"cpu": "4"}, "used": {"cpu": "4"}, "pending": {"cpu": "2"}, "applications": {"running": 1}});
    f.hub.status(Kind::Member, "member-1", status);
    rotate(std::fs::read(&f.to[0].kubeconfig).unwrap());
    f.hub.eventually("the new way to be used", || f.to[0].count(|_, path| path.ends_with("/queues")) > 0);
    assert!(!router.has_logged("s3cret"));
}

#[test]
fn a_kubeconfig_that_runs_a_command_is_refused_unless_the_flag_allows_it() {
    let (f, folder) = (apart(), tempfile::tempdir().unwrap());
    let own: Value = serde_json::from_slice(&kubeconfig_with(json!({}))).unwrap();
    let (version, trace) = ("client.authentication.k8s.io/v1", folder.path().join("ran"));
    let credential =
        json!({"apiVersion": version, "kind": "ExecCredential", "status": own["users"][0]["user"]});
    let arguments = json!(["-c", r#"touch "$0"; echo "$1""#, trace, credential.to_string()]);
    let exec = json!({"apiVersion": version, "command": "sh", "args": arguments, "interactiveMode": "Never"});
    f.join("member-1", kubeconfig_with(json!({"token": null, "exec": exec})));
    let router = f.router("");
    f.is_ready("member-1", "False", "--allow-local-credentials");
    assert!(!trace.exists());
    router.signal("TERM");
    let _router = f.router("--allow-local-credentials");
    f.is_ready("member-1", "True", "");
}

#[test]
fn an_operator_never_leads_at_a_hub_even_when_its_router_has_stopped() {
    let (f, mut router) = fleet();
    let operator = Replica::run("operator", &Site::Hub.with(|hub| hub.operator_kubeconfig()), "");
    f.hub.eventually("its complaint", || operator.has_logged("belongs to another role"));
    router.signal("TERM");
    assert!(router.process.0.wait().unwrap().success());
    f.hub.run("job", "a", brief());
    let _next = f.router("");
    f.ran_once("job");
    assert!(!operator.has_logged("leading") && f.hub.list(Kind::Queue).is_empty());
}

#[test]
fn a_kubeconfig_that_leads_to_the_wrong_cluster_is_not_used_and_loses_nothing() {
    let (f, _router) = fleet();
    f.hub.run("job", "a", plain(1));
    f.hub.settles("job", 1, "");
    f.hub.edit(Kind::Member, "member-1", json!({"kubeconfigSecret": {"name": "member-2"}}));
    f.hub.application("job", json!({"reason": "MemberUnreachable", "message": "~another cluster"}));
    f.hub.edit(Kind::Member, "member-1", json!({"kubeconfigSecret": {"name": "member-1"}}));
    f.hub.settles("job", 1, "");
    f.join("twin", std::fs::read(&f.to[0].kubeconfig).unwrap());
    f.is_ready("twin", "False", "the same cluster as member-1");
}
