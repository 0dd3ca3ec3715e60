//! `bobbin history`, and what `status` and `why` say of an application that is gone.

use anyhow::Result;
use serde_json::json;

use super::output::{Format, render};
use super::status::{attempts, counts};
use super::{Session, server};
use crate::api::Time;
use crate::cli::table::{Table, labelled};
use crate::history::{Detail, Record, Second, time_of};
use crate::model::Kind;
use crate::report::{Located, Snapshot, Wanted, Why, span, used, waits};
use crate::server::{HistoryPage, moment};

const USUAL_LIMIT: u32 = 100;
const PAGE_SIZE: usize = 1000;

/// What `history` and `usage` can both be narrowed by.
#[derive(clap::Args)]
pub struct Filters {
    /// From this time on: 2027-01-31T18:00:00+01:00, a day or a month in UTC, or a duration such as 7d for that long ago
    #[arg(long, value_name = "TIME", value_parser = moment, visible_alias = "since")]
    from: Option<Second>,
    /// Until just before this time
    #[arg(long, value_name = "TIME", value_parser = moment, visible_alias = "until")]
    to: Option<Second>,
    /// Only in and below this queue, by its path or a part of it
    #[arg(short, long)]
    queue: Option<String>,
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// In every namespace that you may see, as is the default without --namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

#[derive(clap::Args)]
pub struct Args {
    /// Only those of this name
    application: Option<String>,
    #[command(flatten)]
    filters: Filters,
    /// Only these results
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = ["Succeeded", "Failed", "Killed", "Deleted", "Incomplete"])]
    result: Vec<String>,
    /// At most this many, of those that ended last [default: 100, or with --from all]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// The form to print in. `bobbin replay` reads the JSON
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    server: server::Args,
}

impl Filters {
    pub(super) fn query(&self, session: &Session) -> Vec<(&'static str, String)> {
        let time = |second: Option<Second>| second.map(|second| time_of(second).0.to_string());
        let namespace = session.access.namespace.clone().filter(|_| !self.all_namespaces);
        let parts = [
            ("from", time(self.from)),
            ("to", time(self.to)),
            ("queue", self.queue.clone()),
            ("user", self.user.clone()),
            ("namespace", namespace),
        ];
        parts.map(|(name, value)| (name, value.unwrap_or_default())).into()
    }
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let (server, mut query) = (session.server(&args.server).await?, args.filters.query(session));
    let name = args.application.as_deref().map(|name| session.key(name)).transpose()?;
    query.extend([
        ("name", name.map(|key| key.name.to_string()).unwrap_or_default()),
        ("result", args.result.join(",")),
    ]);
    let limit = args
        .limit
        .or(args.filters.from.is_none().then_some(USUAL_LIMIT))
        .map_or(usize::MAX, |limit| limit as usize);
    let (mut rows, mut next): (Vec<Detail>, _) = (Vec::new(), Some(String::new()));
    while let Some(before) = next.take_if(|_| rows.len() < limit) {
        let size = PAGE_SIZE.min(limit - rows.len()).to_string();
        let query = query
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .chain([("limit", &*size), ("before", &before)]);
        let page: HistoryPage = server.get("history", &query.collect::<Vec<_>>()).await?;
        rows.extend(page.rows);
        next = page.next;
    }
    if next.is_some() && args.limit.is_none() {
        eprintln!("These are the last {limit}. See --from and --limit for more.");
    }
    let text = match args.output {
        None | Some(Format::Wide) => table(&rows, args.output.is_some()),
        format => {
            render(format, &Export { nodes: nodes(session).await, applications: rows }, |_| String::new())?
        }
    };
    Ok(crate::cli::print(&text)?)
}

#[derive(serde::Serialize)]
struct Export {
    nodes: Vec<serde_json::Value>,
    applications: Vec<Detail>,
}

/// The ready nodes as they are now, for a replay to run on. There are none for a caller who may not list them.
async fn nodes(session: &Session) -> Vec<serde_json::Value> {
    let Ok(fleet) =
        session.fleet(Wanted { optional: vec![Kind::Config, Kind::Node], ..Wanted::default() }).await
    else {
        return Vec::new();
    };
    let ready = fleet.rows(Snapshot::nodes).into_iter().filter(|node| node.row.state != "NotReady");
    ready
        .map(|Located { row, .. }| json!({"partition": row.partition, "allocatable": row.allocatable}))
        .collect()
}

fn table(rows: &[Detail], is_wide: bool) -> String {
    let heading = "NAMESPACE NAME QUEUE USER RESULT CREATED WAITED RAN CPU-HOURS REASON";
    let located = rows.iter().map(|row| Located { cluster: Some(row.record.cluster.as_str().into()), row });
    let has_clusters = rows.iter().any(|row| !row.record.cluster.is_empty());
    let located: Vec<Located<&Detail>> =
        located.map(|each| Located { cluster: each.cluster.filter(|_| has_clusters), ..each }).collect();
    let cells = |Detail { record, resource_seconds, .. }: &&Detail| {
        let ran = record.started_at.as_ref().zip(record.finished_at.as_ref().or(record.deleted_at.as_ref()));
        vec![
            record.namespace.clone(),
            record.name.clone(),
            record.queue.clone(),
            record.user.clone(),
            record.state.to_string(),
            stamp(&record.created_at).unwrap_or_default(),
            seconds(record.waited.values().sum()),
            ran.map(|(start, end)| seconds((end.0.as_second() - start.0.as_second()).max(0) as u64))
                .unwrap_or_default(),
            format!("{:.3}", *resource_seconds.get("cpu").unwrap_or(&0) as f64 / 3600.0),
            record.reason.clone(),
            record.id.clone(),
            record.message.clone(),
        ]
    };
    Table::of(&if is_wide { format!("{heading} ID MESSAGE") } else { heading.into() }, &located, cells).text()
}

fn stamp(time: &Option<Time>) -> Option<String> {
    time.as_ref().map(|time| time.0.to_string())
}

fn seconds(count: u64) -> String {
    span(count.saturating_mul(1000))
}

pub fn describe(detail: &Detail) -> String {
    let record = &detail.record;
    let missed = (detail.endings_missed > 0)
        .then(|| format!("{}, since they ended too close together", detail.endings_missed));
    let head = labelled([
        ("Name", Some(format!("{}/{}", record.namespace, record.name))),
        ("Id", Some(record.id.clone())),
        ("Cluster", Some(record.cluster.clone())),
        ("Queue", Some(record.queue.clone())),
        ("User", Some(record.user.clone())),
        ("Phase", Some(record.state.to_string())),
        ("Reason", Some([&*record.reason, &record.message].join(". ").trim_matches(['.', ' ']).into())),
        ("Record", record.incomplete.then(|| "Incomplete: some of what it did was not seen.".into())),
        ("Created", stamp(&record.created_at)),
        ("Started", stamp(&record.started_at)),
        ("Finished", stamp(&record.finished_at)),
        ("Deleted", stamp(&record.deleted_at)),
        ("Last seen", stamp(&record.last_seen_at)),
        ("Containers", (!record.is_pod).then(|| counts(record.containers))),
        ("Waited", Some(waits(&record.waited))),
        ("Used by its pods", Some(used(&detail.resource_seconds))),
        ("Lost to preemption", Some(used(&detail.preempted_resource_seconds))),
        ("Endings not seen", missed),
    ]);
    let (mut moves, mut mishaps) =
        (Table::new("MOVED FROM TO"), Table::new("CONTAINER NODE ENDED-BY EXIT DIAGNOSTICS"));
    for each in &record.moves {
        moves.row([stamp(&each.at).unwrap_or_default(), each.from.clone(), each.to.clone()]);
    }
    for each in &detail.failed_containers {
        let (ended, exit) = (each.ended_by.0.to_string(), each.exit_status.to_string());
        mishaps.row([each.container.clone(), each.node.clone(), ended, exit, each.diagnostics.clone()]);
    }
    Table::after(head, [table_of_waits(record), moves, attempts(&record.attempts), mishaps])
}

pub fn why(record: &Record) -> Why {
    let Record { name, state, reason, message, .. } = record;
    let verdict = match (stamp(&record.deleted_at), stamp(&record.last_seen_at)) {
        _ if record.finished_at.is_some() => {
            let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
            format!("{name} has ended as {state}{reason}. {message}").trim_end().into()
        }
        (Some(at), _) => format!("{name} was deleted at {at}, before it had ended."),
        (_, at) => format!(
            "{name} was last seen at {}, and went while nothing was being recorded.",
            at.unwrap_or_default()
        ),
    };
    let waited = Some(waits(&record.waited)).filter(|text| !text.is_empty());
    Why { verdict, waited: waited.or(Some("Under a second.".into())), ..Why::default() }
}

pub fn table_of_waits(record: &Record) -> Table {
    let mut table = Table::new("WAITED-FROM FOR REASON MESSAGE");
    for wait in &record.waits {
        table.row([
            wait.since.0.to_string(),
            seconds(wait.seconds),
            wait.reason.clone(),
            wait.message.clone(),
        ]);
    }
    table
}
