//! An in-memory stand-in for the API server's storage: versions, preconditions and graceful deletion.
//! It validates nothing, so tests of the edge use the sandbox.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::garbage::{Ownership, owners};
use crate::api::keys;
use crate::model::{CLAIM_FINALIZER, Key, Kind, Reply, Revision, Target, Verb, default_requests, time};
use crate::scheduler::Millis;

pub(super) const GRACE_SECONDS: u64 = 30;

#[derive(Clone, Debug)]
pub struct Change {
    pub target: Target,
    /// In a store that [is lean](Store::is_lean), it may have only the status.
    pub before: Option<Arc<Value>>,
    /// As a watch would show it.
    pub object: Arc<Value>,
    pub is_deletion: bool,
}

#[derive(Debug, Default)]
pub struct Store {
    /// How many unfinished pods there may be, as under a ResourceQuota.
    pub pod_quota: Option<usize>,
    /// How many creates and dry runs that quota has refused.
    pub refused_pods: u64,
    /// Answers the requests that it does not let through, as an admission webhook does.
    pub admission: Option<fn(&Verb) -> Option<Reply>>,
    /// Begins each UID, to keep those of different clusters apart.
    pub name: String,
    /// Every change, if it is set, for watchers other than the operator.
    pub journal: Option<Vec<Change>>,
    pub now: Millis,
    pub revision: Revision,
    /// Whether a status is replaced in place. Copying each object at each change would be most of a long run.
    pub(super) is_lean: bool,
    objects: BTreeMap<Kind, BTreeMap<Target, Arc<Value>>>,
    ownership: Ownership,
    /// Those that the simulation has yet to pass on.
    pub(super) changes: Vec<Change>,
}

impl Store {
    pub fn get(&self, target: &Target) -> Option<&Value> {
        self.objects.get(&target.kind)?.get(target).map(Arc::as_ref)
    }

    pub fn list(&self, kind: Kind) -> impl Iterator<Item = (&Target, &Value)> {
        self.objects.get(&kind).into_iter().flatten().map(|(target, object)| (target, &**object))
    }

    pub fn execute(&mut self, target: &Target, verb: &Verb) -> Reply {
        self.serve(target, verb.clone())
    }

    pub(super) fn serve(&mut self, target: &Target, verb: Verb) -> Reply {
        if let Some(reply) = self.admission.and_then(|admission| admission(&verb)) {
            return reply;
        }
        match (verb, self.get(target)) {
            (Verb::Create(_) | Verb::DryRun(_), Some(_)) => refused(Reply::CONFLICT, "already exists"),
            (Verb::Create(_) | Verb::DryRun(_), None) if target.kind == Kind::Pod && self.is_at_quota() => {
                self.refused_pods += 1;
                refused(403, "exceeded quota")
            }
            (Verb::Create(object), None) => self.create(target, object),
            (Verb::DryRun(mut pod), None) => {
                default_requests(&mut pod);
                done(&pod)
            }
            (Verb::Get, Some(object)) => done(object),
            (_, None) => not_found(),
            (Verb::PutStatus(body), Some(object)) if is_modified(object, &body["metadata"]) => modified(),
            (Verb::PutStatus(mut body), _) => {
                self.set_status(target, body["status"].take());
                self.get(target).map_or_else(not_found, done)
            }
            (Verb::MergePatch(patch), _) => {
                self.update(target, &patch["metadata"], |object| json_patch::merge(object, &patch))
            }
            (Verb::Resize(patch), _) => self.update(target, &patch["metadata"], |pod| {
                json_patch::merge(&mut pod["spec"]["containers"][0], &patch["spec"]["containers"][0]);
            }),
            (Verb::PatchStatus(mut patch), _) => {
                let mut status = patch["status"].take();
                let conditions = status.as_object_mut().and_then(|fields| fields.remove("conditions"));
                self.update(target, &patch["metadata"], |pod| {
                    json_patch::merge(&mut pod["status"], &status);
                    conditions.iter().for_each(|conditions| set_condition(pod, &conditions[0]));
                })
            }
            (Verb::Bind(_), Some(pod))
                if pod["spec"].get("nodeName").is_some()
                    || pod["metadata"].get("deletionTimestamp").is_some() =>
            {
                refused(Reply::CONFLICT, "the pod is already assigned, or is being deleted")
            }
            (Verb::Bind(binding), _) => {
                let scheduled =
                    json!({"type": "PodScheduled", "status": "True", "lastTransitionTime": time(self.now)});
                self.update(target, &binding["metadata"], |pod| {
                    let annotations = &binding["metadata"]["annotations"];
                    json_patch::merge(pod, &json!({"metadata": {"annotations": annotations}, "spec": {"nodeName": binding["target"]["name"]}, "status": {"nominatedNodeName": null}}));
                    set_condition(pod, &scheduled);
                })
            }
            (Verb::Delete { uid }, Some(object)) if object["metadata"]["uid"] != *uid => {
                refused(Reply::CONFLICT, "the UID differs")
            }
            (Verb::DeleteUnchanged(revision), Some(object))
                if object["metadata"]["resourceVersion"] != *revision.to_string() =>
            {
                modified()
            }
            (Verb::Delete { .. } | Verb::DeleteUnchanged(_), _) => self.delete(target),
        }
    }

    /// Replaces these fields of the object's status, and keeps the others.
    pub(super) fn patch_status(&mut self, target: &Target, mut fields: Map<String, Value>) {
        for (field, value) in
            self.get(target).and_then(|object| object["status"].as_object()).into_iter().flatten()
        {
            if !fields.contains_key(field) {
                fields.insert(field.clone(), value.clone());
            }
        }
        self.set_status(target, fields.into());
    }

    /// Changes nothing if the status is the same, or the object is gone.
    pub(super) fn set_status(&mut self, target: &Target, status: Value) {
        let stored = self.objects.get_mut(&target.kind).and_then(|objects| objects.get_mut(target));
        let Some(stored) = stored.filter(|stored| stored["status"] != status) else { return };
        let whole = (!self.is_lean).then(|| stored.clone());
        let object = Arc::make_mut(stored);
        let last = std::mem::replace(&mut object["status"], status);
        self.revision += 1;
        object["metadata"]["resourceVersion"] = self.revision.to_string().into();
        let before = whole.unwrap_or_else(|| Arc::new(Value::from_iter([("status", last)])));
        let change = Change {
            target: target.clone(),
            before: Some(before),
            object: stored.clone(),
            is_deletion: false,
        };
        self.announce(change);
    }

    /// Keeps its UID, age and status.
    pub(super) fn adopt(&mut self, kind: Kind, mut object: Value) {
        json_patch::merge(
            &mut object,
            &json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"managedFields": null}}),
        );
        self.commit(&Target::of(kind, &object), object, false);
    }

    fn is_at_quota(&self) -> bool {
        self.pod_quota
            .is_some_and(|quota| self.list(Kind::Pod).filter(|(_, pod)| is_live(pod)).count() >= quota)
    }

    /// A pod that a kubelet is running is only marked.
    pub fn delete(&mut self, target: &Target) -> Reply {
        match self.get(target) {
            Some(pod) if is_run(target.kind, pod) => {
                let due = pod["metadata"]
                    .get("deletionTimestamp")
                    .cloned()
                    .unwrap_or(json!(time(self.now + GRACE_SECONDS * 1000)));
                let marks = json!({"metadata": {"deletionTimestamp": due, "deletionGracePeriodSeconds": GRACE_SECONDS}});
                self.execute(target, &Verb::MergePatch(marks))
            }
            Some(object) if is_finalized(object) => {
                let at =
                    object["metadata"].get("deletionTimestamp").cloned().unwrap_or(json!(time(self.now)));
                self.execute(target, &Verb::MergePatch(json!({"metadata": {"deletionTimestamp": at}})))
            }
            _ => self.remove(target),
        }
    }

    pub fn evict(&mut self, pod: &Target) -> Reply {
        let mark = json!({"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI", "lastTransitionTime": time(self.now)});
        self.execute(pod, &Verb::MergePatch(json!({"status": {"conditions": [mark]}})));
        self.delete(pod)
    }

    /// At once, as `kubectl delete --force` does.
    pub fn remove(&mut self, target: &Target) -> Reply {
        self.take_out(target).map_or_else(not_found, |object| done(&object))
    }

    /// Removes the object, and returns it as a watch shows its deletion.
    pub(super) fn take_out(&mut self, target: &Target) -> Option<Arc<Value>> {
        let mut object = self.objects.get_mut(&target.kind)?.remove(target)?;
        self.revision += 1;
        Arc::make_mut(&mut object)["metadata"]["resourceVersion"] = self.revision.to_string().into();
        let before = Some(object.clone());
        let change = Change { target: target.clone(), before, object: object.clone(), is_deletion: true };
        self.ownership.see(&change);
        self.announce(change);
        Some(object)
    }

    /// Deletes what has lost its owners.
    pub(super) fn collect_garbage(&mut self) {
        let mut garbage = self.ownership.take_suspects();
        garbage.retain(|target| {
            let owners = self.get(target).map_or(&[][..], owners);
            !owners.is_empty() && owners.iter().all(|owner| self.owner(target, owner).is_none())
        });
        for target in garbage {
            match self.get(&target).is_some_and(|object| is_run(target.kind, object) || is_finalized(object))
            {
                true => drop(self.delete(&target)),
                false => drop(self.take_out(&target)),
            }
        }
    }

    /// A node that this change leaves pods without.
    pub(super) fn missing_node(&self, change: &Change) -> Option<Target> {
        let node = match change.target.kind {
            Kind::Node => change.target.clone(),
            Kind::Pod if !change.is_deletion => {
                Key::new("", change.object["spec"]["nodeName"].as_str()?).of(Kind::Node)
            }
            _ => return None,
        };
        self.get(&node).is_none().then_some(node)
    }

    /// As the pod garbage collector does, if the node has not come back.
    pub(super) fn collect_pods_of(&mut self, node: &Target) {
        if self.get(node).is_some() {
            return;
        }
        let orphans = self.list(Kind::Pod).filter(|(_, pod)| pod["spec"]["nodeName"] == *node.key.name);
        let mark = json!({
            "type": "DisruptionTarget", "status": "True", "reason": "DeletionByPodGC",
            "message": "PodGC: node no longer exists", "lastTransitionTime": time(self.now),
        });
        for (pod, was_live) in orphans.map(|(target, pod)| (target.clone(), is_live(pod))).collect::<Vec<_>>()
        {
            if was_live {
                self.execute(
                    &pod,
                    &Verb::MergePatch(json!({"status": {"phase": "Failed", "conditions": [mark]}})),
                );
            }
            self.remove(&pod);
        }
    }

    /// What one of an object's owner references refers to.
    pub(super) fn owner(&self, of: &Target, reference: &Value) -> Option<&Value> {
        let target =
            of.key.sibling(reference["name"].as_str()?).of(Kind::named(reference["kind"].as_str()?)?);
        self.get(&target).filter(|owner| owner["metadata"]["uid"] == reference["uid"])
    }

    fn create(&mut self, target: &Target, mut object: Value) -> Reply {
        let metadata = json!({"uid": format!("{}uid-{}", self.name, self.revision), "generation": 1, "creationTimestamp": time(self.now)});
        json_patch::merge(&mut object["metadata"], &metadata);
        if target.kind == Kind::Pod {
            object["status"] = json!({"phase": "Pending"});
            default_requests(&mut object);
        }
        self.commit(target, object, false)
    }

    fn update(&mut self, target: &Target, expected: &Value, change: impl FnOnce(&mut Value)) -> Reply {
        let Some(before) = self.get(target) else { return not_found() };
        if is_modified(before, expected) {
            return modified();
        }
        let mut object = before.clone();
        change(&mut object);
        if object == *before {
            return done(&object);
        }
        if object["spec"] != before["spec"] {
            object["metadata"]["generation"] =
                json!(before["metadata"]["generation"].as_i64().unwrap_or(0) + 1);
        }
        let is_let_go = is_finalized(before) && !is_finalized(&object);
        let is_deletion = is_let_go && object["metadata"].get("deletionTimestamp").is_some();
        self.commit(target, object, is_deletion)
    }

    fn commit(&mut self, target: &Target, mut object: Value, is_deletion: bool) -> Reply {
        self.revision += 1;
        object["metadata"]["resourceVersion"] = self.revision.to_string().into();
        let (reply, object) = (done(&object), Arc::new(object));
        let objects = self.objects.entry(target.kind).or_default();
        let before =
            if is_deletion { objects.remove(target) } else { objects.insert(target.clone(), object.clone()) };
        let change = Change { target: target.clone(), before, object, is_deletion };
        self.ownership.see(&change);
        self.announce(change);
        reply
    }

    fn announce(&mut self, change: Change) {
        self.journal.iter_mut().for_each(|journal| journal.push(change.clone()));
        self.changes.push(change);
    }
}

/// Whether the object fails a precondition in this metadata.
fn is_modified(object: &Value, expected: &Value) -> bool {
    let differs = |field: &&str| expected.get(field).is_some_and(|value| *value != object["metadata"][field]);
    ["uid", "resourceVersion"].iter().any(differs)
}

/// Whether it is a pod that a kubelet is running.
fn is_run(kind: Kind, object: &Value) -> bool {
    kind == Kind::Pod && object["spec"].get("nodeName").is_some() && is_live(object)
}

fn set_condition(pod: &mut Value, condition: &Value) {
    let others = pod["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|other| other["type"] != condition["type"]);
    pod["status"]["conditions"] = others.chain([condition]).cloned().collect();
}

/// No other finalizer has anything here to remove it.
fn is_finalized(object: &Value) -> bool {
    object["metadata"]["finalizers"]
        .as_array()
        .is_some_and(|all| all.iter().any(|each| each == keys::COPY || each == CLAIM_FINALIZER))
}

pub fn is_live(pod: &Value) -> bool {
    pod["status"]["phase"] != "Succeeded" && pod["status"]["phase"] != "Failed"
}

fn refused(code: u16, message: &str) -> Reply {
    Reply::Refused { code, message: message.into() }
}

fn done(object: &Value) -> Reply {
    let mut text = Vec::with_capacity(2048);
    serde_json::to_writer(&mut text, object).expect("any value is JSON");
    Reply::Done(String::from_utf8(text).expect("JSON is text"))
}

fn not_found() -> Reply {
    refused(Reply::NOT_FOUND, "not found")
}

fn modified() -> Reply {
    refused(Reply::CONFLICT, "the object has been modified")
}
