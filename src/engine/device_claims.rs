//! Adds a pod's device claims to its demand, and has the demand reviewed when they could come to something else.

use super::cluster::Cluster;
use super::context::Context;
use crate::model::{
    ClaimNames, ClaimingPod, Key, MatchBudget, MatchFollowUp, Matcher, PodShape, Reason, Target, claim_id,
};
use crate::scheduler::{AskSpec, Meter, Name, STEPS_PER_MILLI};

#[derive(Debug, Default)]
pub struct DeviceClaims {
    matcher: Matcher,
}

/// The pods of one demand.
pub struct Claimants<'a> {
    pub shape: &'a PodShape,
    /// The UID and the claims of the pod that stands for all. `None` for a template.
    pub first: Option<(&'a Name, &'a ClaimNames)>,
    /// Whether several pods that start at once share this claim.
    pub is_shared_in_gang: &'a dyn Fn(&Key) -> bool,
    /// The object whose review describes the demand.
    pub review: &'a Target,
}

impl DeviceClaims {
    /// Returns whether the pods may need claims, and so must exist before they can be bound.
    pub fn constrain(
        &mut self,
        spec: &mut AskSpec,
        pods: Claimants,
        cluster: &Cluster,
        cx: &mut Context,
    ) -> Result<bool, Reason> {
        let Claimants { shape, first, is_shared_in_gang, review } = pods;
        if !shape.may_need_claims() {
            return Ok(false);
        } else if !shape.device_claims.is_empty() && !cluster.has_device_api() {
            cx.worklist.mark_when_devices_change(review.clone(), Vec::new());
            return Err(Reason::unsupported("resourceClaims"));
        }
        let is_paid_for =
            |claim: &Key| is_shared_in_gang(claim) || cx.scheduler.is_allocated(&claim_id(claim));
        let existing = first.map(|(uid, names)| (uid, &names.from_templates));
        let (pod, devices) = (ClaimingPod { shape, existing, is_paid_for: &is_paid_for }, cluster.devices());
        let (meter, mut follow_up) = (Meter::default(), MatchFollowUp::default());
        let budget = MatchBudget { meter: &meter, end: cx.slice.max(STEPS_PER_MILLI), now: cx.now };
        let outcome = self.matcher.constrain(
            spec,
            &pod,
            (devices.catalogue(), devices.stock()),
            budget,
            &mut follow_up,
        );
        cx.spend(meter.read() as usize);
        if follow_up.is_unfinished {
            cx.worklist.review_at(cx.now + 1, review.clone());
        }
        cx.worklist.mark_when_devices_change(review.clone(), follow_up.objects);
        self.matcher.clean(cx.now);
        outcome
    }
}
