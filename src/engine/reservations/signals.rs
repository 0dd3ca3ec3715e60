//! Asks an autoscaler for a slot's nodes, with an Unschedulable pod for each placeholder that has no room.
//! No scheduler answers to these pods, so they are never bound and their image is never pulled.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Reservations;
use crate::engine::cache::Cache;
use crate::engine::context::Context;
use crate::engine::worklist::Pass;
use crate::model::{Key, Kind, Meta, PodView, Verb, fingerprint, quantity, time};
use crate::scheduler::{DEFAULT_PARTITION, Name, Resource, Resources};

/// The most signals that one reservation has at once. More follow as nodes arrive.
const MAX_SIGNALS_EACH: usize = 500;

#[derive(Debug, Default)]
pub struct Signals {
    /// By reservation, then by pod: its UID, and whether it has been marked Unschedulable.
    pods: FxHashMap<Key, BTreeMap<Key, (Name, bool)>>,
    owners: FxHashMap<Key, Key>,
}

impl Reservations {
    /// Whether the pod is a signal.
    pub fn see_signal(&mut self, meta: &Meta, view: &PodView, cx: &mut Context) -> bool {
        let Some((owner, unplaced)) = meta.owner(Kind::Reservation).zip(view.unplaced.as_ref()) else {
            return false;
        };
        let (signals, reservation) = (&mut self.signals, meta.key.sibling(&owner.name));
        signals.owners.insert(meta.key.clone(), reservation.clone());
        signals
            .pods
            .entry(reservation.clone())
            .or_default()
            .insert(meta.key.clone(), (meta.uid.clone(), unplaced.shown.is_some()));
        self.plan_signal_review(&reservation, cx);
        true
    }

    pub fn forget_signal(&mut self, pod: &Key, cx: &mut Context) {
        let signals = &mut self.signals;
        let Some(reservation) = signals.owners.remove(pod) else { return };
        if signals
            .pods
            .get_mut(&reservation)
            .is_some_and(|pods| pods.remove(pod).is_some() && pods.is_empty())
        {
            signals.pods.remove(&reservation);
        }
        self.plan_signal_review(&reservation, cx);
    }

    /// Has the reservation's signals looked at. The sweep does that for one that is near, once for any number of changes.
    fn plan_signal_review(&self, reservation: &Key, cx: &mut Context) {
        match self.near.contains(reservation) {
            true => cx.worklist.request(Pass::Sweep),
            false => cx.worklist.mark(reservation.of(Kind::Reservation)),
        }
    }

    /// A write for a signal is over, and may have come to nothing.
    pub fn recheck_signal(&mut self, pod: &Key, cx: &mut Context) {
        if let Some(owner) = self.signals.owners.get(pod) {
            self.plan_signal_review(owner, cx);
        }
        if !self.near.is_empty() {
            cx.worklist.request(Pass::Sweep);
        }
    }

    pub(super) fn review_signals(&mut self, key: &Key, cache: &Cache, cx: &mut Context) {
        let mut wanted = self.wanted_signals(key, cache, cx);
        for (pod, (uid, is_marked)) in self.signals.pods.get(key).cloned().unwrap_or_default() {
            let verb = match wanted.remove(&pod) {
                Some(_) if is_marked => continue,
                Some(_) => {
                    let condition = json!({
                        "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
                        "message": format!("Reservation {} needs more nodes.", key.name), "lastTransitionTime": time(cx.now),
                    });
                    Verb::PatchStatus(
                        json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}),
                    )
                }
                None => Verb::Delete { uid },
            };
            cx.write_once(pod.of(Kind::Pod), verb);
        }
        for (pod, size) in wanted {
            if let Some(manifest) = self.signal(key, &pod, &size, cache) {
                cx.write_once(pod.of(Kind::Pod), Verb::Create(manifest));
            }
        }
    }

    fn wanted_signals(&mut self, key: &Key, cache: &Cache, cx: &mut Context) -> BTreeMap<Key, Resources> {
        let grows =
            |((_, partition), _): &(super::PlanKey, _)| Self::scale_up_lead(partition, cache).is_some();
        let reservation = self.all.get(key).filter(|own| own.in_force.as_ref().is_some_and(grows));
        let Some(path) = reservation.and_then(|own| own.slot_state.path.clone()) else {
            return BTreeMap::new();
        };
        let stem = key.name[..key.name.len().min(40)].trim_end_matches(['-', '.']);
        let each = cx.scheduler.unplaced(&path).into_iter().flat_map(|(size, count)| {
            let amounts: Vec<String> =
                size.iter().map(|(resource, amount)| format!("{}={amount}", resource.name())).collect();
            let hash = fingerprint(&format!("{path} {}", amounts.join(" "))) >> 40;
            (0..count).map(move |index| (key.sibling(&format!("{stem}-{hash:06x}-{index}")), size.clone()))
        });
        each.take(MAX_SIGNALS_EACH).collect()
    }

    fn signal(&self, key: &Key, pod: &Key, size: &Resources, cache: &Cache) -> Option<Value> {
        let reservation = self.all.get(key)?;
        let ((_, partition), _) = reservation.in_force.as_ref()?;
        let amounts: Value = size
            .iter()
            .filter(|(resource, _)| *resource != Resource::Pods)
            .map(|(resource, amount)| (resource.name().to_owned(), json!(quantity(&resource, amount))))
            .collect();
        let mut owner = reservation.stored.meta.reference(Kind::Reservation, true);
        owner["blockOwnerDeletion"] = false.into();
        let tolerations =
            Vec::from_iter((&**partition != DEFAULT_PARTITION).then(|| json!({"operator": "Exists"})));
        // The pod satisfies the restricted Pod Security Standard, and a quota that asks for limits.
        let security = json!({
            "runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        let container = json!({"name": "room", "image": "pause", "securityContext": security, "resources": {"requests": amounts, "limits": amounts}});
        let mut signal = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": pod.name, "namespace": pod.namespace, "ownerReferences": [owner]},
            "spec": {
                "schedulerName": "bobbin-reservation", "nodeSelector": cache.cluster.settings().selector_for(partition),
                "tolerations": tolerations, "containers": [container],
            },
        });
        cache.cluster.settings().confine_to(partition, &mut signal);
        Some(signal)
    }
}
