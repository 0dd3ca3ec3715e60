//! The names and keys by which the components refer to each other's things.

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
