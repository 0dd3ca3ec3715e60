//! No starvation. When an ask is about to overtake a larger one that is next in line, the larger one first
//! holds the room that is expected to fit it soonest, or what is left of its queue's maximum.
//!
//! These functions decide who holds what, and who may take it all the same. `holds` keeps the record.

mod backfill;
mod candidates;
pub mod guarantees;
mod places;
mod shortlist;

use std::ops::Range;

pub use self::backfill::{Backfill, BackfillInputs, BackfillSearch};
pub use self::candidates::{BackfillCandidate, candidates};
use super::backlog::GangMember;
use super::placement::place_at_once;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::failed_searches::{FailedSearches, NoLayout};
use crate::scheduler::holds::{Hold, HoldPlan, Holds};
use crate::scheduler::ids::{ApplicationId, AskId, Millis, Name, NodeId, PartitionId, QueueId, ShapeId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits::{self, LeafLimits};
use crate::scheduler::lines::{BlockKind, LinePosition, Lines, ShapeSet};
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::quota::Rank;
use crate::scheduler::resources::{Resources, Share};
use crate::scheduler::spec::Basis;
use crate::scheduler::trial::Trial;
use crate::scheduler::turn::{Turn, next_in_line};
use crate::scheduler::view::View;

/// How many of a leaf's first asks are asked whether a grant would repel them.
const HEADS_ASKED: usize = 4;

/// The ask that should start a hold before `granted` is served: it is first in line, and has found no room.
pub fn about_to_be_overtaken(
    lines: &mut Lines,
    ledger: &Ledger,
    backlog: &Backlog,
    holds: &Holds,
    partition: PartitionId,
    granted: AskId,
) -> Option<Turn> {
    next_in_line(lines, ledger, backlog, partition, ShapeSet::MayHold).filter(|first| {
        holds.holder(partition).is_none()
            && backlog.leader(first.ask) != backlog.leader(granted)
            && !lines.of(partition).is_open(first.shape)
    })
}

/// The plan for a new hold, if waiting can be expected to free enough.
pub fn plan_hold(view: View, holds: &Holds, hold: &Hold, now: Millis) -> Result<HoldPlan, NoLayout> {
    let View { ledger, backlog, .. } = view;
    let is_too_large = |member: &GangMember| {
        !backlog.shapes()[backlog.home_shape(member.ask)].could_ever_hold(ledger.nodes())
    };
    if holds.earmarks().contains_key(&hold.ask)
        || backlog.members(hold.ask).iter().any(is_too_large)
        || !limits::allow(view, hold.ask)
        || has_lapsed(view, holds, hold.ask, now)
    {
        return Err(NoLayout::NoRoom);
    }
    plan(view, hold, &[], now)
}

/// Whether a hold would only keep room idle: guarantees have long been taking it, always may, and still have work waiting.
fn has_lapsed(view: View, holds: &Holds, holder: AskId, now: Millis) -> bool {
    holds.setbacks().have_lasted(holder, now)
        && !holds.is_firm(holder)
        && !guarantees::may_become_firm(view, holder)
        && guarantees::is_crowded_out(view, holder)
}

fn plan(view: View, hold: &Hold, held: &[HeldRoom], now: Millis) -> Result<HoldPlan, NoLayout> {
    shortlist::plan(view, hold, held, now).map_or_else(|| places::plan(view, hold, held, now), Ok)
}

/// Whether it is worth planning a hold only to tell the ask when it will start: the ask is a gang or its application's
/// first, and something that runs has a limit.
pub fn may_be_told_a_bound(View { ledger, backlog, .. }: View, failed: &FailedSearches, ask: AskId) -> bool {
    (backlog.ask(ask).is_gang() || ledger.used_by(backlog.ask(ask).application).is_zero())
        && !failed.is_too_hard_to_hold(ask, backlog)
        && ledger.charges().values().any(|charge| charge.timing.bound(0).is_some())
}

/// The plan that a hold should have by now. The ledger is left as it was.
pub fn replan_hold(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    holds: &Holds,
    hold: &Hold,
    now: Millis,
) -> Result<HoldPlan, NoLayout> {
    let (held, mut trial) = (holds.places_of(hold.ask), Trial::default());
    trial.free_held(ledger, held);
    let plan = plan(View { ledger, backlog, lines }, hold, held, now);
    trial.roll_back(ledger);
    plan.or_else(|why| match why {
        NoLayout::GaveUp => Ok(HoldPlan { places: held.to_vec(), moment: hold.moment() }),
        NoLayout::NoRoom => Err(why),
    })
}

/// Whether a hold that is due to become firm may, and would let its holder start within that time.
pub fn is_worth_making_firm(
    ledger: &mut Ledger,
    backlog: &Backlog,
    lines: &Lines,
    holds: &Holds,
    holder: AskId,
    firm: Range<Millis>,
) -> bool {
    guarantees::may_become_firm(View { ledger, backlog, lines }, holder)
        && replan_hold(ledger, backlog, lines, holds, &Hold::new(holder), firm.start)
            .is_ok_and(|plan| plan.moment.basis != Basis::Unknown && plan.moment.at <= firm.end)
}

pub fn is_backfilled_under_bound(
    View { ledger, backlog, .. }: View,
    holds: &Holds,
    id: ApplicationId,
) -> bool {
    ledger.charges_of(id).into_iter().map(|charge| &ledger.charges()[charge]).any(|charge| {
        let node = &ledger.nodes()[charge.node];
        let hold = holds
            .hold(node.partition)
            .filter(|hold| hold.is_bound() && backlog.ask(hold.ask).application != id);
        node.held_containers > 0
            && hold.is_some_and(|hold| {
                charge.started > Some(backlog.application_of(hold.ask).spec.arrival.created + 1000)
            })
    })
}

/// The ranks of the queues from the root down to the leaf. The least is served first.
pub fn queue_order(View { ledger, .. }: View, partition: PartitionId, leaf: QueueId) -> Vec<Rank> {
    let mut ranks: Vec<Rank> =
        ledger.tree().below_root(leaf).map(|queue| ledger.quota().rank(partition, queue)).collect();
    ranks.reverse();
    ranks
}

fn service_order(view: View, partition: PartitionId, ask: AskId) -> (Vec<Rank>, LinePosition) {
    (queue_order(view, partition, view.backlog.leaf_of(ask)), view.lines.position(ask, view.backlog))
}

/// Whether room is earmarked for the ask where a topology rule no longer lets it run.
pub fn is_outside_its_domain(View { ledger, backlog, .. }: View, holds: &Holds, ask: AskId) -> bool {
    holds.places_of(ask).iter().any(|place| {
        let (own, labels) =
            (backlog.ask(place.ask), ledger.nodes()[place.node].spec.as_ref().map(|spec| &spec.labels));
        own.spec.required_topology().any(|rule| {
            ledger
                .domain_in_use(own.application, rule)
                .is_some_and(|value| labels.and_then(|all| all.get(&rule.label)) != Some(value))
        })
    })
}

/// Whether a container of the ask on this node would, by its anti-affinity, keep out one that preemption is making room for.
pub fn would_repel_a_claimant(
    View { ledger, backlog, .. }: View,
    holds: &Holds,
    ask: AskId,
    node: NodeId,
) -> bool {
    let pod_of = |ask: AskId| backlog.ask(ask).spec.constraints.as_deref();
    let Some(pod) = pod_of(ask).filter(|pod| !pod.anti_affinity().is_empty()) else { return false };
    let domain = |node: NodeId, label: &Name| ledger.nodes()[node].spec.as_ref()?.labels.get(label);
    let of_others = holds.earmarks().iter().filter(|(other, earmark)| {
        earmark.is_for_preemption && backlog.leaf_of(**other) != backlog.leaf_of(ask)
    });
    of_others.flat_map(|(_, earmark)| &earmark.places).any(|place| {
        let mut labels =
            pod_of(place.ask).into_iter().flat_map(|other| ledger.neighbours().repels_by(pod, other));
        labels.any(|label| domain(node, label).is_some_and(|own| domain(place.node, label) == Some(own)))
    })
}

/// Whether a container of the ask could, by its anti-affinity, keep out one that is owed its guarantee and could start now.
/// A tiny pod would otherwise close each node again as soon as preemption had won it back.
pub fn would_repel_one_that_is_owed(
    view @ View { ledger, backlog, lines }: View,
    holds: &Holds,
    ask: AskId,
) -> bool {
    let pod_of = |ask: AskId| backlog.ask(ask).spec.constraints.as_deref();
    let Some(pod) = pod_of(ask).filter(|pod| !pod.anti_affinity().is_empty()) else { return false };
    let partition = backlog.home(ask);
    let others = lines.of(partition).waiting_leaves().filter(|(leaf, _)| *leaf != backlog.leaf_of(ask));
    others.flat_map(|(_, leaf)| leaf.heads().take(HEADS_ASKED)).any(|(head, shape)| {
        lines.of(partition).is_open(shape)
            && !backlog.ask(head.ask).is_gang()
            && pod_of(head.ask)
                .is_some_and(|other| ledger.neighbours().repels_by(pod, other).next().is_some())
            && guarantees::any_is_owed(view, head.ask)
            && limits::allow(view, head.ask)
            && maximum_kept_from(view, holds, partition, head.ask).is_none()
            && place_at_once(view, head.ask).is_some()
    })
}

/// The partition's holder, if a maximum has been lowered so far that it could never be granted.
pub fn hopeless_holder(
    View { ledger, backlog, .. }: View,
    holds: &Holds,
    partition: PartitionId,
) -> Option<AskId> {
    holds.holder(partition).filter(|ask| {
        !ledger.quota().could_ever_admit(partition, backlog.leaf_of(*ask), backlog.need(*ask, partition))
    })
}

/// Whether the holder must give up its hold, now that `first` is first in the partition or in the holder's leaf.
/// It yields to a queue below its guarantee if its own is not, and to an earlier application of a Fifo leaf.
/// Closer calls would change with every grant, and the hold would never fill.
pub fn must_yield(view: View, holds: &Holds, holder: AskId, first: AskId, now: Millis) -> bool {
    let View { ledger, backlog, lines } = view;
    let (leaf, own_leaf) = (backlog.leaf_of(first), backlog.leaf_of(holder));
    let is_outranked = if leaf == own_leaf {
        !ledger.tree().is_fair(leaf)
            && lines.position(first, backlog) < lines.position(holder, backlog)
            && !waits_for_bound(view, holds, first, now)
    } else {
        guarantees::is_owed(view, leaf, first)
            && !guarantees::any_is_owed(view, holder)
            && !holds.is_firm(holder)
    };
    (is_outranked && backlog.leader(first) != holder) || !limits::leaf_allows(view, holder)
}

/// Whether an earlier application that is back in line stays behind the holder, whose bound it would break. One that
/// still runs something does not, since the holder may be waiting for that to end.
fn waits_for_bound(View { ledger, backlog, .. }: View, holds: &Holds, ask: AskId, now: Millis) -> bool {
    holds.hold(backlog.home(ask)).is_some_and(|hold| {
        hold.would_be_late_for(ask, backlog, now)
            && backlog.application_of(ask).spec.priority == backlog.application_of(hold.ask).spec.priority
            && backlog.ask(ask).application != backlog.ask(hold.ask).application
            && ledger.used_by(backlog.ask(ask).application).is_zero()
    })
}

/// The queue whose remaining room is kept from the ask for another, and the need that it must first have room for.
pub fn maximum_kept_from(
    view: View,
    holds: &Holds,
    partition: PartitionId,
    ask: AskId,
) -> Option<(QueueId, Resources)> {
    let held = view.lines.of(partition).held_against(view.ledger.quota(), view.backlog.leaf_of(ask), ask);
    held.map(|(queue, need)| (queue, need.clone()))
        .or_else(|| maximum_promised_away(view, holds, partition, ask))
        .or_else(|| limit_kept_for_holder(view, holds, partition, ask))
}

/// The queue in which the ask's next grant might bring a holder to a limit, with what the two need together. A holder
/// that has been told a bound must not lose it that way, so such a grant is left to backfill, which makes sure.
fn limit_kept_for_holder(
    view: View,
    holds: &Holds,
    partition: PartitionId,
    ask: AskId,
) -> Option<(QueueId, Resources)> {
    let View { ledger, backlog, .. } = view;
    let holder = holds.hold(partition).filter(|hold| hold.is_bound() && hold.ask != backlog.leader(ask))?.ask;
    let (leaf, need) =
        (backlog.leaf_of(holder), backlog.need(holder, partition).plus(backlog.need(ask, partition)));
    let mut shared = ledger.quota().accounts_upward(partition, leaf);
    let full = shared.find(|(queue, account)| {
        ledger.tree().is_under(backlog.leaf_of(ask), *queue) && account.exceeded_by(&need).is_some()
    });
    let within_leaf = || {
        let limits = LeafLimits::of(view, partition, leaf).filter(|_| backlog.leaf_of(ask) == leaf)?;
        let master = |ask: AskId| {
            let mut members = backlog.members(ask).iter().map(|member| member.ask);
            members.find(|member| backlog.ask(*member).spec.is_master).map(|master| backlog.charged(master))
        };
        let user = &backlog.application_of(holder).spec.user;
        let may_limit_user = backlog.application_of(ask).spec.user == *user && limits.may_limit(user);
        let may_limit_master = master(ask).zip(master(holder)).is_some_and(|(one, other)| {
            limits.used_by_masters().plus(one).plus(other).share_of(limits.master_limit()) > Share::ALL
        });
        (may_limit_user || may_limit_master).then_some(leaf)
    };
    Some((full.map(|(queue, _)| queue).or_else(within_leaf)?, need))
}

/// A shape that holds the queue's maximum for an ask that no longer waits, or that its leaf's limits have come to stop.
pub fn stale_holder_of_maximum(view: View, partition: PartitionId, queue: QueueId) -> Option<ShapeId> {
    let could_use_it = |ask: AskId| {
        view.backlog.asks().get(ask).is_some_and(|entry| entry.wanted > 0) && limits::leaf_allows(view, ask)
    };
    let mut holders = view.lines.of(partition).blocks(queue, BlockKind::Holding);
    holders.find(|block| !could_use_it(block.ask)).map(|block| block.shape)
}

/// The queue whose maximum has no room for both the ask and those that preemption is making room for, and
/// what they need together. Without this a victim's replacement would start on another node.
fn maximum_promised_away(
    View { ledger, backlog, .. }: View,
    holds: &Holds,
    partition: PartitionId,
    ask: AskId,
) -> Option<(QueueId, Resources)> {
    if holds.promised().is_empty() || holds.awaits_preemption(backlog.leader(ask)) {
        return None;
    }
    ledger.quota().accounts_upward(partition, backlog.leaf_of(ask)).find_map(|(queue, account)| {
        let need = holds.promised().get(&(partition, queue))?.plus(backlog.need(ask, partition));
        account.exceeded_by(&need)?;
        Some((queue, need))
    })
}
