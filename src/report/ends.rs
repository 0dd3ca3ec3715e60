//! When running pods are expected to end: by the operator's rules of prediction, from the applications that still exist.

use std::collections::BTreeMap;

use serde::Serialize;

use super::snapshot::{Application, Pod, Snapshot};
use crate::api::{Duration, Phase, Time, keys};
use crate::lifecycle::Presence;
use crate::model::{Key, Likeness, Run, UserHistory, millis, prediction, time};
use crate::scheduler::{Basis, Expectation, Millis, Prediction, Timing};

const MINUTE: Millis = 60_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExpectedEnd {
    pub at: Time,
    /// Whether a limit or a notice of preemption says so, and not a prediction.
    pub is_bound: bool,
}

pub(super) struct Ends<'a> {
    snapshot: &'a Snapshot,
    now: Millis,
    /// By user, the applications that ran to their own end.
    finished: BTreeMap<&'a str, Vec<&'a Application>>,
    histories: BTreeMap<&'a str, UserHistory>,
    /// By application, when each worker that succeeded finished, and how long it ran.
    successes: BTreeMap<&'a Key, Vec<(Millis, Millis)>>,
    expectations: BTreeMap<&'a Key, Expectation>,
}

impl<'a> Ends<'a> {
    pub fn new(snapshot: &'a Snapshot, now: Millis) -> Self {
        let (mut finished, mut successes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for application in snapshot.applications.values() {
            if matches!(application.status.phase, Phase::Succeeded | Phase::Failed) {
                finished.entry(application.user()).or_default().push(application);
            }
        }
        for Pod { view, application, .. } in snapshot.pods.values().filter(|pod| pod.view.has_succeeded) {
            if let (Presence::Finished(at), Some(application)) = (view.presence, application) {
                successes.entry(application).or_default().push((at, at.saturating_sub(view.placed)));
            }
        }
        Self { snapshot, now, finished, histories: BTreeMap::new(), successes, expectations: BTreeMap::new() }
    }

    /// `None` if it is not expected to end, or nothing is known of it.
    pub fn of_pod(&mut self, pod: &Pod) -> Option<ExpectedEnd> {
        let (application, start) = (self.snapshot.application_of(pod), pod.view.placed);
        let timing = Timing {
            limit: pod.view.span.active_deadline,
            deadline: self.deadline(pod, application),
            is_endless: pod.view.span.is_endless,
        };
        let predicted = application.filter(|_| timing.bound(start).is_none()).and_then(|application| {
            self.expectation(application).of_container(pod.meta.role().is_master, start)
        });
        let end = timing.end(start, predicted, self.now).filter(|end| end.basis != Basis::Unknown)?;
        let at = time(end.at.div_ceil(MINUTE).saturating_mul(MINUTE));
        Some(ExpectedEnd { at, is_bound: end.basis == Basis::Limit })
    }

    /// How long an application that waits is expected to run.
    pub fn length_of(&mut self, application: &'a Application) -> Option<Millis> {
        let status = &application.status;
        let left = status.time_limit.map(|limit| left_of(limit, status.run_time));
        left.or_else(|| Some(self.expectation(application).worker?.typical))
    }

    fn deadline(&self, Pod { meta, .. }: &Pod, application: Option<&Application>) -> Option<Millis> {
        let at_limit = |limit: Option<Duration>, before: Option<Duration>, since: &Option<Time>| {
            Some(millis(since.as_ref()?).saturating_add(left_of(limit?, before)))
        };
        let ask = meta.labels.get(keys::ASK).and_then(|name| self.snapshot.asks.get(&meta.key.sibling(name)));
        let status = application.map(|application| &application.status);
        let each = [
            ask.and_then(|ask| {
                at_limit(ask.spec.terms.time_limit, ask.status.run_time, &ask.status.running_since)
            }),
            status.and_then(|status| at_limit(status.time_limit, status.run_time, &status.running_since)),
            status.and_then(|status| status.deadline.as_ref().map(millis)),
            meta.notice(),
            meta.deleting,
        ];
        each.into_iter().flatten().min()
    }

    fn expectation(&mut self, application: &'a Application) -> Expectation {
        let key = &application.meta.key;
        if let Some(known) = self.expectations.get(key) {
            return *known;
        }
        let of_whole = self.like_earlier_work(application);
        let mut own = self.successes.remove(key).unwrap_or_default();
        own.sort_unstable();
        let lengths = || own.iter().rev().map(|(_, length)| *length);
        let expectation = Expectation {
            master: of_whole,
            worker: prediction(lengths(), lengths()).or(of_whole),
            slot_end: self.slot_end(application),
        };
        self.expectations.insert(key, expectation);
        expectation
    }

    fn like_earlier_work(&mut self, application: &'a Application) -> Option<Prediction> {
        let earlier = self.finished.get_mut(application.user())?;
        let history = self.histories.entry(application.user()).or_insert_with(|| history_of(earlier));
        let as_of = application.status.running_since.as_ref().map_or(Millis::MAX, millis);
        history.predict(Likeness::of(application), as_of)
    }

    fn slot_end(&self, Application { meta, spec, .. }: &Application) -> Option<Millis> {
        let reservation = self.snapshot.reservations.get(&meta.key.sibling(spec.reservation.as_deref()?))?;
        reservation.status.slots.iter().map(|slot| millis(&slot.end)).max()
    }
}

fn left_of(limit: Duration, used: Option<Duration>) -> Millis {
    limit.millis.saturating_sub(used.map_or(0, |used| used.millis))
}

fn history_of(finished: &mut [&Application]) -> UserHistory {
    finished.sort_by_key(|application| &application.status.finished_at);
    let runs = finished.iter().rev().filter_map(|application| {
        Some((application, application.status.finished_at.as_ref()?, application.status.run_time?))
    });
    let mut history = UserHistory::default();
    for (application, ended, length) in runs.take(UserHistory::RUNS_KEPT) {
        let run = Run { likeness: Likeness::of(application), length: length.millis };
        history.add(millis(ended), application.meta.uid.clone(), run);
    }
    history
}
