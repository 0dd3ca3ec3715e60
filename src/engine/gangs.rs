//! When a gang that spans several demands may stand in line, and when one that is half made is rolled back.
//! The scheduler grants each gang at once, whoever wants it: see `GangRole`.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::demands::Demands;
use super::workloads::{Ask, Workloads};
use crate::model::{Key, Kind, Owner};
use crate::scheduler::{ChargeId, GangId, Grant, Millis};

/// How long a gang that is half made, after a restart or a refusal, has to become whole.
const PATIENCE: Millis = 10_000;

#[derive(Debug, Default)]
pub struct Gangs {
    /// By application, when its gangs are rolled back if they are still half made.
    deadlines: FxHashMap<Key, Millis>,
    /// By ask, the grants that were made with the master's, and wait for the master to have its pod.
    early_grants: FxHashMap<Owner, Vec<Grant>>,
}

/// What must be done about an application's gangs.
#[derive(Debug, Default)]
pub struct GangOrders {
    /// The master and asks in the application's own gang.
    pub members: Vec<Owner>,
    /// Whether each of them can take its floor, so that they may stand in line.
    pub is_ready: bool,
    /// The sources to stop.
    pub rollbacks: Vec<Rollback>,
}

#[derive(Debug)]
pub struct Rollback {
    pub source: Owner,
    /// Whether any container of its gang had been placed.
    pub had_begun: bool,
}

impl Gangs {
    /// Gives the application's gangs a while to become whole, unless that is running already.
    pub fn set_deadline(&mut self, application: &Key, now: Millis) {
        self.deadlines.entry(application.clone()).or_insert(now + PATIENCE);
    }

    /// One of the source's pods was refused, which may leave its gang half made. Returns whether the gang is of
    /// the kind that its lifecycle rolls back at once.
    pub fn note_refusal(&mut self, source: &Owner, workloads: &Workloads, now: Millis) -> bool {
        if let Some(application) =
            workloads.application_key(source).filter(|key| workloads.applications().contains_key(key))
        {
            self.set_deadline(application, now);
        }
        workloads.ask_of(source).is_some_and(|Ask { stored, life, .. }| {
            let terms = &stored.spec.terms;
            terms.restarts_gang()
                && life.min_count.is_some_and(|count| count >= terms.count)
                && life.containers.active() > 1
        })
    }

    /// `asks_are_in_step` is whether every inline ask is as the application describes it.
    pub fn review(
        &mut self,
        key: &Key,
        asks_are_in_step: bool,
        demands: &Demands,
        workloads: &Workloads,
        cx: &mut Context,
    ) -> GangOrders {
        let Some(application) = workloads.applications().get(key) else { return GangOrders::default() };
        let mut orders = GangOrders { is_ready: asks_are_in_step, ..GangOrders::default() };
        let (mut half_made, mut is_short): (Vec<Vec<Owner>>, bool) = (Vec::new(), false);
        for source in workloads.asks_in(key).map(Ask::owner).chain([application.owner()]) {
            let demand = demands.of_source(&source);
            let gang = demand.and_then(|demand| demand.gang.as_ref());
            // An ask that has yet to be reviewed may be a member too, though its demand does not say so.
            orders.is_ready &= !source.is_ask()
                || (!cx.worklist.is_marked(&source.target)
                    && workloads.gang_of(&source).as_ref() == gang.map(|gang| &gang.id));
            match demand.zip(gang) {
                Some((demand, gang)) if gang.id == GangId::Application => {
                    orders.is_ready &= demand.wanted >= gang.floor;
                    is_short |= gang.floor > 0;
                    orders.members.push(source);
                }
                Some((_, gang)) if gang.floor > 0 => half_made.push(vec![source]),
                _ => {}
            }
        }
        half_made.extend(is_short.then(|| orders.members.clone()));
        match self.deadlines.get(key) {
            Some(&deadline) if deadline <= cx.now => {
                self.deadlines.remove(key);
                orders.rollbacks =
                    half_made.into_iter().flat_map(|gang| roll_back(gang, workloads)).collect();
            }
            Some(&deadline) if !half_made.is_empty() => {
                cx.worklist.review_at(deadline, key.of(Kind::Application))
            }
            _ => {}
        }
        orders
    }

    /// Keeps the grant of a worker whose master has no pod yet. Any other grant is returned.
    pub fn keep_if_early(
        &mut self,
        source: &Owner,
        grant: Grant,
        workloads: &Workloads,
        cx: &mut Context,
    ) -> Option<Grant> {
        if !source.is_ask() || workloads.application_of(source).is_none_or(|found| found.life.master_is_up())
        {
            return Some(grant);
        }
        cx.worklist.mark(source.target.clone());
        self.early_grants.entry(source.clone()).or_default().push(grant);
        None
    }

    pub fn has_early_grants(&self, ask: &Owner) -> bool {
        self.early_grants.contains_key(ask)
    }

    /// Returns the ask's early grants once its master is up, and gives their room back if the master is gone.
    pub fn settle_early_grants(
        &mut self,
        ask: &Owner,
        workloads: &Workloads,
        cx: &mut Context,
    ) -> Vec<Grant> {
        match workloads.application_of(ask).map(|application| &application.life) {
            Some(life) if life.master_is_up() => return self.early_grants.remove(ask).unwrap_or_default(),
            Some(life) if life.masters.active() > 0 => {}
            _ => self.forget(ask, cx),
        }
        Vec::new()
    }

    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.early_grants.values().flatten().map(|grant| grant.charge)
    }

    /// Drops what is kept for a source, and gives back the room of its early grants.
    pub fn forget(&mut self, source: &Owner, cx: &mut Context) {
        if !source.is_ask() {
            self.deadlines.remove(&source.target.key);
        }
        for grant in self.early_grants.remove(source).unwrap_or_default() {
            cx.scheduler.release(grant.charge);
        }
    }
}

fn roll_back(gang: Vec<Owner>, workloads: &Workloads) -> impl Iterator<Item = Rollback> {
    let had_begun = gang
        .iter()
        .filter_map(|source| workloads.containers(source))
        .any(|containers| containers.active() > 0);
    gang.into_iter().map(move |source| Rollback { source, had_begun })
}
