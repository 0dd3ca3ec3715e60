//! Work that is put off until a time. The caller supplies the clock.

mod fair_queue;
mod timer_queue;

pub use fair_queue::{FairQueue, Namespaced};
pub use timer_queue::TimerQueue;

use crate::scheduler::Millis;

/// How long to wait after this many failures in a row.
pub fn back_off(failures: u32) -> Millis {
    (50 << failures.min(8)).min(10_000)
}
