//! Makes the pod of a container that has been granted.
//!
//! A create comes back done, refused or unknown. An unknown one stays charged and is read before it
//! is sent again, since a repeat counts against the namespace's quota even when it makes nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Map;

use super::{Launcher, UnboundPod};
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::outbox::{LaunchRequest, Purpose, Task};
use crate::engine::pod_event::{BindFailure, PodEvent};
use crate::engine::pods::Handover;
use crate::engine::worklist::Pass;
use crate::lifecycle::{Cause, Ending, Slot};
use crate::model::{GrantedPod, Key, Kind, Meta, Owner, Reply, Revision, Verb};
use crate::scheduler::{ChargeId, Grant, Name};
use crate::timers::back_off;

/// After this many creates that came to nothing, the room is given back. They outlast a restart of the API server.
const MAX_SENDS: u32 = 12;

/// Each pod that waits for its gang looks at all the others, so the pods of a larger one are bound as they become ready.
const MAX_BOUND_TOGETHER: usize = 512;

#[derive(Debug)]
pub struct Launch {
    owner: Owner,
    slot: Slot,
    node: Name,
    charge: ChargeId,
    granted: GrantedPod,
    stage: LaunchStage,
    /// How many creates have been sent.
    sends: u32,
    /// The error of a create that may have taken effect, or may yet.
    doubt: Option<String>,
    is_unwanted: bool,
    /// The UID and revision of the pod that a reply has shown.
    made: Option<(Name, Revision)>,
    /// The pods, its own among them, of which none is bound until all are ready.
    gang: Option<Arc<[Key]>>,
}

impl Launch {
    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    pub fn charge(&self) -> ChargeId {
        self.charge
    }

    pub fn awaits_reply(&self) -> bool {
        matches!(self.stage, LaunchStage::InFlight | LaunchStage::ToVerify)
    }

    /// Whether a reply has shown a later pod under this pod's name.
    pub fn supersedes(&self, pod: &Meta) -> bool {
        self.made.as_ref().is_some_and(|(uid, revision)| *uid != pod.uid && pod.revision < *revision)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LaunchStage {
    /// The lifecycle has yet to ask for the pod. A master's grant is recorded first.
    Held,
    ToSend,
    ToVerify,
    InFlight,
    /// The pod was made at this revision, and the watch has yet to show it.
    Created(Revision),
    /// Waiting for an unbound pod that was made at this revision to show, or for one that will not do to go.
    AwaitingPod(Revision),
    Binding,
}

/// The reply to a create or a read, decoded once.
pub struct LaunchReply {
    /// A create that was done is as good as a read.
    request: LaunchRequest,
    reply: Reply,
    found: Option<FoundPod>,
}

impl LaunchReply {
    pub fn new(request: LaunchRequest, reply: Reply) -> Self {
        match &reply {
            Reply::Done(json) => {
                Self { request: LaunchRequest::Verify, found: serde_json::from_str(json).ok(), reply }
            }
            _ => Self { request, reply, found: None },
        }
    }

    /// Whether the reply settles which pod, if any, the launch has made.
    pub fn is_conclusive(&self) -> bool {
        match self.request {
            LaunchRequest::Create => matches!(self.reply, Reply::Refused { .. }),
            LaunchRequest::Verify => self.found.is_some() || self.reply.is_refusal(Reply::NOT_FOUND),
        }
    }
}

/// As much of a pod as says whose it is and whether it is bound.
#[derive(Deserialize)]
struct FoundPod {
    metadata: Identity,
    spec: FoundSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    uid: Name,
    #[serde(default)]
    resource_version: String,
    #[serde(default)]
    owner_references: Vec<Identity>,
}

impl Identity {
    fn revision(&self) -> Revision {
        self.resource_version.parse().unwrap_or(0)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FoundSpec {
    node_name: Option<IgnoredAny>,
}

impl Launcher {
    /// Takes over a grant's charge. Nothing is sent until [`Self::launch`].
    pub fn add_launch(
        &mut self,
        owner: Owner,
        slot: Slot,
        grant: Grant,
        granted: GrantedPod,
        cx: &mut Context,
    ) {
        cx.worklist.mark(owner.target.clone());
        let pod = owner.pod(slot);
        let launch = Launch {
            owner,
            slot,
            node: grant.node,
            charge: grant.charge,
            granted,
            stage: LaunchStage::Held,
            sends: 0,
            doubt: None,
            is_unwanted: false,
            made: None,
            gang: None,
        };
        if let Some(Launch { owner, slot, charge, .. }) = self.launches.insert(pod, launch) {
            cx.scheduler.release(charge);
            cx.worklist.post(PodEvent::Vanished { owner, slot, ending: name_taken() });
        }
    }

    /// Has none of these launches' pods bound until all have their volumes and devices.
    pub fn launch_together(&mut self, pods: Vec<Key>) {
        if (2..=MAX_BOUND_TOGETHER).contains(&pods.len()) {
            let gang: Arc<[Key]> = pods.into();
            for pod in gang.iter() {
                if let Some(launch) = self.launches.get_mut(pod) {
                    launch.gang = Some(gang.clone());
                }
            }
        }
    }

    /// Binds the container's spare if it has one, and otherwise makes its pod.
    pub fn launch(&mut self, pod: Key, cache: &Cache, cx: &mut Context) {
        self.launch_from(pod, 0, cache, cx);
    }

    /// `revision` is that at which a reply has shown the pod unbound, or 0.
    fn launch_from(&mut self, pod: Key, revision: Revision, cache: &Cache, cx: &mut Context) {
        let Some(launch) = self.launches.get(&pod) else { return };
        let is_own =
            |unbound: &&UnboundPod| unbound.spare.as_ref().is_some_and(|spare| spare.owner == launch.owner);
        let Some(unbound) = self.unbound.get(&pod).filter(is_own) else {
            return if cache.cluster.is_behind(Kind::Pod, revision) {
                self.advance(pod, LaunchStage::AwaitingPod(revision), cx)
            } else if launch.sends > 0 && cache.workloads.runs_at_most_once(&launch.owner) {
                // Another leader may have deleted the pod, as proof that this try will never run.
                self.abort(&pod, never_bound(), cx)
            } else {
                self.advance(pod, LaunchStage::ToSend, cx)
            };
        };
        let is_outdated = || {
            let builder = cache.workloads.pod_builder(&launch.owner, cache.cluster.settings());
            !unbound
                .spare
                .as_ref()
                .zip(builder)
                .is_some_and(|(spare, builder)| spare.is_made_from(&builder.made_from()))
        };
        // A pod that was shown to autoscalers is kept to its own partition, and the grant may be in one that lends.
        let is_barred = || {
            unbound
                .shape
                .filter
                .affinity
                .as_ref()
                .is_some_and(|terms| !cx.scheduler.node_meets(&launch.node, terms))
        };
        if launch.is_unwanted || unbound.shape.is_gated {
            self.abort(&pod, never_bound(), cx);
        } else if unbound.is_leaving() || (launch.sends == 0 && (is_outdated() || is_barred())) {
            self.delete_unbound(&pod, cx);
            self.advance(pod, LaunchStage::AwaitingPod(0), cx);
        } else {
            let (node, gang) = (launch.node.clone(), launch.gang.clone());
            self.advance(pod.clone(), LaunchStage::Binding, cx);
            self.add_binding(&pod, node, None, Map::new(), &cache.cluster, cx);
            if let Some(binding) = self.binding_mut(&pod) {
                binding.gang = gang;
            }
            self.prepare(&pod, cache, cx);
        }
    }

    /// An unbound pod of this name has come or gone.
    pub(super) fn resume_launch(&mut self, pod: &Key, cache: &Cache, cx: &mut Context) {
        match self.launches.get(pod).map(|launch| launch.stage) {
            Some(LaunchStage::AwaitingPod(revision)) => self.launch_from(pod.clone(), revision, cache, cx),
            Some(LaunchStage::ToSend) if self.unbound.contains_key(pod) => {
                self.launch(pod.clone(), cache, cx)
            }
            _ => {}
        }
    }

    /// Ends the owner's launch, whose pod has shown on its node.
    pub(super) fn finish_launch(&mut self, pod: &Key, owner: &Owner) -> Option<Handover> {
        self.launches.get(pod).filter(|launch| launch.owner == *owner)?;
        let Launch { charge, is_unwanted, .. } = self.launches.remove(pod)?;
        Some(Handover { charge, is_launch: true, is_unwanted })
    }

    pub(super) fn fail_launch(&mut self, pod: &Key, failure: BindFailure, cx: &mut Context) {
        let Some(owner) = self.launch_owner(pod).cloned() else { return };
        self.abort(pod, Ending::new(Cause::TurnedAway, &failure.reason.message), cx);
        cx.worklist.post(PodEvent::LaunchNotBound { owner, failure });
    }

    pub fn send_launch(&mut self, pod: &Key, cx: &mut Context) {
        let Some(launch) = self.launches.get_mut(pod) else { return };
        let (verb, request) = match launch.stage {
            LaunchStage::ToSend => {
                cx.spend(launch.granted.builder.template.steps());
                (
                    Verb::Create(launch.granted.manifest(&pod.name, launch.slot, &launch.node)),
                    LaunchRequest::Create,
                )
            }
            LaunchStage::ToVerify => (Verb::Get, LaunchRequest::Verify),
            _ => return,
        };
        launch.sends += u32::from(request == LaunchRequest::Create);
        launch.stage = LaunchStage::InFlight;
        cx.outbox.send(pod.of(Kind::Pod), verb, Purpose::Launch(request));
    }

    /// The first half of a reply: remembers which pod it shows, so that what was held back can be judged.
    pub fn note_made(&mut self, pod: &Key, reply: &LaunchReply) {
        if let Some(launch) = self.in_flight(pod).filter(|_| reply.request == LaunchRequest::Verify) {
            launch.made =
                reply.found.as_ref().map(|found| (found.metadata.uid.clone(), found.metadata.revision()));
        }
    }

    /// The second half of a reply: takes the launch's next step.
    pub fn launch_replied(&mut self, pod: Key, reply: LaunchReply, cache: &Cache, cx: &mut Context) {
        match reply.request {
            LaunchRequest::Create => self.create_failed(pod, reply.reply, cx),
            LaunchRequest::Verify => self.verified(pod, reply, cache, cx),
        }
    }

    fn create_failed(&mut self, pod: Key, reply: Reply, cx: &mut Context) {
        let Some(launch) = self.in_flight(&pod) else { return };
        match reply {
            Reply::Unknown(error) => {
                launch.doubt = Some(error);
                self.advance(pod, LaunchStage::ToVerify, cx);
            }
            _ if reply.is_put_off() => self.advance(pod, LaunchStage::ToSend, cx),
            // With its quota full, a pod that exists is refused as if it did not.
            _ if launch.doubt.take().is_some() || reply.is_refusal(Reply::CONFLICT) => {
                self.advance(pod, LaunchStage::ToVerify, cx)
            }
            _ => self.give_back(&pod, reply.error().unwrap_or_default(), cx),
        }
    }

    fn verified(
        &mut self,
        pod: Key,
        LaunchReply { reply, found, .. }: LaunchReply,
        cache: &Cache,
        cx: &mut Context,
    ) {
        let Some(launch) = self.in_flight(&pod) else { return };
        match found {
            Some(FoundPod { metadata, .. })
                if metadata.owner_references.iter().all(|owner| owner.uid != launch.owner.uid) =>
            {
                self.abort(&pod, name_taken(), cx)
            }
            Some(FoundPod { metadata, spec }) if spec.node_name.is_none() => {
                self.launch_from(pod, metadata.revision(), cache, cx)
            }
            Some(FoundPod { metadata, .. }) => {
                self.advance(pod.clone(), LaunchStage::Created(metadata.revision()), cx);
                self.abort_if_lost(&pod, cache, cx);
            }
            None if !reply.is_refusal(Reply::NOT_FOUND) => self.advance(pod, LaunchStage::ToVerify, cx),
            // The pod may have run and been deleted, unseen as yet, so another could be a second master.
            None if launch.doubt.is_some() && cache.workloads.runs_at_most_once(&launch.owner) => {
                let ending =
                    Ending::new(Cause::Lost, "The API server did not say whether it made the master's pod.");
                self.abort(&pod, ending, cx);
            }
            None if launch.sends >= MAX_SENDS => {
                let error = launch
                    .doubt
                    .take()
                    .unwrap_or_else(|| "The API server keeps reporting a conflict.".into());
                self.give_back(&pod, &error, cx);
            }
            None => self.advance(pod, LaunchStage::ToSend, cx),
        }
    }

    /// Stops a launch or, if it has gone too far, sees to it that the pod is deleted on sight.
    pub fn cancel_launch(&mut self, pod: &Key, cx: &mut Context) {
        let Some(launch) = self.launches.get_mut(pod) else { return };
        launch.is_unwanted = true;
        if matches!(launch.stage, LaunchStage::Held | LaunchStage::ToSend | LaunchStage::AwaitingPod(_))
            || self.binding_mut(pod).is_some_and(|binding| !binding.may_have_landed())
        {
            self.abort(pod, Ending::new(Cause::TurnedAway, "Its pod was never made."), cx);
        }
    }

    /// Undoes a grant that has yet to be recorded.
    pub fn withdraw_if_held(&mut self, pod: &Key, cx: &mut Context) {
        if self.launches.get(pod).is_some_and(|launch| launch.stage == LaunchStage::Held)
            && let Some(Launch { owner, slot, charge, .. }) = self.launches.remove(pod)
        {
            cx.scheduler.release(charge);
            cx.worklist.post(PodEvent::Withdrawn { owner, slot });
        }
    }

    /// The pods have been listed again, so some that launches wait for may have come and gone unseen.
    pub fn find_lost_launches(&mut self, cache: &Cache, cx: &mut Context) {
        for pod in self.launches.keys().cloned().collect::<BTreeSet<Key>>() {
            self.abort_if_lost(&pod, cache, cx);
            self.resume_launch(&pod, cache, cx);
        }
    }

    /// A pod is lost if the watch has passed its creation without showing it.
    fn abort_if_lost(&mut self, pod: &Key, cache: &Cache, cx: &mut Context) {
        if let Some(Launch { stage: LaunchStage::Created(revision), .. }) = self.launches.get(pod)
            && cache.cluster.has_seen(Kind::Pod, *revision)
        {
            self.abort(pod, Ending::deleted(), cx);
        }
    }

    fn in_flight(&mut self, pod: &Key) -> Option<&mut Launch> {
        self.launches.get_mut(pod).filter(|launch| launch.stage == LaunchStage::InFlight)
    }

    fn advance(&mut self, pod: Key, stage: LaunchStage, cx: &mut Context) {
        let Some(launch) = self.launches.get_mut(&pod) else { return };
        launch.stage = stage;
        match stage {
            LaunchStage::ToSend if launch.is_unwanted => self.cancel_launch(&pod, cx),
            LaunchStage::ToSend if launch.sends == 0 => cx.schedule(Task::Launch(pod)),
            LaunchStage::ToSend | LaunchStage::ToVerify => {
                cx.outbox.schedule(cx.now + back_off(launch.sends), Task::Launch(pod))
            }
            _ => {}
        }
    }

    /// Ends a launch that has led to no pod, and wakes the rest of its gang, which may have been waiting for it.
    fn release(&mut self, pod: &Key, cx: &mut Context) -> Option<Launch> {
        let launch = self.launches.remove(pod)?;
        if launch.gang.is_some() {
            cx.worklist.request(Pass::Storage);
        }
        if launch.stage == LaunchStage::Binding {
            self.take_binding(pod, cx);
        }
        cx.scheduler.release(launch.charge);
        Some(launch)
    }

    pub(super) fn abort(&mut self, pod: &Key, ending: Ending, cx: &mut Context) {
        let Some(Launch { owner, slot, is_unwanted, .. }) = self.release(pod, cx) else { return };
        if !is_unwanted {
            cx.worklist.post(PodEvent::LaunchLost(owner.clone()));
        }
        cx.worklist.post(PodEvent::Vanished { owner, slot, ending });
    }

    /// Gives back the room of a pod that the API server will not make.
    fn give_back(&mut self, pod: &Key, error: &str, cx: &mut Context) {
        let Some(Launch { owner, slot, node, .. }) = self.release(pod, cx) else { return };
        cx.worklist.post(PodEvent::Refused { owner: owner.clone(), message: error.into() });
        cx.worklist.post(if owner.is_ask() {
            PodEvent::Withdrawn { owner, slot }
        } else {
            // A master's node is on record, so the record must say that it is there no longer.
            let ending = Ending::new(Cause::TurnedAway, &format!("Its pod for {node} was refused: {error}"));
            PodEvent::Vanished { owner, slot, ending }
        });
    }
}

fn name_taken() -> Ending {
    Ending::new(Cause::TurnedAway, "Another pod has its name.")
}

pub fn never_bound() -> Ending {
    Ending::new(Cause::TurnedAway, "Its pod was never bound.")
}
