//! Labels that are kept for every pod. As a map they would take most of the operator's memory.

use internment::ArcIntern;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The API server allows no label to have this in it.
const END: char = '\0';

/// Labels that are cheap to copy. A lookup is a scan, which suits the handful that an object has.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct PackedLabels {
    /// In order. Most pods have the same ones.
    keys: ArcIntern<Vec<Box<str>>>,
    /// Each ends in [`END`].
    values: Arc<str>,
}

impl PackedLabels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values().nth(self.keys.iter().position(|own| **own == *key)?)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.keys.iter().map(|key| &**key).zip(self.values())
    }

    /// The labels as an ordinary map.
    pub fn unpacked<'a, T: From<&'a str> + Ord>(&'a self) -> BTreeMap<T, T> {
        self.iter().map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// A set of characters is matched one by one, which is faster on such short values than a search for one.
    fn values(&self) -> impl Iterator<Item = &str> {
        self.values.split([END])
    }
}

impl<T: AsRef<str>> From<BTreeMap<T, T>> for PackedLabels {
    fn from(labels: BTreeMap<T, T>) -> Self {
        let values =
            labels.values().flat_map(|value| value.as_ref().chars().filter(|each| *each != END).chain([END]));
        Self {
            keys: ArcIntern::new(labels.keys().map(|key| key.as_ref().into()).collect()),
            values: values.collect::<String>().into(),
        }
    }
}

/// The keys would be hashed by their address, and a seed would not replay.
impl Hash for PackedLabels {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.values.hash(state);
    }
}

impl fmt::Debug for PackedLabels {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_come_back_whole_and_differ_wherever_a_key_ends() {
        let labels = BTreeMap::from([("a", ""), ("ab", "é"), ("b", "c")]);
        let packed = PackedLabels::from(labels.clone());
        assert_eq!(packed.unpacked::<&str>(), labels);
        assert_eq!(["a", "ab", "c"].map(|key| packed.get(key)), [Some(""), Some("é"), None]);
        assert_ne!(PackedLabels::from(BTreeMap::from([("a", "bc")])), BTreeMap::from([("ab", "c")]).into());
        assert_eq!(PackedLabels::from(BTreeMap::<&str, &str>::new()), PackedLabels::default());
    }
}
