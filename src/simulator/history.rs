//! What each queue held and suffered over a simulation.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use crate::api::Quantity;
use crate::model::News;
use crate::scheduler::{Millis, Name, ROOT_QUEUE};

#[derive(Debug, Default)]
pub struct History {
    pub start: Millis,
    pub news: Vec<(Millis, News)>,
    /// By queue, a level for each change of its status.
    pub levels: BTreeMap<Name, Vec<Level>>,
}

/// In cores, over every partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Level {
    pub at: Millis,
    pub used: f64,
    pub pending: f64,
    pub guaranteed: f64,
}

/// Of one queue and those below it.
#[derive(Debug, Default, PartialEq)]
pub struct Totals {
    pub waits: Vec<Millis>,
    pub preemptions: usize,
    /// The cpu that it used over what it was guaranteed, and over what the cluster had.
    pub of_guarantee: Option<f64>,
    pub of_cluster: Option<f64>,
}

impl History {
    pub(super) fn see_queue(&mut self, path: &Name, queue: &Value, at: Millis) {
        let cores = |field: &str| {
            let partitions = queue["status"]["partitions"].as_array().into_iter().flatten();
            partitions
                .filter_map(|partition| partition[field]["cpu"].as_str())
                .fold(0.0, |sum, cpu| sum + Quantity::from(cpu).approximate())
        };
        let level =
            Level { at, used: cores("used"), pending: cores("pending"), guaranteed: cores("guaranteed") };
        self.levels.entry(path.clone()).or_default().push(level);
    }

    pub fn totals(&self, path: &str, end: Millis) -> Totals {
        let is_below = |queue: &str| {
            queue.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut totals = Totals::default();
        for (_, news) in &self.news {
            match news {
                News::Started { queue, waited } if is_below(queue) => totals.waits.push(*waited),
                News::Preempted { queue, .. } if is_below(queue) => totals.preemptions += 1,
                _ => {}
            }
        }
        let used = self.integral(path, end, |level| level.used);
        let over = |path: &str| {
            Some(self.integral(path, end, |level| level.guaranteed))
                .filter(|whole| *whole > 0.0)
                .map(|whole| used / whole)
        };
        Totals { of_guarantee: over(path), of_cluster: over(ROOT_QUEUE), ..totals }
    }

    /// The queue's levels or, if they are more than `most`, its average level in each of that many equal stretches.
    pub fn averaged(&self, path: &str, end: Millis, most: u64) -> Vec<Level> {
        let levels = self.levels.get(path).map_or(&[][..], Vec::as_slice);
        if levels.len() as u64 <= most {
            return levels.to_vec();
        }
        let step = end.saturating_sub(self.start).div_ceil(most).max(1);
        let average = |at: Millis| {
            let first = levels.partition_point(|level| level.at <= at).saturating_sub(1);
            let over =
                |height: fn(&Level) -> f64| area(&levels[first..], at..at + step, height) / step as f64;
            Level {
                at,
                used: over(|level| level.used),
                pending: over(|level| level.pending),
                guaranteed: over(|level| level.guaranteed),
            }
        };
        (0..most).map(|column| average(self.start + column * step)).collect()
    }

    fn integral(&self, path: &str, end: Millis, height: impl Fn(&Level) -> f64) -> f64 {
        let levels = self.levels.get(path).map_or(&[][..], Vec::as_slice);
        area(levels, 0..end, height)
    }
}

fn area(levels: &[Level], span: Range<Millis>, height: impl Fn(&Level) -> f64) -> f64 {
    let ends = levels.iter().skip(1).map(|next| next.at).chain([span.end]);
    let within = levels.iter().zip(ends).take_while(|(level, _)| level.at < span.end);
    within
        .map(|(level, until)| {
            height(level) * until.min(span.end).saturating_sub(level.at.max(span.start)) as f64
        })
        .sum()
}
