//! A fleet's rows, each with its cluster, and their totals.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::nodes::sum;
use super::queues::sort_as_tree;
use super::{ApplicationRow, ClusterSummary, Fleet, NodeGroup, QueueRow, ReservationRow, Snapshot};
use crate::api::{Routing, keys};
use crate::model::{Key, ReasonCode, Stored};
use crate::scheduler::{Name, ROOT_QUEUE};

/// In place of a member's name, which it cannot be.
pub const ALL: &str = "(all)";

#[derive(Debug, Serialize)]
pub struct Located<T> {
    /// Only given a hub. Empty for what has no home yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Name>,
    #[serde(flatten)]
    pub row: T,
}

impl Fleet {
    pub fn rows<T>(&self, of: impl Fn(&Snapshot) -> Vec<T>) -> Vec<Located<T>> {
        let each = self.clusters().flat_map(|(cluster, snapshot)| {
            of(snapshot).into_iter().map(move |row| Located { cluster: cluster.clone(), row })
        });
        each.collect()
    }

    pub fn applications(&self) -> Vec<Located<ApplicationRow>> {
        let mut rows = self.once_each(
            |all| &all.applications,
            |status| (&status.cluster, &status.routing),
            super::applications::row,
        );
        for Located { cluster, row } in rows.iter_mut().filter(|_| self.is_hub()) {
            // Only the hub knows this.
            let at_hub =
                self.own().applications.get(&Key::new(&row.namespace, &row.name)).map(|own| &own.status);
            if let Some(status) = at_hub.filter(|own| {
                ReasonCode::from(&*own.reason) == ReasonCode::EditRefused
                    && own.cluster.as_deref() == cluster.as_deref()
            }) {
                row.reason = status.reason.clone();
                row.message = status.message.clone();
            }
        }
        rows
    }

    /// In each cluster by queue, then time.
    pub fn reservations(&self) -> Vec<Located<ReservationRow>> {
        let mut rows = self.once_each(
            |all| &all.reservations,
            |status| (&status.cluster, &status.routing),
            super::reservations::row,
        );
        rows.sort_by_cached_key(|each| (each.cluster.clone(), each.row.order()));
        rows
    }

    pub fn queues(&self, of: impl Fn(&Snapshot) -> Vec<QueueRow>) -> Vec<Located<QueueRow>> {
        let rows = self.rows(of);
        let mut totals = self.totals(&rows, |row| (row.path.clone(), row.partition.clone()), QueueRow::add);
        let roots = self.rows(|snapshot| {
            Vec::from_iter(snapshot.queues().into_iter().filter(|row| *row.path == *ROOT_QUEUE))
        });
        for total in &mut totals {
            let whole = roots
                .iter()
                .filter(|root| root.row.partition == total.partition)
                .map(|root| &root.row.guaranteed);
            total.measure(&sum(whole));
        }
        sort_as_tree(&mut totals);
        with_totals(rows, totals)
    }

    pub fn node_groups(&self, of: impl Fn(&Snapshot) -> Vec<NodeGroup>) -> Vec<Located<NodeGroup>> {
        let rows = self.rows(of);
        let totals = self.totals(&rows, |group| group.value.clone(), NodeGroup::add);
        with_totals(rows, totals)
    }

    /// Given a hub, the settings are left out, since each member has its own.
    pub fn summary(&self) -> ClusterSummary {
        let partitions = self.node_groups(Snapshot::partitions);
        let types: BTreeSet<&String> =
            partitions.iter().flat_map(|each| each.row.allocatable.keys()).collect();
        let queues: BTreeSet<&Key> =
            self.clusters().flat_map(|(_, snapshot)| snapshot.queues.keys()).collect();
        let (config, mut applications) = ((!self.is_hub()).then_some(&self.own().config), BTreeMap::new());
        for Located { row, .. } in self.applications() {
            *applications.entry(format!("{:?}", row.phase)).or_default() += 1;
        }
        ClusterSummary {
            resource_types: types.into_iter().cloned().collect(),
            partitions,
            queues: queues.len(),
            applications,
            allocation: config.map(|config| config.allocation.clone()),
            profiles: config.map(|config| config.profiles.clone()).unwrap_or_default(),
        }
    }

    fn totals<T: Clone, By: Ord>(
        &self,
        rows: &[Located<T>],
        by: impl Fn(&T) -> By,
        add: fn(&mut T, &T),
    ) -> Vec<T> {
        let mut totals = BTreeMap::new();
        for Located { row, .. } in rows.iter().filter(|_| self.is_hub()) {
            totals.entry(by(row)).and_modify(|total| add(total, row)).or_insert_with(|| row.clone());
        }
        totals.into_values().collect()
    }

    /// What was routed is shown as its home has it or, failing that, as the hub does. No other copy is shown.
    fn once_each<Spec, Status, Row>(
        &self,
        kind: fn(&Snapshot) -> &BTreeMap<Key, Stored<Spec, Status>>,
        record: fn(&Status) -> (&Option<String>, &Option<Routing>),
        row: fn(&Stored<Spec, Status>) -> Row,
    ) -> Vec<Located<Row>> {
        let (mut rows, mut originals) = (Vec::new(), BTreeMap::new());
        originals.extend(kind(self.own()).iter().filter(|_| self.is_hub()));
        for (cluster, snapshot) in self.clusters() {
            for (key, own) in kind(snapshot) {
                let original = kind(self.own())
                    .get(key)
                    .filter(|_| self.is_hub() && own.meta.labels.contains_key(keys::HUB));
                if let Some(original) = original {
                    let routing = record(&original.status).1.as_ref().filter(|routing| !routing.lost);
                    if routing.and_then(|routing| routing.copy_uid.as_deref()) != Some(&own.meta.uid) {
                        continue;
                    }
                    originals.remove(key);
                }
                rows.push(Located { cluster: cluster.clone(), row: row(own) });
            }
        }
        let home = |original: &Stored<Spec, Status>| {
            record(&original.status).0.as_deref().unwrap_or_default().into()
        };
        rows.extend(
            originals
                .into_values()
                .map(|original| Located { cluster: Some(home(original)), row: row(original) }),
        );
        rows
    }
}

fn with_totals<T>(mut rows: Vec<Located<T>>, totals: Vec<T>) -> Vec<Located<T>> {
    rows.extend(totals.into_iter().map(|row| Located { cluster: Some(ALL.into()), row }));
    rows
}
