//! One node: what it has free, and how much of that is held.

use super::index::IndexId;
use crate::scheduler::ids::{AskId, ChargeId, DEFAULT_PARTITION_ID, Name, NodeId, PartitionId};
use crate::scheduler::resources::{Resource, Resources};
use crate::scheduler::spec::{DEFAULT_PARTITION, DevicePick, NodeQuarantine, NodeSpec, TaintEffect};

#[derive(Debug)]
pub struct Node {
    pub name: Name,
    /// The order in which nodes were first seen, which breaks ties among them.
    pub ordinal: u32,
    /// The spec is `None` while pods name a node that does not exist.
    pub spec: Option<NodeSpec>,
    /// Whether the node exists and the configuration's node selector takes it.
    pub is_selected: bool,
    pub partition: PartitionId,
    pub partition_name: Name,
    pub rack: Name,
    pub quarantine: NodeQuarantine,
    /// What no pod uses, held or not. It is negative where the node is overcommitted.
    pub free: Resources,
    /// What is earmarked here for asks that wait. It can be more than is free as yet.
    pub held: Resources,
    /// How many containers `held` is for.
    pub held_containers: u32,
    /// What pods that belong to no queue use.
    pub foreign: Resources,
    /// What masters use.
    pub masters: Resources,
    pub charges: Vec<ChargeId>,
    pub(super) indexes: Vec<IndexId>,
}

/// Room on one node that is kept for one container.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldRoom {
    pub ask: AskId,
    pub node: NodeId,
    pub amount: Resources,
    /// The very devices, where preemption frees them. An amount alone would let a victim's replacement have them back.
    pub devices: Vec<DevicePick>,
}

impl Node {
    pub(super) fn unknown(name: Name, ordinal: u32) -> Self {
        Self {
            name,
            ordinal,
            spec: None,
            is_selected: false,
            partition: DEFAULT_PARTITION_ID,
            partition_name: DEFAULT_PARTITION.into(),
            rack: Name::default(),
            quarantine: NodeQuarantine::default(),
            free: Resources::default(),
            held: Resources::default(),
            held_containers: 0,
            foreign: Resources::default(),
            masters: Resources::default(),
            charges: Vec::new(),
            indexes: Vec::new(),
        }
    }

    /// What a grant may take: the free room that is not held. It is negative while a hold has yet to fill.
    pub fn available(&self) -> Resources {
        let mut available = self.free.clone();
        available -= &self.held;
        available
    }

    pub fn available_of(&self, resource: &Resource) -> i64 {
        self.free.get(resource).saturating_sub(self.held.get(resource))
    }

    /// Whether the request fits in what is [available](Self::available).
    #[inline]
    pub fn has_room_for(&self, request: &Resources) -> bool {
        match self.held_containers {
            0 => request.fits_in(&self.free),
            _ => request.fits_beside(&self.held, &self.free),
        }
    }

    pub fn selected_spec(&self) -> Option<&NodeSpec> {
        self.spec.as_ref().filter(|_| self.is_selected)
    }

    /// Whether the node is part of its partition's total.
    pub fn is_counted(&self) -> bool {
        self.selected_spec().is_some_and(|spec| spec.ready)
    }

    /// What the node would have if nothing of ours ran, if it counts at all.
    pub fn room_when_empty(&self) -> Option<Resources> {
        let spec = self.selected_spec().filter(|spec| spec.ready)?;
        Some(spec.allocatable.less(&self.foreign))
    }

    /// Whether the node takes nothing new, since it is cordoned, or quarantined for everyone.
    pub fn is_closed(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.cordoned) || self.quarantine.barred.is_everyone
    }

    /// What the node adds to its partition's total, if it counts at all. Shares are of what can be used, so a closed
    /// node adds only what our pods hold there.
    pub fn contribution(&self) -> Option<Resources> {
        let room = self.room_when_empty()?;
        Some(if self.is_closed() {
            room.less(&self.free.iter().filter(|(_, idle)| *idle > 0).collect())
        } else {
            self.spec.iter().fold(room, |room, spec| room.less(&spec.devices.counted_elsewhere))
        })
    }

    /// What waiting can be expected to free. Masters outlast their workers, and others' pods may never end.
    pub fn potential(&self) -> Resources {
        self.room_when_empty().unwrap_or_default().less(&self.masters)
    }

    pub(super) fn allocatable(&self) -> Resources {
        self.spec.as_ref().map(|spec| spec.allocatable.clone()).unwrap_or_default()
    }

    pub(super) fn has_soft_taint(&self) -> bool {
        let mut taints = self.spec.iter().flat_map(|spec| &spec.taints);
        taints.any(|taint| taint.effect == TaintEffect::PreferNoSchedule)
    }
}
