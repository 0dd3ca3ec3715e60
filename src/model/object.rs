//! One object of any watched kind, decoded.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::resource::v1 as resource;
use k8s_openapi::api::storage::v1 as storage;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::devices::{
    ClaimObject, ClaimSpec, DeviceClaim, DeviceClass, DeviceSlice, TaintRule, claim_template,
};
use super::job::{JobObject, JobView};
use super::meta::Envelope;
use super::pod::PodObject;
use super::pod_group::{PodGroup, PodGroupObject};
use super::storage::{Attachment, CsiDriver, FreeStorage, attach_limits};
use super::template::{HasTemplates, Template};
use super::{
    Budget, Kind, Meta, PodView, Revision, Target, Volume, VolumeClaim, VolumeClass, ask_record, node,
};
use crate::api;
use crate::lifecycle::AskRecord;
use crate::scheduler::{Name, NodeSpec};

/// Deeper than any pod, and well within what serde_json reads.
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub struct Object {
    pub(crate) kind: Kind,
    pub(crate) meta: Box<Meta>,
    pub(crate) body: Body,
}

/// What is large is boxed, since a list of pods holds one of these for each.
#[derive(Debug)]
pub enum Body {
    Node(Box<NodeSpec>),
    Pod(Box<PodView>),
    Budget(Box<Budget>),
    Service,
    Namespace,
    Job(Box<JobView>),
    PodGroup(Box<PodGroup>),
    Claim(Box<VolumeClaim>),
    Volume(Box<Volume>),
    StorageClass(Box<VolumeClass>),
    CsiNode(BTreeMap<Name, i64>),
    CsiDriver(CsiDriver),
    StorageCapacity(Box<FreeStorage>),
    Attachment(Box<Attachment>),
    DeviceClass(Box<DeviceClass>),
    DeviceSlice(Box<DeviceSlice>),
    TaintRule(Box<TaintRule>),
    ClaimTemplate(ClaimSpec),
    DeviceClaim(Box<DeviceClaim>),
    Config(Box<Custom<api::SchedulerConfigSpec, api::SchedulerConfigStatus>>),
    Queue(Box<Custom<api::QueueSpec, api::QueueStatus>>),
    Reservation(Box<Custom<api::ReservationSpec, api::ReservationStatus>>),
    Application(Box<Custom<api::BatchApplicationSpec, api::BatchApplicationStatus>>),
    Ask(Box<(Custom<api::ResourceAskSpec, api::ResourceAskStatus>, AskRecord)>),
    Member(Box<Custom<api::MemberClusterSpec, api::MemberClusterStatus>>),
    Policy(Box<Custom<api::RoutingPolicySpec, api::RoutingPolicyStatus>>),
    /// With the error. One such object must not hide the rest of its kind.
    Unreadable(String),
}

#[derive(Debug, Deserialize)]
pub struct Custom<Spec, Status> {
    spec: Spec,
    status: Option<Status>,
    #[serde(skip)]
    templates: Vec<Template>,
}

impl<Spec: HasTemplates, Status> Custom<Spec, Status> {
    fn packed(mut self) -> Self {
        self.templates = self.spec.take_templates();
        self
    }
}

/// A custom resource as the API server last showed it.
#[derive(Debug)]
pub struct Stored<Spec, Status> {
    pub meta: Meta,
    /// Its pod templates are null, and are in `templates` instead.
    pub spec: Spec,
    pub status: Status,
    pub templates: Vec<Template>,
}

pub type StoredAsk = Stored<api::ResourceAskSpec, api::ResourceAskStatus>;
pub type StoredApplication = Stored<api::BatchApplicationSpec, api::BatchApplicationStatus>;

impl StoredAsk {
    pub fn template(&self) -> &Template {
        &self.templates[0]
    }
}

impl StoredApplication {
    pub fn master(&self) -> Option<(&api::Master, &Template)> {
        self.spec.master.as_ref().zip(self.templates.last())
    }

    pub fn inline_asks(&self) -> impl Iterator<Item = (&api::InlineAsk, &Template)> {
        self.spec.asks.iter().zip(&self.templates)
    }

    pub fn user(&self) -> &str {
        self.spec.user.as_deref().unwrap_or(&self.meta.key.namespace)
    }
}

impl<Spec, Status: Default> Custom<Spec, Status> {
    pub fn with(self, meta: Meta) -> Stored<Spec, Status> {
        Stored { meta, spec: self.spec, status: self.status.unwrap_or_default(), templates: self.templates }
    }
}

impl Body {
    /// Whether a router has given it a home in another cluster, so that it must not run here too.
    pub fn is_routed(&self) -> bool {
        match self {
            Self::Application(own) => own.status.as_ref().is_some_and(|status| status.cluster.is_some()),
            Self::Reservation(own) => own.status.as_ref().is_some_and(|status| status.cluster.is_some()),
            Self::Ask(own) => own.0.status.as_ref().is_some_and(|status| status.cluster.is_some()),
            _ => false,
        }
    }
}

/// An object as text, or parsed already.
trait Json: Copy {
    fn read<T: DeserializeOwned>(self) -> serde_json::Result<T>;
}

impl Json for &str {
    fn read<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        serde_json::from_str(self)
    }
}

impl Json for &Value {
    fn read<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        T::deserialize(self)
    }
}

impl Object {
    /// Fails only if the text is not a Kubernetes object at all.
    pub fn decode(kind: Kind, json: &str) -> serde_json::Result<Self> {
        Self::read(kind, json).or_else(|_| {
            let meta = Meta::of(json)?;
            let body = body(kind, &meta, pruned(json).as_str());
            Ok(Self {
                kind,
                body: body.unwrap_or_else(|error| Body::Unreadable(error.to_string())),
                meta: meta.into(),
            })
        })
    }

    /// [`Self::decode`], without the cost of text.
    pub fn from_value(kind: Kind, object: &Value) -> serde_json::Result<Self> {
        Self::read(kind, object).or_else(|_| Self::decode(kind, &object.to_string()))
    }

    fn read(kind: Kind, json: impl Json) -> anyhow::Result<Self> {
        // Pods are most of the traffic, so they are read in one pass.
        if kind == Kind::Pod {
            let pod: PodObject = json.read()?;
            return Ok(Self { kind, body: Body::Pod(pod.view().into()), meta: pod.into_meta().into() });
        }
        let Envelope { metadata: meta } = json.read()?;
        Ok(Self { kind, body: body(kind, &meta, json)?, meta: meta.into() })
    }

    pub(crate) fn into_parts(self) -> (Meta, Body) {
        (*self.meta, self.body)
    }

    pub fn target(&self) -> Target {
        self.meta.key.of(self.kind)
    }

    pub fn revision(&self) -> Revision {
        self.meta.revision
    }
}

fn body(kind: Kind, meta: &Meta, json: impl Json) -> anyhow::Result<Body> {
    Ok(match kind {
        Kind::Node => Body::Node(Box::new(json.read::<node::NodeObject>()?.into())),
        Kind::Budget => Body::Budget(Box::new(json.read::<PodDisruptionBudget>()?.into())),
        Kind::Service => Body::Service,
        Kind::Namespace => Body::Namespace,
        Kind::Job | Kind::JobSet | Kind::MpiJob | Kind::RayJob => {
            Body::Job(json.read::<JobObject>()?.view(kind, meta).into())
        }
        Kind::PodGroup | Kind::PluginsGroup | Kind::VolcanoGroup => {
            Body::PodGroup(json.read::<PodGroupObject>()?.view(kind, meta).into())
        }
        Kind::Claim => Body::Claim(Box::new(json.read::<PersistentVolumeClaim>()?.into())),
        Kind::Volume => Body::Volume(Volume::new(json.read()?, meta).into()),
        Kind::StorageClass => Body::StorageClass(Box::new(json.read::<storage::StorageClass>()?.into())),
        Kind::CsiNode => Body::CsiNode(attach_limits(json.read()?)),
        Kind::CsiDriver => Body::CsiDriver(json.read::<storage::CSIDriver>()?.into()),
        Kind::StorageCapacity => {
            Body::StorageCapacity(Box::new(json.read::<storage::CSIStorageCapacity>()?.into()))
        }
        Kind::Attachment => Body::Attachment(Box::new(json.read::<storage::VolumeAttachment>()?.into())),
        Kind::DeviceClass => Body::DeviceClass(Box::new(json.read::<resource::DeviceClass>()?.into())),
        Kind::DeviceSlice => Body::DeviceSlice(Box::new(json.read::<resource::ResourceSlice>()?.into())),
        Kind::TaintRule => Body::TaintRule(Box::new(json.read::<resource::DeviceTaintRule>()?.into())),
        Kind::ClaimTemplate => Body::ClaimTemplate(claim_template(&json.read()?)),
        Kind::DeviceClaim => Body::DeviceClaim(Box::new(json.read::<ClaimObject>()?.try_into()?)),
        Kind::Config => Body::Config(json.read()?),
        Kind::Queue => Body::Queue(json.read()?),
        Kind::Reservation => Body::Reservation(json.read()?),
        Kind::Application => Body::Application(json.read::<Custom<_, _>>()?.packed().into()),
        Kind::Ask => {
            let ask: Custom<_, api::ResourceAskStatus> = json.read()?;
            let record = ask.status.as_ref().map(ask_record).transpose()?.unwrap_or_default();
            Body::Ask(Box::new((ask.packed(), record)))
        }
        Kind::Pod => Body::Pod(json.read::<PodObject>()?.view().into()),
        Kind::Member => Body::Member(json.read()?),
        Kind::Policy => Body::Policy(json.read()?),
        Kind::Event | Kind::Secret => anyhow::bail!("{} is not read here", kind.name()),
    })
}

/// With null for what is nested too deep. A template can hold anything, and an application that could not be
/// read would have its pods charged to nobody.
fn pruned(json: &str) -> String {
    let (mut kept, mut depth, mut is_text, mut is_escaped) = (String::new(), 0_usize, false, false);
    for character in json.chars() {
        let opens = !is_text && matches!(character, '{' | '[');
        depth += usize::from(opens);
        if depth <= MAX_DEPTH {
            kept.push(character);
        } else if opens && depth == MAX_DEPTH + 1 {
            kept.push_str("null");
        }
        depth -= usize::from(!is_text && matches!(character, '}' | ']'));
        is_text ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_nested_too_deep_is_pruned_whatever_its_text_holds() {
        let nested = |depth: usize, core: &str| format!("{}{core}{}", "[".repeat(depth), "]".repeat(depth));
        let text = r#""\"]]{\\""#;
        assert_eq!(pruned(&nested(MAX_DEPTH, text)), nested(MAX_DEPTH, text));
        assert_eq!(pruned(&nested(500, text)), nested(MAX_DEPTH, "null"));
    }

    #[test]
    fn a_pod_that_cannot_be_read_is_no_error_for_its_watch() {
        let pod = Object::decode(Kind::Pod, r#"{"metadata": {"name": "odd"}, "spec": {"containers": 5}}"#);
        assert!(matches!(pod.unwrap().body, Body::Unreadable(_)));
    }
}
