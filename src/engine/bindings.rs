//! From the grant of a node to a pod that already exists, to the first sight of it there.
//!
//! Its room is held while its volumes are bound, which delays no other pod. A bind is safe to repeat.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::storage::Preparation;
use super::{Alarm, Engine, Purpose, Task};
use crate::model::{Key, Kind, Reason, ReasonCode, Reply, Verb};
use crate::scheduler::{ChargeId, Millis, Name};
use crate::timers::back_off;

/// After a bind or a volume has failed, before the pod is placed again.
const PAUSE: Millis = 2000;

#[derive(Debug)]
pub struct Binding {
    node: Name,
    /// `None` if a launch holds it.
    pub charge: Option<ChargeId>,
    annotations: Map<String, Value>,
    stage: Stage,
    deadline: Millis,
    promised: BTreeSet<Key>,
    has_its_volumes: bool,
    /// The plain pods, itself among them, of which none is bound until all have their volumes.
    gang: Option<Arc<[Key]>>,
    pub sends: u32,
}

#[derive(Debug, PartialEq)]
enum Stage {
    Preparing(Option<Reason>),
    ToSend,
    Sent,
}

/// Why a pod is not to be placed for a while, and where it fared badly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setback {
    pub reason: Reason,
    pub until: Millis,
    pub node: Name,
}

impl Binding {
    pub fn wait(&self) -> Option<&Reason> {
        if let Stage::Preparing(reason) = &self.stage { reason.as_ref() } else { None }
    }
}

impl Engine {
    /// Nothing happens until it is prepared.
    pub(super) fn add_binding(
        &mut self,
        pod: &Key,
        node: Name,
        charge: Option<ChargeId>,
        annotations: Map<String, Value>,
    ) {
        let Some(unbound) = self.unbound.get_mut(pod) else { return };
        let deadline = self.now.saturating_add(self.settings.volume_timeout.millis);
        let (stage, promised) = (Stage::Preparing(None), BTreeSet::new());
        unbound.binding = Some(
            Binding {
                node,
                charge,
                annotations,
                stage,
                deadline,
                promised,
                has_its_volumes: false,
                gang: None,
                sends: 0,
            }
            .into(),
        );
    }

    pub(super) fn bind_together(&mut self, gang: Arc<[Key]>) {
        if gang.iter().filter_map(|pod| self.unbound.get(pod)).any(|pod| !pod.shape.claims.is_empty()) {
            for pod in gang.iter() {
                self.binding(pod).into_iter().for_each(|binding| binding.gang = Some(gang.clone()));
            }
        }
    }

    /// How the rest of its gang stands, for a pod that has its own volumes.
    fn await_gang(&mut self, pod: &Key) -> Preparation {
        let Some(binding) = self.binding(pod) else { return Preparation::Done };
        let Some(gang) = binding.gang.clone() else { return Preparation::Done };
        self.storage.has_changed |= !std::mem::replace(&mut binding.has_its_volumes, true);
        let mut preparation = Preparation::Done;
        for fellow in gang.iter() {
            match self.unbound.get(fellow).map(|unbound| unbound.binding.as_ref()) {
                None if self.pods.contains_key(fellow) => {}
                Some(Some(binding)) if binding.has_its_volumes => {}
                Some(Some(_)) => {
                    preparation = Preparation::Waiting(Reason::new(
                        ReasonCode::GangWait,
                        "Waiting for the volumes of the rest of its gang.",
                    ))
                }
                _ => {
                    return Preparation::Failed(Reason::new(
                        ReasonCode::GangWait,
                        "Another pod of its gang could not be bound.",
                    ));
                }
            }
        }
        preparation
    }

    pub(super) fn prepare_all(&mut self) {
        std::mem::take(&mut self.preparing).iter().for_each(|pod| self.prepare(pod));
    }

    pub(super) fn prepare(&mut self, pod: &Key) {
        let Some(unbound) = self.unbound.get_mut(pod) else { return };
        let (shape, uid) = (unbound.shape.clone(), unbound.uid.clone());
        let Some(binding) =
            unbound.binding.as_mut().filter(|binding| matches!(binding.stage, Stage::Preparing(_)))
        else {
            return;
        };
        let (node, deadline, mut promised) =
            (binding.node.clone(), binding.deadline, std::mem::take(&mut binding.promised));
        let preparation = match self.prepare_volumes(&shape, &uid, &node, &mut promised) {
            Preparation::Done => self.await_gang(pod),
            unfinished => unfinished,
        };
        let stage = match preparation {
            Preparation::Done => {
                self.tasks.enter(self.now, Task::Bind(pod.clone()));
                Stage::ToSend
            }
            Preparation::Failed(reason) => return self.fail_binding(pod, reason, PAUSE),
            Preparation::Waiting(Reason { message, .. }) if deadline <= self.now => {
                let timeout = self.settings.volume_timeout;
                let message =
                    format!("{message} Its room was given back after the volumeTimeout of {timeout}.");
                return self.fail_binding(pod, Reason::awaiting_volume(message), timeout.millis);
            }
            Preparation::Waiting(reason) => {
                self.alarms.enter(deadline, Alarm::Binding(pod.clone()));
                self.preparing.insert(pod.clone());
                self.sweep.is_owed = true;
                Stage::Preparing(Some(reason))
            }
        };
        if let Some(binding) = self.binding(pod) {
            (binding.stage, binding.promised) = (stage, promised);
        }
    }

    pub(super) fn send_binding(&mut self, pod: Key) {
        let Some(uid) = self.unbound.get(&pod).map(|unbound| unbound.uid.clone()) else { return };
        let Some(binding) = self.binding(&pod).filter(|binding| binding.stage == Stage::ToSend) else {
            return;
        };
        (binding.stage, binding.sends) = (Stage::Sent, binding.sends.saturating_add(1));
        let body = json!({
            "apiVersion": "v1", "kind": "Binding", "target": {"kind": "Node", "name": binding.node},
            "metadata": {"name": pod.name, "uid": uid, "annotations": binding.annotations},
        });
        self.send(pod.of(Kind::Pod), Verb::Bind(body), Purpose::Bind { uid });
    }

    /// An error of etcd's comes as a conflict too, so a bind is repeated until the watch shows the pod bound or gone.
    pub(super) fn bound(&mut self, pod: Key, uid: &Name, reply: Reply) {
        let unbound = self.unbound.get_mut(&pod).filter(|unbound| unbound.uid == *uid);
        let Some(binding) = unbound.and_then(|unbound| unbound.binding.as_mut()) else { return };
        match &reply {
            Reply::Done(_) | Reply::Refused { code: Reply::NOT_FOUND, .. } => {}
            Reply::Refused { code, message } if !reply.is_put_off() && *code != Reply::CONFLICT => {
                self.fail_binding(&pod, Reason::new(ReasonCode::PodRefused, message), 5 * PAUSE)
            }
            _ => {
                binding.stage = Stage::ToSend;
                self.tasks.enter(self.now + back_off(binding.sends), Task::Bind(pod));
            }
        }
    }

    pub(super) fn binding(&mut self, pod: &Key) -> Option<&mut Binding> {
        self.unbound.get_mut(pod)?.binding.as_deref_mut()
    }

    pub(super) fn take_binding(&mut self, pod: &Key) -> Option<Box<Binding>> {
        let unbound = self.unbound.get_mut(pod)?;
        let (binding, shape) = (unbound.binding.take()?, unbound.shape.clone());
        self.alarms.cancel(&Alarm::Binding(pod.clone()));
        self.preparing.remove(pod);
        self.storage.has_changed |= binding.gang.is_some() && binding.sends == 0;
        self.drop_picks(&shape);
        Some(binding)
    }

    fn fail_binding(&mut self, pod: &Key, reason: Reason, pause: Millis) {
        let Some(binding) = self.take_binding(pod) else { return };
        let setback = Setback { reason, until: self.now.saturating_add(pause), node: binding.node };
        match binding.charge {
            Some(charge) => {
                self.scheduler.release(charge);
                self.set_back(pod, setback);
            }
            None => self.launch_failed(pod, setback),
        }
    }
}
