//! The timeline: when the room of each running container is expected to come free. Holds, backfill and forecasts
//! all read it.

use rustc_hash::FxHashMap;

use crate::scheduler::backlog::{Backlog, GangMember};
use crate::scheduler::charges::Charge;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, Millis, NodeId, PartitionId, QueueId};
use crate::scheduler::nodes::{HeldRoom, Node};
use crate::scheduler::resources::{NOTHING, Resources};
use crate::scheduler::spec::{Basis, Moment, Timing};
use crate::scheduler::view::View;

/// What it costs to make and sort one.
const STEPS_PER_VACANCY: usize = 4;

/// One container's room coming free.
#[derive(Clone, Debug)]
pub struct Vacancy {
    pub moment: Moment,
    pub charge: ChargeId,
    pub node: NodeId,
    pub leaf: QueueId,
    pub amount: Resources,
    pub started: Millis,
}

/// What a node has to offer once so much has been freed there.
pub type RoomAfter<'a> = &'a dyn Fn(NodeId, &Node, &Resources) -> Resources;

/// What is never expected to end is left out: other schedulers' pods, services, and masters of which nothing is known.
#[derive(Clone, Debug)]
pub struct Timeline {
    now: Millis,
    /// The soonest first.
    vacancies: Vec<Vacancy>,
}

impl Timeline {
    /// The timeline of the partitions that the ask's next grant needs, as far as the ask can wait for it.
    pub fn for_ask(view: View, ask: AskId, now: Millis) -> Self {
        let partitions: Vec<PartitionId> = view.backlog.needs(ask).map(|(partition, _)| partition).collect();
        Self::new(
            view,
            view.ledger.charges().iter(),
            &partitions,
            Some(view.backlog.ask(ask).application),
            now,
        )
    }

    /// The part of [`Self::for_ask`] that is on one node.
    pub fn on_node(view @ View { ledger, backlog, .. }: View, ask: AskId, node: NodeId, now: Millis) -> Self {
        let node = &ledger.nodes()[node];
        let charges = node.charges.iter().map(|id| (*id, &ledger.charges()[*id]));
        Self::new(view, charges, &[node.partition], Some(backlog.ask(ask).application), now)
    }

    pub fn of_partition(view: View, partition: PartitionId, now: Millis) -> Self {
        Self::new(view, view.ledger.charges().iter(), &[partition], None, now)
    }

    fn new<'a>(
        view: View,
        charges: impl Iterator<Item = (ChargeId, &'a Charge)>,
        partitions: &[PartitionId],
        waiter: Option<ApplicationId>,
        now: Millis,
    ) -> Self {
        let View { ledger, backlog, .. } = view;
        let vacancy = |(id, charge): (ChargeId, &Charge)| {
            let is_here = charge.is_applied && partitions.contains(&ledger.nodes()[charge.node].partition);
            Some(Vacancy {
                leaf: charge.payer.as_ref().filter(|_| is_here)?.queue,
                moment: expected_end(charge, backlog, waiter, now)?,
                charge: id,
                node: charge.node,
                amount: ledger.config().charged_for(&charge.request),
                started: charge.started.unwrap_or(0),
            })
        };
        let mut vacancies: Vec<Vacancy> = charges.filter_map(vacancy).collect();
        ledger.spend(STEPS_PER_VACANCY * vacancies.len());
        vacancies.sort_by_cached_key(|each| each.moment);
        Self { now, vacancies }
    }

    pub fn vacancies(&self) -> &[Vacancy] {
        &self.vacancies
    }

    /// Only the vacancies that are at least this sure.
    pub fn as_sure_as(&self, basis: Basis) -> Self {
        let sure = self.vacancies.iter().filter(|each| each.moment.basis <= basis);
        Self { now: self.now, vacancies: sure.cloned().collect() }
    }

    /// The timeline if all that has been granted since this time were to end at once.
    pub fn without_newcomers(&self, since: Millis) -> Self {
        let (mut vacancies, older): (Vec<Vacancy>, Vec<Vacancy>) =
            self.vacancies.iter().cloned().partition(|each| each.started >= since);
        vacancies.iter_mut().for_each(|each| each.moment.at = self.now);
        vacancies.extend(older);
        Self { now: self.now, vacancies }
    }

    /// What has come free on each node by this time.
    pub fn freed_by(&self, at: Millis) -> FxHashMap<NodeId, Resources> {
        let mut freed = FxHashMap::<NodeId, Resources>::default();
        for each in self.vacancies.iter().take_while(|each| each.moment.at <= at) {
            *freed.entry(each.node).or_default() += &each.amount;
        }
        freed
    }

    /// The first time at which each role of the ask's next grant has enough nodes large enough, taken by itself. No
    /// layout can be had sooner.
    pub fn first_with_room(&self, view: View, ask: AskId, room: RoomAfter) -> Option<Millis> {
        let of_member = |member: &GangMember| self.first_with_room_for(view, *member, room);
        view.backlog.members(ask).iter().map(of_member).try_fold(self.now, |latest, at| Some(latest.max(at?)))
    }

    /// The same for one role.
    pub fn first_with_room_for(&self, view: View, member: GangMember, room: RoomAfter) -> Option<Millis> {
        let (nodes, shape) =
            (view.ledger.nodes(), &view.backlog.shapes()[view.backlog.home_shape(member.ask)]);
        let fits = |id: NodeId, freed: &Resources| {
            i64::from(shape.request.count_in(&room(id, &nodes[id], freed), &NOTHING))
        };
        let members = nodes.pool(shape.pool).members();
        let mut lacking = i64::from(member.count) - members.map(|id| fits(id, &NOTHING)).sum::<i64>();
        let (mut freed, mut at) = (FxHashMap::<NodeId, Resources>::default(), self.now);
        let mut vacancies = self.vacancies.iter().filter(|each| nodes.pool(shape.pool).contains(each.node));
        while lacking > 0 {
            let next = vacancies.next()?;
            let here = freed.entry(next.node).or_default();
            lacking += fits(next.node, here);
            *here += &next.amount;
            lacking -= fits(next.node, here);
            at = next.moment.at;
        }
        Some(at)
    }

    /// When all of these places are free, if they ever are. They must not count as held.
    pub fn when_free(&self, view: View, places: &[HeldRoom]) -> Option<Moment> {
        let mut lacking = amounts_by_node(places);
        lacking.retain(|node, amount| {
            let room = view.ledger.nodes()[*node].available();
            *amount = amount.beyond(&room);
            !amount.is_zero()
        });
        let (mut moment, mut vacancies) =
            (Moment { at: self.now, basis: Basis::Limit }, self.vacancies.iter());
        while !lacking.is_empty() {
            let next = vacancies.next()?;
            let Some(amount) = lacking.get_mut(&next.node) else { continue };
            if std::mem::replace(amount, amount.less(&next.amount)) != *amount {
                moment = moment.and(next.moment);
            }
            if amount.is_zero() {
                lacking.remove(&next.node);
            }
        }
        Some(moment)
    }

    /// When the queue's maximum has room for `need`, if it ever has.
    pub fn when_under_maximum(
        &self,
        view: View,
        (partition, queue): (PartitionId, QueueId),
        need: &Resources,
    ) -> Option<Moment> {
        let account = &view.ledger.quota()[partition].accounts[&queue];
        let (mut used, mut moment) = (account.used.clone(), Moment { at: self.now, basis: Basis::Limit });
        let mut vacancies = self.under(view, (partition, queue));
        while account.exceeded_on_top_of(&used, need).is_some() {
            let next = vacancies.next()?;
            used -= &next.amount;
            moment = moment.and(next.moment);
        }
        Some(moment)
    }

    /// The vacancies that lower the queue's usage in the partition.
    pub fn under<'a>(
        &'a self,
        View { ledger, .. }: View<'a>,
        (partition, queue): (PartitionId, QueueId),
    ) -> impl Iterator<Item = &'a Vacancy> {
        self.vacancies.iter().filter(move |each| {
            ledger.nodes()[each.node].partition == partition && ledger.tree().is_under(each.leaf, queue)
        })
    }
}

pub fn amounts_by_node(places: &[HeldRoom]) -> FxHashMap<NodeId, Resources> {
    let mut amounts = FxHashMap::<NodeId, Resources>::default();
    for place in places {
        *amounts.entry(place.node).or_default() += &place.amount;
    }
    amounts
}

/// When the last of the application's containers is expected to end, if any runs and something is known of each.
pub fn end_of_application(
    View { ledger, backlog, .. }: View,
    id: ApplicationId,
    now: Millis,
) -> Option<Millis> {
    let end = |charge: ChargeId| {
        let end = expected_end(&ledger.charges()[charge], backlog, None, now)?;
        (end.basis != Basis::Unknown).then_some(end.at)
    };
    ledger.charges_of(id).into_iter().map(end).reduce(|one, other| Some(one?.max(other?)))?
}

fn expected_end(
    charge: &Charge,
    backlog: &Backlog,
    waiter: Option<ApplicationId>,
    now: Millis,
) -> Option<Moment> {
    let (payer, started) = (charge.payer.as_ref()?, charge.started.unwrap_or(0));
    let (application, is_own) =
        (backlog.applications().get(payer.application), waiter == Some(payer.application));
    // An application's own deadline frees nothing for it.
    let timing = Timing { deadline: charge.timing.deadline.filter(|_| !is_own), ..charge.timing };
    let prediction = application.and_then(|known| known.expectation.of_container(payer.is_master, started));
    let end = timing.end(started, prediction, now)?;
    // A master outlasts its workers, so holding room for its end could keep out the very work that it waits for.
    let awaits_workers =
        || application.is_some_and(|known| known.asks.iter().any(|ask| backlog.ask(*ask).wanted > 0));
    // One of which nothing is known may be a service. But later ones must count, or a stream of them would starve the waiter.
    let is_later =
        || waiter.is_some_and(|id| !is_own && backlog.applications()[id].spec.arrival.created < started);
    let is_counted_on = !payer.is_master
        || timing.bound(started).is_some()
        || ((end.basis == Basis::Prediction || is_later()) && !awaits_workers());
    is_counted_on.then_some(end)
}
