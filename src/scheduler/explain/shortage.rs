//! What more nodes would let run, which is all that an autoscaler should be shown.

use rustc_hash::{FxHashMap, FxHashSet};

use super::wait::{Limit, Wait};
use crate::scheduler::backlog::GangMember;
use crate::scheduler::ids::{AskId, Name, PartitionId, QueueId};
use crate::scheduler::limits::LeafLimits;
use crate::scheduler::resources::{NOTHING, Resource, Resources};
use crate::scheduler::spec::Reach;
use crate::scheduler::view::View;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub ask: AskId,
    /// How many of the ask's containers more nodes would let run.
    pub containers: u32,
    /// What the rest of its containers would wait for then.
    pub rest: Option<Wait>,
}

/// Whose usage in a queue a limit is on.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Limited {
    Everyone,
    Masters,
    User(Name),
}

/// What earlier asks have been allotted of each limit.
#[derive(Clone, Default)]
struct Allotted(FxHashMap<(PartitionId, QueueId, Limited), Resources>);

impl Allotted {
    fn on_top_of(&self, used: &Resources, partition: PartitionId, queue: QueueId, who: Limited) -> Resources {
        self.0.get(&(partition, queue, who)).unwrap_or(&NOTHING).plus(used)
    }

    fn add(&mut self, view: View, ask: AskId, containers: u32) {
        let (partition, application) = (view.backlog.home(ask), view.backlog.application_of(ask));
        let amount = view.backlog.charged(ask).times(containers);
        let mut add =
            |queue: QueueId, who: Limited| *self.0.entry((partition, queue, who)).or_default() += &amount;
        for queue in view.ledger.tree().upward(application.queue) {
            add(queue, Limited::Everyone);
        }
        add(application.queue, Limited::User(application.spec.user.clone()));
        if view.backlog.ask(ask).spec.is_master {
            add(application.queue, Limited::Masters);
        }
    }
}

/// Divides what the limits leave among asks that wait for nodes, in their order.
pub fn shortages(view: View, mut asks: Vec<AskId>) -> Vec<Shortage> {
    let backlog = view.backlog;
    asks.sort_by_cached_key(|ask| view.lines.position(*ask, backlog));
    let mut allotted = Allotted::default();
    let mut gangs_seen = FxHashSet::default();
    let mut shortages = Vec::new();
    for ask in asks {
        let members = backlog.members(ask);
        if members.len() < 2 {
            shortages.push(shortage(view, ask, backlog.ask(ask).wanted, &mut allotted));
        } else if gangs_seen.insert(backlog.leader(ask)) {
            shortages.extend(shortage_of_gang(view, members, &mut allotted));
        }
    }
    shortages
}

/// The shortage of every member or of none, since a node for part of a gang would let nothing run.
fn shortage_of_gang(view: View, members: &[GangMember], allotted: &mut Allotted) -> Vec<Shortage> {
    let before = allotted.clone();
    let all: Vec<Shortage> =
        members.iter().map(|each| shortage(view, each.ask, each.count, allotted)).collect();
    let Some(barred) = all.iter().find(|each| each.containers == 0) else { return all };
    *allotted = before;
    all.iter().map(|each| Shortage { ask: each.ask, ..barred.clone() }).collect()
}

fn shortage(view: View, id: AskId, wanted: u32, allotted: &mut Allotted) -> Shortage {
    let binding = bounds(view, id, allotted).into_iter().filter(|(count, _)| *count < wanted.into());
    let tightest = binding.min_by_key(|(count, _)| *count);
    let allowed = tightest.as_ref().map_or(wanted, |(count, _)| (*count).try_into().unwrap_or(0));
    let would_run = allowed >= view.backlog.ask(id).together && could_use_a_new_node(view, id);
    let containers = if would_run { allowed } else { 0 };
    allotted.add(view, id, containers);
    Shortage { ask: id, containers, rest: tightest.map(|(_, wait)| wait) }
}

/// How many more of the ask's containers each limit would allow, with what any beyond those would wait for.
fn bounds(view: View, id: AskId, allotted: &Allotted) -> Vec<(i64, Wait)> {
    let View { ledger, backlog, .. } = view;
    let (partition, request) = (backlog.home(id), backlog.charged(id));
    let (leaf_id, user) = (backlog.leaf_of(id), &backlog.application_of(id).spec.user);
    let mut bounds = Vec::new();
    for (queue, account) in ledger.quota().accounts_upward(partition, leaf_id) {
        let extent =
            ledger.quota()[partition].config.max_resources.iter().filter(|_| queue == ledger.tree().root());
        let maximums = account.entitlement.iter().map(|due| &due.maximum).chain(extent);
        let used = allotted.on_top_of(&account.used, partition, queue, Limited::Everyone);
        if let Some((count, resource, amount)) =
            fitting(request, maximums.flat_map(|each| each.iter()), &used)
        {
            let limit = Limit::of_queue(view, id, queue, resource, amount);
            bounds.push((count, Wait::QueueLimit { limit, is_held: false }));
        }
    }
    let Some(leaf) = LeafLimits::of(view, partition, leaf_id) else { return bounds };
    if let Some(cap) = leaf.fixed_user_limit(user) {
        let used = allotted.on_top_of(leaf.used_by(user), partition, leaf_id, Limited::User(user.clone()));
        let wait = Wait::UserLimit { limit: Limit::in_leaf(view, id, &cap), user: user.clone() };
        // A user may exceed the limit by one container.
        bounds.extend(fitting(request, cap.iter(), &used).map(|(count, ..)| (count + 1, wait)));
    }
    let masters = allotted.on_top_of(leaf.used_by_masters(), partition, leaf_id, Limited::Masters);
    if backlog.ask(id).spec.is_master && !masters.is_zero() {
        let count = fitting(request, leaf.master_limit().iter(), &masters).map_or(0, |(count, ..)| count);
        bounds.push((
            count,
            Wait::MasterLimit { limit: Limit::in_leaf(view, id, leaf.master_limit()), user: None },
        ));
    }
    bounds
}

/// How many of `request` fit in what `used` leaves of `limit`, with the resource and the amount that bound it.
fn fitting(
    request: &Resources,
    limit: impl Iterator<Item = (Resource, i64)>,
    used: &Resources,
) -> Option<(i64, Resource, i64)> {
    let counts = limit.filter_map(|(resource, amount)| {
        let left = amount.saturating_sub(used.get(&resource));
        Some((left.checked_div_euclid(request.get(&resource))?, resource, amount))
    });
    counts.min()
}

/// Whether any new node might do. An autoscaler cannot see locality or topology, so it would add the wrong one. A gang
/// may bring the pods that its affinity seeks.
fn could_use_a_new_node(view: View, id: AskId) -> bool {
    let ask = view.backlog.ask(id);
    ask.spec.locality.relax == Reach::Any
        && ask.spec.required_topology().next().is_none()
        && !ask.spec.filter.is_pinned()
        && (ask.is_gang()
            || view.ledger.neighbourhood(&ask.spec).is_none_or(|around| around.admits_a_new_node()))
}
