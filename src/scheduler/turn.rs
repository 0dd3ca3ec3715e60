//! Whose turn it is: the first ask in line that its limits allow.

use super::ids::Name;
use super::limits::ExceededLimit;
use super::meter::{STEPS_PER_MILLI, Steps};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{AskId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits::{LeafLimits, leaf_allows};
use crate::scheduler::lines::{BlockKind, Lines, QuotaBlock, ShapeSet};
use crate::scheduler::placement::could_ever_be_placed;
use crate::scheduler::view::View;

/// After so many steps in one walk, no more gangs are searched for to see whether a maximum should be held for them.
const STEPS_TO_JUDGE_GANGS: Steps = 20 * STEPS_PER_MILLI;

/// An ask at the head of one of its lines.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub ask: AskId,
    pub shape: ShapeId,
}

/// The first ask in order, among the shapes of `set`, whose limits allow its next grant. Those ahead of it
/// are parked or blocked on the way, so that the next walk does not meet them.
pub fn next_in_line(
    lines: &mut Lines,
    ledger: &Ledger,
    backlog: &Backlog,
    partition: PartitionId,
    set: ShapeSet,
) -> Option<Turn> {
    let (quota, end) = (ledger.quota(), View { ledger, backlog, lines }.steps() + STEPS_TO_JUDGE_GANGS);
    loop {
        let leaf = lines.of_mut(partition).next_leaf(quota, set, backlog.meter())?;
        ledger.spend(lines.of(partition).leaf(leaf).len() / 8);
        let Some(turn) = first_within_leaf_limits(View { ledger, backlog, lines }, partition, leaf) else {
            let mut waiting =
                lines.of(partition).leaf(leaf).heads().map(|(_, shape)| &backlog.shapes()[shape]);
            let depends_on_others = waiting.any(|shape| shape.is_master || shape.owner.is_some());
            drop(waiting);
            lines.of_mut(partition).park(quota, leaf, depends_on_others);
            continue;
        };
        let need = backlog.need(turn.ask, partition);
        let Some(full) = quota.exceeded_maximum(partition, leaf, need) else { return Some(turn) };
        let view = View { ledger, backlog, lines };
        // A gang whose master is held back would keep its queue's room from the work that it waits for.
        let could_run = !backlog.shapes()[turn.shape].is_borrowing
            && quota.could_ever_admit(partition, leaf, need)
            && leaf_allows(view, turn.ask)
            && (view.steps() < end || !backlog.ask(turn.ask).is_gang())
            && could_ever_be_placed(view, turn.ask);
        let kind = if could_run { BlockKind::Holding } else { BlockKind::NeverFits };
        lines.of_mut(partition).block(
            quota,
            full.queue,
            QuotaBlock { shape: turn.shape, ask: turn.ask, need: need.clone(), kind },
        );
    }
}

/// The first ask of one leaf, among the shapes of `set`, if its limits allow its next grant.
pub fn next_in_leaf(
    lines: &mut Lines,
    ledger: &Ledger,
    backlog: &Backlog,
    partition: PartitionId,
    leaf: QueueId,
    set: ShapeSet,
) -> Option<Turn> {
    let quota = ledger.quota();
    lines.of_mut(partition).visit_leaf(quota, leaf, set);
    first_within_leaf_limits(View { ledger, backlog, lines }, partition, leaf)
        .filter(|turn| quota.exceeded_maximum(partition, leaf, backlog.need(turn.ask, partition)).is_none())
}

fn first_within_leaf_limits(view: View, partition: PartitionId, leaf: QueueId) -> Option<Turn> {
    let limits = LeafLimits::of(view, partition, leaf);
    // One user's lines often stand together, and all meet the same limit.
    let mut last_over: Option<&Name> = None;
    for (position, id) in view.lines.of(partition).eligible_heads(leaf) {
        let shape = &view.backlog.shapes()[id];
        if !shape.is_borrowing && last_over == Some(&position.user) {
            continue;
        }
        match limits.as_ref().and_then(|limits| limits.exceeded(&position.user, shape)) {
            None => return Some(Turn { ask: position.ask, shape: id }),
            Some(ExceededLimit::User(_)) if shape.owner.is_none() && !shape.is_borrowing => {
                last_over = Some(&position.user)
            }
            Some(_) => {}
        }
    }
    None
}
