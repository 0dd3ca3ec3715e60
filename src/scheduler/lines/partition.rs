//! Whose turn it is in one partition.
//!
//! Each queue knows the shapes that wait below it and that no limit keeps out: those it *offers* to its
//! parent. The next ask is found by walking down from the root, taking at each level the neediest child
//! that offers a shape for which there may be room.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::leaf::{Departure, LeafLines, LinePosition};
use super::open::{ShapeSet, ShapeSets};
use super::skips::Skips;
use crate::scheduler::ids::{AskId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::UsageChange;
use crate::scheduler::meter::Meter;
use crate::scheduler::quota::{Quota, Rank};
use crate::scheduler::resources::Resources;

/// How many shapes of two sets are compared in one step.
const SHAPES_PER_STEP: usize = 8192;

/// A shape that a queue keeps out until its maximum has room for `need`.
#[derive(Debug)]
pub struct QuotaBlock {
    pub shape: ShapeId,
    /// The shape's first ask in line when it was blocked.
    pub ask: AskId,
    pub need: Resources,
    pub kind: BlockKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// The shape can never run, so nothing waits for it.
    NeverFits,
    /// What is left of the maximum is held for the shape.
    Holding,
    /// The shape would fit, but what is left of the maximum is held for another.
    BehindHolder,
}

#[derive(Debug, Default)]
struct QueueLines {
    lines: LeafLines,
    /// The children that offer anything, the neediest first.
    children: Vec<Rank>,
    /// How many children and lines offer each shape.
    sources: BTreeMap<ShapeId, u32>,
    blocks: Vec<QuotaBlock>,
    /// The shapes that only users or masters over their limit wait for.
    parked: Vec<ShapeId>,
    offered: FixedBitSet,
    /// Where the queue stands in its parent's `children`.
    filed: Option<Rank>,
}

#[derive(Debug, Default)]
pub struct PartitionLines {
    id: PartitionId,
    pub(super) shapes: ShapeSets,
    queues: FxHashMap<QueueId, QueueLines>,
    /// What a queue has in which nothing has ever waited.
    no_lines: LeafLines,
    /// The shapes that the latest walk down the tree could still take when it stopped.
    eligible: FixedBitSet,
    skips: Skips,
    /// How many blocks are [`BlockKind::BehindHolder`].
    behind_holders: usize,
    /// The queues that may have a block which is [`BlockKind::NeverFits`].
    never_fitting: BTreeSet<QueueId>,
    /// The leaves that have parked some shape.
    parked: BTreeSet<QueueId>,
    /// The parked leaves whose limits can loosen although nothing in the leaf changes.
    parked_on_others: BTreeSet<QueueId>,
    /// Whether a pod has ended since `parked_on_others` was last emptied.
    has_had_ending: bool,
}

impl PartitionLines {
    pub(super) fn new(id: PartitionId) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn is_open(&self, shape: ShapeId) -> bool {
        self.shapes.get(ShapeSet::Open).contains(shape)
    }

    /// Whether some shape that may hold room has found none.
    pub fn has_closed_hold_candidate(&self) -> bool {
        !self.shapes.get(ShapeSet::MayHold).is_subset(self.shapes.get(ShapeSet::Open))
    }

    pub fn leaf(&self, leaf: QueueId) -> &LeafLines {
        self.queues.get(&leaf).map_or(&self.no_lines, |queue| &queue.lines)
    }

    /// The leaves in which anything waits, in no order.
    pub fn waiting_leaves(&self) -> impl Iterator<Item = (QueueId, &LeafLines)> {
        self.queues.iter().map(|(id, queue)| (*id, &queue.lines)).filter(|(_, lines)| !lines.is_empty())
    }

    pub fn blocks(&self, queue: QueueId, kind: BlockKind) -> impl Iterator<Item = &QuotaBlock> {
        let all = self.queues.get(&queue).map_or(&[][..], |queue| &queue.blocks);
        all.iter().filter(move |block| block.kind == kind)
    }

    pub fn any_is_behind_a_holder(&self) -> bool {
        self.behind_holders > 0
    }

    /// The queue, from `leaf` upward, whose remaining room is held for an ask ahead of `ask`, and how
    /// much that one needs.
    pub fn held_against(&self, quota: &Quota, leaf: QueueId, ask: AskId) -> Option<(QueueId, &Resources)> {
        let holding = |queue: QueueId| self.blocks(queue, BlockKind::Holding);
        quota.tree().upward(leaf).find_map(|queue| holding(queue).next())?;
        let earlier = self.leaf(leaf).heads().take_while(|(position, _)| position.ask != ask);
        let mut ahead: FixedBitSet = earlier.map(|(_, shape)| shape).collect();
        let mut below: Option<QueueId> = None;
        for queue in quota.tree().upward(leaf) {
            if let Some(below) = below {
                ahead.intersect_with(&self.queues[&below].offered);
                for sibling in self.queues[&queue].children.iter().take_while(|rank| rank.queue != below) {
                    ahead.union_with(&self.queues[&sibling.queue].offered);
                }
            }
            if let Some(block) = holding(queue).find(|block| ahead.contains(block.shape)) {
                return Some((queue, &block.need));
            }
            below = Some(queue);
        }
        None
    }

    /// Walks down to the first leaf in order that waits for a shape of the set.
    pub fn next_leaf(&mut self, quota: &Quota, set: ShapeSet, meter: &Meter) -> Option<QueueId> {
        let eligible = &mut self.eligible;
        eligible.clone_from(self.shapes.get(set));
        let mut id = quota.tree().root();
        loop {
            let queue = self.queues.get(&id)?;
            eligible.intersect_with(&queue.offered);
            if eligible.is_clear() {
                return None;
            }
            if queue.lines.heads().any(|(_, shape)| eligible.contains(shape)) {
                return Some(id);
            }
            let offered = |rank: &Rank| &self.queues[&rank.queue].offered;
            let known = self.skips.known((id, set), eligible);
            let rest = &queue.children[known..];
            let passed = rest.iter().position(|rank| !offered(rank).is_disjoint(eligible))?;
            meter.spend(passed * (1 + eligible.len() / SHAPES_PER_STEP));
            self.skips.extend((id, set), known, rest[..passed].iter().map(offered));
            id = rest[passed].queue;
        }
    }

    /// Walks to this leaf, whoever is ahead of it.
    pub fn visit_leaf(&mut self, quota: &Quota, leaf: QueueId, set: ShapeSet) {
        self.eligible.clone_from(self.shapes.get(set));
        for id in quota.tree().upward(leaf) {
            match self.queues.get(&id) {
                Some(queue) => self.eligible.intersect_with(&queue.offered),
                None => self.eligible.clear(),
            }
        }
    }

    /// The heads that the latest walk, which ended at `leaf`, was looking for.
    pub fn eligible_heads(&self, leaf: QueueId) -> impl Iterator<Item = (&LinePosition, ShapeId)> {
        self.leaf(leaf).heads().filter(|(_, shape)| self.eligible.contains(*shape))
    }

    /// Has `leaf` stop offering its eligible shapes until its lines or its usage change. With
    /// `depends_on_others`, the leaf is also looked at again by [`Self::unpark_after_endings`].
    pub fn park(&mut self, quota: &Quota, leaf: QueueId, depends_on_others: bool) {
        if depends_on_others {
            self.parked_on_others.insert(leaf);
        }
        self.parked.insert(leaf);
        let shapes = std::mem::take(&mut self.eligible);
        self.queue_mut(leaf).parked.extend(shapes.ones());
        for shape in shapes.ones() {
            self.update_offer(quota, leaf, shape);
        }
        self.eligible = shapes;
    }

    /// Takes a shape out of one set until something opens it again.
    pub fn close(&mut self, set: ShapeSet, shape: ShapeId) {
        self.shapes.close(set, shape);
    }

    pub fn block(&mut self, quota: &Quota, queue: QueueId, block: QuotaBlock) {
        let shape = block.shape;
        self.behind_holders += usize::from(block.kind == BlockKind::BehindHolder);
        self.never_fitting.extend((block.kind == BlockKind::NeverFits).then_some(queue));
        self.queue_mut(queue).blocks.push(block);
        self.update_offer(quota, queue, shape);
    }

    pub fn unblock_those_behind_holders(&mut self, quota: &Quota, queue: QueueId) {
        if self.behind_holders > 0 {
            self.unblock(quota, queue, |block| block.kind == BlockKind::BehindHolder);
        }
    }

    /// Ends the hold on the queue's maximum for this shape. The next walk finds whether it should start again.
    pub fn unblock_holder(&mut self, quota: &Quota, queue: QueueId, shape: ShapeId) {
        self.unblock(quota, queue, |block| block.shape == shape || block.kind == BlockKind::BehindHolder);
    }

    pub(super) fn unblock_those_that_never_fit(&mut self, quota: &Quota) {
        for queue in
            std::mem::take(&mut self.never_fitting).into_iter().filter(|queue| quota.tree().contains(*queue))
        {
            self.unblock(quota, queue, |block| block.kind == BlockKind::NeverFits);
        }
    }

    pub fn note_ending(&mut self) {
        self.has_had_ending = true;
    }

    /// Unparks the leaves whose limits another queue's ending may have loosened. Returns whether there were any.
    pub(super) fn unpark_after_endings(&mut self, quota: &Quota) -> bool {
        if !std::mem::take(&mut self.has_had_ending) || self.parked_on_others.is_empty() {
            return false;
        }
        for leaf in std::mem::take(&mut self.parked_on_others) {
            self.unpark(quota, leaf);
        }
        true
    }

    /// Lifts every limit and ranks every queue afresh, since entitlements have changed.
    pub fn reset(&mut self, quota: &Quota) {
        self.queues.retain(|queue, _| quota.tree().contains(*queue));
        self.skips = Skips::default();
        for queue in self.queues.keys().copied().collect::<Vec<QueueId>>() {
            self.unblock(quota, queue, |_| true);
            self.unpark(quota, queue);
            self.rerank(quota, queue);
        }
        self.behind_holders = 0;
    }

    pub(super) fn join(&mut self, quota: &Quota, leaf: QueueId, shape: ShapeId, position: LinePosition) {
        if self.queue_mut(leaf).lines.join(shape, position) {
            self.count_source(quota, leaf, shape, true);
        }
        self.line_changed(quota, leaf);
    }

    pub(super) fn leave(&mut self, quota: &Quota, leaf: QueueId, shape: ShapeId, position: LinePosition) {
        match self.queue_mut(leaf).lines.leave(shape, position) {
            None | Some(Departure::FromBehind) => return,
            Some(Departure::FromHead) => {}
            Some(Departure::Emptied) => self.count_source(quota, leaf, shape, false),
        }
        self.line_changed(quota, leaf);
    }

    pub(super) fn usage_changed(&mut self, quota: &Quota, change: &UsageChange) {
        for queue in quota.tree().upward(change.leaf) {
            if change.is_master {
                // Whether a container could ever get in depends on what the masters leave.
                self.unblock(quota, queue, |block| change.has_risen == (block.kind != BlockKind::NeverFits));
            }
            if !change.has_risen {
                let partition = &quota[change.partition];
                // A user's limit can shrink with the leaf's usage, and so end a hold.
                self.unblock(quota, queue, |block| {
                    block.kind == BlockKind::BehindHolder
                        || partition.accounts[&queue].exceeded_by(&block.need).is_none()
                });
            }
            self.rerank(quota, queue);
        }
        self.unpark(quota, change.leaf);
    }

    fn queue_mut(&mut self, queue: QueueId) -> &mut QueueLines {
        self.queues.entry(queue).or_default()
    }

    /// A new head of a line can change which users are active, and who stands behind whom.
    fn line_changed(&mut self, quota: &Quota, leaf: QueueId) {
        self.unpark(quota, leaf);
        if self.behind_holders > 0 {
            for queue in quota.tree().upward(leaf) {
                self.unblock_those_behind_holders(quota, queue);
            }
        }
    }

    fn unblock(&mut self, quota: &Quota, queue: QueueId, is_over: impl Fn(&QuotaBlock) -> bool) {
        let Some(lines) = self.queues.get_mut(&queue).filter(|lines| !lines.blocks.is_empty()) else {
            return;
        };
        for block in lines.blocks.extract_if(.., |block| is_over(block)).collect::<Vec<QuotaBlock>>() {
            self.behind_holders -= usize::from(block.kind == BlockKind::BehindHolder);
            self.update_offer(quota, queue, block.shape);
        }
    }

    fn unpark(&mut self, quota: &Quota, leaf: QueueId) {
        if self.parked.is_empty() || !self.parked.remove(&leaf) {
            return;
        }
        self.parked_on_others.remove(&leaf);
        if quota.tree().contains(leaf) {
            for shape in std::mem::take(&mut self.queue_mut(leaf).parked) {
                self.update_offer(quota, leaf, shape);
            }
        }
    }

    /// Moves `queue` to its right place among its siblings, after its usage or entitlement changed.
    fn rerank(&mut self, quota: &Quota, queue: QueueId) {
        let Some(parent) = quota.tree().get(queue).parent else { return };
        let Some(lines) = self.queues.get_mut(&queue) else { return };
        let rank = (!lines.offered.is_clear()).then(|| quota.rank(self.id, queue));
        let before = std::mem::replace(&mut lines.filed, rank);
        if before != rank {
            let first_moved = refile(&mut self.queue_mut(parent).children, before, rank);
            self.skips.forget_from(parent, first_moved);
        }
    }

    fn count_source(&mut self, quota: &Quota, queue: QueueId, shape: ShapeId, is_added: bool) {
        let lines = self.queue_mut(queue);
        let count = lines.sources.entry(shape).or_default();
        *count = if is_added { *count + 1 } else { *count - 1 };
        if *count == 0 {
            lines.sources.remove(&shape);
            let was_holding =
                lines.blocks.iter().any(|block| block.shape == shape && block.kind == BlockKind::Holding);
            self.unblock(quota, queue, |block| {
                block.shape == shape || (was_holding && block.kind == BlockKind::BehindHolder)
            });
        }
        self.update_offer(quota, queue, shape);
    }

    fn update_offer(&mut self, quota: &Quota, queue: QueueId, shape: ShapeId) {
        let lines = self.queue_mut(queue);
        let is_kept_out =
            lines.blocks.iter().any(|block| block.shape == shape) || lines.parked.contains(&shape);
        let offers = lines.sources.contains_key(&shape) && !is_kept_out;
        if offers == lines.offered.contains(shape) {
            return;
        }
        lines.offered.grow(shape + 1);
        lines.offered.set(shape, offers);
        if lines.filed.is_some() == lines.offered.is_clear() {
            self.rerank(quota, queue);
        }
        if let Some(parent) = quota.tree().get(queue).parent {
            if offers {
                self.skips.forget_from(parent, 0);
            }
            self.count_source(quota, parent, shape, offers);
        }
    }
}

/// Keeps the ranks in order. A grant moves a queue only a little way, so only those that it passes are moved.
/// Returns the first place that may have changed.
fn refile(ranks: &mut Vec<Rank>, before: Option<Rank>, after: Option<Rank>) -> usize {
    let from = before.and_then(|before| ranks.binary_search(&before).ok());
    let to = after.map(|after| (ranks.partition_point(|other| *other < after), after));
    match (from, to) {
        (Some(from), Some((to, after))) if to > from => {
            ranks.copy_within(from + 1..to, from);
            ranks[to - 1] = after;
        }
        (Some(from), Some((to, after))) => {
            ranks.copy_within(to..from, to + 1);
            ranks[to] = after;
        }
        (Some(from), None) => drop(ranks.remove(from)),
        (None, Some((to, after))) => ranks.insert(to, after),
        (None, None) => {}
    }
    from.into_iter().chain(to.map(|(to, _)| to)).min().unwrap_or(usize::MAX)
}
