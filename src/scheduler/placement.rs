//! Chooses a node for an ask's next container.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::demand::Ask;
use super::neighbours::Neighbourhood;
use super::node::Node;
use super::pool::Pool;
use super::shape::Shape;
use super::{AskId, Millis, Name, NodeId, NodeOrder, Reach, Resources, Scheduler, ShapeId};

pub enum Placement {
    /// `preferred` if the node is as local as the ask could have wished.
    On { node: NodeId, preferred: bool },
    /// No node of the pool has room, so no other ask of this shape need try.
    Full,
    /// There is room, but not where this ask would go.
    Declined(Objection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    Blacklisted,
    /// It will settle for less at this time.
    LocalityWait(Millis),
    Locality,
    Avoided,
    Neighbours,
}

#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// It holds out for the places that it prefers, and this is the time now.
    Until(Millis),
    None,
}

/// One look for a node on behalf of an ask that is particular about where it goes.
pub(super) struct Search<'a> {
    scheduler: &'a Scheduler,
    ask: &'a Ask,
    pool: &'a Pool,
    request: &'a Resources,
    order: NodeOrder,
    /// The named places that still want a container.
    nodes: Vec<NodeId>,
    racks: Vec<Name>,
    pub neighbourhood: Option<Neighbourhood<'a>>,
}

impl Scheduler {
    pub(super) fn place(&mut self, id: AskId, shape: ShapeId, patience: Patience) -> Placement {
        let (ask, Shape { key, partition, .. }) = (&self.asks[id], &self.shapes[shape]);
        let indifferent = ask.spec.locality.is_indifferent();
        self.pools[key.pool].refresh(&self.nodes, !indifferent);
        if ask.spec.grows_from.is_some() {
            // Its node may have no pod slot left, and so be in no index.
            return self.search(id, shape).decide(patience);
        }
        let order = self.partitions[*partition].config.node_order;
        let Some(node) = self.pools[key.pool]
            .find(&key.request, None, order, &|node| key.request.fits_in(&self.nodes[node].free))
        else {
            return Placement::Full;
        };
        let neighbourhood = self.neighbourhood(&ask.spec);
        if indifferent
            && neighbourhood.is_none()
            && self.discouraging_nodes == 0
            && ask.spec.avoid.is_empty()
            && ask.spec.blacklist.is_empty()
            && ask.disfavoured.is_none()
        {
            return Placement::On { node, preferred: true };
        }
        self.search_in(id, shape, neighbourhood).decide(patience)
    }

    /// Has an ask that found no place look again when a pod that matters to it comes or goes.
    pub(super) fn watch_neighbours(&mut self, id: AskId) {
        if self.neighbourhood(&self.asks[id].spec).is_some() {
            self.surroundings.sensitive.insert(id);
        }
    }

    pub(super) fn search(&self, id: AskId, shape: ShapeId) -> Search<'_> {
        self.search_in(id, shape, self.neighbourhood(&self.asks[id].spec))
    }

    fn search_in<'a>(
        &'a self,
        id: AskId,
        shape: ShapeId,
        neighbourhood: Option<Neighbourhood<'a>>,
    ) -> Search<'a> {
        let Shape { key, partition, .. } = &self.shapes[shape];
        let (ask, pool, order) =
            (&self.asks[id], &self.pools[key.pool], self.partitions[*partition].config.node_order);
        let mut search = Search {
            scheduler: self,
            ask,
            pool,
            request: &key.request,
            order,
            nodes: Vec::new(),
            racks: Vec::new(),
            neighbourhood,
        };
        search.list_open_places();
        search
    }

    /// Up to `count` of the nodes that the ask may use, whether or not it fits, those with most room first.
    pub(super) fn roomiest(
        &mut self,
        id: AskId,
        count: usize,
        accept: &impl Fn(NodeId, &Node) -> bool,
    ) -> Vec<NodeId> {
        let shape = self.asks[id].shapes[0];
        let pool = self.shapes[shape].key.pool;
        self.pools[pool].refresh(&self.nodes, false);
        let (search, found) = (self.search_in(id, shape, None), RefCell::new(Vec::new()));
        let permits = search.permission();
        self.pools[pool].find(&Resources::default(), None, NodeOrder::Spread, &|node| {
            let mut found = found.borrow_mut();
            found.extend((permits(node) && accept(node, &self.nodes[node])).then_some(node));
            found.len() == count
        });
        found.into_inner()
    }
}

impl Search<'_> {
    /// Whether the ask would take a node in the end, if it had room.
    pub(super) fn permission(&self) -> impl Fn(NodeId) -> bool {
        let (spec, strict) = (&self.ask.spec, self.blacklist_is_strict());
        move |id| {
            let node = &self.scheduler.nodes[id];
            let is_within_reach = match spec.locality.relax {
                Reach::Node => self.nodes.contains(&id),
                Reach::Rack => self.racks.contains(&node.rack),
                Reach::Any => true,
            };
            is_within_reach
                && self.pool.contains(id)
                && !spec.avoid.contains(&node.name)
                && !(strict && spec.blacklist.contains(&node.name))
        }
    }

    fn decide(&self, patience: Patience) -> Placement {
        let spec = &self.ask.spec;
        let strict = self.blacklist_is_strict();
        let unavoided = |node: &Node| !spec.avoid.contains(&node.name) && self.admits(node);
        let allowed = |node: &Node| unavoided(node) && !(strict && spec.blacklist.contains(&node.name));
        let favoured = |node: &Node| {
            unavoided(node)
                && !spec.blacklist.contains(&node.name)
                && self.ask.disfavoured.as_ref() != Some(&node.name)
        };
        let best = self.best_reach(&favoured);
        let (reach, widens_at) = self.reach_at(best, patience);
        let last_resort = || widens_at.is_none().then(|| self.find(reach, &allowed)).flatten();
        if let Some((node, found_at)) = self.find(reach, &favoured).or_else(last_resort) {
            return Placement::On { node, preferred: found_at <= best };
        }
        let limit = spec.locality.relax;
        Placement::Declined(match widens_at {
            Some(at) if self.find(limit, &allowed).is_some() => Objection::LocalityWait(at),
            _ if self.find(limit, &unavoided).is_some() => Objection::Blacklisted,
            _ if self.find(limit, &|node| !spec.avoid.contains(&node.name)).is_some() => {
                Objection::Neighbours
            }
            _ if self.find(limit, &|_| true).is_some() => Objection::Avoided,
            _ => Objection::Locality,
        })
    }

    pub(super) fn admits(&self, node: &Node) -> bool {
        self.neighbourhood.as_ref().is_none_or(|neighbourhood| neighbourhood.admits(node))
    }

    /// The first in order among those with the fewest discouraging taints and then the highest score.
    fn best(&self, rack: Option<&Name>, takes: &impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let scorer = self.neighbourhood.as_ref().filter(|neighbourhood| neighbourhood.has_preferences());
        let best = Cell::new(None);
        self.pool.find(self.request, rack, self.order, &|id| {
            let node = &self.scheduler.nodes[id];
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

    fn list_open_places(&mut self) {
        let (scheduler, locality) = (self.scheduler, &self.ask.spec.locality);
        let outstanding = scheduler.outstanding(locality, &self.ask.placed);
        let is_open = |count: Option<&Option<u32>>| count.is_some_and(|count| *count != Some(0));
        let named = outstanding.nodes.iter().filter(|(_, count)| is_open(Some(count)));
        let known = named.filter_map(|(name, _)| scheduler.node_ids.get(name).copied());
        self.nodes =
            known.filter(|&node| is_open(outstanding.racks.get(&scheduler.nodes[node].rack))).collect();
        self.racks = outstanding
            .racks
            .iter()
            .filter(|(_, count)| is_open(Some(count)))
            .map(|(rack, _)| rack.clone())
            .collect();
        if locality.relax == Reach::Rack && self.racks.is_empty() {
            self.racks = if locality.names_places() {
                // An implied rack's count only steers: the user set no limit on it.
                outstanding.racks.into_keys().filter(|rack| !locality.racks.contains_key(rack)).collect()
            } else {
                self.ask
                    .placed
                    .racks
                    .keys()
                    .next()
                    .cloned()
                    .or_else(|| self.roomiest_rack())
                    .into_iter()
                    .collect()
            };
        }
    }

    /// The most local kind of place that is worth waiting for.
    fn best_reach(&self, favoured: &impl Fn(&Node) -> bool) -> Reach {
        let nodes = &self.ask.spec.locality.nodes;
        let names_absent_node = nodes.keys().any(|name| !self.scheduler.node_ids.contains_key(name));
        if names_absent_node || self.nodes.iter().any(|&node| favoured(&self.scheduler.nodes[node])) {
            Reach::Node
        } else if self.racks.is_empty() {
            Reach::Any
        } else {
            Reach::Rack
        }
    }

    /// How far the ask will go now, and when it will go further.
    fn reach_at(&self, best: Reach, patience: Patience) -> (Reach, Option<Millis>) {
        let (limit, wait) = (self.ask.spec.locality.relax, self.scheduler.config.locality_wait);
        let Patience::Until(now) = patience else { return (limit, None) };
        let mut until = self.ask.waiting_since.unwrap_or(now);
        for reach in [Reach::Node, Reach::Rack].into_iter().filter(|reach| (best..limit).contains(reach)) {
            until = until.saturating_add(wait);
            if now < until {
                return (reach, Some(until));
            }
        }
        (limit, None)
    }

    fn find(&self, reach: Reach, accept: &impl Fn(&Node) -> bool) -> Option<(NodeId, Reach)> {
        let takes = |id: NodeId| {
            let node = &self.scheduler.nodes[id];
            self.request.fits_in(&node.free) && accept(node)
        };
        let search = |rack: Option<&Name>| self.best(rack, &takes);
        [Reach::Node, Reach::Rack, Reach::Any].into_iter().filter(|level| *level <= reach).find_map(|level| {
            let found = match level {
                Reach::Node => {
                    self.nodes.iter().copied().find(|&node| self.pool.contains(node) && takes(node))
                }
                Reach::Rack => self.racks.iter().find_map(|rack| search(Some(rack))),
                Reach::Any => search(None),
            };
            Some((found?, level))
        })
    }

    fn blacklist_is_strict(&self) -> bool {
        let (spec, threshold) = (&self.ask.spec, self.scheduler.config.blacklist_threshold as usize);
        if spec.blacklist.is_empty() || threshold == 0 {
            return false;
        }
        let needed = (spec.blacklist.len() * 100).div_ceil(threshold);
        let is_eligible = |node: &&Node| {
            let within_reach = match spec.locality.relax {
                Reach::Node => spec.locality.nodes.contains_key(&node.name),
                Reach::Rack => !spec.locality.names_places() || self.racks.contains(&node.rack),
                Reach::Any => true,
            };
            within_reach && node.spec.as_ref().is_some_and(|node| self.request.fits_in(&node.allocatable))
        };
        self.members().filter(is_eligible).take(needed).count() == needed
    }

    /// For an ask that must keep to one rack and has yet to choose: the one that holds most of it.
    fn roomiest_rack(&self) -> Option<Name> {
        let spec = &self.ask.spec;
        let mut places: BTreeMap<&Name, (i64, i64, usize)> = BTreeMap::new();
        for node in self.members().filter(|node| !spec.avoid.contains(&node.name)) {
            let fitting =
                self.request.iter().map(|(resource, need)| node.free.get(&resource).max(0) / need).min();
            let (unblacklisted, all, nodes) = places.entry(&node.rack).or_default();
            *nodes += 1;
            *all += fitting.unwrap_or(0);
            *unblacklisted += fitting.filter(|_| !spec.blacklist.contains(&node.name)).unwrap_or(0);
        }
        places.into_iter().rev().max_by_key(|(_, places)| *places).map(|(rack, _)| rack.clone())
    }

    fn members(&self) -> impl Iterator<Item = &Node> {
        self.pool.members().map(|node| &self.scheduler.nodes[node])
    }
}
