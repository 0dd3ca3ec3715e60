//! Running time: how long an application or an ask has held room. Waiting and suspension do not count.

use crate::scheduler::Millis;

/// How long containers count as running while they stop. A pod on a silent node never does.
const LONGEST_STOP: Millis = 600_000;

/// What is stored of the running time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunRecord {
    /// The first grant.
    pub started_at: Option<Millis>,
    /// The running time before the present stretch.
    pub before: Millis,
    /// When the present stretch began, if there is one.
    pub since: Option<Millis>,
}

impl RunRecord {
    /// With the present stretch ended at this time.
    pub fn stopped_at(self, end: Millis) -> Self {
        let stretch = self.since.map_or(0, |since| end.saturating_sub(since));
        Self { before: self.before.saturating_add(stretch), since: None, ..self }
    }
}

/// What the containers are doing. Each time is asked for only when the clock starts or stops.
pub enum Activity<'a> {
    /// Some have been granted a node and have not ended. This gives when the first of them that has a pod was placed.
    Granted(&'a dyn Fn() -> Option<Millis>),
    /// All have been told to end, and some have yet to. This says how the stretch ends.
    Stopping(&'a dyn Fn() -> Pause),
    /// None has a node. This says how the last stretch ended.
    Idle(&'a dyn Fn() -> Pause),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pause {
    /// When the last pod finished, if any is left to say.
    pub last_finish: Option<Millis>,
    pub was_preempted_whole: bool,
}

#[derive(Debug, Default)]
pub struct RunClock {
    record: RunRecord,
    /// When a grant was made that has no pod yet. If it never gets one, it leaves no trace.
    granted_at: Option<Millis>,
    stopping_since: Option<Millis>,
    /// Whether this leader has seen the containers. Until then a stretch may have ended while nobody led.
    has_watched: bool,
}

impl RunClock {
    pub fn new(record: RunRecord) -> Self {
        Self { record, ..Self::default() }
    }

    pub fn record(&self) -> RunRecord {
        self.record
    }

    pub fn is_running(&self) -> bool {
        self.since().is_some()
    }

    pub fn review(&mut self, activity: Activity, now: Millis) {
        let record = &mut self.record;
        let stopping_since = self.stopping_since.take().unwrap_or(now);
        match (activity, record.since) {
            (Activity::Stopping(pause), Some(_)) if !pause().was_preempted_whole => {
                match stopping_since.saturating_add(LONGEST_STOP) {
                    end if end <= now => *record = record.stopped_at(end),
                    _ => self.stopping_since = Some(stopping_since),
                }
            }
            (Activity::Granted(_), Some(_)) => {}
            (Activity::Granted(first_placed), None) => match first_placed() {
                Some(placed) => {
                    // A pod's times are whole seconds, by another clock.
                    let since = self.granted_at.take().unwrap_or(if self.has_watched {
                        now
                    } else {
                        placed.min(now)
                    });
                    record.since = Some(since);
                    record.started_at.get_or_insert(since);
                }
                None => _ = self.granted_at.get_or_insert(now),
            },
            (Activity::Stopping(pause) | Activity::Idle(pause), Some(since)) => {
                let Pause { last_finish, was_preempted_whole } = pause();
                let unseen_end = last_finish.filter(|at| !self.has_watched && (since..now).contains(at));
                *record = record
                    .stopped_at(unseen_end.unwrap_or(now).min(stopping_since.saturating_add(LONGEST_STOP)));
                if was_preempted_whole {
                    record.before = 0;
                }
            }
            (Activity::Stopping(_) | Activity::Idle(_), None) => self.granted_at = None,
        }
        self.has_watched = true;
    }

    /// When the limit is reached if the clock runs on. That is the next whole second, which is all that a notice can say.
    pub fn stops_at(&self, limit: Millis) -> Option<Millis> {
        let due = self.since()?.saturating_add(self.left_of(limit));
        Some((due / 1000 * 1000).saturating_add(1000))
    }

    /// What was left of the limit when the clock last stopped.
    pub fn left_of(&self, limit: Millis) -> Millis {
        limit.saturating_sub(self.record.before)
    }

    pub fn is_past(&self, limit: Millis, now: Millis) -> bool {
        self.left_of(limit) == 0 || self.stops_at(limit).is_some_and(|at| at <= now)
    }

    fn since(&self) -> Option<Millis> {
        self.record.since.or(self.granted_at)
    }
}
