//! The engine checks its books against the pods that it knows of, and mends what differs.
//! A difference is always a bug, which this keeps from costing capacity until the next restart.

use rustc_hash::FxHashSet;

use super::cache::Cache;
use super::context::Context;
use super::launcher::Launcher;
use super::pod_event::PodEvent;
use crate::lifecycle::{Cause, Ending};
use crate::model::{Key, Kind};
use crate::scheduler::ChargeId;

/// How many audits have run since the engine started, and how many differences they have mended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Audits {
    pub runs: u64,
    pub repairs: u64,
}

#[derive(Debug, Default)]
pub struct Auditor {
    audits: Audits,
}

impl Auditor {
    pub fn audits(&self) -> Audits {
        self.audits
    }

    pub fn check_sums(&mut self, cx: &mut Context) {
        self.audits.runs += 1;
        for whose in cx.scheduler.recount() {
            self.report(&format!("the sums of {whose} were wrong"));
        }
    }

    /// Releases each charge that is not among those that components hold.
    pub fn check_for_strays(&mut self, held: impl Iterator<Item = ChargeId>, cx: &mut Context) {
        let held: FxHashSet<ChargeId> = held.collect();
        let stray: Vec<ChargeId> = cx.scheduler.charges().filter(|charge| !held.contains(charge)).collect();
        for charge in stray {
            cx.scheduler.release(charge);
            self.report("room was charged to no pod");
        }
    }

    pub fn note_wrongly_charged(&mut self, pods: &[Key]) {
        pods.iter().for_each(|pod| self.report(&format!("{} was charged wrongly", pod.of(Kind::Pod))));
    }

    /// Ends each live container that has neither a pod nor a launch.
    pub fn check_containers(&mut self, launcher: &Launcher, cache: &Cache, cx: &mut Context) {
        let workers = cache.workloads.asks().values().map(|ask| (ask.owner(), &ask.life.containers));
        let masters =
            cache.workloads.applications().values().map(|found| (found.owner(), &found.life.masters));
        let has_pod = |pod: Key| cache.pods.get(&pod).is_some() || launcher.launch_owner(&pod).is_some();
        for (owner, containers) in workers.chain(masters) {
            for slot in containers.live_slots().filter(|slot| !has_pod(owner.pod(*slot))) {
                let ending = Ending::new(Cause::Lost, "It had no pod.");
                cx.worklist.post(PodEvent::Vanished { owner: owner.clone(), slot, ending });
                self.report(&format!("{} counted a container that had no pod", owner.target));
            }
        }
    }

    fn report(&mut self, difference: &str) {
        tracing::error!(difference, "the audit has mended the books; please report this");
        self.audits.repairs += 1;
    }
}
