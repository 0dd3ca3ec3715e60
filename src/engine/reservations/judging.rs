//! Admits reservations to their plan, and has the newest give way when it no longer holds them all.

use super::{Reservation, Venue, Verdict, venue};
use crate::api::{BookingRecord, Duration, Window};
use crate::engine::Engine;
use crate::engine::admission::Applicant;
use crate::model::{Key, Kind, Reason, ReasonCode, StoredReservation, amount, plan_terms, time};
use crate::scheduler::plan::{BookingRefusal, BookingRequest, MAX_SLOTS, Order, Plan, Stage, Terms};
use crate::scheduler::{Millis, Name, Resources};

/// Whoever is told one of these makes other plans, so only an edit has it judged again.
const FINAL: [ReasonCode; 5] = [
    ReasonCode::Invalid,
    ReasonCode::TooIntricate,
    ReasonCode::NoRoom,
    ReasonCode::PeakLimit,
    ReasonCode::AverageLimit,
];

impl Engine {
    pub(super) fn judge(&mut self, key: &Key) {
        let Some(Reservation { stored, verdict, .. }) = self.reservations.all.get(key) else { return };
        let is_edited = verdict.generation != Some(stored.meta.generation);
        if !is_edited && verdict.refusal.as_ref().is_none_or(|refusal| FINAL.contains(&refusal.code)) {
            return;
        }
        if !self.reservations.leaving.is_empty() {
            self.reservations.deferred.insert(key.clone());
            return;
        }
        match verdict.booking.clone().filter(|record| record.gave_way && !is_edited) {
            Some(record) => self.take_up_again(key, record),
            None => self.admit_reservation(key),
        }
    }

    fn admit_reservation(&mut self, key: &Key) {
        let stored = &self.reservations.all[key].stored;
        let request = stored.request(&self.settings.scheduler.minimum, self.now);
        let (request, venue) = match request.and_then(|request| Ok((request, self.venue_for(stored)?))) {
            Ok(found) => found,
            Err(refusal) => return self.refuse_reservation(key, refusal, None),
        };
        if self.must_wait_for(key, &venue) {
            return;
        }
        let Some(calendar) = self.reservations.calendars.get(&venue) else { return };
        let limit = self.queues.get(&venue.0).and_then(|queue| queue.stored.spec.reservation_limit.as_ref());
        let terms = plan_terms(limit, calendar.capacity.clone());
        if let Err(refusal) = self.check_stages(&request, &venue, &terms.capacity) {
            return self.refuse_reservation(key, refusal, None);
        }
        let (Some(calendar), Some(reservation)) =
            (self.reservations.calendars.get_mut(&venue), self.reservations.all.get(key))
        else {
            return;
        };
        let own = reservation.counted.as_ref().filter(|(own, _)| *own == venue).map(|(_, booking)| booking);
        own.iter().for_each(|booking| calendar.plan.remove(booking));
        let outcome = match calendar.plan.offer(&request, &terms, self.now) {
            Ok(booking) => Ok((calendar.plan.need_with(&booking, self.now), booking)),
            Err(refusal) => Err(explained(refusal, &calendar.plan, &request, &terms, &venue, self.now)),
        };
        own.iter().for_each(|booking| calendar.plan.add(booking));
        match outcome {
            Ok((need, booking)) => {
                let sequence = calendar.last_sequence.saturating_add(1);
                let record = reservation.stored.record(&request, &booking, &venue.0, &venue.1);
                self.accept_reservation(key, BookingRecord { sequence, ..record }, &need);
            }
            Err((refusal, earliest)) => self.refuse_reservation(key, refusal, earliest),
        }
    }

    /// Brings the calendar up to date, and says whether that has made some booking give way.
    fn must_wait_for(&mut self, key: &Key, venue: &Venue) -> bool {
        self.check_calendar(venue);
        !self.reservations.leaving.is_empty() && {
            self.reservations.deferred.insert(key.clone());
            true
        }
    }

    fn venue_for(&self, stored: &StoredReservation) -> Result<Venue, Reason> {
        let (tree, spec) = (self.scheduler.queues(), &stored.spec);
        let queue = tree.resolve(&spec.queue).map_err(|why| Reason::no_leaf(&spec.queue, why))?;
        if !self.is_reservable(&queue) {
            return Err(Reason::new(
                ReasonCode::NotReservable,
                format!("Queue {queue} does not have spec.reservable."),
            ));
        }
        self.check_entry(
            &queue,
            Applicant {
                namespace: &stored.meta.key.namespace,
                user: stored.user(),
                groups: spec.groups.as_deref(),
            },
        )?;
        let default = tree.spec(&queue).map(|leaf| leaf.default_partition.clone());
        let partition = spec.partition.as_deref().map(Name::from).or(default).unwrap_or_default();
        match tree.barred_at(&queue, &partition) {
            Some(barred) => Err(Reason::barred(&barred, &partition)),
            None => Ok((queue, partition)),
        }
    }

    fn is_reservable(&self, queue: &str) -> bool {
        self.queues.get(queue).is_some_and(|queue| queue.stored.spec.reservable)
            && self.scheduler.queues().resolve(queue).is_ok()
    }

    /// What would refuse it even with nothing else booked.
    fn check_stages(
        &self,
        request: &BookingRequest,
        (queue, partition): &Venue,
        capacity: &Resources,
    ) -> Result<(), Reason> {
        let check = |(at, Stage { size, gang, .. }): (usize, &Stage)| {
            if let Some((resource, limit)) =
                self.settings.largest_container.passed_by(&Resources::default(), size)
            {
                return Err(Reason::outside_range(resource, size.get(resource), *limit));
            }
            if let Some((resource, need)) =
                size.times(*gang).iter().find(|(resource, need)| *need > capacity.get(resource))
            {
                let (need, has) = (amount(&resource, need), amount(&resource, capacity.get(&resource)));
                let message = format!(
                    "A gang of spec.stages[{at}] needs {need}, and {queue} is guaranteed {has} in partition {partition}."
                );
                return Err(Reason::new(ReasonCode::OverGuarantee, message));
            }
            let message =
                || format!("No node in partition {partition} is as large as spec.stages[{at}].resources.");
            self.scheduler
                .could_fit_a_node(size, partition)
                .then_some(())
                .ok_or_else(|| Reason::new(ReasonCode::NoNodeFits, message()))
        };
        let mut checks = request.stages.iter().enumerate().map(check);
        match request.order {
            Order::Any => checks.reduce(|first, next| next.or(first)).unwrap_or(Ok(())),
            _ => checks.try_for_each(|check| check),
        }
    }

    fn accept_reservation(&mut self, key: &Key, record: BookingRecord, need: &Resources) {
        let calendar = self.reservations.calendars.entry(venue(&record)).or_default();
        calendar.need.iter_mut().for_each(|most| most.raise_to(need));

        let (generation, booking) =
            (Some(record.generation), Some(BookingRecord { gave_way: false, ..record }));
        self.reservations.set_verdict(key, Verdict { generation, booking, ..Verdict::default() });
        self.sweep.is_owed = true;
    }

    fn refuse_reservation(&mut self, key: &Key, mut refusal: Reason, earliest_window: Option<Window>) {
        let Reservation { stored, verdict, .. } = &self.reservations.all[key];
        let booking = verdict.booking.clone().filter(|record| !record.gave_way);
        if booking.is_some() {
            refusal.message =
                format!("The edit is refused, and the earlier booking stands. {}", refusal.message);
        }
        let generation = Some(stored.meta.generation);
        self.reservations
            .set_verdict(key, Verdict { generation, booking, refusal: Some(refusal), earliest_window });
    }

    fn take_up_again(&mut self, key: &Key, record: BookingRecord) {
        let venue = venue(&record);
        if self.must_wait_for(key, &venue) {
            return;
        }
        let (Some(calendar), Some(reservation)) =
            (self.reservations.calendars.get(&venue), self.reservations.all.get_mut(key))
        else {
            return;
        };
        let may_fit = reservation.lacks.as_ref().is_none_or(|need| need.fits_in(&calendar.capacity));
        let Some(booking) = reservation
            .stored
            .booking(&record)
            .filter(|booking| may_fit && booking.next_slot(self.now).is_some())
        else {
            return;
        };
        let need = calendar.plan.need_with(&booking, self.now);
        reservation.lacks = (!need.fits_in(&calendar.capacity)).then(|| need.clone());
        if reservation.lacks.is_none() {
            self.accept_reservation(key, record, &need);
        }
    }

    pub(super) fn check_calendar(&mut self, venue: &Venue) {
        let capacity = if self.is_reservable(&venue.0) {
            self.scheduler.bookable(&venue.0, &venue.1)
        } else {
            Resources::default()
        };
        let calendar = self.reservations.calendars.entry(venue.clone()).or_default();
        let has_changed = std::mem::replace(&mut calendar.capacity, capacity) != calendar.capacity;
        let has_freed = std::mem::take(&mut calendar.has_freed);
        if calendar.need.as_ref().is_none_or(|need| !need.fits_in(&calendar.capacity)) {
            self.rebuild_calendar(venue);
        }
        for (key, reservation) in self.reservations.all.iter_mut().take_while(|_| has_changed || has_freed) {
            if reservation.verdict.refusal.as_ref().is_some_and(|refusal| !FINAL.contains(&refusal.code)) {
                reservation.lacks.take_if(|_| has_freed);
                self.to_review.insert(key.of(Kind::Reservation));
            }
        }
    }

    /// Oldest first, each stays if it fits beside those that have stayed. That is the test by which it was
    /// admitted, so none gives way unless the capacity has shrunk.
    fn rebuild_calendar(&mut self, venue: &Venue) {
        let Some(calendar) = self.reservations.calendars.get_mut(venue) else { return };
        let (mut kept, mut most, mut displaced) = (Plan::default(), Resources::default(), Vec::new());
        for (_, key) in &calendar.members {
            let Some((_, booking)) = &self.reservations.all[key].counted else { continue };
            let need = kept.need_with(booking, self.now);
            match need.iter().find(|(resource, need)| *need > calendar.capacity.get(resource)) {
                Some((resource, _)) => displaced.push((
                    key.clone(),
                    amount(&resource, calendar.capacity.get(&resource)),
                    need.clone(),
                )),
                None => {
                    kept.add(booking);
                    most.raise_to(&need);
                }
            }
        }
        calendar.need = Some(most);
        for (key, capacity, need) in displaced {
            let (queue, partition) = venue;
            let cause = match self.is_reservable(queue) {
                true => format!(
                    "The guarantee of {queue} in partition {partition} has shrunk to {capacity}, too little for this booking and the older ones."
                ),
                false => format!("{queue} is no longer a reservable leaf."),
            };
            let Some(reservation) = self.reservations.all.get_mut(&key) else { continue };
            reservation.lacks = Some(need);
            let booking =
                reservation.verdict.booking.clone().map(|record| BookingRecord { gave_way: true, ..record });
            let refusal = Some(Reason::new(
                ReasonCode::GaveWay,
                format!("{cause} It gets its slots back if they come to fit again."),
            ));
            let verdict = Verdict {
                generation: reservation.verdict.generation,
                booking,
                refusal,
                earliest_window: None,
            };
            self.reservations.set_verdict(&key, verdict);
            self.mark(key.of(Kind::Reservation));
        }
    }
}

fn explained(
    refusal: BookingRefusal,
    plan: &Plan,
    request: &BookingRequest,
    terms: &Terms,
    (queue, partition): &Venue,
    now: Millis,
) -> (Reason, Option<Window>) {
    let user = &request.user;
    let (word, cause) = match refusal {
        BookingRefusal::NoRoom => (
            ReasonCode::NoRoom,
            format!(
                "From spec.arrival to spec.deadline there is too little room or time for spec.stages, in what is not yet booked of the guarantee of {queue} in partition {partition}."
            ),
        ),
        BookingRefusal::TooIntricate => {
            return (
                Reason::new(
                    ReasonCode::TooIntricate,
                    "The search for slots was given up. Use fewer spec.stages, another spec.order or a shorter window.",
                ),
                None,
            );
        }
        BookingRefusal::Peak => (
            ReasonCode::PeakLimit,
            format!("It would take {user} past the reservationLimit.peakPercent of {queue}."),
        ),
        BookingRefusal::Average => (
            ReasonCode::AverageLimit,
            format!(
                "It would take {user} past the reservationLimit.averagePercent of {queue}, over {}.",
                Duration { millis: terms.average_over }
            ),
        ),
    };
    let window = plan
        .earliest_window(request, terms, now)
        .map(|span| Window { arrival: time(span.start), deadline: time(span.end) });
    let hint = match &window {
        Some(Window { arrival, deadline }) => {
            format!("The earliest window that would work is {} to {}.", arrival.0, deadline.0)
        }
        None => format!("No later window was found either. A reservation may have {MAX_SLOTS} slots."),
    };
    (Reason::new(word, format!("{cause} {hint}")), window)
}
