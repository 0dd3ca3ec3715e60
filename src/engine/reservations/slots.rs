//! Tells the scheduler of each slot as it comes near, begins and ends.

use super::{Reservation, Reservations};
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::worklist::Pass;
use crate::model::{Key, Kind};
use crate::scheduler::plan::{Booking, Profile, TimeSlot};
use crate::scheduler::{
    BookedRoom, DEFAULT_PARTITION, Millis, Name, NodeFilter, Resources, Toleration, booked_path,
};
use crate::scheduler::{Test, UpcomingSlot};

/// The time allowed for a notice that is rounded up, the sweeps that give and end it, and the deletes.
const SLACK: Millis = 5000;

/// The longest grace period that is planned for. A pod with a longer one would otherwise keep every reservation's room idle for as long.
const MAX_GRACE: Millis = 15 * 60_000;

/// How long into a slot its unused room is kept: at least, and while a master may be about to ask for it.
const KEPT: Millis = 10_000;
const KEPT_FOR_MASTER: Millis = 120_000;

/// What the scheduler and the applications have been shown of a reservation.
#[derive(Debug, Default)]
pub struct SlotState {
    /// The path of its queue in the scheduler.
    pub path: Option<Name>,
    pub has_guarantee: bool,
    /// Slots that begin by this time are being cleared for. The lead shrinks as victims go, and this must not.
    cleared_until: Millis,
    /// The stored revision and the next slot's start that its applications were last reviewed under.
    told: (u64, Option<(Millis, bool)>),
}

/// How many slots backfill looks ahead.
const UPCOMING_SLOTS: usize = 32;

impl Reservations {
    /// Tells the scheduler of the next slots to begin, if they may have changed.
    pub(super) fn show_upcoming_slots(&mut self, cx: &mut Context) {
        if cx.now < self.upcoming_until {
            return;
        }
        let mut slots: Vec<UpcomingSlot> = Vec::new();
        for ((_, partition), booking) in self.all.values().filter_map(|each| each.in_force.as_ref()) {
            let later =
                booking.windows_from(cx.now).take(2).flatten().filter(|slot| slot.span.start > cx.now);
            slots.extend(later.map(|slot| UpcomingSlot {
                partition: partition.clone(),
                amount: slot.amount(),
                span: slot.span,
            }));
        }
        slots.sort_by_key(|slot| slot.span.start);
        slots.truncate(UPCOMING_SLOTS);
        self.upcoming_until = slots.first().map_or(Millis::MAX, |slot| slot.span.start);
        cx.scheduler.set_upcoming_slots(slots);
    }

    pub(super) fn longest_notice(cache: &Cache) -> Millis {
        let of_queues = cache
            .cluster
            .queues()
            .values()
            .filter_map(|queue| queue.stored.spec.terms.preemption.as_ref()?.notice);
        of_queues
            .map(|notice| notice.millis)
            .fold(cache.cluster.settings().preemption.notice.millis, Millis::max)
    }

    pub(super) fn longest_grace(cache: &Cache) -> Millis {
        cache.pods.charged().map(|(.., pod)| pod.span.grace).max().unwrap_or(0).min(MAX_GRACE)
    }

    /// How early nodes are asked for, in a partition that can grow.
    pub(super) fn scale_up_lead(partition: &str, cache: &Cache) -> Option<Millis> {
        let settings = cache.cluster.settings();
        (settings.scheduler.is_autoscaled(partition) && settings.autoscaler_pods > 0)
            .then_some(settings.scale_up_lead)
    }

    pub(super) fn show_slots(&mut self, key: &Key, cache: &Cache, cx: &mut Context) {
        let Some(Reservation { stored, in_force, slot_state, .. }) = self.all.get(key) else {
            return;
        };
        let (now, next) = (cx.now, in_force.as_ref().and_then(|(_, booking)| booking.next_slot(cx.now)));
        let told =
            (stored.meta.revision, next.as_ref().map(|slot| (slot.span.start, slot.span.start <= now)));
        let (mut room, mut cleared_until, mut is_near) = (None, slot_state.cleared_until, false);
        if let Some((((queue, partition), booking), next)) = in_force.as_ref().zip(next) {
            let (lead, scale_up) =
                (self.lead.saturating_add(SLACK), Self::scale_up_lead(partition, cache).unwrap_or(0));
            let watch = Self::longest_notice(cache).saturating_add(MAX_GRACE + SLACK).max(scale_up);
            let mut changes = vec![next.span.start.saturating_sub(watch)];
            is_near = changes[0] <= now;
            if is_near {
                let kept = if self.has_master_in(key, cache) { KEPT_FOR_MASTER } else { KEPT };
                // A short period has many windows within the lead, and the next is like all of them.
                let reach =
                    booking.recurrence.as_ref().map_or(Millis::MAX, |recurrence| now + recurrence.period);
                cleared_until = cleared_until.max(now.saturating_add(lead)).min(reach);
                let slots: Vec<TimeSlot> =
                    booking.slots_in(now..now.saturating_add(watch).min(reach) + 1).collect();
                let times = |TimeSlot { span, .. }: &TimeSlot| {
                    [
                        span.start.saturating_sub(lead),
                        span.start.saturating_sub(scale_up),
                        span.start,
                        span.start + kept,
                        span.end,
                    ]
                };
                changes.extend(slots.iter().flat_map(times));
                let horizons = [cleared_until, cleared_until.max(now.saturating_add(scale_up))];
                room = booked_room(booking, &slots, partition, now, kept, horizons)
                    .map(|room| (booked_path(queue, &stored.meta.uid), room));
            }
            let alarm = changes.into_iter().filter(|at| *at > now).min();
            if let Some(at) = alarm {
                cx.worklist.review_at(at, key.of(Kind::Reservation));
            }
        }
        let (path, has_guarantee) = (
            room.as_ref().map(|(path, _)| path.clone()),
            room.as_ref().is_some_and(|(_, room)| !room.guarantee.is_zero()),
        );
        if let Some(before) = slot_state.path.as_ref().filter(|before| Some(*before) != path.as_ref()) {
            cx.scheduler.set_booked(before, None);
        }
        if let Some((path, room)) = room {
            cx.scheduler.set_booked(&path, Some(room));
        }
        if (&slot_state.path, slot_state.has_guarantee, slot_state.told) != (&path, has_guarantee, told) {
            self.mark_applications_of(key, cx);
        }
        self.all
            .entry(key.clone())
            .and_modify(|own| own.slot_state = SlotState { path, has_guarantee, cleared_until, told });
        match is_near {
            true => {
                if self.near.insert(key.clone()) {
                    cx.worklist.request(Pass::Sweep);
                }
            }
            false => _ = self.near.remove(key),
        }
    }

    pub(super) fn withdraw_slots(&mut self, key: &Key, cx: &mut Context) {
        self.near.remove(key);
        if let Some(path) = self.all.get(key).and_then(|reservation| reservation.slot_state.path.as_ref()) {
            cx.scheduler.set_booked(path, None);
        }
    }

    /// Whether one of its applications asks for its containers only once it runs.
    fn has_master_in(&self, key: &Key, cache: &Cache) -> bool {
        let named = self
            .named_by
            .get(key)
            .into_iter()
            .flatten()
            .filter_map(|key| cache.workloads.applications().get(key));
        named
            .filter(|found| found.life.record.end.is_none())
            .any(|found| found.stored.spec.master.is_some() || found.stored.spec.asks.is_empty())
    }
}

/// `slots` are those that have yet to end. The guarantee covers the first horizon, and placeholders the second.
fn booked_room(
    booking: &Booking,
    slots: &[TimeSlot],
    partition: &Name,
    now: Millis,
    kept: Millis,
    horizons: [Millis; 2],
) -> Option<BookedRoom> {
    let amounts: Vec<Resources> = slots.iter().map(TimeSlot::amount).collect();
    let load = Profile::sum(slots.iter().map(|slot| slot.span.clone()).zip(&amounts));
    let [guarantee, cleared] = horizons.map(|until| load.peak(now..until.saturating_add(1)));
    // A slot that only carries on from another takes nothing back for work that may long be done.
    let is_rise = |slot: &&TimeSlot| {
        let mut before = Resources::default();
        booking
            .slots_in(slot.span.start.saturating_sub(1)..slot.span.start)
            .for_each(|other| before += &other.amount());
        !load.at(slot.span.start.max(now)).fits_in(&before)
    };
    let mut placeholders: Vec<(Resources, u32)> = Vec::new();
    for slot in slots
        .iter()
        .filter(|slot| slot.span.start <= horizons[1] && now < slot.span.start + kept)
        .filter(is_rise)
    {
        match placeholders.iter_mut().find(|(size, _)| *size == slot.size) {
            Some((_, count)) => *count = count.saturating_add(slot.count),
            None => placeholders.push((slot.size.clone(), slot.count)),
        }
    }
    // The taints of a named partition are there to keep other work out.
    let any = Toleration { key: None, value: Test::Exists, effect: None };
    let filter = NodeFilter {
        tolerations: Vec::from_iter((&**partition != DEFAULT_PARTITION).then_some(any)),
        ..NodeFilter::default()
    };
    (!cleared.is_zero()).then(|| BookedRoom {
        partition: partition.clone(),
        guarantee,
        cleared,
        placeholders,
        filter,
    })
}
