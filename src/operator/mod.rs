//! Transport only: carries watches and replies to the engine, and its requests to the API server.
//!
//! An operator stands by with a mirror of the cluster. Each time it is elected it builds a new engine from
//! that, exactly as after a restart, and it drops the engine when it is deposed.

mod clock;
mod connection;
mod feed;
mod health;
mod heartbeat;
mod leader;
mod metrics;
mod mirror;
mod routing_metrics;
mod version;
mod watch;

use std::time::Duration;

pub use clock::Clock;
pub use connection::Connection;
pub use feed::{FEED_BATCH, Feed};
use futures::FutureExt;
use futures::future::OptionFuture;
pub use health::Health;
pub use heartbeat::{Heartbeat, Pulse};
pub use watch::{Change, Selection, Watched, Whole, follow, list};

use self::leader::Leader;
use self::mirror::Mirror;
use crate::engine;
use crate::leadership::{self, Candidate, Elector, Role, Vacancy};

/// For how many leases a new leader may try to catch up, at first, before it lets another try.
const CATCH_UP_LEASES: u32 = 4;

pub struct Operator {
    connection: Connection,
    options: engine::Options,
    elector: Elector,
    health: Health,
}

impl Operator {
    pub fn new(
        config: kube::Config,
        options: engine::Options,
        lease: leadership::Options,
    ) -> kube::Result<Self> {
        let connection = Connection::new(config.clone())?;
        let elector = Elector::new(Role::Operator, lease, || Ok(Connection::new(config)?.into_client()))?;
        Ok(Self { connection, options, health: Health::new(elector.watchdog()), elector })
    }

    pub fn health(&self) -> Health {
        self.health.clone()
    }

    /// On `stop` it finishes what it has begun and hands over. Dropping it is as safe as a crash at any moment.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tokio::select! {
        _ = self.elector.supervise(self.serve_terms(stop)) => {}
        _ = version::warn_if_newer(&self.connection).then(|()| std::future::pending::<()>()) => {}
        }
    }

    async fn serve_terms(&self, stop: impl Future<Output = ()>) {
        let lease = self.elector.options();
        let (stop, mut candidate) = (stop.shared(), None);
        let mut patience = Duration::from_secs(lease.seconds.into()) * CATCH_UP_LEASES;

        while stop.peek().is_none() {
            let vacancy = Vacancy::look_for(self.connection.client.clone(), lease).await;
            let mut feed = Feed::start(&self.connection);
            let elected = tokio::select! {
                elected = self.stand_by(&mut feed, &mut candidate, vacancy, patience) => elected,
                () = stop.clone() => break,
            };
            let Some(((mirror, term), candidate)) = elected.zip(candidate.as_ref()) else {
                tracing::warn!("cannot catch up with the cluster; giving the lease up");
                OptionFuture::from(candidate.take().map(Candidate::resign)).await;
                // The cluster may simply be that large.
                patience = patience.saturating_mul(2);
                continue;
            };
            let leader = Leader::new(&self.connection, &self.health, self.options.clone(), mirror);
            self.health.report_leading(true);
            tokio::select! {
                () = leader.run(&mut feed, || candidate.leads(term), stop.clone()) => {}
                () = candidate.deposed(term) => {}
            }
            self.health.report_leading(false);
        }
        OptionFuture::from(candidate.map(Candidate::resign)).await;
    }

    /// Returns once it leads, and its mirror has everything that earlier leaders wrote. `None` if the
    /// second takes longer than `patience`. The `vacancy` was seen before the feed began.
    async fn stand_by(
        &self,
        feed: &mut Feed,
        candidate: &mut Option<Candidate>,
        vacancy: Option<Vacancy>,
        patience: Duration,
    ) -> Option<(Mirror, leadership::Term)> {
        let mut mirror = Mirror::default();
        mirror.follow_until(feed, Mirror::is_synced).await;
        self.health.report_ready();
        // A replica stands for election only once it has listed everything, or it could beat a standby that is ready.
        let candidate = candidate.get_or_insert_with(|| self.elector.stand());
        loop {
            let term = mirror.follow_during(feed, candidate.elected()).await;
            if vacancy.is_some_and(|vacancy| term.fills(vacancy)) {
                return Some((mirror, term));
            }
            tokio::select! {
                () = mirror.catch_up(feed, &self.connection) => return Some((mirror, term)),
                () = tokio::time::sleep(patience) => return None,
                () = candidate.deposed(term) => {}
            }
        }
    }
}
