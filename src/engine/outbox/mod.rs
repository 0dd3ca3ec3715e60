//! Everything that leaves the engine: what waits for a place in the write pool, and what is in flight.
//!
//! The pool is filled in order of need: tasks, which something waits on; new pods; reports, which only change
//! counters and reasons; Events. Within each, namespaces take turns.

mod events;
mod one_offs;
mod pacing;
mod pool;

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub use self::events::Event;
use self::events::EventQueue;
use self::one_offs::OneOffWrite;
use self::pacing::Pace;
pub use self::pacing::Urgency;
use self::pool::WritePool;
use crate::lifecycle::Slot;
use crate::model::{Key, News, Owner, Recipe, Request, RequestId, Revision, Target, Verb};
use crate::scheduler::{Millis, Name};
use crate::timers::{FairQueue, Namespaced};

/// A backlog of tasks that fills the pool still lets one grant through for so many of them.
const TASKS_PER_GRANT: usize = 4;

/// A request that something waits on. It is built when it is sent, so it is never stale.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Record(Target),
    Probe(Owner),
    Launch(Key),
    Pod(Key),
    OneOff(Target),
    Resize(Owner, Slot),
    Spare(Owner, Slot),
    Bind(Key),
}

impl Namespaced for Task {
    fn namespace(&self) -> &Name {
        match self {
            Self::Record(target) | Self::OneOff(target) => target.namespace(),
            Self::Probe(owner) | Self::Resize(owner, _) | Self::Spare(owner, _) => owner.target.namespace(),
            Self::Launch(pod) | Self::Pod(pod) | Self::Bind(pod) => &pod.namespace,
        }
    }
}

/// What a request in flight is for, and so who gets its reply.
#[derive(Debug)]
pub enum Purpose {
    /// The Events are announced once the status is stored.
    Status {
        uid: Name,
        replaces: Revision,
        events: Vec<Event>,
    },
    Probe {
        owner: Owner,
        recipe: Recipe,
    },
    Launch(LaunchRequest),
    Pod {
        uid: Name,
        request: PodRequest,
    },
    Resize {
        owner: Owner,
        slot: Slot,
    },
    Spare(Owner),
    Bind {
        uid: Name,
    },
    Condition {
        uid: Name,
    },
    OneOff,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchRequest {
    Create,
    /// A read that finds out what became of a create.
    Verify,
}

/// A request about a pod that has a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodRequest {
    CheckStart,
    /// Writes the time at which the pod will be preempted, or removes it.
    ShowNotice(Option<Millis>),
    MarkPreempted,
    Delete,
}

#[derive(Debug, Default)]
pub struct Outbox {
    pool: WritePool,
    in_flight: FxHashMap<RequestId, (Target, Purpose)>,
    /// The requests of this poll.
    requests: Vec<Request>,
    /// Numbers requests and Events.
    serial: u64,
    sent: u64,
    tasks: FairQueue<Task>,
    tasks_since_grant: usize,
    one_offs: FxHashMap<Target, OneOffWrite>,
    /// Statuses in which only counters or reasons may have changed.
    reports: FairQueue<Target>,
    /// False until a new leader knows why everything waits. Its reports would wipe out the last leader's reasons.
    sends_reports: bool,
    /// One report may always be in flight, so that a flood of pods cannot freeze the counters.
    extra_report: Option<RequestId>,
    paces: FxHashMap<Target, Pace>,
    events: EventQueue,
    news: Vec<News>,
}

impl Outbox {
    pub fn new(pool_size: usize) -> Self {
        Self { pool: WritePool::new(pool_size), ..Self::default() }
    }

    /// Comes before anything is sent.
    pub fn set_time(&mut self, now: Millis) {
        self.pool.set_time(now);
        self.tasks.resume(|namespace| self.pool.is_open_to(namespace));
        self.reports.resume(|namespace| self.extra_report.is_none() || self.pool.is_open_to(namespace));
    }

    pub fn slow_namespaces_without_room(&self) -> BTreeSet<Name> {
        self.pool.closed_to()
    }

    pub fn has_room(&self) -> bool {
        self.pool.free_places() > 0
    }

    /// Whether every request has had its reply.
    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    /// A task that is already scheduled keeps the earlier of its two times.
    pub fn schedule(&mut self, at: Millis, task: Task) {
        self.tasks.enter(at, task);
    }

    pub fn cancel(&mut self, task: &Task) {
        self.tasks.cancel(task);
    }

    /// The next task that is due, while the pool has room.
    pub fn pop_task(&mut self, now: Millis) -> Option<Task> {
        let task = self
            .has_room()
            .then(|| self.tasks.pop_due(now, |namespace| self.pool.is_open_to(namespace)))??;
        self.tasks_since_grant += 1;
        Some(task)
    }

    /// How many containers may be granted now: the pool's free places, or what a backlog of tasks has earned.
    pub fn room_for_grants(&self) -> usize {
        self.pool.free_places().max((self.tasks_since_grant / TASKS_PER_GRANT).min(self.pool.size()))
    }

    /// The scheduler has granted something, or has found nothing to grant.
    pub fn note_turn_of_grants(&mut self) {
        self.tasks_since_grant = 0;
    }

    pub fn send(&mut self, target: Target, verb: Verb, purpose: Purpose) -> RequestId {
        self.serial += 1;
        self.sent += 1;
        let id = RequestId(self.serial);
        self.pool.take_place(id, &target, &verb);
        self.in_flight.insert(id, (target.clone(), purpose));
        self.requests.push(Request { id, target, verb });
        id
    }

    pub fn requests_sent(&self) -> u64 {
        self.sent
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    /// Frees the place of a request that has had its reply, and says what it was for.
    pub fn complete(&mut self, id: RequestId, now: Millis) -> Option<(Target, Purpose)> {
        self.pool.free_place(id, now);
        self.extra_report.take_if(|extra| *extra == id);
        self.in_flight.remove(&id)
    }

    pub fn add_news(&mut self, news: News) {
        self.news.push(news);
    }

    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    /// When a task or a report that has room in the pool is next due.
    pub fn next_time(&self) -> Option<Millis> {
        let task = self.tasks.next_time().filter(|_| self.has_room());
        let report = self.reports.next_time().filter(|_| self.has_room_for_report());
        [task, report, self.pool.next_time()].into_iter().flatten().min()
    }
}
