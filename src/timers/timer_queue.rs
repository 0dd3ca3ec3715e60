//! Things to do, each at its earliest time.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::scheduler::Millis;

/// A time, then the order of entry.
type Due = (Millis, u64);

#[derive(Debug)]
pub struct TimerQueue<T> {
    by_time: BTreeMap<Due, T>,
    turns: FxHashMap<T, Due>,
    entered: u64,
}

impl<T> Default for TimerQueue<T> {
    fn default() -> Self {
        Self { by_time: BTreeMap::new(), turns: FxHashMap::default(), entered: 0 }
    }
}

impl<T: Clone + Eq + Hash> TimerQueue<T> {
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

    pub fn contains(&self, item: &T) -> bool {
        self.turns.contains_key(item)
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
