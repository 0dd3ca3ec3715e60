//! What goes into the engine and what comes out.

use std::fmt;

use serde_json::Value;

use super::Object;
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
    Claim,
    Volume,
    StorageClass,
    CsiNode,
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
    pub const WATCHED: [Self; 15] = [
        Self::Node,
        Self::Pod,
        Self::Budget,
        Self::Service,
        Self::Namespace,
        Self::Job,
        Self::Claim,
        Self::Volume,
        Self::StorageClass,
        Self::CsiNode,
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
            Self::Claim => "PersistentVolumeClaim",
            Self::Volume => "PersistentVolume",
            Self::StorageClass => "StorageClass",
            Self::CsiNode => "CSINode",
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
            Self::StorageClass | Self::CsiNode => "storage.k8s.io/v1",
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
                | Self::Config
                | Self::Queue
                | Self::Member
                | Self::Policy
        )
    }

    pub(super) fn is_storage(self) -> bool {
        matches!(self, Self::Claim | Self::Volume | Self::StorageClass)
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
            Self::StorageClass => "storageclasses".into(),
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

#[derive(Debug)]
pub enum Input {
    /// Every object of a kind, from a consistent read. Its watch goes on from `revision`.
    Listed {
        kind: Kind,
        objects: Vec<Object>,
        revision: Revision,
    },
    Applied(Object),
    Deleted(Object),
    Reply(RequestId, Reply),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

/// Each must get exactly one [`Reply`], and must not be sent twice.
#[derive(Clone, Debug)]
pub struct Request {
    pub id: RequestId,
    pub target: Target,
    pub verb: Verb,
}

#[derive(Clone, Debug)]
pub enum Verb {
    Get,
    Create(Value),
    /// A create that is validated strictly and not stored.
    DryRun(Value),
    /// Compare-and-swap on the resource version in the body.
    PutStatus(Value),
    MergePatch(Value),
    /// A strategic merge patch of a pod's resize subresource.
    Resize(Value),
    /// A strategic merge patch of a pod's status.
    PatchStatus(Value),
    /// With the Binding.
    Bind(Value),
    Delete {
        uid: Name,
    },
    /// A delete that is refused if the object has changed since this revision.
    DeleteUnchanged(Revision),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// With the response's body.
    Done(String),
    /// It certainly had no effect.
    Refused { code: u16, message: String },
    /// It may have taken effect, or may yet.
    Unknown(String),
}

impl Reply {
    pub const NOT_FOUND: u16 = 404;
    pub const CONFLICT: u16 = 409;
    pub const INVALID: u16 = 422;
    pub const THROTTLED: u16 = 429;

    pub fn is_refusal(&self, with: u16) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == with)
    }

    /// Whether it was refused for a reason that has nothing to do with what it asked.
    pub fn is_put_off(&self) -> bool {
        self.is_refusal(Self::THROTTLED) || self.is_refusal(401)
    }

    /// In a word, for metrics and logs.
    pub fn outcome(&self) -> &'static str {
        match self {
            Self::Done(_) => "done",
            Self::Refused { .. } if self.is_put_off() => "throttled",
            Self::Refused { .. } => "refused",
            Self::Unknown(_) => "unknown",
        }
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Done(_) => None,
            Self::Refused { message, .. } | Self::Unknown(message) => Some(message),
        }
    }
}
