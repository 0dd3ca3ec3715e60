//! Finds each gang of a request a time, the earliest that fits.

use std::cell::Cell;
use std::cmp::Reverse;

use super::booking::{BookingRequest, Order, Stage, TimeSlot};
use super::profile::{Profile, Span};
use crate::scheduler::ids::Millis;
use crate::scheduler::meter::Meter;
use crate::scheduler::resources::Resources;

/// The most slots in one booking, which bounds its status. A request that would need more is refused.
pub const MAX_SLOTS: usize = 200;

/// How many starts are tried for stages that may leave no gap.
const MAX_STARTS: usize = 500;

/// How many steps of load one answer may look at. The operator does nothing else meanwhile.
const MAX_EFFORT: usize = 500_000;

/// How many steps of load can be looked at in the time that it takes to make one.
const COST_OF_MAKING: usize = 4;

pub struct Effort<'a>(Cell<usize>, &'a Meter);

impl<'a> Effort<'a> {
    pub fn new(meter: &'a Meter) -> Self {
        Self(Cell::new(0), meter)
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > MAX_EFFORT
    }

    pub fn made(&self, profile: Profile) -> Profile {
        self.spend(COST_OF_MAKING * profile.len());
        profile
    }

    fn spend(&self, steps: usize) {
        self.0.set(self.0.get() + steps);
        self.1.spend(steps);
    }
}

pub struct Packer<'a> {
    request: &'a BookingRequest,
    effort: &'a Effort<'a>,
    /// Each load with what it must stay within. The slots so far are in them.
    loads: Vec<(Profile, Resources)>,
    window: Span,
    slots: Vec<TimeSlot>,
}

impl<'a> Packer<'a> {
    pub fn new(request: &'a BookingRequest, loads: Vec<(Profile, Resources)>, effort: &'a Effort) -> Self {
        Self { request, effort, loads, window: Span::default(), slots: Vec::new() }
    }

    /// Finds the request its slots within `window`, throughout which the loads must be right.
    pub fn pack(&mut self, window: Span) -> Option<Vec<TimeSlot>> {
        self.undo();
        let (start, mut stages) = (window.start, 0..self.request.stages.len());
        self.window = window;
        let is_packed = match self.request.order {
            Order::Any => stages.any(|stage| self.side_by_side(&[stage])),
            Order::All => self.orders().iter().any(|order| self.side_by_side(order)),
            Order::Ordered => stages.try_fold(start, |from, stage| self.place(stage, from)).is_some(),
            Order::OrderedNoGap => self.without_gaps().is_some(),
        };
        self.slots.sort_by_key(|slot| (slot.span.start, slot.stage));
        is_packed.then(|| self.slots.clone())
    }

    /// Drops the user's own limit, and keeps only the queue's.
    pub fn lift_users_limit(&mut self) {
        self.loads.truncate(1);
    }

    /// The orders in which to try the stages: as listed, the longest first, the largest first, and backwards.
    fn orders(&self) -> Vec<Vec<usize>> {
        let stages = &self.request.stages;
        let mut orders = vec![(0..stages.len()).collect::<Vec<usize>>(); 4];
        orders[1].sort_by_key(|at| Reverse(stages[*at].duration));
        orders[2]
            .sort_by_key(|at| Reverse(stages[*at].size.times(stages[*at].gang).share_of(&self.loads[0].1)));
        orders[3].reverse();
        orders.dedup();
        orders
    }

    fn side_by_side(&mut self, stages: &[usize]) -> bool {
        self.undo();
        stages.iter().all(|stage| self.place(*stage, self.window.start).is_some())
    }

    /// Places the stages back to back. Wherever a gap opens, everything starts again that much later.
    fn without_gaps(&mut self) -> Option<()> {
        let mut start = self.window.start;
        for _ in 0..MAX_STARTS {
            self.undo();
            (0..self.request.stages.len()).try_fold(start, |from, stage| self.place(stage, from))?;
            let first = self.slots.first()?.span.start;
            let busy_until =
                self.slots.iter().try_fold(first, |end, slot| match slot.span.start.checked_sub(end) {
                    Some(gap @ 1..) => Err(gap),
                    _ => Ok(end.max(slot.span.end)),
                });
            let Err(gap) = busy_until else { return Some(()) };
            // A later start may instead change which gangs run side by side.
            let steps = self.loads.iter().filter_map(|(load, _)| load.next_step(first));
            start = steps.fold(first + gap, Millis::min);
        }
        None
    }

    /// Places one stage no sooner than `from`, and returns when it ends.
    fn place(&mut self, at: usize, mut from: Millis) -> Option<Millis> {
        let Stage { size, count, gang, duration } = &self.request.stages[at];
        let (one, mut left) = (size.times(*gang), count / gang);
        while left > 0 {
            from = self.earliest(&one, *duration, from).filter(|_| self.slots.len() < MAX_SLOTS)?;
            let span = from..from + duration;
            // The span's steps are gone over three more times: here, to add it, and to take it out again.
            self.effort
                .spend(self.loads.iter().map(|(load, _)| 3 * (1 + load.within(span.clone()).count())).sum());
            let rooms = self.loads.iter().map(|(load, limit)| limit.less(&load.peak(span.clone())));
            let fitting =
                rooms.flat_map(|room| one.iter().map(move |(resource, need)| room.get(&resource) / need));
            let gangs = fitting.fold(left.into(), i64::min) as u32;
            let slot = TimeSlot { span, stage: at, count: gangs * gang, size: size.clone() };
            self.loads.iter_mut().for_each(|(load, _)| load.adjust(&slot.span, &slot.amount(), true));
            self.slots.push(slot);
            left -= gangs;
        }
        Some(from + duration)
    }

    fn earliest(&self, amount: &Resources, duration: Millis, mut start: Millis) -> Option<Millis> {
        loop {
            let end = start
                .checked_add(duration)
                .filter(|end| *end <= self.window.end && !self.effort.is_spent())?;
            let mut blocked_until = start;
            for (load, limit) in &self.loads {
                amount.fits_in(limit).then_some(())?;
                let full = load
                    .within(start..end)
                    .inspect(|_| self.effort.spend(1))
                    .filter(|(_, level)| !amount.fits_in(&limit.less(level)));
                blocked_until = full.fold(blocked_until, |until, (step, _)| until.max(step.end));
            }
            if blocked_until == start {
                return Some(start);
            }
            start = blocked_until;
        }
    }

    fn undo(&mut self) {
        for slot in self.slots.drain(..) {
            self.loads.iter_mut().for_each(|(load, _)| load.adjust(&slot.span, &slot.amount(), false));
        }
    }
}
