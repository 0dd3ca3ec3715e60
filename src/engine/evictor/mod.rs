//! Turns the scheduler's plan of preemption into what becomes of each victim: it is given notice, spared when the
//! need has passed, or stopped when its notice runs out. The notice is an annotation on the pod, so it survives a
//! restart, and the evictor keeps nothing.

mod candidates;

use std::collections::BTreeMap;

use self::candidates::OVERDUE_AFTER;
use super::cache::Cache;
use super::context::Context;
use super::kept_room::KeptRoom;
use super::pods::ManagedPod;
use super::worklist::Alarm;
use crate::model::{Key, News};
use crate::scheduler::{
    AskId, CandidateState, ChargeId, Millis, Name, PreemptionCandidate, Victim, Withheld,
};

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
    /// The kept room that is taken.
    pub given_up: Vec<ChargeId>,
    /// The asks that would have their guarantee but for a setting.
    pub withheld: BTreeMap<AskId, Withheld>,
}

/// Makes a plan afresh, so that a victim is stopped only for a need that exists at this instant.
/// Kept room has no pod to lose, so it goes first and needs no notice.
pub fn plan(cache: &Cache, kept_room: &KeptRoom, cx: &mut Context) -> EvictionPlan {
    let notices = cache.pods.notices();
    if notices.is_empty() && !cx.scheduler.may_preempt() {
        return EvictionPlan::default();
    }
    let (mut candidates, pods) = candidates::describe(cache, cx);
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

    let mut victims: BTreeMap<&Key, (&ManagedPod, Victim)> = BTreeMap::new();
    let mut given_up = Vec::new();
    let plan = cx.scheduler.plan_preemption(&candidates, budgets, cx.now);
    if let Some(at) = plan.replan_at {
        cx.worklist.set_alarm(at, Alarm::Sweep);
    }
    for victim in plan.victims {
        match pods.get(victim.charge) {
            Some(&(key, pod)) => drop(victims.insert(key, (pod, victim))),
            None => given_up.push(victim.charge),
        }
    }
    let spared =
        notices.keys().filter(|key| !victims.contains_key(key)).map(|key| (key.clone(), Eviction::Spare));
    let taken =
        victims.iter().map(|(key, (pod, victim))| ((*key).clone(), eviction(key, pod, victim, cache, cx)));
    EvictionPlan { evictions: spared.chain(taken).collect(), given_up, withheld: plan.withheld }
}

fn eviction(key: &Key, pod: &ManagedPod, victim: &Victim, cache: &Cache, cx: &mut Context) -> Eviction {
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
        let partition = cx.scheduler.partition_of(victim.charge).cloned().unwrap_or_default();
        cx.outbox.add_news(News::Preempted {
            queue,
            partition,
            application: application.stored.meta.key.clone(),
        });
    }
    Eviction::Stop(format!("Preempted to make room for {}.", cx.scheduler.claimant(victim.ask)))
}
