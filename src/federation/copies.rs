//! Makes a copy, starts it, passes edits on to it, and deletes it. Each follows from what the hub has stored.

use serde_json::{Value, json};

use super::router::{Step, Task};
use super::seen::{Mark, Routed};
use super::status::put_status;
use super::{Operation, Place, Router};
use crate::api::{self, MemberState, keys};
use crate::model::{Kind, Target, Verb, merge_patch};
use crate::scheduler::Name;

impl Router {
    /// A reservation cannot be held, but it runs nothing.
    pub(super) fn held_copy(&self, original: &Routed) -> Option<Value> {
        let (meta, mut spec) = (&original.meta, spec_for_copy(original)?);
        match original.kind {
            Kind::Application => spec["suspend"] = true.into(),
            Kind::Ask => spec["maxRunning"] = 0.into(),
            _ => {}
        }
        let mut labels = meta.labels.unpacked::<String>();
        labels.retain(|key, _| !key.starts_with("bobbin.dev/"));
        labels.insert(keys::HUB.into(), self.hub_id.clone());
        let mut annotations = json!({
            keys::ORIGINAL: Mark::origin(meta), keys::ORIGINAL_GENERATION: meta.generation.to_string(), keys::HELD: "true",
        });
        // By the original's labels, a member's Argo CD may take the copy for something that has left Git.
        for (key, value) in api::NEVER_PRUNE {
            annotations[key] = value.into();
        }
        let metadata = json!({"name": meta.key.name, "namespace": meta.key.namespace, "labels": labels, "annotations": annotations});
        Some(
            json!({"apiVersion": api::API_VERSION, "kind": original.kind.name(), "metadata": metadata, "spec": spec}),
        )
    }

    pub(super) fn review_copy(&self, name: &Name, target: &Target) -> Option<Step> {
        let (member, place) =
            (self.members.get(name).filter(|member| member.answers())?, Place::Member(name.clone()));
        let (copy, mark) = member.copy(target).filter(|(copy, _)| copy.meta.deleting.is_none())?;
        let delete = |why: &str| {
            Some(
                Step::new(place.clone(), Operation::Delete, Verb::Delete { uid: copy.meta.uid.clone() })
                    .because(why),
            )
        };
        if self.is_gone(&Task(place.clone(), target.clone()), &mark.original) {
            return delete("its original has gone");
        }
        let Some(original) = self.hub.routed(target).filter(|original| original.meta.uid == mark.original)
        else {
            return Some(Step::look_for(Place::Hub, &mark.original));
        };
        // Each ground for deleting is one that no later state of the original can take back.
        match original.home() {
            _ if original.meta.deleting.is_some() => delete("its original is being deleted"),
            _ if original.is_lost() => delete("it was given up as lost"),
            Some((_, uid)) if *uid != *copy.meta.uid => delete("another copy was chosen"),
            None if original.finished_at().is_some() => delete("its original has ended"),
            None if original.meta.generation > mark.generation => delete("its original was edited"),
            Some((home, _)) if *home == **name && member.state != MemberState::Lost => {
                let is_refused = self
                    .memos
                    .get(&Task(place.clone(), target.clone()))
                    .is_some_and(|memo| memo.refusal.is_some());
                pass_on_spec(original, (copy, mark), &place, is_refused)
                    .or_else(|| pass_on_report(original, copy, &place))
            }
            _ => None,
        }
    }
}

fn spec_for_copy(original: &Routed) -> Option<Value> {
    let mut spec = original.spec().ok()?;
    // The hub alone decides when a copy is deleted.
    spec.as_object_mut()?.remove("ttlSecondsAfterFinished");
    Some(spec)
}

fn pass_on_spec(
    original: &Routed,
    (copy, mark): (&Routed, &Mark),
    place: &Place,
    is_refused: bool,
) -> Option<Step> {
    if !mark.is_held && original.meta.generation <= mark.generation {
        return None;
    }
    let (mut spec, before) = (spec_for_copy(original)?, copy.spec().ok()?);
    if let Some(lifetime) = original.terms.lifetime {
        let spent = copy.meta.created.saturating_sub(original.meta.created);
        spec["lifetime"] = json!(api::Duration { millis: lifetime.millis.saturating_sub(spent).max(1) });
    }
    // A master writes this itself.
    if let Some((master, resize)) =
        spec.get_mut("master").and_then(Value::as_object_mut).zip(before.pointer("/master/resize"))
    {
        master.entry("resize").or_insert(resize.clone());
    }
    let (mut edit, mut metadata) = (merge_patch(&before, &spec).as_object()?.clone(), copy.preconditions());
    // An edit that the member refuses must not stand in the way of stopping it.
    let stops = |field: &str| {
        field == "kill" || (!mark.is_held && ["suspend", "lifetime", "timeLimit"].contains(&field))
    };
    let is_partial = is_refused && edit.keys().any(|field| stops(field));
    if is_partial {
        edit.retain(|field, _| stops(field));
    } else {
        metadata["annotations"] =
            json!({keys::ORIGINAL_GENERATION: original.meta.generation.to_string(), keys::HELD: null});
    }
    let fields = Vec::from_iter(edit.keys().map(String::as_str)).join(",");
    let patch = Verb::MergePatch(json!({"metadata": metadata, "spec": edit}));
    Some(match mark.is_held && !is_partial {
        true => Step::new(place.clone(), Operation::Start, patch),
        false => Step::new(place.clone(), Operation::Edit, patch).because(fields),
    })
}

/// An application without a master has its client at the hub.
fn pass_on_report(original: &Routed, copy: &Routed, place: &Place) -> Option<Step> {
    let report = original
        .status
        .get("report")
        .filter(|report| !report.is_null() && **report != copy.status["report"])?;
    if original.terms.master.is_some() || copy.finished_at().is_some() || !copy.is_observed() {
        return None;
    }
    // The member lets nothing else change, not even from null to absent.
    let mut status = copy.status.clone();
    status["report"] = report.clone();
    Some(Step::new(place.clone(), Operation::Report, put_status(copy.kind, &copy.meta, status)))
}
