//! The claim that delivers a pod's extended resources, on a node where a device class backs them.

use serde_json::{Value, json};

use super::claims::{CLAIM_FINALIZER, ClaimSpec};
use super::stock::DeviceStock;
use crate::model::{Key, Kind, fingerprint};
use crate::scheduler::{Name, Resource, Resources};

/// The annotation by which Kubernetes knows such a claim.
pub(super) const MARK: &str = "resource.kubernetes.io/extended-resource-claim";

/// What one container requests of the resources that a class could back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ContainerDevices {
    pub name: Name,
    /// False for an init container that ends before the next starts.
    pub is_lasting: bool,
    pub requests: Resources,
}

#[derive(Debug, Default)]
pub struct ExtendedClaim {
    /// Each request's name, resource, class and count.
    requests: Vec<(String, Resource, Name, i64)>,
    /// Each container, with the place of a request whose devices it gets.
    uses: Vec<(Name, usize)>,
}

impl ExtendedClaim {
    /// For the resources that a class backs and that are `wanted`. The containers are in the order in which they start.
    pub fn new(
        containers: &[ContainerDevices],
        stock: &DeviceStock,
        wanted: impl Fn(&Resource) -> bool,
    ) -> Option<Self> {
        let all = containers.iter().fold(Resources::default(), |mut all, container| {
            all.raise_to(&container.requests);
            all
        });
        let mut claim = Self::default();
        for resource in all.kinds().filter(wanted) {
            if let Some(class) = stock.class_backing(&resource) {
                claim.add(containers, &resource, class);
            }
        }
        Some(claim).filter(|claim| !claim.requests.is_empty())
    }

    /// An init container borrows the devices of those that start after it. One more request covers what any of them lacks.
    fn add(&mut self, containers: &[ContainerDevices], resource: &Resource, class: &Name) {
        let (mut later, mut short, mut lacking) = (Vec::new(), Vec::new(), 0);
        for container in containers.iter().rev() {
            let mut count = container.requests.get(resource) / resource.unit();
            if container.is_lasting && count > 0 {
                later.push(self.add_request(resource, class, count));
                self.uses.push((container.name.clone(), self.requests.len() - 1));
                continue;
            }
            for request in later.iter().rev() {
                self.uses.extend((count > 0).then(|| (container.name.clone(), *request)));
                count -= self.requests[*request].3;
            }
            short.extend((count > 0).then(|| container.name.clone()));
            lacking = count.max(lacking);
        }
        if lacking > 0 {
            let request = self.add_request(resource, class, lacking);
            self.uses.extend(short.into_iter().map(|container| (container, request)));
        }
    }

    /// Its name does not depend on which other resources the claim has.
    fn add_request(&mut self, resource: &Resource, class: &Name, count: i64) -> usize {
        let number = self.requests.iter().filter(|(_, own, ..)| own == resource).count();
        let name = format!("request-{:08x}-{number}", fingerprint(resource.name()) >> 32);
        self.requests.push((name, resource.clone(), class.clone(), count));
        self.requests.len() - 1
    }

    pub fn spec(&self) -> ClaimSpec {
        ClaimSpec::of(&self.devices())
    }

    /// The resource that each request delivers.
    pub fn resources(&self) -> Vec<Resource> {
        self.requests.iter().map(|(_, resource, ..)| resource.clone()).collect()
    }

    /// Nothing in it is random, so a create that is sent twice makes one claim.
    pub fn key(&self, pod: &Key, uid: &str) -> Key {
        let stem = pod.name[..pod.name.floor_char_boundary(200)].trim_end_matches(['-', '.']);
        let hash = fingerprint(&format!("{uid} {}", self.spec().fingerprint())) >> 32;
        pod.sibling(&format!("{stem}-extended-resources-{hash:08x}"))
    }

    pub fn manifest(&self, pod: &Key, uid: &str) -> Value {
        let owner =
            json!({"apiVersion": "v1", "kind": "Pod", "name": pod.name, "uid": uid, "controller": true});
        let metadata = json!({
            "namespace": pod.namespace, "name": self.key(pod, uid).name, "annotations": {MARK: "true"},
            "ownerReferences": [owner], "finalizers": [CLAIM_FINALIZER],
        });
        let kind = Kind::DeviceClaim;
        json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, "spec": {"devices": self.devices()}})
    }

    /// The pod's `extendedResourceClaimStatus`, which tells the kubelet which container gets which devices.
    pub fn pod_status(&self, pod: &Key, uid: &str) -> Value {
        let mappings = self.uses.iter().map(|(container, request)| {
            let (name, resource, ..) = &self.requests[*request];
            json!({"containerName": container, "resourceName": resource.name(), "requestName": name})
        });
        json!({"resourceClaimName": self.key(pod, uid).name, "requestMappings": mappings.collect::<Value>()})
    }

    fn devices(&self) -> Value {
        let requests = self.requests.iter().map(|(name, _, class, count)| {
            json!({"name": name, "exactly": {"deviceClassName": class, "allocationMode": "ExactCount", "count": count}})
        });
        json!({"requests": requests.collect::<Value>()})
    }
}
