//! What goes into the engine and what comes out.

use serde_json::Value;

use super::{Key, Kind, Object, Revision, Target};
use crate::scheduler::{Millis, Name};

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
    /// The request certainly had no effect.
    Refused { code: u16, message: String },
    /// The request may have taken effect, or may yet.
    Unknown(String),
}

impl Reply {
    pub const NOT_FOUND: u16 = 404;
    pub const CONFLICT: u16 = 409;
    /// Stands for a 404 that is not the API server's word on an object.
    pub const MISDIRECTED: u16 = 421;
    pub const INVALID: u16 = 422;
    pub const THROTTLED: u16 = 429;

    pub fn is_refusal(&self, with: u16) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == with)
    }

    /// Whether the request was refused for a reason that has nothing to do with what it asked.
    pub fn is_put_off(&self) -> bool {
        matches!(self, Self::Refused { code: 401 | Self::MISDIRECTED | Self::THROTTLED, .. })
    }

    /// Whether an admission webhook or policy refused it. Those choose their own code, and can change their mind.
    pub fn is_denied(&self) -> bool {
        let is_named = |message: &str| {
            ["admission webhook", "ValidatingAdmissionPolicy"].iter().any(|by| message.contains(by))
        };
        matches!(self, Self::Refused { message, .. } if is_named(message))
    }

    /// Whether the same request would always be refused.
    pub fn is_invalid(&self) -> bool {
        (self.is_refusal(400) || self.is_refusal(Self::INVALID)) && !self.is_denied()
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

/// What has happened, for metrics and timelines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    /// `waited` is from its creation.
    Started {
        queue: Name,
        waited: Millis,
    },
    Preempted {
        queue: Name,
        partition: Name,
        application: Key,
    },
    Blacklisted,
    Quarantined,
}

/// The JSON merge patch from one to the other.
pub fn merge_patch(before: &Value, after: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (before, after) else { return after.clone() };
    let removed =
        old.keys().filter(|field| !new.contains_key(*field)).map(|field| (field.clone(), Value::Null));
    let changed = new.iter().filter(|(field, value)| before[field] != **value);
    removed
        .chain(changed.map(|(field, value)| (field.clone(), merge_patch(&before[field], value))))
        .collect::<serde_json::Map<_, _>>()
        .into()
}
