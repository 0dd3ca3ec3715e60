//! The engine's time.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::scheduler::Millis;

/// The time of day as it was at start, advanced by a clock that cannot jump.
#[derive(Clone, Copy)]
pub struct Clock {
    started: Instant,
    since_epoch: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), since_epoch: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() }
    }

    pub fn now(self) -> Millis {
        (self.since_epoch + self.started.elapsed()).as_millis().try_into().unwrap_or(Millis::MAX)
    }

    /// With no deadline, the sleep never ends.
    pub async fn sleep_until(self, deadline: Option<Millis>) {
        match deadline {
            Some(deadline) => {
                tokio::time::sleep(Duration::from_millis(deadline.saturating_sub(self.now()))).await
            }
            None => std::future::pending().await,
        }
    }
}
