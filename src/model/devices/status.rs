//! The writes that give a claim its devices, reserve it for pods, and take both back. Each is a compare-and-swap.

use serde_json::{Value, json};

use super::claims::{CLAIM_FINALIZER, DeviceClaim};
use super::requests::{ClaimRequest, requests};
use super::slices::parts_of;
use super::stock::DeviceStock;
use crate::api::Quantity;
use crate::model::rules::node_selector;
use crate::model::{Key, Kind, Meta, Verb, fingerprint, time};
use crate::scheduler::{DeviceAllocation, DeviceAmount, DevicePick, Millis, Name};

impl DeviceClaim {
    pub fn set_finalizer(&self, meta: &Meta, is_set: bool) -> Verb {
        let others =
            self.finalizers.iter().map(String::as_str).filter(|finalizer| *finalizer != CLAIM_FINALIZER);
        let finalizers: Vec<&str> = others.chain(is_set.then_some(CLAIM_FINALIZER)).collect();
        Verb::MergePatch(
            json!({"metadata": {"resourceVersion": meta.revision.to_string(), "finalizers": finalizers}}),
        )
    }

    /// Gives the claim these devices, for a pod. `None` if one of them, or its class, is no longer on offer.
    pub fn allocate(
        &self,
        meta: &Meta,
        allocation: &DeviceAllocation,
        pod: (&Key, &Name),
        stock: &DeviceStock,
        now: Millis,
    ) -> Option<Verb> {
        let spec = self.spec.read().ok()?;
        let mut served: Vec<ClaimRequest> = requests(&spec).into_iter().flatten().collect();
        served.retain(|request| allocation.picks.iter().any(|pick| pick.request == request.name));
        let result = |(at, pick): (usize, &DevicePick)| {
            let request = served.iter().find(|request| request.name == pick.request)?;
            result(pick, request, &share_id(meta, at), stock)
        };
        let results: Vec<Value> = allocation.picks.iter().enumerate().map(result).collect::<Option<_>>()?;
        let is_served = |name: &String| {
            served
                .iter()
                .any(|request| *request.name == **name || request.name.split('/').next() == Some(name))
        };
        let own = spec
            .config
            .iter()
            .flatten()
            .filter(|config| config.requests.as_ref().is_none_or(|all| all.iter().any(is_served)));
        let mut config = class_config(&served, stock)?;
        config.extend(own.map(
            |config| json!({"source": "FromClaim", "requests": config.requests, "opaque": config.opaque}),
        ));
        let allocation = json!({
            "devices": {"results": results, "config": config},
            "nodeSelector": allocation.reach.as_deref().map(node_selector),
            "allocationTimestamp": time(now),
        });
        Some(put_status(
            meta,
            json!({"allocation": without_nulls(allocation), "reservedFor": [consumer(pod)]}),
        ))
    }

    /// Adds a pod to those that share the claim's devices.
    pub fn reserve(&self, meta: &Meta, pod: (&Key, &Name)) -> Verb {
        let mut status = self.status();
        status["reservedFor"] = consumers(&status).chain([consumer(pod)]).collect();
        put_status(meta, status)
    }

    /// Takes the pods with these UIDs off the claim. The devices go with the last, unless someone gave them for good.
    pub fn unreserve(&self, meta: &Meta, pods: &[Name]) -> Verb {
        let mut status = self.status();
        let rest: Vec<Value> =
            consumers(&status).filter(|each| pods.iter().all(|uid| each["uid"] != **uid)).collect();
        let is_a_pods_own = meta.owners.iter().any(|owner| pods.contains(&owner.uid));
        if rest.is_empty() && (self.has_finalizer() || is_a_pods_own) {
            return put_status(meta, json!({}));
        }
        status["reservedFor"] = rest.into();
        put_status(meta, status)
    }

    fn status(&self) -> Value {
        self.allocation.as_ref().and_then(|allocation| allocation.status.parse().ok()).unwrap_or_default()
    }
}

fn result(pick: &DevicePick, request: &ClaimRequest, share_id: &str, stock: &DeviceStock) -> Option<Value> {
    stock.inventory.device(&pick.device)?;
    let ((driver, pool, device), binding) = (parts_of(&pick.device), stock.binding_conditions(&pick.device));
    let consumed = pick.share.iter().flatten().map(|(name, amount)| (&**name, json!(quantity(*amount))));
    Some(without_nulls(json!({
        "request": pick.request, "driver": driver, "pool": pool, "device": device,
        "adminAccess": pick.is_admin.then_some(true),
        "tolerations": request.terms.tolerations,
        "shareID": pick.share.as_ref().map(|_| share_id),
        "consumedCapacity": pick.share.as_ref().map(|_| consumed.collect::<Value>()),
        "bindingConditions": binding.map(|conditions| &conditions.ready),
        "bindingFailureConditions": binding.map(|conditions| &conditions.failed),
    })))
}

/// Each class's, once for all the requests that name it.
fn class_config(served: &[ClaimRequest], stock: &DeviceStock) -> Option<Vec<Value>> {
    let mut classes: Vec<&str> = served.iter().map(|request| &*request.terms.device_class_name).collect();
    classes.sort_unstable();
    classes.dedup();
    let mut all = Vec::new();
    for class in classes {
        let own = served.iter().filter(|request| request.terms.device_class_name == class);
        let names: Vec<&Name> = own.map(|request| &request.name).collect();
        let config = stock.class(class)?.config.iter();
        all.extend(
            config
                .map(|config| json!({"source": "FromClass", "requests": names, "opaque": config["opaque"]})),
        );
    }
    Some(all)
}

/// A UUID that no other share of the device has.
fn share_id(claim: &Meta, place: usize) -> String {
    let [high, low] =
        ["high", "low"].map(|half| fingerprint(&format!("{half} {} {} {place}", claim.revision, claim.uid)));
    let digits = format!("{high:016x}{low:016x}");
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}

fn quantity(thousandths: DeviceAmount) -> Quantity {
    match i64::try_from(thousandths / 1000) {
        Ok(units) if thousandths.is_multiple_of(1000) => Quantity::from_bytes(units),
        _ => format!("{thousandths}m").as_str().into(),
    }
}

fn consumer((pod, uid): (&Key, &Name)) -> Value {
    json!({"resource": "pods", "name": pod.name, "uid": uid})
}

fn consumers(status: &Value) -> impl Iterator<Item = Value> {
    status["reservedFor"].as_array().into_iter().flatten().cloned()
}

fn put_status(meta: &Meta, status: Value) -> Verb {
    let (Key { namespace, name }, kind) = (&meta.key, Kind::DeviceClaim);
    let metadata = json!({"namespace": namespace, "name": name, "uid": meta.uid, "resourceVersion": meta.revision.to_string()});
    Verb::PutStatus(
        json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, "status": status}),
    )
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
