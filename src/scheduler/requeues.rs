//! A *requeue*: a gang that restarts, or whose launch has failed, cannot take a grant until its pods have stopped and that
//! is on record. Others would get its room meanwhile, so that stays charged to it until it is back in line.

use std::collections::BTreeMap;

use crate::scheduler::backlog::Backlog;
use crate::scheduler::charges::Charge;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, Millis, Name};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::spec::{RoleId, Timing};

/// A container that has ended since the last grant. Only then is it known whether its ask is requeuing.
#[derive(Debug)]
pub struct FreedRoom {
    node: Name,
    application: ApplicationId,
    role: RoleId,
    started: Option<Millis>,
    timing: Timing,
}

#[derive(Debug)]
struct RequeueRoom {
    charges: Vec<ChargeId>,
    since: Millis,
}

impl RequeueRoom {
    /// A master may wait for its workers to stop, so the slowest of the application's asks counts.
    fn expiry(&self, ask: AskId, backlog: &Backlog) -> Millis {
        let longest =
            backlog.application_of(ask).asks.iter().map(|each| backlog.ask(*each).requeue.longest).max();
        self.since.saturating_add(longest.unwrap_or(0))
    }
}

#[derive(Debug, Default)]
pub struct Requeues {
    freed: Vec<FreedRoom>,
    kept: BTreeMap<AskId, RequeueRoom>,
}

impl Requeues {
    pub fn note_freed(&mut self, charge: &Charge, node: &Name) {
        if let Charge { payer: Some(payer), role: Some(role), started, timing, .. } = charge {
            let (node, application, role) = (node.clone(), payer.application, role.clone());
            self.freed.push(FreedRoom { node, application, role, started: *started, timing: *timing });
        }
    }

    pub fn take_freed(&mut self) -> Vec<FreedRoom> {
        std::mem::take(&mut self.freed)
    }

    /// The ask for which this room is to be kept, and the charge that keeps it. Preemption and bounds come first.
    pub fn charge_for(
        &self,
        FreedRoom { node, application, role, started, timing }: FreedRoom,
        ledger: &Ledger,
        backlog: &Backlog,
        holds: &Holds,
        now: Millis,
    ) -> Option<(AskId, Charge)> {
        let lacks_room = |id: &AskId| {
            let (ask, kept) = (backlog.ask(*id), self.kept.get(id).map_or(0, |room| room.charges.len()));
            ask.wanted == 0 && kept < ask.requeue.count as usize && ask.spec.role.as_ref() == Some(&role)
        };
        let ask = backlog.applications().get(application)?.asks.iter().copied().find(lacks_room)?;
        let (id, found) = ledger.nodes().id(&node).zip(ledger.nodes().named(&node))?;
        let is_open = !found.is_closed() && backlog.charged(ask).fits_in(&found.free);
        let ends_as_before =
            timing.bound(started.unwrap_or(0)).is_some_and(|end| backlog.ask(ask).timing.ends_by(end, now));
        let breaks_bound = !ends_as_before
            && found.held_containers > 0
            && holds.hold(found.partition).is_some_and(|hold| hold.would_be_late_for(ask, backlog, now));
        // With no role and no constraints, the charge binds the gang to no domain and repels nobody.
        let charge = Charge { started, timing, role: None, constraints: None, ..backlog.charge_for(ask, id) };
        (is_open && !breaks_bound && !holds.is_preempted_for(id)).then_some((ask, charge))
    }

    pub fn keep(&mut self, ask: AskId, charge: ChargeId, now: Millis) {
        let first = RequeueRoom { charges: Vec::new(), since: now };
        self.kept.entry(ask).or_insert(first).charges.push(charge);
    }

    /// An ask that is back in line, is no longer about to be or has taken too long, or whose room preemption counts on.
    pub fn first_ended(
        &self,
        ledger: &Ledger,
        backlog: &Backlog,
        holds: &Holds,
        now: Millis,
    ) -> Option<AskId> {
        let is_taken = |charge: &ChargeId| holds.is_preempted_for(ledger.charges()[*charge].node);
        let has_ended = |(id, room): &(&AskId, &RequeueRoom)| {
            let ask = backlog.ask(**id);
            ask.wanted > 0
                || ask.requeue.count == 0
                || room.expiry(**id, backlog) <= now
                || room.charges.iter().any(is_taken)
        };
        self.kept.iter().find(has_ended).map(|(ask, _)| *ask)
    }

    /// Returns the charges that were kept for the ask.
    pub fn forget(&mut self, ask: AskId) -> Vec<ChargeId> {
        self.kept.remove(&ask).map(|room| room.charges).unwrap_or_default()
    }

    /// The asks for which room is kept.
    pub fn asks(&self) -> impl Iterator<Item = AskId> {
        self.kept.keys().copied()
    }

    pub fn charges(&self) -> impl Iterator<Item = ChargeId> {
        self.kept.values().flat_map(|room| room.charges.iter().copied())
    }

    pub fn next_expiry(&self, backlog: &Backlog) -> Option<Millis> {
        self.kept.iter().map(|(ask, room)| room.expiry(*ask, backlog)).min()
    }
}
