//! Sums usage over a period: whole days from their sums, the edges from their spans, and what still runs from its meter.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use strum::{Display, EnumString};

use super::spans::day_of;
use super::sql::{Sql, args};
use super::writer::LONGEST_SILENCE;
use super::{Account, DAY, Database, Second, second_of, time_of};
use crate::api::{Meter, Time};
use crate::model::METER_SCALE;
use crate::scheduler::Resource;

/// What usage can be summed by.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dimension {
    Queue,
    User,
    Namespace,
    Cluster,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct UsageReport {
    pub from: Time,
    pub to: Time,
    pub by: Vec<Dimension>,
    pub rows: Vec<UsageRow>,
    /// The times in which an application could come and go unrecorded.
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    /// Its value in each dimension, by the dimension's name.
    #[serde(flatten)]
    pub names: BTreeMap<String, String>,
    /// Core-hours, GiB-hours and unit-hours.
    pub hours: BTreeMap<String, f64>,
    /// What the containers had used that were preempted in the period.
    pub preempted_hours: BTreeMap<String, f64>,
    /// Whether some usage is missing, or could not be told apart at an edge of the period.
    pub incomplete: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    pub from: Time,
    pub to: Time,
}

/// An account, a resource, what was used and what was preempted.
type Sum = (i64, String, f64, f64);

impl Dimension {
    fn of(self, account: &Account) -> &str {
        match self {
            Self::Queue => &account.queue,
            Self::User => &account.user,
            Self::Namespace => &account.namespace,
            Self::Cluster => &account.cluster,
        }
    }
}

impl Database {
    /// Of these accounts only. The period's end is left out.
    pub async fn usage(
        &self,
        period: Range<Second>,
        by: &[Dimension],
        accounts: &[(i64, Account)],
        now: Second,
    ) -> Result<UsageReport> {
        let mut transaction = self.begin_reading().await?;
        let (kept_since,) =
            Sql::new("SELECT kept_since FROM counters", args![]).row(&mut transaction).await?.unwrap_or((0,));
        let seen_at: BTreeMap<String, Second> = Sql::new("SELECT name, seen_at FROM sources", args![])
            .rows(&mut transaction)
            .await?
            .into_iter()
            .collect();
        let kept = period.start.max(kept_since)..period.end;
        let mut sums = booked(&kept, &mut transaction).await?;
        sums.extend(running(&kept, &seen_at, now, &mut transaction).await?);
        let doubtful = "SELECT DISTINCT account FROM doubts \
                        WHERE until > ? AND since < ? AND (is_missing = 1 OR since < $1 OR until > $2)";
        let doubtful: Vec<(i64,)> =
            Sql::new(doubtful, args![period.start, period.end]).rows(&mut transaction).await?;
        let gaps = Sql::new("SELECT source, since, until FROM gaps WHERE until > ?", args![period.start]);
        let mut gaps: Vec<(String, Second, Second)> = gaps.rows(&mut transaction).await?;
        transaction.commit().await?;

        let keys: BTreeMap<i64, Vec<&str>> = accounts
            .iter()
            .map(|(id, account)| (*id, by.iter().map(|each| each.of(account)).collect()))
            .collect();
        let mut rows: BTreeMap<&[&str], UsageRow> = BTreeMap::new();
        for (account, resource, used, preempted) in sums {
            let Some(row) = keys.get(&account).map(|key| rows.entry(key).or_default()) else { continue };
            *row.preempted_hours.entry(resource.clone()).or_default() += preempted;
            *row.hours.entry(resource).or_default() += used;
        }
        for key in doubtful.iter().filter_map(|(account,)| keys.get(account)) {
            rows.entry(key).or_default().incomplete = true;
        }
        let finish = |(key, row): (&[&str], UsageRow)| UsageRow {
            names: by
                .iter()
                .zip(key)
                .map(|(dimension, name)| (dimension.to_string(), name.to_string()))
                .collect(),
            hours: in_hours(row.hours),
            preempted_hours: in_hours(row.preempted_hours),
            incomplete: row.incomplete,
        };
        gaps.push((String::new(), 0, kept_since));
        gaps.extend(
            seen_at
                .into_iter()
                .filter(|(_, at)| now - at > LONGEST_SILENCE)
                .map(|(source, at)| (source, at, now)),
        );
        let (from, to) = (time_of(period.start), time_of(period.end));
        Ok(UsageReport {
            from,
            to,
            by: by.into(),
            rows: rows.into_iter().map(finish).collect(),
            gaps: within(gaps, &period),
        })
    }
}

async fn booked(period: &Range<Second>, connection: &mut AnyConnection) -> Result<Vec<Sum>> {
    let first_day = day_of(period.start + DAY - 1).min(period.end);
    let last_day = day_of(period.end).max(first_day);
    let days = "SELECT account, resource, SUM(used), SUM(preempted) FROM usage_days \
                WHERE since >= ? AND since < ? GROUP BY account, resource";
    let mut sums: Vec<Sum> = Sql::new(days, args![first_day, last_day]).rows(connection).await?;
    for edge in [period.start..first_day, last_day..period.end].into_iter().filter(|edge| !edge.is_empty()) {
        let spans = "SELECT account, resource, SUM(used / length * inside), SUM(preempted / length * inside) FROM ( \
                       SELECT account, resource, used, preempted, until - since AS length, \
                         CASE WHEN since > ? THEN -since ELSE -$1 END + CASE WHEN until < ? THEN until ELSE $2 END AS inside \
                       FROM usage_spans WHERE since >= ? AND since < $2 AND until > $1 \
                     ) AS cut GROUP BY account, resource";
        sums.extend(
            Sql::new(spans, args![edge.start, edge.end, day_of(edge.start)]).rows::<Sum>(connection).await?,
        );
    }
    Ok(sums)
}

/// What has been held since each meter last changed, for as long as its cluster is known to have been watched.
async fn running(
    period: &Range<Second>,
    seen_at: &BTreeMap<String, Second>,
    now: Second,
    connection: &mut AnyConnection,
) -> Result<Vec<Sum>> {
    let select = Sql::new(
        "SELECT account, source, ended_at, running_meter FROM applications WHERE running_meter <> ''",
        args![],
    );
    let (rows, mut sums): (Vec<(i64, String, Second, String)>, _) =
        (select.rows(connection).await?, Vec::new());
    for (account, source, ended_at, text) in rows {
        let meter: Meter = serde_json::from_str(&text)?;
        let known_until =
            seen_at.get(&source).map_or(0, |at| if now - at > LONGEST_SILENCE { *at } else { now });
        let seconds = period.end.min(known_until).min(ended_at)
            - period.start.max(meter.as_of.as_ref().map_or(0, second_of));
        let held = meter.resources.into_iter().filter(|line| seconds > 0 && line.is_shown());
        sums.extend(held.map(|line| (account, line.name, line.held as f64 * seconds as f64, 0.0)));
    }
    Ok(sums)
}

/// From a meter's units, to a millionth of an hour. What comes to nothing is left out.
fn in_hours(sums: BTreeMap<String, f64>) -> BTreeMap<String, f64> {
    let hours = sums.into_iter().map(|(resource, sum)| {
        let unit = if Resource::named(&resource).is_bytes() { 1024.0 } else { 1.0 };
        (resource, (sum / METER_SCALE as f64 / unit / 3600.0 * 1e6).round() / 1e6)
    });
    hours.filter(|(_, hours)| *hours != 0.0).collect()
}

/// Those of one cluster that overlap are made one.
fn within(gaps: Vec<(String, Second, Second)>, period: &Range<Second>) -> Vec<Gap> {
    let cut = gaps
        .into_iter()
        .map(|(source, since, until)| (source, since.max(period.start), until.min(period.end)));
    let mut left: Vec<(String, Second, Second)> = cut.filter(|(_, since, until)| since < until).collect();
    left.sort();
    left.dedup_by(|(source, since, until), earlier| {
        let overlaps = *source == earlier.0 && *since <= earlier.2;
        earlier.2 = if overlaps { earlier.2.max(*until) } else { earlier.2 };
        overlaps
    });
    left.into_iter()
        .map(|(cluster, since, until)| Gap { cluster, from: time_of(since), to: time_of(until) })
        .collect()
}

impl UsageReport {
    /// The resources that any row has.
    pub fn resources(&self) -> BTreeSet<&str> {
        self.rows
            .iter()
            .flat_map(|row| row.hours.keys().chain(row.preempted_hours.keys()))
            .map(String::as_str)
            .collect()
    }

    /// With a heading. A spreadsheet would run a name that begins like a formula, so such a name is given an apostrophe.
    pub fn csv(&self) -> Result<String> {
        let as_text = |name: &str| {
            let is_formula =
                name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(char::is_control);
            format!("{}{}", if is_formula { "'" } else { "" }, name.replace(char::is_control, " "))
        };
        // A spreadsheet that splits at semicolons would otherwise find new cells within a name.
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        let resources = self.resources();
        let columns = ["", "preempted "].into_iter().flat_map(|prefix| {
            resources
                .iter()
                .map(move |resource| as_text(&format!("{prefix}{resource} {}", unit_of(resource))))
        });
        writer.write_record(
            self.by.iter().map(Dimension::to_string).chain(columns).chain(["incomplete".into()]),
        )?;
        for row in &self.rows {
            let names = self.by.iter().map(|dimension| as_text(row.name(*dimension)));
            let amounts = [&row.hours, &row.preempted_hours].into_iter().flat_map(|hours| {
                resources.iter().map(|resource| hours.get(*resource).unwrap_or(&0.0).to_string())
            });
            writer.write_record(names.chain(amounts).chain([row.incomplete.to_string()]))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

impl UsageRow {
    pub fn name(&self, dimension: Dimension) -> &str {
        self.names.get(&dimension.to_string()).map_or("", String::as_str)
    }
}

pub fn unit_of(resource: &str) -> &'static str {
    if Resource::named(resource).is_bytes() { "GiB-hours" } else { "hours" }
}
