//! Audits the promises against each change to the store, and against each wait.
//!
//! It is a model of its own: it reads the stored JSON, and shares no bookkeeping or arithmetic with the
//! engine or the scheduler. Where it cannot know what the leader knew, it gives the leader the benefit.

mod amounts;
mod devices;
mod gangs;
mod lag;
mod limits;
mod objects;
mod pods;
mod progress;
mod quarantines;
mod records;
mod search;
#[cfg(test)]
mod tests;
mod topology;
mod usage;
mod versions;
mod view;
mod waiters;

use anyhow::Result;

use self::devices::Allocations;
use self::gangs::Gangs;
use self::lag::Lag;
use self::objects::{has_claims, is_bound, is_deleting};
use self::pods::Pods;
use self::quarantines::Quarantines;
use self::records::Records;
pub use self::usage::Accuracy;
use self::usage::Usage;
use self::versions::Versions;
use self::view::View;
use super::store::{Change, Store, is_live};
use crate::model::{Kind, Target};
use crate::scheduler::Millis;

/// After this long with no change or fault, whatever the operator means to do, it has done.
const SETTLING: Millis = 15_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Operator,
    /// A deposed leader, or a request that had timed out. Its pods are not on the leader's books.
    LateOperator,
    Other,
}

#[derive(Debug, Default)]
pub struct Checker {
    lag: Lag,
    versions: Versions,
    pods: Pods,
    records: Records,
    gangs: Gangs,
    allocations: Allocations,
    quarantines: Quarantines,
    usage: Usage,
    /// The time of the last change, until progress has been checked after it.
    unsettled_since: Option<Millis>,
}

impl Checker {
    pub fn check(&mut self, store: &Store, change: &Change, author: Author) -> Result<()> {
        self.unsettled_since = Some(store.now);
        self.versions.see(change, store.now);
        self.usage.see(store, change, author);
        match change.target.kind {
            Kind::Pod => self.check_pod(store, change, author),
            Kind::DeviceClaim => {
                self.allocations.check_claim(store, change, author, self.lag.horizon(store.now))
            }
            _ if author == Author::Other => Ok(()),
            _ => self.records.check_status(change),
        }
    }

    /// Judges a cluster in which nothing more will happen before `until`, though an operator leads.
    pub fn check_wait(&mut self, store: &Store, until: Millis) -> Vec<String> {
        let view = View { store, versions: &self.versions, pods: &self.pods, horizon: until };
        let mut findings = self.gangs.half_made(&view, &self.lag, until);
        let calm_since = self.lag.calm_since();
        if self.unsettled_since.take_if(|since| calm_since.max(*since) + SETTLING <= until).is_some() {
            findings.extend(progress::awaiting_no_victim(store));
            findings.extend(devices::leaks(store));
            findings.extend(progress::waiting_though_fitting(&view));
            findings.extend(self.quarantines.findings(&view));
            findings.extend(self.usage.findings(store));
        }
        findings
    }

    pub fn accuracy_of_usage(&self, store: &Store) -> [Accuracy; 2] {
        self.usage.accuracy(store)
    }

    /// An operator has read this object afresh.
    pub fn note_read(&mut self, store: &Store, target: &Target) {
        if let Some(pod) = store.get(target).filter(|pod| target.kind == Kind::Pod && is_bound(pod)) {
            self.records.see_read(pod);
        }
    }

    /// A request has failed, or a watch is behind for this long.
    pub fn note_fault(&mut self, now: Millis, lasting: Millis) {
        self.lag.note_fault(now, lasting);
        self.usage.note_trouble(now..self.lag.calm_since());
    }

    /// The leader is gone, or is about to be replaced.
    pub fn note_outage(&mut self, now: Millis) {
        self.usage.note_trouble(now..now);
    }

    pub fn note_clock_error(&mut self, error: Millis) {
        self.usage.note_clock_error(error);
    }

    /// The leader's clock has been set back.
    pub fn note_setback(&mut self, now: Millis, by: Millis) {
        self.lag.note_setback(now, by);
    }

    pub fn note_takeover(&mut self, now: Millis) {
        self.lag.note_takeover(now);
        self.quarantines.note_takeover();
        self.usage.note_takeover(now);
    }

    fn check_pod(&mut self, store: &Store, change: &Change, author: Author) -> Result<()> {
        let (Change { target, object: pod, .. }, before) = (change, change.before.as_deref());
        let (horizon, before) = (self.lag.horizon(store.now), before.filter(|before| is_bound(before)));
        let added = self.pods.see(change, author, store.now, horizon);
        if !is_bound(pod) {
            return Ok(());
        }
        if author != Author::Other && before.is_none() && !change.is_deletion {
            devices::check_bound(store, target, pod)?;
        }
        // A pod keeps its grant for as long as its volumes and devices take.
        let horizon = if has_claims(pod) || devices::involves_devices(store, pod) {
            self.lag.last_takeover().min(horizon)
        } else {
            horizon
        };
        let view = View { store, versions: &self.versions, pods: &self.pods, horizon };
        let is_stopped = |before| change.is_deletion || is_deleting(pod) != is_deleting(before);
        match (author, before) {
            (Author::Other, None) => Ok(()),
            (Author::LateOperator, None) => {
                self.gangs.see_placed(&view, target, author);
                self.records.count_run(store, target, pod, true)
            }
            (Author::Operator, None) => {
                self.records.count_run(store, target, pod, false)?;
                limits::check(&view, target, &added)?;
                self.records.check_new_pod(&view, target, pod)?;
                topology::check(&view, target)?;
                self.gangs.see_placed(&view, target, author);
                self.quarantines.see_placed(&view, target);
                Ok(())
            }
            (Author::Operator | Author::LateOperator, Some(before)) if is_stopped(before) => {
                records::check_deletion(store, target, before)
            }
            (Author::Operator, Some(_)) if is_live(pod) && !added.is_empty() => {
                limits::check(&view, target, &added)
            }
            (_, Some(before)) => {
                self.records.see_progress(before, pod);
                Ok(())
            }
        }
    }
}
