//! The search for one whole grant, across nodes and limits.

use super::{Planner, Step};
use crate::scheduler::{AskId, ChargeId};

/// For one grant. One that failed with more victims than this is not tried again at all.
const MAX_RETRIES: usize = 16;

impl Step {
    fn victim(&self) -> Option<ChargeId> {
        match self {
            Self::Evicted(victim) => Some(victim.charge),
            Self::Placed { .. } => None,
        }
    }
}

impl Planner<'_> {
    /// On failure the books are as they were.
    pub(super) fn search(&mut self, ask: AskId) -> bool {
        self.retry(ask, &mut { MAX_RETRIES })
    }

    /// A cheap victim can use up what its queue has to spare without being enough. So a failure is tried
    /// again with each of its victims spared in turn.
    fn retry(&mut self, ask: AskId, retries: &mut usize) -> bool {
        let mark = self.journal.len();
        if self.place_whole(ask) {
            return true;
        }
        let taken: Vec<ChargeId> = self.journal[mark..].iter().filter_map(Step::victim).collect();
        self.undo_since(mark);
        taken.len() <= MAX_RETRIES
            && taken.into_iter().any(|charge| {
                let Some(left) = retries.checked_sub(1) else { return false };
                *retries = left;
                self.spared.push(charge);
                let is_placed = self.retry(ask, retries);
                self.spared.pop();
                self.prospects.clear();
                is_placed
            })
    }

    fn place_whole(&mut self, ask: AskId) -> bool {
        let members = self.scheduler.members(ask);
        members.iter().all(|(member, _)| self.lift_restraint(*member))
            && members.iter().all(|&(member, count)| (0..count).all(|_| self.make_room_for_one(member)))
    }
}
