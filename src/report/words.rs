//! Amounts and times, as people say them.

use crate::api::{Duration, ResourceList, Seconds};
use crate::scheduler::{Millis, Resource};

/// Such as `4 cpu, 1.5Gi`, without the resources that every node has and few containers ask for.
pub fn amounts(list: &ResourceList) -> String {
    let each = list
        .iter()
        .map(|(name, amount)| (name.as_str(), amount.approximate()))
        .filter(|(_, size)| *size > 0.0);
    let each = each.filter_map(|(name, size)| match name {
        "pods" | "ephemeral-storage" => None,
        "memory" => Some(amount(name, size)),
        _ => Some(format!("{} {name}", amount(name, size))),
    });
    Some(each.collect::<Vec<String>>().join(", ")).filter(|text| !text.is_empty()).unwrap_or("0".into())
}

/// Such as `1.5` or `24Gi`, from cores, bytes or units.
pub fn amount(resource: &str, size: f64) -> String {
    if size == 0.0 || !Resource::named(resource).is_bytes() {
        return ((size * 1000.0).round() / 1000.0).to_string();
    }
    let units = [("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20)]
        .map(|(unit, power)| (size / 2_f64.powi(power), unit));
    let (count, unit) = units.into_iter().find(|(count, _)| *count >= 1.0).unwrap_or(units[3]);
    format!("{}{unit}", (count * 10.0).round() / 10.0)
}

/// In its two largest units at most.
pub fn span(millis: Millis) -> String {
    let step = [(86_400_000, 3_600_000), (3_600_000, 60_000)]
        .into_iter()
        .find(|(least, _)| millis >= *least)
        .map_or(1000, |(_, step)| step);
    Duration { millis: millis / step * step }.to_string()
}

/// Such as `40 cpu-seconds, 640 memory MiB-seconds`.
pub fn used(seconds: &Seconds) -> String {
    let each = seconds.iter().map(|(name, count)| match Resource::named(name).is_bytes() {
        true => format!("{count} {name} MiB-seconds"),
        false => format!("{count} {name}-seconds"),
    });
    each.collect::<Vec<String>>().join(", ")
}

/// Such as `3h as QueueLimit, 2m as GangWait`: the longest first.
pub fn waits(waited: &Seconds) -> String {
    let mut each: Vec<(&String, &u64)> = waited.iter().collect();
    each.sort_by_key(|(_, seconds)| std::cmp::Reverse(**seconds));
    let each = each
        .into_iter()
        .map(|(reason, seconds)| format!("{} as {reason}", span(seconds.saturating_mul(1000))));
    each.collect::<Vec<String>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_and_spans_are_rounded_to_what_a_person_would_say() {
        let list = [("cpu", "1500m"), ("memory", "1610612737"), ("pods", "3"), ("nvidia.com/gpu", "2")];
        assert_eq!(
            amounts(&list.map(|(name, amount)| (name.into(), amount.into())).into()),
            "1.5 cpu, 1.5Gi, 2 nvidia.com/gpu"
        );
        assert_eq!([999, 61_500, 3_725_000, 90_061_000].map(span), ["0s", "1m1s", "1h2m", "1d1h"]);
    }
}
