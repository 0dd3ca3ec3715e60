//! Gives a node to a pod that already exists.
//!
//! Its room is held while its volumes are bound and its claims are given their devices, which delays no other pod. A bind is safe to repeat.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::volumes::Preparation;
use super::{Launcher, UnboundPod};
use crate::engine::cache::Cache;
use crate::engine::cluster::Cluster;
use crate::engine::context::Context;
use crate::engine::outbox::{Purpose, Task};
use crate::engine::pod_event::{BindFailure, PodEvent};
use crate::engine::pods::Pods;
use crate::engine::worklist::{Alarm, Pass};
use crate::model::{Key, Kind, Reason, ReasonCode, Reply, Verb};
use crate::scheduler::{ChargeId, Millis, Name};
use crate::timers::back_off;

/// How long a pod waits to be placed again after one of its volumes or devices has failed, and after its bind was refused.
const VOLUME_PAUSE: Millis = 2000;
const REFUSAL_PAUSE: Millis = 10_000;
/// Writing a claim takes a moment. To say so on every pod would only add writes.
const CLAIM_PATIENCE: Millis = 2000;

#[derive(Debug)]
pub struct Binding {
    /// `None` if a launch holds the charge.
    pub charge: Option<ChargeId>,
    node: Name,
    annotations: Map<String, Value>,
    stage: BindingStage,
    /// When the pod's room is given back if its volumes or devices are still not ready.
    deadline: Millis,
    /// Until when it does not say that it waits for devices.
    quiet_until: Millis,
    /// The claims that have been seen to name the node.
    promised: BTreeSet<Key>,
    /// The device claims that it has set out to reserve.
    pub(super) claims: BTreeSet<Key>,
    is_ready: bool,
    /// The pods, itself among them, of which none is bound until all are ready.
    pub(super) gang: Option<Arc<[Key]>>,
    sends: u32,
}

#[derive(Debug, PartialEq)]
enum BindingStage {
    /// The pod's volumes and devices are being made ready. The reason is what is awaited, once that is worth saying.
    Preparing(Option<Reason>),
    ToSend,
    Sent,
}

impl Binding {
    pub fn wait(&self) -> Option<&Reason> {
        if let BindingStage::Preparing(reason) = &self.stage { reason.as_ref() } else { None }
    }

    pub(super) fn node(&self) -> &Name {
        &self.node
    }

    /// The pod has been edited so that no earlier bind can land, and its claims must be looked at again.
    pub(super) fn start_over(&mut self) {
        self.stage = BindingStage::Preparing(None);
    }

    /// Whether a bind has been sent, so that the pod may have run.
    pub fn may_have_landed(&self) -> bool {
        self.sends > 0
    }
}

impl Launcher {
    /// Nothing is sent until [`Self::prepare`]. `charge` is `None` if a launch holds it.
    pub fn add_binding(
        &mut self,
        pod: &Key,
        node: Name,
        charge: Option<ChargeId>,
        annotations: Map<String, Value>,
        cluster: &Cluster,
        cx: &Context,
    ) {
        let Some(unbound) = self.unbound.get_mut(pod) else { return };
        unbound.binding = Some(Box::new(Binding {
            charge,
            node,
            annotations,
            stage: BindingStage::Preparing(None),
            deadline: cx.now.saturating_add(cluster.settings().volume_timeout.millis),
            promised: BTreeSet::new(),
            claims: BTreeSet::new(),
            quiet_until: cx.now + CLAIM_PATIENCE,
            is_ready: false,
            gang: None,
            sends: 0,
        }));
    }

    /// Has none of these pods bound until all have their volumes and devices.
    pub fn bind_together(&mut self, gang: Arc<[Key]>, cx: &Context) {
        let needs_preparing = |pod: &UnboundPod| {
            let charge = pod.binding.as_ref().and_then(|binding| binding.charge);
            !pod.shape.claims.is_empty()
                || charge.is_some_and(|charge| cx.scheduler.has_granted_devices(charge))
        };
        if !gang.iter().filter_map(|pod| self.unbound.get(pod)).any(needs_preparing) {
            return;
        }
        for pod in gang.iter() {
            if let Some(binding) = self.binding_mut(pod) {
                binding.gang = Some(gang.clone());
            }
        }
    }

    /// A claim, a volume or a class has changed, so every binding that waits for one looks again.
    pub fn review_storage(&mut self, cache: &Cache, cx: &mut Context) {
        self.picks.forget_settled(cache.cluster.storage());
        std::mem::take(&mut self.preparing).iter().for_each(|pod| self.prepare(pod, cache, cx));
    }

    /// Takes the next step towards making the pod's volumes and devices ready, and schedules its bind once they are.
    pub fn prepare(&mut self, pod: &Key, cache: &Cache, cx: &mut Context) {
        let Some(unbound) = self.unbound.get_mut(pod) else { return };
        let Some(binding) =
            unbound.binding.as_mut().filter(|binding| matches!(binding.stage, BindingStage::Preparing(_)))
        else {
            return;
        };
        let (storage, deadline, node) = (cache.cluster.storage(), binding.deadline, binding.node.clone());
        let is_about_devices = unbound.shape.may_need_claims();
        let speaks_at =
            if unbound.shape.claims.is_empty() && is_about_devices { binding.quiet_until } else { 0 };
        let preparation = match self.picks.prepare(
            &unbound.shape,
            &unbound.uid,
            &binding.node,
            &mut binding.promised,
            storage,
            cx,
        ) {
            Preparation::Done if is_about_devices => self.prepare_claims(pod, &node, cache, cx),
            unfinished => unfinished,
        };
        let preparation = match preparation {
            Preparation::Done => self.await_gang(pod, &cache.pods, cx),
            unfinished => unfinished,
        };
        let stage = match preparation {
            Preparation::Done => {
                cx.schedule(Task::Bind(pod.clone()));
                BindingStage::ToSend
            }
            Preparation::Failed(reason) => return self.fail_binding(pod, reason, VOLUME_PAUSE, cx),
            Preparation::Waiting(Reason { code, message }) if deadline <= cx.now => {
                let timeout = cache.cluster.settings().volume_timeout;
                let message =
                    format!("{message} Its room was given back after the volumeTimeout of {timeout}.");
                let code = if code == ReasonCode::AwaitingClaim { code } else { ReasonCode::AwaitingVolume };
                return self.fail_binding(pod, Reason::new(code, message), timeout.millis, cx);
            }
            Preparation::Waiting(_) if cx.now < speaks_at => {
                cx.worklist.set_alarm(speaks_at.min(deadline), Alarm::Binding(pod.clone()));
                self.preparing.insert(pod.clone());
                BindingStage::Preparing(None)
            }
            Preparation::Waiting(reason) => {
                cx.worklist.set_alarm(deadline, Alarm::Binding(pod.clone()));
                cx.worklist.request(Pass::Sweep);
                self.preparing.insert(pod.clone());
                BindingStage::Preparing(Some(reason))
            }
        };
        if let Some(binding) = self.binding_mut(pod) {
            binding.stage = stage;
        }
    }

    /// How the rest of its gang stands, for a pod that is ready itself.
    fn await_gang(&mut self, pod: &Key, pods: &Pods, cx: &mut Context) -> Preparation {
        let Some(binding) = self.binding_mut(pod) else { return Preparation::Done };
        let Some(gang) = binding.gang.clone() else { return Preparation::Done };
        let is_news = !std::mem::replace(&mut binding.is_ready, true);
        let gang_wait = |message: &str| Reason::new(ReasonCode::GangWait, message);
        let waiting = || {
            Preparation::Waiting(gang_wait(
                "Waiting for the volumes of the rest of its gang, or their devices.",
            ))
        };
        let mut preparation = Preparation::Done;
        for fellow in gang.iter() {
            match self.unbound.get(fellow).map(|unbound| unbound.binding.as_ref()) {
                None if pods.get(fellow).is_some() => {}
                Some(Some(binding)) if binding.is_ready => {}
                Some(Some(_)) => preparation = waiting(),
                _ if self.launches.contains_key(fellow) => preparation = waiting(),
                _ => return Preparation::Failed(gang_wait("Another pod of its gang could not be bound.")),
            }
        }
        if is_news && matches!(preparation, Preparation::Done) {
            cx.worklist.request(Pass::Storage);
        }
        preparation
    }

    pub fn send_binding(&mut self, pod: &Key, cx: &mut Context) {
        let Some(unbound) = self.unbound.get_mut(pod) else { return };
        let Some(binding) = unbound.binding.as_mut().filter(|binding| binding.stage == BindingStage::ToSend)
        else {
            return;
        };
        binding.stage = BindingStage::Sent;
        binding.sends = binding.sends.saturating_add(1);
        let mut body = json!({
            "apiVersion": "v1", "kind": "Binding", "target": {"kind": "Node", "name": binding.node},
            "metadata": {"name": pod.name, "uid": unbound.uid, "annotations": binding.annotations},
        });
        if !unbound.shape.device_claims.is_empty() || unbound.claim_names.extended.is_some() {
            body["metadata"]["resourceVersion"] = unbound.revision.to_string().into();
        }
        cx.outbox.send(pod.of(Kind::Pod), Verb::Bind(body), Purpose::Bind { uid: unbound.uid.clone() });
    }

    /// An error of etcd's comes as a conflict too, so a bind is repeated until the watch shows the pod bound or gone.
    pub fn binding_replied(&mut self, pod: Key, uid: &Name, reply: &Reply, cx: &mut Context) {
        let unbound = self.unbound.get_mut(&pod).filter(|unbound| unbound.uid == *uid);
        let Some(binding) = unbound.and_then(|unbound| unbound.binding.as_mut()) else { return };
        match reply {
            Reply::Done(_) | Reply::Refused { code: Reply::NOT_FOUND, .. } => {}
            Reply::Refused { code, message } if !reply.is_put_off() && *code != Reply::CONFLICT => {
                self.fail_binding(&pod, Reason::new(ReasonCode::PodRefused, message), REFUSAL_PAUSE, cx)
            }
            _ if binding.stage != BindingStage::Sent => {}
            _ => {
                binding.stage = BindingStage::ToSend;
                cx.outbox.schedule(cx.now + back_off(binding.sends), Task::Bind(pod));
            }
        }
    }

    pub(super) fn binding_mut(&mut self, pod: &Key) -> Option<&mut Binding> {
        self.unbound.get_mut(pod)?.binding.as_deref_mut()
    }

    pub(super) fn take_binding(&mut self, pod: &Key, cx: &mut Context) -> Option<Box<Binding>> {
        let unbound = self.unbound.get_mut(pod)?;
        let binding = unbound.binding.take()?;
        cx.worklist.cancel_alarm(&Alarm::Binding(pod.clone()));
        self.preparing.remove(pod);
        binding.claims.iter().for_each(|claim| cx.worklist.mark_claim(claim.clone()));
        let has_freed_a_volume = self.picks.forget_claims_of(&unbound.shape);
        if has_freed_a_volume || (binding.gang.is_some() && !binding.may_have_landed()) {
            cx.worklist.request(Pass::Storage);
        }
        Some(binding)
    }

    fn fail_binding(&mut self, pod: &Key, reason: Reason, pause: Millis, cx: &mut Context) {
        let Some(binding) = self.take_binding(pod, cx) else { return };
        let failure = BindFailure { reason, until: cx.now.saturating_add(pause), node: binding.node };
        match binding.charge {
            Some(charge) => {
                cx.scheduler.release(charge);
                let shape = self.unbound[pod].shape.clone();
                cx.worklist.post(PodEvent::PlainPodNotBound { pod: pod.clone(), shape, failure });
            }
            None => self.fail_launch(pod, failure, cx),
        }
    }
}
