//! A simulation's history as one page that needs no other file.

use std::collections::BTreeMap;

use super::STYLE;
use crate::model::News;
use crate::report::{amount, span};
use crate::scheduler::{DEFAULT_PARTITION, Millis, ROOT_QUEUE, Resource};
use crate::simulator::{History, Level, averaged};

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;

/// A queue that has more levels than this is drawn as this many averages.
const COLUMNS: u64 = 1000;

/// As many labels as fit on a phone.
const MOST_TICKS: u64 = 5;
/// The seconds between ticks. Past these, days double.
const TICK_STEPS: [u64; 17] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];

const LEGEND: &str = "<p class=legend><span class=used>Used</span><span class=wanted>Waiting</span>\
    <span class=guarantee>Guarantee</span><span class=preempted>Preemption</span>Each chart has a scale of its own.</p>";

/// Each run has a name, its history and its end.
pub fn timeline(runs: &[(&str, &History, Millis)]) -> String {
    let section = |&(name, history, end): &(&str, &History, Millis)| {
        let title =
            if name.is_empty() { "Simulation".into() } else { format!("Simulation: {}", escaped(name)) };
        let drawing = Drawing::of(history, end);
        let rest = (drawing.end < end).then(|| {
            let [last, end] = [history.last_change(), end].map(|at| span(at.saturating_sub(history.start)));
            format!("<p>Nothing changed from {last} until the run ended at {end}.</p>")
        });
        format!("<h1>{title}</h1>{LEGEND}{}\n{}", rest.unwrap_or_default(), drawing.charts())
    };
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
         <title>Bobbin simulation</title><style>{STYLE}</style><main>{}</main></html>\n",
        runs.iter().map(section).collect::<String>()
    )
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&#39;")
}

struct Drawing<'a> {
    history: &'a History,
    /// Where the axis ends.
    end: Millis,
}

impl<'a> Drawing<'a> {
    /// A long stretch in which nothing changes is left off, or it would squeeze all the rest.
    fn of(history: &'a History, end: Millis) -> Self {
        let busy = history.last_change().saturating_sub(history.start).max(10_000);
        let is_mostly_still = end.saturating_sub(history.start) > 2 * busy;
        let end = if is_mostly_still { history.start + busy + busy / 5 } else { end };
        Self { history, end: end.max(history.start + 1) }
    }

    /// From 0 to 1.
    fn place(&self, at: Millis) -> f64 {
        (at.clamp(self.history.start, self.end) - self.history.start) as f64
            / (self.end - self.history.start) as f64
    }

    /// For each partition and resource, those of the queues that ever used it or waited for it.
    fn charts(&self) -> String {
        let mut sections = BTreeMap::<(bool, &str, Resource), String>::new();
        for (path, subjects) in &self.history.levels {
            for (subject @ (partition, resource), levels) in subjects {
                if levels.iter().any(|level| level.used + level.pending > 0.0) {
                    let section =
                        (partition != DEFAULT_PARTITION, partition.as_str(), Resource::named(resource));
                    *sections.entry(section).or_default() += &self.chart(path, subject, levels);
                }
            }
        }
        let section = |((_, partition, resource), charts): ((bool, &str, Resource), String)| {
            format!("<h2>{} in partition {}</h2>\n{charts}", escaped(resource.name()), escaped(partition))
        };
        sections.into_iter().map(section).collect()
    }

    /// What waits has a plot of its own, since a backlog can be thousands of times what is used.
    fn chart(&self, path: &str, (partition, resource): &(String, String), levels: &[Level]) -> String {
        let levels = averaged(levels, self.history.start..self.end, COLUMNS);
        let most = |height: fn(&Level) -> f64| levels.iter().map(height).fold(0.0, f64::max);
        let steps = |height: fn(&Level) -> f64, top: f64| {
            let step = |level: &Level| {
                format!(
                    "H{:.1}V{:.1}",
                    WIDTH * self.place(level.at),
                    HEIGHT * (1.0 - height(level) / top.max(1e-9))
                )
            };
            format!("M0,{HEIGHT}{}H{WIDTH}", levels.iter().map(step).collect::<String>())
        };
        let plot = |class: &str, what: &str, top: f64, paths: String| {
            let label = escaped(&format!("{what}{resource} of {path} over time in partition {partition}"));
            format!(
                "<div class='plot {class}'><div class=scale><span>{}</span><span>0</span></div>\
                 <svg role=img aria-label='{label}' viewBox='0 0 {WIDTH} {HEIGHT}' preserveAspectRatio=none>{paths}</svg></div>",
                amount(resource, top)
            )
        };
        let (top, wanted) = (most(|level| level.used.max(level.guaranteed)), most(|level| level.pending));
        let waiting = (wanted > 0.0).then(|| {
            plot(
                "low",
                "waiting ",
                wanted,
                format!("<path class=wanted d='{}V{HEIGHT}'/>", steps(|level| level.pending, wanted)),
            )
        });
        let paths = format!(
            "<path class=used d='{}V{HEIGHT}'/><path class=guarantee d='{}'/><path class=preempted d='{}'/>",
            steps(|level| level.used, top),
            steps(|level| level.guaranteed, top),
            self.preemptions(path, partition),
        );
        format!(
            "<h3>{}</h3>{}{}{}\n",
            escaped(path),
            waiting.unwrap_or_default(),
            plot("", "", top, paths),
            self.axis()
        )
    }

    fn preemptions(&self, path: &str, partition: &str) -> String {
        let is_own = |news: &News| matches!(news, News::Preempted { queue, partition: own, .. } if (path == ROOT_QUEUE || **queue == *path) && **own == *partition);
        let times = self.history.news.iter().filter(|(_, news)| is_own(news));
        let mut ticks: Vec<String> =
            times.map(|(at, _)| format!("M{:.0},0v20", WIDTH * self.place(*at))).collect();
        ticks.dedup();
        ticks.concat()
    }

    fn axis(&self) -> String {
        let length = self.end - self.history.start;
        let days = std::iter::successors(Some(86_400_u64), |step| step.checked_mul(2));
        let mut steps = TICK_STEPS.into_iter().chain(days).map(|seconds| seconds.saturating_mul(1000));
        let step = steps.find(|step| length / step < MOST_TICKS).unwrap_or(length);
        let tick = |number: u64| {
            let percent = 100.0 * self.place(self.history.start + number * step);
            let anchor = if percent > 92.0 { "end" } else { "middle" };
            format!(
                "<line x1='{percent:.2}%' x2='{percent:.2}%' y2=4 /><text x='{percent:.2}%' y=16 text-anchor={anchor}>{}</text>",
                span(number * step)
            )
        };
        format!(
            "<svg class=axis aria-hidden=true>{}</svg>",
            (0..=length / step).map(tick).collect::<String>()
        )
    }
}
