//! Reservations. A *verdict* is counted in its plan as soon as it is reached, so nothing is booked twice,
//! but acted on only once it is stored, so a restart never moves what anyone has relied on.

mod gate;
mod recheck;
mod signals;
mod slots;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::api::{self, BookingRecord};
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::outbox::Urgency;
use crate::engine::worklist::{Alarm, Pass};
use crate::model::{Key, Kind, Reason, ReasonCode, StoredReservation};
use crate::scheduler::plan::{Booking, ReservationPlan};
use crate::scheduler::{Millis, Name, Resources};

/// Names one plan: a queue's path and a partition.
type PlanKey = (Name, Name);

#[derive(Debug, Default)]
pub struct Reservations {
    all: BTreeMap<Key, Reservation>,
    calendars: BTreeMap<PlanKey, Calendar>,
    /// The applications that name each reservation, whether or not it exists.
    named_by: FxHashMap<Key, BTreeSet<Key>>,
    /// The reservations whose stored booking is not their verdict's. That booking's room is nobody else's until that is stored.
    leaving: BTreeSet<Key>,
    /// The reservations whose verdict waits until none is `leaving`.
    deferred: BTreeSet<Key>,
    /// The reservations with a slot that is under way, or near enough that its room may have to be cleared.
    near: BTreeSet<Key>,
    /// How long it would take to get room back from any container that runs.
    lead: Millis,
    /// Until when the scheduler's list of upcoming slots is right.
    upcoming_until: Millis,
    signals: signals::Signals,
}

#[derive(Debug)]
pub struct Reservation {
    pub stored: StoredReservation,
    pub verdict: Verdict,
    /// The verdict's booking, while its plan counts it.
    counted: Option<(PlanKey, Booking)>,
    /// The stored booking, unless that has given way.
    in_force: Option<(PlanKey, Booking)>,
    /// The capacity that would let it come back, if it has given way and nothing has been freed since.
    lacks: Option<Resources>,
    slot_state: slots::SlotState,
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
    plan: ReservationPlan,
    /// What could be booked when the calendar was last checked.
    capacity: Resources,
    /// A capacity with which every booking fits that has been checked. `None` until that has begun.
    need: Option<Resources>,
    recheck: Option<recheck::Recheck>,
    /// The counted reservations, by their sequence.
    members: BTreeSet<(u32, Key)>,
    /// The highest sequence so far, counting the reservations that have given way.
    last_sequence: u32,
    /// Whether a booking has been removed since the calendar was last checked.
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

fn holding(stored: &StoredReservation, record: Option<&BookingRecord>) -> Option<(PlanKey, Booking)> {
    record.map(plan_key).zip(stored.in_force(record))
}

fn plan_key(record: &BookingRecord) -> PlanKey {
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
            if let Some(((plan_key, booking), record)) = counted.zip(before) {
                let calendar = self.calendars.entry(plan_key).or_default();
                calendar.plan.remove(&booking);
                calendar
                    .recheck
                    .iter_mut()
                    .for_each(|recheck| recheck.remove(&(record.sequence, key.clone()), &booking));
                calendar.has_freed |= calendar.members.remove(&(record.sequence, key.clone()));
            }
            if let Some(((plan_key, booking), record)) = reservation.counted.as_ref().zip(record) {
                let calendar = self.calendars.entry(plan_key.clone()).or_default();
                calendar.plan.add(booking);
                calendar.recheck.iter_mut().for_each(recheck::Recheck::restart);
                calendar.members.insert((record.sequence, key.clone()));
            }
        }
        if let Some(record) = record {
            let calendar = self.calendars.entry(plan_key(record)).or_default();
            calendar.last_sequence = calendar.last_sequence.max(record.sequence);
        }
        match reservation.in_force.is_some() && reservation.stored.status.booking.as_ref() != record {
            true => self.leaving.insert(key.clone()),
            false => self.leaving.remove(key),
        };
    }

    pub fn get(&self, key: &Key) -> Option<&Reservation> {
        self.all.get(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.all.keys()
    }

    pub fn apply(&mut self, stored: StoredReservation, cx: &mut Context) {
        let (key, shown) = (stored.meta.key.clone(), Verdict::from(&stored.status));
        let in_force = holding(&stored, stored.status.booking.as_ref());
        let (reservation, is_news) = match self.all.remove(&key) {
            Some(known) => {
                let is_news = shown != Verdict::from(&known.stored.status) && shown != known.verdict;
                (Reservation { stored, in_force, ..known }, is_news)
            }
            None => {
                let (verdict, counted, lacks, slot_state) = Default::default();
                (Reservation { stored, in_force, verdict, counted, lacks, slot_state }, true)
            }
        };
        // Another leader's verdict stands, but nothing says that it fits beside this one's.
        if let Some((plan_key, _)) = reservation.in_force.as_ref().filter(|_| is_news) {
            self.calendars.entry(plan_key.clone()).or_default().need = None;
        }
        let verdict = if is_news { shown } else { reservation.verdict.clone() };
        self.all.insert(key.clone(), reservation);
        self.set_verdict(&key, verdict);
        if is_news {
            cx.worklist.request(Pass::Sweep);
        }
        cx.worklist.mark(key.of(Kind::Reservation));
    }

    pub fn remove(&mut self, key: &Key, cx: &mut Context) {
        self.set_verdict(key, Verdict::default());
        self.withdraw_slots(key, cx);
        self.all.remove(key);
        self.upcoming_until = 0;
        self.leaving.remove(key);
        cx.worklist.cancel_alarm(&Alarm::Review(key.of(Kind::Reservation)));
        cx.worklist.request(Pass::Sweep);
        cx.worklist.mark(key.of(Kind::Reservation));
        self.mark_applications_of(key, cx);
    }

    pub fn review(&mut self, key: &Key, cache: &Cache, cx: &mut Context) {
        self.upcoming_until = 0;
        self.decide(key, cache, cx);
        self.show_slots(key, cache, cx);
        self.review_signals(key, cache, cx);
        if let Some(Reservation { stored, verdict, .. }) = self.all.get(key) {
            let is_stored = *verdict == Verdict::from(&stored.status);
            cx.plan_status(
                key.of(Kind::Reservation),
                if is_stored { Urgency::Report } else { Urgency::Record },
            );
        }
        if self.leaving.is_empty() {
            let deferred = std::mem::take(&mut self.deferred);
            cx.worklist.mark_all(Kind::Reservation, &deferred);
        }
    }

    /// Brings up to date what nodes and other pods change: each plan's capacity, and how early room must be cleared.
    pub fn sweep(&mut self, cache: &Cache, cx: &mut Context) {
        for plan_key in self.calendars.keys().cloned().collect::<Vec<PlanKey>>() {
            self.check_calendar(&plan_key, cache, cx);
        }
        self.show_upcoming_slots(cx);
        if !self.near.is_empty() {
            self.lead = Self::longest_notice(cache).saturating_add(Self::longest_grace(cache));
        }
        for key in self.near.clone() {
            self.show_slots(&key, cache, cx);
            self.review_signals(&key, cache, cx);
        }
    }

    fn mark_applications_of(&self, key: &Key, cx: &mut Context) {
        let applications = self.named_by.get(key).into_iter().flatten();
        cx.worklist.mark_all(Kind::Application, applications);
    }
}
