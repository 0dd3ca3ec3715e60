//! Does for a scenario's objects what an API server would, since the store takes anything.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use kube_cel::CompiledSchema;
use serde_json::Value;

use super::schema;
use crate::api::API_VERSION;
use crate::model::Kind;

static RULES: LazyLock<BTreeMap<Kind, CompiledSchema>> = LazyLock::new(|| {
    schema::kinds().map(|kind| (kind, kube_cel::compile_schema(schema::of(kind)))).collect()
});

/// Checks the object, or the change from `before`, and fills in its defaults.
pub fn admit(kind: Kind, object: &mut Value, before: Option<&Value>) -> Result<()> {
    schema::check_whole(kind, object)?;
    check_names(&object["metadata"])?;
    if kind.api_version() != API_VERSION {
        return Ok(());
    }
    *object = kube_cel::apply_defaults(schema::of(kind), object);
    if let Err(errors) = kube_cel::validate_compiled(&RULES[&kind], object, before) {
        let described = errors.into_vec().into_iter().map(|error| match error.field_path.as_str() {
            "" => error.message,
            path => format!("{path}: {}", error.message),
        });
        bail!("{}", described.collect::<Vec<_>>().join("; "));
    }
    Ok(())
}

fn check_names(metadata: &Value) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.trim_matches('-') == word
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
    };
    let Some(name) = metadata["name"].as_str() else { bail!("metadata.name: missing") };
    ensure!(
        name.len() <= 253 && name.split('.').all(is_word),
        "metadata.name: must be at most 253 lower-case letters, digits, dashes and dots"
    );
    let namespace = metadata["namespace"].as_str().unwrap_or_default();
    ensure!(
        namespace.is_empty() || (namespace.len() <= 63 && is_word(namespace)),
        "metadata.namespace: must be at most 63 lower-case letters, digits and dashes"
    );
    Ok(())
}
