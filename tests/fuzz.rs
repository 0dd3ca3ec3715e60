//! Seeded text, both well formed and mangled, for the parsers that are Bobbin's own. `ROUNDS=1000000` tries more.

use std::collections::BTreeSet;

use bobbin::api::{Duration, Quantity};
use bobbin::lifecycle::IndexSet;
use fastrand::Rng;
use regex::Regex;

const PIECES: [&str; 34] = [
    "0",
    "1",
    "9",
    "00",
    "999999999",
    "4294967294",
    "4294967295",
    "18446744073709551616",
    ".",
    "-",
    "+",
    ",",
    " ",
    "\n",
    "e",
    "E",
    "n",
    "u",
    "m",
    "k",
    "K",
    "M",
    "i",
    "Ki",
    "Ei",
    "s",
    "ms",
    "h",
    "d",
    "e-",
    "2147483647",
    "é",
    "٣",
    "\0",
];

fn rounds() -> impl Iterator<Item = Rng> {
    (0..std::env::var("ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap())).map(Rng::with_seed)
}

fn noise(random: &mut Rng) -> String {
    (0..random.u32(..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

/// What the API server lets through.
fn pattern_of<T: schemars::JsonSchema>() -> Regex {
    Regex::new(schemars::schema_for!(T).get("pattern").unwrap().as_str().unwrap()).unwrap()
}

#[test]
fn no_text_panics_a_parser_and_whatever_a_schema_admits_can_be_read() {
    let (quantity, duration, mut admitted) = (pattern_of::<Quantity>(), pattern_of::<Duration>(), [0, 0]);
    for text in rounds().map(|mut random| noise(&mut random)) {
        let (amount, time) = (Quantity::from(&*text), text.parse::<Duration>());
        assert_eq!(amount.units().is_some(), amount.thousandths().is_some(), "{text:?}");
        assert!(amount.units().is_some() || !quantity.is_match(&text), "{text:?}");
        assert!(time.is_ok() || !duration.is_match(&text), "{text:?}");
        if let Ok(time) = time {
            assert_eq!(time.to_string().parse(), Ok(time), "{text:?}");
        }
        if let Ok(set) = text.parse::<IndexSet>() {
            assert_eq!(set.to_string().parse(), Ok(set), "{text:?}");
        }
        admitted = [
            admitted[0] + u32::from(quantity.is_match(&text)),
            admitted[1] + u32::from(duration.is_match(&text)),
        ];
    }
    assert!(admitted.iter().all(|count| *count > 50), "{admitted:?}");
}

#[test]
fn a_quantity_is_its_exact_value_rounded_up() {
    let suffixes = [
        ("n", 1, 9),
        ("m", 1, 3),
        ("", 1, 0),
        ("k", 1000, 0),
        ("e7", 10_000_000, 0),
        ("E-2", 1, 2),
        ("Ki", 1 << 10, 0),
        ("Gi", 1 << 30, 0),
    ];
    for mut random in rounds() {
        let (digits, places) = (u128::from(random.u64(..) >> random.u32(..64)), random.usize(..12));
        let (suffix, factor, divisor) = suffixes[random.usize(..suffixes.len())];
        let mut number = format!("{digits:0width$}", width = places + random.usize(..3));
        number.insert(number.len() - places, '.');
        let exact = |scale: u128| (digits * factor * scale).div_ceil(10_u128.pow(places as u32 + divisor));
        let amount = Quantity::from(&*format!("{number}{suffix}"));
        let expected = [1, 1000].map(|scale| Some(exact(scale).try_into().unwrap_or(i64::MAX)));
        assert_eq!([amount.units(), amount.thousandths()], expected, "{amount}");
    }
}

#[test]
fn an_amount_that_bobbin_writes_reads_back_the_same() {
    for amount in
        rounds().map(|mut random| (random.i64(0..) >> random.u32(..63)) << random.u32(..63) & i64::MAX)
    {
        assert_eq!(Quantity::from_bytes(amount).units(), Some(amount));
        assert_eq!(Quantity::from_thousandths(amount).thousandths(), Some(amount));
    }
}

#[test]
fn a_duration_is_the_sum_of_its_parts() {
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    for mut random in rounds() {
        let (mut text, mut millis) = (String::new(), 0);
        for _ in 0..random.u32(1..4) {
            let (thousandths, (name, unit)) =
                (random.u64(..100_000_000_000), units[random.usize(..units.len())]);
            text += &format!("{}.{:03}{name}", thousandths / 1000, thousandths % 1000);
            millis += (thousandths * unit).div_ceil(1000);
        }
        assert_eq!(text.parse(), Ok(Duration { millis }), "{text}");
    }
}

#[test]
fn ranges_in_any_order_and_overlap_are_their_union() {
    for mut random in rounds() {
        let base = if random.bool() { 0 } else { u32::MAX - 50 };
        let range = |_| {
            let first = base + random.u32(..40);
            first..=first + random.u32(..10)
        };
        let ranges: Vec<_> = (0..5).map(range).collect();
        let text = ranges
            .iter()
            .map(|range| format!("{}-{}", range.start(), range.end()))
            .collect::<Vec<_>>()
            .join(",");
        let (set, union) =
            (text.parse::<IndexSet>().unwrap(), ranges.into_iter().flatten().collect::<BTreeSet<u32>>());
        assert!(set.len() as usize == union.len() && set.iter().eq(union), "{text}");
    }
}
