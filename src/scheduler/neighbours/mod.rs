//! Dynamic filters: the rules about where a pod may run that depend on what else runs.
//!
//! They are worked out from the charges that are applied, so a trial that is undone leaves no trace.
//! A pod that has no rule of its own is checked only against the anti-affinity terms in use that may select it.

mod anti_affinities;
mod attachments;
mod domains;
mod labels;
mod neighbourhood;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::anti_affinities::AntiAffinities;
use self::domains::PodsByDomain;
use self::labels::PodsByLabel;
pub use self::neighbourhood::{Clash, Company, Neighbourhood};
use crate::scheduler::charges::Charge;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::meter::Meter;
use crate::scheduler::nodes::Node;
use crate::scheduler::spec::{Labels, PodConstraints, PodTerm, Volumes, matches};

/// What the dynamic filters need to know, beyond the nodes and the charges.
#[derive(Debug, Default)]
pub struct Neighbours {
    namespaces: FxHashMap<Name, Labels>,
    volumes: Volumes,
    /// How many volumes can be attached, by node and then by each driver that it has.
    attach_limits: FxHashMap<Name, BTreeMap<Name, i64>>,
    anti_affinities: AntiAffinities,
    labels: PodsByLabel,
    /// Where the pods are that recent rules were about. The most recently used is last.
    recent: RefCell<Vec<Arc<PodsByDomain>>>,
    meter: Meter,
}

impl Neighbours {
    pub fn meter(&self) -> &Meter {
        &self.meter
    }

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

    /// The running pods whose anti-affinity selects this one, wherever they are. One may come more than once.
    pub fn repelling<'a>(&'a self, pod: &'a PodConstraints) -> impl Iterator<Item = ChargeId> {
        self.terms_against(pod).flat_map(|term| self.anti_affinities.pods_with(term))
    }

    /// The labels by which `pod` must keep away from `other`, going by its own anti-affinity.
    pub fn repels_by<'p>(
        &self,
        pod: &'p PodConstraints,
        other: &PodConstraints,
    ) -> impl Iterator<Item = &'p Name> {
        pod.anti_affinity().iter().filter(|term| self.selects(term, other)).map(|term| &term.topology)
    }

    fn terms_against<'a>(&'a self, pod: &'a PodConstraints) -> impl Iterator<Item = &'a PodTerm> {
        self.anti_affinities.candidates(pod).map(|(term, _)| term).filter(|term| self.selects(term, pod))
    }

    /// The labels of which no two pods like this one may share a value.
    pub fn keeps_apart_by<'p>(&self, pod: &'p PodConstraints) -> impl Iterator<Item = &'p Name> {
        self.repels_by(pod, pod)
    }

    /// Whether `seeker` has an affinity, and `other` meets every term of it.
    pub fn meets_affinity_of(&self, seeker: &PodConstraints, other: &PodConstraints) -> bool {
        !seeker.affinity().is_empty() && seeker.affinity().iter().all(|term| self.selects(term, other))
    }

    /// The pod's claims that only one pod may have.
    fn exclusive_claims<'p>(&self, pod: &'p PodConstraints) -> impl Iterator<Item = &'p Name> {
        pod.claims
            .iter()
            .filter(|claim| self.volumes.by_claim.get(*claim).is_some_and(|volume| volume.is_exclusive))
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
    pub fn set_volumes(&mut self, volumes: Volumes) -> bool {
        std::mem::replace(&mut self.volumes, volumes) != self.volumes
    }

    /// Counts a pod as present on its node, or ceases to.
    pub fn post(&mut self, id: ChargeId, charge: &Charge, node: &Node, is_present: bool) {
        let Some(pod) = &charge.constraints else { return };
        pod.anti_affinity().iter().for_each(|term| self.anti_affinities.post(id, term, is_present));
        self.meter.spend(8 * pod.anti_affinity().len());
        self.labels.post(id, pod, is_present);
        self.post_to_domains(id, pod, node, is_present);
    }

    fn selects(&self, term: &PodTerm, pod: &PodConstraints) -> bool {
        self.meter.spend(1);
        let is_in_scope = term.namespaces.contains(&pod.namespace)
            || term.namespace_selector.as_ref().is_some_and(|selector| {
                matches(selector, self.namespaces.get(&pod.namespace).unwrap_or(&Labels::new()))
            });
        is_in_scope
            && term.pods.as_ref().is_some_and(|selector| {
                self.meter.spend(term.size().steps());
                pod.matches(selector)
            })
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
