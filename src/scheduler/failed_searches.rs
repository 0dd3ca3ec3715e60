//! The gangs for which no layout was found. A search is costly, so it is not made again until something has
//! changed that could help it.

use rustc_hash::FxHashMap;

use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::{AskId, NodeId};
use crate::scheduler::ledger::Ledger;

/// Why a search has found no layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLayout {
    /// There is none.
    NoRoom,
    /// The search used up its budget, so there may be one.
    GaveUp,
}

#[derive(Clone, Copy, Debug)]
struct FailedSearch {
    /// The edition of the gang that was searched for.
    edition: u64,
    result: NoLayout,
    /// Whether the search for room to hold has given up too.
    is_too_hard_to_hold: bool,
}

#[derive(Debug, Default)]
pub struct FailedSearches {
    by_leader: FxHashMap<AskId, FailedSearch>,
}

impl FailedSearches {
    /// What another search for the ask's gang would find, if that is known.
    pub fn of(&self, ask: AskId, backlog: &Backlog) -> Option<NoLayout> {
        Some(self.current(ask, backlog)?.result)
    }

    pub fn is_too_hard_to_hold(&self, ask: AskId, backlog: &Backlog) -> bool {
        self.current(ask, backlog).is_some_and(|failed| failed.is_too_hard_to_hold)
    }

    pub fn note(&mut self, ask: AskId, result: NoLayout, backlog: &Backlog) {
        let failed =
            backlog.edition(ask).map(|edition| FailedSearch { edition, result, is_too_hard_to_hold: false });
        self.by_leader.extend(failed.map(|failed| (backlog.leader(ask), failed)));
    }

    pub fn note_too_hard_to_hold(&mut self, ask: AskId, backlog: &Backlog) {
        if let Some(failed) = self.by_leader.get_mut(&backlog.leader(ask)) {
            failed.is_too_hard_to_hold = true;
        }
    }

    pub fn forget(&mut self, ask: AskId) {
        self.by_leader.remove(&ask);
    }

    /// Forgets the gangs that have a member which could use the node's free room, held or not.
    pub fn room_freed(&mut self, id: NodeId, ledger: &Ledger, backlog: &Backlog) {
        let Some(node) = ledger.nodes().get(id) else { return };
        let could_use = |ask: AskId| {
            let shape = &backlog.shapes()[backlog.home_shape(ask)];
            ledger.nodes().pool(shape.pool).contains(id) && shape.request.fits_in(&node.free)
        };
        self.by_leader
            .retain(|leader, _| !backlog.members(*leader).iter().any(|member| could_use(member.ask)));
    }

    pub fn clear(&mut self) {
        self.by_leader.clear();
    }

    fn current(&self, ask: AskId, backlog: &Backlog) -> Option<&FailedSearch> {
        self.by_leader.get(&backlog.leader(ask)).filter(|failed| backlog.edition(ask) == Some(failed.edition))
    }
}
