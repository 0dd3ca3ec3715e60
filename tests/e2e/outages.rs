use crate::support::*;

/// A container whose first pod lingers, on the node that this returns, and whose second succeeds.
fn lingering_once(name: &'static str) -> (Application, String) {
    let mut template = busybox(&format!("case $HOSTNAME in *-0) {LINGER};; esac"));
    template["spec"]["tolerations"] = json!([{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}]);
    let application = Application::submit(name, asks_only(1, template));
    application.running("role=worker", 1);
    let node = application.pods()[0]["spec"]["nodeName"].as_str().unwrap().into();
    (application, node)
}

fn kubelet(command: &str, node: &str) {
    let program = std::env::var("KUBELET_SWITCH")
        .expect("set KUBELET_SWITCH to a command that takes stop or start, and a node");
    run(&format!("{program} {command} {node}"), "");
}

/// The pod that holds the Lease.
fn leader() -> String {
    let holder = get("lease/bobbin -n kube-system")["spec"]["holderIdentity"].take();
    holder.as_str().unwrap_or_default().split('_').next().unwrap().into()
}

#[test]
fn a_drained_container_runs_again_elsewhere_at_no_cost() {
    let _release = installed_alone();
    let (drained, node) = lingering_once("drained");
    run(&format!("kubectl drain {node} --pod-selector=bobbin.dev/application=drained --timeout=180s"), "");
    drained.wait("condition=Complete");
    run(&format!("kubectl uncordon {node}"), "");
    assert_eq!(drained.exit_statuses(), [-100, 0]);
    assert_ne!(drained.pods()[0]["spec"]["nodeName"], node);
}

#[test]
fn a_container_on_a_silent_node_is_replaced_while_the_node_is_still_silent() {
    let _release = installed_alone();
    let settings = json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "SchedulerConfig", "metadata": {"name": "default"}, "spec": {"nodeLostTimeout": "5s"}});
    apply(&settings);
    let (stranded, node) = lingering_once("stranded");
    kubelet("stop", &node);
    stranded.wait("condition=Complete");
    assert_eq!((stranded.exit_statuses(), stranded.pods().len()), (vec![-100, 0], 2));
    kubelet("start", &node);
    until("the old pod to go", || stranded.pods().len(), |pods| *pods == 1);
    run(&format!("kubectl wait node/{node} --for=condition=Ready --timeout=180s"), "");
    run("kubectl delete schedulerconfig/default", "");
}

#[test]
fn the_standby_takes_over_from_a_deleted_leader_with_books_that_need_no_mending() {
    let _release = installed_alone();
    let (steady, _) = lingering_once("survivor");
    let pod = steady.running("role=worker", 1).remove(0);
    let first = until("a leader", leader, |name| !name.is_empty());
    run(&format!("kubectl delete pod/{first} -n bobbin-e2e"), "");
    let second = until("another leader", leader, |name| !name.is_empty() && *name != first);
    let_finish(&pod);
    steady.wait("condition=Complete");
    assert_eq!(steady.exit_statuses(), [0]);
    let metrics = || {
        run(&format!("kubectl get --raw /api/v1/namespaces/bobbin-e2e/pods/{second}:8080/proxy/metrics"), "")
    };
    let metrics = until("an audit", metrics, |metrics| !metrics.contains("bobbin_audits_total 0\n"));
    assert!(
        metrics.contains("bobbin_leader 1\n") && metrics.contains("bobbin_audit_repairs_total 0\n"),
        "{metrics}"
    );
}
