//! What a pod asks of a node. For a template it is read from the reply to a dry run, which shows the pod
//! as admission will leave it.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::EphemeralVolumeSource;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::PodSpan;
use super::pod::PodObject;
use super::storage::ClaimTerms;
use super::{Key, SCHEDULER_NAME};
use crate::api::keys;
use crate::scheduler::{HostPort, Name, NodeFilter, PodConstraints, Resources, Test};

/// Disks that are named in the pod itself, and that attach to a node.
const INLINE_DISKS: [&str; 9] = [
    "awsElasticBlockStore",
    "azureDisk",
    "cinder",
    "gcePersistentDisk",
    "iscsi",
    "rbd",
    "portworxVolume",
    "vsphereVolume",
    "photonPersistentDisk",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodShape {
    pub request: Resources,
    pub filter: NodeFilter,
    pub constraints: Arc<PodConstraints>,
    /// With the terms of those that are made for the pod.
    pub claims: Vec<(Key, Option<ClaimTerms>)>,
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
    others: BTreeMap<String, IgnoredAny>,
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
        ];
        shape.unsupported = fields
            .into_iter()
            .find(|(_, is_used)| *is_used)
            .map(|(field, _)| field.into())
            .or(shape.unsupported);
        Ok(shape)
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
        let mut sources = self.spec.volumes.iter().flat_map(|volume| volume.others.keys());
        let disk = sources
            .find(|source| INLINE_DISKS.contains(&source.as_str()))
            .map(|source| format!("volumes[].{source}"));
        PodShape {
            request: self.request(),
            filter: self.filter(),
            constraints,
            claims: self.claims().collect(),
            span: self.span(),
            is_gated: !self.spec.scheduling_gates.is_empty(),
            unsupported: (!self.spec.resource_claims.is_empty()).then(|| "resourceClaims".into()).or(disk),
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
            new_volumes: Box::default(),
            rules: self.rules(),
        })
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
