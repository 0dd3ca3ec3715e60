//! The routes behind the pages of history, `bobbin history` and `bobbin usage`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Extension, Json, Router};
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Shared;
use super::error::{Answer, Refusal};
use super::rights::Visitor;
use super::yarn::find;
use crate::api::Duration;
use crate::history::{self, Account, Detail, Dimension, Filter, Record, Second};
use crate::model::Kind;
use crate::report::{Right, is_under};
use crate::web::Viewer;

const PAGE_SIZE: usize = 100;
const LARGEST_PAGE: usize = 1000;
const MOST_WORDS: usize = 8;
const CHARTS_SHOWN: usize = 20;

/// The query of any of these routes. What is empty is not asked for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    from: String,
    to: String,
    queue: String,
    user: String,
    namespace: String,
    /// Words, each of which must be found somewhere.
    q: String,
    name: String,
    /// With commas between them, as in `by`.
    result: String,
    limit: Option<usize>,
    before: String,
    by: String,
    format: String,
    span: String,
    resource: String,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryPage {
    pub rows: Vec<Detail>,
    /// What `before` must be for the next page, if there is one.
    pub next: Option<String>,
}

pub fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/data/history", get(list))
        .route("/data/history/{id}", get(one))
        .route("/data/usage", get(usage))
        .route("/data/charts", get(charts))
}

/// A time as people type it. One with no offset is in UTC, and a duration is that long ago.
pub fn moment(text: &str) -> Result<Second, String> {
    let text = text.trim();
    let civil =
        |text: &str| text.parse::<DateTime>().ok()?.to_zoned(TimeZone::UTC).ok().map(|time| time.timestamp());
    let time =
        text.parse::<Timestamp>().ok().or_else(|| civil(text)).or_else(|| civil(&format!("{text}-01")));
    let ago = || Some(history::now() - (text.parse::<Duration>().ok()?.millis / 1000) as Second);
    let second = time.map(|time| time.as_second()).or_else(ago).map(|second| second.max(0));
    second.ok_or_else(|| {
        "give a time such as 2027-01-31T18:00:00Z, a day, a month, or a duration such as 7d".into()
    })
}

impl Asked {
    fn period(&self, usual: Range<Second>) -> Answer<Range<Second>> {
        let read = |name: &str, text: &str, usual: Second| match text {
            "" => Ok(usual),
            _ => moment(text).map_err(|why| Refusal::bad(format!("{name}: {why}"))),
        };
        let period = read("from", &self.from, usual.start)?..read("to", &self.to, usual.end)?;
        if period.is_empty() { Err(Refusal::bad("to must be later than from")) } else { Ok(period) }
    }

    fn admits(&self, account: &Account) -> bool {
        (self.queue.is_empty() || is_under(&account.queue, &self.queue))
            && (self.user.is_empty() || self.user == account.user)
            && (self.namespace.is_empty() || self.namespace == account.namespace)
    }

    fn words(&self) -> Answer<Vec<String>> {
        let words: Vec<String> = self.q.to_lowercase().split_whitespace().map(String::from).collect();
        if words.len() > MOST_WORDS {
            Err(Refusal::bad(format!("a filter may have {MOST_WORDS} words")))
        } else {
            Ok(words)
        }
    }
}

fn mentions(Account { cluster, namespace, queue, user, .. }: &Account, word: &str) -> bool {
    [cluster, namespace, queue, user].iter().any(|text| text.to_lowercase().contains(word))
}

fn each_of<T: std::str::FromStr + Ord>(name: &str, list: &str, choices: &str) -> Answer<Vec<T>> {
    let mut all = Vec::new();
    for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let one: T = word.parse().map_err(|_| Refusal::bad(format!("{name} must be among {choices}")))?;
        all.extend((!all.contains(&one)).then_some(one));
    }
    Ok(all)
}

async fn list(
    State(shared): State<Arc<Shared>>,
    who: Extension<Arc<Visitor>>,
    Query(asked): Query<Asked>,
) -> Answer<Json<HistoryPage>> {
    let (period, limit) = (asked.period(0..Second::MAX)?, asked.limit.unwrap_or(PAGE_SIZE));
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(Refusal::bad(format!("limit must be from 1 to {LARGEST_PAGE}")));
    }
    let cursor =
        |text: &str| text.split_once('-').and_then(|(end, id)| end.parse().ok().zip(id.parse().ok()));
    let before = (!asked.before.is_empty())
        .then(|| cursor(&asked.before).ok_or(Refusal::bad("before must be as a page gave it")));
    let accounts = who.accounts(&shared.database).await?;
    let mut filter = Filter {
        accounts: accounts.ids(|account| asked.admits(account)),
        name: Some(asked.name.clone()).filter(|name| !name.is_empty()),
        states: each_of("result", &asked.result, "Succeeded, Failed, Killed, Deleted and Incomplete")?,
        has_ended: Some(true),
        created: Some(0..period.end),
        ended: Some(period.start..Second::MAX),
        before: before.transpose()?,
        ..Filter::default()
    };
    for word in asked.words()? {
        match word.parse() {
            Ok(state) if history::State::has_ended(state) => filter.states.push(state),
            _ => filter.words.push((word.clone(), accounts.ids(|account| mentions(account, &word)))),
        }
    }
    let found = shared.database.search(&filter, limit).await?;
    let rows = details(&shared, &who, found.records).await?;
    Ok(Json(HistoryPage { rows, next: found.next.map(|(end, id)| format!("{end}-{id}")) }))
}

async fn one(
    State(shared): State<Arc<Shared>>,
    who: Extension<Arc<Visitor>>,
    Path(id): Path<String>,
) -> Answer<Json<Detail>> {
    let record = find(&shared, &who, &id).await?;
    let mut detail = details(&shared, &who, vec![record]).await?.pop().unwrap_or_default();
    let account = detail.record.account();
    let sees = [who.may_list(Kind::Ask, &account).await?, who.may_list(Kind::Pod, &account).await?];
    detail.failed_containers = shared.database.mishaps(&detail.record).await?;
    detail.failed_containers.retain(|mishap| sees[usize::from(mishap.is_plain_pod())]);
    Ok(Json(detail))
}

/// With their asks, for a caller who may list those.
async fn details(shared: &Shared, who: &Visitor, records: Vec<Record>) -> Answer<Vec<Detail>> {
    let mut details = shared.database.details(records, history::now()).await?;
    for detail in &mut details {
        if !who.may_list(Kind::Ask, &detail.record.account()).await? {
            detail.asks.clear();
        }
    }
    Ok(details)
}

/// This month so far, unless a period is given.
async fn usage(
    State(shared): State<Arc<Shared>>,
    who: Extension<Arc<Visitor>>,
    Query(asked): Query<Asked>,
) -> Answer {
    let now = history::now();
    let last = moment(&asked.to).map_or(now, |to| to - 1);
    let month = moment(&history::time_of(last).0.strftime("%Y-%m").to_string()).unwrap_or(0);
    let period = asked.period(month..now + 1)?;
    let by = each_of("by", &asked.by, "queue, user, namespace and cluster")?;
    let (words, mut accounts) = (asked.words()?, who.accounts(&shared.database).await?.0);
    accounts.retain(|(_, account)| asked.admits(account) && words.iter().all(|word| mentions(account, word)));
    let report = shared
        .database
        .usage(period, if by.is_empty() { &[Dimension::Queue] } else { &by }, &accounts, now)
        .await?;
    match asked.format.as_str() {
        "" | "json" => Ok(Json(report).into_response()),
        "csv" => Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], report.csv()?).into_response()),
        _ => Err(Refusal::bad("format must be json or csv")),
    }
}

async fn charts(
    State(shared): State<Arc<Shared>>,
    who: Extension<Arc<Visitor>>,
    Query(asked): Query<Asked>,
) -> Answer<Json<Value>> {
    let span = if asked.span.is_empty() { "6h" } else { &asked.span }.parse::<Duration>();
    let length = (span.map_err(|_| Refusal::bad("span must be a duration such as 6h or 30d"))?.millis / 1000)
        as Second;
    let (now, words) = (history::now(), asked.words()?);
    let resource = if asked.resource.is_empty() { "cpu" } else { &asked.resource };
    let mut charted = shared.database.charted(&(now - length..now + 1)).await?;
    let scope =
        who.scope(charted.iter().map(|(source, ..)| Right::new(source, Kind::Queue, "")).collect()).await?;
    charted.retain(|(source, ..)| scope.allows(source, Kind::Queue, ""));
    let resources: BTreeSet<String> = charted.iter().map(|(.., resource)| resource.clone()).collect();
    charted.retain(|(source, queue, own)| {
        own == resource
            && (asked.queue.is_empty() || is_under(queue, &asked.queue))
            && words.iter().all(|word| queue.contains(word) || source.contains(word))
    });
    charted
        .sort_by_cached_key(|(source, queue, _)| (queue.matches('.').count(), queue.clone(), source.clone()));
    let mut charts = Vec::new();
    for (source, queue, _) in charted.iter().take(CHARTS_SHOWN) {
        let mut chart = json!(shared.database.chart((source, queue, resource), length, now).await?);
        (chart["cluster"], chart["queue"]) = (source.as_str().into(), queue.as_str().into());
        charts.push(chart);
    }
    Ok(Json(json!({"resource": resource, "resources": resources, "total": charted.len(), "charts": charts})))
}
