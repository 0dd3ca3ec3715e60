//! Does for device claims what Kubernetes' controller manager does: makes them from templates, and frees their devices.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::garbage::owners;
use super::store::{Change, Store, is_live};
use crate::model::{CLAIM_FINALIZER, Kind, Target, Verb, fingerprint};

/// The pods and claims that it has yet to look at.
#[derive(Debug, Default)]
pub(super) struct ClaimController(BTreeSet<Target>);

impl ClaimController {
    /// Returns whether it now has something to do, and had nothing before.
    pub fn see(&mut self, Change { target, object, .. }: &Change, store: &Store) -> bool {
        let was_idle = self.0.is_empty();
        match target.kind {
            Kind::DeviceClaim => drop(self.0.insert(target.clone())),
            Kind::ClaimTemplate => self.0.extend(store.list(Kind::Pod).map(|(pod, _)| pod.clone())),
            Kind::Pod => {
                self.0.extend(list(&object["spec"]["resourceClaims"]).next().map(|_| target.clone()));
                let is_its = |claim: &Value| {
                    consumers(claim).chain(owners(claim)).any(|each| each["uid"] == object["metadata"]["uid"])
                };
                let claims = store.list(Kind::DeviceClaim).filter(|_| store.get(target).is_none_or(is_done));
                self.0.extend(claims.filter(|(_, claim)| is_its(claim)).map(|(claim, _)| claim.clone()));
            }
            _ => {}
        }
        was_idle && !self.0.is_empty()
    }

    pub fn run(&mut self, store: &mut Store) {
        for target in std::mem::take(&mut self.0) {
            match store.get(&target).cloned() {
                Some(pod) if target.kind == Kind::Pod => make_claims(&target, &pod, store),
                Some(claim) => release(&target, &claim, store),
                None => {}
            }
        }
    }
}

fn make_claims(target: &Target, pod: &Value, store: &mut Store) {
    let (uid, mut made) =
        (&pod["metadata"]["uid"], Vec::from_iter(list(&pod["status"]["resourceClaimStatuses"]).cloned()));
    for entry in list(&pod["spec"]["resourceClaims"]).filter(|_| !is_done(pod)) {
        let template = entry["resourceClaimTemplateName"]
            .as_str()
            .map(|name| target.key.sibling(name).of(Kind::ClaimTemplate));
        let Some(template) = template.and_then(|template| store.get(&template)) else { continue };
        if made.iter().all(|status| status["name"] != entry["name"]) {
            let name =
                format!("{}-{:05x}", target.key.name, fingerprint(&format!("{uid} {}", entry["name"])) >> 44);
            let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": target.key.name, "uid": uid, "controller": true});
            let metadata =
                json!({"namespace": target.key.namespace, "name": name, "ownerReferences": [owner]});
            let claim = json!({"metadata": metadata, "spec": template["spec"]["spec"]});
            store.execute(&target.key.sibling(&name).of(Kind::DeviceClaim), &Verb::Create(claim));
            made.push(json!({"name": entry["name"], "resourceClaimName": name}));
        }
    }
    if !made.is_empty() {
        store.patch_status(target, [("resourceClaimStatuses".into(), made.into())].into_iter().collect());
    }
}

/// One write at a time, since the operator may see each.
fn release(target: &Target, claim: &Value, store: &mut Store) {
    let pod_of = |reference: &Value| {
        let pod = store.get(&target.key.sibling(reference["name"].as_str()?).of(Kind::Pod))?;
        Some(pod).filter(|pod| pod["metadata"]["uid"] == reference["uid"])
    };
    let staying: Vec<&Value> =
        consumers(claim).filter(|each| pod_of(each).is_some_and(|pod| !is_done(pod))).collect();
    let finalizers = list(&claim["metadata"]["finalizers"]);
    let has_finalizer = finalizers.clone().any(|each| each == CLAIM_FINALIZER);
    let is_deleting = claim["metadata"].get("deletionTimestamp").is_some();
    let has_lost_pods = staying.len() < consumers(claim).count();
    if staying.is_empty() && has_finalizer && (has_lost_pods || is_deleting) {
        let others: Vec<&Value> = finalizers.filter(|each| *each != CLAIM_FINALIZER).collect();
        store.set_status(target, json!({}));
        store.execute(target, &Verb::MergePatch(json!({"metadata": {"finalizers": others}})));
    } else if has_lost_pods {
        store.execute(target, &Verb::MergePatch(json!({"status": {"reservedFor": staying}})));
    } else if staying.is_empty() && owners(claim).first().and_then(pod_of).is_some_and(is_done) {
        store.delete(target);
    }
}

fn is_done(pod: &Value) -> bool {
    !is_live(pod)
        || (pod["metadata"].get("deletionTimestamp").is_some() && pod["spec"].get("nodeName").is_none())
}

fn consumers(claim: &Value) -> impl Iterator<Item = &Value> {
    list(&claim["status"]["reservedFor"])
}

fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}
