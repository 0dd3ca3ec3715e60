//! Finds records.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::sql::{CHUNK, Sql, args};
use super::writer::NOT_ENDED;
use super::{AskSummary, Database, Mishap, Record, Second, State};
use crate::api::Seconds;

/// How many of an application's failed containers are shown: the latest.
const MISHAPS_SHOWN: i64 = 100;
/// How many records `for_each` holds. They take several times the memory of an answer made from them.
const PAGE: usize = 500;

/// The last record of a page, by its end and its number.
pub type Cursor = (Second, i64);

/// Each part that is set must match.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// With none, nothing is found.
    pub accounts: Vec<i64>,
    pub name: Option<String>,
    /// For each: a part of the name, or else one of these accounts.
    pub words: Vec<(String, Vec<i64>)>,
    /// Any of these. The types and tags are in lower case.
    pub states: Vec<State>,
    pub types: Vec<String>,
    pub tags: Vec<String>,
    pub has_ended: Option<bool>,
    pub created: Option<Range<Second>>,
    pub ended: Option<Range<Second>>,
    pub before: Option<Cursor>,
}

/// Those that go on come first, and then those that ended last.
#[derive(Debug, Default)]
pub struct Found {
    pub records: Vec<Record>,
    /// Set if there are more.
    pub next: Option<Cursor>,
}

/// A record as users are given it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Detail {
    #[serde(flatten)]
    pub record: Record,
    pub resource_seconds: Seconds,
    pub preempted_resource_seconds: Seconds,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asks: Vec<AskSummary>,
    /// How many containers ended too close together for their ask's status to hold them all.
    pub endings_missed: i64,
    /// Only for one application at a time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_containers: Vec<Mishap>,
}

/// How many applications of one type are, or have ever ended, in one state.
#[derive(Debug)]
pub struct Tally {
    pub type_: String,
    pub state: State,
    pub count: i64,
}

impl Filter {
    fn conditions(&self, mut sql: Sql) -> Sql {
        sql = sql.then(" account IN ", args![]).numbers(&self.accounts);
        if let Some(name) = &self.name {
            sql = sql.then(" AND name = ?", args![name]);
        }
        for (word, accounts) in &self.words {
            sql = sql.then(r" AND (name LIKE ? ESCAPE '\' OR account IN ", args![&containing(word)]);
            sql = sql.numbers(accounts).then(")", args![]);
        }
        if !self.states.is_empty() {
            let states: Vec<String> = self.states.iter().map(State::to_string).collect();
            sql = sql.then(" AND state IN ", args![]).list(&states);
        }
        if !self.types.is_empty() {
            sql = sql.then(" AND type IN ", args![]).list(&self.types);
        }
        if !self.tags.is_empty() {
            let any = |sql: Sql, tag: &String| {
                sql.then(r" OR tags LIKE ? ESCAPE '\'", args![&containing(&format!(",{tag},"))])
            };
            sql = self.tags.iter().fold(sql.then(" AND (1 = 0", args![]), any).then(")", args![]);
        }
        if let Some(created) = &self.created {
            sql = sql.then(" AND created_at >= ? AND created_at < ?", args![created.start, created.end]);
        }
        // One range for all three, so that the index is read from the right place.
        let Range { mut start, mut end } = self.ended.clone().unwrap_or(0..Second::MAX);
        match self.has_ended {
            Some(true) => end = end.min(NOT_ENDED),
            Some(false) => start = start.max(NOT_ENDED),
            None => {}
        }
        if let Some((ended, id)) = self.before {
            end = end.min(ended.saturating_add(1));
            sql = sql.then(" AND (ended_at < ? OR id < ?)", args![ended, id]);
        }
        sql.then(" AND ended_at >= ? AND ended_at < ?", args![start, end])
    }
}

/// A pattern for LIKE in which the text stays text.
fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}

impl Database {
    pub async fn search(&self, filter: &Filter, limit: usize) -> Result<Found> {
        // The inner query reads only an index.
        let select =
            "SELECT ended_at, id, record FROM applications WHERE id IN (SELECT id FROM applications WHERE";
        let order = " ORDER BY ended_at DESC, id DESC LIMIT ?) ORDER BY ended_at DESC, id DESC";
        let select = filter.conditions(Sql::new(select, args![])).then(order, args![limit as i64 + 1]);
        let mut rows: Vec<(Second, i64, String)> = select.rows(&mut *self.connection().await?).await?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let next = rows.last().filter(|_| has_more).map(|(ended, id, _)| (*ended, *id));
        let records = rows.iter().map(|(.., text)| serde_json::from_str(text)).collect::<Result<_, _>>()?;
        Ok(Found { records, next })
    }

    /// Like `search`, but holds only a page of records at a time.
    pub async fn for_each(
        &self,
        mut filter: Filter,
        most: usize,
        mut take: impl FnMut(Record),
    ) -> Result<()> {
        let mut left = most;
        while left > 0 {
            let Found { records, next } = self.search(&filter, left.min(PAGE)).await?;
            (left, filter.before) = (next.map_or(0, |_| left - records.len()), next);
            records.into_iter().for_each(&mut take);
        }
        Ok(())
    }

    /// By the number at the end of its id.
    pub async fn record(&self, number: i64) -> Result<Option<Record>> {
        let select = Sql::new("SELECT record FROM applications WHERE id = ?", args![number]);
        let row: Option<(String,)> = select.row(&mut *self.connection().await?).await?;
        Ok(row.map(|(text,)| serde_json::from_str(&text)).transpose()?)
    }

    /// The records with their asks, and with their usage until `now`.
    pub async fn details(&self, records: Vec<Record>, now: Second) -> Result<Vec<Detail>> {
        let mut asks: BTreeMap<String, Vec<(AskSummary, i64)>> = BTreeMap::new();
        for part in records.chunks(CHUNK) {
            let select = Sql::new("SELECT owner, record, endings_missed FROM asks WHERE owner IN ", args![]);
            let select = select.list(part.iter().flat_map(Record::uids));
            let rows: Vec<(String, String, i64)> = select.rows(&mut *self.connection().await?).await?;
            for (owner, text, missed) in rows {
                asks.entry(owner).or_default().push((serde_json::from_str(&text)?, missed));
            }
        }
        let detail = |record: Record| {
            let (mut own, missed): (Vec<AskSummary>, Vec<i64>) =
                record.uids().filter_map(|uid| asks.remove(uid)).flatten().unzip();
            own.sort_by(|one, other| one.name.cmp(&other.name));
            let meter = record.meter_at(now);
            Detail {
                resource_seconds: meter.seconds(|line| line.total),
                preempted_resource_seconds: meter.seconds(|line| line.preempted),
                asks: own,
                endings_missed: missed.into_iter().sum(),
                failed_containers: Vec::new(),
                record,
            }
        };
        Ok(records.into_iter().map(detail).collect())
    }

    /// Oldest first.
    pub async fn mishaps(&self, record: &Record) -> Result<Vec<Mishap>> {
        let select = Sql::new("SELECT record FROM endings WHERE owner IN ", args![]).list(record.uids());
        let select = select.then(" ORDER BY seen_at DESC, sequence DESC LIMIT ?", args![MISHAPS_SHOWN]);
        let rows: Vec<(String,)> = select.rows(&mut *self.connection().await?).await?;
        Ok(rows.iter().rev().map(|(text,)| serde_json::from_str(text)).collect::<Result<_, _>>()?)
    }

    /// The retention does not lower them.
    pub async fn tallies(&self, accounts: &[i64]) -> Result<Vec<Tally>> {
        let select = "SELECT type, state, CAST(SUM(applications) AS BIGINT) FROM tallies WHERE account IN ";
        let select = Sql::new(select, args![]).numbers(accounts).then(" GROUP BY type, state", args![]);
        let rows: Vec<(String, String, i64)> = select.rows(&mut *self.connection().await?).await?;
        rows.into_iter()
            .map(|(type_, state, count)| Ok(Tally { type_, state: state.parse()?, count }))
            .collect()
    }
}
