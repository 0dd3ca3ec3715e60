//! A capacity or a maximum: `12.5`, `2w` or `[memory=10240,vcores=12]`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::properties::{Setting, items};
use crate::api::{Quantity, ResourceList};

const FORMS: &str =
    "a percentage from 0 to 100, a weight such as 2w, or amounts such as [memory=10240,vcores=12]";

/// A guarantee and a maximum by label, where the empty label is the default partition.
pub type Claims = BTreeMap<String, (Claim, Option<Claim>)>;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Claim {
    Percent(f64),
    Weight(f64),
    Resources(ResourceList),
}

impl Claim {
    pub fn capacity(setting: &Setting) -> Result<Self> {
        let text = setting.text()?;
        if let Some(vector) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) {
            return Self::vector(setting, vector);
        }
        let claim =
            Self::relative(text).filter(|_| !text.ends_with('%')).ok_or_else(|| setting.is_not(FORMS))?;
        if matches!(claim, Self::Weight(_)) && !setting.value.ends_with('w') {
            setting.note("read as a weight, which Hadoop does not do when a blank follows it");
        }
        Ok(claim)
    }

    /// `None` is no limit.
    pub fn maximum(setting: &Setting) -> Result<Option<Self>> {
        if setting.text()?.parse() == Ok(-1.0) {
            return Ok(None);
        }
        let claim = Self::capacity(setting)?;
        ensure!(!matches!(claim, Self::Weight(_)), setting.error("a maximum cannot be a weight"));
        Ok(Some(claim).filter(|claim| *claim != Self::Percent(100.0)))
    }

    fn relative(text: &str) -> Option<Self> {
        let within = |text: &str, most: f64| text.parse().ok().filter(|number| (0.0..=most).contains(number));
        match text.strip_suffix('w') {
            Some(weight) => within(weight, 10_000.0).map(Self::Weight),
            None => within(text.strip_suffix('%').unwrap_or(text), 100.0).map(Self::Percent),
        }
    }

    fn vector(setting: &Setting, vector: &str) -> Result<Self> {
        let pairs =
            items(vector).map(|item| item.split_once('=').map(|(name, amount)| (name.trim(), amount.trim())));
        let pairs: Vec<(&str, &str)> = pairs.collect::<Option<_>>().ok_or_else(|| setting.is_not(FORMS))?;
        if !pairs.iter().any(|(_, amount)| amount.ends_with(['%', 'w'])) {
            return pairs
                .into_iter()
                .map(|pair| resource(setting, pair))
                .collect::<Result<_>>()
                .map(Self::Resources);
        }
        let memory =
            pairs.iter().find(|(name, amount)| name.starts_with("memory") && amount.ends_with(['%', 'w']));
        let Some((_, amount)) = memory else {
            bail!(
                setting.error(
                    "Bobbin cannot mix amounts with shares in one queue. Write it as one or the other"
                )
            );
        };
        if pairs.iter().any(|(_, other)| other != amount) {
            setting.note(format!("a share is the same in every resource, so all have memory's {amount}"));
        }
        Self::relative(amount).ok_or_else(|| setting.is_not(FORMS))
    }
}

fn resource(setting: &Setting, (name, amount): (&str, &str)) -> Result<(String, Quantity)> {
    let has_unit = amount.ends_with(|c: char| c.is_ascii_alphabetic());
    let (name, amount) = match name {
        "memory" | "memory-mb" if !has_unit => ("memory", format!("{amount}Mi")),
        "memory" | "memory-mb" => ("memory", amount.into()),
        "vcores" => ("cpu", amount.into()),
        "yarn.io/gpu" => {
            setting.note("yarn.io/gpu is written as nvidia.com/gpu");
            ("nvidia.com/gpu", amount.into())
        }
        name if name.contains('/') => (name, amount.into()),
        name => {
            bail!(setting.error(format!("write {name:?} as the nodes name it, such as example.com/fpga")))
        }
    };
    let quantity = Quantity::from(amount.as_str());
    ensure!(quantity.units().is_some_and(|units| units >= 0), setting.is_not(FORMS));
    Ok((name.into(), quantity))
}
