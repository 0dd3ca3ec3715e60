//! Reads what `bobbin history -o json` prints.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Job;
use crate::api::{MAX_COUNT, Meter, MeteredResource, ResourceList};
use crate::history::{AskSummary, Record};
use crate::model::{MEBIBYTE, METER_SCALE, millis, quantity};
use crate::scheduler::{DEFAULT_PARTITION, Millis, Resource};

/// A hundred years.
const LONGEST_RUN: f64 = 3_155_760_000.0;

#[derive(Debug)]
pub struct RecordedHistory {
    pub nodes: Vec<RecordedNode>,
    /// In the order of their submission. Each has the queue in which it ran.
    pub jobs: Vec<RecordedJob>,
    /// How many applications were left out, since they never ran or their record is incomplete.
    pub left_out: usize,
}

#[derive(Debug, Deserialize)]
pub struct RecordedNode {
    pub partition: String,
    pub allocatable: ResourceList,
}

#[derive(Clone, Debug)]
pub struct RecordedJob {
    pub job: Job,
    /// The queue that it asked for, which is what placement rules go by.
    pub requested_queue: String,
}

#[derive(Deserialize)]
struct Export {
    #[serde(default)]
    nodes: Vec<RecordedNode>,
    applications: Vec<Application>,
}

#[derive(Deserialize)]
struct Application {
    #[serde(flatten)]
    record: Record,
    #[serde(default)]
    asks: Vec<AskSummary>,
}

impl RecordedHistory {
    pub fn parse(text: &str) -> Result<Self> {
        let Export { nodes, applications } =
            serde_json::from_str(text).context("it is not what `bobbin history -o json` prints")?;
        let (mut jobs, mut left_out) = (Vec::new(), 0);
        // The file has the newest first, and those of one second must keep their order.
        for application in applications.into_iter().rev() {
            let own = application.jobs();
            left_out += usize::from(own.is_empty());
            jobs.extend(own);
        }
        ensure!(!jobs.is_empty(), "it holds no application that ran");
        jobs.sort_by_key(|each| each.job.submitted);
        Ok(Self { nodes, jobs, left_out })
    }
}

impl Application {
    /// A job for each ask, and one for its masters or its plain pods.
    fn jobs(self) -> Vec<RecordedJob> {
        let (record, counts) = (&self.record, self.record.containers);
        let at_once = u32::try_from(record.most_own_pods).unwrap_or(0).max(1);
        let pods = if record.has_master || record.is_pod {
            1
        } else {
            counts.succeeded.saturating_add(counts.failed)
        };
        let own = AskSummary {
            containers: pods.max(at_once),
            min_count: record.is_gang.then_some(at_once),
            max_running: Some(at_once),
            meter: if record.is_pod {
                record.meter.clone()
            } else {
                record.own_meter.clone().unwrap_or_default()
            },
            ..AskSummary::default()
        };
        let parts = [&own].into_iter().chain(&self.asks).filter(|_| !record.incomplete);
        let each = parts.filter_map(|part| job(record, part));
        each.map(|job| RecordedJob { job, requested_queue: record.requested_queue.clone() }).collect()
    }
}

/// Its containers have their average size and run for their average time, so that it uses what it did. What was
/// preempted is left out, since the replay decides that afresh.
fn job(record: &Record, part: &AskSummary) -> Option<Job> {
    let pods = part.meter.get(Resource::Pods.name()).filter(|pods| pods.total > pods.preempted.max(0))?;
    let containers = part.containers.clamp(1, MAX_COUNT);
    let seconds = (pods.total - pods.preempted.max(0)) as f64 / METER_SCALE as f64 / f64::from(containers);
    let min_count = part.min_count.or(record.is_gang.then_some(containers));
    let max_running = part.max_running.filter(|most| (1..containers).contains(most));
    Some(Job {
        submitted: millis(record.created_at.as_ref()?),
        run: (seconds.min(LONGEST_RUN) * 1000.0).ceil() as Millis,
        time_limit: record.time_limit.map(|limit| limit.millis).filter(|limit| *limit > 0),
        containers,
        min_count: min_count.map(|least| least.clamp(1, max_running.unwrap_or(containers))),
        max_running,
        priority: Some(record.priority),
        partition: record.partition.clone().filter(|name| name != DEFAULT_PARTITION),
        requests: average_size(&part.meter, pods),
        user: record.user.clone(),
        namespace: Some(record.namespace.clone()).filter(|name| !name.is_empty()),
        groups: record.groups.clone(),
        queue: Some(record.queue.clone()),
    })
}

fn average_size(meter: &Meter, pods: &MeteredResource) -> Value {
    let each = meter.resources.iter().filter(|line| line.is_shown() && line.total > 0).map(|line| {
        let resource = Resource::named(&line.name);
        let unit = if resource.is_bytes() { MEBIBYTE } else { resource.unit() };
        let amount = (line.total as f64 / pods.total as f64 * unit as f64).round().max(1.0);
        (line.name.clone(), serde_json::json!(quantity(&resource, amount as i64)))
    });
    each.collect::<Map<String, Value>>().into()
}
