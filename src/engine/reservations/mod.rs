//! Reservations. A *verdict* is counted in its plan as soon as it is reached, so nothing is booked twice,
//! but acted on only once it is stored, so a restart never moves what anyone has relied on.

mod gate;
mod judging;
mod signals;
mod slots;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::write::Urgency;
use super::{Alarm, Engine};
use crate::api::{self, BookingRecord};
use crate::model::{Key, Kind, Reason, ReasonCode, StoredReservation};
use crate::scheduler::plan::{Booking, Plan};
use crate::scheduler::{Millis, Name, Resources};

/// A queue's path and a partition.
type Venue = (Name, Name);

#[derive(Debug, Default)]
pub struct Reservations {
    pub all: BTreeMap<Key, Reservation>,
    calendars: BTreeMap<Venue, Calendar>,
    /// The applications that name each, whether or not it exists.
    named_by: FxHashMap<Key, BTreeSet<Key>>,
    /// Those whose stored booking is not their verdict's. Its room is nobody else's until that is stored.
    leaving: BTreeSet<Key>,
    /// Those whose verdict waits for that.
    deferred: BTreeSet<Key>,
    /// Those with a slot that is under way, or near enough that its room may have to be cleared.
    near: BTreeSet<Key>,
    /// How long it would take to get room back from any container that runs.
    lead: Millis,
    signals: signals::Signals,
}

#[derive(Debug)]
pub struct Reservation {
    pub stored: StoredReservation,
    pub verdict: Verdict,
    /// The verdict's booking, while its plan counts it.
    counted: Option<(Venue, Booking)>,
    /// The stored booking, unless that has given way.
    pub in_force: Option<(Venue, Booking)>,
    /// The capacity that would let it come back, if it has given way and nothing has been freed since.
    lacks: Option<Resources>,
    showing: slots::Showing,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub generation: Option<i64>,
    pub booking: Option<BookingRecord>,
    /// With a booking that has not given way, it is an edit that was refused.
    pub refusal: Option<Reason>,
    pub earliest_window: Option<api::Window>,
}

#[derive(Debug, Default)]
struct Calendar {
    plan: Plan,
    /// When it was last looked at.
    capacity: Resources,
    /// With this much, every booking fits. `None` until they have been checked.
    need: Option<Resources>,
    /// The counted reservations, by their sequence.
    members: BTreeSet<(u32, Key)>,
    /// Of those that have given way too.
    last_sequence: u32,
    has_freed: bool,
}

impl From<&api::ReservationStatus> for Verdict {
    fn from(status: &api::ReservationStatus) -> Self {
        let refusal = Reason { code: status.reason.as_str().into(), message: status.message.clone() };
        Self {
            generation: status.observed_generation,
            booking: status.booking.clone(),
            refusal: Some(refusal).filter(|refusal| refusal.code != ReasonCode::None),
            earliest_window: status.earliest_window.clone(),
        }
    }
}

fn holding(stored: &StoredReservation, record: Option<&BookingRecord>) -> Option<(Venue, Booking)> {
    record.map(venue).zip(stored.in_force(record))
}

fn venue(record: &BookingRecord) -> Venue {
    (record.queue.as_str().into(), record.partition.as_str().into())
}

impl Reservations {
    /// Gives a reservation a new verdict, and its plan the booking in that.
    fn set_verdict(&mut self, key: &Key, verdict: Verdict) {
        let Some(reservation) = self.all.get_mut(key) else { return };
        let before = std::mem::replace(&mut reservation.verdict, verdict).booking;
        let record = reservation.verdict.booking.as_ref();
        if before.as_ref() != record {
            let counted = std::mem::replace(&mut reservation.counted, holding(&reservation.stored, record));
            if let Some(((venue, booking), record)) = counted.zip(before) {
                let calendar = self.calendars.entry(venue).or_default();
                calendar.plan.remove(&booking);
                calendar.has_freed |= calendar.members.remove(&(record.sequence, key.clone()));
            }
            if let Some(((venue, booking), record)) = reservation.counted.as_ref().zip(record) {
                let calendar = self.calendars.entry(venue.clone()).or_default();
                calendar.plan.add(booking);
                calendar.members.insert((record.sequence, key.clone()));
            }
        }
        if let Some(record) = record {
            let calendar = self.calendars.entry(venue(record)).or_default();
            calendar.last_sequence = calendar.last_sequence.max(record.sequence);
        }
        match reservation.in_force.is_some() && reservation.stored.status.booking.as_ref() != record {
            true => self.leaving.insert(key.clone()),
            false => self.leaving.remove(key),
        };
    }
}

impl Engine {
    pub(super) fn apply_reservation(&mut self, stored: StoredReservation) {
        let (key, shown) = (stored.meta.key.clone(), Verdict::from(&stored.status));
        let in_force = holding(&stored, stored.status.booking.as_ref());
        let (reservation, is_news) = match self.reservations.all.remove(&key) {
            Some(known) => {
                let is_news = shown != Verdict::from(&known.stored.status) && shown != known.verdict;
                (Reservation { stored, in_force, ..known }, is_news)
            }
            None => {
                let (verdict, counted, lacks, showing) = Default::default();
                (Reservation { stored, in_force, verdict, counted, lacks, showing }, true)
            }
        };
        // Another leader's verdict stands, but nothing says that it fits beside this one's.
        if let Some((venue, _)) = reservation.in_force.as_ref().filter(|_| is_news) {
            self.reservations.calendars.entry(venue.clone()).or_default().need = None;
        }
        let verdict = if is_news { shown } else { reservation.verdict.clone() };
        self.reservations.all.insert(key.clone(), reservation);
        self.reservations.set_verdict(&key, verdict);
        self.sweep.is_owed |= is_news;
        self.mark(key.of(Kind::Reservation));
    }

    pub(super) fn remove_reservation(&mut self, key: &Key) {
        self.reservations.set_verdict(key, Verdict::default());
        self.end_showing(key);
        self.reservations.all.remove(key);
        self.reservations.leaving.remove(key);
        self.alarms.cancel(&Alarm::Review(key.of(Kind::Reservation)));
        self.sweep.is_owed = true;
        self.mark(key.of(Kind::Reservation));
        self.mark_applications_of(key);
    }

    pub(super) fn review_reservation(&mut self, key: &Key) {
        self.judge(key);
        self.show_slots(key);
        self.tend_signals(key);
        if let Some(Reservation { stored, verdict, .. }) = self.reservations.all.get(key) {
            let is_stored = *verdict == Verdict::from(&stored.status);
            self.plan_status(
                key.of(Kind::Reservation),
                if is_stored { Urgency::Report } else { Urgency::Record },
            );
        }
        if self.reservations.leaving.is_empty() {
            let deferred = std::mem::take(&mut self.reservations.deferred);
            self.to_review.extend(deferred.iter().map(|key| key.of(Kind::Reservation)));
        }
    }

    /// What nodes and other pods have changed: each plan's capacity, and how early room must be cleared.
    pub(super) fn sweep_reservations(&mut self) {
        for venue in self.reservations.calendars.keys().cloned().collect::<Vec<Venue>>() {
            self.check_calendar(&venue);
        }
        if !self.reservations.near.is_empty() {
            self.reservations.lead = self.longest_notice().saturating_add(self.longest_grace());
        }
        for key in self.reservations.near.clone() {
            self.show_slots(&key);
            self.tend_signals(&key);
        }
    }

    /// Queues or settings have changed, which may be what some were refused for.
    pub(super) fn review_all_reservations(&mut self) {
        self.to_review.extend(self.reservations.all.keys().map(|key| key.of(Kind::Reservation)));
        self.sweep.is_owed = true;
    }

    fn mark_applications_of(&mut self, key: &Key) {
        let applications = self.reservations.named_by.get(key).into_iter().flatten();
        self.to_review.extend(applications.map(|application| application.of(Kind::Application)));
    }
}
