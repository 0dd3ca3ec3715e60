//! Held room. An *earmark* keeps room on particular nodes for one ask, as it frees, and no other grant may
//! take it. A *hold* makes one for an ask that would starve, and a plan of preemption one for each claimant.
//!
//! This keeps the earmarks, and has the ledger count their room as held. `holding` and `preemption` decide who gets one.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::scheduler::backlog::Backlog;
use crate::scheduler::changes::{Change, Changes};
use crate::scheduler::ids::{AskId, Millis, Name, NodeId, PartitionId, QueueId};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::nodes::HeldRoom;
use crate::scheduler::resources::{NOTHING, Resource, Resources};
use crate::scheduler::setbacks::Setbacks;
use crate::scheduler::spec::{Arrival, Basis, Moment};

/// Planning a hold reads every charge. So it is planned again at once only when one in this many has changed, and else
/// after a pause.
const STALE_ONE_IN: usize = 256;
const STALE_AFTER: Millis = 1000;
/// How long a guess stands although nothing has changed.
const GUESS_KEPT: Millis = 60_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Earmark {
    /// One place for each container.
    pub places: Vec<HeldRoom>,
    pub is_for_preemption: bool,
    /// Earmarks are granted in this order, which is their plan's, since one grant can bring a user to the limit.
    pub order: usize,
}

/// One place of an earmark, as it is reported.
pub struct HeldFor<'a> {
    pub application: &'a Arrival,
    pub leaf: &'a Name,
    pub partition: &'a Name,
    pub amount: &'a Resources,
}

/// Where a hold is to keep room, and when that is expected to be free.
#[derive(Debug)]
pub struct HoldPlan {
    pub places: Vec<HeldRoom>,
    pub moment: Moment,
}

/// A partition's hold, with the history that says where it should not look next.
#[derive(Debug)]
pub struct Hold {
    pub ask: AskId,
    moment: Moment,
    planned_at: Millis,
    /// How many charges have ended, or had their limits changed, since then.
    changed: usize,
    /// How many grants have gone to others since something last ended on a held node.
    overtaken: usize,
    /// The nodes that were held in vain.
    tried: Vec<NodeId>,
    /// The held room that has gone to queues below their guarantee, by node. They would take it again.
    ceded: FxHashMap<Name, Resources>,
}

impl Hold {
    pub fn new(ask: AskId) -> Self {
        let moment = Moment { at: 0, basis: Basis::Unknown };
        Self {
            ask,
            moment,
            planned_at: 0,
            changed: 0,
            overtaken: 0,
            tried: Vec::new(),
            ceded: FxHashMap::default(),
        }
    }

    /// When the holder is expected to start.
    pub fn moment(&self) -> Moment {
        self.moment
    }

    /// Whether the holder is sure to start by its moment.
    pub fn is_bound(&self) -> bool {
        self.moment.basis == Basis::Limit
    }

    /// Whether the holder has been told a bound that a container of the ask could outlast, if it started now.
    pub fn would_be_late_for(&self, ask: AskId, backlog: &Backlog, now: Millis) -> bool {
        self.is_bound()
            && backlog.has_bound(self.ask)
            && !backlog.ask(ask).timing.ends_by(self.moment.at, now)
    }

    /// Whether the hold should be planned again before anything is decided by it.
    pub fn is_stale(&self, ledger: &Ledger, now: Millis) -> bool {
        let age = now.abs_diff(self.planned_at);
        self.changed > ledger.charges().len() / STALE_ONE_IN
            || (age >= STALE_AFTER && (self.changed > 0 || self.moment.at <= now))
            || (age >= GUESS_KEPT && !self.is_bound())
    }

    fn note_plan(&mut self, moment: Moment, now: Millis) {
        (self.moment, self.planned_at, self.changed) = (moment, now, 0);
    }

    pub fn has_tried(&self, node: NodeId) -> bool {
        self.tried.contains(&node)
    }

    pub fn ceded_on(&self, node: &Name) -> &Resources {
        self.ceded.get(node).unwrap_or(&NOTHING)
    }

    pub fn cede(&mut self, node: &Name, amount: &Resources) {
        *self.ceded.entry(node.clone()).or_default() += amount;
    }
}

#[derive(Debug, Default)]
pub struct Holds {
    /// A gang's earmark is under its leader.
    earmarks: BTreeMap<AskId, Earmark>,
    /// A partition has one hold at a time, so little stands idle and two cannot block each other.
    holds: BTreeMap<PartitionId, Hold>,
    /// What the earmarks for preemption will take of each queue's maximum.
    promised: FxHashMap<(PartitionId, QueueId), Resources>,
    /// The asks whose earmarks may have filled, each under its order.
    to_check: BTreeSet<(usize, AskId)>,
    /// The asks that have come with a bound, which an earlier leader held room for.
    to_restore: Vec<AskId>,
    /// By ask, since a hold can end and start again.
    setbacks: Setbacks,
    /// The version at which no held room was last found to be owed to another queue.
    nothing_owed_at: u64,
}

impl Holds {
    pub fn earmarks(&self) -> &BTreeMap<AskId, Earmark> {
        &self.earmarks
    }

    pub fn places_of(&self, ask: AskId) -> &[HeldRoom] {
        self.earmarks.get(&ask).map_or(&[], |earmark| &earmark.places)
    }

    pub fn awaits_preemption(&self, leader: AskId) -> bool {
        self.earmarks.get(&leader).is_some_and(|earmark| earmark.is_for_preemption)
    }

    /// Whether room on the node is earmarked for an ask that preempts.
    pub fn is_preempted_for(&self, node: NodeId) -> bool {
        let mut for_preemption = self.earmarks.values().filter(|earmark| earmark.is_for_preemption);
        for_preemption.any(|earmark| earmark.places.iter().any(|place| place.node == node))
    }

    /// The ask that has the partition's hold.
    pub fn holder(&self, partition: PartitionId) -> Option<AskId> {
        self.holds.get(&partition).map(|hold| hold.ask)
    }

    pub fn hold(&self, partition: PartitionId) -> Option<&Hold> {
        self.holds.get(&partition)
    }

    /// Whether the ask's hold cedes nothing to guarantees.
    pub fn is_firm(&self, holder: AskId) -> bool {
        self.setbacks.is_firm(holder)
    }

    pub fn setbacks(&self) -> &Setbacks {
        &self.setbacks
    }

    /// The holder has ceded room. Returns until when its hold may now be firm, if it may.
    pub fn note_setback(&mut self, holder: AskId, now: Millis) -> Option<Millis> {
        self.setbacks.note(holder, now)
    }

    pub fn make_firm(&mut self, holder: AskId, now: Millis, until: Millis) {
        self.setbacks.make_firm(holder, now, until);
    }

    pub fn expire_firmness(&mut self, changes: &mut Changes) {
        if self.setbacks.expire(changes.now()) {
            changes.bump_version();
        }
    }

    /// The ask has been granted, or is gone.
    pub fn forget_setbacks(&mut self, ask: AskId) {
        self.setbacks.forget(ask);
    }

    /// Whether held room could be owed to a guarantee, for all that the last search found.
    pub fn may_be_owed(&self, version: u64) -> bool {
        self.nothing_owed_at != version
    }

    pub fn note_nothing_owed(&mut self, version: u64) {
        self.nothing_owed_at = version;
    }

    pub fn promised(&self) -> &FxHashMap<(PartitionId, QueueId), Resources> {
        &self.promised
    }

    pub fn start_hold(
        &mut self,
        partition: PartitionId,
        mut hold: Hold,
        HoldPlan { places, moment }: HoldPlan,
        ledger: &mut Ledger,
        changes: &mut Changes,
    ) {
        hold.note_plan(moment, changes.now());
        self.insert(
            hold.ask,
            Earmark { places, is_for_preemption: false, order: usize::MAX },
            ledger,
            changes,
        );
        self.holds.insert(partition, hold);
        changes.bump_version();
    }

    /// Gives the partition's hold another plan. Returns whether its places have changed.
    pub fn replan(
        &mut self,
        partition: PartitionId,
        HoldPlan { places, moment }: HoldPlan,
        ledger: &mut Ledger,
        changes: &mut Changes,
    ) -> bool {
        let Some(hold) = self.holds.get_mut(&partition) else { return false };
        hold.note_plan(moment, changes.now());
        let ask = hold.ask;
        let Some(earmark) = self.earmarks.get_mut(&ask) else { return false };
        let sorted = |places: &[HeldRoom]| {
            let mut keys: Vec<(NodeId, AskId)> = places.iter().map(|place| (place.node, place.ask)).collect();
            keys.sort_unstable();
            keys
        };
        let (before, after) = (sorted(&earmark.places), sorted(&places));
        if before == after {
            return false;
        }
        earmark.places.iter().for_each(|place| ledger.set_held(place, false));
        places.iter().for_each(|place| ledger.set_held(place, true));
        earmark.places = places;
        for (node, _) in
            before.into_iter().filter(|(node, _)| !ledger.nodes()[*node].available().is_overdrawn())
        {
            changes.push(Change::RoomFreed(node));
        }
        changes.bump_version();
        self.check_again(ask);
        true
    }

    /// Notes that a charge in the partition has ended, or is now expected to end at another time.
    pub fn note_change(&mut self, partition: PartitionId) {
        if let Some(hold) = self.holds.get_mut(&partition) {
            hold.changed += 1;
        }
    }

    /// Notes that any number of charges may now be expected to end at another time.
    pub fn note_new_expectation(&mut self) {
        self.holds.values_mut().for_each(|hold| hold.changed += 1);
    }

    /// Takes the partition's hold in order to move it. Its earmark stays until it is cancelled.
    pub fn take_hold(&mut self, partition: PartitionId) -> Option<Hold> {
        self.holds.remove(&partition)
    }

    /// Notes that a pod has ended on a node of the partition where room is held.
    pub fn note_progress(&mut self, partition: PartitionId) {
        if let Some(hold) = self.holds.get_mut(&partition) {
            hold.overtaken = 0;
        }
    }

    /// Counts grants to others. If the whole partition has turned over while nothing ended on the held
    /// nodes, and nothing is known of what runs there, that is long-lived. This then returns a hold that is to look elsewhere.
    pub fn count_overtaking(
        &mut self,
        partition: PartitionId,
        grants: usize,
        ledger: &Ledger,
    ) -> Option<Hold> {
        let hold = self.holds.get_mut(&partition).filter(|hold| hold.moment.basis >= Basis::Overrun)?;
        hold.overtaken += grants;
        let running = ledger.quota()[partition].used_by(ledger.tree().root()).get(&Resource::Pods);
        if (hold.overtaken as i64) <= running {
            return None;
        }
        let mut next = Hold { tried: std::mem::take(&mut hold.tried), ..Hold::new(hold.ask) };
        let is_unfilled =
            |node: &NodeId| ledger.nodes()[*node].available().iter().any(|(_, amount)| amount < 0);
        next.tried.extend(self.places_of(next.ask).iter().map(|place| place.node).filter(is_unfilled));
        Some(next)
    }

    /// Makes these the only earmarks for preemption. A queue's guarantee comes before a hold, so any hold on
    /// the same nodes ends.
    pub fn set_for_preemption(
        &mut self,
        earmarks: BTreeMap<AskId, Earmark>,
        ledger: &mut Ledger,
        changes: &mut Changes,
    ) {
        let before = || self.earmarks.iter().filter(|(_, earmark)| earmark.is_for_preemption);
        // A new order alone is no reason to give the room up and take it again.
        if before()
            .map(|(ask, earmark)| (ask, &earmark.places))
            .eq(earmarks.iter().map(|(ask, earmark)| (ask, &earmark.places)))
        {
            return self.earmarks.extend(earmarks);
        }
        for ask in before().map(|(ask, _)| *ask).collect::<Vec<AskId>>() {
            self.cancel(ask, ledger, changes);
        }
        for (ask, earmark) in &earmarks {
            self.cancel(*ask, ledger, changes);
            for place in &earmark.places {
                self.cancel_on(place.node, ledger, changes);
            }
        }
        for (ask, earmark) in earmarks {
            self.insert(ask, earmark, ledger, changes);
        }
        changes.push(Change::Loosened);
        changes.bump_version();
    }

    pub fn cancel(&mut self, ask: AskId, ledger: &mut Ledger, changes: &mut Changes) {
        if let Some(earmark) = self.suspend(ask, ledger, changes) {
            self.end(ask, &earmark.places, changes);
        }
    }

    /// Cancels whatever is earmarked for the ask or its gang.
    pub fn cancel_for_gang(
        &mut self,
        ask: AskId,
        ledger: &mut Ledger,
        backlog: &Backlog,
        changes: &mut Changes,
    ) {
        if !backlog.has_fellows(ask) {
            return self.cancel(ask, ledger, changes);
        }
        let own = self.earmarks.keys().copied().filter(|other| backlog.are_fellows(*other, ask));
        for ask in own.collect::<Vec<AskId>>() {
            self.cancel(ask, ledger, changes);
        }
    }

    /// Cancels every earmark that has a place on the node.
    pub fn cancel_on(&mut self, node: NodeId, ledger: &mut Ledger, changes: &mut Changes) {
        if ledger.nodes()[node].held_containers > 0 {
            let is_here = |earmark: &Earmark| earmark.places.iter().any(|place| place.node == node);
            let here = self.earmarks.iter().filter(|(_, earmark)| is_here(earmark));
            for ask in here.map(|(ask, _)| *ask).collect::<Vec<AskId>>() {
                self.cancel(ask, ledger, changes);
            }
        }
    }

    /// Gives up one of the ask's places, since it has been granted `node` in its turn.
    pub fn use_one(&mut self, ask: AskId, node: NodeId, ledger: &mut Ledger, changes: &mut Changes) {
        let Some(Earmark { places, .. }) = self.earmarks.get_mut(&ask) else { return };
        if places.len() == 1 {
            self.cancel(ask, ledger, changes);
        } else if let Some(place) = take_place(places, node) {
            ledger.set_held(&place, false);
            changes.push(Change::EarmarksChanged);
            announce_free(&place, changes);
        }
    }

    /// Frees the ask's earmarked room and wakes nobody, so that the ask can be granted it before [`Self::resume`].
    pub fn suspend(&mut self, ask: AskId, ledger: &mut Ledger, changes: &mut Changes) -> Option<Earmark> {
        let earmark = self.earmarks.remove(&ask)?;
        for place in &earmark.places {
            ledger.set_held(place, false);
        }
        changes.push(Change::EarmarksChanged);
        Some(earmark)
    }

    /// Earmarks again what the ask still needs, now that it has been `granted` these nodes.
    pub fn resume(
        &mut self,
        ask: AskId,
        mut earmark: Earmark,
        granted: &[NodeId],
        ledger: &mut Ledger,
        backlog: &Backlog,
        changes: &mut Changes,
    ) {
        for place in granted.iter().filter_map(|node| take_place(&mut earmark.places, *node)) {
            announce_free(&place, changes);
        }
        if earmark.places.is_empty() || backlog.ask(ask).wanted == 0 {
            self.end(ask, &earmark.places, changes);
        } else {
            self.insert(ask, earmark, ledger, changes);
        }
    }

    pub fn check_again(&mut self, ask: AskId) {
        self.to_check.extend(self.earmarks.get(&ask).map(|earmark| (earmark.order, ask)));
    }

    /// Has every earmark tried again, since some room or limit has grown.
    pub fn check_all_again(&mut self) {
        self.to_check = self.earmarks.iter().map(|(ask, earmark)| (earmark.order, *ask)).collect();
    }

    pub fn note_bound(&mut self, ask: AskId) {
        self.to_restore.push(ask);
    }

    /// The next of those asks that is in line.
    pub fn next_to_restore(&mut self, backlog: &Backlog) -> Option<AskId> {
        self.to_restore.retain(|ask| backlog.asks().get(*ask).is_some_and(|entry| entry.has_bound));
        let at = self.to_restore.iter().position(|ask| backlog.ask(*ask).wanted > 0)?;
        Some(self.to_restore.remove(at))
    }

    /// The next ask whose earmark may have filled.
    pub fn next_to_check(&mut self) -> Option<AskId> {
        std::iter::from_fn(|| self.to_check.pop_first())
            .map(|(_, ask)| ask)
            .find(|ask| self.earmarks.contains_key(ask))
    }

    /// Adds up [`Self::promised`] afresh. If that has changed, returns the queues that had a promise before.
    pub fn sum_promised(&mut self, ledger: &Ledger, backlog: &Backlog) -> Vec<(PartitionId, QueueId)> {
        let before = std::mem::take(&mut self.promised);
        for (ask, earmark) in self.earmarks.iter().filter(|(_, earmark)| earmark.is_for_preemption) {
            for place in &earmark.places {
                let partition = ledger.nodes()[place.node].partition;
                for queue in ledger.tree().upward(backlog.leaf_of(*ask)) {
                    *self.promised.entry((partition, queue)).or_default() += &place.amount;
                }
            }
        }
        if before == self.promised {
            return Vec::new();
        }
        before.into_keys().filter(|(_, queue)| ledger.tree().contains(*queue)).collect()
    }

    fn insert(&mut self, ask: AskId, earmark: Earmark, ledger: &mut Ledger, changes: &mut Changes) {
        for place in &earmark.places {
            ledger.set_held(place, true);
        }
        self.earmarks.insert(ask, earmark);
        changes.push(Change::EarmarksChanged);
    }

    /// Announces that a suspended earmark is over.
    fn end(&mut self, ask: AskId, places: &[HeldRoom], changes: &mut Changes) {
        places.iter().for_each(|place| announce_free(place, changes));
        self.holds.retain(|_, hold| hold.ask != ask);
        // Another earmark on the same nodes, or a gang, may have waited for just this.
        changes.push(Change::Loosened);
        changes.bump_version();
    }
}

fn announce_free(place: &HeldRoom, changes: &mut Changes) {
    changes.push(Change::RoomFreed(place.node));
    if !place.devices.is_empty() {
        changes.push(Change::DevicesFreed);
    }
}

/// Removes a place on `node` if there is one, and else the last.
fn take_place(places: &mut Vec<HeldRoom>, node: NodeId) -> Option<HeldRoom> {
    let at = places.iter().position(|place| place.node == node).or(places.len().checked_sub(1))?;
    Some(places.remove(at))
}
