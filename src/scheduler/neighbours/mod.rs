//! Dynamic filters: the rules about where a pod may run that depend on what else runs.
//!
//! They are worked out from the charges that are applied, so a trial that is undone leaves no trace.
//! A pod that has no rule of its own is checked only against the distinct anti-affinity terms in use.

mod domains;
mod labels;
mod neighbourhood;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::domains::PodsByDomain;
use self::labels::LabelCounts;
pub use self::neighbourhood::{Clash, Company, Neighbourhood};
use crate::scheduler::charges::Charge;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::nodes::Node;
use crate::scheduler::spec::{Labels, PodConstraints, PodTerm, VolumeUse, matches};

/// What the dynamic filters need to know, beyond the nodes and the charges.
#[derive(Debug, Default)]
pub struct Neighbours {
    namespaces: FxHashMap<Name, Labels>,
    /// How each volume is used, by its claim.
    volumes: FxHashMap<Name, VolumeUse>,
    /// How many volumes can be attached, by node and then driver.
    attach_limits: FxHashMap<Name, BTreeMap<Name, i64>>,
    /// Each anti-affinity term in use, with the pods that have it.
    anti_affinities: FxHashMap<PodTerm, BTreeSet<ChargeId>>,
    labels: LabelCounts,
    /// Where the pods are that recent rules were about. The most recently used is last.
    recent: RefCell<Vec<Arc<PodsByDomain>>>,
}

impl Neighbours {
    pub fn namespace_names(&self) -> impl Iterator<Item = &Name> {
        self.namespaces.keys()
    }

    pub fn nodes_with_attach_limits(&self) -> impl Iterator<Item = &Name> {
        self.attach_limits.keys()
    }

    /// Whether the coming or going of `other` can change where `pod` may run.
    pub fn affects(&self, other: &PodConstraints, pod: &PodConstraints) -> bool {
        let mut own_terms = pod.rules.iter().flat_map(|rules| {
            let spread = rules.spread.iter().map(|each| &each.term);
            rules.affinity.iter().chain(&rules.anti_affinity).chain(spread)
        });
        own_terms.any(|term| self.selects(term, other))
            || other.anti_affinity().iter().any(|term| self.selects(term, pod))
            || pod.shares_a_port_with(other)
            || (pod.has_volumes() && other.has_volumes())
    }

    /// The labels of which no two pods like this one may share a value.
    pub fn keeps_apart_by<'p>(&self, pod: &'p PodConstraints) -> impl Iterator<Item = &'p Name> {
        pod.anti_affinity().iter().filter(|term| self.selects(term, pod)).map(|term| &term.topology)
    }

    /// Whether `seeker` has an affinity, and `other` meets every term of it.
    pub fn meets_affinity_of(&self, seeker: &PodConstraints, other: &PodConstraints) -> bool {
        !seeker.affinity().is_empty() && seeker.affinity().iter().all(|term| self.selects(term, other))
    }

    /// The pod's claims that only one pod may have.
    fn exclusive_claims<'p>(&self, pod: &'p PodConstraints) -> impl Iterator<Item = &'p Name> {
        pod.claims.iter().filter(|claim| self.volumes.get(*claim).is_some_and(|volume| volume.is_exclusive))
    }

    /// Returns whether the namespace's labels have changed.
    pub fn set_namespace(&mut self, name: &Name, labels: Option<Labels>) -> bool {
        let has_changed = replace(&mut self.namespaces, name, labels);
        if has_changed {
            self.forget_domains();
        }
        has_changed
    }

    /// Returns whether the node's limits have changed.
    pub fn set_attach_limits(&mut self, node: &Name, limits: Option<BTreeMap<Name, i64>>) -> bool {
        replace(&mut self.attach_limits, node, limits)
    }

    /// Returns whether any volume has changed.
    pub fn set_volumes(&mut self, volumes: FxHashMap<Name, VolumeUse>) -> bool {
        std::mem::replace(&mut self.volumes, volumes) != self.volumes
    }

    /// Counts a pod as present on its node, or ceases to.
    pub fn post(&mut self, id: ChargeId, charge: &Charge, node: &Node, is_present: bool) {
        let Some(pod) = &charge.constraints else { return };
        for term in pod.anti_affinity() {
            if is_present {
                self.anti_affinities.entry(term.clone()).or_default().insert(id);
            } else if self
                .anti_affinities
                .get_mut(term)
                .is_some_and(|pods| pods.remove(&id) && pods.is_empty())
            {
                self.anti_affinities.remove(term);
            }
        }
        self.labels.post(pod, is_present);
        self.post_to_domains(id, pod, node, is_present);
    }

    fn selects(&self, term: &PodTerm, pod: &PodConstraints) -> bool {
        let is_in_scope = term.namespaces.contains(&pod.namespace)
            || term.namespace_selector.as_ref().is_some_and(|selector| {
                matches(selector, self.namespaces.get(&pod.namespace).unwrap_or(&Labels::new()))
            });
        is_in_scope && term.pods.as_ref().is_some_and(|selector| pod.matches(selector))
    }
}

/// Sets or removes an entry, and returns whether that was a change.
fn replace<T: PartialEq + Clone>(map: &mut FxHashMap<Name, T>, key: &Name, value: Option<T>) -> bool {
    let before = match value.clone() {
        Some(value) => map.insert(key.clone(), value),
        None => map.remove(key),
    };
    before != value
}
