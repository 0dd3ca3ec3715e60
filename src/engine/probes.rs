//! A probe is a dry run of a source's pod. It shows what admission makes of the template, or why it is refused.

use super::source::{Owner, Recipe};
use super::{Engine, Purpose, Task};
use crate::model::{Kind, PodShape, Reason, ReasonCode, Reply, Verb};
use crate::scheduler::Millis;
use crate::timers::back_off;

/// Doubles each time, to about an hour.
const SHAPE_RECHECK: Millis = 30_000;

/// Between the retries of one namespace's refused sources, however many there are.
const RETRY_GAP: Millis = 100;

#[derive(Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub until: Millis,
}

impl Engine {
    pub(super) fn probe(&mut self, owner: Owner) {
        let Some(((key, pod), recipe)) =
            self.stamp(&owner).map(|stamp| stamp.probe()).zip(self.recipe(&owner))
        else {
            return;
        };
        if let Some((source, _)) = self.source(&owner) {
            (source.is_probing, source.rechecks) =
                (true, source.rechecks.saturating_add(source.shape.is_some().into()));
        }
        self.send(key.of(Kind::Pod), Verb::DryRun(pod), Purpose::Probe { owner, recipe });
    }

    pub(super) fn probed(&mut self, owner: &Owner, recipe: Recipe, reply: Reply) {
        let is_current = self.recipe(owner).as_ref() == Some(&recipe);
        self.mark(owner.target.clone());
        let Some((source, _)) = self.source(owner) else { return };
        source.is_probing = false;
        let shape = match &reply {
            _ if !is_current => return,
            Reply::Done(pod) => PodShape::of_template(pod).map_err(|error| error.to_string()),
            Reply::Refused { message, .. } | Reply::Unknown(message) => Err(message.clone()),
        };
        match shape {
            Ok(mut shape) => {
                // An API server that has device claims turned off drops them without a word.
                if recipe.0.0["spec"]["resourceClaims"].get(0).is_some() {
                    shape.unsupported = Some("resourceClaims".into());
                }
                (source.shape, source.refusal, source.is_outdated) = (Some(shape.into()), None, true)
            }
            Err(message) => self.refuse(owner, &message),
        }
    }

    /// Stops granting until then.
    pub(super) fn hold_back(&mut self, owner: &Owner, reason: Reason, until: Millis) {
        if let Some((source, _)) = self.source(owner) {
            (source.shape, source.refusal) = (None, Some(Refusal { reason, until }));
            self.give_gangs_a_deadline(owner);
        }
    }

    /// After a container's third short run in a row, each further one waits longer.
    pub(super) fn slow_down(&mut self, owner: &Owner, runs: u32, message: &str) {
        if let Some((source, _)) = self.source(owner).filter(|_| runs >= 3) {
            source.refusals = source.refusals.max(runs);
            self.refuse(owner, message);
        }
    }

    /// What admission made of a template may be why it cannot run, and admission can change.
    pub(super) fn doubt_shape(&mut self, owner: &Owner) {
        let now = self.now;
        if let Some((source, _)) = self.source(owner).filter(|(source, _)| !source.is_probing) {
            let at = now + (SHAPE_RECHECK << source.rechecks.min(7));
            self.tasks.enter(at, Task::Probe(owner.clone()));
        }
    }

    /// Stops granting until, after a pause, another dry run passes.
    pub(super) fn refuse(&mut self, owner: &Owner, message: &str) {
        let now = self.now;
        let namespace = &owner.target.key.namespace;
        let slot = self.retry_slots.get(namespace).map_or(now, |slot| now.max(*slot));
        let Some((source, containers)) = self.source(owner) else { return };
        // Such a quota counts finished pods too, so keeping them for their logs could block it for good.
        if message.contains("count/pods") {
            containers.trim(0);
        }
        if source.refusal.as_ref().is_none_or(|refusal| refusal.until <= now) {
            let until = slot.max(now + back_off(source.refusals));
            source.refusal = Some(Refusal {
                reason: Reason::new(ReasonCode::PodRefused, without_passing_details(message)),
                until,
            });
            (source.shape, source.refusals) = (None, source.refusals.saturating_add(1));
            self.retry_slots.insert(namespace.clone(), slot + RETRY_GAP);
            self.mark(owner.target.clone());
            self.give_gangs_a_deadline(owner);
        }
    }
}

/// Drops the pod's name and a quota's usage, which would change the message at every try.
fn without_passing_details(message: &str) -> String {
    let about_pod = ["pods \"", "Pod \""].iter().any(|start| message.starts_with(start));
    let message = message
        .split_once("\" is ")
        .filter(|_| about_pod)
        .map_or(message.into(), |(_, rest)| format!("The pod is {rest}"));
    match (message.find(", used: "), message.find(", limited: ")) {
        (Some(used), Some(limited)) if used < limited => {
            format!("{}{}", &message[..used], &message[limited..])
        }
        _ => message,
    }
}
