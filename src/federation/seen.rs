//! What the router keeps of an object.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::ROUTED_KINDS;
use super::demand::Demand;
use crate::api::{self, keys};
use crate::model::{Body, Kind, Meta, Object, Revision, Stored, Target, millis};
use crate::operator::Watched;
use crate::scheduler::{Millis, Name, NodeSpec};

pub type Queue = Stored<api::QueueSpec, api::QueueStatus>;
pub type MemberCluster = Stored<api::MemberClusterSpec, api::MemberClusterStatus>;
pub type Policy = Stored<api::RoutingPolicySpec, api::RoutingPolicyStatus>;

#[derive(Debug)]
pub struct Seen {
    pub(super) target: Target,
    pub(super) revision: Revision,
    pub(super) content: Content,
}

#[derive(Debug)]
pub enum Content {
    Routed(Box<Routed>),
    Member(Box<MemberCluster>),
    Policy(Box<Policy>),
    Queue(Box<Queue>),
    Config(Box<api::SchedulerConfigSpec>),
    Node(Box<NodeSpec>),
    /// With its UID.
    Other(Name),
}

/// An original or a copy. Its spec and status stay JSON, so that they pass through whole.
#[derive(Debug)]
pub struct Routed {
    pub kind: Kind,
    pub meta: Meta,
    pub finalizers: Vec<String>,
    /// `None` unless it is a copy.
    pub mark: Option<Mark>,
    pub terms: Terms,
    pub status: Value,
    /// `None` until a router has written its status.
    pub routing: Option<api::Routing>,
    spec: Box<RawValue>,
    demand: OnceLock<Result<Demand, String>>,
}

#[derive(Debug)]
pub struct Mark {
    pub hub: String,
    /// The original's UID and generation.
    pub original: Name,
    pub generation: i64,
    pub is_held: bool,
}

/// The fields of a spec that the router acts on itself.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Terms {
    pub user: Option<String>,
    pub kill: bool,
    pub suspend: bool,
    pub lifetime: Option<api::Duration>,
    pub ttl_seconds_after_finished: Option<u32>,
    pub master: Option<serde::de::IgnoredAny>,
    pub reservation: Option<String>,
    pub application: Option<String>,
}

#[derive(Deserialize)]
struct Wire {
    metadata: Value,
    spec: Box<RawValue>,
    #[serde(default)]
    status: Value,
}

impl Watched for Seen {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        if ROUTED_KINDS.contains(&kind) {
            let routed = Routed::decode(kind, json)?;
            let (target, revision) = (routed.target(), routed.meta.revision);
            return Ok(Self { target, revision, content: Content::Routed(routed.into()) });
        }
        let (meta, body) = Object::decode(kind, json)?.into_parts();
        let (target, revision) = (meta.key.of(kind), meta.revision);
        let content = match body {
            Body::Member(member) => Content::Member(member.with(meta).into()),
            Body::Policy(policy) => Content::Policy(policy.with(meta).into()),
            Body::Queue(queue) => Content::Queue(queue.with(meta).into()),
            Body::Config(config) => Content::Config(config.with(meta).spec.into()),
            Body::Node(node) => Content::Node(node),
            _ => Content::Other(meta.uid),
        };
        Ok(Self { target, revision, content })
    }

    fn revision(&self) -> Revision {
        self.revision
    }
}

impl Seen {
    pub(super) fn routed(&self) -> Option<&Routed> {
        if let Content::Routed(routed) = &self.content { Some(routed) } else { None }
    }
}

impl Routed {
    fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        let (Head { metadata: meta }, Wire { metadata, spec, status }) =
            (serde_json::from_str(json)?, serde_json::from_str(json)?);
        Ok(Self {
            kind,
            finalizers: Deserialize::deserialize(&metadata["finalizers"]).unwrap_or_default(),
            mark: Mark::of(&meta, &metadata["annotations"]),
            terms: serde_json::from_str(spec.get()).unwrap_or_default(),
            routing: Deserialize::deserialize(&status["routing"]).unwrap_or_default(),
            status,
            meta,
            spec,
            demand: OnceLock::new(),
        })
    }

    pub fn target(&self) -> Target {
        self.meta.key.of(self.kind)
    }

    pub fn user(&self) -> &str {
        self.terms.user.as_deref().unwrap_or(&self.meta.key.namespace)
    }

    /// Fails if it is nested too deep.
    pub fn spec(&self) -> serde_json::Result<Value> {
        serde_json::from_str(self.spec.get())
    }

    pub fn demand(&self) -> Result<&Demand, &String> {
        let read = || Demand::read(self.kind, &self.meta, self.spec.get()).map_err(|error| error.to_string());
        self.demand.get_or_init(read).as_ref()
    }

    /// The member, and the UID of the copy there.
    pub fn home(&self) -> Option<(&str, &str)> {
        self.status["cluster"].as_str().zip(self.routing.as_ref()?.copy_uid.as_deref())
    }

    pub fn is_lost(&self) -> bool {
        self.routing.as_ref().is_some_and(|routing| routing.lost)
    }

    /// Only an application's end is final.
    pub fn finished_at(&self) -> Option<Millis> {
        api::Time::deserialize(self.status.get("finishedAt")?).ok().map(|at| millis(&at))
    }

    /// Whether its status describes its spec as it is.
    pub fn is_observed(&self) -> bool {
        self.status["observedGeneration"] == self.meta.generation
    }

    pub fn text(&self, field: &str) -> &str {
        self.status[field].as_str().unwrap_or_default()
    }

    /// The metadata that makes a patch a compare-and-swap on this very object.
    pub fn preconditions(&self) -> Value {
        json!({"uid": self.meta.uid, "resourceVersion": self.meta.revision.to_string()})
    }
}

impl Mark {
    /// The annotation holds the name too, so that what someone clones from a copy is not taken for one.
    pub fn origin(original: &Meta) -> String {
        format!("{}/{}/{}", original.key.namespace, original.key.name, original.uid)
    }

    fn of(meta: &Meta, annotations: &Value) -> Option<Self> {
        let own_name = format!("{}/{}/", meta.key.namespace, meta.key.name);
        Some(Self {
            hub: meta.labels.get(keys::HUB)?.into(),
            original: annotations[keys::ORIGINAL].as_str()?.strip_prefix(&own_name)?.into(),
            generation: annotations[keys::ORIGINAL_GENERATION].as_str()?.parse().ok()?,
            is_held: annotations.get(keys::HELD).is_some(),
        })
    }
}
