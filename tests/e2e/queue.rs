//! A test's own queue, and the plain pods and applications in it.

use crate::support::*;

/// Deleted when dropped, with its applications.
pub struct Queue(pub &'static str);

impl Queue {
    /// `cpu` is its maximum.
    pub fn with_cpu(path: &'static str, cpu: &str, mut spec: Value) -> Self {
        spec["maxCapacity"] = json!({"resources": {"cpu": cpu}});
        apply(
            &json!({"apiVersion": "bobbin.dev/v1alpha1", "kind": "Queue", "metadata": {"name": path}, "spec": spec}),
        );
        Self(path)
    }

    /// The pods that have its label, each with its phase or, if it has no node, its reason.
    pub fn pods(&self) -> Vec<(String, String)> {
        let state = |pod: &Value| {
            let field = if pod["spec"]["nodeName"].is_null() {
                "/status/conditions/0/reason"
            } else {
                "/status/phase"
            };
            ["/metadata/name", field]
                .map(|field| pod.pointer(field).and_then(Value::as_str).unwrap_or_default().into())
                .into()
        };
        get(&format!("pods -l bobbin.dev/queue={}", self.0))["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(state)
            .collect()
    }

    pub fn running(&self) -> Vec<String> {
        self.pods().into_iter().filter(|(_, state)| state == "Running").map(|(name, _)| name).collect()
    }

    /// Waits for its pods to be in exactly these states, which are in alphabetical order.
    #[track_caller]
    pub fn shows(&self, expected: &[&str]) {
        let states = || {
            let mut states: Vec<String> = self.pods().into_iter().map(|(_, state)| state).collect();
            states.sort();
            states
        };
        until(&format!("{expected:?} in {}", self.0), states, |states| states == expected);
    }

    /// Waits until at least this many of its applications have ended, and gives their statuses.
    #[track_caller]
    pub fn ended(&self, count: usize) -> Vec<Value> {
        let look = || {
            let all = get(&format!("bapp --field-selector=status.queue={}", self.0));
            let statuses = all["items"].as_array().unwrap().iter().map(|each| each["status"].clone());
            statuses.filter(|status| status["finishedAt"].is_string()).collect::<Vec<Value>>()
        };
        until(&format!("{count} to end in {}", self.0), look, |ended| ended.len() >= count)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            run(&format!("kubectl delete bapp --field-selector=status.queue={}", self.0), "");
            run(&format!("kubectl delete bq/{}", self.0), "");
        }
    }
}
