//! The objects about devices, as the API server last showed them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::claims::{ClaimSpec, DeviceClaim};
use super::slices::{DeviceClass, DeviceSlice, TaintRule};
use crate::model::{Body, Key, Kind, Meta};
use crate::scheduler::{DeviceTraits, Millis, Name};

/// Profiles are numbered afresh once there are this many more than twice the devices.
const SPARE_PROFILES: usize = 1000;

#[derive(Debug, Default)]
pub struct Catalogue {
    /// With when each was made.
    pub(super) classes: BTreeMap<Name, (Millis, DeviceClass)>,
    pub(super) slices: BTreeMap<Name, DeviceSlice>,
    pub(super) rules: BTreeMap<Name, TaintRule>,
    pub(super) profiles: Profiles,
    templates: BTreeMap<Key, ClaimSpec>,
    claims: BTreeMap<Key, (Meta, DeviceClaim)>,
    /// By a pod's UID, the claims that are reserved for it.
    reserved: FxHashMap<Name, BTreeSet<Key>>,
    /// How many devices the slices have.
    devices: usize,
}

/// The traits that devices have had, each numbered once. What a selector made of a number holds while the edition does.
#[derive(Debug, Default)]
pub(super) struct Profiles {
    pub traits: Vec<Arc<DeviceTraits>>,
    pub edition: u64,
    numbers: FxHashMap<Arc<DeviceTraits>, usize>,
}

impl Catalogue {
    pub fn offers_nothing(&self) -> bool {
        self.classes.is_empty() && self.slices.is_empty()
    }

    pub fn claim(&self, key: &Key) -> Option<&(Meta, DeviceClaim)> {
        self.claims.get(key)
    }

    pub fn claims(&self) -> impl Iterator<Item = &(Meta, DeviceClaim)> {
        self.claims.values()
    }

    pub fn template(&self, key: &Key) -> Option<&ClaimSpec> {
        self.templates.get(key)
    }

    /// The claims that are reserved for the pod with this UID.
    pub fn reserved_for(&self, uid: &Name) -> impl Iterator<Item = &Key> {
        self.reserved.get(uid).into_iter().flatten()
    }

    pub fn keys(&self, kind: Kind) -> Vec<Key> {
        let key = |name: &Name| Key::new("", name);
        match kind {
            Kind::DeviceClass => self.classes.keys().map(key).collect(),
            Kind::DeviceSlice => self.slices.keys().map(key).collect(),
            Kind::TaintRule => self.rules.keys().map(key).collect(),
            Kind::ClaimTemplate => self.templates.keys().cloned().collect(),
            Kind::DeviceClaim => self.claims.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// What cannot be read counts as gone.
    pub fn apply(&mut self, kind: Kind, meta: Meta, body: Body) {
        self.remove(kind, &meta.key);
        let key = meta.key.clone();
        match body {
            Body::DeviceClass(class) => drop(self.classes.insert(key.name, (meta.created, *class))),
            Body::TaintRule(rule) => drop(self.rules.insert(key.name, *rule)),
            Body::ClaimTemplate(spec) => drop(self.templates.insert(key, spec)),
            Body::DeviceSlice(slice) => self.add_slice(key.name, *slice),
            Body::DeviceClaim(claim) => {
                for (_, uid) in claim.pods() {
                    self.reserved.entry(uid.clone()).or_default().insert(key.clone());
                }
                self.claims.insert(key, (meta, *claim));
            }
            _ => {}
        }
    }

    pub fn remove(&mut self, kind: Kind, key: &Key) {
        match kind {
            Kind::DeviceClass => drop(self.classes.remove(&key.name)),
            Kind::TaintRule => drop(self.rules.remove(&key.name)),
            Kind::ClaimTemplate => drop(self.templates.remove(key)),
            Kind::DeviceSlice => {
                self.devices -= self.slices.remove(&key.name).map_or(0, |slice| slice.devices.len())
            }
            Kind::DeviceClaim => {
                for (_, uid) in self.claims.remove(key).iter().flat_map(|(_, claim)| claim.pods()) {
                    if self
                        .reserved
                        .get_mut(uid)
                        .is_some_and(|claims| claims.remove(key) && claims.is_empty())
                    {
                        self.reserved.remove(uid);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_slice(&mut self, name: Name, mut slice: DeviceSlice) {
        self.devices += slice.devices.len();
        if self.profiles.traits.len() > 2 * self.devices + SPARE_PROFILES {
            self.profiles = Profiles { edition: self.profiles.edition + 1, ..Profiles::default() };
            self.slices.values_mut().for_each(|slice| self.profiles.number(slice));
        }
        self.profiles.number(&mut slice);
        self.slices.insert(name, slice);
    }
}

impl Profiles {
    fn number(&mut self, slice: &mut DeviceSlice) {
        for device in &mut slice.devices {
            device.profile = *self.numbers.entry(device.traits.clone()).or_insert_with(|| {
                self.traits.push(device.traits.clone());
                self.traits.len() - 1
            });
            device.traits = self.traits[device.profile].clone();
        }
    }
}
