//! Where an ask's containers have failed, and how long each must pause before it runs again.

use std::collections::{BTreeMap, BTreeSet};

use crate::scheduler::{Millis, Name};

/// A container or a master that fails this soon after it was placed has failed at once.
pub(super) const BRIEF_RUN: Millis = 10_000;
/// The pause after the second such failure in a row. It doubles with each further one, up to about four minutes.
const FIRST_PAUSE: Millis = 1000;
const MAX_DOUBLINGS: usize = 8;
const NODES_KEPT: usize = 1000;
/// After this many of an ask's containers have failed at once on a node in a row, it is on the ask's blacklist for a
/// while. Each failure after that puts it back for twice as long.
const STRIKES: u32 = 3;
const BLACKLIST_TIME: Millis = 300_000;
const MAX_BLACKLIST_DOUBLINGS: u32 = 4;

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

/// The failures at once, in a row, on one node.
#[derive(Debug, Default)]
struct Strikes {
    count: u32,
    last_at: Millis,
    blacklisted_until: Option<Millis>,
}

impl Strikes {
    fn add(&mut self, at: Millis) {
        if self.blacklisted_until.is_none() {
            (self.count, self.last_at) = (self.count + 1, at.max(self.last_at));
            let doublings = self.count.checked_sub(STRIKES).map(|more| more.min(MAX_BLACKLIST_DOUBLINGS));
            self.blacklisted_until = doublings.map(|times| at.saturating_add(BLACKLIST_TIME << times));
        }
    }
}

/// Nothing here is stored. A new leader learns it again from the failed pods that are kept and the recent endings.
#[derive(Debug, Default)]
pub(super) struct Retries {
    failures: BTreeMap<Retried, Failures>,
    /// The pauses that are not over, by their end.
    pauses: BTreeSet<(Millis, Retried)>,
    strikes: BTreeMap<Name, Strikes>,
}

impl Retries {
    pub fn note_node(&mut self, who: Retried, node: &Name) {
        let nodes = &mut self.failures.entry(who).or_default().nodes;
        if nodes.len() < NODES_KEPT {
            nodes.insert(node.clone());
        }
    }

    /// Counts a failure, unless that try or a later one has been counted.
    pub fn note_failure(&mut self, who: Retried, try_number: u32, node: &Name, is_brief: bool, at: Millis) {
        let failures = self.failures.entry(who).or_default();
        if failures.last_try < Some(try_number) {
            failures.last_try = Some(try_number);
            failures.brief_in_a_row = if is_brief { failures.brief_in_a_row + 1 } else { 0 };
            self.pauses.remove(&(failures.paused_until, who));
            failures.paused_until =
                pause_after(failures.brief_in_a_row).map_or(0, |pause| at.saturating_add(pause));
            self.pauses.extend((failures.paused_until > 0).then_some((failures.paused_until, who)));
            if is_brief {
                self.strikes.entry(node.clone()).or_default().add(at);
            }
        }
    }

    pub fn note_success(&mut self, node: &Name) {
        self.strikes.remove(node);
    }

    pub fn forget_old_strikes(&mut self, now: Millis) {
        self.strikes.retain(|_, strikes| {
            strikes.last_at =
                strikes.blacklisted_until.take_if(|until| *until <= now).unwrap_or(strikes.last_at);
            strikes.blacklisted_until.is_some() || now < strikes.last_at.saturating_add(BLACKLIST_TIME)
        });
    }

    /// The nodes on the blacklist, each with when it comes off.
    pub fn blacklist(&self) -> impl Iterator<Item = (&Name, Millis)> {
        self.strikes.iter().filter_map(|(node, strikes)| Some((node, strikes.blacklisted_until?)))
    }

    pub fn is_paused(&self, who: Retried) -> bool {
        self.failures.get(&who).is_some_and(|failures| self.pauses.contains(&(failures.paused_until, who)))
    }

    pub fn paused_indexes(&self) -> impl Iterator<Item = u32> {
        self.pauses.iter().filter_map(|(_, who)| match who {
            Retried::Container(index) => Some(*index),
            Retried::Gang => None,
        })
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
