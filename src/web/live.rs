//! The fleet as it is now, shared among requests.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::SetOnce;

use super::trend::{self, Trends};
use crate::report::{Fleet, Snapshot};

pub struct Known {
    pub fleet: Fleet,
    pub(super) trends: Trends,
}

#[derive(Clone, Default)]
pub struct Live(Arc<SetOnce<Mutex<Known>>>);

impl Live {
    /// Keeps this fleet up to date, in place of any earlier one.
    pub async fn follow(&self, fleet: Fleet) -> Infallible {
        let (mut feed, mut samples) = (fleet.follow(), tokio::time::interval(trend::INTERVAL));
        if self.is_ready() {
            self.with(|known| known.fleet = fleet).await;
        } else {
            drop(self.0.set(Mutex::new(Known { fleet, trends: Trends::default() })));
        }
        loop {
            tokio::select! {
                update = feed.next() => self.with(|known| known.fleet.apply(update)).await,
                _ = samples.tick() => self.with(|Known { fleet, trends }| trends.sample(fleet.queues(Snapshot::queues))).await,
            }
        }
    }

    pub fn is_ready(&self) -> bool {
        self.0.initialized()
    }

    /// Waits until there is a fleet.
    pub async fn with<T>(&self, look: impl FnOnce(&mut Known) -> T) -> T {
        look(&mut self.0.wait().await.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
