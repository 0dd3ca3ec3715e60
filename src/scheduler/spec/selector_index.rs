//! Finds the selectors that might select a pod, without reading the others.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::filter::{Selector, Test};
use super::packed::PackedLabels;

/// Each selector, known by a number, is filed under one label that a pod must have to meet it.
#[derive(Debug, Default)]
pub struct SelectorIndex(FxHashMap<u64, BTreeSet<usize>>);

/// `None` stands for any namespace, key or value.
fn file(namespace: Option<&str>, key: Option<&str>, value: Option<&str>) -> u64 {
    FxBuildHasher.hash_one((namespace, key, value))
}

fn files_of(namespace: Option<&str>, selector: &Selector) -> Vec<u64> {
    let by_value = selector.iter().find_map(|(key, test)| match test {
        Test::In(values) => {
            Some(values.iter().map(|value| file(namespace, Some(key), Some(value))).collect())
        }
        _ => None,
    });
    let key = selector.iter().find(|(_, test)| !test.accepts(None)).map(|(key, _)| &**key);
    by_value.unwrap_or_else(|| vec![file(namespace, key, None)])
}

impl SelectorIndex {
    /// `namespace` is `None` if the selector is for pods of several.
    pub fn insert(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        for file in files_of(namespace, selector) {
            self.0.entry(file).or_default().insert(id);
        }
    }

    pub fn remove(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        for file in files_of(namespace, selector) {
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
