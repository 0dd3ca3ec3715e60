//! The release, `kubectl` and applications.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

/// A script that runs until [`let_finish`].
pub const LINGER: &str = "until test -e /done; do sleep 1; done";

/// Held for writing by the test that takes the operator away.
static RELEASE: LazyLock<RwLock<()>> = LazyLock::new(|| {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    apply(
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "bobbin-e2e", "labels": labels}}),
    );
    install("");
    run("kubectl apply -f examples/master/account.yaml", "");
    RwLock::new(())
});

#[track_caller]
pub fn run(line: &str, input: &str) -> String {
    match try_run(line, input) {
        Ok(output) => output,
        Err(error) => panic!("{line}: {error}"),
    }
}

/// The program's output if it succeeds, else its error.
pub fn try_run(line: &str, input: &str) -> Result<String, String> {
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
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub fn apply(object: &Value) {
    run("kubectl apply -f -", &object.to_string());
}

pub fn install(flags: &str) {
    let image = std::env::var("BOBBIN_IMAGE")
        .expect("set BOBBIN_IMAGE to an image of Bobbin that the nodes have, as NAME:TAG");
    let (repository, tag) = image.rsplit_once(':').expect("BOBBIN_IMAGE has no tag");
    let values = format!(
        "--set image.repository={repository} --set-string image.tag={tag} --set auditInterval=1s \
         --values tests/e2e/values.yaml {flags}"
    );
    run(
        &format!(
            "helm upgrade --install bobbin charts/bobbin --namespace bobbin-e2e --wait --timeout 3m {values}"
        ),
        "",
    );
}

pub fn installed() -> RwLockReadGuard<'static, ()> {
    RELEASE.read().unwrap_or_else(PoisonError::into_inner)
}

/// No other test runs while this is held.
pub fn installed_alone() -> RwLockWriteGuard<'static, ()> {
    RELEASE.write().unwrap_or_else(PoisonError::into_inner)
}

pub fn busybox_image() -> String {
    std::env::var("BUSYBOX_IMAGE").unwrap_or_else(|_| "busybox:1".into())
}

pub fn master_image() -> String {
    std::env::var("MASTER_IMAGE").expect("set MASTER_IMAGE to an image with /master, sh and kubectl")
}

pub fn busybox(script: &str) -> Value {
    let container = json!({
        "name": "main",
        "image": busybox_image(),
        "command": ["sh", "-c", script],
        "resources": {"requests": {"cpu": "50m"}, "limits": {"memory": "32Mi"}},
    });
    json!({"spec": {"terminationGracePeriodSeconds": 2, "containers": [container]}})
}

pub fn asks_only(count: u32, template: Value) -> Value {
    json!({"asks": [{"name": "w", "count": count, "template": template}]})
}

pub fn let_finish(pod: &str) {
    run(&format!("kubectl exec {pod} -- touch /done"), "");
}

/// Deleted when dropped.
pub struct Application(pub &'static str);

impl Application {
    pub fn submit(name: &'static str, spec: Value) -> Self {
        apply(
            &json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": name}, "spec": spec}),
        );
        Self(name)
    }

    /// Applies a file from `examples/master/` with the test's images and each `(old, new)` of its text.
    #[track_caller]
    pub fn example(name: &'static str, file: &str, changes: &[(&str, &str)]) -> Self {
        let mut text = std::fs::read_to_string(format!("examples/master/{file}")).unwrap();
        let (worker, master) = (busybox_image(), master_image());
        let images = [("busybox:1", &*worker), ("bobbin-example-master:dev", &*master)];
        for (old, new) in images.iter().chain(changes) {
            assert!(text.contains(old), "{file} has no {old:?}");
            text = text.replace(old, new);
        }
        run("kubectl apply -f -", &text);
        Self(name)
    }

    #[track_caller]
    pub fn wait(&self, what: &str) -> Value {
        run(&format!("kubectl wait bapp/{} --for={what} --timeout=180s", self.0), "");
        get(&format!("bapp/{}", self.0))["status"].take()
    }

    pub fn exit_statuses(&self) -> Vec<i64> {
        let ask = get(&format!("ask/{}-w", self.0));
        ask["status"]["recentEndings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|ending| ending["exitStatus"].as_i64().unwrap())
            .collect()
    }

    /// Waits until this many pods run that have the labels, given as `role=worker,attempt=2`. Returns
    /// their names, in order.
    #[track_caller]
    pub fn running(&self, labels: &str, count: usize) -> Vec<String> {
        let selection = format!("-l {} --field-selector=status.phase=Running", self.selector(labels));
        let look =
            || run(&format!("kubectl get pods {selection} -o jsonpath={{.items[*].metadata.name}}"), "");
        let names = until(&selection, look, |names| names.split_whitespace().count() == count);
        names.split_whitespace().map(String::from).collect()
    }

    pub fn logs(&self, labels: &str) -> String {
        run(&format!("kubectl logs --tail=-1 -l {}", self.selector(labels)), "")
    }

    fn selector(&self, labels: &str) -> String {
        format!("bobbin.dev/application={},{labels}", self.0).replace(',', ",bobbin.dev/")
    }

    pub fn pods(&self) -> Vec<Value> {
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

pub fn get(what: &str) -> Value {
    serde_json::from_str(&run(&format!("kubectl get {what} -o json"), "")).unwrap()
}

/// For what `kubectl wait` cannot express.
#[track_caller]
pub fn until<T: std::fmt::Debug>(what: &str, look: impl Fn() -> T, holds: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        let seen = look();
        if holds(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "still waiting for {what}; last saw {seen:?}");
        std::thread::sleep(Duration::from_millis(500));
    }
}
