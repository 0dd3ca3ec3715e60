//! What containers have used, and how long they have waited.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

/// Whole seconds under each name.
pub type Seconds = BTreeMap<String, u64>;

/// What some containers have held over time. It changes only when one of them comes, goes or is resized.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Meter {
    /// When a container last came, went or was resized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<Time>,
    /// The figures for each resource, in thousandths of a core, a MiB or a unit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<MeteredResource>,
    /// How many containers were preempted.
    #[serde(skip_serializing_if = "is_zero")]
    pub preemptions: i64,
    /// The containers or asks that it counts, by which a new leader tells what came and went unseen.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub covers: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MeteredResource {
    /// The resource.
    pub name: String,
    /// What has been held since asOf.
    #[serde(skip_serializing_if = "is_zero")]
    pub held: i64,
    /// What was held until asOf, times seconds.
    #[serde(skip_serializing_if = "is_zero")]
    pub total: i64,
    /// The part of total whose containers have ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub ended: i64,
    /// The part of ended whose containers were preempted.
    #[serde(skip_serializing_if = "is_zero")]
    pub preempted: i64,
}

/// The meters that add up to an application's usage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Meters {
    /// Its masters, or its plain pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own: Option<Meter>,
    /// The sum of its asks' meters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asks: Option<Meter>,
    /// What the asks had used that have since been deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted_asks: Option<Meter>,
}

fn is_zero(number: &i64) -> bool {
    *number == 0
}
