//! The only user of `serde_yaml`, which is archived. It writes the CRDs, and reads scenario files and
//! this project's own; in a cluster, manifests reach Bobbin as JSON, through the API server.

use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use serde_yaml::Error;

/// One document, with the separator that lets documents be joined.
pub fn document(value: &impl Serialize) -> Result<String, Error> {
    Ok(format!("---\n{}", serde_yaml::to_string(value)?))
}

/// Every document that is not empty. A repeated key is an error.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let documents = serde_yaml::Deserializer::from_str(text).map(|document| {
        let mut value = serde_yaml::Value::deserialize(document)?;
        value.apply_merge()?;
        to_json(value)
    });
    documents.filter(|document| !matches!(document, Ok(Value::Null))).collect()
}

fn to_json(value: serde_yaml::Value) -> Result<Value, Error> {
    use serde_yaml::Value as Yaml;
    match value {
        Yaml::Sequence(items) => items.into_iter().map(to_json).collect(),
        Yaml::Mapping(fields) => {
            fields.into_iter().map(|(key, value)| Ok((key_text(key)?, to_json(value)?))).collect()
        }
        // JSON would turn `.inf` into null, which reads as unset.
        Yaml::Number(number) if !number.is_finite() => Ok(number.to_string().into()),
        Yaml::Tagged(tagged) => Err(Error::custom(format!("the tag {} is not supported", tagged.tag))),
        scalar => Value::deserialize(scalar),
    }
}

fn key_text(key: serde_yaml::Value) -> Result<String, Error> {
    match to_json(key)? {
        Value::String(text) => Ok(text),
        other => Ok(other.to_string()),
    }
}
