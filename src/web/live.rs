//! The fleet as it is now, shared among requests.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use tokio::sync::SetOnce;
use tokio::time::MissedTickBehavior;

use super::trend::{self, Trends};
use crate::operator::Clock;
use crate::report::{ALL, Fleet, Heartbeats, Silence, Snapshot};
use crate::scheduler::Millis;

pub struct Known {
    pub fleet: Fleet,
    pub(super) heartbeats: Heartbeats,
    pub(super) trends: Trends,
}

#[derive(Clone, Default)]
pub struct Live(Arc<SetOnce<Mutex<Known>>>);

pub(super) fn now() -> Millis {
    Clock::start().now()
}

/// Who is silent. It tells nothing of any tenant, so it needs no credentials, which a silent API server could not check.
pub async fn health(State(live): State<Live>) -> Json<Value> {
    if !live.is_ready() {
        let silence =
            Silence { subject: "The API server".into(), since: None, effect: "It has yet to be read." };
        return Json(json!({"silences": [silence]}));
    }
    let answer = |Known { fleet, heartbeats, .. }: &mut Known| json!({"silences": heartbeats.silences(fleet), "isLeaderHidden": heartbeats.has_hidden_leader()});
    Json(live.with(answer).await)
}

impl Known {
    fn sample(&mut self) {
        let Self { fleet, heartbeats, trends } = self;
        trends.sample(&fleet.queues(Snapshot::queues), now());
        // A sum of the members is stale when any of them is.
        let members = fleet.member_names().filter_map(|name| heartbeats.stale_since(&Some(name.clone())));
        let of_all = members.min();
        trends.erase(
            |cluster| if cluster.as_deref() == Some(ALL) { of_all } else { heartbeats.stale_since(cluster) },
        );
    }
}

impl Live {
    /// Keeps this fleet up to date, in place of any earlier one.
    pub async fn follow(&self, fleet: Fleet) -> Infallible {
        // Several times an interval, so that none is missed by a hair.
        let mut samples = tokio::time::interval(trend::INTERVAL / 3);
        samples.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut feed, heartbeats) = (fleet.follow(), Heartbeats::of(&fleet));
        if self.is_ready() {
            self.with(|known| (known.fleet, known.heartbeats) = (fleet, heartbeats)).await;
        } else {
            drop(self.0.set(Mutex::new(Known { fleet, heartbeats, trends: Trends::default() })));
        }
        loop {
            tokio::select! {
                update = feed.next() => self.with(|known| known.fleet.apply(update)).await,
                _ = samples.tick() => self.with(Known::sample).await,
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
