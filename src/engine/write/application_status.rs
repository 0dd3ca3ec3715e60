//! A BatchApplication's status, and the record within it.

use super::Notice;
use super::statuses::Update;
use super::view::{VIEW_GAP, View};
use crate::api::{self, BatchApplicationStatus, ContainerCounts, Phase, UpdateError};
use crate::engine::Engine;
use crate::engine::applications::Application;
use crate::engine::asks::Ask;
use crate::engine::inline_asks::inline_key;
use crate::engine::source::Owner;
use crate::lifecycle::{ApplicationRecord, Attempt, End, Outcome};
use crate::model::{Conditions, Key, Kind, Reason, ReasonCode, time};

fn status_holding(record: &ApplicationRecord, owner: &Owner) -> BatchApplicationStatus {
    let attempt = |attempt: &Attempt| api::Attempt {
        number: attempt.number,
        turned_away: Some(attempt.turned_away).filter(|count| *count > 0),
        pod: attempt.node.as_ref().map(|_| owner.pod(attempt.slot()).name.to_string()),
        node: attempt.node.as_deref().map(Into::into),
        exit_status: attempt.exit_status,
        placed_at: attempt.placed_at.map(time),
        placed_by: attempt.placed_by.as_deref().map(Into::into),
        ended_at: attempt.ended_at.map(time),
        diagnostics: attempt.diagnostics.clone(),
    };
    BatchApplicationStatus {
        attempts: record.attempts.iter().map(attempt).collect(),
        failed_attempts: record.failed_attempts,
        failure_times: record.failure_times.iter().copied().map(time).collect(),
        blacklisted_nodes: record.blacklist.iter().map(|node| node.to_string()).collect(),
        finished_at: record.end.as_ref().map(|end| time(end.at)),
        ..BatchApplicationStatus::default()
    }
}

impl Engine {
    pub(super) fn application_update(&mut self, key: &Key) -> Option<Update> {
        let waiting = self.application_reason(key);
        let application = self.applications.get(key)?;
        let (stored, generation, standing) =
            (&application.stored.status, application.stored.meta.generation, &application.standing);
        let record = application.life.next_record(self.now);
        let (condition, reason) = match &record.end {
            Some(End { outcome, reason, message, .. }) => {
                let condition = if *outcome == Outcome::Succeeded { "Complete" } else { "Failed" };
                (Some(condition), Reason { code: reason.clone(), message: message.clone() })
            }
            None => waiting.map(|reason| (Some("Waiting"), reason)).unwrap_or_default(),
        };
        let mut conditions = Conditions::after(&stored.conditions, generation, self.now);
        condition.into_iter().for_each(|name| conditions.add(name, true, &reason));
        let resize = application.source.resizes.errors.first().map(|(_, error)| error);
        let errors = [
            ("spec.queue", standing.failed_move.as_ref()),
            ("spec.service", application.service_error.as_ref()),
            ("spec.master.resize", resize),
        ];
        let errors = errors
            .into_iter()
            .filter(|_| record.end.is_none())
            .filter_map(|(field, why)| Some((field, why?)));
        let ended = |record: &ApplicationRecord| {
            record
                .attempts
                .iter()
                .rfind(|attempt| attempt.exit_status.is_some())
                .map(|attempt| attempt.number)
        };
        let starts_afresh = record.end.is_none() && ended(&record) != ended(&application.life.record);
        let mut status = BatchApplicationStatus {
            observed_generation: Some(generation),
            conditions: conditions.list,
            phase: self.phase(application, &record),
            reason: reason.code.to_string(),
            message: reason.message,
            queue: standing.queue.to_string(),
            containers: self.container_counts(application, record.end.is_some()),
            update_errors: errors
                .map(|(field, why)| UpdateError {
                    field: field.into(),
                    reason: why.code.to_string(),
                    message: why.message.clone(),
                })
                .collect(),
            requested_queue: standing.requested.clone(),
            priority: standing.priority,
            deadline: standing.deadline.map(time),
            preempt_at: self.notices_of(&application.owner()).next().map(|notice| notice.preempt_at),
            report: stored.report.clone().filter(|_| !starts_afresh),
            ..status_holding(&record, &application.owner())
        };
        let target = key.of(Kind::Application);
        let view_is_due_at = self.paces.get(&target).map_or(0, |pace| pace.written + VIEW_GAP);
        let is_outdated = self.has_outdated_view(application);
        View::in_status(stored).write_to(&mut status);
        if status != *stored || (is_outdated && self.now >= view_is_due_at) {
            self.view(application, record.end.is_some()).write_to(&mut status);
        }
        let update = Update::between(stored, &status, || notices(stored, &status));
        if is_outdated && update.is_none() {
            self.reports.enter(view_is_due_at, target);
        }
        update
    }

    /// Its own, else its master's, else its first waiting ask's.
    fn application_reason(&self, key: &Key) -> Option<Reason> {
        let application =
            self.applications.get(key).filter(|application| application.life.record.end.is_none())?;
        let (own, trouble, master) =
            (application.standing.obstacle.clone(), application.inline.trouble.clone(), application.owner());
        let takes_pods = application.takes_plain_pods();
        let has_asks_only =
            application.stored.spec.master.is_none() && !application.stored.spec.asks.is_empty();
        let idle = (has_asks_only && self.asks_for_nothing(key))
            .then(|| Reason::new(ReasonCode::NothingAsked, "Every ask has a count of 0."));
        own.or_else(|| self.reason(&master))
            .or(trouble)
            .or(idle)
            .or_else(|| self.groups.get(key).filter(|_| takes_pods)?.reason())
            .or_else(|| {
                self.asks_by_priority(key).iter().find_map(|ask| {
                    self.reason(ask).filter(|reason| reason.code != ReasonCode::AwaitingMaster)
                })
            })
    }

    fn phase(&self, application: &Application, record: &ApplicationRecord) -> Phase {
        let Application { stored, life, standing, .. } = application;
        let has_run = |ask: &Ask| {
            ask.life.containers.running() > 0
                || ask.stored.status.succeeded > 0
                || ask.stored.status.failed > 0
        };
        let is_running = match stored.spec.master {
            Some(_) => life.masters.running() > 0,
            None => {
                stored.status.phase == Phase::Running
                    || stored.status.report.is_some()
                    || self.groups.get(&stored.meta.key).is_some_and(|group| group.placed > 0)
                    || self.asks_in(&stored.meta.key).any(has_run)
            }
        };
        match record.end.as_ref().map(|end| end.outcome) {
            Some(Outcome::Succeeded) => Phase::Succeeded,
            Some(Outcome::Failed) => Phase::Failed,
            Some(Outcome::Killed) => Phase::Killed,
            None if !standing.is_admitted => Phase::Pending,
            None if is_running => Phase::Running,
            None => Phase::Accepted,
        }
    }

    fn container_counts(&self, application: &Application, has_ended: bool) -> ContainerCounts {
        let key = &application.stored.meta.key;
        let unmade =
            application.stored.spec.asks.iter().filter(|ask| !self.asks.contains_key(&inline_key(key, ask)));
        let group = self.groups.get(key).filter(|_| application.takes_plain_pods());
        let mut counts = group.map(|group| group.counts).unwrap_or_default();
        counts.pending += unmade.map(|ask| ask.terms.count).sum::<u32>();
        for ask in self.asks_in(key) {
            let progress = ask.life.progress(&ask.life.next_record(|_, _| {}));
            counts.pending = counts.pending.saturating_add(progress.pending);
            counts.running = counts.running.saturating_add(progress.running);
            counts.succeeded = counts.succeeded.saturating_add(progress.succeeded);
            counts.failed = counts.failed.saturating_add(progress.failed);
        }
        // Its asks, or its plain pods, may be deleted before it is.
        if has_ended || application.is_for_plain_pods() {
            let ContainerCounts { succeeded, failed, .. } = application.stored.status.containers;
            (counts.succeeded, counts.failed) = (succeeded.max(counts.succeeded), failed.max(counts.failed));
        }
        if has_ended { ContainerCounts { pending: 0, running: 0, ..counts } } else { counts }
    }
}

fn notices(before: &BatchApplicationStatus, after: &BatchApplicationStatus) -> Vec<Notice> {
    let mut notices = Vec::new();
    if before.phase != Phase::Pending && before.queue != after.queue {
        notices.push(Notice::normal("Moved", format!("Moved from {} to {}.", before.queue, after.queue)));
    }
    for attempt in after.attempts.iter().filter(|attempt| !before.attempts.contains(attempt)) {
        let api::Attempt { number, node: Some(node), exit_status, diagnostics, .. } = attempt else {
            continue;
        };
        notices.extend(match exit_status {
            None => Some(Notice::normal("MasterPlaced", format!("Attempt {number} was placed on {node}."))),
            Some(0 | -107..=-105) => None,
            Some(status) => {
                let reason = if matches!(status, -102..=-100) { "AttemptLost" } else { "AttemptFailed" };
                Some(Notice::warning(
                    reason,
                    format!("Attempt {number} ended on {node} with exit status {status}. {diagnostics}"),
                ))
            }
        });
    }
    let blacklisted = after
        .blacklisted_nodes
        .iter()
        .filter(|node| after.finished_at.is_none() && !before.blacklisted_nodes.contains(node));
    notices.extend(
        blacklisted.map(|node| Notice::warning("NodeBlacklisted", format!("The master will avoid {node}."))),
    );
    let noticed = after.preempt_at.as_ref().filter(|_| before.preempt_at.is_none());
    notices.extend(
        noticed.map(|at| {
            Notice::warning("PreemptionNotice", format!("The master will be preempted at {}.", at.0))
        }),
    );
    let refused = after.update_errors.iter().filter(|error| !before.update_errors.contains(error));
    notices.extend(
        refused.map(|error| Notice::warning("UpdateRefused", format!("{}: {}", error.field, error.message))),
    );
    let message = after.message.clone();
    notices.extend(match after.phase {
        _ if before.finished_at.is_some() => None,
        Phase::Succeeded => Some(Notice::normal("Succeeded", message)),
        Phase::Failed => Some(Notice::warning("Failed", message)),
        Phase::Killed => Some(Notice::normal("Killed", message)),
        _ if before.reason != after.reason && after.reason == "Suspended" => {
            Some(Notice::normal("Suspended", message))
        }
        _ => Notice::of_wait(&before.reason, &after.reason, &message),
    });
    notices
}
