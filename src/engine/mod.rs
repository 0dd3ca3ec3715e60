//! The whole operator as a pure step: objects, replies and the time go in; requests come out.
//!
//! [`Engine::handle`] only takes note of an input and marks what it may affect. [`Engine::poll`]
//! reviews what is marked, then fills the write pool in order of need: what others wait on, new
//! pods, counters and reasons, Events.

mod admission;
mod applications;
mod asks;
mod attempts;
mod audit;
mod bindings;
mod charges;
mod chores;
mod figures;
mod gangs;
mod inline_asks;
mod intake;
mod launch;
mod namesakes;
mod on_demand;
mod plain;
mod pods;
mod preemption;
mod probes;
mod queues;
mod reservations;
mod resizes;
mod roster;
mod services;
mod source;
mod spares;
mod storage;
mod sweep;
mod unbound;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use audit::Audits;
pub use figures::Figures;
use rustc_hash::{FxHashMap, FxHashSet};

use self::source::Owner;
use crate::api;
use crate::lifecycle::Slot;
use crate::model::{self, Settings, Stored};
pub use crate::model::{Input, Key, Kind, News, Object, Reply, Request, RequestId, Revision, Target, Verb};
use crate::scheduler::{AskId, Millis, Name, Scheduler};
use crate::timers::{FairQueue, Namespaced, TimerQueue};

/// How long the first grant may wait for the asks found at start to get in line.
const START_PATIENCE: Millis = 5000;

/// A backlog of other requests that fills the pool still lets one grant through for so many of them.
const TASKS_PER_GRANT: usize = 4;

#[derive(Clone, Debug)]
pub struct Options {
    /// Tells this replica from every other.
    pub identity: Name,
    /// How many requests may be in flight.
    pub write_pool: usize,
    /// Whether to create `root.default` on starting with no queue but `root`.
    pub default_queue: bool,
    /// How long after a change the books are audited.
    pub audit_interval: Millis,
}

impl Default for Options {
    fn default() -> Self {
        Self { identity: "bobbin".into(), write_pool: 32, default_queue: true, audit_interval: 60_000 }
    }
}

/// A request that something waits on. It is built when it is sent, so it is never stale.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Task {
    Record(Target),
    Probe(Owner),
    Launch(Key),
    Pod(Key),
    Chore(Target),
    Resize(Owner, Slot),
    Spare(Owner, Slot),
    Bind(Key),
}

impl Namespaced for Task {
    fn namespace(&self) -> &Name {
        match self {
            Self::Record(target) | Self::Chore(target) => target.namespace(),
            Self::Probe(owner) | Self::Resize(owner, _) | Self::Spare(owner, _) => owner.target.namespace(),
            Self::Launch(pod) | Self::Pod(pod) | Self::Bind(pod) => &pod.namespace,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Alarm {
    Review(Target),
    Pod(Key),
    ChoreRested(Target),
    Binding(Key),
    Sweep,
    Audit,
}

/// What a request in flight is for.
#[derive(Debug)]
enum Purpose {
    Status { uid: Name, notices: Vec<write::Notice> },
    Probe { owner: Owner, recipe: source::Recipe },
    Create,
    Verify,
    CheckStart { uid: Name },
    Notify { uid: Name, deadline: Option<Millis> },
    Delete { uid: Name },
    Resize { owner: Owner, slot: Slot },
    Spare(Owner),
    Bind { uid: Name },
    Condition { uid: Name },
    MarkPreempted { uid: Name },
    Chore,
    Event,
}

#[derive(Debug, Default)]
pub struct Engine {
    options: Options,
    now: Millis,
    settings: Settings,
    scheduler: Scheduler,

    /// How far the watch of each kind has got, once it has been listed.
    cursors: BTreeMap<Kind, Revision>,
    started: Option<Millis>,
    granting: bool,
    is_retiring: bool,
    config: Option<Stored<api::SchedulerConfigSpec, api::SchedulerConfigStatus>>,
    queues: BTreeMap<Name, queues::Queue>,
    owes_default_queue: bool,
    reservations: reservations::Reservations,
    applications: FxHashMap<Key, applications::Application>,
    asks: FxHashMap<Key, asks::Ask>,
    /// By the application that they name, whether or not it exists.
    asks_of: FxHashMap<Key, BTreeSet<Key>>,
    unreadable: FxHashSet<Target>,
    pods: FxHashMap<Key, pods::Pod>,
    /// By their owner's UID, whether or not it has been seen.
    pods_of: FxHashMap<Name, BTreeSet<Key>>,
    /// Pods that have been granted and have yet to show in the watch.
    launches: FxHashMap<Key, launch::Launch>,
    /// What the watch has shown under their names before a reply, with whether each is a deletion.
    held_back: BTreeMap<Key, Vec<(Object, bool)>>,
    demands: BTreeMap<AskId, Owner>,
    /// The running containers that stand in line to grow.
    growths: BTreeMap<AskId, (Owner, Slot)>,
    /// With the UID of the application that owns each.
    services: FxHashMap<Key, Option<Name>>,
    /// By owner, why pods that have a node cannot start, where the fault is their own.
    stalls: BTreeMap<(Name, Slot), String>,
    roster: roster::Roster,
    budgets: BTreeMap<Key, model::Budget>,
    /// The pods that have notice of preemption, and when each is to be stopped.
    notices: BTreeMap<Key, Millis>,

    unbound: FxHashMap<Key, unbound::Unbound>,
    /// Those of them that have been granted a node and wait for their volumes.
    preparing: BTreeSet<Key>,
    /// Those of them that Bobbin made, by their owner's UID.
    spares_of: BTreeMap<Name, BTreeSet<Key>>,
    storage: storage::Storage,
    members: FxHashMap<Key, plain::Member>,
    /// By application, whether or not it exists.
    groups: BTreeMap<Key, plain::Group>,
    batch_demands: BTreeMap<AskId, (Key, Arc<plain::Likeness>)>,
    jobs: plain::Jobs,
    /// The pods of a third scheduler, whose name the settings may yet make Bobbin's.
    strangers: BTreeMap<Key, (model::Meta, model::PodView)>,

    to_review: BTreeSet<Target>,
    /// Whether a queue or the settings have changed, which can affect every application and ask.
    review_all: bool,
    alarms: TimerQueue<Alarm>,
    sweep: sweep::Sweep,
    audits: Audits,
    tasks: FairQueue<Task>,
    tasks_since_grant: usize,
    /// By namespace, when another source that stands refused may be tried again.
    retry_slots: FxHashMap<Name, Millis>,
    chores: FxHashMap<Target, chores::Chore>,
    /// Statuses in which only counters or reasons may have changed.
    reports: FairQueue<Target>,
    paces: FxHashMap<Target, write::Pace>,
    events: write::Events,
    news: Vec<News>,
    /// The applications whose start has been news.
    have_run: FxHashSet<Key>,

    in_flight: FxHashMap<RequestId, (Target, Purpose)>,
    /// One report may always be in flight, so that a flood of pods cannot freeze the counters.
    spare_report: Option<RequestId>,
    serial: u64,
    outbox: Vec<Request>,
}

impl Engine {
    pub fn new(options: Options) -> Self {
        Self { options, scheduler: Scheduler::new(Settings::default().scheduler), ..Self::default() }
    }

    /// Whether every kind has been listed. Nothing is decided before that.
    pub fn is_synced(&self) -> bool {
        self.cursors.len() == Kind::WATCHED.len()
    }

    pub fn handle(&mut self, input: Input, now: Millis) {
        self.now = now;
        match input {
            Input::Listed { kind, objects, revision } => self.relist(kind, objects, revision),
            Input::Applied(object) => self.watched(object, false),
            Input::Deleted(object) => self.watched(object, true),
            Input::Reply(id, reply) => self.replied(id, reply),
        }
    }

    /// The requests to send now. Call it after each batch of inputs, and at [`Self::next_deadline`].
    pub fn poll(&mut self, now: Millis) -> Vec<Request> {
        self.now = now;
        if !self.is_synced() {
            return Vec::new();
        }
        if self.started.is_none() {
            self.started = Some(now);
            self.ensure_first_queues();
        }
        self.release_unawaited(false);
        loop {
            self.review();
            self.run_tasks();
            self.grant();
            if self.to_review.is_empty() && !self.storage.has_changed {
                break;
            }
        }
        self.send_reports();
        self.send_events();
        self.plan_sweep();
        std::mem::take(&mut self.outbox)
    }

    /// When [`Self::poll`] may have something to do although no input has come.
    pub fn next_deadline(&self) -> Option<Millis> {
        let started = self.started?;
        let grants =
            if self.granting { self.scheduler.next_deadline() } else { Some(started + START_PATIENCE) };
        let grants = grants.filter(|_| !self.is_retiring);
        let writes = [self.tasks.next_time(), grants].into_iter().flatten().filter(|_| self.has_room());
        let reports = self.reports.next_time().filter(|_| self.has_room() || self.spare_report.is_none());
        let reviews = (!self.to_review.is_empty()).then_some(self.now);
        writes.chain(reports).chain(reviews).chain(self.alarms.next_time()).min()
    }

    /// Grants nothing more, so that what has been granted can be carried out before the operator stops.
    pub fn retire(&mut self) {
        self.is_retiring = true;
    }

    /// Whether every grant has its pod, and every request its reply.
    pub fn is_at_rest(&self) -> bool {
        self.in_flight.is_empty() && self.launches.is_empty()
    }

    fn review(&mut self) {
        while let Some(alarm) = self.alarms.pop_due(self.now) {
            match alarm {
                Alarm::Review(target) => self.mark(target),
                Alarm::Pod(key) => self.review_pod(&key),
                Alarm::ChoreRested(target) => self.end_chore(&target),
                Alarm::Sweep => self.sweep(),
                Alarm::Audit => self.audit(),
                Alarm::Binding(key) => self.prepare(&key),
            }
        }
        if std::mem::take(&mut self.review_all) {
            self.limit_queues();
            self.review_all_reservations();
            self.to_review.extend(self.applications.keys().map(|key| key.of(Kind::Application)));
            self.to_review.extend(self.asks.keys().map(|key| key.of(Kind::Ask)));
        }
        self.review_storage();
        // In rounds, so that an application is reviewed once for all of its asks and not once for each.
        while !self.to_review.is_empty() {
            let mut round: Vec<Target> = std::mem::take(&mut self.to_review).into_iter().collect();
            // The older of two applications gets a queue's last seat.
            round.sort_by_cached_key(|target| {
                (
                    target.kind,
                    self.meta(target.kind, &target.key)
                        .map(|meta| meta.created)
                        .or_else(|| self.founded(&target.key)),
                )
            });
            for Target { kind, key } in round {
                if kind == Kind::Ask {
                    self.review_ask(&key);
                } else if kind == Kind::Reservation {
                    self.review_reservation(&key);
                } else {
                    self.found_application(&key);
                    self.review_application(&key);
                    self.review_group(&key);
                }
            }
        }
    }

    fn run_tasks(&mut self) {
        while self.has_room()
            && let Some(task) = self.tasks.pop_due(self.now)
        {
            self.tasks_since_grant += 1;
            match task {
                Task::Record(target) => drop(self.write_status(target)),
                Task::Probe(owner) => self.probe(owner),
                Task::Launch(key) => self.pursue_launch(key),
                Task::Pod(key) => self.act_on_pod(key),
                Task::Chore(target) => self.send_chore(target),
                Task::Resize(owner, slot) => self.send_resize(owner, slot),
                Task::Spare(owner, slot) => self.send_spare(owner, slot),
                Task::Bind(key) => self.send_binding(key),
            }
        }
    }

    fn grant(&mut self) {
        // After a restart the asks get in line as their dry runs return, which is no fair order.
        let patience_is_up = self.started.is_some_and(|started| self.now >= started + START_PATIENCE);
        if !self.granting && (patience_is_up || (self.in_flight.is_empty() && self.to_review.is_empty())) {
            (self.granting, self.sweep.is_owed) = (true, true);
        }
        if !self.granting || self.is_retiring {
            return;
        }
        let earned = self.tasks_since_grant / TASKS_PER_GRANT;
        let mut room = self
            .options
            .write_pool
            .saturating_sub(self.in_flight.len())
            .max(earned.min(self.options.write_pool));
        if room > 0 {
            self.tasks_since_grant = 0;
        }
        while room > 0 {
            let grants = self.scheduler.grant(self.now);
            room = if grants.is_empty() { 0 } else { room.saturating_sub(grants.len()) };
            let (plain, own): (Vec<_>, Vec<_>) =
                grants.into_iter().partition(|grant| self.batch_demands.contains_key(&grant.ask));
            own.into_iter().for_each(|grant| self.accept(grant));
            self.accept_for_batches(plain);
        }
    }

    fn replied(&mut self, id: RequestId, reply: Reply) {
        let Some((target, purpose)) = self.in_flight.remove(&id) else { return };
        self.spare_report = self.spare_report.filter(|spare| *spare != id);
        match purpose {
            Purpose::Status { uid, notices } => self.status_written(target, &uid, notices, reply),
            Purpose::Probe { owner, recipe } => self.probed(&owner, recipe, reply),
            Purpose::Notify { uid, deadline } => self.notified(target.key, &uid, deadline, reply),
            Purpose::Create => self.created(target.key, reply),
            Purpose::Verify => self.verified(target.key, reply),
            Purpose::CheckStart { uid } => self.start_checked(target.key, &uid, reply),
            Purpose::Delete { uid } => self.pod_deleted(target.key, &uid, reply),
            Purpose::Chore => self.chore_done(target, reply),
            Purpose::Spare(owner) => self.spare_made(&owner, &reply),
            Purpose::Bind { uid } => self.bound(target.key, &uid, reply),
            Purpose::Condition { uid } => self.condition_written(&target.key, &uid, &reply),
            Purpose::MarkPreempted { uid } => self.marked_preempted(&target.key, &uid, &reply),
            Purpose::Resize { owner, slot } => self.resized(&owner, slot, reply),
            Purpose::Event => {}
        }
    }

    fn mark(&mut self, target: Target) {
        self.to_review.insert(target);
    }

    fn has_room(&self) -> bool {
        self.in_flight.len() < self.options.write_pool
    }

    fn send(&mut self, target: Target, verb: Verb, purpose: Purpose) -> RequestId {
        self.serial += 1;
        let id = RequestId(self.serial);
        self.in_flight.insert(id, (target.clone(), purpose));
        self.outbox.push(Request { id, target, verb });
        id
    }
}
