//! Where a pod's volumes let it run, and binding the claims that wait for their first consumer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::Engine;
use crate::model::{
    ClaimTerms, Key, Kind, Meta, PodShape, Reason, Target, Verb, Volume, VolumeClaim, VolumeClass, claim_id,
};
use crate::scheduler::{AskSpec, Name, Term, Test, VolumeUse};

const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

#[derive(Debug, Default)]
pub struct Storage {
    pub claims: BTreeMap<Key, (Meta, VolumeClaim)>,
    pub volumes: BTreeMap<Name, (Meta, Volume)>,
    pub classes: BTreeMap<Name, (Meta, VolumeClass)>,
    /// The volumes that have been chosen for a claim, and do not show it yet.
    picks: BTreeMap<Name, Key>,
    /// What to review when any of this changes.
    watchers: BTreeSet<Target>,
    pub has_changed: bool,
}

/// What can become of a claim.
enum Prospect<'a> {
    Bound(&'a Volume),
    /// Its volume is being provisioned for this node.
    Promised(&'a str, &'a VolumeClass),
    /// It can have one of these volumes, or a new one of the class.
    Open(Vec<(&'a Meta, &'a Volume)>, Option<&'a VolumeClass>),
}

/// How the volumes of a pod that has been granted a node stand.
pub enum Preparation {
    Done,
    Waiting(Reason),
    /// It must be placed afresh.
    Failed(Reason),
}

impl Storage {
    fn class_of(&self, terms: &ClaimTerms) -> Option<(&Name, &VolumeClass)> {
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
    fn smallest_first<'a>(&self, shape: &'a PodShape) -> Vec<&'a (Key, Option<ClaimTerms>)> {
        let mut claims: Vec<_> = shape.claims.iter().collect();
        claims.sort_by_key(|(key, own)| {
            own.as_ref().or(self.claims.get(key).map(|(_, claim)| &claim.terms)).map(|terms| terms.size)
        });
        claims
    }

    fn driver_of(&self, claim: &VolumeClaim) -> Option<&Name> {
        match claim.volume.as_ref().and_then(|name| self.volumes.get(name)) {
            Some((_, volume)) => volume.driver.as_ref(),
            None => self.class_of(&claim.terms)?.1.provisioner.as_ref(),
        }
    }

    /// `owner` is the UID of the pod that the claim must have been made for.
    fn prospect(&self, key: &Key, owner: Option<&Name>) -> Result<Prospect<'_>, Reason> {
        let awaiting = |what: &str| Reason::awaiting_volume(format!("The claim {} {what}.", key.name));
        let (meta, claim) = self.claims.get(key).ok_or_else(|| awaiting("does not exist"))?;
        if meta.deleting.is_some() {
            return Err(awaiting("is being deleted"));
        }
        if owner.is_some_and(|uid| meta.owners.iter().all(|owner| *owner.uid != **uid)) {
            return Err(awaiting("was not made for this pod"));
        }
        match (&claim.volume, &meta.annotations.selected_node) {
            (Some(name), _) if meta.annotations.bind_completed.is_some() => self
                .volumes
                .get(name)
                .map(|(_, volume)| Prospect::Bound(volume))
                .ok_or_else(|| awaiting("has lost its volume")),
            (None, Some(node)) => match self.class_of(&claim.terms) {
                Some((_, class)) if class.waits_for_pod && class.provisioner.is_some() => {
                    Ok(Prospect::Promised(node, class))
                }
                _ => Err(awaiting("is not bound yet")),
            },
            (None, None) => self.open(&claim.terms, Some(meta)).map_err(awaiting),
            _ => Err(awaiting("is not bound yet")),
        }
    }

    fn open(&self, terms: &ClaimTerms, claim: Option<&Meta>) -> Result<Prospect<'_>, &'static str> {
        let (name, class) =
            self.class_of(terms).filter(|(_, class)| class.waits_for_pod).ok_or("is not bound yet")?;
        let volumes = || self.volumes.values().map(|(meta, volume)| (meta, volume));
        let is_set_aside = |(meta, volume): &(&Meta, &Volume)| {
            claim.is_some_and(|claim| match &volume.claim {
                Some((key, uid)) => *key == claim.key && uid.as_deref().is_none_or(|uid| *uid == *claim.uid),
                None => self.picks.get(&meta.key.name) == Some(&claim.key),
            })
        };
        let is_usable =
            |(meta, volume): &(&Meta, &Volume)| meta.deleting.is_none() && volume.could_hold(terms);
        if let Some(own) = volumes().filter(is_set_aside).find(is_usable) {
            return Ok(Prospect::Open(vec![own], None));
        }
        let is_free = |(meta, volume): &(&Meta, &Volume)| {
            volume.is_available && volume.claim.is_none() && !self.picks.contains_key(&meta.key.name)
        };
        let free: Vec<_> =
            volumes().filter(is_free).filter(|(_, volume)| volume.suits(terms, name)).collect();
        match class.provisioner {
            None if free.is_empty() => Err("has no volume that suits it"),
            _ => Ok(Prospect::Open(free, class.provisioner.as_ref().map(|_| class))),
        }
    }
}

impl Prospect<'_> {
    /// For each, a node must match one of the terms.
    fn reach(&self) -> Vec<Vec<Term>> {
        match self {
            Self::Bound(volume) => volume.reach.clone(),
            Self::Promised(node, class) => {
                let named = vec![Term { node_name: vec![Test::In(vec![(*node).into()])], ..Term::default() }];
                [named, class.topologies.clone()].into_iter().filter(|terms| !terms.is_empty()).collect()
            }
            Self::Open(volumes, class) => {
                let existing = volumes.iter().map(|(_, volume)| volume.reach.first());
                let options = existing
                    .chain(class.map(|class| Some(&class.topologies).filter(|terms| !terms.is_empty())));
                let limited: Option<Vec<&Vec<Term>>> = options.collect();
                limited.map(|options| options.into_iter().flatten().cloned().collect()).into_iter().collect()
            }
        }
    }
}

impl Engine {
    /// Adds what the volumes ask of a node to `spec`. Returns whether they are all bound. `pod` is a UID,
    /// and `None` for a template, whose own claims do not exist yet.
    pub(super) fn add_volumes(
        &mut self,
        spec: &mut AskSpec,
        shape: &PodShape,
        pod: Option<&Name>,
        watcher: &Target,
    ) -> Result<bool, Reason> {
        if !shape.claims.is_empty() {
            self.storage.watchers.insert(watcher.clone());
        }
        let (mut are_bound, mut choosers) = (true, Vec::new());
        for (key, own) in self.storage.smallest_first(shape) {
            let prospect = match own.as_ref().filter(|_| pod.is_none()) {
                Some(terms) => {
                    let driver =
                        self.storage.class_of(terms).and_then(|(_, class)| class.provisioner.clone());
                    spec.constraints.iter_mut().for_each(|constraints| {
                        Arc::make_mut(constraints).new_volumes.extend(driver.clone())
                    });
                    // One that binds at once may turn out to be anywhere.
                    self.storage.open(terms, None).ok()
                }
                None => Some(self.storage.prospect(key, pod.filter(|_| own.is_some()))?),
            };
            are_bound &= matches!(prospect, Some(Prospect::Bound(_)));
            spec.filter.volumes.extend(prospect.iter().flat_map(Prospect::reach));
            choosers
                .extend(prospect.filter(
                    |prospect| matches!(prospect, Prospect::Open(volumes, _) if !volumes.is_empty()),
                ));
        }
        if choosers.len() > 1 {
            let short =
                self.scheduler.node_names().filter(|node| !self.has_a_volume_for_each(&choosers, node));
            let mut short: Vec<Name> = short.map(|node| Name::from(&**node)).collect();
            short.sort();
            spec.filter.volumes.push(vec![Term { node_name: vec![Test::NotIn(short)], ..Term::default() }]);
        }
        Ok(are_bound)
    }

    /// Two claims that the same volume suits cannot both have it.
    fn has_a_volume_for_each(&self, claims: &[Prospect], node: &str) -> bool {
        let (reaches, mut taken) =
            (|terms: &Vec<Term>| self.scheduler.node_meets(node, terms), BTreeSet::new());
        claims.iter().all(|claim| {
            let Prospect::Open(volumes, class) = claim else { return true };
            let near = volumes
                .iter()
                .filter(|(meta, volume)| !taken.contains(&meta.key) && volume.reach.iter().all(reaches));
            match near.min_by_key(|(_, volume)| volume.size()) {
                Some((meta, _)) => taken.insert(&meta.key),
                None => class.is_some_and(|class| class.topologies.is_empty() || reaches(&class.topologies)),
            }
        })
    }

    /// Takes the next step towards binding each claim for `node`. `promised` holds the claims that have
    /// been seen to name it; a provisioner that gives up takes that back.
    pub(super) fn prepare_volumes(
        &mut self,
        shape: &PodShape,
        pod: &Name,
        node: &Name,
        promised: &mut BTreeSet<Key>,
    ) -> Preparation {
        let mut waiting = None;
        for (key, own) in self.storage.smallest_first(shape) {
            let reaches = |terms: &Vec<Term>| self.scheduler.node_meets(node, terms);
            let failure = |what: &str| {
                Preparation::Failed(Reason::awaiting_volume(format!("The claim {} {what} {node}.", key.name)))
            };
            let prospect = match self.storage.prospect(key, own.as_ref().map(|_| pod)) {
                Ok(prospect) => prospect,
                Err(reason) => {
                    waiting = waiting.or(Some(reason));
                    continue;
                }
            };
            let claim = &self.storage.claims[key].0;
            let write = match &prospect {
                _ if !prospect.reach().iter().all(reaches) => return failure("cannot have a volume on"),
                Prospect::Bound(_) => continue,
                Prospect::Promised(..) => {
                    promised.insert(key.clone());
                    None
                }
                Prospect::Open(..) if promised.contains(key) => {
                    return failure("could not be provisioned on");
                }
                Prospect::Open(volumes, class) => {
                    let near = volumes.iter().filter(|(_, volume)| volume.reach.iter().all(reaches));
                    match near.min_by_key(|(_, volume)| volume.size()) {
                        Some((_, volume)) if volume.claim.as_ref().is_some_and(|(_, uid)| uid.is_some()) => {
                            None
                        }
                        Some((volume, _)) => Some((volume.key.of(Kind::Volume), set_aside(volume, claim))),
                        None if class.is_some() => Some((key.of(Kind::Claim), select_node(claim, node))),
                        None => return failure("cannot have a volume on"),
                    }
                }
            };
            if let Some((target, verb)) = write {
                // One that an admin has set aside needs no pick, and would lose it at each review.
                let is_unclaimed = |(_, volume): &(Meta, Volume)| volume.claim.is_none();
                if target.kind == Kind::Volume
                    && self.storage.volumes.get(&target.key.name).is_some_and(is_unclaimed)
                {
                    self.storage.has_changed |=
                        self.storage.picks.insert(target.key.name.clone(), key.clone()).is_none();
                }
                self.chore(target, verb, None);
            }
            waiting =
                waiting.or(Some(Reason::awaiting_volume(format!("The claim {} is being bound.", key.name))));
        }
        waiting.map_or(Preparation::Done, Preparation::Waiting)
    }

    pub(super) fn drop_picks(&mut self, shape: &PodShape) {
        let dropped =
            self.storage.picks.extract_if(.., |_, claim| shape.claims.iter().any(|(own, _)| own == claim));
        self.storage.has_changed |= dropped.count() > 0;
    }

    pub(super) fn review_storage(&mut self) {
        while std::mem::take(&mut self.storage.has_changed) {
            let storage = &mut self.storage;
            storage.picks.retain(|name, _| {
                storage.volumes.get(name).is_some_and(|(_, volume)| volume.claim.is_none())
            });
            let uses = storage.claims.iter().map(|(key, (_, claim))| {
                let is_exclusive = claim.terms.modes.iter().any(|mode| mode == "ReadWriteOncePod");
                (claim_id(key), VolumeUse { driver: storage.driver_of(claim).cloned(), is_exclusive })
            });
            self.scheduler.set_volumes(uses.collect());
            self.to_review.append(&mut storage.watchers);
            self.prepare_all();
        }
    }
}

fn select_node(claim: &Meta, node: &str) -> Verb {
    Verb::MergePatch(
        json!({"metadata": {"resourceVersion": claim.revision.to_string(), "annotations": {SELECTED_NODE: node}}}),
    )
}

fn set_aside(volume: &Meta, claim: &Meta) -> Verb {
    let Key { namespace, name } = &claim.key;
    Verb::MergePatch(json!({
        "metadata": {"resourceVersion": volume.revision.to_string(), "annotations": {"pv.kubernetes.io/bound-by-controller": "yes"}},
        "spec": {"claimRef": {"apiVersion": "v1", "kind": Kind::Claim.name(), "namespace": namespace, "name": name, "uid": claim.uid}},
    }))
}
