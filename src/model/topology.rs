//! From `spec.topology`, and the annotations that say the same, to the scheduler's rules.

use serde::Deserialize;

use super::meta::{Annotations, given};
use super::object::StoredAsk;
use crate::api::Topology;
use crate::scheduler::{RoleId, TopologyRule, TopologyScope};

pub fn topology_rules(scope: TopologyScope, topology: Option<&Topology>) -> Vec<TopologyRule> {
    topology.map_or(Vec::new(), |own| rules(&scope, own.required.as_deref(), own.preferred.as_deref()))
}

/// An ask's own rules. If it has no `topology`, its template's annotations may give one.
pub fn ask_topology(role: RoleId, ask: &StoredAsk) -> Vec<TopologyRule> {
    let (scope, terms) = (TopologyScope::Role(role), &ask.spec.terms);
    if terms.topology.is_some() {
        return topology_rules(scope, terms.topology.as_ref());
    }
    ask.template().read::<Annotated>().metadata.annotations.topology(&scope, &scope)
}

#[derive(Default, Deserialize)]
struct Annotated {
    metadata: TemplateMetadata,
}

#[derive(Default, Deserialize)]
struct TemplateMetadata {
    annotations: Annotations,
}

impl Annotations {
    /// The rules that a pod states: Bobbin's for `scope`, and Kueue's for its `pod_set`.
    pub(super) fn topology(&self, scope: &TopologyScope, pod_set: &TopologyScope) -> Vec<TopologyRule> {
        let mut all = rules(scope, given(&self.topology_required), given(&self.topology_preferred));
        all.extend(rules(
            pod_set,
            given(&self.kueue_required_topology),
            given(&self.kueue_preferred_topology),
        ));
        all
    }
}

fn rules(scope: &TopologyScope, required: Option<&str>, preferred: Option<&str>) -> Vec<TopologyRule> {
    let labels = [(required, true), (preferred.filter(|_| preferred != required), false)];
    let rule = |(label, is_required): (Option<&str>, bool)| {
        Some(TopologyRule { scope: scope.clone(), label: label?.into(), is_required })
    };
    labels.into_iter().filter_map(rule).collect()
}
