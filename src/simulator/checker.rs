//! Audits the promises against each change to the store. It reads the stored JSON and shares no
//! bookkeeping with the engine.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::store::{Change, Store, is_live};
use crate::api::{Quantity, keys};
use crate::lifecycle::IndexSet;
use crate::model::{Key, Kind, Target};
use crate::scheduler::Millis;

/// How long the leader may go on acting on what was once true of a node or a queue.
const STALENESS: Millis = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Operator,
    /// A deposed leader, or a request that had timed out. Its pods are not on the leader's books.
    LateOperator,
    Other,
}

/// What has become of the pods of one container, or of one application's master.
#[derive(Debug, Default)]
struct Runs {
    made: u64,
    succeeded: u64,
    /// Those that ended Failed without having been asked to stop.
    failed: u64,
    /// Those that have never left Pending, and so may have timed out.
    unstarted: u64,
    /// Whether a late write made one, whose ending the leader may hear of only after making its own.
    has_late: bool,
}

#[derive(Debug, Default)]
pub struct Checker {
    /// By owner's UID and index; a master's index is empty.
    runs: BTreeMap<(String, String), Runs>,
    /// The UIDs of the pods that a late write has placed or grown.
    late: BTreeSet<String>,
    /// The applications whose pods may have been granted in another queue, by UID.
    moved: BTreeSet<String>,
    /// When each node last turned ready or was deleted, and when each queue's maximum last changed.
    changed: BTreeMap<Target, Millis>,
    /// The nodes that have ever been in a named partition.
    labelled: BTreeSet<Target>,
    /// When a clock was last set back, and when it has made that up.
    setback: Range<Millis>,
}

impl Checker {
    pub fn check(&mut self, store: &Store, change: &Change, author: Author) -> Result<()> {
        let (Change { target, object, .. }, by_operator) = (change, author != Author::Other);
        let is_bound = |pod: &Value| pod["spec"].get("nodeName").is_some();
        if target.kind == Kind::Node && !label(object, "bobbin.dev/partition").is_empty() {
            self.labelled.insert(target.clone());
        }
        match (target.kind, change.before.as_deref()) {
            (Kind::Pod, _) if !is_bound(object) => {}
            (Kind::Pod, before) if by_operator && !before.is_some_and(is_bound) => {
                self.count_run(store, target, object)?;
                self.check_unless_late(author, object, |checker| {
                    checker.check_new_pod(store, target, object)
                })?;
            }
            (Kind::Pod, Some(before))
                if by_operator && (change.is_deletion || is_deleting(object) != is_deleting(before)) =>
            {
                check_deletion(store, target, before)?;
            }
            (Kind::Pod, Some(before)) if by_operator && cpu(object) > held_cpu(before) && is_live(object) => {
                self.check_unless_late(author, object, |checker| checker.check_room(store, object))?;
            }
            (Kind::Pod, Some(before)) => self.note_progress(before, object),
            (Kind::Ask, Some(before)) if by_operator => self.check_ask(before, object)?,
            (Kind::Application, Some(before)) if by_operator => self.check_application(before, object)?,
            (Kind::Application, Some(before)) if before["spec"]["queue"] != object["spec"]["queue"] => {
                self.moved.insert(uid(object).into());
            }
            (Kind::Node, before) if change.is_deletion || before.is_none_or(|before| !is_ready(before)) => {
                self.changed.insert(target.clone(), store.now);
            }
            (Kind::Queue, Some(before))
                if change.is_deletion || before["spec"]["maxCapacity"] != object["spec"]["maxCapacity"] =>
            {
                self.changed.insert(target.clone(), store.now);
            }
            _ => {}
        }
        Ok(())
    }

    fn check_unless_late(
        &mut self,
        author: Author,
        pod: &Value,
        check: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        if author == Author::LateOperator {
            self.late.insert(uid(pod).into());
            self.runs.entry(container(pod)).or_default().has_late = true;
            return Ok(());
        }
        check(self)
    }

    fn has_just_changed(&self, store: &Store, target: &Target) -> bool {
        let Some(&at) = self.changed.get(target) else { return false };
        let since = if self.setback.contains(&at) { self.setback.end } else { at };
        store.now < since + STALENESS
    }

    /// What was granted just before waits for the clock, while the node or the queue may change.
    pub fn note_setback(&mut self, now: Millis, by: Millis) {
        let start = if self.setback.contains(&now) { self.setback.start } else { now };
        self.setback = start..self.setback.end.max(now) + by;
    }

    /// The live pods that have a node and are on the leader's books.
    fn booked<'a>(&self, store: &'a Store) -> impl Iterator<Item = (&'a Target, &'a Value)> {
        store.list(Kind::Pod).filter(|(_, pod)| {
            is_live(pod) && pod["spec"].get("nodeName").is_some() && !self.late.contains(uid(pod))
        })
    }

    fn note_progress(&mut self, before: &Value, pod: &Value) {
        let (runs, status) = (self.runs.entry(container(pod)).or_default(), &pod["status"]);
        if before["status"] != *status && pod["metadata"].get("deletionTimestamp").is_none() {
            runs.succeeded += u64::from(status["phase"] == "Succeeded");
            runs.failed += u64::from(status["phase"] == "Failed" && status["reason"] != "OutOfcpu");
            let has_started = before["status"]["phase"] == "Pending" && status["phase"] != "Pending";
            runs.unstarted = runs.unstarted.saturating_sub(has_started.into());
            runs.made -= u64::from(status["reason"] == "OutOfcpu" && runs.made > 0);
        }
    }

    fn count_run(&mut self, store: &Store, target: &Target, pod: &Value) -> Result<()> {
        let runs = self.runs.entry(container(pod)).or_default();
        (runs.made, runs.unstarted) = (runs.made + 1, runs.unstarted + 1);
        let owner = store.owner(target, &pod["metadata"]["ownerReferences"][0]);
        ensure!(
            runs.made == 1 || owner.is_none_or(|owner| owner["spec"]["master"]["maxAttempts"] != 1),
            "a second master with maxAttempts 1"
        );
        Ok(())
    }

    fn check_new_pod(&self, store: &Store, target: &Target, pod: &Value) -> Result<()> {
        self.check_room(store, pod)?;
        if !is_made(pod) {
            return Ok(());
        }
        let is_abandoned = |pod: &Value| {
            is_deleting(pod)
                && (self.has_just_changed(store, &node_of(pod))
                    || !store.get(&node_of(pod)).is_some_and(is_ready))
        };
        let live: Vec<(&Target, &Value)> = self.booked(store).filter(|(_, pod)| !is_abandoned(pod)).collect();
        let is_twin = |other: &Value| {
            owner_uid(other) == owner_uid(pod) && label(other, keys::INDEX) == label(pod, keys::INDEX)
        };
        ensure!(
            live.iter().filter(|(_, other)| is_twin(other)).count() == 1,
            "its container already has a live pod"
        );
        self.check_maximums(store, &live, target, pod)?;

        let Some(owner) = store.owner(target, &pod["metadata"]["ownerReferences"][0]) else { return Ok(()) };
        if let Ok(index) = label(pod, keys::INDEX).parse() {
            let has = |field: &str| indexes(&owner["status"][field]).contains(index);
            ensure!(
                !(has("succeededIndexes") || has("failedIndexes")) || self.runs[&container(pod)].has_late,
                "its container's ending is already recorded"
            );
        } else {
            ensure!(attempt_of(owner, pod).is_some(), "its attempt is not recorded");
        }
        Ok(())
    }

    fn check_room(&self, store: &Store, pod: &Value) -> Result<()> {
        let Some(node) = store.get(&node_of(pod)) else {
            ensure!(self.has_just_changed(store, &node_of(pod)), "its node does not exist");
            return Ok(());
        };
        let beside =
            self.booked(store).filter(|(_, other)| other["spec"]["nodeName"] == pod["spec"]["nodeName"]);
        let held: i64 = beside.map(|(_, pod)| held_cpu(pod)).sum();
        ensure!(held <= millicores(&node["status"]["allocatable"]["cpu"]), "it overfills its node");
        Ok(())
    }

    /// For absolute limits on cpu, in the default partition.
    fn check_maximums(
        &self,
        store: &Store,
        live: &[(&Target, &Value)],
        target: &Target,
        pod: &Value,
    ) -> Result<()> {
        let is_under = |target: &Target, pod: &Value, queue: &str| {
            let application =
                store.get(&target.key.sibling(label(pod, keys::APPLICATION)).of(Kind::Application));
            let path = application
                .filter(|found| !self.moved.contains(uid(found)))
                .map(|found| text(&found["spec"]["queue"]));
            let below = path.and_then(|path| path.strip_prefix(queue));
            below.is_some_and(|below| below.is_empty() || below.starts_with('.'))
                && !self.labelled.contains(&node_of(pod))
                && has_living_owners(store, target, pod)
        };
        for (queue @ Target { key, .. }, object) in store.list(Kind::Queue) {
            if let Some(limit) = object["spec"]["maxCapacity"]["resources"].get("cpu")
                && !self.has_just_changed(store, queue)
                && is_under(target, pod, &key.name)
            {
                let under = live.iter().filter(|(target, pod)| is_under(target, pod, &key.name));
                ensure!(
                    under.map(|(_, pod)| cpu(pod)).sum::<i64>() <= millicores(limit),
                    "it takes {} past its maximum",
                    key.name
                );
            }
        }
        Ok(())
    }

    fn check_ask(&self, before: &Value, ask: &Value) -> Result<()> {
        for field in ["succeededIndexes", "failedIndexes", "releasedIndexes"] {
            let (was, is) = (indexes(&before["status"][field]), indexes(&ask["status"][field]));
            ensure!(was.iter().all(|index| is.contains(index)), "{field} lost an index");
            for index in is.iter().filter(|index| !was.contains(*index) && field != "releasedIndexes") {
                let runs = self
                    .runs
                    .get(&(text(&ask["metadata"]["uid"]).into(), index.to_string()))
                    .context("an index that never ran has ended")?;
                let is_true = if field == "failedIndexes" {
                    runs.failed + runs.unstarted > number(&ask["spec"]["retries"])
                } else {
                    runs.succeeded > 0
                };
                ensure!(is_true, "{index} is in {field} after {runs:?}");
            }
        }
        ensure!(
            number(&ask["status"]["retriesUsed"]) >= number(&before["status"]["retriesUsed"]),
            "retries were forgotten"
        );
        Ok(())
    }

    fn check_application(&self, before: &Value, application: &Value) -> Result<()> {
        let (was, is) = (&before["status"], &application["status"]);
        ensure!(was.get("finishedAt").is_none() || was["phase"] == is["phase"], "its end was undone");
        ensure!(
            list(&was["blacklistedNodes"])
                .all(|node| list(&is["blacklistedNodes"]).any(|still| still == node)),
            "its blacklist shrank"
        );
        let failed = self
            .runs
            .get(&(text(&application["metadata"]["uid"]).into(), String::new()))
            .map_or(0, |runs| runs.failed + runs.unstarted);
        let (master, counted) = (&application["spec"]["master"], number(&is["failedAttempts"]));
        if ["failAttempt", "failureWindow", "livenessTimeout"].iter().any(|field| !master[field].is_null()) {
            return Ok(());
        }
        ensure!(
            (number(&was["failedAttempts"])..=failed).contains(&counted),
            "failedAttempts is {counted} after {failed} failures"
        );
        Ok(())
    }
}

fn check_deletion(store: &Store, target: &Target, pod: &Value) -> Result<()> {
    let Some(owner) = store.owner(target, &pod["metadata"]["ownerReferences"][0]).filter(|_| is_made(pod))
    else {
        return Ok(());
    };
    let (status, try_number) = (
        &owner["status"],
        target.key.name.rsplit('-').next().and_then(|last| last.parse().ok()).unwrap_or(0),
    );
    let is_recorded = match label(pod, keys::INDEX).parse() {
        Ok(index) => {
            let is_final = ["succeededIndexes", "failedIndexes", "releasedIndexes"]
                .iter()
                .any(|field| indexes(&status[field]).contains(index));
            is_final
                || list(&status["reruns"]).any(|rerun| {
                    indexes(&rerun["indexes"]).contains(index) && number(&rerun["tries"]) > try_number
                })
        }
        Err(_) => attempt_of(owner, pod).is_none_or(|attempt| {
            attempt.get("exitStatus").is_some() || number(&attempt["turnedAway"]) > try_number
        }),
    };
    ensure!(is_recorded, "it was deleted before its ending was recorded");
    Ok(())
}

/// An ask may be that of a deleted application, whose name another now has.
fn has_living_owners(store: &Store, target: &Target, object: &Value) -> bool {
    let owner = store.owner(target, &object["metadata"]["ownerReferences"][0]);
    owner.is_some_and(|owner| {
        owner["metadata"].get("ownerReferences").is_none() || has_living_owners(store, target, owner)
    })
}

fn attempt_of<'a>(application: &'a Value, master: &Value) -> Option<&'a Value> {
    list(&application["status"]["attempts"])
        .find(|attempt| label(master, keys::ATTEMPT).parse() == Ok(number(&attempt["number"])))
}

fn is_made(pod: &Value) -> bool {
    pod["metadata"]["annotations"].get(keys::CONTAINERS).is_some()
}

fn container(pod: &Value) -> (String, String) {
    (owner_uid(pod).into(), label(pod, keys::INDEX).into())
}

fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

fn owner_uid(pod: &Value) -> &str {
    text(&pod["metadata"]["ownerReferences"][0]["uid"])
}

fn node_of(pod: &Value) -> Target {
    Key::new("", text(&pod["spec"]["nodeName"])).of(Kind::Node)
}

fn is_ready(node: &Value) -> bool {
    node["status"]["conditions"][0]["status"] == "True"
}

fn is_deleting(pod: &Value) -> bool {
    pod["metadata"].get("deletionTimestamp").is_some()
}

fn cpu(pod: &Value) -> i64 {
    list(&pod["spec"]["containers"])
        .map(|container| millicores(&container["resources"]["requests"]["cpu"]))
        .sum()
}

/// A pod that is shrinking still holds its old size.
fn held_cpu(pod: &Value) -> i64 {
    let actual = list(&pod["status"]["containerStatuses"])
        .map(|status| millicores(&status["resources"]["requests"]["cpu"]));
    cpu(pod).max(actual.sum())
}

fn millicores(quantity: &Value) -> i64 {
    serde_json::from_value::<Quantity>(quantity.clone())
        .ok()
        .and_then(|quantity| quantity.thousandths())
        .unwrap_or(0)
}

fn label<'a>(pod: &'a Value, key: &str) -> &'a str {
    text(&pod["metadata"]["labels"][key])
}

fn indexes(value: &Value) -> IndexSet {
    text(value).parse().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
