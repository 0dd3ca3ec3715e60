//! The router as a pure step: objects, replies and the time go in; requests come out.
//!
//! Each object is a *task*, which is reviewed whenever it or its counterpart changes. A review asks for at
//! most one request, and there is no other until that is answered. Each cluster has its own pool of
//! requests, so one that is slow holds up only the tasks that need it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use super::homing::Offer;
use super::member::{Member, Promise};
use super::seen::{Content, Seen};
use super::shelves::Shelves;
use super::{Contact, HUB_KINDS, Input, Operation, Place, ROUTED_KINDS, Request};
use crate::api::{RoutingSetback, SecretReference};
use crate::model::{Key, Kind, Reply, RequestId, Revision, Target, Verb};
use crate::operator::{Change, Watched};
use crate::scheduler::{Millis, Name, ROOT_QUEUE};
use crate::timers::{FairQueue, Namespaced, TimerQueue, back_off};

/// How many requests may be in flight to one cluster.
const POOL: usize = 32;

/// How soon those without a home look again when a member's queues, namespaces or nodes have changed.
const RECONSIDER_AFTER: Millis = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Task(pub Place, pub Target);

impl Namespaced for Task {
    fn namespace(&self) -> &Name {
        &self.1.key.namespace
    }
}

/// A request for the task's own name, in some cluster.
pub(super) struct Step {
    pub place: Place,
    pub verb: Verb,
    pub operation: Operation,
    pub detail: String,
    /// For a read, the UID that is looked for.
    pub sought: Option<Name>,
}

/// What replies have shown that no object does.
#[derive(Debug, Default)]
pub(super) struct Memo {
    is_busy: bool,
    failures: u32,
    rests_until: Millis,
    /// The UID of a counterpart that a read has shown to be gone, which is for good.
    pub gone: Option<Name>,
    /// Where it is filed among the homeless.
    leader: Option<Target>,
    /// Why the member refused the last edit of this copy.
    pub refusal: Option<String>,
    /// The latest try, with the UID and generation of the original that it was for.
    pub setback: Option<((Name, i64), RoutingSetback)>,
}

#[derive(Debug)]
struct Flight {
    task: Task,
    place: Place,
    operation: Operation,
    sought: Option<Name>,
    /// Of the object, when the request was made.
    revision: Option<Revision>,
}

#[derive(Debug, Default)]
struct Lane {
    in_flight: usize,
    line: FairQueue<Task>,
}

#[derive(Debug, Default)]
pub struct Router {
    /// Tells this hub's copies from another's.
    pub(super) hub_id: String,
    pub(super) now: Millis,
    pub(super) hub: Shelves,
    pub(super) members: BTreeMap<Name, Member>,
    pub(super) memos: FxHashMap<Task, Memo>,
    pub(super) offers: FxHashMap<Target, Offer>,
    /// Promises to members, by when their queues will have shown them.
    pub(super) fading: VecDeque<(Millis, Name, Promise)>,
    /// The originals that wait for a member to suit them, by the original that each must go with, if any.
    homeless: BTreeMap<Option<Target>, BTreeSet<Target>>,
    pub(super) due: TimerQueue<Task>,
    lanes: BTreeMap<Place, Lane>,
    flights: FxHashMap<RequestId, Flight>,
    serial: u64,
}

impl Router {
    pub fn new(hub_id: &str) -> Self {
        Self { hub_id: hub_id.into(), ..Self::default() }
    }

    /// The members, each of which needs a [`Contact`] and its watches.
    pub fn members(&self) -> impl Iterator<Item = (&Name, &SecretReference)> {
        self.hub.all(Kind::Member).filter_map(|seen| match &seen.content {
            Content::Member(member) => Some((&member.meta.key.name, &member.spec.kubeconfig_secret)),
            _ => None,
        })
    }

    pub fn handle(&mut self, input: Input, now: Millis) {
        self.now = now;
        match input {
            Input::Changed(Place::Hub, change) => {
                self.hub.apply(change).into_iter().for_each(|each| self.hub_changed(each))
            }
            Input::Changed(Place::Member(name), change) => self.member_changed(&name, change),
            Input::Contact(name, contact) => self.contact_changed(&name, contact),
            Input::Reply(id, reply) => self.replied(id, &reply),
        }
    }

    /// The requests to send now. Call it after each batch of inputs, and at [`Self::next_deadline`].
    pub fn poll(&mut self, now: Millis) -> Vec<Request> {
        self.now = now;
        while let Some((_, name, promise)) = self.fading.pop_front_if(|(until, ..)| *until <= now) {
            self.members.entry(name).and_modify(|member| member.forget(&promise));
        }
        let mut requests = Vec::new();
        while self.hub.has_listed(&HUB_KINDS)
            && let Some(task) = self.next_task()
        {
            requests.extend(self.review(task));
        }
        requests
    }

    pub fn next_deadline(&self) -> Option<Millis> {
        self.due.next_time().filter(|_| self.hub.has_listed(&HUB_KINDS))
    }

    fn next_task(&mut self) -> Option<Task> {
        let mut open = self.lanes.values_mut().filter(|lane| lane.in_flight < POOL);
        open.find_map(|lane| lane.line.pop_due(self.now, |_| true)).or_else(|| self.due.pop_due(self.now))
    }

    fn review(&mut self, task: Task) -> Option<Request> {
        match self.memos.get(&task) {
            Some(memo) if memo.is_busy => return None,
            Some(memo) if memo.rests_until > self.now => {
                self.due.enter(memo.rests_until, task);
                return None;
            }
            _ => {}
        }
        let Task(place, target) = &task;
        let step = match (place, target.kind) {
            (Place::Hub, Kind::Member) => self.report_member(target),
            (Place::Hub, Kind::Policy) => self.report_policy(target),
            (Place::Hub, _) => self.review_original(target),
            (Place::Member(name), _) => self.review_copy(name, target),
        };
        let Some(Step { place, verb, operation, detail, sought }) = step else {
            if self.seen(place, target).is_none() {
                self.memos.remove(&task);
            }
            return None;
        };
        let lane = self.lanes.entry(place.clone()).or_default();
        if lane.in_flight >= POOL {
            // What has begun is finished first.
            lane.line.enter(if operation == Operation::Submit { self.now } else { 0 }, task);
            return None;
        }
        (lane.in_flight, self.serial) = (lane.in_flight + 1, self.serial + 1);
        if let Some(offer) = self.offers.get_mut(target).filter(|_| operation == Operation::Submit) {
            offer.made_at.get_or_insert(self.now);
        }
        let (id, target) = (RequestId(self.serial), target.clone());
        let user = self.seen(&task.0, &target).and_then(Seen::routed).map_or("", |own| own.user()).into();
        let revision = self.seen(&place, &target).map(Seen::revision);
        self.memos.entry(task.clone()).or_default().is_busy = true;
        self.flights.insert(id, Flight { task, place: place.clone(), operation, sought, revision });
        Some(Request { id, place, target, verb, operation, user, detail })
    }

    fn replied(&mut self, id: RequestId, reply: &Reply) {
        let Some(Flight { task, place, operation, sought, revision }) = self.flights.remove(&id) else {
            return;
        };
        self.lanes.entry(place.clone()).and_modify(|lane| lane.in_flight -= 1);
        let returned = match reply {
            Reply::Done(json) if operation != Operation::Delete => Seen::decode(task.1.kind, json).ok(),
            _ => None,
        };
        let (found, memo) =
            (returned.as_ref().and_then(Seen::routed), self.memos.entry(task.clone()).or_default());
        let is_absent = reply.is_refusal(Reply::NOT_FOUND)
            || found.is_some_and(|found| Some(&found.meta.uid) != sought.as_ref());
        let is_news = is_absent && sought.is_some();
        // Whatever showed nothing new would only do so again, until the watch brings something.
        let has_advanced =
            is_news || returned.as_ref().is_some_and(|returned| Some(returned.revision) != revision);
        memo.failures = if has_advanced { 0 } else { memo.failures + 1 };
        memo.rests_until = if has_advanced { 0 } else { self.now + back_off(memo.failures) };
        memo.is_busy = false;
        match operation {
            Operation::Read if is_news => memo.gone = sought,
            Operation::Start | Operation::Edit => {
                memo.refusal = refusal(reply).filter(|_| !reply.is_refusal(Reply::NOT_FOUND))
            }
            Operation::Read | Operation::Submit if sought.is_none() => {
                self.offer_answered(&task.1, &place, reply, found)
            }
            _ => {}
        }
        let is_ours = found.and_then(|found| found.mark.as_ref()).is_some_and(|mark| mark.hub == self.hub_id);
        match (&place, returned) {
            (Place::Hub, Some(seen)) => self.hub.apply_reply(seen),
            (Place::Member(name), Some(seen)) if is_ours => {
                self.members.entry(name.clone()).and_modify(|member| member.shelves.apply_reply(seen));
            }
            _ => {}
        }
        self.due.enter(self.now, task.clone());
        self.wake_counterparts(&task.1);
    }

    fn hub_changed(&mut self, target: Target) {
        if target.kind == Kind::Member {
            let name = &target.key.name;
            let state = self.member_cluster(name).map(|stored| stored.spec.state);
            if state != self.members.get(name).map(|member| member.state) {
                match state {
                    Some(state) => self.members.entry(name.clone()).or_default().state = state,
                    None => drop(self.members.remove(name)),
                }
                self.wake_for_member(name);
            }
            Vec::from_iter(self.members.keys().cloned()).iter().for_each(|name| self.settle_contact(name));
        } else if target.kind == Kind::Policy {
            self.wake_homeless(&None, self.now);
        }
        self.wake(Task(Place::Hub, target.clone()));
        self.wake_counterparts(&target);
    }

    fn member_changed(&mut self, name: &Name, change: Change<Seen>) {
        let Some(member) = self.members.get_mut(name) else { return };
        for target in member.shelves.apply(change) {
            if ROUTED_KINDS.contains(&target.kind) {
                self.note_verdict(name, &target);
                self.wake(Task(Place::Hub, target.clone()));
                self.wake(Task(Place::Member(name.clone()), target));
                continue;
            }
            self.wake_homeless(&None, self.now + RECONSIDER_AFTER);
            if target.kind == Kind::Queue && *target.key.name == *ROOT_QUEUE {
                self.members.entry(name.clone()).and_modify(|member| member.shunned_until = 0);
                self.wake(Task(Place::Hub, Key::new("", name).of(Kind::Member)));
            }
        }
    }

    fn contact_changed(&mut self, name: &Name, contact: Contact) {
        let Some(member) = self.members.get_mut(name) else { return };
        if contact == Contact::Connecting {
            member.shelves = Shelves::default();
        }
        member.link = contact;
        self.settle_contact(name);
    }

    fn settle_contact(&mut self, name: &Name) {
        let contact = self.vetted_contact(name);
        let Some(member) = self.members.get_mut(name) else { return };
        let was_broken = matches!(member.contact, Contact::Broken(_));
        self.due.enter(self.now, Task(Place::Hub, Key::new("", name).of(Kind::Member)));
        // One that was out of reach stays so until it is listed, lest it hold up every choice.
        if contact == member.contact || (was_broken && contact == Contact::Connecting) {
            return;
        }
        if !was_broken || contact == Contact::Made {
            member.since = self.now;
        }
        member.contact = contact;
        self.wake_for_member(name);
    }

    fn wake(&mut self, task: Task) {
        self.memos.entry(task.clone()).and_modify(|memo| memo.rests_until = 0);
        self.due.enter(self.now, task);
    }

    fn wake_counterparts(&mut self, target: &Target) {
        self.due.enter(self.now, Task(Place::Hub, target.clone()));
        for (name, _) in self.members.iter().filter(|(_, member)| member.copy(target).is_some()) {
            self.due.enter(self.now, Task(Place::Member(name.clone()), target.clone()));
        }
        self.wake_homeless(&Some(target.clone()), self.now);
    }

    fn wake_homeless(&mut self, leader: &Option<Target>, at: Millis) {
        self.homeless
            .remove(leader)
            .into_iter()
            .flatten()
            .for_each(|target| self.due.enter(at, Task(Place::Hub, target)));
    }

    pub(super) fn file_as_homeless(&mut self, target: &Target, leader: Option<Target>) {
        self.homeless.entry(leader.clone()).or_default().insert(target.clone());
        self.memos.entry(Task(Place::Hub, target.clone())).or_default().leader = leader;
    }

    pub(super) fn unfile(&mut self, target: &Target) {
        let leader =
            self.memos.get_mut(&Task(Place::Hub, target.clone())).and_then(|memo| memo.leader.take());
        if self.homeless.get_mut(&leader).is_some_and(|waiting| waiting.remove(target) && waiting.is_empty())
        {
            self.homeless.remove(&leader);
        }
    }

    fn wake_for_member(&mut self, name: &Name) {
        let is_elsewhere =
            |seen: &Seen| seen.routed().and_then(|own| own.home()).is_some_and(|(home, _)| *home != **name);
        let at_hub =
            HUB_KINDS.into_iter().flat_map(|kind| self.hub.all(kind)).filter(|seen| !is_elsewhere(seen));
        let copies = self
            .members
            .get(name)
            .into_iter()
            .flat_map(|member| ROUTED_KINDS.map(|kind| member.shelves.all(kind)));
        let tasks = at_hub.map(|seen| Task(Place::Hub, seen.target.clone()));
        let tasks =
            tasks.chain(copies.flatten().map(|seen| Task(Place::Member(name.clone()), seen.target.clone())));
        tasks.collect::<Vec<Task>>().into_iter().for_each(|task| self.wake(task));
    }

    fn seen(&self, place: &Place, target: &Target) -> Option<&Seen> {
        match place {
            Place::Hub => self.hub.get(target),
            Place::Member(name) => self.members.get(name)?.shelves.get(target),
        }
    }

    pub(super) fn is_gone(&self, task: &Task, uid: &str) -> bool {
        self.memos.get(task).is_some_and(|memo| memo.gone.as_deref() == Some(uid))
    }
}

impl Step {
    pub fn new(place: Place, operation: Operation, verb: Verb) -> Self {
        Self { place, verb, operation, detail: String::new(), sought: None }
    }

    /// A watch may be behind, so only a read can show that something has gone.
    pub fn look_for(place: Place, uid: &str) -> Self {
        Self { sought: Some(uid.into()), ..Self::new(place, Operation::Read, Verb::Get) }
    }

    pub fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

/// The message of a refusal that is about what was asked, and that a retry would only meet again.
pub(super) fn refusal(reply: &Reply) -> Option<String> {
    let passes = reply.is_put_off() || reply.is_refusal(Reply::CONFLICT);
    if let Reply::Refused { message, .. } = reply { (!passes).then(|| message.clone()) } else { None }
}
