//! Hadoop's configuration in, Queues and a SchedulerConfig out. `docs/importing.md` has the rules.

mod access;
mod claim;
mod formats;
mod leftovers;
mod mappings;
mod properties;
mod queues;
mod settings;
mod shares;
mod tree;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::properties::{Note, Properties};
use self::tree::Tree;
use crate::api::API_VERSION;

#[derive(Debug)]
pub struct Import {
    pub manifests: Vec<Value>,
    /// One for each key that is dropped, is never read by Hadoop, or changes its meaning.
    pub notes: Vec<Note>,
}

pub fn convert(properties: Properties) -> Result<Import> {
    let tree = Tree::read(&properties)?;
    let mut manifests = vec![manifest("SchedulerConfig", "default", settings::spec(&properties, &tree)?)];
    let queues = queues::specs(&properties, &tree)?;
    manifests.extend(queues.into_iter().map(|(name, spec)| manifest("Queue", &name, spec)));
    leftovers::explain(&properties, &tree);
    Ok(Import { manifests, notes: properties.into_notes() })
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
