//! The nodes, grouped by the value of a label.

use rustc_hash::FxHashMap;
use slotmap::{SecondaryMap, SlotMap};

use super::node::Node;
use crate::scheduler::ids::{Name, NodeId};

/// What tells one domain from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DomainKey {
    /// A node without the label is in no domain.
    Label(Name),
    /// The configuration's rack label. Nodes without it share one rack.
    Rack,
}

/// Domains are numbered from 0, in the order of their values.
pub type DomainId = usize;

#[derive(Debug)]
pub struct Domains {
    pub values: Vec<Name>,
    by_node: SecondaryMap<NodeId, DomainId>,
}

impl DomainKey {
    pub fn value_on<'n>(&self, node: &'n Node) -> Option<&'n Name> {
        let spec = node.spec.as_ref()?;
        match self {
            Self::Label(label) => spec.labels.get(label),
            Self::Rack => Some(&node.rack),
        }
    }
}

impl Domains {
    pub(super) fn new(key: &DomainKey, nodes: &SlotMap<NodeId, Node>) -> Self {
        let labelled = || nodes.iter().filter_map(|(id, node)| Some((id, key.value_on(node)?)));
        let mut values: Vec<Name> = labelled().map(|(_, value)| value.clone()).collect();
        values.sort_unstable();
        values.dedup();
        let ids: FxHashMap<&Name, DomainId> = values.iter().zip(0..).collect();
        let by_node = labelled().map(|(node, value)| (node, ids[value])).collect();
        Self { values, by_node }
    }

    pub fn of(&self, node: NodeId) -> Option<DomainId> {
        self.by_node.get(node).copied()
    }
}
