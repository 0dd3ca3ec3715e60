//! From a grant to the first sight of its pod.
//!
//! A create comes back done, refused or unknown. An unknown one stays charged and is read before it
//! is sent again, since a repeat counts against the namespace's quota even when it makes nothing.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::bindings::Setback;
use super::source::Owner;
use super::unbound::Unbound;
use super::{Engine, Purpose, Task};
use crate::api::keys;
use crate::lifecycle::{Cause, Ending, Slot};
use crate::model::{Key, Kind, Meta, Reply, Revision, Verb, pod_name};
use crate::scheduler::{ChargeId, Grant, Name};
use crate::timers::back_off;

/// After this many creates that came to nothing, the room is given back.
const MAX_SENDS: u32 = 5;

#[derive(Debug)]
pub struct Launch {
    pub owner: Owner,
    slot: Slot,
    node: Name,
    pub charge: ChargeId,
    /// Made at the grant, so that it is what was charged whatever is edited meanwhile.
    manifest: Value,
    stage: Stage,
    sends: u32,
    /// The error of a create that may have taken effect, or may yet.
    doubt: Option<String>,
    pub is_unwanted: bool,
    /// The UID and revision of the pod that a reply has shown.
    pub made: Option<(Name, Revision)>,
}

impl Launch {
    pub fn awaits_reply(&self) -> bool {
        matches!(self.stage, Stage::InFlight | Stage::ToVerify)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Held,
    ToSend,
    ToVerify,
    InFlight,
    Created(Revision),
    /// For an unbound pod that was made at this revision to show, or for one that will not do to go.
    AwaitingPod(Revision),
    Binding,
}

/// As much of a pod as says whose it is and whether it is bound.
#[derive(Deserialize)]
struct Found {
    metadata: Meta,
    spec: FoundSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FoundSpec {
    node_name: Option<IgnoredAny>,
}

impl Owner {
    pub fn pod(&self, slot: Slot) -> Key {
        self.target.key.sibling(&pod_name(self.target.kind, &self.target.key.name, &self.uid, slot))
    }
}

impl Engine {
    pub(super) fn accept(&mut self, grant: Grant) {
        if self.growths.contains_key(&grant.ask) {
            return self.accept_growth(grant);
        }
        let owner = self.demands.get(&grant.ask).cloned();
        let Some(Grant { node, charge, .. }) = self.keep_if_early(owner.as_ref(), grant) else { return };
        let granted = owner.and_then(|owner| {
            let key = &owner.target.key;
            let slot = match owner.target.kind {
                Kind::Ask => self.grant_to_ask(key, node.clone())?,
                _ => self.applications.get_mut(key)?.life.grant(node.clone()),
            };
            self.source(&owner)?.0.spares.note_grant();
            let pod = owner.pod(slot);
            let manifest = if self.source_of(&owner)?.is_made_unbound {
                let mut manifest = self.unbound_pod(&owner, slot)?;
                json_patch::merge(
                    &mut manifest,
                    &json!({"metadata": {"annotations": {keys::GRANTED: "true"}}}),
                );
                manifest
            } else {
                self.stamp(&owner)?.pod(&pod.name, slot, &node)
            };
            Some((manifest, pod, slot, owner))
        });
        let Some((manifest, pod, slot, owner)) = granted else { return self.scheduler.release(charge) };
        self.mark(owner.target.clone());
        let launch = Launch {
            owner,
            slot,
            node,
            charge,
            manifest,
            stage: Stage::Held,
            sends: 0,
            doubt: None,
            is_unwanted: false,
            made: None,
        };
        if let Some(rival) = self.launches.insert(pod, launch) {
            self.scheduler.release(rival.charge);
            self.tell(&rival.owner, |containers| containers.vanish(rival.slot, name_taken()));
        }
    }

    /// Binds the pod if it was made early, and otherwise makes it, unless it was made at `revision`.
    pub(super) fn launch(&mut self, pod: Key, revision: Revision) {
        let Some(launch) = self.launches.get(&pod) else { return };
        let is_own =
            |unbound: &&Unbound| unbound.spare.as_ref().is_some_and(|spare| spare.owner == launch.owner);
        let Some(unbound) = self.unbound.get(&pod).filter(is_own) else {
            return if self.cursors[&Kind::Pod] < revision {
                self.advance(pod, Stage::AwaitingPod(revision))
            } else if launch.sends > 0 && self.runs_at_most_once(&launch.owner) {
                // Another leader may have deleted it, as proof that this try will never run.
                self.abort(&pod, never_bound())
            } else {
                self.advance(pod, Stage::ToSend)
            };
        };
        let made_from = unbound.spare.as_ref().and_then(|spare| spare.made_from.as_deref());
        if launch.is_unwanted || unbound.shape.is_gated {
            self.abort(&pod, never_bound());
        } else if unbound.is_leaving()
            || (launch.sends == 0 && made_from != Some(&self.made_from(&launch.owner)))
        {
            self.dismiss(&pod);
            self.advance(pod, Stage::AwaitingPod(0));
        } else {
            let node = launch.node.clone();
            self.advance(pod.clone(), Stage::Binding);
            self.add_binding(&pod, node, None, Default::default());
            self.prepare(&pod);
        }
    }

    /// An unbound pod of this name has come or gone.
    pub(super) fn resume_launch(&mut self, pod: &Key) {
        match self.launches.get(pod).map(|launch| launch.stage) {
            Some(Stage::AwaitingPod(revision)) => self.launch(pod.clone(), revision),
            Some(Stage::ToSend) if self.unbound.contains_key(pod) => self.launch(pod.clone(), 0),
            _ => {}
        }
    }

    pub(super) fn launch_failed(&mut self, pod: &Key, setback: Setback) {
        let Some(owner) = self.launches.get(pod).map(|launch| launch.owner.clone()) else { return };
        self.abort(pod, Ending::new(Cause::TurnedAway, &setback.reason.message));
        self.hold_back(&owner, setback.reason, setback.until);
    }

    /// Its unbound pod was deleted. If a bind had been sent it may have run, unseen.
    pub(super) fn launch_lost(&mut self, pod: &Key, may_have_run: bool) {
        self.abort(
            pod,
            if may_have_run { Ending::new(Cause::Lost, "The pod was deleted.") } else { never_bound() },
        );
    }

    pub(super) fn pursue_launch(&mut self, pod: Key) {
        let Some(launch) = self.launches.get_mut(&pod) else { return };
        let (verb, purpose) = match launch.stage {
            Stage::ToSend => (Verb::Create(launch.manifest.clone()), Purpose::Create),
            Stage::ToVerify => (Verb::Get, Purpose::Verify),
            _ => return,
        };
        launch.sends += u32::from(launch.stage == Stage::ToSend);
        launch.stage = Stage::InFlight;
        self.send(pod.of(Kind::Pod), verb, purpose);
    }

    pub(super) fn created(&mut self, pod: Key, reply: Reply) {
        if matches!(reply, Reply::Refused { .. }) {
            self.release_held_back(&pod);
        }
        let Some(launch) = self.launches.get_mut(&pod).filter(|launch| launch.stage == Stage::InFlight)
        else {
            return;
        };
        match reply {
            Reply::Done(_) => self.verified(pod, reply),
            Reply::Unknown(error) => {
                launch.doubt = Some(error);
                self.advance(pod, Stage::ToVerify);
            }
            _ if reply.is_put_off() => self.advance(pod, Stage::ToSend),
            // With its quota full, a pod that exists is refused as if it did not.
            _ if launch.doubt.take().is_some() || reply.is_refusal(Reply::CONFLICT) => {
                self.advance(pod, Stage::ToVerify)
            }
            Reply::Refused { message, .. } => self.give_back(&pod, &message),
        }
    }

    pub(super) fn verified(&mut self, pod: Key, reply: Reply) {
        let found =
            if let Reply::Done(json) = &reply { serde_json::from_str::<Found>(json).ok() } else { None };
        if let Some(launch) = self.launches.get_mut(&pod).filter(|launch| launch.stage == Stage::InFlight) {
            launch.made =
                found.as_ref().map(|Found { metadata, .. }| (metadata.uid.clone(), metadata.revision));
        }
        if found.is_some() || reply.is_refusal(Reply::NOT_FOUND) {
            self.release_held_back(&pod);
        }
        let Some(launch) = self.launches.get(&pod).filter(|launch| launch.stage == Stage::InFlight) else {
            return;
        };
        match found {
            Some(Found { metadata: meta, spec })
                if meta.owners.iter().any(|owner| *owner.uid == *launch.owner.uid) =>
            {
                if spec.node_name.is_none() {
                    return self.launch(pod, meta.revision);
                }
                self.advance(pod.clone(), Stage::Created(meta.revision));
                self.abort_if_lost(&pod);
            }
            Some(_) => self.abort(&pod, name_taken()),
            None if !reply.is_refusal(Reply::NOT_FOUND) => self.advance(pod, Stage::ToVerify),
            // It may have run and been deleted, unseen as yet, so another could be a second master.
            None if launch.doubt.is_some() && self.runs_at_most_once(&launch.owner) => {
                self.abort(
                    &pod,
                    Ending::new(Cause::Lost, "The API server did not say whether it made the master's pod."),
                );
            }
            None if launch.sends >= MAX_SENDS => {
                let error = launch
                    .doubt
                    .clone()
                    .unwrap_or_else(|| "The API server keeps reporting a conflict.".into());
                self.give_back(&pod, &error);
            }
            None => self.advance(pod, Stage::ToSend),
        }
    }

    /// Stops a launch, or sees to it that the pod is deleted on sight.
    pub(super) fn cancel_launch(&mut self, pod: &Key) {
        let Some(launch) = self.launches.get_mut(pod) else { return };
        launch.is_unwanted = true;
        if matches!(launch.stage, Stage::Held | Stage::ToSend | Stage::AwaitingPod(_))
            || self.binding(pod).is_some_and(|binding| binding.sends == 0)
        {
            self.abort(pod, Ending::new(Cause::TurnedAway, "Its pod was never made."));
        }
    }

    /// Undoes a grant that has yet to be recorded.
    pub(super) fn withdraw_if_held(&mut self, pod: &Key) {
        if self.launches.get(pod).is_some_and(|launch| launch.stage == Stage::Held)
            && let Some(Launch { owner, slot, charge, .. }) = self.launches.remove(pod)
        {
            self.scheduler.release(charge);
            self.tell(&owner, |containers| containers.withdraw(slot));
        }
    }

    pub(super) fn find_lost_launches(&mut self) {
        for pod in self.launches.keys().cloned().collect::<std::collections::BTreeSet<Key>>() {
            self.abort_if_lost(&pod);
            self.resume_launch(&pod);
        }
    }

    /// The watch has passed the pod's creation without showing it, so it came and went in a gap.
    fn abort_if_lost(&mut self, pod: &Key) {
        if let Some(Launch { stage: Stage::Created(revision), .. }) = self.launches.get(pod)
            && self.cursors.get(&Kind::Pod).is_some_and(|cursor| cursor >= revision)
        {
            self.abort(pod, Ending::new(Cause::Lost, "The pod was deleted."));
        }
    }

    fn advance(&mut self, pod: Key, stage: Stage) {
        let Some(launch) = self.launches.get_mut(&pod) else { return };
        launch.stage = stage;
        match stage {
            Stage::ToSend if launch.is_unwanted => self.cancel_launch(&pod),
            Stage::ToSend if launch.sends == 0 => self.tasks.enter(self.now, Task::Launch(pod)),
            Stage::ToSend | Stage::ToVerify => {
                self.tasks.enter(self.now + back_off(launch.sends), Task::Launch(pod))
            }
            Stage::AwaitingPod(_) => {}
            _ => launch.manifest = Value::Null,
        }
    }

    fn abort(&mut self, pod: &Key, ending: Ending) {
        let Some(launch) = self.launches.remove(pod) else { return };
        if launch.stage == Stage::Binding {
            self.take_binding(pod);
        }
        self.scheduler.release(launch.charge);
        self.tell(&launch.owner, |containers| containers.vanish(launch.slot, ending));
    }

    fn give_back(&mut self, pod: &Key, error: &str) {
        let Some(Launch { owner, slot, node, charge, .. }) = self.launches.remove(pod) else { return };
        self.scheduler.release(charge);
        self.refuse(&owner, error);
        self.tell(&owner, |containers| match owner.target.kind {
            Kind::Ask => containers.withdraw(slot),
            // A master's node is on record, so the record must say that it is there no longer.
            _ => containers.vanish(
                slot,
                Ending::new(Cause::TurnedAway, &format!("Its pod for {node} was refused: {error}")),
            ),
        });
    }

    /// For an unbound pod that is deleted. A leader that has placed a master gives up if the pod that it made for
    /// that goes. But in place of one that was made earlier it would make another, which may be running by now.
    pub(super) fn ending_unbound(&self, pod: &Meta) -> Ending {
        let spare = self.unbound.get(&pod.key).and_then(|unbound| unbound.spare.as_ref());
        if pod.annotations.granted.is_none()
            && spare.is_some_and(|spare| self.runs_at_most_once(&spare.owner))
        {
            Ending::new(Cause::Lost, "Another leader may have started the master.")
        } else {
            never_bound()
        }
    }

    fn runs_at_most_once(&self, owner: &Owner) -> bool {
        let application =
            self.applications.get(&owner.target.key).filter(|_| owner.target.kind == Kind::Application);
        application.is_some_and(|application| application.life.terms.max_attempts == Some(1))
    }
}

fn name_taken() -> Ending {
    Ending::new(Cause::TurnedAway, "Another pod has its name.")
}

fn never_bound() -> Ending {
    Ending::new(Cause::TurnedAway, "Its pod was never bound.")
}
