//! Where the pods are that one rule is about.
//!
//! Finding that out reads every pod, so the latest few answers are kept, and follow each charge.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Neighbours;
use crate::scheduler::charges::Charges;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::nodes::{Node, Nodes};
use crate::scheduler::spec::{NodeFilter, PodConstraints, PodTerm, Spread};

/// How many answers are kept. Each adds a little to every grant and ending.
const KEPT: usize = 64;
/// A debug build checks each kept answer by reading every pod, while there are at most so many.
const MOST_CHECKED: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum PodQuery {
    /// The pods that have this anti-affinity.
    WithAntiAffinity(PodTerm),
    /// The pods that have any anti-affinity, by this label, which selects this pod.
    Repelling { pod: Box<PodConstraints>, topology: Name },
    /// The pods that meet all of the terms.
    Meeting { terms: Vec<PodTerm>, topology: Name },
    /// The pods that count towards the rule, on the nodes that do. A domain is listed even if it has none.
    Spread { rule: Spread, topologies: Vec<Name>, partition: Name, filter: NodeFilter },
}

/// Some pods, by the value that their nodes have for one label.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PodsByDomain {
    query: PodQuery,
    pub domains: FxHashMap<Name, FxHashSet<ChargeId>>,
}

impl PodsByDomain {
    /// The answer to the query if no pod ran anywhere.
    pub fn empty(query: PodQuery) -> Self {
        Self { query, domains: FxHashMap::default() }
    }

    pub fn topology(&self) -> &Name {
        match &self.query {
            PodQuery::WithAntiAffinity(term) | PodQuery::Spread { rule: Spread { term, .. }, .. } => {
                &term.topology
            }
            PodQuery::Meeting { topology, .. } | PodQuery::Repelling { topology, .. } => topology,
        }
    }

    /// How many of the pods are in the node's domain, or `None` if the node lacks the label.
    pub fn near(&self, node: &Node, without: &[ChargeId]) -> Option<i64> {
        let left = |charges: &FxHashSet<ChargeId>| {
            charges.len() - without.iter().filter(|gone| charges.contains(gone)).count()
        };
        Some(self.domains.get(self.domain_of(node)?).map_or(0, left) as i64)
    }

    /// The pods in the node's domain.
    pub fn pods_near(&self, node: &Node) -> impl Iterator<Item = ChargeId> {
        self.domain_of(node).and_then(|domain| self.domains.get(domain)).into_iter().flatten().copied()
    }

    fn domain_of<'n>(&self, node: &'n Node) -> Option<&'n Name> {
        node.spec.as_ref()?.labels.get(self.topology())
    }

    fn post(&mut self, node: &Node, charge: ChargeId, is_present: bool) {
        let Some(domain) = self.domain_of(node) else { return };
        let charges = self.domains.entry(domain.clone()).or_default();
        if is_present {
            charges.insert(charge);
        } else {
            charges.remove(&charge);
        }
        if charges.is_empty() && !matches!(self.query, PodQuery::Spread { .. }) {
            self.domains.remove(domain);
        }
    }
}

/// The pods that run, and those of a gang that a search supposes to be placed.
pub(super) struct CountedPods {
    pub running: Arc<PodsByDomain>,
    /// How many are in each domain that has any.
    pub supposed: FxHashMap<Name, i64>,
}

impl From<Arc<PodsByDomain>> for CountedPods {
    fn from(running: Arc<PodsByDomain>) -> Self {
        Self { running, supposed: FxHashMap::default() }
    }
}

impl CountedPods {
    pub fn near(&self, node: &Node, without: &[ChargeId]) -> Option<i64> {
        let supposed = || self.running.domain_of(node).and_then(|domain| self.supposed.get(domain));
        let more = if self.supposed.is_empty() { None } else { supposed() };
        Some(self.running.near(node, without)? + more.unwrap_or(&0))
    }

    /// How many pods are in each of the domains that are listed.
    pub fn counts(&self) -> impl ExactSizeIterator<Item = i64> {
        self.running
            .domains
            .iter()
            .map(|(domain, pods)| pods.len() as i64 + self.supposed.get(domain).unwrap_or(&0))
    }

    /// Adds `change` pods like this one on the node. Returns whether they count.
    pub fn suppose(
        &mut self,
        neighbours: &Neighbours,
        pod: &PodConstraints,
        node: &Node,
        change: i64,
    ) -> bool {
        let domain =
            self.running.domain_of(node).filter(|_| neighbours.counts(&self.running.query, pod, node));
        let Some(domain) = domain else { return false };
        let count = self.supposed.entry(domain.clone()).or_default();
        *count += change;
        if *count == 0 {
            self.supposed.remove(domain);
        }
        true
    }
}

impl PodQuery {
    /// Whether pods on this node count. A partition counts as part of a pod's node affinity.
    fn covers(&self, node: &Node) -> bool {
        let Self::Spread { rule, topologies, partition, filter } = self else { return true };
        let Some(spec) = &node.spec else { return false };
        let is_selected = || {
            node.is_selected
                && node.partition_name == *partition
                && filter.unselected(&node.name, spec).is_none()
        };
        topologies.iter().all(|topology| spec.labels.contains_key(topology))
            && (!rule.honours_affinity || is_selected())
            && (!rule.honours_taints || filter.barring_taint(spec).is_none())
    }
}

impl Neighbours {
    /// Drops the kept answers, since a node or a namespace has changed.
    pub fn forget_domains(&mut self) {
        self.recent.get_mut().clear();
    }

    pub(super) fn pods_by_domain(
        &self,
        query: PodQuery,
        nodes: &Nodes,
        charges: &Charges,
    ) -> Arc<PodsByDomain> {
        let mut recent = self.recent.borrow_mut();
        let known = recent.iter().rposition(|pods| pods.query == query).map(|at| recent.remove(at));
        self.meter.spend(4 + recent.len() / 8);
        debug_assert!(
            charges.len() > MOST_CHECKED
                || known.as_ref().is_none_or(|known| self.is_up_to_date(known, nodes, charges))
        );
        let pods = known.unwrap_or_else(|| {
            let candidates = self.candidates(&query, charges);
            self.scan(query, candidates, nodes, charges).into()
        });
        if recent.len() == KEPT {
            recent.remove(0);
        }
        recent.push(pods.clone());
        pods
    }

    pub(super) fn post_to_domains(&self, id: ChargeId, pod: &PodConstraints, node: &Node, is_present: bool) {
        for pods in self.recent.borrow_mut().iter_mut().filter(|pods| self.counts(&pods.query, pod, node)) {
            Arc::make_mut(pods).post(node, id, is_present);
        }
    }

    /// Reads every pod, and changes nothing that a decision depends on.
    fn is_up_to_date(&self, known: &PodsByDomain, nodes: &Nodes, charges: &Charges) -> bool {
        let scan = || self.scan(known.query.clone(), charges.keys().collect(), nodes, charges);
        *known == nodes.meter().uncounted(|| self.meter.uncounted(scan))
    }

    /// Every pod that the query is about, and perhaps others.
    fn candidates(&self, query: &PodQuery, charges: &Charges) -> Vec<ChargeId> {
        match query {
            PodQuery::WithAntiAffinity(term) => self.anti_affinities.pods_with(term).collect(),
            PodQuery::Repelling { pod, .. } => {
                self.repelling(pod).collect::<FxHashSet<ChargeId>>().into_iter().collect()
            }
            PodQuery::Meeting { terms, .. } => terms
                .first()
                .map(|term| self.labels.candidates(term, charges, &self.meter))
                .unwrap_or_default(),
            PodQuery::Spread { rule, .. } => self.labels.candidates(&rule.term, charges, &self.meter),
        }
    }

    fn scan(
        &self,
        query: PodQuery,
        candidates: Vec<ChargeId>,
        nodes: &Nodes,
        charges: &Charges,
    ) -> PodsByDomain {
        let mut found = PodsByDomain::empty(query);
        if let PodQuery::Spread { filter, topologies, .. } = &found.query {
            self.meter.spend(nodes.len() * (filter.size().steps() + topologies.len()));
            let covered = nodes.values().filter(|node| found.query.covers(node));
            let domains =
                covered.filter_map(|node| Some((found.domain_of(node)?.clone(), FxHashSet::default())));
            found.domains = domains.collect();
        }

        for id in candidates {
            let node = &nodes[charges[id].node];
            if charges[id].applied_constraints().is_some_and(|pod| self.counts(&found.query, pod, node)) {
                found.post(node, id, true);
            }
        }
        found
    }

    fn counts(&self, query: &PodQuery, pod: &PodConstraints, node: &Node) -> bool {
        let is_meant = match query {
            PodQuery::WithAntiAffinity(term) => pod.anti_affinity().contains(term),
            PodQuery::Repelling { pod: other, topology } => {
                self.repels_by(pod, other).any(|label| label == topology)
            }
            PodQuery::Meeting { terms, .. } => terms.iter().all(|term| self.selects(term, pod)),
            PodQuery::Spread { rule: Spread { term, .. }, .. } => {
                !pod.is_terminating && term.pods != Some(Vec::new()) && self.selects(term, pod)
            }
        };
        is_meant && query.covers(node)
    }
}
