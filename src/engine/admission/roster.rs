//! How many applications each queue has, and which wait for a seat.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::engine::workloads::AdmissionState;
use crate::model::{Key, Meta};
use crate::scheduler::{Arrival, Name, lineage};

/// An application's order among those that wait for one leaf.
pub type Ticket = (Reverse<i32>, Arrival);

/// Where the roster counts an enrolled application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    queue: Name,
    ticket: Ticket,
    is_admitted: bool,
    is_parked: bool,
    is_moving: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub enrolled: u32,
    pub admitted: u32,
}

#[derive(Debug, Default)]
pub struct Roster {
    seats: FxHashMap<Key, Seat>,
    /// The applications in and below each queue.
    counts: FxHashMap<Name, Count>,
    /// By leaf, the applications that wait only for a seat.
    parked: BTreeMap<Name, BTreeSet<Ticket>>,
    /// The applications that could not move to another queue, perhaps for want of a seat.
    moving: BTreeSet<Arrival>,
}

impl Seat {
    pub fn of(state: &AdmissionState, meta: &Meta) -> Option<Self> {
        state.is_enrolled.then(|| Self {
            queue: state.queue.clone(),
            ticket: (Reverse(state.priority), meta.arrival()),
            is_admitted: state.is_admitted,
            is_parked: state.is_parked,
            is_moving: state.failed_move.is_some(),
        })
    }
}

impl Roster {
    pub fn count(&self, queue: &str) -> Count {
        self.counts.get(queue).copied().unwrap_or_default()
    }

    pub fn is_anyone_ahead(&self, leaf: &str, ticket: &Ticket) -> bool {
        self.parked
            .get(leaf)
            .and_then(BTreeSet::first)
            .is_some_and(|first| first < ticket && first.1 != ticket.1)
    }

    /// Gives the application this seat, or none. Returns the applications whose turn it may now be.
    pub fn set(&mut self, key: &Key, seat: Option<Seat>) -> Vec<Key> {
        if self.seats.get(key) == seat.as_ref() {
            return Vec::new();
        }
        let vacated = self.seats.remove(key).inspect(|old| self.vacate(old));
        if let Some(seat) = seat {
            self.take(&seat);
            self.seats.insert(key.clone(), seat);
        }
        if vacated.is_none() {
            return Vec::new();
        }
        let firsts = self.parked.values().filter_map(BTreeSet::first).map(|(_, arrival)| arrival);
        firsts
            .chain(&self.moving)
            .map(|arrival| Key { namespace: arrival.namespace.clone(), name: arrival.name.clone() })
            .collect()
    }

    fn take(&mut self, seat: &Seat) {
        for queue in lineage(&seat.queue) {
            let count = self.counts.entry(queue.into()).or_default();
            count.enrolled += 1;
            count.admitted += u32::from(seat.is_admitted);
        }
        if seat.is_moving {
            self.moving.insert(seat.ticket.1.clone());
        }
        if seat.is_parked {
            self.parked.entry(seat.queue.clone()).or_default().insert(seat.ticket.clone());
        }
    }

    fn vacate(&mut self, seat: &Seat) {
        for queue in lineage(&seat.queue) {
            let Some(count) = self.counts.get_mut(queue) else { continue };
            count.enrolled -= 1;
            count.admitted -= u32::from(seat.is_admitted);
            if count.enrolled == 0 {
                self.counts.remove(queue);
            }
        }
        self.moving.remove(&seat.ticket.1);
        if self
            .parked
            .get_mut(&seat.queue)
            .is_some_and(|parked| parked.remove(&seat.ticket) && parked.is_empty())
        {
            self.parked.remove(&seat.queue);
        }
    }
}
