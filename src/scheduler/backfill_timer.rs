//! When to look for work to backfill.
//!
//! A gang's containers end one after another. Filling each gap as it opened would favour the narrowest work, and judge
//! it against room that is about to be free. So the search waits until the endings have paused.

use crate::scheduler::ids::Millis;

/// How long no pod must have ended.
const QUIET: Millis = 500;
/// The longest that a stream of endings can put the search off.
const LONGEST_DELAY: Millis = 2000;

#[derive(Debug, Default)]
pub struct BackfillTimer {
    has_new_ending: bool,
    /// The first and the last of the endings since the last search.
    endings: Option<(Millis, Millis)>,
    /// The scheduler's version at which nothing was last found.
    nothing_at: Option<u64>,
    /// When time alone may have changed that.
    retry_at: Option<Millis>,
}

impl BackfillTimer {
    pub fn note_ending(&mut self) {
        self.has_new_ending = true;
    }

    /// Whether to search now.
    pub fn is_due(&mut self, version: u64, now: Millis) -> bool {
        if std::mem::take(&mut self.has_new_ending) {
            self.endings = Some((self.endings.map_or(now, |(first, _)| first), now));
        }
        let is_time = self.next_time().is_some_and(|at| at <= now);
        let is_due = is_time || (self.endings.is_none() && self.nothing_at != Some(version));
        if is_due {
            *self = Self::default();
        }
        is_due
    }

    pub fn note_nothing_found(&mut self, version: u64, retry_at: Option<Millis>) {
        *self = Self { nothing_at: Some(version), retry_at, ..Self::default() };
    }

    pub fn next_time(&self) -> Option<Millis> {
        let settled = self.endings.map(|(first, last)| (first + LONGEST_DELAY).min(last + QUIET));
        settled.or(self.retry_at)
    }
}
