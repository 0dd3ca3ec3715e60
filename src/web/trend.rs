//! Each queue's usage over the last ten minutes, from when the pages were started. Nothing stands for a time in which its
//! cluster was silent, or this process was.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::report::{Bar, Located, QueueRow};
use crate::scheduler::{Millis, Name};

pub const INTERVAL: Duration = Duration::from_secs(5);
const SAMPLES: u64 = 120;

/// A cluster, a queue, a partition and a resource.
type Subject = (Option<Name>, Name, String, String);

/// What was used in each interval, by the interval's number.
#[derive(Default)]
pub struct Trends(BTreeMap<Subject, Vec<(u32, f32)>>);

/// Drawn up to the greater of the guarantee and the most that was used.
#[derive(Serialize)]
pub struct Trend {
    top: f64,
    /// Of `top`, oldest first.
    percents: Vec<Option<u8>>,
}

fn interval_of(at: Millis) -> u64 {
    at / INTERVAL.as_millis() as Millis
}

fn subject(Located { cluster, row }: &Located<QueueRow>, bar: &Bar) -> Subject {
    (cluster.clone(), row.path.clone(), row.partition.clone(), bar.resource.clone())
}

fn percent(amount: f32, whole: f64) -> u8 {
    (100.0 * f64::from(amount) / whole).round() as u8
}

impl Trends {
    pub fn sample(&mut self, rows: &[Located<QueueRow>], now: Millis) {
        let interval = interval_of(now) as u32;
        for (row, bar) in rows.iter().flat_map(|row| row.row.bars.iter().map(move |bar| (row, bar))) {
            let samples = self.0.entry(subject(row, bar)).or_default();
            samples.pop_if(|(last, _)| *last == interval);
            samples.push((interval, bar.used as f32));
        }
        self.0.retain(|_, samples| {
            samples.retain(|(at, _)| interval.abs_diff(*at) < SAMPLES as u32);
            !samples.is_empty()
        });
    }

    /// A silence is noticed some seconds after it begins, so this takes back what was sampled meanwhile.
    pub fn erase(&mut self, stale_since: impl Fn(&Option<Name>) -> Option<Millis>) {
        for ((cluster, ..), samples) in &mut self.0 {
            if let Some(since) = stale_since(cluster) {
                samples.retain(|(at, _)| u64::from(*at) <= interval_of(since));
            }
        }
    }

    fn samples(&self, row: &Located<QueueRow>, bar: &Bar) -> &[(u32, f32)] {
        self.0.get(&subject(row, bar)).map_or(&[], Vec::as_slice)
    }

    /// One for each of the row's bars.
    pub fn of_bars(&self, row: &Located<QueueRow>, now: Millis) -> Vec<Trend> {
        let trend = |bar: &Bar| {
            let samples = self.samples(row, bar);
            let top = samples.iter().map(|(_, used)| f64::from(*used)).fold(bar.guaranteed, f64::max);
            let mut percents = vec![None; SAMPLES as usize];
            for (at, used) in samples {
                if let Some(column) =
                    (u64::from(*at) + SAMPLES - 1).checked_sub(interval_of(now)).filter(|at| *at < SAMPLES)
                {
                    percents[column as usize] = Some(percent(*used, top));
                }
            }
            Trend { top, percents }
        };
        row.row.bars.iter().map(trend).collect()
    }

    /// Percentages of the partition, in the resource of the row's `shares`, without the gaps. Release 0.1.0 served these.
    pub fn of_partition(&self, row: &Located<QueueRow>) -> Option<Vec<u8>> {
        let bar = row.row.dominant_bar()?;
        Some(self.samples(row, bar).iter().map(|(_, used)| percent(*used, bar.whole)).collect())
    }
}
