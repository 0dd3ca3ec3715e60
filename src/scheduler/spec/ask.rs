//! Applications, and the containers that they ask for.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::config::DEFAULT_PARTITION;
use super::constraints::PodConstraints;
use super::filter::NodeFilter;
use super::locality::{Locality, Reach};
use super::topology::{RoleId, TopologyRule};
use crate::scheduler::ids::{ApplicationId, Millis, Name};
use crate::scheduler::resources::Resources;

/// What breaks ties in a line: creation time, then namespace and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub created: Millis,
    pub namespace: Name,
    pub name: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApplicationSpec {
    pub queue: Name,
    /// An application's user never changes.
    pub user: Name,
    pub priority: i32,
    pub arrival: Arrival,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AskSpec {
    pub partition: Name,
    pub request: Resources,
    pub filter: NodeFilter,
    pub constraints: Option<Arc<PodConstraints>>,
    pub locality: Locality,
    pub role: Option<RoleId>,
    pub topology: Vec<TopologyRule>,
    pub avoid: BTreeSet<Name>,
    /// Nodes that are avoided strictly while they are few of the eligible ones, and by preference after that.
    pub blacklist: BTreeSet<Name>,
    pub priority: i32,
    pub arrival: Arrival,
    pub is_master: bool,
    /// The gang that the ask is part of.
    pub gang: Option<GangId>,
    /// If the request is the growth of a running container, what that holds now. Growth preempts nothing.
    pub grows_from: Option<Resources>,
    /// True if the ask's containers have no pods, and only keep room for a reservation.
    pub is_placeholder: bool,
}

impl AskSpec {
    pub(crate) fn required_topology(&self) -> impl Iterator<Item = &TopologyRule> + Clone {
        self.topology.iter().filter(|rule| rule.is_required)
    }

    /// Whether the ask may refuse a node that has room, and so needs a shape of its own.
    pub(crate) fn may_refuse_room(&self) -> bool {
        self.gang.is_some()
            || self.is_placeholder
            || self.locality.relax != Reach::Any
            || !self.topology.is_empty()
            || !self.avoid.is_empty()
            || !self.blacklist.is_empty()
    }

    /// Whether the ask may use another partition's idle room. That room can be taken back, and a master or
    /// a gang would lose everything with it.
    pub(crate) fn may_borrow(&self) -> bool {
        !self.is_master
            && self.gang.is_none()
            && self.required_topology().next().is_none()
            && !self.is_placeholder
            && self.grows_from.is_none()
            && &*self.partition == DEFAULT_PARTITION
    }
}

/// Names a gang within its application. Asks that have the same id start together, and running containers that have
/// the same id are preempted together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GangId {
    /// The master and the inline asks, or all the roles of a group of plain pods.
    Application,
    /// One ask, by its UID.
    Ask(Name),
    /// One role of a group of plain pods, or one PodGroup.
    TaskGroup(Name),
}

/// Whose pod a charge is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChargeOwner {
    pub application: ApplicationId,
    pub is_master: bool,
}
