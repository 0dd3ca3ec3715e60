//! What goes into the router and what comes out.

use super::Seen;
use crate::model::{Kind, Reply, RequestId, Target, Verb};
use crate::operator::Change;
use crate::scheduler::Name;

pub const ROUTED_KINDS: [Kind; 3] = [Kind::Application, Kind::Ask, Kind::Reservation];
pub const HUB_KINDS: [Kind; 5] =
    [Kind::Application, Kind::Ask, Kind::Reservation, Kind::Member, Kind::Policy];

/// Of the routed kinds, only the hub's own copies are watched.
pub const MEMBER_KINDS: [Kind; 7] =
    [Kind::Application, Kind::Ask, Kind::Reservation, Kind::Queue, Kind::Config, Kind::Namespace, Kind::Node];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Hub,
    Member(Name),
}

pub enum Input {
    Changed(Place, Change<Seen>),
    Contact(Name, Contact),
    Reply(RequestId, Reply),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Contact {
    /// Every kind is about to be listed afresh.
    #[default]
    Connecting,
    /// It answers, and every kind has been listed.
    Made,
    /// With why.
    Broken(String),
}

/// Each must get exactly one [`Reply`]. It may take effect late, or more than once.
#[derive(Clone, Debug)]
pub struct Request {
    pub id: RequestId,
    pub place: Place,
    pub target: Target,
    pub verb: Verb,
    pub operation: Operation,
    /// Whose application, ask or reservation it is.
    pub user: String,
    /// For the audit: the member that is recorded, the fields that are edited, or why something goes.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Read,
    Submit,
    Finalizer,
    Route,
    Start,
    Edit,
    Report,
    Status,
    End,
    Delete,
}

impl Operation {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_audited(self) -> bool {
        !matches!(self, Self::Read | Self::Finalizer | Self::Status)
    }
}

impl Place {
    /// The hub's is empty, which no member's can be.
    pub fn name(&self) -> &str {
        match self {
            Self::Hub => "",
            Self::Member(name) => name,
        }
    }
}
