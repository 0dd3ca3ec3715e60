//! What a pod's device claims ask for. The caller has already run their selectors.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::devices::{ClassResources, DeviceAmount, DeviceWeights, Inventory};
use super::filter::Toleration;
use crate::scheduler::ids::Name;
use crate::scheduler::resources::{Resource, Resources};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeviceUse {
    /// The pod has yet to be given its devices.
    Wanted(DeviceWant),
    /// The pod with this UID has those of the claims that are reserved for it.
    Held(Name),
}

#[derive(Clone, Debug)]
pub struct DeviceWant {
    /// The claims that had no devices. Pods whose claims ask for the same share them.
    pub needs: Arc<DeviceNeeds>,
    /// Which claim each of those is, and then the claims that have their devices.
    pub sources: Vec<ClaimOrigin>,
    /// The pod's own request. Its ask's has the least that its devices can come to as well.
    pub base: Resources,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ClaimOrigin {
    /// Each pod has its own, which it calls by this name.
    Own(Name),
    /// Pods share it. The name is unique in the cluster.
    Shared(Name),
    /// It is made for each pod's extended resources.
    Extended,
}

#[derive(Debug, Default)]
pub struct DeviceNeeds {
    pub inventory: Arc<Inventory>,
    pub claims: Vec<ClaimNeeds>,
}

#[derive(Debug, Default)]
pub struct ClaimNeeds {
    /// Each request's alternatives, the preferred first.
    pub requests: Vec<Vec<DeviceRequest>>,
    pub constraints: Vec<AttributeRule>,
    /// Tells the claim that this was read from apart from one that asks for something else.
    pub fingerprint: u64,
}

#[derive(Debug)]
pub struct DeviceRequest {
    /// `request`, or `request/alternative`.
    pub name: Name,
    pub class: ClassResources,
    pub weights: Arc<DeviceWeights>,
    /// The profiles that pass every selector.
    pub selected: FixedBitSet,
    /// `None` for all that the node reaches.
    pub count: Option<usize>,
    pub capacity: BTreeMap<Name, DeviceAmount>,
    pub tolerations: Vec<Toleration>,
    pub is_admin: bool,
    /// The resource that the request delivers. It is left out on a node whose device plug-in offers that.
    pub delivers: Option<Resource>,
}

/// The devices of some requests must all have the same value of an attribute, or all differ in it.
#[derive(Debug)]
pub struct AttributeRule {
    pub attribute: Name,
    pub is_distinct: bool,
    /// Empty is all.
    pub requests: Vec<Name>,
}

impl DeviceWant {
    pub(crate) fn shares_a_claim(&self) -> bool {
        self.sources.iter().any(|source| matches!(source, ClaimOrigin::Shared(_)))
    }

    pub(crate) fn has_alternatives(&self) -> bool {
        self.needs.claims.iter().flat_map(|claim| &claim.requests).any(|alternatives| alternatives.len() > 1)
    }
}

impl PartialEq for DeviceWant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.needs, &other.needs) && self.sources == other.sources && self.base == other.base
    }
}

impl Eq for DeviceWant {}

impl Hash for DeviceWant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sources.hash(state);
    }
}

impl DeviceRequest {
    /// Whether a rule or a configuration that names this is about the request.
    pub fn answers_to(&self, name: &str) -> bool {
        *self.name == *name || self.name.split_once('/').is_some_and(|(parent, _)| parent == name)
    }
}

impl AttributeRule {
    pub(crate) fn covers(&self, request: &DeviceRequest) -> bool {
        self.requests.is_empty() || self.requests.iter().any(|name| request.answers_to(name))
    }
}
