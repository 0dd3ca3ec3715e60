//! `bobbin replay`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::IsTerminal;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::simulate::{Format, read_scripts};
use super::table::{Table, printable};
use crate::replay::{self, Job, QueueFigures, Replay, Report, Spread, Stage, Workload};
use crate::report::span;
use crate::scheduler::Millis;

/// How many of the reasons for which jobs never started are shown.
const REASONS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A trace in the Standard Workload Format, or what `bobbin history -o json` prints, gzipped or not; - is standard input
    file: PathBuf,
    /// A file or a folder of queues, nodes and settings [default: one queue, on a cluster of the trace's size]
    #[arg(short, long, value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// Play it on this second file or folder too, and set the two side by side
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// How many cpu each node has, where the manifests have no nodes [default: 1]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    node_cpu: Option<u32>,
    /// Which of a job's numbers chooses its leaf, where there are no placement rules
    #[arg(long, value_name = "FIELD", default_value = "user")]
    spread_by: Spread,
    /// Give the jobs no timeLimit, in place of their users' estimates
    #[arg(long)]
    no_limits: bool,
    /// Leave out this many jobs at the start
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    skip: usize,
    /// Play at most this many jobs
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// The form to print in [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Write each queue's usage over time to this file, as a page
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
}

/// A tree of queues by the name that the output gives it, and how the trace fared there.
type Outcome = (String, Replay);

pub fn run(args: Args) -> Result<ExitCode> {
    let workload = read(&args.file).with_context(|| args.file.display().to_string())?;
    let (count, (left_out, why)) = (workload.count_jobs(), workload.left_out());
    ensure!(args.skip < count, "--skip leaves none of the {count} jobs");
    let window = args.skip..args.jobs.map_or(count, |most| count.min(args.skip + most as usize));
    // A mistake in either tree, or in the page's path, must not cost a long run.
    let trees =
        [Some(args.filename.clone()), args.against.clone().map(|path| vec![path])].into_iter().flatten();
    let stages =
        trees.map(|paths| stage(&paths, &workload, window.clone(), &args)).collect::<Result<Vec<_>>>()?;
    let cannot_write = |file: &Path| format!("cannot write {}", file.display());
    if let Some(file) = &args.timeline {
        File::options().create(true).append(true).open(file).with_context(|| cannot_write(file))?;
    }
    if left_out > 0 {
        eprintln!("Left out {left_out} of the whole file's jobs, for {why}.");
    }
    let play = |(name, stage, jobs): (String, Stage, Vec<Job>)| {
        let replay = replay::play(stage, &jobs, |done| show_progress(&name, done, jobs.len()));
        (name, replay)
    };
    let outcomes: Vec<Outcome> = stages.into_iter().map(play).collect();
    super::print(&match args.output {
        Some(Format::Json) => as_json(&outcomes, left_out)?,
        None => as_text(&outcomes),
    })?;
    if let Some(file) = &args.timeline {
        let runs: Vec<_> =
            outcomes.iter().map(|(name, replay)| (name.as_str(), &replay.history, replay.end)).collect();
        std::fs::write(file, crate::web::timeline(&runs)).with_context(|| cannot_write(file))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read(file: &Path) -> Result<Workload> {
    if file == "-" { Workload::read(std::io::stdin()) } else { Workload::read(File::open(file)?) }
}

fn stage(
    paths: &[PathBuf],
    workload: &Workload,
    window: Range<usize>,
    args: &Args,
) -> Result<(String, Stage, Vec<Job>)> {
    let names: Vec<String> = paths.iter().map(|path| printable(&path.display().to_string())).collect();
    let name = if names.is_empty() { "plain".into() } else { names.join(",") };
    let script = (!paths.is_empty()).then(|| read_scripts(paths)).transpose()?;
    let mut stage = Stage::new(script.as_ref()).with_context(|| name.clone())?;
    ensure!(
        args.node_cpu.is_none() || args.against.is_some() || !stage.has_own_nodes(),
        "--node-cpu would change nothing, since {name} has its own nodes"
    );
    let file = || args.file.display().to_string();
    let jobs = match workload {
        Workload::Trace(trace) => {
            stage.fill(trace.processors, args.node_cpu.unwrap_or(1)).with_context(file)?;
            stage.jobs(&trace.jobs[window], args.spread_by, !args.no_limits)
        }
        Workload::History(history) => {
            ensure!(
                args.node_cpu.is_none(),
                "--node-cpu would change nothing, since a history has its own nodes"
            );
            stage.copy_nodes(&history.nodes).with_context(file)?;
            stage.recorded_jobs(&history.jobs[window], !args.no_limits)
        }
    };
    Ok((name, stage, jobs))
}

/// A terminal has one line that is rewritten, and a log has a line for each tenth.
fn show_progress(tree: &str, done: usize, all: usize) {
    let is_terminal = std::io::stderr().is_terminal();
    let steps = if is_terminal { 100 } else { 10 };
    if done * steps / all > (done - 1) * steps / all {
        let end = if is_terminal && done < all { '\r' } else { '\n' };
        eprint!("{tree}: {done} of {all} jobs submitted ({}%){end}", done * 100 / all);
    }
}

fn as_json(outcomes: &[Outcome], left_out: usize) -> Result<String> {
    let tree = |(name, replay): &Outcome| {
        let mut tree = json!(replay.report);
        tree["name"] = name.as_str().into();
        tree
    };
    let trees: Vec<_> = outcomes.iter().map(tree).collect();
    let jobs = outcomes.first().map_or(0, |(_, replay)| replay.jobs.len());
    Ok(serde_json::to_string_pretty(&json!({"jobs": jobs, "leftOut": left_out, "trees": trees}))? + "\n")
}

/// With two trees, each queue's rows stand together.
fn as_text(outcomes: &[Outcome]) -> String {
    let is_compared = outcomes.len() > 1;
    let mut rows: Vec<(&String, &QueueFigures)> = outcomes
        .iter()
        .flat_map(|(name, replay)| replay.report.queues.iter().map(move |queue| (name, queue)))
        .collect();
    rows.sort_by_key(|(_, own)| &own.queue);
    let resources: BTreeSet<&String> = rows.iter().flat_map(|(_, own)| own.utilisation.keys()).collect();
    let mut heading = format!(
        "QUEUE{} JOBS MEAN-WAIT P99-WAIT LONGEST-WAIT WIDE-MEAN-WAIT SLOWDOWN",
        if is_compared { " TREE" } else { "" }
    );
    heading.extend(resources.iter().map(|resource| format!(" {}", resource.to_uppercase())));
    let mut table = Table::new(&heading);
    for (name, QueueFigures { queue, figures, utilisation, .. }) in rows {
        let mut cells = vec![queue.to_string()];
        cells.extend(is_compared.then(|| name.clone()));
        cells.push(figures.jobs.to_string());
        cells.extend(
            [figures.mean_wait, figures.p99_wait, figures.longest_wait, figures.wide_mean_wait].map(time),
        );
        cells.push(figures.bounded_slowdown.map(|slowdown| format!("{slowdown:.1}")).unwrap_or_default());
        let parts = resources.iter().map(|resource| utilisation.get(*resource));
        cells.extend(parts.map(|part| part.map(|part| format!("{:.1}%", 100.0 * part)).unwrap_or_default()));
        table.row(cells);
    }
    let notes = outcomes.iter().map(|(name, replay)| {
        format!(
            "\n{}{}",
            if is_compared { format!("{name}: ") } else { String::new() },
            notes(&replay.report)
        )
    });
    table.text() + &notes.collect::<String>()
}

fn notes(Report { seconds, never_started, cut_short, forecasts, .. }: &Report) -> String {
    let mut text = format!("Over {}.\n", span(seconds * 1000));
    if forecasts.told > 0 {
        let error = time(forecasts.median_error);
        text += &format!(
            "Jobs that were told a start: {}. It was out by {error} at the median.\n",
            forecasts.told
        );
    }
    if forecasts.bounds > 0 {
        text += &format!("Bounds that were missed: {} of {}.\n", forecasts.bounds_missed, forecasts.bounds);
    }
    if *cut_short > 0 {
        text += &format!(
            "Jobs that were stopped before their work was done, which flatters the waits: {cut_short}.\n"
        );
    }
    if !never_started.is_empty() {
        text += &format!(
            "Jobs that never started, and are in no figure: {}.\n",
            never_started.values().sum::<usize>()
        );
    }
    let mut reasons: Vec<(&String, &usize)> = never_started.iter().collect();
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    text.extend(
        reasons
            .into_iter()
            .take(REASONS_SHOWN)
            .map(|(reason, count)| format!("  {count} as {}\n", printable(reason))),
    );
    text
}

fn time(seconds: Option<f64>) -> String {
    seconds.map(|seconds| span((seconds * 1000.0) as Millis)).unwrap_or_default()
}
