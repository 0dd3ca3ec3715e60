//! A set of container indexes, kept and written as ranges: `0-6,9`.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexSet {
    /// From each range's start to just past its end. No two touch.
    ranges: BTreeMap<u32, u32>,
    len: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("not a list of indexes such as 0-6,9")]
pub struct NotAnIndexSet;

impl IndexSet {
    pub fn below(count: u32) -> Self {
        let mut set = Self::default();
        set.insert_range(0..count);
        set
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn len_below(&self, limit: u32) -> u32 {
        self.len
            - self
                .ranges()
                .rev()
                .take_while(|range| range.end > limit)
                .map(|range| range.end - range.start.max(limit))
                .sum::<u32>()
    }

    pub fn first(&self) -> Option<u32> {
        self.ranges.keys().next().copied()
    }

    pub fn contains(&self, index: u32) -> bool {
        self.ranges.range(..=index).next_back().is_some_and(|(_, end)| index < *end)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u32> + '_ {
        self.ranges().flatten()
    }

    pub fn insert(&mut self, index: u32) {
        self.insert_range(index..index.saturating_add(1));
    }

    pub fn remove(&mut self, index: u32) {
        self.remove_range(index..index.saturating_add(1));
    }

    pub fn subtract(&mut self, other: &Self) {
        other.ranges().for_each(|range| self.remove_range(range));
    }

    fn ranges(&self) -> impl DoubleEndedIterator<Item = Range<u32>> + '_ {
        self.ranges.iter().map(|(start, end)| *start..*end)
    }

    fn insert_range(&mut self, range: Range<u32>) {
        if range.is_empty() {
            return;
        }
        self.remove_range(range.clone());
        self.len += range.end - range.start;
        let end = self.ranges.remove(&range.end).unwrap_or(range.end);
        let before = self.ranges.range(..range.start).next_back().filter(|(_, end)| **end == range.start);
        self.ranges.insert(before.map_or(range.start, |(start, _)| *start), end);
    }

    fn remove_range(&mut self, range: Range<u32>) {
        while let Some((&start, &end)) = self.ranges.range(..range.end).next_back()
            && end > range.start
            && !range.is_empty()
        {
            self.ranges.remove(&start);
            self.len -= end.min(range.end) - start.max(range.start);
            let rest = [start..range.start, range.end..end].into_iter().filter(|rest| !rest.is_empty());
            self.ranges.extend(rest.map(|rest| (rest.start, rest.end)));
        }
    }
}

impl FromIterator<u32> for IndexSet {
    fn from_iter<I: IntoIterator<Item = u32>>(indexes: I) -> Self {
        let mut set = Self::default();
        indexes.into_iter().for_each(|index| set.insert(index));
        set
    }
}

impl FromStr for IndexSet {
    type Err = NotAnIndexSet;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut set = Self::default();
        for part in text.split_terminator(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.parse::<u32>(), last.parse::<u32>()) {
                (Ok(first), Ok(last)) if first <= last && last < u32::MAX => {
                    set.insert_range(first..last + 1)
                }
                _ => return Err(NotAnIndexSet),
            }
        }
        Ok(set)
    }
}

impl fmt::Display for IndexSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, range) in self.ranges().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { "," }, range.start)?;
            if range.len() > 1 {
                write!(f, "-{}", range.end - 1)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set_and_survives_being_written_out() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut plain) = (IndexSet::default(), BTreeSet::new());
        for _ in 0..5000 {
            let start = random.u32(0..60);
            let range = start..start + random.u32(0..5);
            if random.bool() {
                set.insert_range(range.clone());
                plain.extend(range);
            } else {
                set.remove_range(range.clone());
                plain.retain(|index| !range.contains(index));
            }
            assert_eq!(set, plain.iter().copied().collect());
            assert!(set.iter().eq(plain.iter().copied()));
            assert_eq!(
                (set.len() as usize, set.len_below(start) as usize),
                (plain.len(), plain.range(..start).count())
            );
            assert_eq!(set.to_string().parse().as_ref(), Ok(&set));
        }
    }

    #[test]
    fn neighbours_are_written_as_one_range() {
        assert_eq!([9, 2, 0, 1].into_iter().collect::<IndexSet>().to_string(), "0-2,9");
    }

    #[test]
    fn what_is_not_a_list_of_indexes_is_refused() {
        for text in ["a", "3-1", "-1", "1,,2", "1-2-3", "4294967295", " 1"] {
            assert_eq!(text.parse::<IndexSet>(), Err(NotAnIndexSet), "{text}");
        }
    }
}
