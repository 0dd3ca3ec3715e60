//! The object that a pod belongs to.

use super::manifest::{pod_name, slot_in};
use super::{Key, Kind, Meta, Target};
use crate::lifecycle::Slot;
use crate::scheduler::Name;

/// An ask, an application with a master, or a group of plain pods.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub target: Target,
    pub uid: Name,
}

impl Owner {
    pub fn new(kind: Kind, meta: &Meta) -> Self {
        Self { target: meta.key.of(kind), uid: meta.uid.clone() }
    }

    /// Stands in for the owner of an application's plain pods. No object has such a UID.
    pub fn of_group(application: &Key) -> Self {
        let uid = format!("{}/{}", application.namespace, application.name).into();
        Self { target: application.of(Kind::Application), uid }
    }

    /// The owner and slot of a pod that Bobbin made, known by its owner reference and its name.
    /// Labels are anyone's to set.
    pub fn of_pod(pod: &Meta) -> Option<(Self, Slot)> {
        [Kind::Ask, Kind::Application].into_iter().find_map(|kind| {
            let owner = pod.owner(kind).filter(|owner| owner.controller == Some(true))?;
            let slot = slot_in(&pod.key.name, kind, &owner.name, &owner.uid)?;
            let key = Key { namespace: pod.key.namespace.clone(), name: owner.name.clone() };
            Some((Self { target: key.of(kind), uid: owner.uid.clone() }, slot))
        })
    }

    pub fn is_ask(&self) -> bool {
        self.target.kind == Kind::Ask
    }

    /// The name of the pod that this owner has, or would have, in a slot.
    pub fn pod(&self, slot: Slot) -> Key {
        self.target.key.sibling(&pod_name(self.target.kind, &self.target.key.name, &self.uid, slot))
    }
}
