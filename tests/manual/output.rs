//! Whether a command printed what a page shows.

use std::sync::LazyLock;

use regex::Regex;

/// Timestamps, and spans such as `1h58m`. Three digits before an `m` are more likely cpu.
static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b\d{4}-\d\d-\d\dT[\d:]+Z|\b\d+(d|h|m)\d+(h|m|s)\b|\b\d+(d|h|s)\b|\b\d\d?m\b").unwrap()
});

/// With single spaces, no empty lines, and all times alike.
fn plain(text: &str) -> Vec<String> {
    let line = |line: &str| TIMES.replace_all(line, "TIME").split_whitespace().collect::<Vec<_>>().join(" ");
    text.lines().map(line).filter(|line| !line.is_empty()).collect()
}

/// `…` stands for any text in a line, and alone for any number of lines.
pub fn matches(shown: &str, printed: &str) -> bool {
    let line = |line: &String| match line.as_str() {
        "…" => "(.*\n)*".into(),
        _ => regex::escape(line).replace('…', ".*") + "\n",
    };
    let pattern: String = plain(shown).iter().map(line).collect();
    let printed: String = plain(printed).into_iter().map(|line| line + "\n").collect();
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&printed)
}

#[test]
fn output_may_differ_only_in_spaces_times_and_what_is_left_out() {
    assert!(matches("a  2s\n…\nat … 500m", "a 1m5s\nb\nc\nat 2030-01-01T00:00:00Z 500m\n"));
    assert!(!matches("a 2", "a 3"));
    assert!(!matches("a 500m", "a 250m"));
    assert!(!matches("a", "a\nb"));
    assert!(!matches("a …", "a b\nc"));
}
