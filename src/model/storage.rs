//! What placement needs to know of claims, volumes, storage classes and attach limits.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, PersistentVolumeClaimSpec};
use k8s_openapi::api::storage::v1::{CSIDriver, CSINode, CSIStorageCapacity, StorageClass, VolumeAttachment};
use k8s_openapi::apimachinery::pkg::api::resource;
use serde::Deserialize;
use serde_json::json;

use super::disks::{DiskSources, driver_for};
use super::rules::{node_terms, selector};
use super::{Key, Meta};
use crate::api::Quantity;
use crate::scheduler::{Labels, Name, Selector, Term, Test, matches};

const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

/// Older volumes say where they are by these labels, and not by an affinity.
/// Each has its former name beside it.
const ZONE_LABELS: [[&str; 2]; 2] = [
    ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"],
    ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"],
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClaimTerms {
    /// `None` stands for the default class, and empty for none.
    pub class: Option<Name>,
    pub modes: Vec<String>,
    is_block: bool,
    attributes_class: String,
    pub size: i64,
    selector: Selector,
}

#[derive(Debug)]
pub struct VolumeClaim {
    pub terms: ClaimTerms,
    pub volume: Option<Name>,
}

#[derive(Debug)]
pub struct Volume {
    /// What it offers, put as a claim would ask for it.
    offer: ClaimTerms,
    labels: Labels,
    /// For each, a node must match one of the terms.
    pub reach: Vec<Vec<Term>>,
    pub driver: Option<Name>,
    /// The driver's name for it.
    pub handle: Option<Name>,
    /// With its UID, unless the volume was set aside for it by name.
    pub claim: Option<(Key, Option<String>)>,
    pub is_available: bool,
}

#[derive(Debug)]
pub struct VolumeClass {
    pub waits_for_pod: bool,
    pub provisioner: Option<Name>,
    /// Empty is anywhere.
    pub topologies: Vec<Term>,
}

#[derive(Debug)]
pub struct CsiDriver {
    /// Whether it publishes how much it can provision, and where.
    pub tracks_capacity: bool,
    /// Whether its volumes keep a pod off the nodes that lack it.
    pub is_required: bool,
}

/// The largest volume of a class that can be provisioned for some nodes.
#[derive(Debug)]
pub struct FreeStorage {
    pub class: Name,
    pub largest: Option<i64>,
    /// `None` selects no node.
    pub nodes: Option<Selector>,
}

#[derive(Debug)]
pub struct Attachment {
    pub node: Name,
    pub driver: Name,
    pub volume: Option<Name>,
}

fn size(list: Option<&BTreeMap<String, resource::Quantity>>) -> i64 {
    list.and_then(|list| Quantity::from(list.get("storage")?.0.as_str()).units()).unwrap_or(0)
}

impl From<&PersistentVolumeClaimSpec> for ClaimTerms {
    fn from(spec: &PersistentVolumeClaimSpec) -> Self {
        Self {
            class: spec.storage_class_name.as_deref().map(Name::from),
            modes: spec.access_modes.clone().unwrap_or_default(),
            is_block: spec.volume_mode.as_deref() == Some("Block"),
            attributes_class: spec.volume_attributes_class_name.clone().unwrap_or_default(),
            size: size(spec.resources.as_ref().and_then(|resources| resources.requests.as_ref())),
            selector: spec.selector.as_ref().and_then(selector).unwrap_or_default(),
        }
    }
}

impl From<PersistentVolumeClaim> for VolumeClaim {
    fn from(claim: PersistentVolumeClaim) -> Self {
        let spec = claim.spec.unwrap_or_default();
        Self {
            terms: (&spec).into(),
            volume: spec.volume_name.filter(|name| !name.is_empty()).map(Name::from),
        }
    }
}

/// For each zone label that a volume has, a node must match one of the terms.
fn zone_terms(labels: &Labels) -> Vec<Vec<Term>> {
    let term = |labels: Selector| Term { labels, ..Term::default() };
    // A node that has none of these labels is not held to them.
    let unzoned =
        term(ZONE_LABELS.as_flattened().iter().map(|key| ((*key).into(), Test::DoesNotExist)).collect());
    let names = ZONE_LABELS.into_iter().flat_map(|[name, former]| [(name, None), (former, Some(name))]);
    let each = names.filter_map(|(key, successor)| {
        let test = Test::In(labels.get(key)?.split("__").map(Name::from).collect());
        let renamed =
            successor.map(|name| term(vec![(key.into(), Test::DoesNotExist), (name.into(), test.clone())]));
        Some([term(vec![(key.into(), test)]), unzoned.clone()].into_iter().chain(renamed).collect())
    });
    each.collect()
}

impl Volume {
    pub fn new(volume: PersistentVolume, meta: &Meta) -> Self {
        let (spec, labels) = (volume.spec.unwrap_or_default(), meta.labels.unpacked());
        let zones = zone_terms(&labels);
        let disk = || DiskSources::deserialize(json!(spec)).ok()?.volume();
        let (driver, handle) = match &spec.csi {
            Some(csi) => (Some(csi.driver.as_str().into()), Some(csi.volume_handle.as_str().into())),
            None => disk().map(|disk| (disk.driver, disk.handle)).unwrap_or_default(),
        };
        let affinity = spec.node_affinity.and_then(|affinity| affinity.required).as_ref().map(node_terms);
        let phase = volume.status.and_then(|status| status.phase);
        Self {
            offer: ClaimTerms {
                class: spec.storage_class_name.map(Name::from),
                modes: spec.access_modes.unwrap_or_default(),
                is_block: spec.volume_mode.as_deref() == Some("Block"),
                attributes_class: spec.volume_attributes_class_name.clone().unwrap_or_default(),
                size: size(spec.capacity.as_ref()),
                selector: Selector::new(),
            },
            labels,
            reach: affinity.into_iter().chain(zones).collect(),
            driver,
            handle,
            claim: spec.claim_ref.map(|claim| {
                (Key::new(&claim.namespace.unwrap_or_default(), &claim.name.unwrap_or_default()), claim.uid)
            }),
            is_available: phase.as_deref() == Some("Available") && meta.deleting.is_none(),
        }
    }

    pub fn size(&self) -> i64 {
        self.offer.size
    }

    /// Whether the volume suits the claim, by the fewer checks that apply to one set aside for it.
    pub fn could_hold(&self, claim: &ClaimTerms) -> bool {
        let offer = &self.offer;
        offer.size >= claim.size
            && offer.is_block == claim.is_block
            && offer.attributes_class == claim.attributes_class
    }

    pub fn suits(&self, claim: &ClaimTerms, class: &Name) -> bool {
        let offer = &self.offer;
        offer.class.as_ref() == Some(class)
            && self.could_hold(claim)
            && claim.modes.iter().all(|mode| offer.modes.contains(mode))
            && matches(&claim.selector, &self.labels)
    }
}

impl From<StorageClass> for VolumeClass {
    fn from(class: StorageClass) -> Self {
        let topologies = class.allowed_topologies.into_iter().flatten().map(|term| {
            let labels = term.match_label_expressions.into_iter().flatten();
            let labels = labels
                .map(|each| (each.key.into(), Test::In(each.values.into_iter().map(Name::from).collect())));
            Term { labels: labels.collect(), ..Term::default() }
        });
        Self {
            waits_for_pod: class.volume_binding_mode.as_deref() == Some("WaitForFirstConsumer"),
            provisioner: Some(class.provisioner)
                .filter(|name| name != NO_PROVISIONER)
                .map(|name| driver_for(&name).into()),
            topologies: topologies.collect(),
        }
    }
}

impl From<CSIDriver> for CsiDriver {
    fn from(CSIDriver { spec, .. }: CSIDriver) -> Self {
        Self {
            tracks_capacity: spec.storage_capacity == Some(true),
            is_required: spec.prevent_pod_scheduling_if_missing == Some(true),
        }
    }
}

impl From<CSIStorageCapacity> for FreeStorage {
    fn from(free: CSIStorageCapacity) -> Self {
        Self {
            class: free.storage_class_name.into(),
            largest: free
                .maximum_volume_size
                .or(free.capacity)
                .and_then(|size| Quantity::from(size.0.as_str()).units()),
            nodes: free.node_topology.as_ref().and_then(selector),
        }
    }
}

impl From<VolumeAttachment> for Attachment {
    fn from(VolumeAttachment { spec, .. }: VolumeAttachment) -> Self {
        Self {
            node: spec.node_name.into(),
            driver: spec.attacher.into(),
            volume: spec.source.persistent_volume_name.map(Name::from),
        }
    }
}

/// By each driver that the node has.
pub fn attach_limits(node: CSINode) -> BTreeMap<Name, i64> {
    let drivers = node.spec.drivers.into_iter();
    let limits = drivers.map(|driver| (driver.name.into(), driver.allocatable.and_then(|own| own.count)));
    limits.map(|(driver, limit)| (driver, limit.map_or(i64::MAX, i64::from))).collect()
}
