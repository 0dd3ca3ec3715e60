//! The anti-affinity terms of the pods that run. Every other pod must be checked against them, so they are indexed.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::scheduler::ids::ChargeId;
use crate::scheduler::spec::{PodConstraints, PodTerm, SelectorIndex};

#[derive(Debug, Default)]
pub(super) struct AntiAffinities {
    /// Each term in use, with the pods that have it.
    terms: Slab<(PodTerm, BTreeSet<ChargeId>)>,
    ids: FxHashMap<PodTerm, usize>,
    index: SelectorIndex,
}

fn only_namespace(term: &PodTerm) -> Option<&str> {
    match &term.namespaces[..] {
        [only] if term.namespace_selector.is_none() => Some(only),
        _ => None,
    }
}

impl AntiAffinities {
    pub fn post(&mut self, charge: ChargeId, term: &PodTerm, is_present: bool) {
        let Some(selector) = &term.pods else { return };
        match (self.ids.get(term).copied(), is_present) {
            (Some(id), true) => drop(self.terms[id].1.insert(charge)),
            (None, true) => {
                let id = self.terms.insert((term.clone(), [charge].into()));
                self.ids.insert(term.clone(), id);
                self.index.insert(id, only_namespace(term), selector);
            }
            (Some(id), false) if self.terms[id].1.remove(&charge) && self.terms[id].1.is_empty() => {
                self.terms.remove(id);
                self.ids.remove(term);
                self.index.remove(id, only_namespace(term), selector);
            }
            _ => {}
        }
    }

    pub fn pods_with(&self, term: &PodTerm) -> impl Iterator<Item = ChargeId> {
        self.ids.get(term).into_iter().flat_map(|id| self.terms[*id].1.iter().copied())
    }

    /// The terms that may select the pod, each with the pods that have it.
    pub fn candidates<'a>(
        &'a self,
        pod: &'a PodConstraints,
    ) -> impl Iterator<Item = &'a (PodTerm, BTreeSet<ChargeId>)> {
        self.index.candidates(&pod.namespace, &pod.labels).map(|id| &self.terms[id])
    }
}
