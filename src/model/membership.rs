//! Which application a plain pod belongs to, and on what terms, in each framework's dialect.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Value, json};

use super::placement_rules::as_part;
use super::{Key, Meta, Reason, ReasonCode, SCHEDULER_NAME, fingerprint};
use crate::api::{DEFAULT_QUEUE, Duration, keys};
use crate::scheduler::Name;

const YUNIKORN_APPLICATION: &str = "yunikorn.apache.org/app-id";
const YUNIKORN_QUEUE: &str = "yunikorn.apache.org/queue";

/// Masters whose end is their application's.
const FINAL_MASTERS: [(&str, &str); 2] = [(keys::ROLE, "master"), ("spark-role", "driver")];

/// Masters that their controller replaces.
const REPLACED_MASTERS: [(&str, &str); 2] = [("ray.io/node-type", "head"), ("component", "jobmanager")];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Role {
    pub is_master: bool,
    pub ends_application: bool,
    /// The pod's task group. Workers that name none share the empty name, and such a master is in no gang.
    pub gang: Option<Name>,
}

/// What a pod asks for its application, should it be the first.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupSpec {
    /// The spec of the group's BatchApplication.
    pub spec: Value,
    /// How many pods of each gang must be placed together.
    pub gangs: Vec<(Name, u32)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskGroup {
    name: Name,
    min_member: u32,
}

/// The name of the application that a workload's pods are in.
pub fn named_after(workload: &str, uid: &str) -> String {
    let kept = as_part(workload);
    format!("{}-{:06x}", kept[..kept.len().min(56)].trim_end_matches('-'), fingerprint(uid) >> 40)
}

impl Key {
    /// Whether this is the application of a pod that is in no group. No object can have such a name.
    pub fn is_lone(&self) -> bool {
        self.name.ends_with('/')
    }
}

impl Meta {
    fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).filter(|value| !value.is_empty())
    }

    pub fn group(&self) -> Key {
        let is_flink = self.label("type") == Some("flink-native-kubernetes");
        let named = (self.label(keys::APPLICATION))
            .or(self.label(YUNIKORN_APPLICATION))
            .or(given(&self.annotations.yunikorn_application))
            .or(self.label("applicationId"))
            .or(self.label("spark-app-selector"))
            .or(self.label("ray.io/cluster"))
            .or(self.label("app").filter(|_| is_flink));
        let as_name = |text: &str| {
            if text.len() <= 63 && text.split('.').all(|part| as_part(part) == part) {
                text.into()
            } else {
                as_part(text)
            }
        };
        let workload = self.owners.iter().find(|owner| owner.controller == Some(true));
        let name = named.map(as_name).or_else(|| workload.map(|owner| named_after(&owner.name, &owner.uid)));
        self.key.sibling(&name.unwrap_or_else(|| format!("{}/", self.key.name)))
    }

    pub fn role(&self) -> Role {
        let has_any =
            |labels: &[(&str, &str)]| labels.iter().any(|(key, value)| self.label(key) == Some(value));
        let ends_application = has_any(&FINAL_MASTERS);
        let is_framework =
            self.label("ray.io/cluster").is_some() || self.label("type") == Some("flink-native-kubernetes");
        let is_master = ends_application || (is_framework && has_any(&REPLACED_MASTERS));
        let gang = given(&self.annotations.task_group).map(Name::from).or((!is_master).then(Name::default));
        Role { is_master, ends_application, gang }
    }

    pub fn group_spec(&self, scheduler: &str) -> Result<GroupSpec, Reason> {
        let notes = &self.annotations;

        let queue = (self.label(keys::QUEUE))
            .or(given(&notes.queue))
            .or(self.label(YUNIKORN_QUEUE))
            .or(given(&notes.yunikorn_queue))
            // Too common a word to read on pods that were not written for YuniKorn.
            .or(self.label("queue").filter(|_| scheduler != SCHEDULER_NAME));
        let spec = json!({
            "queue": queue.unwrap_or(DEFAULT_QUEUE).to_lowercase(),
            "priority": parsed::<i32>("priority", &notes.priority, "a whole number")?,
            "lifetime": parsed::<Duration>("lifetime", &notes.lifetime, "a duration such as 90s or 2h")?,
            "partition": given(&notes.partition),
            "reservation": given(&notes.reservation),
            // The user is not trimmed, since admission checked it as it is.
            "user": notes.user.as_deref().filter(|user| !user.is_empty()),
        });
        let min_count = parsed::<u32>("min-count", &notes.min_count, "a count")?;
        let groups = given(&notes.task_groups).map(serde_json::from_str::<Vec<TaskGroup>>).transpose();
        let groups = groups
            .map_err(|error| invalid(format!("yunikorn.apache.org/task-groups cannot be read: {error}.")))?;
        let gangs = groups.into_iter().flatten().map(|group| (group.name, group.min_member));
        Ok(GroupSpec { spec, gangs: gangs.chain(min_count.map(|count| (Name::default(), count))).collect() })
    }
}

/// A chart leaves an annotation empty when it has no value for it.
fn given(text: &Option<Box<str>>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn parsed<T: FromStr>(name: &str, text: &Option<Box<str>>, kind: &str) -> Result<Option<T>, Reason> {
    let parse = |text: &str| {
        text.parse().map_err(|_| invalid(format!("bobbin.dev/{name} must be {kind}, not {text:?}.")))
    };
    given(text).map(parse).transpose()
}

fn invalid(what: String) -> Reason {
    Reason::new(ReasonCode::InvalidAnnotation, format!("The annotation {what}"))
}
