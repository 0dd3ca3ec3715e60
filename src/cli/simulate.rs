//! `bobbin simulate`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::table::Table;
use crate::api::{Duration, Quantity, Time};
use crate::model::{Kind, Target, Verb, millis};
use crate::report::{Snapshot, span};
use crate::scheduler::Millis;
use crate::simulator::{History, START, Script, Simulation, Store, is_live, node};

/// How often a run looks whether every application has ended.
const STRIDE: Millis = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// A scenario: manifests, and the events advance, patch, delete and expect. It stops with its last event
    #[arg(required_unless_present = "filename", conflicts_with_all = ["filename", "nodes", "at_most"])]
    file: Option<PathBuf>,
    /// A file or a folder of manifests, to run until every application has ended; - is standard input
    #[arg(short, long, value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// Add this many nodes of 4 cpu and 16Gi [default: 5 if the manifests have none]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(..=20_000))]
    nodes: Option<u16>,
    /// Stop after this much simulated time
    #[arg(long, value_name = "DURATION", default_value = "1d")]
    at_most: Duration,
    /// Print the final queues, applications and asks as a Kubernetes List, in place of the tables
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Write each queue's usage over time to this file, as a page
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// When the run begins [default: with -f, a minute before the first reservation's arrival; else 2030-01-01T00:00:00Z]
    #[arg(long, value_name = "TIME")]
    start: Option<jiff::Timestamp>,
    /// Picks the simulated delays; the same seed gives the same run
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let script = read_scripts(&args.file.iter().chain(&args.filename).cloned().collect::<Vec<PathBuf>>())?;
    let before_arrival =
        script.first_arrival().filter(|_| args.file.is_none()).map(|at| at.saturating_sub(60_000));
    let start = args.start.map(|at| millis(&Time(at))).or(before_arrival);
    let mut simulation = Simulation::unaudited(start.unwrap_or(START), args.seed);
    simulation.keep_history();
    for number in 1..=args.nodes.unwrap_or(if args.file.is_some() || script.has_nodes() { 0 } else { 5 }) {
        let node = node(&format!("node-{number}"), &[]);
        simulation.store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }
    let limit = simulation.now().saturating_add(args.at_most.millis);
    let unmet = script.play(&mut simulation)?;
    if args.file.is_none() {
        run_out(&mut simulation, limit);
    }
    let (history, store) = (simulation.history.take().unwrap_or_default(), &simulation.store);
    let ends = store.list(Kind::Application).map(|(_, application)| {
        serde_json::from_value(application["status"]["finishedAt"].clone()).ok().map(|at| millis(&at))
    });
    let end = ends
        .collect::<Option<Vec<Millis>>>()
        .and_then(|ends| ends.into_iter().max())
        .filter(|_| args.file.is_none())
        .unwrap_or(simulation.now());
    // Work that can never start would otherwise spread the figures over all of --at-most.
    let is_stuck = args.file.is_none()
        && !store.list(Kind::Pod).any(|(_, pod)| is_live(pod) && pod["spec"]["nodeName"].is_string());
    let measured_end = if is_stuck { end.min(history.last_change()) } else { end };
    super::print(&match args.output {
        Some(Format::Json) => as_list(store)?,
        None => as_tables(store, &history, measured_end)?,
    })?;
    if let Some(file) = &args.timeline {
        std::fs::write(file, crate::web::timeline(&[("", &history, end)]))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    unmet.iter().for_each(|miss| eprintln!("unmet: {miss}"));
    Ok(if unmet.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn as_list(store: &Store) -> Result<String> {
    let kinds = [Kind::Queue, Kind::Application, Kind::Ask];
    let items: Vec<&Value> =
        kinds.into_iter().flat_map(|kind| store.list(kind)).map(|(_, object)| object).collect();
    Ok(serde_json::to_string_pretty(&json!({"apiVersion": "v1", "kind": "List", "items": items}))? + "\n")
}

fn as_tables(store: &Store, history: &History, end: Millis) -> Result<String> {
    let tables = [queues(store), applications(store), totals(history, end)].map(|table| table.text());
    let reservations =
        super::reservations::outcomes(&Snapshot::of_store(store, &[Kind::Reservation])?.reservations());
    Ok(format!("{}{reservations}\nOver {}.\n", tables.join("\n"), span(end - history.start)))
}

/// A folder's manifests are taken in the order of their names, as kubectl does.
pub fn read_scripts(paths: &[PathBuf]) -> Result<Script> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(if path.is_dir() { manifests_in(path)? } else { vec![path.clone()] });
    }
    let each = files.iter().map(|file| {
        let name = file.display().to_string();
        let text = super::import::read(file).with_context(|| format!("cannot read {name}"))?;
        Ok((name.clone(), Script::parse(&text).context(name)?))
    });
    each.collect::<Result<_>>().map(Script::joined)
}

fn manifests_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
    });
    ensure!(!files.is_empty(), "{} holds no .yaml, .yml or .json file", folder.display());
    files.sort();
    Ok(files)
}

/// Until nothing more will happen, or every application has ended and the statuses show it.
fn run_out(simulation: &mut Simulation, limit: Millis) {
    // The search goes on from what was last found unfinished, so that a long run does not read every object at each step.
    let mut unfinished: Vec<Target> = Vec::new();
    let mut is_over = |store: &Store| {
        let goes_on = |target: &Target| {
            store.get(target).is_some_and(|object| match target.kind {
                Kind::Pod => is_live(object),
                _ => object["status"]["finishedAt"].is_null(),
            })
        };
        while unfinished.pop_if(|target| !goes_on(target)).is_some() {}
        if unfinished.is_empty() {
            let all = store.list(Kind::Pod).chain(store.list(Kind::Application));
            unfinished.extend(all.map(|(target, _)| target).filter(|target| goes_on(target)).cloned());
        }
        unfinished.is_empty()
    };
    while let Some(next) =
        simulation.next_time().filter(|_| simulation.now() < limit && !is_over(&simulation.store))
    {
        simulation.run_for(next.saturating_sub(simulation.now()).max(STRIDE).min(limit - simulation.now()));
    }
    simulation.run_for(3 * STRIDE);
}

fn totals(history: &History, end: Millis) -> Table {
    let mut table =
        Table::new("QUEUE STARTED MEAN-WAIT LONGEST-WAIT CPU-OF-GUARANTEE CPU-OF-CLUSTER PREEMPTED");
    for path in history.levels.keys() {
        let totals = history.totals(path, end);
        let waits = [
            totals.waits.iter().sum::<Millis>().checked_div(totals.waits.len() as Millis),
            totals.waits.iter().max().copied(),
        ];
        let shares = [totals.of_guarantee, totals.of_cluster]
            .map(|share| share.map(|share| format!("{:.0}%", 100.0 * share)));
        let figures =
            waits.map(|wait| wait.map(span)).into_iter().chain(shares).map(Option::unwrap_or_default);
        table.row(
            [path.to_string(), totals.waits.len().to_string()]
                .into_iter()
                .chain(figures)
                .chain([totals.preemptions.to_string()]),
        );
    }
    table
}

fn queues(store: &Store) -> Table {
    let mut rows = Table::new("QUEUE PARTITION GUARANTEED MAXIMUM USED PENDING");
    for (target, queue) in store.list(Kind::Queue) {
        let (name, partitions) = (target.key.name.to_string(), queue["status"]["partitions"].as_array());
        for partition in partitions.into_iter().flatten() {
            let amounts =
                ["guaranteed", "maximum", "used", "pending"].map(|field| amounts(&partition[field]));
            rows.row([name.clone(), cell(&partition["name"])].into_iter().chain(amounts));
        }
        if partitions.is_none() {
            rows.row(vec![name, "-".into()]);
        }
    }
    rows
}

fn applications(store: &Store) -> Table {
    let mut rows = Table::new("APPLICATION QUEUE PHASE PENDING RUNNING SUCCEEDED FAILED REASON");
    for (target, application) in store.list(Kind::Application) {
        let (key, status) = (&target.key, &application["status"]);
        let mut row =
            vec![format!("{}/{}", key.namespace, key.name), cell(&status["queue"]), cell(&status["phase"])];
        row.extend(
            ["pending", "running", "succeeded", "failed"].map(|count| cell(&status["containers"][count])),
        );
        let why = ["reason", "message"].into_iter().filter_map(|field| status[field].as_str());
        row.push(why.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(": "));
        rows.row(row);
    }
    rows
}

/// Without the resources that every node has and few containers ask for.
fn amounts(list: &Value) -> String {
    let shown = list.as_object().into_iter().flatten().filter_map(|(resource, amount)| {
        let amount = Quantity::from(amount.as_str()?);
        let units = amount.units().filter(|units| *units > 0)?;
        match resource.as_str() {
            "pods" | "ephemeral-storage" => None,
            "memory" if units > 1 << 20 => {
                Some(format!("memory={}", Quantity::from_bytes(units >> 20 << 20)))
            }
            _ => Some(format!("{resource}={amount}")),
        }
    });
    cell(&shown.collect::<Vec<_>>().join(",").into())
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => "-".into(),
    }
}
