//! The deadlines of a managed pod, and the requests that it is due: one at a time, and again if one fails.

use serde_json::json;

use super::{ManagedPod, Pod, Pods};
use crate::api::{Duration, keys};
use crate::engine::cluster::Cluster;
use crate::engine::context::Context;
use crate::engine::outbox::{Event, PodRequest, Purpose, Task, Urgency};
use crate::engine::pod_event::PodEvent;
use crate::engine::worklist::Alarm;
use crate::engine::workloads::{Application, Workloads, stopping_time};
use crate::lifecycle::{Cause, Ending, Presence};
use crate::model::{Body, Key, Kind, Object, Owner, PodView, Reply, Verb, time};
use crate::scheduler::{Millis, Name, Timing};
use crate::timers::back_off;

/// How often to look again at an overdue pod whose node still answers.
const OVERDUE_RECHECK: Millis = 10_000;

/// Added to a start timeout, since a creation time is rounded down to the second.
const TIMESTAMP_SLACK: Millis = 1000;

/// How often a failed DisruptionTarget is written again. With the pauses, that takes about ten seconds.
const MARK_RETRIES: u32 = 7;
/// What it costs to review one pod.
const STEPS_PER_REVIEW: usize = 40;

impl ManagedPod {
    /// When a pod that is starting times out, and its application's `startTimeout`.
    fn start_deadline(&self, workloads: &Workloads) -> Option<(Millis, Duration)> {
        if self.seen.presence != Presence::Starting || self.is_leaving() {
            return None;
        }
        let timeout = workloads.application_of(&self.owner)?.stored.spec.start_timeout;
        Some((self.seen.placed_at.saturating_add(timeout.millis).saturating_add(TIMESTAMP_SLACK), timeout))
    }

    /// `notice` is when the pod is to be preempted.
    fn next_request(&self, notice: Option<Millis>, workloads: &Workloads, now: Millis) -> Option<PodRequest> {
        if self.has_request || self.due_to_go.is_some() {
            None
        } else if self.owes_mark {
            Some(PodRequest::MarkPreempted)
        } else if self.is_unwanted {
            Some(PodRequest::Delete)
        } else if self.start_deadline(workloads).is_some_and(|(deadline, _)| deadline <= now) {
            // A start is timed out on a fresh read, since the watch may be behind.
            Some(PodRequest::CheckStart)
        } else {
            (self.shown_notice != notice && !self.is_leaving()).then_some(PodRequest::ShowNotice(notice))
        }
    }

    fn abandon_if_overdue(&mut self, key: &Key, cluster: &Cluster, cx: &mut Context) {
        let Some(due) = self.due_to_go.filter(|_| self.seen.presence.is_live() && !self.is_abandoned) else {
            return;
        };
        let deadline = due.saturating_add(cluster.settings().node_lost_timeout);
        if cx.now < deadline || cx.started.is_none() {
            cx.worklist.set_alarm(deadline, Alarm::Pod(key.clone()));
        } else if cx.scheduler.node_is_ready(&self.seen.node) {
            cx.worklist.set_alarm(cx.now + OVERDUE_RECHECK, Alarm::Pod(key.clone()));
        } else {
            self.is_abandoned = true;
            let ending = Ending::new(Cause::Lost, "Its node was lost.");
            cx.worklist.post(PodEvent::Vanished {
                owner: Owner::clone(&self.owner),
                slot: self.slot,
                ending,
            });
        }
    }

    /// The ending of a pod whose start has timed out, if `reply` shows that it is still starting.
    fn timed_out(&self, uid: &Name, reply: &Reply, workloads: &Workloads, cx: &Context) -> Option<Ending> {
        let Reply::Done(json) = reply else { return None };
        let Object { body: Body::Pod(view), meta, .. } = Object::decode(Kind::Pod, json).ok()? else {
            return None;
        };
        let PodView { stall: Some(stall), ending: None, .. } = *view else { return None };
        let (_, timeout) =
            self.start_deadline(workloads).filter(|(at, _)| *at <= cx.now && meta.uid == *uid)?;
        let diagnostics =
            format!("The pod was not running within the startTimeout of {timeout}. {}", stall.diagnostics);
        let cause = if cx.scheduler.node_is_ready(&self.seen.node) { stall.cause } else { Cause::Lost };
        Some(Ending::new(cause, diagnostics.trim_end()))
    }
}

impl Pods {
    /// Brings a managed pod's charge and its owner's meter up to date, and acts on or sets its next deadline.
    pub fn review(&mut self, key: &Key, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        cx.spend(STEPS_PER_REVIEW);
        cx.worklist.cancel_alarm(&Alarm::Pod(key.clone()));
        self.expire_expectation(key, cx);
        self.review_limits(key, workloads, cluster, cx);
        let notice = self.notice_of(key);
        let Some(pod) = self.managed_mut(key) else { return };
        pod.abandon_if_overdue(key, cluster, cx);
        if let Some((deadline, _)) = pod.start_deadline(workloads).filter(|(deadline, _)| *deadline > cx.now)
        {
            cx.worklist.set_alarm(deadline, Alarm::Pod(key.clone()));
        }
        if pod.next_request(notice, workloads, cx.now).is_some() {
            let pause = if pod.failures == 0 { 0 } else { back_off(pod.failures) };
            cx.outbox.schedule(cx.now + pause, Task::Pod(key.clone()));
        }
        self.settle_charge(key, cx);
        self.meter(key, cx);
    }

    /// Works out when the pod will have gone, and gives it notice if a time limit is near.
    fn review_limits(&mut self, key: &Key, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        let Some(pod) = self.managed_mut(key) else { return };
        let application = pod.application(workloads);
        let allowance = match pod.role {
            Some(_) => application.map(Application::allowance).unwrap_or_default(),
            None => workloads.allowance(&pod.owner),
        };
        if pod.is_leaving() {
            pod.leaving_since.get_or_insert(cx.now);
        }
        let timing = match pod.due_to_be_gone() {
            // It keeps the bound that it had if that is sooner, since it may be that limit which stops it.
            Some(due) => {
                let deadline = due.saturating_add(stopping_time(0));
                Timing {
                    deadline: Some(pod.timing.deadline.map_or(deadline, |known| known.min(deadline))),
                    ..*pod.timing
                }
            }
            None => allowance.timing_of_placed(*pod.span, *pod.timing),
        };
        if *pod.timing != timing {
            pod.timing = timing.into();
        }
        let stops_at = allowance.stops_at.filter(|_| pod.seen.presence.is_live()).zip(application);
        let due = stops_at
            .map(|(at, application)| (at, at.saturating_sub(cluster.notice(&application.admission.queue))));
        if let Some((_, from)) = due.filter(|(_, from)| *from > cx.now) {
            cx.worklist.set_alarm(from, Alarm::Pod(key.clone()));
        }
        let (owner, notice) =
            (pod.owner.target.clone(), due.filter(|(_, from)| *from <= cx.now).map(|(at, _)| at));
        let before = match notice {
            Some(at) => self.limit_notices.insert(key.clone(), at),
            None => self.limit_notices.remove(key),
        };
        if before != notice {
            cx.plan_status(owner, Urgency::Record);
        }
    }

    pub fn review_all(&mut self, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        let mut owners: Vec<Name> = self.by_owner.keys().cloned().collect();
        owners.sort();
        self.review_each(
            owners.iter().flat_map(|owner| self.of_owner(owner)).collect(),
            workloads,
            cluster,
            cx,
        );
    }

    /// Reviews these pods, and puts off those that one slice has no steps for.
    pub fn review_each(
        &mut self,
        pods: Vec<Key>,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        let end = cx.slice_end();
        for key in pods {
            // What is found at start must have its limits before anything is decided by them.
            if cx.steps() < end || cx.started.is_none_or(|started| started == cx.now) {
                self.review(&key, workloads, cluster, cx)
            } else {
                self.deferred.push(&key.namespace.clone(), key)
            }
        }
    }

    /// Gives one slice to the reviews that have been put off.
    pub fn review_deferred(&mut self, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        let end = cx.slice_end();
        while cx.steps() < end
            && let Some(key) = self.deferred.pop(cx.now)
        {
            self.review(&key, workloads, cluster, cx);
        }
    }

    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        self.deferred.next_time(now)
    }

    /// Deletes the pod, if it is that of the owner with this UID.
    pub fn discard(
        &mut self,
        key: &Key,
        owner: &Name,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        if let Some(pod) = self.managed_mut(key).filter(|pod| pod.owner.uid == *owner) {
            pod.is_unwanted = true;
            self.review(key, workloads, cluster, cx);
        }
    }

    /// Deletes all the pods of the owner with this UID.
    pub fn discard_all(&mut self, owner: &Name, workloads: &Workloads, cluster: &Cluster, cx: &mut Context) {
        let own = self.of_owner(owner);
        for key in &own {
            self.managed_mut(key).into_iter().for_each(|pod| pod.is_unwanted = true);
        }
        self.review_each(own, workloads, cluster, cx);
    }

    /// Gives a pod notice of preemption at `deadline`, or withdraws its notice.
    pub fn set_notice(
        &mut self,
        key: &Key,
        deadline: Option<Millis>,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        let before = match deadline {
            Some(deadline) => self.notices.insert(key.clone(), deadline),
            None => self.notices.remove(key),
        };
        if let Some(pod) = self.managed(key).filter(|_| before != deadline) {
            cx.plan_status(pod.owner.target.clone(), Urgency::Record);
            self.review(key, workloads, cluster, cx);
        }
    }

    /// Ends a pod that is preempted, or whose gang is rolled back. One that Bobbin made is deleted once its owner has recorded that.
    pub fn stop(
        &mut self,
        key: &Key,
        ending: Ending,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        let Some(Pod { uid, managed: Some(pod), .. }) = self.all.get_mut(key) else { return };
        let reason = if ending.cause == Cause::Preempted { "Preempted" } else { "GangRolledBack" };
        let event = Event::warning(reason, ending.diagnostics.clone());
        pod.seen.ending = Some(ending.into());
        if pod.role.is_some() {
            // Nothing is recorded of a plain pod, so there is no write to wait for.
            pod.is_unwanted = true;
            pod.owes_mark = true;
            cx.outbox.announce(&key.of(Kind::Pod), uid, event, cx.now);
        }
        self.notices.remove(key);
        self.introduce(key, workloads, cluster, cx);
    }

    pub fn send_request(&mut self, key: &Key, workloads: &Workloads, cx: &mut Context) {
        let notice = self.notice_of(key);
        let Some(Pod { uid, managed: Some(pod), .. }) = self.all.get_mut(key) else { return };
        let Some(request) = pod.next_request(notice, workloads, cx.now) else {
            return;
        };
        pod.has_request = true;
        cx.outbox.send(
            key.of(Kind::Pod),
            verb(request, uid, pod.seen.ending.as_deref(), cx.now),
            Purpose::Pod { uid: uid.clone(), request },
        );
    }

    /// `asked` is the UID of the pod that the request was about, and the request.
    pub fn replied(
        &mut self,
        key: &Key,
        asked: (&Name, PodRequest),
        reply: &Reply,
        workloads: &Workloads,
        cluster: &Cluster,
        cx: &mut Context,
    ) {
        let (uid, request) = asked;
        let Some(Pod { managed: Some(pod), .. }) = self.all.get_mut(key).filter(|pod| pod.uid == *uid) else {
            return;
        };
        let is_done = reply.error().is_none();
        match request {
            PodRequest::Delete if is_done || reply.is_refusal(Reply::NOT_FOUND) => return,
            PodRequest::ShowNotice(deadline) if is_done => pod.shown_notice = deadline,
            // Without the mark a Job counts the loss as a failure. But one that keeps failing must not save the pod.
            PodRequest::MarkPreempted if is_done || pod.failures >= MARK_RETRIES => {
                pod.owes_mark = false;
                pod.failures = 0;
            }
            PodRequest::CheckStart if let Some(ending) = pod.timed_out(uid, reply, workloads, cx) => {
                pod.testify_to_ending(key, &ending, cx);
                pod.seen.ending = Some(ending.into());
                pod.has_request = false;
                return self.introduce(key, workloads, cluster, cx);
            }
            _ => pod.failures = pod.failures.saturating_add(1),
        }
        pod.has_request = false;
        self.review(key, workloads, cluster, cx);
    }
}

fn verb(request: PodRequest, uid: &Name, ending: Option<&Ending>, now: Millis) -> Verb {
    match request {
        PodRequest::CheckStart => Verb::Get,
        PodRequest::Delete => Verb::Delete { uid: uid.clone() },
        PodRequest::ShowNotice(deadline) => Verb::MergePatch(
            json!({"metadata": {"uid": uid, "annotations": {keys::PREEMPT_AT: deadline.map(time)}}}),
        ),
        PodRequest::MarkPreempted => {
            let message = match ending.map(|ending| ending.cause) {
                Some(Cause::Stopped) => "bobbin: stopped, since its gang could not be made whole",
                _ => "bobbin: preempted to give another its share",
            };
            let condition = json!({
                "type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler",
                "message": message, "lastTransitionTime": time(now),
            });
            Verb::PatchStatus(json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}))
        }
    }
}
