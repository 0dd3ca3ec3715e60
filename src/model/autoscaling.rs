//! What a pod must say for an autoscaler to see which nodes Bobbin would give it.

use serde_json::{Value, json};

use super::Settings;
use crate::scheduler::{DEFAULT_PARTITION, Labels, Name};

impl Settings {
    /// The nodeSelector that shows an autoscaler which nodes Bobbin would use in a partition.
    pub fn selector_for(&self, partition: &Name) -> Labels {
        let config = &self.scheduler;
        let label =
            (&**partition != DEFAULT_PARTITION).then(|| (config.partition_label.clone(), partition.clone()));
        config.node_selector.clone().into_iter().chain(label).collect()
    }

    /// Keeps a pod that is made for autoscalers to the partition `default`, whose nodes no selector can name. An autoscaler
    /// adds no node for a pod that it could place in another partition.
    pub fn confine_to(&self, partition: &Name, pod: &mut Value) {
        if &**partition != DEFAULT_PARTITION {
            return;
        }
        let key = &self.scheduler.partition_label;
        let tests = [
            json!({"key": key, "operator": "DoesNotExist"}),
            json!({"key": key, "operator": "In", "values": [DEFAULT_PARTITION, ""]}),
        ];
        let own = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].as_array();
        // An empty term matches no node, and would with a test added.
        let is_empty =
            |term: &Value| ["matchExpressions", "matchFields"].iter().all(|list| term[list][0].is_null());
        let own: Vec<Value> = own
            .map_or(vec![json!({})], |terms| terms.iter().filter(|term| !is_empty(term)).cloned().collect());
        let narrowed = |(term, test): (&Value, &Value)| {
            let tests = term["matchExpressions"].as_array().into_iter().flatten().chain([test]);
            json!({"matchFields": term["matchFields"].as_array().unwrap_or(&Vec::new()), "matchExpressions": Vec::from_iter(tests)})
        };
        let terms: Vec<Value> =
            tests.iter().flat_map(|test| own.iter().map(move |term| (term, test))).map(narrowed).collect();
        if !terms.is_empty() {
            let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
            json_patch::merge(pod, &json!({"spec": {"affinity": affinity}}));
        }
    }
}
