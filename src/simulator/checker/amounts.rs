//! Amounts of resources, and the size of a pod.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::objects::{fields, list};
use crate::api::Quantity;

/// By resource: cpu in thousandths, and the rest in units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amounts(BTreeMap<String, i64>);

impl FromIterator<(String, i64)> for Amounts {
    fn from_iter<T: IntoIterator<Item = (String, i64)>>(amounts: T) -> Self {
        Self(amounts.into_iter().collect())
    }
}

impl Amounts {
    pub fn read(resources: &Value) -> Self {
        let amount = |name: &str, value: &Value| {
            let quantity = Quantity::deserialize(value).ok()?;
            if name == "cpu" { quantity.thousandths() } else { quantity.units() }
        };
        fields(resources).map(|(name, value)| (name.clone(), amount(name, value).unwrap_or(0))).collect()
    }

    /// What a pod or a template requests, by Kubernetes' rule.
    pub fn requested_by(pod: &Value) -> Self {
        let (spec, mut running, mut starting) = (&pod["spec"], Self::default(), Self::default());
        for container in list(&spec["initContainers"]) {
            let mut with_sidecars = Self::of_container(container);
            with_sidecars.add(&running);
            starting.raise_to(&with_sidecars);
            if container["restartPolicy"] == "Always" {
                running = with_sidecars;
            }
        }
        list(&spec["containers"]).for_each(|container| running.add(&Self::of_container(container)));
        running.raise_to(&starting);
        running.0.extend(Self::read(&spec["resources"]["requests"]).0);
        running.add(&Self::read(&spec["overhead"]));
        running.0.insert("pods".into(), 1);
        running
    }

    /// A pod that is shrinking still holds its old size.
    pub fn held_by(pod: &Value) -> Self {
        let mut held = Self::default();
        list(&pod["status"]["containerStatuses"]).for_each(|status| held.add(&Self::of_container(status)));
        held.raise_to(&Self::of_container(&pod["status"]));
        held.raise_to(&Self::requested_by(pod));
        held
    }

    /// A limit stands in for a missing request.
    fn of_container(container: &Value) -> Self {
        let mut amounts = Self::read(&container["resources"]["limits"]);
        amounts.0.extend(Self::read(&container["resources"]["requests"]).0);
        amounts
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    /// `None` if the resource is left out, which for a maximum means that it is not limited.
    pub fn get(&self, resource: &str) -> Option<i64> {
        self.0.get(resource).copied()
    }

    pub fn of(&self, resource: &str) -> i64 {
        self.get(resource).unwrap_or(0)
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    /// Takes the smaller of two amounts, and the only one where either leaves a resource out.
    pub fn lower_to(&mut self, other: &Self) {
        for (name, amount) in other.iter() {
            self.0.insert(name.into(), self.get(name).map_or(amount, |own| own.min(amount)));
        }
    }

    /// By how much it is larger than `other`, in the resources where it is.
    pub fn excess_over(&self, other: &Self) -> Self {
        let differences =
            self.iter().map(|(name, amount)| (name.into(), amount.saturating_sub(other.of(name))));
        differences.filter(|(_, difference)| *difference > 0).collect()
    }

    pub fn fits_in(&self, room: &Self) -> bool {
        self.iter().all(|(name, amount)| amount == 0 || amount <= room.of(name))
    }

    fn combine(&mut self, other: &Self, operation: fn(i64, i64) -> i64) {
        for (name, amount) in other.iter() {
            match self.0.get_mut(name) {
                Some(own) => *own = operation(*own, amount),
                None => drop(self.0.insert(name.into(), operation(0, amount))),
            }
        }
    }
}
