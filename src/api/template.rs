//! A pod template, kept as the user wrote it.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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
        // Untyped, so that a bare 0.5 passes, as it does in a pod. The pattern then binds only strings.
        let amounts = |description: &str| {
            json!({
                "description": description,
                "type": "object",
                "additionalProperties": {"x-kubernetes-preserve-unknown-fields": true, "pattern": super::quantity::PATTERN},
            })
        };
        let resources = json!({
            "description": "The container's size.",
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": true,
            "properties": {"requests": amounts("What it is charged."), "limits": amounts("What it may use.")},
        });
        let containers = |description: &str| {
            json!({
                "description": description,
                "type": "array",
                "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"resources": resources}},
            })
        };
        json_schema!({
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": true,
            "properties": {"spec": {
                "description": "A pod's spec: see `kubectl explain pod.spec`.",
                "type": "object",
                "x-kubernetes-preserve-unknown-fields": true,
                "properties": {
                    "containers": containers("As in a pod. The result comes from these."),
                    "initContainers": containers("As in a pod."),
                    "restartPolicy": {
                        "description": "Always Never, since Bobbin does the retrying.",
                        "type": "string",
                        "enum": ["Never"],
                    },
                },
            }},
        })
    }
}

impl From<Value> for PodTemplate {
    fn from(template: Value) -> Self {
        Self(template.into())
    }
}
