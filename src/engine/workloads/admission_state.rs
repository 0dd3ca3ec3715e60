//! Where an application stands with its queue. `Admission` decides it, and it is kept with the application.

use crate::api::{self, Phase};
use crate::lifecycle::Outcome;
use crate::model::{Reason, ReasonCode, millis};
use crate::scheduler::{Millis, Name};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdmissionState {
    /// The application's leaf. Empty while that has never been found.
    pub queue: Name,
    /// The queue that the spec asked for, if a placement rule chose instead or that is an alias.
    pub requested: Option<String>,
    /// Whether the application counts towards the queue's `maxApplications`.
    pub is_enrolled: bool,
    /// The limit on running applications for which alone the application waits.
    pub parked: Option<RunningLimit>,
    /// Whether the application may run.
    pub is_admitted: bool,
    /// The partition of the containers that name none.
    pub partition: Name,
    pub priority: i32,
    /// The end of the application's lifetime.
    pub deadline: Option<Millis>,
    pub time_limit: Option<api::Duration>,
    /// Why none of the application's containers may be granted.
    pub obstacle: Option<Reason>,
    /// Why the application is not in the queue that its spec now names.
    pub failed_move: Option<Reason>,
    /// The scheduler's queue in which the application has its reservation's room.
    pub booked: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunningLimit {
    Queue,
    User,
}

impl RunningLimit {
    pub fn named_by(code: &ReasonCode) -> Option<Self> {
        match code {
            ReasonCode::MaxRunningApplications => Some(Self::Queue),
            ReasonCode::MaxRunningPerUser => Some(Self::User),
            _ => None,
        }
    }
}

impl From<&api::BatchApplicationStatus> for AdmissionState {
    fn from(status: &api::BatchApplicationStatus) -> Self {
        // A path is interned part by part, and anyone who may write a status can make this one up.
        let queue = Some(status.queue.as_str()).filter(|queue| queue.len() <= 253).unwrap_or_default();
        let reason = ReasonCode::from(status.reason.as_str());
        let is_admitted = status.phase != Phase::Pending && !queue.is_empty();
        Self {
            queue: queue.into(),
            requested: status.requested_queue.clone(),
            is_enrolled: !queue.is_empty() && (is_admitted || reason.keeps_place()),
            parked: RunningLimit::named_by(&reason),
            is_admitted,
            priority: status.priority,
            deadline: status.deadline.as_ref().map(millis),
            time_limit: status.time_limit,
            obstacle: Some(Reason::default()),
            ..Self::default()
        }
    }
}

impl AdmissionState {
    pub fn running_in(queue: Name) -> Self {
        Self { queue, is_enrolled: true, is_admitted: true, ..Self::default() }
    }

    /// The end that the queue imposes on the application: the queue is full, a rule rejects it, or its lifetime is over.
    pub fn forced_end(&self, now: Millis) -> Option<(Outcome, ReasonCode, String)> {
        if let Some(Reason { code, message }) = self.obstacle.as_ref().filter(|why| why.code.is_rejection()) {
            return Some((Outcome::Failed, code.clone(), message.clone()));
        }
        let is_expired = self.deadline.is_some_and(|deadline| deadline <= now);
        is_expired.then(|| {
            (Outcome::Killed, ReasonCode::LifetimeExceeded, "Killed at the end of its lifetime.".into())
        })
    }
}
