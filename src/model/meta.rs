//! The part of an object's metadata that matters here.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use internment::ArcIntern;
use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::{Key, Kind, Revision};
use crate::api::Time;
use crate::scheduler::{Arrival, Millis, Name, PackedLabels, shared};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Wire")]
pub struct Meta {
    pub key: Key,
    pub uid: Name,
    pub revision: Revision,
    pub generation: i64,
    pub created: Millis,
    /// When it is due to be gone.
    pub deleting: Option<Millis>,
    pub grace_seconds: i64,
    /// Whether the object is being deleted with `--cascade=orphan`.
    pub orphaning: bool,
    pub owners: ArcIntern<Vec<OwnerReference>>,
    pub labels: PackedLabels,
    pub annotations: Arc<Annotations>,
    /// On a pod that Bobbin made, the names of its template's containers.
    pub own_containers: Option<Box<str>>,
}

/// Kubernetes' own type cannot be hashed, and so could not be kept once for all of an owner's pods.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnerReference {
    api_version: Name,
    kind: Name,
    pub name: Name,
    pub uid: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block_owner_deletion: Option<bool>,
}

/// Most pods have no other annotation of these than `containers`, and share this.
static NO_ANNOTATIONS: LazyLock<Arc<Annotations>> = LazyLock::new(Arc::default);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Annotations {
    #[serde(rename = "bobbin.dev/containers")]
    containers: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/passed-on")]
    pub passed_on: Option<String>,
    #[serde(rename = "bobbin.dev/preempt-at")]
    pub preempt_at: Option<String>,
    #[serde(rename = "bobbin.dev/made-from")]
    pub made_from: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/granted")]
    pub granted: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/granted-in")]
    granted_in: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/claims-withdrawn")]
    pub claims_withdrawn: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/held")]
    pub held: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/queue")]
    pub queue: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/priority")]
    pub priority: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/partition")]
    pub partition: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/lifetime")]
    pub lifetime: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/time-limit")]
    pub time_limit: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/reservation")]
    pub reservation: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/min-count")]
    pub min_count: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/user")]
    pub user: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/groups")]
    pub groups: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/topology-required")]
    pub topology_required: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/topology-preferred")]
    pub topology_preferred: Option<Box<str>>,
    #[serde(rename = "kueue.x-k8s.io/podset-required-topology")]
    pub kueue_required_topology: Option<Box<str>>,
    #[serde(rename = "kueue.x-k8s.io/podset-preferred-topology")]
    pub kueue_preferred_topology: Option<Box<str>>,
    #[serde(rename = "bobbin.dev/quarantine")]
    pub quarantine: Option<Box<str>>,
    #[serde(rename = "yunikorn.apache.org/app-id")]
    pub yunikorn_application: Option<Box<str>>,
    #[serde(rename = "yunikorn.apache.org/queue")]
    pub yunikorn_queue: Option<Box<str>>,
    #[serde(rename = "yunikorn.apache.org/task-group-name")]
    pub task_group: Option<Box<str>>,
    #[serde(rename = "yunikorn.apache.org/task-groups")]
    pub task_groups: Option<Box<str>>,
    /// A pod's `spec.schedulingGroup`, which stands for the label or annotation of the other kinds of PodGroup.
    #[serde(skip)]
    pub scheduling_group: Option<Box<str>>,
    #[serde(rename = "scheduling.k8s.io/group-name")]
    pub volcano_group: Option<Box<str>>,
    #[serde(rename = "scheduling.volcano.sh/group-name")]
    pub volcano_own_group: Option<Box<str>>,
    #[serde(rename = "scheduling.volcano.sh/queue-name")]
    pub volcano_queue: Option<Box<str>>,
    #[serde(rename = "volcano.sh/task-spec")]
    pub volcano_task: Option<Box<str>>,
    #[serde(rename = "karpenter.sh/do-not-disrupt")]
    pub do_not_disrupt: Option<Box<str>>,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
    pub safe_to_evict: Option<Box<str>>,
    #[serde(rename = "volume.kubernetes.io/selected-node")]
    pub selected_node: Option<Box<str>>,
    #[serde(rename = "pv.kubernetes.io/bind-completed")]
    pub bind_completed: Option<Box<str>>,
    #[serde(rename = "storageclass.kubernetes.io/is-default-class")]
    pub is_default_class: Option<Box<str>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Wire {
    namespace: Name,
    name: Name,
    uid: Name,
    resource_version: String,
    generation: i64,
    creation_timestamp: Option<Time>,
    #[serde(deserialize_with = "any_time")]
    deletion_timestamp: Option<Time>,
    deletion_grace_period_seconds: i64,
    finalizers: Vec<String>,
    owner_references: Vec<OwnerReference>,
    labels: BTreeMap<String, String>,
    annotations: Annotations,
}

impl From<Wire> for Meta {
    fn from(mut wire: Wire) -> Self {
        let own_containers = wire.annotations.containers.take();
        Self {
            key: Key { namespace: shared(&wire.namespace), name: wire.name },
            uid: wire.uid,
            revision: wire.resource_version.parse().unwrap_or(0),
            generation: wire.generation,
            created: wire.creation_timestamp.as_ref().map_or(0, millis),
            deleting: wire.deletion_timestamp.as_ref().map(millis),
            grace_seconds: wire.deletion_grace_period_seconds,
            orphaning: wire.finalizers.iter().any(|finalizer| finalizer == "orphan"),
            owners: wire.owner_references.into(),
            labels: wire.labels.into(),
            annotations: if wire.annotations == **NO_ANNOTATIONS {
                NO_ANNOTATIONS.clone()
            } else {
                wire.annotations.into()
            },
            own_containers,
        }
    }
}

/// Any object, read only for its metadata.
#[derive(Deserialize)]
pub(super) struct Envelope {
    pub metadata: Meta,
}

impl Meta {
    /// Reads nothing else of the object.
    pub fn of(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(|envelope: Envelope| envelope.metadata)
    }

    pub fn arrival(&self) -> Arrival {
        Arrival { created: self.created, namespace: self.key.namespace.clone(), name: self.key.name.clone() }
    }

    /// When a pod says that it will be preempted.
    pub fn notice(&self) -> Option<Millis> {
        self.annotations.preempt_at.as_ref()?.parse().ok().map(|at| millis(&Time(at)))
    }

    /// The queue in which a lone pod was granted its node. Only a binding can add the pod's UID to that, since a pod
    /// has none before it is made, and the annotation cannot be edited afterwards.
    pub fn granted_in(&self) -> Option<&str> {
        let (queue, uid) = self.annotations.granted_in.as_deref()?.split_once(' ')?;
        (*uid == *self.uid).then_some(queue)
    }

    /// The object's owner of this kind, which is one of Bobbin's.
    pub fn owner(&self, kind: Kind) -> Option<&OwnerReference> {
        self.owners
            .iter()
            .find(|owner| *owner.kind == *kind.name() && owner.api_version.starts_with("bobbin.dev/"))
    }

    /// An owner reference to this object.
    pub fn reference(&self, kind: Kind, controller: bool) -> Value {
        json!({
            "apiVersion": kind.api_version(), "kind": kind.name(), "name": self.key.name, "uid": self.uid,
            "controller": controller, "blockOwnerDeletion": true,
        })
    }
}

/// Kubernetes stores times later than `Time` can hold, and a user can bring one about.
pub(super) fn any_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    let text: Option<String> = Option::deserialize(deserializer)?;
    Ok(text.map(|text| Time(text.parse().unwrap_or(Timestamp::MAX))))
}

pub fn millis(time: &Time) -> Millis {
    time.0.as_millisecond().try_into().unwrap_or(0)
}

/// In whole seconds, which is all that Kubernetes stores.
pub fn time(at: Millis) -> Time {
    Time(
        i64::try_from(at / 1000)
            .ok()
            .and_then(|second| Timestamp::from_second(second).ok())
            .unwrap_or(Timestamp::MAX),
    )
}

/// A chart leaves an annotation empty when it has no value for it.
pub(super) fn given(text: &Option<Box<str>>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
