//! The schedule on real workloads, beside first come, first served and EASY backfill. `docs/reference/replay.md` has the results.
//!
//! `TRACES=FOLDER cargo bench --bench traces` plays every `.swf` or `.swf.gz` file in the folder, and then the generated
//! GPU week. Words after `--` choose among the runs, as in `-- KTH 1-cpu limits` or `-- gpu`.

mod gpu_week;
mod reference;

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use bobbin::replay::{self, Figures, Report, Spread, Stage, Trace};

use self::reference::Policy;

/// EASY's mean bounded slowdown in the result files of Gaussier et al. (SC'15), by the start of the trace's name.
const PUBLISHED: [(&str, f64); 4] =
    [("KTH-SP2", 92.6), ("CTC-SP2", 49.6), ("SDSC-SP2", 87.9), ("SDSC-BLUE", 36.5)];

// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |run: &str| words.iter().all(|word| run.split(' ').any(|part| part.starts_with(word)));
    if !words.contains(&"gpu".into()) {
        let folder = std::env::var("TRACES")
            .expect("TRACES must name a folder of traces: see docs/reference/replay.md");
        let files = glob::glob(&format!("{folder}/*.swf*")).unwrap().collect::<Result<Vec<_>, _>>().unwrap();
        assert!(!files.is_empty(), "{folder} holds no trace");
        files.iter().for_each(|file| play_trace(file, &is_chosen));
    }
    for (seed, has_limits) in (0..2).flat_map(|seed| [(seed, true), (seed, false)]) {
        if is_chosen(&format!("gpu {seed} {}", if has_limits { "limits" } else { "no-limits" })) {
            play_gpu_week(seed, has_limits);
        }
    }
}

fn play_trace(file: &Path, is_chosen: &dyn Fn(&str) -> bool) {
    let name = file.file_name().unwrap().to_string_lossy();
    let mut trace = Trace::read(File::open(file).unwrap()).unwrap();
    trace.jobs.retain(|job| job.estimate.is_some() && job.processors <= trace.processors);
    let [fcfs, easy] = [Policy::Fcfs, Policy::Easy].map(|policy| {
        let waits = reference::waits(&trace.jobs, trace.processors, policy);
        Figures::of(
            trace
                .jobs
                .iter()
                .zip(waits)
                .map(|(job, wait)| (wait, job.run, 2 * job.processors >= trace.processors)),
        )
    });
    if let Some((_, published)) = PUBLISHED.iter().find(|(start, _)| name.starts_with(start)) {
        let own = easy.bounded_slowdown.unwrap();
        assert!(
            (own / published - 1.0).abs() < 0.03,
            "EASY gives {own} on {name}, and {published} is published"
        );
    }
    let containers: u64 = trace.jobs.iter().map(|job| u64::from(job.processors)).sum();
    println!("{name}: {} jobs, {containers} containers", trace.jobs.len());
    println!("  FCFS: {}\n  EASY: {}", beside(fcfs, easy), beside(easy, easy));
    for (node_cpu, has_limits) in [(1, true), (8, true), (1, false), (8, false)] {
        let run = format!("{node_cpu}-cpu {}", if has_limits { "limits" } else { "no-limits" });
        if is_chosen(&format!("{name} {run}")) {
            let (began, mut stage) = (Instant::now(), Stage::new(None).unwrap());
            stage.fill(trace.processors, node_cpu).unwrap();
            let jobs = stage.jobs(&trace.jobs, Spread::User, has_limits);
            let report = replay::play(stage, &jobs, |_| {}).report;
            assert!(report.never_started.is_empty() && report.cut_short == 0, "{:?}", report.never_started);
            println!("  Bobbin, {run}: {}", beside(report.queues[0].figures, easy));
            println!("    {}; {:.0} s", forecasts(&report), began.elapsed().as_secs_f64());
        }
    }
}

/// Each figure, and in brackets its ratio to EASY's.
fn beside(own: Figures, easy: Figures) -> String {
    let each = |figures: Figures| {
        let [mean, p99, wide, longest] =
            [figures.mean_wait, figures.p99_wait, figures.wide_mean_wait, figures.longest_wait].map(hours);
        [figures.bounded_slowdown.unwrap_or(f64::NAN), mean, p99, wide, longest]
    };
    let names = ["slowdown", "mean wait, h", "p99", "wide", "longest"];
    let shown = names
        .iter()
        .zip(each(own))
        .zip(each(easy))
        .map(|((name, own), easy)| format!("{name} {own:.1} ({:.2})", own / easy));
    shown.collect::<Vec<String>>().join("; ")
}

fn forecasts(Report { forecasts, writes, .. }: &Report) -> String {
    format!(
        "{} told, out by {:.1} h at the median and {:.1} h at p90, {:.0}% in time; {} of {} bounds missed; {:.0}% more status writes",
        forecasts.told,
        hours(forecasts.median_error),
        hours(forecasts.p90_error),
        100.0 * forecasts.in_time as f64 / forecasts.told as f64,
        forecasts.bounds_missed,
        forecasts.bounds,
        100.0 * writes.for_forecasts as f64 / (writes.statuses - writes.for_forecasts) as f64,
    )
}

fn play_gpu_week(seed: u64, has_limits: bool) {
    let jobs = gpu_week::jobs(seed, has_limits);
    let (began, replay) = (Instant::now(), gpu_week::play(&jobs));
    let gangs = jobs.iter().zip(&replay.jobs).filter(|(job, _)| job.containers > 1);
    let waits: Vec<Option<u64>> = gangs.map(|(_, own)| Some(own.started? - own.submitted)).collect();
    let root = &replay.report.queues[0];
    println!(
        "GPU week {seed}, {}: {} of {} gangs started, the last after {:.0} h; mean wait {:.1} h; {:.1}% of the GPUs allocated under a backlog",
        if has_limits { "limits" } else { "no limits" },
        waits.iter().flatten().count(),
        waits.len(),
        hours(waits.iter().flatten().max().map(|wait| *wait as f64 / 1000.0)),
        hours(root.figures.mean_wait),
        100.0 * root.utilisation_under_backlog[gpu_week::GPU],
    );
    println!("    {}; {:.0} s", forecasts(&replay.report), began.elapsed().as_secs_f64());
    assert!(replay.report.never_started.is_empty(), "{:?}", replay.report.never_started);
}

fn hours(seconds: Option<f64>) -> f64 {
    seconds.unwrap_or(f64::NAN) / 3600.0
}
