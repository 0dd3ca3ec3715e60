//! Meters what each owner's pods hold, from when a pod is placed until its container ends.
//!
//! A leader takes up each stored meter once, and from then on keeps it in memory and writes it whole. So writing a
//! status twice doubles nothing, and an ending is stored in the same write as its usage.

use internment::ArcIntern;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ManagedPod, Pod, Pods};
use crate::api::{Meter, Meters};
use crate::engine::context::Context;
use crate::engine::workloads::{Application, Ask, Workloads};
use crate::lifecycle::{Cause, IndexSet, Slot};
use crate::model::{Key, Meta, Owner};
use crate::scheduler::{Millis, Name, Resources};

/// How far ahead of the leader's clock a pod's own times are believed.
const CLOCK_SKEW: Millis = 5000;
/// How much of its UID names an ask in `covers`.
const UID_SUFFIX: usize = 8;

/// By the UID of the pods' owner.
pub type OwnerMeters = FxHashMap<Name, OwnerMeter>;

#[derive(Debug, Default)]
pub struct OwnerMeter {
    meter: Meter,
    /// How many pods the meter counts as running and, if Bobbin made them, their indexes.
    running: u32,
    indexes: IndexSet,
    /// Plain pods may be older than their application, and count from its creation.
    opened: Millis,
    /// A meter of its own for each running pod that has been resized.
    resized: FxHashMap<Key, Meter>,
    /// In an application's own.
    deleted_asks: Meter,
}

/// How one pod stands with its owner's meter.
#[derive(Debug)]
pub enum Metering {
    Unseen,
    Running(ArcIntern<Resources>),
    Ended,
    /// It was placed as a lone pod and has joined a group since. The history goes on counting it by itself.
    Apart,
}

impl Metering {
    pub fn of(meta: &Meta) -> Self {
        if meta.granted_in().is_some() { Self::Apart } else { Self::Unseen }
    }
}

impl OwnerMeter {
    fn start_of(&self, pod: &ManagedPod, now: Millis) -> Millis {
        pod.seen.placed_at.min(now + CLOCK_SKEW).max(self.opened)
    }

    fn count_in(&mut self, pod: &mut ManagedPod, size: Resources) {
        self.running += 1;
        if pod.role.is_none() {
            self.indexes.insert(pod.slot.index);
        }
        pod.metering = Metering::Running(size.into());
    }

    /// `charged` is the room that the pod holds, if it still holds any.
    fn see(&mut self, key: &Key, pod: &mut ManagedPod, charged: Option<&Resources>, now: Millis) {
        let start = self.start_of(pod, now);
        match (&pod.metering, charged) {
            (Metering::Unseen, _) => {
                let size = charged.unwrap_or(&pod.request).clone();
                self.meter.change(&size, 1, start);
                self.count_in(pod, size);
            }
            (Metering::Running(before), Some(size)) if **before != *size && !pod.is_leaving() => {
                let own = self.resized.entry(key.clone()).or_insert_with(|| Meter::holding(before, start));
                for meter in [own, &mut self.meter] {
                    meter.change(before, -1, now.max(start));
                    meter.change(size, 1, now.max(start));
                }
                pod.metering = Metering::Running(size.clone().into());
            }
            _ => {}
        }
        if pod.is_leaving() || pod.is_abandoned {
            self.end(key, pod, pod.seen.ending.as_ref().map(|ending| ending.cause), now);
        }
    }

    fn end(&mut self, key: &Key, pod: &mut ManagedPod, cause: Option<Cause>, now: Millis) {
        let Metering::Running(size) = std::mem::replace(&mut pod.metering, Metering::Ended) else { return };
        let start = self.start_of(pod, now);
        let end = pod.ended_at.map_or(now, |at| at.get().min(now + CLOCK_SKEW)).max(start);
        let own = self.resized.remove(key).unwrap_or_else(|| Meter::holding(&size, start));
        self.meter.change(&size, -1, end);
        self.meter.note_ending(&own.at(end), cause == Some(Cause::Preempted));
        self.indexes.remove(pod.slot.index);
        self.running = self.running.saturating_sub(1);
        if self.running == 0 {
            self.meter.stop();
        }
    }

    fn reading(&self) -> Option<Meter> {
        (!self.meter.is_empty()).then(|| Meter { covers: self.indexes.to_string(), ..self.meter.clone() })
    }
}

impl Pods {
    /// Takes up the ask's meter if it is new, and meters the endings that its next status will record.
    pub fn meter_ask(&mut self, owner: &Owner, workloads: &Workloads, cx: &Context) {
        if let Some(ask) = workloads.ask_of(owner) {
            self.resume(owner, ask.stored.status.meter.as_deref(), workloads, cx);
            self.meter_endings(owner, workloads, cx.now);
        }
    }

    /// The same for an application's masters or its plain pods.
    pub fn meter_application(&mut self, key: &Key, workloads: &Workloads, cx: &Context) {
        let Some(application) = workloads.applications().get(key).filter(|_| !key.is_lone()) else { return };
        let (owner, stored) = (own_pods_owner(application), application.stored.status.meters.as_deref());
        if let Some(kept) = self.resume(&owner, stored.and_then(|all| all.own.as_ref()), workloads, cx) {
            kept.deleted_asks = stored.and_then(|all| all.deleted_asks.clone()).unwrap_or_default();
            if let Some(asks) = stored.and_then(|all| all.asks.as_ref()) {
                kept.deleted_asks.add(&deleted_unseen(asks, workloads.asks_in(key), cx.now));
            }
        }
        self.meter_endings(&owner, workloads, cx.now);
    }

    /// Hands what an ask has used to its application, since the ask is being deleted.
    pub fn close_ask_meter(&mut self, owner: &Owner, workloads: &Workloads, now: Millis) {
        let Some(OwnerMeter { meter, .. }) = self.meters.remove(&owner.uid) else { return };
        let heir = workloads.application_of(owner).map(own_pods_owner);
        if let Some(kept) = heir.and_then(|heir| self.meters.get_mut(&heir.uid)) {
            let mut last = if meter.is_running() { meter.at(now) } else { meter };
            last.stop();
            kept.deleted_asks.add(&last);
        }
    }

    pub fn close_application_meter(&mut self, application: &Application) {
        self.meters.remove(&application.stored.meta.uid);
        self.meters.remove(&Owner::of_group(&application.stored.meta.key).uid);
    }

    pub fn ask_meter(&self, ask: &Ask) -> Option<Meter> {
        match self.meters.get(&ask.stored.meta.uid) {
            Some(kept) => kept.reading(),
            None => ask.stored.status.meter.as_deref().cloned(),
        }
    }

    pub fn application_meters(&self, application: &Application, workloads: &Workloads) -> Option<Meters> {
        let Some(kept) = self.meters.get(&own_pods_owner(application).uid) else {
            return application.stored.status.meters.as_deref().cloned();
        };
        let (mut asks, mut covers) = (Meter::default(), Vec::new());
        for ask in workloads.asks_in(&application.stored.meta.key) {
            // An ending that the ask has yet to store may never happen.
            let own = self.meters.get(&ask.stored.meta.uid).filter(|_| !ask.life.needs_recording());
            let meter = own.map(|own| &own.meter).or(ask.stored.status.meter.as_deref());
            if let Some(meter) = meter.filter(|meter| !meter.is_empty()) {
                asks.add(meter);
                covers.push(short_uid(ask));
            }
        }
        asks.covers = covers.join(",");
        let [asks, deleted_asks] =
            [asks, kept.deleted_asks.clone()].map(|meter| Some(meter).filter(|meter| !meter.is_empty()));
        Some(Meters { own: kept.reading(), asks, deleted_asks }).filter(|all| *all != Meters::default())
    }

    /// Brings the owner's meter up to date with the pod and its charge.
    pub(super) fn meter(&mut self, key: &Key, cx: &Context) {
        let Some(Pod { charge, managed: Some(pod), .. }) = self.all.get_mut(key) else { return };
        if let Some(kept) = self.meters.get_mut(&pod.owner.uid) {
            kept.see(key, pod, charge.and_then(|charge| cx.scheduler.charged(charge)), cx.now);
        }
    }

    pub(super) fn meter_disappearance(&mut self, key: &Key, pod: &mut ManagedPod, now: Millis) {
        if let Some(kept) = self.meters.get_mut(&pod.owner.uid) {
            kept.end(key, pod, None, now);
        }
    }

    /// A pod that its owner's lifecycle has ended hears of that only once it is stored.
    fn meter_endings(&mut self, owner: &Owner, workloads: &Workloads, now: Millis) {
        let Some((kept, containers)) = self.meters.get_mut(&owner.uid).zip(workloads.containers(owner))
        else {
            return;
        };
        for (slot, _, ending) in containers.unrecorded_endings() {
            let Some(key) = kept.indexes.contains(slot.index).then(|| owner.pod(slot)) else { continue };
            if let Some(pod) = self.all.get_mut(&key).and_then(|pod| pod.managed.as_deref_mut()) {
                kept.end(&key, pod, Some(ending.cause), now);
            }
        }
    }

    /// Takes up the owner's stored meter, unless it has been. What ended or changed its size while nobody led, and left no
    /// trace of when, counts as it was until now.
    fn resume(
        &mut self,
        owner: &Owner,
        stored: Option<&Meter>,
        workloads: &Workloads,
        cx: &Context,
    ) -> Option<&mut OwnerMeter> {
        if self.meters.contains_key(&owner.uid) {
            return None;
        }
        let host = workloads.host_of_plain_pods(&owner.target.key).filter(|_| !owner.is_ask());
        let mut meter = stored.cloned().unwrap_or_default();
        let covered: IndexSet = std::mem::take(&mut meter.covers).parse().unwrap_or_default();
        let (opened, as_of) = (host.map_or(0, |host| host.stored.meta.created), meter.changed_at());
        let unrecorded: FxHashSet<Slot> = workloads
            .containers(owner)
            .into_iter()
            .flat_map(|all| all.unsettled())
            .map(|(slot, _)| slot)
            .collect();
        let (mut kept, mut found) = (OwnerMeter { meter, opened, ..OwnerMeter::default() }, Meter::default());
        let keys = self.of_owner(&owner.uid);
        for key in &keys {
            let Some(Pod { charge, managed: Some(pod), .. }) = self.all.get_mut(key) else { continue };
            if matches!(pod.metering, Metering::Apart) {
                continue;
            }
            // Nothing is stored of one plain pod, so only its times say whether the meter has it.
            let (has_ended, is_covered) = match host {
                Some(host) => (
                    pod.is_leaving()
                        && (pod.ended_at.is_none_or(|at| at.get() <= as_of.max(opened))
                            || (host.has_ended() && stored.is_none())),
                    kept.start_of(pod, cx.now) <= as_of,
                ),
                None => (!unrecorded.contains(&pod.slot), covered.contains(pod.slot.index)),
            };
            pod.metering = if has_ended { Metering::Ended } else { Metering::Unseen };
            if is_covered && !has_ended {
                let size =
                    charge.and_then(|charge| cx.scheduler.charged(charge)).unwrap_or(&pod.request).clone();
                found.change(&size, 1, as_of);
                kept.count_in(pod, size);
            }
        }
        // A plain pod that seems to be one too many was placed within the meter's last second.
        kept.meter.correct_held(&found, cx.now, if host.is_some() { as_of } else { cx.now });
        if kept.running == 0 {
            kept.meter.stop();
        }
        self.meters.insert(owner.uid.clone(), kept);
        keys.iter().for_each(|key| self.meter(key, cx));
        self.meters.get_mut(&owner.uid)
    }
}

fn own_pods_owner(application: &Application) -> Owner {
    match application.takes_plain_pods() {
        true => Owner::of_group(&application.stored.meta.key),
        false => application.owner(),
    }
}

fn short_uid(ask: &Ask) -> &str {
    let uid = &ask.stored.meta.uid;
    &uid[uid.floor_char_boundary(uid.len().saturating_sub(UID_SUFFIX))..]
}

/// What the asks had used that the application's status counts, and that were deleted before it could say so.
fn deleted_unseen<'a>(stored: &Meter, asks: impl Iterator<Item = &'a Ask>, now: Millis) -> Meter {
    let (mut missing, mut rest): (FxHashSet<&str>, Meter) =
        (stored.covers.split(',').collect(), stored.clone().at(now));
    for ask in asks.filter(|ask| missing.remove(short_uid(ask))) {
        rest.subtract(ask.stored.status.meter.as_deref().unwrap_or(&Meter::default()));
    }
    rest.stop();
    if missing.is_empty() { Meter::default() } else { rest }
}
