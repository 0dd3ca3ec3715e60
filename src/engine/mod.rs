//! The whole operator as a pure step: objects, replies and the time go in; requests come out.
//!
//! [`Engine::handle`] only takes note of an input and marks what it may affect. [`Engine::poll`] reviews what is
//! marked, then fills the write pool in order of need.
//!
//! The engine itself is wiring, in three files: this one has the poll and the write pool, `intake.rs` takes in
//! what the watches show, and `review.rs` acts on that. Every other file belongs to a component,
//! which keeps its state to itself and may only read the others. Each is lent the scheduler, in which it
//! makes and releases the charges that it holds. `ARCHITECTURE.md` says what each owns.

mod admission;
mod audit;
mod auto_queues;
mod batches;
mod cache;
mod cluster;
mod context;
mod demands;
mod device_claims;
mod evictor;
mod fairness;
mod forecasts;
mod gangs;
mod groups;
mod intake;
mod kept_room;
mod launcher;
mod outbox;
mod pod_event;
mod pods;
mod predictor;
mod probes;
mod quarantine;
mod reservations;
mod resizes;
mod review;
mod rota;
mod sources;
mod spares;
mod status;

#[cfg(test)]
mod tests;
mod worklist;
mod workloads;

use std::collections::BTreeMap;

use self::admission::Admission;
use self::audit::Auditor;
pub use self::audit::Audits;
use self::auto_queues::AutoQueues;
use self::cache::Cache;
use self::cluster::Cluster;
use self::context::Context;
use self::demands::{DemandKey, Demands};
use self::device_claims::DeviceClaims;
use self::fairness::Fairness;
use self::forecasts::Forecaster;
use self::gangs::Gangs;
use self::groups::{Groups, PlacedMember};
use self::kept_room::KeptRoom;
use self::launcher::{LaunchReply, Launcher};
use self::outbox::{Event, Outbox, Purpose, Task, Urgency};
use self::pods::Pods;
use self::predictor::Predictor;
use self::probes::Probes;
use self::quarantine::Quarantine;
use self::reservations::Reservations;
use self::resizes::Resizes;
use self::sources::Sources;
use self::spares::Spares;
pub use self::status::Figures;
use self::status::{StatusInputs, Statuses};
use self::worklist::{Pass, Worklist};
use self::workloads::Workloads;
pub use crate::model::{Input, Key, Kind, News, Object, Reply, Request, RequestId, Revision, Target, Verb};
use crate::model::{Owner, Settings};
use crate::scheduler::{Grant, Millis, Name, Resources, STEPS_PER_MILLI, Scheduler, Steps};

/// How long the first grant and the first report may wait for the asks found at start to get in line.
const START_PATIENCE: Millis = 5000;
/// What it costs to take in one input, to hand on one grant, and to work out one status.
const STEPS_PER_INPUT: usize = 100;
const STEPS_PER_GRANT: usize = 100;
const STEPS_PER_STATUS: usize = 300;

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
    /// How many steps a poll gives to each kind of work before it puts the rest off.
    pub slice: Steps,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            identity: "bobbin".into(),
            write_pool: 32,
            default_queue: true,
            audit_interval: 60_000,
            slice: 4 * STEPS_PER_MILLI,
        }
    }
}

#[derive(Debug)]
pub struct Engine {
    options: Options,
    /// Whether the asks found at start are in line. They get there as their probes return, which is no fair order.
    is_granting: bool,
    is_retiring: bool,
    /// Whether the last poll stopped short of a grant that it might have made.
    was_interrupted: bool,
    cx: Context,
    cache: Cache,
    auto_queues: AutoQueues,
    reservations: Reservations,
    admission: Admission,
    launcher: Launcher,
    probes: Probes,
    demands: Demands,
    device_claims: DeviceClaims,
    sources: Sources,
    spares: Spares,
    gangs: Gangs,
    kept_room: KeptRoom,
    quarantine: Quarantine,
    resizes: Resizes,
    fairness: Fairness,
    predictor: Predictor,
    forecaster: Forecaster,
    statuses: Statuses,
    auditor: Auditor,
}

impl Engine {
    pub fn new(options: Options) -> Self {
        Self {
            is_granting: false,
            is_retiring: false,
            was_interrupted: false,
            cx: Context {
                now: 0,
                started: None,
                slice: options.slice,
                scheduler: Scheduler::new(Settings::default().scheduler),
                worklist: Worklist::default(),
                outbox: Outbox::new(options.write_pool),
            },
            cache: Cache {
                cluster: Cluster::default(),
                workloads: Workloads::new(options.identity.clone()),
                pods: Pods::default(),
                groups: Groups::default(),
            },
            auto_queues: AutoQueues::default(),
            reservations: Reservations::default(),
            admission: Admission::default(),
            launcher: Launcher::default(),
            probes: Probes::default(),
            demands: Demands::default(),
            device_claims: DeviceClaims::default(),
            sources: Sources::default(),
            spares: Spares::default(),
            gangs: Gangs::default(),
            kept_room: KeptRoom::default(),
            quarantine: Quarantine::default(),
            resizes: Resizes::default(),
            fairness: Fairness::default(),
            predictor: Predictor::default(),
            forecaster: Forecaster::default(),
            statuses: Statuses::default(),
            auditor: Auditor::default(),
            options,
        }
    }

    /// Whether every kind has been listed. Nothing is decided before that.
    pub fn is_synced(&self) -> bool {
        self.cache.cluster.is_synced()
    }

    pub fn handle(&mut self, input: Input, now: Millis) {
        self.cx.now = now;
        self.cx.spend(STEPS_PER_INPUT);
        match input {
            Input::Listed { kind, objects, revision } => self.relist(kind, objects, revision),
            Input::Applied(object) => self.watched(object, false),
            Input::Deleted(object) => self.watched(object, true),
            Input::Reply(id, reply) => self.replied(id, reply),
        }
        self.deliver();
    }

    /// The requests to send now. Call it after each batch of inputs, and at [`Self::next_deadline`].
    ///
    /// Each kind of work has a slice of steps, so that none can keep the others waiting for long.
    pub fn poll(&mut self, now: Millis) -> Vec<Request> {
        self.cx.now = now;
        if !self.is_synced() {
            return Vec::new();
        }
        self.cx.outbox.set_time(now);
        self.release_unawaited();
        if self.cx.started.is_none() {
            self.cx.started = Some(now);
            self.auto_queues.start(self.options.default_queue, &self.cache.cluster, &mut self.cx);
            // What is found at start is admitted by age, whichever namespace has it.
            self.review(Steps::MAX);
        }
        self.ring_alarms();
        if self.refresh_outdated_waits() {
            self.cx.worklist.request(Pass::Sweep);
        }
        self.sweep();
        self.review_deferred();
        let mut slices = [self.options.slice; 3];
        loop {
            for (left, work) in slices.iter_mut().zip([Self::review, Self::run_tasks, Self::grant]) {
                let end = self.cx.steps() + *left;
                work(self, end);
                *left = end.saturating_sub(self.cx.steps());
            }
            if !self.cx.worklist.has_work() {
                break;
            }
        }
        self.send_reports();
        self.cx.outbox.send_events();
        self.cx.worklist.plan_sweep(self.cx.scheduler.version(), now);
        self.cx.outbox.take_requests()
    }

    /// When [`Self::poll`] may have something to do although no input has come.
    pub fn next_deadline(&self) -> Option<Millis> {
        let Context { now, started, scheduler, worklist, outbox, .. } = &self.cx;
        let first_grant = (*started)? + START_PATIENCE;
        let grant = match self.is_granting {
            true if self.was_interrupted => Some(now + 1),
            true => scheduler.next_deadline(),
            false => Some(first_grant),
        };
        let has_room = outbox.has_room() || (self.was_interrupted && outbox.room_for_grants() > 0);
        let grant = grant.filter(|_| !self.is_retiring && has_room);
        [
            grant,
            outbox.next_time(),
            worklist.next_time(*now),
            self.demands.next_time(*now),
            self.cache.pods.next_time(*now),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Grants nothing more, so that what has been granted can be carried out before the operator stops.
    pub fn retire(&mut self) {
        self.is_retiring = true;
    }

    /// Whether every grant has its pod, and every request its reply.
    pub fn is_at_rest(&self) -> bool {
        self.cx.outbox.is_idle() && !self.launcher.has_launches()
    }

    /// What has happened since the last call.
    pub fn take_news(&mut self) -> Vec<News> {
        self.cx.outbox.take_news()
    }

    pub fn figures(&self, now: Millis) -> Figures {
        let mut held = BTreeMap::<(Name, Name), Resources>::new();
        for place in self.cx.scheduler.held_room() {
            *held.entry((place.leaf.clone(), place.partition.clone())).or_default() += place.amount;
        }
        Figures {
            now,
            held,
            quarantined_nodes: self.quarantine.quarantined_nodes() as u32,
            ..self.statuses.figures(&self.cache)
        }
    }

    pub fn audits(&self) -> Audits {
        self.auditor.audits()
    }

    /// The work that it has done so far.
    pub fn steps(&self) -> Steps {
        self.cx.scheduler.steps()
    }

    /// Pulls as many grants from the scheduler as the write pool has room to carry out.
    fn grant(&mut self, end: Steps) {
        let Context { now, started, worklist, outbox, .. } = &mut self.cx;
        let patience_is_up = started.is_some_and(|started| *now >= started + START_PATIENCE);
        // What the last leader was launching is back in line once its unbound pods have gone, and that is on record.
        let is_settled = || {
            !self.probes.any_is_unanswered()
                && !self.launcher.any_is_being_deleted()
                && !self.demands.in_line().any(|(.., demand)| demand.is_requeuing)
        };
        let all_are_in_line =
            || outbox.is_idle() && !worklist.has_marks() && worklist.deferred().is_empty() && is_settled();
        if !self.is_granting && (patience_is_up || all_are_in_line()) {
            self.is_granting = true;
            // Until preemption has been planned again, its claimants would seem to wait for another reason.
            if self.cache.pods.notices().is_empty() {
                outbox.start_reports();
            }
            worklist.request(Pass::Sweep);
            // The first grants must already go by recent usage.
            self.fairness.sample(&self.cx.scheduler.usage(), &self.cache.cluster, &mut self.cx);
        }
        let mut room =
            if self.is_granting && !self.is_retiring { self.cx.outbox.room_for_grants() } else { 0 };
        self.cx.scheduler.set_paused(self.cx.outbox.slow_namespaces_without_room());
        while room > 0 {
            let budget = end.checked_sub(self.cx.steps()).filter(|left| *left > 0);
            let grants = budget.and_then(|budget| self.cx.scheduler.grant_within(budget, self.cx.now));
            self.was_interrupted = grants.is_none();
            if !self.was_interrupted {
                self.cx.outbox.note_turn_of_grants();
            }
            let grants = grants.unwrap_or_default();
            room = if grants.is_empty() { 0 } else { room.saturating_sub(grants.len()) };
            self.accept(grants);
        }
    }

    /// Hands grants that were made together, each with its charge, to whoever carries them out.
    fn accept(&mut self, grants: Vec<Grant>) {
        let (mut placed, mut launched): (Vec<PlacedMember>, Vec<Key>) = Default::default();
        for grant in grants {
            self.cx.spend(STEPS_PER_GRANT);
            let demand = self.demands.key_of(grant.ask).cloned();
            if let Some(namespace) = demand.as_ref().and_then(DemandKey::namespace_of_pod) {
                self.quarantine.note_grant(&grant.node, namespace, &self.cache, &mut self.cx);
            }
            match demand {
                Some(DemandKey::Followers(application, role)) => {
                    self.kept_room.add(&application, &role, Some(grant.charge));
                    self.cx.worklist.mark(application.of(Kind::Application));
                }
                Some(DemandKey::Source(owner)) => launched.extend(self.accept_for_source(owner, grant)),
                Some(DemandKey::Batch(application, batch)) => {
                    let Cache { groups, workloads, .. } = &mut self.cache;
                    let Some(mut member) = groups.place_next(&application, &batch, workloads, &mut self.cx)
                    else {
                        self.cx.scheduler.release(grant.charge);
                        continue;
                    };
                    let annotations = std::mem::take(&mut member.annotations);
                    self.launcher.add_binding(
                        &member.pod,
                        grant.node,
                        Some(grant.charge),
                        annotations,
                        &self.cache.cluster,
                        &self.cx,
                    );
                    if let Some(next) = self
                        .cache
                        .groups
                        .next_in(&application, &batch)
                        .and_then(|pod| self.launcher.unbound(pod))
                    {
                        self.demands.set_next_pod(grant.ask, next.shape.constraints.clone(), &mut self.cx);
                    }
                    placed.push(member);
                }
                Some(DemandKey::Growth(owner, slot)) => {
                    self.demands.remove(&DemandKey::Growth(owner.clone(), slot), &mut self.cx);
                    self.resizes.grant(owner, slot, grant.charge, &mut self.cx);
                }
                None => self.cx.scheduler.release(grant.charge),
            }
        }
        self.launcher.launch_together(launched);
        if placed.len() > 1 {
            self.launcher.bind_together(
                placed.iter().filter(|member| member.is_in_gang).map(|member| member.pod.clone()).collect(),
                &self.cx,
            );
        }
        placed.iter().for_each(|member| self.launcher.prepare(&member.pod, &self.cache, &mut self.cx));
        self.deliver();
    }

    /// Returns the pod, if it is a gang's and must have its volumes or devices before it is bound.
    fn accept_for_source(&mut self, owner: Owner, grant: Grant) -> Option<Key> {
        let Self { cx, cache, gangs, demands, spares, sources, launcher, .. } = self;
        let grant = gangs.keep_if_early(&owner, grant, &cache.workloads, cx)?;
        let Some(slot) = cache.workloads.grant(&owner, grant.node.clone()) else {
            cx.scheduler.release(grant.charge);
            return None;
        };
        demands.set_disfavoured(grant.ask, cache.workloads.disfavoured(&owner), cx);
        spares.note_grant(&owner);
        let Some(pod) = sources.granted_pod(&owner, cache) else {
            cx.scheduler.release(grant.charge);
            return None;
        };

        let awaits_gang = pod.unbound.is_some()
            && cache.workloads.gang_of(&owner).is_some()
            && (sources.has_volume_claims(&owner) || cx.scheduler.has_granted_devices(grant.charge));
        let key = awaits_gang.then(|| owner.pod(slot));
        launcher.add_launch(owner, slot, grant, pod, cx);
        key
    }

    fn run_tasks(&mut self, end: Steps) {
        while self.cx.steps() < end
            && let Some(task) = self.cx.outbox.pop_task(self.cx.now)
        {
            let Self { cx, cache, launcher, .. } = self;
            match task {
                Task::Record(target) => drop(self.write_status(target)),
                Task::Probe(owner) => self.probes.send(owner, cache, cx),
                Task::Launch(pod) => launcher.send_launch(&pod, cx),
                Task::Bind(pod) => launcher.send_binding(&pod, cx),
                Task::Pod(pod) => cache.pods.send_request(&pod, &cache.workloads, cx),
                Task::OneOff(target) => cx.outbox.send_one_off(target),
                Task::Resize(owner, slot) => self.resizes.send(owner, slot, cache, cx),
                Task::Spare(owner, slot) => self.spares.send(owner, slot, &self.sources, launcher, cache, cx),
            }
        }
    }

    fn replied(&mut self, id: RequestId, reply: Reply) {
        let Some((target, purpose)) = self.cx.outbox.complete(id, self.cx.now) else { return };
        let Self { cx, cache, launcher, .. } = self;
        match purpose {
            Purpose::Status { uid, replaces, events } => {
                self.status_replied(target, (&uid, replaces), events, &reply)
            }
            Purpose::Launch(request) => {
                let reply = LaunchReply::new(request, reply);
                launcher.note_made(&target.key, &reply);
                if reply.is_conclusive() {
                    self.release_held_back(&target.key);
                }
                self.launcher.launch_replied(target.key, reply, &self.cache, &mut self.cx);
            }
            Purpose::Bind { uid } => launcher.binding_replied(target.key, &uid, &reply, cx),
            Purpose::Condition { uid } => launcher.condition_replied(&target.key, &uid, &reply, cx),
            Purpose::Pod { uid, request } => {
                cache.pods.replied(&target.key, (&uid, request), &reply, &cache.workloads, &cache.cluster, cx)
            }
            Purpose::Probe { owner, recipe } => {
                if let Err(refusal) = self.probes.replied(&owner, &recipe, reply, cache, cx) {
                    self.refuse(&owner, &refusal);
                }
            }
            Purpose::Spare(owner) => {
                let is_signal = self.probes.shape(&owner).is_some_and(|shape| !shape.is_gated);
                if let Err(refusal) = self.spares.replied(&owner, reply, is_signal, cx.now) {
                    self.refuse(&owner, &refusal);
                }
            }
            Purpose::Resize { owner, slot } => self.resizes.replied(owner, slot, &reply, cx),
            Purpose::OneOff => {
                if target.kind == Kind::DeviceClaim {
                    cx.worklist.mark_claim(target.key.clone());
                }
                if let Some(written) = cx.outbox.one_off_replied(&target, reply, &mut cx.worklist, cx.now) {
                    self.apply_reply(target.kind, &written);
                    self.end_one_off(&target);
                }
            }
            Purpose::Event => {}
        }
    }

    /// A one-off write, or the cooldown after it, is over. Whoever asked for it looks at whether it is still needed.
    fn end_one_off(&mut self, target: &Target) {
        let Self { cx, launcher, .. } = self;
        if !cx.outbox.end_one_off(target, &mut cx.worklist) {
            return;
        }
        match target.kind {
            Kind::Queue => {
                cx.worklist.request(Pass::Sweep);
                self.auto_queues.ensure_first_queues(&self.cache.cluster, cx);
            }
            Kind::Ask => cx.worklist.mark(target.clone()),
            Kind::Node => self.quarantine.publish(&target.key.name, &self.cache, cx),
            Kind::Claim | Kind::Volume => cx.worklist.request(Pass::Storage),
            Kind::DeviceClaim => cx.worklist.mark_claim(target.key.clone()),
            Kind::Pod if launcher.is_being_deleted(&target.key) => launcher.delete_unbound(&target.key, cx),
            Kind::Pod => {
                launcher.review_claims_of(&target.key, &self.cache, cx);
                self.reservations.recheck_signal(&target.key, cx);
            }
            _ => {}
        }
    }

    fn send_reports(&mut self) {
        let end = self.cx.slice_end();
        while self.cx.steps() < end
            && let Some(target) = self.cx.outbox.pop_report(self.cx.now)
        {
            if let Some(id) = self.write_status(target) {
                self.cx.outbox.note_report_sent(id);
            }
        }
    }

    fn write_status(&mut self, target: Target) -> Option<RequestId> {
        if target.kind == Kind::Pod {
            return self.launcher.write_condition(&target.key, &mut self.cx);
        }
        if self.cx.outbox.is_writing_status(&target) {
            return None;
        }
        if self.cx.worklist.unmark(&target) {
            self.review_one(&target);
        }
        self.cx.spend(STEPS_PER_STATUS);
        self.refresh_waits_shown_by(&target);
        let (statuses, inputs, cx) = self.for_statuses();
        statuses.write(target, inputs, cx)
    }

    fn status_replied(
        &mut self,
        target: Target,
        (uid, replaces): (&Name, Revision),
        events: Vec<Event>,
        reply: &Reply,
    ) {
        let Some(known) = self.meta(target.kind, &target.key).filter(|meta| meta.uid == *uid) else { return };
        // Any later revision is this write's, or later still.
        let has_shown = known.revision > replaces;
        self.cx.outbox.note_status_reply(&target, reply, self.cx.now);
        if let Reply::Done(json) = reply {
            if !has_shown {
                self.apply_reply(target.kind, json);
            }
            events.into_iter().for_each(|event| self.cx.outbox.announce(&target, uid, event, self.cx.now));
        }
        match target.kind {
            Kind::Queue => self.statuses.plan_queue(&target.key, &self.cache.cluster, &mut self.cx),
            Kind::Config => self.cx.plan_status(target, Urgency::Report),
            kind if kind.is_pod_group() => {
                let revision = self.meta(kind, &target.key).map(|meta| meta.revision);
                self.statuses.note_pod_group_reply(&target, reply, revision.filter(|now| *now == replaces));
                self.cx.plan_status(target, Urgency::Report);
            }
            _ => self.cx.worklist.mark(target),
        }
    }

    /// Splits the engine into the writer of statuses, what it reads, and the context.
    fn for_statuses(&mut self) -> (&mut Statuses, StatusInputs<'_>, &mut Context) {
        let Self { statuses, cache, reservations, launcher, demands, resizes, forecaster, cx, .. } = self;
        (statuses, StatusInputs { cache, reservations, launcher, demands, resizes, forecaster }, cx)
    }
}
