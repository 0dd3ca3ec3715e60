//! Transport only: carries watches and replies to the engine, and its requests to the API server.
//!
//! An operator stands by with a mirror of the cluster. Each time it is elected it builds a new engine from
//! that, exactly as after a restart, and it drops the engine when it is deposed.

mod clock;
mod connection;
mod feed;
mod health;
mod leader;
mod metrics;
mod mirror;
mod watch;

use std::sync::OnceLock;

pub use clock::Clock;
pub use connection::Connection;
use futures::FutureExt;
pub use health::Health;
pub use watch::{Change, Watched, follow};

use self::feed::Feed;
use self::leader::Leader;
use self::mirror::Mirror;
use crate::engine;
use crate::leadership::{self, Candidate};

pub struct Operator {
    connection: Connection,
    /// For the Lease alone.
    lease_connection: Connection,
    options: engine::Options,
    lease: leadership::Options,
    health: Health,
}

impl Operator {
    pub fn new(
        config: kube::Config,
        options: engine::Options,
        lease: leadership::Options,
    ) -> kube::Result<Self> {
        let (connection, lease_connection) = (Connection::new(config.clone())?, Connection::new(config)?);
        Ok(Self { connection, lease_connection, options, lease, health: Health::default() })
    }

    pub fn health(&self) -> Health {
        self.health.clone()
    }

    /// On `stop` it finishes what it has begun and hands over. Dropping it is as safe as a crash at any moment.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let (stop, candidate) = (stop.shared(), OnceLock::new());
        while stop.peek().is_none() {
            let mut feed = Feed::start(&self.connection);
            let (mirror, term, candidate) = tokio::select! {
                elected = self.stand_by(&mut feed, &candidate) => elected,
                () = stop.clone() => break,
            };
            let leader = Leader::new(&self.connection, &self.health.metrics, self.options.clone(), mirror);
            tracing::info!("leading");
            self.health.metrics.leader.set(1);
            tokio::select! {
                () = leader.run(&mut feed, || candidate.leads(term), stop.clone()) => {}
                () = candidate.deposed(term) => {}
            }
            self.health.metrics.leader.set(0);
            tracing::info!("no longer leading");
        }
        if let Some(candidate) = candidate.into_inner() {
            candidate.resign().await;
        }
    }

    /// Returns once it leads, and its mirror has everything that was written before that.
    async fn stand_by<'a>(
        &self,
        feed: &mut Feed,
        candidate: &'a OnceLock<Candidate>,
    ) -> (Mirror, leadership::Term, &'a Candidate) {
        let mut mirror = Mirror::default();
        mirror.follow_until(feed, Mirror::is_synced).await;
        self.health.report_ready();
        // Not before, lest it take the Lease from a standby that could use it sooner.
        let candidate = candidate
            .get_or_init(|| Candidate::stand(self.lease_connection.client.clone(), self.lease.clone()));
        loop {
            let term = mirror.follow_during(feed, candidate.elected()).await;
            tokio::select! {
                () = mirror.catch_up(feed, &self.connection) => return (mirror, term, candidate),
                () = candidate.deposed(term) => {}
            }
        }
    }
}
