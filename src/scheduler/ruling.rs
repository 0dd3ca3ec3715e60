//! What rules each node out for a container, for a person who asks. No grant depends on this.

use std::collections::BTreeMap;

use super::node::Node;
use super::{AskSpec, Clash, Mismatch, Name, Reach, Resource, Resources, Scheduler};

/// In the order in which they are tried.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    OtherPartition,
    Mismatch(Mismatch),
    Locality,
    Avoided,
    TooSmall(Resource),
    Full(Resource),
    Clash(Clash),
    Blacklisted,
    Fits,
}

impl Scheduler {
    /// How many of Bobbin's nodes have each as the first that applies.
    pub fn rulings(&self, spec: &AskSpec) -> BTreeMap<Ruling, usize> {
        let (request, around, places) =
            (self.config.charged_for(&spec.request), self.neighbourhood(spec), &spec.locality);
        let implied: Vec<&Name> =
            places.nodes.keys().filter_map(|name| Some(&self.find_node(name)?.rack)).collect();
        let is_within_reach = |node: &Node| match places.relax {
            Reach::Node => places.nodes.contains_key(&node.name),
            Reach::Rack => {
                !places.names_places()
                    || places.racks.contains_key(&node.rack)
                    || implied.contains(&&node.rack)
            }
            Reach::Any => true,
        };
        let lacking = |room: &Resources| {
            request.iter().find(|(resource, need)| *need > room.get(resource)).map(|(resource, _)| resource)
        };
        let mut counts = BTreeMap::new();
        for (node, known) in self.nodes.values().filter_map(|node| Some((node, node.selected_spec()?))) {
            let mut clashes = around.iter().flat_map(|around| around.clashes(node, &[]));
            let ruling = (self.partitions[node.partition].name != spec.partition)
                .then_some(Ruling::OtherPartition)
                .or_else(|| spec.filter.mismatch(&node.name, known).map(Ruling::Mismatch))
                .or((!is_within_reach(node)).then_some(Ruling::Locality))
                .or(spec.avoid.contains(&node.name).then_some(Ruling::Avoided))
                .or_else(|| lacking(&known.allocatable).map(Ruling::TooSmall))
                .or_else(|| lacking(&node.free).map(Ruling::Full))
                .or_else(|| clashes.find(|(_, count)| *count > 0).map(|(clash, _)| Ruling::Clash(clash)))
                .or(spec.blacklist.contains(&node.name).then_some(Ruling::Blacklisted));
            *counts.entry(ruling.unwrap_or(Ruling::Fits)).or_default() += 1;
        }
        counts
    }
}
