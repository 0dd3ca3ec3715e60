//! Between resource lists and the scheduler's integers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::api::{Quantity, ResourceList};
use crate::scheduler::{Resource, Resources};

/// A pebibyte: more than any node has, and small enough that sums of thousands stay exact.
const LARGEST_AMOUNT: i64 = 1 << 50;

pub fn amounts<T: FromIterator<(Resource, i64)>>(list: &ResourceList) -> T {
    let amount = |(name, quantity): (&String, &Quantity)| {
        let resource = Resource::named(name);
        let amount = if resource.unit() > 1 { quantity.thousandths() } else { quantity.units() };
        (resource, amount.unwrap_or(0))
    };
    list.iter().map(amount).collect()
}

/// For amounts that are compared with one another, however large.
pub fn wide_amounts(list: &ResourceList) -> BTreeMap<Resource, u128> {
    let amount = |(name, quantity): (&String, &Quantity)| {
        let resource = Resource::named(name);
        let amount = quantity.wide(resource.unit().ilog10() as i32);
        (resource, amount.unwrap_or(0))
    };
    list.iter().map(amount).collect()
}

/// For what is added to and taken from the books, where a sum that saturated could not be undone.
pub fn bounded(list: &ResourceList) -> Resources {
    amounts::<Vec<_>>(list)
        .into_iter()
        .map(|(resource, amount)| (resource, amount.min(LARGEST_AMOUNT)))
        .collect()
}

pub fn quantity(resource: &Resource, amount: i64) -> Quantity {
    match resource {
        _ if resource.unit() > 1 => Quantity::from_thousandths(amount),
        _ if resource.is_bytes() => Quantity::from_bytes(amount),
        _ => Quantity::from_units(amount),
    }
}

/// Always with cpu and memory, so that a column of either reads 0 and not blank.
pub fn resource_list(resources: &Resources) -> ResourceList {
    let amounts = [(Resource::Cpu, 0), (Resource::Memory, 0)].into_iter().chain(resources.iter());
    amounts.map(|(resource, amount)| (resource.name().to_owned(), quantity(&resource, amount))).collect()
}

/// Fills in a pod's requests as the API server does: a limit stands in for a missing request, and a bare number becomes text.
pub fn default_requests(pod: &mut Value) {
    for list in ["/spec/containers", "/spec/initContainers"] {
        let containers = pod.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for resources in containers.filter_map(|container| container.get_mut("resources")?.as_object_mut()) {
            let amounts =
                resources.values_mut().filter_map(Value::as_object_mut).flat_map(|list| list.values_mut());
            amounts
                .filter(|amount| amount.is_number())
                .for_each(|amount| *amount = amount.to_string().into());
            if let Some(mut requests) = resources.get("limits").cloned() {
                json_patch::merge(&mut requests, resources.get("requests").unwrap_or(&json!({})));
                resources.insert("requests".into(), requests);
            }
        }
    }
}
