//! An application's containers, and why those that ended badly did.

use std::collections::BTreeSet;

use alphanumeric_sort::compare_str;
use serde::Serialize;

use super::snapshot::{Pod, Snapshot};
use crate::api::{ResourceList, Time, keys};
use crate::lifecycle::{ExitClass, Presence};
use crate::model::{Key, resource_list, time};
use crate::scheduler::Name;

const MASTER: &str = "master";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerRow {
    pub pod: Name,
    /// `master`, `ASK/INDEX`, or for a plain pod its name.
    pub container: String,
    /// The first of the pod's own containers, if Bobbin made it.
    pub main: Option<String>,
    pub node: Option<Name>,
    pub state: &'static str,
    pub size: ResourceList,
    pub created_at: Time,
}

/// One run of a worker or a plain pod that failed, or was lost or preempted.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailureRow {
    pub container: String,
    pub node: Name,
    pub exit_status: i32,
    pub diagnostics: String,
    /// Whether an ask's status tells of it, and not a pod.
    #[serde(skip)]
    pub(super) is_from_ask: bool,
}

impl Snapshot {
    /// The masters first, and then each ask's by index.
    pub(super) fn containers_of(&self, application: &Key) -> Vec<ContainerRow> {
        let mut rows: Vec<ContainerRow> = self.pods_of(application).map(container_row).collect();
        rows.sort_by(|one, other| {
            ((one.container != MASTER).cmp(&(other.container != MASTER)))
                .then_with(|| compare_str(&one.container, &other.container))
                .then_with(|| compare_str(&one.pod, &other.pod))
        });
        rows
    }

    /// An ask's status keeps only its latest endings, so pods that are left tell of earlier ones.
    pub(super) fn failures_of(&self, application: &Key) -> Vec<FailureRow> {
        let recorded = self.asks_of(application).flat_map(|ask| {
            ask.status.recent_endings.iter().map(|ending| FailureRow {
                container: format!("{}/{}", ask.meta.key.name, ending.index),
                node: ending.node.as_str().into(),
                exit_status: ending.exit_status,
                diagnostics: ending.diagnostics.clone(),
                is_from_ask: true,
            })
        });
        let is_bad = |row: &FailureRow| ExitClass::of(row.exit_status) != ExitClass::Intended;
        let mut rows: Vec<FailureRow> = recorded.filter(is_bad).collect();
        let told: BTreeSet<String> = rows.iter().map(|row| row.container.clone()).collect();
        // Only a master that Bobbin made has attempts to tell of it.
        let pods = self
            .pods_of(application)
            .filter(|pod| !pod.meta.role().is_master || pod.meta.own_containers.is_none());
        rows.extend(pods.filter_map(failure_of).filter(|row| is_bad(row) && !told.contains(&row.container)));
        rows.sort_by(|one, other| compare_str(&one.container, &other.container));
        rows
    }
}

fn failure_of(pod: &Pod) -> Option<FailureRow> {
    let ending = pod.view.ending.as_ref().filter(|_| pod.meta.deleting.is_none())?;
    Some(FailureRow {
        container: container_name(pod),
        node: pod.view.node.clone()?,
        exit_status: ending.cause.exit_status()?,
        diagnostics: ending.diagnostics.clone(),
        is_from_ask: false,
    })
}

fn container_name(Pod { meta, .. }: &Pod) -> String {
    match meta.labels.get(keys::ASK).zip(meta.labels.get(keys::INDEX)) {
        _ if meta.role().is_master => MASTER.into(),
        Some((ask, index)) => format!("{ask}/{index}"),
        None => meta.key.name.to_string(),
    }
}

pub(super) fn container_row(pod @ Pod { meta, view, .. }: &Pod) -> ContainerRow {
    ContainerRow {
        pod: meta.key.name.clone(),
        container: container_name(pod),
        main: meta.own_containers.as_ref().and_then(|names| names.split(',').next()).map(String::from),
        node: view.node.clone(),
        state: match view.presence {
            Presence::Finished(_) if view.has_succeeded => "Succeeded",
            Presence::Finished(_) => "Failed",
            Presence::Running => "Running",
            _ if view.node.is_some() => "Starting",
            _ => "Waiting",
        },
        size: resource_list(&view.request),
        created_at: time(meta.created),
    }
}
