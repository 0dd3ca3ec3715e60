//! No starvation. When an ask is about to overtake a larger one that is next in line, the larger one
//! first earmarks the nodes that are closest to fitting it, or what is left of its queue's maximum.
//!
//! A partition has one hold on nodes at a time, so little stands idle and two cannot block each other.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::earmark::Earmark;
use super::grant::Among;
use super::node::Node;
use super::turns::{Cap, CapKind};
use super::{AskId, Grant, Name, NodeId, PartitionId, Resource, Resources, Scheduler, ShapeId};

/// How many more of the roomiest nodes than it needs a hold chooses among.
const SPARE_CANDIDATES: usize = 7;

#[derive(Debug)]
pub struct Hold {
    pub ask: AskId,
    /// The grants to others since something last ended on a held node.
    pub overtaken: usize,
    /// Nodes that it held in vain.
    tried: Vec<NodeId>,
    /// The held room that has gone to queues below their guarantee, by node. They would take it again.
    ceded: FxHashMap<Name, Resources>,
}

impl Hold {
    fn new(ask: AskId) -> Self {
        Self { ask, overtaken: 0, tried: Vec::new(), ceded: FxHashMap::default() }
    }
}

impl Scheduler {
    /// Whether `ask` must look again, since room has just been set aside for one ahead of it.
    pub(super) fn gives_way(&mut self, id: PartitionId, ask: AskId, shape: ShapeId) -> bool {
        let partition = &self.partitions[id];
        let has_overtaken = !partition.hopeful.is_subset(&partition.open) || self.shapes[shape].key.borrowing;
        while has_overtaken
            && let Some((first, first_shape)) = self.next_in_line(id, Among::Hopeful)
            && self.partitions[id].hold.is_none()
            && self.leader(first) != self.leader(ask)
            && !self.partitions[id].open.contains(first_shape)
        {
            if self.start_hold(id, Hold::new(self.leader(first))) {
                return true;
            }
            self.partitions[id].hopeful.remove(first_shape);
            self.has_lost_hope = true;
        }
        let held = self.partitions[id].held_against(&self.queues, self.leaf_of(ask), ask);
        let Some((queue, need)) = held.or_else(|| self.taken_back_against(id, ask)) else {
            return false;
        };
        self.partitions[id].cap(&self.queues, queue, Cap { shape, need, kind: CapKind::Following });
        self.partitions[id].may_have_followers = true;
        true
    }

    fn start_hold(&mut self, id: PartitionId, hold: Hold) -> bool {
        let ask = hold.ask;
        let may_hold = !self.earmarks.contains_key(&ask) && self.is_within_limits(ask);
        let clashing = self.clashing_nodes(ask);
        let is_available = |id: NodeId, node: &Node| {
            node.earmarks == 0 && !hold.tried.contains(&id) && !clashing.contains(&id)
        };
        let spec = &self.asks[ask].spec;
        let own = spec.grows_from.clone().filter(|_| !spec.is_master).unwrap_or_default();
        let room = |node: &Node| match hold.ceded.get(&node.name) {
            Some(ceded) => node.potential().less(&own).less(ceded),
            None => node.potential().less(&own),
        };
        let Some(places) = may_hold.then(|| self.places_for(ask, &is_available, room)).flatten() else {
            return false;
        };
        self.earmark(ask, Earmark { places, is_for_preemption: false });
        self.partitions[id].hold = Some(hold);
        self.version += 1;
        true
    }

    /// A node for each container of the ask's next grant, supposing that each node came to have `room`.
    pub(super) fn places_for(
        &mut self,
        ask: AskId,
        is_available: &impl Fn(NodeId, &Node) -> bool,
        room: impl Fn(&Node) -> Resources,
    ) -> Option<Vec<(NodeId, Resources)>> {
        let members = self.members(ask);
        let enough = members.iter().map(|(_, count)| *count as usize).sum::<usize>() + SPARE_CANDIDATES;
        let (mut places, mut taken) = (Vec::new(), FxHashMap::<NodeId, Resources>::default());
        for (member, count) in members {
            let (request, is_solitary) = (self.charged(member).clone(), self.is_solitary(member));
            let with_one_more = |taken: &FxHashMap<NodeId, Resources>, node: NodeId| {
                let mut need = taken.get(&node).cloned().unwrap_or_default();
                need += &request;
                need
            };
            let candidates = self.roomiest(member, enough, &|id, node| {
                is_available(id, node) && with_one_more(&taken, id).fits_in(&room(node))
            });
            let shortfall = |taken: &FxHashMap<NodeId, Resources>, (order, id): (usize, NodeId)| {
                let (need, node) = (with_one_more(taken, id), &self.nodes[id]);
                need.fits_in(&room(node)).then(|| (need.less(&node.free).share_of(&request), order, id))
            };
            let mut by_shortfall: BTreeSet<_> =
                candidates.into_iter().enumerate().filter_map(|each| shortfall(&taken, each)).collect();
            for _ in 0..count {
                let (_, order, node) = by_shortfall.pop_first()?;
                *taken.entry(node).or_default() += &request;
                places.push((node, request.clone()));
                by_shortfall.extend(shortfall(&taken, (order, node)).filter(|_| !is_solitary));
            }
        }
        Some(places)
    }

    /// Whether some node that the shape may use is large enough for it.
    pub(super) fn could_ever_hold(&mut self, shape: ShapeId) -> bool {
        let key = &self.shapes[shape].key;
        !key.borrowing && key.request.fits_in(&self.pools[key.pool].survey(&self.nodes).largest)
    }

    /// If the whole partition has turned over while nothing ended on the held nodes, what runs there is
    /// long-lived, and the hold moves on.
    pub(super) fn count_overtaking(&mut self, id: PartitionId, grants: usize) {
        let partition = &mut self.partitions[id];
        let Some(hold) = &mut partition.hold else { return };
        hold.overtaken += grants;
        let running =
            partition.accounts.get(&self.queues.root()).map_or(0, |root| root.used.get(&Resource::Pods));
        if (hold.overtaken as i64) <= running {
            return;
        }
        let (ask, mut tried) = (hold.ask, std::mem::take(&mut hold.tried));
        let places = self.earmarks.get(&ask).into_iter().flat_map(|earmark| &earmark.places);
        tried.extend(
            places
                .filter(|(node, _)| self.nodes[*node].free.iter().any(|(_, amount)| amount < 0))
                .map(|(node, _)| *node),
        );
        self.move_hold(id, Hold { tried, ..Hold::new(ask) });
    }

    /// Others have been granted some of the held room, so the hold looks for as much elsewhere.
    pub(super) fn cede(&mut self, id: PartitionId, grants: &[Grant]) {
        let Some(mut hold) = self.partitions[id].hold.take() else { return };
        for grant in grants {
            *hold.ceded.entry(grant.node.clone()).or_default() += self.charged(grant.ask);
        }
        self.move_hold(id, hold);
    }

    fn move_hold(&mut self, id: PartitionId, hold: Hold) {
        let ask = hold.ask;
        self.cancel_earmark(ask);
        if !self.start_hold(id, hold) {
            self.start_hold(id, Hold::new(ask));
        }
    }

    /// A hold yields to a queue that is below its guarantee if its own is not, and to an earlier
    /// application of a Fifo leaf. Closer calls would change with every grant, and it would never fill.
    pub(super) fn drop_outranked_holds(&mut self) {
        for id in 0..self.partitions.len() {
            let Some(holder) = self.partitions[id].hold.as_ref().map(|hold| hold.ask) else { continue };
            let Some((first, _)) = self.next_in_line(id, Among::Hopeful) else { continue };
            let ((leaf, place), (own_leaf, own_place)) = (self.place_of(first), self.place_of(holder));
            let is_needy = |leaf| {
                self.queues
                    .upward(leaf)
                    .any(|queue| queue != self.queues.root() && self.partitions[id].is_needy(queue))
            };
            let is_fifo = self.queues.get(leaf).spec.as_ref().is_none_or(|spec| !spec.is_fair);
            let is_outranked = if leaf == own_leaf {
                is_fifo && place < own_place
            } else {
                self.partitions[id].is_needy(leaf) && !is_needy(own_leaf)
            };
            if (is_outranked && self.leader(first) != holder) || self.restraint(holder).is_some() {
                self.cancel_earmark(holder);
            }
        }
    }

    /// What kept a shape from holding may have changed.
    pub(super) fn renew_hope(&mut self) {
        if std::mem::take(&mut self.has_lost_hope) {
            for (id, shape) in self.shapes.iter().filter(|(_, shape)| !shape.key.borrowing) {
                self.partitions[shape.partition].hopeful.insert(id);
            }
        }
    }
}
