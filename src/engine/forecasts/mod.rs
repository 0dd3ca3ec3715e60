//! What the statuses say of when each application and ask will start.
//!
//! One start moves everyone behind it, so writing every change would multiply the writes. A forecast rides on any write
//! that is made anyway. One that needs a write of its own spends *credit*, which other requests earn, and the most wrong
//! go first.

mod parked;
mod shown;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use self::shown::ShownForecast;
use crate::api::StartBasis;
use crate::engine::admission::Admission;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::demands::{DemandKey, Demands};
use crate::engine::outbox::Urgency;
use crate::engine::reservations::Reservations;
use crate::engine::worklist::Alarm;
use crate::engine::workloads::{Workloads, stopping_time};
use crate::model::{Kind, Target};
use crate::scheduler::{AskId, Millis, StartForecast};

/// A write is earned by this many other requests, and by this much time.
const REQUESTS_PER_WRITE: u64 = 24;
const TIME_PER_WRITE: Millis = 30 * 60_000;
/// How many writes can be saved up: enough for a whole line to move five times.
const MAX_CREDIT: u64 = 500;
/// How long statuses that found no credit wait for the next try.
const RETRY: Millis = 2 * TIME_PER_WRITE;

/// Forecasts pause for a millisecond for this many things that they looked at, which keeps them to a small part of the time.
const WORK_PER_MILLI: usize = 20;

/// How long forecasts stand while the scheduler has not changed.
const KEPT: Millis = 5000;

#[derive(Debug, Default)]
pub struct Forecaster {
    /// The exact figures. `None` until this leader has worked them out, and the stored ones stand.
    current: Option<BTreeMap<Target, ShownForecast>>,
    /// The objects whose stored status may show a forecast.
    showing: BTreeSet<Target>,
    /// The scheduler's version and the time at the last forecast, and the least time from then to the next.
    version: u64,
    made_at: Millis,
    pause: Millis,
    /// How much of the most credit has been spent, in requests, as of `counted`.
    spent: u64,
    /// The time, and how many requests had been sent, by which credit has been earned.
    counted: (Millis, u64),
}

impl Forecaster {
    /// What the object's next status should show, while it waits. `is_running` is whether it holds any room.
    pub fn shown(
        &self,
        target: &Target,
        stored: ShownForecast,
        is_running: bool,
        now: Millis,
    ) -> ShownForecast {
        let shown = match &self.current {
            Some(current) => current.get(target).copied().unwrap_or_default().steadied(stored, now),
            None => stored,
        };
        if is_running {
            ShownForecast { position: shown.position, ..ShownForecast::default() }
        } else {
            shown
        }
    }

    /// Whether the forecasts are worth working out before this object's status is written, to save a second write.
    pub fn lacks(&self, target: &Target, cx: &Context) -> bool {
        let is_missing = self.current.as_ref().is_some_and(|current| !current.contains_key(target));
        is_missing && self.version != cx.scheduler.version() && cx.now.abs_diff(self.made_at) >= self.pause
    }

    /// Takes note of a status as it is stored.
    pub fn see(&mut self, target: Target, stored: ShownForecast) {
        if stored == ShownForecast::default() {
            self.showing.remove(&target)
        } else {
            self.showing.insert(target)
        };
    }

    /// Works the forecasts out again, and plans the writes that they are worth. If they are new, it returns the asks that
    /// waiting is not expected to help.
    pub fn refresh(
        &mut self,
        demands: &Demands,
        admission: &Admission,
        reservations: &Reservations,
        cache: &Cache,
        cx: &mut Context,
    ) -> Option<BTreeSet<AskId>> {
        let age = cx.now.abs_diff(self.made_at);
        // The scheduler's version does not cover what has yet to be admitted.
        let is_unchanged = self.version == cx.scheduler.version() && !admission.has_parked();
        if self.current.is_some() && is_unchanged && age < KEPT {
            self.plan_writes(&cache.workloads, cx);
            return None;
        } else if age < self.pause {
            cx.worklist.set_alarm(cx.now + self.pause - age, Alarm::Sweep);
            return None;
        }
        let forecasts = cx.scheduler.forecasts(cx.now);
        (self.version, self.made_at) = (cx.scheduler.version(), cx.now);
        self.pause = (forecasts.work / WORK_PER_MILLI) as Millis;
        let mut current = BTreeMap::<Target, ShownForecast>::new();
        for (ask, forecast) in &forecasts.by_ask {
            let exact = exact_figures(*ask, forecast, demands, reservations, cx);
            for target in shown_by(demands.key_of(*ask), &cache.workloads) {
                current.entry(target).and_modify(|known| *known = sooner(*known, exact)).or_insert(exact);
            }
        }
        current.extend(parked::behind_queue_limits(&current, admission, cache, cx));
        current.extend(parked::behind_user_limits(&current, admission, cache, cx));
        self.current = Some(current);
        self.plan_writes(&cache.workloads, cx);
        Some(
            forecasts
                .by_ask
                .iter()
                .filter(|(_, forecast)| forecast.is_blocked)
                .map(|(ask, _)| *ask)
                .collect(),
        )
    }

    fn plan_writes(&mut self, workloads: &Workloads, cx: &mut Context) {
        self.showing.retain(|target| stored_in(target, workloads).is_some());
        let forecast =
            self.current.iter().flat_map(BTreeMap::keys).filter(|target| !self.showing.contains(*target));
        let mut outdated: Vec<(Reverse<u64>, Target)> = Vec::new();
        for target in forecast.chain(&self.showing).filter(|target| !target.key.is_lone()) {
            let Some((stored, is_running)) = stored_in(target, workloads) else { continue };
            let next = self.shown(target, stored, is_running, cx.now);
            // A guess whose time has come is wrong, though nothing has happened.
            if let Some((at, _)) = next.start {
                cx.worklist.set_alarm(at.max(cx.now + 1000), Alarm::Sweep);
            }
            if next.is_urgent(stored) {
                cx.plan_status(target.clone(), Urgency::Report);
            } else if next != stored && !cx.outbox.has_report_planned(target) {
                // An application is what people look at, so its asks come second.
                let error = next.error_of(stored, cx.now) / if target.kind == Kind::Ask { 4 } else { 1 };
                outdated.push((Reverse(error), target.clone()));
            }
        }
        outdated.sort();
        let affordable = self.spend(outdated.len(), cx);
        if affordable < outdated.len() {
            cx.worklist.set_alarm(cx.now + RETRY, Alarm::Sweep);
        }
        outdated.into_iter().take(affordable).for_each(|(_, target)| cx.plan_status(target, Urgency::Report));
    }

    /// Spends the credit for as many of these writes as there is credit for, and returns how many that is.
    fn spend(&mut self, wanted: usize, cx: &Context) -> usize {
        // A write counts as a request itself, and must not earn anything by that.
        const COST: u64 = REQUESTS_PER_WRITE + 1;
        let (periods, sent) = (cx.now / TIME_PER_WRITE, cx.outbox.requests_sent());
        let (counted_periods, counted_sent) = std::mem::replace(&mut self.counted, (periods, sent));
        let earned = periods.saturating_sub(counted_periods) * REQUESTS_PER_WRITE + (sent - counted_sent);
        self.spent = self.spent.saturating_sub(earned);
        let affordable = (wanted as u64).min(MAX_CREDIT - self.spent.div_ceil(COST));
        self.spent += affordable * COST;
        affordable as usize
    }
}

fn exact_figures(
    ask: AskId,
    forecast: &StartForecast,
    demands: &Demands,
    reservations: &Reservations,
    cx: &Context,
) -> ShownForecast {
    let basis = |at: Millis| match forecast.is_bound && !reservations.any_slot_before(at, cx.now) {
        true => StartBasis::Bound,
        false => StartBasis::Guess,
    };
    let grace = demands.key_of(ask).and_then(|key| demands.get(key)).map_or(0, |demand| demand.grace);
    ShownForecast {
        position: Some(forecast.position),
        start: forecast.start.map(|at| (at, basis(at))),
        // A limit is enforced at the next whole second.
        backfill_until: forecast
            .latest_end
            .map(|at| at.saturating_sub(stopping_time(grace).saturating_add(1000))),
    }
}

/// The objects whose statuses show the demand's forecast.
fn shown_by(demand: Option<&DemandKey>, workloads: &Workloads) -> Vec<Target> {
    match demand {
        Some(DemandKey::Source(owner)) => {
            let application = workloads.application_key(owner).map(|key| key.of(Kind::Application));
            let ask = workloads.ask_with_own_forecast(owner);
            application.into_iter().chain(ask.map(|_| owner.target.clone())).collect()
        }
        Some(DemandKey::Batch(application, _) | DemandKey::Followers(application, _)) => {
            vec![application.of(Kind::Application)]
        }
        Some(DemandKey::Growth(..)) | None => Vec::new(),
    }
}

/// An application starts with the first of its demands. A bound on any is a bound on that.
fn sooner(one: ShownForecast, other: ShownForecast) -> ShownForecast {
    let starts = one.start.into_iter().chain(other.start);
    ShownForecast {
        position: one.position.min(other.position),
        start: starts.min_by_key(|(at, basis)| (*basis != StartBasis::Bound, *at)),
        backfill_until: one.backfill_until.max(other.backfill_until),
    }
}

/// What the object's status shows, and whether the object holds any room.
fn stored_in(Target { kind, key }: &Target, workloads: &Workloads) -> Option<(ShownForecast, bool)> {
    match kind {
        Kind::Ask => {
            workloads.asks().get(key).map(|ask| ((&ask.stored.status).into(), ask.clock.is_running()))
        }
        _ => workloads
            .applications()
            .get(key)
            .map(|found| ((&found.stored.status).into(), found.clock.is_running())),
    }
}
