//! What is asked for, and what is promised.

use super::profile::Span;
use super::recurrence::Recurrence;
use crate::scheduler::ids::{Millis, Name};
use crate::scheduler::resources::Resources;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookingRequest {
    pub user: Name,
    /// If the request repeats, its first window, which is then no longer than the period.
    pub window: Span,
    pub recurrence: Option<Recurrence>,
    pub order: Order,
    pub stages: Vec<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    All,
    Ordered,
    OrderedNoGap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// The size of each container.
    pub size: Resources,
    /// How many containers: a multiple of `gang`. Neither is zero.
    pub count: u32,
    pub gang: u32,
    pub duration: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Booking {
    pub user: Name,
    pub recurrence: Option<Recurrence>,
    /// The slots of the booking's first window, in local time if it repeats.
    pub slots: Vec<TimeSlot>,
}

/// Whole gangs of one stage that begin together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeSlot {
    pub span: Span,
    pub stage: usize,
    pub count: u32,
    pub size: Resources,
}

impl TimeSlot {
    pub fn amount(&self) -> Resources {
        self.size.times(self.count)
    }
}

impl Booking {
    /// From the start of the first slot to the end of the last.
    pub fn extent(&self) -> Span {
        let spans = || self.slots.iter().map(|slot| &slot.span);
        spans().map(|span| span.start).min().unwrap_or(0)..spans().map(|span| span.end).max().unwrap_or(0)
    }

    /// The slots of each window in real time, from the first window that is not over at `time`.
    pub fn windows_from(&self, time: Millis) -> impl Iterator<Item = Vec<TimeSlot>> {
        let (first, end) = match &self.recurrence {
            Some(Recurrence { period, zone }) => {
                (zone.local(time).saturating_sub(self.extent().end) / period, Millis::MAX)
            }
            None => (0, 1),
        };
        let real = |local: Millis, turn: u64| {
            self.recurrence
                .as_ref()
                .map_or(local, |Recurrence { period, zone }| zone.real(local + turn * period))
        };
        let window = move |turn: u64| {
            let moved = |slot: &TimeSlot| TimeSlot {
                span: real(slot.span.start, turn)..real(slot.span.end, turn),
                ..slot.clone()
            };
            self.slots.iter().map(moved).collect::<Vec<TimeSlot>>()
        };
        (first..end)
            .map(window)
            .skip_while(move |slots| !slots.is_empty() && slots.iter().all(|slot| slot.span.end <= time))
    }

    /// The slots that end after `span` starts and begin before it ends.
    pub fn slots_in(&self, span: Span) -> impl Iterator<Item = TimeSlot> {
        let (start, end) = (span.start, span.end);
        let windows =
            self.windows_from(start).take_while(move |slots| slots.iter().any(|slot| slot.span.start < end));
        windows.flatten().filter(move |slot| slot.span.end > start && slot.span.start < end)
    }

    /// The slot that is under way at `time`, or else the next.
    pub fn next_slot(&self, time: Millis) -> Option<TimeSlot> {
        let slots = self.windows_from(time).next()?;
        slots.into_iter().filter(|slot| slot.span.end > time).min_by_key(|slot| slot.span.start)
    }
}
