//! Static filters: the rules about where a pod may run that depend on the node alone.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::sync::Arc;

use super::devices::DeviceCounts;
use crate::scheduler::ids::Name;
use crate::scheduler::resources::{Resource, Resources};

pub type Labels = BTreeMap<Name, Name>;

/// Requirements on labels, which must all hold.
pub type Selector = Vec<(Name, Test)>;

/// The taint that stands for a cordon, so that a pod which tolerates it may ignore one.
const CORDON: &str = "node.kubernetes.io/unschedulable";

pub const HOSTNAME: &str = "kubernetes.io/hostname";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeSpec {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    pub ready: bool,
    pub cordoned: bool,
    /// What its kubelet declares that it can do.
    pub features: BTreeSet<Name>,
    pub devices: DeviceCounts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeFilter {
    pub selector: Labels,
    /// Required node affinity: any one term must match.
    pub affinity: Option<Vec<Term>>,
    pub tolerations: Vec<Toleration>,
    /// For each volume, the terms of which one must match.
    pub volumes: Vec<Vec<Term>>,
    /// What a node's kubelet must declare.
    pub features: Vec<Name>,
    /// The nodes whose devices could never suit the pod's claims, where their number does not show it.
    pub unsuitable_devices: NodeNames,
}

/// It may name thousands of nodes, and many asks share it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeNames(pub Option<Arc<BTreeSet<Name>>>);

impl Hash for NodeNames {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().map(|names| (names.len(), names.first())).hash(state);
    }
}

/// Requirements that must all hold. An empty term matches no node, as in Kubernetes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term {
    pub labels: Vec<(Name, Test)>,
    pub node_name: Vec<Test>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    In(Vec<Name>),
    NotIn(Vec<Name>),
    Exists,
    DoesNotExist,
    GreaterThan(i64),
    LessThan(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: Name,
    pub value: Name,
    pub effect: TaintEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaintEffect {
    NoSchedule,
    NoExecute,
    PreferNoSchedule,
}

/// A toleration in which `None`, in either field, matches everything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: Option<Name>,
    pub value: Test,
    pub effect: Option<TaintEffect>,
}

/// Why a node is of no use to a pod, however much room it has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    NotReady,
    Cordoned,
    Selector,
    Affinity,
    Volume,
    Feature(Name),
    Devices,
    Taint(Name),
    Quarantined,
}

/// How much some selectors say, and so what it costs to judge by them.
#[derive(Clone, Copy, Debug, Default)]
pub struct RuleSize {
    pub requirements: usize,
    pub values: usize,
}

impl RuleSize {
    pub fn steps(self) -> usize {
        1 + self.requirements + self.values / 8
    }
}

impl Sum for RuleSize {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |sum, each| Self {
            requirements: sum.requirements + each.requirements,
            values: sum.values + each.values,
        })
    }
}

impl NodeFilter {
    /// A filter that accepts every ready node.
    pub fn tolerating_all() -> Self {
        Self {
            tolerations: vec![Toleration { key: None, value: Test::Exists, effect: None }],
            ..Self::default()
        }
    }

    /// Its tolerations aside, which are read only on a node that has a taint.
    pub fn size(&self) -> RuleSize {
        let terms = self.affinity.iter().chain(&self.volumes).flatten().map(Term::size);
        terms.chain([RuleSize { requirements: self.selector.len(), values: 0 }]).sum()
    }

    pub fn mismatch(&self, name: &str, node: &NodeSpec) -> Option<Mismatch> {
        if let Some(mismatch) = self.unselected(name, node) {
            Some(mismatch)
        } else if !self.volumes.iter().all(|terms| node.meets(name, terms)) {
            Some(Mismatch::Volume)
        } else if let Some(feature) = self.features.iter().find(|feature| !node.features.contains(*feature)) {
            Some(Mismatch::Feature(feature.clone()))
        } else if self.unsuitable_devices.0.as_ref().is_some_and(|nodes| nodes.contains(name)) {
            Some(Mismatch::Devices)
        } else if !node.ready {
            Some(Mismatch::NotReady)
        } else if node.cordoned && !self.tolerates(CORDON, "", TaintEffect::NoSchedule) {
            Some(Mismatch::Cordoned)
        } else {
            self.barring_taint(node).map(|taint| Mismatch::Taint(taint.key.clone()))
        }
    }

    /// Whether the filter accepts only nodes that it names.
    pub(crate) fn is_pinned(&self) -> bool {
        let names_nodes = |term: &Term| {
            let hosts = term.labels.iter().filter(|(key, _)| &**key == HOSTNAME).map(|(_, test)| test);
            hosts.chain(&term.node_name).any(|test| matches!(test, Test::In(_)))
        };
        self.selector.contains_key(HOSTNAME)
            || self.affinity.iter().chain(&self.volumes).any(|terms| terms.iter().all(names_nodes))
    }

    pub(crate) fn unselected(&self, name: &str, node: &NodeSpec) -> Option<Mismatch> {
        if !has_labels(&self.selector, &node.labels) {
            return Some(Mismatch::Selector);
        }
        self.affinity.as_ref().filter(|terms| !node.meets(name, terms)).map(|_| Mismatch::Affinity)
    }

    pub(crate) fn barring_taint<'a>(&'a self, node: &'a NodeSpec) -> Option<&'a Taint> {
        self.untolerated(node).find(|taint| taint.effect != TaintEffect::PreferNoSchedule)
    }

    pub(crate) fn untolerated<'a>(&'a self, node: &'a NodeSpec) -> impl Iterator<Item = &'a Taint> {
        node.taints.iter().filter(|taint| !self.tolerates(&taint.key, &taint.value, taint.effect))
    }

    fn tolerates(&self, key: &str, value: &str, effect: TaintEffect) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(key, value, effect))
    }
}

impl Toleration {
    pub(crate) fn tolerates(&self, key: &str, value: &str, effect: TaintEffect) -> bool {
        // Unlike a label, a taint is a number only without a plus sign or a leading zero.
        let is_comparable = !matches!(self.value, Test::GreaterThan(_) | Test::LessThan(_))
            || value.parse::<i64>().is_ok_and(|number| number.to_string() == value);
        self.key.as_deref().is_none_or(|own| own == key)
            && is_comparable
            && self.value.accepts(Some(value))
            && self.effect.is_none_or(|own| own == effect)
    }
}

pub fn matches(selector: &Selector, labels: &Labels) -> bool {
    selector.iter().all(|(key, test)| test.accepts(labels.get(key).map(|value| &**value)))
}

pub fn has_labels(selector: &Labels, labels: &Labels) -> bool {
    selector.iter().all(|(key, value)| labels.get(key) == Some(value))
}

impl NodeSpec {
    /// The same node with other devices.
    pub fn with_devices(mut self, devices: DeviceCounts) -> Self {
        self.allocatable -= &self.devices.reachable;
        self.allocatable += &devices.reachable;
        Self { devices, ..self }
    }

    /// How much of the resource the node has of its own, as from a device plug-in.
    pub fn own_amount(&self, resource: &Resource) -> i64 {
        self.allocatable.get(resource) - self.devices.reachable.get(resource)
    }

    pub(crate) fn meets(&self, name: &str, any_of: &[Term]) -> bool {
        any_of.iter().any(|term| term.matches(name, &self.labels))
    }
}

impl Term {
    /// An empty term counts as one requirement.
    pub fn size(&self) -> RuleSize {
        let size: RuleSize =
            self.labels.iter().map(|(_, test)| test).chain(&self.node_name).map(Test::size).sum();
        RuleSize { requirements: size.requirements.max(1), ..size }
    }

    pub(crate) fn matches(&self, name: &str, labels: &Labels) -> bool {
        !(self.labels.is_empty() && self.node_name.is_empty())
            && matches(&self.labels, labels)
            && self.node_name.iter().all(|test| test.accepts(Some(name)))
    }
}

impl Test {
    pub(super) fn size(&self) -> RuleSize {
        let values = if let Self::In(values) | Self::NotIn(values) = self { values.len() } else { 0 };
        RuleSize { requirements: 1, values }
    }

    pub(crate) fn accepts(&self, value: Option<&str>) -> bool {
        let among = |values: &[Name]| values.iter().any(|other| Some(&**other) == value);
        let number = || value.and_then(|text| text.parse::<i64>().ok());
        match self {
            Self::In(values) => among(values),
            Self::NotIn(values) => !among(values),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
            Self::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
            Self::LessThan(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}
