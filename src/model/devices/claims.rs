//! ResourceClaims, their templates, and how a pod names them.

use k8s_openapi::api::resource::v1 as wire;
use serde::Deserialize;
use serde_json::{Value, json};

use super::slices::thousandths;
use crate::model::rules::node_terms;
use crate::model::{Meta, Reason, fingerprint};
use crate::scheduler::{DevicePick, Name, Term, shared};

/// While a claim has this, Kubernetes takes its devices back once its pods have ended.
pub const CLAIM_FINALIZER: &str = "resource.kubernetes.io/delete-protection";

/// What a claim asks for, as JSON with its keys in order. Very many claims ask for the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimSpec(Name);

/// An entry of a pod's `resourceClaims`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct PodClaim {
    pub name: Name,
    #[serde(rename = "resourceClaimName")]
    pub claim: Option<Name>,
    #[serde(rename = "resourceClaimTemplateName")]
    pub template: Option<Name>,
}

#[derive(Debug)]
pub struct DeviceClaim {
    pub spec: ClaimSpec,
    pub finalizers: Vec<String>,
    /// Whether it was made for a pod's extended resources.
    pub is_extended: bool,
    pub allocation: Option<ClaimAllocation>,
}

#[derive(Debug)]
pub struct ClaimAllocation {
    pub picks: Vec<DevicePick>,
    pub reach: Option<Vec<Term>>,
    /// The name and UID of each pod that it is reserved for.
    pub pods: Vec<(Name, Name)>,
    /// Whether it is reserved for something else too, such as a group of pods.
    pub has_other_consumers: bool,
    pub readiness: Readiness,
    /// The whole status as JSON, since a write must send it all back.
    pub(super) status: Box<str>,
}

/// How the binding conditions of a claim's devices stand. Each has the device and the condition.
#[derive(Debug, PartialEq)]
pub enum Readiness {
    Ready,
    Awaiting(Name, String),
    Failed(Name, String),
}

/// Its spec and status are kept as they came, with any field that is newer than Bobbin.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClaimObject {
    metadata: ClaimMetadata,
    spec: Value,
    status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimMetadata {
    finalizers: Vec<String>,
    annotations: Value,
}

impl ClaimSpec {
    pub(super) fn of(devices: &Value) -> Self {
        Self(devices.to_string().into())
    }

    pub fn fingerprint(&self) -> u64 {
        fingerprint(&self.0)
    }

    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    pub(super) fn read(&self) -> serde_json::Result<wire::DeviceClaim> {
        serde_json::from_str::<Option<_>>(&self.0).map(Option::unwrap_or_default)
    }
}

pub fn claim_template(template: &Value) -> ClaimSpec {
    ClaimSpec::of(&template["spec"]["spec"]["devices"])
}

impl TryFrom<ClaimObject> for DeviceClaim {
    type Error = serde_json::Error;

    fn try_from(ClaimObject { metadata, spec, status }: ClaimObject) -> serde_json::Result<Self> {
        Ok(Self {
            spec: ClaimSpec::of(&spec["devices"]),
            finalizers: metadata.finalizers,
            is_extended: metadata.annotations[super::extended::MARK] == "true",
            allocation: status.get("allocation").map(|_| allocation(&status)).transpose()?,
        })
    }
}

impl DeviceClaim {
    /// Why no pod can use the claim. `owner` is the UID of the pod that it must have been made for.
    pub fn flaw(&self, meta: &Meta, owner: Option<&Name>) -> Option<Reason> {
        let is_anothers = owner.is_some_and(|uid| meta.owners.iter().all(|owner| owner.uid != *uid));
        let flaw = meta
            .deleting
            .map(|_| "is being deleted")
            .or(is_anothers.then_some("was not made for this pod"))?;
        Some(Reason::awaiting_claim(format!("The claim {} {flaw}.", meta.key.name)))
    }

    pub fn has_finalizer(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == CLAIM_FINALIZER)
    }

    pub fn is_reserved_for(&self, uid: &Name) -> bool {
        self.pods().any(|(_, own)| own == uid)
    }

    /// The name and UID of each pod that it is reserved for.
    pub fn pods(&self) -> impl Iterator<Item = &(Name, Name)> {
        self.allocation.iter().flat_map(|allocation| &allocation.pods)
    }
}

fn allocation(status: &Value) -> serde_json::Result<ClaimAllocation> {
    let results: Option<Vec<wire::DeviceRequestAllocationResult>> =
        Deserialize::deserialize(&status["allocation"]["devices"]["results"])?;
    let consumers: Option<Vec<wire::ResourceClaimConsumerReference>> =
        Deserialize::deserialize(&status["reservedFor"])?;
    let selector = Option::deserialize(&status["allocation"]["nodeSelector"])?;
    let (results, consumers) = (results.unwrap_or_default(), consumers.unwrap_or_default());
    let pods = consumers
        .iter()
        .filter(|each| each.resource == "pods" && each.api_group.iter().all(String::is_empty));
    let pods: Vec<(Name, Name)> =
        pods.map(|pod| (pod.name.as_str().into(), pod.uid.as_str().into())).collect();
    Ok(ClaimAllocation {
        picks: results.iter().map(pick).collect(),
        reach: selector.as_ref().map(node_terms),
        has_other_consumers: pods.len() < consumers.len(),
        pods,
        readiness: readiness(&results, &status["devices"]),
        status: status.to_string().into(),
    })
}

fn pick(result: &wire::DeviceRequestAllocationResult) -> DevicePick {
    let consumed = result.consumed_capacity.iter().flatten();
    DevicePick {
        request: shared(&result.request),
        device: format!("{}/{}/{}", result.driver, result.pool, result.device).into(),
        share: result
            .share_id
            .as_ref()
            .map(|_| consumed.map(|(name, own)| (shared(name), thousandths(own))).collect()),
        is_admin: result.admin_access == Some(true),
    }
}

/// `reports` are what the drivers have said of the devices.
fn readiness(results: &[wire::DeviceRequestAllocationResult], reports: &Value) -> Readiness {
    let mut readiness = Readiness::Ready;
    for result in results.iter().filter(|result| result.binding_conditions.is_some()) {
        let own = json!([result.driver, result.pool, result.device, result.share_id]);
        let is_own = |report: &&Value| {
            json!(["driver", "pool", "device", "shareID"].map(|field| &report[field])) == own
        };
        let conditions = || reports.as_array()?.iter().find(is_own)?["conditions"].as_array();
        let holds = |name: &&String| {
            conditions().into_iter().flatten().any(|each| each["type"] == **name && each["status"] == "True")
        };
        if let Some(failure) = result.binding_failure_conditions.iter().flatten().find(holds) {
            return Readiness::Failed(pick(result).device, failure.clone());
        } else if let Some(awaited) = result.binding_conditions.iter().flatten().find(|name| !holds(name)) {
            readiness = Readiness::Awaiting(pick(result).device, awaited.clone());
        }
    }
    readiness
}
