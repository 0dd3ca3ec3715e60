//! Claims, volumes, storage classes, and what CSI drivers say.

use std::collections::BTreeMap;

use crate::model::{
    Attachment, Body, ClaimTerms, CsiDriver, FreeStorage, Key, Kind, Meta, PodShape, Volume, VolumeClaim,
    VolumeClass, claim_id,
};
use crate::scheduler::{Name, Term, Test, VolumeUse, Volumes};

#[derive(Debug, Default)]
pub struct Storage {
    pub claims: BTreeMap<Key, (Meta, VolumeClaim)>,
    pub volumes: BTreeMap<Name, (Meta, Volume)>,
    pub classes: BTreeMap<Name, (Meta, VolumeClass)>,
    pub drivers: BTreeMap<Name, CsiDriver>,
    pub free: BTreeMap<Key, FreeStorage>,
    pub attachments: BTreeMap<Name, Attachment>,
}

impl Storage {
    /// The class that the terms name, or else the newest default class.
    pub fn class_of(&self, terms: &ClaimTerms) -> Option<(&Name, &VolumeClass)> {
        let defaults = self
            .classes
            .iter()
            .filter(|(_, (meta, _))| meta.annotations.is_default_class.as_deref() == Some("true"));
        let found = match &terms.class {
            Some(name) => self.classes.get_key_value(name),
            None => defaults.max_by_key(|(_, (meta, _))| meta.created),
        };
        found.map(|(name, (_, class))| (name, class))
    }

    /// The order in which a pod's claims choose among volumes, as in kube-scheduler.
    pub fn smallest_first<'a>(&self, shape: &'a PodShape) -> Vec<&'a (Key, Option<ClaimTerms>)> {
        let mut claims: Vec<_> = shape.claims.iter().collect();
        claims.sort_by_key(|(key, own)| {
            own.as_ref().or(self.claims.get(key).map(|(_, claim)| &claim.terms)).map(|terms| terms.size)
        });
        claims
    }

    /// Whether the volume exists and names no claim.
    pub fn is_unclaimed(&self, volume: &Name) -> bool {
        self.volumes.get(volume).is_some_and(|(_, volume)| volume.claim.is_none())
    }

    /// The nodes for which a volume of the class and size can be provisioned. `None` is any.
    pub fn provisioning_reach(&self, (name, class): (&Name, &VolumeClass), size: i64) -> Option<Vec<Term>> {
        let driver = class.provisioner.as_ref().and_then(|driver| self.drivers.get(driver));
        if !driver.is_some_and(|driver| driver.tracks_capacity) {
            return Some(class.topologies.clone()).filter(|terms| !terms.is_empty());
        }
        let anywhere = [Term::default()];
        let allowed = if class.topologies.is_empty() { &anywhere } else { &class.topologies[..] };
        let roomy = self.free.values().filter(|free| free.class == *name && free.largest >= Some(size));
        let terms = roomy.filter_map(|free| free.nodes.as_ref()).flat_map(|nodes| {
            // A term that requires nothing would match no node.
            allowed.iter().map(|term| Term {
                labels: [&term.labels[..], nodes].concat(),
                node_name: vec![Test::Exists],
            })
        });
        Some(terms.collect())
    }

    /// What the scheduler needs to know of it all.
    pub fn for_scheduler(&self) -> Volumes {
        let required = self.drivers.iter().filter(|(_, driver)| driver.is_required);
        let mut volumes = Volumes {
            by_claim: self
                .claims
                .iter()
                .map(|(key, (_, claim))| (claim_id(key), self.use_of(claim)))
                .collect(),
            required_drivers: required.map(|(name, _)| name.clone()).collect(),
            ..Volumes::default()
        };
        for Attachment { node, driver, volume } in self.attachments.values() {
            if let Some(handle) = volume.as_ref().and_then(|name| self.volumes.get(name)?.1.handle.clone()) {
                volumes.attached.entry(node.clone()).or_default().push((driver.clone(), handle));
            }
        }
        volumes
    }

    pub(super) fn keys(&self, kind: Kind) -> Vec<Key> {
        let key = |name: &Name| Key::new("", name);
        match kind {
            Kind::Claim => self.claims.keys().cloned().collect(),
            Kind::Volume => self.volumes.keys().map(key).collect(),
            Kind::StorageClass => self.classes.keys().map(key).collect(),
            Kind::CsiDriver => self.drivers.keys().map(key).collect(),
            Kind::StorageCapacity => self.free.keys().cloned().collect(),
            Kind::Attachment => self.attachments.keys().map(key).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, meta: Meta, body: Body) {
        let key = meta.key.clone();
        match body {
            Body::Claim(claim) => drop(self.claims.insert(key, (meta, *claim))),
            Body::Volume(volume) => drop(self.volumes.insert(key.name, (meta, *volume))),
            Body::StorageClass(class) => drop(self.classes.insert(key.name, (meta, *class))),
            Body::CsiDriver(driver) => drop(self.drivers.insert(key.name, driver)),
            Body::StorageCapacity(free) => drop(self.free.insert(key, *free)),
            Body::Attachment(attachment) => drop(self.attachments.insert(key.name, *attachment)),
            _ => {}
        }
    }

    pub(super) fn remove(&mut self, kind: Kind, key: &Key) {
        match kind {
            Kind::Claim => drop(self.claims.remove(key)),
            Kind::Volume => drop(self.volumes.remove(&key.name)),
            Kind::StorageClass => drop(self.classes.remove(&key.name)),
            Kind::CsiDriver => drop(self.drivers.remove(&key.name)),
            Kind::StorageCapacity => drop(self.free.remove(key)),
            Kind::Attachment => drop(self.attachments.remove(&key.name)),
            _ => {}
        }
    }

    fn use_of(&self, claim: &VolumeClaim) -> VolumeUse {
        let (driver, handle) = match claim.volume.as_ref().and_then(|name| self.volumes.get(name)) {
            Some((_, volume)) => (volume.driver.clone(), volume.handle.clone()),
            None => (self.class_of(&claim.terms).and_then(|(_, class)| class.provisioner.clone()), None),
        };
        VolumeUse {
            driver,
            handle,
            is_exclusive: claim.terms.modes.iter().any(|mode| mode == "ReadWriteOncePod"),
        }
    }
}
