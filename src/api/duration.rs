//! Durations such as `90s` and `1h30m`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const PATTERN: &str = r"^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$";
const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Duration {
    pub millis: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a duration such as 90s or 2h")]
pub struct NotADuration(String);

impl Duration {
    pub const fn from_seconds(seconds: u64) -> Self {
        Self { millis: seconds * 1000 }
    }
}

impl FromStr for Duration {
    type Err = NotADuration;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut rest, mut millis) = (text, 0_u64);
        loop {
            let (part, after) = first_part(rest).ok_or_else(|| NotADuration(text.into()))?;
            (rest, millis) = (after, millis.saturating_add(part));
            if rest.is_empty() {
                return Ok(Self { millis });
            }
        }
    }
}

/// Reads one number with its unit, and returns the text after it.
fn first_part(text: &str) -> Option<(u64, &str)> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let (unit, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
    let (_, unit) = UNITS.into_iter().find(|(name, _)| *name == unit)?;
    let thousandths = super::Quantity::from(number).thousandths()?.unsigned_abs();
    Some(((u128::from(thousandths) * u128::from(unit)).div_ceil(1000).try_into().unwrap_or(u64::MAX), rest))
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.millis == 0 {
            return f.write_str("0s");
        }
        let mut rest = self.millis;
        for (name, unit) in UNITS {
            if rest >= unit {
                write!(f, "{}{name}", rest / unit)?;
                rest %= unit;
            }
        }
        Ok(())
    }
}

impl TryFrom<String> for Duration {
    type Error = NotADuration;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.to_string()
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": PATTERN, "maxLength": 40})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_and_written_back() {
        for (text, millis, written) in [
            ("90s", 90_000, "1m30s"),
            ("1.5h", 5_400_000, "1h30m"),
            ("2d5ms", 172_800_005, "2d5ms"),
            ("0s", 0, "0s"),
        ] {
            let duration: Duration = text.parse().unwrap();
            assert_eq!((duration.millis, duration.to_string().as_str()), (millis, written));
        }
    }

    #[test]
    fn what_is_not_a_duration_is_refused() {
        for text in ["", "5", "s", "-1s", "5 s", "1w", "1s5", "1..2s", "5é"] {
            assert_eq!(text.parse::<Duration>(), Err(NotADuration(text.into())));
        }
    }
}
