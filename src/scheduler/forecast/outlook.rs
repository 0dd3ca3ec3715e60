//! One partition's room over time, as the asks that wait are planned into it.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::StartForecast;
use super::steps::RoomOverTime;
use crate::scheduler::backlog::GangMember;
use crate::scheduler::holding::BackfillCandidate;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{AskId, Millis, NodeId, PartitionId, PoolId, QueueId};
use crate::scheduler::limits;
use crate::scheduler::nodes::Node;
use crate::scheduler::quota::Payer;
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::Basis;
use crate::scheduler::timeline::Timeline;
use crate::scheduler::view::View;

/// What has room that an ask needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bottleneck {
    Nodes(PoolId),
    Maximum(QueueId),
}

/// So many containers of one size in one pool.
type Size = (PoolId, Resources, u32);

pub(super) struct PartitionOutlook<'a> {
    view: View<'a>,
    holds: &'a Holds,
    partition: PartitionId,
    now: Millis,
    whole: Timeline,
    /// Without what is expected to end only because everything does.
    known: Timeline,
    bottlenecks: BTreeMap<Bottleneck, RoomOverTime>,
    /// What has been planned on nodes, for the pools that are yet to be looked at.
    planned: Vec<(PoolId, Range<Millis>, Resources)>,
    /// For each size, when the nodes first have room for it, and whether they ever have.
    first_room: FxHashMap<Size, (Option<Millis>, bool)>,

    work: usize,
}

impl<'a> PartitionOutlook<'a> {
    pub fn new(view: View<'a>, holds: &'a Holds, partition: PartitionId, now: Millis) -> Self {
        let whole = Timeline::of_partition(view, partition, now);
        let (known, work) = (whole.as_sure_as(Basis::Overrun), view.ledger.charges().len());
        let (bottlenecks, planned, first_room) = Default::default();
        Self { view, holds, partition, now, whole, known, bottlenecks, planned, first_room, work }
    }

    pub fn work(&self) -> usize {
        self.work
    }

    /// Forecasts the ask's next grant, and takes the room of all that it wants from those that follow.
    pub fn plan(&mut self, ask: AskId) -> StartForecast {
        let backlog = self.view.backlog;
        let members: Vec<GangMember> = backlog
            .members(ask)
            .iter()
            .copied()
            .filter(|each| backlog.home(each.ask) == self.partition)
            .collect();
        let first_rooms: Vec<(Option<Millis>, bool)> =
            members.iter().map(|each| self.first_room(*each)).collect();
        let hold = self.holds.hold(self.partition).filter(|hold| hold.ask == ask);
        let is_blocked = hold.is_none() && first_rooms.iter().any(|(_, ever_fits)| !ever_fits);
        let candidate = BackfillCandidate::of(backlog, ask, self.now);
        let start = match hold.map(|hold| hold.moment()).filter(|moment| moment.basis != Basis::Unknown) {
            Some(moment) => Some(moment.at.max(self.now)),
            None if self.holds.awaits_preemption(ask) => None,
            None => {
                let earliest =
                    first_rooms.iter().map(|(at, _)| *at).chain([self.first_within_leaf_limits(ask)]);
                let from = earliest.collect::<Option<Vec<Millis>>>().and_then(|all| all.into_iter().max());
                let (run, held_until) = (candidate.likely.unwrap_or(Millis::MAX), self.held_until(ask));
                match from.and_then(|from| self.first_fit(ask, &members, from, run)) {
                    // It would fit now, but backfill has turned it down.
                    Some(at) if at <= self.now => {
                        held_until.and_then(|from| self.first_fit(ask, &members, from, run)).or(Some(at))
                    }
                    start => start,
                }
            }
        };
        // What is ahead and cannot be foreseen may take the room whenever it comes free.
        let is_unforeseen = start.is_none() && !is_blocked && limits::leaf_allows(self.view, ask);
        if let Some(start) = start.or(is_unforeseen.then_some(self.now)) {
            let candidate = if is_unforeseen {
                BackfillCandidate { bound: None, likely: None, ..candidate }
            } else {
                candidate
            };
            members.iter().for_each(|member| self.take(member.ask, start, &candidate));
        }
        // Something that the amounts do not show keeps out an ask that would fit now.
        let start = start.filter(|start| *start > self.now);
        let is_bound = start.is_some() && hold.is_some_and(|hold| hold.is_bound());
        StartForecast { start, is_bound, is_blocked, ..StartForecast::default() }
    }

    /// When the partition's holder starts, if that is another ask.
    fn held_until(&self, ask: AskId) -> Option<Millis> {
        let moment = self.holds.hold(self.partition).filter(|hold| hold.ask != ask)?.moment();
        (moment.basis != Basis::Unknown).then_some(moment.at)
    }

    /// The first time at which the limits on users and masters might let the ask in.
    fn first_within_leaf_limits(&self, ask: AskId) -> Option<Millis> {
        let View { ledger, backlog, .. } = self.view;
        if limits::leaf_allows(self.view, ask) {
            return Some(self.now);
        }
        let (user, is_master) = (&backlog.application_of(ask).spec.user, backlog.ask(ask).spec.is_master);
        let mut in_leaf = self.known.under(self.view, (self.partition, backlog.leaf_of(ask)));
        let counts = |payer: &Payer| payer.user == *user || (is_master && payer.is_master);
        in_leaf
            .find(|each| ledger.charges()[each.charge].payer.as_ref().is_some_and(counts))
            .map(|each| each.moment.at)
    }

    fn pool_of(&self, ask: AskId) -> PoolId {
        self.view.backlog.shapes()[self.view.backlog.home_shape(ask)].pool
    }

    fn first_room(&mut self, member: GangMember) -> (Option<Millis>, bool) {
        let size = (self.pool_of(member.ask), self.view.backlog.charged(member.ask).clone(), member.count);
        let Self { view, whole, known, work, .. } = self;
        *self.first_room.entry(size).or_insert_with(|| {
            *work += view.ledger.quota()[self.partition].ready_nodes + whole.vacancies().len();
            let room = |_: NodeId, node: &Node, freed: &Resources| node.free.plus(freed);
            let first = known.first_with_room_for(*view, member, &room);
            (first, first.is_some() || whole.first_with_room_for(*view, member, &room).is_some())
        })
    }

    /// The queues above the ask that have a maximum.
    fn maximums(&self, ask: AskId) -> Vec<Bottleneck> {
        let accounts =
            self.view.ledger.quota().accounts_upward(self.partition, self.view.backlog.leaf_of(ask));
        let limited = accounts.filter(|(_, account)| {
            account.entitlement.as_ref().is_some_and(|due| due.maximum.iter().next().is_some())
        });
        limited.map(|(queue, _)| Bottleneck::Maximum(queue)).collect()
    }

    fn first_fit(&mut self, ask: AskId, members: &[GangMember], from: Millis, run: Millis) -> Option<Millis> {
        let (backlog, mut needs) = (self.view.backlog, BTreeMap::<Bottleneck, Resources>::new());
        for &GangMember { ask: member, count } in members {
            for bottleneck in self.maximums(ask).into_iter().chain([Bottleneck::Nodes(self.pool_of(member))])
            {
                *needs.entry(bottleneck).or_default() += &backlog.charged(member).times(count);
            }
        }
        let mut start = from;
        loop {
            let before = start;
            for (bottleneck, need) in &needs {
                start = self.steps(*bottleneck).first_fit(start, need, run)?;
            }
            if start == before || needs.len() == 1 {
                return Some(start);
            }
        }
    }

    /// Plans all that the ask wants: as many containers at a time as there could be room for, in as many waves as it takes.
    fn take(&mut self, ask: AskId, start: Millis, candidate: &BackfillCandidate) {
        let (request, wanted) = (self.view.backlog.charged(ask), self.view.backlog.ask(ask).wanted);
        let pool = self.pool_of(ask);
        let at_once = request.count_in(self.steps(Bottleneck::Nodes(pool)).last(), &NOTHING);
        let at_once = at_once.max(self.view.backlog.ask(ask).together).clamp(1, wanted.max(1));
        let run = candidate.likely.map(|run| run.saturating_mul(wanted.div_ceil(at_once).into()));
        let limit = candidate.bound.map(|bound| bound.saturating_sub(self.now));
        let span =
            start..run.into_iter().chain(limit).min().map_or(Millis::MAX, |run| start.saturating_add(run));
        let amount = request.times(at_once);
        let mut bottlenecks: Vec<Bottleneck> = self.bottlenecks.keys().copied().collect();
        bottlenecks.retain(
            |bottleneck| matches!(bottleneck, Bottleneck::Nodes(other) if self.is_within(pool, *other)),
        );
        for bottleneck in bottlenecks.into_iter().chain(self.maximums(ask)) {
            self.steps(bottleneck).take(span.clone(), &amount);
        }
        self.planned.push((pool, span, amount));
    }

    fn is_within(&self, pool: PoolId, other: PoolId) -> bool {
        let nodes = self.view.ledger.nodes();
        nodes.meter().spend(1);
        pool == other || nodes.pool(pool).is_within(nodes.pool(other))
    }

    fn steps(&mut self, bottleneck: Bottleneck) -> &mut RoomOverTime {
        let steps = self.bottlenecks.remove(&bottleneck).unwrap_or_else(|| self.new_steps(bottleneck));
        self.work += steps.len();
        self.bottlenecks.entry(bottleneck).or_insert(steps)
    }

    fn new_steps(&mut self, bottleneck: Bottleneck) -> RoomOverTime {
        let (nodes, partition) = (self.view.ledger.nodes(), &self.view.ledger.quota()[self.partition]);
        self.work += self.known.vacancies().len();
        match bottleneck {
            Bottleneck::Maximum(queue) => {
                let mut room = partition.accounts[&queue].ceiling(&partition.total);
                room -= partition.used_by(queue);
                RoomOverTime::new(self.now, room, self.known.under(self.view, (self.partition, queue)))
            }
            Bottleneck::Nodes(pool) => {
                let free = nodes
                    .pool(pool)
                    .members()
                    .fold(Resources::default(), |sum, id| sum.plus(&nodes[id].free));
                let own = self.known.vacancies().iter().filter(|each| nodes.pool(pool).contains(each.node));
                let mut steps = RoomOverTime::new(self.now, free, own);
                for (other, span, amount) in &self.planned {
                    if self.is_within(*other, pool) {
                        self.work += steps.len() / 4;
                        steps.take(span.clone(), amount);
                    }
                }
                steps
            }
        }
    }
}
