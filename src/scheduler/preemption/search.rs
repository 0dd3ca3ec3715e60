//! The search for one whole grant, across nodes and limits.

use super::{Planner, Step};
use crate::scheduler::{AskId, ChargeId};

/// For one grant. One that failed with more victims than this is not tried again at all.
const MAX_RETRIES: usize = 16;

impl Step {
    fn placed(&self) -> Option<ChargeId> {
        match self {
            Self::Placed { charge, .. } => Some(*charge),
            Self::Evicted(_) => None,
        }
    }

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
        if self.place_whole(ask) && !self.is_restrained_by_its_victims(ask, mark) {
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

    /// A user's limit can shrink with the leaf's usage. The grant would then be refused, the victims
    /// would return, and the next plan would take them again.
    fn is_restrained_by_its_victims(&mut self, ask: AskId, mark: usize) -> bool {
        let (steps, scheduler) = (&self.journal[mark..], &mut *self.scheduler);
        if steps.iter().all(|step| step.victim().is_none()) {
            return false;
        }
        let placed = || steps.iter().filter_map(Step::placed);
        placed().for_each(|charge| scheduler.unbook(charge));
        let is_restrained =
            scheduler.members(ask).iter().any(|(member, _)| scheduler.restraint(*member).is_some());
        placed().for_each(|charge| scheduler.book(charge));
        is_restrained
    }

    fn place_whole(&mut self, ask: AskId) -> bool {
        let members = self.scheduler.members(ask);
        members.iter().all(|(member, _)| self.lift_restraint(*member))
            && members.iter().all(|&(member, count)| (0..count).all(|_| self.make_room_for_one(member)))
    }
}
