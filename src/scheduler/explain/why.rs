//! Why an ask waits, from the same checks that a grant makes.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::wait::{Limit, NoFit, Outlook, Wait};
use crate::scheduler::backlog::{AskShape, GangMember};
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, Millis};
use crate::scheduler::limits::{self, ExceededLimit, LeafLimits};
use crate::scheduler::lines::BlockKind;
use crate::scheduler::neighbours::Clash;
use crate::scheduler::nodes::{Node, Nodes};
use crate::scheduler::placement::{
    NodeSearch, Objection, Patience, Placement, fits_in_total, future_places, place,
};
use crate::scheduler::resources::NOTHING;
use crate::scheduler::view::View;

/// Each gang's outlook, by its leader. It takes a search to find and is the same for every member, so it is
/// kept for as long as nothing changes.
#[derive(Debug, Default)]
pub struct GangOutlooks {
    version: u64,
    by_leader: FxHashMap<AskId, Outlook>,
}

impl GangOutlooks {
    pub fn clear(&mut self) {
        self.by_leader.clear();
    }

    pub fn clear_if_older_than(&mut self, version: u64) {
        if std::mem::replace(&mut self.version, version) != version {
            self.clear();
        }
    }

    fn of(&mut self, view: View, ask: AskId) -> Outlook {
        self.by_leader.entry(view.backlog.leader(ask)).or_insert_with(|| outlook(view, ask)).clone()
    }
}

/// Why the ask waits, or `None` if it wants nothing or would be granted in its turn.
pub fn why(view: View, holds: &Holds, outlooks: &mut GangOutlooks, id: AskId, now: Millis) -> Option<Wait> {
    let backlog = view.backlog;
    let is_gang = backlog.asks().get(id).filter(|ask| ask.wanted > 0)?.is_gang();
    let members = || backlog.members(id).iter().map(|member| member.ask);
    let gang_wait = |outlook| Wait::GangWait {
        containers: backlog.members(id).iter().map(|each| each.count).sum(),
        outlook,
    };
    if is_gang
        && let outlook = outlooks.of(view, id)
        && outlook != Outlook::CouldFit
    {
        return Some(gang_wait(outlook));
    }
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
    if let Some(wait) = wait_for_maximum(view, id) {
        return Some(wait);
    }
    match user_limit {
        Some(limit) if is_gang => Some(Wait::GangOverUserLimit { limit, user: user() }),
        Some(limit) => Some(Wait::UserLimit { limit, user: user() }),
        None if is_gang => {
            let has_failed = members().any(|ask| backlog.ask(ask).has_failed);
            (has_failed || !fits_in_total(view, id)).then(|| gang_wait(Outlook::CouldFit))
        }
        None => wait_for_node(view, holds, id, now),
    }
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

/// Whether the ask's gang would fit if nothing of ours were running.
fn outlook(view: View, id: AskId) -> Outlook {
    let (backlog, application) = (view.backlog, view.backlog.application_of(id));
    for &GangMember { ask, .. } in backlog.members(id) {
        let (partition, need) = (backlog.home(ask), backlog.need_at_home(ask));
        for (queue, account) in view.ledger.quota().accounts_upward(partition, application.queue) {
            if let Some((resource, amount)) = account.exceeded_on_top_of(&NOTHING, need) {
                let limit = Limit::of_queue(view, ask, queue, resource.clone(), *amount);
                return Outlook::OverMaximum(need.get(resource), limit);
            }
        }
        let leaf = LeafLimits::of(view, partition, application.queue);
        if let Some(cap) =
            leaf.and_then(|leaf| leaf.factor_exceeded_by_gang(ask, &application.spec.user, &NOTHING))
        {
            let limit = Limit::in_leaf(view, ask, &cap);
            return Outlook::OverFactor(need.get(&limit.resource), limit);
        }
    }
    let when_empty = |node: &Node| node.contribution().unwrap_or_default();
    future_places(view, id, |_, _| true, when_empty).map_or(Outlook::NodesTooFew, |_| Outlook::CouldFit)
}

fn wait_for_node(view: View, holds: &Holds, id: AskId, now: Millis) -> Option<Wait> {
    let shape_id = view.backlog.home_shape(id);
    let shape = &view.backlog.shapes()[shape_id];
    let may_fit = view.lines.of(shape.partition).is_open(shape_id) || shape.owner.is_some();
    let placement =
        if may_fit { place(view, id, shape_id, Patience::ForLocality { now }) } else { Placement::Full };
    let cause = match placement {
        Placement::On { .. } => return None,
        Placement::Declined(Objection::Blacklisted) => return Some(Wait::Blacklisted),
        Placement::Declined(Objection::LocalityWait(_)) => return Some(Wait::LocalityWait),
        _ if is_kept_out_by_a_hold(view, holds, id) => NoFit::Held,
        Placement::Declined(Objection::Locality) => NoFit::Locality,
        Placement::Declined(Objection::Avoided) => NoFit::Avoided,
        Placement::Declined(Objection::Neighbours) => clashes_where_there_is_room(view, id),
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
    let summary = nodes.summary(shape.pool);
    if nodes.pool(shape.pool).members().next().is_none() {
        return NoFit::Mismatched(summary.mismatches.iter().cloned().collect());
    }
    match shape.request.iter().find(|(resource, need)| *need > summary.largest.get(resource)) {
        Some((resource, _)) => NoFit::TooLarge { largest: summary.largest.get(&resource), resource },
        None => NoFit::Full,
    }
}
