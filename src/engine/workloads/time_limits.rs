//! The running time of applications and asks, and how much of it their containers have left.

use super::{Application, Ask, Workloads};
use crate::api::StartBasis;
use crate::engine::context::Context;
use crate::lifecycle::{Activity, Containers, Outcome, Pause, ReasonCode, Regime, RunClock};
use crate::model::{Key, Kind, Owner, PodSpan};
use crate::scheduler::{Millis, Timing};

/// The time allowed, beyond a pod's grace period, for recording its end, deleting it and seeing it go.
const STOPPING_SLACK: Millis = 10_000;

/// The limits that an application and an ask put on a container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowance {
    /// When a time limit stops it, if a clock is running.
    pub stops_at: Option<Millis>,
    /// What is left of a time limit whose clock starts with its grant.
    left: Option<Millis>,
    lifetime_end: Option<Millis>,
}

/// What the plain pods of an application are doing.
pub struct PlainPods<'a> {
    pub any_is_placed: bool,
    pub first_bound: &'a dyn Fn() -> Option<Millis>,
    pub pause: &'a dyn Fn() -> Pause,
}

impl Allowance {
    fn of(clock: &RunClock, limit: Option<Millis>) -> Self {
        let left =
            limit.filter(|_| !clock.is_running()).map(|limit| clock.left_of(limit).saturating_add(1000));
        Self { stops_at: limit.and_then(|limit| clock.stops_at(limit)), left, lifetime_end: None }
    }

    fn and(self, other: Self) -> Self {
        Self {
            stops_at: least(self.stops_at, other.stops_at),
            left: least(self.left, other.left),
            lifetime_end: least(self.lifetime_end, other.lifetime_end),
        }
    }

    /// The limits of a pod that has a node, and had these `before`. If its clock has stopped, it is about to be stopped
    /// too, and no later than it would have been.
    pub fn timing_of_placed(self, pod: PodSpan, before: Timing) -> Timing {
        let timing = Self { left: None, ..self }.timing(pod);
        Timing { deadline: least(timing.deadline, before.deadline.filter(|_| self.left.is_some())), ..timing }
    }

    /// The limits as the scheduler knows them, for a pod that has these of its own.
    pub fn timing(self, pod: PodSpan) -> Timing {
        let until_gone = |time: Millis| time.saturating_add(stopping_time(pod.grace));
        Timing {
            limit: least(self.left, pod.active_deadline).map(until_gone),
            deadline: least(self.stops_at, self.lifetime_end).map(until_gone),
            is_endless: pod.is_endless,
        }
    }
}

/// How long after its limit a pod with this grace period has gone at the latest.
pub fn stopping_time(grace: Millis) -> Millis {
    grace.saturating_add(STOPPING_SLACK)
}

fn least(one: Option<Millis>, other: Option<Millis>) -> Option<Millis> {
    one.into_iter().chain(other).min()
}

impl Application {
    pub fn allowance(&self) -> Allowance {
        // The plain pods of an application that has ended by itself run on.
        if self.takes_plain_pods() && self.life.record.end.as_ref().is_some_and(|end| !end.is_imposed()) {
            return Allowance::default();
        }
        let limit = self.admission.time_limit.map(|limit| limit.millis);
        Allowance { lifetime_end: self.admission.deadline, ..Allowance::of(&self.clock, limit) }
    }

    pub fn has_bound(&self) -> bool {
        self.stored.status.expected_start_basis == Some(StartBasis::Bound)
    }

    /// The end that its time limit has brought it to.
    pub(super) fn end_by_time_limit(&self, now: Millis) -> Option<(Outcome, ReasonCode, String)> {
        let limit = self.admission.time_limit.filter(|limit| self.clock.is_past(limit.millis, now))?;
        Some((Outcome::Failed, ReasonCode::TimeLimit, format!("Stopped at its timeLimit of {limit}.")))
    }
}

impl Ask {
    fn time_limit(&self) -> Option<Millis> {
        self.stored.spec.terms.time_limit.map(|limit| limit.millis)
    }

    /// Its own limit, without its application's.
    pub fn allowance(&self) -> Allowance {
        Allowance::of(&self.clock, self.time_limit())
    }

    pub(super) fn is_out_of_time(&self, now: Millis) -> bool {
        self.time_limit().is_some_and(|limit| self.clock.is_past(limit, now))
    }

    pub(super) fn review_clock(&mut self, cx: &mut Context) {
        let (life, containers) = (&self.life, &self.life.containers);
        let first_placed = || containers.first_placed();
        let pause = || Pause {
            last_finish: containers.last_finish(),
            was_preempted_whole: life.was_preempted_whole(),
        };
        let activity = match containers.active() {
            0 if containers.live() > 0 && life.regime() != Regime::Suspended => Activity::Stopping(&pause),
            0 => Activity::Idle(&pause),
            _ => Activity::Granted(&first_placed),
        };
        self.clock.review(activity, cx.now);
        if let Some(at) = self.allowance().stops_at.filter(|at| *at > cx.now) {
            cx.worklist.review_at(at, self.stored.meta.key.of(Kind::Ask));
        }
    }
}

impl Workloads {
    /// The limits on the containers of an ask or a master.
    pub fn allowance(&self, owner: &Owner) -> Allowance {
        let of_application = self.application_of(owner).map(Application::allowance).unwrap_or_default();
        of_application.and(self.ask_of(owner).map(Ask::allowance).unwrap_or_default())
    }

    /// The owner, if it is an ask whose own status shows its forecast. Until an application runs, its status speaks for
    /// its inline asks, which halves the writes.
    pub fn ask_with_own_forecast(&self, owner: &Owner) -> Option<&Ask> {
        let is_running = self.application_of(owner).is_some_and(|found| found.clock.is_running());
        self.ask_of(owner).filter(|ask| is_running || !ask.is_inline())
    }

    /// Whether a status tells a bound on the start of an ask or a master.
    pub fn has_bound(&self, owner: &Owner) -> bool {
        match self.ask_with_own_forecast(owner) {
            Some(ask) => ask.stored.status.expected_start_basis == Some(StartBasis::Bound),
            None => self.application_of(owner).is_some_and(Application::has_bound),
        }
    }

    /// Returns whether the limits on the ask's containers have changed since the last call.
    pub fn take_retiming_of_ask(&mut self, key: &Key) -> bool {
        let Some(ask) = self.asks.get_mut(key) else { return false };
        let allowance = ask.allowance();
        std::mem::replace(&mut ask.applied_allowance, allowance) != allowance
    }

    /// Starts or stops the application's clock. Returns whether the limits on its containers have changed.
    pub fn review_clock(&mut self, key: &Key, plain: PlainPods, cx: &mut Context) -> bool {
        let Some(application) = self.applications.get_mut(key) else { return false };
        let mut clock = std::mem::take(&mut application.clock);
        let application = &self.applications[key];
        let sources = || self.asks_in(key).map(|ask| &ask.life.containers).chain([&application.life.masters]);
        let first_placed =
            || sources().filter_map(Containers::first_placed).chain((plain.first_bound)()).min();
        let pause = || {
            let of_plain = (plain.pause)();
            Pause {
                last_finish: sources().filter_map(Containers::last_finish).chain(of_plain.last_finish).max(),
                was_preempted_whole: of_plain.was_preempted_whole
                    || self.asks_in(key).any(|ask| ask.life.was_preempted_whole()),
            }
        };
        let is_granted = plain.any_is_placed || sources().any(|containers| containers.active() > 0);
        if !application.has_ended() {
            let is_stopping =
                || !application.stored.spec.suspend && sources().any(|containers| containers.live() > 0);
            let activity = match is_granted {
                true => Activity::Granted(&first_placed),
                false if is_stopping() => Activity::Stopping(&pause),
                false => Activity::Idle(&pause),
            };
            clock.review(activity, cx.now);
        }
        let Some(application) = self.applications.get_mut(key) else { return false };
        application.clock = clock;
        let allowance = application.allowance();
        if let Some(at) = allowance.stops_at.filter(|at| *at > cx.now && !application.has_ended()) {
            cx.worklist.review_at(at, key.of(Kind::Application));
        }
        std::mem::replace(&mut application.applied_allowance, allowance) != allowance
    }
}
