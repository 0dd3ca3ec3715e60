//! A container has one live pod, is recorded before it is acted on, and has a record that is true.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::objects::{
    ENDED, container, controller, indexes, is_deleting, is_made, label, list, number, restarts_whole, uid,
};
use super::view::View;
use crate::api::keys;
use crate::model::{Kind, Target};
use crate::simulator::kubelets::Container;
use crate::simulator::store::{Change, Store};

/// What has become of the pods of one container, or of one application's master.
#[derive(Debug, Default)]
struct Runs {
    made: u64,
    succeeded: u64,
    /// Those that failed without having been asked to stop.
    failed: u64,
    /// Those that have not failed but may have timed out: they have never left Pending, or were read before they did.
    unstarted: u64,
    /// Whether a late write made one, whose ending the leader may hear of only after making its own.
    has_late: bool,
}

#[derive(Debug, Default)]
pub struct Records {
    /// By owner's UID and index.
    runs: BTreeMap<(String, String), Runs>,
    /// The UIDs of pods that an operator has read as Pending. Each may start before its timeout is recorded.
    read_as_pending: BTreeSet<String>,
}

impl Records {
    pub fn see_read(&mut self, pod: &Value) {
        if pod["status"]["phase"] == "Pending" {
            self.read_as_pending.insert(uid(pod).into());
        }
    }

    pub fn see_progress(&mut self, before: &Value, pod: &Value) {
        let (runs, status) = (self.runs.entry(container(pod)).or_default(), &pod["status"]);
        if before["status"] != *status && !is_deleting(pod) {
            runs.succeeded += u64::from(status["phase"] == "Succeeded");
            let has_just_failed = has_failed(pod) && !has_failed(before);
            runs.failed += u64::from(has_just_failed);
            let has_started = before["status"]["phase"] == "Pending" && status["phase"] != "Pending";
            let is_settled =
                if self.read_as_pending.contains(uid(pod)) { has_just_failed } else { has_started };
            runs.unstarted = runs.unstarted.saturating_sub(is_settled.into());
            runs.made -= u64::from(status["reason"] == "OutOfcpu" && runs.made > 0);
        }
    }

    pub fn count_run(&mut self, store: &Store, target: &Target, pod: &Value, is_late: bool) -> Result<()> {
        let runs = self.runs.entry(container(pod)).or_default();
        runs.made += 1;
        runs.unstarted += 1;
        runs.has_late |= is_late;
        let owner = store.owner(target, controller(pod));
        ensure!(
            runs.made == 1 || owner.is_none_or(|owner| owner["spec"]["master"]["maxAttempts"] != 1),
            "a second master with maxAttempts 1"
        );
        Ok(())
    }

    pub fn check_new_pod(&self, view: &View, target: &Target, pod: &Value) -> Result<()> {
        if !is_made(pod) {
            return Ok(());
        }
        let own = container(pod);
        let twins =
            view.booked().filter(|(_, other)| other.container == own && !view.may_be_abandoned(other));
        ensure!(twins.count() == 1, "its container already has a live pod");
        let Some(owner) = view.store.owner(target, controller(pod)) else { return Ok(()) };
        if let Ok(index) = label(pod, keys::INDEX).parse() {
            let has = |field: &str| indexes(&owner["status"][field]).contains(index);
            ensure!(
                !(has("succeededIndexes") || has("failedIndexes")) || self.runs[&own].has_late,
                "its container's ending is already recorded"
            );
        } else {
            ensure!(attempt_of(owner, pod).is_some(), "its attempt is not recorded");
        }
        Ok(())
    }

    /// For a write by an operator.
    pub fn check_status(&self, change: &Change) -> Result<()> {
        match (change.target.kind, &change.before) {
            (Kind::Ask, Some(before)) => self.check_ask(before, &change.object),
            (Kind::Application, Some(before)) => self.check_application(before, &change.object),
            _ => Ok(()),
        }
    }

    fn check_ask(&self, before: &Value, ask: &Value) -> Result<()> {
        for field in ENDED {
            let (was, is) = (indexes(&before["status"][field]), indexes(&ask["status"][field]));
            ensure!(was.iter().all(|index| is.contains(index)), "{field} lost an index");
            for index in is.iter().filter(|index| !was.contains(*index) && field != "releasedIndexes") {
                let runs = self
                    .runs
                    .get(&(uid(ask).into(), index.to_string()))
                    .context("an index that never ran has ended")?;
                let is_true = if field == "failedIndexes" {
                    // A gang that restarts shares its retries.
                    let of_others =
                        if restarts_whole(ask) { number(&ask["status"]["retriesUsed"]) } else { 0 };
                    let own = runs.failed + runs.unstarted;
                    own > 0 && own + of_others > number(&ask["spec"]["retries"])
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
            .get(&(uid(application).into(), String::new()))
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

pub fn check_deletion(store: &Store, target: &Target, pod: &Value) -> Result<()> {
    let Some(owner) = store.owner(target, controller(pod)).filter(|_| is_made(pod)) else {
        return Ok(());
    };
    let (status, try_number) = (
        &owner["status"],
        target.key.name.rsplit('-').next().and_then(|last| last.parse().ok()).unwrap_or(0),
    );
    let is_recorded = match label(pod, keys::INDEX).parse() {
        Ok(index) => {
            let is_final = ENDED.iter().any(|field| indexes(&status[field]).contains(index));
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

/// A pod's other containers may run on after the one that fails it.
fn has_failed(pod: &Value) -> bool {
    let is_final = |container: Container| {
        container.exit_code().is_some_and(|code| code != 0 && !container.restarts_after(code))
    };
    (pod["status"]["phase"] == "Failed" && pod["status"]["reason"] != "OutOfcpu")
        || Container::all_of(pod).any(is_final)
}

fn attempt_of<'a>(application: &'a Value, master: &Value) -> Option<&'a Value> {
    list(&application["status"]["attempts"])
        .find(|attempt| label(master, keys::ATTEMPT).parse() == Ok(number(&attempt["number"])))
}
