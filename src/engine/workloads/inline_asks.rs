//! Keeps a ResourceAsk for each entry in an application's `spec.asks`.
//!
//! The ask's annotation holds a fingerprint of each field as it was last passed on. Only a field
//! that differs from that is written, so an edit of the ask itself, such as `kubectl scale`, stands.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::Workloads;
use crate::api::{self, keys};
use crate::engine::context::Context;
use crate::model::{Key, Kind, Meta, Reason, ReasonCode, StoredApplication, Template, Verb, fingerprint};

type Fingerprints = BTreeMap<String, String>;

/// The most that `spec.asks` may take as JSON. etcd stores 1.5 MiB, which must leave room for the status.
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct InlineAsks {
    /// The annotation that each entry's ask should have.
    annotations: Vec<String>,
    are_too_large: bool,
    /// Why an ask is not as the application describes it.
    pub trouble: Option<Reason>,
}

impl InlineAsks {
    pub fn of(stored: &StoredApplication) -> Self {
        let of_templates: usize = stored.inline_asks().map(|(_, template)| template.text().len()).sum();
        Self {
            annotations: stored
                .inline_asks()
                .map(|(ask, template)| json!(fingerprints(&fields(&ask.terms), template)).to_string())
                .collect(),
            are_too_large: json!(stored.spec.asks).to_string().len() + of_templates > MAX_BYTES,
            trouble: None,
        }
    }
}

pub fn inline_key(application: &Key, ask: &api::InlineAsk) -> Key {
    application.sibling(&format!("{}-{}", application.name, ask.name))
}

impl Workloads {
    /// Marks each application that has an inline ask of this name, which another ask may have been taking.
    pub(super) fn mark_applications_that_want_name(&self, ask: &Key, cx: &mut Context) {
        for (dash, _) in ask.name.match_indices('-') {
            let key = ask.sibling(&ask.name[..dash]);
            let mut entries =
                self.applications.get(&key).into_iter().flat_map(|found| &found.stored.spec.asks);
            if entries.any(|entry| entry.name == ask.name[dash + 1..]) {
                cx.worklist.mark(key.of(Kind::Application));
            }
        }
    }

    /// Makes, edits and deletes inline asks. Returns whether all already are as the application describes them.
    pub fn pass_on_asks(&mut self, key: &Key, cx: &mut Context) -> bool {
        let Some(application) = self.applications.get_mut(key).filter(|found| !found.has_ended()) else {
            return true;
        };
        if application.inline.are_too_large {
            let message =
                format!("spec.asks is larger than {} MiB. Put its data in a ConfigMap.", MAX_BYTES >> 20);
            application.inline.trouble = Some(Reason::new(ReasonCode::AskRefused, message));
            return false;
        }
        let application = &self.applications[key];
        let names: Vec<Key> =
            application.stored.spec.asks.iter().map(|entry| inline_key(key, entry)).collect();
        let (mut is_in_step, mut trouble) = (true, None);
        for (((entry, template), name), annotation) in
            application.stored.inline_asks().zip(&names).zip(&application.inline.annotations)
        {
            let existing = self.asks.get(name).map(|ask| {
                let is_own = ask.application == *key && ask.belongs_to(application);
                (&ask.stored.meta, ask.stored.meta.annotations.passed_on.as_ref().filter(|_| is_own))
            });
            let target = name.of(Kind::Ask);
            match existing {
                Some((_, Some(passed_on))) if passed_on == annotation => continue,
                Some((_, None)) => {
                    let message = format!("Another ResourceAsk is already named {}.", name.name);
                    trouble = Some(Reason::new(ReasonCode::AskRefused, message));
                }
                _ if cx.outbox.has_one_off(&target) => {
                    let refusal = cx.outbox.refusal_of(&target);
                    trouble = trouble.or(refusal.map(|message| Reason::new(ReasonCode::AskRefused, message)));
                    cx.outbox.await_one_off(&target, key);
                }
                Some((meta, Some(passed_on))) => {
                    cx.write_once_for(
                        key,
                        target,
                        edit(&meta.uid, passed_on, &entry.terms, template, annotation),
                    );
                }
                None => {
                    cx.spend(template.steps());
                    let manifest =
                        manifest(&application.stored.meta, name, &entry.terms, template, annotation);
                    cx.write_once_for(key, target, Verb::Create(manifest));
                }
            }
            is_in_step = false;
        }
        for meta in self.asks_in(key).map(|ask| &ask.stored.meta) {
            let is_inline = meta.annotations.passed_on.is_some()
                && meta.owner(Kind::Application).is_some_and(|owner| owner.controller == Some(true));
            if is_inline && !names.contains(&meta.key) {
                cx.write_once_for(key, meta.key.of(Kind::Ask), Verb::Delete { uid: meta.uid.clone() });
                is_in_step = false;
            }
        }
        if let Some(application) = self.applications.get_mut(key).filter(|_| is_in_step || trouble.is_some())
        {
            application.inline.trouble = trouble;
        }
        is_in_step
    }
}

fn fields(terms: &api::AskTerms) -> Map<String, Value> {
    let Value::Object(mut fields) = json!(terms) else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}

fn fingerprints(fields: &Map<String, Value>, template: &Template) -> Fingerprints {
    let hashes = fields.iter().map(|(name, value)| (name.as_str(), fingerprint(&value.to_string())));
    hashes
        .chain([("template", fingerprint(template.text()))])
        .map(|(name, hash)| (name.into(), format!("{hash:x}")))
        .collect()
}

fn manifest(
    application: &Meta,
    key: &Key,
    terms: &api::AskTerms,
    template: &Template,
    annotation: &str,
) -> Value {
    let mut spec = fields(terms);
    spec.insert("template".into(), template.read());
    spec.insert("application".into(), (*application.key.name).into());
    let metadata = json!({
        "name": key.name,
        "namespace": key.namespace,
        "labels": {keys::APPLICATION: application.key.name, keys::INLINE: "true"},
        "annotations": {keys::PASSED_ON: annotation},
        "ownerReferences": [application.reference(Kind::Application, true)],
    });
    let mut ask = json!({"apiVersion": api::API_VERSION, "kind": Kind::Ask.name(), "metadata": metadata});
    // `json!` would copy it.
    ask["spec"] = spec.into();
    ask
}

fn edit(uid: &str, passed_on: &str, terms: &api::AskTerms, template: &Template, annotation: &str) -> Verb {
    let mut spec = fields(terms);
    let (before, after) =
        (serde_json::from_str::<Fingerprints>(passed_on).unwrap_or_default(), fingerprints(&spec, template));
    // The entry was removed and another added under its name, between two reviews.
    if before.contains_key("template")
        && ["template", "partition"].iter().any(|field| before.get(*field) != after.get(*field))
    {
        return Verb::Delete { uid: uid.into() };
    }
    spec.extend((!before.contains_key("template")).then(|| ("template".into(), template.read())));
    spec.retain(|field, _| before.get(field) != after.get(field));
    spec.extend(
        before.into_keys().filter(|field| !after.contains_key(field)).map(|field| (field, Value::Null)),
    );
    if let Some(locality) = spec.get_mut("locality").and_then(Value::as_object_mut) {
        for list in ["nodes", "racks"] {
            locality.entry(list).or_insert(Value::Null);
        }
    }
    Verb::MergePatch(
        json!({"metadata": {"uid": uid, "annotations": {keys::PASSED_ON: annotation}}, "spec": spec}),
    )
}
