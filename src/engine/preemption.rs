//! Carries out the scheduler's plan: gives victims notice, withdraws it when the need has passed, and
//! stops them when it runs out. The notice is an annotation on the pod, so it survives a restart.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::pods::Ours;
use super::source::{Gang, Owner};
use super::write::{Notice, Urgency};
use super::{Alarm, Engine};
use crate::api::{PreemptionNotice, keys};
use crate::lifecycle::{Cause, Ending};
use crate::model::{Key, Kind, Meta, Reply, Verb, time};
use crate::scheduler::{AskId, ChargeId, DEFAULT_PARTITION, Fate, GangId, Millis, Name, PreemptionCandidate};

/// With the pauses between them, about ten seconds.
const MARK_RETRIES: u32 = 7;

pub fn notice_patch(uid: &str, deadline: Option<Millis>) -> Verb {
    Verb::MergePatch(json!({"metadata": {"uid": uid, "annotations": {keys::PREEMPT_AT: deadline.map(time)}}}))
}

pub fn preempted_mark(uid: &str, now: Millis) -> Verb {
    let condition = json!({
        "type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler",
        "message": "bobbin: preempted to give another its share", "lastTransitionTime": time(now),
    });
    Verb::PatchStatus(json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}))
}

impl Engine {
    /// A victim is stopped only on a plan made this instant.
    pub(super) fn preempt(&mut self) {
        // Until the asks found at start are in line, every need would seem to have passed.
        if !self.granting || (self.notices.is_empty() && !self.scheduler.may_preempt()) {
            return;
        }
        let all = self.pods.iter().filter(|_| self.settings.preemption.enabled);
        let mut charged: Vec<(&Key, ChargeId, &Ours)> =
            all.filter_map(|(key, pod)| Some((key, pod.charge?, pod.ours.as_deref()?))).collect();
        // Of two that were made in the same second, the higher index counts as the newer.
        charged.sort_unstable_by_key(|(key, _, ours)| (ours.created, ours.slot, *key));
        let mut members = FxHashMap::default();
        let occupants: Vec<PreemptionCandidate> = charged
            .iter()
            .enumerate()
            .map(|(order, (key, charge, ours))| self.occupant(key, *charge, ours, order, &mut members))
            .collect();
        let mut pods: FxHashMap<ChargeId, Key> =
            charged.into_iter().map(|(key, charge, _)| (charge, key.clone())).collect();
        let budgets = self.budgets.values().map(|budget| budget.disruptions_allowed).collect();
        let plan = self.scheduler.plan_preemption(&occupants, budgets, self.now);
        let victims: BTreeMap<Key, AskId> =
            plan.into_iter().filter_map(|victim| Some((pods.remove(&victim.charge)?, victim.ask))).collect();
        for spared in
            self.notices.keys().filter(|pod| !victims.contains_key(pod)).cloned().collect::<Vec<Key>>()
        {
            self.set_notice(&spared, None);
        }
        victims.iter().for_each(|(pod, ask)| self.press(pod, *ask));
    }

    /// `members` counts each gang's older pods: the oldest make up its `minCount`.
    fn occupant(
        &self,
        key: &Key,
        charge: ChargeId,
        ours: &Ours,
        birth_order: usize,
        members: &mut FxHashMap<Name, u32>,
    ) -> PreemptionCandidate {
        let ask = self.asks.get(&ours.owner.target.key).filter(|_| ours.owner.target.kind == Kind::Ask);
        let application = self.application_of_pod(ours);
        let gang = match ask.map(|ask| (self.gang_of(ask), ask.stored.spec.terms.restarts_gang())) {
            Some((Some(Gang::OfApplication), _)) => Some(GangId::Application),
            Some((Some(Gang::OfAsk), _) | (_, true)) => Some(GangId::Ask(ours.owner.uid.clone())),
            Some(_) => None,
            None if ours.role.is_some() => {
                let role = ours.role.as_ref().filter(|role| {
                    self.groups.get(&ours.owner.target.key).is_some_and(|group| group.is_gang(role))
                });
                role.and_then(|role| role.gang.clone()).map(GangId::TaskGroup)
            }
            None => {
                application.filter(|application| application.stored.spec.gang).map(|_| GangId::Application)
            }
        };
        let elastic = ask.filter(|ask| !ours.is_leaving() && !ask.stored.spec.terms.restarts_gang());
        let is_spare = elastic.and_then(|ask| self.min_count(ask)).is_some_and(|needed| {
            let count = members.entry(ours.owner.uid.clone()).or_default();
            *count += 1;
            *count > needed
        });
        let partition = ask.and_then(|ask| {
            ask.stored.spec.terms.partition.as_deref().or(Some(&application?.standing.partition))
        });
        let partition = partition.or(ours
            .role
            .as_ref()
            .and(application)
            .map(|found| &*found.standing.partition)
            .filter(|_| !ours.names_partition));
        let fate = match self.notices.contains_key(key) {
            _ if ours.is_leaving() => Fate::Leaving,
            true => Fate::Noticed,
            false => Fate::Running,
        };
        let budget = self.budgets.iter().position(|(own, budget)| {
            own.namespace == key.namespace && budget.covers(&ours.constraints.labels)
        });
        PreemptionCandidate {
            charge,
            fate,
            gang,
            is_spare,
            is_from_default: partition == Some(DEFAULT_PARTITION),
            birth_order,
            budget,
        }
    }

    fn press(&mut self, pod: &Key, beneficiary: AskId) {
        let Some(ours) = self.pods.get(pod).and_then(|pod| pod.ours.as_deref()) else { return };
        let own = self.application_of_pod(ours).map(|found| found.standing.queue.clone()).unwrap_or_default();
        let notice = self
            .inherited(&own, |terms| terms.preemption.as_ref()?.notice)
            .map_or(self.settings.preemption.notice, |(_, notice)| notice);
        // An annotation holds whole seconds, and whoever can edit the pod could put it off for ever.
        let latest = if notice.millis == 0 {
            self.now
        } else {
            self.now.saturating_add(notice.millis).div_ceil(1000).saturating_mul(1000)
        };
        let deadline = self.notices.get(pod).map_or(latest, |given| latest.min(*given));
        if deadline > self.now {
            self.alarms.enter(deadline, Alarm::Sweep);
            return self.set_notice(pod, Some(deadline));
        }
        let message = format!("Preempted to make room for {}.", self.scheduler.claimant(beneficiary));
        let application = self.application_of_pod(ours).map(|found| found.stored.meta.key.clone());
        self.news.extend(application.map(|application| super::News::Preempted { queue: own, application }));
        let Some(ours) = self.ours(pod) else { return };
        ours.seen.ending = Some(Ending::new(Cause::Preempted, &message));
        if ours.role.is_some() {
            // Nothing is recorded of a plain pod, so there is no write to wait for.
            (ours.is_unwanted, ours.owes_mark) = (true, true);
            let meta = Meta { key: pod.clone(), uid: self.pods[pod].uid.clone(), ..Meta::default() };
            self.announce(Kind::Pod, &meta, Notice::warning("Preempted", message));
        }
        self.notices.remove(pod);
        self.introduce(pod);
    }

    fn set_notice(&mut self, pod: &Key, deadline: Option<Millis>) {
        let before = match deadline {
            Some(deadline) => self.notices.insert(pod.clone(), deadline),
            None => self.notices.remove(pod),
        };
        if let Some(owner) =
            self.ours(pod).map(|ours| ours.owner.target.clone()).filter(|_| before != deadline)
        {
            self.plan_status(owner, Urgency::Record);
            self.review_pod(pod);
        }
    }

    pub(super) fn notified(&mut self, pod: Key, uid: &Name, deadline: Option<Millis>, reply: Reply) {
        if reply.error().is_some() {
            return self.try_pod_again(&pod, uid);
        }
        if let Some(ours) =
            self.pods.get_mut(&pod).filter(|pod| pod.uid == *uid).and_then(|pod| pod.ours.as_mut())
        {
            (ours.shown_notice, ours.is_in_hand) = (deadline, false);
            self.review_pod(&pod);
        }
    }

    /// Without the mark a Job counts the loss as a failure. But one that keeps failing must not save the pod.
    pub(super) fn marked_preempted(&mut self, pod: &Key, uid: &Name, reply: &Reply) {
        if let Some(ours) =
            self.pods.get_mut(pod).filter(|pod| pod.uid == *uid).and_then(|pod| pod.ours.as_mut())
        {
            if reply.error().is_some() && ours.failures < MARK_RETRIES {
                return self.try_pod_again(pod, uid);
            }
            (ours.owes_mark, ours.is_in_hand, ours.failures) = (false, false, 0);
            self.review_pod(pod);
        }
    }

    /// By index.
    pub(super) fn notices_of(&self, owner: &Owner) -> impl Iterator<Item = PreemptionNotice> + use<> {
        let own = self.notices.iter().filter_map(|(pod, deadline)| {
            let ours = self
                .pods
                .get(pod)?
                .ours
                .as_ref()
                .filter(|ours| ours.owner == *owner && !ours.is_leaving())?;
            Some((ours.slot.index, *deadline))
        });
        own.collect::<BTreeMap<u32, Millis>>()
            .into_iter()
            .map(|(index, deadline)| PreemptionNotice { index, preempt_at: time(deadline) })
    }
}
