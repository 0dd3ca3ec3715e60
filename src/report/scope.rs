//! What one caller may see of a fleet that was read with wider rights than theirs.

use std::collections::BTreeSet;

use super::merged::ALL;
use super::why::{HIDDEN_HOLDERS, HIDDEN_NODES, HIDDEN_QUEUE, HOLDER_KINDS};
use super::{ApplicationDetail, Fleet, Located, NodeRow, Snapshot, Why};
use crate::model::{Key, Kind};
use crate::scheduler::Name;

/// The right to list one kind of object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    /// A member's name, or empty for the cluster that the caller came to.
    pub cluster: Name,
    pub kind: Kind,
    /// Empty for the whole cluster.
    pub namespace: Name,
}

#[derive(Debug)]
pub enum Scope {
    /// The fleet was read with the caller's own credentials.
    Everything,
    Only(BTreeSet<Right>),
}

impl Right {
    pub fn new(cluster: &str, kind: Kind, namespace: &str) -> Self {
        Self { cluster: cluster.into(), kind, namespace: namespace.into() }
    }
}

impl Scope {
    pub fn allows(&self, cluster: &str, kind: Kind, namespace: &str) -> bool {
        let Self::Only(rights) = self else { return true };
        ["", namespace].into_iter().any(|namespace| rights.contains(&Right::new(cluster, kind, namespace)))
    }

    /// Takes out what was learnt from other objects than the application itself.
    pub fn censor(&self, cluster: &str, detail: &mut ApplicationDetail, why: &mut Why) {
        let namespace = detail.row.namespace.clone();
        let sees_all = |kinds: &[Kind]| kinds.iter().all(|kind| self.allows(cluster, *kind, ""));
        if !self.allows(cluster, Kind::Ask, &namespace) {
            (detail.asks, why.others, why.need) = Default::default();
            detail.outstanding.clear();
        }
        if !self.allows(cluster, Kind::Pod, &namespace) {
            detail.pods.clear();
            why.need.take_if(|_| detail.asks.is_empty() && !detail.has_master);
        }
        detail.failures.retain(|row| {
            self.allows(cluster, if row.is_from_ask { Kind::Ask } else { Kind::Pod }, &namespace)
        });
        for (part, kinds, hidden) in [
            (&mut why.queue, &[Kind::Queue][..], HIDDEN_QUEUE),
            (&mut why.holders, &HOLDER_KINDS, HIDDEN_HOLDERS),
            (&mut why.nodes, &[Kind::Node, Kind::Pod], HIDDEN_NODES),
        ] {
            if part.is_some() && !sees_all(kinds) {
                *part = Some(hidden.into());
            }
        }
    }
}

impl Fleet {
    /// The rights that decide what a caller sees of these kinds. Applications and reservations go by their namespaces.
    pub fn rights_to(&self, kinds: &[Kind]) -> BTreeSet<Right> {
        let mut rights = BTreeSet::new();
        for (cluster, snapshot) in self.clusters().chain(self.is_hub().then(|| (None, self.own()))) {
            for kind in kinds {
                let namespaces: BTreeSet<&str> = match kind {
                    Kind::Application => snapshot.applications.keys().map(|key| &*key.namespace).collect(),
                    Kind::Reservation => snapshot.reservations.keys().map(|key| &*key.namespace).collect(),
                    _ => BTreeSet::new(),
                };
                let right =
                    |namespace: &str| Right::new(cluster.as_deref().unwrap_or_default(), *kind, namespace);
                rights.extend(namespaces.into_iter().chain([""]).map(right));
            }
        }
        rights
    }

    pub fn rights_to_pods_on(&self, node: &str) -> BTreeSet<Right> {
        let each = self.clusters().flat_map(|(cluster, snapshot)| {
            let right = move |namespace: Name| {
                Right::new(cluster.as_deref().unwrap_or_default(), Kind::Pod, &namespace)
            };
            snapshot.namespaces_on(node).into_iter().map(right)
        });
        each.collect()
    }

    /// Whether the caller may see all of a kind in one cluster. A row of totals takes that right in every member.
    pub fn shows_all(&self, scope: &Scope, cluster: Option<&str>, kind: Kind) -> bool {
        match cluster {
            Some(ALL) => self.clusters().all(|(member, _)| self.shows_all(scope, member.as_deref(), kind)),
            _ => scope.allows(cluster.unwrap_or_default(), kind, ""),
        }
    }

    /// Whether that goes for each of these kinds, and the fleet has all of them too.
    pub fn shows_whole(&self, scope: &Scope, cluster: Option<&str>, kinds: &[Kind]) -> bool {
        kinds
            .iter()
            .all(|kind| self.snapshot_of(cluster).has_all(*kind) && self.shows_all(scope, cluster, *kind))
    }

    /// What a node's pods use is shown only to those who may list them all.
    pub fn nodes_within(&self, scope: &Scope) -> Vec<Located<NodeRow>> {
        let mut rows = self.rows(Snapshot::nodes);
        rows.retain_mut(|Located { cluster, row }| {
            row.used.take_if(|_| !self.shows_all(scope, cluster.as_deref(), Kind::Pod));
            self.shows_all(scope, cluster.as_deref(), Kind::Node)
        });
        rows
    }

    /// For an application or a reservation. One that a hub has routed may be seen by a right at the hub, too.
    pub fn shows(&self, scope: &Scope, cluster: Option<&str>, kind: Kind, key: &Key) -> bool {
        let home = || match kind {
            Kind::Application => self.own().applications.get(key)?.status.cluster.as_deref(),
            _ => self.own().reservations.get(key)?.status.cluster.as_deref(),
        };
        scope.allows(cluster.unwrap_or_default(), kind, &key.namespace)
            || (scope.allows("", kind, &key.namespace) && home() == cluster)
    }
}
