//! Work is counted in *steps*, so that a budget gives the same result on any machine and a seed replays.
//!
//! A step is about what it costs to look at one node, ask or rule. Looking one up counts by itself, so a new
//! loop over them is counted without being told to.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::ids::Name;

/// An amount of work.
pub type Steps = u64;

/// About how many steps one core takes in a millisecond.
pub const STEPS_PER_MILLI: Steps = 20_000;

/// Counts work that only reads, too.
#[derive(Clone, Debug, Default)]
pub struct Meter(Cell<Steps>);

impl Meter {
    #[inline]
    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get().wrapping_add(steps as Steps));
    }

    pub fn read(&self) -> Steps {
        self.0.get()
    }

    /// For a check that only debug builds make, since they must decide as any other does.
    pub fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let (before, result) = (self.read(), work());
        self.0.set(before);
        result
    }
}

/// The steps that one pass over many asks may take. No namespace may use more than half, so it leaves the others some.
#[derive(Debug)]
pub struct SharedBudget {
    left: Steps,
    each: Steps,
    spent: FxHashMap<Name, Steps>,
}

impl SharedBudget {
    pub fn new(steps: Steps) -> Self {
        Self { left: steps, each: steps / 2, spent: FxHashMap::default() }
    }

    /// Whether anything is left for the namespace.
    pub fn admits(&self, namespace: &str) -> bool {
        self.left > 0 && self.spent.get(namespace).is_none_or(|spent| *spent < self.each)
    }

    /// What one namespace overdraws does not come off what is left for the others.
    pub fn spend(&mut self, namespace: &Name, steps: Steps) {
        let spent = self.spent.entry(namespace.clone()).or_default();
        self.left = self.left.saturating_sub(steps.min(self.each.saturating_sub(*spent)));
        *spent += steps;
    }
}
