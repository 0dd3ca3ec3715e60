//! A guarantee comes before borrowing. Room that is held for a grant beyond its queue's guarantee is
//! open to a queue below its own. The hold stays, so it still keeps out those who would only borrow.
//! `setbacks` bounds how long that can go on.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{limit_kept_for_holder, maximum_kept_from, maximum_promised_away};
use crate::scheduler::backlog::AskShape;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, NodeId, PartitionId, QueueId};
use crate::scheduler::limits;
use crate::scheduler::lines::{BlockKind, LeafLines};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::placement::fits_in_total;
use crate::scheduler::resources::{Resources, Share};
use crate::scheduler::turn::Turn;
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
    let mut branches = FxHashMap::<QueueId, bool>::default();
    let could_be_owed = |(leaf, _): &(QueueId, &LeafLines)| {
        let Some((holder, fitting)) = node_holder.zip(fitting.as_ref()) else { return true };
        ledger.tree().apart_from(*leaf, backlog.leaf_of(holder)).last().is_some_and(|branch| {
            *branches.entry(branch).or_insert_with(|| {
                may_come_before(view, (partition, branch), holder)
                    && may_be_owed_any(view, (partition, branch), fitting)
            })
        })
    };
    let heads = lines.waiting_leaves().filter(could_be_owed).flat_map(|(_, lines)| lines.heads());
    let mut asks: Vec<AskId> = heads
        .filter(|(_, shape)| fitting.as_ref().is_none_or(|fitting| fitting.contains(*shape)))
        .filter(|(_, shape)| !backlog.shapes()[*shape].is_borrowing)
        .map(|(position, _)| position.ask)
        .filter(|ask| match node_holder {
            Some(holder) => comes_before_holder(view, partition, *ask, holder),
            None => any_is_owed(view, *ask),
        })
        .collect();
    asks.sort_by_cached_key(|ask| ledger.quota().rank(partition, backlog.leaf_of(*ask)));
    asks
}

/// The turn that should come before this one, since preemption would otherwise undo this grant at once. The order of
/// the queues goes by dominant share and by what they hold, so it misses a queue that is short only of devices,
/// and a gang that would go far past its guarantee in one grant.
pub fn owed_sooner(view: View, holds: &Holds, partition: PartitionId, turn: Turn) -> Option<Turn> {
    let View { ledger, backlog, lines } = view;
    let (lines, need) = (lines.of(partition), backlog.need(turn.ask, partition));
    let is_at_risk = is_at_risk(view, turn.ask);
    let mut queues = ledger.tree().below_root(backlog.leaf_of(turn.ask));
    if !is_at_risk
        && (need.devices().next().is_none()
            || queues.all(|queue| ledger.quota()[partition].guarantee_covers(queue, need)))
    {
        return None;
    }
    // A turn that is sure to fail keeps nobody waiting.
    if !fits_in_total(view, turn.ask) {
        return None;
    }
    let competes = |shape: &AskShape| {
        ledger.spend(1);
        !shape.is_borrowing
            && (is_at_risk || shape.request.devices().any(|(device, _)| need.extended_amount(device) > 0))
    };
    let overshoot = |ask: AskId| {
        let account = &ledger.quota()[partition].accounts[&backlog.leaf_of(ask)];
        account.basis().map(|basis| account.used.plus(backlog.need(ask, partition)).share_of(basis))
    };
    // Only a leaf's first such ask, so that smaller ones do not use up the guarantee ahead of it.
    let firsts = lines
        .waiting_leaves()
        .filter_map(|(_, leaf)| leaf.heads().find(|(_, shape)| competes(&backlog.shapes()[*shape])));
    firsts
        .map(|(position, shape)| Turn { ask: position.ask, shape })
        .filter(|other| {
            lines.is_open(other.shape) && comes_before_holder(view, partition, other.ask, turn.ask)
        })
        .filter(|other| {
            !comes_before_holder(view, partition, turn.ask, other.ask)
                || overshoot(other.ask) < overshoot(turn.ask)
        })
        .filter(|other| {
            limits::allow(view, other.ask) && maximum_kept_from(view, holds, partition, other.ask).is_none()
        })
        .min_by_key(|other| ledger.quota().rank(partition, backlog.leaf_of(other.ask)))
}

/// Whether the ask's next grant could be taken whole, though some of it were guaranteed.
pub fn is_at_risk(view: View, ask: AskId) -> bool {
    let (View { ledger, backlog, .. }, leaf) = (view, view.backlog.leaf_of(ask));
    let straddles = || {
        is_owed(view, leaf, ask)
            && !ledger.quota()[backlog.home(ask)].guarantee_covers(leaf, backlog.need_at_home(ask))
    };
    ledger.gives_up_oversized(leaf) && (backlog.ask(ask).is_gang() || straddles())
}

/// Whether the holder's hold could become firm: a guarantee is owed to it, and could not be made to give it up.
pub fn may_become_firm(view: View, holder: AskId) -> bool {
    any_is_owed(view, holder) && !is_at_risk(view, holder)
}

/// Whether the other leaves that wait would leave the holder too little, if each had only what it wants of its guarantee.
pub fn is_crowded_out(View { ledger, backlog, lines }: View, holder: AskId) -> bool {
    let (id, own) = (backlog.home(holder), backlog.leaf_of(holder));
    let (partition, mut left) = (&ledger.quota()[id], ledger.quota()[id].total.clone());
    for (leaf, lines) in lines.of(id).waiting_leaves().filter(|(leaf, _)| *leaf != own) {
        ledger.spend(1);
        let Some((account, (head, _))) = partition.accounts.get(&leaf).zip(lines.heads().next()) else {
            continue;
        };
        let mut wanted = account.used.plus(&backlog.charged(head.ask).times(backlog.ask(head.ask).wanted));
        wanted.lower_to(account.guarantee());
        left = left.less(&wanted);
    }
    !backlog.need(holder, id).fits_in(&left)
}

/// Whether the queue's guarantee is owed to the ask.
pub fn is_owed(View { ledger, backlog, .. }: View, queue: QueueId, ask: AskId) -> bool {
    let account = ledger.quota()[backlog.home(ask)].accounts.get(&queue);
    account.is_some_and(|account| {
        account.is_owed(backlog.need_at_home(ask), &account.used, backlog.ask(ask).spec.is_master)
    })
}

/// Whether the guarantee of the ask's leaf, or of any queue above it but the root, is owed to the ask.
pub fn any_is_owed(view: View, ask: AskId) -> bool {
    view.ledger.tree().below_root(view.backlog.leaf_of(ask)).any(|queue| is_owed(view, queue, ask))
}

/// Whether another waits that is owed its guarantee where their paths part, while the ask's side is past its own.
pub fn borrows_what_is_owed(view @ View { ledger, backlog, lines }: View, ask: AskId) -> bool {
    let (partition, leaf, tree) = (backlog.home(ask), backlog.leaf_of(ask), ledger.tree());
    let borrows = |queue: QueueId| {
        let account = ledger.quota()[partition].accounts.get(&queue);
        account.is_some_and(|own| own.basis().is_none_or(|basis| own.used.share_of(basis) > Share::ALL))
    };
    lines.of(partition).waiting_leaves().any(|(other, lines)| {
        let branches = tree.apart_from(leaf, other).last().zip(tree.apart_from(other, leaf).last());
        branches.is_some_and(|(own, theirs)| {
            borrows(own) && lines.heads().any(|(head, _)| is_owed(view, theirs, head.ask))
        })
    })
}

/// Whether the ask may be granted although maximums are held: it has no earmark of its own, takes nothing that
/// preemption has promised, and comes before every holder of a maximum above it.
pub fn may_overtake(view: View, holds: &Holds, partition: PartitionId, ask: AskId) -> bool {
    let View { ledger, backlog, lines } = view;
    if holds.earmarks().contains_key(&backlog.leader(ask))
        || maximum_promised_away(view, holds, partition, ask).is_some()
        || (limit_kept_for_holder(view, holds, partition, ask).is_some()
            && holds
                .holder(partition)
                .is_some_and(|holder| !comes_before_holder(view, partition, ask, holder)))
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
                holders.all(|(holder, _)| comes_before(view, partition, ask, holder, &block.need))
            })
        })
}

/// Whether the ask may take the room that `holder` holds on nodes.
pub fn comes_before_holder(view: View, partition: PartitionId, ask: AskId, holder: AskId) -> bool {
    comes_before(view, partition, ask, view.backlog.leaf_of(holder), view.backlog.need(holder, partition))
}

/// Whether, where their paths part, the ask's side is owed its guarantee and the holder's has no room for `need` in its own.
/// A guarantee of devices alone comes before any of the cpu and memory that it brings.
fn comes_before(view: View, id: PartitionId, ask: AskId, holder: QueueId, need: &Resources) -> bool {
    let (tree, leaf) = (view.ledger.tree(), view.backlog.leaf_of(ask));
    let branches = tree.apart_from(leaf, holder).last().zip(tree.apart_from(holder, leaf).last());
    branches.is_some_and(|(own, theirs)| {
        let (partition, own_need) = (&view.ledger.quota()[id], view.backlog.need_at_home(ask));
        let brings_the_rest = || {
            need.devices().next().is_none() && partition.accounts[&own].guarantees_only_devices_of(own_need)
        };
        is_owed(view, own, ask) && (!partition.guarantee_covers(theirs, need) || brings_the_rest())
    })
}

/// A cheap first check: true only if the holder would exceed its guarantee or is at risk, and some shape may fit the held room.
fn could_cede(view: View, holds: &Holds, partition: PartitionId, holder: AskId) -> bool {
    let View { ledger, backlog, .. } = view;
    let need = backlog.need(holder, partition);
    let fits_something = |place: &HeldRoom| {
        let node = &ledger.nodes()[place.node];
        let room = node.available().plus(&place.amount);
        node.held_containers > 1
            || backlog
                .shapes()
                .that_may_use(place.node, ledger.nodes())
                .any(|(_, shape)| shape.request.fits_in(&room))
    };
    let mut queues = ledger.tree().below_root(backlog.leaf_of(holder));
    !holds.is_firm(holder)
        && (!queues.all(|queue| ledger.quota()[partition].guarantee_covers(queue, need))
            || is_at_risk(view, holder))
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

/// False if no ask on this side of where their paths part could [come before](comes_before) the holder.
fn may_come_before(
    View { ledger, backlog, .. }: View,
    (id, branch): (PartitionId, QueueId),
    holder: AskId,
) -> bool {
    let partition = &ledger.quota()[id];
    let theirs = ledger.tree().apart_from(backlog.leaf_of(holder), branch).last();
    theirs.is_some_and(|theirs| !partition.guarantee_covers(theirs, backlog.need(holder, id)))
        || partition.accounts.get(&branch).is_some_and(|own| own.guarantee().devices().next().is_some())
}

/// Whether the queue's guarantee could be owed to an ask of any of these shapes.
fn may_be_owed_any(
    View { ledger, backlog, .. }: View,
    (partition, queue): (PartitionId, QueueId),
    shapes: &FixedBitSet,
) -> bool {
    let Some(account) = ledger.quota()[partition].accounts.get(&queue) else { return false };
    shapes
        .ones()
        .map(|id| &backlog.shapes()[id])
        .any(|shape| shape.owner.is_some() || account.is_owed(&shape.request, &account.used, shape.is_master))
}
