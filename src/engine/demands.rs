//! Everything that stands in the scheduler's line, and why it waits. A *demand* is a count of like containers,
//! whoever wants them. No other component adds an ask to the scheduler, changes one or removes one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::groups::BatchKey;
use super::outbox::Urgency;
use super::rota::Rota;
use super::worklist::{Alarm, Pass};
use super::workloads::Workloads;
use crate::lifecycle::Slot;
use crate::model::{Key, Kind, Owner, Reason, ReasonCode};
use crate::scheduler::{
    ApplicationId, AskId, AskSpec, GangId, Millis, Name, NoFit, Outlook, PodConstraints, RequeueTerms, Tally,
    Timing, Wait, Withheld,
};

/// How long room is kept for a demand that requeues: beyond its grace period, and in all. A pod on a silent node never stops.
const REQUEUE: Millis = 60_000;
const LONGEST_REQUEUE: Millis = 600_000;
/// What it costs to describe a demand, or to say why it waits, besides what the scheduler counts.
const STEPS_PER_DEMAND: usize = 60;

/// Who wants the containers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DemandKey {
    /// An ask, or an application's master.
    Source(Owner),
    /// The waiting plain pods of an application that are alike.
    Batch(Key, Arc<BatchKey>),
    /// The plain pods of a role that their master has yet to make.
    Followers(Key, Name),
    /// A running container that is to grow.
    Growth(Owner, Slot),
}

impl DemandKey {
    fn namespace(&self) -> &Name {
        match self {
            Self::Source(owner) | Self::Growth(owner, _) => &owner.target.key.namespace,
            Self::Batch(application, _) | Self::Followers(application, _) => &application.namespace,
        }
    }

    /// The namespace of the pod that a grant starts, if it starts one.
    pub fn namespace_of_pod(&self) -> Option<&Name> {
        match self {
            Self::Source(owner) => Some(&owner.target.key.namespace),
            Self::Batch(application, _) => Some(&application.namespace),
            Self::Followers(..) | Self::Growth(..) => None,
        }
    }
}

/// A demand's part in a gang.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GangRole {
    pub id: GangId,
    /// How many more of the demand's containers the gang needs, all at once.
    pub floor: u32,
}

/// What a demand should be, as a review finds.
#[derive(Debug, Default)]
pub struct DesiredDemand {
    /// What the scheduler should know of the containers. `None` leaves that as it is.
    pub spec: Option<(ApplicationId, AskSpec)>,
    /// How many containers the demand can take now.
    pub wanted: u32,
    /// How many containers it will want once nothing holds it back.
    pub expected: u32,
    /// How many it will want at once as soon as its last pods have stopped, and that is on record.
    pub requeue: u32,
    pub gang: Option<GangRole>,
    /// Whether the demand stands in line only once the others of its application are known, by [`Demands::line_up`].
    pub awaits_fellows: bool,
    /// The nodes that the next grant would rather not have.
    pub disfavoured: BTreeSet<Name>,
    /// What keeps the demand out of line.
    pub obstacle: Option<Reason>,
    /// The limits on its next container, and how long that may take to stop.
    pub timing: Timing,
    pub grace: Millis,
    /// Whether its status tells a bound on its start.
    pub has_bound: bool,
    /// How many containers of its gang are pieces of a PodGroup's balance.
    pub pieces: u32,
}

impl DesiredDemand {
    pub fn floor(&self) -> u32 {
        self.gang.as_ref().map_or(0, |gang| gang.floor)
    }
}

#[derive(Debug, Default)]
pub struct Demand {
    /// `None` until the scheduler has been told of the demand.
    pub ask: Option<AskId>,
    pub wanted: u32,
    /// Whether it wants nothing just now, but is about to.
    pub is_requeuing: bool,
    pub gang: Option<GangRole>,
    pub awaits_fellows: bool,
    /// What keeps the demand out of line.
    pub obstacle: Option<Reason>,
    /// What keeps the demand waiting in line, as of the last [`Demands::refresh_wait`].
    pub wait: Option<Wait>,
    /// The borrower that would have to make room for it, as of the last plan of preemption.
    withheld: Option<Box<Withheld>>,
    /// Whether pods that are not expected to end are in its way, as of the last forecast.
    is_blocked: bool,
    pieces: u32,
    /// How long each of its containers may take to stop.
    pub grace: Millis,
}

impl Demand {
    /// How many containers the demand must be granted at once, even while it cannot take them.
    pub fn floor(&self) -> u32 {
        self.gang.as_ref().map_or(0, |gang| gang.floor)
    }

    pub fn reason(&self) -> Option<Reason> {
        self.obstacle.clone().or_else(|| self.reason_in_line())
    }

    pub fn reason_in_line(&self) -> Option<Reason> {
        let mut reason = Reason::from(self.wait.as_ref()?);
        if self.pieces > 0 && reason.code == ReasonCode::GangWait {
            reason.message += &format!(
                " That counts the rest of its PodGroup's minResources, as {} small containers.",
                self.pieces
            );
        }
        Some(match &self.withheld {
            Some(withheld) => reason.withheld_by(withheld),
            None if self.is_blocked && self.lacks_only_room() => reason.blocked(),
            None => reason,
        })
    }

    fn lacks_only_room(&self) -> bool {
        matches!(
            self.wait,
            Some(
                Wait::GangWait { outlook: Outlook::CouldFit, .. }
                    | Wait::NoNodeFits { cause: NoFit::Full, .. }
            )
        )
    }

    fn line_up(&self, is_ready: bool, cx: &mut Context) {
        let Some(ask) = self.ask else { return };
        let wanted = if is_ready { self.wanted } else { 0 };
        cx.scheduler.set_wanted(ask, wanted);
        cx.scheduler.set_together(ask, self.floor().min(wanted));
    }
}

#[derive(Debug, Default)]
pub struct Demands {
    all: FxHashMap<DemandKey, Demand>,
    /// The demands that the scheduler knows of.
    keys: BTreeMap<AskId, DemandKey>,
    /// Those whose `wait` may be out of date.
    outdated: Rota<AskId>,
}

impl Demands {
    pub fn get(&self, key: &DemandKey) -> Option<&Demand> {
        self.all.get(key)
    }

    pub fn of_source(&self, owner: &Owner) -> Option<&Demand> {
        self.all.get(&DemandKey::Source(owner.clone()))
    }

    pub fn key_of(&self, ask: AskId) -> Option<&DemandKey> {
        self.keys.get(&ask)
    }

    /// The demands that the scheduler knows of.
    pub fn in_line(&self) -> impl Iterator<Item = (AskId, &DemandKey, &Demand)> {
        self.keys.iter().map(|(ask, key)| (*ask, key, &self.all[key]))
    }

    /// Brings the scheduler up to date with a demand. One that awaits its fellows wants what it did before until
    /// [`Self::line_up`], since that depends on all the others.
    pub fn set(&mut self, key: &DemandKey, desired: DesiredDemand, cx: &mut Context) {
        let DesiredDemand {
            spec,
            wanted,
            expected,
            requeue,
            gang,
            awaits_fellows,
            disfavoured,
            obstacle,
            timing,
            grace,
            has_bound,
            pieces,
        } = desired;
        if let Some((application, spec)) = spec {
            self.describe(key, application, spec, cx);
        }
        cx.spend(STEPS_PER_DEMAND);
        let demand = self.all.entry(key.clone()).or_default();
        // Plain pods show the obstacle in their conditions, which the sweep writes.
        if matches!(key, DemandKey::Batch(..)) && demand.obstacle != obstacle {
            cx.worklist.request(Pass::Sweep);
        }
        demand.wanted = wanted;
        demand.is_requeuing = wanted == 0 && requeue > 0;
        demand.gang = gang;
        demand.awaits_fellows = awaits_fellows;
        demand.obstacle = obstacle;
        demand.grace = grace;
        demand.pieces = pieces;
        if let Some(ask) = demand.ask {
            cx.scheduler.set_disfavoured(ask, disfavoured);
            cx.scheduler.set_expected(ask, expected);
            cx.scheduler.set_next_timing(ask, timing);
            cx.scheduler.set_has_bound(ask, has_bound);
            let longest = REQUEUE.saturating_add(grace).min(LONGEST_REQUEUE);
            cx.scheduler.set_requeue(ask, RequeueTerms { count: requeue, longest });
        }
        if !awaits_fellows {
            demand.line_up(true, cx);
        }
    }

    /// Tells the scheduler what a demand that awaits its fellows wants. Until they are ready, that is nothing.
    pub fn line_up(&self, key: &DemandKey, are_ready: bool, cx: &mut Context) {
        if let Some(demand) = self.all.get(key) {
            demand.line_up(are_ready, cx);
        }
    }

    pub fn set_disfavoured(&self, ask: AskId, nodes: BTreeSet<Name>, cx: &mut Context) {
        cx.scheduler.set_disfavoured(ask, nodes);
    }

    /// Replaces the scheduler's count of where the demand's containers are.
    pub fn set_placed(&self, ask: AskId, placed: Tally, cx: &mut Context) {
        cx.scheduler.set_placed(ask, placed);
    }

    /// Tells the scheduler which pod of a batch is next, since their labels differ. They want the same devices.
    pub fn set_next_pod(&self, ask: AskId, mut constraints: Arc<PodConstraints>, cx: &mut Context) {
        if let Some(devices) = cx.scheduler.devices_wanted_by(ask) {
            Arc::make_mut(&mut constraints).devices = Some(devices.clone().into());
        }
        cx.scheduler.set_next_constraints(ask, Some(constraints));
    }

    /// Takes the demand out of the scheduler, and keeps what it last desired.
    pub fn withdraw(&mut self, key: &DemandKey, cx: &mut Context) {
        let Some(demand) = self.all.get_mut(key) else { return };
        demand.wait = None;
        demand.withheld = None;
        if let Some(ask) = demand.ask.take() {
            cx.scheduler.remove_ask(ask);
            self.keys.remove(&ask);
            self.outdated.remove(&ask);
        }
    }

    pub fn remove(&mut self, key: &DemandKey, cx: &mut Context) {
        self.withdraw(key, cx);
        self.all.remove(key);
    }

    /// Asks the scheduler why the demand waits, unless its namespace's reasons have been too costly of late. Returns whether
    /// that has changed, in which case the statuses that show it are due a write.
    pub fn refresh_wait(&mut self, key: &DemandKey, workloads: &Workloads, cx: &mut Context) -> bool {
        let Some((demand, ask)) =
            self.all.get_mut(key).and_then(|demand| demand.ask.map(|ask| (demand, ask)))
        else {
            return false;
        };
        if self.outdated.sits_out(key.namespace(), cx.now) {
            self.outdated.push(key.namespace(), ask);
            return false;
        }
        cx.scheduler.catch_up(cx.now);
        let (start, wait) = (cx.steps(), cx.scheduler.why(ask, cx.now));
        cx.spend(STEPS_PER_DEMAND);
        // Reasons count double, so that they have half the time that grants do.
        self.outdated.charge(key.namespace(), 2 * (cx.steps() - start), cx.now);
        if let Some(due) = cx.scheduler.reasons_due() {
            cx.worklist.set_alarm(due, Alarm::Sweep);
        }
        let has_changed = std::mem::replace(&mut demand.wait, wait) != demand.wait;
        if has_changed {
            plan_reason_of(key, workloads, cx);
        }
        has_changed
    }

    pub fn outdate_waits(&mut self, cx: &Context) {
        cx.spend(2 * self.keys.len());
        self.keys.iter().for_each(|(ask, key)| self.outdated.push(key.namespace(), *ask));
    }

    pub fn next_outdated(&mut self, now: Millis) -> Option<DemandKey> {
        self.keys.get(&self.outdated.pop(now)?).cloned()
    }

    /// When [`Self::next_outdated`] next has something.
    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        self.outdated.next_time(now)
    }

    /// Replaces what is known of the guarantees that settings withhold.
    pub fn set_withheld(
        &mut self,
        mut withheld: BTreeMap<AskId, Withheld>,
        workloads: &Workloads,
        cx: &mut Context,
    ) {
        for (ask, key) in &self.keys {
            let (Some(demand), now) = (self.all.get_mut(key), withheld.remove(ask).map(Box::new)) else {
                continue;
            };
            if std::mem::replace(&mut demand.withheld, now) != demand.withheld {
                plan_reason_of(key, workloads, cx);
            }
        }
    }

    /// Replaces what is known of the demands that waiting is not expected to help.
    pub fn set_blocked(
        &mut self,
        is_blocked: impl Fn(AskId) -> bool,
        workloads: &Workloads,
        cx: &mut Context,
    ) {
        for (ask, key) in &self.keys {
            let Some(demand) = self.all.get_mut(key).filter(|demand| demand.is_blocked != is_blocked(*ask))
            else {
                continue;
            };
            demand.is_blocked = !demand.is_blocked;
            plan_reason_of(key, workloads, cx);
        }
    }

    fn describe(&mut self, key: &DemandKey, application: ApplicationId, spec: AskSpec, cx: &mut Context) {
        let known = self.all.get(key).and_then(|demand| demand.ask);
        if let Some(ask) = known.filter(|ask| cx.scheduler.ask_belongs_to(*ask, application)) {
            return cx.scheduler.update_ask(ask, spec);
        }
        self.withdraw(key, cx);
        let ask = cx.scheduler.add_ask(application, spec);
        self.keys.insert(ask, key.clone());
        self.all.entry(key.clone()).or_default().ask = Some(ask);
    }
}

fn plan_reason_of(demand: &DemandKey, workloads: &Workloads, cx: &mut Context) {
    match demand {
        DemandKey::Source(owner) | DemandKey::Growth(owner, _) => plan_reason(owner, workloads, cx),
        DemandKey::Batch(application, _) | DemandKey::Followers(application, _) => {
            cx.plan_status(application.of(Kind::Application), Urgency::Report)
        }
    }
}

/// Plans a write of the statuses that show why the source waits: its own and its application's.
pub fn plan_reason(owner: &Owner, workloads: &Workloads, cx: &mut Context) {
    cx.plan_status(owner.target.clone(), Urgency::Report);
    if let Some(application) = workloads.application_key(owner) {
        cx.plan_status(application.of(Kind::Application), Urgency::Report);
    }
}
