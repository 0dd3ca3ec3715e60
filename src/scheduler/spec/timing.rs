//! What is known of how long containers hold their room: limits, which are enforced, and predictions, which are not.

use crate::scheduler::ids::Millis;

/// The least that is expected of a container whose end cannot be told.
const LEAST_REMAINDER: Millis = 60_000;

/// A time limit is rounded to a whole second each time that its clock starts.
const ROUNDING: Millis = 2000;

/// The limits on one container. Each includes the time that it may take to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timing {
    /// The longest that it holds its room, from its grant.
    pub limit: Option<Millis>,
    /// When it will have gone at the latest, since its application or its ask is stopped.
    pub deadline: Option<Millis>,
    /// Whether it restarts whenever it exits, and so ends only if it is stopped.
    pub is_endless: bool,
}

/// How long like work has run of late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prediction {
    pub typical: Millis,
    pub longest: Millis,
}

/// What is expected of an application's containers, limits aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expectation {
    pub master: Option<Prediction>,
    pub worker: Option<Prediction>,
    /// The end of the slot that is reserved for the application.
    pub slot_end: Option<Millis>,
}

/// What an expected time rests on, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// Limits alone, so the time is a bound.
    Limit,
    Prediction,
    /// The age of work that has outlived what was expected of it.
    Overrun,
    /// The age of work of which nothing was expected.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub at: Millis,
    pub basis: Basis,
}

impl Moment {
    /// When both have come.
    pub fn and(self, other: Self) -> Self {
        Self { at: self.at.max(other.at), basis: self.basis.max(other.basis) }
    }
}

impl Expectation {
    /// The prediction for a container that starts at `start`. A reserved slot was booked for the work, so it says more
    /// than the past does.
    pub fn of_container(&self, is_master: bool, start: Millis) -> Option<Prediction> {
        let booked = self.slot_end.and_then(|end| end.checked_sub(start)).filter(|left| *left > 0);
        let of_slot = booked.map(|left| Prediction { typical: left, longest: left });
        of_slot.or(if is_master { self.master } else { self.worker })
    }
}

impl Timing {
    /// When a container that starts at `start` will have gone at the latest.
    pub fn bound(&self, start: Millis) -> Option<Millis> {
        self.limit.map(|limit| start.saturating_add(limit)).into_iter().chain(self.deadline).min()
    }

    /// Whether a container that starts now is sure to have gone by about this time.
    pub fn ends_by(&self, at: Millis, now: Millis) -> bool {
        self.bound(now).is_some_and(|end| end <= at.saturating_add(ROUNDING))
    }

    /// When a container that has run since `start` is expected to have gone, or `None` if never.
    pub fn end(&self, start: Millis, prediction: Option<Prediction>, now: Millis) -> Option<Moment> {
        // What has lasted long is likely to last longer. Expecting half as long again did best on the traces.
        let by_age = |since: Millis, basis: Basis| Moment {
            at: now.saturating_add((now.saturating_sub(since) / 2).max(LEAST_REMAINDER)),
            basis,
        };
        Some(match (self.bound(start), prediction.map(|run| start.saturating_add(run.typical))) {
            (Some(at), _) if at > now => Moment { at, basis: Basis::Limit },
            (Some(at), _) => by_age(at, Basis::Overrun),
            _ if self.is_endless => return None,
            (_, Some(at)) if at > now => Moment { at, basis: Basis::Prediction },
            (_, Some(_)) => by_age(start, Basis::Overrun),
            (_, None) => by_age(start, Basis::Unknown),
        })
    }
}

/// How many containers an ask that is out of line is about to want at once, and how long their room may be kept for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RequeueTerms {
    pub count: u32,
    pub longest: Millis,
}
