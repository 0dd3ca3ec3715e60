//! How many applications each queue has, and which wait for a seat.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::admission::Standing;
use crate::model::{Key, Meta};
use crate::scheduler::{Arrival, Name, lineage};

/// An application's order among those that wait for one leaf.
pub type Ticket = (Reverse<i32>, Arrival);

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
    /// In and below each queue.
    counts: FxHashMap<Name, Count>,
    parked: BTreeMap<Name, BTreeSet<Ticket>>,
    /// Those that could not move to another queue, perhaps for want of a seat.
    moving: BTreeSet<Arrival>,
}

impl Seat {
    pub fn of(standing: &Standing, meta: &Meta) -> Option<Self> {
        standing.is_enrolled.then(|| Self {
            queue: standing.queue.clone(),
            ticket: (Reverse(standing.priority), meta.arrival()),
            is_admitted: standing.is_admitted,
            is_parked: standing.is_parked,
            is_moving: standing.failed_move.is_some(),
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

    /// Returns the applications whose turn it may now be.
    pub fn exchange(&mut self, old: Option<&Seat>, new: Option<&Seat>) -> Vec<Key> {
        old.into_iter().for_each(|seat| self.post(seat, false));
        new.into_iter().for_each(|seat| self.post(seat, true));
        let firsts = self.parked.values().filter_map(BTreeSet::first).map(|(_, arrival)| arrival);
        let waiting = firsts
            .chain(&self.moving)
            .map(|arrival| Key { namespace: arrival.namespace.clone(), name: arrival.name.clone() });
        if old.is_some() { waiting.collect() } else { Vec::new() }
    }

    fn post(&mut self, seat: &Seat, is_taken: bool) {
        let step = |count: u32, counts: bool| {
            if is_taken { count + u32::from(counts) } else { count - u32::from(counts) }
        };
        for queue in lineage(&seat.queue) {
            let Count { enrolled, admitted } = self.count(queue);
            match (Count { enrolled: step(enrolled, true), admitted: step(admitted, seat.is_admitted) }) {
                Count { enrolled: 0, .. } => self.counts.remove(queue),
                count => self.counts.insert(queue.into(), count),
            };
        }
        if is_taken {
            self.moving.extend(seat.is_moving.then(|| seat.ticket.1.clone()));
            if seat.is_parked {
                self.parked.entry(seat.queue.clone()).or_default().insert(seat.ticket.clone());
            }
        } else {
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
}
