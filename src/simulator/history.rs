//! What each queue held and suffered over a simulation.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Map, Value};

use crate::api::Quantity;
use crate::model::News;
use crate::scheduler::{Millis, Name, ROOT_QUEUE, Resource};

#[derive(Debug, Default)]
pub struct History {
    pub start: Millis,
    pub news: Vec<(Millis, News)>,
    /// By queue, and then by partition and resource: a level for each change.
    pub levels: BTreeMap<Name, BTreeMap<(String, String), Vec<Level>>>,
}

/// Of one resource in one partition, in cores, bytes or units.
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
        let mut present = BTreeMap::new();
        for partition in queue["status"]["partitions"].as_array().into_iter().flatten() {
            let lists = ["used", "pending", "guaranteed"].map(|field| &partition[field]);
            for resource in lists.iter().filter_map(|list| list.as_object()).flat_map(Map::keys) {
                let [used, pending, guaranteed] = lists.map(|list| {
                    list[resource].as_str().map_or(0.0, |amount| Quantity::from(amount).approximate())
                });
                let subject = (partition["name"].as_str().unwrap_or_default().to_owned(), resource.clone());
                present.insert(subject, Level { at, used, pending, guaranteed });
            }
        }
        present.retain(|(_, resource), _| {
            !matches!(Resource::named(resource), Resource::Pods | Resource::Storage)
        });
        let known = self.levels.entry(path.clone()).or_default();
        present.keys().for_each(|subject| _ = known.entry(subject.clone()).or_default());
        for (subject, levels) in known {
            let level = present.remove(subject).unwrap_or(Level { at, ..Level::default() });
            if levels.last().is_none_or(|last| Level { at, ..*last } != level) {
                levels.push(level);
            }
        }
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

    /// The last time at which any level changed.
    pub fn last_change(&self) -> Millis {
        let last = self.levels.values().flat_map(BTreeMap::values).filter_map(|levels| levels.last());
        last.map(|level| level.at).max().unwrap_or(self.start)
    }

    /// In core-milliseconds, over every partition.
    fn integral(&self, path: &str, end: Millis, height: impl Fn(&Level) -> f64) -> f64 {
        let of_cpu =
            self.levels.get(path).into_iter().flatten().filter(|((_, resource), _)| resource == "cpu");
        of_cpu.fold(0.0, |sum, (_, levels)| sum + area(levels, 0..end, &height))
    }
}

/// The levels or, if they are more than `most`, the average level in each of that many equal parts of `span`.
pub fn averaged(levels: &[Level], span: Range<Millis>, most: u64) -> Vec<Level> {
    if levels.len() as u64 <= most {
        return levels.to_vec();
    }
    let step = span.end.saturating_sub(span.start).div_ceil(most).max(1);
    let average = |at: Millis| {
        let first = levels.partition_point(|level| level.at <= at).saturating_sub(1);
        let over = |height: fn(&Level) -> f64| area(&levels[first..], at..at + step, height) / step as f64;
        Level {
            at,
            used: over(|level| level.used),
            pending: over(|level| level.pending),
            guaranteed: over(|level| level.guaranteed),
        }
    };
    (0..most).map(|column| average(span.start + column * step)).collect()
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
