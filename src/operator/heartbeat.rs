//! Whether a cluster's API server answers, and whether its operator or router still renews the Lease. A watch shows
//! neither: one that is cut off looks like a quiet one.

use std::convert::Infallible;
use std::time::Duration;

use http::{Method, StatusCode};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kube::core::ObjectList;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::Connection;
use crate::leadership::{self, LEASE_NAME};
use crate::model::Reply;

/// With these, a silence is known within 12 s.
const INTERVAL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(4);

const CLOCK_SKEW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pulse {
    #[default]
    Alive,
    /// Each has the time at which it was last heard from, if it ever was.
    ApiServerSilent(Option<Timestamp>),
    LeaderSilent(Option<Timestamp>),
    /// The API server answers, but these credentials may not read the Lease.
    LeaderHidden,
}

pub struct Heartbeat {
    pulse: watch::Receiver<Pulse>,
    _listener: JoinSet<Infallible>,
}

impl Heartbeat {
    pub fn start(connection: &Connection) -> Self {
        let (announcer, pulse) = watch::channel(Pulse::default());
        Self { pulse, _listener: JoinSet::from_iter([listen(connection.clone(), announcer)]) }
    }

    pub fn pulse(&self) -> Pulse {
        *self.pulse.borrow()
    }
}

impl Pulse {
    /// For a command that cannot stay to watch. It must compare two machines' clocks, so it allows them a minute.
    pub async fn glance(connection: &Connection) -> Self {
        let Ok(Reply::Done(text)) = timeout(PATIENCE, leases(connection, None)).await else {
            return Self::LeaderHidden;
        };
        let lease = latest(&text).unwrap_or_default();
        let is_held = leadership::holder(&lease).is_some();
        let is_recent = |at: Timestamp| {
            Timestamp::now().duration_since(at)
                < (duration(&lease) + CLOCK_SKEW).try_into().unwrap_or_default()
        };
        if is_held && renewed_at(&lease).is_some_and(is_recent) {
            Self::Alive
        } else {
            Self::LeaderSilent(renewed_at(&lease))
        }
    }

    /// Whether statuses may have stopped following what happens.
    pub fn is_silent(self) -> bool {
        matches!(self, Self::ApiServerSilent(_) | Self::LeaderSilent(_))
    }
}

/// The Lease as it was last seen. Its age goes by this machine's clock alone.
struct Renewal {
    lease: Lease,
    first_seen: Instant,
}

impl Renewal {
    fn of(lease: Lease) -> Self {
        Self { lease, first_seen: Instant::now() }
    }

    fn has_lapsed(&self) -> bool {
        self.first_seen.elapsed()
            > Duration::from_millis(leadership::term_length(duration(&self.lease).as_millis() as u64))
    }

    /// Where to look next. A Lease that is missing or has lapsed may have been moved, so then that is everywhere.
    fn namespace(&self) -> Option<&str> {
        self.lease.metadata.namespace.as_deref().filter(|_| !self.has_lapsed())
    }
}

fn duration(lease: &Lease) -> Duration {
    let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds);
    Duration::from_secs(
        seconds.map_or(leadership::Options::SECONDS.into(), |seconds| seconds.unsigned_abs().into()),
    )
}

fn latest(list: &str) -> Option<Lease> {
    serde_json::from_str::<ObjectList<Lease>>(list).ok()?.items.into_iter().max_by_key(renewed_at)
}

fn renewed_at(lease: &Lease) -> Option<Timestamp> {
    Some(lease.spec.as_ref()?.renew_time.as_ref()?.0)
}

async fn listen(connection: Connection, announcer: watch::Sender<Pulse>) -> Infallible {
    let (mut renewal, mut heard_at, mut has_failed) = (Renewal::of(Lease::default()), None, false);
    loop {
        let pulse = match timeout(PATIENCE, leases(&connection, renewal.namespace())).await {
            Ok(Reply::Done(text)) => {
                if let Some(lease) =
                    latest(&text).filter(|lease| renewed_at(lease) != renewed_at(&renewal.lease))
                {
                    renewal = Renewal::of(lease);
                }
                Some(if renewal.has_lapsed() {
                    Pulse::LeaderSilent(renewed_at(&renewal.lease))
                } else {
                    Pulse::Alive
                })
            }
            Ok(reply) if reply.is_refusal(StatusCode::FORBIDDEN.as_u16()) => Some(Pulse::LeaderHidden),
            _ => None,
        };
        match pulse {
            Some(pulse) => {
                heard_at = Some(Timestamp::now());
                announcer.send_replace(pulse);
            }
            // One lost request is no outage.
            None if has_failed => _ = announcer.send_replace(Pulse::ApiServerSilent(heard_at)),
            None => {}
        }
        has_failed = pulse.is_none();
        sleep(INTERVAL).await;
    }
}

/// A list by name, since a role can allow that in every namespace and show no other Lease.
async fn leases(connection: &Connection, namespace: Option<&str>) -> Reply {
    let within = namespace.map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
    let path =
        format!("/apis/coordination.k8s.io/v1/{within}leases?fieldSelector=metadata.name%3D{LEASE_NAME}");
    connection.call(Method::GET, &path, None).await
}
