//! Where an ask's containers have failed, and how long each must pause before it runs again.

use std::collections::{BTreeMap, BTreeSet};

use crate::scheduler::{Millis, Name};

/// A container or a master that fails this soon after it was placed has failed at once.
pub(super) const BRIEF_RUN: Millis = 10_000;
/// The pause after the second such failure in a row. It doubles with each further one, up to about four minutes.
const FIRST_PAUSE: Millis = 1000;
const MAX_DOUBLINGS: usize = 8;
const NODES_KEPT: usize = 1000;

/// How long to pause after this many failures at once in a row, if at all.
pub(super) fn pause_after(failures: usize) -> Option<Millis> {
    Some(FIRST_PAUSE << failures.checked_sub(2)?.min(MAX_DOUBLINGS))
}

/// What runs again as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Retried {
    Gang,
    Container(u32),
}

#[derive(Debug, Default)]
struct Failures {
    nodes: BTreeSet<Name>,
    /// The latest try that has failed.
    last_try: Option<u32>,
    brief_in_a_row: usize,
    paused_until: Millis,
}

/// Nothing here is stored. A new leader learns it again from the failed pods that are kept and the recent endings.
#[derive(Debug, Default)]
pub(super) struct Retries {
    failures: BTreeMap<Retried, Failures>,
    /// The pauses that are not over, by their end.
    pauses: BTreeSet<(Millis, Retried)>,
}

impl Retries {
    pub fn note_node(&mut self, who: Retried, node: &Name) {
        let nodes = &mut self.failures.entry(who).or_default().nodes;
        if nodes.len() < NODES_KEPT {
            nodes.insert(node.clone());
        }
    }

    /// Counts a failure, unless that try or a later one has been counted.
    pub fn note_failure(&mut self, who: Retried, try_number: u32, is_brief: bool, at: Millis) {
        let failures = self.failures.entry(who).or_default();
        if failures.last_try < Some(try_number) {
            failures.last_try = Some(try_number);
            failures.brief_in_a_row = if is_brief { failures.brief_in_a_row + 1 } else { 0 };
            self.pauses.remove(&(failures.paused_until, who));
            failures.paused_until =
                pause_after(failures.brief_in_a_row).map_or(0, |pause| at.saturating_add(pause));
            self.pauses.extend((failures.paused_until > 0).then_some((failures.paused_until, who)));
        }
    }

    pub fn is_paused(&self, who: Retried) -> bool {
        self.failures.get(&who).is_some_and(|failures| self.pauses.contains(&(failures.paused_until, who)))
    }

    pub fn next_pause_end(&self) -> Option<Millis> {
        self.pauses.first().map(|(until, _)| *until)
    }

    /// Ends one pause that is over, and says whose it was.
    pub fn pop_due(&mut self, now: Millis) -> Option<Retried> {
        self.next_pause_end().filter(|until| *until <= now)?;
        self.pauses.pop_first().map(|(_, who)| who)
    }

    pub fn nodes_of(&self, who: Retried) -> BTreeSet<Name> {
        self.failures.get(&who).map(|failures| failures.nodes.clone()).unwrap_or_default()
    }

    pub fn all_nodes(&self) -> BTreeSet<Name> {
        self.failures.values().flat_map(|failures| &failures.nodes).cloned().collect()
    }

    /// Forgets the containers that will not run again.
    pub fn forget(&mut self, is_final: impl Fn(u32) -> bool) {
        let is_kept = |who: &Retried| !matches!(who, Retried::Container(index) if is_final(*index));
        self.failures.retain(|who, _| is_kept(who));
        self.pauses.retain(|(_, who)| is_kept(who));
    }
}
