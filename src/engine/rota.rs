//! Work that has been put off, at which namespaces take turns. One whose work has been costly sits out for a while.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::ops::Bound;

use rustc_hash::FxHashSet;

use crate::scheduler::{Millis, Name, Steps, Throttle};

/// What one piece of work may cost without counting against its namespace.
const FREE_STEPS: Steps = 1000;

#[derive(Debug)]
pub struct Rota<T> {
    /// A lane may still have items that have been removed.
    lanes: BTreeMap<Name, VecDeque<T>>,
    waiting: FxHashSet<T>,
    last_served: Name,
    throttle: Throttle,
}

impl<T> Default for Rota<T> {
    fn default() -> Self {
        let (lanes, waiting, last_served, throttle) = Default::default();
        Self { lanes, waiting, last_served, throttle }
    }
}

impl<T: Clone + Eq + Hash> Rota<T> {
    /// An item that already waits keeps its place.
    pub fn push(&mut self, namespace: &Name, item: T) {
        if self.waiting.insert(item.clone()) {
            self.lanes.entry(namespace.clone()).or_default().push_back(item);
        }
    }

    pub fn contains(&self, item: &T) -> bool {
        self.waiting.contains(item)
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Returns whether the item was waiting.
    pub fn remove(&mut self, item: &T) -> bool {
        self.waiting.remove(item)
    }

    /// Whether new work of this namespace may be done at once: none of its own waits, and it does not sit out.
    pub fn is_clear(&self, namespace: &str, now: Millis) -> bool {
        !self.lanes.contains_key(namespace) && !self.sits_out(namespace, now)
    }

    pub fn sits_out(&self, namespace: &str, now: Millis) -> bool {
        self.throttle.until(namespace, now).is_some()
    }

    pub fn pop(&mut self, now: Millis) -> Option<T> {
        loop {
            let later = self.lanes.range::<Name, _>((Bound::Excluded(&self.last_served), Bound::Unbounded));
            let mut namespaces = later.chain(&self.lanes).map(|(namespace, _)| namespace);
            self.last_served = namespaces.find(|namespace| !self.sits_out(namespace, now))?.clone();
            let lane = self.lanes.get_mut(&self.last_served)?;
            let item = std::iter::from_fn(|| lane.pop_front()).find(|item| self.waiting.remove(item));
            if lane.is_empty() {
                self.lanes.remove(&self.last_served);
            }
            if item.is_some() {
                return item;
            }
        }
    }

    /// Counts what one piece of work has cost.
    pub fn charge(&mut self, namespace: &Name, steps: Steps, now: Millis) {
        self.throttle.charge(namespace, steps.saturating_sub(FREE_STEPS), now);
    }

    /// When something can next be popped, after a pause for whatever else has come in.
    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        let mut soonest: Option<Millis> = None;
        for namespace in self.lanes.keys() {
            let Some(at) = self.throttle.until(namespace, now) else { return Some(now + 1) };
            soonest = Some(soonest.map_or(at, |other| other.min(at)));
        }
        soonest
    }
}
