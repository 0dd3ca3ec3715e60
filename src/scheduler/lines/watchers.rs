//! The asks that wait for some other pod to come or go. They are filed by namespace, so that one tenant's rules cost
//! nothing when another's pods change.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{AskId, Name};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::spec::PodConstraints;

/// The one namespace whose pods an ask's rules are about, or `None` if it may be any.
type Scope = Option<Name>;

#[derive(Debug, Default)]
pub(super) struct Watchers {
    scopes: BTreeMap<AskId, Scope>,
    by_scope: FxHashMap<Scope, BTreeSet<AskId>>,
}

impl Watchers {
    pub fn insert(&mut self, ask: AskId, backlog: &Backlog) {
        self.remove(ask);
        let pod = backlog.ask(ask).spec.constraints.as_ref().filter(|pod| !pod.reaches_other_namespaces());
        let scope = pod.map(|pod| pod.namespace.clone());
        self.by_scope.entry(scope.clone()).or_default().insert(ask);
        self.scopes.insert(ask, scope);
    }

    pub fn remove(&mut self, ask: AskId) {
        let Some(scope) = self.scopes.remove(&ask) else { return };
        if self.by_scope.get_mut(&scope).is_some_and(|asks| asks.remove(&ask) && asks.is_empty()) {
            self.by_scope.remove(&scope);
        }
    }

    /// Removes and returns the asks to which this pod's coming or going matters.
    pub fn take_affected(
        &mut self,
        other: &PodConstraints,
        ledger: &Ledger,
        backlog: &Backlog,
    ) -> Vec<AskId> {
        if self.scopes.is_empty() {
            return Vec::new();
        }
        let is_affected = |ask: &AskId| {
            let pod = backlog.asks().get(*ask).and_then(|ask| ask.spec.constraints.as_ref());
            pod.is_none_or(|pod| ledger.neighbours().affects(other, pod))
        };
        let affected: Vec<AskId> = if other.reaches_other_namespaces() {
            self.scopes.keys().copied().filter(is_affected).collect()
        } else {
            let near = [None, Some(other.namespace.clone())]
                .into_iter()
                .filter_map(|scope| self.by_scope.get(&scope));
            near.flatten().copied().filter(is_affected).collect()
        };
        affected.iter().for_each(|ask| self.remove(*ask));
        affected
    }

    /// Removes and returns the asks that want devices.
    pub fn take_wanting_devices(&mut self, backlog: &Backlog) -> Vec<AskId> {
        let wants_devices = |ask: &AskId| {
            let pod = backlog.asks().get(*ask).and_then(|ask| ask.spec.constraints.as_ref());
            pod.is_some_and(|pod| pod.devices.is_some())
        };
        let asks: Vec<AskId> =
            self.by_scope.get(&None).into_iter().flatten().copied().filter(wants_devices).collect();
        asks.iter().for_each(|ask| self.remove(*ask));
        asks
    }

    pub fn into_asks(self) -> impl Iterator<Item = AskId> {
        self.scopes.into_keys()
    }
}
