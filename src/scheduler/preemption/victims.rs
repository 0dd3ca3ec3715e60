//! Which of the pods that may be taken to take, for one container on one node.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::claimant::Claimant;
use super::cost::Cost;
use super::planner::Planner;
use super::rules::Objections;
use crate::scheduler::ids::{ApplicationId, ChargeId, Millis, NodeId, PartitionId};
use crate::scheduler::neighbours::Neighbourhood;
use crate::scheduler::nodes::Node;
use crate::scheduler::resources::{NOTHING, Resource, Resources};
use crate::scheduler::spec::GangId;

/// How many sets of victims are weighed on one node, besides those on the way to the first that will do.
const SETS_WEIGHED: usize = 64;

/// How many units are compared where any node's will do.
const UNITS_COMPARED: usize = 32;
/// What it costs to judge one unit by the rules.
const STEPS_PER_UNIT: usize = 20;

/// A pod with all that would end with it: its gang or, for a master, its application.
#[derive(PartialEq)]
pub(super) struct Unit {
    pub pod: ChargeId,
    pub pods: Vec<ChargeId>,
    pub sizes: BTreeMap<PartitionId, Resources>,
    /// When the last of the pods comes to the end of its minimum runtime, if that is still to come.
    pub protected_until: Option<Millis>,
}

/// Names a unit that may have several pods. A master's has no gang.
pub(super) type UnitKey<'a> = (ApplicationId, Option<&'a GangId>);

/// The units that one container may not take for want of these resources, so that a gang is not judged anew on each of its nodes.
pub(super) type RefusedUnits<'a> = RefCell<FxHashSet<(UnitKey<'a>, Vec<Resource>)>>;

/// What keeps a container out, before any victim has gone.
#[derive(Default)]
pub(super) struct Shortfall {
    pub resources: Vec<Resource>,
    /// The pods that break its rules about other pods.
    pub rivals: FxHashSet<ChargeId>,
    /// Those of them whose own anti-affinity is in the way.
    pub repelling: FxHashSet<ChargeId>,
}

/// Victims that the rules allow.
pub(super) struct Taking {
    pub pods: Vec<ChargeId>,
    pub objections: Objections,
    pub cost: Cost,
}

/// What still keeps a container off a node.
#[derive(Default, PartialEq)]
struct Lack {
    room: Resources,
    /// How far the rules about other pods are from being met.
    clashes: i64,
}

/// A search of one node, by branch and bound.
struct VictimSearch<'s, 'a> {
    planner: &'s Planner<'a>,
    claimant: &'s Claimant,
    id: NodeId,
    node: &'s Node,
    neighbourhood: Option<&'s Neighbourhood<'s>>,
    shortfall: Shortfall,
    best: Option<Taking>,
    sets_left: usize,
    /// How many of the first units that are chosen cannot be done without.
    required: usize,
}

impl Unit {
    pub fn size_in(&self, partition: PartitionId) -> &Resources {
        self.sizes.get(&partition).unwrap_or(&NOTHING)
    }
}

impl Shortfall {
    pub fn of(resource: Resource) -> Self {
        Self { resources: vec![resource], ..Self::default() }
    }
}

impl Lack {
    fn is_nothing(&self) -> bool {
        self.room.is_zero() && self.clashes == 0
    }
}

impl<'a> Planner<'a> {
    /// `None` for a pod that ends alone.
    pub fn unit_key(&self, charge: ChargeId) -> Option<UnitKey<'a>> {
        let (payer, pod) = (self.payer(charge), self.candidate(charge));
        match &pod.gang {
            _ if payer.is_master => Some((payer.application, None)),
            Some(gang) if !pod.is_spare => Some((payer.application, Some(gang))),
            _ => None,
        }
    }

    pub fn unit(&self, pod: ChargeId) -> Unit {
        let pods: Vec<ChargeId> = self.unit_key(pod).map_or_else(
            || vec![pod],
            |(application, gang)| {
                let all = self.by_application[&application]
                    .iter()
                    .copied()
                    .filter(|other| !self.gone.contains(other));
                all.filter(|other| gang.is_none() || self.candidate(*other).gang.as_ref() == gang).collect()
            },
        );
        self.unit_of(pod, pods)
    }

    pub fn unit_of(&self, pod: ChargeId, pods: Vec<ChargeId>) -> Unit {
        let mut sizes = BTreeMap::<PartitionId, Resources>::new();
        for &charge in &pods {
            *sizes.entry(self.partition_of(charge)).or_default() += &self.size(charge);
        }
        self.spend(pods.len() / 16);
        Unit {
            pod,
            sizes,
            protected_until: pods.iter().filter_map(|pod| self.protected_until(*pod)).max(),
            pods,
        }
    }

    /// The units of these pods that may yet be taken, each once.
    pub fn units_of(&self, pods: impl Iterator<Item = ChargeId>) -> impl Iterator<Item = Unit> {
        let mut seen = FxHashSet::default();
        pods.filter(|pod| self.is_exposed.contains_key(*pod) && !self.gone.contains(pod))
            .filter(move |pod| self.unit_key(*pod).is_none_or(|key| seen.insert(key)))
            .map(|pod| self.unit(pod))
    }

    /// `None` unless the claimant may take all these units at once.
    pub fn taking(&self, claimant: &Claimant, shortfall: &Shortfall, units: &[&Unit]) -> Option<Taking> {
        self.ledger.spend(STEPS_PER_UNIT * units.len());
        let pods = union(units);
        let objections = self.judge(claimant, shortfall, units, &pods)?;
        Some(Taking { cost: self.cost(&pods, &objections), pods, objections })
    }

    /// The cheapest unit, on any node, that the claimant may take and that has a pod which `helps`.
    pub fn cheapest(
        &self,
        claimant: &Claimant,
        shortfall: &Shortfall,
        helps: impl Fn(ChargeId) -> bool,
    ) -> Option<Taking> {
        self.spend(1 + self.exposed.len() / 100);
        let helpful = self
            .exposed
            .iter()
            .copied()
            .filter(|pod| self.partition_of(*pod) == claimant.partition && helps(*pod));
        let takings = self.units_of(helpful).filter_map(|unit| self.taking(claimant, shortfall, &[&unit]));
        takings.take(UNITS_COMPARED).min_by_key(|taking| taking.cost)
    }

    /// The victims on one node that make room at the least cost.
    pub fn victims_on(
        &self,
        claimant: &Claimant,
        id: NodeId,
        neighbourhood: Option<&Neighbourhood>,
        refused: &RefusedUnits<'a>,
    ) -> Option<Taking> {
        self.spend(1);
        let (node, shortfall) = (&self.ledger.nodes()[id], Shortfall::default());
        let mut search = VictimSearch {
            planner: self,
            claimant,
            id,
            node,
            neighbourhood,
            shortfall,
            best: None,
            sets_left: SETS_WEIGHED,
            required: 0,
        };
        let lack = search.lack(&[]);
        if lack.is_nothing() {
            return self.taking(claimant, &search.shortfall, &[]);
        }
        let is_rival = |pod: &ChargeId| lack.clashes > 0 && search.lack(&[*pod]).clashes < lack.clashes;
        let repelling: FxHashSet<ChargeId> =
            neighbourhood.iter().flat_map(|around| around.repelling_from(node)).collect();
        self.spend(repelling.len() / 16);
        let mut afar: Vec<ChargeId> =
            repelling.iter().copied().filter(|pod| self.node_of(*pod) != id).collect();
        afar.sort_unstable();
        let devices = neighbourhood.and_then(Neighbourhood::devices).filter(|_| lack.clashes > 0);
        let remote = devices.map(|devices| self.remote_holders(devices, id)).unwrap_or_default();
        let rivals = node
            .charges
            .iter()
            .copied()
            .filter(is_rival)
            .chain(afar.iter().chain(&remote).copied())
            .collect();
        search.shortfall = Shortfall { resources: lack.room.kinds().collect(), rivals, repelling };
        // Those that repel it from other nodes must all go, so there is nothing to choose among them.
        if !afar.iter().all(|pod| self.is_exposed.contains_key(*pod)) {
            return None;
        }
        let afar: Vec<Unit> = self.units_of(afar.into_iter()).collect();
        let mut chosen: Vec<&Unit> = afar.iter().collect();
        let refusal = |pod: ChargeId| {
            let is_plain =
                self.is_exposed.contains_key(pod) && search.shortfall.rivals.is_empty() && !self.is_lent(pod);
            Some((is_plain.then(|| self.unit_key(pod))??, search.shortfall.resources.clone()))
        };
        let is_open = |pod: &ChargeId| refusal(*pod).is_none_or(|own| !refused.borrow().contains(&own));
        let (mut units, mut is_last_plain): (Vec<(Cost, Unit)>, bool) = (Vec::new(), false);
        let pods = || node.charges.iter().chain(&remote).copied();
        let sharing = self.units_with_sharers(pods().take_while(|_| devices.is_some()));
        for unit in self.units_of(pods().filter(is_open)).chain(sharing) {
            // One pod that may be taken without any objection speaks for the next if that is like it.
            let is_plain = unit.pods.len() == 1
                && unit.protected_until.is_none()
                && self.spared.is_empty()
                && search.shortfall.rivals.is_empty();
            if is_plain && is_last_plain && units.last().is_some_and(|(_, last)| self.are_alike(last, &unit))
            {
                self.ledger.spend(STEPS_PER_UNIT / 4);
                units.push((self.cost(&unit.pods, &Objections::default()), unit));
            } else if let Some(taking) = self.taking(claimant, &search.shortfall, &[&unit]) {
                is_last_plain = is_plain && taking.objections == Objections::default();
                units.push((taking.cost, unit));
            } else {
                refused.borrow_mut().extend(refusal(unit.pod));
            }
        }
        units.sort_by_key(|(cost, _)| *cost);
        let all: Vec<&Unit> = units.iter().map(|(_, unit)| unit).collect();
        let lack = if chosen.is_empty() { lack } else { search.lack(&union(&chosen)) };
        if lack.is_nothing() {
            return search.promising(&chosen);
        }
        if !search.lack(&union(&[&chosen[..], &all].concat())).is_nothing() {
            return None;
        }
        search.required = chosen.len();
        if let Some(enough) = all.iter().find(|unit| search.lack(&unit.pods).is_nothing()) {
            search.consider(&[enough]);
        }
        search.extend(&mut chosen, &lack, &search.with_kinds(&all));
        self.spend((SETS_WEIGHED - search.sets_left) / 8);
        search.best
    }
}

impl VictimSearch<'_, '_> {
    fn lack(&self, victims: &[ChargeId]) -> Lack {
        let mut room = self.node.available();
        for charge in victims.iter().filter(|charge| self.planner.node_of(**charge) == self.id) {
            room += &self.planner.size(*charge);
        }
        let short = self.planner.backlog.charged(self.claimant.ask).beyond(&room);
        let clashes = self.neighbourhood.iter().flat_map(|each| each.clashes(self.node, victims));
        Lack { room: short, clashes: clashes.map(|(_, count)| count).sum() }
    }

    /// Each unit, with a number that it shares with those that would do just as much for the container.
    fn with_kinds<'u>(&self, units: &[&'u Unit]) -> Vec<(&'u Unit, usize)> {
        let kind = |unit: &&'u Unit| {
            let (payer, pod) = (self.planner.payer(unit.pod), self.planner.candidate(unit.pod));
            (payer.queue, &payer.user, &unit.sizes, &pod.budgets, self.lack(&unit.pods))
        };
        let kinds: Vec<_> = units.iter().map(kind).collect();
        let firsts = kinds.iter().filter_map(|kind| kinds.iter().position(|other| other == kind));
        units.iter().copied().zip(firsts).collect()
    }

    /// Tries each of `units` beside those `chosen`, which leave this `lack`.
    fn extend<'u>(&mut self, chosen: &mut Vec<&'u Unit>, lack: &Lack, units: &[(&'u Unit, usize)]) {
        let mut tried = Vec::new();
        for (at, &(unit, kind)) in units.iter().enumerate() {
            // The units come cheapest first, so one that is like an earlier one can do no better.
            if tried.contains(&kind) {
                continue;
            } else if !tried.is_empty() {
                let Some(left) = self.sets_left.checked_sub(1) else { return };
                self.sets_left = left;
            }
            tried.push(kind);
            chosen.push(unit);
            let rest = self.lack(&union(chosen));
            if rest.is_nothing() {
                self.consider(chosen);
            } else if rest != *lack && self.promising(chosen).is_some() {
                self.extend(chosen, &rest, &units[at + 1..]);
            }
            chosen.pop();
        }
    }

    /// Keeps units that are enough, less any that the rest can do without, if they are the best so far.
    fn consider(&mut self, enough: &[&Unit]) {
        let mut needed = enough.to_vec();
        for at in (self.required..needed.len().saturating_sub(1)).rev() {
            let spared = needed.remove(at);
            if !self.lack(&union(&needed)).is_nothing() {
                needed.insert(at, spared);
            }
        }
        self.best = self.promising(&needed).or(self.best.take());
    }

    /// `None` unless the units may be taken, and cost less than the best so far.
    fn promising(&self, units: &[&Unit]) -> Option<Taking> {
        let taking = self.planner.taking(self.claimant, &self.shortfall, units)?;
        self.best.as_ref().is_none_or(|best| taking.cost < best.cost).then_some(taking)
    }
}

pub(super) fn union(units: &[&Unit]) -> Vec<ChargeId> {
    let mut all: Vec<ChargeId> = units.iter().flat_map(|unit| &unit.pods).copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}
