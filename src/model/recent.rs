//! Recent usage: an average of what has been held, in which the past counts half as much for each half-life.
//!
//! While what is held stays the same, the average at any later moment follows from one record. So a record needs writing
//! only when usage changes, and a new leader or a reader of the status can carry on from it.

use std::collections::{BTreeMap, BTreeSet};

use super::MEBIBYTE;
use super::amounts::{bounded, quantity, resource_list};
use super::{millis, time};
use crate::api::{self, Quantity, ResourceList};
use crate::scheduler::{Millis, Resource, Resources};

#[derive(Clone, Debug)]
pub struct MovingAverage {
    pub half_life: Millis,
    pub as_of: Millis,
    /// What has been held since `as_of`.
    pub held: Resources,
    /// In the scheduler's units.
    average: BTreeMap<Resource, f64>,
}

impl MovingAverage {
    /// An average of nothing.
    pub fn new(half_life: Millis, now: Millis) -> Self {
        Self { half_life, as_of: now, held: Resources::default(), average: BTreeMap::new() }
    }

    /// The record as of `now`.
    pub fn at(&self, now: Millis) -> Self {
        let kept = (-(now.saturating_sub(self.as_of) as f64) / self.half_life.max(1) as f64).exp2();
        let resources: BTreeSet<Resource> = self.held.kinds().chain(self.average.keys().cloned()).collect();
        let average = resources.into_iter().map(|resource| {
            let (before, held) =
                (self.average.get(&resource).unwrap_or(&0.0), self.held.get(&resource) as f64);
            (resource, before * kept + held * (1.0 - kept))
        });
        Self { as_of: now, average: average.collect(), held: self.held.clone(), half_life: self.half_life }
    }

    pub fn thousandths(&self) -> Resources {
        self.average.iter().map(|(resource, amount)| (resource.clone(), (amount * 1000.0) as i64)).collect()
    }

    /// The average to the nearest millicore, mebibyte or thousandth of a unit.
    pub fn rounded(&self) -> ResourceList {
        let rounded = self.average.iter().map(|(resource, amount)| {
            let amount = match resource {
                _ if resource.unit() > 1 => quantity(resource, amount.round() as i64),
                _ if resource.is_bytes() => {
                    quantity(resource, ((amount / MEBIBYTE as f64).round() * MEBIBYTE as f64) as i64)
                }
                _ => Quantity::from_thousandths((amount * 1000.0).round() as i64),
            };
            (resource.name().to_owned(), amount)
        });
        resource_list(&Resources::default()).into_iter().chain(rounded).collect()
    }
}

impl From<&api::RecentUsage> for MovingAverage {
    fn from(stored: &api::RecentUsage) -> Self {
        let average = stored.average.iter().map(|(name, amount)| {
            let resource = Resource::named(name);
            let amount = amount.approximate() * resource.unit() as f64;
            (resource, amount)
        });
        Self {
            half_life: stored.half_life.millis,
            as_of: millis(&stored.as_of),
            held: bounded(&stored.held),
            average: average.collect(),
        }
    }
}

impl From<&MovingAverage> for api::RecentUsage {
    fn from(record: &MovingAverage) -> Self {
        let half_life = api::Duration { millis: record.half_life };
        Self {
            average: record.rounded(),
            as_of: time(record.as_of),
            held: resource_list(&record.held),
            half_life,
        }
    }
}
