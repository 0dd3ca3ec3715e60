//! What every component may use: the time, the scheduler, and the two places where work is left for later.

use super::outbox::{Outbox, Task, Urgency};
use super::worklist::Worklist;
use crate::model::{Key, Kind, Target, Verb};
use crate::scheduler::{Millis, Scheduler, Steps};

#[derive(Debug)]
pub struct Context {
    pub now: Millis,
    /// The time of the first poll after every kind was listed. What is seen before that was found at start.
    pub started: Option<Millis>,
    /// How many steps a poll gives to each kind of work.
    pub slice: Steps,
    pub scheduler: Scheduler,
    pub worklist: Worklist,
    pub outbox: Outbox,
}

impl Context {
    /// The work done so far.
    pub fn steps(&self) -> Steps {
        self.scheduler.steps()
    }

    /// Where the meter will stand when a slice that begins now is over.
    pub fn slice_end(&self) -> Steps {
        self.steps() + self.slice
    }

    /// Counts work that the scheduler does not see.
    pub fn spend(&self, steps: usize) {
        self.scheduler.spend(steps);
    }

    /// Has the task run as soon as the write pool has room.
    pub fn schedule(&mut self, task: Task) {
        self.outbox.schedule(self.now, task);
    }

    pub fn plan_status(&mut self, target: Target, urgency: Urgency) {
        self.outbox.plan_status(target, urgency, self.now);
    }

    pub fn write_once(&mut self, target: Target, verb: Verb) {
        self.outbox.write_once(target, verb, &mut self.worklist, self.now);
    }

    /// A one-off write after which the application is reviewed.
    pub fn write_once_for(&mut self, application: &Key, target: Target, verb: Verb) {
        self.write_once(target.clone(), verb);
        self.outbox.await_one_off(&target, application);
    }

    /// If the time has yet to come, the application is reviewed then.
    pub fn has_passed(&mut self, at: Millis, application: &Key) -> bool {
        if at > self.now {
            self.worklist.review_at(at, application.of(Kind::Application));
        }
        at <= self.now
    }

    /// Keeps a deleted object from being made again at once: what it belongs to may be going too, unseen as yet.
    pub fn start_cooldown(&mut self, target: Target, application: Option<Key>) {
        self.outbox.start_cooldown(target, application, &mut self.worklist, self.now);
    }

    /// Returns whether the object had a cooldown.
    pub fn cancel_cooldown(&mut self, target: &Target) -> bool {
        self.outbox.cancel_cooldown(target, &mut self.worklist)
    }
}
