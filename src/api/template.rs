//! A pod template, kept as the user wrote it.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Raw JSON rather than a typed pod: fields newer than this program pass through, and the API server
/// gets to see, and refuse, a misspelt one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PodTemplate(pub Arc<Value>);

impl JsonSchema for PodTemplate {
    fn schema_name() -> Cow<'static, str> {
        "PodTemplate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": true,
            "properties": {"spec": {
                "description": "A pod's spec: see `kubectl explain pod.spec`.",
                "type": "object",
                "x-kubernetes-preserve-unknown-fields": true,
                "properties": {"restartPolicy": {
                    "description": "Always Never, since Bobbin does the retrying.",
                    "type": "string",
                    "enum": ["Never"],
                }},
            }},
        })
    }
}
