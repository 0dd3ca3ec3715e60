//! Asks an autoscaler for a slot's nodes, with an Unschedulable pod for each placeholder that has no room.
//! No scheduler answers to these pods, so they are never bound and their image is never pulled.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::model::{Key, Kind, Meta, PodView, Verb, fingerprint, quantity, time};
use crate::scheduler::{DEFAULT_PARTITION, Name, Resource, Resources};

/// For one reservation. More follow as nodes arrive.
const MAX_SIGNALS: usize = 500;

#[derive(Debug, Default)]
pub struct Signals {
    /// By reservation, then by pod: its UID, and whether it has been marked Unschedulable.
    pods: FxHashMap<Key, BTreeMap<Key, (Name, bool)>>,
    owners: FxHashMap<Key, Key>,
}

impl Engine {
    /// Whether the pod is a signal.
    pub(in crate::engine) fn see_signal(&mut self, meta: &Meta, view: &PodView) -> bool {
        let Some((owner, unplaced)) = meta.owner(Kind::Reservation).zip(view.unplaced.as_ref()) else {
            return false;
        };
        let (signals, reservation) = (&mut self.reservations.signals, meta.key.sibling(&owner.name));
        signals.owners.insert(meta.key.clone(), reservation.clone());
        signals
            .pods
            .entry(reservation.clone())
            .or_default()
            .insert(meta.key.clone(), (meta.uid.clone(), unplaced.shown.is_some()));
        self.owe_tending(&reservation);
        true
    }

    pub(in crate::engine) fn forget_signal(&mut self, pod: &Key) {
        let signals = &mut self.reservations.signals;
        let Some(reservation) = signals.owners.remove(pod) else { return };
        if signals
            .pods
            .get_mut(&reservation)
            .is_some_and(|pods| pods.remove(pod).is_some() && pods.is_empty())
        {
            signals.pods.remove(&reservation);
        }
        self.owe_tending(&reservation);
    }

    /// Each sweep tends those that are near, once for any number of changes.
    fn owe_tending(&mut self, reservation: &Key) {
        match self.reservations.near.contains(reservation) {
            true => self.sweep.is_owed = true,
            false => self.mark(reservation.of(Kind::Reservation)),
        }
    }

    /// A write for a signal is over, and may have come to nothing.
    pub(in crate::engine) fn recheck_signal(&mut self, pod: &Key) {
        self.reservations
            .signals
            .owners
            .get(pod)
            .cloned()
            .into_iter()
            .for_each(|owner| self.owe_tending(&owner));
        self.sweep.is_owed |= !self.reservations.near.is_empty();
    }

    pub(super) fn tend_signals(&mut self, key: &Key) {
        let mut wanted = self.wanted_signals(key);
        for (pod, (uid, is_marked)) in self.reservations.signals.pods.get(key).cloned().unwrap_or_default() {
            let verb = match wanted.remove(&pod) {
                Some(_) if is_marked => continue,
                Some(_) => {
                    let condition = json!({
                        "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
                        "message": format!("Reservation {} needs more nodes.", key.name), "lastTransitionTime": time(self.now),
                    });
                    Verb::PatchStatus(
                        json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}),
                    )
                }
                None => Verb::Delete { uid },
            };
            self.chore(pod.of(Kind::Pod), verb, None);
        }
        for (pod, size) in wanted {
            let manifest = self.signal(key, &pod, &size);
            manifest
                .into_iter()
                .for_each(|manifest| self.chore(pod.of(Kind::Pod), Verb::Create(manifest), None));
        }
    }

    fn wanted_signals(&mut self, key: &Key) -> BTreeMap<Key, Resources> {
        let grows = |((_, partition), _): &(super::Venue, _)| self.scale_up_lead(partition).is_some();
        let reservation =
            self.reservations.all.get(key).filter(|own| own.in_force.as_ref().is_some_and(grows));
        let Some(path) = reservation.and_then(|own| own.showing.path.clone()) else { return BTreeMap::new() };
        let stem = key.name[..key.name.len().min(40)].trim_end_matches(['-', '.']);
        let each = self.scheduler.unplaced(&path).into_iter().flat_map(|(size, count)| {
            let amounts: Vec<String> =
                size.iter().map(|(resource, amount)| format!("{}={amount}", resource.name())).collect();
            let hash = fingerprint(&format!("{path} {}", amounts.join(" "))) >> 40;
            (0..count).map(move |index| (key.sibling(&format!("{stem}-{hash:06x}-{index}")), size.clone()))
        });
        each.take(MAX_SIGNALS).collect()
    }

    fn signal(&self, key: &Key, pod: &Key, size: &Resources) -> Option<Value> {
        let reservation = self.reservations.all.get(key)?;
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
        // It passes the restricted Pod Security Standard, and a quota that asks for limits.
        let security = json!({
            "runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        let container = json!({"name": "room", "image": "pause", "securityContext": security, "resources": {"requests": amounts, "limits": amounts}});
        Some(json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": pod.name, "namespace": pod.namespace, "ownerReferences": [owner]},
            "spec": {
                "schedulerName": "bobbin-reservation", "nodeSelector": self.selector_for(partition),
                "tolerations": tolerations, "containers": [container],
            },
        }))
    }
}
