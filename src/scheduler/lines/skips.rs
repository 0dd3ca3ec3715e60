//! How many of a queue's first children a walk can skip. Without this, serving many children whose shapes get closed one
//! after another would pass over all the earlier ones each time.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::open::ShapeSet;
use crate::scheduler::ids::QueueId;

/// So few children are passed over faster than they are remembered.
const FEW_CHILDREN: usize = 16;

#[derive(Debug, Default)]
struct Skip {
    children: usize,
    /// At least all the shapes that those children offer.
    offered: FixedBitSet,
}

#[derive(Debug, Default)]
pub(super) struct Skips(FxHashMap<(QueueId, ShapeSet), Skip>);

impl Skips {
    /// How many of the queue's first children are known to offer none of these shapes.
    pub fn known(&self, walk: (QueueId, ShapeSet), shapes: &FixedBitSet) -> usize {
        self.0.get(&walk).filter(|skip| skip.offered.is_disjoint(shapes)).map_or(0, |skip| skip.children)
    }

    /// Notes the offers of the children that a walk has passed, after the `known` ones.
    pub fn extend<'a>(
        &mut self,
        walk: (QueueId, ShapeSet),
        known: usize,
        passed: impl ExactSizeIterator<Item = &'a FixedBitSet>,
    ) {
        if passed.len() > FEW_CHILDREN {
            let skip = self.0.entry(walk).or_default();
            if known == 0 {
                skip.offered.clear();
            }
            skip.children = known + passed.len();
            passed.for_each(|offered| skip.offered.union_with(offered));
        }
    }

    /// Says that the queue's children from this place on have moved, or may offer more.
    pub fn forget_from(&mut self, queue: QueueId, place: usize) {
        if !self.0.is_empty() {
            self.0.retain(|(own, _), skip| *own != queue || skip.children <= place);
        }
    }
}
