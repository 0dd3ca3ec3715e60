//! Which application a plain pod belongs to, and on what terms, in each framework's dialect.

use std::str::FromStr;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::meta::given;
use super::placement::as_part;
use super::{
    Key, Kind, Meta, PodGroupName, PodShape, Reason, ReasonCode, SCHEDULER_NAME, default_requests,
    fingerprint,
};
use crate::api::{DEFAULT_QUEUE, Duration, MAX_COUNT, keys};
use crate::scheduler::{Name, RoleId, TopologyRule, TopologyScope, lower_case_name};

const YUNIKORN_APPLICATION: &str = "yunikorn.apache.org/app-id";
const YUNIKORN_QUEUE: &str = "yunikorn.apache.org/queue";
const FLINK_NATIVE: &str = "flink-native-kubernetes";
const FLINK_STANDALONE: &str = "flink-standalone-kubernetes";

/// KubeRay makes a job's submitter only once the cluster runs, so no gang can wait for it.
const RAY_SUBMITTER: &str = "submittergroup";

/// Masters whose end is their application's.
const FINAL_MASTERS: [(&str, &str); 2] = [(keys::ROLE, "master"), ("spark-role", "driver")];

/// Masters that their controller replaces.
const REPLACED_MASTERS: [(&str, &str); 2] = [("ray.io/node-type", "head"), ("component", "jobmanager")];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Role {
    pub is_master: bool,
    pub ends_application: bool,
    pub pod_group: Option<PodGroupName>,
    /// The pod's task group, or its part of its PodGroup. Workers that have neither share the empty name, and such a master is in no gang.
    pub gang: Option<Name>,
    /// Whether it is a master that makes its workers, which therefore cannot exist before it runs.
    pub makes_workers: bool,
    /// The pods that come from the same template, as far as labels tell.
    pod_set: Name,
}

impl Role {
    pub fn id(&self) -> RoleId {
        if self.is_master { RoleId::Master } else { RoleId::Workers(self.pod_set.clone()) }
    }
}

/// How many pods of one task group must start with the rest of their group.
#[derive(Clone, Debug, PartialEq)]
pub struct RoleFloor {
    pub name: Name,
    pub count: u32,
    /// What each will ask of a node, if the master that makes them says.
    pub shape: Option<Arc<PodShape>>,
}

/// What a pod asks for its application, should it be the first.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupSpec {
    /// The spec of the group's BatchApplication.
    pub spec: Value,
    pub floors: Vec<RoleFloor>,
    pub topology: Vec<TopologyRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskGroup {
    name: Name,
    min_member: u32,
    #[serde(default)]
    min_resource: Value,
    #[serde(default)]
    node_selector: Value,
    #[serde(default)]
    tolerations: Value,
    #[serde(default)]
    affinity: Value,
}

impl TaskGroup {
    /// `None` if it gives no size, or one that cannot be read. Its pods then speak for themselves once they exist.
    fn shape(&self) -> Option<Arc<PodShape>> {
        self.min_resource.as_object().filter(|amounts| !amounts.is_empty())?;
        let mut pod = json!({"spec": {"containers": [{"resources": {"requests": self.min_resource}}]}});
        let affinity = json!({"nodeAffinity": self.affinity["nodeAffinity"]});
        let places = json!({"nodeSelector": self.node_selector, "tolerations": self.tolerations, "affinity": affinity});
        // A merge leaves out the fields that are null.
        json_patch::merge(&mut pod["spec"], &places);
        default_requests(&mut pod);
        PodShape::of_template(&pod.to_string()).ok().map(Arc::new)
    }
}

/// The name of the application that a workload's pods are in.
pub fn named_after(workload: &str, uid: &str) -> String {
    let kept = as_part(workload);
    format!("{}-{:06x}", kept[..kept.len().min(56)].trim_end_matches('-'), fingerprint(uid) >> 40)
}

/// The queue that a label names. YuniKorn ignores case. A name that would still be no path is an alias, in which case counts.
pub(super) fn queue_named(name: &str) -> String {
    lower_case_name(name).unwrap_or(name.into())
}

/// The name of the application that a label gives.
pub fn as_name(text: &str) -> String {
    let is_fit = text.len() <= 63 && text.split('.').all(|part| as_part(part) == part);
    if is_fit { text.into() } else { as_part(text) }
}

impl Key {
    /// Whether this is the application of a pod that is in no group. No object can have such a name.
    pub fn is_lone(&self) -> bool {
        self.name.ends_with('/')
    }
}

impl Meta {
    pub(super) fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).filter(|value| !value.is_empty())
    }

    pub fn group(&self) -> Key {
        let named = (self.label(keys::APPLICATION))
            .or(self.label(YUNIKORN_APPLICATION))
            .or(given(&self.annotations.yunikorn_application))
            .or(self.label("applicationId"))
            .or(self.label("spark-app-selector"))
            .or(self.label("ray.io/cluster"))
            .or(self.label("app").filter(|_| self.is_flink()));
        let pod_group = || self.pod_group().filter(|_| !self.is_ray_submitter());
        let controller = || self.owners.iter().find(|owner| owner.controller == Some(true));
        let name = (named.map(as_name))
            .or_else(|| self.workload_of_many_controllers())
            .or_else(|| pod_group().map(|group| as_name(&group.name)))
            .or_else(|| controller().map(|owner| named_after(&owner.name, &owner.uid)));
        self.key.sibling(&name.unwrap_or_else(|| format!("{}/", self.key.name)))
    }

    /// The application of a JobSet, of an MPIJob, or of one replica of a LeaderWorkerSet at one revision.
    fn workload_of_many_controllers(&self) -> Option<String> {
        if let Some(name) = self.label("jobset.sigs.k8s.io/jobset-name") {
            return Some(named_after(name, self.label("jobset.sigs.k8s.io/jobset-uid").unwrap_or_default()));
        }
        if self.label("training.kubeflow.org/operator-name") == Some("mpi-operator") {
            return Some(named_after(self.label("training.kubeflow.org/job-name")?, Kind::MpiJob.name()));
        }
        let name = self.label("leaderworkerset.sigs.k8s.io/name")?;
        let replica = format!("{name}-{}", self.label("leaderworkerset.sigs.k8s.io/group-index")?);
        let revision = self.label("leaderworkerset.sigs.k8s.io/template-revision-hash").unwrap_or_default();
        Some(named_after(&replica, &format!("{replica} {revision}")))
    }

    fn pod_group(&self) -> Option<PodGroupName> {
        let notes = &self.annotations;
        let names = [
            (Kind::PodGroup, given(&notes.scheduling_group)),
            (Kind::PluginsGroup, self.label("scheduling.x-k8s.io/pod-group")),
            (Kind::VolcanoGroup, given(&notes.volcano_group).or(given(&notes.volcano_own_group))),
        ];
        names.into_iter().find_map(|(kind, name)| Some(PodGroupName { kind, name: name?.into() }))
    }

    fn is_flink(&self) -> bool {
        matches!(self.label("type"), Some(FLINK_NATIVE | FLINK_STANDALONE))
    }

    fn is_ray_submitter(&self) -> bool {
        given(&self.annotations.volcano_task) == Some(RAY_SUBMITTER)
    }

    pub fn role(&self) -> Role {
        let has_any =
            |labels: &[(&str, &str)]| labels.iter().any(|(key, value)| self.label(key) == Some(value));
        let (pod_group, ends_application) = (self.pod_group(), has_any(&FINAL_MASTERS));
        let is_master = ends_application
            || ((self.is_flink() || self.label("ray.io/cluster").is_some()) && has_any(&REPLACED_MASTERS));
        // A PodGroup's pods are made together, unless their framework is known to do otherwise.
        let makes_workers = self.label("spark-role") == Some("driver")
            || (is_master && self.label("type") == Some(FLINK_NATIVE))
            || (ends_application && pod_group.is_none());
        let task_group = match &pod_group {
            Some(_) if makes_workers || self.is_ray_submitter() => None,
            Some(group) => Some(
                group
                    .role(given(&self.annotations.volcano_task).filter(|_| group.kind == Kind::VolcanoGroup)),
            ),
            None => given(&self.annotations.task_group).map(Name::from),
        };
        let pod_set = (self.label("kueue.x-k8s.io/podset"))
            .or(self.label("jobset.sigs.k8s.io/replicatedjob-name").filter(|_| task_group.is_none()))
            .or(task_group.as_deref())
            .or(self.label("ray.io/group"));
        Role {
            is_master,
            ends_application,
            pod_set: pod_set.unwrap_or_default().into(),
            gang: task_group.or((!is_master && pod_group.is_none()).then(Name::default)),
            pod_group,
            makes_workers,
        }
    }

    pub fn group_spec(&self, scheduler: &str) -> Result<GroupSpec, Reason> {
        let (notes, role) = (&self.annotations, self.role());

        let queue = (self.label(keys::QUEUE))
            .or(given(&notes.queue))
            .or(self.label(YUNIKORN_QUEUE))
            .or(given(&notes.yunikorn_queue))
            .or(given(&notes.volcano_queue).filter(|queue| *queue != "default"))
            // Too common a word to read on pods that were not written for YuniKorn.
            .or(self.label("queue").filter(|_| scheduler != SCHEDULER_NAME));
        let time_limit = parsed::<Duration>("time-limit", &notes.time_limit, "a duration such as 90s or 2h")?;
        if time_limit.is_some_and(|limit| limit.millis == 0) {
            return Err(invalid("bobbin.dev/time-limit must be above zero.".into()));
        }
        let spec = json!({
            "queue": queue.map_or(DEFAULT_QUEUE.into(), queue_named),
            "priority": parsed::<i32>("priority", &notes.priority, "a whole number")?,
            "lifetime": parsed::<Duration>("lifetime", &notes.lifetime, "a duration such as 90s or 2h")?,
            "timeLimit": time_limit,
            "partition": given(&notes.partition),
            "reservation": given(&notes.reservation),
            // The user is not trimmed, since admission checked it as it is.
            "user": notes.user.as_deref().filter(|user| !user.is_empty()),
            "groups": given(&notes.groups).map(|list| list.split(',').map(str::trim).filter(|group| !group.is_empty()).collect::<Vec<_>>()),
        });
        let min_count = parsed::<u32>("min-count", &notes.min_count, "a count")?;
        let groups = given(&notes.task_groups).map(serde_json::from_str::<Vec<TaskGroup>>).transpose();
        let groups = groups
            .map_err(|error| invalid(format!("yunikorn.apache.org/task-groups cannot be read: {error}.")))?;
        let counts =
            groups.iter().flatten().map(|group| ("yunikorn.apache.org/task-groups", group.min_member));
        let mut counts = counts.chain(min_count.map(|count| ("bobbin.dev/min-count", count)));
        if let Some((name, count)) = counts.find(|(_, count)| *count > MAX_COUNT) {
            return Err(invalid(format!(
                "{name} asks for {count} pods at once, and the most is {MAX_COUNT}."
            )));
        }
        let floor = |group: TaskGroup| {
            let shape = role.makes_workers.then(|| group.shape()).flatten();
            RoleFloor { name: group.name, count: group.min_member, shape }
        };
        let of_task_groups =
            groups.into_iter().flatten().filter(|group| &*group.name != RAY_SUBMITTER).map(floor);
        // One worker is no gang, even with its master.
        let of_workers = min_count.map(|count| RoleFloor {
            name: Name::default(),
            count: if count > 1 { count } else { 0 },
            shape: None,
        });
        let scope = if role.is_master { TopologyScope::Application } else { TopologyScope::Workers };
        let topology = notes.topology(&scope, &TopologyScope::Role(role.id()));
        // A PodGroup has the last word on its floors.
        let floors = of_task_groups.chain(of_workers).filter(|_| role.pod_group.is_none()).collect();
        Ok(GroupSpec { spec, floors, topology })
    }
}

fn parsed<T: FromStr>(name: &str, text: &Option<Box<str>>, kind: &str) -> Result<Option<T>, Reason> {
    let parse = |text: &str| {
        text.parse().map_err(|_| invalid(format!("bobbin.dev/{name} must be {kind}, not {text:?}.")))
    };
    given(text).map(parse).transpose()
}

fn invalid(what: String) -> Reason {
    Reason::new(ReasonCode::InvalidAnnotation, format!("The annotation {what}"))
}
