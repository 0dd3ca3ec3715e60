//! BatchApplications: each one's machine, fed from its object and its asks.

use super::admission::Standing;
use super::asks::Ask;
use super::gangs::GANG_PATIENCE;
use super::inline_asks::{InlineAsks, inline_key};
use super::roster::Seat;
use super::source::{Gang, Owner, Source, Wish};
use super::write::Urgency;
use super::{Alarm, Engine};
use crate::api::{self, FinalStatus};
use crate::lifecycle::{self, ApplicationTerms, Outcome, Regime, Totals};
use crate::model::{
    Key, Kind, Reason, ReasonCode, Stored, StoredApplication, Verb, application_record, locality,
};
use crate::scheduler::{ApplicationId, ApplicationSpec, Arrival, AskSpec, GangId, Millis, Name, ROOT_QUEUE};

#[derive(Debug)]
pub struct Application {
    pub stored: StoredApplication,
    pub id: ApplicationId,
    pub life: lifecycle::ApplicationLifecycle,
    /// Its master's.
    pub source: Source,
    pub standing: Standing,
    pub inline: InlineAsks,
    /// Where the roster counts it.
    pub seat: Option<Seat>,
    /// When its gangs are rolled back if they are still half made.
    pub whole_by: Option<Millis>,
    /// When its report last changed, while it has a liveness timeout that is running.
    pub heard: Option<Millis>,
    pub service_error: Option<Reason>,
    /// What its asks were last reviewed under.
    shown_to_asks: Option<(Regime, [bool; 3], Standing, Option<Arrival>)>,
}

impl Application {
    /// Whether it has too many older asks for this one to be granted anything.
    pub fn is_surplus(&self, ask: &Ask) -> bool {
        let first_surplus = self.shown_to_asks.as_ref().and_then(|(.., first)| first.as_ref());
        first_surplus.is_some_and(|first| ask.stored.meta.arrival() >= *first)
    }

    pub fn owner(&self) -> Owner {
        Owner { target: self.stored.meta.key.of(Kind::Application), uid: self.stored.meta.uid.clone() }
    }

    /// Where containers that name this partition, or none, are to be granted.
    pub fn place(&self, partition: Option<&str>) -> Result<(ApplicationId, Name, Name), Reason> {
        let Standing { queue, partition: own, obstacle, .. } = &self.standing;
        obstacle
            .clone()
            .map_or_else(|| Ok((self.id, queue.clone(), partition.map_or(own.clone(), Name::from))), Err)
    }
}

pub fn scheduler_spec(stored: &StoredApplication, queue: Name, priority: i32) -> ApplicationSpec {
    ApplicationSpec { queue, user: stored.user().into(), priority, arrival: stored.meta.arrival() }
}

impl Engine {
    pub(super) fn apply_application(&mut self, stored: StoredApplication) {
        let (key, owner) = (stored.meta.key.clone(), stored.meta.uid.clone());
        let known = self.applications.remove(&key);
        if known.as_ref().is_none_or(|known| known.stored.spec.reservation != stored.spec.reservation) {
            known.iter().for_each(|known| self.note_reservation_of(&known.stored, false));
            self.note_reservation_of(&stored, true);
        }
        let is_new = known.is_none();
        let is_edited =
            known.as_ref().is_none_or(|known| known.stored.meta.generation != stored.meta.generation);
        let is_retimed =
            known.as_ref().is_none_or(|known| known.stored.spec.start_timeout != stored.spec.start_timeout);
        let mut application = match known {
            Some(known) => {
                self.sweep.is_owed |= known.stored.status.phase != stored.status.phase;
                let heard = known.heard.filter(|_| known.stored.status.report == stored.status.report);
                Application { stored, heard, ..known }
            }
            None => self.new_application(stored),
        };
        if is_edited {
            application.inline = InlineAsks::of(&application.stored.spec);
        }
        (application.life.record, application.source.is_outdated) =
            (application_record(&application.stored.status), true);
        let inline: Vec<Key> =
            application.stored.spec.asks.iter().filter(|_| is_new).map(|ask| inline_key(&key, ask)).collect();
        self.applications.insert(key.clone(), application);
        inline.iter().for_each(|ask| self.cut_rest_short(&ask.of(Kind::Ask)));
        self.mark(key.of(Kind::Application));
        if is_retimed {
            let asks: Vec<Name> = self.asks_in(&key).map(|ask| ask.stored.meta.uid.clone()).collect();
            asks.iter().chain([&owner]).for_each(|owner| self.introduce_all(owner));
        }
    }

    fn new_application(&mut self, stored: StoredApplication) -> Application {
        let standing = Standing::from(&stored.status);
        let queue = if standing.is_enrolled { standing.queue.clone() } else { ROOT_QUEUE.into() };
        let id = self.scheduler.add_application(scheduler_spec(&stored, queue, standing.priority));
        let seat = Seat::of(&standing, &stored.meta).filter(|_| stored.status.finished_at.is_none());
        self.roster.exchange(None, seat.as_ref());
        self.sweep.is_owed = true;
        let (life, source, inline) = Default::default();
        let whole_by = self.started.is_none().then_some(self.now + GANG_PATIENCE);
        let (heard, service_error, shown_to_asks) = Default::default();
        Application {
            stored,
            id,
            life,
            source,
            standing,
            inline,
            seat,
            whole_by,
            heard,
            service_error,
            shown_to_asks,
        }
    }

    pub(super) fn remove_application(&mut self, key: &Key, orphaning: bool) {
        let asks: Vec<Owner> = self.asks_in(key).map(Ask::owner).collect();
        let Some((owner, id)) =
            self.applications.get(key).map(|application| (application.owner(), application.id))
        else {
            return;
        };
        for ask in asks {
            self.leave_line(&ask);
            self.drop_resizes(&ask);
            if !orphaning {
                self.chore(ask.target.clone(), Verb::Delete { uid: ask.uid }, None);
            }
            self.mark(ask.target);
        }
        self.leave_line(&owner);
        self.drop_resizes(&owner);
        self.seat(key, None);
        if let Some(gone) = self.applications.remove(key) {
            self.note_reservation_of(&gone.stored, false);
        }
        self.scheduler.remove_application(id);
        self.discard_all(&owner.uid, orphaning);
        if self.groups.contains_key(key) {
            self.mark(owner.target.clone());
        }
        self.alarms.cancel(&Alarm::Review(owner.target));
        self.sweep.is_owed = true;
    }

    /// An application's asks, by name.
    pub(super) fn asks_in(&self, key: &Key) -> impl Iterator<Item = &Ask> + use<'_> {
        let application = self.applications.get(key);
        let named = self.asks_of.get(key).into_iter().flatten().filter_map(|ask| self.asks.get(ask));
        named.filter(move |ask| application.is_some_and(|application| ask.belongs_to(application)))
    }

    pub(super) fn review_application(&mut self, key: &Key) {
        self.admit(key);
        self.defer_to_other_leaders(key);
        let is_in_step = self.pass_on_asks(key);
        let (is_silent, is_cleared) = (self.is_silent(key), self.delete_outlived_asks(key));
        let Some(terms) = self.application_terms(key, is_in_step, is_silent) else { return };
        let Some(application) = self.applications.get_mut(key) else { return };
        application.life.terms = terms;
        application.life.review(self.now);
        let (life, owner) = (&application.life, application.owner());
        let partition =
            application.stored.spec.master.as_ref().and_then(|master| master.partition.as_deref());
        let pause = life.record.back_off().filter(|until| *until > self.now && life.lacks_master());
        pause.into_iter().for_each(|until| self.alarms.enter(until, Alarm::Review(owner.target.clone())));
        let wish = Wish {
            is_pending: life.lacks_master(),
            wanted: (life.wants_master() && is_cleared && pause.is_none()).into(),
            together: application.stored.spec.gang.into(),
            gang: application.stored.spec.gang.then_some(Gang::OfApplication),
            place: application.place(partition),
            restraint: pause
                .map(Reason::backing_off)
                .or((life.masters.live() > 0 || !is_cleared).then(Reason::awaiting_termination)),
        };
        let urgency = if life.needs_recording() { Urgency::Record } else { Urgency::Report };
        self.show_to_asks(key);
        self.carry_out_effects(&owner);
        self.pursue(&owner, wish);
        if let Some(Application { life, source: Source { demand: Some(demand), .. }, .. }) =
            self.applications.get(key)
        {
            self.scheduler.set_disfavoured(*demand, life.disfavoured());
        }
        self.marshal_gangs(key, is_in_step);
        self.review_resizes(&owner);
        self.ensure_service(key);
        self.wind_up(key);
        self.plan_status(owner.target, urgency);
    }

    fn application_terms(&self, key: &Key, is_in_step: bool, is_silent: bool) -> Option<ApplicationTerms> {
        let application = self.applications.get(key)?;
        let Stored { spec, status, .. } = &application.stored;
        let report = status.report.as_ref().and_then(|report| {
            let outcome = match report.final_status? {
                FinalStatus::Succeeded => Outcome::Succeeded,
                FinalStatus::Failed => Outcome::Failed,
                FinalStatus::Killed => Outcome::Killed,
            };
            Some((outcome, report.diagnostics.clone().unwrap_or_default()))
        });
        let has_asks_only = spec.master.is_none() && !spec.asks.is_empty() && !self.asks_for_nothing(key);
        let is_done = has_asks_only
            && is_in_step
            && application.standing.is_admitted
            && self.asks_in(key).all(|ask| ask.life.is_done());
        let abandoned = (is_silent && spec.master.is_none()).then(|| {
            (
                Outcome::Failed,
                ReasonCode::LivenessTimeout,
                "Its client was silent for its livenessTimeout.".into(),
            )
        });
        Some(ApplicationTerms {
            leader: self.options.identity.clone(),
            is_silent,
            max_attempts: spec.master.as_ref().map(|master| master.max_attempts),
            suspend: spec.suspend,
            kill: spec.kill,
            blacklisting: self.settings.blacklisting,
            fail_attempt: spec.master.as_ref().and_then(|master| master.fail_attempt),
            failure_window: spec
                .master
                .as_ref()
                .and_then(|master| master.failure_window)
                .map(|window| window.millis),
            forced_end: application
                .standing
                .forced_end(self.now)
                .or(abandoned)
                .or_else(|| self.group_end(key)),
            report,
            totals: is_done
                .then(|| self.asks_in(key).fold(Totals::default(), |totals, ask| totals.with(&ask.life))),
        })
    }

    /// Scaling to zero pauses an application with asks only, as it would a Deployment.
    pub(super) fn asks_for_nothing(&self, key: &Key) -> bool {
        self.asks_in(key).next().is_some() && self.asks_in(key).all(|ask| ask.stored.spec.terms.count == 0)
    }

    pub(super) fn master_terms(&self, key: &Key) -> Option<AskSpec> {
        let application = self.applications.get(key)?;
        Some(AskSpec {
            locality: locality(application.stored.spec.master.as_ref()?.locality.as_ref()),
            blacklist: application
                .life
                .record
                .blacklist
                .iter()
                .filter(|_| self.settings.blacklisting)
                .cloned()
                .collect(),
            priority: i32::MAX,
            is_master: true,
            gang: application.stored.spec.gang.then_some(GangId::Application),
            ..AskSpec::default()
        })
    }

    fn first_surplus_ask(&self, key: &Key) -> Option<Arrival> {
        self.asks_of.get(key).filter(|asks| asks.len() > api::MAX_ASKS)?;
        let mut arrivals: Vec<Arrival> = self.asks_in(key).map(|ask| ask.stored.meta.arrival()).collect();
        (arrivals.len() > api::MAX_ASKS).then(|| arrivals.select_nth_unstable(api::MAX_ASKS).1.clone())
    }

    fn show_to_asks(&mut self, key: &Key) {
        let first_surplus = self.first_surplus_ask(key);
        let Some(application) = self.applications.get_mut(key) else { return };
        let shown = Some((
            application.life.regime(),
            [
                application.life.master_is_up(),
                application.life.lacks_master(),
                application.keeps_containers(),
            ],
            application.standing.clone(),
            first_surplus,
        ));
        if application.shown_to_asks == shown {
            return;
        }
        (application.shown_to_asks, application.source.is_outdated) = (shown, true);
        for key in self.asks_of.get(key).into_iter().flatten() {
            self.asks.entry(key.clone()).and_modify(|ask| ask.source.is_outdated = true);
            self.to_review.insert(key.of(Kind::Ask));
        }
    }

    /// Sets the alarms that follow an application's end, and deletes it when its time is up.
    fn wind_up(&mut self, key: &Key) {
        let Some(Application { stored, life, .. }) = self.applications.get(key) else { return };
        let (Some(end), target) = (&life.record.end, key.of(Kind::Application)) else { return };
        let expiry = stored.spec.ttl_seconds_after_finished.map(|seconds| end.at + u64::from(seconds) * 1000);
        let stop = life.exit_deadline().filter(|_| life.masters.active() > 0);
        if let Some(at) = expiry.into_iter().chain(stop).filter(|at| *at > self.now).min() {
            self.alarms.enter(at, Alarm::Review(target.clone()));
        }
        if expiry.is_some_and(|at| at <= self.now) {
            self.chore(target, Verb::Delete { uid: stored.meta.uid.clone() }, Some(key.clone()));
        }
    }
}
