//! Preferred nodes and racks, with counts.
//!
//! What remains of a count is always worked out as the count less the containers placed there.
//! No count is decremented, so an edit cannot cross with a grant, and a loss gives its count back.

use std::collections::BTreeMap;

use crate::scheduler::ids::Name;

/// How far from the named places a container may go, in the end or as yet.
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

/// The node and the rack under which one container counts in a [`Tally`].
#[derive(Debug)]
pub struct TallyMark {
    node: Option<Name>,
    rack: Option<Name>,
}

impl Locality {
    pub fn names_places(&self) -> bool {
        !self.nodes.is_empty() || !self.racks.is_empty()
    }

    /// Whether the containers must share a rack, and any will do.
    pub(crate) fn wants_any_one_rack(&self) -> bool {
        self.relax == Reach::Rack && !self.names_places()
    }

    pub fn is_indifferent(&self) -> bool {
        !self.names_places() && self.relax == Reach::Any
    }

    /// How a container on `node` counts, or `None` if this locality keeps no count.
    pub(crate) fn mark(&self, node: &Name, rack: Option<&Name>) -> Option<TallyMark> {
        (!self.is_indifferent()).then(|| TallyMark {
            node: self.nodes.contains_key(node).then(|| node.clone()),
            rack: rack.cloned(),
        })
    }

    /// What is still wanted at each place, the racks of named nodes included.
    pub(crate) fn outstanding<'a>(&self, placed: &Tally, rack_of: impl Fn(&str) -> Option<&'a Name>) -> Self {
        let mut racks = Counts::new();
        for (node, count) in &self.nodes {
            if let Some(rack) = rack_of(node) {
                let implied = racks.entry(rack.clone()).or_insert(Some(0));
                *implied = implied.zip(*count).map(|(sum, count)| sum.saturating_add(count));
            }
        }
        // A rack's count includes its nodes', so it is never less than theirs together.
        for (rack, count) in &self.racks {
            let implied = racks.get(rack).copied().flatten().unwrap_or(0);
            racks.insert(rack.clone(), count.map(|count| count.max(implied)));
        }
        let less = |counts: &Counts, placed: &BTreeMap<Name, u32>| -> Counts {
            let rest = |name: &Name, count: u32| count.saturating_sub(placed.get(name).copied().unwrap_or(0));
            counts.iter().map(|(name, count)| (name.clone(), count.map(|count| rest(name, count)))).collect()
        };
        Self {
            nodes: less(&self.nodes, &placed.nodes),
            racks: less(&racks, &placed.racks),
            relax: self.relax,
        }
    }
}

impl Tally {
    pub(crate) fn adjust(&mut self, mark: &TallyMark, is_added: bool) {
        for (counts, place) in [(&mut self.nodes, &mark.node), (&mut self.racks, &mark.rack)] {
            let Some(place) = place else { continue };
            let count = counts.entry(place.clone()).or_default();
            *count = if is_added { *count + 1 } else { *count - 1 };
            if *count == 0 {
                counts.remove(place);
            }
        }
    }
}
