//! Which labels are in use, so that a new gang's rule about its own pods need not read every other pod.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::scheduler::spec::{PodConstraints, PodTerm, Test};

/// How many pods have each label, by its hash. A collision only makes a label seem to be in use.
#[derive(Debug, Default)]
pub(super) struct LabelCounts(FxHashMap<u64, u32>);

fn hash(key: &str, value: &str) -> u64 {
    FxBuildHasher.hash_one((key, value))
}

impl LabelCounts {
    pub fn post(&mut self, pod: &PodConstraints, is_present: bool) {
        for (key, value) in pod.labels.iter() {
            match self.0.entry(hash(key, value)) {
                Entry::Occupied(last) if !is_present && *last.get() == 1 => drop(last.remove()),
                entry if is_present => *entry.or_default() += 1,
                entry => drop(entry.and_modify(|count| *count -= 1)),
            }
        }
    }

    /// Whether the term asks for a label that no pod has.
    pub fn rules_out(&self, term: &PodTerm) -> bool {
        term.pods.iter().flatten().any(|(key, test)| {
            matches!(test, Test::In(values) if values.iter().all(|value| !self.0.contains_key(&hash(key, value))))
        })
    }
}
