use bobbin::yaml;

use super::{kubectl, run};
use crate::support::*;

pub fn rendered(c: &Cluster, flags: &str) -> Result<Vec<Value>, String> {
    run(c, "helm", &format!("template bobbin charts/bobbin {flags}"), "")
        .map(|text| yaml::documents(&text).unwrap())
}

#[test]
fn the_charts_crds_are_the_generated_ones_and_are_kept() {
    let c = cluster(0);
    let crds =
        rendered(&c, "").unwrap().into_iter().filter(|object| object["kind"] == "CustomResourceDefinition");
    let keep = |crd: &Value| {
        (crd["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep").then(|| crd["spec"].clone())
    };
    assert_eq!(
        crds.map(|crd| keep(&crd)).collect::<Vec<_>>(),
        bobbin::api::crds().iter().map(|crd| Some(json!(crd.spec))).collect::<Vec<_>>()
    );
}

#[test]
fn neither_argo_cd_nor_flux_may_delete_a_crd_and_the_chart_makes_nothing_else_that_holds_work() {
    let c = cluster(0);
    let kept = json!({
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
    let holds_work = |object: &Value| {
        object["kind"] == "Namespace" || text(&object["apiVersion"]).starts_with("bobbin.dev/")
    };
    for flags in ["", "--set hub.enabled=true", "--set member.enabled=true"] {
        let (crds, others): (Vec<_>, Vec<_>) = rendered(&c, flags)
            .unwrap()
            .into_iter()
            .partition(|object| object["kind"] == "CustomResourceDefinition");
        let is_kept = |crd: &&Value| shows(&crd["metadata"]["annotations"], &kept);
        assert_eq!(crds.iter().filter(is_kept).count(), bobbin::api::crds().len());
        assert!(!others.iter().any(holds_work));
    }
}

#[test]
fn the_time_after_which_a_replica_counts_as_hung_can_be_set() {
    let c = cluster(0);
    let objects = rendered(&c, "--set lease.hangSeconds=300").unwrap();
    let deployment = objects.iter().find(|object| object["kind"] == "Deployment").unwrap();
    let arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    assert!(arguments.contains(&json!("--hang-seconds=300")), "{arguments:?}");
}

#[test]
fn a_misspelt_or_mistyped_value_is_refused() {
    let c = cluster(0);
    assert!(rendered(&c, "--set image.repo=x").unwrap_err().contains("repo"));
    assert!(rendered(&c, "--set writePool=0").unwrap_err().contains("writePool"));
}

#[test]
fn the_operators_pod_passes_the_restricted_level_and_users_get_rights_by_aggregation() {
    let c = cluster(0);
    let namespace = c.namespace();
    kubectl(&c, &format!("label namespace {namespace} pod-security.kubernetes.io/enforce=restricted"));
    run(
        &c,
        "helm",
        "install bobbin charts/bobbin --set crds.install=false,admissionPolicies=false,image.repository=example/bobbin,image.tag=7",
        "",
    )
    .unwrap();
    let pods = c.until("its pod", || c.list(bobbin::engine::Kind::Pod), |pods| pods.len() == 2);
    assert_eq!(pods[0]["spec"]["containers"][0]["image"], "example/bobbin:7");

    kubectl(&c, "create rolebinding edit --clusterrole=edit --user=editor");
    kubectl(&c, "create rolebinding view --clusterrole=view --user=viewer");
    let can = |what: &str| run(&c, "kubectl", &format!("auth can-i {what}"), "").is_ok();
    let allowed =
        ["create bapp --as=editor", "patch ask --subresource=scale --as=editor", "list bapp --as=viewer"];
    c.until("aggregation", || allowed.map(can), |answers| *answers == [true; 3]);
    let operator = format!("get secrets --as=system:serviceaccount:{namespace}:bobbin");
    assert_eq!(["create bapp --as=viewer", "update bq --as=editor", &operator].map(can), [false; 3]);
    run(&c, "helm", "uninstall bobbin", "").unwrap();
}

#[test]
fn the_server_has_a_volume_that_is_kept_or_a_database_secret_and_impersonates_only_for_a_proxy() {
    let c = cluster(0);
    let server =
        |flags: &str| json!(rendered(&c, &format!("--set server.enabled=true{flags}")).unwrap()).to_string();
    let parts = [
        r#""kind":"PersistentVolumeClaim""#,
        r#""secretKeyRef":{"key":"url","name":"db"}"#,
        r#"["impersonate"]"#,
    ];
    let has = |flags: &str| parts.map(|part| server(flags).contains(part));
    assert_eq!(has(""), [true, false, false]);
    assert_eq!(
        has(",server.databaseSecret=db,server.replicas=2,server.trustedProxies={10.0.0.7}"),
        [false, true, true]
    );
    assert!(
        rendered(&c, "--set server.enabled=true,server.replicas=2").unwrap_err().contains("needs PostgreSQL")
    );
}

#[test]
fn a_hub_runs_the_router_and_a_member_gives_it_an_account_that_can_touch_no_pod_or_secret() {
    let c = cluster(0);
    let flags = "--set crds.install=false,admissionPolicies=false,replicas=0";
    run(&c, "helm", &format!("install hub charts/bobbin {flags},hub.enabled=true"), "").unwrap();
    run(&c, "helm", &format!("install member charts/bobbin {flags},member.enabled=true"), "").unwrap();
    let arguments = kubectl(&c, "get deploy/hub-bobbin -o jsonpath={..args[*]}");
    assert_eq!(arguments, "router --listen=:8080 --lease-namespace=kube-system --lease-seconds=15");
    let can = |account: &str, what: &str| {
        run(
            &c,
            "kubectl",
            &format!("auth can-i {what} --as=system:serviceaccount:{}:{account}", c.namespace()),
            "",
        )
        .is_ok()
    };
    let asked = ["create bapp", "get secrets", "get secrets -n default", "create pods", "list bmc"];
    let answers = || ["hub-bobbin", "member-bobbin-hub"].map(|account| asked.map(|what| can(account, what)));
    c.until("the rights", answers, |all| {
        *all == [[false, true, false, false, true], [true, false, false, false, true]]
    });
    run(&c, "helm", "uninstall hub member", "").unwrap();
    assert!(
        rendered(&c, "--set hub.enabled=true,member.enabled=true")
            .unwrap_err()
            .contains("cannot both be true")
    );
}

#[test]
fn arguments_variables_the_account_and_the_security_context_can_be_set_and_the_operator_outranks_all_work() {
    let c = cluster(0);
    let flags = "--set extraArgs={--hang-seconds=9},extraEnv[0].name=A,extraEnv[0].value=b,podSecurityContext.runAsUser= \
                 --set serviceAccount.create=false,serviceAccount.name=mine";
    let objects = rendered(&c, flags).unwrap();
    let of_kind =
        |kind: &str| objects.iter().find(|object| object["kind"] == kind).cloned().unwrap_or_default();
    let pod = &of_kind("Deployment")["spec"]["template"]["spec"];
    let context = json!({"runAsUser": null, "runAsNonRoot": true});
    assert!(
        shows(
            pod,
            &json!({"serviceAccountName": "mine", "priorityClassName": "bobbin", "securityContext": context})
        ),
        "{pod}"
    );
    let last = |list: &str| pod["containers"][0][list].as_array().unwrap().last().unwrap().clone();
    assert_eq!([last("args"), last("env")], [json!("--hang-seconds=9"), json!({"name": "A", "value": "b"})]);
    assert!(shows(&of_kind("PriorityClass"), &json!({"value": 1_000_000_000, "preemptionPolicy": "Never"})));
    assert!(of_kind("ServiceAccount").is_null());
    let given_to_others: Vec<&Value> = objects
        .iter()
        .filter(|object| object["subjects"].get(0).is_some_and(|subject| subject["name"] != "mine"))
        .map(|binding| &binding["roleRef"]["name"])
        .collect();
    assert_eq!(given_to_others, ["bobbin-heartbeat"]);
}

#[test]
fn the_api_server_fills_nothing_into_a_policy_that_argo_cd_could_take_for_a_difference() {
    let c = cluster(0);
    let minor = kubectl(&c, "version -o json").parse::<Value>().unwrap()["serverVersion"]["minor"].take();
    let wanted =
        rendered(&c, &format!("--show-only templates/policies.yaml --kube-version 1.{}.0", text(&minor)))
            .unwrap();
    let of_version = if text(&minor).as_str() >= "36" { 3 } else { 0 };
    assert_eq!(
        wanted.iter().filter(|object| object["kind"] == "MutatingAdmissionPolicy").count(),
        of_version
    );
    let stored: Value = run(
        &c,
        "kubectl",
        "get -o json -f -",
        &json!({"apiVersion": "v1", "kind": "List", "items": wanted}).to_string(),
    )
    .unwrap()
    .parse()
    .unwrap();
    for (at, policy) in wanted.iter().enumerate() {
        assert_eq!(stored["items"][at]["spec"], policy["spec"], "{}", policy["metadata"]["name"]);
    }
}

#[test]
fn a_release_needs_the_crates_version_as_its_tag_and_its_chart_names_the_published_image() {
    let (c, dist) = (cluster(0), tempfile::tempdir().unwrap());
    let package = |arguments: [&str; 2]| {
        let mut command = std::process::Command::new("scripts/package");
        command.args(arguments).env("DIST", dist.path()).env("PATH", bobbin::sandbox::search_path().unwrap());
        command.env("KUBECONFIG", &crate::KUBECONFIGS.get().unwrap()[0]).output().unwrap().status.success()
    };
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        [["check", &format!("v{version}")], ["check", "v9"], ["chart", "example/bobbin"]].map(package),
        [true, false, true]
    );
    let manifests =
        run(&c, "helm", &format!("template {}/bobbin-{version}.tgz", dist.path().display()), "").unwrap();
    assert!(manifests.contains(&format!("example/bobbin:{version}")));
}
