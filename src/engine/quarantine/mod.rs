//! Keeps new containers off a node on which several applications have failed in a row.
//!
//! A node that the evidence points to, but that may not be quarantined, is used last.

mod cap;
mod evidence;
mod record;
mod trials;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use self::cap::limit_beside;
use self::evidence::{Bar, Evidence, NodeFailure};
use self::record::QuarantineRecord;
use self::trials::{TRIAL_LAPSE, TRIAL_RECHECK};
use super::cache::Cache;
use super::context::Context;
use super::outbox::Event;
use super::pod_event::{PROVING_RUN, Sign, Testimony};
use super::worklist::Alarm;
use crate::api;
use crate::model::{Key, Kind, Meta, News, QuarantineScope, Quarantines, millis, time};
use crate::scheduler::{Millis, Name, NodeQuarantine};

/// How long a failure counts towards a row.
const MEMORY: Millis = 12 * 60 * 60 * 1000;

#[derive(Debug, Default)]
pub struct Quarantine {
    uids: FxHashMap<Name, Name>,
    nodes: BTreeMap<Name, QuarantinedNode>,
    evidence: Evidence,
    /// The pods that have started while any node was in doubt, each with when it will have run for long enough.
    proving: VecDeque<(Millis, Key)>,
}

/// What is known of a node that is quarantined.
#[derive(Debug, Default)]
struct QuarantinedNode {
    record: QuarantineRecord,
    /// The failures that each quarantine rests on, unless an earlier leader or a trial brought it about.
    grounds: BTreeMap<QuarantineScope, Vec<NodeFailure>>,
    /// The quarantines whose trial has been granted, and when.
    trials: BTreeMap<QuarantineScope, Millis>,
}

impl QuarantinedNode {
    /// The quarantines that a pod of this namespace, placed at this time, is a trial of.
    fn tried_by(&self, namespace: &str, placed_at: Millis) -> Vec<QuarantineScope> {
        let over = self
            .record
            .in_force()
            .0
            .iter()
            .filter(|(scope, until)| scope.covers(namespace) && **until <= placed_at);
        over.map(|(scope, _)| scope.clone()).collect()
    }
}

impl Quarantine {
    pub fn quarantined_nodes(&self) -> usize {
        self.nodes.values().filter(|own| !own.record.in_force().0.is_empty()).count()
    }

    /// Takes in a node that the scheduler has just been told of.
    pub fn see_node(&mut self, meta: &Meta, cache: &Cache, cx: &mut Context) {
        let (node, stored) = (&meta.key.name, Quarantines::of(meta));
        if self.uids.insert(node.clone(), meta.uid.clone()).is_some_and(|known| known != meta.uid) {
            self.forget_node(node, cx);
            self.uids.insert(node.clone(), meta.uid.clone());
        }
        self.note_nodes_changed(cx);
        if stored.0.is_empty() && !self.nodes.contains_key(node) {
            return;
        }
        let own = self.nodes.entry(node.clone()).or_default();
        let mut before = own.record.see(stored).unwrap_or_default();
        before.0.retain(|scope, _| !own.record.in_force().0.contains_key(scope));
        for scope in before.0.keys() {
            self.evidence.clear(node, scope);
            self.note_lifted(node, scope, "Its annotation was removed.", cx);
        }
        self.publish(node, cache, cx);
        cx.worklist.set_alarm(cx.now, Alarm::Quarantine);
    }

    pub fn forget_node(&mut self, node: &Name, cx: &mut Context) {
        self.uids.remove(node);
        self.nodes.remove(node);
        self.evidence.clear(node, &QuarantineScope::Everyone);
        cx.scheduler.set_quarantine(node, NodeQuarantine::default());
        self.note_nodes_changed(cx);
    }

    /// How many nodes may be quarantined depends on the others.
    fn note_nodes_changed(&self, cx: &mut Context) {
        if !self.nodes.is_empty() {
            cx.worklist.set_alarm(cx.now + 1000, Alarm::Quarantine);
        }
    }

    pub fn hear(&mut self, testimony: Testimony, cache: &Cache, cx: &mut Context) {
        let Testimony { pod: Key { namespace, .. }, application, node, placed_at, sign, .. } = &testimony;
        let settings = &cache.cluster.settings().node_quarantine;
        let is_of_interest = *sign == Sign::Failed || !self.evidence.is_empty() || !self.nodes.is_empty();
        if !settings.enabled || !is_of_interest || !self.uids.contains_key(node) {
            return;
        }
        let tried = self.nodes.get(node).map(|own| own.tried_by(namespace, *placed_at)).unwrap_or_default();
        let affected = match sign {
            Sign::Started => {
                cx.worklist.set_alarm(cx.now + PROVING_RUN, Alarm::Quarantine);
                return self.proving.push_back((cx.now + PROVING_RUN, testimony.pod));
            }
            Sign::Worked => {
                for scope in &tried {
                    self.evidence.clear(node, scope);
                    self.lift(node, scope, "A container has worked there.", cx);
                }
                self.evidence.add_success(&testimony)
            }
            Sign::Failed => {
                cx.worklist.set_alarm(cx.now.saturating_add(settings.duration.millis), Alarm::Quarantine);
                let affected = self.evidence.add_failure(&testimony, bar_for(node, settings, cx), cx.now);
                if !tried.is_empty() && !self.evidence.fails_everywhere(*application) {
                    self.fail_trial(node, namespace, settings, cx);
                }
                affected
            }
        };
        let on_trial = (!tried.is_empty()).then_some(node);
        on_trial.into_iter().chain(&affected).for_each(|node| self.judge(node, cache, cx));
    }

    /// Does what time, or a change in the settings or the nodes, has made due.
    pub fn review(&mut self, cache: &Cache, cx: &mut Context) {
        let settings = &cache.cluster.settings().node_quarantine;
        while let Some((_, key)) = self.proving.pop_front_if(|(due, _)| *due <= cx.now) {
            if let Some(proof) = cache.pods.managed(&key).and_then(|pod| pod.proof(&key, cx.now)) {
                self.hear(proof, cache, cx);
            }
        }
        let in_doubt: BTreeSet<Name> = self.nodes.keys().chain(self.evidence.nodes()).cloned().collect();
        let oldest = (cx.now + 1).saturating_sub(settings.duration.millis.max(MEMORY));
        self.evidence.forget_before(if settings.enabled { oldest } else { Millis::MAX });
        self.review_trials(cache, cx);
        self.lift_surplus(settings, cx);
        in_doubt.iter().for_each(|node| self.judge(node, cache, cx));
        // Looking at every node in doubt for each pod that has run its minute would be quadratic.
        let proved = self.proving.front().map(|(due, _)| (cx.now + 1000).max(*due));
        let is_fresh = self.evidence.has_failure_since(suspect_since(settings, cx));
        let pause = if is_fresh { settings.duration.millis } else { MEMORY } / 4 + 1;
        let aged = (!self.evidence.is_empty()).then(|| cx.now.saturating_add(pause));
        if let Some(at) = proved.into_iter().chain(aged).min() {
            cx.worklist.set_alarm(at, Alarm::Quarantine);
        }
    }

    /// Quarantines the node for whoever its failures prove it bad, and lifts what they no longer prove.
    fn judge(&mut self, node: &Name, cache: &Cache, cx: &mut Context) {
        let settings = &cache.cluster.settings().node_quarantine;
        let bar = bar_for(node, settings, cx);
        let grounds = self.nodes.get(node).into_iter().flat_map(|own| &own.grounds);
        let unfounded = grounds.filter(|(scope, failures)| {
            !self.evidence.proves(
                scope,
                failures,
                Bar { applications: bar.applications.min(failures.len()), ..bar },
            )
        });
        for scope in unfounded.map(|(scope, _)| scope.clone()).collect::<Vec<QuarantineScope>>() {
            self.lift(node, &scope, "The same work fails on other nodes too.", cx);
        }
        for (scope, failures) in self.evidence.cases(node) {
            let in_force = self.nodes.get(node).map(|own| &own.record.in_force().0);
            let is_covered = in_force
                .is_some_and(|all| all.contains_key(&scope) || all.contains_key(&QuarantineScope::Everyone));
            if !is_covered
                && self.evidence.proves(&scope, &failures, bar)
                && self.make_room_for(node, &scope, bar.most_nodes, cx)
            {
                self.impose(node, &scope, failures, settings, cx);
            }
        }
        self.publish(node, cache, cx);
    }

    /// With no `grounds`, the node has failed its trial.
    fn impose(
        &mut self,
        node: &Name,
        scope: &QuarantineScope,
        grounds: Vec<NodeFailure>,
        settings: &api::NodeQuarantine,
        cx: &mut Context,
    ) {
        // An annotation holds whole seconds.
        let until = millis(&time(cx.now.saturating_add(settings.duration.millis).saturating_add(999)));
        let cause = match grounds.len() {
            0 => "The container that it was tried with failed".into(),
            count => format!("Containers of {count} applications failed on it in a row"),
        };
        let own = self.nodes.entry(node.clone()).or_default();
        own.record.edit().0.insert(scope.clone(), until);
        own.trials.remove(scope);
        own.grounds.extend((!grounds.is_empty()).then(|| (scope.clone(), grounds)));
        cx.outbox.add_news(News::Quarantined);
        let message = format!("{node} is quarantined for {scope} until {}. {cause}.", time(until).0);
        self.announce(node, Event::warning("NodeQuarantined", message), cx);
    }

    fn lift_all(&mut self, node: &Name, why: &str, cx: &mut Context) {
        let scopes: Vec<QuarantineScope> = self.nodes[node].record.in_force().0.keys().cloned().collect();
        scopes.iter().for_each(|scope| self.lift(node, scope, why, cx));
    }

    fn lift(&mut self, node: &Name, scope: &QuarantineScope, why: &str, cx: &mut Context) {
        self.nodes.entry(node.clone()).or_default().record.edit().0.remove(scope);
        self.note_lifted(node, scope, why, cx);
    }

    fn note_lifted(&mut self, node: &Name, scope: &QuarantineScope, why: &str, cx: &mut Context) {
        let own = self.nodes.entry(node.clone()).or_default();
        own.grounds.remove(scope);
        own.trials.remove(scope);
        self.announce(
            node,
            Event::normal("QuarantineLifted", format!("{node} is open again to {scope}. {why}")),
            cx,
        );
    }

    fn announce(&self, node: &Name, event: Event, cx: &mut Context) {
        if let Some(uid) = self.uids.get(node) {
            cx.outbox.announce(&Key::new("", node).of(Kind::Node), uid, event, cx.now);
        }
    }

    /// Tells the scheduler and the API server how the node stands, and sets the alarm for when that changes.
    pub fn publish(&mut self, node: &Name, cache: &Cache, cx: &mut Context) {
        let settings = &cache.cluster.settings().node_quarantine;
        let suspicions =
            self.evidence.suspicions(node, settings.applications as usize, suspect_since(settings, cx));
        let mut standing = NodeQuarantine { wary: suspicions.iter().collect(), ..NodeQuarantine::default() };
        if let Some((own, uid)) = self.nodes.get_mut(node).zip(self.uids.get(node)) {
            let all = &own.record.in_force().0;
            let closed =
                all.iter().filter(|(scope, until)| **until > cx.now || own.trials.contains_key(scope));
            standing.barred = closed.map(|(scope, _)| scope).collect();
            let ends = all
                .values()
                .map(|until| if *until > cx.now { *until } else { until.saturating_add(TRIAL_LAPSE) });
            if let Some(at) = ends.chain(own.trials.values().map(|granted| granted + TRIAL_RECHECK)).min() {
                cx.worklist.set_alarm(at, Alarm::Quarantine);
            }
            own.record.write(Key::new("", node).of(Kind::Node), uid, cx);
            if own.record.is_empty() {
                self.nodes.remove(node);
            }
        }
        cx.scheduler.set_quarantine(node, standing);
    }
}

fn bar_for(node: &Name, settings: &api::NodeQuarantine, cx: &Context) -> Bar {
    Bar { applications: settings.applications as usize, most_nodes: limit_beside(node, settings, cx) }
}

/// A node is used last only while its latest failure is this recent.
fn suspect_since(settings: &api::NodeQuarantine, cx: &Context) -> Millis {
    (cx.now + 1).saturating_sub(settings.duration.millis)
}
