//! The [`Scheduler`] owns the components and passes what one returns to the next. It decides nothing itself.
//!
//! This file has catching up and the questions, `inputs.rs` what the caller tells it, and `grants.rs` the
//! order in which grants are tried.

mod grants;

mod inputs;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub use self::grants::Grant;
use crate::scheduler::backfill_timer::BackfillTimer;
use crate::scheduler::backlog::Backlog;
use crate::scheduler::changes::{Change, Changes};
use crate::scheduler::cycles::Cycles;
use crate::scheduler::devices::{DeviceClash, GrantedClaim};
use crate::scheduler::explain::{self, GangReasons, Ruling, Shortage, Usages, Wait};
use crate::scheduler::failed_searches::FailedSearches;
use crate::scheduler::forecast::{self, Forecasts};
use crate::scheduler::holds::{HeldFor, Holds};
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, Millis, Name, PartitionId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::limits::LeafLimits;
use crate::scheduler::lines::Lines;
use crate::scheduler::meter::Steps;
use crate::scheduler::nodes::Node;
use crate::scheduler::pacing::Pacing;
use crate::scheduler::preemption::{self, CandidateState, Plan, PlanInputs, Preemption, PreemptionCandidate};
use crate::scheduler::quota::QueueTree;
use crate::scheduler::requeues::Requeues;
use crate::scheduler::reserved::ActiveReservations;
use crate::scheduler::resources::{NOTHING, Resource, Resources};
use crate::scheduler::rounds::Rounds;
use crate::scheduler::spec::{
    AskSpec, ChargeOwner, Config, DevicePick, DeviceUse, Expectation, Inventory, Locality, NodeFilter,
    NodeSpec, Tally, Term, is_hidden, shown_path,
};
use crate::scheduler::view::View;
use crate::scheduler::{holding, timeline};

#[derive(Debug)]
pub struct Scheduler {
    ledger: Ledger,
    backlog: Backlog,
    lines: Lines,
    pacing: Pacing,
    holds: Holds,
    requeues: Requeues,
    rounds: Rounds,
    backfill_timer: BackfillTimer,
    cycles: Cycles,
    reservations: ActiveReservations,
    changes: Changes,
    failed_searches: FailedSearches,
    gang_reasons: RefCell<GangReasons>,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl Scheduler {
    pub fn new(config: Config) -> Self {
        let mut changes = Changes::default();
        Self {
            ledger: Ledger::new(config, &mut changes),
            backlog: Backlog::default(),
            lines: Lines::default(),
            pacing: Pacing::default(),
            holds: Holds::default(),
            requeues: Requeues::default(),
            rounds: Rounds::default(),
            backfill_timer: BackfillTimer::default(),
            cycles: Cycles::default(),
            reservations: ActiveReservations::default(),
            changes,
            failed_searches: FailedSearches::default(),
            gang_reasons: RefCell::default(),
        }
    }

    /// Brings back into line whatever time, or the changes since the last call, may have unblocked.
    pub fn catch_up(&mut self, now: Millis) {
        self.changes.set_now(now);
        self.apply_changes();
        for ask in self.lines.wake_overdue(now, &self.ledger, &self.backlog, &mut self.changes) {
            self.holds.check_again(ask);
        }
    }

    /// The one reader of the changes. The table in the module's documentation follows it.
    fn apply_changes(&mut self) {
        self.settle_placeholders();
        while let Some(change) = self.changes.pop() {
            let Self { ledger, backlog, lines, holds, changes, failed_searches, gang_reasons, .. } = self;
            match change {
                Change::QueuesEdited => {
                    for partition in 0..ledger.quota().partitions().len() {
                        changes.push(Change::CapacityChanged(partition));
                    }
                }
                Change::CapacityChanged(partition) => self.work_out_entitlements(partition),
                Change::GangEdited(ask) => self.line_up_afresh(ask),
                Change::EarmarksChanged => {
                    for (partition, queue) in holds.sum_promised(ledger, backlog) {
                        lines.of_mut(partition).unblock_those_behind_holders(ledger.quota(), queue);
                    }
                }
                Change::DevicesFreed => lines.devices_freed(backlog, changes),
                Change::NodesEdited => {
                    if backlog.set_cluster_total(ledger.quota().cluster_total()) {
                        lines.reorder_all(ledger, backlog, changes);
                    }
                    failed_searches.clear();
                    gang_reasons.get_mut().forget_nodes();
                    lines.wake_all(ledger, backlog, changes);
                }
                Change::MasterEnded => lines.master_ended(ledger),
                Change::PodEnded(partition) => {
                    lines.of_mut(partition).note_ending();
                    changes.push(Change::Loosened);
                }
                Change::Loosened => {
                    for &ask in backlog.waiting_as_gangs() {
                        lines.wake(ask, ledger, backlog, changes);
                    }
                    holds.check_all_again();
                }
                Change::RoomFreed(node) => {
                    failed_searches.room_freed(node, ledger, backlog);
                    lines.wake_for_node(node, ledger, backlog, changes);
                }
                Change::SitesChanged(ask) => {
                    if holding::is_outside_its_domain(View { ledger, backlog, lines }, holds, ask) {
                        holds.cancel(ask, ledger, changes);
                    }
                    self.reconsider(ask);
                }
                Change::NeighbourChanged(ask) => self.reconsider(ask),
            }
            self.gang_reasons.get_mut().forget_waits();
        }
    }

    fn work_out_entitlements(&mut self, partition: PartitionId) {
        self.ledger.work_out_entitlements(partition);
        self.reservations.entitle(partition, &mut self.ledger);
        if let Some(holder) = holding::hopeless_holder(self.view(), &self.holds, partition) {
            self.holds.cancel(holder, &mut self.ledger, &mut self.changes);
        }
        self.gang_reasons.get_mut().forget_nodes();
        self.lines.of_mut(partition).reset(self.ledger.quota());
        self.lines.devices_freed(&self.backlog, &mut self.changes);
        self.lines.reset_hold_candidates();
        self.changes.push(Change::Loosened);
    }

    fn settle_placeholders(&mut self) {
        if self.reservations.is_settled(self.version()) {
            return;
        }
        let view = View { ledger: &self.ledger, backlog: &self.backlog, lines: &self.lines };
        for update in self.reservations.settle(view) {
            self.release_all(update.release);
            self.set_wanted(update.ask, update.wanted);
        }
        self.reservations.note_settled(self.version());
    }

    fn make_way(&mut self, reservation: &str) {
        if self.reservations.make_way(reservation) {
            self.changes.bump_version();
            self.settle_placeholders();
        }
    }

    /// A plan of preemption must see the placeholders' room as free, and earmarks it if that is not enough.
    fn make_way_for_all_who_wait(&mut self) {
        for reservation in self.reservations.with_waiting_asks(self.view()) {
            self.make_way(&reservation);
        }
    }

    /// Whether a plan of preemption could differ from none, which is quick to tell.
    pub fn may_preempt(&mut self) -> bool {
        self.apply_changes();
        self.make_way_for_all_who_wait();
        self.holds.earmarks().values().any(|earmark| earmark.is_for_preemption)
            || preemption::has_claimant(self.view(), &self.reservations)
    }

    /// Chooses victims, and earmarks their room. `budgets` holds how many disruptions each allows. With no
    /// candidates, this only cancels the last plan.
    pub fn plan_preemption(
        &mut self,
        candidates: &[PreemptionCandidate],
        budgets: Vec<i64>,
        now: Millis,
    ) -> Preemption {
        self.make_way_for_all_who_wait();
        self.catch_up(now);
        let Self { ledger, backlog, lines, holds, cycles, reservations, failed_searches, changes, .. } = self;
        cycles.forget_the_past(now);
        let inputs = PlanInputs {
            backlog,
            lines,
            holds,
            cycles,
            reservations,
            failed: failed_searches,
            candidates,
            now,
        };
        ledger.set_foresees_releases(true);
        let Plan { preemption, earmarks, evictions } = preemption::plan(ledger, inputs, budgets);
        ledger.set_foresees_releases(false);
        let leaving = candidates.iter().filter(|candidate| candidate.state >= CandidateState::Leaving);
        cycles.set_victims(evictions, leaving.map(|candidate| candidate.charge));
        let overdue = candidates.iter().filter(|candidate| candidate.state == CandidateState::Overdue);
        cycles.set_overdue(overdue.map(|candidate| candidate.charge));
        holds.set_for_preemption(earmarks, ledger, changes);
        holds.check_all_again();
        lines.reset_hold_candidates();
        preemption
    }

    /// How many times the usual delay a pod may take to go before it is [overdue](CandidateState::Overdue). That
    /// quadruples for a claimant's victims each time that an overdue one has gone after all.
    pub fn overdue_factor(&self, pod: ChargeId) -> u64 {
        self.cycles.overdue_factor(pod)
    }

    /// Corrects the running sums that are wrong, and says whose they were.
    pub fn recount(&mut self) -> BTreeSet<String> {
        let held = self.holds.earmarks().values().flat_map(|earmark| &earmark.places);
        let wrong = self.ledger.recount(held, |id| &self.backlog.applications()[id].spec.arrival);
        if !wrong.is_empty() {
            self.rebuild(self.ledger.config().clone());
        }
        wrong
    }

    fn view(&self) -> View<'_> {
        View { ledger: &self.ledger, backlog: &self.backlog, lines: &self.lines }
    }

    /// The work that it has done so far.
    pub fn steps(&self) -> Steps {
        self.view().steps()
    }

    /// Counts work of the caller's with its own.
    pub fn spend(&self, steps: usize) {
        self.ledger.spend(steps);
    }

    /// A number that changes whenever [`Self::why`] or [`Self::usage`] may give another answer.
    pub fn version(&self) -> u64 {
        self.changes.version()
    }

    pub fn expectation(&self, application: ApplicationId) -> Expectation {
        self.backlog.applications().get(application).map(|known| known.expectation).unwrap_or_default()
    }

    pub fn expected_end(&self, application: ApplicationId, now: Millis) -> Option<Millis> {
        timeline::end_of_application(self.view(), application, now)
    }

    /// When [`Self::grant`] may next succeed although nothing else has changed.
    pub fn next_deadline(&self) -> Option<Millis> {
        [
            self.lines.next_deadline(),
            self.backfill_timer.next_time(),
            self.holds.setbacks().next_expiry(),
            self.requeues.next_expiry(&self.backlog),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Whether the application went ahead of a holder that has a bound, and runs in the room that is held.
    pub fn is_backfilled_under_bound(&self, id: ApplicationId) -> bool {
        holding::is_backfilled_under_bound(self.view(), &self.holds, id)
    }

    /// Why the ask waits, or `None` if it wants nothing or only waits for [`Self::grant`] to be called.
    /// Call [`Self::catch_up`] first, if anything has changed.
    pub fn why(&self, id: AskId, now: Millis) -> Option<Wait> {
        let mut gangs = self.gang_reasons.borrow_mut();
        gangs.bring_up_to(self.version(), now);
        explain::why(self.view(), &self.holds, &self.failed_searches, &mut gangs, id, now)
    }

    /// Why so many containers of each of these asks could never run at once. The first is looked at closely, and the rest
    /// only add their amounts.
    pub fn why_never(&mut self, roles: &[(AskId, u32)]) -> Option<Wait> {
        self.apply_changes();
        explain::why_never(self.view(), roles)
    }

    /// The other asks of the ask's gang.
    pub fn fellows_of(&self, id: AskId) -> impl Iterator<Item = AskId> {
        self.backlog.gang_asks(id).filter(move |other| *other != id)
    }

    /// When [`Self::why`] may give another answer although nothing else has changed.
    pub fn reasons_due(&self) -> Option<Millis> {
        self.gang_reasons.borrow().due()
    }

    /// The forecasts of the asks at the front of each line. A first in line that can be told a bound starts to hold room
    /// now, so that the bound is kept.
    pub fn forecasts(&mut self, now: Millis) -> Forecasts {
        self.catch_up(now);
        for partition in 0..self.ledger.quota().partitions().len() {
            self.refresh_hold(partition);
            self.hold_if_bound(partition);
        }
        let mut all = forecast::forecasts(self.view(), &self.holds, &self.requeues, now);
        for partition in 0..self.ledger.quota().partitions().len() {
            let mut candidates = self.backfill_candidates(partition);
            candidates.retain(|candidate| all.by_ask.contains_key(&candidate.ask));
            if candidates.is_empty() {
                continue;
            }
            let (mut search, ..) = self.backfill_search(partition);
            for (ask, end) in search.latest_ends(&candidates) {
                all.by_ask.entry(ask).or_default().latest_end = Some(end);
            }
            search.finish();
        }
        all
    }

    /// Divides what the limits leave among asks that wait for nodes, in their order.
    pub fn shortages(&self, asks: Vec<AskId>) -> Vec<Shortage> {
        explain::shortages(self.view(), asks)
    }

    /// How many of Bobbin's nodes have each ruling as the first that applies.
    pub fn rulings(&self, spec: &AskSpec) -> BTreeMap<Ruling, usize> {
        explain::rulings(&self.ledger, spec)
    }

    /// Every queue's usage, by path and then partition. It takes time in proportion to the queues and asks.
    pub fn usage(&mut self) -> BTreeMap<Name, Usages> {
        self.apply_changes();
        explain::usage(self.view())
    }

    /// Each piece of room that holds and preemption have earmarked.
    pub fn held_room(&self) -> impl Iterator<Item = HeldFor<'_>> {
        self.holds.earmarks().values().flat_map(|earmark| &earmark.places).map(|place| HeldFor {
            application: &self.backlog.applications()[self.backlog.ask(place.ask).application].spec.arrival,
            leaf: &self.ledger.tree().get(self.backlog.leaf_of(place.ask)).path,
            partition: &self.ledger.nodes()[place.node].partition_name,
            amount: &place.amount,
        })
    }

    /// How much more the application could be granted in a partition, as the limits and the free room stand.
    pub fn headroom(&self, application: ApplicationId, partition: &str) -> Resources {
        let found =
            self.backlog.applications().get(application).zip(self.ledger.quota().partition_id(partition));
        let headroom = found.and_then(|(application, partition)| {
            Some(LeafLimits::of(self.view(), partition, application.queue)?.headroom(&application.spec.user))
        });
        headroom.unwrap_or_default()
    }

    pub fn queues(&self) -> &QueueTree {
        self.ledger.tree()
    }

    /// What the reservations of a queue may add up to in a partition.
    pub fn bookable(&mut self, path: &str, partition: &str) -> Resources {
        self.apply_changes();
        let quota = self.ledger.quota();
        let found = quota.partition_id(partition).zip(quota.tree().id(path));
        let account = found.and_then(|(partition, queue)| quota[partition].accounts.get(&queue));
        account.map(|account| account.bookable.clone()).unwrap_or_default()
    }

    /// The size of each kind of a reservation's placeholders, and how many of it have found no room.
    pub fn unplaced(&mut self, path: &str) -> Vec<(Resources, u32)> {
        self.apply_changes();
        self.reservations.unplaced(path, &self.backlog)
    }

    /// On whose behalf an ask waits, in words.
    pub fn claimant(&self, ask: AskId) -> String {
        let path =
            self.backlog.asks().get(ask).map_or("", |_| &self.queues().get(self.backlog.leaf_of(ask)).path);
        format!("{}{}", if is_hidden(path) { "a reservation in " } else { "" }, shown_path(path))
    }

    pub fn ask_belongs_to(&self, id: AskId, application: ApplicationId) -> bool {
        self.backlog.asks().get(id).is_some_and(|ask| ask.application == application)
    }

    /// The charges that the caller has made or been granted.
    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        let kept: BTreeSet<ChargeId> = self.requeues.charges().collect();
        let is_own = move |charge: &ChargeId| {
            kept.contains(charge) || self.reservations.is_placeholder(*charge, &self.ledger)
        };
        self.ledger.charges().keys().filter(move |charge| !is_own(charge))
    }

    pub fn partition_of(&self, id: ChargeId) -> Option<&Name> {
        self.ledger.charges().get(id).map(|charge| &self.ledger.nodes()[charge.node].partition_name)
    }

    /// The room that a charge takes, with the devices of its pod's claims.
    pub fn charged(&self, id: ChargeId) -> Option<&Resources> {
        self.ledger.charges().get(id).map(|charge| &charge.request)
    }

    /// Whether the charge is exactly what [`Self::charge`] would make of these arguments.
    pub fn charge_is(
        &self,
        id: ChargeId,
        node: &str,
        request: &Resources,
        owner: Option<ChargeOwner>,
    ) -> bool {
        let due = owner.map(|owner| owner.application);
        self.ledger.charges().get(id).is_some_and(|charge| {
            let payer = charge.payer.as_ref().map(|payer| payer.application);
            let owner_is_gone = || due.is_some_and(|id| !self.backlog.applications().contains_key(id));
            *self.ledger.nodes()[charge.node].name == *node
                && self.ledger.own_request(id) == request
                && (payer == due || (payer.is_none() && owner_is_gone()))
        })
    }

    /// The nodes that exist, each with the partition to whose total it adds all that it has, if any.
    pub fn nodes(&self) -> impl Iterator<Item = (&Name, &NodeSpec, Option<&Name>)> {
        self.ledger.nodes().values().filter_map(|node| {
            let partition = (node.is_counted() && !node.is_closed()).then_some(&node.partition_name);
            Some((&node.name, node.spec.as_ref()?, partition))
        })
    }

    /// The devices of each of the pod's claims. `None` unless the charge is of a grant that has found them.
    pub fn granted_devices(&self, charge: ChargeId) -> Option<&[GrantedClaim]> {
        self.ledger.devices().granted(charge)
    }

    pub fn has_granted_devices(&self, charge: ChargeId) -> bool {
        self.granted_devices(charge).is_some_and(|claims| !claims.is_empty())
    }

    pub fn devices_wanted_by(&self, ask: AskId) -> Option<&DeviceUse> {
        self.backlog.asks().get(ask)?.spec.constraints.as_ref()?.devices.as_deref()
    }

    /// Whether the claim has devices, or a grant has chosen them.
    pub fn is_allocated(&self, claim: &str) -> bool {
        self.ledger.devices().is_allocated(claim)
    }

    /// The first of these devices that other claims' statuses leave no room for.
    pub fn device_clash(
        &self,
        claim: &str,
        picks: &[DevicePick],
        inventory: &Inventory,
    ) -> Option<DeviceClash> {
        self.ledger.devices().clash(claim, picks, inventory)
    }

    pub fn node_names(&self) -> impl Iterator<Item = &Name> {
        self.ledger.nodes().values().filter(|node| node.spec.is_some()).map(|node| &node.name)
    }

    pub fn node_is_ready(&self, name: &str) -> bool {
        self.ledger.nodes().spec_of(name).is_some_and(|spec| spec.ready)
    }

    /// How much of the resource the node has without any device class.
    pub fn own_amount(&self, node: &str, resource: &Resource) -> i64 {
        self.ledger.nodes().spec_of(node).map_or(0, |spec| spec.own_amount(resource))
    }

    pub fn node_meets(&self, name: &str, any_of: &[Term]) -> bool {
        self.ledger.nodes().spec_of(name).is_some_and(|spec| spec.meets(name, any_of))
    }

    /// Whether the request fits on the node beside the other pods that are in no queue, of which `own` is not one.
    pub fn could_leave_room_for(&self, request: &Resources, node: &str, own: Option<ChargeId>) -> bool {
        let Some(node @ Node { spec: Some(spec), .. }) = self.ledger.nodes().named(node) else { return true };
        let own = own
            .filter(|charge| node.charges.contains(charge))
            .map(|charge| &self.ledger.charges()[charge].request);
        request.fits_in(&spec.allocatable.less(&node.foreign.less(own.unwrap_or(&NOTHING))))
    }

    /// A node's partition, and what it can allocate.
    pub fn node_extent(&self, name: &str) -> Option<(&Name, &Resources)> {
        let node = self.ledger.nodes().named(name)?;
        Some((&node.partition_name, &node.spec.as_ref()?.allocatable))
    }

    /// How many nodes are ready in one partition, or in all of them.
    pub fn ready_nodes(&self, partition: Option<&str>) -> usize {
        let all = self.ledger.quota().partitions().iter();
        all.filter(|each| partition.is_none_or(|name| *each.name == *name)).map(|each| each.ready_nodes).sum()
    }

    /// Whether the partition's `max_resources` say that nodes could be added for this much more.
    pub fn can_grow_by(&self, amount: &Resources, partition: &str) -> bool {
        let partition = self.ledger.quota().partition_id(partition).map(|id| &self.ledger.quota()[id]);
        partition.is_some_and(|own| {
            own.config
                .max_resources
                .as_ref()
                .is_some_and(|most| most.exceeded_by(&own.total, amount).is_none())
        })
    }

    /// Whether the partition's nodes that pass the filter add up to this much.
    pub fn could_hold(&self, total: &Resources, filter: &NodeFilter, partition: &Name) -> bool {
        let mut left = total.clone();
        self.ledger.nodes().values().filter(|node| node.partition_name == *partition).any(|node| {
            self.spend(filter.size().steps());
            let passes = node.selected_spec().is_some_and(|spec| filter.mismatch(&node.name, spec).is_none());
            node.room_when_empty().filter(|_| passes).inspect(|room| left = left.less(room));
            left.is_zero()
        })
    }

    /// Whether some node of the partition is large enough, or one may yet be added.
    pub fn could_fit_a_node(&self, size: &Resources, partition: &str) -> bool {
        let Some(id) = self.ledger.quota().partition_id(partition) else { return false };
        let nodes = self.ledger.nodes().values().filter(|node| node.partition == id);
        self.ledger.config().is_autoscaled(partition)
            || nodes.filter_map(|node| node.room_when_empty()).any(|room| size.fits_in(&room))
    }

    pub fn namespace_names(&self) -> impl Iterator<Item = &Name> {
        self.ledger.neighbours().namespace_names()
    }

    pub fn nodes_with_attach_limits(&self) -> impl Iterator<Item = &Name> {
        self.ledger.neighbours().nodes_with_attach_limits()
    }

    /// Counts one container on `node` in the tally.
    pub fn tally(&self, tally: &mut Tally, locality: &Locality, node: &Name) {
        if let Some(mark) = locality.mark(node, self.ledger.nodes().rack_of(node)) {
            tally.adjust(&mark, true);
        }
    }

    /// What is still wanted at each place, the racks of named nodes included.
    pub fn outstanding(&self, locality: &Locality, placed: &Tally) -> Locality {
        locality.outstanding(placed, |node| self.ledger.nodes().rack_of(node))
    }
}

#[cfg(test)]
mod tests;
