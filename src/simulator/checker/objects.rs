//! Reads the fields of stored objects.

use serde_json::Value;

use crate::api::keys;
use crate::lifecycle::IndexSet;
use crate::model::{Key, Kind, Target};

/// The fields of an ask's status that hold the containers that will not run again.
pub const ENDED: [&str; 3] = ["succeededIndexes", "failedIndexes", "releasedIndexes"];

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn indexes(value: &Value) -> IndexSet {
    text(value).parse().unwrap_or_default()
}

pub fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub fn label<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["labels"][key])
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["annotations"][key])
}

pub fn has_labels(object: &Value, wanted: &Value) -> bool {
    fields(wanted).all(|(key, value)| object["metadata"]["labels"][key] == *value)
}

pub fn controller(object: &Value) -> &Value {
    &object["metadata"]["ownerReferences"][0]
}

/// Its owner's UID and its index. A master's index is empty.
pub fn container(pod: &Value) -> (String, String) {
    (text(&controller(pod)["uid"]).into(), label(pod, keys::INDEX).into())
}

/// Whether Bobbin made the pod.
pub fn is_made(pod: &Value) -> bool {
    pod["metadata"]["annotations"].get(keys::CONTAINERS).is_some()
}

/// Whether it is a plain pod that makes the rest of its group.
pub fn makes_workers(pod: &Value) -> bool {
    label(pod, "spark-role") == "driver"
}

pub fn is_bound(pod: &Value) -> bool {
    pod["spec"].get("nodeName").is_some()
}

pub fn is_deleting(object: &Value) -> bool {
    object["metadata"].get("deletionTimestamp").is_some()
}

pub fn has_claims(pod: &Value) -> bool {
    list(&pod["spec"]["volumes"])
        .any(|volume| volume.get("persistentVolumeClaim").or(volume.get("ephemeral")).is_some())
}

pub fn node_of(pod: &Value) -> Target {
    Key::new("", text(&pod["spec"]["nodeName"])).of(Kind::Node)
}

pub fn is_ready(node: &Value) -> bool {
    list(&node["status"]["conditions"])
        .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// Whether `path` is `queue` or below it.
pub fn is_under(path: &str, queue: &str) -> bool {
    path.strip_prefix(queue).is_some_and(|below| below.is_empty() || below.starts_with('.'))
}

/// Whether one container's failure restarts all of the ask's.
pub fn restarts_whole(ask: &Value) -> bool {
    let spec = &ask["spec"];
    spec["onFailure"].as_str().map_or(spec["minCount"] == spec["count"], |choice| choice == "RestartGang")
}
