//! Preferred nodes and racks, with counts.
//!
//! What remains of a count is always worked out as the count less the containers placed there.
//! Nothing is decremented, so an edit cannot cross with a grant, and a loss gives its count back.

use std::collections::BTreeMap;

use super::{Name, Scheduler};

/// How far from the named places a container may go. Also, how far it may go *yet*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Node,
    Rack,
    #[default]
    Any,
}

/// Names with how many containers to put there; `None` is as many as fit.
pub type Counts = BTreeMap<Name, Option<u32>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locality {
    pub nodes: Counts,
    pub racks: Counts,
    pub relax: Reach,
}

/// How many of an ask's containers are on each named node and in each rack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub nodes: BTreeMap<Name, u32>,
    pub racks: BTreeMap<Name, u32>,
}

impl Locality {
    pub fn names_places(&self) -> bool {
        !self.nodes.is_empty() || !self.racks.is_empty()
    }

    pub fn is_indifferent(&self) -> bool {
        !self.names_places() && self.relax == Reach::Any
    }
}

impl Tally {
    pub(super) fn add(&mut self, locality: &Locality, node: &Name, rack: Option<&Name>) {
        if locality.nodes.contains_key(node) {
            *self.nodes.entry(node.clone()).or_default() += 1;
        }
        if let Some(rack) = rack.filter(|_| !locality.is_indifferent()) {
            *self.racks.entry(rack.clone()).or_default() += 1;
        }
    }
}

impl Scheduler {
    /// Counts one container on `node`.
    pub fn tally(&self, tally: &mut Tally, locality: &Locality, node: &Name) {
        tally.add(locality, node, self.rack_of(node));
    }

    /// What is still wanted at each place, the racks of named nodes included.
    pub fn outstanding(&self, locality: &Locality, placed: &Tally) -> Locality {
        let mut racks = Counts::new();
        for (node, count) in &locality.nodes {
            if let Some(rack) = self.rack_of(node) {
                let implied = racks.entry(rack.clone()).or_insert(Some(0));
                *implied = implied.zip(*count).map(|(sum, count)| sum.saturating_add(count));
            }
        }
        // A rack's count includes its nodes', so it is never less than theirs together.
        for (rack, count) in &locality.racks {
            let implied = racks.get(rack).copied().flatten().unwrap_or(0);
            racks.insert(rack.clone(), count.map(|count| count.max(implied)));
        }
        let less = |counts: &Counts, placed: &BTreeMap<Name, u32>| -> Counts {
            let rest = |name: &Name, count: u32| count.saturating_sub(placed.get(name).copied().unwrap_or(0));
            counts.iter().map(|(name, count)| (name.clone(), count.map(|count| rest(name, count)))).collect()
        };
        Locality {
            nodes: less(&locality.nodes, &placed.nodes),
            racks: less(&racks, &placed.racks),
            relax: locality.relax,
        }
    }

    fn rack_of(&self, node: &str) -> Option<&Name> {
        self.find_node(node).filter(|node| node.spec.is_some()).map(|node| &node.rack)
    }
}
