//! A pod's name and manifest, from its template.

use std::hash::Hasher;

use serde_json::{Map, Value, json};

use super::template::Template;
use super::{Key, Kind, Meta};
use crate::api::{ResourceList, keys};
use crate::lifecycle::Slot;
use crate::scheduler::{Labels, Name};

pub const SCHEDULER_NAME: &str = "bobbin";

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// Keeps autoscalers from removing the node of a master or of a gang's member.
pub const PROTECTION: [(&str, &str); 2] = [("karpenter.sh/do-not-disrupt", "true"), (SAFE_TO_EVICT, "false")];

/// A pod's name is its host name, which is limited to this.
const MAX_NAME_LENGTH: usize = 63;

/// What decides the size of an owner's pods: its template, and the profile that it names.
pub type Recipe = (Template, Option<ResourceList>);

/// Everything that goes into a pod but its slot and node.
#[derive(Debug)]
pub struct PodBuilder {
    pub kind: Kind,
    pub owner: Meta,
    pub template: Template,
    pub profile: Option<ResourceList>,
    pub application: Name,
    pub attempt: u32,
    /// `None` for a master.
    pub count: Option<u32>,
    pub has_service: bool,
    pub is_protected: bool,
    /// Whether Cluster Autoscaler may evict it, unless it is protected.
    pub is_safe_to_evict: bool,
}

/// The pod of a container as it was at its grant, so that it is what was charged whatever is edited meanwhile. It shares
/// its template with its fellows, and its manifest is made only to be sent.
#[derive(Debug)]
pub struct GrantedPod {
    pub builder: PodBuilder,
    /// If the pod must exist before it can be bound, the node selector that it is made with.
    pub unbound: Option<Labels>,
}

impl GrantedPod {
    pub fn manifest(&self, name: &str, slot: Slot, node: &str) -> Value {
        let Some(selector) = &self.unbound else { return self.builder.pod(name, slot, node) };
        let mut pod = self.builder.unbound_pod(name, slot, selector);
        json_patch::merge(&mut pod, &json!({"metadata": {"annotations": {keys::GRANTED: "true"}}}));
        pod
    }
}

/// A hash that no release may change, since names and annotations hold it.
pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// Nothing in it is random, so a create that is sent twice makes one pod.
pub fn pod_name(kind: Kind, owner: &str, uid: &str, slot: Slot) -> String {
    name_ending_in(kind, owner, uid, &format!("{}-{}", slot.index, slot.try_number))
}

fn name_ending_in(kind: Kind, owner: &str, uid: &str, last: &str) -> String {
    let role = if kind == Kind::Application { "-master" } else { "" };
    let suffix = format!("{role}-{:06x}-{last}", fingerprint(uid) >> 40);
    let prefix = &owner[..owner.floor_char_boundary(MAX_NAME_LENGTH - suffix.len())];
    format!("{}{suffix}", prefix.trim_end_matches(['-', '.']))
}

/// The slot of the pod with this name, if it is one that this owner could have made.
pub fn slot_in(name: &str, kind: Kind, owner: &str, uid: &str) -> Option<Slot> {
    let mut parts = name.rsplit('-').map(|part| part.parse::<u32>().ok().filter(|number| *number < u32::MAX));
    let slot = Slot { try_number: parts.next()??, index: parts.next()?? };
    (pod_name(kind, owner, uid, slot) == name).then_some(slot)
}

impl PodBuilder {
    pub fn recipe(&self) -> Recipe {
        (self.template.clone(), self.profile.clone())
    }

    /// The annotation that tells an unbound pod that is still right from one of an earlier attempt or template.
    pub fn made_from(&self) -> String {
        format!("{:x}", fingerprint(&json!((self.template.text(), &self.profile, self.attempt)).to_string()))
    }

    fn pod(&self, name: &str, slot: Slot, node: &str) -> Value {
        let mut pod = self.manifest(name, slot.index);
        if let Some(spec) = object_in(&mut pod, "spec") {
            spec.insert("nodeName".into(), node.into());
        }
        pod
    }

    pub fn unbound_pod(&self, name: &str, slot: Slot, selector: &Labels) -> Value {
        let mut pod = self.manifest(name, slot.index);
        if let Some(annotations) = object_in(&mut pod["metadata"], "annotations") {
            annotations.insert(keys::MADE_FROM.into(), self.made_from().into());
        }
        for (key, value) in selector {
            if let Some(own) = object_in(&mut pod["spec"], "nodeSelector") {
                own.entry(&**key).or_insert((**value).into());
            }
        }
        pod
    }

    /// An unbound pod under a name that no real one has, for a dry run. The last index has the longest host name.
    pub fn probe(&self) -> (Key, Value) {
        let name = name_ending_in(self.kind, &self.owner.key.name, &self.owner.uid, "dry-run");
        (self.owner.key.sibling(&name), self.manifest(&name, self.count.unwrap_or(0).saturating_sub(1)))
    }

    /// Whatever is malformed in the template is left as it is, for the API server to name.
    fn manifest(&self, name: &str, index: u32) -> Value {
        let mut pod = Value::Object(self.template.read());
        if let Some((profile, first)) = self.profile.as_ref().zip(pod.pointer_mut("/spec/containers/0")) {
            apply_profile(profile, first);
        }
        let own = pod["spec"]["containers"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|container| container["name"].as_str());
        let own = own.collect::<Vec<_>>().join(",");
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        if object_in(&mut pod, "metadata").is_some() {
            self.fill_in_metadata(&mut pod["metadata"], name, index, own);
        }
        if let Some(spec) = object_in(&mut pod, "spec") {
            spec.insert("restartPolicy".into(), "Never".into());
            if self.has_service {
                let host = self.count.map_or("master".into(), |_| format!("{}-{index}", self.owner.key.name));
                spec.entry("hostname").or_insert(host.into());
                spec.entry("subdomain").or_insert((*self.application).into());
            }
            if spec
                .get("schedulerName")
                .is_none_or(|name| name.is_null() || name == "" || name == "default-scheduler")
            {
                spec.insert("schedulerName".into(), SCHEDULER_NAME.into());
            }
            let lists = spec
                .iter_mut()
                .filter(|(field, _)| matches!(field.as_str(), "containers" | "initContainers"));
            for container in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
                self.add_variables(container, index);
            }
        }
        pod
    }

    fn fill_in_metadata(&self, metadata: &mut Value, name: &str, index: u32, own_containers: String) {
        metadata["name"] = name.into();
        metadata["namespace"] = (*self.owner.key.namespace).into();
        metadata["ownerReferences"] = vec![self.owner.reference(self.kind, true)].into();
        if let Some(labels) = object_in(metadata, "labels") {
            labels.retain(|key, _| ![keys::ASK, keys::INDEX].contains(&key.as_str()));
            let role = if self.count.is_some() { "worker" } else { "master" };
            let all = [
                (keys::APPLICATION, (*self.application).into()),
                (keys::ROLE, role.into()),
                (keys::ATTEMPT, self.attempt.to_string()),
            ];
            let worker = self
                .count
                .map(|_| [(keys::ASK, self.owner.key.name.to_string()), (keys::INDEX, index.to_string())]);
            labels.extend(
                all.into_iter()
                    .chain(worker.into_iter().flatten())
                    .map(|(key, value)| (key.into(), value.into())),
            );
        }
        if let Some(annotations) = object_in(metadata, "annotations") {
            annotations.insert(keys::CONTAINERS.into(), own_containers.into());
            for (name, value) in PROTECTION.into_iter().filter(|_| self.is_protected) {
                annotations.entry(name).or_insert(value.into());
            }
            if self.is_safe_to_evict {
                annotations.entry(SAFE_TO_EVICT).or_insert("true".into());
            }
        }
    }

    /// Bobbin's variables go first, so that the template's own variables can refer to them.
    fn add_variables(&self, container: &mut Value, index: u32) {
        let Some(env) = field_or(container, "env", json!([])).and_then(Value::as_array_mut) else { return };
        let Key { namespace, name } = &self.owner.key;
        let all = [
            ("NAMESPACE", namespace.to_string()),
            ("APPLICATION", (*self.application).into()),
            ("ATTEMPT", self.attempt.to_string()),
        ];
        let worker = self.count.map(|count| {
            [("ASK", name.to_string()), ("INDEX", index.to_string()), ("COUNT", count.to_string())]
        });
        let ours = all
            .into_iter()
            .chain(worker.into_iter().flatten())
            .map(|(name, value)| json!({"name": format!("BOBBIN_{name}"), "value": value}));
        let ours: Vec<Value> =
            ours.filter(|variable| env.iter().all(|own| own["name"] != variable["name"])).collect();
        env.splice(..0, ours);
    }
}

/// What the template itself says of a resource stands. Cpu gets no limit, which would only throttle.
pub fn apply_profile(profile: &ResourceList, container: &mut Value) {
    let Some(resources) = field_or(container, "resources", json!({})) else { return };
    for (name, amount) in profile {
        let is_unset = ["requests", "limits"].iter().all(|list| resources[list].get(name).is_none());
        for list in ["requests", "limits"]
            .into_iter()
            .filter(|list| is_unset && (*list == "requests" || name != "cpu"))
        {
            object_in(resources, list)
                .into_iter()
                .for_each(|list| drop(list.insert(name.clone(), json!(amount))));
        }
    }
}

fn object_in<'a>(parent: &'a mut Value, field: &str) -> Option<&'a mut Map<String, Value>> {
    field_or(parent, field, json!({}))?.as_object_mut()
}

fn field_or<'a>(parent: &'a mut Value, field: &str, empty: Value) -> Option<&'a mut Value> {
    let value = parent.as_object_mut()?.entry(field).or_insert(Value::Null);
    if value.is_null() {
        *value = empty;
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_in_every_release() {
        assert_eq!(
            pod_name(Kind::Ask, "count-maps", "a", Slot { index: 7, try_number: 1 }),
            "count-maps-af63dc-7-1"
        );
    }

    #[test]
    fn the_longest_name_fits_a_host_name_and_still_gives_its_slot() {
        let slot = Slot { index: u32::MAX - 1, try_number: u32::MAX - 1 };
        for owner in ["x".repeat(63), "x.".repeat(31) + "x", "xx".to_owned() + &".x".repeat(30)] {
            let name = pod_name(Kind::Application, &owner, "uid", slot);
            assert!(name.len() <= 63 && !name.contains(".-"), "{name}");
            assert_eq!(slot_in(&name, Kind::Application, &owner, "uid"), Some(slot));
            assert_eq!(slot_in(&name, Kind::Application, &owner, "another"), None);
        }
    }

    #[test]
    fn a_malformed_template_is_passed_on_as_it_is() {
        let owner = Meta::default();
        let made = |template: Value| {
            PodBuilder {
                kind: Kind::Ask,
                owner: owner.clone(),
                template: Template::from(&template),
                profile: None,
                application: "a".into(),
                attempt: 1,
                count: Some(1),
                has_service: false,
                is_protected: false,
                is_safe_to_evict: false,
            }
            .probe()
            .1
        };
        assert_eq!(made(json!({"metadata": "x"}))["metadata"], "x");
        assert_eq!(made(json!({"metadata": {"labels": [1]}}))["metadata"]["labels"], json!([1]));
        assert_eq!(made(json!({"spec": 5}))["spec"], 5);
        assert_eq!(
            made(json!({"spec": {"containers": ["x", {"env": {"A": 1}}]}}))["spec"]["containers"],
            json!(["x", {"env": {"A": 1}}])
        );
    }
}
