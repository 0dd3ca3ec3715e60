//! Why an ask waits, from the same checks that a grant makes.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::gangs::GangReasons;
use super::wait::{Limit, NoFit, Outlook, Wait};
use crate::scheduler::backlog::{AskShape, GangMember};
use crate::scheduler::failed_searches::{FailedSearches, NoLayout};
use crate::scheduler::holding::would_repel_a_claimant;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, Millis, Name, ShapeId};
use crate::scheduler::limits::{self, ExceededLimit};
use crate::scheduler::lines::BlockKind;
use crate::scheduler::neighbours::Clash;
use crate::scheduler::nodes::{DomainKey, Nodes};
use crate::scheduler::placement::{NodeSearch, Objection, Patience, Placement, fits_in_total, place};
use crate::scheduler::spec::{Mismatch, shown_path};
use crate::scheduler::view::View;

/// Why the ask waits, or `None` if it wants nothing or would be granted in its turn.
pub fn why(
    view: View,
    holds: &Holds,
    failed: &FailedSearches,
    gangs: &mut GangReasons,
    id: AskId,
    now: Millis,
) -> Option<Wait> {
    if view.backlog.asks().get(id).filter(|ask| ask.wanted > 0)?.is_gang() {
        let leader = view.backlog.leader(id);
        return gangs.wait(leader, |gangs| why_gang_waits(view, holds, failed, gangs, leader, now));
    }
    missing_label(view, id)
        .or_else(|| wait_for_limit(view, holds, id))
        .or_else(|| wait_for_node(view, holds, id, now))
}

fn why_gang_waits(
    view: View,
    holds: &Holds,
    failed: &FailedSearches,
    gangs: &mut GangReasons,
    id: AskId,
    now: Millis,
) -> Option<Wait> {
    let members = view.backlog.members(id);
    if let Some(wait) = members.iter().find_map(|member| missing_label(view, member.ask)) {
        return Some(wait);
    }
    let mut outlook = gangs.outlook(view, id);
    if outlook == Outlook::CouldFit {
        if let Some(wait) = wait_for_limit(view, holds, id) {
            return Some(wait);
        } else if members.iter().all(|member| !view.backlog.ask(member.ask).has_failed)
            && fits_in_total(view, id)
        {
            return None;
        } else if failed.of(id, view.backlog) == Some(NoLayout::GaveUp) {
            outlook = Outlook::GaveUp;
        }
    }
    let closest = gangs.closest(view, id, &outlook, now);
    Some(Wait::GangWait { containers: members.iter().map(|member| member.count).sum(), outlook, closest })
}

/// A label that the ask requires, and that none of its nodes has. If it has no nodes, that is the reason.
fn missing_label(View { ledger, backlog, .. }: View, id: AskId) -> Option<Wait> {
    let pool = ledger.nodes().pool(backlog.shapes()[backlog.home_shape(id)].pool);
    let is_missing = |label: &&Name| {
        let domains = ledger.nodes().domains(&DomainKey::Label(Name::clone(label)));
        pool.members().next().is_some() && pool.members().all(|node| domains.of(node).is_none())
    };
    let mut labels = backlog.ask(id).spec.required_topology().map(|rule| &rule.label);
    labels.find(is_missing).cloned().map(Wait::NoSuchLabel)
}

/// The limit that keeps the ask's next grant out, or the preemption that it awaits.
fn wait_for_limit(view: View, holds: &Holds, id: AskId) -> Option<Wait> {
    let (backlog, is_gang) = (view.backlog, view.backlog.ask(id).is_gang());
    let members = || backlog.members(id).iter().map(|member| member.ask);
    let user = || backlog.application_of(id).spec.user.clone();
    let mut user_limit = None;
    if let Some((ask, exceeded)) = members().find_map(|ask| Some((ask, limits::exceeded_in_leaf(view, ask)?)))
    {
        let limit = |amount| Limit::in_leaf(view, ask, &amount);
        match exceeded {
            ExceededLimit::Masters(amount) => {
                return Some(Wait::MasterLimit { limit: limit(amount), user: None });
            }
            ExceededLimit::UsersMasters(amount) => {
                return Some(Wait::MasterLimit { limit: limit(amount), user: Some(user()) });
            }
            ExceededLimit::User(amount) => user_limit = Some(limit(amount)),
        }
    }
    if holds.awaits_preemption(backlog.leader(id)) {
        return Some(Wait::AwaitingPreemption);
    }
    // A maximum that passes is not why an ask waits that no node could hold.
    let could_fit =
        || is_gang || backlog.shapes()[backlog.home_shape(id)].could_ever_hold(view.ledger.nodes());
    let is_the_cause = |wait: &Wait| matches!(wait, Wait::OverMaximum { .. }) || could_fit();
    if let Some(wait) = wait_for_maximum(view, id).filter(is_the_cause) {
        return Some(wait);
    }
    let of_user = user_limit.map(|limit| match is_gang {
        true => Wait::GangOverUserLimit { limit, user: user() },
        false => Wait::UserLimit { limit, user: user() },
    });
    of_user.or_else(|| behind_first_in_line(view, holds, id))
}

fn behind_first_in_line(View { ledger, backlog, lines }: View, holds: &Holds, id: AskId) -> Option<Wait> {
    let (partition, leaf) = (backlog.home(id), backlog.leaf_of(id));
    holds.hold(partition).filter(|hold| hold.is_bound() && hold.ask != backlog.leader(id))?;
    let mut blocks = lines.of(partition).blocks(leaf, BlockKind::BehindHolder);
    let is_own =
        |shape: ShapeId| backlog.members(id).iter().any(|member| backlog.home_shape(member.ask) == shape);
    blocks
        .any(|block| is_own(block.shape))
        .then(|| Wait::BehindFirstInLine(shown_path(&ledger.tree().get(leaf).path).into()))
}

fn wait_for_maximum(view: View, id: AskId) -> Option<Wait> {
    let exceeded = view.backlog.members(id).iter().find_map(|&GangMember { ask, .. }| {
        let full = limits::exceeded_maximum(view, ask)?;
        Some(Limit::of_queue(view, ask, full.queue, full.resource, full.amount))
    });
    let is_held = exceeded.is_none();
    let limit = exceeded.or_else(|| maximum_held_for_another(view, id))?;
    let need = view.backlog.charged(id).get(&limit.resource);
    Some(if need > limit.amount {
        Wait::OverMaximum { need, limit }
    } else {
        Wait::QueueLimit { limit, is_held }
    })
}

fn maximum_held_for_another(view: View, id: AskId) -> Option<Limit> {
    let (partition, shape) = (view.backlog.home(id), view.backlog.home_shape(id));
    view.ledger.quota().accounts_upward(partition, view.backlog.leaf_of(id)).find_map(|(queue, account)| {
        let block = view
            .lines
            .of(partition)
            .blocks(queue, BlockKind::BehindHolder)
            .find(|block| block.shape == shape)?;
        let (resource, amount) = account.exceeded_by(&block.need)?;
        Some(Limit::of_queue(view, id, queue, resource.clone(), *amount))
    })
}

fn wait_for_node(view: View, holds: &Holds, id: AskId, now: Millis) -> Option<Wait> {
    let shape_id = view.backlog.home_shape(id);
    let shape = &view.backlog.shapes()[shape_id];
    let may_fit = view.lines.of(shape.partition).is_open(shape_id) || shape.owner.is_some();
    let placement =
        if may_fit { place(view, id, shape_id, Patience::ForLocality { now }) } else { Placement::Full };
    let cause = match placement {
        Placement::On { node, .. } if would_repel_a_claimant(view, holds, id, node) => NoFit::Held,
        Placement::On { .. } => return None,
        Placement::Declined(Objection::Blacklisted) => return Some(Wait::Blacklisted),
        Placement::Declined(Objection::LocalityWait(_)) => return Some(Wait::LocalityWait),
        _ if is_kept_out_by_a_hold(view, holds, id) => NoFit::Held,
        Placement::Declined(Objection::Locality) => NoFit::Locality,
        Placement::Declined(Objection::Avoided) => NoFit::Avoided,
        Placement::Declined(Objection::Neighbours) => clashes_where_there_is_room(view, id),
        Placement::Declined(Objection::Topology) => outside_its_domain(view, id),
        Placement::Full => why_full(view.ledger.nodes(), shape),
    };
    let partition = view.ledger.quota()[shape.partition].name.clone();
    Some(Wait::NoNodeFits { partition, request: shape.request.clone(), cause })
}

fn is_kept_out_by_a_hold(view: View, holds: &Holds, id: AskId) -> bool {
    let Some(holder) = holds.holder(view.backlog.home(id)).filter(|holder| *holder != id) else {
        return false;
    };
    let search = LazyCell::new(|| NodeSearch::new(view, id, view.backlog.home_shape(id)));
    holds.places_of(holder).iter().any(|place| {
        let node = &view.ledger.nodes()[place.node];
        let room = node.available().plus(&place.amount.times(node.held_containers));
        view.backlog.charged(id).fits_in(&room) && search.permission()(place.node) && search.admits(node)
    })
}

fn outside_its_domain(View { ledger, backlog, .. }: View, id: AskId) -> NoFit {
    let ask = backlog.ask(id);
    let required = ask.spec.required_topology();
    // The last rule is the ask's own, and so the narrowest.
    let domains = required.map(|rule| (&rule.label, ledger.domain_in_use(ask.application, rule)));
    match domains.max_by_key(|(_, value)| value.is_some()) {
        Some((label, value)) => NoFit::Domain { label: label.clone(), value: value.cloned() },
        None => NoFit::Locality,
    }
}

fn clashes_where_there_is_room(view: View, id: AskId) -> NoFit {
    let (nodes, shape_id) = (view.ledger.nodes(), view.backlog.home_shape(id));
    let (shape, search) = (&view.backlog.shapes()[shape_id], NodeSearch::new(view, id, shape_id));
    let permits = search.permission();
    let mut clashes = BTreeSet::new();
    if let Some(neighbourhood) = search.neighbourhood() {
        let roomy = nodes.pool(shape.pool).members().filter(|node| nodes[*node].has_room_for(&shape.request));
        clashes.extend(
            roomy.filter(|node| permits(*node)).flat_map(|node| neighbourhood.broken_rules(&nodes[node])),
        );
    }
    if clashes.contains(&Clash::VolumeInUse) {
        NoFit::VolumeInUse
    } else {
        NoFit::Neighbours(Vec::from_iter(clashes))
    }
}

fn why_full(nodes: &Nodes, shape: &AskShape) -> NoFit {
    let summary = nodes.pool(shape.pool).summary();
    if nodes.pool(shape.pool).members().next().is_none() {
        return NoFit::Mismatched(summary.mismatches.iter().cloned().collect());
    }
    if summary.mismatches.contains(&Mismatch::Quarantined) {
        return NoFit::Quarantined;
    }
    match shape.request.iter().find(|(resource, need)| *need > summary.largest.get(resource)) {
        Some((resource, _)) => NoFit::TooLarge { largest: summary.largest.get(&resource), resource },
        None => NoFit::Full,
    }
}
