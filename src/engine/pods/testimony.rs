//! What a pod's start and end show of its node.

use super::ManagedPod;
use crate::engine::context::Context;
use crate::engine::pod_event::{PROVING_RUN, PodEvent, Sign, Testimony};
use crate::lifecycle::{Cause, Ending, Presence};
use crate::model::{Key, PodView};
use crate::scheduler::Millis;

/// As long as a pod may reasonably take to pull its image and start.
const STARTING_TIME: Millis = 300_000;

impl ManagedPod {
    /// Posts what a new sight of the pod shows. It must be called before the sight is taken in.
    pub(super) fn testify(&mut self, key: &Key, view: &PodView, cx: &mut Context) {
        if self.running_since.is_none() && view.presence == Presence::Running {
            self.running_since = Some(cx.now);
            self.post(key, Sign::Started, cx);
        }
        if let Some(ending) = &view.ending {
            self.testify_to_ending(key, ending, cx);
        } else if view.is_crashing {
            self.testify_to_ending(key, &Ending::new(Cause::Exited(1), ""), cx);
        }
    }

    pub(super) fn testify_to_ending(&mut self, key: &Key, ending: &Ending, cx: &mut Context) {
        if self.is_leaving() || std::mem::replace(&mut self.has_testified, true) {
            return;
        }
        let is_early = self.running_since.is_none_or(|since| cx.now < since + PROVING_RUN);
        if ending.cause == Cause::Succeeded {
            self.post(key, Sign::Worked, cx);
        } else if ending.cause.blacklists() && is_early {
            self.post(key, Sign::Failed, cx);
        }
    }

    /// Whether the pod has been on its node for too long without starting to show anything.
    pub fn is_stuck(&self, now: Millis) -> bool {
        self.running_since.is_none() && now >= self.seen.placed_at + STARTING_TIME
    }

    /// The testimony of a pod that has run well for long enough.
    pub fn proof(&self, key: &Key, now: Millis) -> Option<Testimony> {
        let has_lasted = self.running_since.is_some_and(|since| now >= since + PROVING_RUN);
        let runs_well = self.seen.presence == Presence::Running && !self.is_leaving() && !self.has_testified;
        self.testimony(key, Sign::Worked).filter(|_| has_lasted && runs_well)
    }

    fn post(&self, key: &Key, sign: Sign, cx: &mut Context) {
        if let Some(testimony) = self.testimony(key, sign) {
            cx.worklist.post(PodEvent::Testified(testimony));
        }
    }

    fn testimony(&self, key: &Key, sign: Sign) -> Option<Testimony> {
        let (node, placed_at) = (self.seen.node.clone(), self.seen.placed_at);
        let uses_devices = self.request.devices().next().is_some();
        Some(Testimony { pod: key.clone(), application: self.payer?, node, placed_at, uses_devices, sign })
    }
}
