//! When a quarantine has run its time, the node is open for one grant: its *trial*. If that works the quarantine
//! is lifted, and if it fails the quarantine starts again.

use super::Quarantine;
use crate::api;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::pod_event::PodEvent;
use crate::model::QuarantineScope;
use crate::scheduler::{Millis, Name};

/// How long a node that nobody tries stays on trial.
pub(super) const TRIAL_LAPSE: Millis = 12 * 60 * 60 * 1000;
/// How often a trial is looked at, in case its pod has gone without a verdict.
pub(super) const TRIAL_RECHECK: Millis = 10_000;

impl Quarantine {
    /// Closes a node whose trial this grant is, before the scheduler can grant it again.
    pub fn note_grant(&mut self, node: &Name, namespace: &str, cache: &Cache, cx: &mut Context) {
        let Some(own) = self.nodes.get_mut(node) else { return };
        let tried = own.tried_by(namespace, cx.now);
        own.trials.extend(tried.into_iter().map(|scope| (scope, cx.now)));
        self.publish(node, cache, cx);
    }

    /// Closes the node again to the namespace. To close it to everyone again takes a second namespace.
    pub(super) fn fail_trial(
        &mut self,
        node: &Name,
        namespace: &Name,
        settings: &api::NodeQuarantine,
        cx: &mut Context,
    ) {
        let scope = QuarantineScope::Namespace(namespace.clone());
        let own = self.nodes.entry(node.clone()).or_default();
        own.trials.remove(&QuarantineScope::Everyone);
        let all = &own.record.in_force().0;
        let is_seconded = all.contains_key(&QuarantineScope::Everyone)
            && all.iter().any(|(other, until)| *other != scope && *until > cx.now);
        self.impose(node, &scope, Vec::new(), settings, cx);
        if is_seconded {
            self.impose(node, &QuarantineScope::Everyone, Vec::new(), settings, cx);
        }
    }

    /// Opens each trial whose time has come, and finds the pods that are on trial: after a takeover, or again.
    pub(super) fn review_trials(&mut self, cache: &Cache, cx: &mut Context) {
        let mut due: Vec<(Name, QuarantineScope, Millis)> = Vec::new();
        for (node, own) in &mut self.nodes {
            let over = own.record.in_force().0.iter().filter(|(_, until)| **until <= cx.now);
            due.extend(over.map(|(scope, until)| (node.clone(), scope.clone(), *until)));
            own.trials.retain(|_, granted| cx.now < *granted + TRIAL_RECHECK);
        }
        for (key, _, pod) in cache.pods.charged().take(if due.is_empty() { 0 } else { usize::MAX }) {
            let Some(own) = self.nodes.get_mut(&pod.seen.node).filter(|_| !pod.is_stuck(cx.now)) else {
                continue;
            };
            for scope in own.tried_by(&key.namespace, pod.seen.placed_at) {
                own.trials.entry(scope).or_insert(cx.now);
                if let Some(proof) = pod.proof(key, cx.now) {
                    cx.worklist.post(PodEvent::Testified(proof));
                }
            }
        }
        for (node, scope, until) in due {
            self.evidence.clear(&node, &scope);
            self.nodes.entry(node.clone()).or_default().grounds.remove(&scope);
            if cx.now >= until.saturating_add(TRIAL_LAPSE) {
                self.lift(&node, &scope, "Nothing has come to try it.", cx);
            }
        }
    }
}
