//! The headless Service that gives an application's containers their names.

use serde_json::json;

use super::Engine;
use crate::api::keys;
use crate::model::{Key, Kind, Meta, Reason, ReasonCode, Verb};

impl Engine {
    pub(super) fn apply_service(&mut self, meta: &Meta) {
        self.services.insert(meta.key.clone(), meta.owner(Kind::Application).map(|owner| owner.uid.clone()));
        self.mark(meta.key.of(Kind::Application));
    }

    pub(super) fn remove_service(&mut self, key: &Key) {
        self.services.remove(key);
        // Its application may be going too, unseen as yet, and should not make it again at once.
        self.rest(key.of(Kind::Service), Some(key.clone()));
    }

    pub(super) fn ensure_service(&mut self, key: &Key) {
        let Some(application) = self.applications.get_mut(key).filter(|found| found.stored.spec.service)
        else {
            return;
        };
        let (meta, target) = (&application.stored.meta, key.of(Kind::Service));
        // One that a deleted namesake left behind is about to be collected.
        if application.life.record.end.is_some() || self.services.get(key).is_some_and(Option::is_some) {
            application.service_error = None;
            return;
        }
        if let Some(refusal) = self.chores.get(&target).and_then(|chore| chore.refusal.as_ref()) {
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
        self.chore(target, Verb::Create(service), Some(key.clone()));
    }
}
