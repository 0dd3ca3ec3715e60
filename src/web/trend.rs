//! Each queue's usage over the last ten minutes, from when the pages were started.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::report::{Located, QueueRow};
use crate::scheduler::Name;

pub const INTERVAL: Duration = Duration::from_secs(5);
const SAMPLES: usize = 120;

/// Percentages of the partition, oldest first.
#[derive(Default)]
pub struct Trends(BTreeMap<(Option<Name>, Name, String), VecDeque<u8>>);

impl Trends {
    pub fn sample(&mut self, rows: Vec<Located<QueueRow>>) {
        let mut before = std::mem::take(&mut self.0);
        for Located { cluster, row } in rows {
            let key = (cluster, row.path, row.partition);
            let mut samples = before.remove(&key).unwrap_or_default();
            samples.drain(..(samples.len() + 1).saturating_sub(SAMPLES));
            samples.push_back((row.shares.used * 100.0).round() as u8);
            self.0.insert(key, samples);
        }
    }

    pub fn of(&self, Located { cluster, row }: &Located<QueueRow>) -> Option<&VecDeque<u8>> {
        self.0.get(&(cluster.clone(), row.path.clone(), row.partition.clone()))
    }
}
