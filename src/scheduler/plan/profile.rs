//! Amounts that change in steps over time.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Range;

use crate::scheduler::ids::Millis;
use crate::scheduler::resources::{Resource, Resources};

pub type Span = Range<Millis>;

/// An amount over time. Each amount holds from its time until the next. Before the first there is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(BTreeMap<Millis, Resources>);

impl Profile {
    /// At each time, the sum of the amounts whose spans cover it.
    pub fn sum<'a>(parts: impl Iterator<Item = (Span, &'a Resources)>) -> Self {
        let mut level = Resources::default();
        Self::sweep(parts, |amount, begins| {
            level.adjust(amount, begins);
            level.clone()
        })
    }

    /// At each time, the largest in each resource of the amounts whose spans cover it.
    pub fn envelope<'a>(parts: impl Iterator<Item = (Span, &'a Resources)>) -> Self {
        let (mut open, mut level) = (BTreeMap::<Resource, BTreeMap<i64, u32>>::new(), Resources::default());
        Self::sweep(parts, |amount, begins| {
            for (resource, size) in amount.iter() {
                let sizes = open.entry(resource.clone()).or_default();
                let count = sizes.entry(size).or_default();
                *count = if begins { *count + 1 } else { *count - 1 };
                if *count == 0 {
                    sizes.remove(&size);
                }
                level.set(&resource, sizes.last_key_value().map_or(0, |(size, _)| *size));
            }
            level.clone()
        })
    }

    fn sweep<'a>(
        parts: impl Iterator<Item = (Span, &'a Resources)>,
        mut level_after: impl FnMut(&Resources, bool) -> Resources,
    ) -> Self {
        let mut edges: Vec<(Millis, bool, &Resources)> = parts
            .filter(|(span, _)| !span.is_empty())
            .flat_map(|(span, amount)| [(span.start, true, amount), (span.end, false, amount)])
            .collect();
        edges.sort_by_key(|(at, begins, _)| (*at, *begins));
        let mut steps: Vec<(Millis, Resources)> = Vec::new();
        for together in edges.chunk_by(|one, next| one.0 == next.0) {
            let level =
                together.iter().fold(None, |_, (_, begins, amount)| Some(level_after(amount, *begins)));
            let changed = level.filter(|level| steps.last().is_none_or(|(_, before)| before != level));
            steps.extend(changed.map(|level| (together[0].0, level)));
        }
        Self(steps.into_iter().collect())
    }

    pub fn adjust(&mut self, span: &Span, amount: &Resources, is_added: bool) {
        if span.is_empty() {
            return;
        }
        for edge in [span.start, span.end] {
            self.0.insert(edge, self.at(edge));
        }
        self.0.range_mut(span.clone()).for_each(|(_, level)| level.adjust(amount, is_added));
        for edge in [span.start, span.end] {
            let before = self.0.range(..edge).next_back().map(|(_, level)| level);
            if before.map_or(self.0[&edge].is_zero(), |before| *before == self.0[&edge]) {
                self.0.remove(&edge);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn at(&self, time: Millis) -> Resources {
        self.0.range(..=time).next_back().map(|(_, level)| level.clone()).unwrap_or_default()
    }

    /// The time after which there is nothing.
    pub fn end(&self) -> Millis {
        self.0.last_key_value().map_or(0, |(at, _)| *at)
    }

    /// The steps that are not zero, cut to `span`.
    pub fn within(&self, span: Span) -> impl Iterator<Item = (Span, &Resources)> + Clone {
        let first = self.0.range(..=span.start).next_back().map_or(span.start, |(at, _)| *at);
        let steps = self.0.range(first..).zip(self.0.range(first..).skip(1));
        steps
            .take_while(move |((start, _), _)| **start < span.end)
            .map(move |((start, level), (end, _))| (span.start.max(*start)..span.end.min(*end), level))
            .filter(|(span, level)| !span.is_empty() && !level.is_zero())
    }

    pub fn peak(&self, span: Span) -> Resources {
        let mut peak = Resources::default();
        self.within(span).for_each(|(_, level)| peak.raise_to(level));
        peak
    }

    /// Whether the average over some stretch of this length is above `limit`.
    pub fn average_exceeds(&self, limit: i64, resource: &Resource, length: Millis) -> bool {
        let mut area: i128 = 0;
        let mut areas: Vec<(Millis, i128, i128)> = Vec::new();
        for (at, level) in &self.0 {
            area += areas.last().map_or(0, |(before, _, height)| i128::from(at - before) * height);
            areas.push((*at, area, level.get(resource).into()));
        }
        let until = |time: Millis| {
            let step = areas[..areas.partition_point(|(at, ..)| *at <= time)].last();
            step.map_or(0, |(at, area, height)| area + i128::from(time - at) * height)
        };
        // The worst stretch begins or ends at a step.
        let mut starts = self.0.keys().flat_map(|at| [*at, at.saturating_sub(length)]);
        let allowed = i128::from(limit) * i128::from(length);
        starts.any(|start| until(start.saturating_add(length)) - until(start) > allowed)
    }

    pub fn next_step(&self, after: Millis) -> Option<Millis> {
        self.0.range((Excluded(after), Unbounded)).next().map(|(at, _)| *at)
    }
}
