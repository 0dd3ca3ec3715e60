//! Room that is kept for the workers which a master, such as Spark's driver, has yet to make.
//!
//! It is granted with the master and charged to its queue, but has no pod. Each worker that comes takes the place
//! of one charge, or takes its size out of a PodGroup's balance. Nothing is stored: a new leader asks for a floor's room
//! again, ahead of later applications, and does without a balance.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::demands::{DemandKey, Demands};
use super::groups::{Group, Groups};
use crate::model::{Key, Kind};
use crate::scheduler::{AskId, ChargeId, Grant, Name};

/// The role under which the balance of a group's `minResources` is kept. It is asked for under this and a number for each size of piece.
pub const BALANCE: &str = "/balance";

/// Each draw lifts the whole balance. A grant brings another review, for the next ones.
const DRAWS_PER_REVIEW: u32 = 2;

#[derive(Debug, Default)]
pub struct KeptRoom {
    /// By application and role. A role is listed from when room is asked for it.
    charges: FxHashMap<Key, BTreeMap<Name, Vec<ChargeId>>>,
}

/// What has become of the workers that waited beside their kept room.
#[derive(Default)]
pub struct Swaps {
    pub grants: Vec<Grant>,
    /// Whether a worker did not fit in its room, which is then of no use.
    pub has_failed: bool,
}

impl KeptRoom {
    pub fn has_any(&self, application: &Key, role: &Name) -> bool {
        self.charges
            .get(application)
            .and_then(|roles| roles.get(role))
            .is_some_and(|charges| !charges.is_empty())
    }

    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.charges.values().flat_map(|roles| roles.values()).flatten().copied()
    }

    /// Gives back room that preemption has chosen.
    pub fn give_up(&mut self, charge: ChargeId, cx: &mut Context) {
        let mut all = self
            .charges
            .iter_mut()
            .flat_map(|(key, roles)| roles.values_mut().map(move |charges| (key, charges)));
        let Some((application, charges)) = all.find(|(_, charges)| charges.contains(&charge)) else { return };
        charges.retain(|other| *other != charge);
        cx.scheduler.release(charge);
        cx.worklist.mark(application.of(Kind::Application));
    }

    /// The roles for which room has been asked.
    pub fn roles(&self, application: &Key) -> Vec<Name> {
        self.charges.get(application).into_iter().flat_map(|roles| roles.keys()).cloned().collect()
    }

    /// Lists the role, with a charge if one has been granted.
    pub fn add(&mut self, application: &Key, role: &Name, charge: Option<ChargeId>) {
        let role = if charge.is_some() && role.starts_with(BALANCE) { &BALANCE.into() } else { role };
        self.charges.entry(application.clone()).or_default().entry(role.clone()).or_default().extend(charge);
    }

    /// Gives back the room that the group's floors no longer need. With no groups, that is all of it.
    pub fn trim(&mut self, application: &Key, groups: Option<&Groups>, cx: &mut Context) {
        let Some(roles) = self.charges.get_mut(application) else { return };
        let keeps_balance = roles.contains_key(BALANCE)
            && groups.is_some_and(|groups| groups.awaits_followers(application, cx));
        let group = groups
            .and_then(|groups| groups.get(application))
            .filter(|group| !group.has_started && group.keeps_room());
        roles.retain(|role, charges| {
            let needed = group.and_then(|group| group.roles.floor(role)).map_or(0, |floor| floor.shortfall());
            let needed = if keeps_balance && &**role == BALANCE { u32::MAX } else { needed };
            charges
                .drain(charges.len().min(needed as usize)..)
                .for_each(|charge| cx.scheduler.release(charge));
            !charges.is_empty()
        });
        if roles.is_empty() {
            self.charges.remove(application);
        }
    }

    /// Grants the workers that wait the room that is kept for them.
    pub fn swap(&mut self, application: &Key, group: &Group, demands: &Demands, cx: &mut Context) -> Swaps {
        let mut swaps = Swaps::default();
        let Some(roles) = self.charges.get_mut(application) else { return swaps };
        let mut batches: Vec<_> = group.batches.iter().collect();
        batches.sort_by_key(|(_, pods)| pods.first());
        for (batch, _) in batches {
            let demand = demands.get(&DemandKey::Batch(application.clone(), batch.clone()));
            let Some((ask, wanted)) = demand.and_then(|demand| Some((demand.ask?, demand.wanted))) else {
                continue;
            };
            if let Some(balance) = roles.get_mut(BALANCE) {
                swaps.grants.extend(draw_on(balance, ask, wanted, cx));
                continue;
            }
            // A worker that names no task group would wait beside the room that is meant for it.
            if !batch.role.is_master
                && batch.role.gang.as_ref().is_some_and(|role| group.roles.floor(role).is_none())
            {
                swaps.has_failed |= roles.values().any(|charges| !charges.is_empty());
            }
            let Some(charges) = batch.role.gang.as_ref().and_then(|role| roles.get_mut(role)) else {
                continue;
            };
            for _ in 0..charges.len().min(wanted as usize) {
                let Some(grant) =
                    charges.last().and_then(|charge| cx.scheduler.grant_in_place_of(ask, *charge, cx.now))
                else {
                    swaps.has_failed = true;
                    return swaps;
                };
                charges.pop();
                swaps.grants.push(grant);
            }
        }
        swaps
    }
}

/// Grants pods out of a balance while it covers any part of them. A balance in which a pod does not fit is given up.
fn draw_on(balance: &mut Vec<ChargeId>, ask: AskId, wanted: u32, cx: &mut Context) -> Vec<Grant> {
    let wanted = wanted.min(DRAWS_PER_REVIEW);
    let grants: Vec<Grant> =
        (0..wanted).map_while(|_| cx.scheduler.grant_out_of(ask, balance, cx.now)).collect();
    if grants.len() < wanted as usize {
        balance.drain(..).for_each(|charge| cx.scheduler.release(charge));
    }
    grants
}
