//! Static filters: the rules about where a pod may run that depend on the node alone.

use std::collections::BTreeMap;

use super::{Name, NodeSpec};

pub type Labels = BTreeMap<Name, Name>;

/// The taint that stands for a cordon, so that a pod which tolerates it may ignore one.
const CORDON: &str = "node.kubernetes.io/unschedulable";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeFilter {
    pub selector: Labels,
    /// Required node affinity: any one term must match.
    pub affinity: Option<Vec<Term>>,
    pub tolerations: Vec<Toleration>,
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

/// A taint that forbids scheduling. Those that only discourage it are not kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: Name,
    pub value: Name,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    NoSchedule,
    NoExecute,
}

/// `None` in any field matches everything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: Option<Name>,
    pub value: Option<Name>,
    pub effect: Option<Effect>,
}

/// Why a node is of no use to a pod, however much room it has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    NotReady,
    Cordoned,
    Selector,
    Affinity,
    Taint(Name),
}

impl NodeFilter {
    /// Passes every ready node.
    pub fn tolerating_all() -> Self {
        Self { tolerations: vec![Toleration { key: None, value: None, effect: None }], ..Self::default() }
    }

    pub fn mismatch(&self, name: &str, node: &NodeSpec) -> Option<Mismatch> {
        let matches = |terms: &Vec<Term>| terms.iter().any(|term| term.matches(name, &node.labels));
        if !selects(&self.selector, &node.labels) {
            Some(Mismatch::Selector)
        } else if !self.affinity.as_ref().is_none_or(matches) {
            Some(Mismatch::Affinity)
        } else if !node.ready {
            Some(Mismatch::NotReady)
        } else if node.cordoned && !self.tolerates(CORDON, "", Effect::NoSchedule) {
            Some(Mismatch::Cordoned)
        } else {
            let taint =
                node.taints.iter().find(|taint| !self.tolerates(&taint.key, &taint.value, taint.effect))?;
            Some(Mismatch::Taint(taint.key.clone()))
        }
    }

    fn tolerates(&self, key: &str, value: &str, effect: Effect) -> bool {
        self.tolerations.iter().any(|toleration| {
            toleration.key.as_deref().is_none_or(|own| own == key)
                && toleration.value.as_deref().is_none_or(|own| own == value)
                && toleration.effect.is_none_or(|own| own == effect)
        })
    }
}

pub(super) fn selects(selector: &Labels, labels: &Labels) -> bool {
    selector.iter().all(|(key, value)| labels.get(key) == Some(value))
}

impl Term {
    fn matches(&self, name: &str, labels: &Labels) -> bool {
        !(self.labels.is_empty() && self.node_name.is_empty())
            && self.labels.iter().all(|(key, test)| test.passes(labels.get(key).map(|value| &**value)))
            && self.node_name.iter().all(|test| test.passes(Some(name)))
    }
}

impl Test {
    fn passes(&self, value: Option<&str>) -> bool {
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
