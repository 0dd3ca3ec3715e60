//! Finds an original its home: offers it to one member after another, and records the first that takes it.

use serde_json::json;

use super::choice::{Choice, leader_of};
use super::member::{Member, Promise};
use super::router::{Step, Task, refusal};
use super::seen::Routed;
use super::status::Status;
use super::{Operation, Place, Router};
use crate::api::{MemberState, Phase, RoutingSetback, keys};
use crate::lifecycle::clipped;
use crate::model::{Key, Kind, Reason, ReasonCode, Reply, Target, Verb};
use crate::scheduler::{Millis, Name};

/// How long a member may go without judging any copy, and how long it may take over one while it judges others.
const PATIENCE: Millis = 10_000;
const LONGEST_PATIENCE: Millis = 60_000;
const SHUNNED_FOR: Millis = 30_000;

/// How long a queue's status may take to show work that has started.
const STATUS_LAG: Millis = 3000;

#[derive(Debug)]
pub struct Offer {
    member: Name,
    /// The original's UID and generation.
    of: (Name, i64),
    promise: Promise,
    /// `None` while it stands in the member's line.
    pub made_at: Option<Millis>,
    /// Whether a create met a name in use, which a read must explain.
    has_clashed: bool,
}

impl Router {
    pub(super) fn seek_home(&mut self, target: &Target) -> Option<Step> {
        let (original, task) = (self.hub.routed(target)?, Task(Place::Hub, target.clone()));
        let status = Status::homeless(original, self.setbacks(original), self.now);
        let deadline =
            original.terms.lifetime.map(|lifetime| original.meta.created.saturating_add(lifetime.millis));
        let demand = match original.demand() {
            _ if original.terms.kill => {
                return status
                    .ended(
                        Phase::Killed,
                        &Reason::new(ReasonCode::Killed, "spec.kill was set before it had a home."),
                    )
                    .step();
            }
            _ if deadline.is_some_and(|deadline| deadline <= self.now) => {
                let reason = Reason::new(ReasonCode::LifetimeExceeded, "Killed at the end of its lifetime.");
                return status.ended(Phase::Killed, &reason).step();
            }
            Err(error) => {
                Err(Reason::new(ReasonCode::Unsupported, format!("Its spec cannot be read: {error}")))
            }
            _ if original.terms.suspend => Err(Reason::new(ReasonCode::Suspended, "spec.suspend is true.")),
            Ok(demand) => Ok(demand),
        };
        deadline.into_iter().for_each(|deadline| self.due.enter(deadline, task.clone()));
        if let Some(last) = status.unrecorded_setback() {
            let reason = Reason::new(
                ReasonCode::AwaitingHome,
                format!("{} has not taken it: {}", last.cluster, last.message),
            );
            return status.waiting(&reason).step();
        }
        if self.offers.get(target).is_some_and(|offer| self.stands(offer, original)) {
            return self.pursue(target);
        }
        let choice = demand
            .map_or_else(Choice::Wait, |demand| self.choose(original, demand, &status.routing.setbacks));
        let (of, leader) = ((original.meta.uid.clone(), original.meta.generation), leader_of(original));
        let step = match choice {
            Choice::Member(member, promise) => {
                self.end_offer(target, 0);
                self.members.get_mut(&member)?.promise(&promise);
                self.offers
                    .insert(target.clone(), Offer { member, of, promise, made_at: None, has_clashed: false });
                return self.pursue(target);
            }
            Choice::TooSoon => None,
            Choice::Wait(reason) => status.waiting(&reason).step(),
            Choice::Refuse(reason) => status.ended(Phase::Failed, &reason).step(),
        };
        self.end_offer(target, 0);
        self.file_as_homeless(target, leader);
        step
    }

    /// `None` until the member has judged a copy of the spec as it is.
    pub(super) fn verdict<'a>(
        &self,
        original: &Routed,
        member: &'a Member,
    ) -> Option<Result<&'a Routed, String>> {
        let (copy, mark) = member.copy(&original.target())?;
        if mark.original != original.meta.uid
            || mark.generation != original.meta.generation
            || copy.meta.deleting.is_some()
        {
            return None;
        }
        let is_refused = mark.is_held && ["Failed", "Killed", "Refused"].contains(&copy.text("phase"));
        let verdict = if is_refused {
            Err(format!("{}. {}", copy.text("reason"), copy.text("message")))
        } else {
            Ok(copy)
        };
        (copy.kind == Kind::Ask || copy.is_observed()).then_some(verdict)
    }

    pub(super) fn note_verdict(&mut self, name: &Name, target: &Target) {
        let Some(member) = self.members.get_mut(name) else { return };
        if member.copy(target).is_some_and(|(copy, mark)| mark.is_held && copy.is_observed()) {
            (member.judged_at, member.shunned_until) = (self.now, 0);
        }
    }

    /// With the reply to its create, or to the read that follows a clash.
    pub(super) fn offer_answered(
        &mut self,
        target: &Target,
        place: &Place,
        reply: &Reply,
        found: Option<&Routed>,
    ) {
        let Some(offer) = self.offers.get_mut(target).filter(|offer| *offer.member == *place.name()) else {
            return;
        };
        let was_read = std::mem::replace(&mut offer.has_clashed, reply.is_refusal(Reply::CONFLICT));
        if found.is_some_and(|found| found.mark.as_ref().is_none_or(|mark| mark.hub != self.hub_id)) {
            self.give_up(target, true, &format!("it already has a {} of this name", target.kind.name()));
        } else if let Some(message) = refusal(reply).filter(|_| !was_read) {
            self.give_up(target, true, &message);
        }
    }

    /// Its promise is kept for `lag` more.
    fn end_offer(&mut self, target: &Target, lag: Millis) {
        match self.offers.remove(target) {
            Some(Offer { member, promise, .. }) if lag > 0 => {
                self.fading.push_back((self.now + lag, member, promise))
            }
            Some(Offer { member, promise, .. }) => {
                drop(self.members.entry(member).and_modify(|own| own.forget(&promise)))
            }
            None => {}
        }
    }

    /// For an original that needs no home, or whose copy has started.
    pub(super) fn close_offer(&mut self, target: &Target) {
        self.end_offer(target, STATUS_LAG);
    }

    fn stands(&self, offer: &Offer, original: &Routed) -> bool {
        let is_open = |member: &Member| {
            let is_wanted = member.state == MemberState::Running || leader_of(original).is_some();
            member.answers()
                && is_wanted
                && member.state != MemberState::Lost
                && (offer.made_at.is_some() || member.shunned_until <= self.now)
        };
        offer.of == (original.meta.uid.clone(), original.meta.generation)
            && self.members.get(&offer.member).is_some_and(is_open)
    }

    fn pursue(&mut self, target: &Target) -> Option<Step> {
        let (original, offer) = (self.hub.routed(target)?, self.offers.get(target)?);
        let (member, place) = (self.members.get(&offer.member)?, Place::Member(offer.member.clone()));
        let made_at = offer.made_at.unwrap_or(self.now);
        let deadline = (made_at.max(member.judged_at) + PATIENCE).min(made_at + LONGEST_PATIENCE);
        match self.verdict(original, member) {
            Some(Ok(copy)) => return self.record(original, &offer.member, copy),
            Some(Err(message)) => self.give_up(target, true, &message),
            None if deadline <= self.now => {
                let silent = if member.copy(target).is_some() { "its operator" } else { "it" };
                self.members.get_mut(place.name())?.shunned_until = self.now + SHUNNED_FOR;
                self.due.enter(self.now, Task(Place::Hub, Key::new("", place.name()).of(Kind::Member)));
                self.give_up(target, false, &format!("{silent} did not answer in time"));
            }
            None if member.copy(target).is_some() => {
                self.offers.get_mut(target)?.made_at = Some(made_at);
                self.due.enter(deadline, Task(Place::Hub, target.clone()));
            }
            None if offer.has_clashed => return Some(Step::new(place, Operation::Read, Verb::Get)),
            None => {
                return Some(Step::new(place, Operation::Submit, Verb::Create(self.held_copy(original)?)));
            }
        }
        None
    }

    /// The finalizer comes first, so that no original can vanish while its copy runs.
    fn record(&self, original: &Routed, member: &Name, copy: &Routed) -> Option<Step> {
        let status = Status::homeless(original, self.setbacks(original), self.now);
        self.add_finalizer(original).or_else(|| status.homed(member, &copy.meta.uid).step())
    }

    pub(super) fn add_finalizer(&self, original: &Routed) -> Option<Step> {
        if original.finalizers.iter().any(|finalizer| finalizer == keys::COPY) {
            return None;
        }
        let mut metadata = original.preconditions();
        metadata["finalizers"] = original.finalizers.iter().map(String::as_str).chain([keys::COPY]).collect();
        let application = leader_of(original).and_then(|leader| self.hub.routed(&leader));
        if let Some(application) = application
            .filter(|_| original.kind == Kind::Ask && original.meta.owner(Kind::Application).is_none())
        {
            let owners = original.meta.owners.iter().map(|owner| json!(owner));
            metadata["ownerReferences"] =
                owners.chain([application.meta.reference(Kind::Application, false)]).collect();
        }
        Some(Step::new(Place::Hub, Operation::Finalizer, Verb::MergePatch(json!({"metadata": metadata}))))
    }

    fn give_up(&mut self, target: &Target, refused: bool, message: &str) {
        let (task, Some(offer)) = (Task(Place::Hub, target.clone()), self.offers.get(target)) else { return };
        let setback =
            RoutingSetback { cluster: offer.member.to_string(), refused, message: clipped(message) };
        self.memos.entry(task.clone()).or_default().setback = Some((offer.of.clone(), setback));
        self.end_offer(target, 0);
        self.due.enter(self.now, task);
    }

    /// One for each member, and none from before an edit.
    fn setbacks(&self, original: &Routed) -> Vec<RoutingSetback> {
        let stored = original.routing.as_ref().filter(|_| original.is_observed());
        let mut setbacks = stored.map(|routing| routing.setbacks.clone()).unwrap_or_default();
        let setback =
            self.memos.get(&Task(Place::Hub, original.target())).and_then(|memo| memo.setback.as_ref());
        if let Some((_, latest)) = setback.filter(|((uid, generation), _)| {
            *uid == original.meta.uid && *generation == original.meta.generation
        }) {
            match setbacks.iter_mut().find(|each| each.cluster == latest.cluster) {
                Some(earlier) if latest.refused && !earlier.refused => *earlier = latest.clone(),
                Some(_) => {}
                None => setbacks.push(latest.clone()),
            }
        }
        setbacks
    }
}
