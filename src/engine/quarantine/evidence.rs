//! Which applications have failed on which nodes, and what that proves.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::engine::pod_event::Testimony;
use crate::model::{Key, QuarantineScope};
use crate::scheduler::{ApplicationId, Millis, Name};

/// How many failures are kept for a node, and how many nodes for an application.
const KEPT: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct NodeFailure {
    pub application: ApplicationId,
    pub namespace: Name,
    pub at: Millis,
    /// Whether another namespace's container has worked on the node since, which ends the row for everyone but its own.
    is_interrupted: bool,
    uses_devices: bool,
    /// Whether it came to the node when that was already suspect, and few others were.
    was_last_resort: bool,
}

/// What it takes to prove a node bad.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bar {
    pub applications: usize,
    /// A namespace that has failed on more nodes than this, since any of it last worked, fails everywhere.
    pub most_nodes: usize,
}

#[derive(Debug, Default)]
struct Track {
    failed_on: BTreeSet<Name>,
    has_worked: bool,
    failed_at: Millis,
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    /// By node, each application's latest failure since its namespace last had a container work there.
    rows: BTreeMap<Name, Vec<NodeFailure>>,
    applications: FxHashMap<ApplicationId, Track>,
    /// By namespace, where it has failed since it last had a container work anywhere.
    namespaces: FxHashMap<Name, Track>,
}

impl Track {
    fn add(&mut self, node: &Name, now: Millis) {
        self.failed_at = now;
        if self.failed_on.len() < KEPT {
            self.failed_on.insert(node.clone());
        }
    }
}

impl Evidence {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.applications.is_empty() && self.namespaces.is_empty()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Name> {
        self.rows.keys()
    }

    /// Returns the nodes on which this has a bearing.
    pub fn add_failure(&mut self, testimony: &Testimony, bar: Bar, now: Millis) -> BTreeSet<Name> {
        let &Testimony {
            pod: Key { ref namespace, .. }, application, ref node, placed_at, uses_devices, ..
        } = testimony;
        let mut affected = BTreeSet::from([node.clone()]);
        for track in [
            self.applications.entry(application).or_default(),
            self.namespaces.entry(namespace.clone()).or_default(),
        ] {
            if !track.failed_on.contains(node) {
                affected.extend(track.failed_on.iter().cloned());
            }
            track.add(node, now);
        }
        let is_believed = self.is_believed(namespace, bar);
        let row = self.rows.entry(node.clone()).or_default();
        let was_suspect = row.iter().filter(|failure| failure.at <= placed_at).count() >= bar.applications;
        row.retain(|failure| failure.application != application);
        row.drain(..row.len().saturating_sub(KEPT - 1));
        row.push(NodeFailure {
            application,
            namespace: namespace.clone(),
            at: now,
            is_interrupted: false,
            uses_devices,
            was_last_resort: was_suspect && is_believed,
        });
        affected
    }

    /// Returns the nodes on which this has a bearing.
    pub fn add_success(&mut self, testimony: &Testimony) -> BTreeSet<Name> {
        let &Testimony { pod: Key { ref namespace, .. }, application, ref node, uses_devices, .. } =
            testimony;
        let mut affected = self.namespaces.remove(namespace).unwrap_or_default().failed_on;
        if let Some(track) = self.applications.get_mut(&application).filter(|track| !track.has_worked) {
            track.has_worked = true;
            affected.extend(track.failed_on.iter().cloned());
        }
        if let Some(row) = self.rows.get_mut(node) {
            // A container that uses no device says nothing for the node's devices.
            let is_refuted = |failure: &NodeFailure| uses_devices || !failure.uses_devices;
            row.retain(|failure| failure.namespace != *namespace || !is_refuted(failure));
            row.iter_mut()
                .filter(|failure| is_refuted(failure))
                .for_each(|failure| failure.is_interrupted = true);
            affected.insert(node.clone());
        }
        affected
    }

    pub fn clear(&mut self, node: &Name, scope: &QuarantineScope) {
        if let Some(row) = self.rows.get_mut(node) {
            row.retain(|failure| !scope.covers(&failure.namespace));
        }
    }

    pub fn forget_before(&mut self, oldest: Millis) {
        self.rows.values_mut().for_each(|row| row.retain(|failure| failure.at >= oldest));
        self.rows.retain(|_, row| !row.is_empty());
        self.applications.retain(|_, track| track.failed_at >= oldest);
        self.namespaces.retain(|_, track| track.failed_at >= oldest);
    }

    /// The node's failures in a row, by those for whom they could close it.
    pub fn cases(&self, node: &Name) -> BTreeMap<QuarantineScope, Vec<NodeFailure>> {
        let mut cases = BTreeMap::<QuarantineScope, Vec<NodeFailure>>::new();
        for failure in self.rows.get(node).into_iter().flatten() {
            let everyone = (!failure.is_interrupted).then_some(QuarantineScope::Everyone);
            for scope in everyone.into_iter().chain([QuarantineScope::Namespace(failure.namespace.clone())]) {
                cases.entry(scope).or_default().push(failure.clone());
            }
        }
        cases
    }

    /// Whether the application has failed on several nodes, and has worked on none.
    pub fn fails_everywhere(&self, application: ApplicationId) -> bool {
        self.applications
            .get(&application)
            .is_some_and(|track| !track.has_worked && track.failed_on.len() > 1)
    }

    /// Whether these failures are of enough applications, leaving out work that fails everywhere. Work that had
    /// only suspect nodes left to try has not been everywhere.
    pub fn proves(&self, scope: &QuarantineScope, failures: &[NodeFailure], bar: Bar) -> bool {
        let counts = |failure: &&NodeFailure| {
            (failure.was_last_resort || !self.fails_everywhere(failure.application))
                && self.is_believed(&failure.namespace, bar)
        };
        are_enough(scope, &failures.iter().filter(counts).collect::<Vec<&NodeFailure>>(), bar.applications)
    }

    /// Those for whom the node is best used last, whether or not the work is to blame.
    pub fn suspicions(&self, node: &Name, applications: usize, since: Millis) -> Vec<QuarantineScope> {
        let is_suspect = |(scope, failures): &(QuarantineScope, Vec<NodeFailure>)| {
            failures.last().is_some_and(|last| last.at >= since)
                && are_enough(scope, &failures.iter().collect::<Vec<&NodeFailure>>(), applications)
        };
        self.cases(node).into_iter().filter(is_suspect).map(|(scope, _)| scope).collect()
    }

    pub fn has_failure_since(&self, since: Millis) -> bool {
        self.rows.values().any(|row| row.last().is_some_and(|last| last.at >= since))
    }

    fn is_believed(&self, namespace: &Name, bar: Bar) -> bool {
        self.namespaces.get(namespace).is_none_or(|track| track.failed_on.len() <= bar.most_nodes)
    }
}

fn are_enough(scope: &QuarantineScope, failures: &[&NodeFailure], needed: usize) -> bool {
    let is_shared = || failures.iter().any(|failure| failure.namespace != failures[0].namespace);
    failures.len() >= needed && (*scope != QuarantineScope::Everyone || is_shared())
}
