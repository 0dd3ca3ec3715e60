//! How a queue stands in each resource that matters. A guarantee is for each resource, so no one bar could say it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::QueueRow;
use crate::api::{Quantity, ResourceList};
use crate::scheduler::Resource;

/// Pod slots and the like get a bar once a queue uses this much of its guarantee of them, and more than of any other resource.
const NOTABLE_USE: f64 = 0.5;

/// In cores, bytes or units.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    pub resource: String,
    pub used: f64,
    pub pending: f64,
    pub guaranteed: f64,
    pub maximum: f64,
    /// What the partition has.
    pub whole: f64,
    /// The queue's guarantee is of other resources, so using this one does not put the queue past it.
    pub is_outside_guarantee: bool,
}

/// Of the partition, from 0 to 1.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Shares {
    pub used: f64,
    pub guaranteed: f64,
    pub maximum: f64,
}

impl Bar {
    pub fn shares(&self) -> Shares {
        let share = |amount: f64| if self.whole > 0.0 { (amount / self.whole).min(1.0) } else { 0.0 };
        Shares { used: share(self.used), guaranteed: share(self.guaranteed), maximum: share(self.maximum) }
    }

    /// What is used, over what is guaranteed.
    pub fn of_guarantee(&self) -> Option<f64> {
        (self.guaranteed > 0.0).then(|| self.used / self.guaranteed)
    }
}

pub(super) fn amount_in(list: &ResourceList, resource: &str) -> f64 {
    list.get(resource).map_or(0.0, Quantity::approximate)
}

/// The bar by which the scheduler ranks the queue: the fullest for its guarantee or, with none, for the partition.
fn dominant(bars: &[Bar]) -> Option<&Bar> {
    let fullness = |bar: &Bar| (bar.of_guarantee(), bar.shares().used);
    bars.iter().reduce(|most, next| if fullness(next) > fullness(most) { next } else { most })
}

impl QueueRow {
    /// `whole` is what its partition has.
    pub(super) fn measure(&mut self, whole: &ResourceList) {
        let has_guarantee = self.guaranteed.values().any(|amount| amount.approximate() > 0.0);
        let lists = [whole, &self.used, &self.pending, &self.guaranteed];
        let resources: BTreeSet<Resource> =
            lists.into_iter().flat_map(ResourceList::keys).map(|name| Resource::named(name)).collect();
        let bar = |resource: Resource| {
            let [whole, used, pending, guaranteed] = lists.map(|list| amount_in(list, resource.name()));
            Bar {
                resource: resource.name().into(),
                used,
                pending,
                guaranteed,
                maximum: amount_in(&self.maximum, resource.name()),
                whole,
                is_outside_guarantee: has_guarantee && guaranteed == 0.0,
            }
        };
        let mut bars: Vec<Bar> = resources.into_iter().map(bar).collect();
        let notable = dominant(&bars).filter(|bar| bar.of_guarantee() >= Some(NOTABLE_USE));
        let notable = notable.map(|bar| bar.resource.clone());
        bars.retain(|bar| match Resource::named(&bar.resource) {
            Resource::Cpu | Resource::Memory => true,
            Resource::Pods | Resource::Storage => notable.as_ref() == Some(&bar.resource),
            other => bar.used + bar.pending > 0.0 || (other.is_device() && bar.guaranteed > 0.0),
        });
        self.shares = dominant(&bars).map(Bar::shares).unwrap_or_default();
        self.bars = bars;
    }

    pub fn dominant_bar(&self) -> Option<&Bar> {
        dominant(&self.bars)
    }
}
