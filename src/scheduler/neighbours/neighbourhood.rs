//! Judges nodes for one pod, by the pods that are on or near them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Neighbours;
use super::domains::{CountedPods, PodQuery, PodsByDomain};
use crate::scheduler::charges::Charges;
use crate::scheduler::devices::DeviceCheck;
use crate::scheduler::ids::{ChargeId, Name};
use crate::scheduler::meter::Meter;
use crate::scheduler::nodes::{Node, Nodes};
use crate::scheduler::spec::{AskSpec, HOSTNAME, PodConstraints, PodTerm, Spread};

/// Up to this many terms that select a pod are followed one by one, and their answers serve other pods too.
const FEW_TERMS: usize = 8;
/// What a node loses for each alternative of a claim that it passes over: as much as the heaviest preference.
const ALTERNATIVE_WEIGHT: i64 = 100;

/// Why a node that has room will not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    Affinity,
    AntiAffinity,
    Spread,
    Port,
    Disk,
    NoDriver,
    AttachLimit,
    VolumeInUse,
    Devices,
    /// The devices would take a queue past its maximum, or room that is held.
    DeviceLimit,
}

struct SpreadCount<'a> {
    rule: &'a Spread,
    pods: CountedPods,
    /// Whether the pod counts towards its own rule.
    selects_itself: bool,
    /// The fewest pods in any domain, or 0 while there are too few domains.
    least: i64,
    /// How many domains have just so many.
    at_least: usize,
}

impl SpreadCount<'_> {
    fn find_least(&mut self, meter: &Meter) {
        let domains = self.pods.counts().len();
        meter.spend(2 * domains);
        self.least = if domains >= self.rule.min_domains { self.pods.counts().min().unwrap_or(0) } else { 0 };
        self.at_least = self.pods.counts().filter(|count| *count == self.least).count();
    }

    /// Follows a change of one in the node's domain. It counts afresh only when the least may have changed.
    fn follow(&mut self, node: &Node, change: i64, meter: &Meter) {
        let after = self.pods.near(node, &[]).unwrap_or(0);
        self.at_least += usize::from(after == self.least);
        let has_left_least = after - change == self.least;
        if after < self.least || (has_left_least && self.at_least <= 1) {
            self.find_least(meter);
        } else if has_left_least {
            self.at_least -= 1;
        }
    }
}

/// The pods that are considered beside one.
#[derive(Clone, Copy)]
pub struct Company<'a, 'f> {
    /// The pods of its gang, which a search may [suppose](Neighbourhood::suppose) to be placed.
    pub fellows: &'f [&'a PodConstraints],
    /// If false, what runs now is taken to have gone, except where the pod seeks it.
    pub heeds_running: bool,
    /// If false, the devices that claims hold are taken to be free.
    pub heeds_devices: bool,
}

impl Company<'_, '_> {
    pub const RUNNING: Self = Self { fellows: &[], heeds_running: true, heeds_devices: true };
}

/// The other pods that matter to one pod.
pub struct Neighbourhood<'a> {
    neighbours: &'a Neighbours,
    charges: &'a Charges,
    pod: &'a PodConstraints,
    heeds_running: bool,
    affinity: Vec<CountedPods>,
    /// The pods that this one must keep away from, by its rules or by theirs.
    anti_affinity: Vec<CountedPods>,
    /// How many of the first of those are by the rules of running pods.
    repelling: usize,
    /// What it costs to judge a node, the pods on it aside.
    steps_per_node: usize,
    spread: Vec<SpreadCount<'a>>,
    /// The pods that have a volume which this one must have to itself.
    volume_users: Vec<ChargeId>,
    preferred: Vec<(i64, Arc<PodsByDomain>)>,
    /// By node, the supposed pods that may compete with this one for a port or a volume.
    supposed: FxHashMap<Name, Vec<&'a PodConstraints>>,
    devices: Option<DeviceCheck<'a>>,
}

impl<'a> Neighbourhood<'a> {
    /// The neighbourhood of the ask's next pod, or `None` if no other pod can matter to it.
    pub fn of(
        spec: &'a AskSpec,
        company: Company<'a, '_>,
        neighbours: &'a Neighbours,
        nodes: &Nodes,
        charges: &'a Charges,
        devices: Option<DeviceCheck<'a>>,
    ) -> Option<Self> {
        let (pod, Company { fellows, heeds_running, .. }) = (spec.constraints.as_deref()?, company);
        let find_running = |query: PodQuery| neighbours.pods_by_domain(query, nodes, charges);
        let find = |query: PodQuery| {
            CountedPods::from(if heeds_running {
                find_running(query)
            } else {
                PodsByDomain::empty(query).into()
            })
        };
        let selects_it = |term: &&PodTerm| neighbours.selects(term, pod);
        let mut against_it = queries_for_repelling(pod, neighbours, nodes);
        let repelling = against_it.len();
        for term in fellows.iter().flat_map(|fellow| fellow.anti_affinity()).filter(selects_it) {
            let query = PodQuery::WithAntiAffinity(term.clone());
            if !against_it.contains(&query) {
                against_it.push(query);
            }
        }
        if against_it.is_empty()
            && pod.rules.is_none()
            && pod.ports.is_empty()
            && !pod.has_volumes()
            && devices.is_none()
        {
            return None;
        }
        let volume_users = neighbours.exclusive_claims(pod).filter(|_| heeds_running).flat_map(|claim| {
            neighbours.meter.spend(charges.len());
            let has_claim = move |other: &PodConstraints| other.claims.contains(claim);
            charges.keys().filter(move |id| charges[*id].applied_constraints().is_some_and(has_claim))
        });
        let mut around = Self {
            neighbours,
            charges,
            pod,
            heeds_running,
            affinity: Vec::new(),
            anti_affinity: against_it.into_iter().map(find).collect(),
            repelling,
            steps_per_node: 0,
            spread: Vec::new(),
            volume_users: volume_users.collect(),
            preferred: Vec::new(),
            supposed: FxHashMap::default(),
            devices,
        };
        around.steps_per_node = 2
            * (around.anti_affinity.len()
                + pod.affinity().len()
                + pod.anti_affinity().len()
                + pod.spread().len());
        let Some(rules) = &pod.rules else { return Some(around) };
        let meeting = |terms: &[PodTerm], term: &PodTerm| PodQuery::Meeting {
            terms: terms.into(),
            topology: term.topology.clone(),
        };
        let selected_by = |term: &PodTerm| meeting(std::slice::from_ref(term), term);
        around.anti_affinity.extend(rules.anti_affinity.iter().map(selected_by).map(find));
        // As in Kubernetes, a pod counts towards affinity only if it meets every term.
        around
            .affinity
            .extend(rules.affinity.iter().map(|term| find_running(meeting(&rules.affinity, term)).into()));
        for rule in rules.spread.iter().filter(|_| heeds_running) {
            let pods = find(PodQuery::Spread {
                rule: rule.clone(),
                topologies: rules.spread.iter().map(|each| each.term.topology.clone()).collect(),
                partition: spec.partition.clone(),
                filter: spec.filter.clone(),
            });
            let mut spread = SpreadCount {
                rule,
                pods,
                selects_itself: neighbours.selects(&rule.term, pod),
                least: 0,
                at_least: 0,
            };
            spread.find_least(&neighbours.meter);
            around.spread.push(spread);
        }
        let preferred = rules.preferred_pods.iter();
        around.preferred.extend(preferred.map(|(weight, term)| (*weight, find_running(selected_by(term)))));
        around.preferred.retain(|(_, pods)| !pods.domains.is_empty());
        Some(around)
    }

    /// Supposes that `change` more of a fellow's pods were on the node, or fewer if it is negative.
    pub fn suppose(&mut self, fellow: &'a PodConstraints, node: &Node, change: i64) {
        for pods in self.affinity.iter_mut().chain(&mut self.anti_affinity) {
            pods.suppose(self.neighbours, fellow, node, change);
        }
        for spread in &mut self.spread {
            if spread.pods.suppose(self.neighbours, fellow, node, change) {
                spread.follow(node, change, &self.neighbours.meter);
            }
        }
        if let Some((devices, want)) = self.devices.as_mut().zip(fellow.wanted_devices()) {
            if change > 0 { devices.suppose(want, node) } else { devices.take_back() }
        }
        if self.pod.shares_a_port_with(fellow) || (self.pod.has_volumes() && fellow.has_volumes()) {
            // A search takes back what it supposed last, first.
            let pods = self.supposed.entry(node.name.clone()).or_default();
            pods.resize(pods.len().saturating_add_signed(change as isize), fellow);
        }
    }

    /// The running pods whose own anti-affinity keeps this one off the node. One may come more than once.
    pub fn repelling_from(&self, node: &Node) -> impl Iterator<Item = ChargeId> {
        self.anti_affinity[..self.repelling].iter().flat_map(|pods| pods.running.pods_near(node))
    }

    pub fn is_repelled(&self) -> bool {
        self.repelling > 0
    }

    /// Whether the pod has an affinity that no running pod meets.
    pub fn lacks_company(&self) -> bool {
        !self.affinity.is_empty() && self.affinity.iter().all(|pods| pods.running.domains.is_empty())
    }

    /// A bound on how many pods like this one its own anti-affinity and spreads let into `room`, which says how many
    /// fit on each node. `others` are the rest of its gang, which may even a spread out.
    pub fn most_admitted(&self, room: &[(&Node, u32)], others: &[&PodConstraints]) -> u64 {
        let by_domain = |label: &Name| {
            let mut domains = FxHashMap::<Option<&Name>, i64>::default();
            for (node, fits) in room {
                let domain = node.spec.as_ref().and_then(|spec| spec.labels.get(label));
                *domains.entry(domain).or_default() += i64::from(*fits);
            }
            domains
        };
        let apart = self.neighbours.keeps_apart_by(self.pod).map(|label| {
            by_domain(label).into_iter().map(|(domain, fits)| if domain.is_some() { 1 } else { fits }).sum()
        });
        let is_its_own = |spread: &&SpreadCount| {
            let selects = |pod: &PodConstraints| self.neighbours.selects(&spread.rule.term, pod);
            spread.selects_itself && !others.iter().any(|other| selects(other))
        };
        let spread = self.spread.iter().filter(is_its_own).map(|SpreadCount { rule, pods, .. }| {
            let (fits, domains) = (by_domain(&rule.term.topology), &pods.running.domains);
            let ranges = domains
                .iter()
                .map(|(domain, pods)| (pods.len() as i64, *fits.get(&Some(domain)).unwrap_or(&0)));
            let least = ranges
                .clone()
                .map(|(now, more)| now + more)
                .min()
                .filter(|_| domains.len() >= rule.min_domains);
            let uncounted =
                fits.iter().filter(|(domain, _)| domain.is_some_and(|domain| !domains.contains_key(domain)));
            let counted = ranges.map(|(now, more)| (least.unwrap_or(0) + rule.max_skew - now).clamp(0, more));
            counted.chain(uncounted.map(|(_, fits)| *fits)).sum()
        });
        apart.chain(spread).min().map_or(u64::MAX, i64::unsigned_abs)
    }

    pub fn admits(&self, node: &Node) -> bool {
        self.clashes_among_pods(node, &[]).iter().all(|(_, count)| *count == 0)
            && self.devices.as_ref().is_none_or(|devices| devices.find(node, &[]).is_some())
    }

    pub fn devices(&self) -> Option<&DeviceCheck<'a>> {
        self.devices.as_ref()
    }

    /// Whether only the devices that are in use, if anything, keep the pod off the node.
    pub fn admits_but_for_devices(&self, node: &Node) -> bool {
        self.clashes_among_pods(node, &[]).iter().all(|(_, count)| *count == 0)
    }

    /// The rules that the pod would break on the node.
    pub fn broken_rules(&self, node: &Node) -> impl Iterator<Item = Clash> + use<> {
        self.clashes(node, &[]).filter(|(_, count)| *count > 0).map(|(clash, _)| clash)
    }

    /// How far each rule is from being met on the node, supposing that the pods `without` had gone.
    pub fn clashes(&self, node: &Node, without: &[ChargeId]) -> impl Iterator<Item = (Clash, i64)> + use<> {
        self.clashes_among_pods(node, without).into_iter().chain(self.device_clash(node, without))
    }

    fn device_clash(&self, node: &Node, without: &[ChargeId]) -> Option<(Clash, i64)> {
        let devices = self.devices.as_ref().filter(|devices| devices.find(node, without).is_none())?;
        Some(match without.is_empty() && devices.is_only_limited(node) {
            true => (Clash::DeviceLimit, 1),
            false => (Clash::Devices, 1 + devices.pods_in_the_way(node, without).len() as i64),
        })
    }

    fn clashes_among_pods(&self, node: &Node, without: &[ChargeId]) -> [(Clash, i64); 8] {
        self.neighbours.meter.spend(self.steps_per_node * (1 + without.len() / 8));
        [
            (Clash::Affinity, i64::from(!self.meets_affinity(node, without))),
            (
                Clash::AntiAffinity,
                self.anti_affinity.iter().filter_map(|pods| pods.near(node, without)).sum(),
            ),
            (Clash::Spread, self.skew(node, without)),
            (Clash::Port, self.port_users(node, without)),
            (Clash::Disk, self.disk_users(node, without)),
            (Clash::NoDriver, self.neighbours.lacks_a_driver(self.pod, &node.name).into()),
            (Clash::AttachLimit, self.excess_volumes(node, without)),
            (Clash::VolumeInUse, self.rivals_for_volumes(without)),
        ]
    }

    pub fn has_preferences(&self) -> bool {
        !self.preferred.is_empty()
            || self.devices.as_ref().is_some_and(DeviceCheck::has_alternatives)
            || self.pod.rules.as_ref().is_some_and(|rules| !rules.preferred_nodes.is_empty())
    }

    pub fn score(&self, node: &Node) -> i64 {
        let of_pods = self.preferred.iter().map(|(weight, pods)| weight * pods.near(node, &[]).unwrap_or(0));
        let terms = self.pod.rules.iter().flat_map(|rules| &rules.preferred_nodes);
        self.neighbours.meter.spend(
            2 * self.preferred.len() + terms.clone().map(|(_, term)| term.size().steps()).sum::<usize>(),
        );
        let met = terms.filter(|(_, term)| {
            node.spec.as_ref().is_some_and(|spec| term.matches(&node.name, &spec.labels))
        });
        let devices = self.devices.iter().filter(|devices| devices.has_alternatives());
        let of_devices = devices
            .filter_map(|devices| Some(-ALTERNATIVE_WEIGHT * devices.find(node, &[])?.passed_over as i64));
        met.map(|(weight, _)| *weight).chain(of_pods).chain(of_devices).sum()
    }

    pub fn admits_a_new_node(&self) -> bool {
        let can_join =
            |pods: &CountedPods| &**pods.running.topology() != HOSTNAME && !pods.running.domains.is_empty();
        self.volume_users.is_empty() && (self.affinity.iter().all(can_join) || self.is_first_of_its_kind(&[]))
    }

    /// Whether the pod is the first of a group with affinity only to itself. Such a pod may go anywhere.
    fn is_first_of_its_kind(&self, without: &[ChargeId]) -> bool {
        let mut others = self.affinity.iter().flat_map(|pods| pods.running.domains.values().flatten());
        others.all(|other| without.contains(other))
            && self.affinity.iter().all(|pods| pods.supposed.is_empty())
            && self.neighbours.meets_affinity_of(self.pod, self.pod)
    }

    fn rivals_for_volumes(&self, without: &[ChargeId]) -> i64 {
        let supposed = self.neighbours.exclusive_claims(self.pod).flat_map(|claim| {
            self.supposed.values().flatten().filter(move |fellow| fellow.claims.contains(claim))
        });
        (self.volume_users.iter().filter(|user| !without.contains(user)).count() + supposed.count()) as i64
    }

    fn meets_affinity(&self, node: &Node, without: &[ChargeId]) -> bool {
        self.affinity.iter().all(|pods| {
            pods.near(node, without).is_some_and(|count| count > 0 || self.is_first_of_its_kind(without))
        })
    }

    fn skew(&self, node: &Node, without: &[ChargeId]) -> i64 {
        let excess = self.spread.iter().map(|SpreadCount { rule, pods, selects_itself, least, .. }| {
            let itself = i64::from(*selects_itself);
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

    fn disk_users(&self, node: &Node, without: &[ChargeId]) -> i64 {
        if self.pod.own_volumes.is_empty() {
            return 0;
        }
        self.pods_on(node, without).filter(|other| self.pod.shares_a_disk_with(other)).count() as i64
    }

    fn excess_volumes(&self, node: &Node, without: &[ChargeId]) -> i64 {
        if !self.pod.has_volumes() || !self.neighbours.attach_limits.contains_key(&node.name) {
            return 0;
        }
        let gone = node.charges.iter().filter(|id| !self.charges[**id].is_applied || without.contains(id));
        let leaving: Vec<&PodConstraints> =
            gone.filter_map(|id| self.charges[*id].constraints.as_deref()).collect();
        let staying: Vec<&PodConstraints> = self.pods_on(node, without).collect();
        self.neighbours.excess_volumes(self.pod, &node.name, &staying, self.heeds_running.then_some(&leaving))
    }

    fn pods_on(&self, node: &Node, without: &[ChargeId]) -> impl Iterator<Item = &PodConstraints> {
        let running = node.charges.iter().filter(|id| self.heeds_running && !without.contains(id));
        let supposed = self.supposed.get(&node.name).into_iter().flatten().copied();
        let cost = |other: &&PodConstraints| {
            self.neighbours
                .meter
                .spend(1 + other.claims.len() + self.pod.ports.len() * other.ports.len() / 16)
        };
        running.filter_map(|id| self.charges[*id].applied_constraints()).chain(supposed).inspect(cost)
    }
}

/// The queries for the running pods whose anti-affinity selects this one.
fn queries_for_repelling(pod: &PodConstraints, neighbours: &Neighbours, nodes: &Nodes) -> Vec<PodQuery> {
    let terms: Vec<&PodTerm> = neighbours.terms_against(pod).take(FEW_TERMS + 1).collect();
    if terms.len() <= FEW_TERMS {
        return terms.into_iter().cloned().map(PodQuery::WithAntiAffinity).collect();
    }
    let mut topologies: BTreeSet<&Name> = BTreeSet::new();
    for (term, _) in neighbours.anti_affinities.candidates(pod) {
        if !topologies.contains(&term.topology)
            && nodes.any_has_label(&term.topology)
            && neighbours.selects(term, pod)
        {
            topologies.insert(&term.topology);
        }
    }
    let pod = Box::new(PodConstraints {
        namespace: pod.namespace.clone(),
        labels: pod.labels.clone(),
        ..PodConstraints::default()
    });
    topologies
        .into_iter()
        .map(|topology| PodQuery::Repelling { pod: pod.clone(), topology: topology.clone() })
        .collect()
}
