//! Words for pods that exist before they are placed.

use std::collections::BTreeMap;

use bobbin::engine::Kind;

use super::*;

/// A pod of a Spark application, in the task group of its role: `driver` or `executor`.
pub fn spark(application: &str, role: &str, template: Template) -> Template {
    template.labelled("spark-app-selector", application).labelled("spark-role", role).in_task_group(role)
}

/// What the Spark operator says on a driver of 1 cpu.
pub fn spark_floors(executors: u32, cpu: u32) -> Value {
    json!([
        {"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
        {"name": "executor", "minMember": executors, "minResource": {"cpu": cpu.to_string()}},
    ])
}

/// A pod of a Ray cluster, in the task group of its role: `head` or `worker`.
pub fn ray(cluster: &str, role: &str, template: Template) -> Template {
    template.labelled("ray.io/cluster", cluster).labelled("ray.io/node-type", role).in_task_group(role)
}

impl Template {
    pub fn in_task_group(self, name: &str) -> Self {
        self.annotated("yunikorn.apache.org/task-group-name", name)
    }

    pub fn with_task_groups(self, groups: &Value) -> Self {
        self.annotated("yunikorn.apache.org/task-groups", &groups.to_string())
    }

    /// With a required affinity for the pods that have this label.
    pub fn beside(self, key: &str, value: &str, topology: &str) -> Self {
        let term = json!({"labelSelector": {"matchLabels": {key: value}}, "topologyKey": topology});
        self.with(
            json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}),
        )
    }

    pub fn labelled(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["labels"][key] = value.into();
        self
    }

    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    pub fn in_queue(self, queue: &str) -> Self {
        self.labelled("bobbin.dev/queue", queue)
    }

    pub fn in_group(self, application: &str) -> Self {
        self.labelled("bobbin.dev/application", application)
    }
}

impl Cluster {
    /// For Bobbin, unless it names another scheduler.
    pub fn pod(&self, name: &str, template: Template) {
        let mut pod = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": self.namespace()},
            "spec": {"schedulerName": "bobbin", "restartPolicy": "Never"},
        });
        json_patch::merge(&mut pod, &template.0);
        self.world.borrow_mut().create(Kind::Pod, pod);
    }

    /// Waits until a group of plain pods has its place in line. Two groups that come at once may get theirs in either order.
    #[track_caller]
    pub fn lines_up(&self, application: &str) {
        self.application(application, json!({"queue": "~root."}));
    }

    /// Waits for the pod to have a node, and gives its name.
    #[track_caller]
    pub fn node_of(&self, pod: &str) -> String {
        let look = || self.get(Kind::Pod, pod);
        text(&self.until("a node", look, |pod| pod["spec"].get("nodeName").is_some())["spec"]["nodeName"])
    }

    #[track_caller]
    pub fn waits(&self, pod: &str, reason: &str, part_of_message: &str) {
        let condition = json!({"type": "PodScheduled", "status": "False", "reason": reason, "message": format!("~{part_of_message}")});
        self.status(Kind::Pod, pod, json!({"conditions": [condition]}));
    }

    /// Waits for the pods that have no node to show exactly these reasons, so many each.
    #[track_caller]
    pub fn unbound(&self, expected: &[(&str, usize)]) -> Vec<Value> {
        let expected: BTreeMap<String, usize> =
            expected.iter().map(|(reason, count)| (reason.to_string(), *count)).collect();
        let pods = || self.list(Kind::Pod).into_iter().filter(|pod| pod["spec"].get("nodeName").is_none());
        let reasons = || {
            let mut reasons = BTreeMap::new();
            pods().for_each(|pod| {
                *reasons.entry(text(&pod["status"]["conditions"][0]["reason"])).or_default() += 1
            });
            reasons
        };
        self.until(&expected, reasons, |reasons| *reasons == expected);
        pods().collect()
    }
}

/// A tiny pod that keeps all others of its namespace out of its domain.
pub fn repelling_all(topology: &str) -> Template {
    let terms = json!([{"labelSelector": {}, "topologyKey": topology}]);
    pod(1).needs("cpu", "10m").with(
        json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}),
    )
}
