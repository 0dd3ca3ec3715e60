//! Real containers on real nodes: the cluster in `KUBECONFIG`, with the operator installed by Helm.
//! `docs/testing.md` says what the cluster needs.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use serde_json::{Value, json};

/// Held for writing by the test that takes the operator away.
static RELEASE: LazyLock<RwLock<()>> = LazyLock::new(|| {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    apply(
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "bobbin-e2e", "labels": labels}}),
    );
    install("");
    RwLock::new(())
});

#[track_caller]
fn run(line: &str, input: &str) -> String {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let mut child = command
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect(line);
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn apply(object: &Value) {
    run("kubectl apply -f -", &object.to_string());
}

fn install(flags: &str) {
    let image = std::env::var("BOBBIN_IMAGE")
        .expect("set BOBBIN_IMAGE to an image of Bobbin that the nodes have, as NAME:TAG");
    let (repository, tag) = image.rsplit_once(':').expect("BOBBIN_IMAGE has no tag");
    let values = format!("--set image.repository={repository} --set-string image.tag={tag} {flags}");
    run(
        &format!(
            "helm upgrade --install bobbin charts/bobbin --namespace bobbin-e2e --wait --timeout 3m {values}"
        ),
        "",
    );
}

fn installed() -> RwLockReadGuard<'static, ()> {
    RELEASE.read().unwrap_or_else(PoisonError::into_inner)
}

fn busybox(script: &str) -> Value {
    let container = json!({
        "name": "main",
        "image": std::env::var("BUSYBOX_IMAGE").unwrap_or_else(|_| "busybox:1".into()),
        "command": ["sh", "-c", script],
        "resources": {"requests": {"cpu": "50m"}, "limits": {"memory": "32Mi"}},
    });
    json!({"spec": {"terminationGracePeriodSeconds": 2, "containers": [container]}})
}

fn asks_only(count: u32, template: Value) -> Value {
    json!({"asks": [{"name": "w", "count": count, "template": template}]})
}

/// Deleted when dropped.
struct Application(&'static str);

impl Application {
    fn submit(name: &'static str, spec: Value) -> Self {
        apply(
            &json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": name}, "spec": spec}),
        );
        Self(name)
    }

    #[track_caller]
    fn wait(&self, what: &str) -> Value {
        run(&format!("kubectl wait bapp/{} --for={what} --timeout=180s", self.0), "");
        get(&format!("bapp/{}", self.0))["status"].take()
    }

    fn exit_statuses(&self) -> Vec<i64> {
        let ask = get(&format!("ask/{}-w", self.0));
        ask["status"]["recentEndings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|ending| ending["exitStatus"].as_i64().unwrap())
            .collect()
    }

    fn pods(&self) -> Vec<Value> {
        serde_json::from_value(get(&format!("pods -l bobbin.dev/application={}", self.0))["items"].take())
            .unwrap()
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        // A failure is left to be looked at.
        if !std::thread::panicking() {
            run(&format!("kubectl delete bapp/{} --cascade=foreground --timeout=180s", self.0), "");
        }
    }
}

fn get(what: &str) -> Value {
    serde_json::from_str(&run(&format!("kubectl get {what} -o json"), "")).unwrap()
}

#[test]
fn an_application_succeeds_and_its_logs_can_be_read() {
    let _release = installed();
    let hello = Application::submit("hello", asks_only(3, busybox("echo $BOBBIN_INDEX of $BOBBIN_COUNT")));
    assert_eq!(hello.wait("condition=Complete")["containers"]["succeeded"], 3);
    assert_eq!(run("kubectl logs -l bobbin.dev/application=hello,bobbin.dev/index=2", ""), "2 of 3\n");
}

#[test]
fn real_endings_get_their_exit_statuses() {
    let _release = installed();
    let mut no_such_command = busybox("");
    no_such_command["spec"]["containers"][0]["command"] = json!(["/no/such/command"]);
    let cases = [
        (Application::submit("exits-3", asks_only(1, busybox("exit 3"))), 3),
        (
            Application::submit(
                "out-of-memory",
                asks_only(1, busybox("exec dd if=/dev/zero of=/dev/null bs=200M")),
            ),
            -104,
        ),
        (Application::submit("no-such-command", asks_only(1, no_such_command)), -1000),
    ];
    for (application, exit_status) in cases {
        assert_eq!(
            application.wait("condition=Failed")["message"],
            "Containers: 1 in total, 1 completed, 1 failed."
        );
        assert_eq!(application.exit_statuses(), [exit_status]);
    }
}

#[test]
fn a_master_that_fails_on_one_node_succeeds_on_another() {
    let _release = installed();
    let nodes = get("nodes");
    let bad = nodes["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|node| node["spec"]["taints"].is_null())
        .unwrap()["metadata"]["name"]
        .clone();
    let mut template = busybox(&format!("test $NODE != {bad}"));
    template["spec"]["containers"][0]["env"] =
        json!([{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]);
    let moves = Application::submit(
        "moves",
        json!({"master": {"template": template, "locality": {"nodes": [{"name": bad}]}}}),
    );
    let status = moves.wait("condition=Complete");
    assert_eq!([&status["attempts"][0]["node"], &status["blacklistedNodes"][0]], [&bad, &bad]);
    assert_eq!([&status["attempts"][0]["exitStatus"], &status["attempts"][1]["exitStatus"]], [1, 0]);
}

#[test]
fn a_container_that_exits_0_when_it_is_deleted_runs_again() {
    let _release = installed();
    let script = "case $HOSTNAME in *-0) trap 'exit 0' TERM; while :; do sleep 1; done;; esac";
    let lost = Application::submit("lost", asks_only(1, busybox(script)));
    lost.wait("jsonpath={.status.phase}=Running");
    run("kubectl delete pods -l bobbin.dev/application=lost --wait=false", "");
    lost.wait("condition=Complete");
    assert_eq!(lost.exit_statuses(), [-100, 0]);
}

#[test]
fn work_runs_on_through_an_upgrade_an_uninstall_and_a_reinstall() {
    let _release = RELEASE.write().unwrap_or_else(PoisonError::into_inner);
    let steady =
        Application::submit("steady", asks_only(1, busybox("until test -e /done; do sleep 1; done")));
    steady.wait("jsonpath={.status.phase}=Running");
    let pod = steady.pods()[0]["metadata"]["name"].as_str().unwrap().to_owned();

    run(
        r#"kubectl patch crd queues.bobbin.dev --field-manager=helm --type=merge -p {"spec":{"names":{"shortNames":["old"]}}}"#,
        "",
    );
    install("--set writePool=8 --server-side=false");
    assert_eq!(get("crd queues.bobbin.dev")["spec"]["names"]["shortNames"], json!(["bq"]));
    run("helm uninstall bobbin --namespace bobbin-e2e --wait", "");
    run(&format!("kubectl exec {pod} -- touch /done"), "");
    install("");
    steady.wait("condition=Complete");
    assert_eq!((steady.pods().len(), steady.exit_statuses()), (1, vec![0]));
}
