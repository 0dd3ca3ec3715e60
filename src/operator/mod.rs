//! Transport only: carries watches and replies to the engine, and its requests to the API server.

mod connection;
mod health;
mod watch;

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

pub use connection::Connection;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
pub use health::Health;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
pub use watch::{Change, Watched, follow};

use crate::engine::{Engine, Input, Kind, Object, Options, Request};
use crate::scheduler::Millis;

/// How many watch events may wait, and so how many the engine takes in one step.
const BATCH: usize = 1024;

/// Runs until it is dropped, which is as safe as a crash at any moment.
pub async fn run(connection: Connection, options: Options, health: Health) -> Infallible {
    let (sender, mut changes) = mpsc::channel::<Change<Object>>(BATCH);
    let mut watches = JoinSet::new();
    for kind in Kind::WATCHED {
        watches.spawn(follow(connection.clone(), kind, sender.clone()));
    }
    let (mut engine, clock, mut batch) = (Engine::new(options), Clock::start(), Vec::new());
    let mut replies = FuturesUnordered::new();
    loop {
        let connection = &connection;
        let send = |Request { id, target, verb }| async move {
            Input::Reply(id, connection.send(&target, &verb).await)
        };
        replies.extend(engine.poll(clock.now()).into_iter().map(send));
        health.report(engine.is_synced());
        tokio::select! {
            _ = changes.recv_many(&mut batch, BATCH) => {}
            Some(reply) = replies.next() => engine.handle(reply, clock.now()),
            () = clock.sleep_until(engine.next_deadline()) => {}
            Some(Err(failure)) = watches.join_next() => panic!("a watch has stopped: {failure}"),
        }
        batch.drain(..).for_each(|change| engine.handle(change.into(), clock.now()));
        while let Some(Some(reply)) = replies.next().now_or_never() {
            engine.handle(reply, clock.now());
        }
    }
}

impl From<Change<Object>> for Input {
    fn from(change: Change<Object>) -> Self {
        match change {
            Change::Listed { kind, objects, revision } => Self::Listed { kind, objects, revision },
            Change::Applied(object) => Self::Applied(object),
            Change::Deleted(object) => Self::Deleted(object),
        }
    }
}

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

    /// For ever, without a deadline.
    pub async fn sleep_until(self, deadline: Option<Millis>) {
        match deadline {
            Some(deadline) => {
                tokio::time::sleep(Duration::from_millis(deadline.saturating_sub(self.now()))).await
            }
            None => std::future::pending().await,
        }
    }
}
