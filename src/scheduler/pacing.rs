//! How long one call may look for a grant, and whose asks must rest.

use std::collections::BTreeSet;

use super::backlog::Backlog;
use super::ids::{AskId, Millis, Name};
use super::meter::Steps;
use super::throttle::Throttle;

/// What a grant may cost for each of its containers without counting against its namespace.
const FREE_PER_CONTAINER: Steps = 500;
/// What any turn costs, besides the steps that it counts.
const TURN: Steps = 50;
/// How often the asks of a paused namespace look again.
const PAUSE: Millis = 250;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchFor {
    /// Seeking a node, which costs nothing to speak of for an ask that would take any.
    Node,
    /// Planning a hold, which is costly for any ask.
    Hold,
}

#[derive(Debug, Default)]
pub struct Pacing {
    /// The reading of the meter at which this call is to stop. `None` if the caller sets no budget.
    slice_end: Option<Steps>,
    was_interrupted: bool,
    throttle: Throttle,
    /// The namespaces whose grants the caller cannot carry out just now.
    paused: BTreeSet<Name>,
}

impl Pacing {
    pub fn begin_slice(&mut self, end: Option<Steps>) {
        (self.slice_end, self.was_interrupted) = (end, false);
    }

    /// Ends the call if its budget is spent, and returns whether it has ended.
    pub fn interrupts(&mut self, steps: Steps) -> bool {
        self.was_interrupted |= self.slice_end.is_some_and(|end| steps >= end);
        self.was_interrupted
    }

    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted
    }

    pub fn set_paused(&mut self, namespaces: BTreeSet<Name>) {
        self.paused = namespaces;
    }

    /// Counts a search for the ask, which has led to the grant of so many containers.
    pub fn charge(&mut self, ask: AskId, steps: Steps, granted: usize, backlog: &Backlog, now: Millis) {
        if self.slice_end.is_some() {
            let beyond = (steps + TURN).saturating_sub(granted as Steps * FREE_PER_CONTAINER);
            self.throttle.charge(backlog.namespace_of(ask), beyond, now);
        }
    }

    /// When such a search may next be made for the ask, if not now.
    pub fn rests_until(&self, aim: SearchFor, ask: AskId, backlog: &Backlog, now: Millis) -> Option<Millis> {
        let namespace = self.slice_end.map(|_| backlog.namespace_of(ask))?;
        if self.paused.contains(namespace) {
            return Some(now + PAUSE);
        }
        self.throttle
            .until(namespace, now)
            .filter(|_| aim == SearchFor::Hold || backlog.ask(ask).is_particular())
    }
}
