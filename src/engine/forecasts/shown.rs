//! A forecast as a status shows it: rounded, and kept while it is near enough, so that it holds still.

use crate::api::{BatchApplicationStatus, ResourceAskStatus, StartBasis};
use crate::model::{millis, time};
use crate::scheduler::Millis;

const MINUTE: Millis = 60_000;

/// A shown time stands until it is out by a minute, and by one part in this many of the wait that is left.
const BOUND_PARTS: Millis = 20;
const GUESS_PARTS: Millis = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShownForecast {
    pub position: Option<u32>,
    pub start: Option<(Millis, StartBasis)>,
    pub backfill_until: Option<Millis>,
}

/// The two kinds of status have the same fields for it.
macro_rules! in_status {
    ($status:ty, $write:ident) => {
        impl From<&$status> for ShownForecast {
            fn from(status: &$status) -> Self {
                Self {
                    position: status.position,
                    start: status.expected_start.as_ref().map(millis).zip(status.expected_start_basis),
                    backfill_until: status.backfill_until.as_ref().map(millis),
                }
            }
        }

        impl ShownForecast {
            pub fn $write(self, status: &mut $status) {
                status.position = self.position;
                status.expected_start = self.start.map(|(at, _)| time(at));
                status.expected_start_basis = self.start.map(|(_, basis)| basis);
                status.backfill_until = self.backfill_until.map(time);
            }
        }
    };
}

in_status!(BatchApplicationStatus, write_to_application);
in_status!(ResourceAskStatus, write_to_ask);

impl ShownForecast {
    /// What to show of these exact figures, given what is `shown` so far. A bound is never shown too early, and a time
    /// to end by never too late.
    pub(super) fn steadied(self, shown: Self, now: Millis) -> Self {
        let leeway = |at: Millis, parts: Millis| (at.saturating_sub(now) / parts).max(MINUTE);
        let start = self.start.map(|(at, basis)| {
            let stands = |&(told, told_basis): &(Millis, StartBasis)| {
                told_basis == basis
                    && match basis {
                        StartBasis::Bound => told >= at && told - at <= leeway(at, BOUND_PARTS),
                        StartBasis::Guess => told > now && told.abs_diff(at) <= leeway(at, GUESS_PARTS),
                    }
            };
            shown.start.filter(stands).unwrap_or((at.div_ceil(MINUTE).saturating_mul(MINUTE), basis))
        });
        let backfill_until = self.backfill_until.map(|at| {
            let stands = |told: &Millis| *told <= at && at - told <= leeway(at, BOUND_PARTS);
            shown.backfill_until.filter(stands).unwrap_or(at / 1000 * 1000)
        });
        Self { start, backfill_until: backfill_until.filter(|at| *at >= now.saturating_add(MINUTE)), ..self }
    }

    /// Whether showing this in place of `shown` cannot wait: a first in line, or a bound, is concerned.
    pub(super) fn is_urgent(self, shown: Self) -> bool {
        let bound = |each: Self| each.start.filter(|(_, basis)| *basis == StartBasis::Bound);
        bound(self) != bound(shown)
            || (self.position != shown.position && [self.position, shown.position].contains(&Some(1)))
    }

    /// How wrong `shown` is, in thousandths of the truth, and more so near the front of the line.
    pub(super) fn error_of(self, shown: Self, now: Millis) -> u64 {
        let apart = |one: Option<u64>, other: Option<u64>| match (one, other) {
            (Some(one), Some(other)) => {
                (u128::from(one.abs_diff(other)) * 1000 / u128::from(one.max(other).max(1))) as u64
            }
            (one, other) => 1000 * u64::from(one != other),
        };
        let wait = |each: Self| each.start.map(|(at, _)| at.saturating_sub(now));
        let [position, shown_position] = [self.position, shown.position].map(|each| each.map(u64::from));
        let error = apart(position, shown_position) + apart(wait(self), wait(shown));
        error + 1000 / position.unwrap_or(u64::MAX)
    }
}
