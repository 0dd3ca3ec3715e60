//! The annotation that records a node's quarantine, such as `{"team-a": "2026-01-01T12:30:00Z"}`.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::{Meta, millis, time};
use crate::api::Time;
use crate::scheduler::{Millis, Name, Tenants};

/// The key for everyone. No namespace can have this name.
const EVERYONE: &str = "*";

/// Who is kept off a node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QuarantineScope {
    Everyone,
    Namespace(Name),
}

/// A node's quarantines, each with its end. One that has ended stays until the node has passed its trial.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quarantines(pub BTreeMap<QuarantineScope, Millis>);

impl QuarantineScope {
    pub fn covers(&self, namespace: &str) -> bool {
        match self {
            Self::Everyone => true,
            Self::Namespace(own) => **own == *namespace,
        }
    }

    fn key(&self) -> &str {
        match self {
            Self::Everyone => EVERYONE,
            Self::Namespace(namespace) => namespace,
        }
    }
}

impl fmt::Display for QuarantineScope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Everyone => write!(out, "every namespace"),
            Self::Namespace(namespace) => write!(out, "the namespace {namespace}"),
        }
    }
}

impl<'a> FromIterator<&'a QuarantineScope> for Tenants {
    fn from_iter<I: IntoIterator<Item = &'a QuarantineScope>>(scopes: I) -> Self {
        let mut tenants = Self::default();
        for scope in scopes {
            match scope {
                QuarantineScope::Everyone => tenants.is_everyone = true,
                QuarantineScope::Namespace(namespace) => drop(tenants.namespaces.insert(namespace.clone())),
            }
        }
        tenants
    }
}

impl Quarantines {
    /// What cannot be read counts as none, so emptying the annotation lifts a quarantine too.
    pub fn of(node: &Meta) -> Self {
        let text = node.annotations.quarantine.as_deref().unwrap_or("{}");
        let ends: BTreeMap<Name, Value> = serde_json::from_str(text).unwrap_or_default();
        let scope = |key: Name| {
            if &*key == EVERYONE { QuarantineScope::Everyone } else { QuarantineScope::Namespace(key) }
        };
        let entry =
            |(key, until): (Name, Value)| Some((scope(key), millis(&serde_json::from_value(until).ok()?)));
        Self(ends.into_iter().filter_map(entry).collect())
    }

    pub fn annotation(&self) -> Option<String> {
        let ends: BTreeMap<&str, Time> =
            self.0.iter().map(|(scope, until)| (scope.key(), time(*until))).collect();
        (!ends.is_empty()).then(|| json!(ends).to_string())
    }

    /// Who is kept off the node at this time, whatever becomes of a trial.
    pub fn barred_at(&self, now: Millis) -> Tenants {
        self.0.iter().filter(|(_, until)| **until > now).map(|(scope, _)| scope).collect()
    }
}
