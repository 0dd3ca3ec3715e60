//! What has happened since the scheduler last caught up.

use std::collections::BTreeSet;

use crate::scheduler::ids::{AskId, Millis, NodeId, PartitionId};

/// An event whose consequences are too costly to work out each time it happens. Changes are dealt with
/// in the order of these variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// A queue, a reservation or the configuration was edited.
    QueuesEdited,
    /// The partition is new, or its total has changed.
    CapacityChanged(PartitionId),
    /// The gang of which this is the first ask needs more or less than it did.
    GangEdited(AskId),
    /// Room was earmarked, or ceased to be.
    EarmarksChanged,
    /// Devices ceased to be earmarked.
    DevicesFreed,
    /// A node was added, edited or removed.
    NodesEdited,
    /// A master has ended, or another pod that no hold had counted on.
    MasterEnded,
    PodEnded(PartitionId),
    /// Some room or limit has grown, wherever that may be.
    Loosened,
    /// The node has more room than it had.
    RoomFreed(NodeId),
    /// A pod that may fix the ask's domain has come or gone.
    SitesChanged(AskId),
    /// A pod that matters to the ask's rules has come or gone.
    NeighbourChanged(AskId),
}

#[derive(Debug, Default)]
pub struct Changes {
    /// A set, so that a burst of like events is dealt with once.
    pending: BTreeSet<Change>,
    version: u64,
    /// When the scheduler last caught up.
    now: Millis,
}

impl Changes {
    pub fn push(&mut self, change: Change) {
        self.pending.insert(change);
    }

    pub fn pop(&mut self) -> Option<Change> {
        self.pending.pop_first()
    }

    /// The version only ever rises, and a trial leaves it alone, so answers can be cached under it.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn set_now(&mut self, now: Millis) {
        self.now = now;
    }

    pub fn bump_version(&mut self) {
        self.version += 1;
    }
}
