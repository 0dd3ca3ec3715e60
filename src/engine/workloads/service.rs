//! The headless Service that gives an application's containers their names.

use serde_json::json;

use super::Workloads;
use crate::api::keys;
use crate::engine::cluster::Cluster;
use crate::engine::context::Context;
use crate::model::{Key, Kind, Reason, ReasonCode, Verb};

impl Workloads {
    pub fn ensure_service(&mut self, key: &Key, cluster: &Cluster, cx: &mut Context) {
        let Some(application) = self.applications.get_mut(key).filter(|found| found.stored.spec.service)
        else {
            return;
        };
        // A Service that a deleted namesake left behind is about to be collected, and is made again then.
        if application.has_ended() || cluster.has_owned_service(key) {
            application.service_error = None;
            return;
        }
        let (meta, target) = (&application.stored.meta, key.of(Kind::Service));
        if let Some(refusal) = cx.outbox.refusal_of(&target) {
            application.service_error = Some(Reason::new(ReasonCode::ServiceRefused, refusal));
        }
        let labels = json!({keys::APPLICATION: key.name});
        let service = json!({
            "apiVersion": "v1", "kind": "Service",
            "metadata": {
                "name": key.name, "namespace": key.namespace, "labels": labels,
                "ownerReferences": [meta.reference(Kind::Application, true)],
            },
            // Containers that wait for each other would never become ready.
            "spec": {"clusterIP": "None", "selector": labels, "publishNotReadyAddresses": true},
        });
        cx.write_once_for(key, target, Verb::Create(service));
    }
}
