//! The tree of queues, in each partition.

use std::collections::BTreeSet;

use serde::Serialize;

use super::bars::{Bar, Shares};
use super::nodes::sum;
use super::snapshot::{Queue, Snapshot};
use crate::api::{
    ApplicationCounts, ObservedQueueState, PartitionUsage, QueueSpec, QueueState, RecentUsage, ResourceList,
};
use crate::model::{Key, Meta, QueueDirectory, answers_to};
use crate::scheduler::{DEFAULT_PARTITION, Name, ROOT_QUEUE, lineage};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueRow {
    pub path: Name,
    pub partition: String,
    pub is_leaf: bool,
    pub state: Option<ObservedQueueState>,
    pub guaranteed: ResourceList,
    pub maximum: ResourceList,
    pub used: ResourceList,
    pub pending: ResourceList,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recent_usage: Option<RecentUsage>,
    /// Those of every partition, so only in the row of its default one.
    pub applications: Option<ApplicationCounts>,
    pub bars: Vec<Bar>,
    /// Those of the bar by which the scheduler ranks the queue.
    pub shares: Shares,
    /// The messages of its conditions that call for an admin.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Identity {
    pub namespace: String,
    pub user: String,
    pub groups: Vec<String>,
}

impl Snapshot {
    pub fn queues(&self) -> Vec<QueueRow> {
        let parents: BTreeSet<&str> =
            self.queues.keys().filter_map(|key| lineage(&key.name).nth(1)).collect();
        let unseen = [PartitionUsage { name: DEFAULT_PARTITION.into(), ..PartitionUsage::default() }];
        let mut rows = Vec::new();
        for Queue { meta, spec, status, .. } in self.queues.values() {
            let warnings = status
                .conditions
                .iter()
                .filter(|condition| (condition.type_ == "Ready") != (condition.status == "True"));
            for own in if status.partitions.is_empty() { &unseen[..] } else { &status.partitions } {
                let mut row = QueueRow {
                    path: meta.key.name.clone(),
                    partition: own.name.clone(),
                    is_leaf: !parents.contains(&*meta.key.name) && spec.on_demand.is_none(),
                    state: status.state,
                    guaranteed: own.guaranteed.clone(),
                    maximum: own.maximum.clone(),
                    used: own.used.clone(),
                    pending: own.pending.clone(),
                    recent_usage: own.recent_usage.clone(),
                    applications: (own.name == spec.terms.default_partition).then_some(status.applications),
                    bars: Vec::new(),
                    shares: Shares::default(),
                    warnings: warnings.clone().map(|condition| condition.message.clone()).collect(),
                };
                row.measure(&self.usage(ROOT_QUEUE, &own.name).unwrap_or(&unseen[0]).guaranteed);
                rows.push(row);
            }
        }
        sort_as_tree(&mut rows);
        rows
    }

    /// Whether it would take an application that gave this user and these groups.
    pub fn is_open_to(&self, path: &str, who: &Identity) -> bool {
        // No queue can have this last part, so it stands for any that would be made.
        let leaf = if self.makes_children(path) { format!("{path}.*") } else { path.into() };
        lineage(path)
            .all(|path| self.queue(path).is_some_and(|queue| queue.spec.state == QueueState::Running))
            && self.admits(&leaf, &who.namespace, &who.user, &who.groups)
    }

    /// By the access lists alone.
    pub fn would_admit(&self, path: &str, application: &Key) -> bool {
        self.applications.get(application).is_some_and(|found| {
            self.admits(
                path,
                &application.namespace,
                found.user(),
                found.spec.groups.as_deref().unwrap_or_default(),
            )
        })
    }

    /// The unfinished applications in and below the queue, in all namespaces and with lone pods.
    pub fn count_applications(&self, path: &str) -> u32 {
        self.queue(path)
            .map_or(0, |queue| queue.status.applications.pending + queue.status.applications.running)
    }

    pub fn makes_children(&self, path: &str) -> bool {
        self.queue(path).is_some_and(|queue| queue.spec.on_demand.is_some())
    }

    pub(super) fn usage(&self, path: &str, partition: &str) -> Option<&PartitionUsage> {
        self.queue(path)?.status.partitions.iter().find(|own| own.name == partition)
    }
}

impl QueueDirectory for Snapshot {
    fn queue(&self, path: &str) -> Option<(&Meta, &QueueSpec)> {
        Self::queue(self, path).map(|queue| (&queue.meta, &queue.spec))
    }

    fn called(&self, name: &str) -> impl Iterator<Item = &str> {
        self.queues
            .iter()
            .filter(move |(key, queue)| answers_to(&key.name, &queue.spec, name))
            .map(|(key, _)| &*key.name)
    }

    fn is_parent(&self, path: &str) -> bool {
        self.makes_children(path)
            || self.queues.keys().any(|key| key.name.rsplit_once('.').is_some_and(|(above, _)| above == path))
    }
}

/// Whether `part` is some whole parts of the path.
pub fn is_under(path: &str, part: &str) -> bool {
    format!(".{path}.").contains(&format!(".{part}."))
}

/// The default partition first, and each parent before its children.
pub(super) fn sort_as_tree(rows: &mut [QueueRow]) {
    rows.sort_by_cached_key(|row| {
        (row.partition != DEFAULT_PARTITION, row.partition.clone(), row.path.replace('.', " "))
    });
}

impl QueueRow {
    /// The same queue in another cluster. Its bars are left for the caller.
    pub(super) fn add(&mut self, other: &Self) {
        self.used = sum([&self.used, &other.used]);
        self.pending = sum([&self.pending, &other.pending]);
        self.guaranteed = sum([&self.guaranteed, &other.guaranteed]);
        self.maximum = sum([&self.maximum, &other.maximum]);
        self.applications =
            self.applications.into_iter().chain(other.applications).reduce(|own, other| ApplicationCounts {
                pending: own.pending.saturating_add(other.pending),
                running: own.running.saturating_add(other.running),
            });
        self.state = self.state.filter(|_| self.state == other.state);
        self.recent_usage = None;
        self.warnings.clear();
    }
}
