//! Which of a partition's shapes are worth a walk down the tree.
//!
//! A shape that fits nowhere is closed with one bit, however many asks wait for it, and opened again the
//! same way.

use fixedbitset::FixedBitSet;

use crate::scheduler::backlog::AskShape;
use crate::scheduler::ids::ShapeId;

/// Which shapes a walk down the tree looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeSet {
    /// The shapes of the partition's own asks for which some node may have room.
    Open,
    /// The shapes of asks from the default partition for which some node here may have room.
    OpenToBorrowers,
    /// The shapes of the partition's own asks that may hold room, whether or not they fit.
    MayHold,
}

#[derive(Debug, Default)]
pub(super) struct ShapeSets {
    /// The shapes of the partition's own asks.
    own: FixedBitSet,
    open: FixedBitSet,
    open_to_borrowers: FixedBitSet,
    may_hold: FixedBitSet,
}

impl ShapeSets {
    pub fn get(&self, set: ShapeSet) -> &FixedBitSet {
        match set {
            ShapeSet::Open => &self.open,
            ShapeSet::OpenToBorrowers => &self.open_to_borrowers,
            ShapeSet::MayHold => &self.may_hold,
        }
    }

    pub fn add(&mut self, id: ShapeId, shape: &AskShape) {
        if shape.is_borrowing {
            self.open_to_borrowers.grow_and_insert(id);
        } else {
            for set in [&mut self.own, &mut self.open, &mut self.may_hold] {
                set.grow_and_insert(id);
            }
        }
    }

    pub fn remove(&mut self, id: ShapeId, shape: &AskShape) {
        if shape.is_borrowing {
            self.open_to_borrowers.remove(id);
        } else {
            for set in [&mut self.own, &mut self.open, &mut self.may_hold] {
                set.remove(id);
            }
        }
    }

    pub fn open(&mut self, id: ShapeId, shape: &AskShape) {
        if shape.is_borrowing { self.open_to_borrowers.insert(id) } else { self.open.insert(id) }
    }

    pub fn close(&mut self, set: ShapeSet, id: ShapeId) {
        match set {
            ShapeSet::Open => self.open.remove(id),
            ShapeSet::OpenToBorrowers => self.open_to_borrowers.remove(id),
            ShapeSet::MayHold => self.may_hold.remove(id),
        }
    }

    pub fn reset_hold_candidates(&mut self) {
        self.may_hold.clone_from(&self.own);
    }
}
