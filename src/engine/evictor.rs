//! Turns the scheduler's plan of preemption into what becomes of each victim: it is given notice, spared when the
//! need has passed, or stopped when its notice runs out. The notice is an annotation on the pod, so it survives a
//! restart, and the evictor keeps nothing.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::context::Context;
use super::kept_room::KeptRoom;
use super::pods::ManagedPod;
use super::worklist::Alarm;
use crate::model::{Key, News, Owner};
use crate::scheduler::{
    AskId, CandidateState, ChargeId, DEFAULT_PARTITION, GangId, Millis, Name, PreemptionCandidate, Withheld,
};
use crate::scheduler::{PodConstraints, Selector, SelectorIndex};

/// How long after the end of its grace period a pod is overdue. A kubelet needs a while to clean up and report.
const OVERDUE_AFTER: Millis = 30_000;
/// How many disruption budgets one pod is checked against, of those that its labels do not rule out at a glance.
const MAX_BUDGETS: usize = 16;
/// What it costs to describe one pod to the scheduler.
const STEPS_PER_POD: usize = 10;

#[derive(Debug)]
pub enum Eviction {
    /// The pod's notice is withdrawn.
    Spare,
    /// The pod will be stopped at this time, if it is still a victim then.
    Notice(Millis),
    /// The pod is stopped now, with this message.
    Stop(String),
}

#[derive(Debug, Default)]
pub struct EvictionPlan {
    pub evictions: Vec<(Key, Eviction)>,
    /// The asks that would have their guarantee but for a setting.
    pub withheld: BTreeMap<AskId, Withheld>,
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

/// Makes a plan afresh, so that a victim is stopped only for a need that exists at this instant.
/// Kept room has no pod to lose, so it goes first and needs no notice.
pub fn plan(cache: &Cache, kept_room: &mut KeptRoom, cx: &mut Context) -> EvictionPlan {
    let notices = cache.pods.notices();
    if notices.is_empty() && !cx.scheduler.may_preempt() {
        return EvictionPlan::default();
    }
    let mut charged: Vec<(&Key, ChargeId, &ManagedPod)> = cache.pods.charged().collect();
    // Of two pods that were made in the same second, the one with the higher index counts as the newer.
    charged.sort_unstable_by_key(|(key, _, pod)| (pod.seen.placed_at, pod.slot, *key));
    let mut candidates = candidates(&charged, cache, cx);
    let kept = kept_room.charges().zip(candidates.len()..);
    candidates.extend(kept.map(|(charge, birth_order)| PreemptionCandidate {
        charge,
        state: CandidateState::Kept,
        gang: None,
        is_spare: true,
        is_from_default: false,
        birth_order,
        started: cx.now,
        budgets: Vec::new(),
    }));
    let budgets = cache.cluster.budgets().map(|(_, budget)| budget.disruptions_allowed).collect();
    let mut pods: FxHashMap<ChargeId, _> =
        charged.into_iter().map(|(key, charge, pod)| (charge, (key, pod))).collect();
    let mut victims: BTreeMap<&Key, (&ManagedPod, AskId)> = BTreeMap::new();
    let plan = cx.scheduler.plan_preemption(&candidates, budgets, cx.now);
    if let Some(at) = plan.replan_at {
        cx.worklist.set_alarm(at, Alarm::Sweep);
    }
    for victim in plan.victims {
        match pods.remove(&victim.charge) {
            Some((key, pod)) => drop(victims.insert(key, (pod, victim.ask))),
            None => kept_room.give_up(victim.charge, cx),
        }
    }
    let spared =
        notices.keys().filter(|key| !victims.contains_key(key)).map(|key| (key.clone(), Eviction::Spare));
    let taken = victims
        .iter()
        .map(|(key, (pod, claimant))| ((*key).clone(), eviction(key, pod, *claimant, cache, cx)));
    EvictionPlan { evictions: spared.chain(taken).collect(), withheld: plan.withheld }
}

/// `charged` is oldest first.
fn candidates(
    charged: &[(&Key, ChargeId, &ManagedPod)],
    cache: &Cache,
    cx: &mut Context,
) -> Vec<PreemptionCandidate> {
    // The oldest pods of an elastic gang make up its floor, and it can spare the rest.
    let mut older: FxHashMap<(&Owner, Option<&Name>), u32> = FxHashMap::default();
    let (mut candidates, budgets) = (Vec::with_capacity(charged.len()), Budgets::of(cache));
    cx.spend(STEPS_PER_POD * charged.len());
    for (birth_order, &(key, charge, pod)) in charged.iter().enumerate() {
        let is_spare = floor_of(pod, cache).filter(|_| !pod.is_leaving()).is_some_and(|needed| {
            let count =
                older.entry((&pod.owner, pod.role.as_ref().and_then(|role| role.gang.as_ref()))).or_default();
            *count += 1;
            *count > needed
        });
        let state = match cache.pods.notices().contains_key(key) {
            _ if pod.is_leaving() => state_of_leaving(pod, charge, cx),
            true => CandidateState::Noticed,
            false => CandidateState::Running,
        };

        candidates.push(PreemptionCandidate {
            charge,
            state,
            gang: gang_of(pod, cache),
            is_spare,
            is_from_default: home_partition(pod, cache) == Some(DEFAULT_PARTITION),
            birth_order,
            started: pod.started,
            budgets: budgets.covering(&pod.constraints),
        });
    }
    candidates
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
        Some(role) => Some(cache.groups.get(&pod.owner.target.key)?.roles.floor(role.gang.as_ref()?)?.count),
        None => cache.workloads.min_count(
            cache.workloads.ask_of(&pod.owner).filter(|ask| !ask.stored.spec.terms.restarts_gang())?,
        ),
    }
}

/// The gang that ends with the pod. An ask that restarts whole is one, even if its containers start one by one.
fn gang_of(pod: &ManagedPod, cache: &Cache) -> Option<GangId> {
    if let Some(role) = &pod.role {
        // The roles of a group start together, but each is preempted by itself.
        return role.gang.clone().filter(|_| floor_of(pod, cache) > Some(1)).map(GangId::TaskGroup);
    }
    let restarts_whole =
        cache.workloads.ask_of(&pod.owner).is_some_and(|ask| ask.stored.spec.terms.restarts_gang());
    cache.workloads.gang_of(&pod.owner).or(restarts_whole.then(|| GangId::Ask(pod.owner.uid.clone())))
}

/// The partition that a worker belongs in, wherever it runs. `None` for a pod that cannot have borrowed.
fn home_partition<'a>(pod: &ManagedPod, cache: &'a Cache) -> Option<&'a str> {
    let of_application = &*pod.application(&cache.workloads)?.admission.partition;
    match cache.workloads.ask_of(&pod.owner) {
        Some(ask) => Some(ask.stored.spec.terms.partition.as_deref().unwrap_or(of_application)),
        None => (pod.role.is_some() && !pod.names_partition).then_some(of_application),
    }
}

fn eviction(key: &Key, pod: &ManagedPod, claimant: AskId, cache: &Cache, cx: &mut Context) -> Eviction {
    let application = pod.application(&cache.workloads);
    let queue: Name = application.map(|found| found.admission.queue.clone()).unwrap_or_default();
    let notice = cache.cluster.notice(&queue);
    // An annotation holds whole seconds.
    let latest =
        if notice == 0 { cx.now } else { cx.now.saturating_add(notice).div_ceil(1000).saturating_mul(1000) };
    // The notice that the pod shows is capped, since whoever can edit the pod could put it off for ever.
    let deadline = cache.pods.notices().get(key).map_or(latest, |given| latest.min(*given));
    if deadline > cx.now {
        return Eviction::Notice(deadline);
    }
    cx.worklist.set_alarm(cx.now.saturating_add(pod.span.grace).saturating_add(OVERDUE_AFTER), Alarm::Sweep);
    if let Some(application) = application {
        cx.outbox.add_news(News::Preempted { queue, application: application.stored.meta.key.clone() });
    }
    Eviction::Stop(format!("Preempted to make room for {}.", cx.scheduler.claimant(claimant)))
}
