//! Checks all of a calendar's bookings again, when a leader starts or its capacity has shrunk.
//!
//! Oldest first, each stays if it fits beside those that have stayed. That is the test by which it was admitted, so none gives
//! way unless the capacity has shrunk. Thousands can take seconds, so it goes in slices, and new requests wait for its end.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::{PlanKey, Reservations, Verdict};
use crate::api::BookingRecord;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::worklist::Alarm;
use crate::model::{Key, Kind, Reason, ReasonCode, amount};
use crate::scheduler::plan::{Booking, ReservationPlan};
use crate::scheduler::{Millis, Resources};

/// The pause between two slices, in which other work has the engine to itself.
const PAUSE: Millis = 10;

#[derive(Debug, Default)]
pub(super) struct Recheck {
    /// The bookings that have stayed.
    kept: ReservationPlan,
    /// The last member that has been checked.
    last: Option<(u32, Key)>,
    /// The reservations whose verdicts wait for the end.
    deferred: BTreeSet<Key>,
}

impl Recheck {
    pub fn defer(&mut self, key: &Key) {
        self.deferred.insert(key.clone());
    }

    /// A member has left the calendar.
    pub fn remove(&mut self, member: &(u32, Key), booking: &Booking) {
        if self.last.as_ref().is_some_and(|last| member <= last) {
            self.kept.remove(booking);
        }
    }

    /// A member has joined the calendar, by another leader's verdict. The recheck then starts again.
    pub fn restart(&mut self) {
        (self.kept, self.last) = Default::default();
    }
}

impl Reservations {
    pub(super) fn start_recheck(&mut self, plan_key: &PlanKey, cache: &Cache, cx: &mut Context) {
        let Some(calendar) = self.calendars.get_mut(plan_key) else { return };
        calendar.need = Some(Resources::default());
        calendar.recheck.get_or_insert_default().restart();
        self.recheck(plan_key, cache, cx);
    }

    /// Gives a slice to the first calendar whose recheck is under way.
    pub fn resume_rechecks(&mut self, cache: &Cache, cx: &mut Context) {
        let under_way = self.calendars.iter().find(|(_, calendar)| calendar.recheck.is_some());
        if let Some(plan_key) = under_way.map(|(plan_key, _)| plan_key.clone()) {
            self.check_calendar(&plan_key, cache, cx);
            self.recheck(&plan_key, cache, cx);
            cx.worklist.set_alarm(cx.now + PAUSE, Alarm::Recheck);
        }
    }

    fn recheck(&mut self, plan_key: &PlanKey, cache: &Cache, cx: &mut Context) {
        let end = cx.slice_end();
        while let Some(calendar) = self.calendars.get_mut(plan_key)
            && let Some(recheck) = &mut calendar.recheck
        {
            let after = recheck.last.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
            let Some(member) = calendar.members.range((after, Bound::Unbounded)).next().cloned() else {
                cx.worklist.mark_all(Kind::Reservation, &recheck.deferred);
                calendar.recheck = None;
                return;
            };
            if cx.steps() >= end {
                return cx.worklist.set_alarm(cx.now + PAUSE, Alarm::Recheck);
            }
            let Some((_, booking)) = &self.all[&member.1].counted else {
                recheck.last = Some(member);
                continue;
            };
            let (start, need) = (recheck.kept.steps(), recheck.kept.need_with(booking, cx.now));
            cx.spend((recheck.kept.steps() - start) as usize);
            let lacking = need.iter().find(|(resource, need)| *need > calendar.capacity.get(resource));
            if let Some((resource, _)) = lacking {
                let capacity = amount(&resource, calendar.capacity.get(&resource));
                self.give_way(&member.1, plan_key, &capacity, need, cache, cx);
            } else {
                recheck.kept.add(booking);
                recheck.last = Some(member);
                calendar.need.get_or_insert_default().raise_to(&need);
            }
        }
    }

    /// Takes the reservation out of its calendar. `capacity` is what that has of a resource of which it would `need` more.
    fn give_way(
        &mut self,
        key: &Key,
        (queue, partition): &PlanKey,
        capacity: &str,
        need: Resources,
        cache: &Cache,
        cx: &mut Context,
    ) {
        let cause = match Self::is_reservable(queue, cache, cx) {
            true => format!(
                "The guarantee of {queue} in partition {partition} has shrunk to {capacity}, too little for this booking and the older ones."
            ),
            false => format!("{queue} is no longer a reservable leaf."),
        };
        let Some(reservation) = self.all.get_mut(key) else { return };
        reservation.lacks = Some(need);
        let booking =
            reservation.verdict.booking.clone().map(|record| BookingRecord { gave_way: true, ..record });
        let refusal = Some(Reason::new(
            ReasonCode::GaveWay,
            format!("{cause} It gets its slots back if they come to fit again."),
        ));
        let verdict =
            Verdict { generation: reservation.verdict.generation, booking, refusal, earliest_window: None };
        self.set_verdict(key, verdict);
        cx.worklist.mark(key.of(Kind::Reservation));
    }
}
