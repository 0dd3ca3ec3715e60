//! Where the pods are that one rule is about.
//!
//! Taking a census reads every pod, so the latest few are kept, and follow each change in the books.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::Node;
use super::{ChargeId, Name, NodeFilter, PodConstraints, PodTerm, Scheduler, Spread};

/// Each one that is kept adds a little to every grant and ending.
const KEPT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Subject {
    /// The pods that have this anti-affinity.
    Repelling(PodTerm),
    /// The pods that meet all of the terms.
    Meeting { terms: Vec<PodTerm>, topology: Name },
    /// The pods that count towards the rule, on the nodes that do. A domain is listed even if it has none.
    Spread { rule: Spread, topologies: Vec<Name>, partition: Name, filter: NodeFilter },
}

/// Some pods, by the value that their nodes have for one label.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Census {
    subject: Subject,
    pub domains: FxHashMap<Name, FxHashSet<ChargeId>>,
}

/// The most recently used is last.
pub(super) type Censuses = RefCell<Vec<Arc<Census>>>;

impl Census {
    pub fn topology(&self) -> &Name {
        match &self.subject {
            Subject::Repelling(term) | Subject::Spread { rule: Spread { term, .. }, .. } => &term.topology,
            Subject::Meeting { topology, .. } => topology,
        }
    }

    /// `None` for a node that lacks the label.
    pub fn near(&self, node: &Node, without: &[ChargeId]) -> Option<i64> {
        let left = |charges: &FxHashSet<ChargeId>| {
            charges.len() - without.iter().filter(|gone| charges.contains(gone)).count()
        };
        Some(self.domains.get(self.domain_of(node)?).map_or(0, left) as i64)
    }

    fn domain_of<'n>(&self, node: &'n Node) -> Option<&'n Name> {
        node.spec.as_ref()?.labels.get(self.topology())
    }

    fn post(&mut self, node: &Node, charge: ChargeId, is_booked: bool) {
        let Some(domain) = self.domain_of(node) else { return };
        let charges = self.domains.entry(domain.clone()).or_default();
        if is_booked {
            charges.insert(charge);
        } else {
            charges.remove(&charge);
        }
        if charges.is_empty() && !matches!(self.subject, Subject::Spread { .. }) {
            self.domains.remove(domain);
        }
    }
}

impl Scheduler {
    pub(super) fn census(&self, subject: Subject) -> Arc<Census> {
        let mut kept = self.surroundings.censuses.borrow_mut();
        let known = kept.iter().rposition(|census| census.subject == subject).map(|at| kept.remove(at));
        debug_assert!(known.as_ref().is_none_or(|known| **known == self.take_census(subject.clone())));
        let census = known.unwrap_or_else(|| self.take_census(subject).into());
        if kept.len() == KEPT {
            kept.remove(0);
        }
        kept.push(census.clone());
        census
    }

    pub(super) fn post_to_censuses(&mut self, id: ChargeId) {
        let (charge, mut kept) = (&self.charges[id], self.surroundings.censuses.borrow_mut());
        let (node, Some(pod)) = (&self.nodes[charge.node], &charge.constraints) else { return };
        for census in kept.iter_mut().filter(|census| self.counts(&census.subject, pod, node)) {
            Arc::make_mut(census).post(node, id, charge.is_booked);
        }
    }

    /// For when a node or a namespace changes.
    pub(super) fn forget_censuses(&mut self) {
        self.surroundings.censuses.get_mut().clear();
    }

    fn take_census(&self, subject: Subject) -> Census {
        let mut census = Census { subject, domains: FxHashMap::default() };
        if matches!(census.subject, Subject::Spread { .. }) {
            let nodes = self.nodes.values().filter(|node| self.counts_node(&census.subject, node));
            let domains =
                nodes.filter_map(|node| Some((census.domain_of(node)?.clone(), FxHashSet::default())));
            census.domains = domains.collect();
        }
        let candidates: Vec<ChargeId> = match &census.subject {
            Subject::Repelling(term) => {
                self.surroundings.repellers.get(term).into_iter().flatten().copied().collect()
            }
            _ => self.charges.keys().collect(),
        };
        for id in candidates {
            let (charge, node) = (&self.charges[id], &self.nodes[self.charges[id].node]);
            if charge.is_booked
                && charge.constraints.as_ref().is_some_and(|pod| self.counts(&census.subject, pod, node))
            {
                census.post(node, id, true);
            }
        }
        census
    }

    fn counts(&self, subject: &Subject, pod: &PodConstraints, node: &Node) -> bool {
        let is_meant = match subject {
            Subject::Repelling(term) => pod.repels().contains(term),
            Subject::Meeting { terms, .. } => terms.iter().all(|term| self.selects(term, pod)),
            Subject::Spread { rule: Spread { term, .. }, .. } => {
                !pod.is_terminating && term.pods != Some(Vec::new()) && self.selects(term, pod)
            }
        };
        is_meant && self.counts_node(subject, node)
    }

    /// A partition counts as part of a pod's node affinity.
    fn counts_node(&self, subject: &Subject, node: &Node) -> bool {
        let Subject::Spread { rule, topologies, partition, filter } = subject else { return true };
        let Some(spec) = &node.spec else { return false };
        let is_selected = || {
            node.selected
                && self.partitions[node.partition].name == *partition
                && filter.unselected(&node.name, spec).is_none()
        };
        topologies.iter().all(|topology| spec.labels.contains_key(topology))
            && (!rule.honours_affinity || is_selected())
            && (!rule.honours_taints || filter.barring_taint(spec).is_none())
    }
}
