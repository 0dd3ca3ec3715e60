//! The only user of `serde_yaml`, which is archived. It writes the CRDs and reads this project's own
//! files; users' manifests reach Bobbin as JSON, through the API server.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use serde_yaml::Error;

/// One document, with the separator that lets documents be joined.
pub fn document(value: &impl Serialize) -> Result<String, Error> {
    Ok(format!("---\n{}", serde_yaml::to_string(value)?))
}

/// Every document that is not empty.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    let documents = serde_yaml::Deserializer::from_str(text).map(Value::deserialize);
    documents.filter(|document| !matches!(document, Ok(Value::Null))).collect()
}
