//! A timer queue in which namespaces take turns, so that one tenant's backlog delays no other's work.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::TimerQueue;
use crate::model::Target;
use crate::scheduler::{Millis, Name};

pub trait Namespaced {
    fn namespace(&self) -> &Name;
}

impl Namespaced for Target {
    fn namespace(&self) -> &Name {
        &self.key.namespace
    }
}

#[derive(Debug)]
pub struct FairQueue<T> {
    lanes: FxHashMap<Name, TimerQueue<T>>,
    turns: TimerQueue<Name>,
    /// No turn is entered before this, lest an item that is long overdue jump the line.
    last_served: Millis,
    /// The namespaces that have had their turn while they were closed.
    passed_over: BTreeSet<Name>,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self {
            lanes: FxHashMap::default(),
            turns: TimerQueue::default(),
            last_served: 0,
            passed_over: BTreeSet::new(),
        }
    }
}

impl<T: Clone + Eq + Hash + Namespaced> FairQueue<T> {
    /// An item that is already entered keeps the earlier of its two times.
    pub fn enter(&mut self, at: Millis, item: T) {
        self.turns.enter(at.max(self.last_served), item.namespace().clone());
        self.lanes.entry(item.namespace().clone()).or_default().enter(at, item);
    }

    pub fn cancel(&mut self, item: &T) {
        let Some(lane) = self.lanes.get_mut(item.namespace()) else { return };
        lane.cancel(item);
        if lane.next_time().is_none() {
            self.lanes.remove(item.namespace());
            self.turns.cancel(item.namespace());
        }
    }

    pub fn contains(&self, item: &T) -> bool {
        self.lanes.get(item.namespace()).is_some_and(|lane| lane.contains(item))
    }

    /// When the next item is due. The time may be early, after a cancellation.
    pub fn next_time(&self) -> Option<Millis> {
        self.turns.next_time()
    }

    /// Gives back their turns to the namespaces that were passed over, and are open again.
    pub fn resume(&mut self, is_open: impl Fn(&str) -> bool) {
        for namespace in self.passed_over.extract_if(.., |namespace| is_open(namespace)) {
            if let Some(at) = self.lanes.get(&namespace).and_then(TimerQueue::next_time) {
                self.turns.enter(at.max(self.last_served), namespace);
            }
        }
    }

    /// A namespace that is not open is passed over until [`Self::resume`].
    pub fn pop_due(&mut self, now: Millis, is_open: impl Fn(&str) -> bool) -> Option<T> {
        self.last_served = now;
        loop {
            let namespace = self.turns.pop_due(now)?;
            if !is_open(&namespace) {
                self.passed_over.insert(namespace);
                continue;
            }
            let lane = self.lanes.get_mut(&namespace)?;
            let item = lane.pop_due(now);
            match lane.next_time() {
                Some(next) => self.turns.enter(next.max(now), namespace),
                None => drop(self.lanes.remove(&namespace)),
            }
            if item.is_some() {
                return item;
            }
        }
    }
}
