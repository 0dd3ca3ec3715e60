//! Reads back the records that the lifecycle keeps in statuses.

use super::millis;
use crate::api::{self, BatchApplicationStatus, ContainerEnding, Phase, Place, Rerun, ResourceAskStatus};
use crate::lifecycle::{
    ApplicationRecord, AskRecord, Attempt, End, History, NotAnIndexSet, Outcome, RecordedEnding, RunRecord,
};
use crate::scheduler::Tally;

pub fn application_record(status: &BatchApplicationStatus) -> ApplicationRecord {
    let attempt = |attempt: &api::Attempt| Attempt {
        number: attempt.number,
        turned_away: attempt.turned_away.unwrap_or(0),
        node: attempt.node.as_deref().map(Into::into),
        exit_status: attempt.exit_status,
        placed_at: attempt.placed_at.as_ref().map(millis),
        placed_by: attempt.placed_by.as_deref().map(Into::into),
        ended_at: attempt.ended_at.as_ref().map(millis),
        diagnostics: attempt.diagnostics.clone(),
    };
    let outcome = match status.phase {
        Phase::Succeeded => Some(Outcome::Succeeded),
        Phase::Failed => Some(Outcome::Failed),
        Phase::Killed => Some(Outcome::Killed),
        Phase::Pending | Phase::Accepted | Phase::Running => None,
    };
    let at = status.finished_at.as_ref().map_or(0, millis);
    ApplicationRecord {
        attempts: status.attempts.iter().map(attempt).collect(),
        failed_attempts: status.failed_attempts,
        failure_times: status.failure_times.iter().map(millis).collect(),
        blacklist: status.blacklisted_nodes.iter().map(|node| node.as_str().into()).collect(),
        end: outcome.map(|outcome| End {
            outcome,
            reason: status.reason.as_str().into(),
            message: status.message.clone(),
            at,
        }),
    }
}

pub fn run_record(
    started_at: &Option<api::Time>,
    run_time: Option<api::Duration>,
    running_since: &Option<api::Time>,
) -> RunRecord {
    RunRecord {
        started_at: started_at.as_ref().map(millis),
        before: run_time.map_or(0, |time| time.millis),
        since: running_since.as_ref().map(millis),
    }
}

pub fn ask_record(status: &ResourceAskStatus) -> Result<AskRecord, NotAnIndexSet> {
    let rerun = |rerun: &Rerun| {
        Ok((History { tries: rerun.tries, retries_used: rerun.retries_used }, rerun.indexes.parse()?))
    };
    let ending =
        |&ContainerEnding { sequence, index, ref node, exit_status, ref diagnostics }| RecordedEnding {
            sequence,
            index,
            node: node.as_str().into(),
            exit_status,
            diagnostics: diagnostics.clone(),
        };
    let counts = |places: &[Place]| {
        places.iter().map(|place| (place.name.as_str().into(), place.count.unwrap_or(0))).collect()
    };
    Ok(AskRecord {
        succeeded: status.succeeded_indexes.parse()?,
        failed: status.failed_indexes.parse()?,
        released: status.released_indexes.parse()?,
        reruns: status.reruns.iter().map(rerun).collect::<Result<_, _>>()?,
        retries_used: status.retries_used,
        gang_started: status.gang_started,
        recent: status.recent_endings.iter().map(ending).collect(),
        spent: status
            .spent_locality
            .as_ref()
            .map(|spent| Tally { nodes: counts(&spent.nodes), racks: counts(&spent.racks) })
            .unwrap_or_default(),
    })
}
