//! An amount of room over time.

use std::ops::Range;

use crate::scheduler::ids::Millis;
use crate::scheduler::resources::Resources;
use crate::scheduler::timeline::Vacancy;

/// Each amount holds from its time until the next. The last holds for ever.
pub(super) struct RoomOverTime(Vec<(Millis, Resources)>);

impl RoomOverTime {
    pub fn new<'a>(now: Millis, mut room: Resources, vacancies: impl Iterator<Item = &'a Vacancy>) -> Self {
        let mut steps = vec![(now, room.clone())];
        for each in vacancies {
            room += &each.amount;
            steps.pop_if(|(at, _)| *at == each.moment.at);
            steps.push((each.moment.at, room.clone()));
        }
        Self(steps)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The most room that there is once all has ended, before anything is planned.
    pub fn last(&self) -> &Resources {
        &self.0[self.0.len() - 1].1
    }

    /// The first time from `from` on at which `need` fits for as long as `run`.
    pub fn first_fit(&self, from: Millis, need: &Resources, run: Millis) -> Option<Millis> {
        let mut start = None;
        for (at, room) in &self.0[self.step_at(from)..] {
            if start.is_some_and(|start: Millis| start.saturating_add(run) <= *at) {
                break;
            }
            start = need.fits_in(room).then(|| start.unwrap_or(from.max(*at)));
        }
        start
    }

    pub fn take(&mut self, span: Range<Millis>, amount: &Resources) {
        let first = self.split_at(span.start);
        let end = if span.end == Millis::MAX { self.0.len() } else { self.split_at(span.end) };
        self.0[first..end].iter_mut().for_each(|(_, room)| *room -= amount);
    }

    fn step_at(&self, time: Millis) -> usize {
        self.0.partition_point(|(at, _)| *at <= time).saturating_sub(1)
    }

    /// Has a step begin at this time, and returns it.
    fn split_at(&mut self, time: Millis) -> usize {
        let step = self.step_at(time);
        if self.0[step].0 >= time {
            return step;
        }
        self.0.insert(step + 1, (time, self.0[step].1.clone()));
        step + 1
    }
}
