//! An index of nodes by free room, which finds the tightest or the loosest fit.
//!
//! It is a treap sorted by the first axis, in which each subtree knows the most room on every
//! axis. That makes a search logarithmic in two dimensions, and prunes well in the third. Nodes that have
//! equal room share an entry, and there are few sizes of node and of pod, so most changes leave the treap as it is.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use slab::Slab;

use crate::scheduler::ids::NodeId;
use crate::scheduler::spec::NodeOrder;

pub type Room = [i64; 3];

/// Where a node is filed. The ordinal breaks ties the same way every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexKey {
    pub room: Room,
    pub ordinal: u32,
}

type Link = Option<u32>;

#[derive(Debug)]
struct Entry {
    room: Room,
    most: Room,
    left: Link,
    right: Link,
    /// The treap's heap priority: scattered, but with no randomness, so that runs replay.
    height: u32,
}

#[derive(Debug, Default)]
pub struct RoomIndex {
    entries: Slab<Entry>,
    root: Link,
    by_room: FxHashMap<Room, u32>,
    /// The nodes of each entry, by ordinal.
    nodes: Vec<VecDeque<(u32, NodeId)>>,
}

impl RoomIndex {
    pub fn insert(&mut self, IndexKey { room, ordinal }: IndexKey, node: NodeId) {
        let entry = self.by_room.get(&room).copied().unwrap_or_else(|| self.add_entry(room));
        let nodes = &mut self.nodes[entry as usize];
        nodes.insert(nodes.partition_point(|(other, _)| *other < ordinal), (ordinal, node));
    }

    pub fn remove(&mut self, IndexKey { room, ordinal }: IndexKey) {
        let Some(nodes) = self.by_room.get(&room).map(|entry| &mut self.nodes[*entry as usize]) else {
            return;
        };
        if let Ok(at) = nodes.binary_search_by_key(&ordinal, |(other, _)| *other) {
            nodes.remove(at);
        }
        if nodes.len() < nodes.capacity() / 8 {
            nodes.shrink_to(2 * nodes.len());
        }
        if nodes.is_empty() {
            self.by_room.remove(&room);
            self.root = self.remove_under(self.root, room).0;
        }
    }

    /// The first node in `order` that has `need` on every axis and that `accept` takes.
    pub fn find(&self, need: Room, order: NodeOrder, accept: &impl Fn(NodeId) -> bool) -> Option<NodeId> {
        self.find_under(self.root, need, order, accept)
    }

    fn add_entry(&mut self, room: Room) -> u32 {
        let height = (FxBuildHasher.hash_one(room).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        let new = self.entries.insert(Entry { room, most: room, left: None, right: None, height }) as u32;
        self.nodes.resize_with(self.nodes.len().max(self.entries.len()), VecDeque::new);
        self.by_room.insert(room, new);
        self.root = Some(self.insert_under(self.root, new));
        new
    }

    fn find_under(
        &self,
        link: Link,
        need: Room,
        order: NodeOrder,
        accept: &impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let covers = |room: &Room| room[0] >= need[0] && room[1] >= need[1] && room[2] >= need[2];
        let (top, entry) = link.map(|top| (top, self.at(top))).filter(|(_, entry)| covers(&entry.most))?;
        // All that lies to the left has no more on the first axis.
        let left = entry.left.filter(|_| entry.room[0] >= need[0]);
        let own = || {
            let mut nodes =
                covers(&entry.room).then(|| self.nodes[top as usize].iter().map(|(_, node)| *node))?;
            if order == NodeOrder::Pack {
                nodes.find(|node| accept(*node))
            } else {
                nodes.rfind(|node| accept(*node))
            }
        };
        let (first, last) = match order {
            NodeOrder::Pack => (left, entry.right),
            NodeOrder::Spread => (entry.right, left),
        };
        self.find_under(first, need, order, accept)
            .or_else(own)
            .or_else(|| self.find_under(last, need, order, accept))
    }

    fn insert_under(&mut self, link: Link, new: u32) -> u32 {
        let room = self.at(new).room;
        let Some(top) = link.filter(|&top| self.at(top).height >= self.at(new).height) else {
            let (left, right) = self.split(link, room);
            return self.join(left, new, right);
        };
        let &Entry { left, right, .. } = self.at(top);
        if room < self.at(top).room {
            self.entries[top as usize].left = Some(self.insert_under(left, new));
        } else {
            self.entries[top as usize].right = Some(self.insert_under(right, new));
        }
        raise(&mut self.entries[top as usize].most, room);
        top
    }

    /// Returns the subtree's link, and whether that or its most room may have changed. Mostly neither has.
    fn remove_under(&mut self, link: Link, room: Room) -> (Link, bool) {
        let Some(top) = link else { return (None, false) };
        let &Entry { mut left, mut right, most, .. } = self.at(top);
        let side = match room.cmp(&self.at(top).room) {
            Ordering::Less => &mut left,
            Ordering::Greater => &mut right,
            Ordering::Equal => {
                self.entries.remove(top as usize);
                return (self.merge(left, right), true);
            }
        };
        let (rest, has_changed) = self.remove_under(*side, room);
        *side = rest;
        if has_changed {
            self.join(left, top, right);
        }
        (link, self.at(top).most != most)
    }

    fn split(&mut self, link: Link, at: Room) -> (Link, Link) {
        let Some(top) = link else { return (None, None) };
        let &Entry { left, right, room, .. } = self.at(top);
        if room < at {
            let (below, above) = self.split(right, at);
            (Some(self.join(left, top, below)), above)
        } else {
            let (below, above) = self.split(left, at);
            (below, Some(self.join(above, top, right)))
        }
    }

    fn merge(&mut self, below: Link, above: Link) -> Link {
        let (Some(low), Some(high)) = (below, above) else { return below.or(above) };
        Some(if self.at(low).height >= self.at(high).height {
            let right = self.merge(self.at(low).right, above);
            self.join(self.at(low).left, low, right)
        } else {
            let left = self.merge(below, self.at(high).left);
            self.join(left, high, self.at(high).right)
        })
    }

    fn join(&mut self, left: Link, top: u32, right: Link) -> u32 {
        let mut most = self.at(top).room;
        for child in [left, right].into_iter().flatten() {
            raise(&mut most, self.at(child).most);
        }
        let entry = &mut self.entries[top as usize];
        entry.left = left;
        entry.right = right;
        entry.most = most;
        top
    }

    fn at(&self, entry: u32) -> &Entry {
        &self.entries[entry as usize]
    }
}

fn raise(most: &mut Room, room: Room) {
    for (most, amount) in most.iter_mut().zip(room) {
        *most = amount.max(*most);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_in_order_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut ids = slotmap::SlotMap::<NodeId, ()>::with_key();
        let (mut index, mut model) = (RoomIndex::default(), BTreeMap::new());
        for ordinal in 0..3000 {
            let (key, node) =
                (IndexKey { room: [(); 3].map(|()| random.i64(0..12)), ordinal }, ids.insert(()));
            index.insert(key, node);
            model.insert(key, node);
            if model.len() > 100 {
                let gone = *model.keys().nth(random.usize(..model.len())).unwrap();
                index.remove(gone);
                model.remove(&gone);
            }
            let need = [(); 3].map(|()| random.i64(0..12));
            let fits = model
                .iter()
                .filter(|(at, id)| (0..3).all(|axis| at.room[axis] >= need[axis]) && **id != node);
            let fits: Vec<_> = fits.map(|(_, id)| *id).collect();
            assert_eq!(index.find(need, NodeOrder::Pack, &|id| id != node), fits.first().copied());
            assert_eq!(index.find(need, NodeOrder::Spread, &|id| id != node), fits.last().copied());
        }
    }
}
