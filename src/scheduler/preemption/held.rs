//! Claims and holds. A plan is made with the holds lifted, so some of the room that it finds free would
//! never be granted in the usual order. A guarantee comes before another leaf's hold, but not its own.

use rustc_hash::FxHashSet;

use crate::scheduler::turns::CapKind;
use crate::scheduler::{AskId, Scheduler, ShapeId};

impl Scheduler {
    /// Those that another leaf's hold may be keeping out.
    pub(super) fn claimants_outheld(&mut self) -> FxHashSet<AskId> {
        let claimants: Vec<AskId> = self.claimants().collect();
        claimants.into_iter().filter(|ask| self.is_outheld(*ask)).collect()
    }

    fn is_outheld(&mut self, ask: AskId) -> bool {
        let leaf_of = |ask: AskId| self.applications[self.asks[ask].application].queue;
        let (partition, leaf) = (&self.partitions[self.home(ask)], leaf_of(ask));
        let is_capped = |shape: ShapeId, kind: CapKind| {
            let accounts = self.queues.upward(leaf).filter_map(|queue| partition.accounts.get(&queue));
            accounts.flat_map(|account| &account.turn.caps).any(|cap| cap.shape == shape && cap.kind == kind)
        };
        if is_capped(self.asks[ask].shapes[0], CapKind::Following) {
            let mut own = partition.accounts.get(&leaf).into_iter().flat_map(|account| &account.turn.heads);
            return !own.any(|(_, shape)| is_capped(*shape, CapKind::Holding));
        }
        partition.hold.as_ref().is_some_and(|hold| leaf_of(hold.ask) != leaf) && self.try_gang(ask).is_none()
    }

    /// A hold in a Fair leaf stays while others come to stand ahead of it.
    pub(super) fn may_hold_out_of_turn(&mut self, ask: AskId) -> bool {
        let leaf = self.queues.get(self.applications[self.asks[ask].application].queue);
        leaf.spec.as_ref().is_some_and(|spec| spec.is_fair)
            && self.may_come_to_hold(ask)
            && self.try_gang(ask).is_none()
    }

    /// Whether it holds now is not asked, since a plan can end a hold and the next must be the same.
    pub(super) fn may_come_to_hold(&mut self, ask: AskId) -> bool {
        let (partition, leaf) = (self.home(ask), self.applications[self.asks[ask].application].queue);
        self.restraint(ask).is_none()
            && self.partitions[partition].could_ever_let_in(&self.queues, leaf, &self.need(ask, partition))
            && self.could_ever_hold(self.asks[ask].shapes[0])
    }
}
