//! Hadoop's configuration in, Queues and a SchedulerConfig out. `docs/reference/importing.md` has the rules.

mod access;
mod capacity;
mod fair;
mod formats;
mod leftovers;
mod names;
mod properties;
mod report;
mod settings;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::properties::{PREFIX, Properties};
pub use self::report::{Report, Severity};
use crate::api::{API_VERSION, DEFAULT_QUEUE};

const SCHEDULER_CLASS: &str = "yarn.resourcemanager.scheduler.class";

/// All that has been read from a cluster's files.
#[derive(Debug, Default)]
pub struct Sources {
    properties: Properties,
    allocations: Option<fair::Allocations>,
    /// Whether a running ResourceManager gave the scheduler's keys, so that they are the ones in force.
    is_live: bool,
}

#[derive(Debug)]
pub struct Import {
    pub manifests: Vec<Value>,
    pub report: Report,
}

/// What one of Hadoop's schedulers comes to.
struct Converted {
    /// The scheduler's part of the SchedulerConfig's spec.
    settings: Value,
    /// Each queue's name and spec, a parent before its children.
    queues: Vec<(String, Value)>,
}

pub fn convert(sources: Sources) -> Result<Import> {
    let properties = &sources.properties;
    let allocations = allocations_in_use(&sources)?;
    let Converted { settings: own, queues } = match allocations {
        Some(allocations) => fair::convert(properties, allocations)?,
        None => capacity::convert(properties, sources.is_live)?,
    };
    let mut config = settings::spec(properties)?;
    json_patch::merge(&mut config, &own);
    leftovers::explain(properties, config["preemption"]["enabled"] == true, allocations.is_some());
    explain_set_up(properties, &config, &queues);
    let queues = queues.into_iter().map(|(name, spec)| manifest("Queue", &name, spec));
    let manifests = [manifest("SchedulerConfig", "default", config)].into_iter().chain(queues).collect();
    Ok(Import { manifests, report: sources.properties.into_report() })
}

/// The Fair Scheduler's file, unless it is the Capacity Scheduler's keys that are to be imported.
fn allocations_in_use(
    Sources { properties, allocations, .. }: &Sources,
) -> Result<Option<&fair::Allocations>> {
    let class = properties.get(SCHEDULER_CLASS);
    let name =
        class.as_ref().map(|class| class.text()).transpose()?.and_then(|class| class.rsplit('.').next());
    let has_capacity_keys = properties.between(&format!("{PREFIX}root."), "").next().is_some();
    let is_said_fair = name == Some("FairScheduler");
    ensure!(
        !is_said_fair || has_capacity_keys || allocations.is_some(),
        "{SCHEDULER_CLASS}: the cluster runs the Fair Scheduler, whose queues are in fair-scheduler.xml. Name that file too"
    );
    let chosen = allocations.as_ref().filter(|_| is_said_fair || !has_capacity_keys);
    let (used, file) = match chosen {
        Some(_) => ("FairScheduler", "fair-scheduler.xml"),
        None => ("CapacityScheduler", "capacity-scheduler.xml"),
    };
    match name {
        Some(name) if name != used => properties.warn(
            SCHEDULER_CLASS,
            format!("the cluster runs the {name}, so it does not use the {file} that was imported"),
            match name {
                "FairScheduler" => "Import fair-scheduler.xml in its place",
                "CapacityScheduler" => "Import capacity-scheduler.xml in its place",
                _ => "Write the queues by hand, or check that this file says what the cluster does",
            },
        ),
        None if has_capacity_keys && allocations.is_some() => properties.warn(
            SCHEDULER_CLASS,
            "not given, so capacity-scheduler.xml was imported and fair-scheduler.xml was not",
            "Name yarn-site.xml too, or only the file that the cluster uses",
        ),
        _ => {}
    }
    Ok(chosen)
}

/// What an admin must know or do, whichever scheduler it was.
fn explain_set_up(properties: &Properties, config: &Value, queues: &[(String, Value)]) {
    let rules = config["placementRules"].as_array().map_or(&[][..], Vec::as_slice);
    properties.note(
        "spec.user",
        "rules, access lists and users' limits go by an application's spec.user and spec.groups, the primary group first. \
         Without them its namespace is its user, and it is in no group",
    );
    let takes_named =
        rules.iter().any(|rule| rule["queue"].as_str().is_some_and(|queue| queue.ends_with("{specified}")));
    if !takes_named && rules.iter().any(|rule| rule["override"] == true && rule["specified"].is_null()) {
        properties.note("bobbin move", "a move goes through the placement rules, which here override the named queue. To move a job, edit its rule first");
    }
    let has_default = queues.iter().any(|(name, _)| name == DEFAULT_QUEUE);
    if !has_default {
        properties.note(DEFAULT_QUEUE, "is not declared. If the operator has made it, delete it");
    } else if rules.iter().any(|rule| rule["specified"].is_null() && rule["queue"] != DEFAULT_QUEUE) {
        properties.note(
            DEFAULT_QUEUE,
            "a job that names it is placed as one that names no queue. To name it, give it an alias",
        );
    }
}

fn manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": tidy(spec)})
}

/// Without what is unset, and with whole numbers as such. An empty `access` admits nobody, so it stays.
fn tidy(value: Value) -> Value {
    let is_set = |(name, value): &(String, Value)| {
        !value.is_null()
            && *value != json!([])
            && (*value != json!({}) || ["access", "onDemand"].contains(&&**name))
    };
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(name, value)| (name, tidy(value))).filter(is_set).collect()
        }
        Value::Array(items) => items.into_iter().map(tidy).collect(),
        other => {
            other.as_f64().filter(|number| number.fract() == 0.0).map_or(other, |whole| json!(whole as i64))
        }
    }
}
