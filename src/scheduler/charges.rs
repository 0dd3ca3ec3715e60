//! Charges: one for each pod that has a node, or has been granted one.

use std::sync::Arc;

use slotmap::SlotMap;

use crate::scheduler::ids::{ChargeId, Millis, NodeId};
use crate::scheduler::quota::Payer;
use crate::scheduler::resources::Resources;
use crate::scheduler::spec::{PodConstraints, RoleId, Timing};

#[derive(Debug)]
pub struct Charge {
    pub node: NodeId,
    pub request: Resources,
    /// Another scheduler's pod has no payer.
    pub payer: Option<Payer>,
    pub constraints: Option<Arc<PodConstraints>>,
    pub role: Option<RoleId>,
    /// When the pod was given its node, once that is known.
    pub started: Option<Millis>,
    pub timing: Timing,
    /// False while the charge is lifted, and counts for nothing: during a trial, or while its node is edited.
    pub is_applied: bool,
}

impl Charge {
    pub fn new(
        node: NodeId,
        request: Resources,
        payer: Option<Payer>,
        constraints: Option<Arc<PodConstraints>>,
    ) -> Self {
        Self {
            node,
            request,
            payer,
            constraints,
            role: None,
            started: None,
            timing: Timing::default(),
            is_applied: false,
        }
    }

    /// What the pod means to its neighbours, unless the charge is lifted.
    pub fn applied_constraints(&self) -> Option<&PodConstraints> {
        self.constraints.as_deref().filter(|_| self.is_applied)
    }
}

pub type Charges = SlotMap<ChargeId, Charge>;
