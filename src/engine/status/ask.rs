//! A ResourceAsk's status, and the record within it.

use std::collections::BTreeMap;

use super::run_times;
use super::waits::StoredWaits;
use super::{StatusInputs, StatusUpdate};
use crate::api::Time;
use crate::api::{ContainerEnding, Place, Places, PreemptionNotice, Rerun, ResizeError, ResourceAskStatus};
use crate::engine::context::Context;
use crate::engine::outbox::Event;
use crate::engine::workloads::Ask;
use crate::lifecycle::{AskRecord, ExitClass, History, Progress, RecordedEnding, Regime};
use crate::model::{Conditions, Key, Reason, ReasonCode, time};
use crate::scheduler::{Counts, Name};

const NOTICES_SHOWN: usize = 1000;

pub(super) fn update<'a>(key: &Key, inputs: StatusInputs<'a>, cx: &Context) -> Option<StatusUpdate<'a>> {
    let ask = inputs.cache.workloads.asks().get(key)?;
    let (stored, generation, owner) = (&ask.stored.status, ask.stored.meta.generation, ask.owner());
    let record = ask.life.next_record(|spent, node| {
        if ask.locality.names_places() {
            cx.scheduler.tally(spent, &ask.locality, node);
        }
    });
    let progress @ Progress { pending, running, succeeded, failed, released } = ask.life.progress(&record);
    let waiting = || inputs.source_reason(&owner).map(|reason| (Some("Waiting"), reason));
    let (condition, reason) = outcome(ask, &record, progress).or_else(waiting).unwrap_or_default();
    let mut conditions = Conditions::after(&stored.conditions, generation, cx.now);
    if let Some(name) = condition {
        conditions.add(name, true, &reason);
    }
    let outstanding_locality = ask.locality.names_places().then(|| {
        let outstanding =
            cx.scheduler.outstanding(&ask.locality, &ask.tally_active(record.spent.clone(), &cx.scheduler));
        Places { nodes: places(&outstanding.nodes), racks: places(&outstanding.racks) }
    });
    let errors = inputs.resizes.errors(&owner).iter().map(|(index, error)| ResizeError {
        index: *index,
        reason: error.code.to_string(),
        message: error.message.clone(),
    });
    let notices = inputs.cache.pods.notices_of(&owner).into_iter().take(NOTICES_SHOWN);
    let (started_at, run_time, running_since) = run_times(ask.clock.record());
    let mut status = ResourceAskStatus {
        started_at,
        run_time,
        running_since,
        observed_generation: Some(generation),
        conditions: conditions.list,
        pending,
        running,
        succeeded,
        failed,
        released,
        outstanding_locality,
        update_errors: errors.collect(),
        preemption_notices: notices
            .map(|(index, at)| PreemptionNotice { index, preempt_at: time(at) })
            .collect(),
        reason: reason.code.to_string(),
        message: reason.message,
        ..status_holding(&record)
    };
    let waits = StoredWaits {
        conditions: &stored.conditions,
        waited: &stored.waited,
        since: stored.waiting_since.as_ref(),
        unseen_since: stored.observed_generation.is_none().then_some(ask.stored.meta.created),
    };
    (status.waited, status.waiting_since) = waits.next(&status.conditions, cx.now);
    if let Some(meter) = inputs.cache.pods.ask_meter(ask) {
        status.resource_seconds = meter.seconds(|line| line.ended);
        status.preempted_resource_seconds = meter.seconds(|line| line.preempted);
        status.meter = Some(meter.into());
    }
    if condition == Some("Waiting") {
        inputs
            .forecaster
            .shown(&owner.target, stored.into(), ask.clock.is_running(), cx.now)
            .write_to_ask(&mut status);
    }
    StatusUpdate::between(&ask.stored.meta, stored, &status, || {
        let limit = inputs.cache.workloads.allowance(&owner).stops_at.map(time);
        events(stored, &status, condition == Some("Waiting"), limit)
    })
}

fn status_holding(record: &AskRecord) -> ResourceAskStatus {
    let ending =
        |&RecordedEnding { sequence, index, ref node, exit_status, ref diagnostics }| ContainerEnding {
            sequence,
            index,
            node: node.to_string(),
            exit_status,
            diagnostics: diagnostics.clone(),
        };
    let counts = |counts: &BTreeMap<Name, u32>| {
        places(&counts.iter().map(|(name, count)| (name.clone(), Some(*count))).collect())
    };
    let spent = Places { nodes: counts(&record.spent.nodes), racks: counts(&record.spent.racks) };
    let reruns = record.reruns.iter();
    ResourceAskStatus {
        succeeded_indexes: record.succeeded.to_string(),
        failed_indexes: record.failed.to_string(),
        released_indexes: record.released.to_string(),
        reruns: reruns
            .map(|(&History { tries, retries_used }, indexes)| Rerun {
                indexes: indexes.to_string(),
                tries,
                retries_used,
            })
            .collect(),
        retries_used: record.retries_used,
        gang_started: record.gang_started,
        recent_endings: record.recent.iter().map(ending).collect(),
        spent_locality: (spent != Places::default()).then_some(spent),
        ..ResourceAskStatus::default()
    }
}

fn places(counts: &Counts) -> Vec<Place> {
    counts.iter().map(|(name, count)| Place { name: name.to_string(), count: *count }).collect()
}

/// The condition and reason of an ask that will run nothing more.
fn outcome(ask: &Ask, record: &AskRecord, progress: Progress) -> Option<(Option<&'static str>, Reason)> {
    let Progress { pending: 0, running: 0, succeeded, failed, released } = progress else { return None };
    let terms = &ask.stored.spec.terms;
    let totals = format!("Containers: {succeeded} succeeded, {failed} failed, {released} released.");
    Some(match terms.max_failed.filter(|limit| failed >= *limit) {
        Some(limit) => {
            (Some("Failed"), Reason::new(ReasonCode::MaxFailed, format!("maxFailed is {limit}. {totals}")))
        }
        None if let Some(limit) = terms.time_limit.filter(|_| ask.life.has_timed_out(record)) => (
            Some("Failed"),
            Reason::new(ReasonCode::TimeLimit, format!("Stopped at its timeLimit of {limit}. {totals}")),
        ),
        None if ask.life.regime() == Regime::Over
            && !ask.life.has_given_up()
            && record.ended_below(terms.count) < terms.count =>
        {
            (None, Reason::new(ReasonCode::ApplicationOver, format!("The application ended first. {totals}")))
        }
        None if terms.count == 0 && ask.life.regime() != Regime::Over => {
            (None, Reason::new(ReasonCode::NothingAsked, "Its count is 0."))
        }
        None if failed > 0 => (Some("Failed"), Reason::new(ReasonCode::ContainersFailed, totals)),
        None => (Some("Complete"), Reason::new(ReasonCode::ContainersSucceeded, totals)),
    })
}

/// `limit` is when a time limit stops its containers.
fn events(
    before: &ResourceAskStatus,
    after: &ResourceAskStatus,
    is_waiting: bool,
    limit: Option<Time>,
) -> Vec<Event> {
    let known = before.recent_endings.last().map_or(0, |ending| ending.sequence);
    let is_mishap = |ending: &&ContainerEnding| {
        ending.sequence > known && ExitClass::of(ending.exit_status) != ExitClass::Intended
    };
    let mut mishaps = after.recent_endings.iter().filter(is_mishap);
    let mishap = mishaps.next().map(|ContainerEnding { index, node, exit_status, diagnostics, .. }| {
        let others = Some(mishaps.count())
            .filter(|count| *count > 0)
            .map(|count| format!(" ({count} more ended badly.)"));
        let reason = if ExitClass::of(*exit_status) == ExitClass::Disrupted {
            "ContainerLost"
        } else {
            "ContainerFailed"
        };
        Event::warning(
            reason,
            format!(
                "Container {index} ended on {node} with exit status {exit_status}. {diagnostics}{}",
                others.unwrap_or_default()
            ),
        )
    });
    let new = after.preemption_notices.iter().filter(|notice| !before.preemption_notices.contains(notice));
    let (at_limit, preempted): (Vec<_>, Vec<_>) =
        new.partition(|notice| Some(&notice.preempt_at) == limit.as_ref());
    let kinds = [
        (preempted.len(), "PreemptionNotice", "be preempted"),
        (at_limit.len(), "TimeLimitNotice", "reach the timeLimit"),
    ];
    let noticed = kinds.into_iter().filter(|(count, ..)| *count > 0).map(|(count, reason, fate)| {
        let subject =
            if count == 1 { "1 more container is".into() } else { format!("{count} more containers are") };
        Event::warning(reason, format!("{subject} about to {fate}."))
    });
    mishap
        .into_iter()
        .chain(noticed)
        .chain(Event::of_wait(&before.reason, &after.reason, &after.message).filter(|_| is_waiting))
        .collect()
}
