//! Lets other threads tell a slow engine from one that has hung.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const LONGEST_GAP: Duration = Duration::from_secs(1);
const BEATS_PER_TIMEOUT: u32 = 10;

/// Expires once the task that it watches has not run for the timeout, and recovers when the task does.
#[derive(Clone, Debug, Default)]
pub struct Watchdog {
    /// `None` until a task is watched.
    deadline: Arc<Mutex<Option<Instant>>>,
}

impl Watchdog {
    /// The heartbeat shares the task of `work`, so whatever blocks that task or its thread stops it.
    pub async fn watch(&self, timeout: Duration, work: impl Future<Output = ()>) {
        let heartbeat = async {
            loop {
                *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) =
                    Instant::now().checked_add(timeout);
                tokio::time::sleep(LONGEST_GAP.min(timeout / BEATS_PER_TIMEOUT)).await;
            }
        };
        tokio::select! {
            biased;
            () = heartbeat => {}
            () = work => {}
        }
    }

    pub fn has_expired(&self) -> bool {
        let deadline = *self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
        deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}
