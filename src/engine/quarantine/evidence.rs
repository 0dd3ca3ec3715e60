//! Which applications have failed on which nodes, and what that proves.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::model::QuarantineScope;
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
    pub fn add_failure(
        &mut self,
        node: &Name,
        application: ApplicationId,
        namespace: &Name,
        now: Millis,
    ) -> BTreeSet<Name> {
        let row = self.rows.entry(node.clone()).or_default();
        row.retain(|failure| failure.application != application);
        row.drain(..row.len().saturating_sub(KEPT - 1));
        row.push(NodeFailure { application, namespace: namespace.clone(), at: now, is_interrupted: false });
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
        affected
    }

    /// Returns the nodes on which this has a bearing.
    pub fn add_success(
        &mut self,
        node: &Name,
        application: ApplicationId,
        namespace: &Name,
    ) -> BTreeSet<Name> {
        let mut affected = self.namespaces.remove(namespace).unwrap_or_default().failed_on;
        if let Some(track) = self.applications.get_mut(&application).filter(|track| !track.has_worked) {
            track.has_worked = true;
            affected.extend(track.failed_on.iter().cloned());
        }
        if let Some(row) = self.rows.get_mut(node) {
            row.retain(|failure| failure.namespace != *namespace);
            row.iter_mut().for_each(|failure| failure.is_interrupted = true);
            affected.insert(node.clone());
        }
        affected
    }

    pub fn clear(&mut self, node: &Name, scope: &QuarantineScope) {
        self.rows.entry(node.clone()).or_default().retain(|failure| !scope.covers(&failure.namespace));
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

    /// Whether these failures are of enough applications, leaving out work that fails everywhere. That includes
    /// all of a namespace's, if it has failed on more than `most_nodes` since any of it last worked.
    pub fn proves(
        &self,
        scope: &QuarantineScope,
        failures: &[NodeFailure],
        needed: usize,
        most_nodes: usize,
    ) -> bool {
        let is_believed = |failure: &&NodeFailure| {
            !self.fails_everywhere(failure.application)
                && self
                    .namespaces
                    .get(&failure.namespace)
                    .is_none_or(|track| track.failed_on.len() <= most_nodes)
        };
        let believed: Vec<&NodeFailure> = failures.iter().filter(is_believed).collect();
        let is_shared = || believed.iter().any(|failure| failure.namespace != believed[0].namespace);
        believed.len() >= needed && (*scope != QuarantineScope::Everyone || is_shared())
    }
}
