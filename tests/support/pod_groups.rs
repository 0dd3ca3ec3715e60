//! Words for the three kinds of PodGroup, and for workloads that other operators run.

use bobbin::engine::Kind;

use super::*;

pub const POD_GROUP_KINDS: [Kind; 3] = [Kind::PodGroup, Kind::PluginsGroup, Kind::VolcanoGroup];

/// A CRD that takes any fields. `make frameworks` runs the real ones.
#[allow(dead_code, reason = "the simulator needs none")]
pub fn crd_of(kind: Kind, has_status: bool) -> Value {
    let (group, version) = kind.api_version().split_once('/').unwrap();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let subresources = if has_status { json!({"status": {}}) } else { json!({}) };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", kind.plural())},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind.name(), "plural": kind.plural()},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": subresources}],
        },
    })
}

/// The spec of a PodGroup that has only a minimum.
pub fn at_least(kind: Kind, pods: u32) -> Value {
    match kind {
        Kind::PodGroup => json!({"schedulingPolicy": {"gang": {"minCount": pods}}}),
        _ => json!({"minMember": pods}),
    }
}

impl Template {
    pub fn in_pod_group(self, kind: Kind, name: &str) -> Self {
        match kind {
            Kind::PodGroup => self.with(json!({"schedulingGroup": {"podGroupName": name}})),
            Kind::PluginsGroup => self.labelled("scheduling.x-k8s.io/pod-group", name),
            _ => self.annotated("scheduling.k8s.io/group-name", name),
        }
    }

    pub fn in_task(self, group: &str, task: &str) -> Self {
        self.in_pod_group(Kind::VolcanoGroup, group).annotated("volcano.sh/task-spec", task)
    }
}

impl Cluster {
    pub fn install(&self, kind: Kind) {
        self.world.borrow_mut().install(kind);
    }

    /// An object of a kind that is not there until it is installed.
    pub fn add_on(&self, kind: Kind, name: &str, spec: Value) {
        self.install(kind);
        self.create(kind, name, spec);
    }

    /// The pods `NAME-0`, `NAME-1` and so on, in the PodGroup `NAME`.
    pub fn members(&self, kind: Kind, name: &str, count: u32, template: Template) {
        (0..count)
            .for_each(|at| self.pod(&format!("{name}-{at}"), template.clone().in_pod_group(kind, name)));
    }

    /// Waits for the only application whose name starts so to show `expected`.
    #[track_caller]
    pub fn application_of(&self, workload: &str, expected: Value) -> Value {
        let look = || {
            let all = self.list(Kind::Application).into_iter();
            Vec::from_iter(
                all.filter(|each| text(&each["metadata"]["name"]).starts_with(workload))
                    .map(|mut each| each["status"].take()),
            )
        };
        self.until((workload, &expected), look, |all| all.len() == 1 && shows(&all[0], &expected)).remove(0)
    }
}
