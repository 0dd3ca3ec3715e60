//! How good a schedule was. `docs/reference/replay.md` defines each figure.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Job;
use super::observer::{Amounts, Meter, Played};
use crate::api::Quantity;
use crate::scheduler::{Millis, Name, ROOT_QUEUE, lineage};

/// A job that ran for less counts as having run for this long, so that the briefest do not swamp the mean slowdown.
const SLOWDOWN_FLOOR: Millis = 10_000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// From the first submission to the last ending.
    pub seconds: u64,
    /// Each queue with those below it, `root` first.
    pub queues: Vec<QueueFigures>,
    /// How many jobs never started, by their reason.
    pub never_started: BTreeMap<String, usize>,
    /// How many were stopped before their work was done.
    pub cut_short: usize,
    pub forecasts: ForecastErrors,
    pub writes: Writes,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueFigures {
    pub queue: Name,
    #[serde(flatten)]
    pub figures: Figures,
    /// By resource, the part of the cluster that the queue held: in all, and while anything waited in it.
    pub utilisation: Amounts,
    pub utilisation_under_backlog: Amounts,
}

/// Times are in seconds. Each is `None` if there are no such jobs.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub jobs: usize,
    pub mean_wait: Option<f64>,
    pub p99_wait: Option<f64>,
    pub longest_wait: Option<f64>,
    pub wide_mean_wait: Option<f64>,
    pub bounded_slowdown: Option<f64>,
}

/// How the starts that jobs were told compare with the real ones. Times are in seconds.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ForecastErrors {
    /// How many jobs were told a start, and how far out the first one was.
    pub told: usize,
    pub median_error: Option<f64>,
    pub p90_error: Option<f64>,
    /// How many of those started no later than that.
    pub in_time: usize,
    /// How many jobs were told a bound, and how many started after it.
    pub bounds: usize,
    pub bounds_missed: usize,
}

/// Writes of the statuses of applications and asks.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Writes {
    pub statuses: u64,
    /// Those in which nothing but a forecast changed.
    pub for_forecasts: u64,
}

impl Figures {
    /// Of jobs given as their wait, their run time and whether they are wide.
    pub fn of(jobs: impl Iterator<Item = (Millis, Millis, bool)>) -> Self {
        let jobs: Vec<(Millis, Millis, bool)> = jobs.collect();
        let waits = sorted_seconds(jobs.iter().map(|(wait, ..)| *wait));
        let slowdown = |&(wait, run, _): &(Millis, Millis, bool)| {
            ((wait + run) as f64 / run.max(SLOWDOWN_FLOOR) as f64).max(1.0)
        };
        Self {
            jobs: jobs.len(),
            mean_wait: mean(waits.iter().copied()),
            p99_wait: percentile(&waits, 99),
            longest_wait: waits.last().copied(),
            wide_mean_wait: mean(
                jobs.iter().filter(|(.., is_wide)| *is_wide).map(|(wait, ..)| *wait as f64 / 1000.0),
            ),
            bounded_slowdown: mean(jobs.iter().map(slowdown)),
        }
    }
}

impl Report {
    pub(super) fn new(
        jobs: &[Job],
        played: &[Played],
        meters: &BTreeMap<Name, Meter>,
        length: Millis,
        writes: Writes,
    ) -> Self {
        let cluster = meters.get(ROOT_QUEUE).map(|root| root.guaranteed.clone()).unwrap_or_default();
        let parts = |sums: &Amounts, time: Millis| -> Amounts {
            let part = |(resource, all): (&String, &f64)| {
                (resource.clone(), sums.get(resource).unwrap_or(&0.0) / (all * time.max(1) as f64))
            };
            cluster.iter().filter(|(_, all)| **all > 0.0).map(part).collect()
        };
        let are_wide: Vec<bool> = jobs.iter().map(|job| is_wide(job, &cluster)).collect();
        let of_queue = |(path, meter): (&Name, &Meter)| {
            let all = jobs.iter().zip(played).zip(&are_wide);
            let own = all.filter(|((_, own), _)| lineage(&own.queue).any(|above| above == &**path));
            let started = own.filter_map(|((job, own), is_wide)| {
                Some((own.last_started?.saturating_sub(own.submitted), job.run, *is_wide))
            });
            QueueFigures {
                queue: path.clone(),
                figures: Figures::of(started),
                utilisation: parts(&meter.total, length),
                utilisation_under_backlog: parts(&meter.under_backlog, meter.backlog_time),
            }
        };
        let mut never_started = BTreeMap::new();
        for job in played.iter().filter(|job| job.started.is_none()) {
            *never_started.entry(job.reason.clone()).or_default() += 1;
        }
        let cut_short = jobs.iter().zip(played).filter(|(job, own)| was_cut_short(job, own)).count();
        let (queues, forecasts) = (meters.iter().map(of_queue).collect(), ForecastErrors::of(played));
        Self { seconds: length / 1000, queues, never_started, cut_short, forecasts, writes }
    }
}

impl ForecastErrors {
    fn of(played: &[Played]) -> Self {
        let told = || played.iter().filter_map(|job| job.first_forecast.zip(job.started));
        let bounds = || played.iter().filter_map(|job| job.bound.zip(job.started));
        let errors = sorted_seconds(told().map(|(told, started)| told.abs_diff(started)));
        Self {
            told: errors.len(),
            median_error: percentile(&errors, 50),
            p90_error: percentile(&errors, 90),
            in_time: told().filter(|(told, started)| started <= told).count(),
            bounds: bounds().count(),
            bounds_missed: bounds().filter(|(told, started)| started > told).count(),
        }
    }
}

/// A job that needs its whole limit may be stopped in its last second, which does not count.
fn was_cut_short(job: &Job, played: &Played) -> bool {
    played
        .last_started
        .zip(played.finished)
        .is_some_and(|(start, end)| end.saturating_sub(start) + 2000 < job.run)
}

/// Whether the job takes at least half of something that the cluster has.
fn is_wide(job: &Job, cluster: &Amounts) -> bool {
    job.requests.as_object().into_iter().flatten().any(|(resource, each)| {
        let all = Quantity::from(each.as_str().unwrap_or("0")).approximate() * f64::from(job.containers);
        cluster.get(resource).is_some_and(|whole| 2.0 * all >= *whole)
    })
}

fn sorted_seconds(times: impl Iterator<Item = Millis>) -> Vec<f64> {
    let mut times: Vec<Millis> = times.collect();
    times.sort_unstable();
    times.into_iter().map(|time| time as f64 / 1000.0).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The least value that so many in a hundred do not exceed.
fn percentile(sorted: &[f64], percent: usize) -> Option<f64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}
