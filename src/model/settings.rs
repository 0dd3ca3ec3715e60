//! From the custom resources' specs to the scheduler's terms.

use std::collections::BTreeMap;

use super::SCHEDULER_NAME;
use super::amounts::{amounts, bounded, wide_amounts};
use crate::api;
use crate::scheduler::{
    Capacity, CapacityClaim, Config, Counts, DEFAULT_PARTITION, Labels, Limits, Locality, Maximum, Millis,
    NodeOrder, ONE, PartitionConfig, PreemptionConfig, QueueSpec, Reach, Resource, UserLimit, WHOLE,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub scheduler: Config,
    pub largest_container: Limits,
    pub blacklisting: bool,
    pub node_quarantine: api::NodeQuarantine,
    pub node_lost_timeout: Millis,
    pub finished_pods_kept: u32,
    pub scheduler_names: Vec<String>,
    pub volume_timeout: api::Duration,
    pub network_tiers: Vec<api::NetworkTier>,
    pub safe_to_evict: bool,
    pub autoscaler_pods: u32,
    pub scale_up_lead: Millis,
    pub allocation: api::Allocation,
    pub profiles: BTreeMap<String, api::ResourceList>,
    pub placement_rules: Vec<api::PlacementRule>,
    pub max_priority: i32,
    pub priority_classes: BTreeMap<String, i32>,
    pub preemption: api::Preemption,
}

impl Settings {
    /// Whether this `schedulerName` is one of Bobbin's.
    pub fn answers_to(&self, scheduler: &str) -> bool {
        is_bobbins(scheduler, &self.scheduler_names)
    }
}

/// Whether a `schedulerName` is Bobbin's own, or one of the others that the settings give it.
pub fn is_bobbins(scheduler: &str, other_names: &[String]) -> bool {
    scheduler == SCHEDULER_NAME || other_names.iter().any(|name| name == scheduler)
}

/// The partition of a node with these labels, or `None` if the node is not Bobbin's.
pub fn partition_of<'a>(labels: &'a Labels, config: &api::SchedulerConfigSpec) -> Option<&'a str> {
    let value = |key: &str| labels.get(key).map(|value| &**value);
    let is_selected = config.node_selector.iter().all(|(key, wanted)| value(key) == Some(wanted));
    is_selected
        .then(|| value(&config.partition_label).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_PARTITION))
}

impl Default for Settings {
    fn default() -> Self {
        Self::from(&api::SchedulerConfigSpec::default())
    }
}

impl From<&api::SchedulerConfigSpec> for Settings {
    fn from(spec: &api::SchedulerConfigSpec) -> Self {
        let partition = |settings: &api::PartitionSettings| {
            let node_order = match settings.node_order {
                api::NodeOrder::Pack => NodeOrder::Pack,
                api::NodeOrder::Spread => NodeOrder::Spread,
            };
            (
                settings.name.as_str().into(),
                PartitionConfig {
                    lend_idle: settings.lend_idle,
                    node_order,
                    max_resources: settings.max_resources.as_ref().map(amounts),
                },
            )
        };
        Self {
            scheduler: Config {
                node_selector: spec
                    .node_selector
                    .iter()
                    .map(|(key, value)| (key.as_str().into(), value.as_str().into()))
                    .collect(),
                partition_label: spec.partition_label.as_str().into(),
                rack_label: spec.rack_label.as_str().into(),
                partitions: spec.partitions.iter().map(partition).collect(),
                minimum: bounded(&spec.allocation.minimum),
                blacklist_threshold: spec.master_blacklist.threshold_percent,
                locality_wait: spec.locality_wait.millis,
                preemption: PreemptionConfig {
                    is_disabled: !spec.preemption.enabled,
                    gives_up_oversized: spec.preemption.oversized == api::Oversized::Take,
                    minimum_runtime: spec.preemption.minimum_runtime.millis,
                    is_balanced: spec.preemption.balance,
                },
            },
            largest_container: spec.allocation.maximum.as_ref().map(amounts).unwrap_or_default(),
            blacklisting: spec.master_blacklist.enabled,
            node_quarantine: spec.node_quarantine.clone(),
            node_lost_timeout: spec.node_lost_timeout.millis,
            finished_pods_kept: spec.finished_pods_kept,
            scheduler_names: spec.scheduler_names.clone(),
            volume_timeout: spec.volume_timeout,
            network_tiers: spec.network_tiers.clone(),
            safe_to_evict: spec.safe_to_evict,
            autoscaler_pods: spec.autoscaler_pods,
            scale_up_lead: spec.scale_up_lead.millis,
            allocation: spec.allocation.clone(),
            profiles: spec
                .profiles
                .iter()
                .map(|profile| (profile.name.clone(), profile.resources.clone()))
                .collect(),
            placement_rules: spec.placement_rules.clone(),
            max_priority: spec.max_priority,
            priority_classes: spec
                .priority_classes
                .iter()
                .map(|class| (class.name.clone(), class.priority))
                .collect(),
            preemption: spec.preemption.clone(),
        }
    }
}

pub fn queue_spec(spec: &api::QueueSpec, created: Millis) -> QueueSpec {
    let (terms, preemption) = (&spec.terms, spec.terms.preemption.as_ref());
    let named = terms
        .partitions
        .iter()
        .map(|each| (each.name.as_str().into(), claim(&each.capacity, &each.max_capacity)));
    let user_limit = |limit: &api::UserLimit| UserLimit {
        minimum: fixed(limit.minimum_percent),
        factor: limit.factor.map(fixed),
        weights: limit.weights.iter().map(|each| (each.user.as_str().into(), fixed(each.weight))).collect(),
    };
    QueueSpec {
        claims: named
            .chain([(DEFAULT_PARTITION.into(), claim(&terms.capacity, &terms.max_capacity))])
            .collect(),
        aliases: spec.aliases.clone(),
        redistributes: terms.redistribute,
        default_partition: terms.default_partition.as_str().into(),
        stopped: spec.state == api::QueueState::Stopped,
        created,
        makes_children: spec.on_demand.is_some(),
        priority: terms.priority,
        is_fair: terms.ordering == api::Ordering::Fair,
        user_limit: terms.user_limit.as_ref().map(user_limit).unwrap_or_default(),
        master_share: fixed(terms.max_master_percent),
        is_preemptible: preemption.and_then(|own| own.preemptible),
        preempts_within: preemption.and_then(|own| own.within_queue),
        gives_up_oversized: preemption.and_then(|own| Some(own.oversized? == api::Oversized::Take)),
        minimum_runtime: preemption.and_then(|own| Some(own.minimum_runtime?.millis)),
        is_balanced: preemption.and_then(|own| own.balance),
    }
}

/// A percentage, weight or factor, in the scheduler's units.
pub(super) fn fixed(number: f64) -> i64 {
    (number * ONE as f64).round() as i64
}

fn claim(capacity: &Option<api::Capacity>, maximum: &Option<api::MaxCapacity>) -> CapacityClaim {
    let (capacity, maximum) = (capacity.clone().unwrap_or_default(), maximum.clone().unwrap_or_default());
    CapacityClaim {
        capacity: match (capacity.resources, capacity.percent) {
            (Some(resources), _) => Capacity::Absolute(wide_amounts(&resources)),
            (_, Some(percent)) => Capacity::Percent(fixed(percent)),
            _ => Capacity::Weight(fixed(capacity.weight.unwrap_or(1.0))),
        },
        maximum: match (maximum.resources, maximum.cluster_percent) {
            (Some(resources), _) => Maximum::Absolute(amounts(&resources)),
            (_, Some(percents)) => Maximum::OfPartition(
                percents.iter().map(|(name, percent)| (Resource::named(name), fixed(*percent))).collect(),
            ),
            _ => Maximum::Percent(maximum.percent.map_or(WHOLE, fixed)),
        },
        caps: maximum.at_most.as_ref().map(amounts).unwrap_or_default(),
        exceptions: capacity.except.as_ref().map(wide_amounts).unwrap_or_default(),
        floor: capacity.at_least.as_ref().map(bounded).unwrap_or_default(),
    }
}

pub fn locality(locality: Option<&api::Locality>) -> Locality {
    let Some(locality) = locality else { return Locality::default() };
    let counts = |places: &[api::Place]| -> Counts {
        places.iter().map(|place| (place.name.as_str().into(), place.count)).collect()
    };
    let relax = match locality.relax {
        api::Relax::Any => Reach::Any,
        api::Relax::Rack => Reach::Rack,
        api::Relax::Node => Reach::Node,
    };
    Locality { nodes: counts(&locality.nodes), racks: counts(&locality.racks), relax }
}
