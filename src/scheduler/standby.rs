//! Standby. A gang that restarts, or whose launch has failed, cannot take a grant until its pods have stopped and that
//! is on record. Others would get its room meanwhile, so that stays charged to it until it is back in line.

use std::collections::BTreeMap;

use crate::scheduler::backlog::Backlog;
use crate::scheduler::charges::Charge;
use crate::scheduler::holds::Holds;
use crate::scheduler::ids::{ApplicationId, AskId, ChargeId, Millis, Name};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::spec::{RoleId, StandbyTerms, Timing};

/// A container that has ended since the last grant. Only then is it known whether its ask is on standby.
#[derive(Debug)]
pub struct FreedRoom {
    node: Name,
    application: ApplicationId,
    role: RoleId,
    started: Option<Millis>,
    timing: Timing,
}

#[derive(Debug)]
struct StandbyRoom {
    charges: Vec<ChargeId>,
    until: Millis,
}

#[derive(Debug, Default)]
pub struct Standby {
    freed: Vec<FreedRoom>,
    kept: BTreeMap<AskId, StandbyRoom>,
}

impl Standby {
    pub fn note_freed(&mut self, charge: &Charge, node: &Name) {
        if let Charge { payer: Some(payer), role: Some(role), started, timing, .. } = charge {
            let (node, application, role) = (node.clone(), payer.application, role.clone());
            self.freed.push(FreedRoom { node, application, role, started: *started, timing: *timing });
        }
    }

    pub fn take_freed(&mut self) -> Vec<FreedRoom> {
        std::mem::take(&mut self.freed)
    }

    /// The ask for which this room is to be kept, and the charge that keeps it. Preemption comes first.
    pub fn charge_for(
        &self,
        FreedRoom { node, application, role, started, timing }: FreedRoom,
        ledger: &Ledger,
        backlog: &Backlog,
        holds: &Holds,
    ) -> Option<(AskId, Charge)> {
        let lacks_room = |id: &AskId| {
            let (ask, kept) = (backlog.ask(*id), self.kept.get(id).map_or(0, |room| room.charges.len()));
            ask.wanted == 0 && kept < ask.standby.count as usize && ask.spec.role.as_ref() == Some(&role)
        };
        let ask = backlog.applications().get(application)?.asks.iter().copied().find(lacks_room)?;
        let (id, found) = ledger.nodes().id(&node).zip(ledger.nodes().named(&node))?;
        let is_open = !found.is_closed() && backlog.charged(ask).fits_in(&found.free);
        // With no role and no constraints, the charge binds the gang to no domain and repels nobody.
        let charge = Charge { started, timing, role: None, constraints: None, ..backlog.charge_for(ask, id) };
        (is_open && !holds.is_preempted_for(id)).then_some((ask, charge))
    }

    pub fn keep(&mut self, ask: AskId, charge: ChargeId, terms: StandbyTerms, now: Millis) {
        let first = StandbyRoom { charges: Vec::new(), until: now.saturating_add(terms.longest) };
        self.kept.entry(ask).or_insert(first).charges.push(charge);
    }

    /// Gives up the room of an ask that is back in line, is no longer about to be, or has taken too long.
    pub fn pop_ended(&mut self, backlog: &Backlog, now: Millis) -> Option<(AskId, Vec<ChargeId>)> {
        let has_ended = |(id, room): &(&AskId, &StandbyRoom)| {
            room.until <= now || backlog.ask(**id).wanted > 0 || backlog.ask(**id).standby.count == 0
        };
        let ask = *self.kept.iter().find(has_ended)?.0;
        Some((ask, self.forget(ask)))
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

    pub fn next_expiry(&self) -> Option<Millis> {
        self.kept.values().map(|room| room.until).min()
    }
}
