//! Claims and holds. A plan is made with the holds lifted, so some of the room that it finds free would
//! never be granted in the usual order. A guarantee comes before another leaf's hold, but not its own.

use super::PlanInputs;
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::ids::{AskId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits;
use crate::scheduler::lines::BlockKind;
use crate::scheduler::placement::{could_ever_be_placed, place_at_once, try_gang};
use crate::scheduler::view::View;

/// Whether another leaf's hold, on nodes or on a maximum, may be what keeps the ask out.
pub(super) fn is_kept_out_by_another_leaf(ledger: &mut Ledger, inputs: PlanInputs, ask: AskId) -> bool {
    let PlanInputs { backlog, lines, holds, .. } = inputs;
    let (partition, leaf) = (backlog.home(ask), backlog.leaf_of(ask));
    let is_blocked = |shape: ShapeId, kind: BlockKind| {
        let mut blocks = ledger.tree().upward(leaf).flat_map(|queue| lines.of(partition).blocks(queue, kind));
        blocks.any(|block| block.shape == shape)
    };
    if is_blocked(backlog.home_shape(ask), BlockKind::BehindHolder) {
        return !lines
            .of(partition)
            .leaf(leaf)
            .heads()
            .any(|(_, shape)| is_blocked(shape, BlockKind::Holding));
    }
    holds.holder(partition).is_some_and(|holder| backlog.leaf_of(holder) != leaf && !holds.is_firm(holder))
        && !could_be_granted(ledger, inputs, ask)
}

/// Whether the ask may have a hold although others stand ahead of it, as happens in a Fair leaf.
pub(super) fn may_hold_out_of_turn(ledger: &mut Ledger, inputs: PlanInputs, ask: AskId) -> bool {
    let PlanInputs { backlog, lines, .. } = inputs;
    ledger.tree().is_fair(backlog.leaf_of(ask))
        && is_eligible_to_hold(View { ledger, backlog, lines }, ask)
        && !could_be_granted(ledger, inputs, ask)
}

/// Whether the ask is eligible for a hold. This ignores the present holds, which a plan can end, so that
/// the next plan is the same.
pub(super) fn is_eligible_to_hold(view: View, ask: AskId) -> bool {
    let View { ledger, backlog, .. } = view;
    limits::exceeded_in_leaf(view, ask).is_none()
        && ledger.quota().could_ever_admit(backlog.home(ask), backlog.leaf_of(ask), backlog.need_at_home(ask))
        && could_ever_be_placed(view, ask)
}

fn could_be_granted(
    ledger: &mut Ledger,
    PlanInputs { backlog, lines, failed, .. }: PlanInputs,
    ask: AskId,
) -> bool {
    let view = View { ledger, backlog, lines };
    limits::allow(view, ask)
        && match backlog.ask(ask).is_gang() {
            true => {
                failed.of(ask, backlog) != Some(NoLayout::GaveUp)
                    && try_gang(ledger, backlog, lines, ask).is_ok()
            }
            false => place_at_once(view, ask).is_some(),
        }
}
