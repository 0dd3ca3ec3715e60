//! From a pod's selectors, affinities and spreads to the scheduler's terms.

use k8s_openapi::api::core::v1::{self as core, NodeSelector, NodeSelectorTerm, PodAffinityTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use serde_json::{Value, json};

use super::limits::terms_heeded;
use super::node::effect;
use super::pod::{ContainerSpec, PodObject};
use crate::scheduler::{Name, NodeFilter, PodTerm, Rules, Selector, Spread, Term, Test, Toleration};

impl PodObject {
    pub fn filter(&self) -> NodeFilter {
        let affinity = self.spec.affinity.as_ref().and_then(|affinity| affinity.node_affinity.as_ref());
        let required = affinity
            .and_then(|affinity| affinity.required_during_scheduling_ignored_during_execution.as_ref());
        NodeFilter {
            selector: self.spec.node_selector.clone(),
            affinity: required.map(node_terms),
            tolerations: self
                .spec
                .tolerations
                .iter()
                .filter_map(|each| toleration(&each.key, &each.operator, &each.value, &each.effect))
                .collect(),
            features: self.features(),
            ..NodeFilter::default()
        }
    }

    /// What a kubelet must declare, or it would turn the pod away.
    fn features(&self) -> Vec<Name> {
        let containers = || self.spec.containers.iter().chain(&self.spec.init_containers);
        let mut mounts = containers().flat_map(|container| &container.volume_mounts);
        let features = [
            ("RestartAllContainersOnContainerExits", containers().any(ContainerSpec::may_restart_all)),
            (
                "UserNamespacesHostNetworkSupport",
                self.spec.host_network && self.spec.host_users == Some(false),
            ),
            ("VolumeBindMountOptions", mounts.any(|mount| !mount.bind_mount_options.is_empty())),
        ];
        features.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| name.into()).collect()
    }

    /// The API server has already merged an affinity term's `matchLabelKeys` into its selector.
    pub fn rules(&self) -> Option<Box<Rules>> {
        let (mut rules, affinity) =
            (Rules::default(), self.spec.affinity.as_deref().cloned().unwrap_or_default());
        let (with, without) =
            (affinity.pod_affinity.unwrap_or_default(), affinity.pod_anti_affinity.unwrap_or_default());
        let required = |terms: Option<Vec<PodAffinityTerm>>| {
            terms.iter().flatten().map(|term| self.pod_term(term)).collect()
        };
        rules.affinity = required(with.required_during_scheduling_ignored_during_execution);
        rules.anti_affinity = required(without.required_during_scheduling_ignored_during_execution);
        for (sign, terms) in [
            (1, with.preferred_during_scheduling_ignored_during_execution),
            (-1, without.preferred_during_scheduling_ignored_during_execution),
        ] {
            let weighted = terms
                .iter()
                .flatten()
                .map(|each| (sign * i64::from(each.weight), self.pod_term(&each.pod_affinity_term)));
            rules.preferred_pods.extend(weighted);
        }
        let nodes = affinity
            .node_affinity
            .and_then(|affinity| affinity.preferred_during_scheduling_ignored_during_execution);
        rules.preferred_nodes = nodes
            .iter()
            .flatten()
            .filter_map(|each| Some((each.weight.into(), term(&each.preference)?)))
            .collect();
        for constraint in &self.spec.topology_spread_constraints {
            let spread = self.spread(constraint);
            if constraint.when_unsatisfiable == "DoNotSchedule" {
                rules.spread.push(spread);
            } else {
                rules.preferred_pods.push((-1, spread.term));
            }
        }
        if self.spec.node_name.as_ref().is_some_and(|name| !name.is_empty()) {
            // Once a pod has a node, only its anti-affinity matters to any other.
            rules.anti_affinity.truncate(terms_heeded(&rules.anti_affinity));
            rules = Rules { anti_affinity: rules.anti_affinity.to_vec(), ..Rules::default() };
        }
        (rules != Rules::default()).then(|| rules.into())
    }

    fn pod_term(&self, term: &PodAffinityTerm) -> PodTerm {
        let mut namespaces = names(&term.namespaces);
        if namespaces.is_empty() && term.namespace_selector.is_none() {
            namespaces.push(self.metadata.key.namespace.clone());
        }
        PodTerm {
            namespaces,
            namespace_selector: term.namespace_selector.as_ref().and_then(selector),
            pods: term.label_selector.as_ref().and_then(selector),
            topology: term.topology_key.as_str().into(),
        }
    }

    fn spread(&self, constraint: &core::TopologySpreadConstraint) -> Spread {
        let own = constraint.match_label_keys.iter().flatten().filter_map(|key| {
            Some((key.as_str().into(), Test::In(vec![self.metadata.labels.get(key)?.into()])))
        });
        let pods = constraint
            .label_selector
            .as_ref()
            .and_then(selector)
            .map(|given| given.into_iter().chain(own).collect());
        let namespaces = vec![self.metadata.key.namespace.clone()];
        Spread {
            term: PodTerm {
                namespaces,
                namespace_selector: None,
                pods,
                topology: constraint.topology_key.as_str().into(),
            },
            max_skew: constraint.max_skew.into(),
            min_domains: constraint.min_domains.and_then(|count| count.try_into().ok()).unwrap_or(1),
            honours_affinity: constraint.node_affinity_policy.as_deref() != Some("Ignore"),
            honours_taints: constraint.node_taints_policy.as_deref() == Some("Honor"),
        }
    }
}

pub fn node_terms(selector: &NodeSelector) -> Vec<Term> {
    selector.node_selector_terms.iter().filter_map(term).collect()
}

/// The counterpart of [`node_terms`].
pub fn node_selector(terms: &[Term]) -> Value {
    let requirement = |key: &str, test: &Test| {
        let (operator, values) = match test {
            Test::In(values) => ("In", json!(values)),
            Test::NotIn(values) => ("NotIn", json!(values)),
            Test::Exists => ("Exists", json!([])),
            Test::DoesNotExist => ("DoesNotExist", json!([])),
            Test::GreaterThan(bound) => ("Gt", json!([bound.to_string()])),
            Test::LessThan(bound) => ("Lt", json!([bound.to_string()])),
        };
        json!({"key": key, "operator": operator, "values": values})
    };
    let term = |term: &Term| {
        let labels: Value = term.labels.iter().map(|(key, test)| requirement(key, test)).collect();
        let name: Value = term.node_name.iter().map(|test| requirement("metadata.name", test)).collect();
        json!({"matchExpressions": labels, "matchFields": name})
    };
    json!({"nodeSelectorTerms": terms.iter().map(term).collect::<Value>()})
}

/// `None` for a selector that cannot be read, which matches nothing.
pub fn selector(selector: &LabelSelector) -> Option<Selector> {
    let equal = selector
        .match_labels
        .iter()
        .flatten()
        .map(|(key, value)| Some((key.as_str().into(), Test::In(vec![value.as_str().into()]))));
    let expressions = selector.match_expressions.iter().flatten();
    equal
        .chain(expressions.map(|each| Some((each.key.as_str().into(), test(&each.operator, &each.values)?))))
        .collect()
}

/// `None` for a term that cannot be read, which matches no node.
fn term(term: &NodeSelectorTerm) -> Option<Term> {
    let labels = term
        .match_expressions
        .iter()
        .flatten()
        .map(|each| Some((each.key.as_str().into(), test(&each.operator, &each.values)?)));
    Some(Term {
        labels: labels.collect::<Option<_>>()?,
        node_name: term
            .match_fields
            .iter()
            .flatten()
            .map(|each| test(&each.operator, &each.values))
            .collect::<Option<_>>()?,
    })
}

fn names(values: &Option<Vec<String>>) -> Vec<Name> {
    values.iter().flatten().map(|value| value.as_str().into()).collect()
}

fn test(operator: &str, values: &Option<Vec<String>>) -> Option<Test> {
    let values = names(values);
    Some(match operator {
        "In" => Test::In(values),
        "NotIn" => Test::NotIn(values),
        "Exists" => Test::Exists,
        "DoesNotExist" => Test::DoesNotExist,
        "Gt" => Test::GreaterThan(values.first()?.parse().ok()?),
        "Lt" => Test::LessThan(values.first()?.parse().ok()?),
        _ => return None,
    })
}

/// `None` for one that cannot be read, which tolerates nothing.
pub fn toleration(
    key: &Option<String>,
    operator: &Option<String>,
    value: &Option<String>,
    effect_name: &Option<String>,
) -> Option<Toleration> {
    let text = |field: &Option<String>| field.as_deref().filter(|text| !text.is_empty()).map(Name::from);
    let operator = match operator.as_deref() {
        None | Some("" | "Equal") => "In",
        Some(other) => other,
    };
    let effect = match text(effect_name) {
        Some(name) => Some(effect(&name)?),
        None => None,
    };
    Some(Toleration {
        key: text(key),
        value: test(operator, &Some(vec![value.clone().unwrap_or_default()]))?,
        effect,
    })
}
