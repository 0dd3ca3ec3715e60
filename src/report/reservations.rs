//! Reservations in a list.

use serde::Serialize;

use super::Snapshot;
use crate::api::{Duration, ReservationPhase, ResourceList, Time};
use crate::model::{Key, StoredReservation, bounded, millis, resource_list, time};
use crate::scheduler::plan::{Booking, Profile, Span};
use crate::scheduler::{Millis, Name, Resources};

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

impl Snapshot {
    pub fn reservations(&self) -> Vec<ReservationRow> {
        let mut rows: Vec<ReservationRow> = self.reservations.values().map(row).collect();
        rows.sort_by_cached_key(ReservationRow::order);
        rows
    }

    pub fn has_slot_in(&self, key: &Key, span: Span) -> bool {
        self.reservations
            .get(key)
            .and_then(in_force)
            .is_some_and(|booking| booking.slots_in(span).next().is_some())
    }
}

impl ReservationRow {
    /// By queue, then time. Those without a slot come last.
    pub(super) fn order(&self) -> (String, Millis) {
        (self.queue.clone(), self.start.as_ref().map_or(Millis::MAX, millis))
    }
}

pub(super) fn in_force(reservation: &StoredReservation) -> Option<Booking> {
    reservation.in_force(reservation.status.booking.as_ref())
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
