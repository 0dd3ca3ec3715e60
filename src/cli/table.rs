//! Columns, as kubectl prints them.

use crate::report::Located;

/// A longer cell pushes the rest of its own row to the right, and no other.
const MAX_WIDTH: usize = 200;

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

    /// Cells past the heading's last are left out, and an empty one shows as a dash.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let cell = |text: String| if text.is_empty() { "-".into() } else { printable(&text) };
        self.0.push(cells.into_iter().take(self.0[0].len()).map(cell).collect());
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
        let line = |row: &Vec<String>| {
            let cells: Vec<String> =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            format!("{}\n", cells.join("  ").trim_end())
        };
        self.0.iter().map(line).collect()
    }
}

/// A line for each label that has a value.
pub fn labelled<'a>(lines: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let lines: Vec<(String, String)> = lines
        .into_iter()
        .filter_map(|(label, value)| Some((format!("{label}:"), value.filter(|value| !value.is_empty())?)))
        .collect();
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0).min(MAX_WIDTH);
    lines.iter().map(|(label, value)| format!("{label:width$} {}\n", printable(value))).collect()
}

/// Users' text must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
