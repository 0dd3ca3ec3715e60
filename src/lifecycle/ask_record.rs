//! What is stored about an ask's containers that have ended.

use std::collections::{BTreeMap, VecDeque};

use super::{Cause, Ending, IndexSet, Slot};
use crate::scheduler::{Name, Tally};

const RECENT_ENDINGS_KEPT: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AskRecord {
    pub succeeded: IndexSet,
    pub failed: IndexSet,
    pub released: IndexSet,
    /// The containers that have had a pod and are due another, grouped so that they store small.
    pub reruns: BTreeMap<History, IndexSet>,
    pub retries_used: u64,
    pub recent: VecDeque<RecordedEnding>,
    /// Where the containers that ended for good had run.
    pub spent: Tally,
    /// Whether its gang has been whole, and some of it has run ever since.
    pub gang_started: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct History {
    pub tries: u32,
    pub retries_used: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedEnding {
    pub sequence: u64,
    pub index: u32,
    pub node: Name,
    pub exit_status: i32,
    pub diagnostics: String,
}

/// What an ending costs its container.
#[derive(Clone, Copy, Debug)]
pub(super) enum Penalty {
    None,
    Retry,
    Failure,
}

impl AskRecord {
    /// Whether the container has ended for good.
    pub fn is_final(&self, index: u32) -> bool {
        self.finals().iter().any(|set| set.contains(index))
    }

    /// How many of the first `count` containers have ended for good.
    pub fn ended_below(&self, count: u32) -> u32 {
        self.finals().iter().fold(0, |sum, set| sum.saturating_add(set.len_below(count)))
    }

    pub(super) fn finals(&self) -> [&IndexSet; 3] {
        [&self.succeeded, &self.failed, &self.released]
    }

    pub(super) fn history(&self, index: u32) -> History {
        self.reruns
            .iter()
            .find(|(_, indexes)| indexes.contains(index))
            .map(|(history, _)| *history)
            .unwrap_or_default()
    }

    /// Whether the record already accounts for this pod's ending.
    pub(super) fn covers(&self, slot: Slot) -> bool {
        self.is_final(slot.index) || slot.try_number < self.history(slot.index).tries
    }

    /// Whether the container is recorded as due to run again, though this pod, its last, has succeeded. A pod is
    /// stopped only after that is recorded, and may finish in between.
    pub(super) fn overlooks(&self, slot: Slot, ending: &Ending) -> bool {
        ending.cause == Cause::Succeeded
            && !self.is_final(slot.index)
            && self.history(slot.index).tries == slot.try_number.saturating_add(1)
    }

    pub(super) fn add(&mut self, slot: Slot, node: &Name, ending: &Ending, penalty: Penalty) {
        let mut history = self.take_history(slot.index);
        history.tries = slot.try_number.saturating_add(1);
        let outcome = match (ending.cause, penalty) {
            (Cause::Succeeded, _) => &mut self.succeeded,
            (Cause::Released, _) => &mut self.released,
            (_, Penalty::Failure) => &mut self.failed,
            (_, Penalty::None) => self.reruns.entry(history).or_default(),
            (_, Penalty::Retry) => {
                history.retries_used = history.retries_used.saturating_add(1);
                self.retries_used = self.retries_used.saturating_add(1);
                self.reruns.entry(history).or_default()
            }
        };
        outcome.insert(slot.index);
        if let Some(exit_status) = ending.cause.exit_status() {
            let sequence = self.recent.back().map_or(1, |last| last.sequence.saturating_add(1));
            let (node, diagnostics) = (node.clone(), ending.diagnostics.clone());
            self.recent.push_back(RecordedEnding {
                sequence,
                index: slot.index,
                node,
                exit_status,
                diagnostics,
            });
            self.recent.drain(..self.recent.len().saturating_sub(RECENT_ENDINGS_KEPT));
        }
    }

    /// Releases a container that has no pod.
    pub(super) fn release(&mut self, index: u32) {
        if !self.is_final(index) {
            self.take_history(index);
            self.released.insert(index);
        }
    }

    fn take_history(&mut self, index: u32) -> History {
        let history = self.history(index);
        if let Some(indexes) = self.reruns.get_mut(&history) {
            indexes.remove(index);
            if indexes.is_empty() {
                self.reruns.remove(&history);
            }
        }
        history
    }
}
