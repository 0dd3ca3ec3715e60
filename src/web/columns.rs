//! What each list can be searched, filtered and sorted by.

use super::listing::{Listed, SortKey};
use crate::api::Time;
use crate::report::{ApplicationRow, NodeRow, QueueRow, ReservationRow};
use crate::scheduler::lineage;

/// A queue's filter finds what is in it or below it.
fn at_or_above(queue: &str) -> Vec<String> {
    lineage(queue).map(String::from).collect()
}

fn time(time: Option<&Time>) -> Option<SortKey> {
    SortKey::number(time?.0.as_second() as f64)
}

impl Listed for QueueRow {
    const FILTERS: &[&str] = &["queue", "partition"];

    fn text(&self) -> String {
        format!("{} {}", self.path, self.partition)
    }

    fn values(&self, filter: &str) -> Vec<String> {
        if filter == "queue" { at_or_above(&self.path) } else { vec![self.partition.clone()] }
    }

    fn sort_key(&self, column: &str) -> Option<SortKey> {
        match column {
            "share" => SortKey::number(self.shares.used),
            "guarantee" => SortKey::number(self.dominant_bar()?.of_guarantee()?),
            "running" => SortKey::number(self.applications?.running),
            "waiting" => SortKey::number(self.applications?.pending),
            "state" => SortKey::text(&format!("{:?}", self.state?)),
            _ => None,
        }
    }
}

impl Listed for ApplicationRow {
    const FILTERS: &[&str] = &["queue", "user", "state"];

    fn text(&self) -> String {
        let Self { namespace, name, queue, user, reason, .. } = self;
        format!("{namespace}/{name} {queue} {user} {} {reason}", self.values("state").join(" "))
    }

    fn values(&self, filter: &str) -> Vec<String> {
        match filter {
            "queue" => at_or_above(&self.queue),
            "user" => vec![self.user.clone()],
            _ => [format!("{:?}", self.phase)]
                .into_iter()
                .chain(self.is_waiting().then(|| "Waiting".into()))
                .collect(),
        }
    }

    fn sort_key(&self, column: &str) -> Option<SortKey> {
        match column {
            "name" => SortKey::text(&format!("{}/{}", self.namespace, self.name)),
            "queue" => SortKey::text(&self.queue),
            "user" => SortKey::text(&self.user),
            "phase" => SortKey::text(&format!("{:?}", self.phase)),
            "pending" => SortKey::number(self.containers.pending),
            "running" => SortKey::number(self.containers.running),
            "succeeded" => SortKey::number(self.containers.succeeded),
            "failed" => SortKey::number(self.containers.failed),
            "reason" => SortKey::text(&self.reason),
            "created" => time(Some(&self.created_at)),
            "position" => SortKey::number(self.position?),
            "start" => time(self.expected_start.as_ref().or(self.started_at.as_ref())),
            _ => None,
        }
    }
}

impl Listed for ReservationRow {
    const FILTERS: &[&str] = &["queue", "user", "state"];

    fn text(&self) -> String {
        let Self { namespace, name, queue, user, reason, .. } = self;
        format!("{namespace}/{name} {queue} {user} {} {reason}", self.values("state").join(" "))
    }

    fn values(&self, filter: &str) -> Vec<String> {
        match filter {
            "queue" => at_or_above(&self.queue),
            "user" => vec![self.user.clone()],
            _ => self.phase.iter().map(|phase| format!("{phase:?}")).collect(),
        }
    }

    fn sort_key(&self, column: &str) -> Option<SortKey> {
        match column {
            "name" => SortKey::text(&format!("{}/{}", self.namespace, self.name)),
            "user" => SortKey::text(&self.user),
            "phase" => SortKey::text(&format!("{:?}", self.phase?)),
            "start" => time(self.start.as_ref()),
            "end" => time(self.end.as_ref()),
            _ => None,
        }
    }
}

impl Listed for NodeRow {
    const FILTERS: &[&str] = &["partition", "state"];

    fn text(&self) -> String {
        let labels: String = self.labels.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        format!("{} {} {}{labels}", self.name, self.state, self.partition)
    }

    fn values(&self, filter: &str) -> Vec<String> {
        vec![if filter == "state" { self.state.into() } else { self.partition.to_string() }]
    }

    fn sort_key(&self, column: &str) -> Option<SortKey> {
        match column {
            "name" => SortKey::text(&self.name),
            "state" => SortKey::text(self.state),
            "partition" => SortKey::text(&self.partition),
            "rack" => SortKey::text(self.rack.as_deref()?),
            "fullness" => SortKey::number(self.fullness()?),
            _ => None,
        }
    }
}
