//! ResourceAsks: each one's machine, fed from its object and its application.

use serde_json::json;

use super::Engine;
use super::applications::Application;
use super::source::{Gang, Owner, Source, Wish};
use super::write::Urgency;
use crate::api::{self, keys};
use crate::lifecycle::{self, AskRecord, AskTerms, Regime, Slot};
use crate::model::{Key, Kind, Reason, ReasonCode, Stored, Verb, locality};
use crate::scheduler::{ApplicationId, AskSpec, GangId, Grant, Locality, Name, Tally};

#[derive(Debug)]
pub struct Ask {
    pub stored: Stored<api::ResourceAskSpec, api::ResourceAskStatus>,
    /// The application that it names.
    pub application: Key,
    pub locality: Locality,
    pub life: lifecycle::AskLifecycle,
    pub source: Source,
    /// Grants to a gang whose master has yet to be placed.
    pub early_grants: Vec<Grant>,
    /// The attempt whose master was running when it appeared, until a label holds that.
    pub seen_during: Option<u32>,
    /// The application that its pods were last charged to.
    payer: Option<ApplicationId>,
}

impl Ask {
    pub fn owner(&self) -> Owner {
        Owner { target: self.stored.meta.key.of(Kind::Ask), uid: self.stored.meta.uid.clone() }
    }

    /// An ask that a deleted application left behind is not its namesake's.
    pub fn belongs_to(&self, application: &Application) -> bool {
        self.stored
            .meta
            .owner(Kind::Application)
            .is_none_or(|owner| *owner.uid == *application.stored.meta.uid)
    }
}

impl Engine {
    pub(super) fn apply_ask(
        &mut self,
        stored: Stored<api::ResourceAskSpec, api::ResourceAskStatus>,
        record: AskRecord,
    ) {
        let (key, uid) = (stored.meta.key.clone(), stored.meta.uid.clone());
        let known = self.asks.remove(&key);
        let is_edited =
            known.as_ref().is_none_or(|known| known.stored.meta.generation != stored.meta.generation);
        let is_new = known.is_none();
        let mut ask = match known {
            Some(known) => Ask { stored, ..known },
            None => {
                let (application, (locality, life, source)) =
                    (key.sibling(&stored.spec.application), Default::default());
                self.asks_of.entry(application.clone()).or_default().insert(key.clone());
                Ask {
                    stored,
                    application,
                    locality,
                    life,
                    source,
                    early_grants: Vec::new(),
                    seen_during: None,
                    payer: None,
                }
            }
        };
        if is_edited {
            ask.source.end_pause();
            let terms @ &api::AskTerms { count, max_running, retries, .. } = &ask.stored.spec.terms;
            let (restarts_gang, release) = (terms.restarts_gang(), terms.release.iter().copied().collect());
            let max_failed = if restarts_gang { Some(1) } else { terms.max_failed };
            ask.life.set_terms(AskTerms { count, max_running, retries, max_failed, release, restarts_gang });
            (ask.locality, ask.source.is_outdated) =
                (locality(ask.stored.spec.terms.locality.as_ref()), true);
        }
        ask.life.set_record(record);
        self.mark(key.of(Kind::Ask));
        self.asks.insert(key, ask);
        if is_new {
            self.introduce_all(&uid);
        }
    }

    pub(super) fn remove_ask(&mut self, key: &Key, orphaning: bool) {
        let Some(owner) = self.asks.get(key).map(Ask::owner) else { return };
        self.leave_line(&owner);
        self.drop_resizes(&owner);
        let Some(Ask { application, early_grants, .. }) = self.asks.remove(key) else { return };
        early_grants.into_iter().for_each(|grant| self.scheduler.release(grant.charge));
        if self.asks_of.get_mut(&application).is_some_and(|asks| asks.remove(key) && asks.is_empty()) {
            self.asks_of.remove(&application);
        }
        self.discard_all(&owner.uid, orphaning);
        // Its application may be going too, unseen as yet, and should not make it again at once.
        self.rest(key.of(Kind::Ask), Some(application.clone()));
        self.mark(application.of(Kind::Application));
    }

    /// The application of an ask, or of a master.
    pub(super) fn application_of(&self, owner: &Owner) -> Option<&Application> {
        let key = &owner.target.key;
        if owner.target.kind == Kind::Application {
            return self.applications.get(key).filter(|application| application.stored.meta.uid == owner.uid);
        }
        let ask = self.asks.get(key).filter(|ask| ask.stored.meta.uid == owner.uid)?;
        self.applications.get(&ask.application).filter(|application| ask.belongs_to(application))
    }

    pub(super) fn review_ask(&mut self, key: &Key) {
        let Some((owner, application_key)) =
            self.asks.get(key).map(|ask| (ask.owner(), ask.application.clone()))
        else {
            return;
        };
        let application = self.application_of(&owner);
        let regime = match application {
            Some(application) if application.has_outlived(&self.asks[key]) => Regime::BetweenAttempts,
            Some(application) => application.life.regime(),
            None => Regime::Undecided,
        };
        let (payer, outlives_master, attempt) = application
            .map(|application| {
                (Some(application.id), application.keeps_containers(), application.running_attempt())
            })
            .unwrap_or_default();
        if let Some(ask) = self.asks.get_mut(key).filter(|ask| ask.payer != payer) {
            (ask.payer, ask.seen_during) =
                (payer, attempt.filter(|_| ask.stored.meta.owner(Kind::Application).is_none()));
            self.introduce_all(&owner.uid);
        }
        let min_count = self.asks.get(key).and_then(|ask| self.min_count(ask));
        let Some(ask) = self.asks.get_mut(key) else { return };
        ask.life.set_regime(regime, outlives_master);
        ask.life.min_count = min_count;
        ask.life.review();
        let urgency = if ask.life.needs_recording() { Urgency::Record } else { Urgency::Report };
        let was_in_line = ask.source.demand.is_some();
        self.settle_early_grants(&owner);
        self.carry_out_effects(&owner);
        if let Some(wish) = self.wish_of(&owner) {
            self.pursue(&owner, wish);
        }
        self.update_whereabouts(key, was_in_line);
        self.review_resizes(&owner);
        self.adopt(&owner);
        self.plan_status(owner.target, urgency);
        self.mark(application_key.of(Kind::Application));
    }

    fn wish_of(&self, owner: &Owner) -> Option<Wish> {
        let ask = self.asks.get(&owner.target.key)?;
        let (terms, application) = (&ask.stored.spec.terms, self.application_of(owner));
        let missing = || {
            Reason::new(
                ReasonCode::ApplicationNotFound,
                format!("There is no application {}.", ask.application.name),
            )
        };
        let place =
            application.ok_or_else(missing).and_then(|application| match application.is_surplus(ask) {
                true => Err(Reason::too_many_asks()),
                false => application.place(terms.partition.as_deref()),
            });
        let (master_is_up, containers) =
            (application.is_some_and(|application| application.life.master_is_up()), &ask.life.containers);
        let restraint = match terms.max_running {
            _ if !master_is_up => Some(Reason::new(
                ReasonCode::AwaitingMaster,
                "Its application's master has yet to be placed.",
            )),
            Some(limit) if containers.active() >= limit => {
                Some(Reason::new(ReasonCode::MaxRunning, format!("maxRunning is {limit}.")))
            }
            _ => (containers.live() > containers.active()).then(Reason::awaiting_termination),
        };
        let (gang, together) =
            (self.gang_of(ask), if ask.early_grants.is_empty() { ask.life.shortfall() } else { 0 });
        let goes_with_master = gang == Some(Gang::OfApplication)
            && application.is_some_and(|application| application.life.lacks_master());
        let wanted = match ask.life.regime() {
            Regime::Attempt(_) if master_is_up => ask.life.wanted(),
            Regime::BetweenAttempts if goes_with_master => ask.life.wanted().min(together),
            _ => 0,
        };
        Some(Wish {
            is_pending: ask.life.progress(ask.life.record()).pending > 0,
            wanted,
            together,
            gang,
            place,
            restraint,
        })
    }

    pub(super) fn ask_terms(&self, key: &Key) -> Option<AskSpec> {
        let (ask, terms) = self.asks.get(key).map(|ask| (ask, &ask.stored.spec.terms))?;
        Some(AskSpec {
            locality: ask.locality.clone(),
            avoid: terms.avoid_nodes.iter().map(|node| node.as_str().into()).collect(),
            priority: terms.priority,
            gang: self.gang_of(ask).map(|gang| match gang {
                Gang::OfApplication => GangId::Application,
                Gang::OfAsk => GangId::Ask(ask.stored.meta.uid.clone()),
            }),
            arrival: ask.stored.meta.arrival(),
            ..AskSpec::default()
        })
    }

    /// Tells the scheduler where the ask's containers are, and where the next one last failed.
    fn update_whereabouts(&mut self, key: &Key, was_in_line: bool) {
        let Some((ask, demand)) =
            self.asks.get_mut(key).and_then(|ask| ask.source.demand.map(|demand| (ask, demand)))
        else {
            return;
        };
        self.scheduler.set_disfavoured(demand, ask.life.disfavoured());
        if (ask.life.take_moved() || !was_in_line) && !ask.locality.is_indifferent() {
            let placed = self.tally(&self.asks[key], self.asks[key].life.record().spent.clone(), true);
            self.scheduler.set_placed(demand, placed);
        }
    }

    /// Adds to `spent` the containers that hold a place, and perhaps those whose ending is yet to be recorded.
    pub(super) fn tally(&self, ask: &Ask, mut spent: Tally, with_ended: bool) -> Tally {
        for (_, seen) in
            ask.life.containers.unsettled().filter(|(_, seen)| with_ended || seen.ending.is_none())
        {
            self.scheduler.tally(&mut spent, &ask.locality, &seen.node);
        }
        spent
    }

    pub(super) fn grant_to_ask(&mut self, key: &Key, node: Name) -> Option<Slot> {
        let ask = self.asks.get_mut(key)?;
        let slot = ask.life.grant(node)?;
        self.scheduler.set_disfavoured(ask.source.demand?, ask.life.disfavoured());
        Some(slot)
    }

    /// Makes its application an owner of an ask that was applied by itself, so that the two go together.
    fn adopt(&mut self, owner: &Owner) {
        let (Some(meta), Some(application)) =
            (self.meta(Kind::Ask, &owner.target.key), self.application_of(owner))
        else {
            return;
        };
        if meta.owner(Kind::Application).is_none() {
            let owners = meta
                .owners
                .iter()
                .map(|owner| json!(owner))
                .chain([application.stored.meta.reference(Kind::Application, false)]);
            let mut metadata = json!({"resourceVersion": meta.revision.to_string(), "ownerReferences": owners.collect::<Vec<_>>()});
            if let Some(attempt) =
                self.asks[&meta.key].seen_during.filter(|_| !meta.labels.contains_key(keys::ATTEMPT))
            {
                metadata["labels"] = json!({keys::ATTEMPT: attempt.to_string()});
            }
            self.chore(owner.target.clone(), Verb::MergePatch(json!({"metadata": metadata})), None);
        }
    }
}
