//! One BatchApplication: its lifecycle, fed from its object and its asks.

use super::Allowance;
use super::inline_asks::InlineAsks;
use super::{AdmissionState, Ask, Workloads, inline_key};
use crate::api::{self, FinalStatus, Phase, StartBasis, keys};
use crate::engine::context::Context;
use crate::engine::outbox::Urgency;
use crate::engine::worklist::{Alarm, Pass};
use crate::lifecycle::{ApplicationLifecycle, ApplicationTerms, Outcome, Regime, RunClock, Totals};
use crate::model::{
    Key, Kind, Owner, Reason, ReasonCode, Settings, Stored, StoredApplication, Verb, application_record,
    run_record,
};
use crate::scheduler::{ApplicationId, ApplicationSpec, Arrival, Millis, Name, ROOT_QUEUE};

#[derive(Debug)]
pub struct Application {
    pub stored: StoredApplication,
    pub id: ApplicationId,
    pub life: ApplicationLifecycle,
    pub admission: AdmissionState,
    pub clock: RunClock,
    pub inline: InlineAsks,
    pub service_error: Option<Reason>,
    /// When `status.report` last changed, while a liveness timeout is running.
    pub(super) heard_at: Option<Millis>,
    pub(super) terms_version: u64,
    /// The limits that its pods were last told of.
    pub(super) applied_allowance: Allowance,
    shown_to_asks: Option<ShownToAsks>,
}

/// All that an application's asks depend on. They are reviewed when it changes.
#[derive(Debug, PartialEq)]
struct ShownToAsks {
    regime: Regime,
    master_is_up: bool,
    lacks_master: bool,
    keeps_containers: bool,
    topology: Option<api::Topology>,
    /// The UID of the ask that starts with the master.
    first_inline_gang: Option<Name>,
    admission: AdmissionState,
    allowance: Allowance,
    /// The oldest ask that is past the limit on an application's asks.
    first_surplus: Option<Arrival>,
}

/// Where a container is to be granted.
#[derive(Clone, Debug)]
pub struct Destination {
    pub application: ApplicationId,
    pub partition: Name,
}

impl Application {
    pub fn owner(&self) -> Owner {
        Owner::new(Kind::Application, &self.stored.meta)
    }

    pub fn has_ended(&self) -> bool {
        self.life.record.end.is_some()
    }

    pub fn takes_plain_pods(&self) -> bool {
        self.stored.spec.master.is_none() && self.stored.spec.asks.is_empty()
    }

    /// Whether Bobbin made the application for a group of plain pods.
    pub fn is_for_plain_pods(&self) -> bool {
        let meta = &self.stored.meta;
        self.takes_plain_pods() && (meta.key.is_lone() || meta.labels.contains_key(keys::PLAIN_PODS))
    }

    pub fn has_asks_only(&self) -> bool {
        self.stored.spec.master.is_none() && !self.stored.spec.asks.is_empty()
    }

    /// Whether the application has too many older asks for this one to be granted anything.
    pub fn is_surplus(&self, ask: &Ask) -> bool {
        let first_surplus = self.shown_to_asks.as_ref().and_then(|shown| shown.first_surplus.as_ref());
        first_surplus.is_some_and(|first| ask.stored.meta.arrival() >= *first)
    }

    /// Where the containers that name this partition, or none, are to be granted, or why they cannot be.
    pub fn destination(&self, partition: Option<&str>, cx: &Context) -> Result<Destination, Reason> {
        let AdmissionState { queue, partition: own, obstacle, .. } = &self.admission;
        if let Some(obstacle) = obstacle {
            return Err(obstacle.clone());
        }
        let partition = partition.map_or(own.clone(), Name::from);
        match cx.scheduler.queues().barred_at(queue, &partition) {
            Some(barred) => Err(Reason::barred(&barred, &partition)),
            None => Ok(Destination { application: self.id, partition }),
        }
    }

    /// Until when the next master waits, since the last ones failed at once.
    pub fn master_back_off(&self, now: Millis) -> Option<Millis> {
        self.life.record.back_off().filter(|until| *until > now && self.life.lacks_master())
    }

    fn new(stored: StoredApplication, cx: &mut Context) -> Self {
        let admission = AdmissionState::from(&stored.status);
        let queue = if admission.is_enrolled { admission.queue.clone() } else { ROOT_QUEUE.into() };
        Self {
            id: cx.scheduler.add_application(scheduler_spec(&stored, queue, admission.priority)),
            inline: InlineAsks::of(&stored),
            clock: RunClock::new(run_record(
                &stored.status.started_at,
                stored.status.run_time,
                &stored.status.running_since,
            )),
            applied_allowance: Allowance::default(),
            stored,
            life: ApplicationLifecycle::default(),
            admission,
            service_error: None,
            heard_at: None,
            terms_version: 0,
            shown_to_asks: None,
        }
    }
}

pub fn scheduler_spec(stored: &StoredApplication, queue: Name, priority: i32) -> ApplicationSpec {
    ApplicationSpec { queue, user: stored.user().into(), priority, arrival: stored.meta.arrival() }
}

impl Workloads {
    pub fn apply_application(&mut self, stored: StoredApplication, cx: &mut Context) {
        let key = stored.meta.key.clone();
        // The scheduler learns from the asks whether their application has been told a bound.
        let has_bound = stored.status.expected_start_basis == Some(StartBasis::Bound);
        if self.applications.get(&key).is_some_and(|known| known.has_bound() != has_bound) {
            self.asks_in(&key).for_each(|ask| cx.worklist.mark(ask.owner().target));
        }
        let mut application = match self.applications.remove(&key) {
            Some(mut known) => {
                if known.stored.status.phase != stored.status.phase {
                    cx.worklist.request(Pass::Sweep);
                }
                if known.stored.status.report != stored.status.report {
                    known.heard_at = None;
                }
                if known.stored.meta.generation != stored.meta.generation {
                    known.inline = InlineAsks::of(&stored);
                }
                Application { stored, ..known }
            }
            None => {
                for ask in stored.spec.asks.iter().map(|ask| inline_key(&key, ask).of(Kind::Ask)) {
                    if cx.cancel_cooldown(&ask) {
                        cx.worklist.mark(ask);
                    }
                }
                cx.worklist.request(Pass::Sweep);
                Application::new(stored, cx)
            }
        };
        application.life.record = application_record(&application.stored.status);
        application.terms_version += 1;
        cx.worklist.mark(key.of(Kind::Application));
        if application.has_ended() {
            self.unfinished.remove(&key)
        } else {
            self.unfinished.insert(key.clone())
        };
        self.applications.insert(key, application);
    }

    /// Deletes the application's asks too, unless it is being deleted with `--cascade=orphan`.
    pub fn remove_application(
        &mut self,
        key: &Key,
        is_orphaning: bool,
        cx: &mut Context,
    ) -> Option<Application> {
        for Owner { target, uid } in self.asks_in(key).map(Ask::owner) {
            if !is_orphaning {
                cx.write_once(target.clone(), Verb::Delete { uid });
            }
            cx.worklist.mark(target);
        }
        self.unfinished.remove(key);
        let application = self.applications.remove(key)?;
        cx.scheduler.remove_application(application.id);
        cx.worklist.cancel_alarm(&Alarm::Review(key.of(Kind::Application)));
        cx.worklist.request(Pass::Sweep);
        Some(application)
    }

    pub fn set_admission(&mut self, key: &Key, admission: AdmissionState) {
        if let Some(application) = self.applications.get_mut(key) {
            application.admission = admission;
        }
    }

    /// Runs the application's lifecycle, and returns how soon its status must be written. `asks_are_in_step` is
    /// from [`Self::pass_on_asks`], and `group_end` is the end that its plain pods have come to.
    pub fn review_application(
        &mut self,
        key: &Key,
        asks_are_in_step: bool,
        group_end: Option<(Outcome, ReasonCode, String)>,
        settings: &Settings,
        cx: &mut Context,
    ) -> Option<Urgency> {
        let is_silent = self.applications.get_mut(key)?.check_liveness(cx);
        self.delete_outlived_asks(key, cx);
        let totals = self.totals(key).filter(|_| asks_are_in_step);
        let application = self.applications.get_mut(key)?;
        let Stored { spec, status, .. } = &application.stored;
        let master = spec.master.as_ref();
        let abandoned = (is_silent && master.is_none()).then(|| {
            (
                Outcome::Failed,
                ReasonCode::LivenessTimeout,
                "Its client was silent for its livenessTimeout.".into(),
            )
        });
        application.life.terms = ApplicationTerms {
            leader: self.identity.clone(),
            is_silent,
            max_attempts: master.map(|master| master.max_attempts),
            suspend: spec.suspend,
            kill: spec.kill,
            blacklisting: settings.blacklisting,
            fail_attempt: master.and_then(|master| master.fail_attempt),
            failure_window: master.and_then(|master| master.failure_window).map(|window| window.millis),
            forced_end: application
                .admission
                .forced_end(cx.now)
                .or(abandoned)
                .or(group_end)
                .or_else(|| application.end_by_time_limit(cx.now)),
            report: reported_end(status),
            totals,
        };
        application.life.review(cx.now);
        if let Some(until) = application.master_back_off(cx.now) {
            cx.worklist.review_at(until, key.of(Kind::Application));
        }
        let urgency = if application.life.needs_recording() { Urgency::Record } else { Urgency::Report };
        self.show_to_asks(key, cx);
        Some(urgency)
    }

    /// Scaling to zero pauses an application with asks only, as it would a Deployment.
    pub fn asks_for_nothing(&self, key: &Key) -> bool {
        self.asks_in(key).next().is_some() && self.asks_in(key).all(|ask| ask.stored.spec.terms.count == 0)
    }

    /// Sets the alarms that follow an application's end, and deletes it when its time is up.
    pub fn wind_up(&self, key: &Key, cx: &mut Context) {
        let Some(Application { stored, life, .. }) = self.applications.get(key) else { return };
        let Some(end) = &life.record.end else { return };
        let expiry = stored.spec.ttl_seconds_after_finished.map(|seconds| end.at + u64::from(seconds) * 1000);
        let stop = life.exit_deadline().filter(|_| life.masters.active() > 0);
        if let Some(at) = expiry.into_iter().chain(stop).filter(|at| *at > cx.now).min() {
            cx.worklist.review_at(at, key.of(Kind::Application));
        }
        if expiry.is_some_and(|at| at <= cx.now) {
            cx.write_once_for(key, key.of(Kind::Application), Verb::Delete { uid: stored.meta.uid.clone() });
        }
    }

    /// A lone pod's application exists only in memory, so what would be written is taken as stored at once.
    pub fn record_lone(&mut self, key: &Key, is_placed: bool, cx: &mut Context) {
        let Some(Application { stored, life, .. }) = self.applications.get_mut(key) else { return };
        stored.status.phase = if is_placed { Phase::Running } else { Phase::Pending };
        if life.needs_recording() {
            life.record = life.next_record(cx.now);
            cx.worklist.mark(key.of(Kind::Application));
        }
    }

    /// `None` unless the application has asks only, and all of their containers have ended.
    fn totals(&self, key: &Key) -> Option<Totals> {
        let application = self.applications.get(key)?;
        let is_done = application.has_asks_only()
            && application.admission.is_admitted
            && !self.asks_for_nothing(key)
            && self.asks_in(key).all(|ask| ask.life.is_done());
        is_done.then(|| self.asks_in(key).fold(Totals::default(), |totals, ask| totals.with(&ask.life)))
    }

    fn first_surplus_ask(&self, key: &Key) -> Option<Arrival> {
        self.asks_of.get(key).filter(|asks| asks.len() > api::MAX_ASKS)?;
        let mut arrivals: Vec<Arrival> = self.asks_in(key).map(|ask| ask.stored.meta.arrival()).collect();
        (arrivals.len() > api::MAX_ASKS).then(|| arrivals.select_nth_unstable(api::MAX_ASKS).1.clone())
    }

    fn show_to_asks(&mut self, key: &Key, cx: &mut Context) {
        let first_surplus = self.first_surplus_ask(key);
        let first_inline_gang = self.first_inline_gang(key).map(|ask| ask.stored.meta.uid.clone());
        let Some(application) = self.applications.get_mut(key) else { return };
        let shown = Some(ShownToAsks {
            regime: application.life.regime(),
            master_is_up: application.life.master_is_up(),
            lacks_master: application.life.lacks_master(),
            keeps_containers: application.keeps_containers(),
            topology: application.stored.spec.topology.clone(),
            first_inline_gang,
            admission: application.admission.clone(),
            allowance: application.allowance(),
            first_surplus,
        });
        if application.shown_to_asks == shown {
            return;
        }
        application.shown_to_asks = shown;
        application.terms_version += 1;
        for key in self.asks_of.get(key).into_iter().flatten() {
            if let Some(ask) = self.asks.get_mut(key) {
                ask.terms_version += 1;
            }
            cx.worklist.mark(key.of(Kind::Ask));
        }
    }
}

/// The end that the master or client has reported, with their diagnostics.
fn reported_end(status: &api::BatchApplicationStatus) -> Option<(Outcome, String)> {
    let report = status.report.as_ref()?;
    let outcome = match report.final_status? {
        FinalStatus::Succeeded => Outcome::Succeeded,
        FinalStatus::Failed => Outcome::Failed,
        FinalStatus::Killed => Outcome::Killed,
    };
    Some((outcome, report.diagnostics.clone().unwrap_or_default()))
}
