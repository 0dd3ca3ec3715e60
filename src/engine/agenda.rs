//! Things to do, each at its earliest time.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::scheduler::Millis;

/// A time, then the order of entry.
type Turn = (Millis, u64);

#[derive(Debug)]
pub struct Agenda<T> {
    by_time: BTreeMap<Turn, T>,
    turns: FxHashMap<T, Turn>,
    entered: u64,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { by_time: BTreeMap::new(), turns: FxHashMap::default(), entered: 0 }
    }
}

impl<T: Clone + Eq + Hash> Agenda<T> {
    /// An item that is already entered keeps the earlier of its two times.
    pub fn enter(&mut self, at: Millis, item: T) {
        if self.turns.get(&item).is_some_and(|(earlier, _)| *earlier <= at) {
            return;
        }
        self.entered += 1;
        if let Some(later) = self.turns.insert(item.clone(), (at, self.entered)) {
            self.by_time.remove(&later);
        }
        self.by_time.insert((at, self.entered), item);
    }

    pub fn cancel(&mut self, item: &T) {
        if let Some(turn) = self.turns.remove(item) {
            self.by_time.remove(&turn);
        }
    }

    pub fn next_time(&self) -> Option<Millis> {
        self.by_time.keys().next().map(|(at, _)| *at)
    }

    pub fn pop_due(&mut self, now: Millis) -> Option<T> {
        let item = self.by_time.first_entry().filter(|first| first.key().0 <= now)?.remove();
        self.turns.remove(&item);
        Some(item)
    }
}

/// How long to wait after this many failures in a row.
pub fn back_off(failures: u32) -> Millis {
    (50 << failures.min(8)).min(10_000)
}
