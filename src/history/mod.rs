//! What ran, and what it used, in SQLite or PostgreSQL.
//!
//! A [`Recorder`] watches one cluster and hands its *sightings* to [`Database::write`]. Each write is one transaction
//! that compares a sighting's revision with the stored record's, and books only the difference. So a write may be
//! repeated, or made by several replicas, and nothing is doubled.

mod accounts;
mod database;
mod levels;
mod record;
mod recorder;
mod retention;
mod search;
mod sighting;
mod spans;
mod sql;
mod totals;
mod writer;

pub use accounts::Account;
pub use database::{Database, DatabaseUrl};
pub use levels::{Level, LevelTracker};
pub use record::{AskSummary, Mishap, Record, State};
pub use recorder::{Recorder, RecorderMetrics};
pub use search::{Cursor, Detail, Filter, Found, Tally};
pub use sighting::Sighting;
pub use totals::{Dimension, Gap, UsageReport, unit_of};
pub use writer::Batch;

use crate::api::Time;
use crate::model::time;
use crate::scheduler::Millis;

/// Since 1970. Statuses hold nothing finer.
pub type Second = i64;

pub const DAY: Second = 86_400;

pub fn now() -> Second {
    jiff::Timestamp::now().as_second()
}

pub fn time_of(second: Second) -> Time {
    time(millis_of(second))
}

fn millis_of(second: Second) -> Millis {
    second.max(0).unsigned_abs().saturating_mul(1000)
}

fn second_of(time: &Time) -> Second {
    time.0.as_second()
}
