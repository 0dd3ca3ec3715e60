//! Reads one document of a scenario file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::{admission, schema};
use crate::api::Duration;
use crate::model::{Key, Kind, Target};
use crate::simulator::node;

#[derive(Debug)]
pub enum Event {
    /// With its spec as it was written, before any default.
    Apply(Target, Value, Value),
    Advance(Duration),
    Patch(Target, Value),
    Delete(Target),
    /// With part of a status.
    Expect(Target, Value),
}

impl Event {
    pub fn read(document: Value) -> Result<Self> {
        const FORMS: &str =
            "a document is a manifest, with a kind, or one of advance, patch, delete and expect";
        let fields = document.as_object().context(FORMS)?;
        if ["kind", "apiVersion", "metadata"].iter().any(|field| fields.contains_key(*field)) {
            return manifest(document);
        }
        let mut entries = fields.iter();
        let (verb, body) = entries.next().context(FORMS)?;
        if let Some((other, _)) = entries.next() {
            bail!("{verb} and {other} are in one document: each event needs its own, after a line of ---");
        }
        match verb.as_str() {
            "advance" => {
                let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
                Ok(Self::Advance(text.parse().context("advance")?))
            }
            "delete" => Ok(Self::Delete(subject(verb, body, None)?)),
            "patch" => {
                let target = subject(verb, body, Some("with"))?;
                check_patch(target.kind, &body["with"])?;
                Ok(Self::Patch(target, body["with"].clone()))
            }
            "expect" => {
                let target = subject(verb, body, Some("status"))?;
                schema::check_part(target.kind, &json!({"status": body["status"]}))?;
                Ok(Self::Expect(target, body["status"].clone()))
            }
            _ => bail!("{verb}: unknown event; {FORMS}"),
        }
    }
}

/// Such as ` (patch Queue root.a)`, from as much as can be made out.
pub fn caption(document: &Value) -> String {
    let verb = ["patch", "delete", "expect"].into_iter().find(|verb| document.get(verb).is_some());
    let words = match verb {
        Some(verb) => [Some(verb), document[verb]["kind"].as_str(), document[verb]["name"].as_str()],
        None => [None, document["kind"].as_str(), document["metadata"]["name"].as_str()],
    };
    let words: Vec<&str> = words.into_iter().flatten().collect();
    if words.is_empty() { String::new() } else { format!(" ({})", words.join(" ")) }
}

fn manifest(mut object: Value) -> Result<Event> {
    let kind = kind_of(&object).context("kind")?;
    ensure!(object["apiVersion"] == kind.api_version(), "apiVersion: must be {}", kind.api_version());
    if !matches!(kind, Kind::Node | Kind::Budget)
        && let Some(fields) = object.as_object_mut()
    {
        // The API server ignores it too. No controller here writes the status of the other two.
        fields.remove("status");
    }
    let written = object["spec"].clone();
    admission::admit(kind, &mut object, None)?;
    let Key { namespace, name } = key(kind, &object["metadata"]);
    let metadata = &object["metadata"];
    let mut kept = json!({"name": name});
    let namespace = kind.is_namespaced().then_some(namespace);
    let own =
        json!({"namespace": namespace, "labels": metadata["labels"], "annotations": metadata["annotations"]});
    json_patch::merge(&mut kept, &own);
    object["metadata"] = kept;
    Ok(Event::Apply(
        Target::of(kind, &object),
        if kind == Kind::Node { registered(&name, object) } else { object },
        written,
    ))
}

/// With what a kubelet would add, where the manifest leaves it out.
fn registered(name: &str, mut manifest: Value) -> Value {
    let mut whole = node(name, &[]);
    let status = &manifest["status"];
    if let Some(size) = status.get("allocatable").or(status.get("capacity")).cloned() {
        let slots = json!({"pods": whole["status"]["allocatable"]["pods"]});
        (whole["status"]["allocatable"], whole["status"]["capacity"]) = (slots, size.clone());
        manifest["status"]["allocatable"] = size;
    }
    json_patch::merge(&mut whole, &manifest);
    whole
}

/// The object that an event is about. `payload` is the one further field that it takes.
fn subject(verb: &str, body: &Value, payload: Option<&str>) -> Result<Target> {
    let known: Vec<&str> = ["kind", "name", "namespace"].into_iter().chain(payload).collect();
    let takes = format!("{verb} takes {}", known.join(", "));
    let fields = body.as_object().with_context(|| format!("{verb}: must be a mapping; {takes}"))?;
    if let Some(field) = fields.keys().find(|field| !known.contains(&field.as_str())) {
        bail!("{verb}.{field}: unknown field; {takes}");
    }
    let kind = kind_of(body).with_context(|| format!("{verb}.kind"))?;
    ensure!(body["name"].is_string(), "{verb}.name: must be the name of a {}", kind.name());
    ensure!(body.get("namespace").is_none_or(Value::is_string), "{verb}.namespace: must be a string");
    if let Some(payload) = payload {
        let is_given = body[payload].as_object().is_some_and(|fields| !fields.is_empty());
        ensure!(is_given, "{verb}.{payload}: must be a mapping with at least one field");
    }
    Ok(key(kind, body).of(kind))
}

/// The rest of an object is the store's or the operator's to write.
fn check_patch(kind: Kind, patch: &Value) -> Result<()> {
    let only = |part: &str, allowed: &[&str]| {
        let Some(value) = patch.get(part) else { return Ok(()) };
        let fields = value.as_object().with_context(|| format!("{part}: must be a mapping"))?;
        let barred = fields.keys().find(|field| !allowed.contains(&field.as_str()));
        barred.map_or(Ok(()), |field| Err(anyhow!("{part}.{field}: cannot be patched")))
    };
    schema::check_part(kind, patch)?;
    for field in ["apiVersion", "kind"] {
        ensure!(patch.get(field).is_none(), "{field}: cannot be patched");
    }
    only("metadata", &["labels", "annotations"])?;
    match kind {
        Kind::Node | Kind::Pod | Kind::Budget => Ok(()),
        Kind::Application => only("status", &["report"]),
        _ => only("status", &[]),
    }
}

fn kind_of(object: &Value) -> Result<Kind> {
    // Three kinds are called PodGroup.
    let named = schema::kinds().filter(|kind| object["kind"] == kind.name());
    let known = named.min_by_key(|kind| object["apiVersion"] != kind.api_version());
    known.with_context(|| {
        let mut choices: Vec<&str> = schema::kinds().map(Kind::name).collect();
        choices.dedup();
        let choices = choices.join(", ");
        match object.get("kind") {
            Some(kind) => format!("{kind} is not one of {choices}"),
            None => format!("missing; it is one of {choices}"),
        }
    })
}

fn key(kind: Kind, fields: &Value) -> Key {
    let namespace = fields["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or("default");
    Key::new(if kind.is_namespaced() { namespace } else { "" }, fields["name"].as_str().unwrap_or_default())
}
