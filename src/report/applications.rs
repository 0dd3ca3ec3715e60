//! Applications in a list, and one in full.

use std::collections::BTreeMap;

use serde::Serialize;

use super::containers::{ContainerRow, FailureRow};
use super::snapshot::{Application, Ask, Pod, Snapshot};
use crate::api;
use crate::api::{
    Attempt, ContainerCounts, ContainerEnding, Duration, Meter, MeteredResource, Phase, Place, Relax,
    ResourceList, Seconds, StartBasis, Time, UpdateError,
};
use crate::lifecycle::IndexSet;
use crate::model::{
    Key, Kind, MEBIBYTE, METER_SCALE, QueueChoice, Stored, millis, place, resource_list, time, waited_until,
};
use crate::scheduler::{Millis, Name, Resource, Resources};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationRow {
    pub namespace: Name,
    pub name: Name,
    pub queue: String,
    pub user: String,
    pub phase: Phase,
    pub priority: i32,
    pub containers: ContainerCounts,
    pub reason: String,
    pub message: String,
    pub progress: Option<u32>,
    pub created_at: Time,
    pub position: Option<u32>,
    pub expected_start: Option<Time>,
    pub expected_start_basis: Option<StartBasis>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationDetail {
    #[serde(flatten)]
    pub row: ApplicationRow,
    /// Given a hub, its home.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Whether the operator has yet to act on the spec as it is.
    pub is_outdated: bool,
    pub has_master: bool,
    pub deadline: Option<Time>,
    pub time_limit: Option<Duration>,
    pub tracking_url: Option<String>,
    pub update_errors: Vec<UpdateError>,
    pub attempts: Vec<Attempt>,
    pub blacklisted_nodes: Vec<String>,
    pub asks: Vec<AskRow>,
    /// What all its waiting containers ask for.
    pub outstanding: ResourceList,
    pub pods: Vec<ContainerRow>,
    pub failures: Vec<FailureRow>,
    /// Cores and bytes, times seconds, with what its running containers have used so far.
    pub resource_seconds: BTreeMap<String, f64>,
    /// The part of that whose containers were preempted.
    pub preempted_resource_seconds: BTreeMap<String, f64>,
    /// Seconds under each reason, with the present wait.
    pub waited: Seconds,
    /// What the two amounts come from.
    #[serde(skip)]
    pub meter: Meter,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AskRow {
    pub name: Name,
    pub priority: i32,
    pub places: Vec<String>,
    pub size: ResourceList,
    pub count: u32,
    pub pending: u32,
    pub relax: Relax,
    /// Empty where only its queue says, and the caller may not read that.
    pub partition: Name,
    pub reason: String,
    /// The last exit status of the first container that failed for good, of those that it has the details of.
    pub failure: Option<i32>,
}

impl ApplicationRow {
    /// Whether some of it has yet to start, though the rest may run.
    pub fn is_waiting(&self) -> bool {
        self.finished_at.is_none() && (self.phase != Phase::Running || !self.reason.is_empty())
    }
}

impl Snapshot {
    /// Each application that has not ended, with the queue that it is in or else names.
    pub fn unfinished(&self) -> impl Iterator<Item = (&Key, &str)> {
        let unfinished = self.applications.iter().filter(|(_, found)| found.status.finished_at.is_none());
        unfinished.map(|(key, found)| {
            (key, if found.status.queue.is_empty() { &*found.spec.queue } else { &found.status.queue })
        })
    }

    /// Where the placement rules would put the application, if its spec named this queue.
    pub fn placed_if_named(&self, key: &Key, queue: &str) -> Option<QueueChoice> {
        let Stored { meta, spec, .. } = self.applications.get(key).filter(|_| self.has_all(Kind::Queue))?;
        let spec = api::BatchApplicationSpec { queue: queue.into(), ..spec.clone() };
        let moved = Stored { meta: meta.clone(), spec, status: Default::default(), templates: Vec::new() };
        Some(place(&self.config.placement_rules, &moved, self))
    }

    /// At a hub, the member that has its copy.
    pub fn home(&self, key: &Key) -> Option<&str> {
        let status = &self.applications.get(key)?.status;
        status.cluster.as_deref().filter(|_| status.routing.as_ref().is_some_and(|routing| !routing.lost))
    }

    pub fn application(&self, key: &Key, now: Millis) -> Option<ApplicationDetail> {
        let application = self.applications.get(key)?;
        let status = &application.status;
        let until = status.finished_at.as_ref().map_or(now, millis);
        let meter = status.meters.as_ref().map(|meters| meters.sum().at(until)).unwrap_or_default();
        let present_wait = status.waiting_since.as_ref().map(|since| (&*status.reason, millis(since)));
        Some(ApplicationDetail {
            row: row(application),
            cluster: None,
            is_outdated: status.observed_generation < Some(application.meta.generation),
            has_master: application.spec.master.is_some(),
            deadline: status.deadline.clone(),
            time_limit: status.time_limit,
            tracking_url: status.report.as_ref().and_then(|report| report.tracking_url.clone()),
            update_errors: status.update_errors.clone(),
            attempts: status.attempts.clone(),
            blacklisted_nodes: status.blacklisted_nodes.clone(),
            asks: self.asks_of(key).map(|ask| self.ask_row(application, ask)).collect(),
            outstanding: resource_list(&self.outstanding(application)),
            pods: self.containers_of(key),
            failures: self.failures_of(key),
            resource_seconds: in_cores_and_bytes(&meter, |line| line.total),
            preempted_resource_seconds: in_cores_and_bytes(&meter, |line| line.preempted),
            waited: waited_until(&status.waited, present_wait, now),
            meter,
        })
    }

    /// What all its waiting workers and plain pods ask for.
    pub(super) fn outstanding(&self, application: &Application) -> Resources {
        let mut outstanding = Resources::default();
        for ask in self.asks_of(&application.meta.key).filter(|ask| ask.status.pending > 0) {
            outstanding +=
                &self.spec_of_ask(application, ask).unwrap_or_default().request.times(ask.status.pending);
        }
        for Pod { meta, view, .. } in self.pods_of(&application.meta.key) {
            if view.node.is_none() && view.presence.is_live() && meta.own_containers.is_none() {
                outstanding += &view.request;
            }
        }
        outstanding
    }

    fn ask_row(&self, application: &Application, ask: &Ask) -> AskRow {
        let (terms, spec) = (&ask.spec.terms, self.spec_of_ask(application, ask).unwrap_or_default());
        let places = terms.locality.iter().flat_map(|locality| locality.nodes.iter().chain(&locality.racks));
        let has_failed = |index: u32| {
            ask.status.failed_indexes.parse::<IndexSet>().is_ok_and(|failed| failed.contains(index))
        };
        let endings = &ask.status.recent_endings;
        let is_final = |ending: &ContainerEnding| {
            !endings.iter().any(|later| later.index == ending.index && later.sequence > ending.sequence)
        };
        let failure = endings.iter().find(|ending| has_failed(ending.index) && is_final(ending));
        AskRow {
            name: ask.meta.key.name.clone(),
            priority: terms.priority,
            places: places
                .map(|Place { name, count }| count.map_or(name.clone(), |count| format!("{name} ×{count}")))
                .collect(),
            size: resource_list(&spec.request),
            count: terms.count,
            pending: ask.status.pending,
            relax: terms.locality.as_ref().map(|locality| locality.relax).unwrap_or_default(),
            partition: spec.partition,
            reason: ask.status.reason.clone(),
            failure: failure.map(|ending| ending.exit_status),
        }
    }
}

fn in_cores_and_bytes(meter: &Meter, figure: fn(&MeteredResource) -> i64) -> BTreeMap<String, f64> {
    let each = meter.resources.iter().filter(|line| line.is_shown()).map(|line| {
        let unit = if Resource::named(&line.name).is_bytes() { MEBIBYTE } else { 1 };
        (line.name.clone(), figure(line) as f64 * unit as f64 / METER_SCALE as f64)
    });
    each.collect()
}

pub(super) fn row(application: &Application) -> ApplicationRow {
    let Application { meta, spec, status, .. } = application;
    ApplicationRow {
        namespace: meta.key.namespace.clone(),
        name: meta.key.name.clone(),
        queue: if status.queue.is_empty() { &spec.queue } else { &status.queue }.clone(),
        user: application.user().into(),
        phase: status.phase,
        priority: status.priority,
        containers: status.containers,
        reason: status.reason.clone(),
        message: status.message.clone(),
        progress: status.report.as_ref().and_then(|report| report.progress),
        created_at: time(meta.created),
        position: status.position,
        expected_start: status.expected_start.clone(),
        expected_start_basis: status.expected_start_basis,
        started_at: status.started_at.clone(),
        finished_at: status.finished_at.clone(),
    }
}
