//! The generated files are current, and explain themselves.

use std::process::Command;

use serde_json::{Value, json};

#[test]
fn the_committed_crds_are_what_the_program_prints() {
    let printed =
        String::from_utf8(Command::new(env!("CARGO_BIN_EXE_bobbin")).arg("crds").output().unwrap().stdout)
            .unwrap();
    let mut files: Vec<_> = std::fs::read_dir("crds").unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let committed: String = files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(committed == printed, "crds/ is stale: run `make crds`");
    assert!(
        std::fs::read_to_string("charts/bobbin/files/crds.yaml").unwrap() == printed,
        "the chart's CRDs are stale: run `make crds`"
    );
}

fn fields_within(schema: &Value, path: &str) -> Vec<(String, Value)> {
    let fields = schema["properties"].as_object().into_iter().flatten().flat_map(|(name, field)| {
        let path = format!("{path}.{name}");
        [(path.clone(), field.clone())].into_iter().chain(fields_within(field, &path))
    });
    fields.chain(schema.get("items").map(|items| fields_within(items, path)).unwrap_or_default()).collect()
}

fn fields_that(test: impl Fn(&str, &Value) -> bool) -> Vec<String> {
    let fields = bobbin::api::crds().into_iter().flat_map(|crd| {
        let schema = &json!(crd)["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(schema["properties"]["spec"].is_object());
        fields_within(schema, &crd.spec.names.kind)
    });
    fields.filter(|(path, field)| test(path, field)).map(|(path, _)| path).collect()
}

#[test]
fn every_field_has_a_description() {
    assert_eq!(fields_that(|_, field| field["description"].as_str().is_none_or(str::is_empty)), [""; 0]);
}

#[test]
fn every_field_is_in_camel_case_and_every_integer_is_signed() {
    assert_eq!(fields_that(|path, _| path.contains(['_', '-'])), [""; 0]);
    let is_odd =
        |own: &Value| own["type"] == "integer" && own["format"] != "int32" && own["format"] != "int64";
    assert_eq!(fields_that(|_, field| is_odd(field) || is_odd(&field["items"])), [""; 0]);
}

#[test]
fn every_kind_has_an_observed_generation_and_conditions_keyed_by_type() {
    let kinds = bobbin::api::crds().len();
    assert_eq!(fields_that(|path, _| path.ends_with(".status.observedGeneration")).len(), kinds);
    let is_keyed = |field: &Value| field["x-kubernetes-list-map-keys"] == json!(["type"]);
    assert_eq!(
        fields_that(|path, field| path.ends_with(".status.conditions") && is_keyed(field)).len(),
        kinds
    );
}

/// A difference between them would be a way round the queues.
#[test]
fn every_policy_for_enforced_namespaces_exempts_the_same_pods() {
    let read =
        |name: &str| std::fs::read_to_string(format!("charts/bobbin/files/{name}-policies.yaml")).unwrap();
    let policies =
        ["enforcement", "mutating"].map(|name| bobbin::yaml::documents(&read(name)).unwrap()).concat();
    let exemptions = policies.iter().filter_map(|policy| {
        let conditions = policy["spec"]["matchConditions"].as_array()?;
        Some(&conditions[conditions.iter().position(|each| each["name"] == "not-made-by-bobbin")?..])
    });
    let exemptions: Vec<_> =
        exemptions.filter(|all| all.iter().any(|each| each["name"] == "not-static")).collect();
    assert!(exemptions.len() == 3 && exemptions.iter().all(|each| *each == exemptions[0]), "{exemptions:#?}");
}
