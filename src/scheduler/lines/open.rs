//! Which of a partition's shapes are worth a walk down the tree.
//!
//! A shape that fits nowhere is closed with one bit, however many asks wait for it, and opened again the
//! same way.

use fixedbitset::FixedBitSet;

use crate::scheduler::backlog::{AskShape, Shapes};
use crate::scheduler::ids::{NodeId, ShapeId};
use crate::scheduler::nodes::Node;

/// Which shapes a walk down the tree looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// The shapes that one node has opened, and which therefore fit no other. A full cluster closes most of them again
    /// at the next grant.
    opened_by: Option<(NodeId, FixedBitSet)>,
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
        self.opened_by = None;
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

    /// Opens a shape that fits on a node whose room has grown.
    pub fn open_for(&mut self, node: NodeId, id: ShapeId, shape: &AskShape) {
        if self.opened_by.as_ref().is_none_or(|(last, _)| *last != node) {
            self.opened_by = Some((node, FixedBitSet::new()));
        }
        if let Some((_, shapes)) = &mut self.opened_by
            && shape.owner.is_none()
            && !shape.is_borrowing
            && !self.open.contains(id)
        {
            shapes.grow_and_insert(id);
        }
        self.open(id, shape);
    }

    /// Closes, without a search, the shapes that fitted only on this node until it was granted.
    pub fn close_those_crowded_out(&mut self, id: NodeId, node: &Node, shapes: &Shapes) {
        let Some((_, opened)) = self.opened_by.as_ref().filter(|(last, _)| *last == id) else { return };
        opened
            .ones()
            .filter(|shape| !node.has_room_for(&shapes[*shape].request))
            .for_each(|shape| self.open.remove(shape));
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
