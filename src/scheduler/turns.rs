//! Whose turn it is in a partition.
//!
//! Waiting asks stand in one line per leaf and shape. Each queue knows the set of shapes that wait
//! below it and that its maximum would let in: those it *offers* to its parent. The next ask is found
//! by walking down from the root, taking at each level the neediest child that offers a shape for
//! which there may be room. A shape that fits nowhere is closed with one bit, however many asks wait
//! for it, and opened again the same way.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::partition::{Account, Partition};
use super::resources::Share;
use super::{Arrival, AskId, QueueId, QueueTree, Resources, ShapeId};

/// An ask's place within its leaf.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub application: Arrival,
    pub priority: Reverse<i32>,
    pub arrival: Arrival,
    pub ask: AskId,
}

/// A queue's place among its siblings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    unguaranteed: bool,
    /// Of its guarantee, or of the partition if it has none.
    usage: Share,
    size: Reverse<Share>,
    seniority: u32,
    queue: QueueId,
}

#[derive(Debug, Default)]
pub struct Turn {
    lines: FxHashMap<ShapeId, BTreeSet<Place>>,
    /// The first of each line.
    heads: BTreeSet<(Place, ShapeId)>,
    /// The children that offer anything.
    children: BTreeSet<Rank>,
    /// How many children and lines offer each shape.
    sources: BTreeMap<ShapeId, u32>,
    /// The shapes that this queue's maximum keeps out.
    capped: Vec<ShapeId>,
    offered: FixedBitSet,
    /// Where it stands in its parent's `children`.
    filed: Option<Rank>,
}

impl Account {
    fn rank(&self, queue: QueueId, total: &Resources) -> Rank {
        let basis = self.entitlement.as_ref().map(|due| &due.basis).filter(|basis| !basis.is_zero());
        Rank {
            unguaranteed: basis.is_none(),
            usage: self.used.share_of(basis.unwrap_or(total)),
            size: Reverse(self.size),
            seniority: self.seniority,
            queue,
        }
    }
}

impl Partition {
    /// The first ask in order among those of the `eligible` shapes, which this narrows as it goes.
    pub fn next_in_line(&self, tree: &QueueTree, eligible: &mut FixedBitSet) -> Option<(AskId, ShapeId)> {
        let mut turn = &self.accounts.get(&tree.root())?.turn;
        loop {
            eligible.intersect_with(&turn.offered);
            if eligible.is_clear() {
                return None;
            }
            if let Some((place, shape)) = turn.heads.iter().find(|(_, shape)| eligible.contains(*shape)) {
                return Some((place.ask, *shape));
            }
            let mut children = turn.children.iter().map(|rank| &self.accounts[&rank.queue].turn);
            turn = children.find(|child| !child.offered.is_disjoint(eligible))?;
        }
    }

    pub fn join_line(&mut self, tree: &QueueTree, leaf: QueueId, shape: ShapeId, place: Place) {
        let turn = &mut self.account(leaf).turn;
        let line = turn.lines.entry(shape).or_default();
        let is_new = line.is_empty();
        if line.first().is_none_or(|head| place < *head) {
            if let Some(head) = line.first() {
                turn.heads.remove(&(head.clone(), shape));
            }
            turn.heads.insert((place.clone(), shape));
        }
        line.insert(place);
        if is_new {
            self.count_source(tree, leaf, shape, true);
        }
    }

    pub fn leave_line(&mut self, tree: &QueueTree, leaf: QueueId, shape: ShapeId, place: Place) {
        let turn = &mut self.account(leaf).turn;
        let Some(line) = turn.lines.get_mut(&shape) else { return };
        let was_head = line.first() == Some(&place);
        line.remove(&place);
        if !was_head {
            return;
        }
        turn.heads.remove(&(place, shape));
        if let Some(head) = line.first() {
            turn.heads.insert((head.clone(), shape));
        } else {
            turn.lines.remove(&shape);
            self.count_source(tree, leaf, shape, false);
        }
    }

    /// Stops offering `shape` from `queue` until [`Self::uncap`] finds that it fits again.
    pub fn cap(&mut self, tree: &QueueTree, queue: QueueId, shape: ShapeId) {
        self.account(queue).turn.capped.push(shape);
        self.update_offer(tree, queue, shape);
    }

    pub fn uncap<'a>(
        &mut self,
        tree: &QueueTree,
        queue: QueueId,
        request_of: impl Fn(ShapeId) -> &'a Resources,
    ) {
        let account = self.account(queue);
        let mut capped = std::mem::take(&mut account.turn.capped);
        let fits = |shape: &mut ShapeId| account.limit_passed_by(request_of(*shape)).is_none();
        let let_in: Vec<ShapeId> = capped.extract_if(.., fits).collect();
        account.turn.capped = capped;
        for shape in let_in {
            self.update_offer(tree, queue, shape);
        }
    }

    /// Moves `queue` to its right place among its siblings, after its usage or entitlement changed.
    pub fn rerank(&mut self, tree: &QueueTree, queue: QueueId) {
        let (Some(parent), Some(account)) = (tree.get(queue).parent, self.accounts.get_mut(&queue)) else {
            return;
        };
        let rank = (!account.turn.offered.is_clear()).then(|| account.rank(queue, &self.total));
        let before = std::mem::replace(&mut account.turn.filed, rank);
        if before != rank {
            let siblings = &mut self.account(parent).turn.children;
            if let Some(before) = before {
                siblings.remove(&before);
            }
            siblings.extend(rank);
        }
    }

    fn count_source(&mut self, tree: &QueueTree, queue: QueueId, shape: ShapeId, added: bool) {
        let turn = &mut self.account(queue).turn;
        let count = turn.sources.entry(shape).or_default();
        *count = if added { *count + 1 } else { *count - 1 };
        if *count == 0 {
            turn.sources.remove(&shape);
            turn.capped.retain(|other| *other != shape);
        }
        self.update_offer(tree, queue, shape);
    }

    fn update_offer(&mut self, tree: &QueueTree, queue: QueueId, shape: ShapeId) {
        let turn = &mut self.account(queue).turn;
        let offers = turn.sources.contains_key(&shape) && !turn.capped.contains(&shape);
        if offers == turn.offered.contains(shape) {
            return;
        }
        turn.offered.grow(shape + 1);
        turn.offered.set(shape, offers);
        if turn.filed.is_some() == turn.offered.is_clear() {
            self.rerank(tree, queue);
        }
        if let Some(parent) = tree.get(queue).parent {
            self.count_source(tree, parent, shape, offers);
        }
    }
}
