//! A guarantee comes before borrowing. Room that is held for a grant beyond its queue's guarantee is
//! open to a queue below its own. The hold stays, so it still keeps out those who would only borrow.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::maximum_promised_away;
use crate::scheduler::backlog::AskShape;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, NodeId, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::{BlockKind, LeafLines};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::resources::Resources;
use crate::scheduler::view::View;

/// The asks that may be owed held room: the first of each line in or below a queue that is short of its
/// guarantee, the neediest leaf first.
pub fn candidates(view: View, holds: &Holds, partition: PartitionId) -> Vec<AskId> {
    let View { ledger, backlog, lines } = view;
    let lines = lines.of(partition);
    // Unless a maximum is held, only the held nodes have anything to give, and only to some.
    let node_holder = match holds.holder(partition) {
        _ if lines.any_is_behind_a_holder() => None,
        Some(holder) if could_cede(view, holds, partition, holder) => Some(holder),
        _ => return Vec::new(),
    };
    let fitting = node_holder.map(|holder| shapes_that_may_fit(view, holds.places_of(holder)));
    let mut leaves: Vec<(QueueId, &LeafLines)> = lines
        .waiting_leaves()
        .filter(|(leaf, _)| {
            node_holder.is_none_or(|holder| comes_before_holder(view, partition, *leaf, holder))
        })
        .filter(|(leaf, _)| ledger.quota().any_is_below_guarantee(partition, *leaf))
        .collect();
    leaves.sort_by_cached_key(|(leaf, _)| ledger.quota().rank(partition, *leaf));
    leaves
        .into_iter()
        .flat_map(|(_, lines)| lines.heads())
        .filter(|(_, shape)| fitting.as_ref().is_none_or(|fitting| fitting.contains(*shape)))
        .filter(|(_, shape)| !backlog.shapes()[*shape].is_borrowing)
        .map(|(position, _)| position.ask)
        .collect()
}

/// Whether the ask may be granted although maximums are held: it has no earmark of its own, takes nothing that
/// preemption has promised, and comes before every holder of a maximum above it.
pub fn may_overtake(view: View, holds: &Holds, partition: PartitionId, ask: AskId) -> bool {
    let View { ledger, backlog, lines } = view;
    if holds.earmarks().contains_key(&backlog.leader(ask))
        || maximum_promised_away(view, holds, partition, ask).is_some()
    {
        return false;
    }
    let (lines, leaf) = (lines.of(partition), backlog.leaf_of(ask));
    lines.held_against(ledger.quota(), leaf, ask).is_none()
        || ledger.tree().upward(leaf).all(|full| {
            lines.blocks(full, BlockKind::Holding).all(|block| {
                let mut holders = lines.waiting_leaves().filter(|(other, lines)| {
                    lines.heads().any(|(_, shape)| shape == block.shape)
                        && ledger.tree().is_under(*other, full)
                });
                holders.all(|(holder, _)| comes_before(ledger, partition, leaf, holder, &block.need))
            })
        })
}

/// Whether the leaf may take the room that `holder` holds on nodes.
pub fn comes_before_holder(view: View, partition: PartitionId, leaf: QueueId, holder: AskId) -> bool {
    comes_before(
        view.ledger,
        partition,
        leaf,
        view.backlog.leaf_of(holder),
        view.backlog.need(holder, partition),
    )
}

/// Whether, where their paths part, the leaf's side is short and the holder's has no room for `need` in its guarantee.
fn comes_before(ledger: &Ledger, id: PartitionId, leaf: QueueId, holder: QueueId, need: &Resources) -> bool {
    let (tree, partition) = (ledger.tree(), &ledger.quota()[id]);
    let branch = |own: QueueId, other: QueueId| {
        tree.upward(own).take_while(|queue| !tree.is_under(other, *queue)).last()
    };
    let Some((own, theirs)) = branch(leaf, holder).zip(branch(holder, leaf)) else { return false };
    partition.is_below_guarantee(own) && !partition.guarantee_covers(theirs, need)
}

/// A cheap first check: true only if the holder would exceed its guarantee and some shape may fit the held room.
fn could_cede(
    View { ledger, backlog, .. }: View,
    holds: &Holds,
    partition: PartitionId,
    holder: AskId,
) -> bool {
    let need = backlog.need(holder, partition);
    let fits_something = |place: &HeldRoom| {
        let node = &ledger.nodes()[place.node];
        let room = node.available().plus(&place.amount);
        node.held_containers > 1
            || backlog.shapes().that_may_use(node).any(|(_, shape)| shape.request.fits_in(&room))
    };
    let mut queues = ledger.tree().below_root(backlog.leaf_of(holder));
    !queues.all(|queue| ledger.quota()[partition].guarantee_covers(queue, need))
        && holds.places_of(holder).iter().any(fits_something)
}

/// The shapes that would fit on a held node, and those of which a size does not tell.
fn shapes_that_may_fit(View { ledger, backlog, .. }: View, places: &[HeldRoom]) -> FixedBitSet {
    let mut rooms = FxHashMap::<NodeId, Resources>::default();
    for place in places {
        *rooms.entry(place.node).or_insert_with(|| ledger.nodes()[place.node].available()) += &place.amount;
    }
    let may_fit =
        |shape: &AskShape| shape.owner.is_some() || rooms.values().any(|room| shape.request.fits_in(room));
    backlog.shapes().iter().filter(|(_, shape)| may_fit(shape)).map(|(id, _)| id).collect()
}
