//! Keeps an original in step with its copy, from when it has a home until both have gone.

use serde_json::json;

use super::router::{Step, Task};
use super::seen::Routed;
use super::status::Status;
use super::{Contact, Operation, Place, Router};
use crate::api::{MemberState, keys};
use crate::model::{Reason, ReasonCode, Target, Verb};

impl Router {
    pub(super) fn review_original(&mut self, target: &Target) -> Option<Step> {
        self.unfile(target);
        // An operator that ran here may have started it.
        let is_ours = |own: &&Routed| own.routing.is_some() || own.status["observedGeneration"].is_null();
        let Some(original) = self.hub.routed(target).filter(is_ours) else {
            self.close_offer(target);
            return None;
        };
        let (is_deleting, finished_at) = (original.meta.deleting.is_some(), original.finished_at());
        if original.home().is_none() && !is_deleting && finished_at.is_none() {
            return self.seek_home(target);
        }
        let expiry = finished_at
            .zip(original.terms.ttl_seconds_after_finished)
            .map(|(at, ttl)| at + u64::from(ttl) * 1000);
        let step = match expiry {
            _ if is_deleting && !self.may_run(original) => release(original),
            Some(expiry) if expiry <= self.now => {
                let delete = Verb::DeleteUnchanged(original.meta.revision);
                Some(Step::new(Place::Hub, Operation::Delete, delete).because("ttlSecondsAfterFinished"))
            }
            // `kubectl replace` takes it off.
            _ if !is_deleting && self.may_run(original) => {
                self.add_finalizer(original).or_else(|| self.follow(original))
            }
            _ => self.follow(original),
        };
        let is_starting = !is_deleting
            && finished_at.is_none()
            && original.text("queue").is_empty()
            && !original.is_observed();
        if let Some(expiry) = expiry.filter(|expiry| *expiry > self.now) {
            self.due.enter(expiry, Task(Place::Hub, target.clone()));
        }
        if !is_starting {
            self.close_offer(target);
        }
        step
    }

    fn may_run(&self, original: &Routed) -> bool {
        original.home().is_some_and(|(home, uid)| {
            original.finished_at().is_none()
                && !original.is_lost()
                && self.members.get(home).is_some_and(|member| member.state != MemberState::Lost)
                && !self.is_gone(&Task(Place::Hub, original.target()), uid)
        })
    }

    fn follow(&self, original: &Routed) -> Option<Step> {
        let ((home, uid), target) = (original.home().filter(|_| !original.is_lost())?, original.target());
        let (status, member) = (Status::stored(original, self.now), self.members.get(home));
        let copy = member.filter(|member| member.answers()).and_then(|member| member.copy(&target));
        let copy = copy.filter(|(copy, _)| *copy.meta.uid == *uid);
        if original.finished_at().is_some() {
            let (copy, mark) = copy.filter(|(copy, _)| copy.finished_at().is_some())?;
            return status.mirroring(copy, mark, None).step();
        }
        let Some(member) = member else {
            return status.stale(self.now, "there is no such MemberCluster").step();
        };
        let place = Place::Member(home.into());
        match (&member.contact, copy) {
            _ if member.state == MemberState::Lost => status
                .lost(&Reason::new(ReasonCode::MemberLost, format!("Its home, {home}, was declared lost.")))
                .step(),
            _ if self.is_gone(&Task(Place::Hub, target.clone()), uid) => status
                .lost(&Reason::new(
                    ReasonCode::CopyDeleted,
                    format!("Its copy in {home} was deleted, and is not made again."),
                ))
                .step(),
            (Contact::Connecting, _) => None,
            (Contact::Broken(why), _) => status.stale(member.since, why).step(),
            (Contact::Made, None) => Some(Step::look_for(place, uid)),
            (Contact::Made, Some((copy, mark))) => {
                let is_behind = mark.is_held || mark.generation < original.meta.generation;
                let refusal = self.memos.get(&Task(place, target)).and_then(|memo| memo.refusal.as_deref());
                status.mirroring(copy, mark, refusal.filter(|_| is_behind)).step()
            }
        }
    }
}

fn release(original: &Routed) -> Option<Step> {
    let others: Vec<&String> =
        original.finalizers.iter().filter(|finalizer| *finalizer != keys::COPY).collect();
    let mut metadata = original.preconditions();
    metadata["finalizers"] = json!(others);
    let patch = Verb::MergePatch(json!({"metadata": metadata}));
    (others.len() < original.finalizers.len()).then(|| Step::new(Place::Hub, Operation::Finalizer, patch))
}
