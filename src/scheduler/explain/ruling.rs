//! What rules each node out for a container, for a person who asks.

use std::collections::BTreeMap;

use crate::scheduler::ids::Name;
use crate::scheduler::ledger::Ledger;
use crate::scheduler::neighbours::Clash;
use crate::scheduler::nodes::Node;
use crate::scheduler::resources::{Resource, Resources};
use crate::scheduler::spec::{AskSpec, Mismatch, Reach};

/// What rules a node out. The checks are made in the order of these variants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    OtherPartition,
    Mismatch(Mismatch),
    Quarantined,
    Locality,
    /// The node lacks a label that a topology rule requires.
    NoDomain(Name),
    Avoided,
    TooSmall(Resource),
    Full(Resource),
    Clash(Clash),
    Blacklisted,
    Fits,
}

/// How many of Bobbin's nodes have each ruling as the first that applies.
pub fn rulings(ledger: &Ledger, spec: &AskSpec) -> BTreeMap<Ruling, usize> {
    let (nodes, locality) = (ledger.nodes(), &spec.locality);
    let request = ledger.config().charged_for(&spec.request);
    let neighbourhood = ledger.neighbourhood(spec);
    let implied: Vec<&Name> =
        locality.nodes.keys().filter_map(|name| Some(&nodes.named(name)?.rack)).collect();
    let is_within_reach = |node: &Node| match locality.relax {
        Reach::Node => locality.nodes.contains_key(&node.name),
        Reach::Rack => {
            !locality.names_places()
                || locality.racks.contains_key(&node.rack)
                || implied.contains(&&node.rack)
        }
        Reach::Any => true,
    };
    let lacking = |room: &Resources| {
        request.iter().find(|(resource, need)| *need > room.get(resource)).map(|(resource, _)| resource)
    };
    let namespace = spec.constraints.as_ref().map_or("", |pod| &pod.namespace);
    let required = spec.required_topology().map(|rule| &rule.label);
    let mut counts = BTreeMap::new();
    for (node, known) in nodes.values().filter_map(|node| Some((node, node.selected_spec()?))) {
        let ruling = (node.partition_name != spec.partition)
            .then_some(Ruling::OtherPartition)
            .or_else(|| spec.filter.mismatch(&node.name, known).map(Ruling::Mismatch))
            .or(node.quarantine.barred.includes(namespace).then_some(Ruling::Quarantined))
            .or((!is_within_reach(node)).then_some(Ruling::Locality))
            .or_else(|| {
                required
                    .clone()
                    .find(|label| !known.labels.contains_key(*label))
                    .cloned()
                    .map(Ruling::NoDomain)
            })
            .or(spec.avoid.contains(&node.name).then_some(Ruling::Avoided))
            .or_else(|| lacking(&known.allocatable).map(Ruling::TooSmall))
            .or_else(|| lacking(&node.available()).map(Ruling::Full))
            .or_else(|| neighbourhood.as_ref()?.broken_rules(node).next().map(Ruling::Clash))
            .or(spec.blacklist.contains(&node.name).then_some(Ruling::Blacklisted));
        *counts.entry(ruling.unwrap_or(Ruling::Fits)).or_default() += 1;
    }
    counts
}
