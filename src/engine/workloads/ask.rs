//! One ResourceAsk: its lifecycle, fed from its object and its application.

use serde_json::json;

use super::Allowance;
use super::{Application, Workloads};
use crate::api::{self, keys};
use crate::engine::context::Context;
use crate::engine::outbox::Urgency;
use crate::lifecycle::{AskLifecycle, AskRecord, AskTerms, Regime, RunClock};
use crate::model::{Key, Kind, Owner, StoredAsk, Verb, locality, run_record};
use crate::scheduler::{ApplicationId, Locality, Scheduler, Tally};

/// What it costs to review one container.
const STEPS_PER_INDEX: usize = 8;

#[derive(Debug)]
pub struct Ask {
    pub stored: StoredAsk,
    /// The application that the ask names.
    pub application: Key,
    pub locality: Locality,
    pub life: AskLifecycle,
    pub clock: RunClock,
    /// The limits of its own that its pods were last told of.
    pub(super) applied_allowance: Allowance,
    /// The attempt whose master was running when the ask appeared, until a label holds that.
    pub(super) seen_during: Option<u32>,
    pub(super) terms_version: u64,
    /// The application that the ask's pods were last charged to.
    payer: Option<ApplicationId>,
}

impl Ask {
    pub fn owner(&self) -> Owner {
        Owner::new(Kind::Ask, &self.stored.meta)
    }

    /// An ask that a deleted application left behind is not its namesake's.
    pub fn belongs_to(&self, application: &Application) -> bool {
        self.stored
            .meta
            .owner(Kind::Application)
            .is_none_or(|owner| *owner.uid == *application.stored.meta.uid)
    }

    /// Adds to `spent` the places of the containers that have not ended.
    pub fn tally_active(&self, mut spent: Tally, scheduler: &Scheduler) -> Tally {
        for (_, seen) in self.life.containers.unsettled().filter(|(_, seen)| seen.ending.is_none()) {
            scheduler.tally(&mut spent, &self.locality, &seen.node);
        }
        spent
    }

    fn take_terms(&mut self) {
        let terms @ &api::AskTerms { count, max_running, retries, .. } = &self.stored.spec.terms;
        let restarts_gang = terms.restarts_gang();
        let max_failed = if restarts_gang { Some(1) } else { terms.max_failed };
        let release = terms.release.iter().copied().collect();
        self.life.set_terms(AskTerms { count, max_running, retries, max_failed, release, restarts_gang });
        self.locality = locality(terms.locality.as_ref());
        self.terms_version += 1;
    }
}

impl Workloads {
    /// Returns whether the ask is new or its spec has been edited.
    pub fn apply_ask(&mut self, stored: StoredAsk, record: AskRecord, cx: &mut Context) -> bool {
        let key = stored.meta.key.clone();
        let known = self.asks.remove(&key);
        let is_edited =
            known.as_ref().is_none_or(|known| known.stored.meta.generation != stored.meta.generation);
        let mut ask = match known {
            Some(known) => Ask { stored, ..known },
            None => {
                let application = key.sibling(&stored.spec.application);
                self.asks_of.entry(application.clone()).or_default().insert(key.clone());
                Ask {
                    clock: RunClock::new(run_record(
                        &stored.status.started_at,
                        stored.status.run_time,
                        &stored.status.running_since,
                    )),
                    applied_allowance: Allowance::default(),
                    stored,
                    application,
                    locality: Locality::default(),
                    life: AskLifecycle::default(),
                    seen_during: None,
                    terms_version: 0,
                    payer: None,
                }
            }
        };
        if is_edited {
            ask.take_terms();
        }
        ask.life.set_record(record);
        cx.worklist.mark(key.of(Kind::Ask));
        self.asks.insert(key, ask);
        is_edited
    }

    pub fn remove_ask(&mut self, key: &Key, cx: &mut Context) {
        let Some(Ask { application, .. }) = self.asks.remove(key) else { return };
        if self.asks_of.get_mut(&application).is_some_and(|asks| asks.remove(key) && asks.is_empty()) {
            self.asks_of.remove(&application);
        }
        cx.worklist.mark(application.of(Kind::Application));
        cx.start_cooldown(key.of(Kind::Ask), Some(application));
        self.mark_applications_that_want_name(key, cx);
    }

    /// Returns whether the ask's application has come, gone or been replaced, so that its pods have another payer.
    pub fn link_to_application(&mut self, owner: &Owner) -> bool {
        let application = self.application_of(owner);
        let (payer, attempt) =
            (application.map(|found| found.id), application.and_then(Application::running_attempt));
        let Some(ask) = self.asks.get_mut(&owner.target.key).filter(|ask| ask.payer != payer) else {
            return false;
        };
        ask.payer = payer;
        ask.seen_during = attempt.filter(|_| ask.stored.meta.owner(Kind::Application).is_none());
        true
    }

    /// Runs the ask's lifecycle, and returns how soon its status must be written.
    pub fn review_ask(&mut self, owner: &Owner, cx: &mut Context) -> Option<Urgency> {
        let (ask, application) = (self.ask_of(owner)?, self.application_of(owner));
        let regime = match application {
            Some(application) if application.has_outlived(ask) => Regime::BetweenAttempts,
            Some(application) => application.life.regime(),
            None => Regime::Undecided,
        };
        let outlives_master = application.is_some_and(Application::keeps_containers);
        let min_count = self.min_count(ask);
        let ask = self.asks.get_mut(&owner.target.key)?;
        ask.life.min_count = min_count;
        // A stretch that ended while nobody led must not be taken for one that has run on past the limit.
        ask.review_clock(cx);
        ask.life.set_out_of_time(ask.is_out_of_time(cx.now));
        let Ask { life, terms_version, .. } = ask;
        let blacklisted = life.blacklist();
        life.set_regime(regime, outlives_master);
        cx.spend(STEPS_PER_INDEX * life.review(cx.now));
        let blacklist = life.blacklist();
        *terms_version += u64::from(!blacklist.keys().eq(blacklisted.keys()));
        if let Some(until) = blacklist.into_values().chain(life.back_off()).min() {
            cx.worklist.review_at(until, owner.target.clone());
        }
        ask.review_clock(cx);
        Some(if ask.life.needs_recording() { Urgency::Record } else { Urgency::Report })
    }

    /// Where the ask's containers are and have been, if its locality cares and the scheduler's count may be wrong:
    /// containers have come or gone other than by a grant, or the ask `is_new_in_line`.
    pub fn take_new_tally(
        &mut self,
        key: &Key,
        is_new_in_line: bool,
        scheduler: &Scheduler,
    ) -> Option<Tally> {
        let Ask { life, locality, .. } = self.asks.get_mut(key)?;
        ((life.take_moved() || is_new_in_line) && !locality.is_indifferent()).then(|| {
            let mut tally = life.record().spent.clone();
            life.containers
                .unsettled()
                .for_each(|(_, seen)| scheduler.tally(&mut tally, locality, &seen.node));
            tally
        })
    }

    /// Makes its application an owner of an ask that was applied by itself, so that the two go together.
    pub fn adopt(&self, owner: &Owner, cx: &mut Context) {
        let Some((ask, application)) = self.ask_of(owner).zip(self.application_of(owner)) else { return };
        let meta = &ask.stored.meta;
        if meta.owner(Kind::Application).is_some() {
            return;
        }
        let mut owners: Vec<_> = meta.owners.iter().map(|owner| json!(owner)).collect();
        owners.push(application.stored.meta.reference(Kind::Application, false));
        let mut metadata = json!({"resourceVersion": meta.revision.to_string(), "ownerReferences": owners});
        if let Some(attempt) = ask.seen_during.filter(|_| !meta.labels.contains_key(keys::ATTEMPT)) {
            metadata["labels"] = json!({keys::ATTEMPT: attempt.to_string()});
        }
        cx.write_once(owner.target.clone(), Verb::MergePatch(json!({"metadata": metadata})));
    }
}
