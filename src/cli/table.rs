//! Columns, as kubectl prints them.

use super::colour::{self, paint};
use crate::report::Located;

/// A longer cell pushes the rest of its own row to the right, and no other.
const MAX_WIDTH: usize = 200;
/// The columns whose cells keep their line breaks: what a container said as it ended, and a queue's resources.
const SEVERAL_LINES: [&str; 8] =
    ["DIAGNOSTICS", "RESOURCE", "SHARE", "USED", "RECENT", "GUARANTEED", "MAXIMUM", "PENDING"];

/// Rows whose first is the heading.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(heading: &str) -> Self {
        Self(vec![heading.split(' ').map(String::from).collect()])
    }

    /// With a first column for the cluster, if the rows come from a hub.
    pub fn of<T>(heading: &str, rows: &[Located<T>], cells: impl Fn(&T) -> Vec<String>) -> Self {
        let has_clusters = rows.iter().any(|each| each.cluster.is_some());
        let mut table = Self::new(&if has_clusters { format!("CLUSTER {heading}") } else { heading.into() });
        for Located { cluster, row } in rows {
            table.row(cluster.iter().map(ToString::to_string).chain(cells(row)));
        }
        table
    }

    /// Cells past the heading's last are left out, and an empty one shows as a dash. In a column for several lines, those
    /// after a cell's first go below it.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let lines = |(heading, text): (&String, String)| match text.trim_end() {
            "" => vec!["-".into()],
            text if SEVERAL_LINES.contains(&heading.as_str()) => text.lines().map(printable).collect(),
            text => vec![printable(text)],
        };
        let cells: Vec<Vec<String>> = self.0[0].iter().zip(cells).map(lines).collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            self.0.push(cells.iter().map(|lines| lines.get(line).cloned().unwrap_or_default()).collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    /// The text, and then each table that has rows.
    pub fn after(text: String, tables: impl IntoIterator<Item = Self>) -> String {
        let filled = tables.into_iter().filter(|table| !table.is_empty());
        filled.fold(text, |text, table| format!("{text}\n{}", table.text()))
    }

    pub fn text(&self) -> String {
        let width =
            |column: usize| self.0.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        let widths: Vec<usize> = (0..).map_while(width).map(|width| width.min(MAX_WIDTH)).collect();
        let line = |(number, row): (usize, &Vec<String>)| {
            let each = row.iter().zip(&widths).zip(&self.0[0]).map(|((cell, width), heading)| {
                let shown = if number == 0 { paint(colour::STRONG, cell) } else { coloured(heading, cell) };
                shown + &" ".repeat(width.saturating_sub(cell.chars().count()))
            });
            format!("{}\n", each.collect::<Vec<String>>().join("  ").trim_end())
        };
        self.0.iter().enumerate().map(line).collect()
    }
}

/// Colour only repeats what the text says.
fn coloured(heading: &str, cell: &str) -> String {
    match heading {
        "PHASE" | "STATE" | "RESULT" => paint(colour::of_state(cell), cell),
        "SHARE" => marks(cell),
        "WARNINGS" if cell != "-" => paint(colour::NOTABLE, cell),
        _ => cell.into(),
    }
}

/// A queue's bar, or its legend.
pub fn marks(text: &str) -> String {
    let each: Vec<char> = text.chars().collect();
    let runs = each.chunk_by(|one, other| colour::of_mark(*one) == colour::of_mark(*other));
    runs.map(|run| paint(colour::of_mark(run[0]), &String::from_iter(run))).collect()
}

/// A line for each label that has a value.
pub fn labelled<'a>(lines: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let lines: Vec<(String, String)> = lines
        .into_iter()
        .filter_map(|(label, value)| Some((format!("{label}:"), value.filter(|value| !value.is_empty())?)))
        .collect();
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0).min(MAX_WIDTH);
    lines
        .iter()
        .map(|(label, value)| {
            let value = printable(value);
            let value = if label == "Phase:" { paint(colour::of_state(&value), &value) } else { value };
            format!("{} {value}\n", paint(colour::STRONG, &format!("{label:width$}")))
        })
        .collect()
}

/// Users' text must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
