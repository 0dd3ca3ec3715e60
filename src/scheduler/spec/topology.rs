//! Keeping containers close together. A *domain* is the nodes that have one value of a label, such as a rack.

use crate::scheduler::ids::Name;

/// The part that a container plays in its application.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RoleId {
    Master,
    /// An inline ask, or a set of plain pods.
    Workers(Name),
    /// An ask that was applied by itself.
    Separate(Name),
}

/// The containers of an application that a rule is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TopologyScope {
    /// The master and the workers.
    Application,
    Workers,
    Role(RoleId),
}

/// The containers in the scope share one value of the label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TopologyRule {
    pub scope: TopologyScope,
    pub label: Name,
    /// If false, the containers take as few values as they can.
    pub is_required: bool,
}

impl TopologyScope {
    pub fn covers(&self, role: &RoleId) -> bool {
        match self {
            Self::Application => !matches!(role, RoleId::Separate(_)),
            Self::Workers => matches!(role, RoleId::Workers(_)),
            Self::Role(own) => own == role,
        }
    }
}
