//! Claims, volumes and storage classes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{ClaimTerms, Key, Meta, PodShape, Volume, VolumeClaim, VolumeClass, claim_id};
use crate::scheduler::{Name, VolumeUse};

#[derive(Debug, Default)]
pub struct Storage {
    pub claims: BTreeMap<Key, (Meta, VolumeClaim)>,
    pub volumes: BTreeMap<Name, (Meta, Volume)>,
    pub classes: BTreeMap<Name, (Meta, VolumeClass)>,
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

    /// What the scheduler needs to know of each claim.
    pub fn uses(&self) -> FxHashMap<Name, VolumeUse> {
        let uses = self.claims.iter().map(|(key, (_, claim))| {
            let is_exclusive = claim.terms.modes.iter().any(|mode| mode == "ReadWriteOncePod");
            (claim_id(key), VolumeUse { driver: self.driver_of(claim).cloned(), is_exclusive })
        });
        uses.collect()
    }

    fn driver_of(&self, claim: &VolumeClaim) -> Option<&Name> {
        match claim.volume.as_ref().and_then(|name| self.volumes.get(name)) {
            Some((_, volume)) => volume.driver.as_ref(),
            None => self.class_of(&claim.terms)?.1.provisioner.as_ref(),
        }
    }
}
