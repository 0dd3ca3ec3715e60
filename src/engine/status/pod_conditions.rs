//! What the PodScheduled condition of each unbound pod should say.
//!
//! Autoscalers act on the reason Unschedulable, so only pods that another node would let run have it.

use rustc_hash::FxHashMap;

use super::StatusInputs;
use crate::engine::demands::{Demand, DemandKey};
use crate::model::{Key, Reason, ReasonCode};
use crate::scheduler::{AskId, Shortage};

impl StatusInputs<'_> {
    /// `shortages` say how many containers of each demand more nodes would let run.
    pub fn pod_conditions(self, shortages: &[Shortage]) -> Vec<(Key, Reason)> {
        let shortages: FxHashMap<AskId, &Shortage> =
            shortages.iter().map(|shortage| (shortage.ask, shortage)).collect();
        let mut conditions = Vec::new();
        let mut add =
            |pod: &Key, reason: Option<Reason>| conditions.extend(reason.map(|reason| (pod.clone(), reason)));
        for (application, group) in self.cache.groups.iter() {
            for (batch, pods) in &group.batches {
                let Some(demand) = self.demands.get(&DemandKey::Batch(application.clone(), batch.clone()))
                else {
                    continue;
                };
                let reasons = LineReasons::of(demand, &shortages);
                for (place, (_, pod)) in pods.iter().enumerate() {
                    add(pod, demand.obstacle.clone().or_else(|| Some(reasons.as_ref()?.at(place))));
                }
            }
        }
        for pods in self.launcher.spares().values() {
            let owner = pods.first().and_then(|pod| Some(&self.launcher.unbound(pod)?.spare.as_ref()?.owner));
            let Some(reasons) =
                owner.and_then(|owner| LineReasons::of(self.demands.of_source(owner)?, &shortages))
            else {
                continue;
            };
            for (place, pod) in pods.iter().enumerate() {
                add(
                    pod,
                    self.launcher
                        .unbound(pod)
                        .filter(|unbound| !unbound.is_granted())
                        .map(|_| reasons.at(place)),
                );
            }
        }
        for pod in self.launcher.preparing() {
            add(pod, self.launcher.unbound(pod).and_then(|unbound| unbound.volume_wait().cloned()));
        }
        conditions
    }
}

/// What the pods in one demand's line should show.
struct LineReasons {
    /// How many of the first another node would let run.
    unschedulable: usize,
    first: Reason,
    rest: Reason,
}

impl LineReasons {
    fn of(demand: &Demand, shortages: &FxHashMap<AskId, &Shortage>) -> Option<Self> {
        let (reason, shortage) = (demand.reason_in_line()?, shortages.get(&demand.ask?));
        Some(Self {
            unschedulable: shortage.map_or(0, |shortage| shortage.containers as usize),
            first: Reason { code: ReasonCode::Unschedulable, ..reason.clone() },
            rest: shortage.and_then(|shortage| shortage.rest.as_ref()).map_or(reason, Reason::from),
        })
    }

    fn at(&self, place: usize) -> Reason {
        if place < self.unschedulable { &self.first } else { &self.rest }.clone()
    }
}
