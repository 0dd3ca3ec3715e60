use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::*;

const NAMESPACE: &str = "--namespace bobbin-e2e";

/// A folder on one node, emptied and opened to the server's user, since the cluster need have no provisioner.
fn make_volume() {
    let folder = json!({"path": "/tmp/bobbin-e2e-history", "type": "DirectoryOrCreate"});
    let mut pod = busybox("rm -f /data/*; chmod 777 /data");
    pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    let spec = json!({"restartPolicy": "Never", "volumes": [{"name": "data", "hostPath": folder}]});
    json_patch::merge(
        &mut pod,
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "prepare"}, "spec": spec}),
    );
    apply(&pod);
    run("kubectl wait pod/prepare --for=jsonpath={.status.phase}=Succeeded --timeout=2m", "");
    let node = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [get("pod/prepare")["spec"]["nodeName"]]});
    let spec = json!({
        "capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": "by-hand", "hostPath": folder,
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}},
    });
    apply(
        &json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "history"}, "spec": spec}),
    );
    run("kubectl delete pod/prepare", "");
}

/// Through a forwarded port, with the certificate that the cluster names.
fn ask_server(line: &str) -> Result<String, String> {
    let words = format!("port-forward service/bobbin-server :8088 {NAMESPACE}");
    let mut forward = Command::new("kubectl").args(words.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(forward.stdout.take().unwrap()).lines();
    let said = lines.next().and_then(Result::ok).unwrap_or_default();
    let (address, token) =
        (said.split(' ').nth(2).unwrap_or_default(), run("kubectl create token monitor", ""));
    let answer = try_run(
        &format!("{} {line} --server=https://{address} --token={token}", env!("CARGO_BIN_EXE_bobbin")),
        "",
    );
    drop((forward.kill(), forward.wait()));
    answer
}

#[test]
fn the_charts_server_keeps_history_on_its_volume_and_serves_it_over_tls() {
    let _release = installed_alone();
    make_volume();
    install("--set server.enabled=true,server.volume.storageClassName=by-hand");
    run("kubectl create serviceaccount monitor", "");
    run(
        "kubectl create clusterrolebinding monitor --clusterrole=bobbin-monitor --serviceaccount=default:monitor",
        "",
    );
    Application::submit("remembered", asks_only(1, busybox("sleep 3"))).wait("condition=Complete");
    let is_recorded =
        |answer: &Result<String, String>| answer.as_ref().is_ok_and(|text| text.contains("Deleted:"));
    until("its record", || ask_server("status remembered"), is_recorded).unwrap();

    run(&format!("kubectl delete pod --selector=app.kubernetes.io/name=bobbin-server {NAMESPACE}"), "");
    let status =
        until("its record, after a restart", || ask_server("status remembered"), is_recorded).unwrap();
    assert!(status.contains("Succeeded") && status.contains("cpu-seconds"), "{status}");
    install("");
    run(&format!("kubectl delete pvc/bobbin-server pv/history clusterrolebinding/monitor {NAMESPACE}"), "");
    run("kubectl delete serviceaccount/monitor", "");
}
