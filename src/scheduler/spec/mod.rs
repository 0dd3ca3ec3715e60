//! What the caller describes: the configuration, nodes, queues, applications and asks. Plain data, with no state.

mod ask;
mod config;
mod constraints;
mod filter;
mod locality;
mod packed;
mod quarantine;
mod queue;
mod selector_index;
mod timing;
mod topology;

pub use self::ask::{ApplicationSpec, Arrival, AskSpec, ChargeOwner, GangId};
pub use self::config::{Config, DEFAULT_PARTITION, NodeOrder, PartitionConfig, PreemptionConfig};
pub use self::constraints::{HostPort, PodConstraints, PodTerm, Rules, Spread, VolumeUse};
pub use self::filter::{
    HOSTNAME, Labels, Mismatch, NodeFilter, NodeSpec, RuleSize, Selector, Taint, TaintEffect, Term, Test,
    Toleration, has_labels, matches,
};
pub use self::locality::{Counts, Locality, Reach, Tally, TallyMark};
pub use self::packed::PackedLabels;
pub use self::quarantine::{NodeQuarantine, Tenants};
pub use self::queue::{
    BookedRoom, Capacity, CapacityClaim, Maximum, ONE, QueueSpec, ROOT_QUEUE, UpcomingSlot, UserLimit, WHOLE,
    booked_path, is_hidden, lineage, shown_path,
};
pub use self::selector_index::SelectorIndex;
pub use self::timing::{Basis, Expectation, Moment, Prediction, RequeueTerms, Timing};
pub use self::topology::{RoleId, TopologyRule, TopologyScope};
