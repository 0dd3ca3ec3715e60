//! How far behind the leader can be, given the faults that have really befallen it.

use std::ops::Range;

use crate::scheduler::Millis;
use crate::simulator::MAX_LATENCY;

/// With no fault, the longest from a change to the last write that was decided without knowing of it.
pub const REACTION: Millis = 2000;

const LONGEST_BACK_OFF: Millis = 10_000;

#[derive(Debug, Default)]
pub struct Lag {
    /// The latest run of faults, until the leader must have recovered from them.
    trouble: Range<Millis>,
    takeover: Millis,
}

impl Lag {
    pub fn note_fault(&mut self, now: Millis, lasting: Millis) {
        let start = if now < self.trouble.end { self.trouble.start } else { now };
        // A back-off doubles, so the next is no longer than all before it.
        let back_off = (now - start).min(LONGEST_BACK_OFF);
        self.trouble = start..self.trouble.end.max(now + lasting + back_off + REACTION);
    }

    /// Whatever the leader had planned waits for its clock to make that up.
    pub fn note_setback(&mut self, now: Millis, by: Millis) {
        self.note_fault(now, 0);
        self.trouble.end += by;
    }

    pub fn note_takeover(&mut self, now: Millis) {
        self.takeover = now;
    }

    pub fn last_takeover(&self) -> Millis {
        self.takeover
    }

    /// A write that arrives now was decided with knowledge of every change before this time.
    pub fn horizon(&self, now: Millis) -> Millis {
        let since = if now < self.trouble.end { self.trouble.start } else { now }.saturating_sub(REACTION);
        // A leader lists everything afresh, but the last one's requests may still be on their way.
        if now > self.takeover + MAX_LATENCY { since.max(self.takeover) } else { since }
    }

    /// It is in the future while the leader may still be recovering.
    pub fn calm_since(&self) -> Millis {
        self.trouble.end.max(self.takeover)
    }
}
