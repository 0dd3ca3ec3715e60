//! What a pod asks of a node. For a template it is read from the reply to a dry run, which shows the pod
//! as admission will leave it.

use std::sync::Arc;

use k8s_openapi::api::core::v1::EphemeralVolumeSource;
use serde::Deserialize;

use super::PodSpan;
use super::amounts::bounded;
use super::devices::{ContainerDevices, PodClaim};
use super::disks::DiskSources;
use super::pod::PodObject;
use super::storage::ClaimTerms;
use super::{Key, SCHEDULER_NAME};
use crate::api::keys;
use crate::scheduler::{DeviceUse, HostPort, Name, NodeFilter, PodConstraints, Resource, Resources, Test};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodShape {
    pub request: Resources,
    pub filter: NodeFilter,
    pub constraints: Arc<PodConstraints>,
    /// With the terms of those that are made for the pod.
    pub claims: Vec<(Key, Option<ClaimTerms>)>,
    pub device_claims: Vec<PodClaim>,
    /// The containers that request any device, in the order in which they start.
    pub container_devices: Vec<ContainerDevices>,
    pub is_gated: bool,
    pub span: PodSpan,
    /// The field of a hard constraint that Bobbin cannot honour.
    pub unsupported: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodVolume {
    name: String,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<Box<EphemeralVolumeSource>>,
    #[serde(flatten)]
    disk: DiskSources,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimSource {
    claim_name: String,
}

pub fn claim_id(claim: &Key) -> Name {
    format!("{}/{}", claim.namespace, claim.name).into()
}

impl PodShape {
    pub fn of_template(json: &str) -> serde_json::Result<Self> {
        let mut pod: PodObject = serde_json::from_str(json)?;
        let mut labels = pod.metadata.labels.unpacked::<&str>();
        labels.remove(keys::INDEX);
        pod.metadata.labels = labels.into();
        let mut shape = pod.shape(pod.constraints());
        let fields = [
            ("nodeName", pod.spec.node_name.as_ref().is_some_and(|name| !name.is_empty())),
            ("schedulerName", pod.spec.scheduler_name.as_deref().is_some_and(|name| name != SCHEDULER_NAME)),
            ("schedulingGroup", pod.spec.scheduling_group.is_some()),
        ];
        shape.unsupported = fields
            .into_iter()
            .find(|(_, is_used)| *is_used)
            .map(|(field, _)| field.into())
            .or(shape.unsupported);
        Ok(shape)
    }

    /// A class may back any device that it requests.
    pub fn may_need_claims(&self) -> bool {
        !self.device_claims.is_empty() || !self.container_devices.is_empty()
    }

    /// The one node that its affinity allows, as a DaemonSet's pod has it.
    pub fn pinned_to(&self) -> Option<&Name> {
        let [term] = self.filter.affinity.as_deref()? else { return None };
        match term.node_name.as_slice() {
            [Test::In(names)] if names.len() == 1 => names.first(),
            _ => None,
        }
    }
}

impl PodObject {
    pub fn shape(&self, constraints: Arc<PodConstraints>) -> PodShape {
        PodShape {
            request: self.request(),
            filter: self.filter(),
            constraints,
            claims: self.claims().collect(),
            span: self.span(),
            is_gated: !self.spec.scheduling_gates.is_empty(),
            unsupported: self.unsupported().map(String::from),
            device_claims: self.spec.resource_claims.clone(),
            container_devices: self.container_devices(),
        }
    }

    pub fn constraints(&self) -> Arc<PodConstraints> {
        let lasting = self
            .spec
            .containers
            .iter()
            .chain(self.spec.init_containers.iter().filter(|each| each.is_sidecar()));
        let ports = lasting.flat_map(|container| &container.ports).filter_map(|port| {
            Some(HostPort {
                port: port.host_port.filter(|port| *port > 0)?,
                protocol: port.protocol.as_deref().unwrap_or("TCP").into(),
                address: port
                    .host_ip
                    .as_deref()
                    .filter(|address| !matches!(*address, "" | "0.0.0.0"))
                    .map(Name::from),
            })
        });
        Arc::new(PodConstraints {
            namespace: self.metadata.key.namespace.clone(),
            labels: self.metadata.labels.clone(),
            is_terminating: self.metadata.deleting.is_some(),
            ports: ports.collect(),
            claims: self.claims().map(|(claim, _)| claim_id(&claim)).collect(),
            own_volumes: self.spec.volumes.iter().filter_map(|volume| volume.disk.volume()).collect(),
            devices: self.has_devices().then(|| DeviceUse::Held(self.metadata.uid.clone()).into()),
            rules: self.rules(),
        })
    }

    fn unsupported(&self) -> Option<&'static str> {
        let is_known = |operator: &str| matches!(operator, "" | "Equal" | "Exists" | "Gt" | "Lt");
        let mut operators =
            self.spec.tolerations.iter().filter_map(|toleration| toleration.operator.as_deref());
        (!operators.all(is_known)).then_some("tolerations[].operator")
    }

    /// Whether it has a node, and claims that may be reserved for it.
    fn has_devices(&self) -> bool {
        let has_claims =
            !self.spec.resource_claims.is_empty() || self.status.extended_resource_claim_status.is_some();
        has_claims && self.spec.node_name.as_ref().is_some_and(|name| !name.is_empty())
    }

    fn container_devices(&self) -> Vec<ContainerDevices> {
        let init = self.spec.init_containers.iter().map(|container| (container, container.is_sidecar()));
        let all = init.chain(self.spec.containers.iter().map(|container| (container, true)));
        let each = all.filter_map(|(container, is_lasting)| {
            let requests: Resources = bounded(&container.resources.requests)
                .iter()
                .filter(|(resource, _)| Resource::is_device(resource))
                .collect();
            (!requests.is_zero()).then(|| ContainerDevices {
                name: container.name.as_str().into(),
                is_lasting,
                requests,
            })
        });
        each.collect()
    }

    fn claims(&self) -> impl Iterator<Item = (Key, Option<ClaimTerms>)> {
        let pod = &self.metadata.key;
        self.spec.volumes.iter().filter_map(|volume| {
            if let Some(source) = &volume.persistent_volume_claim {
                return Some((pod.sibling(&source.claim_name), None));
            }
            let terms = ClaimTerms::from(&volume.ephemeral.as_ref()?.volume_claim_template.as_ref()?.spec);
            Some((pod.sibling(&format!("{}-{}", pod.name, volume.name)), Some(terms)))
        })
    }
}
