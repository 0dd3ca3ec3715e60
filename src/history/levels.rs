//! Each queue's use, backlog and guarantee over time, as averages over five minutes, an hour and a day.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;
use sqlx::AnyConnection;

use super::sql::{Sql, args, insert};
use super::{DAY, Database, Second};
use crate::scheduler::Name;

/// The length of each kind of step, and for how long steps of that kind are kept at most.
pub const STEPS: [(Second, Second); 3] = [(300, 3 * DAY), (3600, 45 * DAY), (DAY, Second::MAX)];
const MOST_COLUMNS: Second = 800;

/// Of one resource, in cores, bytes or units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Level {
    pub used: f64,
    pub pending: f64,
    pub guaranteed: f64,
}

/// Follows the queues' statuses.
#[derive(Debug, Default)]
pub struct LevelTracker {
    /// By queue: its levels by resource, and since when it has had them.
    present: BTreeMap<Name, (BTreeMap<String, Level>, Second)>,
    sums: LevelSums,
}

/// Levels times seconds, by queue and resource.
#[derive(Debug, Default)]
pub struct LevelSums {
    time: Range<Second>,
    sums: BTreeMap<(Name, String), Level>,
}

#[derive(Debug, Serialize)]
pub struct Chart {
    pub since: Second,
    pub step: Second,
    /// An average for each step, or `None` where nothing was recorded.
    pub levels: Vec<Option<Level>>,
}

impl Level {
    fn add(&mut self, other: Self, times: f64) {
        self.used += other.used * times;
        self.pending += other.pending * times;
        self.guaranteed += other.guaranteed * times;
    }
}

impl LevelTracker {
    pub fn starting_at(now: Second) -> Self {
        Self { sums: LevelSums { time: now..now, ..LevelSums::default() }, ..Self::default() }
    }

    pub fn queues(&self) -> impl Iterator<Item = &Name> {
        self.present.keys()
    }

    /// With no levels, the queue is gone.
    pub fn set(&mut self, queue: &Name, levels: Option<BTreeMap<String, Level>>, now: Second) {
        if let Some((before, since)) = self.present.remove(queue) {
            for (resource, level) in before {
                self.sums
                    .sums
                    .entry((queue.clone(), resource))
                    .or_default()
                    .add(level, (now - since).max(0) as f64);
            }
        }
        self.present.extend(levels.map(|levels| (queue.clone(), (levels, now))));
    }

    /// The sums since the last call.
    pub fn take(&mut self, now: Second) -> LevelSums {
        self.present.clone().into_iter().for_each(|(queue, (levels, _))| self.set(&queue, Some(levels), now));
        self.sums.time.end = now;
        std::mem::replace(&mut self.sums, LevelSums { time: now..now, ..LevelSums::default() })
    }
}

impl LevelSums {
    /// Stores the part that no other replica has.
    pub(super) async fn store(&self, source: &str, connection: &mut AnyConnection) -> Result<()> {
        let stored = Sql::new("SELECT levels_until FROM sources WHERE name = ?", args![source])
            .row(connection)
            .await?;
        let Some(since) =
            stored.map(|(until,)| self.time.start.max(until)).filter(|since| *since < self.time.end)
        else {
            return Ok(());
        };
        let seconds = (self.time.end - since) as f64;
        let (part, middle) =
            (seconds / (self.time.end - self.time.start) as f64, since.midpoint(self.time.end));
        let rows = self.sums.iter().flat_map(|((queue, resource), sum)| {
            STEPS.map(|(step, _)| {
                args![
                    source,
                    &**queue,
                    resource,
                    step,
                    middle - middle % step,
                    seconds,
                    sum.used * part,
                    sum.pending * part,
                    sum.guaranteed * part
                ]
            })
        });
        let add = "ON CONFLICT (source, queue, resource, step, since) DO UPDATE \
                   SET seconds = levels.seconds + excluded.seconds, used = levels.used + excluded.used, \
                       pending = levels.pending + excluded.pending, guaranteed = levels.guaranteed + excluded.guaranteed";
        let rows = rows.collect();
        insert(connection, "INSERT INTO levels", rows, add).await?;
        Sql::new("UPDATE sources SET levels_until = ? WHERE name = ?", args![self.time.end, source])
            .run(connection)
            .await?;
        Ok(())
    }
}

impl Database {
    /// Each source, queue and resource that has levels in this time.
    pub async fn charted(&self, time: &Range<Second>) -> Result<Vec<(String, String, String)>> {
        let all =
            "SELECT DISTINCT source, queue, resource FROM levels WHERE step = ? AND since > ? AND since < ?";
        Ok(Sql::new(all, args![DAY, time.start - DAY, time.end]).rows(&mut *self.connection().await?).await?)
    }

    /// The last `length` seconds, in the finest steps that make a readable chart.
    pub async fn chart(
        &self,
        (source, queue, resource): (&str, &str, &str),
        length: Second,
        now: Second,
    ) -> Result<Chart> {
        let step =
            STEPS.iter().map(|(step, _)| *step).find(|step| length / step <= MOST_COLUMNS).unwrap_or(DAY);
        let columns = (length / step).clamp(1, MOST_COLUMNS);
        let since = now - now % step - (columns - 1) * step;
        let select = "SELECT since, seconds, used, pending, guaranteed FROM levels \
                      WHERE source = ? AND queue = ? AND resource = ? AND step = ? AND since >= ?";
        let select = Sql::new(select, args![source, queue, resource, step, since]);
        let rows: Vec<(Second, f64, f64, f64, f64)> = select.rows(&mut *self.connection().await?).await?;
        let mut levels = vec![None; columns as usize];
        for (at, seconds, used, pending, guaranteed) in rows {
            if let Some(column) = levels.get_mut(((at - since) / step) as usize) {
                *column = Some(Level {
                    used: used / seconds,
                    pending: pending / seconds,
                    guaranteed: guaranteed / seconds,
                });
            }
        }
        Ok(Chart { since, step, levels })
    }
}
