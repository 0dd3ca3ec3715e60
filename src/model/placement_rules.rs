//! Chooses an application's queue by its namespace, user, groups and name.

use wildmatch::WildMatch;

use super::{StoredApplication, fingerprint};
use crate::api::{DEFAULT_QUEUE, PlacementRule};

/// Leaves room in a queue's name for its ancestors.
const MAX_PART_LENGTH: usize = 63;

pub fn names_no_queue(stored: &StoredApplication) -> bool {
    [DEFAULT_QUEUE, "default"].contains(&stored.spec.queue.as_str())
}

/// The queue that the first rule to match gives.
pub fn placed(rules: &[PlacementRule], stored: &StoredApplication) -> Option<String> {
    let (namespace, user, name) =
        (&*stored.meta.key.namespace, stored.user(), stored.meta.key.name.trim_end_matches('/'));
    rules.iter().filter(|rule| names_no_queue(stored) || rule.overrides).find_map(|rule| {
        let matches = |pattern: &Option<String>, text: &str| {
            pattern.as_ref().is_none_or(|pattern| WildMatch::new(pattern).matches(text))
        };
        let group = stored.spec.groups.iter().flatten().find(|group| matches(&rule.group, group));
        let has_group = group.is_some() || (rule.group.is_none() && !rule.queue.contains("{group}"));
        let variables = [
            ("{namespace}", namespace),
            ("{user}", user),
            ("{name}", name),
            ("{group}", group.map_or("", String::as_str)),
        ];
        (has_group
            && matches(&rule.namespace, namespace)
            && matches(&rule.user, user)
            && matches(&rule.name, name))
        .then(|| {
            variables
                .into_iter()
                .fold(rule.queue.clone(), |queue, (variable, text)| queue.replace(variable, &as_part(text)))
        })
    })
}

/// Text that is not fit for a queue's name is made so, with a hash to keep different texts apart.
pub fn as_part(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .map(|word| word.trim_matches('-'))
        .filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if plain == text && (1..=MAX_PART_LENGTH).contains(&plain.len()) {
        return plain;
    }
    let kept = &plain[..plain.len().min(MAX_PART_LENGTH - 9)];
    format!("{kept}-{:08x}", fingerprint(text) >> 32).trim_start_matches('-').into()
}

#[cfg(test)]
mod tests {
    use super::as_part;

    #[test]
    fn any_name_becomes_one_part_of_a_path_and_no_two_become_the_same() {
        assert_eq!(["alice", "team--a"].map(as_part), ["alice", "team--a"]);
        let parts =
            ["Alice", "alice.", "a.lice", "a-lice@example.com", "李", "", &"x".repeat(256)].map(as_part);
        assert!(parts[3].starts_with("a-lice-example-com-"));
        for (at, part) in parts.iter().enumerate() {
            assert_eq!(&as_part(part), part);
            assert!(!parts[..at].contains(part) && part != "alice");
        }
    }
}
