//! The rules that choose an application's queue.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rule;

pub(crate) const MAX_PLACEMENT_RULES: usize = 1000;

/// A queue's name, in which a part may hold variables.
const QUEUE_TEMPLATE: &str = concat!(
    r"^((([\p{L}\p{N}_-][@+]?|\{(namespace|user|group|name|primaryGroup|secondaryGroup|anyGroup)\})+|\{specified\})\.)*",
    r"(([\p{L}\p{N}_-][@+]?|\{(namespace|user|group|name|primaryGroup|secondaryGroup|anyGroup)\})+|\{specified\})$"
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "has(self.queue) != (has(self.reject) && self.reject)", "set either queue, or reject to true")]))]
#[non_exhaustive]
pub struct PlacementRule {
    /// Matches the application's namespace. In each of these five, * stands for any text, and unset
    /// matches everything.
    #[schemars(length(max = 256))]
    pub namespace: Option<String>,
    /// Matches its user.
    #[schemars(length(max = 256))]
    pub user: Option<String>,
    /// Matches one of its groups.
    #[schemars(length(max = 256))]
    pub group: Option<String>,
    /// Matches its name.
    #[schemars(length(max = 256))]
    pub name: Option<String>,
    /// Matches the queue that it names, as written or by its path. One that names none does not match.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub specified: Option<String>,
    /// The queue, such as root.users.{user}. These are filled in: {namespace}, {user}, {name}; {group}, the first that
    /// matched; {primaryGroup}, the first of all; {secondaryGroup}, the first of the others that has a queue there;
    /// {anyGroup}, the first of all that has; and, as a whole part, {specified}, the queue that it names.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 253), pattern(QUEUE_TEMPLATE))]
    pub queue: String,
    /// In place of a queue: the application fails as PlacementRejected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reject: bool,
    /// Whether it also applies to an application that names a queue.
    #[serde(default, rename = "override")]
    pub overrides: bool,
    /// Whether a missing queue is made, where its parent makes queues on demand. Unset: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create: Option<bool>,
    /// Leaf: a queue that was made on demand counts as missing. Parent: so does one whose parent was, or would have to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Declared>,
    /// What becomes of the application if the queue cannot be used. Wait: it waits for it. Next: the next rule is tried.
    /// Reject: it fails as PlacementRejected. Unset: Wait.
    #[serde(rename = "else", skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<Fallback>,
    /// The cases in which else applies. In the others the application waits. Missing: there is no such queue, or a
    /// variable has no value. Parent: it is no leaf. Closed: it is stopped, or does not admit the user. Unset: all three.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 3))]
    pub else_when: Vec<Unusable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Declared {
    Leaf,
    Parent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Fallback {
    #[default]
    Wait,
    Next,
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Unusable {
    Missing,
    Parent,
    Closed,
}
