//! What is booked in each queue over a stretch of time, for drawing.

use std::collections::BTreeMap;

use serde::Serialize;

use super::reservations::in_force;
use super::{ReservationRow, Snapshot};
use crate::api::ResourceList;
use crate::model::{Key, bounded, millis, resource_list};
use crate::scheduler::plan::{Booking, DAY, Profile, Span, TimeSlot};
use crate::scheduler::{Millis, Resource, Resources};

/// How many columns a chart has.
const COLUMNS: u64 = 288;

const HOUR: Millis = DAY / 24;
/// The lengths that a chart takes by itself.
const LENGTHS: [Millis; 8] = [HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY, 36 * DAY, 120 * DAY, 480 * DAY];
/// What begins this soon is shown close up, whatever else is booked.
const SOON: Millis = DAY;

#[derive(Debug, Serialize)]
pub struct PlanChart {
    pub queue: String,
    pub partition: String,
    /// The guarantee, or what is booked where that is more, as in a pool that has yet to grow.
    pub whole: ResourceList,
    /// For each column, the most that is booked, in percent of `whole` in the fullest resource.
    pub percents: Vec<u8>,
}

/// A stretch of this length that begins just before now. It moves on in steps, so that a chart holds still.
pub fn from_now(length: Millis, now: Millis) -> Span {
    let step = (length / 24).max(1);
    let start = (now - now % step).saturating_sub(step);
    start..start.saturating_add(length)
}

/// The shortest stretch that shows the next window of each of these.
pub fn covering<'a>(rows: impl Iterator<Item = &'a ReservationRow>, now: Millis) -> Span {
    let last = rows.filter_map(|row| row.end.as_ref()).map(millis).max().unwrap_or(now);
    let fitting = LENGTHS.into_iter().map(|length| from_now(length, now)).find(|span| span.end >= last);
    fitting.unwrap_or_else(|| from_now((last - now).div_ceil(LENGTHS[7] / 2).saturating_mul(LENGTHS[7]), now))
}

/// The stretch that shows those that begin soon or, if none does, all of them.
pub fn close_up<'a>(rows: impl Iterator<Item = &'a ReservationRow> + Clone, now: Millis) -> Span {
    let is_soon = |row: &&ReservationRow| {
        row.start
            .as_ref()
            .zip(row.end.as_ref())
            .is_some_and(|(start, end)| millis(start) < now + SOON && millis(end) > now)
    };
    if rows.clone().any(|row| is_soon(&row)) {
        covering(rows.filter(is_soon), now)
    } else {
        covering(rows, now)
    }
}

impl Snapshot {
    pub fn plans(&self, span: &Span) -> Vec<PlanChart> {
        let mut plans: BTreeMap<(&str, &str), Vec<Booking>> = BTreeMap::new();
        for (record, booking) in
            self.reservations.values().filter_map(|own| own.status.booking.as_ref().zip(in_force(own)))
        {
            plans.entry((&record.queue, &record.partition)).or_default().push(booking);
        }
        let chart = |((queue, partition), bookings): ((&str, &str), Vec<Booking>)| {
            let load = load_of(&bookings, span);
            let mut whole = load.peak(span.clone());
            whole.raise_to(
                &self.usage(queue, partition).map(|usage| bounded(&usage.guaranteed)).unwrap_or_default(),
            );
            PlanChart {
                queue: queue.into(),
                partition: partition.into(),
                percents: percents(&load, &whole, span),
                whole: resource_list(&whole),
            }
        };
        plans.into_iter().map(chart).collect()
    }

    /// One reservation's own part of its plan's chart. Where that chart is hidden, it is drawn against its own peak.
    pub fn part_of(&self, row: &ReservationRow, chart: Option<&PlanChart>, span: &Span) -> Option<Vec<u8>> {
        let booking = in_force(self.reservations.get(&Key::new(&row.namespace, &row.name))?)?;
        let whole = chart.map(|chart| &chart.whole).or(row.peak.as_ref())?;
        Some(percents(&load_of(&[booking], span), &bounded(whole), span))
    }
}

fn load_of(bookings: &[Booking], span: &Span) -> Profile {
    let sum =
        |parts: &[(Span, Resources)]| Profile::sum(parts.iter().map(|(span, amount)| (span.clone(), amount)));
    let part = |slot: &TimeSlot| (slot.span.clone(), slot.amount());
    let mut parts: Vec<(Span, Resources)> = Vec::new();
    for booking in bookings {
        // What comes round in every column is drawn as a block, however many windows that stands for.
        if booking.recurrence.as_ref().is_some_and(|each| each.period <= (span.end - span.start) / COLUMNS) {
            let first = booking.slots_in(span.clone()).next();
            let peak = sum(&Vec::from_iter(booking.slots.iter().map(part))).peak(0..Millis::MAX);
            parts.extend(first.map(|first| (first.span.start..span.end, peak)));
        } else {
            parts.extend(booking.slots_in(span.clone()).map(|slot| part(&slot)));
        }
    }
    sum(&parts)
}

fn percents(load: &Profile, whole: &Resources, span: &Span) -> Vec<u8> {
    let edge = |column: u64| span.start + (span.end - span.start) * column / COLUMNS;
    let percent = |column: u64| {
        let peak = load.peak(edge(column)..edge(column + 1));
        let shares = peak
            .iter()
            .filter(|(resource, _)| *resource != Resource::Pods)
            .map(|(resource, amount)| amount as f64 / whole.get(&resource) as f64);
        (100.0 * shares.fold(0.0, f64::max)).ceil().min(100.0) as u8
    };
    (0..COLUMNS).map(percent).collect()
}
