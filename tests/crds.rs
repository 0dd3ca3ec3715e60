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

fn undescribed(schema: &Value, path: &str) -> Vec<String> {
    let fields = schema["properties"].as_object().into_iter().flatten().flat_map(|(name, field)| {
        let path = format!("{path}.{name}");
        let own = field["description"].as_str().is_none_or(str::is_empty).then(|| path.clone());
        own.into_iter().chain(undescribed(field, &path))
    });
    fields.chain(schema.get("items").map(|items| undescribed(items, path)).unwrap_or_default()).collect()
}

#[test]
fn every_field_has_a_description() {
    for crd in bobbin::api::crds() {
        let schema = &json!(crd)["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(schema["properties"]["spec"].is_object());
        assert_eq!(undescribed(schema, &crd.spec.names.kind), [""; 0]);
    }
}
