use std::ops::Range;

/// Those that `SEEDS` names, if it is set.
pub fn chosen() -> Option<Range<u64>> {
    let text = std::env::var("SEEDS").ok()?;
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    Some(range.expect("SEEDS is a range such as 0..100"))
}
