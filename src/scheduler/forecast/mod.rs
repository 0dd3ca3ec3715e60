//! Forecasts: each waiting ask's place in its leaf's line, and when it is expected to start.
//!
//! The holder's start is its hold's moment. The others are planned one after another into what the timeline leaves, by
//! amounts, each at the first time at which it delays none before it. That is a guess: work ends early, more arrives,
//! and backfill protects only the first.

mod outlook;
mod steps;

use std::collections::BTreeMap;

use self::outlook::PartitionOutlook;
use crate::scheduler::holding::queue_order;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, Millis, PartitionId, QueueId};
use crate::scheduler::meter::{STEPS_PER_MILLI, SharedBudget, Steps};
use crate::scheduler::requeues::Requeues;
use crate::scheduler::view::View;

/// How many applications of each leaf have a forecast.
pub const FORECAST_DEPTH: u32 = 100;
/// How many of one application's asks have one.
const ASKS_OF_ONE: usize = 10;
/// Those that are left when so many steps have been taken are told only their place.
const MAX_STEPS: Steps = 40 * STEPS_PER_MILLI;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StartForecast {
    /// Its application's place in the leaf's line, from 1.
    pub position: u32,
    /// When its next grant is expected, if that can be told.
    pub start: Option<Millis>,
    /// Whether it starts by then, unless it is outranked or nodes go.
    pub is_bound: bool,
    /// It would be granted held room now if its containers were sure to have gone by this time.
    pub latest_end: Option<Millis>,
    /// Whether it would not fit even when all that is expected to end has ended.
    pub is_blocked: bool,
}

#[derive(Debug, Default)]
pub struct Forecasts {
    pub by_ask: BTreeMap<AskId, StartForecast>,
    /// About how many nodes, containers and asks were looked at.
    pub work: usize,
}

pub fn forecasts(view: View, holds: &Holds, requeues: &Requeues, now: Millis) -> Forecasts {
    let backlog = view.backlog;
    let mut all = Forecasts { work: backlog.asks().len(), ..Forecasts::default() };
    let mut by_partition = BTreeMap::<PartitionId, Vec<(u32, AskId)>>::new();
    for (position, ask) in front_of_each_line(view) {
        all.by_ask.insert(ask, StartForecast { position, ..StartForecast::default() });
        by_partition.entry(backlog.home(backlog.leader(ask))).or_default().push((position, ask));
    }
    let mut budget = SharedBudget::new(MAX_STEPS);
    for (partition, mut asks) in by_partition {
        // The holder is served first. After it the leaves are taken to alternate, the neediest first.
        asks.sort_by_cached_key(|&(position, ask)| {
            let leader = backlog.leader(ask);
            (
                holds.holder(partition) != Some(leader),
                position,
                queue_order(view, partition, backlog.leaf_of(ask)),
            )
        });
        let (mut outlook, mut planned) =
            (PartitionOutlook::new(view, holds, partition, now), BTreeMap::new());
        for (position, ask) in asks {
            let (leader, namespace) = (backlog.leader(ask), backlog.namespace_of(ask));
            if !budget.admits(namespace) && holds.holder(partition) != Some(leader) {
                continue;
            }
            let (start, work) = (view.steps(), outlook.work());
            let forecast = *planned.entry(leader).or_insert_with(|| outlook.plan(leader));
            view.ledger.spend((outlook.work() - work) / 4);
            budget.spend(namespace, view.steps() - start);
            let is_bound = forecast.is_bound
                && (backlog.has_bound(leader)
                    || (position == 1 && !may_be_outranked(view, holds, requeues, leader)));
            all.by_ask.insert(ask, StartForecast { position, is_bound, ..forecast });
        }
        all.work += outlook.work();
    }
    all
}

/// Whether a gang is about to be back in line, or another leaf already waits whose guarantee could take the holder's room.
fn may_be_outranked(
    View { ledger, backlog, lines }: View,
    holds: &Holds,
    requeues: &Requeues,
    holder: AskId,
) -> bool {
    let (partition, leaf) = (backlog.home(holder), backlog.leaf_of(holder));
    let is_covered =
        |queue: QueueId| ledger.quota()[partition].guarantee_covers(queue, backlog.need(holder, partition));
    requeues.asks().any(|ask| backlog.home(ask) == partition)
        || (!holds.is_firm(holder)
            && !ledger.tree().below_root(leaf).all(is_covered)
            && lines.of(partition).waiting_leaves().any(|(other, _)| other != leaf))
}

/// The asks at the front of each leaf's line, in order, each with its application's place.
fn front_of_each_line(View { backlog, lines, .. }: View) -> Vec<(u32, AskId)> {
    let mut by_leaf = BTreeMap::<QueueId, Vec<AskId>>::new();
    for (id, ask) in backlog.asks() {
        if ask.wanted > 0 && !ask.spec.is_placeholder && ask.spec.grows_from.is_none() {
            by_leaf.entry(backlog.leaf_of(id)).or_default().push(id);
        }
    }
    let mut front = Vec::new();
    for mut asks in by_leaf.into_values() {
        asks.sort_by_cached_key(|ask| lines.position(*ask, backlog));
        let applications =
            asks.chunk_by(|one, other| backlog.ask(*one).application == backlog.ask(*other).application);
        for (position, own) in (1..=FORECAST_DEPTH).zip(applications) {
            front.extend(own.iter().take(ASKS_OF_ONE).map(|ask| (position, *ask)));
        }
    }
    front
}
