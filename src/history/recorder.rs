//! Watches one cluster, and writes what it sees.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use futures::future::OptionFuture;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::time::sleep;

use super::levels::LevelTracker;
use super::sighting::Subject;
use super::{Batch, Database, Second, Sighting, now};
use crate::model::{Kind, is_bobbins};
use crate::operator::{Change, Connection, FEED_BATCH, Feed, Heartbeat, Selection, list};

/// How often it records that it is still watching.
const HEARTBEAT: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// How long the watches have to deliver what they held back while the database was failing.
const CATCHING_UP: Second = 10;
/// When the queues' levels are first written, and how often after that.
const FIRST_LEVELS: Second = 3;
const LEVELS_INTERVAL: Second = 60;
/// So that a database that has gone silent is an error, and not a wait without end.
const WRITE_TIMEOUT: Duration = Duration::from_secs(300);

type ByCluster<Metric> = Family<[(&'static str, String); 1], Metric>;

#[derive(Clone, Default)]
pub struct RecorderMetrics {
    recorded_at: ByCluster<Gauge>,
    failures: ByCluster<Counter>,
}

#[derive(Clone)]
pub struct Recorder {
    pub database: Database,
    /// A member's name, or empty for the server's own cluster.
    pub source: String,
    pub connection: Connection,
    /// For a member, its hub's identity. The hub's originals stand for the copies that are labelled with it.
    pub hub: Option<String>,
    pub metrics: RecorderMetrics,
}

/// What a recorder knows from one list until it loses touch.
struct Session {
    unlisted: BTreeSet<Kind>,
    hub: Option<String>,
    scheduler_names: Vec<String>,
    levels: LevelTracker,
    levels_due: Second,
    current_from: Second,
}

impl RecorderMetrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register(
            "server_recorded_timestamp_seconds",
            "Until when a cluster's history is whole",
            self.recorded_at.clone(),
        );
        registry.register(
            "server_write_failures",
            "Writes that the database refused, as a full one does",
            self.failures.clone(),
        );
    }

    /// Gives a cluster its series before anything is recorded of it, since an alert cannot see what is absent.
    pub fn expect(&self, source: &str) {
        drop(self.recorded_at.get_or_create(&labels(source)));
        drop(self.failures.get_or_create(&labels(source)));
    }

    pub fn has_recorded(&self, source: &str) -> bool {
        self.recorded_at.get(&labels(source)).is_some_and(|at| at.get() > 0)
    }

    pub fn forget(&self, source: &str) {
        self.recorded_at.remove(&labels(source));
        self.failures.remove(&labels(source));
    }
}

fn labels(source: &str) -> [(&'static str, String); 1] {
    [("member", source.into())]
}

impl Recorder {
    pub async fn run(self) -> Infallible {
        self.metrics.expect(&self.source);
        loop {
            // A watch that is cut off looks like a quiet one, so what follows a silence begins with a list.
            let error = tokio::select! {
                error = self.connection.silence() => error,
                never = self.follow() => match never {},
            };
            tracing::warn!(member = self.source, error = ?format!("{error:#}"), "out of touch, so nothing is recorded");
        }
    }

    async fn follow(&self) -> Infallible {
        let first = [Kind::Application, Kind::Queue, Kind::Config];
        let mut later = vec![Selection::from(Kind::Ask)];
        let pods = Selection { fields: "spec.schedulerName!=default-scheduler".into(), ..Kind::Pod.into() };
        // A member's role may be of a release that gave its hub no right to pods.
        let probe = Selection { fields: "metadata.name=-".into(), ..pods.clone() };
        if self.source.is_empty() || list::<Sighting>(&self.connection, &probe).await.is_ok() {
            later.push(pods);
        }
        let mut session = Session {
            unlisted: first.into_iter().chain(later.iter().map(|selection| selection.kind)).collect(),
            hub: self.hub.clone(),
            scheduler_names: Vec::new(),
            levels: LevelTracker::starting_at(now()),
            levels_due: now() + FIRST_LEVELS,
            current_from: 0,
        };
        let heartbeat = Heartbeat::start(&self.connection);
        let (mut feed, mut later_feed) = (Feed::of(&self.connection, first.map(Selection::from)), None);
        loop {
            // Pods are judged by the settings, and filed under their applications.
            if later_feed.is_none() && first.iter().all(|kind| !session.unlisted.contains(kind)) {
                later_feed = Some(Feed::of(&self.connection, later.clone()));
            }
            let mut changes = tokio::select! {
                changes = feed.next() => changes,
                Some(changes) = OptionFuture::from(later_feed.as_mut().map(Feed::next)) => changes,
                () = sleep(HEARTBEAT) => Vec::new(),
            };
            let has_backlog = changes.len() >= FEED_BATCH;
            session.take_in(&mut changes);
            let now = now();
            let is_current = session.unlisted.is_empty() && !has_backlog && now >= session.current_from;
            let levels = (is_current && now >= session.levels_due).then(|| {
                session.levels_due = now + LEVELS_INTERVAL;
                session.levels.take(now)
            });
            // The queues' statuses stand still while no operator writes them, so the charts get a gap.
            let levels = levels.filter(|_| !heartbeat.pulse().is_silent());
            let recorded_at = self.metrics.recorded_at.get_or_create_owned(&labels(&self.source));
            if changes.is_empty() && levels.is_none() && (!is_current || recorded_at.get() == now) {
                continue;
            }
            let batch = Batch { source: self.source.clone(), changes, now, is_current, levels };
            if !self.write(&batch).await {
                session.current_from = super::now() + CATCHING_UP;
            } else if is_current {
                recorded_at.set(now);
            }
        }
    }

    /// Tries until it is stored, while the watches wait. Returns whether the first try succeeded.
    async fn write(&self, batch: &Batch) -> bool {
        let mut last_error = None;
        loop {
            let outcome = tokio::time::timeout(WRITE_TIMEOUT, self.database.write(batch)).await;
            let error = match outcome.unwrap_or_else(|late| Err(late.into())) {
                Ok(()) if last_error.is_none() => return true,
                Ok(()) => {
                    tracing::info!(member = self.source, "recording again");
                    return false;
                }
                Err(error) => error.to_string(),
            };
            self.metrics.failures.get_or_create_owned(&labels(&self.source)).inc();
            if last_error.as_ref() != Some(&error) {
                tracing::error!(member = self.source, ?error, "cannot record; trying again");
            }
            last_error = Some(error);
            sleep(RETRY_PAUSE).await;
        }
    }
}

impl Session {
    /// Keeps what the changes say of queues and settings, and leaves only what is to be written.
    fn take_in(&mut self, changes: &mut Vec<Change<Sighting>>) {
        changes.retain_mut(|change| match change {
            Change::Listed { kind, objects, .. } => {
                self.unlisted.remove(kind);
                if *kind == Kind::Queue {
                    let known = Vec::from_iter(self.levels.queues().cloned());
                    known.iter().for_each(|queue| self.levels.set(queue, None, now()));
                }
                objects.iter_mut().for_each(|sighting| _ = self.see(sighting, false));
                true
            }
            Change::Applied(sighting) => self.see(sighting, false),
            Change::Deleted(sighting) => self.see(sighting, true),
        });
    }

    /// Returns whether it is to be written.
    fn see(&mut self, sighting: &mut Sighting, is_deleted: bool) -> bool {
        match std::mem::replace(&mut sighting.subject, Subject::Nothing) {
            Subject::Queue(path, levels) => {
                self.levels.set(&path, (!is_deleted).then_some(levels), sighting.at)
            }
            Subject::SchedulerNames(names) => {
                self.scheduler_names = if is_deleted { Vec::new() } else { names }
            }
            Subject::Work { scheduler: Some(name), .. } if !is_bobbins(&name, &self.scheduler_names) => {}
            Subject::Work { record, .. } if self.hub.is_some() && record.hub == self.hub => {}
            Subject::Member(_, None) if !is_deleted => {}
            other => sighting.subject = other,
        }
        !matches!(sighting.subject, Subject::Nothing)
    }
}
