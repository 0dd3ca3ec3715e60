//! Checks JSON against the schemas of the CRDs and of Kubernetes' own types, field by field.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Result, anyhow, bail, ensure};
use k8s_openapi::api::core::v1::{Node, Pod, PodTemplateSpec};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::resource::v1 as resource;
use k8s_openapi::api::scheduling::v1beta1::PodGroup;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use regex::Regex;
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use crate::api::{self, Duration, Quantity};
use crate::model::Kind;

struct Schemas {
    kinds: BTreeMap<Kind, Value>,
    template: Value,
    /// What a `$ref` refers to.
    definitions: Map<String, Value>,
}

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    let mut generator = SchemaGenerator::default();
    let metadata = generator.subschema_for::<ObjectMeta>().to_value();
    let mut kinds = BTreeMap::from([
        (Kind::Node, generator.subschema_for::<Node>().to_value()),
        (Kind::Budget, generator.subschema_for::<PodDisruptionBudget>().to_value()),
        (Kind::Pod, generator.subschema_for::<Pod>().to_value()),
        (Kind::DeviceClass, generator.subschema_for::<resource::DeviceClass>().to_value()),
        (Kind::DeviceSlice, generator.subschema_for::<resource::ResourceSlice>().to_value()),
        (Kind::TaintRule, generator.subschema_for::<resource::DeviceTaintRule>().to_value()),
        (Kind::ClaimTemplate, generator.subschema_for::<resource::ResourceClaimTemplate>().to_value()),
        (Kind::DeviceClaim, generator.subschema_for::<resource::ResourceClaim>().to_value()),
        (Kind::PodGroup, generator.subschema_for::<PodGroup>().to_value()),
    ]);
    let (count, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let amounts =
        json!({"type": "object", "additionalProperties": generator.subschema_for::<api::Quantity>()});
    let plugins = json!({"minMember": count, "minResources": amounts, "scheduleTimeoutSeconds": count});
    let volcano = json!({
        "minMember": count, "minResources": amounts, "minTaskMember": {"type": "object", "additionalProperties": count},
        "queue": text, "priorityClassName": text, "networkTopology": open, "subGroupPolicy": {"type": "array", "items": open},
    });
    for (kind, spec) in [(Kind::PluginsGroup, plugins), (Kind::VolcanoGroup, volcano)] {
        let fields = json!({"apiVersion": text, "kind": text, "metadata": metadata, "spec": {"type": "object", "properties": spec}});
        kinds.insert(kind, json!({"type": "object", "properties": fields}));
    }
    for crd in api::crds() {
        let mut schema = json!(crd.spec.versions[0].schema)["openAPIV3Schema"].take();
        let common =
            json!({"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": metadata});
        json_patch::merge(&mut schema["properties"], &common);
        kinds.extend(Kind::named(&crd.spec.names.kind).map(|kind| (kind, schema)));
    }
    let template = generator.subschema_for::<PodTemplateSpec>().to_value();
    Schemas { kinds, template, definitions: generator.take_definitions(false) }
});

/// Those that a scenario may hold.
pub fn kinds() -> impl Iterator<Item = Kind> {
    SCHEMAS.kinds.keys().copied()
}

pub fn of(kind: Kind) -> &'static Value {
    &SCHEMAS.kinds[&kind]
}

/// Also tidies the object as the API server does: nulls go, and a container's limits stand in for
/// missing requests.
pub fn check_whole(kind: Kind, object: &mut Value) -> Result<()> {
    Walk { is_whole: true }.check(of(kind), object, "")
}

/// For a patch or an expectation, from which any field may be missing.
pub fn check_part(kind: Kind, part: &Value) -> Result<()> {
    Walk { is_whole: false }.check(of(kind), &mut part.clone(), "")
}

struct Walk {
    is_whole: bool,
}

impl Walk {
    fn check(&self, schema: &Value, value: &mut Value, path: &str) -> Result<()> {
        if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            return self.check_builtin(name, value, path);
        }
        check_type(schema, value)
            .and_then(|()| check_bounds(schema, value))
            .map_err(|error| anyhow!("{path}: {error}"))?;
        match value {
            Value::Object(fields) => self.check_fields(schema, fields, path),
            Value::Array(items) => self.check_items(schema, items, path),
            _ => Ok(()),
        }
    }

    fn check_builtin(&self, name: &str, value: &mut Value, path: &str) -> Result<()> {
        if name.ends_with(".Quantity") {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            ensure!(Quantity::from(text.as_str()).units().is_some(), "{path}: {value} {NOT_A_QUANTITY}");
            *value = text.into();
            return Ok(());
        }
        self.check(&SCHEMAS.definitions[name], value, path)?;
        if name.ends_with(".ResourceRequirements")
            && let Some(mut requests) = value.get("limits").cloned()
        {
            json_patch::merge(&mut requests, value.get("requests").unwrap_or(&json!({})));
            value["requests"] = requests;
        }
        Ok(())
    }

    fn check_fields(&self, schema: &Value, fields: &mut Map<String, Value>, path: &str) -> Result<()> {
        let below = |field: &str| if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") };
        let known = schema["properties"]
            .as_object()
            .filter(|_| schema["x-kubernetes-preserve-unknown-fields"] != true);
        for (field, value) in fields.iter_mut() {
            let Some(own) = schema["properties"].get(field).or(schema.get("additionalProperties")) else {
                let Some(known) = known else { continue };
                bail!("{}: unknown field; {}", below(field), suggestion(field, known));
            };
            if value.is_null() {
                continue;
            }
            self.check(own, value, &below(field))?;
            // A CRD keeps a template opaque, and leaves it to the pod's own admission.
            if field == "template" && own["x-kubernetes-preserve-unknown-fields"] == true {
                self.check(&SCHEMAS.template, value, &below(field))?;
                let has_container = value["spec"]["containers"].get(0).is_some();
                ensure!(has_container || !self.is_whole, "{}.spec.containers: missing", below(field));
            }
        }
        fields.retain(|_, value| !value.is_null());
        let mut required = list(&schema["required"]).filter_map(Value::as_str);
        match required.find(|field| {
            !fields.contains_key(*field) && schema["properties"][field].get("default").is_none()
        }) {
            Some(field) if self.is_whole => bail!("{}: missing", below(field)),
            _ => Ok(()),
        }
    }

    fn check_items(&self, schema: &Value, items: &mut [Value], path: &str) -> Result<()> {
        let keys: Vec<&str> = list(&schema["x-kubernetes-list-map-keys"]).filter_map(Value::as_str).collect();
        for index in 0..items.len() {
            self.check(&schema["items"], &mut items[index], &format!("{path}[{index}]"))?;
            let is_twin = |other: &Value| keys.iter().all(|key| other[key] == items[index][key]);
            if self.is_whole && !keys.is_empty() && items[..index].iter().any(is_twin) {
                bail!("{path}[{index}]: an earlier item has the same {}", keys.join(" and "));
            }
        }
        Ok(())
    }
}

const NOT_A_QUANTITY: &str = "is not a quantity such as 2, 500m or 4Gi";

fn check_type(schema: &Value, value: &Value) -> Result<()> {
    let (is_right, wanted) = match schema["type"].as_str() {
        Some("object") => (value.is_object(), "a mapping"),
        Some("array") => (value.is_array(), "a list"),
        Some("string") => (value.is_string(), "a string"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("integer") => (value.is_i64(), "a whole number"),
        Some("number") => (value.is_number(), "a number"),
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (value.is_i64() || value.is_string(), "a whole number or a quoted string")
        }
        _ => return Ok(()),
    };
    match value {
        _ if is_right => Ok(()),
        Value::Object(_) => bail!("must be {wanted}, not a mapping"),
        Value::Array(_) => bail!("must be {wanted}, not a list"),
        _ => bail!("must be {wanted}, not {value}"),
    }
}

fn check_bounds(schema: &Value, value: &Value) -> Result<()> {
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        bail!("{value} is not one of {}", choices.join(", "));
    }
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64().unwrap_or_default(), "minimum", "maximum", ""),
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " characters"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items"),
        Value::Object(fields) => (fields.len() as f64, "minProperties", "maxProperties", " fields"),
        Value::Null | Value::Bool(_) => return Ok(()),
    };
    let (lowest, highest) = match schema["format"].as_str() {
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("uint32") => (0.0, u32::MAX.into()),
        _ => (f64::MIN, f64::MAX),
    };
    let (least, most) = (schema[least].as_f64().unwrap_or(lowest), schema[most].as_f64().unwrap_or(highest));
    ensure!(size >= least, "must be at least {least}{unit}, not {size}");
    ensure!(size <= most, "must be at most {most}{unit}, not {size}");
    value.as_str().map_or(Ok(()), |text| check_text(schema, text))
}

fn check_text(schema: &Value, text: &str) -> Result<()> {
    static COMPILED: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    if schema["format"] == "date-time" {
        ensure!(
            api::any_year(Value::from(text)).is_ok(),
            "{text:?} is not a time such as 2030-01-01T00:00:00Z"
        );
    }
    let Some(pattern) = schema["pattern"].as_str() else { return Ok(()) };
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if !compiled.contains_key(pattern) {
        compiled.insert(pattern.into(), Regex::new(pattern)?);
    }
    if compiled[pattern].is_match(text) {
        return Ok(());
    }
    ensure!(schema["type"] == "string", "{text:?} {NOT_A_QUANTITY}");
    if schemars::schema_for!(Duration).get("pattern") == schema.get("pattern") {
        text.parse::<Duration>()?;
    }
    bail!("{text:?} does not match {pattern}")
}

fn suggestion(field: &str, known: &Map<String, Value>) -> String {
    let likeness = |name: &str| strsim::jaro(&name.to_lowercase(), &field.to_lowercase());
    match known.keys().max_by(|one, other| likeness(one).total_cmp(&likeness(other))) {
        Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean {nearest}?"),
        _ => {
            format!("the fields here are {}", known.keys().map(String::as_str).collect::<Vec<_>>().join(", "))
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
