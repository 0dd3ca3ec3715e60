//! Keeps new containers off a node on which several applications have failed in a row.
//!
//! When a quarantine has run its time, the node is open for one grant: its *trial*. If that works the quarantine
//! is lifted, and if it fails the quarantine starts again. A node that the evidence points to, but that may not be
//! quarantined, is used last.

mod evidence;
mod record;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use self::evidence::{Evidence, NodeFailure};
use self::record::QuarantineRecord;
use super::cache::Cache;
use super::context::Context;
use super::outbox::Event;
use super::pod_event::{PROVING_RUN, PodEvent, Sign, Testimony};
use super::worklist::Alarm;
use crate::api;
use crate::model::{Key, Kind, Meta, News, QuarantineScope, Quarantines, millis, time};
use crate::scheduler::{Millis, Name, NodeQuarantine};

/// How long a node that nobody tries stays on trial.
const TRIAL_LAPSE: Millis = 12 * 60 * 60 * 1000;
/// How often a trial is looked at, in case its pod has gone without a verdict.
const TRIAL_RECHECK: Millis = 10_000;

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
    }

    /// Closes a node whose trial this grant is, before the scheduler can grant it again.
    pub fn note_grant(&mut self, node: &Name, namespace: &str, cache: &Cache, cx: &mut Context) {
        let Some(own) = self.nodes.get_mut(node) else { return };
        let tried = own.tried_by(namespace, cx.now);
        own.trials.extend(tried.into_iter().map(|scope| (scope, cx.now)));
        self.publish(node, cache, cx);
    }

    pub fn hear(&mut self, testimony: Testimony, cache: &Cache, cx: &mut Context) {
        let Testimony { pod: Key { namespace, .. }, application, node, placed_at, sign } = &testimony;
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
                self.evidence.add_success(node, *application, namespace)
            }
            Sign::Failed => {
                cx.worklist.set_alarm(cx.now.saturating_add(settings.duration.millis), Alarm::Quarantine);
                let affected = self.evidence.add_failure(node, *application, namespace, cx.now);
                if !self.evidence.fails_everywhere(*application) {
                    tried.iter().for_each(|scope| self.impose(node, scope, Vec::new(), settings, cx));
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
        let oldest = (cx.now + 1).saturating_sub(settings.duration.millis);
        self.evidence.forget_before(if settings.enabled { oldest } else { Millis::MAX });
        self.review_trials(cache, cx);
        self.lift_surplus(settings, cx);
        in_doubt.iter().for_each(|node| self.judge(node, cache, cx));
        // Looking at every node in doubt for each pod that has run its minute would be quadratic.
        let proved = self.proving.front().map(|(due, _)| (cx.now + 1000).max(*due));
        let aged =
            (!self.evidence.is_empty()).then(|| cx.now.saturating_add(settings.duration.millis / 4 + 1));
        if let Some(at) = proved.into_iter().chain(aged).min() {
            cx.worklist.set_alarm(at, Alarm::Quarantine);
        }
    }

    /// Quarantines the node for whoever its failures prove it bad, and lifts what they no longer prove.
    fn judge(&mut self, node: &Name, cache: &Cache, cx: &mut Context) {
        let settings = &cache.cluster.settings().node_quarantine;
        let (needed, limit) = (settings.applications as usize, limit_beside(node, settings, cx));
        let grounds = self.nodes.get(node).into_iter().flat_map(|own| &own.grounds);
        let unfounded = grounds.filter(|(scope, failures)| {
            !self.evidence.proves(scope, failures, needed.min(failures.len()), limit)
        });
        for scope in unfounded.map(|(scope, _)| scope.clone()).collect::<Vec<QuarantineScope>>() {
            self.lift(node, &scope, "The same work fails on other nodes too.", cx);
        }
        for (scope, failures) in self.evidence.cases(node) {
            let in_force = self.nodes.get(node).map(|own| &own.record.in_force().0);
            let is_covered = in_force
                .is_some_and(|all| all.contains_key(&scope) || all.contains_key(&QuarantineScope::Everyone));
            if !is_covered
                && self.evidence.proves(&scope, &failures, needed, limit)
                && self.make_room_for(node, &scope, limit, cx)
            {
                self.impose(node, &scope, failures, settings, cx);
            }
        }
        self.publish(node, cache, cx);
    }

    /// Whether the partition may have this node quarantined too. A quarantine for everyone comes before one for a namespace.
    fn make_room_for(
        &mut self,
        node: &Name,
        scope: &QuarantineScope,
        limit: usize,
        cx: &mut Context,
    ) -> bool {
        let others: Vec<Name> =
            self.quarantined_beside(node, cx).into_iter().filter(|other| other != node).collect();
        let is_only_for_some =
            |other: &&Name| !self.nodes[*other].record.in_force().0.contains_key(&QuarantineScope::Everyone);
        let lesser = others
            .iter()
            .find(is_only_for_some)
            .filter(|_| *scope == QuarantineScope::Everyone && others.len() == limit);
        if let Some(lesser) = lesser {
            self.lift_all(lesser, "Another node needs its place under maxPercent.", cx);
            cx.worklist.set_alarm(cx.now, Alarm::Quarantine);
        }
        others.len() < limit || lesser.is_some()
    }

    /// The ready nodes of this one's partition that are quarantined, those that have been for longest first.
    fn quarantined_beside(&self, node: &Name, cx: &Context) -> Vec<Name> {
        let partition = |node: &Name| cx.scheduler.node_extent(node).map(|(partition, _)| partition);
        let beside = self
            .nodes
            .iter()
            .filter(|(other, _)| partition(other) == partition(node) && cx.scheduler.node_is_ready(other));
        let by_end: BTreeSet<(&Millis, &Name)> = beside
            .filter_map(|(other, own)| Some((own.record.in_force().0.values().max()?, other)))
            .collect();
        by_end.into_iter().map(|(_, other)| other.clone()).collect()
    }

    fn lift_surplus(&mut self, settings: &api::NodeQuarantine, cx: &mut Context) {
        let mut partitions = BTreeSet::new();
        for node in self.nodes.keys().cloned().collect::<Vec<Name>>() {
            if !settings.enabled {
                self.lift_all(&node, "nodeQuarantine is turned off.", cx);
            } else if partitions
                .insert(cx.scheduler.node_extent(&node).map(|(partition, _)| partition.clone()))
            {
                let all = self.quarantined_beside(&node, cx);
                for surplus in &all[..all.len().saturating_sub(limit_beside(&node, settings, cx))] {
                    self.lift_all(
                        surplus,
                        "More of its partition was quarantined than maxPercent allows.",
                        cx,
                    );
                }
            }
        }
    }

    /// Opens each trial whose time has come, and finds the pods that are on trial: after a takeover, or again.
    fn review_trials(&mut self, cache: &Cache, cx: &mut Context) {
        let mut due: Vec<(Name, QuarantineScope, Millis)> = Vec::new();
        for (node, own) in &mut self.nodes {
            let over = own.record.in_force().0.iter().filter(|(_, until)| **until <= cx.now);
            due.extend(over.map(|(scope, until)| (node.clone(), scope.clone(), *until)));
            own.trials.retain(|_, granted| cx.now < *granted + TRIAL_RECHECK);
        }
        for (key, _, pod) in cache.pods.charged().take(if due.is_empty() { 0 } else { usize::MAX }) {
            let Some(own) = self.nodes.get_mut(&pod.seen.node) else { continue };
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
        let (needed, cases) =
            (cache.cluster.settings().node_quarantine.applications as usize, self.evidence.cases(node));
        let suspected = cases
            .iter()
            .filter(|(scope, failures)| self.evidence.proves(scope, failures, needed, usize::MAX));
        let mut standing =
            NodeQuarantine { wary: suspected.map(|(scope, _)| scope).collect(), ..NodeQuarantine::default() };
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

/// How many nodes of this one's partition may be quarantined. One is always left, or nothing could show that the
/// work itself is at fault.
fn limit_beside(node: &Name, settings: &api::NodeQuarantine, cx: &Context) -> usize {
    let ready =
        cx.scheduler.node_extent(node).map_or(0, |(partition, _)| cx.scheduler.ready_nodes(Some(partition)));
    (ready * settings.max_percent as usize / 100).max(1).min(ready.saturating_sub(1))
}
