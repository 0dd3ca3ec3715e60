//! `docs/reference/fields.md` is generated from the types. With `REWRITE` set, as by `make crds`, this writes it.

use std::fmt::Write;

use serde_json::{Value, json};

const PAGE: &str = "docs/reference/fields.md";
const INTRODUCTION: &str = "# Fields

Every field of `bobbin.dev/v1alpha1`, as `kubectl explain` describes it. `make crds` generates this page from the types.
Conditions and pod templates are Kubernetes' own. [Operating](operating.md#stated-limits) has the limits on sizes.
";

#[derive(Default)]
struct Reference {
    text: String,
    /// Each set of fields that has been listed, and where.
    listed: Vec<(Value, String)>,
}

impl Reference {
    fn kind(&mut self, crd: &Value) {
        let (names, schema) =
            (&crd["spec"]["names"], &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
        let scope = if crd["spec"]["scope"] == "Cluster" { "Cluster-scoped" } else { "Namespaced" };
        let short = names["shortNames"][0].as_str().map(|name| format!(", with the short name `{name}`"));
        let (kind, about) = (text(&names["kind"]), prose(&schema["description"]));
        writeln!(self.text, "\n## {kind}\n\n{about} {scope}{}.\n", short.unwrap_or_default()).unwrap();
        self.text += "| Field | Type | Default | Meaning |\n|---|---|---|---|\n";
        for part in ["spec", "status"] {
            self.fields(&kind, part, &schema["properties"][part]);
        }
    }

    fn fields(&mut self, kind: &str, parent: &str, schema: &Value) {
        let mut fields: Vec<(&String, &Value)> =
            schema["properties"].as_object().into_iter().flatten().collect();
        // These repeat other fields, which are better listed in their own place.
        fields.sort_by_key(|(name, _)| {
            ["onDemand", "nestedTemplate", "parentTemplate"].contains(&name.as_str())
        });
        for (name, field) in fields {
            let (path, item) = (format!("{parent}.{name}"), field.get("items").unwrap_or(field));
            let default = match field.get("default") {
                _ if schema["required"].as_array().is_some_and(|all| all.contains(&json!(name))) => {
                    "required".into()
                }
                Some(default) if item.get("properties").is_none() => format!("`{}`", text(default)),
                _ => String::new(),
            };
            let is_own = item.get("properties").is_some() && name != "conditions" && !is_pod_template(item);
            let earlier = self.listed.iter().find(|(fields, _)| *fields == item["properties"]);
            let same = earlier.map(|(_, place)| format!(" Its fields are those of {place}."));
            let meaning = prose(&field["description"]) + same.as_deref().unwrap_or_default();
            writeln!(self.text, "| `{path}` | {} | {default} | {meaning} |", type_of(field)).unwrap();
            if is_own && same.is_none() {
                self.listed.push((item["properties"].clone(), format!("a {kind}'s `{path}`")));
                self.fields(kind, &path, item);
            }
        }
    }
}

fn is_pod_template(schema: &Value) -> bool {
    schema.pointer("/properties/spec/properties/containers").is_some()
}

fn type_of(schema: &Value) -> String {
    match (&schema["enum"], schema.get("items"), schema.get("additionalProperties")) {
        _ if is_pod_template(schema) => "pod template".into(),
        _ if schema["x-kubernetes-int-or-string"] == true => "quantity".into(),
        _ if schema["format"] == "date-time" => "time".into(),
        (Value::Array(words), ..) => words.iter().map(text).collect::<Vec<_>>().join(", "),
        (_, Some(item), _) => format!("list of {}", type_of(item)),
        (_, _, Some(value)) => format!("map of {}", type_of(value)),
        _ => text(&schema["type"]),
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn prose(description: &Value) -> String {
    text(description).replace('\n', " ").replace('|', "\\|")
}

#[test]
fn the_field_reference_is_current() {
    let mut reference = Reference { text: INTRODUCTION.into(), ..Reference::default() };
    bobbin::api::crds().iter().for_each(|crd| reference.kind(&json!(crd)));
    if std::env::var_os("REWRITE").is_some() {
        std::fs::write(PAGE, &reference.text).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == reference.text, "{PAGE} is stale: run `make crds`");
}
