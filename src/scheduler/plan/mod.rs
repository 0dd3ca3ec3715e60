//! The reservation plan of one queue in one partition: what is booked, and whether one more fits.

mod booking;
mod load;
mod packing;
mod profile;
mod recurrence;

use std::collections::BTreeMap;

pub use booking::{Booking, BookingRequest, Order, Stage, TimeSlot};
pub use load::Load;
pub use packing::MAX_SLOTS;
pub use profile::{Profile, Span};
pub use recurrence::{Recurrence, Zone};

use self::packing::{Effort, Packer};
use super::meter::{Meter, Steps};
use crate::scheduler::ids::{Millis, Name};
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::WHOLE;

pub const HOUR: Millis = 3_600_000;
pub const DAY: Millis = 24 * HOUR;

/// Neither a period nor the part of a window that is searched is longer.
pub const YEAR: Millis = 366 * DAY;

/// How far into its window a request is searched, in turn. Most fit soon, and the rest is never looked at.
const HORIZONS: [Millis; 4] = [DAY, 4 * DAY, 32 * DAY, YEAR];

/// How many later starts are tried for a request that exceeds its user's average.
const MAX_DELAYS: u64 = 8;

#[derive(Clone, Debug, Default)]
pub struct ReservationPlan {
    all: Load,
    by_user: BTreeMap<Name, Load>,
    meter: Meter,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    pub capacity: Resources,
    /// The part of the capacity that one user may have at any time, out of [`WHOLE`].
    pub peak: i64,
    /// The part that one user may have on average, over any stretch of `average_over`.
    pub average: i64,
    pub average_over: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BookingRefusal {
    NoRoom,
    Peak,
    Average,
    /// The search was given up.
    TooIntricate,
}

impl ReservationPlan {
    /// The work that answers have taken so far.
    pub fn steps(&self) -> Steps {
        self.meter.read()
    }

    pub fn add(&mut self, booking: &Booking) {
        self.all.adjust(booking, true);
        self.by_user.entry(booking.user.clone()).or_default().adjust(booking, true);
    }

    pub fn remove(&mut self, booking: &Booking) {
        self.all.adjust(booking, false);
        let own = self.by_user.entry(booking.user.clone()).or_default();
        own.adjust(booking, false);
        if own.is_empty() {
            self.by_user.remove(&booking.user);
        }
    }

    /// The booking that the request would get. Nothing is added.
    pub fn offer(
        &self,
        request: &BookingRequest,
        terms: &Terms,
        now: Millis,
    ) -> Result<Booking, BookingRefusal> {
        let (window, effort) = (request.open_window(now), &Effort::new(&self.meter));
        let tonight = request
            .rest_of_present_window(now)
            .and_then(|rest| self.search(request, terms, &rest, now, effort).ok());
        tonight.map_or_else(|| self.search(request, terms, &window, now, effort), Ok)
    }

    /// The earliest window, in real time and no sooner than its own, in which the request would be accepted.
    pub fn earliest_window(&self, request: &BookingRequest, terms: &Terms, now: Millis) -> Option<Span> {
        let start = request.open_window(now).start;
        let reaches = request
            .recurrence
            .as_ref()
            .map_or(vec![YEAR], |recurrence| vec![DAY.min(recurrence.period), 2 * recurrence.period]);
        let effort = &Effort::new(&self.meter);
        let local = reaches
            .into_iter()
            .find_map(|reach| self.search(request, terms, &(start..start + reach), now, effort).ok())?
            .extent();
        let window = request
            .recurrence
            .as_ref()
            .map_or(local.clone(), |Recurrence { zone, .. }| zone.real(local.start)..zone.real(local.end));
        let fits_period =
            request.recurrence.as_ref().is_none_or(|recurrence| local.end - local.start <= recurrence.period);
        (fits_period
            && self.offer(&BookingRequest { window: window.clone(), ..request.clone() }, terms, now).is_ok())
        .then_some(window)
    }

    /// The capacity that the plan would need from `now` on, at the booking's times, if that were added.
    pub fn need_with(&self, booking: &Booking, now: Millis) -> Resources {
        let extent = booking.extent();
        let start = if booking.recurrence.is_some() { extent.start } else { extent.start.max(now) };
        let (mut need, span) = (Resources::default(), start..extent.end);
        if span.is_empty() {
            return need;
        }
        let mut load = self.seen_by(&self.all, booking.recurrence.as_ref(), &span, now);
        booking.slots.iter().for_each(|slot| load.adjust(&slot.span, &slot.amount(), true));
        for slot in &booking.slots {
            let peak = load.peak(slot.span.start.max(start)..slot.span.end);
            need.raise_to(
                &slot.size.iter().map(|(resource, _)| (resource.clone(), peak.get(&resource))).collect(),
            );
        }
        need
    }

    fn search(
        &self,
        request: &BookingRequest,
        terms: &Terms,
        window: &Span,
        now: Millis,
        effort: &Effort,
    ) -> Result<Booking, BookingRefusal> {
        // A request that repeats sees all of time in any window, so a short one would save nothing.
        let horizons = if request.recurrence.is_some() { &[2 * YEAR][..] } else { &HORIZONS };
        let mut ends: Vec<Millis> =
            horizons.iter().map(|horizon| window.end.min(window.start + horizon)).collect();
        ends.dedup();
        let (mut start, mut delays, mut refusal) = (window.start, 0, BookingRefusal::NoRoom);
        for end in ends.into_iter().filter(|end| *end > window.start && !effort.is_spent()) {
            let mut packer = self.packer(request, terms, &(window.start..end), now, effort);
            while let Some(slots) = packer.pack(start..end) {
                let booking =
                    Booking { user: request.user.clone(), recurrence: request.recurrence.clone(), slots };
                if !self.exceeds_average(&booking, terms, now, effort) {
                    return Ok(booking);
                }
                let delay = (terms.average_over.min(YEAR) / 4).next_multiple_of(1000);
                start = booking.extent().start + delay;
                delays += 1;
                refusal = BookingRefusal::Average;
                if delays > MAX_DELAYS {
                    return Err(refusal);
                }
            }
            packer.lift_users_limit();
            if refusal == BookingRefusal::NoRoom && terms.peak < WHOLE && packer.pack(start..end).is_some() {
                refusal = BookingRefusal::Peak;
            }
        }
        Err(if effort.is_spent() { BookingRefusal::TooIntricate } else { refusal })
    }

    fn packer<'a>(
        &self,
        request: &'a BookingRequest,
        terms: &Terms,
        span: &Span,
        now: Millis,
        effort: &'a Effort,
    ) -> Packer<'a> {
        let seen = |load: &Load| effort.made(self.seen_by(load, request.recurrence.as_ref(), span, now));
        let own = (terms.peak < WHOLE).then(|| {
            (
                self.by_user.get(&request.user).map(seen).unwrap_or_default(),
                terms.capacity.scaled(terms.peak, WHOLE),
            )
        });
        Packer::new(
            request,
            [(seen(&self.all), terms.capacity.clone())].into_iter().chain(own).collect(),
            effort,
        )
    }

    fn seen_by(&self, load: &Load, recurrence: Option<&Recurrence>, span: &Span, now: Millis) -> Profile {
        let seen =
            recurrence.map_or_else(|| load.during(span), |recurrence| load.worst(recurrence, span, now));
        self.meter.spend(100 + 8 * seen.len() + recurrence.map_or(0, |_| 2 * load.len()));
        seen
    }

    fn exceeds_average(&self, booking: &Booking, terms: &Terms, now: Millis, effort: &Effort) -> bool {
        let Some(first) = booking.next_slot(now).filter(|_| terms.average < WHOLE) else { return false };
        let mut own = self.by_user.get(&booking.user).cloned().unwrap_or_default();
        own.adjust(booking, true);
        let last =
            if booking.recurrence.is_some() { own.horizon(first.span.start) } else { booking.extent().end };
        let length = terms.average_over.min(YEAR);
        let load = effort.made(own.during(&(first.span.start.saturating_sub(length)..last + length)));
        let limit = terms.capacity.scaled(terms.average, WHOLE);
        let mut booked = Resources::default();
        booking.slots.iter().for_each(|slot| booked.raise_to(&slot.size));
        booked.iter().any(|(resource, _)| load.average_exceeds(limit.get(&resource), &resource, length))
    }
}

impl BookingRequest {
    /// If it repeats and one of its windows is under way, the same part of the first as is left of that one.
    fn rest_of_present_window(&self, now: Millis) -> Option<Span> {
        let (Recurrence { period, zone }, first) = (self.recurrence.as_ref()?, self.open_window(now));
        let passed = zone.local(now - now % 1000).checked_sub(first.start)? % period;
        Some(first.start + passed..first.end).filter(|rest| passed > 0 && !rest.is_empty())
    }

    /// What is left of its window or, if it repeats, the whole of it in local time.
    pub fn open_window(&self, now: Millis) -> Span {
        match &self.recurrence {
            Some(Recurrence { zone, .. }) => zone.local(self.window.start)..zone.local(self.window.end),
            None => self.window.start.max(now - now % 1000)..self.window.end,
        }
    }
}
