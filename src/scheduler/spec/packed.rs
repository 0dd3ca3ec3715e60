//! Labels that are kept for every pod. As a map they would take most of the operator's memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Labels that are cheap to copy. A lookup is a scan, which suits the handful that an object has.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct PackedLabels {
    /// Each key and then its value, in the order of the keys.
    text: Arc<str>,
    lengths: Arc<[[u32; 2]]>,
}

impl PackedLabels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lengths.iter().scan(&*self.text, |rest, &[key, value]| {
            let (pair, after) = rest.split_at(key as usize + value as usize);
            *rest = after;
            Some(pair.split_at(key as usize))
        })
    }

    /// The labels as an ordinary map.
    pub fn unpacked<'a, T: From<&'a str> + Ord>(&'a self) -> BTreeMap<T, T> {
        self.iter().map(|(key, value)| (key.into(), value.into())).collect()
    }
}

impl<T: AsRef<str>> From<BTreeMap<T, T>> for PackedLabels {
    fn from(labels: BTreeMap<T, T>) -> Self {
        let pairs = labels.iter().map(|(key, value)| [key.as_ref(), value.as_ref()]);
        let lengths = pairs.clone().map(|pair| pair.map(|text| text.len() as u32)).collect();
        Self { text: pairs.flatten().collect::<String>().into(), lengths }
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
