//! The table of reservations that `plan` and `simulate` both print.

use super::table::Table;
use crate::report::{ReservationRow, amounts};

/// With a blank line before it; nothing if there are none.
pub fn outcomes(rows: &[ReservationRow]) -> String {
    let mut table = Table::new("RESERVATION QUEUE PHASE START END PEAK REASON");
    for row in rows {
        let why = (!row.reason.is_empty()).then(|| format!("{}: {}", row.reason, row.message));
        let names = [format!("{}/{}", row.namespace, row.name), row.queue.clone()];
        table.row(names.into_iter().chain(standing(row)).chain([why.unwrap_or_default()]));
    }
    if table.is_empty() { String::new() } else { format!("\n{}", table.text()) }
}

/// The columns PHASE, START, END and PEAK.
pub fn standing(row: &ReservationRow) -> [String; 4] {
    let [start, end] = [&row.start, &row.end].map(|time| time.as_ref().map(|time| time.0.to_string()));
    let phase = row.phase.map(|phase| format!("{phase:?}"));
    [phase, start, end, row.peak.as_ref().map(amounts)].map(Option::unwrap_or_default)
}
