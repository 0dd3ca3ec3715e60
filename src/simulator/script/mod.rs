//! Scenario files: manifests and timed events, played on a [`Simulation`]. `docs/reference/scenarios.md` has
//! the format.

mod admission;
mod event;
mod expectation;
mod schema;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use self::event::Event;
use super::{Simulation, Store};
use crate::model::{Kind, Reply, Target, Verb, merge_patch, millis};
use crate::scheduler::{Millis, Name};
use crate::yaml;

/// Enough for statuses, which are written at most once a second, to show the last change.
const LAST_WAIT: Millis = 5000;
/// This keeps every time within what Kubernetes can write.
const LONGEST_YEARS: Millis = 1000;

#[derive(Debug)]
pub struct Script {
    /// Each with the words that point to its document.
    events: Vec<(String, Event)>,
}

impl Script {
    /// Checks all that can be checked without playing it.
    pub fn parse(text: &str) -> Result<Self> {
        let (mut events, mut length) = (Vec::new(), 0_u64);
        for (number, document) in (1..).zip(yaml::documents(text).context("not valid YAML")?) {
            for (place, document) in unlisted(format!("document {number}"), document) {
                let place = format!("{place}{}", event::caption(&document));
                let event = Event::read(document).with_context(|| place.clone())?;
                if let Event::Advance(duration) = event {
                    length = length.saturating_add(duration.millis);
                    ensure!(
                        length / (366 * 86_400_000) < LONGEST_YEARS,
                        "{place}: a scenario may last at most {LONGEST_YEARS} years"
                    );
                }
                events.push((place, event));
            }
        }
        ensure!(!events.is_empty(), "it holds no manifests or events");
        Ok(Self { events })
    }

    /// The scripts one after another. Each event's place then starts with its script's name.
    pub fn joined(scripts: Vec<(String, Self)>) -> Self {
        let named = |(name, script): (String, Self)| {
            script.events.into_iter().map(move |(place, event)| (format!("{name}: {place}"), event))
        };
        Self { events: scripts.into_iter().flat_map(named).collect() }
    }

    pub fn has_nodes(&self) -> bool {
        self.events
            .iter()
            .any(|(_, event)| matches!(event, Event::Apply(target, ..) if target.kind == Kind::Node))
    }

    /// The names of the queues that it applies.
    pub fn queues(&self) -> impl Iterator<Item = &Name> {
        self.events.iter().filter_map(|(_, event)| match event {
            Event::Apply(target, ..) if target.kind == Kind::Queue => Some(&target.key.name),
            _ => None,
        })
    }

    pub fn first_arrival(&self) -> Option<Millis> {
        let arrival = |(_, event): &(String, Event)| match event {
            Event::Apply(target, object, _) if target.kind == Kind::Reservation => {
                serde_json::from_value(object["spec"]["arrival"].clone()).ok()
            }
            _ => None,
        };
        self.events.iter().filter_map(arrival).map(|at| millis(&at)).min()
    }

    /// Returns the expectations that were not met. An error is an event that a cluster would refuse.
    pub fn play(&self, simulation: &mut Simulation) -> Result<Vec<String>> {
        let (mut unmet, mut has_unseen_change) = (Vec::new(), false);
        for (place, event) in &self.events {
            let store = &mut simulation.store;
            match event {
                Event::Advance(duration) => simulation.run_for(duration.millis),
                Event::Apply(target, _, spec) if simulation.is_copy && store.get(target).is_some() => {
                    reapply(store, target, spec).with_context(|| place.clone())?
                }
                Event::Apply(target, object, _) => {
                    apply(store, target, object).with_context(|| place.clone())?
                }
                Event::Patch(target, patch) => amend(store, target, patch).with_context(|| place.clone())?,
                Event::Delete(target) => done(store.delete(target)).with_context(|| place.clone())?,
                Event::Expect(target, status) => {
                    let hint =
                        if has_unseen_change { " (no time has passed since the last change)" } else { "" };
                    let misses = expectation::misses(status, store.get(target));
                    unmet.extend(misses.iter().map(|miss| format!("{place}: {miss}{hint}")));
                    continue;
                }
            }
            has_unseen_change = !matches!(event, Event::Advance(_));
        }
        if has_unseen_change {
            simulation.run_for(LAST_WAIT);
        }
        Ok(unmet)
    }
}

/// The items of a List, which is what `kubectl get -o yaml` prints; else the document itself.
fn unlisted(place: String, document: Value) -> Vec<(String, Value)> {
    match document["items"].as_array() {
        Some(items) if document["kind"] == "List" => {
            (1..).zip(items).map(|(number, item)| (format!("{place}, item {number}"), item.clone())).collect()
        }
        _ => vec![(place, document)],
    }
}

/// Creates the object, or replaces what a manifest can set.
fn apply(store: &mut Store, target: &Target, object: &Value) -> Result<()> {
    let Some(stored) = store.get(target) else {
        return done(store.execute(target, &Verb::Create(object.clone())));
    };
    let mut next = stored.clone();
    next["spec"] = object["spec"].clone();
    for field in ["labels", "annotations"] {
        next["metadata"][field] = object["metadata"][field].clone();
    }
    if matches!(target.kind, Kind::Node | Kind::Budget) {
        next["status"] = object["status"].clone();
    }
    update(store, target, next)
}

/// As `kubectl apply` does, which leaves alone a field that neither this manifest nor the last one has.
fn reapply(store: &mut Store, target: &Target, spec: &Value) -> Result<()> {
    let annotations = &store.get(target).context("not found")?["metadata"]["annotations"];
    let last = annotations["kubectl.kubernetes.io/last-applied-configuration"].as_str().unwrap_or("{}");
    let spec = if spec.is_null() { &json!({}) } else { spec };
    let patch = json!({"spec": merge_patch(&serde_json::from_str::<Value>(last)?["spec"], spec)});
    amend(store, target, &patch)
}

fn amend(store: &mut Store, target: &Target, patch: &Value) -> Result<()> {
    let mut next = store.get(target).context("not found")?.clone();
    json_patch::merge(&mut next, patch);
    update(store, target, next)
}

fn update(store: &mut Store, target: &Target, mut next: Value) -> Result<()> {
    let stored = store.get(target).context("not found")?;
    admission::admit(target.kind, &mut next, Some(stored))?;
    let patch = merge_patch(stored, &next);
    done(store.execute(target, &Verb::MergePatch(patch)))
}

fn done(reply: Reply) -> Result<()> {
    match reply {
        Reply::Done(_) => Ok(()),
        Reply::Refused { message, .. } | Reply::Unknown(message) => bail!("{message}"),
    }
}
