//! What any grant or ending can change, and is too costly to work out for each: preemption, why
//! asks wait, and the queues' figures. It is done at most once a second, and not at all while nothing changes.

use std::collections::BTreeSet;

use super::source::Owner;
use super::write::Urgency;
use super::{Alarm, Engine};
use crate::model::{Key, Kind};
use crate::scheduler::Millis;

const INTERVAL: Millis = 1000;

#[derive(Debug, Default)]
pub struct Sweep {
    at: Millis,
    scheduler_version: u64,
    /// Whether something has changed that the scheduler does not know of.
    pub is_owed: bool,
}

impl Engine {
    pub(super) fn plan_sweep(&mut self) {
        if self.sweep.is_owed || self.sweep.scheduler_version != self.scheduler.version() {
            self.alarms.enter(self.now.max(self.sweep.at + INTERVAL), Alarm::Sweep);
        }
    }

    pub(super) fn sweep(&mut self) {
        self.alarms.enter(self.now.saturating_add(self.options.audit_interval), Alarm::Audit);
        self.retry_slots.retain(|_, slot| *slot > self.now);
        self.sweep_reservations();
        self.preempt();
        self.remove_idle_queues();
        let all = self.demands.keys().chain(self.growths.keys()).chain(self.batch_demands.keys());
        for demand in all.copied().collect::<BTreeSet<_>>() {
            if let Some(owner) = self.demands.get(&demand).cloned() {
                self.refresh_wait(&owner);
            } else if let Some((owner, slot)) = self.growths.get(&demand).cloned() {
                self.refresh_growth(&owner, slot);
            } else {
                self.refresh_batch(demand);
            }
        }
        self.explain_unbound_pods();
        for launch in self
            .preparing
            .iter()
            .filter_map(|pod| self.launches.get(pod))
            .map(|launch| launch.owner.clone())
            .collect::<Vec<Owner>>()
        {
            self.plan_reason(&launch);
        }
        self.work_out_queue_statuses();
        let outdated =
            self.applications.iter().filter(|(_, application)| self.has_outdated_view(application));
        for key in outdated.map(|(key, _)| key.clone()).collect::<BTreeSet<Key>>() {
            self.plan_status(key.of(Kind::Application), Urgency::Report);
        }
        if let Some(config) = &self.config {
            self.plan_status(config.meta.key.of(Kind::Config), Urgency::Report);
        }
        self.sweep = Sweep { at: self.now, scheduler_version: self.scheduler.version(), is_owed: false };
    }
}
