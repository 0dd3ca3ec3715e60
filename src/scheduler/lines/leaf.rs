//! The lines in one leaf: one for each user and shape.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::scheduler::ids::{AskId, Name, ShapeId};
use crate::scheduler::resources::Share;
use crate::scheduler::spec::Arrival;

/// An application's place within its leaf, before ties. The least is served first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    /// The application's priority in a Fifo leaf, and 0 in a Fair one.
    pub priority: Reverse<i32>,
    /// The place of the application's user by recent usage, in a leaf that heeds that.
    pub recent: u32,
    /// The application's share of the cluster in a Fair leaf, and 0 in a Fifo one.
    pub usage: Share,
}

/// An ask's place within its leaf. The least is served first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinePosition {
    pub precedence: Precedence,
    pub application: Arrival,
    pub priority: Reverse<i32>,
    pub arrival: Arrival,
    pub ask: AskId,
    pub user: Name,
}

#[derive(Debug, Default)]
pub struct LeafLines {
    /// Most lines are short, and a set takes room for eleven at once, so its items are boxed.
    by_user: FxHashMap<Name, BTreeMap<ShapeId, BTreeSet<Box<LinePosition>>>>,
    /// The first of each line.
    heads: BTreeSet<(LinePosition, ShapeId)>,
    edition: u64,
}

/// What an ask's leaving did to its line.
#[derive(PartialEq)]
pub(super) enum Departure {
    FromBehind,
    FromHead,
    Emptied,
}

impl LeafLines {
    /// The first ask of each line, in order.
    pub fn heads(&self) -> impl Iterator<Item = (&LinePosition, ShapeId)> {
        self.heads.iter().map(|(position, shape)| (position, *shape))
    }

    /// One line, in order.
    pub fn line(&self, user: &Name, shape: ShapeId) -> impl Iterator<Item = &LinePosition> {
        self.by_user.get(user).and_then(|lines| lines.get(&shape)).into_iter().flatten().map(Box::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// How many lines there are.
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// A number that changes whenever [`Self::users`] does.
    pub fn edition(&self) -> u64 {
        self.edition
    }

    /// The users who wait, each with the shapes that they wait for.
    pub fn users(&self) -> impl ExactSizeIterator<Item = (&Name, impl Iterator<Item = ShapeId>)> {
        self.by_user.iter().map(|(user, lines)| (user, lines.keys().copied()))
    }

    /// Returns whether the line is new.
    pub(super) fn join(&mut self, shape: ShapeId, position: LinePosition) -> bool {
        let line = self.by_user.entry(position.user.clone()).or_default().entry(shape).or_default();
        let is_new = line.is_empty();
        self.edition += u64::from(is_new);
        if line.first().is_none_or(|head| position < **head) {
            if let Some(head) = line.first() {
                self.heads.remove(&(LinePosition::clone(head), shape));
            }
            self.heads.insert((position.clone(), shape));
        }
        line.insert(position.into());
        is_new
    }

    pub(super) fn leave(&mut self, shape: ShapeId, position: LinePosition) -> Option<Departure> {
        let lines = self.by_user.get_mut(&position.user)?;
        let line = lines.get_mut(&shape)?;
        let was_head = line.first().is_some_and(|head| **head == position);
        line.remove(&position);
        if !was_head {
            return Some(Departure::FromBehind);
        }
        let gone = (position, shape);
        self.heads.remove(&gone);
        if let Some(head) = line.first() {
            self.heads.insert((LinePosition::clone(head), shape));
            return Some(Departure::FromHead);
        }
        lines.remove(&shape);
        self.edition += 1;
        if lines.is_empty() {
            self.by_user.remove(&gone.0.user);
        }
        Some(Departure::Emptied)
    }
}
