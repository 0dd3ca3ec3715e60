//! Dynamic filters: the rules about where a pod may run that depend on what else runs.
//!
//! They are worked out from the charges that are on the books, so a try that is undone leaves no trace.
//! A pod that has no rule of its own is checked only against the distinct anti-affinity terms in use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::census::{Census, Censuses, Subject};
use super::constraints::matches;
use super::filter::HOSTNAME;
use super::node::Node;
use super::{
    AskId, AskSpec, ChargeId, Labels, Name, NodeId, PodConstraints, PodTerm, Scheduler, Spread, VolumeUse,
};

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

/// What the dynamic filters need to know, beyond the charges.
#[derive(Debug, Default)]
pub(super) struct Surroundings {
    namespaces: FxHashMap<Name, Labels>,
    volumes: FxHashMap<Name, VolumeUse>,
    /// By node, then driver.
    attach_limits: FxHashMap<Name, BTreeMap<Name, i64>>,
    pub repellers: FxHashMap<PodTerm, BTreeSet<ChargeId>>,
    pub censuses: Censuses,
    /// The asks for which another pod's coming or going may make a difference.
    pub sensitive: BTreeSet<AskId>,
    /// Those of them for which one has come or gone.
    pub stirred: Vec<AskId>,
}

/// How things stand for one pod.
pub(super) struct Neighbourhood<'a> {
    scheduler: &'a Scheduler,
    pod: &'a PodConstraints,
    sought: Vec<Arc<Census>>,
    shunned: Vec<Arc<Census>>,
    /// With the least count in any domain.
    spread: Vec<(&'a Spread, Arc<Census>, i64)>,
    /// The pods that have a volume which it must have to itself.
    rivals: Vec<ChargeId>,
    preferred: Vec<(i64, Arc<Census>)>,
}

impl Scheduler {
    pub fn set_namespace(&mut self, name: &Name, labels: Option<Labels>) {
        let changed = replace(&mut self.surroundings.namespaces, name, labels);
        if changed {
            self.forget_censuses();
        }
        self.stir_all(changed);
    }

    pub fn namespace_names(&self) -> impl Iterator<Item = &Name> {
        self.surroundings.namespaces.keys()
    }

    pub fn set_attach_limits(&mut self, node: &Name, limits: Option<BTreeMap<Name, i64>>) {
        let changed = replace(&mut self.surroundings.attach_limits, node, limits);
        self.stir_all(changed);
    }

    pub fn nodes_with_attach_limits(&self) -> impl Iterator<Item = &Name> {
        self.surroundings.attach_limits.keys()
    }

    /// By claim.
    pub fn set_volumes(&mut self, volumes: FxHashMap<Name, VolumeUse>) {
        let changed = std::mem::replace(&mut self.surroundings.volumes, volumes) != self.surroundings.volumes;
        self.stir_all(changed);
    }

    /// Says which pod a charge is for. Until then it affects no other pod but by its size.
    pub fn set_constraints(&mut self, id: ChargeId, constraints: &Arc<PodConstraints>) {
        let Some(charge) =
            self.charges.get(id).filter(|charge| charge.constraints.as_ref() != Some(constraints))
        else {
            return;
        };
        let before = charge.constraints.clone();
        self.post_resident(id, false);
        self.charges[id].constraints = Some(constraints.clone());
        self.post_resident(id, true);
        before.iter().chain([constraints]).for_each(|pod| self.stir(pod));
    }

    pub(super) fn post_resident(&mut self, id: ChargeId, is_booked: bool) {
        let (charge, repellers) = (&mut self.charges[id], &mut self.surroundings.repellers);
        charge.is_booked = is_booked;
        for term in charge.constraints.iter().flat_map(|constraints| constraints.repels()) {
            if is_booked {
                repellers.entry(term.clone()).or_default().insert(id);
            } else if repellers.get_mut(term).is_some_and(|charges| charges.remove(&id) && charges.is_empty())
            {
                repellers.remove(term);
            }
        }
        self.post_to_censuses(id);
    }

    /// Has the asks to which this pod matters look again.
    pub(super) fn stir(&mut self, other: &PodConstraints) {
        let mut sensitive = std::mem::take(&mut self.surroundings.sensitive);
        let is_stirred = |ask: &AskId| {
            let Some(pod) = self.asks.get(*ask).and_then(|ask| ask.spec.constraints.as_ref()) else {
                return true;
            };
            let own = pod.rules.iter().flat_map(|rules| {
                rules
                    .affinity
                    .iter()
                    .chain(&rules.anti_affinity)
                    .chain(rules.spread.iter().map(|each| &each.term))
            });
            own.into_iter().any(|term| self.selects(term, other))
                || other.repels().iter().any(|term| self.selects(term, pod))
                || pod.clashes_with(other)
                || (pod.has_volumes() && other.has_volumes())
        };
        let stirred: Vec<AskId> = sensitive.extract_if(.., is_stirred).collect();
        self.version += stirred.len() as u64;
        self.surroundings.stirred.extend(stirred);
        self.surroundings.sensitive = sensitive;
    }

    pub(super) fn stir_all(&mut self, has_changed: bool) {
        if has_changed && !self.surroundings.sensitive.is_empty() {
            let sensitive = std::mem::take(&mut self.surroundings.sensitive);
            self.surroundings.stirred.extend(sensitive);
            self.version += 1;
        }
    }

    /// Whether two of the ask's containers can never share a node.
    pub(super) fn is_solitary(&self, ask: AskId) -> bool {
        self.asks[ask].spec.constraints.as_ref().is_some_and(|pod| {
            !pod.ports.is_empty() || pod.repels().iter().any(|term| self.selects(term, pod))
        })
    }

    /// The nodes that a gang's member, or a lone container, could not have now even with room.
    pub(super) fn clashing_nodes(&self, ask: AskId) -> FxHashSet<NodeId> {
        let members = self
            .members(ask)
            .into_iter()
            .filter_map(|(member, _)| self.neighbourhood(&self.asks[member].spec));
        let members: Vec<Neighbourhood> = members.collect();
        let nodes = self.nodes.iter().take(if members.is_empty() { 0 } else { usize::MAX });
        nodes
            .filter(|(_, node)| members.iter().all(|member| !member.admits(node)))
            .map(|(id, _)| id)
            .collect()
    }

    /// `None` if no other pod can matter.
    pub(super) fn neighbourhood<'a>(&'a self, spec: &'a AskSpec) -> Option<Neighbourhood<'a>> {
        let pod = spec.constraints.as_deref()?;
        let repelling = self.surroundings.repellers.keys().filter(|term| self.selects(term, pod));
        let mut shunned: Vec<Arc<Census>> =
            repelling.map(|term| self.census(Subject::Repelling(term.clone()))).collect();
        if shunned.is_empty() && pod.rules.is_none() && pod.ports.is_empty() && !pod.has_volumes() {
            return None;
        }
        let meeting = |terms: &[PodTerm], topology: &Name| {
            self.census(Subject::Meeting { terms: terms.into(), topology: topology.clone() })
        };
        let of = |term: &PodTerm| meeting(std::slice::from_ref(term), &term.topology);
        let (mut sought, mut spread, mut preferred) = Default::default();
        if let Some(rules) = &pod.rules {
            shunned.extend(rules.anti_affinity.iter().map(of));
            // As in Kubernetes, a pod counts only if it meets every term.
            sought = rules.affinity.iter().map(|term| meeting(&rules.affinity, &term.topology)).collect();
            spread = rules.spread.iter().map(|own| self.spread(spec, &rules.spread, own)).collect();
            preferred = rules.preferred_pods.iter().map(|(weight, term)| (*weight, of(term))).collect();
        }
        let is_exclusive =
            |claim: &&Name| self.surroundings.volumes.get(*claim).is_some_and(|each| each.is_exclusive);
        let exclusive = pod.claims.iter().filter(is_exclusive);
        let rivals =
            exclusive.flat_map(|claim| self.residents(|other| other.claims.contains(claim))).collect();
        Some(Neighbourhood { scheduler: self, pod, sought, shunned, spread, rivals, preferred })
    }

    fn spread<'a>(&self, spec: &AskSpec, all: &[Spread], own: &'a Spread) -> (&'a Spread, Arc<Census>, i64) {
        let census = self.census(Subject::Spread {
            rule: own.clone(),
            topologies: all.iter().map(|each| each.term.topology.clone()).collect(),
            partition: spec.partition.clone(),
            filter: spec.filter.clone(),
        });
        let least = census
            .domains
            .values()
            .map(FxHashSet::len)
            .min()
            .filter(|_| census.domains.len() >= own.min_domains);
        (own, census, least.unwrap_or(0) as i64)
    }

    fn residents(&self, test: impl Fn(&PodConstraints) -> bool) -> impl Iterator<Item = ChargeId> {
        let booked = self.charges.iter().filter(|(_, charge)| charge.is_booked);
        booked.filter(move |(_, charge)| charge.constraints.as_deref().is_some_and(&test)).map(|(id, _)| id)
    }

    fn residents_on<'a>(
        &'a self,
        node: &'a Node,
        without: &'a [ChargeId],
    ) -> impl Iterator<Item = (ChargeId, &'a PodConstraints)> {
        let present = node.charges.iter().filter(|id| self.charges[**id].is_booked && !without.contains(id));
        present.filter_map(|id| Some((*id, self.charges[*id].constraints.as_deref()?)))
    }

    pub(super) fn selects(&self, term: &PodTerm, pod: &PodConstraints) -> bool {
        let is_in_scope = term.namespaces.contains(&pod.namespace)
            || term.namespace_selector.as_ref().is_some_and(|selector| {
                matches(selector, self.surroundings.namespaces.get(&pod.namespace).unwrap_or(&Labels::new()))
            });
        is_in_scope && term.pods.as_ref().is_some_and(|selector| pod.matches(selector))
    }
}

/// Returns whether that was a change.
fn replace<T: PartialEq + Clone>(map: &mut FxHashMap<Name, T>, key: &Name, value: Option<T>) -> bool {
    let before = match value.clone() {
        Some(value) => map.insert(key.clone(), value),
        None => map.remove(key),
    };
    before != value
}

impl Neighbourhood<'_> {
    pub fn admits(&self, node: &Node) -> bool {
        self.clashes(node, &[]).iter().all(|(_, count)| *count == 0)
    }

    /// How far each rule is from being met, supposing that some pods had gone.
    pub fn clashes(&self, node: &Node, without: &[ChargeId]) -> [(Clash, i64); 6] {
        let beside = self.scheduler.residents_on(node, without).take(if self.pod.ports.is_empty() {
            0
        } else {
            usize::MAX
        });
        [
            (Clash::Affinity, i64::from(!self.has_company(node, without))),
            (Clash::AntiAffinity, self.shunned.iter().filter_map(|census| census.near(node, without)).sum()),
            (Clash::Spread, self.skew(node, without)),
            (Clash::Port, beside.filter(|(_, other)| self.pod.clashes_with(other)).count() as i64),
            (Clash::AttachLimit, self.excess_volumes(node, without)),
            (Clash::VolumeInUse, self.rivals.iter().filter(|rival| !without.contains(rival)).count() as i64),
        ]
    }

    pub fn has_preferences(&self) -> bool {
        !self.preferred.is_empty()
            || self.pod.rules.as_ref().is_some_and(|rules| !rules.preferred_nodes.is_empty())
    }

    pub fn score(&self, node: &Node) -> i64 {
        let of_pods =
            self.preferred.iter().map(|(weight, census)| weight * census.near(node, &[]).unwrap_or(0));
        let terms = self.pod.rules.iter().flat_map(|rules| &rules.preferred_nodes);
        let met = terms.filter(|(_, term)| {
            node.spec.as_ref().is_some_and(|spec| term.matches(&node.name, &spec.labels))
        });
        met.map(|(weight, _)| *weight).chain(of_pods).sum()
    }

    pub fn admits_a_new_node(&self) -> bool {
        let can_join = |census: &Arc<Census>| &**census.topology() != HOSTNAME && !census.domains.is_empty();
        self.rivals.is_empty() && (self.sought.iter().all(can_join) || self.is_first(&[]))
    }

    /// The first of a group that seeks only its own kind may go anywhere.
    fn is_first(&self, without: &[ChargeId]) -> bool {
        let mut terms = self.pod.rules.iter().flat_map(|rules| &rules.affinity);
        let mut company = self.sought.iter().flat_map(|census| census.domains.values().flatten());
        company.all(|other| without.contains(other))
            && terms.all(|term| self.scheduler.selects(term, self.pod))
    }

    fn has_company(&self, node: &Node, without: &[ChargeId]) -> bool {
        self.sought
            .iter()
            .all(|census| census.near(node, without).is_some_and(|count| count > 0 || self.is_first(without)))
    }

    fn skew(&self, node: &Node, without: &[ChargeId]) -> i64 {
        let excess = self.spread.iter().map(|(own, census, least)| {
            let itself = i64::from(self.scheduler.selects(&own.term, self.pod));
            census
                .near(node, without)
                .map_or(1, |count| (count + itself - count.min(*least) - own.max_skew).max(0))
        });
        excess.sum()
    }

    fn excess_volumes(&self, node: &Node, without: &[ChargeId]) -> i64 {
        let surroundings = &self.scheduler.surroundings;
        let limits = surroundings.attach_limits.get(&node.name).filter(|_| self.pod.has_volumes());
        let excess = limits.into_iter().flatten().map(|(driver, limit)| {
            let (mut claims, mut count) = (BTreeSet::new(), 0);
            let mut attach = |pod: &PodConstraints| {
                let is_drivers = |claim: &&Name| {
                    surroundings
                        .volumes
                        .get(*claim)
                        .is_some_and(|volume| volume.driver.as_ref() == Some(driver))
                };
                count += pod
                    .claims
                    .iter()
                    .filter(is_drivers)
                    .filter(|claim| claims.insert(Name::clone(claim)))
                    .count();
                count += pod.new_volumes.iter().filter(|own| *own == driver).count();
                count as i64
            };
            let before = self.scheduler.residents_on(node, without).map(|(_, other)| attach(other)).last();
            Some(attach(self.pod))
                .filter(|after| *after > before.unwrap_or(0))
                .map_or(0, |after| (after - limit).max(0))
        });
        excess.sum()
    }
}
