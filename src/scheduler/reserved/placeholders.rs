//! Until a reservation's applications ask, *placeholders* ask for them. Those are granted like any container
//! but have no pod. They make way once a real container fits in their room, or a preemption is planned for it.

use super::{ActiveReservation, ActiveReservations};
use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{AskId, ChargeId, Name};
use crate::scheduler::ledger::Ledger;
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::is_hidden;
use crate::scheduler::view::View;

/// One reservation's placeholders of one size.
#[derive(Debug)]
pub struct Placeholders {
    pub ask: AskId,
    /// The placeholders that have been granted.
    pub charges: Vec<ChargeId>,
}

/// What must be done so that there are the right number of placeholders of one size.
#[derive(Debug)]
pub struct PlaceholderUpdate {
    pub ask: AskId,
    pub release: Vec<ChargeId>,
    pub wanted: u32,
}

/// Real asks that may fit in the room of their reservation's placeholders.
#[derive(Debug)]
pub struct PlaceholderSwap {
    pub waiting: Vec<AskId>,
    pub placeholders: Vec<ChargeId>,
}

impl ActiveReservations {
    /// The size of each kind of placeholder, and how many of it have found no room.
    pub fn unplaced(&self, path: &str, backlog: &Backlog) -> Vec<(Resources, u32)> {
        let Some(reservation) = self.by_path.get(path) else { return Vec::new() };
        let kinds = reservation.room.placeholders.iter().zip(&reservation.placeholders);
        kinds.map(|((size, _), each)| (size.clone(), backlog.ask(each.ask).wanted)).collect()
    }

    pub fn is_placeholder(&self, charge: ChargeId, ledger: &Ledger) -> bool {
        ledger.charges()[charge].payer.as_ref().is_some_and(|payer| {
            is_hidden(&ledger.tree().get(payer.queue).path)
                && self.by_path.values().any(|reservation| reservation.application == payer.application)
        })
    }

    /// The paths of the reservations whose placeholders hold any room.
    pub fn with_granted_placeholders(&self) -> Vec<Name> {
        self.paths(|reservation| reservation.placeholders.iter().any(|each| !each.charges.is_empty()))
    }

    /// The paths of the reservations in which a real ask waits.
    pub fn with_waiting_asks(&self, view: View) -> Vec<Name> {
        self.paths(|reservation| reservation.waiting(view).next().is_some())
    }

    pub fn add_placeholders(&mut self, ask: AskId, charges: impl Iterator<Item = ChargeId>) {
        let mut all = self.by_path.values_mut().flat_map(|reservation| &mut reservation.placeholders);
        if let Some(placeholders) = all.find(|each| each.ask == ask) {
            placeholders.charges.extend(charges);
        }
    }

    /// Has the placeholders want what is left of the room to be cleared, and give up what they hold beyond it.
    pub fn settle(&mut self, view: View) -> Vec<PlaceholderUpdate> {
        let mut updates = Vec::new();
        for reservation in self.by_path.values_mut().filter(|each| !each.placeholders.is_empty()) {
            let is_waited_on = reservation.waiting(view).next().is_some();
            reservation.has_made_way &= is_waited_on;
            let mut left = reservation.left_to_clear(view.ledger);
            for ((size, most), each) in
                reservation.room.placeholders.iter().zip(&mut reservation.placeholders)
            {
                let fitting = size.iter().map(|(resource, need)| left.get(&resource) / need);
                let count = fitting.fold((*most).into(), i64::min) as u32;
                left -= &size.times(count);
                updates.push(each.cut_to(count, view));
            }
        }
        updates
    }

    /// The swap to try for one reservation, unless the same one has just failed.
    pub fn next_swap(&mut self, path: &str, view: View) -> Option<PlaceholderSwap> {
        let reservation = self.by_path.get_mut(path)?;
        let waiting =
            Some(reservation.waiting(view).collect::<Vec<AskId>>()).filter(|asks| !asks.is_empty())?;
        let placeholders: Vec<ChargeId> =
            reservation.placeholders.iter().flat_map(|each| &each.charges).copied().collect();
        let before = std::mem::replace(&mut reservation.last_tried, (placeholders.len(), waiting.clone()));
        (before != reservation.last_tried).then_some(PlaceholderSwap { waiting, placeholders })
    }

    /// Has the reservation's placeholders give up their room at the next [`Self::settle`], for as long as a real
    /// ask waits. Returns whether that is a change.
    pub fn make_way(&mut self, path: &str) -> bool {
        let Some(reservation) = self.by_path.get_mut(path) else { return false };
        if reservation.has_made_way || reservation.placeholders.is_empty() {
            return false;
        }
        reservation.has_made_way = true;
        reservation.last_tried = (0, Vec::new());
        true
    }

    fn paths(&self, test: impl Fn(&ActiveReservation) -> bool) -> Vec<Name> {
        self.by_path
            .iter()
            .filter(|(_, reservation)| test(reservation))
            .map(|(path, _)| path.clone())
            .collect()
    }
}

impl ActiveReservation {
    /// What the placeholders should hold: the room to be cleared, less what real containers have of it.
    fn left_to_clear(&self, ledger: &Ledger) -> Resources {
        if self.has_made_way {
            return Resources::default();
        }
        let real = ledger.quota()[self.partition].used_by(self.queue).less(ledger.used_by(self.application));
        self.room.cleared.less(&real)
    }
}

impl Placeholders {
    /// Keeps at most `count`, and none on a node that has left the pool.
    fn cut_to(&mut self, count: u32, View { ledger, backlog, .. }: View) -> PlaceholderUpdate {
        let pool = ledger.nodes().pool(backlog.shapes()[backlog.home_shape(self.ask)].pool);
        let is_stranded = |charge: &mut ChargeId| !pool.contains(ledger.charges()[*charge].node);
        let mut release: Vec<ChargeId> = self.charges.extract_if(.., is_stranded).collect();
        release.extend(self.charges.drain(self.charges.len().min(count as usize)..));
        PlaceholderUpdate { ask: self.ask, release, wanted: count - self.charges.len() as u32 }
    }
}
