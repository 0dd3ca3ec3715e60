//! Where a pod's volumes let it run, and binding the claims that wait for their first consumer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use crate::engine::cluster::Storage;
use crate::engine::context::Context;
use crate::engine::worklist::Pass;
use crate::model::{ClaimTerms, Key, Kind, Meta, PodShape, Reason, Verb, Volume};
use crate::scheduler::{AskSpec, Name, OwnVolume, Scheduler, Term, Test};

const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

/// The volumes that have been chosen for a claim, and do not show it yet.
#[derive(Debug, Default)]
pub struct VolumePicks {
    /// By volume.
    claims: BTreeMap<Name, Key>,
}

/// What can become of a claim.
enum ClaimOptions<'a> {
    Bound(&'a Volume),
    /// The claim's volume is being provisioned for this node.
    Promised(&'a str, Provisioning),
    /// The claim can have one of these volumes, or a new one.
    Open(Vec<(&'a Meta, &'a Volume)>, Option<Provisioning>),
}

/// The nodes for which a volume can be provisioned. `None` is any.
type Provisioning = Option<Vec<Term>>;

/// How the volumes of a pod that has been granted a node stand.
pub enum Preparation {
    Done,
    Waiting(Reason),
    /// The pod must be placed afresh.
    Failed(Reason),
}

impl VolumePicks {
    /// Adds what the shape's volumes ask of a node to `spec`. Returns whether they are all bound. `pod` is a UID,
    /// and `None` for a template, whose own claims do not exist yet.
    pub fn constrain(
        &self,
        spec: &mut AskSpec,
        shape: &PodShape,
        pod: Option<&Name>,
        storage: &Storage,
        scheduler: &Scheduler,
    ) -> Result<bool, Reason> {
        let (mut are_bound, mut choosers) = (true, Vec::new());
        for (key, own) in storage.smallest_first(shape) {
            let prospect = match own.as_ref().filter(|_| pod.is_none()) {
                Some(terms) => self.prospect_of_template(spec, terms, storage)?,
                None => Some(self.prospect(key, pod.filter(|_| own.is_some()), storage)?),
            };
            are_bound &= matches!(prospect, Some(ClaimOptions::Bound(_)));
            spec.filter.volumes.extend(prospect.iter().flat_map(ClaimOptions::reach));
            choosers.extend(prospect.filter(
                |prospect| matches!(prospect, ClaimOptions::Open(volumes, _) if !volumes.is_empty()),
            ));
        }
        if choosers.len() > 1 {
            let short =
                scheduler.node_names().filter(|node| !has_a_volume_for_each(&choosers, node, scheduler));
            let mut short: Vec<Name> = short.cloned().collect();
            short.sort();
            spec.filter.volumes.push(vec![Term { node_name: vec![Test::NotIn(short)], ..Term::default() }]);
        }
        Ok(are_bound)
    }

    /// Takes the next step towards binding each of a pod's claims for `node`. `pod` is a UID. `promised` holds the
    /// claims that have been seen to name the node; a provisioner that gives up takes that back.
    pub(super) fn prepare(
        &mut self,
        shape: &PodShape,
        pod: &Name,
        node: &Name,
        promised: &mut BTreeSet<Key>,
        storage: &Storage,
        cx: &mut Context,
    ) -> Preparation {
        let mut waiting = None;
        for (key, own) in storage.smallest_first(shape) {
            let reaches = |terms: &Vec<Term>| cx.scheduler.node_meets(node, terms);
            let failure = |what: &str| {
                Preparation::Failed(Reason::awaiting_volume(format!("The claim {} {what} {node}.", key.name)))
            };
            let prospect = match self.prospect(key, own.as_ref().map(|_| pod), storage) {
                Ok(prospect) => prospect,
                Err(reason) => {
                    waiting = waiting.or(Some(reason));
                    continue;
                }
            };
            let claim = &storage.claims[key].0;
            let write = match &prospect {
                // The free storage that a promised claim had is soon taken by its own volume.
                ClaimOptions::Promised(promised_node, _) if *promised_node == &**node => {
                    promised.insert(key.clone());
                    None
                }
                ClaimOptions::Promised(..) => return failure("cannot have a volume on"),
                _ if !prospect.reach().iter().all(reaches) => return failure("cannot have a volume on"),
                ClaimOptions::Bound(_) => continue,

                ClaimOptions::Open(..) if promised.contains(key) => {
                    return failure("could not be provisioned on");
                }
                ClaimOptions::Open(volumes, class) => {
                    let near = volumes.iter().filter(|(_, volume)| volume.reach.iter().all(reaches));
                    match near.min_by_key(|(_, volume)| volume.size()) {
                        Some((_, volume)) if volume.claim.as_ref().is_some_and(|(_, uid)| uid.is_some()) => {
                            None
                        }
                        Some((volume, _)) => Some((volume.key.of(Kind::Volume), set_aside(volume, claim))),
                        None if can_provision(class, node, &cx.scheduler) => {
                            Some((key.of(Kind::Claim), select_node(claim, node)))
                        }
                        None => return failure("cannot have a volume on"),
                    }
                }
            };
            if let Some((target, verb)) = write {
                // A volume that an admin has set aside needs no pick, and would lose it at each review.
                if target.kind == Kind::Volume
                    && storage.is_unclaimed(&target.key.name)
                    && self.claims.insert(target.key.name.clone(), key.clone()).is_none()
                {
                    cx.worklist.request(Pass::Storage);
                }
                cx.write_once(target, verb);
            }
            waiting =
                waiting.or(Some(Reason::awaiting_volume(format!("The claim {} is being bound.", key.name))));
        }
        waiting.map_or(Preparation::Done, Preparation::Waiting)
    }

    /// Returns whether any volume had been picked for the shape's claims.
    pub(super) fn forget_claims_of(&mut self, shape: &PodShape) -> bool {
        self.claims.extract_if(.., |_, claim| shape.claims.iter().any(|(own, _)| own == claim)).count() > 0
    }

    /// Forgets the picks of volumes that are gone, or that name a claim by now.
    pub(super) fn forget_settled(&mut self, storage: &Storage) {
        self.claims.retain(|volume, _| storage.is_unclaimed(volume));
    }

    /// The prospect of a claim that will be made for each pod. `None` if it binds at once, and so may turn out to be anywhere.
    fn prospect_of_template<'a>(
        &self,
        spec: &mut AskSpec,
        terms: &ClaimTerms,
        storage: &'a Storage,
    ) -> Result<Option<ClaimOptions<'a>>, Reason> {
        let Some((name, class)) = storage.class_of(terms) else { return Ok(None) };
        if let Some((pod, driver)) = spec.constraints.as_mut().zip(class.provisioner.clone()) {
            let volume = OwnVolume { driver: Some(driver), ..OwnVolume::default() };
            Arc::make_mut(pod).own_volumes = pod.own_volumes.iter().cloned().chain([volume]).collect();
        }
        if !class.waits_for_pod {
            spec.filter.volumes.extend(Some(class.topologies.clone()).filter(|terms| !terms.is_empty()));
            return Ok(None);
        }
        let awaiting =
            |what: &str| Reason::awaiting_volume(format!("Its ephemeral claim of the class {name} {what}."));
        self.open(terms, None, storage).map(Some).map_err(awaiting)
    }

    /// `owner` is the UID of the pod that the claim must have been made for.
    fn prospect<'a>(
        &self,
        key: &Key,
        owner: Option<&Name>,
        storage: &'a Storage,
    ) -> Result<ClaimOptions<'a>, Reason> {
        let awaiting = |what: &str| Reason::awaiting_volume(format!("The claim {} {what}.", key.name));
        let (meta, claim) = storage.claims.get(key).ok_or_else(|| awaiting("does not exist"))?;
        if meta.deleting.is_some() {
            return Err(awaiting("is being deleted"));
        }
        if owner.is_some_and(|uid| meta.owners.iter().all(|owner| *owner.uid != **uid)) {
            return Err(awaiting("was not made for this pod"));
        }
        match (&claim.volume, &meta.annotations.selected_node) {
            (Some(name), _) if meta.annotations.bind_completed.is_some() => storage
                .volumes
                .get(name)
                .map(|(_, volume)| ClaimOptions::Bound(volume))
                .ok_or_else(|| awaiting("has lost its volume")),
            (None, Some(node)) => match storage.class_of(&claim.terms) {
                Some((name, class)) if class.waits_for_pod && class.provisioner.is_some() => Ok(
                    ClaimOptions::Promised(node, storage.provisioning_reach((name, class), claim.terms.size)),
                ),
                _ => Err(awaiting("is not bound yet")),
            },
            (None, None) => self.open(&claim.terms, Some(meta), storage).map_err(awaiting),
            _ => Err(awaiting("is not bound yet")),
        }
    }

    /// The prospect of a claim that has no volume. The error says what the claim lacks.
    fn open<'a>(
        &self,
        terms: &ClaimTerms,
        claim: Option<&Meta>,
        storage: &'a Storage,
    ) -> Result<ClaimOptions<'a>, &'static str> {
        let (name, class) =
            storage.class_of(terms).filter(|(_, class)| class.waits_for_pod).ok_or("is not bound yet")?;
        let volumes = || storage.volumes.values().map(|(meta, volume)| (meta, volume));
        let is_set_aside = |(meta, volume): &(&Meta, &Volume)| {
            claim.is_some_and(|claim| match &volume.claim {
                Some((key, uid)) => *key == claim.key && uid.as_deref().is_none_or(|uid| *uid == *claim.uid),
                None => self.claims.get(&meta.key.name) == Some(&claim.key),
            })
        };
        let is_usable =
            |(meta, volume): &(&Meta, &Volume)| meta.deleting.is_none() && volume.could_hold(terms);
        if let Some(own) = volumes().filter(is_set_aside).find(is_usable) {
            return Ok(ClaimOptions::Open(vec![own], None));
        }
        let is_free = |(meta, volume): &(&Meta, &Volume)| {
            volume.is_available && volume.claim.is_none() && !self.claims.contains_key(&meta.key.name)
        };
        let free: Vec<_> =
            volumes().filter(is_free).filter(|(_, volume)| volume.suits(terms, name)).collect();
        let provisioning =
            class.provisioner.as_ref().map(|_| storage.provisioning_reach((name, class), terms.size));
        match &provisioning {
            None if free.is_empty() => Err("has no volume that suits it"),
            Some(Some(nowhere)) if free.is_empty() && nowhere.is_empty() => {
                Err("is larger than the free storage of its class anywhere")
            }
            _ => Ok(ClaimOptions::Open(free, provisioning)),
        }
    }
}

impl ClaimOptions<'_> {
    /// Where the claim's volume can be reached from. A node must match one term in each list.
    fn reach(&self) -> Vec<Vec<Term>> {
        match self {
            Self::Bound(volume) => volume.reach.clone(),
            Self::Promised(node, provisioning) => {
                let named = vec![Term { node_name: vec![Test::In(vec![(*node).into()])], ..Term::default() }];
                [named].into_iter().chain(provisioning.clone()).collect()
            }
            Self::Open(volumes, class) => {
                let existing = volumes.iter().map(|(_, volume)| volume.reach.first());
                let options = existing.chain(class.as_ref().map(Option::as_ref));
                let limited: Option<Vec<&Vec<Term>>> = options.collect();
                limited.map(|options| options.into_iter().flatten().cloned().collect()).into_iter().collect()
            }
        }
    }
}

/// Whether each claim can have a volume on the node. Two claims that the same volume suits cannot both have it.
fn has_a_volume_for_each(claims: &[ClaimOptions], node: &str, scheduler: &Scheduler) -> bool {
    let reaches = |terms: &Vec<Term>| scheduler.node_meets(node, terms);
    let mut taken = BTreeSet::new();
    claims.iter().all(|claim| {
        let ClaimOptions::Open(volumes, class) = claim else { return true };
        let near = volumes
            .iter()
            .filter(|(meta, volume)| !taken.contains(&meta.key) && volume.reach.iter().all(reaches));
        match near.min_by_key(|(_, volume)| volume.size()) {
            Some((meta, _)) => taken.insert(&meta.key),
            None => can_provision(class, node, scheduler),
        }
    })
}

fn can_provision(provisioning: &Option<Provisioning>, node: &str, scheduler: &Scheduler) -> bool {
    provisioning
        .as_ref()
        .is_some_and(|reach| reach.as_ref().is_none_or(|terms| scheduler.node_meets(node, terms)))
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
