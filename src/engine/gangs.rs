//! Gangs that span an application's master and asks, and gangs that are left half made.

use super::applications::Application;
use super::asks::Ask;
use super::source::{Gang, Owner, Source};
use super::{Alarm, Engine, Task};
use crate::model::{Key, Kind};
use crate::scheduler::{Grant, Millis};

/// How long a gang that is half made, after a restart or a refusal, has to become whole.
pub const GANG_PATIENCE: Millis = 10_000;

/// The pause after a rollback doubles from the one to the other, since each try starts and kills pods.
const FIRST_PAUSE: Millis = 5_000;
const LONGEST_PAUSE: Millis = 300_000;

impl Source {
    /// After an edit, the gang may be small enough.
    pub(super) fn end_pause(&mut self) {
        if std::mem::take(&mut self.rollbacks) > 0 {
            self.prolong_refusal(0);
        }
    }
}

impl Engine {
    pub(super) fn gang_of(&self, ask: &Ask) -> Option<Gang> {
        let is_inline = ask.stored.meta.annotations.passed_on.is_some();
        if is_inline
            && self.applications.get(&ask.application).is_some_and(|application| application.stored.spec.gang)
        {
            return Some(Gang::OfApplication);
        }
        ask.stored.spec.terms.min_count.map(|_| Gang::OfAsk)
    }

    /// In an application's gang, an ask that names no number takes part with all that it may run.
    pub(super) fn min_count(&self, ask: &Ask) -> Option<u32> {
        let terms = &ask.stored.spec.terms;
        self.gang_of(ask).map(|_| {
            terms.min_count.unwrap_or(terms.max_running.map_or(terms.count, |limit| limit.min(terms.count)))
        })
    }

    /// A worker that is granted with its master keeps its room, and gets its pod once the master has one.
    pub(super) fn keep_if_early(&mut self, owner: Option<&Owner>, grant: Grant) -> Option<Grant> {
        let is_early = |owner: &&Owner| {
            owner.target.kind == Kind::Ask
                && self.application_of(owner).is_some_and(|application| !application.life.master_is_up())
        };
        let Some(owner) = owner.filter(is_early) else { return Some(grant) };
        self.mark(owner.target.clone());
        let Some(ask) = self.asks.get_mut(&owner.target.key) else { return Some(grant) };
        ask.early_grants.push(grant);
        None
    }

    pub(super) fn settle_early_grants(&mut self, owner: &Owner) {
        let life = self.application_of(owner).map(|application| &application.life);
        let (master_is_up, has_master) =
            life.map_or((false, false), |life| (life.master_is_up(), life.masters.active() > 0));
        let Some(ask) = self.asks.get_mut(&owner.target.key).filter(|_| master_is_up || !has_master) else {
            return;
        };
        for grant in std::mem::take(&mut ask.early_grants) {
            if master_is_up { self.accept(grant) } else { self.scheduler.release(grant.charge) }
        }
    }

    pub(super) fn give_gangs_a_deadline(&mut self, owner: &Owner) {
        if let Some(application) = self.application_key(owner).and_then(|key| self.applications.get_mut(&key))
        {
            application.whole_by.get_or_insert(self.now + GANG_PATIENCE);
        }
        // This kind is rolled back at once, without waiting for the deadline.
        let is_broken = |ask: &Ask| {
            let terms = &ask.stored.spec.terms;
            terms.restarts_gang()
                && ask.life.min_count.is_some_and(|count| count >= terms.count)
                && ask.life.containers.active() > 1
        };
        if owner.target.kind == Kind::Ask && self.asks.get(&owner.target.key).is_some_and(is_broken) {
            self.pause(owner);
        }
    }

    fn pause(&mut self, owner: &Owner) {
        let now = self.now;
        let Some((source, _)) = self.source(owner) else { return };
        if source.prolong_refusal(now + (FIRST_PAUSE << source.rollbacks.min(8)).min(LONGEST_PAUSE)) {
            source.rollbacks = source.rollbacks.saturating_add(1);
            self.tasks.cancel(&Task::Probe(owner.clone()));
            self.mark(owner.target.clone());
        }
    }

    fn forget_rollbacks_of_whole_gangs(&mut self, key: &Key) {
        let is_whole = |ask: &&Ask| {
            ask.source.rollbacks > 0
                && ask.life.min_count.is_none_or(|count| ask.life.containers.running() >= count)
        };
        let master = self.applications.get(key).filter(|application| application.life.masters.running() > 0);
        let whole: Vec<Owner> = self
            .asks_in(key)
            .filter(is_whole)
            .map(Ask::owner)
            .chain(master.filter(|master| master.source.rollbacks > 0).map(Application::owner))
            .collect();
        for owner in whole {
            self.source(&owner).into_iter().for_each(|(source, _)| source.rollbacks = 0);
        }
    }

    /// An application's gang stands in line only when every member can.
    pub(super) fn marshal_gangs(&mut self, key: &Key, is_in_step: bool) {
        self.forget_rollbacks_of_whole_gangs(key);
        let Some(application) = self.applications.get(key) else { return };
        let sources = self
            .asks_in(key)
            .map(|ask| (ask.owner(), &ask.source))
            .chain([(application.owner(), &application.source)]);
        let (mut members, mut is_ready, mut is_short) = (Vec::new(), is_in_step, false);
        let mut half_made: Vec<Owner> = Vec::new();
        for (owner, source) in sources.filter(|(_, source)| source.gang.is_some()) {
            if source.gang == Some(Gang::OfApplication) {
                (is_ready, is_short) =
                    (is_ready && source.wanted >= source.together, is_short || source.together > 0);
                members.push(owner);
            } else if source.together > 0 {
                half_made.push(owner);
            }
        }
        // An ask that has yet to be reviewed is a member too, though its source does not say so.
        is_ready &= self.asks_in(key).all(|ask| {
            !self.to_review.contains(&ask.stored.meta.key.of(Kind::Ask))
                && self.gang_of(ask) == ask.source.gang
        });
        let whole_by = application.whole_by.filter(|_| is_short || !half_made.is_empty());
        members.iter().for_each(|member| self.stand_in_line(member, is_ready));
        match whole_by {
            Some(deadline) if deadline > self.now => {
                return self.alarms.enter(deadline, Alarm::Review(key.of(Kind::Application)));
            }
            Some(_) => half_made
                .chunks(1)
                .chain(is_short.then_some(&members[..]))
                .for_each(|gang| self.roll_back(gang)),
            None => {}
        }
        let now = self.now;
        self.applications
            .entry(key.clone())
            .and_modify(|application| application.whole_by = application.whole_by.filter(|at| *at > now));
    }

    fn roll_back(&mut self, gang: &[Owner]) {
        let has_begun = gang
            .iter()
            .any(|owner| self.source(owner).is_some_and(|(_, containers)| containers.active() > 0));
        for owner in gang {
            self.tell(owner, |containers| containers.stop_all("Stopped: its gang could not be made whole."));
            if has_begun {
                self.pause(owner);
            }
        }
    }
}
