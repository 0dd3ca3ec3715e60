//! Reads a replay's course from the statuses that the operator writes, as a user would.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::figures::{Report, Writes};
use super::{Job, index_of};
use crate::api::{Quantity, Time};
use crate::model::{Kind, Verb, millis};
use crate::scheduler::{Millis, Name};
use crate::simulator::{Change, Simulation};

const FORECAST_FIELDS: [&str; 4] = ["position", "expectedStart", "expectedStartBasis", "backfillUntil"];

/// An amount of each resource, in cores, bytes and units.
pub(super) type Amounts = BTreeMap<String, f64>;

/// What became of one job.
#[derive(Clone, Debug, Default)]
pub struct Played {
    pub queue: String,
    pub submitted: Millis,
    pub started: Option<Millis>,
    /// When the run began that it finished, which is later than its start if it was preempted.
    pub last_started: Option<Millis>,
    pub finished: Option<Millis>,
    /// Why it last waited, or ended without starting.
    pub reason: String,
    /// The first start that it was told to expect.
    pub first_forecast: Option<Millis>,
    /// The earliest start that it was told as a bound.
    pub bound: Option<Millis>,
}

/// What one queue has used over time.
#[derive(Debug, Default)]
pub(super) struct Meter {
    since: Millis,
    used: Amounts,
    has_backlog: bool,
    pub guaranteed: Amounts,
    /// Amounts times milliseconds: in all, and while anything waited.
    pub total: Amounts,
    pub under_backlog: Amounts,
    pub backlog_time: Millis,
}

#[derive(Debug, Default)]
pub(super) struct Observer {
    jobs: Vec<Played>,
    finished: usize,
    running: usize,
    meters: BTreeMap<Name, Meter>,
    writes: Writes,
}

impl Observer {
    pub fn new(simulation: &mut Simulation, jobs: usize) -> Self {
        let mut observer = Self { jobs: vec![Played::default(); jobs], ..Self::default() };
        simulation.keep_history();
        simulation.log_changes_of(&[Kind::Queue, Kind::Application, Kind::Ask]);
        let queues: Vec<_> = simulation.store.list(Kind::Queue).map(|(target, _)| target.clone()).collect();
        for queue in queues {
            // This shows the queue to the history and the meters as it stands.
            let touch = serde_json::json!({"metadata": {"annotations": {"bobbin.dev/replayed": "true"}}});
            simulation.store.execute(&queue, &Verb::MergePatch(touch));
        }
        observer.catch_up(simulation);
        observer
    }

    pub fn finished(&self) -> usize {
        self.finished
    }

    pub fn any_runs(&self) -> bool {
        self.running > 0
    }

    /// Runs the simulation. Each change is read at once, since an object that the log still holds is copied at its next.
    pub fn watch_until(&mut self, end: Millis, simulation: &mut Simulation) {
        while simulation.step_before(end) {
            self.catch_up(simulation);
        }
        simulation.run_for(end.saturating_sub(simulation.now()));
        self.catch_up(simulation);
    }

    fn catch_up(&mut self, simulation: &mut Simulation) {
        for (at, change) in simulation.take_log().into_iter().filter(|(_, change)| !change.is_deletion) {
            let status = &change.object["status"];
            match change.target.kind {
                Kind::Queue => self.meters.entry(change.target.key.name.clone()).or_default().see(status, at),
                Kind::Application => self.see_application(&change, status, at),
                _ => {}
            }
            self.count_write(&change, status);
        }
    }

    /// The report, what became of each job, and when the last one ended.
    pub fn finish(mut self, jobs: &[Job], start: Millis, now: Millis) -> (Report, Vec<Played>, Millis) {
        let last_submitted = self.jobs.last().map_or(start, |job| job.submitted);
        let end = self.jobs.iter().filter_map(|job| job.finished).fold(last_submitted, Millis::max).min(now);
        self.meters.values_mut().for_each(|meter| meter.advance(end));
        (Report::new(jobs, &self.jobs, &self.meters, end - start, self.writes), self.jobs, end)
    }

    fn see_application(&mut self, change: &Change, status: &Value, at: Millis) {
        let Some(job) = index_of(&change.target).and_then(|index| self.jobs.get_mut(index)) else { return };
        let time =
            |field: &str| status.get(field).and_then(|text| Some(millis(&Time::deserialize(text).ok()?)));
        if change.before.is_none() {
            job.submitted = at;
        }
        let was_running =
            change.before.as_ref().is_some_and(|before| before["status"].get("runningSince").is_some());
        self.running = self.running + usize::from(time("runningSince").is_some()) - usize::from(was_running);
        self.finished += usize::from(job.finished.is_none() && time("finishedAt").is_some());
        job.started = time("startedAt");
        job.last_started = time("runningSince").or(job.last_started).or(job.started);
        job.finished = time("finishedAt");
        job.queue = status["queue"].as_str().unwrap_or_default().into();
        if job.started.is_none() {
            let expected = time("expectedStart");
            job.reason =
                ["reason", "message"].map(|field| status[field].as_str().unwrap_or_default()).join(": ");
            job.first_forecast = job.first_forecast.or(expected);
            job.bound = job
                .bound
                .into_iter()
                .chain(expected.filter(|_| status["expectedStartBasis"] == "Bound"))
                .min();
        }
    }

    fn count_write(&mut self, change: &Change, status: &Value) {
        let Some(before) = change.before.as_ref().filter(|_| change.target.kind != Kind::Queue) else {
            return;
        };
        fn rest(status: &Value) -> impl Iterator<Item = (&String, &Value)> {
            status
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(field, _)| !FORECAST_FIELDS.contains(&field.as_str()))
        }
        self.writes.statuses += 1;
        self.writes.for_forecasts += u64::from(rest(&before["status"]).eq(rest(status)));
    }
}

impl Meter {
    fn see(&mut self, status: &Value, at: Millis) {
        self.advance(at);
        let sum = |field: &str| {
            let lists = status["partitions"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|each| each[field].as_object());
            let mut sums = Amounts::new();
            for (resource, amount) in lists.flatten() {
                *sums.entry(resource.clone()).or_default() +=
                    Quantity::from(amount.as_str().unwrap_or("0")).approximate();
            }
            sums
        };
        (self.used, self.guaranteed) = (sum("used"), sum("guaranteed"));
        self.has_backlog = sum("pending").values().any(|amount| *amount > 0.0);
    }

    fn advance(&mut self, to: Millis) {
        let passed = to.saturating_sub(self.since);
        self.since = to.max(self.since);
        for (resource, amount) in &self.used {
            let sums = [Some(&mut self.total), self.has_backlog.then_some(&mut self.under_backlog)];
            for sum in sums.into_iter().flatten() {
                *sum.entry(resource.clone()).or_default() += amount * passed as f64;
            }
        }
        self.backlog_time += if self.has_backlog { passed } else { 0 };
    }
}
