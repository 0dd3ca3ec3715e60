//! The search for a node on behalf of an ask that is particular about where it goes.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::scheduler::backlog::{AskEntry, AskShape};
use crate::scheduler::ids::{AskId, Millis, Name, NodeId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::neighbours::{Company, Neighbourhood};
use crate::scheduler::nodes::{DomainKey, Node, Nodes, Pool};
use crate::scheduler::spec::{Reach, Tally};
use crate::scheduler::view::View;

pub enum Placement {
    /// The container has a node, which `is_preferred` if it is as local as the ask could have wished.
    On { node: NodeId, is_preferred: bool },
    /// No node of the pool has room, so no other ask of this shape need try.
    Full,
    /// There is room, but not where this ask would go.
    Declined(Objection),
}

impl Placement {
    pub fn node(self) -> Option<NodeId> {
        if let Self::On { node, .. } = self { Some(node) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    Blacklisted,
    /// The ask will settle for a less local node at this time.
    LocalityWait(Millis),
    Locality,
    Avoided,
    Neighbours,
    /// The room is not in a domain that the ask may have.
    Topology,
}

#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// The ask holds out for the places that it prefers, as long as its locality wait allows.
    ForLocality {
        now: Millis,
    },
    None,
}

/// Keeps some asks to the domains that a search has chosen for them.
#[derive(Clone, Debug)]
pub struct Confine {
    pub asks: Vec<AskId>,
    pub key: DomainKey,
    /// `None` stands for the nodes that are in no domain.
    pub values: BTreeSet<Option<Name>>,
}

pub struct NodeSearch<'a> {
    ledger: &'a Ledger,
    nodes: &'a Nodes,
    id: AskId,
    namespace: &'a Name,
    ask: &'a AskEntry,
    shape: &'a AskShape,
    pool: Pool<'a>,
    /// The named nodes that still want a container.
    open_nodes: Vec<NodeId>,
    /// The racks that still want a container.
    open_racks: Vec<Name>,
    /// Whether the ask must keep to one rack, and has yet to choose it.
    is_choosing_rack: bool,
    /// The labels that a node must have, each with its value if the ask's fellows have fixed that.
    required: Vec<(&'a Name, Option<&'a Name>)>,
    confines: Vec<&'a Confine>,
    neighbourhood: Option<Neighbourhood<'a>>,
}

impl<'a> NodeSearch<'a> {
    pub fn new(view: View<'a>, id: AskId, shape: ShapeId) -> Self {
        Self::with_neighbourhood(view, id, shape, view.neighbourhood(id, Company::RUNNING))
    }

    pub(super) fn with_neighbourhood(
        View { ledger, backlog, .. }: View<'a>,
        id: AskId,
        shape: ShapeId,
        neighbourhood: Option<Neighbourhood<'a>>,
    ) -> Self {
        let shape = &backlog.shapes()[shape];
        let ask = backlog.ask(id);
        let required = ask.spec.required_topology();
        let mut search = Self {
            ledger,
            id,
            namespace: backlog.namespace_of(id),
            nodes: ledger.nodes(),
            ask,
            shape,
            pool: ledger.nodes().pool(shape.pool),
            open_nodes: Vec::new(),
            open_racks: Vec::new(),
            is_choosing_rack: false,
            required: required
                .map(|rule| (&rule.label, ledger.domain_in_use(ask.application, rule)))
                .collect(),
            confines: Vec::new(),
            neighbourhood,
        };
        search.list_open_places(ledger.tally(id));
        search
    }

    pub fn within(mut self, confines: &'a [Confine]) -> Self {
        self.confines = confines.iter().filter(|confine| confine.asks.contains(&self.id)).collect();
        self
    }

    pub(super) fn neighbourhood_mut(&mut self) -> Option<&mut Neighbourhood<'a>> {
        self.neighbourhood.as_mut()
    }

    pub fn neighbourhood(&self) -> Option<&Neighbourhood<'a>> {
        self.neighbourhood.as_ref()
    }

    /// A test of whether the ask would take a node in the end, if it had room and its neighbours allowed.
    pub fn permission(&self) -> impl Fn(NodeId) -> bool {
        let is_allowed = self.allowance();
        move |id| self.pool.contains(id) && self.reaches(id) && is_allowed(&self.nodes[id])
    }

    /// The part of [`Self::permission`] that no grant to the ask can change, for the nodes of its pool.
    pub(super) fn allowance(&self) -> impl Fn(&Node) -> bool {
        let (spec, is_strict) = (&self.ask.spec, self.blacklist_is_strict());
        move |node| {
            self.is_in_domain(node)
                && !spec.avoid.contains(&node.name)
                && !(is_strict && spec.blacklist.contains(&node.name))
        }
    }

    /// Whether the ask's locality allows its next container on the node.
    pub(super) fn reaches(&self, id: NodeId) -> bool {
        match self.limit() {
            Reach::Node => self.open_nodes.contains(&id),
            Reach::Rack => self.open_racks.contains(&self.nodes[id].rack),
            Reach::Any => true,
        }
    }

    /// False for a node that the ask takes only if no other will do.
    pub(super) fn favours(&self, node: &Node) -> bool {
        !self.ask.spec.blacklist.contains(&node.name)
            && !self.ask.disfavoured.contains(&node.name)
            && !node.quarantine.wary.includes(self.namespace)
    }

    /// Whether the pods on and near the node allow the ask's next one.
    pub fn admits(&self, node: &Node) -> bool {
        self.neighbourhood.as_ref().is_none_or(|neighbourhood| neighbourhood.admits(node))
    }

    pub(super) fn decide(&self, patience: Patience) -> Placement {
        let (spec, is_strict) = (&self.ask.spec, self.blacklist_is_strict());
        let unavoided = |node: &Node| !spec.avoid.contains(&node.name) && self.admits(node);
        let allowed = |node: &Node| unavoided(node) && !(is_strict && spec.blacklist.contains(&node.name));
        let favoured = |node: &Node| unavoided(node) && self.favours(node);
        let best = self.best_reach(&favoured);
        let (reach, widens_at) = self.reach_at(best, patience);
        let last_resort = || widens_at.is_none().then(|| self.find(reach, &allowed)).flatten();
        if let Some((node, found_at)) = self.find(reach, &favoured).or_else(last_resort) {
            return Placement::On { node, is_preferred: found_at <= best };
        }
        let limit = self.limit();
        Placement::Declined(match widens_at {
            Some(at) if self.find(limit, &allowed).is_some() => Objection::LocalityWait(at),
            _ if self.find(limit, &unavoided).is_some() => Objection::Blacklisted,
            _ if self.find(limit, &|node| !spec.avoid.contains(&node.name)).is_some() => {
                Objection::Neighbours
            }
            _ if self.find(limit, &|_| true).is_some() => Objection::Avoided,
            _ if !self.required.is_empty() => Objection::Topology,
            _ => Objection::Locality,
        })
    }

    /// How far the ask's locality lets it go in the end.
    fn limit(&self) -> Reach {
        if self.is_choosing_rack { Reach::Any } else { self.ask.spec.locality.relax }
    }

    fn is_in_domain(&self, node: &Node) -> bool {
        let has = |&(label, fixed): &(&Name, Option<&Name>)| {
            let own = node.spec.as_ref().and_then(|spec| spec.labels.get(label));
            own.is_some() && (fixed.is_none() || own == fixed)
        };
        self.required.iter().all(has)
            && self
                .confines
                .iter()
                .all(|confine| confine.values.contains(&confine.key.value_on(node).cloned()))
    }

    /// The most local node within `reach` that has room and that `accept` takes, and how local it is.
    fn find(&self, reach: Reach, accept: &impl Fn(&Node) -> bool) -> Option<(NodeId, Reach)> {
        let takes = |id: NodeId| {
            let node = &self.nodes[id];
            node.has_room_for(&self.shape.request) && self.is_in_domain(node) && accept(node)
        };
        [Reach::Node, Reach::Rack, Reach::Any].into_iter().filter(|level| *level <= reach).find_map(|level| {
            let found = match level {
                Reach::Node => {
                    self.open_nodes.iter().copied().find(|&node| self.pool.contains(node) && takes(node))
                }
                Reach::Rack => self.open_racks.iter().find_map(|rack| self.best(Some(rack), &takes)),
                Reach::Any => self.best(None, &takes),
            };
            Some((found?, level))
        })
    }

    /// The first node in order among those with the fewest soft taints and then the highest score.
    fn best(&self, rack: Option<&Name>, takes: &impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let scorer = self.neighbourhood.as_ref().filter(|neighbourhood| neighbourhood.has_preferences());
        let order = self.ledger.quota()[self.shape.partition].config.node_order;
        let best = Cell::new(None);
        self.nodes.find(self.shape.pool, &self.shape.request, rack, order, &|id| {
            let node = &self.nodes[id];
            let Some(spec) = node.spec.as_ref().filter(|_| takes(id)) else { return false };
            let taints = self.ask.spec.filter.untolerated(spec).count();
            let merit = (Reverse(taints), scorer.map(|scorer| scorer.score(node)));
            if best.get().is_none_or(|(best, _)| merit > best) {
                best.set(Some((merit, id)));
            }
            taints == 0 && scorer.is_none()
        });
        best.get().map(|(_, id)| id)
    }

    /// Works out which of the places that the ask names still want a container, now that it has `placed` these.
    pub(super) fn list_open_places(&mut self, placed: &Tally) {
        let (nodes, locality) = (self.nodes, &self.ask.spec.locality);
        let outstanding = locality.outstanding(placed, |node| nodes.rack_of(node));
        let is_open = |count: &Option<u32>| *count != Some(0);
        let named = outstanding.nodes.iter().filter(|(_, count)| is_open(count));
        let known = named.filter_map(|(name, _)| nodes.id(name));
        self.open_nodes =
            known.filter(|&node| outstanding.racks.get(&nodes[node].rack).is_some_and(is_open)).collect();
        let racks = outstanding.racks.iter().filter(|(_, count)| is_open(count));
        self.open_racks = racks.map(|(rack, _)| rack.clone()).collect();
        if locality.relax == Reach::Rack && self.open_racks.is_empty() {
            self.open_racks = if locality.names_places() {
                // An implied rack's count only steers: the user set no limit on it.
                outstanding.racks.into_keys().filter(|rack| !locality.racks.contains_key(rack)).collect()
            } else {
                Vec::from_iter(placed.racks.keys().next().cloned())
            };
        }
        self.is_choosing_rack = locality.wants_any_one_rack() && self.open_racks.is_empty();
    }

    /// The most local kind of place that is worth waiting for.
    fn best_reach(&self, favoured: &impl Fn(&Node) -> bool) -> Reach {
        let names_absent_node = self.ask.spec.locality.nodes.keys().any(|name| self.nodes.id(name).is_none());
        if names_absent_node || self.open_nodes.iter().any(|&node| favoured(&self.nodes[node])) {
            Reach::Node
        } else if self.open_racks.is_empty() {
            Reach::Any
        } else {
            Reach::Rack
        }
    }

    /// How far the ask will go now, and when it will go further.
    fn reach_at(&self, best: Reach, patience: Patience) -> (Reach, Option<Millis>) {
        let limit = self.limit();
        let Patience::ForLocality { now } = patience else { return (limit, None) };
        let mut until = self.ask.waiting_since.unwrap_or(now);
        for reach in [Reach::Node, Reach::Rack].into_iter().filter(|reach| (best..limit).contains(reach)) {
            until = until.saturating_add(self.ledger.config().locality_wait);
            if now < until {
                return (reach, Some(until));
            }
        }
        (limit, None)
    }

    fn blacklist_is_strict(&self) -> bool {
        let (spec, threshold) = (&self.ask.spec, self.ledger.config().blacklist_threshold as usize);
        if spec.blacklist.is_empty() || threshold == 0 {
            return false;
        }
        let needed = (spec.blacklist.len() * 100).div_ceil(threshold);
        let is_eligible = |node: &&Node| {
            let is_within_reach = match spec.locality.relax {
                Reach::Node => spec.locality.nodes.contains_key(&node.name),
                Reach::Rack => !spec.locality.names_places() || self.open_racks.contains(&node.rack),
                Reach::Any => true,
            };
            is_within_reach
                && self.is_in_domain(node)
                && node.spec.as_ref().is_some_and(|node| self.shape.request.fits_in(&node.allocatable))
        };
        self.members().filter(is_eligible).take(needed).count() == needed
    }

    fn members(&self) -> impl Iterator<Item = &Node> {
        self.pool.members().map(|node| &self.nodes[node])
    }
}
