//! What a pod means to the pods around it, and what it asks of them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::claims::{DeviceUse, DeviceWant};
use super::filter::{RuleSize, Selector, Term};
use super::packed::PackedLabels;
use crate::scheduler::ids::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodConstraints {
    pub namespace: Name,
    pub labels: PackedLabels,
    /// A terminating pod no longer counts towards a spread.
    pub is_terminating: bool,
    pub ports: Box<[HostPort]>,
    /// The pod's volume claims, each by a name that is unique in the cluster.
    pub claims: Box<[Name]>,
    /// The volumes that no claim stands for.
    pub own_volumes: Box<[OwnVolume]>,
    pub devices: Option<Box<DeviceUse>>,
    pub rules: Option<Box<Rules>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    pub affinity: Vec<PodTerm>,
    pub anti_affinity: Vec<PodTerm>,
    pub spread: Vec<Spread>,
    /// Preferred node affinity, each term with its weight.
    pub preferred_nodes: Vec<(i64, Term)>,
    /// Preferred pod affinity. A weight counts once for each pod nearby, and is negative for anti-affinity.
    pub preferred_pods: Vec<(i64, PodTerm)>,
}

/// Some pods, and the node label whose value says what is near them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub namespaces: Vec<Name>,
    /// Selects more namespaces, besides those that are named.
    pub namespace_selector: Option<Selector>,
    /// Which pods are meant; `None` selects none.
    pub pods: Option<Selector>,
    pub topology: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub term: PodTerm,
    pub max_skew: i64,
    pub min_domains: usize,
    /// Whether nodes that the pod does not select, or whose taints it does not tolerate, are left out.
    pub honours_affinity: bool,
    pub honours_taints: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub port: i32,
    pub protocol: Name,
    /// The host's address; `None` is every address.
    pub address: Option<Name>,
}

/// How a claim's volume limits where its pods go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VolumeUse {
    pub driver: Option<Name>,
    /// The driver's name for the volume, once it exists.
    pub handle: Option<Name>,
    /// Whether only one pod may have the volume.
    pub is_exclusive: bool,
}

/// A disk that a pod names itself, or a volume that will be made for it alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OwnVolume {
    /// The driver whose limit it counts against.
    pub driver: Option<Name>,
    /// The driver's name for it. `None` if it has yet to be made.
    pub handle: Option<Name>,
    pub lock: Option<DiskLock>,
}

/// Two pods on one node can have the same disk only if both just read it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiskLock {
    /// Disks that share any of these are the same.
    pub names: Box<[Name]>,
    pub is_read_only: bool,
}

/// What the rules about volumes need to know of the cluster's storage.
#[derive(Debug, Default, PartialEq)]
pub struct Volumes {
    pub by_claim: FxHashMap<Name, VolumeUse>,
    /// By node, the driver and handle of each volume that is attached, whether or not a pod still uses it.
    pub attached: FxHashMap<Name, Vec<(Name, Name)>>,
    /// The drivers whose volumes can be used only on a node that has them installed.
    pub required_drivers: BTreeSet<Name>,
}

impl PodTerm {
    pub fn size(&self) -> RuleSize {
        let selectors = self.pods.iter().chain(&self.namespace_selector).flatten();
        selectors
            .map(|(_, test)| test.size())
            .chain([RuleSize { requirements: 0, values: self.namespaces.len() }])
            .sum()
    }
}

impl PodConstraints {
    pub(crate) fn matches(&self, selector: &Selector) -> bool {
        selector.iter().all(|(key, test)| test.accepts(self.labels.get(key)))
    }

    pub(crate) fn affinity(&self) -> &[PodTerm] {
        self.rules.as_ref().map_or(&[], |rules| &rules.affinity)
    }

    pub(crate) fn spread(&self) -> &[Spread] {
        self.rules.as_ref().map_or(&[], |rules| &rules.spread)
    }

    /// For each of the pod's own rules, whether its labels meet that. Pods that agree in this are alike to the rules.
    pub fn own_matches(&self) -> Vec<bool> {
        self.terms().map(|term| term.pods.as_ref().is_some_and(|selector| self.matches(selector))).collect()
    }

    /// The terms of all its rules about other pods.
    pub fn terms(&self) -> impl Iterator<Item = &PodTerm> {
        let spread = self.spread().iter().map(|rule| &rule.term);
        let preferred = self.rules.iter().flat_map(|rules| &rules.preferred_pods).map(|(_, term)| term);
        self.affinity().iter().chain(self.anti_affinity()).chain(spread).chain(preferred)
    }

    /// Whether it may matter to a pod of another namespace, or such a pod to it, unless that pod has a rule which says so.
    pub(crate) fn reaches_other_namespaces(&self) -> bool {
        let is_wide = |term: &PodTerm| {
            term.namespace_selector.is_some() || term.namespaces.iter().any(|name| *name != self.namespace)
        };
        !self.ports.is_empty() || self.has_volumes() || self.devices.is_some() || self.terms().any(is_wide)
    }

    pub(crate) fn anti_affinity(&self) -> &[PodTerm] {
        self.rules.as_ref().map_or(&[], |rules| &rules.anti_affinity)
    }

    pub(crate) fn shares_a_port_with(&self, other: &Self) -> bool {
        self.ports.iter().any(|own| {
            other.ports.iter().any(|theirs| {
                (own.port, &own.protocol) == (theirs.port, &theirs.protocol)
                    && own
                        .address
                        .as_ref()
                        .zip(theirs.address.as_ref())
                        .is_none_or(|(one, other)| one == other)
            })
        })
    }

    pub(crate) fn has_volumes(&self) -> bool {
        !self.claims.is_empty() || !self.own_volumes.is_empty()
    }

    pub(crate) fn shares_a_disk_with(&self, other: &Self) -> bool {
        self.own_volumes.iter().filter_map(|volume| volume.lock.as_ref()).any(|own| {
            other.own_volumes.iter().filter_map(|volume| volume.lock.as_ref()).any(|theirs| {
                !(own.is_read_only && theirs.is_read_only)
                    && own.names.iter().any(|name| theirs.names.contains(name))
            })
        })
    }

    pub(crate) fn wanted_devices(&self) -> Option<&DeviceWant> {
        if let DeviceUse::Wanted(want) = self.devices.as_deref()? { Some(want) } else { None }
    }
}
