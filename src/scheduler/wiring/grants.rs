//! The order in which grants are tried, and what each one changes.

use std::collections::BTreeSet;

use super::Scheduler;
use crate::scheduler::charges::Charge;
use crate::scheduler::failed_searches::NoLayout;
use crate::scheduler::holding::{
    self, Backfill, BackfillCandidate, BackfillInputs, BackfillSearch, guarantees,
};
use crate::scheduler::holds::{Hold, HoldPlan};
use crate::scheduler::ids::{AskId, ChargeId, Millis, Name, NodeId, PartitionId};
use crate::scheduler::limits;
use crate::scheduler::lines::{BlockKind, QuotaBlock, ShapeSet};
use crate::scheduler::meter::Steps;
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::pacing::{Pacing, SearchFor};
use crate::scheduler::placement::{self, Objection, Patience, Placement};
use crate::scheduler::resources::Resources;
use crate::scheduler::rounds::Rounds;
use crate::scheduler::spec::Basis;
use crate::scheduler::trial::Trial;
use crate::scheduler::turn::{Turn, next_in_leaf, next_in_line};
use crate::scheduler::view::View;

/// How often an ask that would repel a claimant looks again.
const CLAIMANT_RECHECK: Millis = 1000;
/// What it costs to lift one charge for a trial, and to put it back.
const STEPS_PER_LIFT: usize = 40;

type WayToGrant = fn(&mut Scheduler) -> Option<Vec<Grant>>;

/// One container given a node. It is already charged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub ask: AskId,
    pub node: Name,
    pub charge: ChargeId,
}

/// Grants in turn.
impl Scheduler {
    /// Grants the next container, or the next few that must go together; nothing if none can be granted. The
    /// caller pulls grants only as fast as it can make pods, so a queue that arrives late never stands
    /// behind a backlog of decisions. The engine calls [`Self::grant_within`]; this form is for tests and benchmarks.
    pub fn grant(&mut self, now: Millis) -> Vec<Grant> {
        self.pacing.begin_slice(None);
        self.next_grants(now)
    }

    /// As [`Self::grant`], but it starts no more searches after so many steps, and keeps each namespace's searches to a part
    /// of the time. `None` if it was interrupted, and should be called again soon.
    pub fn grant_within(&mut self, budget: Steps, now: Millis) -> Option<Vec<Grant>> {
        self.pacing.begin_slice(Some(self.steps().saturating_add(budget)));
        Some(self.next_grants(now)).filter(|grants| !grants.is_empty() || !self.pacing.was_interrupted())
    }

    /// Passes over these namespaces' asks in [`Self::grant_within`], since their pods cannot be made just now.
    pub fn set_paused(&mut self, namespaces: BTreeSet<Name>) {
        self.pacing.set_paused(namespaces);
    }

    fn next_grants(&mut self, now: Millis) -> Vec<Grant> {
        loop {
            let grants = self.grant_to_anyone(now).unwrap_or_default();
            match grants.first() {
                Some(&Grant { ask, .. }) if self.backlog.ask(ask).spec.is_placeholder => {
                    self.reservations.add_placeholders(ask, grants.iter().map(|grant| grant.charge));
                }
                _ => return grants,
            }
        }
    }

    fn grant_to_anyone(&mut self, now: Millis) -> Option<Vec<Grant>> {
        self.keep_freed_room(now);
        self.catch_up(now);
        let returned = self.end_requeues(now);
        self.restore_holds();
        self.end_outranked_holds();
        let ways: [WayToGrant; 6] = [
            Self::grant_earmarked_room,
            Self::grant_reserved_room,
            Self::grant_in_turn,
            // Limits that depend on other queues are looked into only when there is room to spare.
            |own| own.lines.unpark_after_endings(&own.ledger).then(|| own.grant_in_turn())?,
            Self::grant_past_holds,
            Self::grant_backfill,
        ];
        // A way that was interrupted may yet have a grant to make, so no later one is tried.
        (returned.into_iter().find_map(|gang| self.grant_with_own_room(gang, 1))).or_else(|| {
            ways.into_iter().find_map(|way| (!self.pacing.was_interrupted()).then(|| way(self))?)
        })
    }

    /// Counts the steps since `start` against the ask's namespace.
    fn charge_search(&mut self, ask: AskId, start: Steps, granted: usize) {
        self.pacing.charge(ask, self.steps() - start, granted, &self.backlog, self.changes.now());
    }

    /// Takes the ask out of line for a while if it may not make such a search now, and returns whether it has.
    fn rests_before(&mut self, aim: SearchFor, ask: AskId) -> bool {
        let until = self.pacing.rests_until(aim, ask, &self.backlog, self.changes.now());
        until.inspect(|until| self.lines.rest(ask, *until, &self.ledger, &self.backlog)).is_some()
    }

    fn grant_in_turn(&mut self) -> Option<Vec<Grant>> {
        let (count, now) = (self.partition_count(), self.changes.now());
        for set in [ShapeSet::Open, ShapeSet::OpenToBorrowers] {
            for _ in 0..count {
                let partition = self.lines.next_partition(count);
                if let Some(grants) = self.grant_in(partition, set, now) {
                    if let Some(hold) = self.holds.count_overtaking(partition, grants.len(), &self.ledger) {
                        self.move_hold(partition, hold);
                    }
                    return Some(grants);
                } else if self.pacing.was_interrupted() {
                    return None;
                }
            }
        }
        None
    }

    /// Offers each ask its turn until one is granted. Each that is not is put to sleep, so this ends.
    fn grant_in(&mut self, partition: PartitionId, set: ShapeSet, now: Millis) -> Option<Vec<Grant>> {
        loop {
            self.apply_changes();
            let turn = next_in_line(&mut self.lines, &self.ledger, &self.backlog, partition, set)?;
            let sooner = (set == ShapeSet::Open)
                .then(|| guarantees::owed_sooner(self.view(), &self.holds, partition, turn));
            let turn = sooner.flatten().unwrap_or(turn);
            let grants = if self.rests_before(SearchFor::Node, turn.ask) {
                None
            } else if self.backlog.ask(turn.ask).is_gang() {
                self.gang_takes_turn(partition, set, turn)
            } else {
                self.ask_takes_turn(partition, set, turn, now).map(|grant| vec![grant])
            };
            if grants.is_some() || self.pacing.interrupts(self.steps()) {
                return grants;
            }
        }
    }

    fn ask_takes_turn(
        &mut self,
        partition: PartitionId,
        set: ShapeSet,
        turn: Turn,
        now: Millis,
    ) -> Option<Grant> {
        let (Turn { ask, shape }, start) = (turn, self.steps());
        let placement = placement::place(self.view(), ask, shape, Patience::ForLocality { now });
        self.charge_search(ask, start, matches!(placement, Placement::On { .. }).into());
        if matches!(placement, Placement::Declined(_)) {
            self.lines.watch_neighbours(ask, &self.ledger, &self.backlog);
        }
        match placement {
            Placement::On { node, .. }
                if self.gives_way_to_claimants(&[(ask, node)]) || self.gives_way(partition, turn) => {}
            Placement::On { node, is_preferred } => {
                self.holds.use_one(ask, node, &mut self.ledger, &mut self.changes);
                let grant = self.commit(ask, node, is_preferred);
                self.lines.room_taken(node, &self.ledger, &self.backlog);
                return Some(grant);
            }
            Placement::Declined(Objection::LocalityWait(until)) => {
                self.backlog.start_locality_wait(ask, now);
                self.lines.wake_at(ask, until);
                self.lines.defer(ask, shape, &self.ledger, &self.backlog);
            }
            Placement::Declined(Objection::Neighbours) => {
                self.lines.defer(ask, shape, &self.ledger, &self.backlog)
            }
            // Only an ask with a shape of its own has any other objection.
            Placement::Full | Placement::Declined(_) => self.lines.of_mut(partition).close(set, shape),
        }
        None
    }

    fn gang_takes_turn(&mut self, partition: PartitionId, set: ShapeSet, turn: Turn) -> Option<Vec<Grant>> {
        if self.gives_way(partition, turn) {
            return None;
        }
        let grants = self.grant_with_own_room(turn.ask, 1);
        if grants.is_none() {
            self.backlog.mark_failed(turn.ask);
            self.close_whole_grant(set, turn);
        }
        grants
    }

    /// Takes the ask's shape out of the set, with those of the rest of its gang, which would fare no better.
    fn close_whole_grant(&mut self, set: ShapeSet, turn: Turn) {
        let fellows = self.backlog.members(turn.ask).iter().filter(|member| member.ask != turn.ask);
        for shape in fellows.map(|member| self.backlog.home_shape(member.ask)).chain([turn.shape]) {
            self.lines.of_mut(self.backlog.shapes()[shape].partition).close(set, shape);
        }
    }

    /// Grants the ask's gang or else up to `most` of its containers, whoever is ahead of it.
    fn grant_now(&mut self, ask: AskId, most: usize) -> Option<Vec<Grant>> {
        if !self.backlog.ask(ask).is_gang() {
            let grants: Vec<Grant> = (0..most).map_while(|_| self.grant_one_now(ask)).collect();
            return Some(grants).filter(|grants| !grants.is_empty());
        }
        let start = self.steps();
        let places = limits::allow(self.view(), ask)
            .then(|| placement::try_gang(&mut self.ledger, &self.backlog, &self.lines, ask).ok())?;
        self.charge_search(ask, start, places.as_ref().map_or(0, Vec::len));
        Some(self.commit_gang(ask, places?))
    }

    /// Grants a gang the room that is free or `earmarked` for it, unless the same search has just failed.
    fn grant_gang(&mut self, ask: AskId, earmarked: &[HeldRoom]) -> Option<Vec<Grant>> {
        let is_known_to_fail = self.failed_searches.of(ask, &self.backlog).is_some();
        if (is_known_to_fail && earmarked.is_empty()) || !limits::allow(self.view(), ask) {
            self.charge_search(ask, self.steps(), 0);
            return None;
        }
        let start = self.steps();
        let found = if is_known_to_fail { None } else { self.search_for_gang(ask) };
        let Self { ledger, backlog, lines, .. } = self;
        let places = found.or_else(|| placement::follow_earmark(ledger, backlog, lines, ask, earmarked));
        self.charge_search(ask, start, places.as_ref().map_or(0, Vec::len));
        let places = places.filter(|places| !self.gives_way_to_claimants(places))?;
        Some(self.commit_gang(ask, places))
    }

    fn search_for_gang(&mut self, ask: AskId) -> Option<Vec<(AskId, NodeId)>> {
        let found = placement::try_gang(&mut self.ledger, &self.backlog, &self.lines, ask);
        if let Err(why) = found {
            self.failed_searches.note(ask, why, &self.backlog);
            for member in self.backlog.members(ask) {
                self.lines.watch_neighbours(member.ask, &self.ledger, &self.backlog);
            }
        }
        found.ok()
    }

    fn commit_gang(&mut self, ask: AskId, places: Vec<(AskId, NodeId)>) -> Vec<Grant> {
        self.sites_changed(self.backlog.ask(ask).application);
        for member in self.backlog.members(ask).to_vec() {
            self.set_together(member.ask, 0);
            self.announce_pods_of(member.ask);
        }
        places.into_iter().map(|(member, node)| self.charge_for(member, node, true)).collect()
    }

    /// Has an ask rest if its container would keep a claimant from its room. The replacement of a
    /// victim could otherwise be back before its fellows had gone.
    fn gives_way_to_claimants(&mut self, places: &[(AskId, NodeId)]) -> bool {
        let found = places
            .iter()
            .find(|(ask, node)| holding::would_repel_a_claimant(self.view(), &self.holds, *ask, *node));
        let mut roles = places.chunk_by(|one, other| one.0 == other.0).map(|role| &role[0]);
        let found = found.or_else(|| {
            roles.find(|(ask, _)| holding::would_repel_one_that_is_owed(self.view(), &self.holds, *ask))
        });
        found
            .inspect(|(ask, _)| {
                self.lines.rest(*ask, self.changes.now() + CLAIMANT_RECHECK, &self.ledger, &self.backlog)
            })
            .is_some()
    }

    fn grant_one_now(&mut self, ask: AskId) -> Option<Grant> {
        let node = self.place_if_allowed(ask)?;
        Some(self.commit(ask, node, true))
    }

    fn place_if_allowed(&self, ask: AskId) -> Option<NodeId> {
        (self.backlog.ask(ask).wanted > 0 && limits::allow(self.view(), ask))
            .then(|| placement::place_at_once(self.view(), ask))?
    }

    fn commit(&mut self, id: AskId, node: NodeId, is_preferred: bool) -> Grant {
        self.sites_changed(self.backlog.ask(id).application);
        self.announce_pods_of(id);
        self.charge_for(id, node, is_preferred)
    }

    /// Wakes the asks to which the coming of this one's pods matters.
    fn announce_pods_of(&mut self, id: AskId) {
        if let Some(pod) = &self.backlog.ask(id).spec.constraints {
            self.lines.neighbour_changed(pod, &self.ledger, &self.backlog, &mut self.changes);
        }
    }

    /// Makes a grant real. Every grant ends here.
    fn charge_for(&mut self, id: AskId, node: NodeId, is_preferred: bool) -> Grant {
        if let Some(mark) = self.backlog.ask(id).mark_on(&self.ledger.nodes()[node]) {
            self.ledger.adjust_tally(id, &mark, true);
        }
        let started = Some(self.changes.now());
        let charge = self.add_charge(Charge { started, ..self.backlog.charge_for(id, node) });
        self.rounds.forget(id);
        self.holds.forget_setbacks(id);

        if is_preferred {
            self.backlog.end_locality_wait(id);
        }
        self.cycles.note_grant(self.backlog.ask(id).application);
        self.set_wanted(id, self.backlog.ask(id).wanted - 1);
        self.backlog.set_expected(id, self.backlog.ask(id).expected.saturating_sub(1));
        // A count that this grant used up may have been all that the ask was waiting for elsewhere.
        self.wake(id);
        Grant { ask: id, node: self.ledger.nodes()[node].name.clone(), charge }
    }

    fn partition_count(&self) -> usize {
        self.ledger.quota().partitions().len()
    }
}

/// Held room.
impl Scheduler {
    /// Whether the ask whose turn it is must look again, since room has just been held for one ahead of it.
    fn gives_way(&mut self, partition: PartitionId, Turn { ask, shape }: Turn) -> bool {
        let may_overtake =
            self.lines.of(partition).has_closed_hold_candidate() || self.backlog.shapes()[shape].is_borrowing;
        let is_behind_holder =
            self.holds.holder(partition).is_some_and(|holder| holder != self.backlog.leader(ask));
        if (is_behind_holder && placement::fits_in_total(self.view(), ask) && self.refresh_hold(partition))
            || (may_overtake && self.hold_ahead_of(partition, ask))
        {
            return true;
        }
        let Some((queue, need)) = holding::maximum_kept_from(self.view(), &self.holds, partition, ask) else {
            return false;
        };
        if let Some(stale) = holding::stale_holder_of_maximum(self.view(), partition, queue) {
            self.lines.of_mut(partition).unblock_holder(self.ledger.quota(), queue, stale);
            return true;
        }
        let block = QuotaBlock { shape, ask, need, kind: BlockKind::BehindHolder };
        self.lines.of_mut(partition).block(self.ledger.quota(), queue, block);
        true
    }

    /// Starts a hold for the first in line that the ask was about to overtake. Returns whether the ask must look again.
    fn hold_ahead_of(&mut self, partition: PartitionId, ask: AskId) -> bool {
        while let Some(first) = holding::about_to_be_overtaken(
            &mut self.lines,
            &self.ledger,
            &self.backlog,
            &self.holds,
            partition,
            ask,
        ) {
            if !self.rests_before(SearchFor::Hold, first.ask) {
                if self.start_hold(partition, Hold::new(self.backlog.leader(first.ask))) {
                    return true;
                }
                self.close_whole_grant(ShapeSet::MayHold, first);
            }
            if self.pacing.interrupts(self.steps()) {
                return true;
            }
        }
        false
    }

    /// Starts a hold for the first in line, if it has yet to start and limits say when it will.
    pub(super) fn hold_if_bound(&mut self, partition: PartitionId) {
        while self.holds.holder(partition).is_none()
            && let Some(first) =
                next_in_line(&mut self.lines, &self.ledger, &self.backlog, partition, ShapeSet::MayHold)
            && holding::may_be_told_a_bound(self.view(), &self.failed_searches, first.ask)
            && !self.rests_before(SearchFor::Hold, first.ask)
        {
            let (hold, now) = (Hold::new(self.backlog.leader(first.ask)), self.changes.now());
            match self.plan_hold(&hold) {
                Ok(plan) if plan.moment.basis == Basis::Limit && plan.moment.at > now => {
                    self.holds.start_hold(partition, hold, plan, &mut self.ledger, &mut self.changes);
                }
                Ok(_) => return,
                Err(_) => self.close_whole_grant(ShapeSet::MayHold, first),
            }
        }
    }

    /// Holds room again for those that an earlier leader told a bound, before anyone else can take it.
    fn restore_holds(&mut self) {
        while let Some(ask) = self.holds.next_to_restore(&self.backlog) {
            let (partition, leader) = (self.backlog.home(ask), self.backlog.leader(ask));
            if self.holds.holder(partition).is_none() && self.start_hold(partition, Hold::new(leader)) {
                self.holds.check_again(leader);
            }
        }
    }

    /// Plans the partition's hold again if that is due. Returns whether the held room has changed.
    pub(super) fn refresh_hold(&mut self, partition: PartitionId) -> bool {
        let (start, Self { ledger, backlog, lines, pacing, holds, changes, .. }) = (self.steps(), &mut *self);
        let now = changes.now();
        let is_due = |hold: &&Hold| {
            hold.is_stale(ledger, now)
                && pacing.rests_until(SearchFor::Hold, hold.ask, backlog, now).is_none()
        };
        let Some(hold) = holds.hold(partition).filter(is_due) else { return false };
        let (ask, plan) = (hold.ask, holding::replan_hold(ledger, backlog, lines, holds, hold, now));
        self.charge_search(ask, start, 0);
        match plan {
            Ok(plan) => self.holds.replan(partition, plan, &mut self.ledger, &mut self.changes),
            Err(_) => {
                self.move_hold(partition, Hold::new(ask));
                true
            }
        }
    }

    fn plan_hold(&mut self, hold: &Hold) -> Result<HoldPlan, NoLayout> {
        let start = self.steps();
        let plan = holding::plan_hold(self.view(), &self.holds, hold, self.changes.now());
        self.charge_search(hold.ask, start, 0);
        plan
    }

    fn start_hold(&mut self, partition: PartitionId, hold: Hold) -> bool {
        let ask = hold.ask;
        if self.failed_searches.is_too_hard_to_hold(ask, &self.backlog) {
            return false;
        }
        match self.plan_hold(&hold) {
            Ok(plan) => self.holds.start_hold(partition, hold, plan, &mut self.ledger, &mut self.changes),
            Err(NoLayout::GaveUp) => self.failed_searches.note_too_hard_to_hold(ask, &self.backlog),
            Err(NoLayout::NoRoom) => {}
        }
        // The hold's search may have found what the grant's gave up on, in room that is free already.
        if self.failed_searches.of(ask, &self.backlog) == Some(NoLayout::GaveUp) {
            self.holds.check_again(ask);
        }
        self.holds.holder(partition) == Some(ask)
    }

    /// Moves a hold to nodes that its history allows or, failing that, to any.
    fn move_hold(&mut self, partition: PartitionId, hold: Hold) {
        let ask = hold.ask;
        self.holds.cancel(ask, &mut self.ledger, &mut self.changes);
        if !self.start_hold(partition, hold) {
            self.start_hold(partition, Hold::new(ask));
        }
    }

    fn end_outranked_holds(&mut self) {
        self.holds.expire_firmness(&mut self.changes);
        for partition in 0..self.partition_count() {
            let Some(holder) = self.holds.holder(partition) else { continue };
            let Self { ledger, backlog, lines, .. } = self;
            let firsts = [
                next_in_line(lines, ledger, backlog, partition, ShapeSet::MayHold),
                next_in_leaf(lines, ledger, backlog, partition, backlog.leaf_of(holder), ShapeSet::MayHold),
            ];
            let now = self.changes.now();
            let outranks =
                |first: &&Turn| holding::must_yield(self.view(), &self.holds, holder, first.ask, now);
            if let Some(first) = firsts.iter().flatten().find(outranks) {
                if self.backlog.leaf_of(first.ask) != self.backlog.leaf_of(holder) {
                    self.holds.note_setback(holder, now);
                }
                self.holds.cancel(holder, &mut self.ledger, &mut self.changes);
            }
        }
    }

    /// Grants, out of turn, to an ask whose earmarked room may have come free.
    fn grant_earmarked_room(&mut self) -> Option<Vec<Grant>> {
        loop {
            let ask = self.holds.next_to_check()?;
            if self.rests_before(SearchFor::Node, ask) {
                continue;
            }
            // What could be taken whole starts only once the guarantees have had their pick of its room.
            let is_filled = |place: &HeldRoom| !self.ledger.nodes()[place.node].available().is_overdrawn();
            if !self.holds.awaits_preemption(ask)
                && guarantees::is_at_risk(self.view(), ask)
                && self.holds.places_of(ask).iter().all(is_filled)
                && let Some(grants) = self.grant_past_holds()
            {
                self.holds.check_again(ask);
                return Some(grants);
            }
            if let Some(grants) = self.grant_with_own_room(ask, self.holds.places_of(ask).len()) {
                return Some(grants);
            } else if self.pacing.interrupts(self.steps()) {
                return None;
            }
        }
    }

    /// [`Self::grant_now`], with the room that is earmarked for the ask open to it.
    fn grant_with_own_room(&mut self, ask: AskId, most: usize) -> Option<Vec<Grant>> {
        let leader = self.backlog.leader(ask);
        let earmark = self.holds.suspend(leader, &mut self.ledger, &mut self.changes);
        let grants = match self.backlog.ask(ask).is_gang() {
            true => self.grant_gang(ask, earmark.as_ref().map_or(&[], |earmark| &earmark.places)),
            false => self.grant_now(ask, most),
        };
        if let Some(earmark) = earmark {
            let nodes: Vec<NodeId> =
                grants.iter().flatten().map(|grant| self.ledger.charges()[grant.charge].node).collect();
            self.holds.resume(leader, earmark, &nodes, &mut self.ledger, &self.backlog, &mut self.changes);
        }
        grants
    }

    /// Grants held room to a queue that is below its guarantee. This follows every grant in turn, so that other room goes first.
    fn grant_past_holds(&mut self) -> Option<Vec<Grant>> {
        if !self.holds.may_be_owed(self.version()) {
            return None;
        }
        let grants = (0..self.partition_count()).find_map(|partition| {
            let candidates = guarantees::candidates(self.view(), &self.holds, partition);
            candidates.into_iter().find_map(|ask| self.overtake_holders(partition, ask))
        });
        if grants.is_none() {
            self.holds.note_nothing_owed(self.version());
        }
        grants
    }

    fn overtake_holders(&mut self, partition: PartitionId, ask: AskId) -> Option<Vec<Grant>> {
        if self.rests_before(SearchFor::Node, ask)
            || !guarantees::may_overtake(self.view(), &self.holds, partition, ask)
        {
            return None;
        }
        if self.lines.of(partition).any_is_behind_a_holder()
            && let Some(grants) = self.grant_now(ask, 1)
        {
            return Some(grants);
        }
        let holder = self.holds.holder(partition)?;
        if self.holds.is_firm(holder) || !guarantees::comes_before_holder(self.view(), partition, ask, holder)
        {
            return None;
        }
        let mut trial = Trial::default();
        trial.free_held(&mut self.ledger, self.holds.places_of(holder));
        let grants = self.grant_now(ask, 1);
        trial.roll_back(&mut self.ledger);
        let grants = grants?;
        if let Some(mut hold) = self.holds.take_hold(partition) {
            grants.iter().for_each(|grant| hold.cede(&grant.node, self.backlog.charged(grant.ask)));
            let hold = if self.becomes_firm(holder) { Hold::new(holder) } else { hold };
            self.move_hold(partition, hold);
        }
        Some(grants)
    }

    /// Notes that the holder has ceded room, and returns whether its hold is firm from now on.
    fn becomes_firm(&mut self, holder: AskId) -> bool {
        let (now, Self { ledger, backlog, lines, holds, .. }) = (self.changes.now(), self);
        let due = holds.note_setback(holder, now);
        let until = due.filter(|until| {
            holding::is_worth_making_firm(ledger, backlog, lines, holds, holder, now..*until)
        });
        until.inspect(|until| holds.make_firm(holder, now, *until)).is_some()
    }
}

/// Backfill.
impl Scheduler {
    /// Grants held room to work that does not delay its holder. This comes last, so that other room goes first.
    fn grant_backfill(&mut self) -> Option<Vec<Grant>> {
        let now = self.changes.now();
        let partitions: Vec<PartitionId> =
            (0..self.partition_count()).filter(|id| self.has_holder(*id)).collect();
        if !partitions.is_empty() && !self.backfill_timer.is_due(self.version(), now) {
            return None;
        }
        let mut retry_at: Option<Millis> = None;
        for partition in partitions {
            let candidates = self.backfill_candidates(partition);
            let Some(first) = candidates.first() else { continue };
            if self.refresh_hold(partition) || self.hold_ahead_of(partition, first.ask) {
                return self.grant_to_anyone(now);
            }
            let (mut search, rounds, pacing) = self.backfill_search(partition);
            let found = search.first(&candidates, rounds, pacing);
            retry_at = search.finish().into_iter().chain(retry_at).min();
            if let Some(found) = found {
                return Some(self.commit_backfill(partition, found));
            }
        }
        self.backfill_timer.note_nothing_found(self.version(), retry_at);
        None
    }

    fn has_holder(&self, partition: PartitionId) -> bool {
        self.holds.holder(partition).is_some() || self.lines.of(partition).any_is_behind_a_holder()
    }

    pub(super) fn backfill_candidates(&self, partition: PartitionId) -> Vec<BackfillCandidate> {
        let candidates = || holding::candidates(self.view(), &self.holds, partition, self.changes.now());
        self.has_holder(partition).then(candidates).unwrap_or_default()
    }

    pub(super) fn backfill_search(
        &mut self,
        partition: PartitionId,
    ) -> (BackfillSearch<'_>, &mut Rounds, &mut Pacing) {
        let Self {
            ledger,
            backlog,
            lines,
            holds,
            rounds,
            pacing,
            failed_searches,
            reservations,
            changes,
            ..
        } = self;
        let inputs = BackfillInputs {
            backlog,
            lines,
            holds,
            failed: failed_searches,
            slots: reservations.upcoming(),
            partition,
            now: changes.now(),
        };
        (BackfillSearch::new(ledger, inputs), rounds, pacing)
    }

    fn commit_backfill(
        &mut self,
        partition: PartitionId,
        Backfill { ask, places, held }: Backfill,
    ) -> Vec<Grant> {
        if let Some((places, hold)) = held.zip(self.holds.hold(partition)) {
            let plan = HoldPlan { places, moment: hold.moment() };
            self.holds.replan(partition, plan, &mut self.ledger, &mut self.changes);
        }
        match places[..] {
            [(_, node)] if !self.backlog.ask(ask).is_gang() => vec![self.commit(ask, node, true)],
            _ => self.commit_gang(ask, places),
        }
    }
}

/// Requeues.
impl Scheduler {
    fn keep_freed_room(&mut self, now: Millis) {
        for freed in self.requeues.take_freed() {
            if let Some((ask, charge)) =
                self.requeues.charge_for(freed, &self.ledger, &self.backlog, &self.holds, now)
            {
                let charge = self.add_charge(charge);
                self.requeues.keep(ask, charge, now);
            }
        }
    }

    /// Frees the room of each requeue that has ended. Returns the gangs that are back in line, to have the first pick of it.
    fn end_requeues(&mut self, now: Millis) -> Vec<AskId> {
        let yielding = self.requeues.asks().filter(|ask| guarantees::borrows_what_is_owed(self.view(), *ask));
        yielding.collect::<Vec<AskId>>().into_iter().for_each(|ask| self.release_kept_room(ask));
        let mut gangs: Vec<AskId> = Vec::new();
        while let Some(ask) = self.requeues.first_ended(&self.ledger, &self.backlog, &self.holds, now) {
            self.release_kept_room(ask);
            gangs.push(ask);
        }
        self.apply_changes();
        gangs.retain(|ask| self.backlog.ask(*ask).wanted > 0 && self.backlog.ask(*ask).is_gang());
        gangs
    }

    pub(super) fn release_kept_room(&mut self, ask: AskId) {
        let kept = self.requeues.forget(ask);
        self.release_all(kept);
    }
}

/// Reserved room.
impl Scheduler {
    /// Grants the ask's next container out of turn, in place of a charge that has kept room for it. If the ask does
    /// not fit even so, the charge stays.
    pub fn grant_in_place_of(&mut self, ask: AskId, charge: ChargeId, now: Millis) -> Option<Grant> {
        self.catch_up(now);
        let node = self.place_without(ask, &[charge])?;
        self.release(charge);
        self.holds.use_one(ask, node, &mut self.ledger, &mut self.changes);
        Some(self.commit(ask, node, true))
    }

    /// Grants one container, out of turn, in the room of charges of any sizes, and takes its size out of them.
    /// `None` if it does not fit, or they hold nothing that it needs.
    pub fn grant_out_of(&mut self, ask: AskId, charges: &mut Vec<ChargeId>, now: Millis) -> Option<Grant> {
        self.catch_up(now);
        let mut need = self.backlog.charged(ask).clone();
        let covers = |need: &Resources, charge: &Charge| need.less(&charge.request) != *need;
        charges.iter().find(|id| covers(&need, &self.ledger.charges()[**id]))?;
        let node = self.place_without(ask, charges)?;
        charges.sort_by_key(|id| self.ledger.charges()[*id].node != node);
        for id in std::mem::take(charges) {
            let charge = &self.ledger.charges()[id];
            if !covers(&need, charge) {
                charges.push(id);
                continue;
            }
            let left = Charge::new(charge.node, charge.request.less(&need), charge.payer.clone(), None);
            need = need.less(&charge.request);
            self.release(id);
            if !left.request.is_zero() && self.ledger.config().minimum.fits_in(&left.request) {
                charges.push(self.add_charge(left));
            }
        }
        self.holds.use_one(ask, node, &mut self.ledger, &mut self.changes);
        Some(self.commit(ask, node, true))
    }

    /// Where the ask's next container would go if these charges were gone.
    fn place_without(&mut self, ask: AskId, charges: &[ChargeId]) -> Option<NodeId> {
        self.spend(STEPS_PER_LIFT * charges.len());
        let nodes = charges
            .iter()
            .map(|charge| Some(self.ledger.charges().get(*charge)?.node))
            .collect::<Option<BTreeSet<NodeId>>>()?;
        // A hold on these nodes waits for the very room that is changing hands.
        let holder = self.holds.holder(self.ledger.nodes()[*nodes.first()?].partition);
        let held = holder
            .into_iter()
            .flat_map(|holder| self.holds.places_of(holder))
            .filter(|place| nodes.contains(&place.node));
        let mut trial = Trial::default();
        trial.free_held(&mut self.ledger, &held.cloned().collect::<Vec<HeldRoom>>());
        charges.iter().for_each(|charge| trial.lift(&mut self.ledger, *charge));
        let place = self.place_if_allowed(ask);
        trial.roll_back(&mut self.ledger);
        place
    }

    /// Grants, out of turn, to a reservation: its placeholders' room first, and then free room.
    fn grant_reserved_room(&mut self) -> Option<Vec<Grant>> {
        if self.reservations.is_empty() {
            return None;
        }
        let with_placeholders = self.reservations.with_granted_placeholders();
        with_placeholders.iter().find_map(|path| self.replace_placeholders(path)).or_else(|| {
            self.reservations.asks_to_serve(self.view()).into_iter().find_map(|ask| {
                let is_open = self.lines.of(self.backlog.home(ask)).is_open(self.backlog.home_shape(ask));
                is_open.then(|| self.grant_with_own_room(ask, 1))?
            })
        })
    }

    /// Grants a real ask the room that its reservation's placeholders hold, if that is enough for it.
    fn replace_placeholders(&mut self, path: &str) -> Option<Vec<Grant>> {
        let view = View { ledger: &self.ledger, backlog: &self.backlog, lines: &self.lines };
        let swap = self.reservations.next_swap(path, view)?;
        let mut trial = Trial::default();
        for charge in swap.placeholders {
            trial.lift(&mut self.ledger, charge);
        }
        let grants = swap.waiting.into_iter().find_map(|ask| {
            let is_covered = self.reservations.covers_next_grant(&self.ledger, &self.backlog, ask)?;
            // An earlier search did not have the placeholders' room.
            self.failed_searches.forget(self.backlog.leader(ask));
            is_covered.then(|| self.grant_with_own_room(ask, 1))?
        });
        trial.roll_back(&mut self.ledger);
        grants.inspect(|_| self.make_way(path))
    }
}
