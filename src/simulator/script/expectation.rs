//! Compares part of a status with the stored one.

use serde_json::Value;

use crate::api::Quantity;

/// The fields by which an item of a list is known, whatever its place.
const ITEM_KEYS: [&str; 2] = ["name", "type"];

/// One line for each field that differs.
pub fn misses(expected: &Value, object: Option<&Value>) -> Vec<String> {
    match object.map(|object| object.get("status")) {
        None => vec!["it does not exist".into()],
        Some(None) => vec!["it has no status yet".into()],
        Some(Some(status)) => compare(expected, status, "status"),
    }
}

fn compare(expected: &Value, actual: &Value, path: &str) -> Vec<String> {
    match expected {
        Value::Object(fields) if !fields.is_empty() => fields
            .iter()
            .flat_map(|(field, own)| compare(own, &actual[field], &format!("{path}.{field}")))
            .collect(),
        Value::Array(items) if !items.is_empty() => {
            compare_items(items, actual.as_array().map_or(&[], Vec::as_slice), path)
        }
        _ if is_same(expected, actual) => Vec::new(),
        _ if actual.is_null() => vec![format!("{path} is unset, not {expected}")],
        _ => vec![format!("{path} is {actual}, not {expected}")],
    }
}

fn compare_items(expected: &[Value], actual: &[Value], path: &str) -> Vec<String> {
    let key = ITEM_KEYS.into_iter().find(|key| expected.iter().all(|item| item[key].is_string()));
    if key.is_none() && expected.len() != actual.len() {
        return vec![format!("{path} has {} items, not {}", actual.len(), expected.len())];
    }
    let compare_item = |(index, item): (usize, &Value)| {
        let Some(key) = key else { return compare(item, &actual[index], &format!("{path}[{index}]")) };
        let name = item[key].as_str().unwrap_or_default();
        match actual.iter().find(|other| other[key] == name) {
            Some(other) => compare(item, other, &format!("{path}[{name}]")),
            None => vec![format!("{path} has no item with the {key} {name}")],
        }
    };
    expected.iter().enumerate().flat_map(compare_item).collect()
}

/// A status leaves out what is zero or empty, and `1Gi` is `1024Mi`.
fn is_same(expected: &Value, actual: &Value) -> bool {
    expected == actual
        || (is_nothing(expected) && is_nothing(actual))
        || amount(expected).is_some_and(|own| amount(actual) == Some(own))
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_nothing),
        _ => value == "" || amount(value) == Some((0, 0)),
    }
}

/// In units too, since thousandths of a byte saturate at a few petabytes.
fn amount(value: &Value) -> Option<(i64, i64)> {
    let quantity: Quantity = serde_json::from_value(value.clone()).ok()?;
    quantity.units().zip(quantity.thousandths())
}
