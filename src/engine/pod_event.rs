//! What has happened to a pod, for the components above the one that saw it.

use std::sync::Arc;

use crate::lifecycle::{Ending, Sighting, Slot};
use crate::model::{Key, Owner, PodShape, Reason};
use crate::scheduler::{ApplicationId, Millis, Name, Resources};

/// The component that sees one posts it to the worklist, and `Engine::deliver` hands each to whoever it concerns.
#[derive(Debug)]
pub enum PodEvent {
    /// The watch has shown a container's pod.
    Seen { owner: Owner, slot: Slot, sighting: Sighting },
    /// The pod of a launch has shown for the first time, with this request.
    Launched { owner: Owner, request: Resources },
    /// One of the owner's pods has started to run.
    Started(Owner),
    /// A container's pod is gone, or will never be made.
    Vanished { owner: Owner, slot: Slot, ending: Ending },
    /// A grant that was still wanted has ended without its pod reaching the node.
    LaunchLost(Owner),
    /// A grant was undone before anything was recorded of it.
    Withdrawn { owner: Owner, slot: Slot },
    /// The API server or a kubelet would not have one of the owner's pods.
    Refused { owner: Owner, message: String },
    /// A kubelet evicted the container as soon as it started, on its `runs`th try.
    EvictedAtOnce { owner: Owner, runs: u32 },
    /// A pod that Bobbin made without a node has come or gone.
    SpareChanged { owner: Owner, slot: Slot },
    /// A pod has shown something of its node's health.
    Testified(Testimony),
    /// A pod that Bobbin made could not be bound.
    LaunchNotBound { owner: Owner, failure: BindFailure },
    /// A plain pod could not be bound.
    PlainPodNotBound { pod: Key, shape: Arc<PodShape>, failure: BindFailure },
}

/// Why a pod is not to be placed for a while, and the node that it could not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BindFailure {
    pub reason: Reason,
    pub until: Millis,
    pub node: Name,
}

/// What one pod shows of its node.
#[derive(Clone, Debug)]
pub struct Testimony {
    pub pod: Key,
    pub application: ApplicationId,
    pub node: Name,
    pub placed_at: Millis,
    pub uses_devices: bool,
    pub sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// It has begun to run, and will have `Worked` if it still does after [`PROVING_RUN`].
    Started,
    Worked,
    /// It has failed soon or without starting, in a way for which the node may be to blame.
    Failed,
}

/// A container that has run for this long has shown that its node works.
pub const PROVING_RUN: Millis = 60_000;
