//! The forecasts of applications that wait for `maxRunningApplications`, and so are not yet in the scheduler's line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::ShownForecast;
use crate::api::StartBasis;
use crate::engine::admission::Admission;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::workloads::Application;
use crate::model::{Kind, Target};
use crate::scheduler::{Expectation, FORECAST_DEPTH, Millis, Name};

/// What the admitted applications of one leaf mean to those behind them.
#[derive(Default)]
struct Admitted {
    last_position: u32,
    count: u32,
    /// The soonest first. Those of which nothing is known are left out.
    ends: BinaryHeap<Reverse<Millis>>,
}

/// They stand behind those that are `in_line`, and each is taken to start when it is admitted. That is told only where
/// the leaf's own limit is in the way.
pub(super) fn forecasts(
    in_line: &BTreeMap<Target, ShownForecast>,
    admission: &Admission,
    Cache { workloads, cluster, .. }: &Cache,
    cx: &Context,
) -> Vec<(Target, ShownForecast)> {
    let mut leaves: BTreeMap<&Name, Admitted> =
        admission.parked().map(|(leaf, _)| (leaf, Admitted::default())).collect();
    if leaves.is_empty() {
        return Vec::new();
    }
    for application in workloads.unfinished().filter(|found| found.admission.is_admitted) {
        let Some(admitted) = leaves.get_mut(&application.admission.queue) else { continue };
        let own = in_line.get(&application.owner().target).copied().unwrap_or_default();
        // One that runs and also waits for more has no end that can be told.
        let end = match own.position {
            None => cx.scheduler.expected_end(application.id, cx.now),
            Some(_) if application.clock.is_running() => None,
            Some(_) => own.start.and_then(|(at, _)| end_of(application, at, cx)),
        };
        admitted.ends.extend(end.map(Reverse));
        admitted.last_position = admitted.last_position.max(own.position.unwrap_or(0));
        admitted.count += 1;
    }
    let mut all = Vec::new();
    for ((leaf, keys), mut admitted) in admission.parked().zip(leaves.into_values()) {
        let limit =
            cluster.queues().get(leaf).and_then(|queue| queue.stored.spec.terms.max_running_applications);
        // A limit that has been lowered lets nobody in until the surplus has ended.
        let surplus = limit.and_then(|limit| admitted.count.checked_sub(limit));
        (0..surplus.unwrap_or(0)).for_each(|_| _ = admitted.ends.pop());
        for (position, key) in (admitted.last_position + 1..=FORECAST_DEPTH).zip(keys) {
            let start = admitted.ends.pop().filter(|_| surplus.is_some()).map(|Reverse(at)| at);
            let end =
                start.zip(workloads.applications().get(&key)).and_then(|(at, found)| end_of(found, at, cx));
            admitted.ends.extend(end.map(Reverse));
            let start = start.filter(|at| *at > cx.now).map(|at| (at, StartBasis::Guess));
            all.push((
                key.of(Kind::Application),
                ShownForecast { position: Some(position), start, backfill_until: None },
            ));
        }
    }
    all
}

/// By its limit or its prediction, whichever is shorter.
fn end_of(application: &Application, start: Millis, cx: &Context) -> Option<Millis> {
    let Expectation { master, worker, .. } = cx.scheduler.expectation(application.id);
    let limit = application.admission.time_limit.map(|limit| limit.millis);
    let run = master.or(worker).map(|run| run.typical).into_iter().chain(limit).min()?;
    Some(start.saturating_add(run))
}
