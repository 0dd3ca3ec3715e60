//! Applications, asks and containers as state machines. No I/O, no clock and no Kubernetes type.
//!
//! Each machine holds its *record*, exactly as last stored, and the *facts* that have happened since.
//! The next record is derived from the two, so writing it twice, or never, loses nothing. A pod is
//! deleted or replaced only because of what a stored record says.

mod application;
mod application_record;
mod ask;
mod ask_record;
mod clock;
mod containers;
mod ending;
mod index_set;
mod reason_code;
mod retries;

pub use application::{ApplicationLifecycle, ApplicationTerms, Totals};
pub use application_record::{ApplicationRecord, Attempt, End, Outcome};
pub use ask::{AskLifecycle, AskTerms, Progress, Regime};
pub use ask_record::{AskRecord, History, RecordedEnding};
pub use clock::{Activity, Pause, RunClock, RunRecord};
pub use containers::{Containers, Effect, Presence, Sighting, Slot};
pub use ending::{Cause, Ending, ExitClass, clipped};
pub use index_set::{IndexSet, NotAnIndexSet};
pub use reason_code::ReasonCode;
