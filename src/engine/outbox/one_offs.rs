//! One-off writes, such as making a queue or deleting an ask. A review asks for one whenever it finds it needed.
//! Each object has one under way at a time, and a *cooldown* before another if the first did not settle the matter.

use serde_json::Value;

use super::{Outbox, Purpose, Task};
use crate::engine::worklist::{Alarm, Worklist};
use crate::model::{Key, Kind, Reply, Target, Verb};
use crate::scheduler::Millis;

const COOLDOWN: Millis = 2000;

/// The cooldown after an application is found invalid, which only an edit of its pod is likely to change.
const LONG_COOLDOWN: Millis = 300_000;

#[derive(Debug, Default)]
pub struct OneOffWrite {
    /// `None` once it has been sent.
    verb: Option<Unsent>,
    returns_object: bool,
    /// If the write makes an application, its manifest.
    manifest: Option<Value>,
    is_cooling_down: bool,
    /// The applications to review when the write is over.
    waiting: Vec<Key>,
    /// Why the API server would not do it.
    refusal: Option<String>,
}

/// A manifest waits as text, which takes far less room.
#[derive(Debug)]
enum Unsent {
    Create(Box<str>),
    Other(Verb),
}

impl From<Verb> for Unsent {
    fn from(verb: Verb) -> Self {
        match verb {
            Verb::Create(manifest) => Self::Create(manifest.to_string().into()),
            other => Self::Other(other),
        }
    }
}

impl From<Unsent> for Verb {
    fn from(unsent: Unsent) -> Self {
        match unsent {
            Unsent::Create(text) => Self::Create(text.parse().unwrap_or_default()),
            Unsent::Other(verb) => verb,
        }
    }
}

impl Outbox {
    /// Does nothing while the object has a write under way or a cooldown.
    pub fn write_once(&mut self, target: Target, verb: Verb, worklist: &mut Worklist, now: Millis) {
        let manifest = match &verb {
            Verb::Create(manifest) if target.kind == Kind::Application => Some(manifest.clone()),
            _ => None,
        };
        if self.one_offs.get(&target).is_some_and(|last| last.refusal.is_some() && last.manifest != manifest)
        {
            self.cancel_cooldown(&target, worklist);
        }
        self.one_offs.entry(target.clone()).or_insert_with(|| {
            // Nodes are kept with no revision, and pods must be seen in order, so only the watch may show an edit of one.
            let kind = target.kind;
            self.tasks.enter(now, Task::OneOff(target));
            let returns_object = match verb {
                Verb::Delete { .. } | Verb::DeleteUnchanged(_) => false,
                Verb::Create(_) => true,
                _ => !matches!(kind, Kind::Node | Kind::Pod),
            };
            OneOffWrite { manifest, returns_object, verb: Some(verb.into()), ..OneOffWrite::default() }
        });
    }

    /// Has the application reviewed when the object's write is over.
    pub fn await_one_off(&mut self, target: &Target, application: &Key) {
        if let Some(write) =
            self.one_offs.get_mut(target).filter(|write| !write.waiting.contains(application))
        {
            write.waiting.push(application.clone());
        }
    }

    /// Holds back writes of this object for a while, and then has `application` reviewed.
    pub fn start_cooldown(
        &mut self,
        target: Target,
        application: Option<Key>,
        worklist: &mut Worklist,
        now: Millis,
    ) {
        self.one_offs.entry(target.clone()).or_insert_with(|| {
            worklist.set_alarm(now + COOLDOWN, Alarm::CooldownOver(target));
            OneOffWrite {
                is_cooling_down: true,
                waiting: application.into_iter().collect(),
                ..OneOffWrite::default()
            }
        });
    }

    pub fn count_one_offs(&self) -> usize {
        self.one_offs.len()
    }

    pub fn has_one_off(&self, target: &Target) -> bool {
        self.one_offs.contains_key(target)
    }

    pub fn refusal_of(&self, target: &Target) -> Option<&String> {
        self.one_offs.get(target)?.refusal.as_ref()
    }

    /// The objects of this kind that are being made or edited.
    pub fn being_written(&self, kind: Kind) -> impl Iterator<Item = &Key> {
        let writes =
            self.one_offs.iter().filter(move |(target, write)| target.kind == kind && write.returns_object);
        writes.map(|(target, _)| &target.key)
    }

    pub fn send_one_off(&mut self, target: Target) {
        if let Some(verb) = self.one_offs.get_mut(&target).and_then(|write| write.verb.take()) {
            self.send(target, verb.into(), Purpose::OneOff);
        }
    }

    /// Returns the object that was written, if the reply holds it: the caller takes it in and ends the write.
    /// Any other reply starts a cooldown.
    pub fn one_off_replied(
        &mut self,
        target: &Target,
        reply: Reply,
        worklist: &mut Worklist,
        now: Millis,
    ) -> Option<String> {
        let write = self.one_offs.get_mut(target)?;
        let is_invalid = write.manifest.is_some() && reply.is_refusal(Reply::INVALID);
        // Bobbin does not watch other people's Services, so only a conflict shows that a name is taken.
        let will_pass = reply.is_put_off()
            || reply.is_refusal(Reply::NOT_FOUND)
            || (reply.is_refusal(Reply::CONFLICT) && target.kind != Kind::Service);
        match reply {
            Reply::Done(json) if write.returns_object => return Some(json),
            Reply::Refused { message, .. } if !will_pass => {
                tracing::warn!(object = %target, error = ?message, "a write was refused");
                write.refusal = Some(message);
                worklist.mark_all(Kind::Application, &write.waiting);
            }
            _ => {}
        }
        write.is_cooling_down = true;
        worklist.set_alarm(
            now + if is_invalid { LONG_COOLDOWN } else { COOLDOWN },
            Alarm::CooldownOver(target.clone()),
        );
        None
    }

    /// Lets a new object under this name be written at once. Returns whether the name had a cooldown.
    pub fn cancel_cooldown(&mut self, target: &Target, worklist: &mut Worklist) -> bool {
        let is_cooling_down = self.one_offs.get(target).is_some_and(|write| write.is_cooling_down);
        if is_cooling_down {
            worklist.cancel_alarm(&Alarm::CooldownOver(target.clone()));
            self.end_one_off(target, worklist);
        }
        is_cooling_down
    }

    /// Returns whether the object had a write or a cooldown.
    pub fn end_one_off(&mut self, target: &Target, worklist: &mut Worklist) -> bool {
        let Some(write) = self.one_offs.remove(target) else { return false };
        worklist.mark_all(Kind::Application, &write.waiting);
        true
    }
}
