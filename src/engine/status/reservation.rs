//! A Reservation's status: its verdict, and where it stands at this time.

use super::{StatusInputs, StatusUpdate};
use crate::api::{ReservationPhase, ReservationSlot, ReservationStatus};
use crate::engine::context::Context;
use crate::engine::outbox::Event;
use crate::model::{Conditions, Key, Reason, ReasonCode, resource_list, time};
use crate::scheduler::plan::TimeSlot;

const NO_PREEMPTION: &str = "Preemption is off, so room that is in use comes free only as containers end.";

pub(super) fn update<'a>(key: &Key, inputs: StatusInputs<'a>, cx: &Context) -> Option<StatusUpdate<'a>> {
    let reservation = inputs.reservations.get(key)?;
    let (stored, verdict) = (&reservation.stored, &reservation.verdict);
    let booking = stored.in_force(verdict.booking.as_ref());
    let phase = match booking.as_ref().map(|booking| booking.next_slot(cx.now)) {
        None => ReservationPhase::Refused,
        Some(None) => ReservationPhase::Expired,
        Some(Some(slot)) if slot.span.start <= cx.now => ReservationPhase::Active,
        Some(Some(_)) => ReservationPhase::Accepted,
    };
    let slots = booking
        .as_ref()
        .map(|booking| booking.windows_from(cx.now).next().unwrap_or_else(|| booking.slots.clone()));
    let (is_booked, refusal) = (booking.is_some(), verdict.refusal.clone().unwrap_or_default());
    let booked = Reason::new(
        ReasonCode::Booked,
        if inputs.cache.cluster.settings().preemption.enabled { "" } else { NO_PREEMPTION },
    );
    let mut conditions = Conditions::after(&stored.status.conditions, verdict.generation?, cx.now);
    conditions.add("Accepted", is_booked, if is_booked { &booked } else { &refusal });
    if is_booked && verdict.refusal.is_some() {
        conditions.add("EditRefused", true, &refusal);
    }
    let status = ReservationStatus {
        observed_generation: verdict.generation,
        conditions: conditions.list,
        phase: Some(phase),
        reason: refusal.code.to_string(),
        message: if verdict.refusal.is_some() { refusal.message } else { booked.message },
        earliest_window: verdict.earliest_window.clone(),
        slots: slots.iter().flatten().map(shown).collect(),
        booking: verdict.booking.clone(),
        ..ReservationStatus::default()
    };
    StatusUpdate::between(&stored.meta, &stored.status, &status, || events(&stored.status, &status))
}

fn shown(slot: &TimeSlot) -> ReservationSlot {
    let mut resources = resource_list(&slot.amount());
    resources.retain(|name, amount| name != "pods" && amount.approximate() > 0.0);
    ReservationSlot {
        start: time(slot.span.start),
        end: time(slot.span.end),
        stage: slot.stage as u32,
        count: slot.count,
        resources,
    }
}

fn events(before: &ReservationStatus, after: &ReservationStatus) -> Vec<Event> {
    let first = after.slots.first().filter(|_| before.booking != after.booking);
    let booked =
        first.map(|slot| Event::normal("Booked", format!("Its first slot starts at {}.", slot.start.0)));
    booked.into_iter().chain(Event::of_wait(&before.reason, &after.reason, &after.message)).collect()
}
