//! Reservations, and the plan that they make in each queue.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Fleet, Located, Snapshot};
use crate::api::{Duration, ReservationPhase, ResourceList, Time};
use crate::model::{Key, StoredReservation, bounded, millis, resource_list, time};
use crate::scheduler::plan::{Booking, DAY, Load, Profile, Span};
use crate::scheduler::{Millis, Name, Resource, Resources};

/// How many columns a timeline has.
const COLUMNS: u64 = 288;

/// A timeline is the first of these that reaches every reservation's next window, or else the last.
const REACHES: [Millis; 5] = [DAY / 24, DAY / 4, DAY, 4 * DAY, 16 * DAY];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReservationRow {
    pub namespace: Name,
    pub name: Name,
    pub queue: String,
    pub partition: Option<String>,
    pub user: String,
    pub phase: Option<ReservationPhase>,
    /// Of its present or next window: the first slot's start, the last one's end, and the most that it holds.
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub peak: Option<ResourceList>,
    pub repeat_every: Option<Duration>,
    pub reason: String,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    pub from: Time,
    pub to: Time,
    pub plans: Vec<Located<PlanChart>>,
}

#[derive(Debug, Serialize)]
pub struct PlanChart {
    pub queue: String,
    pub partition: String,
    /// The guarantee, or what is booked where that is more, as in a pool that has yet to grow.
    pub whole: ResourceList,
    /// For each column, the most that is booked, in percent of `whole` in the fullest resource.
    pub percents: Vec<u8>,
}

impl Snapshot {
    pub fn reservations(&self) -> Vec<ReservationRow> {
        let mut rows: Vec<ReservationRow> = self.reservations.values().map(row).collect();
        rows.sort_by_cached_key(ReservationRow::order);
        rows
    }

    fn charts(&self, span: &Span) -> Vec<PlanChart> {
        let mut loads: BTreeMap<(&str, &str), Load> = BTreeMap::new();
        for (record, booking) in
            self.reservations.values().filter_map(|own| own.status.booking.as_ref().zip(in_force(own)))
        {
            loads.entry((&record.queue, &record.partition)).or_default().adjust(&booking, true);
        }
        let chart = |((queue, partition), load): ((&str, &str), Load)| {
            let load = load.during(span);
            let mut whole = load.peak(span.clone());
            whole.raise_to(
                &self.usage(queue, partition).map(|usage| bounded(&usage.guaranteed)).unwrap_or_default(),
            );
            PlanChart {
                queue: queue.into(),
                partition: partition.into(),
                percents: percents(&load, &whole, span.clone()),
                whole: resource_list(&whole),
            }
        };
        loads.into_iter().map(chart).collect()
    }

    pub fn has_slot_in(&self, key: &Key, span: Span) -> bool {
        self.reservations
            .get(key)
            .and_then(in_force)
            .is_some_and(|booking| booking.slots_in(span).next().is_some())
    }
}

impl Fleet {
    pub fn timeline(&self, now: Millis) -> Timeline {
        let reservations = self.clusters().flat_map(|(_, snapshot)| snapshot.reservations.values());
        let last =
            reservations.flat_map(|own| &own.status.slots).map(|slot| millis(&slot.end)).max().unwrap_or(0);
        let reach = REACHES.into_iter().find(|reach| now + reach >= last + reach / 12).unwrap_or(REACHES[4]);
        // It moves on in steps, since the page is drawn again for any change.
        let from = now - now % (reach / 12);
        Timeline {
            from: time(from),
            to: time(from + reach),
            plans: self.rows(|own| own.charts(&(from..from + reach))),
        }
    }

    /// One reservation's own part of its plan's chart.
    pub fn part_of(
        &self,
        timeline: &Timeline,
        Located { cluster, row }: &Located<ReservationRow>,
    ) -> Option<Vec<u8>> {
        let mut charts = timeline.plans.iter().filter(|each| each.cluster == *cluster).map(|each| &each.row);
        let chart = charts
            .find(|chart| chart.queue == row.queue && Some(&chart.partition) == row.partition.as_ref())?;
        let stored =
            self.snapshot_of(cluster.as_deref()).reservations.get(&Key::new(&row.namespace, &row.name))?;
        let (mut load, span) = (Load::default(), millis(&timeline.from)..millis(&timeline.to));
        load.adjust(&in_force(stored)?, true);
        Some(percents(&load.during(&span), &bounded(&chart.whole), span))
    }
}

impl ReservationRow {
    /// By queue, then time. Those without a slot come last.
    pub(super) fn order(&self) -> (String, Millis) {
        (self.queue.clone(), self.start.as_ref().map_or(Millis::MAX, millis))
    }
}

fn in_force(reservation: &StoredReservation) -> Option<Booking> {
    reservation.in_force(reservation.status.booking.as_ref())
}

fn percents(load: &Profile, whole: &Resources, span: Span) -> Vec<u8> {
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

pub(super) fn row(reservation: &StoredReservation) -> ReservationRow {
    let StoredReservation { meta, spec, status, .. } = reservation;
    let slots: Vec<(Span, Resources)> = status
        .slots
        .iter()
        .map(|slot| (millis(&slot.start)..millis(&slot.end), bounded(&slot.resources)))
        .collect();
    let peak = Profile::sum(slots.iter().map(|(span, amount)| (span.clone(), amount))).peak(0..Millis::MAX);
    let record = status.booking.as_ref();
    ReservationRow {
        namespace: meta.key.namespace.clone(),
        name: meta.key.name.clone(),
        queue: record.map_or(&spec.queue, |record| &record.queue).clone(),
        partition: record.map(|record| record.partition.clone()).or(spec.partition.clone()),
        user: reservation.user().into(),
        phase: status.phase,
        start: slots.iter().map(|(span, _)| span.start).min().map(time),
        end: slots.iter().map(|(span, _)| span.end).max().map(time),
        peak: (!slots.is_empty()).then(|| resource_list(&peak)),
        repeat_every: record.map_or(spec.repeat_every, |record| record.repeat_every),
        reason: status.reason.clone(),
        message: status.message.clone(),
    }
}
