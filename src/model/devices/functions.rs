//! The functions that Kubernetes adds to CEL for selectors: those on quantities and versions, and `find`.

use std::cmp::Ordering;
use std::sync::Arc;

use cel::extractors::{Arguments, This};
use cel::objects::Opaque;
use cel::{Context, DeclarationError, ExecutionError, Value};
use regex::RegexBuilder;

use crate::api::Quantity;

const NANOS: i128 = 1_000_000_000;
/// The most memory that a compiled pattern may take.
const MAX_PATTERN_BYTES: usize = 1 << 18;

type Evaluated<T> = Result<T, ExecutionError>;

/// In billionths.
#[derive(Debug, PartialEq, Eq)]
struct CelQuantity(i128);

/// Without its build, which has no part in its order.
#[derive(Debug, PartialEq, Eq)]
struct CelVersion(semver::Version);

impl Opaque for CelQuantity {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

impl Opaque for CelVersion {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Semver"
    }
}

pub fn declare(context: &mut Context) -> Result<(), DeclarationError> {
    context.add_function("quantity", |text: Arc<String>| parse_quantity(&text))?;
    context.add_function("isQuantity", |text: Arc<String>| parse_quantity(&text).is_ok())?;
    context.add_function("semver", |Arguments(all): Arguments| parse_version(&all))?;
    context.add_function("isSemver", |Arguments(all): Arguments| parse_version(&all).is_ok())?;
    for (name, order) in [("isLessThan", Ordering::Less), ("isGreaterThan", Ordering::Greater)] {
        context.add_function(name, move |This(one): This<Value>, other: Value| -> Evaluated<bool> {
            Ok(compare(&one, &other)? == order)
        })?;
    }
    context.add_function("compareTo", |This(one): This<Value>, other: Value| {
        compare(&one, &other).map(|order| order as i64)
    })?;
    for (name, sign) in [("add", 1), ("sub", -1)] {
        context.add_function(name, move |This(one): This<Value>, other: Value| -> Evaluated<Value> {
            let other =
                if let Value::Int(whole) = other { i128::from(whole) * NANOS } else { nanos(&other)? };
            Ok(quantity_of(nanos(&one)?.saturating_add(other.saturating_mul(sign))))
        })?;
    }
    context.add_function("sign", |This(own): This<Value>| nanos(&own).map(|nanos| nanos.signum() as i64))?;
    context
        .add_function("isInteger", |This(own): This<Value>| nanos(&own).map(|_| as_integer(&own).is_ok()))?;
    context.add_function("asInteger", |This(own): This<Value>| as_integer(&own))?;
    context.add_function("asApproximateFloat", |This(own): This<Value>| {
        nanos(&own).map(|nanos| nanos as f64 / 1e9)
    })?;
    context.add_function("major", |This(own): This<Value>| {
        version_in(&own).map(|version| version.major as i64)
    })?;
    context.add_function("minor", |This(own): This<Value>| {
        version_in(&own).map(|version| version.minor as i64)
    })?;
    context.add_function("patch", |This(own): This<Value>| {
        version_in(&own).map(|version| version.patch as i64)
    })?;
    context.add_function("find", |This(text): This<Arc<String>>, pattern: Arc<String>| -> Evaluated<Value> {
        let pattern = RegexBuilder::new(&pattern).size_limit(MAX_PATTERN_BYTES).build();
        Ok(pattern
            .map_err(|error| failure("find", error))?
            .find(&text)
            .map_or("", |found| found.as_str())
            .into())
    })
}

pub fn quantity_of(nanos: i128) -> Value {
    Value::Opaque(Arc::new(CelQuantity(nanos)))
}

pub fn version_of(text: &str) -> Evaluated<Value> {
    let version = semver::Version::parse(text).map_err(|error| failure("semver", error))?;
    Ok(Value::Opaque(Arc::new(CelVersion(semver::Version {
        build: semver::BuildMetadata::EMPTY,
        ..version
    }))))
}

fn parse_quantity(text: &str) -> Evaluated<Value> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let nanos = Quantity::from(digits).wide(9).ok_or_else(|| failure("quantity", "not a quantity"))?;
    Ok(quantity_of(sign * i128::try_from(nanos).unwrap_or(i128::MAX)))
}

/// A second argument of `true` allows a leading `v`, leading zeros and missing parts.
fn parse_version(arguments: &[Value]) -> Evaluated<Value> {
    match arguments {
        [Value::String(text)] | [Value::String(text), Value::Bool(false)] => version_of(text),
        [Value::String(text), Value::Bool(true)] => {
            let text = text.strip_prefix('v').unwrap_or(text);
            let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
            let numbers: Result<Vec<u64>, _> = numbers.split('.').map(str::parse).collect();
            let mut numbers = numbers.map_err(|error| failure("semver", error))?;
            numbers.resize(numbers.len().max(3), 0);
            version_of(&(Vec::from_iter(numbers.iter().map(u64::to_string)).join(".") + rest))
        }
        _ => Err(failure("semver", "it takes a string")),
    }
}

fn compare(one: &Value, other: &Value) -> Evaluated<Ordering> {
    match version_in(one) {
        Ok(version) => Ok(version.cmp(version_in(other)?)),
        Err(_) => Ok(nanos(one)?.cmp(&nanos(other)?)),
    }
}

fn as_integer(quantity: &Value) -> Evaluated<i64> {
    let whole = Some(nanos(quantity)?).filter(|nanos| nanos % NANOS == 0);
    whole
        .and_then(|nanos| (nanos / NANOS).try_into().ok())
        .ok_or_else(|| failure("asInteger", "not an integer"))
}

fn nanos(value: &Value) -> Evaluated<i128> {
    opaque(value)
        .map(|CelQuantity(nanos)| *nanos)
        .ok_or_else(|| failure("quantity", "the value is not a quantity"))
}

fn version_in(value: &Value) -> Evaluated<&semver::Version> {
    opaque(value)
        .map(|CelVersion(version)| version)
        .ok_or_else(|| failure("semver", "the value is not a version"))
}

fn opaque<T: Opaque>(value: &Value) -> Option<&T> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

fn failure(function: &str, error: impl ToString) -> ExecutionError {
    ExecutionError::function_error(function, error)
}
