//! What drivers and admins say of devices: ResourceSlices, DeviceClasses and DeviceTaintRules.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::NodeSelector;
use k8s_openapi::api::resource::v1 as wire;
use k8s_openapi::apimachinery::pkg::api::resource;
use serde_json::{Value, json};

use crate::api::Quantity;
use crate::model::node::effect;
use crate::model::rules::node_terms;
use crate::scheduler::{
    Attribute, DeviceAmount, DeviceCapacity, DeviceTraits, Name, Resource, ShareSizes, Taint, TaintEffect,
    Term, shared,
};

/// Amounts by the name of their counter.
pub type Counters = BTreeMap<Name, DeviceAmount>;

#[derive(Debug)]
pub struct DeviceSlice {
    /// `driver/pool`.
    pub pool: Name,
    pub generation: i64,
    /// How many slices the pool has when it is whole.
    pub slice_count: usize,
    /// `None` if each device says for itself.
    pub access: Option<NodeAccess>,
    pub counter_sets: Vec<(Name, Counters)>,
    pub devices: Vec<SliceDevice>,
    /// A field that Bobbin cannot honour.
    pub unsupported: Option<&'static str>,
}

/// The nodes from which a device can be used.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeAccess {
    One(Name),
    Selected(Arc<Term>),
    All,
}

#[derive(Debug)]
pub struct SliceDevice {
    pub id: Name,
    pub traits: Arc<DeviceTraits>,
    /// The catalogue numbers the traits.
    pub profile: usize,
    pub access: Option<NodeAccess>,
    /// By counter set.
    pub counters: Vec<(Name, Counters)>,
    pub taints: Vec<Taint>,
    pub binds_to_node: bool,
    pub binding: Option<Arc<BindingConditions>>,
}

/// The conditions that a driver sets once a device is ready for its pod, and if it never will be.
#[derive(Debug)]
pub struct BindingConditions {
    pub ready: Vec<String>,
    pub failed: Vec<String>,
}

#[derive(Debug)]
pub struct DeviceClass {
    pub selectors: Vec<Name>,
    pub extended: Option<Resource>,
    pub config: Vec<Value>,
}

#[derive(Debug)]
pub struct TaintRule {
    /// `None` selects no device.
    selector: Option<wire::DeviceTaintSelector>,
    taint: Option<Taint>,
}

pub(super) fn thousandths(quantity: &resource::Quantity) -> DeviceAmount {
    Quantity::from(quantity.0.as_str()).wide(3).unwrap_or(0)
}

pub(super) fn expressions(selectors: &Option<Vec<wire::DeviceSelector>>) -> Vec<Name> {
    selectors
        .iter()
        .flatten()
        .filter_map(|each| Some(each.cel.as_ref()?.expression.as_str().into()))
        .collect()
}

/// The driver, pool and name in a device's id. Only a pool's name can have a slash in it.
pub(super) fn parts_of(id: &str) -> (&str, &str, &str) {
    let (driver, rest) = id.split_once('/').unwrap_or_default();
    let (pool, name) = rest.rsplit_once('/').unwrap_or_default();
    (driver, pool, name)
}

impl From<wire::ResourceSlice> for DeviceSlice {
    fn from(wire::ResourceSlice { spec, .. }: wire::ResourceSlice) -> Self {
        let (pool, devices) =
            (format!("{}/{}", spec.driver, spec.pool.name), spec.devices.unwrap_or_default());
        let of_slice = spec.skip_node_operations.is_some().then_some("skipNodeOperations");
        let sets = spec.shared_counters.into_iter().flatten();
        Self {
            generation: spec.pool.generation,
            slice_count: spec.pool.resource_slice_count.try_into().unwrap_or(0),
            access: access(&spec.node_name, &spec.node_selector, spec.all_nodes),
            counter_sets: sets.map(|set| (shared(&set.name), counters(&set.counters))).collect(),
            unsupported: of_slice.or_else(|| devices.iter().find_map(unsupported)),
            devices: devices.into_iter().map(|each| device(&spec.driver, &pool, each)).collect(),
            pool: pool.into(),
        }
    }
}

fn unsupported(device: &wire::Device) -> Option<&'static str> {
    let has_groups =
        device.consumes_counters.iter().flatten().any(|each| each.compatibility_groups.is_some());
    let has_lists = device.attributes.iter().flatten().any(|(_, value)| attribute(value).is_none());
    let fields = [
        (device.node_allocatable_resources.is_some(), "nodeAllocatableResources"),
        (has_groups, "compatibilityGroups"),
        (has_lists, "attributes that are lists"),
    ];
    fields.into_iter().find_map(|(is_used, field)| is_used.then_some(field))
}

fn device(driver: &str, pool: &str, device: wire::Device) -> SliceDevice {
    let attributes = device.attributes.iter().flatten();
    let qualified =
        |name: &str| if name.contains('/') { shared(name) } else { shared(&format!("{driver}/{name}")) };
    let traits = DeviceTraits {
        driver: shared(driver),
        attributes: attributes
            .filter_map(|(name, value)| Some((qualified(name), attribute(value)?)))
            .collect(),
        capacities: device
            .capacity
            .iter()
            .flatten()
            .map(|(name, own)| (shared(name), capacity(own)))
            .collect(),
        is_shareable: device.allow_multiple_allocations == Some(true),
    };
    let drawn = device.consumes_counters.iter().flatten();
    let failed = device.binding_failure_conditions.unwrap_or_default();
    SliceDevice {
        id: format!("{pool}/{}", device.name).into(),
        traits: traits.into(),
        profile: 0,
        access: access(&device.node_name, &device.node_selector, device.all_nodes),
        counters: drawn.map(|each| (shared(&each.counter_set), counters(&each.counters))).collect(),
        taints: device.taints.iter().flatten().filter_map(taint).collect(),
        binds_to_node: device.binds_to_node == Some(true),
        binding: device.binding_conditions.map(|ready| BindingConditions { ready, failed }.into()),
    }
}

/// The API server lets a slice's selector have only one term.
fn access(
    name: &Option<String>,
    selector: &Option<NodeSelector>,
    is_all: Option<bool>,
) -> Option<NodeAccess> {
    let selected = |selector| NodeAccess::Selected(node_terms(selector).pop().unwrap_or_default().into());
    (name.as_deref().map(|name| NodeAccess::One(shared(name))))
        .or(selector.as_ref().map(selected))
        .or((is_all == Some(true)).then_some(NodeAccess::All))
}

fn attribute(value: &wire::DeviceAttribute) -> Option<Attribute> {
    (value.int.map(Attribute::Int))
        .or(value.bool.map(Attribute::Bool))
        .or(value.string.as_deref().map(|text| Attribute::Text(text.into())))
        .or(value.version.as_deref().map(|text| Attribute::Version(text.into())))
}

fn capacity(capacity: &wire::DeviceCapacity) -> DeviceCapacity {
    let (total, policy) = (thousandths(&capacity.value), capacity.request_policy.clone().unwrap_or_default());
    let sizes = match (policy.valid_range, policy.valid_values) {
        (Some(range), _) => ShareSizes::Range {
            min: thousandths(&range.min),
            step: range.step.as_ref().map_or(1, thousandths).max(1),
            max: range.max.as_ref().map_or(total, thousandths),
        },
        (_, Some(values)) => ShareSizes::Values(values.iter().map(thousandths).collect()),
        _ => ShareSizes::Any,
    };
    DeviceCapacity { total, default: policy.default.as_ref().map_or(total, thousandths), sizes }
}

fn counters(all: &BTreeMap<String, wire::Counter>) -> Counters {
    all.iter().map(|(name, counter)| (shared(name), thousandths(&counter.value))).collect()
}

/// `None` for one that only informs.
fn taint(taint: &wire::DeviceTaint) -> Option<Taint> {
    let effect = effect(&taint.effect).filter(|effect| *effect != TaintEffect::PreferNoSchedule)?;
    Some(Taint { key: shared(&taint.key), value: taint.value.as_deref().unwrap_or_default().into(), effect })
}

impl From<wire::DeviceClass> for DeviceClass {
    fn from(class: wire::DeviceClass) -> Self {
        let spec = class.spec.unwrap_or_default();
        Self {
            selectors: expressions(&spec.selectors),
            extended: spec.extended_resource_name.as_deref().map(Resource::named),
            config: spec.config.iter().flatten().map(|config| json!(config)).collect(),
        }
    }
}

impl From<wire::DeviceTaintRule> for TaintRule {
    fn from(wire::DeviceTaintRule { spec, .. }: wire::DeviceTaintRule) -> Self {
        Self { selector: spec.device_selector, taint: taint(&spec.taint) }
    }
}

impl TaintRule {
    pub(super) fn taint_for(&self, device: &str) -> Option<Taint> {
        let (selector, (driver, pool, name)) = (self.selector.as_ref()?, parts_of(device));
        let parts = [(&selector.driver, driver), (&selector.pool, pool), (&selector.device, name)];
        let is_selected =
            parts.iter().all(|(wanted, own)| wanted.as_deref().is_none_or(|wanted| wanted == *own));
        self.taint.clone().filter(|_| is_selected)
    }
}
