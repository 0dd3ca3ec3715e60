//! What a reservation means to an application that names it: its queue, when it may start, and its room.

use super::{Reservation, Reservations};
use crate::engine::context::Context;
use crate::model::{Key, Kind, Reason, ReasonCode, StoredApplication, names_no_queue, time};
use crate::scheduler::{Millis, Name, QueueTree};

fn named(stored: &StoredApplication) -> Option<Key> {
    stored.spec.reservation.as_ref().map(|name| stored.meta.key.sibling(name))
}

impl Reservations {
    /// Keeps track of the applications that name each reservation. `None` is an application that does not exist.
    pub fn note_application(
        &mut self,
        before: Option<&StoredApplication>,
        after: Option<&StoredApplication>,
        cx: &mut Context,
    ) {
        let Some(application) = after.or(before).map(|stored| &stored.meta.key) else { return };
        let (before, after) = (before.and_then(named), after.and_then(named));
        if before == after {
            return;
        }
        if let Some(key) = &before
            && self
                .named_by
                .get_mut(key)
                .is_some_and(|named_by| named_by.remove(application) && named_by.is_empty())
        {
            self.named_by.remove(key);
        }
        if let Some(key) = &after {
            self.named_by.entry(key.clone()).or_default().insert(application.clone());
        }
        cx.worklist
            .mark_all(Kind::Reservation, before.iter().chain(&after).filter(|key| self.near.contains(key)));
    }

    fn reservation_of(&self, stored: &StoredApplication) -> Option<&Reservation> {
        self.all.get(&named(stored)?)
    }

    /// The queue of the application's reservation, if the application names none itself.
    pub fn queue_for(&self, stored: &StoredApplication) -> Option<String> {
        let ((queue, _), _) =
            self.reservation_of(stored).filter(|_| names_no_queue(stored))?.in_force.as_ref()?;
        Some(queue.to_string())
    }

    /// Why the application cannot wait for its reservation in `queue`.
    pub fn check_application(
        &self,
        stored: &StoredApplication,
        queue: &str,
        tree: &QueueTree,
    ) -> Result<(), Reason> {
        let Some(name) = &stored.spec.reservation else { return Ok(()) };
        let reservation = self.reservation_of(stored).ok_or_else(|| {
            Reason::new(
                ReasonCode::ReservationNotFound,
                format!("There is no reservation {name} in this namespace."),
            )
        })?;
        let Some(((booked_in, partition), _)) = &reservation.in_force else {
            return Err(match reservation.stored.status.reason.as_str() {
                "" => Reason::new(
                    ReasonCode::ReservationNotFound,
                    format!("Reservation {name} has yet to be planned."),
                ),
                _ => Reason::new(
                    ReasonCode::ReservationRefused,
                    format!("Reservation {name} has no booking. {}", reservation.stored.status.message),
                ),
            });
        };
        let (spec, default) = (&stored.spec, tree.spec(queue).map(|leaf| &*leaf.default_partition));
        let of_parts = spec
            .asks
            .iter()
            .map(|ask| &ask.terms.partition)
            .chain(spec.master.iter().map(|master| &master.partition));
        let mut partitions =
            of_parts.filter_map(Option::as_deref).chain(spec.partition.as_deref().or(default));
        let mismatch = match **booked_in == *queue {
            true if partitions.any(|own| own == &**partition) => return Ok(()),
            true => format!("partition {partition}, which spec.partition must then name"),
            false => format!("{booked_in}, not in {queue}"),
        };
        Err(Reason::new(ReasonCode::ReservationMismatch, format!("Reservation {name} is in {mismatch}.")))
    }

    /// Why the application cannot start yet: it waits for the first slot that was not over when it was created.
    pub fn awaited_slot(&self, stored: &StoredApplication, now: Millis) -> Option<Reason> {
        let (_, booking) = self.reservation_of(stored)?.in_force.as_ref()?;
        let start = booking
            .next_slot(stored.meta.created)
            .map(|slot| slot.span.start)
            .filter(|start| *start > now)?;
        let name = stored.spec.reservation.as_ref()?;
        Some(Reason::new(
            ReasonCode::AwaitingReservation,
            format!("The next slot of reservation {name} starts at {}.", time(start).0),
        ))
    }

    /// The end of the slot of the application's reservation that is under way, or next.
    pub fn slot_end(&self, stored: &StoredApplication, now: Millis) -> Option<Millis> {
        let (_, booking) = self.reservation_of(stored)?.in_force.as_ref()?;
        booking.windows_from(now).next()?.iter().map(|slot| slot.span.end).max()
    }

    /// Whether room may be cleared for any reservation by this time. That would come before a first in line.
    pub fn any_slot_before(&self, at: Millis, now: Millis) -> bool {
        let mut slots = self.all.values().filter_map(|each| each.in_force.as_ref()?.1.next_slot(now));
        slots.any(|slot| slot.span.start <= at.saturating_add(self.lead))
    }

    /// The scheduler's queue in which the application has its reservation's room, while there is any.
    pub fn booked_queue(&self, stored: &StoredApplication, queue: &str) -> Option<Name> {
        let Reservation { in_force, slot_state, .. } = self.reservation_of(stored)?;
        let ((booked_in, _), _) = in_force.as_ref()?;
        slot_state.path.clone().filter(|_| slot_state.has_guarantee && **booked_in == *queue)
    }
}
