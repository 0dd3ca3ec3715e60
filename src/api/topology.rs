//! How close together containers must run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LABEL_KEY;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Topology {
    /// A node label, such as a rack's. All the containers that run at one time share one value of it.
    #[schemars(length(max = 317), pattern(LABEL_KEY))]
    pub required: Option<String>,
    /// A node label. The containers share one value of it if that can be had now, and else take as few as they can.
    #[schemars(length(max = 317), pattern(LABEL_KEY))]
    pub preferred: Option<String>,
}
