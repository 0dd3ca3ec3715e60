//! Whose turn it is in a partition.
//!
//! Waiting asks stand in one line per leaf, user and shape. Each queue knows the set of shapes that
//! wait below it and that its limits would let in: those it *offers* to its parent. The next ask is
//! found by walking down from the root, taking at each level the neediest child that offers a shape for
//! which there may be room. A shape that fits nowhere is closed with one bit, however many asks wait
//! for it, and opened again the same way.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::partition::{Account, Partition};
use super::resources::Share;
use super::{Arrival, AskId, Name, QueueId, QueueTree, Resources, ShapeId};

/// An application's place within its leaf, before ties: by priority if Fifo, by usage if Fair.
pub type Standing = (Reverse<i32>, Share);

/// An ask's place within its leaf.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub standing: Standing,
    pub application: Arrival,
    pub priority: Reverse<i32>,
    pub arrival: Arrival,
    pub ask: AskId,
    pub user: Name,
}

/// A queue's place among its siblings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    unguaranteed: bool,
    is_satisfied: bool,
    priority: Reverse<i32>,
    /// Of its guarantee, or of the partition if it has none.
    usage: Share,
    size: Reverse<Share>,
    seniority: u32,
    queue: QueueId,
}

/// A shape that a queue keeps out until its maximum has room for `need`.
#[derive(Debug)]
pub struct Cap {
    pub shape: ShapeId,
    pub need: Resources,
    pub kind: CapKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapKind {
    /// It can never run, so nothing waits for it.
    Hopeless,
    /// What is left of the maximum is held for it.
    Holding,
    /// It would fit, but stands behind one that is holding.
    Following,
}

#[derive(Debug, Default)]
pub struct Turn {
    /// By user, then shape.
    pub lines: FxHashMap<Name, BTreeMap<ShapeId, BTreeSet<Place>>>,
    /// The first of each line.
    pub heads: BTreeSet<(Place, ShapeId)>,
    /// The children that offer anything.
    children: BTreeSet<Rank>,
    /// How many children and lines offer each shape.
    sources: BTreeMap<ShapeId, u32>,
    pub caps: Vec<Cap>,
    /// The shapes that only users or masters over their limit wait for.
    restrained: Vec<ShapeId>,
    offered: FixedBitSet,
    /// Where it stands in its parent's `children`.
    filed: Option<Rank>,
}

impl Account {
    pub fn rank(&self, queue: QueueId, tree: &QueueTree, total: &Resources) -> Rank {
        let usage = self.used.share_of(self.basis().unwrap_or(total));
        Rank {
            unguaranteed: self.basis().is_none(),
            is_satisfied: usage >= Share::ALL,
            priority: Reverse(tree.get(queue).spec.as_ref().map_or(0, |spec| spec.priority)),
            usage,
            size: Reverse(self.size),
            seniority: self.seniority,
            queue,
        }
    }
}

impl Partition {
    /// The first leaf in order that waits for one of the `eligible` shapes, which this narrows as it goes.
    pub fn next_leaf(&self, tree: &QueueTree, eligible: &mut FixedBitSet) -> Option<QueueId> {
        let mut queue = tree.root();
        loop {
            let turn = &self.accounts.get(&queue)?.turn;
            eligible.intersect_with(&turn.offered);
            if eligible.is_clear() {
                return None;
            }
            if turn.heads.iter().any(|(_, shape)| eligible.contains(*shape)) {
                return Some(queue);
            }
            let offers = |child: &QueueId| !self.accounts[child].turn.offered.is_disjoint(eligible);
            queue = turn.children.iter().map(|rank| rank.queue).find(offers)?;
        }
    }

    pub fn join_line(&mut self, tree: &QueueTree, leaf: QueueId, shape: ShapeId, place: Place) {
        let turn = &mut self.account(leaf).turn;
        let line = turn.lines.entry(place.user.clone()).or_default().entry(shape).or_default();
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
        self.line_changed(tree, leaf);
    }

    pub fn leave_line(&mut self, tree: &QueueTree, leaf: QueueId, shape: ShapeId, place: Place) {
        let (turn, user) = (&mut self.account(leaf).turn, place.user.clone());
        let Some(lines) = turn.lines.get_mut(&user) else { return };
        let Some(line) = lines.get_mut(&shape) else { return };
        let was_head = line.first() == Some(&place);
        line.remove(&place);
        if !was_head {
            return;
        }
        turn.heads.remove(&(place, shape));
        if let Some(head) = line.first() {
            turn.heads.insert((head.clone(), shape));
        } else {
            lines.remove(&shape);
            if lines.is_empty() {
                turn.lines.remove(&user);
            }
            self.count_source(tree, leaf, shape, false);
        }
        self.line_changed(tree, leaf);
    }

    /// Who is active, and who stands behind whom, may both be different now.
    fn line_changed(&mut self, tree: &QueueTree, leaf: QueueId) {
        self.relent(tree, leaf);
        for queue in tree.upward(leaf) {
            self.lift_caps(tree, queue, |_, cap| cap.kind == CapKind::Following);
        }
    }

    pub fn cap(&mut self, tree: &QueueTree, queue: QueueId, cap: Cap) {
        let shape = cap.shape;
        self.account(queue).turn.caps.push(cap);
        self.update_offer(tree, queue, shape);
    }

    pub fn lift_caps(&mut self, tree: &QueueTree, queue: QueueId, is_over: impl Fn(&Account, &Cap) -> bool) {
        let Some(account) = self.accounts.get_mut(&queue).filter(|account| !account.turn.caps.is_empty())
        else {
            return;
        };
        let mut caps = std::mem::take(&mut account.turn.caps);
        let lifted: Vec<Cap> = caps.extract_if(.., |cap| is_over(account, cap)).collect();
        account.turn.caps = caps;
        lifted.into_iter().for_each(|cap| self.update_offer(tree, queue, cap.shape));
    }

    /// The queue, from `leaf` upward, whose remaining room is held for an ask ahead of `ask`, and how
    /// much that one needs.
    pub fn held_against(&self, tree: &QueueTree, leaf: QueueId, ask: AskId) -> Option<(QueueId, Resources)> {
        let holding = |queue: QueueId| {
            self.accounts[&queue].turn.caps.iter().filter(|cap| cap.kind == CapKind::Holding)
        };
        tree.upward(leaf).find_map(|queue| holding(queue).next())?;
        let heads = self.accounts[&leaf].turn.heads.iter();
        let mut ahead: FixedBitSet =
            heads.take_while(|(place, _)| place.ask != ask).map(|(_, shape)| *shape).collect();
        let mut below: Option<QueueId> = None;
        for queue in tree.upward(leaf) {
            if let Some(below) = below {
                ahead.intersect_with(&self.accounts[&below].turn.offered);
                let siblings =
                    self.accounts[&queue].turn.children.iter().take_while(|rank| rank.queue != below);
                siblings.for_each(|rank| ahead.union_with(&self.accounts[&rank.queue].turn.offered));
            }
            if let Some(cap) = holding(queue).find(|cap| ahead.contains(cap.shape)) {
                return Some((queue, cap.need.clone()));
            }
            below = Some(queue);
        }
        None
    }

    /// Stops offering these shapes from `leaf` until [`Self::relent`].
    pub fn restrain(&mut self, tree: &QueueTree, leaf: QueueId, shapes: &FixedBitSet) {
        self.account(leaf).turn.restrained.extend(shapes.ones());
        self.restrained.insert(leaf);
        shapes.ones().for_each(|shape| self.update_offer(tree, leaf, shape));
    }

    pub fn relent(&mut self, tree: &QueueTree, leaf: QueueId) {
        self.restrained_by_others.remove(&leaf);
        if !self.restrained.is_empty() && self.restrained.remove(&leaf) && tree.contains(leaf) {
            std::mem::take(&mut self.account(leaf).turn.restrained)
                .into_iter()
                .for_each(|shape| self.update_offer(tree, leaf, shape));
        }
    }

    /// Moves `queue` to its right place among its siblings, after its usage or entitlement changed.
    pub fn rerank(&mut self, tree: &QueueTree, queue: QueueId) {
        let (Some(parent), Some(account)) = (tree.get(queue).parent, self.accounts.get_mut(&queue)) else {
            return;
        };
        let rank = (!account.turn.offered.is_clear()).then(|| account.rank(queue, tree, &self.total));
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
            let was_holding = turn.caps.iter().any(|cap| cap.shape == shape && cap.kind == CapKind::Holding);
            self.lift_caps(tree, queue, |_, cap| {
                cap.shape == shape || (was_holding && cap.kind == CapKind::Following)
            });
        }
        self.update_offer(tree, queue, shape);
    }

    fn update_offer(&mut self, tree: &QueueTree, queue: QueueId, shape: ShapeId) {
        let turn = &mut self.account(queue).turn;
        let is_kept_out = turn.caps.iter().any(|cap| cap.shape == shape) || turn.restrained.contains(&shape);
        let offers = turn.sources.contains_key(&shape) && !is_kept_out;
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
