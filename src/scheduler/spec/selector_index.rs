//! Finds the selectors that might select a pod, without reading the others.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::filter::{Selector, Test};
use super::packed::PackedLabels;

/// Each selector, known by a number, is filed under one label that a pod must have to meet it: that under which
/// the fewest others are.
#[derive(Debug, Default)]
pub struct SelectorIndex(FxHashMap<u64, BTreeSet<usize>>);

/// `None` stands for any namespace, key or value.
fn file(namespace: Option<&str>, key: Option<&str>, value: Option<&str>) -> u64 {
    FxBuildHasher.hash_one((namespace, key, value))
}

/// The ways to file a selector, those by value first. Each is a label, with a file for every value that will do.
fn ways_to_file(namespace: Option<&str>, selector: &Selector) -> Vec<Vec<u64>> {
    let by_value = selector.iter().filter_map(|(key, test)| match test {
        Test::In(values) => {
            Some(values.iter().map(|value| file(namespace, Some(key), Some(value))).collect())
        }
        _ => None,
    });
    let by_key = selector.iter().filter(|(_, test)| !matches!(test, Test::In(_)) && !test.accepts(None));
    let ways: Vec<Vec<u64>> =
        by_value.chain(by_key.map(|(key, _)| vec![file(namespace, Some(key), None)])).collect();
    if ways.is_empty() { vec![vec![file(namespace, None, None)]] } else { ways }
}

impl SelectorIndex {
    /// `namespace` is `None` if the selector is for pods of several.
    pub fn insert(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        let crowd =
            |files: &Vec<u64>| files.iter().filter_map(|file| self.0.get(file)).map(BTreeSet::len).max();
        for file in ways_to_file(namespace, selector).into_iter().min_by_key(crowd).unwrap_or_default() {
            self.0.entry(file).or_default().insert(id);
        }
    }

    pub fn remove(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        for file in ways_to_file(namespace, selector).into_iter().flatten() {
            if self.0.get_mut(&file).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.0.remove(&file);
            }
        }
    }

    /// Every selector that selects such a pod, and perhaps others.
    pub fn candidates<'a>(
        &'a self,
        namespace: &'a str,
        labels: &'a PackedLabels,
    ) -> impl Iterator<Item = usize> + 'a {
        let scopes = [Some(namespace), None].into_iter().filter(|_| !self.0.is_empty());
        let files = scopes.flat_map(move |scope| {
            let of_labels = labels
                .iter()
                .flat_map(move |(key, value)| [Some(value), None].map(|value| file(scope, Some(key), value)));
            of_labels.chain([file(scope, None, None)])
        });
        files.filter_map(|file| self.0.get(&file)).flatten().copied()
    }
}
