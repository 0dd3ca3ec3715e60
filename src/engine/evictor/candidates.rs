//! Describes every pod that holds room to a plan of preemption. On a large cluster that is half of the plan's time, so each
//! pod is read once, and what pods have in common is worked out once.

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SecondaryMap;

use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::pods::ManagedPod;
use crate::engine::worklist::Alarm;
use crate::lifecycle::Slot;
use crate::model::{Disruption, Key, Role};
use crate::scheduler::{
    CandidateState, ChargeId, DEFAULT_PARTITION, GangId, Millis, PodConstraints, PreemptionCandidate,
    Selector, SelectorIndex,
};

/// What it costs to describe one pod to the scheduler.
const STEPS_PER_POD: usize = 10;
/// How many disruption budgets one pod is checked against, of those that its labels do not rule out at a glance.
const MAX_BUDGETS: usize = 16;
/// How long after the end of its grace period a pod is overdue. A kubelet needs a while to clean up and report.
pub const OVERDUE_AFTER: Millis = 30_000;

pub type PodsByCharge<'a> = SecondaryMap<ChargeId, (&'a Key, &'a ManagedPod)>;

/// The pods of one owner in one task group.
struct Cohort<'a> {
    owner: &'a Key,
    /// How many of them have yet to be counted towards the floor, if they can run on without the rest.
    floor: Option<u32>,
    gang: Option<GangId>,
}

/// What orders pods by age, the oldest first. Of two that were made in the same second, the one with the higher index
/// counts as the newer.
struct Birth {
    /// When it was placed, then its index, then its try.
    moment: u128,
    cohort: u32,
    /// The pod's place among the candidates.
    at: u32,
}

/// The disruption budgets, numbered in the cluster's order.
struct Budgets<'a> {
    selectors: Vec<Option<&'a Selector>>,
    index: SelectorIndex,
}

impl<'a> Budgets<'a> {
    fn of(cache: &'a Cache) -> Self {
        let mut index = SelectorIndex::default();
        for (at, (key, budget)) in cache.cluster.budgets().enumerate() {
            budget.selector().inspect(|selector| index.insert(at, Some(&key.namespace), selector));
        }
        Self { selectors: cache.cluster.budgets().map(|(_, budget)| budget.selector()).collect(), index }
    }

    fn covering(&self, pod: &PodConstraints) -> Vec<usize> {
        let candidates = self.index.candidates(&pod.namespace, &pod.labels).take(MAX_BUDGETS);
        candidates.filter(|at| self.selectors[*at].is_some_and(|selector| pod.matches(selector))).collect()
    }
}

/// In the order of their charges, which is how a plan reads them fastest.
pub fn describe<'a>(cache: &'a Cache, cx: &mut Context) -> (Vec<PreemptionCandidate>, PodsByCharge<'a>) {
    let mut pods = PodsByCharge::with_capacity(cache.pods.len());
    pods.extend(cache.pods.charged().map(|(key, charge, pod)| (charge, (key, pod))));
    cx.spend(STEPS_PER_POD * cache.pods.len());
    let (mut candidates, mut births, mut cohorts) = read(&pods, cache, cx);
    let mut owners: Vec<&Key> = cohorts.iter().map(|cohort| cohort.owner).collect();
    owners.sort_unstable();
    let ranks: Vec<usize> =
        cohorts.iter().map(|cohort| owners.partition_point(|other| *other < cohort.owner)).collect();
    let age = |birth: &Birth| (birth.moment, ranks[birth.cohort as usize]);
    births.sort_unstable_by_key(age);
    for twins in births.chunk_by_mut(|one, other| age(one) == age(other)) {
        twins.sort_unstable_by_key(|birth| pods[candidates[birth.at as usize].charge].0);
    }
    for (birth_order, Birth { cohort, at, .. }) in births.into_iter().enumerate() {
        let pod = &mut candidates[at as usize];
        // The oldest pods of an elastic gang make up its floor, and it can spare the rest.
        let floor = cohorts[cohort as usize].floor.as_mut().filter(|_| pod.state < CandidateState::Leaving);
        pod.is_spare = floor.is_some_and(|left| std::mem::replace(left, left.saturating_sub(1)) == 0);
        pod.birth_order = birth_order;
    }
    (candidates, pods)
}

/// All of each candidate that does not depend on its age.
fn read<'a>(
    pods: &PodsByCharge<'a>,
    cache: &Cache,
    cx: &mut Context,
) -> (Vec<PreemptionCandidate>, Vec<Birth>, Vec<Cohort<'a>>) {
    let noticed: FxHashSet<ChargeId> =
        cache.pods.notices().keys().filter_map(|key| cache.pods.get(key)?.charge).collect();
    let (mut candidates, mut births) = (Vec::with_capacity(pods.len()), Vec::with_capacity(pods.len()));
    let (mut cohorts, mut known, budgets) = (Vec::new(), FxHashMap::default(), Budgets::of(cache));
    for (at, (charge, &(_, pod))) in (0..).zip(pods) {
        let (cohort, is_from_default) =
            *known.entry((&pod.owner, pod.role.as_ref().map(|role| &role.gang))).or_insert_with(|| {
                cohorts.push(Cohort {
                    owner: &pod.owner.target.key,
                    floor: floor_of(pod, cache),
                    gang: gang_of(pod, cache),
                });
                (cohorts.len() as u32 - 1, home_partition(pod, cache) == Some(DEFAULT_PARTITION))
            });
        let state = match pod.is_leaving() {
            true => state_of_leaving(pod, charge, cx),
            false if noticed.contains(&charge) => CandidateState::Noticed,
            false => CandidateState::Running,
        };
        let Slot { index, try_number } = pod.slot;
        let moment = u128::from(pod.seen.placed_at) << 64 | u128::from(index) << 32 | u128::from(try_number);
        births.push(Birth { moment, cohort, at });
        candidates.push(PreemptionCandidate {
            charge,
            state,
            gang: cohorts[cohort as usize].gang.clone(),
            is_spare: false,
            is_from_default: is_from_default && !(pod.role.is_some() && pod.names_partition),
            birth_order: 0,
            started: pod.started,
            budgets: if budgets.selectors.is_empty() {
                Vec::new()
            } else {
                budgets.covering(&pod.constraints)
            },
        });
    }
    (candidates, births, cohorts)
}

/// A pod's room is counted on until it is overdue. The plan is then made again.
fn state_of_leaving(pod: &ManagedPod, charge: ChargeId, cx: &mut Context) -> CandidateState {
    let delay = OVERDUE_AFTER.saturating_mul(cx.scheduler.overdue_factor(charge));
    match pod.due_to_be_gone().map(|due| due.saturating_add(delay)) {
        Some(overdue) if overdue <= cx.now => return CandidateState::Overdue,
        Some(overdue) => cx.worklist.set_alarm(overdue, Alarm::Sweep),
        None => {}
    }
    CandidateState::Leaving
}

/// How many pods the pod's ask or role needs, if it can run on without the rest.
fn floor_of(pod: &ManagedPod, cache: &Cache) -> Option<u32> {
    match &pod.role {
        Some(role) if disruption_of(pod, role, cache).is_some_and(|mode| mode != Disruption::Floor) => None,
        Some(role) => Some(cache.groups.get(&pod.owner.target.key)?.roles.floor(role.gang.as_ref()?)?.count),
        None => cache.workloads.min_count(
            cache.workloads.ask_of(&pod.owner).filter(|ask| !ask.stored.spec.terms.restarts_gang())?,
        ),
    }
}

/// The gang that ends with the pod. An ask that restarts whole is one, even if its containers start one by one.
fn gang_of(pod: &ManagedPod, cache: &Cache) -> Option<GangId> {
    if let Some(role) = &pod.role {
        if let Some((group, mode)) = role.pod_group.as_ref().zip(disruption_of(pod, role, cache)) {
            let is_whole = mode == Disruption::All || floor_of(pod, cache).is_some();
            return is_whole.then(|| GangId::TaskGroup(group.name.clone()));
        }
        // The roles of a group start together, but each is preempted by itself.
        return role.gang.clone().filter(|_| floor_of(pod, cache) > Some(1)).map(GangId::TaskGroup);
    }
    let restarts_whole =
        cache.workloads.ask_of(&pod.owner).is_some_and(|ask| ask.stored.spec.terms.restarts_gang());
    cache.workloads.gang_of(&pod.owner).or(restarts_whole.then(|| GangId::Ask(pod.owner.uid.clone())))
}

/// `None` for a pod that names no PodGroup.
fn disruption_of(pod: &ManagedPod, role: &Role, cache: &Cache) -> Option<Disruption> {
    Some(cache.groups.get(&pod.owner.target.key)?.pod_groups.of(role)?.disruption)
}

/// The partition that a worker belongs in, wherever it runs. `None` for a master that Bobbin made.
fn home_partition<'a>(pod: &ManagedPod, cache: &'a Cache) -> Option<&'a str> {
    let of_application = &*pod.application(&cache.workloads)?.admission.partition;
    match cache.workloads.ask_of(&pod.owner) {
        Some(ask) => Some(ask.stored.spec.terms.partition.as_deref().unwrap_or(of_application)),
        None => pod.role.is_some().then_some(of_application),
    }
}
