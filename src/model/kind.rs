//! The kinds of object that Bobbin knows, and how one object is named.

use std::fmt;

use serde_json::Value;

use crate::api::{API_VERSION, keys};
use crate::scheduler::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Node,
    Pod,
    Budget,
    Service,
    Namespace,
    Job,
    JobSet,
    MpiJob,
    RayJob,
    /// Kubernetes' own.
    PodGroup,
    /// That of scheduler-plugins.
    PluginsGroup,
    VolcanoGroup,
    Claim,
    Volume,
    StorageClass,
    CsiNode,
    CsiDriver,
    StorageCapacity,
    Attachment,
    DeviceClass,
    DeviceSlice,
    TaintRule,
    ClaimTemplate,
    DeviceClaim,
    Config,
    Queue,
    Reservation,
    Application,
    Ask,
    Event,
    Member,
    Policy,
    Secret,
}

impl Kind {
    pub const WATCHED: [Self; 29] = [
        Self::Node,
        Self::Pod,
        Self::Budget,
        Self::Service,
        Self::Namespace,
        Self::Job,
        Self::JobSet,
        Self::MpiJob,
        Self::RayJob,
        Self::PodGroup,
        Self::PluginsGroup,
        Self::VolcanoGroup,
        Self::Claim,
        Self::Volume,
        Self::StorageClass,
        Self::CsiNode,
        Self::CsiDriver,
        Self::StorageCapacity,
        Self::Attachment,
        Self::DeviceClass,
        Self::DeviceSlice,
        Self::TaintRule,
        Self::ClaimTemplate,
        Self::DeviceClaim,
        Self::Config,
        Self::Queue,
        Self::Reservation,
        Self::Application,
        Self::Ask,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Node => "Node",
            Self::Pod => "Pod",
            Self::Budget => "PodDisruptionBudget",
            Self::Service => "Service",
            Self::Namespace => "Namespace",
            Self::Job => "Job",
            Self::JobSet => "JobSet",
            Self::MpiJob => "MPIJob",
            Self::RayJob => "RayJob",
            Self::PodGroup | Self::PluginsGroup | Self::VolcanoGroup => "PodGroup",
            Self::Claim => "PersistentVolumeClaim",
            Self::Volume => "PersistentVolume",
            Self::StorageClass => "StorageClass",
            Self::CsiNode => "CSINode",
            Self::CsiDriver => "CSIDriver",
            Self::StorageCapacity => "CSIStorageCapacity",
            Self::Attachment => "VolumeAttachment",
            Self::DeviceClass => "DeviceClass",
            Self::DeviceSlice => "ResourceSlice",
            Self::TaintRule => "DeviceTaintRule",
            Self::ClaimTemplate => "ResourceClaimTemplate",
            Self::DeviceClaim => "ResourceClaim",
            Self::Config => "SchedulerConfig",
            Self::Queue => "Queue",
            Self::Reservation => "Reservation",
            Self::Application => "BatchApplication",
            Self::Ask => "ResourceAsk",
            Self::Event => "Event",
            Self::Member => "MemberCluster",
            Self::Policy => "RoutingPolicy",
            Self::Secret => "Secret",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::WATCHED
            .into_iter()
            .chain([Self::Event, Self::Member, Self::Policy, Self::Secret])
            .find(|kind| kind.name() == name)
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::Node
            | Self::Pod
            | Self::Service
            | Self::Namespace
            | Self::Claim
            | Self::Volume
            | Self::Secret
            | Self::Event => "v1",
            Self::Job => "batch/v1",
            Self::JobSet => "jobset.x-k8s.io/v1alpha2",
            Self::MpiJob => "kubeflow.org/v2beta1",
            Self::RayJob => "ray.io/v1",
            Self::PodGroup => "scheduling.k8s.io/v1beta1",
            Self::PluginsGroup => "scheduling.x-k8s.io/v1alpha1",
            Self::VolcanoGroup => "scheduling.volcano.sh/v1beta1",
            Self::StorageClass
            | Self::CsiNode
            | Self::CsiDriver
            | Self::StorageCapacity
            | Self::Attachment => "storage.k8s.io/v1",
            _ if self.is_about_devices() => "resource.k8s.io/v1",
            Self::Budget => "policy/v1",
            _ => API_VERSION,
        }
    }

    pub fn is_namespaced(self) -> bool {
        !matches!(
            self,
            Self::Node
                | Self::Namespace
                | Self::Volume
                | Self::StorageClass
                | Self::CsiNode
                | Self::CsiDriver
                | Self::Attachment
                | Self::DeviceClass
                | Self::DeviceSlice
                | Self::TaintRule
                | Self::Config
                | Self::Queue
                | Self::Member
                | Self::Policy
        )
    }

    pub fn is_storage(self) -> bool {
        matches!(
            self,
            Self::Claim
                | Self::Volume
                | Self::StorageClass
                | Self::CsiDriver
                | Self::StorageCapacity
                | Self::Attachment
        )
    }

    /// Older API servers do not have these.
    pub fn is_about_devices(self) -> bool {
        matches!(
            self,
            Self::DeviceClass | Self::DeviceSlice | Self::TaintRule | Self::ClaimTemplate | Self::DeviceClaim
        )
    }

    pub fn is_pod_group(self) -> bool {
        matches!(self, Self::PodGroup | Self::PluginsGroup | Self::VolcanoGroup)
    }

    /// Whether its end is that of the application in which its pods are.
    pub fn is_job(self) -> bool {
        matches!(self, Self::Job | Self::JobSet | Self::MpiJob | Self::RayJob)
    }

    /// Whether it is there only once an admin has installed it, or turned it on.
    pub fn is_add_on(self) -> bool {
        self.is_pod_group() || (self.is_job() && self != Self::Job)
    }

    /// Whether an API server may lack it.
    pub fn is_optional(self) -> bool {
        self.is_add_on() || self.is_about_devices()
    }

    /// The label that an object must have to be of any interest.
    pub fn label(self) -> Option<&'static str> {
        (self == Self::Service).then_some(keys::APPLICATION)
    }

    /// The URL path of the objects in one namespace or, if that is empty, in all.
    pub fn path(self, namespace: &str) -> String {
        let root = if self.api_version() == "v1" { "api" } else { "apis" };
        let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
        format!("/{root}/{}{scope}/{}", self.api_version(), self.plural())
    }

    pub fn plural(self) -> String {
        match self {
            Self::StorageClass | Self::DeviceClass => self.name().to_lowercase() + "es",
            Self::StorageCapacity => "csistoragecapacities".into(),
            Self::Policy => "routingpolicies".into(),
            _ => self.name().to_lowercase() + "s",
        }
    }
}

/// The namespace is empty for an object that has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Name,
    pub name: Name,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }

    pub fn of(&self, kind: Kind) -> Target {
        Target { kind, key: self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub kind: Kind,
    pub key: Key,
}

impl Target {
    /// Where the object says that it is.
    pub fn of(kind: Kind, object: &Value) -> Self {
        let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default();
        Key::new(field("namespace"), field("name")).of(kind)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Key { namespace, name } = &self.key;
        write!(f, "{} {namespace}{}{name}", self.kind.name(), if namespace.is_empty() { "" } else { "/" })
    }
}

/// A resource version. Those of one kind of object increase with each change.
pub type Revision = u64;
