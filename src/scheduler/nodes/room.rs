//! An index of nodes by free room, which finds the tightest or the loosest fit.
//!
//! It is a treap sorted by the first axis, in which each subtree knows the most room on every
//! axis. That makes a search logarithmic in two dimensions, and prunes well in the third.

use std::cmp::Ordering;

use slab::Slab;

use crate::scheduler::ids::NodeId;
use crate::scheduler::spec::NodeOrder;

pub type Room = [i64; 3];

/// Where a node is filed. The ordinal makes it unique, and breaks ties the same way every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexKey {
    pub room: Room,
    pub ordinal: u32,
}

type Link = Option<u32>;

#[derive(Debug)]
struct Entry {
    key: IndexKey,
    node: NodeId,
    most: Room,
    left: Link,
    right: Link,
}

#[derive(Debug, Default)]
pub struct RoomIndex {
    entries: Slab<Entry>,
    root: Link,
}

impl RoomIndex {
    pub fn insert(&mut self, key: IndexKey, node: NodeId) {
        let entry = Entry { key, node, most: key.room, left: None, right: None };
        let new = self.entries.insert(entry) as u32;
        self.root = Some(self.insert_under(self.root, new));
    }

    pub fn remove(&mut self, key: IndexKey) {
        self.root = self.remove_under(self.root, key).0;
    }

    /// The first node in `order` that has `need` on every axis and that `accept` takes.
    pub fn find(&self, need: Room, order: NodeOrder, accept: &impl Fn(NodeId) -> bool) -> Option<NodeId> {
        self.find_under(self.root, need, order, accept)
    }

    fn find_under(
        &self,
        link: Link,
        need: Room,
        order: NodeOrder,
        accept: &impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let covers = |room: &Room| room.iter().zip(need).all(|(&have, need)| have >= need);
        let entry = Some(self.at(link?)).filter(|entry| covers(&entry.most))?;
        let (first, last) = match order {
            NodeOrder::Pack => (entry.left, entry.right),
            NodeOrder::Spread => (entry.right, entry.left),
        };
        self.find_under(first, need, order, accept)
            .or_else(|| (covers(&entry.key.room) && accept(entry.node)).then_some(entry.node))
            .or_else(|| self.find_under(last, need, order, accept))
    }

    fn insert_under(&mut self, link: Link, new: u32) -> u32 {
        let key = self.at(new).key;
        let Some(top) = link.filter(|&top| self.height(top) >= self.height(new)) else {
            let (left, right) = self.split(link, key);
            return self.join(left, new, right);
        };
        let &Entry { left, right, .. } = self.at(top);
        if key < self.at(top).key {
            self.entries[top as usize].left = Some(self.insert_under(left, new));
        } else {
            self.entries[top as usize].right = Some(self.insert_under(right, new));
        }
        raise(&mut self.entries[top as usize].most, key.room);
        top
    }

    /// Returns the subtree's link, and whether that or its most room may have changed. Mostly neither has.
    fn remove_under(&mut self, link: Link, key: IndexKey) -> (Link, bool) {
        let Some(top) = link else { return (None, false) };
        let &Entry { mut left, mut right, most, .. } = self.at(top);
        let side = match key.cmp(&self.at(top).key) {
            Ordering::Less => &mut left,
            Ordering::Greater => &mut right,
            Ordering::Equal => {
                self.entries.remove(top as usize);
                return (self.merge(left, right), true);
            }
        };
        let (rest, has_changed) = self.remove_under(*side, key);
        *side = rest;
        if has_changed {
            self.join(left, top, right);
        }
        (link, self.at(top).most != most)
    }

    fn split(&mut self, link: Link, at: IndexKey) -> (Link, Link) {
        let Some(top) = link else { return (None, None) };
        let &Entry { left, right, key, .. } = self.at(top);
        if key < at {
            let (below, above) = self.split(right, at);
            (Some(self.join(left, top, below)), above)
        } else {
            let (below, above) = self.split(left, at);
            (below, Some(self.join(above, top, right)))
        }
    }

    fn merge(&mut self, below: Link, above: Link) -> Link {
        let (Some(low), Some(high)) = (below, above) else { return below.or(above) };
        Some(if self.height(low) >= self.height(high) {
            let right = self.merge(self.at(low).right, above);
            self.join(self.at(low).left, low, right)
        } else {
            let left = self.merge(below, self.at(high).left);
            self.join(left, high, self.at(high).right)
        })
    }

    fn join(&mut self, left: Link, top: u32, right: Link) -> u32 {
        let mut most = self.at(top).key.room;
        for child in [left, right].into_iter().flatten() {
            raise(&mut most, self.at(child).most);
        }
        let entry = &mut self.entries[top as usize];
        entry.left = left;
        entry.right = right;
        entry.most = most;
        top
    }

    /// The treap's heap priority: scattered, but with no randomness, so that runs replay.
    fn height(&self, entry: u32) -> u32 {
        let mixed = self.at(entry).key.ordinal.wrapping_mul(0x9E37_79B1);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B)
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
