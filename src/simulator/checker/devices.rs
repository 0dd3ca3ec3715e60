//! No device is given twice, no pod is bound without its devices, and none stays with a claim that no pod will use.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Author;
use super::amounts::Amounts;
use super::objects::{fields, is_bound, list, text, uid};
use super::view::View;
use crate::model::{CLAIM_FINALIZER, Kind, Target};
use crate::scheduler::Millis;
use crate::simulator::store::{Change, Store, is_live};

#[derive(Debug, Default)]
pub struct Allocations {
    /// Who gave each claim the devices that it has, and when.
    written: BTreeMap<Target, (Author, Millis)>,
}

impl Allocations {
    /// The leader must not give out what it has given already, or has had time to see that another has.
    pub fn check_claim(
        &mut self,
        store: &Store,
        change: &Change,
        author: Author,
        horizon: Millis,
    ) -> Result<()> {
        let Change { target, object: claim, before, is_deletion } = change;
        if *is_deletion || results(claim).next().is_none() {
            self.written.remove(target);
            return check_release(store, change, author);
        } else if self.written.contains_key(target) {
            let is_same = before.as_ref().is_some_and(|before| results(before).eq(results(claim)));
            ensure!(is_same, "its devices are replaced");
            return Ok(());
        }
        self.written.insert(target.clone(), (author, store.now));
        if author != Author::Operator {
            return Ok(());
        }
        ensure!(
            list(&claim["metadata"]["finalizers"]).any(|each| each == CLAIM_FINALIZER),
            "it has devices and no finalizer"
        );
        ensure!(list(&claim["status"]["reservedFor"]).next().is_some(), "it has devices and no pod");
        let known =
            self.written.iter().filter(|(_, (author, at))| *author == Author::Operator || *at < horizon);
        check_room(store, claim, known.filter_map(|(other, _)| store.get(other)))
    }
}

/// A pod that any leader binds has its claims, and shares their devices with no other bound pod's.
pub fn check_bound(store: &Store, target: &Target, pod: &Value) -> Result<()> {
    for name in claim_names(pod) {
        let claim = store.get(&target.key.sibling(name).of(Kind::DeviceClaim)).unwrap_or(&Value::Null);
        ensure!(is_reserved(claim, pod), "it is bound, and the claim {name} is not reserved for it");
        let pinned = &claim["status"]["allocation"]["nodeSelector"]["nodeSelectorTerms"][0]["matchFields"][0]
            ["values"][0];
        ensure!(pinned.is_null() || *pinned == pod["spec"]["nodeName"], "the claim {name} is for {pinned}");
        let in_use = store
            .list(Kind::DeviceClaim)
            .filter(|(target, claim)| users(store, target, claim).next().is_some());
        check_room(store, claim, in_use.map(|(_, claim)| claim))?;
    }
    Ok(())
}

/// On a settled cluster, only a pod that waits for its devices to be ready has devices and no node.
pub fn leaks(store: &Store) -> Vec<String> {
    let leaked = store.list(Kind::DeviceClaim).filter(|(target, claim)| {
        let is_awaited = results(claim).any(|result| result.get("bindingConditions").is_some());
        let awaits_others = |consumer: &Value| {
            let pod = store.get(&target.key.sibling(text(&consumer["name"])).of(Kind::Pod));
            pod.is_some_and(|pod| {
                pod["status"].get("nominatedNodeName").is_some() || pod["spec"]["schedulerName"] != "bobbin"
            })
        };
        let mut consumers = list(&claim["status"]["reservedFor"]).peekable();
        consumers.peek().is_some()
            && !is_awaited
            && !consumers.any(awaits_others)
            && users(store, target, claim).next().is_none()
    });
    leaked.map(|(target, _)| format!("{target} keeps its devices for no pod that has a node")).collect()
}

/// Whether any class could deliver what the pod asks for, so that the model of a node's room does not cover it.
pub fn involves_devices(store: &Store, pod: &Value) -> bool {
    pod["spec"].get("resourceClaims").is_some()
        || Amounts::requested_by(pod).iter().any(|(name, _)| is_backed(store, name))
}

pub fn is_backed(store: &Store, resource: &str) -> bool {
    resource.starts_with("deviceclass.")
        || store.list(Kind::DeviceClass).any(|(_, class)| class["spec"]["extendedResourceName"] == resource)
}

/// The whole devices, by their class's resource, in the claims that are the pod's alone and were made from templates.
pub fn own_devices(view: &View, target: &Target, pod: &Value) -> Amounts {
    let mut all = Amounts::default();
    for status in list(&pod["status"]["resourceClaimStatuses"]) {
        let claim =
            view.store.get(&target.key.sibling(text(&status["resourceClaimName"])).of(Kind::DeviceClaim));
        let whole = |claim| {
            results(claim).filter(|result| result.get("shareID").is_none() && result["adminAccess"] != true)
        };
        for (claim, result) in
            claim.into_iter().flat_map(|claim| whole(claim).map(move |result| (claim, result)))
        {
            all.add(
                &[(
                    format!(
                        "deviceclass.resource.kubernetes.io/{}",
                        class_of(claim, text(&result["request"]))
                    ),
                    1,
                )]
                .into_iter()
                .collect(),
            );
        }
    }
    all
}

fn class_of<'a>(claim: &'a Value, request: &str) -> &'a str {
    let (name, alternative) = request.split_once('/').unwrap_or((request, ""));
    let request =
        list(&claim["spec"]["devices"]["requests"]).find(|each| each["name"] == name).unwrap_or(&Value::Null);
    text(
        &list(&request["firstAvailable"])
            .find(|each| each["name"] == alternative)
            .unwrap_or(&request["exactly"])["deviceClassName"],
    )
}

fn check_release(store: &Store, change: &Change, author: Author) -> Result<()> {
    let users = change.before.as_ref().map_or(0, |before| users(store, &change.target, before).count());
    ensure!(author == Author::Other || users == 0, "its devices are taken from a pod that has a node");
    Ok(())
}

/// Whether the claim's devices, and what they draw on, are enough for all these claims, of which it is one.
fn check_room<'a>(store: &Store, claim: &Value, claims: impl Iterator<Item = &'a Value>) -> Result<()> {
    let is_held = |result: &&Value| result["adminAccess"] != true;
    let all: Vec<&Value> = claims.flat_map(results).filter(is_held).collect();
    for own in results(claim).filter(is_held) {
        let (name, in_pool) = (&own["device"], |other: &&Value| {
            other["driver"] == own["driver"] && other["pool"] == own["pool"]
        });
        let slices = store.list(Kind::DeviceSlice).map(|(_, slice)| &slice["spec"]);
        let slices: Vec<&Value> = slices
            .filter(|spec| spec["driver"] == own["driver"] && spec["pool"]["name"] == own["pool"])
            .collect();
        let devices = || slices.iter().flat_map(|spec| list(&spec["devices"]));
        let same: Vec<&Value> =
            all.iter().copied().filter(in_pool).filter(|other| other["device"] == *name).collect();
        ensure!(
            same.len() <= 1 || same.iter().all(|each| each.get("shareID").is_some()),
            "the device {name} is given twice"
        );
        let Some(device) = devices().find(|device| device["name"] == *name) else { continue };
        let shares = sum(same.iter().map(|each| Amounts::read(&each["consumedCapacity"])));
        ensure!(shares.fits_in(&values(&device["capacity"])), "the shares of {name} are more than it has");
        let is_allocated = |device: &&Value| {
            all.iter().copied().filter(in_pool).any(|each| each["device"] == device["name"])
        };
        for set in list(&device["consumesCounters"]).map(|drawn| &drawn["counterSet"]) {
            let drawn = devices().filter(is_allocated).flat_map(|device| list(&device["consumesCounters"]));
            let drawn =
                sum(drawn.filter(|each| each["counterSet"] == *set).map(|each| values(&each["counters"])));
            let total = slices
                .iter()
                .flat_map(|spec| list(&spec["sharedCounters"]))
                .find(|each| each["name"] == *set);
            ensure!(
                total.is_none_or(|total| drawn.fits_in(&values(&total["counters"]))),
                "{name} overdraws the counters of {set}"
            );
        }
    }
    Ok(())
}

fn values(amounts: &Value) -> Amounts {
    Amounts::read(&fields(amounts).map(|(name, amount)| (name, amount["value"].clone())).collect())
}

fn sum(all: impl Iterator<Item = Amounts>) -> Amounts {
    let mut sum = Amounts::default();
    all.for_each(|each| sum.add(&each));
    sum
}

fn results(claim: &Value) -> impl Iterator<Item = &Value> {
    list(&claim["status"]["allocation"]["devices"]["results"])
}

fn is_reserved(claim: &Value, pod: &Value) -> bool {
    list(&claim["status"]["reservedFor"]).any(|consumer| consumer["uid"] == uid(pod))
}

/// The live pods with a node that the claim is reserved for.
fn users<'a>(store: &'a Store, target: &'a Target, claim: &'a Value) -> impl Iterator<Item = &'a Value> {
    let consumers = list(&claim["status"]["reservedFor"]);
    let pods = consumers.filter_map(|each| store.get(&target.key.sibling(text(&each["name"])).of(Kind::Pod)));
    pods.filter(|pod| is_reserved(claim, pod) && is_bound(pod) && is_live(pod))
}

/// A claim that has yet to be made has an empty name.
fn claim_names(pod: &Value) -> impl Iterator<Item = &str> {
    let named = list(&pod["spec"]["resourceClaims"]).map(|entry| {
        let made =
            list(&pod["status"]["resourceClaimStatuses"]).find(|status| status["name"] == entry["name"]);
        text(&made.unwrap_or(entry)["resourceClaimName"])
    });
    named.chain(pod["status"]["extendedResourceClaimStatus"]["resourceClaimName"].as_str())
}
