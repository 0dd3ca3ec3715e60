//! Wiring: the order in which components look at a marked object, and the sweep.

use super::cache::Cache;
use super::demands::{DemandKey, DesiredDemand, plan_reason};
use super::evictor::{self, Eviction, EvictionPlan};
use super::outbox::Urgency;
use super::sources::Need;
use super::worklist::{Alarm, AuditStage, Pass, SweepStage};
use super::{Engine, batches, spares};
use crate::engine::workloads::PlainPods;
use crate::lifecycle::{Cause, Effect, Ending};
use crate::model::{Key, Kind, Owner, Reason, ReasonCode, Target};
use crate::scheduler::{AskId, NoFit, Steps, Wait};

/// What an alarm and a review cost, besides what their components count.
const STEPS_PER_ALARM: usize = 30;
const STEPS_PER_REVIEW: usize = 200;
/// What each of its asks adds to an application's review.
const STEPS_PER_ASK: usize = 40;
/// What it costs a sweep to go over one object of any kind, and to write out one queue's figures.
const STEPS_PER_OBJECT: usize = 10;
const STEPS_PER_QUEUE: usize = 200;
const ROLLED_BACK: &str = "Stopped: its gang could not be made whole.";

impl Engine {
    /// Acts on the passes that are requested, then reviews what is marked. Whatever is left when the meter reaches `end` is put off.
    pub(super) fn review(&mut self, end: Steps) {
        if self.cx.worklist.take_request(Pass::DeviceStock) {
            self.cache.cluster.take_stock(&mut self.cx);
        }
        while let Some(claim) = self.cx.worklist.pop_claim() {
            self.launcher.review_claim(&claim, &self.cache, &mut self.cx);
            self.deliver();
        }
        if self.cx.worklist.take_request(Pass::ReviewAll) {
            self.cache.cluster.limit_queues(&mut self.cx);
            self.cx.worklist.mark_all(Kind::Reservation, self.reservations.keys());
            self.cx.worklist.mark_all(Kind::Application, self.cache.workloads.applications().keys());
            self.cx.worklist.mark_all(Kind::Ask, self.cache.workloads.asks().keys());
            self.cx.worklist.request(Pass::Sweep);
        }

        if self.cx.worklist.take_request(Pass::QueueDeleted) {
            self.review_those_in_deleted_queues();
        }
        while self.cx.worklist.take_request(Pass::Storage) {
            self.cx.scheduler.set_volumes(self.cache.cluster.storage().for_scheduler());
            self.cx.worklist.mark_storage_watchers();
            self.launcher.review_storage(&self.cache, &mut self.cx);
            self.deliver();
        }
        // Reviews go in rounds, so that an application is reviewed once for all of its asks and not once for each.
        while self.cx.worklist.has_marks() {
            let mut round = self.cx.worklist.take_marked();
            // The older of two applications is admitted first.
            round.sort_by_cached_key(|Target { kind, key }| {
                let created = self.meta(*kind, key).map(|meta| meta.created);
                (*kind, created.or_else(|| self.cache.groups.get(key)?.created()))
            });
            for target in round {
                let (namespace, is_first_poll) = (target.key.namespace.clone(), end == Steps::MAX);
                if is_first_poll
                    || (self.cx.steps() < end
                        && self.cx.worklist.deferred().is_clear(&namespace, self.cx.now))
                {
                    self.review_one(&target);
                } else {
                    self.cx.worklist.deferred_mut().push(&namespace, target);
                }
            }
        }
    }

    fn review_those_in_deleted_queues(&mut self) {
        let (workloads, tree) = (&self.cache.workloads, self.cx.scheduler.queues());
        let stranded = workloads.applications().iter().filter(|(_, found)| {
            !found.has_ended()
                && found.admission.obstacle.is_none()
                && tree.missing_ancestor(&found.admission.queue).is_some()
        });
        let mut targets: Vec<Target> = stranded
            .flat_map(|(key, _)| {
                workloads
                    .sources_in(key)
                    .into_iter()
                    .map(|source| source.target)
                    .chain([key.of(Kind::Application)])
            })
            .collect();
        targets.sort();
        targets.dedup();
        targets.iter().for_each(|target| self.review_one(target));
    }

    /// Gives one slice to the reviews that have been put off.
    pub(super) fn review_deferred(&mut self) {
        let Cache { pods, workloads, cluster, .. } = &mut self.cache;
        pods.review_deferred(workloads, cluster, &mut self.cx);
        self.deliver();
        let end = self.cx.slice_end();
        while self.cx.steps() < end
            && let Some(target) = self.cx.worklist.deferred_mut().pop(self.cx.now)
        {
            self.review_one(&target);
        }
    }

    pub(super) fn review_one(&mut self, Target { kind, key }: &Target) {
        let start = self.cx.steps();
        self.cx.spend(STEPS_PER_REVIEW);
        match kind {
            Kind::Ask => self.review_ask(key),
            Kind::Reservation => self.reservations.review(key, &self.cache, &mut self.cx),
            _ => {
                let Cache { groups, workloads, cluster, .. } = &mut self.cache;
                self.cx.spend(workloads.count_asks(key) * STEPS_PER_ASK);
                groups.read_pod_groups(key, cluster, &mut self.cx);
                if let Some(lone) = groups.ensure_application(key, workloads, cluster, &mut self.cx) {
                    self.apply_application(lone);
                }
                self.review_application(key);
                self.review_group(key);
            }
        }
        self.deliver();
        let steps = self.cx.steps() - start;
        self.cx.worklist.deferred_mut().charge(&key.namespace, steps, self.cx.now);
    }

    /// Gives one slice to the alarms that are due.
    pub(super) fn ring_alarms(&mut self) {
        let end = self.cx.slice_end();
        while self.cx.steps() < end
            && let Some(alarm) = self.cx.worklist.pop_alarm(self.cx.now)
        {
            let Self { cx, cache, .. } = self;
            cx.spend(STEPS_PER_ALARM);
            match alarm {
                Alarm::Review(target) => cx.worklist.mark(target),
                Alarm::Pod(pod) => cache.pods.review(&pod, &cache.workloads, &cache.cluster, cx),
                Alarm::Binding(pod) => self.launcher.prepare(&pod, cache, cx),
                Alarm::CooldownOver(target) => self.end_one_off(&target),
                Alarm::Quarantine => self.quarantine.review(cache, cx),
                Alarm::Recheck => self.reservations.resume_rechecks(cache, cx),
                Alarm::DeviceStock => cx.worklist.request(Pass::DeviceStock),
                Alarm::Sweep => cx.worklist.start_sweep(),
                Alarm::Audit(stage) => self.audit(stage),
            }
            self.deliver();
        }
    }

    fn review_application(&mut self, key: &Key) {
        if let Some(state) = self.admission.review(key, &self.reservations, &self.cache, &mut self.cx) {
            self.cache.workloads.set_admission(key, state);
        }
        self.defer_to_other_leaders(key);
        self.review_clock(key);
        let Self { cx, cache: Cache { workloads, groups, cluster, pods }, .. } = self;
        let Some(application) = workloads.applications().get(key) else { return };
        let (master, group_end) = (application.owner(), groups.end_of(application, cluster, cx.now));
        let asks_are_in_step = workloads.pass_on_asks(key, cx);
        let Some(urgency) =
            workloads.review_application(key, asks_are_in_step, group_end, cluster.settings(), cx)
        else {
            return;
        };
        pods.meter_application(key, workloads, cx);
        self.predictor.review(key, workloads, &self.reservations, cx);
        let need = Need::of_master(key, workloads, cx);
        self.carry_out_effects(&master);
        if let Some(need) = need {
            self.update_demand(need);
        }
        self.review_gangs(key, asks_are_in_step);
        self.review_resizes(&master);
        self.cache.workloads.ensure_service(key, &self.cache.cluster, &mut self.cx);
        self.cache.workloads.wind_up(key, &mut self.cx);
        self.cx.plan_status(master.target, urgency);
    }

    /// Starts or stops the application's clock, and tells its pods if their limits have changed.
    fn review_clock(&mut self, key: &Key) {
        let Self { cx, cache: Cache { workloads, groups, pods, .. }, .. } = self;
        let group = groups.get(key).filter(|_| workloads.host_of_plain_pods(key).is_some());
        let is_gang = || group.is_some_and(|group| group.roles.floors().any(|floor| floor.count > 1));
        let plain = PlainPods {
            any_is_placed: group.is_some_and(|group| group.placed > 0),
            first_bound: &|| group.and_then(|_| groups.first_bound(key)),
            pause: &|| group.map(|_| pods.pause_of(&Owner::of_group(key).uid, is_gang())).unwrap_or_default(),
        };
        if workloads.review_clock(key, plain, cx) {
            let owners = workloads.sources_in(key).into_iter().chain([Owner::of_group(key)]);
            owners.for_each(|owner| self.review_pods_of(&owner));
        }
    }

    fn review_pods_of(&mut self, owner: &Owner) {
        let Self { cx, cache: Cache { workloads, pods, cluster, .. }, .. } = self;
        pods.review_each(pods.of_owner(&owner.uid), workloads, cluster, cx);
    }

    fn review_ask(&mut self, key: &Key) {
        let Some(ask) = self.cache.workloads.asks().get(key) else { return };
        let (owner, application) = (ask.owner(), ask.application.of(Kind::Application));
        if self.cache.workloads.link_to_application(&owner) {
            self.introduce_pods_of(&owner.uid);
        }
        let Some(urgency) = self.cache.workloads.review_ask(&owner, &mut self.cx) else { return };
        self.cache.pods.meter_ask(&owner, &self.cache.workloads, &self.cx);
        if self.cache.workloads.take_retiming_of_ask(key) {
            self.review_pods_of(&owner);
        }
        let before = self.scheduler_ask_of(&owner);
        let early_grants = self.gangs.settle_early_grants(&owner, &self.cache.workloads, &mut self.cx);
        self.accept(early_grants);
        self.carry_out_effects(&owner);
        if let Some(need) =
            Need::of_ask(&owner, self.gangs.has_early_grants(&owner), &self.cache.workloads, &self.cx)
        {
            self.update_demand(need);
        }
        if let Some(ask) = self.scheduler_ask_of(&owner)
            && let Some(placed) =
                self.cache.workloads.take_new_tally(key, before.is_none(), &self.cx.scheduler)
        {
            self.demands.set_placed(ask, placed, &mut self.cx);
        }
        self.review_resizes(&owner);
        self.cache.workloads.adopt(&owner, &mut self.cx);
        // A hub's copy is held only for a moment, and nobody at the hub sees its asks.
        let held =
            self.meta(Kind::Application, &application.key).and_then(|meta| meta.annotations.held.as_ref());
        if urgency == Urgency::Record || held.is_none() {
            self.cx.plan_status(owner.target, urgency);
        }
        self.cx.worklist.mark(application);
    }

    /// Puts a group's waiting pods in line, stops those of one that is killed or suspended, and forgets one that
    /// has nothing left.
    fn review_group(&mut self, key: &Key) {
        if self.cache.groups.get(key).is_none() {
            return;
        }
        let owner = Owner::of_group(key);
        if self.cache.groups.link_to_application(key, &self.cache.workloads) {
            self.introduce_pods_of(&owner.uid);
        }
        self.cache.groups.note_start(key, &self.cache.workloads, &mut self.cx);
        if self.gangs.review_group(key, &self.cache.groups, &mut self.cx) {
            let Self { cx, cache: Cache { pods, groups, workloads, cluster }, .. } = self;
            for pod in groups.roll_back(key, cx) {
                pods.stop(&pod, Ending::new(Cause::Stopped, ROLLED_BACK), workloads, cluster, cx);
            }
        }
        self.update_demands_of_group(key);
        let Self { cx, cache, .. } = self;
        if cache.groups.watch_for_idleness(key, &cache.workloads, cx) {
            return self.remove_group(key);
        }
        if key.is_lone() {
            cache.workloads.record_lone(key, cache.groups.get(key).is_some_and(|group| group.placed > 0), cx);
        }
        for member in cache.groups.members_to_stop(key, &cache.workloads) {
            self.discard(&member.pod, &owner);
            if member.is_deleted_unbound {
                self.launcher.delete_unbound(&member.pod, &mut self.cx);
            }
        }
    }

    fn update_demands_of_group(&mut self, key: &Key) {
        let mut asked_for = self.kept_room.roles(key);
        let Self { cx, cache, demands, launcher, kept_room, device_claims, .. } = self;
        let host = cache.groups.get(key).and_then(|group| group.host(key, &cache.workloads).ok());
        let may_run = host.is_some_and(|host| host.admission.obstacle.is_none());
        kept_room.trim(key, may_run.then_some(&cache.groups), cx);
        for batch in cache.groups.take_empty_batches(key) {
            demands.remove(&DemandKey::Batch(key.clone(), batch), cx);
        }
        for (demand, desired) in
            batches::desired_demands(key, kept_room, (launcher, device_claims), cache, cx)
        {
            if let DemandKey::Followers(_, role) = &demand {
                kept_room.add(key, role, None);
                asked_for.retain(|other| other != role);
            }
            demands.set(&demand, desired, cx);
        }
        asked_for.into_iter().for_each(|role| demands.remove(&DemandKey::Followers(key.clone(), role), cx));
        let Some(group) = cache.groups.get(key).filter(|_| !self.is_retiring) else { return };
        let swaps = kept_room.swap(key, group, demands, cx);
        if swaps.has_failed {
            cache.groups.mark_started(key, cx);
        }
        swaps.grants.into_iter().for_each(|grant| self.accept(vec![grant]));
    }

    /// A master that another leader has placed is that leader's to make, or there could be two. If its pod
    /// has no node, only that pod's deletion can prove that it never ran.
    fn defer_to_other_leaders(&mut self, key: &Key) {
        let Some(master) = self.cache.workloads.placed_master(key) else { return };
        if !master.is_ours {
            self.launcher.withdraw_if_held(&master.pod, &mut self.cx);
            self.deliver();
        }
        if self.launcher.unbound(&master.pod).is_some() && self.cache.workloads.note_master_unbound(key) {
            self.launcher.delete_unbound(&master.pod, &mut self.cx);
        }
    }

    /// Makes and deletes the pods that the source's lifecycle has asked for.
    fn carry_out_effects(&mut self, owner: &Owner) {
        self.cache.workloads.trim(owner, self.cache.cluster.settings().finished_pods_kept);
        for effect in self.cache.workloads.take_effects(owner) {
            match effect {
                Effect::Launch(slot) => self.launcher.launch(owner.pod(slot), &self.cache, &mut self.cx),
                Effect::Delete(slot) => self.discard(&owner.pod(slot), owner),
            }
            self.deliver();
        }
    }

    /// Puts a source in line, or finds what stands in the way, and gives it the spares that it should have.
    fn update_demand(&mut self, need: Need) {
        let (owner, is_pending) = (need.owner.clone(), need.is_pending);
        let mut desired = self.desired_demand(need);
        let Self { cx, cache, demands, probes, launcher, .. } = self;
        if let Some(Reason { code: ReasonCode::Unsupported | ReasonCode::OutsideAllowedRange, .. }) =
            desired.obstacle
        {
            probes.recheck(&owner, cx);
        }
        let is_gated = probes.shape(&owner).is_some_and(|shape| shape.is_gated);
        let span = probes.shape(&owner).map(|shape| shape.span).unwrap_or_default();
        (desired.timing, desired.grace) = (cache.workloads.allowance(&owner).timing(span), span.grace);
        if is_gated && is_pending {
            spares::hold_back_if_hopeless(&owner, demands, &mut desired, cx);
        }
        let slots = if is_pending {
            self.spares.wanted_slots(&owner, &desired, is_gated, &cache.workloads)
        } else {
            Some(Vec::new())
        };
        if let Some(slots) = slots {
            if is_gated {
                spares::limit_to_ungated(&owner, &slots, &mut desired, launcher, &cache.workloads);
            }
            spares::unwanted(&owner, &slots, launcher, cache)
                .iter()
                .for_each(|pod| launcher.delete_unbound(pod, cx));
            self.spares.make_missing(&owner, slots, launcher, cx);
        }
        let key = DemandKey::Source(owner.clone());
        if !is_pending {
            probes.cancel(&owner, cx);
            self.sources.forget(&owner);
            demands.withdraw(&key, cx);
        }
        demands.set(&key, desired, cx);
    }

    fn desired_demand(&mut self, need: Need) -> DesiredDemand {
        let Self { cx, cache, probes, sources, launcher, device_claims, .. } = self;
        let destination = match need.destination.clone() {
            _ if !need.is_pending => return need.out_of_line(None, &cache.workloads),
            Err(obstacle) => return need.out_of_line(Some(obstacle), &cache.workloads),
            Ok(destination) => destination,
        };
        let spec = probes.require_shape(&need.owner, cache, cx).and_then(|shape| {
            sources
                .describe(&need.owner, shape, &destination.partition, (launcher, device_claims), cache, cx)
                .map_err(Some)
        });
        match spec {
            Ok(spec) => need.in_line(&destination, spec, &cache.workloads),
            Err(obstacle) => need.out_of_line(obstacle, &cache.workloads),
        }
    }

    fn review_gangs(&mut self, key: &Key, asks_are_in_step: bool) {
        let Self { cx, cache: Cache { workloads, .. }, demands, probes, gangs, .. } = self;
        probes.forget_rollbacks_of_whole_gangs(key, workloads);
        let orders = gangs.review(key, asks_are_in_step, demands, workloads, cx);
        for (source, is_ready) in orders.line_up {
            demands.line_up(&DemandKey::Source(source), is_ready, cx);
        }
        for rollback in orders.rollbacks {
            workloads.tell(&rollback.source, cx, |all| all.stop_all(ROLLED_BACK));
            if rollback.had_begun {
                probes.pause_after_rollback(&rollback.source, cx);
            }
        }
    }

    pub(super) fn note_refusal_in_gang(&mut self, source: &Owner) {
        if self.gangs.note_refusal(source, &self.cache.workloads, self.cx.now) {
            self.probes.pause_after_rollback(source, &mut self.cx);
        }
    }

    fn review_resizes(&mut self, owner: &Owner) {
        let changes = self.resizes.review(owner, &self.cache, &mut self.cx);
        changes.ended.iter().for_each(|growth| self.demands.remove(growth, &mut self.cx));
        changes
            .begun
            .into_iter()
            .for_each(|(growth, desired)| self.demands.set(&growth, desired, &mut self.cx));
    }

    fn scheduler_ask_of(&self, owner: &Owner) -> Option<AskId> {
        self.demands.of_source(owner)?.ask
    }
}

/// The *sweep* does what any grant or ending can change, and is too costly to work out for each: preemption, why things
/// wait, and the queues' figures. It starts at most once a second. Like the audit, it reads everything, so it goes in stages.
impl Engine {
    /// Goes on with the sweep that is under way, if any, for one slice.
    pub(super) fn sweep(&mut self) {
        let (start, end) = (self.cx.steps(), self.cx.slice_end());
        let Some(mut stage) = self.cx.worklist.resume_sweep(self.cx.scheduler.version()) else { return };
        let next = loop {
            match self.sweep_stage(stage) {
                Some(next) if self.cx.steps() < end => stage = next,
                next => break next,
            }
        };
        self.cx.worklist.note_sweep(next, self.cx.steps() - start, self.cx.scheduler.version(), self.cx.now);
        self.deliver();
    }

    /// Returns the stage that follows.
    fn sweep_stage(&mut self, stage: SweepStage) -> Option<SweepStage> {
        let Self { cx, cache, .. } = self;
        match stage {
            SweepStage::Reviews => {
                cx.worklist.set_alarm(
                    cx.now.saturating_add(self.options.audit_interval),
                    Alarm::Audit(AuditStage::Sums),
                );
                if cx.worklist.take_request(Pass::ReviewAllSoon) {
                    cx.worklist.request(Pass::ReviewAll);
                }
                if cx.worklist.take_request(Pass::Nodes) {
                    cx.worklist.mark_node_watchers();
                }
                self.probes.forget_past_retries(cx.now);
                self.reservations.sweep(cache, cx);
                self.predictor.sweep(&cache.workloads, &self.reservations, cx);
                // Until the asks found at start are in line, every need would seem to have passed.
                Some(if self.is_granting { SweepStage::Preemption } else { SweepStage::Reasons })
            }
            SweepStage::Preemption => {
                self.preempt();
                self.cx.outbox.start_reports();
                Some(SweepStage::Forecasts)
            }
            SweepStage::Forecasts => {
                self.forecast();
                Some(SweepStage::Reasons)
            }
            SweepStage::Reasons => {
                self.auto_queues.delete_idle(
                    |queue| self.admission.has_applications_in(queue),
                    &cache.cluster,
                    cx,
                );
                self.demands.outdate_waits(cx);
                self.refresh_outdated_waits();
                Some(SweepStage::Conditions)
            }
            SweepStage::Conditions => {
                self.explain_unbound_pods();
                Some(SweepStage::Queues)
            }
            SweepStage::Queues => {
                cx.spend(cache.cluster.queues().len() * STEPS_PER_QUEUE);
                let usage = cx.scheduler.usage();
                self.fairness.sample(&usage, &cache.cluster, cx);
                self.statuses.refresh_queues(&usage, &self.fairness, cache, cx);
                Some(SweepStage::Views)
            }
            SweepStage::Views => {
                cx.spend(cache.workloads.unfinished().count() * STEPS_PER_OBJECT);
                let (_, inputs, cx) = self.for_statuses();
                inputs.plan_outdated_views(cx);
                if let Some(config) = inputs.cache.cluster.config() {
                    cx.plan_status(config.meta.key.of(Kind::Config), Urgency::Report);
                }
                None
            }
        }
    }

    /// Finds out, for one slice, why those demands wait that a sweep has outdated. Returns whether any reason has changed.
    pub(super) fn refresh_outdated_waits(&mut self) -> bool {
        let (end, mut has_changed) = (self.cx.slice_end(), false);
        while self.cx.steps() < end
            && let Some(demand) = self.demands.next_outdated(self.cx.now)
        {
            has_changed |= self.refresh_wait(&demand);
        }
        has_changed
    }

    pub(super) fn forecast(&mut self) {
        let Self { forecaster, demands, admission, reservations, cache, cx, .. } = self;
        if let Some(blocked) = forecaster.refresh(demands, admission, reservations, cache, cx) {
            demands.set_blocked(|ask| blocked.contains(&ask), &cache.workloads, cx);
        }
    }

    fn preempt(&mut self) {
        let EvictionPlan { evictions, given_up, withheld } =
            evictor::plan(&self.cache, &self.kept_room, &mut self.cx);
        given_up.into_iter().for_each(|charge| self.kept_room.give_up(charge, &mut self.cx));
        self.demands.set_withheld(withheld, &self.cache.workloads, &mut self.cx);
        for (pod, eviction) in evictions {
            let Self { cx, cache: Cache { pods, workloads, cluster, .. }, .. } = self;
            match eviction {
                Eviction::Spare => pods.set_notice(&pod, None, workloads, cluster, cx),
                Eviction::Notice(deadline) => {
                    cx.worklist.set_alarm(deadline, Alarm::Sweep);
                    pods.set_notice(&pod, Some(deadline), workloads, cluster, cx);
                }
                Eviction::Stop(message) => {
                    pods.stop(&pod, Ending::new(Cause::Preempted, &message), workloads, cluster, cx)
                }
            }
        }
        self.deliver();
    }

    /// Tells autoscalers, and whoever looks at a pod that has no node, what it waits for.
    fn explain_unbound_pods(&mut self) {
        let lacking = self.demands.in_line().filter(|(_, key, demand)| {
            !matches!(key, DemandKey::Growth(..)) && demand.wait.as_ref().is_some_and(Wait::is_for_nodes)
        });
        let shortages = self.cx.scheduler.shortages(lacking.map(|(ask, ..)| ask).collect());
        self.spares.plan_signals(&shortages, &self.demands, &self.sources, &self.cache, &mut self.cx);
        let (_, inputs, _) = self.for_statuses();
        for (pod, reason) in inputs.pod_conditions(&shortages) {
            self.cx.spend(STEPS_PER_OBJECT);
            self.launcher.explain(&pod, reason, &mut self.cx);
        }
        for owner in self.launcher.preparing().iter().filter_map(|pod| self.launcher.launch_owner(pod)) {
            plan_reason(owner, &self.cache.workloads, &mut self.cx);
        }
    }

    /// Brings up to date the waits that a status is about to show. An application shows only its first.
    pub(super) fn refresh_waits_shown_by(&mut self, Target { kind, key }: &Target) {
        let workloads = &self.cache.workloads;
        let sources = match kind {
            Kind::Ask => workloads.asks().get(key).map(|ask| ask.owner()).into_iter().collect(),
            Kind::Application
                if workloads.applications().get(key).is_some_and(|found| !found.has_ended()) =>
            {
                workloads.sources_in(key)
            }
            _ => Vec::new(),
        };
        for source in sources {
            self.refresh_wait(&DemandKey::Source(source.clone()));
            if let Some(slot) = self.resizes.first_in_line(&source) {
                self.refresh_wait(&DemandKey::Growth(source.clone(), slot));
            }
            let (_, inputs, _) = self.for_statuses();
            if inputs.notable_reason(&source).is_some() {
                let is_in_line = self.demands.of_source(&source).is_some_and(|demand| demand.wait.is_some());
                if is_in_line && self.forecaster.lacks(&key.of(*kind), &self.cx) {
                    self.forecast();
                }
                return;
            }
        }
    }

    /// Returns whether the reason has changed.
    fn refresh_wait(&mut self, demand: &DemandKey) -> bool {
        let has_changed = self.demands.refresh_wait(demand, &self.cache.workloads, &mut self.cx);
        if let DemandKey::Source(owner) = demand
            && let Some(Wait::OverMaximum { .. } | Wait::NoNodeFits { cause: NoFit::TooLarge { .. }, .. }) =
                self.demands.get(demand).and_then(|known| known.wait.as_ref())
        {
            self.probes.recheck(owner, &mut self.cx);
        }
        has_changed
    }

    pub(super) fn audit(&mut self, stage: AuditStage) {
        let Self { cx, cache, auditor, launcher, gangs, kept_room, resizes, .. } = self;
        cx.spend(cache.pods.len() * STEPS_PER_OBJECT);
        let next = match stage {
            AuditStage::Sums => {
                auditor.check_sums(cx);
                cx.worklist.forget_device_watchers(|Target { key, .. }| {
                    !cache.workloads.applications().contains_key(key)
                        && !cache.workloads.asks().contains_key(key)
                });
                AuditStage::StrayCharges
            }
            AuditStage::StrayCharges => {
                let held = cache
                    .pods
                    .charges()
                    .chain(launcher.charges())
                    .chain(gangs.charges())
                    .chain(kept_room.charges())
                    .chain(resizes.charges());
                auditor.check_for_strays(held, cx);
                AuditStage::Charges
            }
            AuditStage::Charges => {
                auditor.note_wrongly_charged(&cache.pods.mend_charges(cx));
                AuditStage::Containers
            }
            AuditStage::Containers => return auditor.check_containers(launcher, cache, cx),
        };
        cx.worklist.set_alarm(cx.now, Alarm::Audit(next));
    }
}
