//! The names and keys by which the components refer to each other's things.

use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::sync::Arc;

/// Text that is cheap to copy.
pub type Name = Arc<str>;

/// A duration, or a time since the Unix epoch.
pub type Millis = u64;

slotmap::new_key_type! {
    pub struct ApplicationId;
    pub struct AskId;
    pub struct ChargeId;
    pub struct NodeId;
    pub struct PoolId;
    pub struct QueueId;
}

/// Partitions are numbered from 0, and are never removed.
pub type PartitionId = usize;

/// The default partition is the first to be made.
pub const DEFAULT_PARTITION_ID: PartitionId = 0;

/// Shape ids are dense, since sets of shapes are bit sets.
pub type ShapeId = usize;

/// One copy of a name that very many things have, such as a namespace, a node or a user.
pub fn shared(name: &str) -> Name {
    const MOST_KEPT: usize = 50_000;
    thread_local!(static RECENT: RefCell<FxHashSet<Name>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        recent.get(name).cloned().unwrap_or_else(|| {
            if recent.len() == MOST_KEPT {
                recent.clear();
            }
            let name = Name::from(name);
            recent.insert(name.clone());
            name
        })
    })
}
