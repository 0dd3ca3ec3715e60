//! Judges nodes for one pod, by the pods that are on or near them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Neighbours;
use super::domains::{PodQuery, PodsByDomain};
use crate::scheduler::charges::Charges;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::nodes::{Node, Nodes};
use crate::scheduler::spec::{AskSpec, HOSTNAME, PodConstraints, PodTerm, Spread};

/// Why a node that has room will not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    Affinity,
    AntiAffinity,
    Spread,
    Port,
    AttachLimit,
    VolumeInUse,
}

struct SpreadCount<'a> {
    rule: &'a Spread,
    pods: Arc<PodsByDomain>,
    /// The fewest pods in any domain, or 0 while there are too few domains.
    least: i64,
}

/// The other pods that matter to one pod.
pub struct Neighbourhood<'a> {
    neighbours: &'a Neighbours,
    charges: &'a Charges,
    pod: &'a PodConstraints,
    affinity: Vec<Arc<PodsByDomain>>,
    /// The pods that this one must keep away from, by its rules or by theirs.
    anti_affinity: Vec<Arc<PodsByDomain>>,
    spread: Vec<SpreadCount<'a>>,
    /// The pods that have a volume which this one must have to itself.
    volume_users: Vec<ChargeId>,
    preferred: Vec<(i64, Arc<PodsByDomain>)>,
}

impl<'a> Neighbourhood<'a> {
    /// The neighbourhood of the ask's next pod, or `None` if no other pod can matter to it.
    pub fn of(
        spec: &'a AskSpec,
        neighbours: &'a Neighbours,
        nodes: &Nodes,
        charges: &'a Charges,
    ) -> Option<Self> {
        let pod = spec.constraints.as_deref()?;
        let find = |query: PodQuery| neighbours.pods_by_domain(query, nodes, charges);
        let against_it = neighbours.anti_affinities.keys().filter(|term| neighbours.selects(term, pod));
        let anti_affinity: Vec<Arc<PodsByDomain>> =
            against_it.map(|term| find(PodQuery::WithAntiAffinity(term.clone()))).collect();
        if anti_affinity.is_empty() && pod.rules.is_none() && pod.ports.is_empty() && !pod.has_volumes() {
            return None;
        }
        let is_exclusive =
            |claim: &&Name| neighbours.volumes.get(*claim).is_some_and(|each| each.is_exclusive);
        let volume_users = pod.claims.iter().filter(is_exclusive).flat_map(|claim| {
            let has_claim = move |other: &PodConstraints| other.claims.contains(claim);
            charges.keys().filter(move |id| charges[*id].applied_constraints().is_some_and(has_claim))
        });
        let mut around = Self {
            neighbours,
            charges,
            pod,
            affinity: Vec::new(),
            anti_affinity,
            spread: Vec::new(),
            volume_users: volume_users.collect(),
            preferred: Vec::new(),
        };
        let Some(rules) = &pod.rules else { return Some(around) };
        let meeting = |terms: &[PodTerm], topology: &Name| {
            find(PodQuery::Meeting { terms: terms.into(), topology: topology.clone() })
        };
        let selected_by = |term: &PodTerm| meeting(std::slice::from_ref(term), &term.topology);
        around.anti_affinity.extend(rules.anti_affinity.iter().map(selected_by));
        // As in Kubernetes, a pod counts towards affinity only if it meets every term.
        around.affinity.extend(rules.affinity.iter().map(|term| meeting(&rules.affinity, &term.topology)));
        for rule in &rules.spread {
            let pods = find(PodQuery::Spread {
                rule: rule.clone(),
                topologies: rules.spread.iter().map(|each| each.term.topology.clone()).collect(),
                partition: spec.partition.clone(),
                filter: spec.filter.clone(),
            });
            let least = pods.domains.values().map(FxHashSet::len).min();
            let least = least.filter(|_| pods.domains.len() >= rule.min_domains).unwrap_or(0) as i64;
            around.spread.push(SpreadCount { rule, pods, least });
        }
        around
            .preferred
            .extend(rules.preferred_pods.iter().map(|(weight, term)| (*weight, selected_by(term))));
        Some(around)
    }

    pub fn admits(&self, node: &Node) -> bool {
        self.clashes(node, &[]).iter().all(|(_, count)| *count == 0)
    }

    /// The rules that the pod would break on the node.
    pub fn broken_rules(&self, node: &Node) -> impl Iterator<Item = Clash> + use<> {
        self.clashes(node, &[]).into_iter().filter(|(_, count)| *count > 0).map(|(clash, _)| clash)
    }

    /// How far each rule is from being met on the node, supposing that the pods `without` had gone.
    pub fn clashes(&self, node: &Node, without: &[ChargeId]) -> [(Clash, i64); 6] {
        [
            (Clash::Affinity, i64::from(!self.meets_affinity(node, without))),
            (
                Clash::AntiAffinity,
                self.anti_affinity.iter().filter_map(|pods| pods.near(node, without)).sum(),
            ),
            (Clash::Spread, self.skew(node, without)),
            (Clash::Port, self.port_users(node, without)),
            (Clash::AttachLimit, self.excess_volumes(node, without)),
            (
                Clash::VolumeInUse,
                self.volume_users.iter().filter(|user| !without.contains(user)).count() as i64,
            ),
        ]
    }

    pub fn has_preferences(&self) -> bool {
        !self.preferred.is_empty()
            || self.pod.rules.as_ref().is_some_and(|rules| !rules.preferred_nodes.is_empty())
    }

    pub fn score(&self, node: &Node) -> i64 {
        let of_pods = self.preferred.iter().map(|(weight, pods)| weight * pods.near(node, &[]).unwrap_or(0));
        let terms = self.pod.rules.iter().flat_map(|rules| &rules.preferred_nodes);
        let met = terms.filter(|(_, term)| {
            node.spec.as_ref().is_some_and(|spec| term.matches(&node.name, &spec.labels))
        });
        met.map(|(weight, _)| *weight).chain(of_pods).sum()
    }

    pub fn admits_a_new_node(&self) -> bool {
        let can_join = |pods: &Arc<PodsByDomain>| &**pods.topology() != HOSTNAME && !pods.domains.is_empty();
        self.volume_users.is_empty() && (self.affinity.iter().all(can_join) || self.is_first_of_its_kind(&[]))
    }

    /// Whether the pod is the first of a group with affinity only to itself. Such a pod may go anywhere.
    fn is_first_of_its_kind(&self, without: &[ChargeId]) -> bool {
        let mut terms = self.pod.rules.iter().flat_map(|rules| &rules.affinity);
        let mut others = self.affinity.iter().flat_map(|pods| pods.domains.values().flatten());
        others.all(|other| without.contains(other))
            && terms.all(|term| self.neighbours.selects(term, self.pod))
    }

    fn meets_affinity(&self, node: &Node, without: &[ChargeId]) -> bool {
        self.affinity.iter().all(|pods| {
            pods.near(node, without).is_some_and(|count| count > 0 || self.is_first_of_its_kind(without))
        })
    }

    fn skew(&self, node: &Node, without: &[ChargeId]) -> i64 {
        let excess = self.spread.iter().map(|SpreadCount { rule, pods, least }| {
            let itself = i64::from(self.neighbours.selects(&rule.term, self.pod));
            pods.near(node, without)
                .map_or(1, |count| (count + itself - count.min(*least) - rule.max_skew).max(0))
        });
        excess.sum()
    }

    fn port_users(&self, node: &Node, without: &[ChargeId]) -> i64 {
        if self.pod.ports.is_empty() {
            return 0;
        }
        self.pods_on(node, without).filter(|other| self.pod.shares_a_port_with(other)).count() as i64
    }

    fn excess_volumes(&self, node: &Node, without: &[ChargeId]) -> i64 {
        let limits = self.neighbours.attach_limits.get(&node.name).filter(|_| self.pod.has_volumes());
        let excess = limits.into_iter().flatten().map(|(driver, limit)| {
            let is_drivers = |claim: &&Name| {
                self.neighbours
                    .volumes
                    .get(*claim)
                    .is_some_and(|volume| volume.driver.as_ref() == Some(driver))
            };
            let mut attached = BTreeSet::new();
            let mut attach = |pod: &PodConstraints| {
                let claims =
                    pod.claims.iter().filter(is_drivers).filter(|claim| attached.insert(Name::clone(claim)));
                (claims.count() + pod.new_volumes.iter().filter(|own| *own == driver).count()) as i64
            };
            let before: i64 = self.pods_on(node, without).map(&mut attach).sum();
            match attach(self.pod) {
                0 => 0,
                added => (before + added - limit).max(0),
            }
        });
        excess.sum()
    }

    fn pods_on(&self, node: &Node, without: &[ChargeId]) -> impl Iterator<Item = &PodConstraints> {
        let present = node.charges.iter().filter(|id| !without.contains(id));
        present.filter_map(|id| self.charges[*id].applied_constraints())
    }
}
