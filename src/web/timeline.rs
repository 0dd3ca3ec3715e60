//! A simulation's history as one page that needs no other file.

use super::STYLE;
use crate::model::News;
use crate::report::span;
use crate::scheduler::{Millis, ROOT_QUEUE};
use crate::simulator::{History, Level};

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;

/// A queue that has more levels than this is drawn as this many averages.
const COLUMNS: u64 = 1000;

/// Each run has a name, its history and its end.
pub fn timeline(runs: &[(&str, &History, Millis)]) -> String {
    let section = |&(name, history, end): &(&str, &History, Millis)| {
        // Queues' names hold nothing that HTML would read, but a run is named by a path.
        let name = name.replace('&', "&amp;").replace('<', "&lt;");
        format!(
            "<h1>Simulation{}{name}</h1>{}",
            if name.is_empty() { "" } else { ": " },
            charts(history, end)
        )
    };
    let sections: String = runs.iter().map(section).collect();
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><title>Bobbin simulation</title><style>{STYLE}</style><main>{sections}</main></html>\n"
    )
}

fn charts(history: &History, end: Millis) -> String {
    let levels = |path: &str| history.levels.get(path).map_or(&[][..], Vec::as_slice);
    let cluster = levels(ROOT_QUEUE).iter().map(|level| level.guaranteed).fold(0.0, f64::max);
    let length = end.saturating_sub(history.start).max(1);
    let x = |at: Millis| WIDTH * (at.min(end) - history.start) as f64 / length as f64;
    let steps = |path: &str, cores: fn(&Level) -> f64| {
        let y = |level: &Level| HEIGHT * (1.0 - (cores(level) / cluster.max(0.001)).min(1.0));
        let moves: String = history
            .averaged(path, end, COLUMNS)
            .iter()
            .map(|level| format!("H{:.1}V{:.1}", x(level.at), y(level)))
            .collect();
        format!("M0,{HEIGHT}{moves}H{WIDTH}")
    };
    let chart = |path: &str| {
        let preemptions = history
            .news
            .iter()
            .filter(|(_, news)| matches!(news, News::Preempted { queue, .. } if &**queue == path));
        let ticks: String = preemptions.map(|(at, _)| format!("M{:.1},0v12", x(*at))).collect();
        format!(
            "<h2>{path}</h2><svg class=timeline role=img aria-label='cpu of {path} over time' viewBox='0 0 {WIDTH} {HEIGHT}' preserveAspectRatio=none>\
             <path class=wanted d='{}V{HEIGHT}'/><path class=used d='{}V{HEIGHT}'/><path class=guarantee d='{}'/><path class=preempted d='{ticks}'/></svg>\
             <p class=axis><span>0s</span><span>{}</span><span>{}</span></p>\n",
            steps(path, |level| level.used + level.pending),
            steps(path, |level| level.used),
            steps(path, |level| level.guaranteed),
            span(length / 2),
            span(length),
        )
    };
    let charts: String = history.levels.keys().map(|path| chart(path)).collect();
    format!(
        "<p class=legend><span class=used>Used</span><span class=wanted>Waiting</span><span class=guarantee>Guarantee</span>\
         <span class=preempted>Preemption</span>Each chart's height is the cluster's {cluster} cpu.</p>\n{charts}"
    )
}
