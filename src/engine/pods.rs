//! The pods in the cluster: whose each is, and for Bobbin's own, their timeouts and deletion.

use std::sync::Arc;

use internment::ArcIntern;

use super::applications::Application;
use super::charges::Footprint;
use super::preemption::{notice_patch, preempted_mark};
use super::source::Owner;
use super::spares::Spare;
use super::{Alarm, Engine, Purpose, Task};
use crate::api::{Duration, keys};
use crate::lifecycle::{Cause, Ending, Presence, Sighting, Slot};
use crate::model::{Body, Key, Kind, Meta, Object, PodView, Reply, Role, Sizing, Verb, slot_in};
use crate::scheduler::{ApplicationId, ChargeId, Millis, Name, PodConstraints, Resources};
use crate::timers::back_off;

/// How often to look again at an overdue pod whose node still answers.
const OVERDUE_RECHECK: Millis = 10_000;

/// A pod that is evicted this soon was probably never welcome.
const BRIEF_LIFE: Millis = 10_000;

/// A creation time is rounded down to the second.
const TIMESTAMP_SLACK: Millis = 1000;

#[derive(Debug)]
pub struct Pod {
    pub uid: Name,
    pub charge: Option<ChargeId>,
    pub ours: Option<Box<Ours>>,
    /// For any other pod, the room that it holds or is expected to.
    pub foreign: Option<Box<Footprint>>,
}

#[derive(Debug)]
pub struct Ours {
    pub owner: Owner,
    pub slot: Slot,
    pub seen: Sighting,
    /// The notice of preemption that the pod itself shows.
    pub shown_notice: Option<Millis>,
    pub request: Resources,
    pub sizing: Option<ArcIntern<Sizing>>,
    pub constraints: Arc<PodConstraints>,
    /// `None` for a pod that Bobbin made.
    pub role: Option<Role>,
    /// Whether its nodeSelector does, in which case it borrows nothing.
    pub names_partition: bool,
    /// Whether it is to be marked as preempted before it is deleted, for its controller to see.
    pub owes_mark: bool,
    /// When it was given its node.
    pub created: Millis,
    pub grace: Millis,
    due_to_go: Option<Millis>,
    pub payer: Option<ApplicationId>,
    pub is_unwanted: bool,
    /// Overdue on a silent node: it holds that node's room, but nothing waits for it.
    pub is_abandoned: bool,
    /// Whether a request about it is in flight, or a delete has been accepted.
    pub is_in_hand: bool,
    pub failures: u32,
}

impl Ours {
    pub fn is_leaving(&self) -> bool {
        self.is_unwanted || self.seen.ending.is_some()
    }
}

impl Engine {
    pub(super) fn apply_pod(&mut self, meta: Meta, mut view: PodView) {
        let key = &meta.key;
        if self.pods.get(key).is_some_and(|pod| pod.uid != meta.uid) {
            self.remove_pod(key);
        }
        if self.see_signal(&meta, &view) {
            return drop(self.pods.insert(
                key.clone(),
                Pod { uid: meta.uid.clone(), charge: None, ours: None, foreign: None },
            ));
        }
        let made = identify(&meta);
        let (identity, role) = match made.clone() {
            Some(made) => (Some(made), None),
            None => self.enlist(&meta, &view).map(|(owner, role)| ((owner, Slot::default()), role)).unzip(),
        };
        let (mut charge, known) = self.pods.remove(key).map_or((None, None), |pod| (pod.charge, pod.ours));
        match &view.unplaced {
            Some(unplaced) if identity.is_some() && view.presence.is_live() => {
                let made_from = meta.annotations.made_from.clone();
                self.see_unbound(&meta, unplaced, made.map(|(owner, slot)| Spare { owner, slot, made_from }));
            }
            Some(_) => self.forget_unbound(key),
            None => charge = self.see_bound(key).or(charge),
        }
        let expected_on = view.unplaced.as_ref().and_then(|unplaced| unplaced.expected_on.as_ref());
        let expected_on = expected_on.filter(|node| {
            identity.is_none() && meta.deleting.is_none() && self.could_take(node, &view.request)
        });
        let identity = identity.zip(view.node.clone());
        let known = known.and_then(|ours| match &identity {
            Some(((owner, _), _)) if *owner == ours.owner => Some(ours),
            _ => {
                self.disown(key, &ours);
                None
            }
        });
        let Some(((owner, slot), node)) = identity else {
            let holding = view.node.as_ref().or(expected_on).filter(|_| view.presence.is_live());
            let foreign = holding
                .cloned()
                .map(|node| Footprint { node, request: view.request, constraints: view.constraints }.into());
            self.pods.insert(key.clone(), Pod { uid: meta.uid.clone(), charge, ours: None, foreign });
            return self.settle_charge(key);
        };
        let attempt = meta.labels.get(keys::ATTEMPT).and_then(|number| number.parse().ok()).unwrap_or(1);
        let seen = Sighting { node, attempt, presence: view.presence, ending: None };
        let (mut ours, charge) = match known {
            Some(ours) => (ours, charge),
            None => self.first_sight(&meta, owner, slot, seen, &view, charge),
        };
        // Nothing stops a plain pod for an early result, so it ends only when it has finished or is deleted.
        view.ending.take_if(|_| role.is_some() && view.presence.is_live() && meta.deleting.is_none());
        self.learn_from(&ours, &view);
        let stall = view.stall.filter(|stall| stall.cause == Cause::Unrunnable && view.ending.is_none());
        self.note_stall(&ours, stall.map(|stall| stall.diagnostics));
        (ours.seen.presence, ours.request, ours.due_to_go) = (view.presence, view.request, meta.deleting);
        ours.seen.ending = ours.seen.ending.take().or(view.ending);
        (ours.sizing, ours.constraints, ours.role) = (view.sizing, view.constraints, role);
        ours.shown_notice = meta.notice();
        self.pods.insert(key.clone(), Pod { uid: meta.uid.clone(), charge, ours: Some(ours), foreign: None });
        self.introduce(key);
    }

    fn first_sight(
        &mut self,
        meta: &Meta,
        owner: Owner,
        slot: Slot,
        seen: Sighting,
        view: &PodView,
        mut charge: Option<ChargeId>,
    ) -> (Box<Ours>, Option<ChargeId>) {
        let (mut is_unwanted, request) = (false, &view.request);
        if self.launches.get(&meta.key).is_some_and(|launch| launch.owner == owner)
            && let Some(launch) = self.launches.remove(&meta.key)
        {
            charge.replace(launch.charge).into_iter().for_each(|other| self.scheduler.release(other));
            is_unwanted = launch.is_unwanted;
            // Admission may have changed since the dry run.
            if let Some((source, _)) = self.source(&owner)
                && source.shape.as_ref().is_some_and(|shape| shape.request != *request)
            {
                source.forget_shape();
            }
        }
        self.pods_of.entry(owner.uid.clone()).or_default().insert(meta.key.clone());
        // A notice survives a restart on the pod itself. A new pod may be what a plan was waiting for.
        self.notices.extend(meta.notice().map(|deadline| (meta.key.clone(), deadline)));
        self.sweep.is_owed = true;
        let (request, created) = (request.clone(), view.placed.max(meta.created));
        let (due_to_go, payer, is_abandoned, is_in_hand) = (None, None, false, false);
        (
            Box::new(Ours {
                owner,
                slot,
                seen,
                shown_notice: None,
                request,
                created,
                grace: view.grace,
                due_to_go,
                payer,
                is_unwanted,
                is_abandoned,
                is_in_hand,
                failures: 0,
                sizing: None,
                constraints: view.constraints.clone(),
                role: None,
                names_partition: view.node_selector.contains_key(&self.settings.scheduler.partition_label),
                owes_mark: false,
            }),
            charge,
        )
    }

    /// A kubelet that keeps turning pods away must not be sent more as fast as it can refuse them.
    fn learn_from(&mut self, before: &Ours, now: &PodView) {
        match now.ending.as_ref().filter(|_| before.seen.ending.is_none()) {
            Some(Ending { cause: Cause::TurnedAway, diagnostics }) => {
                let reason = diagnostics.split(':').next().unwrap_or_default();
                self.refuse(&before.owner, &format!("A kubelet turned the pod away: {reason}."));
            }
            Some(Ending { cause, .. }) if cause.is_rejection() && self.now < before.created + BRIEF_LIFE => {
                let runs = if before.owner.target.kind == Kind::Ask {
                    before.slot.try_number + 1
                } else {
                    before.slot.index
                };
                self.slow_down(&before.owner, runs, "A kubelet keeps evicting the pod as soon as it starts.");
            }
            _ if now.presence > before.seen.presence
                && now.presence > Presence::Starting
                && before.seen.ending.is_none() =>
            {
                self.source(&before.owner).into_iter().for_each(|(source, _)| source.take_heart());
            }
            _ => {}
        }
    }

    fn note_stall(&mut self, ours: &Ours, stall: Option<String>) {
        let key = (ours.owner.uid.clone(), ours.slot);
        match stall {
            Some(stall) => self.stalls.insert(key, stall),
            None => self.stalls.remove(&key),
        };
    }

    /// Shows an owner all of its pods, as when it or its application has just been seen.
    pub(super) fn introduce_all(&mut self, owner: &Name) {
        self.pods_of.get(owner).cloned().into_iter().flatten().for_each(|pod| self.introduce(&pod));
    }

    pub(super) fn introduce(&mut self, key: &Key) {
        let Some(ours) = self.ours(key).filter(|ours| !ours.is_abandoned) else {
            return self.review_pod(key);
        };
        let (owner, slot, seen) = (ours.owner.clone(), ours.slot, ours.seen.clone());
        self.tell(&owner, |containers| containers.observe(slot, seen));
        let payer = self.pods[key]
            .ours
            .as_ref()
            .and_then(|ours| self.application_of_pod(ours))
            .map(|application| application.id);
        if let Some(ours) = self.ours(key) {
            // It stays with its queue while it stops, though its application be gone.
            ours.payer = payer.or(ours.payer);
        }
        self.review_pod(key);
    }

    pub(super) fn application_of_pod(&self, ours: &Ours) -> Option<&Application> {
        match ours.role {
            Some(_) => self.applications.get(&ours.owner.target.key).filter(|found| found.takes_plain_pods()),
            None => self.application_of(&ours.owner),
        }
    }

    /// Room is left for another scheduler's pod only on a node that could ever take it.
    fn could_take(&self, node: &str, request: &Resources) -> bool {
        self.scheduler.node_extent(node).is_none_or(|(_, allocatable)| request.fits_in(allocatable))
    }

    /// Brings its charge up to date, and acts on or sets its next deadline.
    pub(super) fn review_pod(&mut self, key: &Key) {
        self.alarms.cancel(&Alarm::Pod(key.clone()));
        self.abandon_if_overdue(key);
        let Some(Pod { ours: Some(ours), .. }) = self.pods.get(key) else { return };
        if let Some((deadline, _)) = self.start_deadline(ours).filter(|(deadline, _)| *deadline > self.now) {
            self.alarms.enter(deadline, Alarm::Pod(key.clone()));
        }
        if self.errand(key).is_some() {
            let pause = if ours.failures == 0 { 0 } else { back_off(ours.failures) };
            self.tasks.enter(self.now + pause, Task::Pod(key.clone()));
        }
        self.settle_charge(key);
    }

    fn abandon_if_overdue(&mut self, key: &Key) {
        let Some(ours) = self.pods.get_mut(key).and_then(|pod| pod.ours.as_mut()) else { return };
        let Some(due) = ours.due_to_go.filter(|_| ours.seen.presence.is_live() && !ours.is_abandoned) else {
            return;
        };
        let deadline = due.saturating_add(self.settings.node_lost_timeout);
        if self.now < deadline || self.started.is_none() {
            self.alarms.enter(deadline, Alarm::Pod(key.clone()));
        } else if self.scheduler.node_is_ready(&ours.seen.node) {
            self.alarms.enter(self.now + OVERDUE_RECHECK, Alarm::Pod(key.clone()));
        } else {
            ours.is_abandoned = true;
            let (owner, slot) = (ours.owner.clone(), ours.slot);
            self.tell(&owner, |containers| {
                containers.vanish(slot, Ending::new(Cause::Lost, "Its node was lost."))
            });
        }
    }

    fn start_deadline(&self, ours: &Ours) -> Option<(Millis, Duration)> {
        if ours.seen.presence != Presence::Starting || ours.seen.ending.is_some() || ours.is_unwanted {
            return None;
        }
        let timeout = self.application_of(&ours.owner)?.stored.spec.start_timeout;
        Some((ours.created.saturating_add(timeout.millis).saturating_add(TIMESTAMP_SLACK), timeout))
    }

    pub(super) fn remove_pod(&mut self, key: &Key) {
        let Some(pod) = self.pods.remove(key) else { return };
        self.forget_unbound(key);
        self.delist(key);
        self.forget_signal(key);
        pod.charge.into_iter().for_each(|charge| self.scheduler.release(charge));
        pod.ours.into_iter().for_each(|ours| self.disown(key, &ours));
    }

    fn disown(&mut self, key: &Key, ours: &Ours) {
        self.notices.remove(key);
        self.note_stall(ours, None);
        self.alarms.cancel(&Alarm::Pod(key.clone()));
        self.tell(&ours.owner, |containers| {
            containers.vanish(ours.slot, Ending::new(Cause::Lost, "The pod was deleted."))
        });
        if self.pods_of.get_mut(&ours.owner.uid).is_some_and(|pods| pods.remove(key) && pods.is_empty()) {
            self.pods_of.remove(&ours.owner.uid);
        }
    }

    /// Deletes the pod, or stops it being made, if it is this owner's.
    pub(super) fn discard(&mut self, key: &Key, owner: &Name) {
        if self.launches.get(key).is_some_and(|launch| launch.owner.uid == *owner) {
            self.cancel_launch(key);
        } else if let Some(ours) = self.ours(key).filter(|ours| ours.owner.uid == *owner) {
            ours.is_unwanted = true;
            self.review_pod(key);
        }
    }

    /// The garbage collector would get to them too, but slowly, and their room is wanted.
    pub(super) fn discard_all(&mut self, owner: &Name, orphaning: bool) {
        let launches =
            self.launches.iter().filter(|(_, launch)| launch.owner.uid == *owner).map(|(key, _)| key);
        let pods = self.pods_of.get(owner).filter(|_| !orphaning).into_iter().flatten();
        launches
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .chain(pods)
            .cloned()
            .collect::<Vec<Key>>()
            .iter()
            .for_each(|key| self.discard(key, owner));
    }

    /// The request that the pod is due, if any.
    fn errand(&self, key: &Key) -> Option<(Verb, Purpose)> {
        let Pod { uid, ours: Some(ours), .. } = self.pods.get(key)? else { return None };
        let (uid, deadline) = (uid.clone(), self.notices.get(key).copied());
        if ours.is_in_hand || ours.due_to_go.is_some() {
            None
        } else if ours.owes_mark {
            Some((preempted_mark(&uid, self.now), Purpose::MarkPreempted { uid }))
        } else if ours.is_unwanted {
            Some((Verb::Delete { uid: uid.clone() }, Purpose::Delete { uid }))
        } else if self.start_deadline(ours).is_some_and(|(deadline, _)| deadline <= self.now) {
            // A start is timed out on a fresh read, lest the watch be behind.
            Some((Verb::Get, Purpose::CheckStart { uid }))
        } else {
            (ours.shown_notice != deadline && !ours.is_leaving())
                .then(|| (notice_patch(&uid, deadline), Purpose::Notify { uid, deadline }))
        }
    }

    pub(super) fn act_on_pod(&mut self, key: Key) {
        if let Some(((verb, purpose), ours)) = self.errand(&key).zip(self.ours(&key)) {
            ours.is_in_hand = true;
            self.send(key.of(Kind::Pod), verb, purpose);
        }
    }

    pub(super) fn pod_deleted(&mut self, key: Key, uid: &Name, reply: Reply) {
        if reply.error().is_some() && !reply.is_refusal(Reply::NOT_FOUND) {
            self.try_pod_again(&key, uid);
        }
    }

    pub(super) fn start_checked(&mut self, key: Key, uid: &Name, reply: Reply) {
        let read = if let Reply::Done(json) = &reply { Object::decode(Kind::Pod, json).ok() } else { None };
        if let Some(Object { body: Body::Pod(view), meta, .. }) = read
            && let PodView { stall: Some(stall), ending: None, .. } = *view
            && let Some(Pod { ours: Some(ours), .. }) = self.pods.get(&key).filter(|pod| pod.uid == meta.uid)
            && let Some((_, timeout)) =
                self.start_deadline(ours).filter(|(deadline, _)| *deadline <= self.now)
            && let is_answering = self.scheduler.node_is_ready(&ours.seen.node)
            && let Some(ours) = self.ours(&key)
        {
            let diagnostics = format!(
                "The pod was not running within the startTimeout of {timeout}. {}",
                stall.diagnostics
            );
            let cause = if is_answering { stall.cause } else { Cause::Lost };
            (ours.seen.ending, ours.is_in_hand) = (Some(Ending::new(cause, diagnostics.trim_end())), false);
            self.introduce(&key);
        } else {
            self.try_pod_again(&key, uid);
        }
    }

    pub(super) fn try_pod_again(&mut self, key: &Key, uid: &Name) {
        if let Some(Pod { ours: Some(ours), .. }) = self.pods.get_mut(key).filter(|pod| pod.uid == *uid) {
            (ours.is_in_hand, ours.failures) = (false, ours.failures.saturating_add(1));
            self.review_pod(key);
        }
    }

    pub(super) fn ours(&mut self, key: &Key) -> Option<&mut Ours> {
        self.pods.get_mut(key)?.ours.as_deref_mut()
    }
}

/// A pod is Bobbin's by its owner reference and its name. Labels are anyone's to set.
fn identify(meta: &Meta) -> Option<(Owner, Slot)> {
    [Kind::Ask, Kind::Application].into_iter().find_map(|kind| {
        let owner = meta.owner(kind).filter(|owner| owner.controller == Some(true))?;
        let slot = slot_in(&meta.key.name, kind, &owner.name, &owner.uid)?;
        let key = Key { namespace: meta.key.namespace.clone(), name: owner.name.clone() };
        Some((Owner { target: key.of(kind), uid: owner.uid.clone() }, slot))
    })
}
