//! What a reservation means to an application that names it: its queue, when it may start, and its room.

use super::Reservation;
use crate::engine::Engine;
use crate::model::{Key, Kind, Reason, ReasonCode, StoredApplication, names_no_queue, time};
use crate::scheduler::Name;

fn named(stored: &StoredApplication) -> Option<Key> {
    stored.spec.reservation.as_ref().map(|name| stored.meta.key.sibling(name))
}

impl Engine {
    pub(in crate::engine) fn note_reservation_of(&mut self, stored: &StoredApplication, is_present: bool) {
        let Some(key) = named(stored) else { return };
        let named_by = self.reservations.named_by.entry(key.clone()).or_default();
        if is_present {
            named_by.insert(stored.meta.key.clone())
        } else {
            named_by.remove(&stored.meta.key)
        };
        if named_by.is_empty() {
            self.reservations.named_by.remove(&key);
        }
        if self.reservations.near.contains(&key) {
            self.mark(key.of(Kind::Reservation));
        }
    }

    fn reservation_of(&self, stored: &StoredApplication) -> Option<&Reservation> {
        self.reservations.all.get(&named(stored)?)
    }

    /// Its reservation's queue, if it names none itself.
    pub(in crate::engine) fn reserved_queue(&self, stored: &StoredApplication) -> Option<String> {
        let ((queue, _), _) =
            self.reservation_of(stored).filter(|_| names_no_queue(stored))?.in_force.as_ref()?;
        Some(queue.to_string())
    }

    /// Why it cannot wait for its reservation in `queue`.
    pub(in crate::engine) fn check_reservation(
        &self,
        stored: &StoredApplication,
        queue: &str,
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
        let (spec, default) =
            (&stored.spec, self.scheduler.queues().spec(queue).map(|leaf| &*leaf.default_partition));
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

    /// It waits for the first slot that was not over when it was created.
    pub(in crate::engine) fn awaited_slot(&self, stored: &StoredApplication) -> Option<Reason> {
        let (_, booking) = self.reservation_of(stored)?.in_force.as_ref()?;
        let start = booking
            .next_slot(stored.meta.created)
            .map(|slot| slot.span.start)
            .filter(|start| *start > self.now)?;
        let name = stored.spec.reservation.as_ref()?;
        Some(Reason::new(
            ReasonCode::AwaitingReservation,
            format!("The next slot of reservation {name} starts at {}.", time(start).0),
        ))
    }

    /// The scheduler's queue in which it has its reservation's room, while there is any.
    pub(in crate::engine) fn booked_queue(&self, stored: &StoredApplication, queue: &str) -> Option<Name> {
        let Reservation { in_force, showing, .. } = self.reservation_of(stored)?;
        let ((booked_in, _), _) = in_force.as_ref()?;
        showing.path.clone().filter(|_| showing.has_guarantee && **booked_in == *queue)
    }
}
