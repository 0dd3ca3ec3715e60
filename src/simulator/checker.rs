//! Audits the promises against each change to the store. It reads the stored JSON and shares no
//! bookkeeping with the engine.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::store::{Change, Store, is_live};
use crate::api::{Quantity, keys};
use crate::engine::{Key, Kind, Target};
use crate::lifecycle::IndexSet;

/// What has become of the pods of one container, or of one application's master.
#[derive(Debug, Default)]
struct Runs {
    made: u64,
    succeeded: u64,
    /// Those that ended Failed without having been asked to stop.
    failed: u64,
    /// Those that have never left Pending, and so may have timed out.
    unstarted: u64,
}

#[derive(Debug, Default)]
pub struct Checker {
    /// By owner's UID and index; a master's index is empty.
    runs: BTreeMap<(String, String), Runs>,
}

impl Checker {
    pub fn check(&mut self, store: &Store, change: &Change, by_operator: bool) -> Result<()> {
        let Change { target, object, .. } = change;
        match (target.kind, &change.before) {
            (Kind::Pod, _) if object["spec"].get("nodeName").is_none() => Ok(()),
            (Kind::Pod, before)
                if by_operator && before.as_ref().is_none_or(|pod| pod["spec"].get("nodeName").is_none()) =>
            {
                self.check_new_pod(store, target, object)
            }
            (Kind::Pod, Some(before))
                if by_operator
                    && (change.is_deletion
                        || object["metadata"]["deletionTimestamp"]
                            != before["metadata"]["deletionTimestamp"]) =>
            {
                check_deletion(store, target, before)
            }
            (Kind::Pod, Some(before)) if by_operator && cpu(object) > held_cpu(before) && is_live(object) => {
                check_room(store, object)
            }
            (Kind::Pod, Some(before)) => {
                self.note_progress(before, object);
                Ok(())
            }
            (Kind::Ask, Some(before)) if by_operator => self.check_ask(before, object),
            (Kind::Application, Some(before)) if by_operator => self.check_application(before, object),
            _ => Ok(()),
        }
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

    fn check_new_pod(&mut self, store: &Store, target: &Target, pod: &Value) -> Result<()> {
        let live: Vec<&Value> = store
            .list(Kind::Pod)
            .map(|(_, pod)| pod)
            .filter(|pod| is_live(pod) && pod["spec"].get("nodeName").is_some())
            .collect();
        let node_of = |pod: &Value| store.get(&Key::new("", text(&pod["spec"]["nodeName"])).of(Kind::Node));
        check_room(store, pod)?;
        if !is_made(pod) {
            return Ok(());
        }

        let is_abandoned = |pod: &Value| {
            pod["metadata"].get("deletionTimestamp").is_some()
                && node_of(pod).is_none_or(|node| node["status"]["conditions"][0]["status"] != "True")
        };
        let live: Vec<&Value> = live.into_iter().filter(|pod| !is_abandoned(pod)).collect();
        let twins = live.iter().filter(|other| container(other) == container(pod));
        ensure!(twins.count() == 1, "its container already has a live pod");
        check_maximums(store, &live, target, pod)?;

        let runs = self.runs.entry(container(pod)).or_default();
        (runs.made, runs.unstarted) = (runs.made + 1, runs.unstarted + 1);
        let Some(owner) = store.owner(target, &pod["metadata"]["ownerReferences"][0]) else { return Ok(()) };
        if let Ok(index) = label(pod, keys::INDEX).parse() {
            let has = |field: &str| indexes(&owner["status"][field]).contains(index);
            ensure!(
                !has("succeededIndexes") && !has("failedIndexes"),
                "its container's ending is already recorded"
            );
        } else {
            ensure!(
                owner["spec"]["master"]["maxAttempts"] != 1 || runs.made == 1,
                "a second master with maxAttempts 1"
            );
            ensure!(attempt_of(owner, pod).is_some(), "its attempt is not recorded");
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

fn check_room(store: &Store, pod: &Value) -> Result<()> {
    let name = &pod["spec"]["nodeName"];
    let node = store.get(&Key::new("", text(name)).of(Kind::Node)).context("its node does not exist")?;
    let beside =
        store.list(Kind::Pod).filter(|(_, other)| is_live(other) && other["spec"]["nodeName"] == *name);
    let held: i64 = beside.map(|(_, pod)| held_cpu(pod)).sum();
    ensure!(held <= millicores(&node["status"]["allocatable"]["cpu"]), "it overfills its node");
    Ok(())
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

/// For absolute limits on cpu, in the default partition.
fn check_maximums(store: &Store, live: &[&Value], target: &Target, pod: &Value) -> Result<()> {
    let is_under = |pod: &Value, queue: &str| {
        let application = store.get(&target.key.sibling(label(pod, keys::APPLICATION)).of(Kind::Application));
        let owned = store.owner(target, &pod["metadata"]["ownerReferences"][0]).is_some();
        owned
            && application.is_some_and(|application| {
                format!("{}.", text(&application["spec"]["queue"])).starts_with(&format!("{queue}."))
            })
    };
    for (Target { key, .. }, queue) in
        store.list(Kind::Queue).filter(|(queue, _)| is_under(pod, &queue.key.name))
    {
        if let Some(limit) = queue["spec"]["maxCapacity"]["resources"].get("cpu") {
            let held: i64 = live.iter().filter(|pod| is_under(pod, &key.name)).map(|pod| cpu(pod)).sum();
            ensure!(held <= millicores(limit), "it takes {} past its maximum", key.name);
        }
    }
    Ok(())
}

fn attempt_of<'a>(application: &'a Value, master: &Value) -> Option<&'a Value> {
    list(&application["status"]["attempts"])
        .find(|attempt| label(master, keys::ATTEMPT).parse() == Ok(number(&attempt["number"])))
}

fn is_made(pod: &Value) -> bool {
    pod["metadata"]["annotations"].get(keys::CONTAINERS).is_some()
}

fn container(pod: &Value) -> (String, String) {
    (text(&pod["metadata"]["ownerReferences"][0]["uid"]).into(), label(pod, keys::INDEX).into())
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
