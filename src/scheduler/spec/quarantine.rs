//! Who is kept off a node on which work keeps failing.

use std::collections::BTreeSet;

use crate::scheduler::ids::Name;

/// Some namespaces, or all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tenants {
    pub is_everyone: bool,
    pub namespaces: BTreeSet<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeQuarantine {
    /// Those who are granted nothing on the node.
    pub barred: Tenants,
    /// Those who take the node only if no other has room.
    pub wary: Tenants,
}

impl Tenants {
    pub fn is_empty(&self) -> bool {
        !self.is_everyone && self.namespaces.is_empty()
    }

    pub fn includes(&self, namespace: &str) -> bool {
        self.is_everyone || self.namespaces.contains(namespace)
    }
}
