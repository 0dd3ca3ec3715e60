//! When an application is expected to start, and what would start it sooner, in words.

use super::snapshot::{Application, Snapshot};
use super::words::span;
use crate::api::{Duration, StartBasis, Time};
use crate::model::{ReasonCode, millis, time};
use crate::scheduler::Millis;

const MINUTE: Millis = 60_000;

/// The forecast in the status of an application, or of the ask for which a running one waits.
pub(super) struct Told<'a> {
    subject: String,
    pub start: Option<(&'a Time, StartBasis)>,
    backfill_until: Option<&'a Time>,
    /// How much of a time limit it has used.
    run_time: Option<Duration>,
}

impl Snapshot {
    pub(super) fn start_in_words(&self, application: &Application, now: Millis) -> Option<String> {
        let place = format!(
            "It is number {} in the line of {}.",
            application.status.position?, application.status.queue
        );
        let Told { subject, start, .. } = self.told(application);
        let when = |at: &Time| format!("{} (in {})", at.0, span(millis(at).saturating_sub(now)));
        Some(match start {
            Some((at, StartBasis::Bound)) => format!(
                "{place} {subject} starts by {}. That is a bound, unless it is outranked, nodes go or a running limit is raised.",
                when(at)
            ),
            Some((at, StartBasis::Guess)) => {
                format!("{place} {subject} is expected to start around {}. That is a guess.", when(at))
            }
            None if ReasonCode::from(&*application.status.reason) == ReasonCode::AwaitingPreemption => {
                format!("{place} It starts once the pods that are being preempted have stopped.")
            }
            None => format!("{place} Its start cannot be told."),
        })
    }

    pub(super) fn sooner_in_words(&self, application: &Application, now: Millis) -> Option<String> {
        let told = self.told(application);
        let until = millis(told.backfill_until?);
        let gap = Some(until.saturating_sub(now) / MINUTE * MINUTE).filter(|gap| *gap > 0)?;
        let limit = Duration {
            millis: gap.saturating_add(told.run_time.map_or(0, |run| run.millis) / MINUTE * MINUTE),
        };
        Some(format!(
            "Room stands idle until about {}: with a timeLimit of {limit} or less it would start now.",
            time(until).0
        ))
    }

    pub(super) fn told<'a>(&'a self, Application { meta, status, .. }: &'a Application) -> Told<'a> {
        let waiting = self
            .asks_of(&meta.key)
            .find(|ask| ask.status.position.is_some() && ask.status.running_since.is_none());
        match waiting.filter(|_| status.running_since.is_some()) {
            Some(ask) => Told {
                subject: format!("Its ask {}", ask.meta.key.name),
                start: ask.status.expected_start.as_ref().zip(ask.status.expected_start_basis),
                backfill_until: ask.status.backfill_until.as_ref(),
                run_time: ask.status.run_time,
            },
            None => Told {
                subject: "It".into(),
                start: status.expected_start.as_ref().zip(status.expected_start_basis),
                backfill_until: status.backfill_until.as_ref(),
                run_time: status.run_time,
            },
        }
    }
}
