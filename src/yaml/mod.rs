//! The only user of `serde_yaml`, which is archived. It reads scenario files and this project's own, and writes what the
//! commands print as YAML. In a cluster, manifests reach Bobbin as JSON, through the API server.

mod expansion;

use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use serde_yaml::Error;

/// One document, with the separator that lets documents be joined.
pub fn document(value: &impl Serialize) -> Result<String, Error> {
    Ok(format!("---\n{}", serde_yaml::to_string(value)?))
}

/// As [`document`], for kubectl. Its YAML 1.1 reads `y`, `no` and `1_000` as other than text, and serde_yaml
/// does not quote them.
pub fn manifest(object: &Value) -> String {
    format!("---{}\n", block(object, ""))
}

fn block(value: &Value, indent: &str) -> String {
    let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
    match value {
        Value::Object(fields) if !fields.values().all(is_scalar) => {
            let each = fields
                .iter()
                .map(|(name, value)| format!("\n{indent}{name}:{}", block(value, &format!("{indent}  "))));
            each.collect()
        }
        Value::Array(items) if !items.iter().all(is_scalar) => {
            let each = items
                .iter()
                .map(|item| format!("\n{indent}- {}", block(item, &format!("{indent}  ")).trim_start()));
            each.collect()
        }
        _ => format!(" {}", flow(value)),
    }
}

fn flow(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
            && !["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&&*text.to_lowercase())
    };
    match value {
        Value::Object(fields) => {
            let each = fields
                .iter()
                .map(|(name, value)| format!("{}: {}", flow(&name.as_str().into()), flow(value)));
            format!("{{{}}}", each.collect::<Vec<String>>().join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<String>>().join(", ")),
        Value::String(text) if is_plain(text) => text.clone(),
        scalar => scalar.to_string(),
    }
}

/// Every document that is not empty. A repeated key is an error.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    expansion::check(text)?;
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
