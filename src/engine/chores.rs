//! One-off writes. A review asks for one whenever it finds it needed; this
//! sends one at a time for each object, and rests before another if the first did not settle it.

use serde_json::Value;

use super::{Alarm, Engine, Purpose, Task};
use crate::model::{Key, Kind, Reply, Target, Verb};
use crate::scheduler::Millis;

const REST: Millis = 2000;

/// After an application is found invalid, which only an edit of its pod is likely to change.
const LONG_REST: Millis = 300_000;

#[derive(Debug, Default)]
pub struct Chore {
    /// Until it is sent.
    verb: Option<Verb>,
    pub returns_object: bool,
    /// What an application was to be made from.
    manifest: Option<Value>,
    is_resting: bool,
    /// The applications to review when it is over.
    waiting: Vec<Key>,
    /// Why the API server would not do it.
    pub refusal: Option<String>,
}

impl Engine {
    pub(super) fn chore(&mut self, target: Target, verb: Verb, application: Option<Key>) {
        let manifest = match &verb {
            Verb::Create(manifest) if target.kind == Kind::Application => Some(manifest),
            _ => None,
        };
        if self
            .chores
            .get(&target)
            .is_some_and(|chore| chore.refusal.is_some() && chore.manifest.as_ref() != manifest)
        {
            self.cut_rest_short(&target);
        }
        let manifest = manifest.cloned();
        self.chores.entry(target.clone()).or_insert_with(|| {
            self.tasks.enter(self.now, Task::Chore(target.clone()));
            Chore {
                manifest,
                returns_object: !matches!(verb, Verb::Delete { .. } | Verb::DeleteUnchanged(_)),
                verb: Some(verb),
                ..Chore::default()
            }
        });
        application.into_iter().for_each(|application| self.await_chore(&target, &application));
    }

    pub(super) fn await_chore(&mut self, target: &Target, application: &Key) {
        if let Some(chore) = self.chores.get_mut(target).filter(|chore| !chore.waiting.contains(application))
        {
            chore.waiting.push(application.clone());
        }
    }

    /// Holds back chores on this object for a while.
    pub(super) fn rest(&mut self, target: Target, application: Option<Key>) {
        self.chores.entry(target.clone()).or_insert_with(|| {
            self.alarms.enter(self.now + REST, Alarm::ChoreRested(target.clone()));
            Chore { is_resting: true, waiting: application.into_iter().collect(), ..Chore::default() }
        });
    }

    pub(super) fn send_chore(&mut self, target: Target) {
        if let Some(verb) = self.chores.get_mut(&target).and_then(|chore| chore.verb.take()) {
            self.send(target, verb, Purpose::Chore);
        }
    }

    pub(super) fn chore_done(&mut self, target: Target, reply: Reply) {
        let Some(chore) = self.chores.get_mut(&target) else { return };
        match &reply {
            Reply::Done(json) if chore.returns_object => {
                self.apply_reply(target.kind, json);
                return self.end_chore(&target);
            }
            // Bobbin does not watch other people's Services, so only a conflict shows that a name is taken.
            Reply::Refused { message, .. }
                if !reply.is_put_off()
                    && (!reply.is_refusal(Reply::CONFLICT) || target.kind == Kind::Service)
                    && !reply.is_refusal(Reply::NOT_FOUND) =>
            {
                tracing::warn!(object = %target, error = ?message, "a write was refused");
                chore.refusal = Some(message.clone());
                self.to_review.extend(chore.waiting.iter().map(|key| key.of(Kind::Application)));
            }
            _ => {}
        }
        chore.is_resting = true;
        let rest =
            if chore.manifest.is_some() && reply.is_refusal(Reply::INVALID) { LONG_REST } else { REST };
        self.alarms.enter(self.now + rest, Alarm::ChoreRested(target));
    }

    /// A new object under this name is not held up by what happened to the last.
    pub(super) fn cut_rest_short(&mut self, target: &Target) {
        if self.chores.get(target).is_some_and(|chore| chore.is_resting) {
            self.alarms.cancel(&Alarm::ChoreRested(target.clone()));
            self.end_chore(target);
        }
    }

    pub(super) fn end_chore(&mut self, target: &Target) {
        let Some(chore) = self.chores.remove(target) else { return };
        self.to_review.extend(chore.waiting.iter().map(|key| key.of(Kind::Application)));
        match target.kind {
            Kind::Queue => {
                self.sweep.is_owed = true;
                self.ensure_queues();
            }
            Kind::Ask => self.mark(target.clone()),
            Kind::Claim | Kind::Volume => self.storage.has_changed = true,
            Kind::Pod if self.unbound.get(&target.key).is_some_and(|pod| pod.is_dismissed) => {
                self.dismiss(&target.key)
            }
            Kind::Pod => self.recheck_signal(&target.key),
            _ => {}
        }
    }
}
