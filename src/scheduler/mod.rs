//! Who gets what, and where. No I/O, no clock and no Kubernetes type: the caller describes nodes,
//! queues, asks and what already runs, then pulls grants with [`Scheduler::grant_within`].
//!
//! # The parts
//!
//! The components have state, each with private fields. The `ledger` has who uses what, the `backlog` who wants what,
//! the `lines` their order, and `holds` the room that is kept for an ask. `ARCHITECTURE.md` lists the smaller ones. The
//! decisions are functions that read them: `limits`, `placement`, `turn`, `timeline`, `holding`, `preemption`, `explain`
//! and `forecast`. One that must ask "what if" changes the ledger in a `trial`, and rolls it back. Only `wiring` has them
//! all. A module uses only those that are declared before it below.
//!
//! # One grant
//!
//! Ann's job in `root.a` wants three containers of 2 cpu. `root.a` uses half its guarantee, and `root.b` all of its own.
//!
//! 1. `add_ask` gives the ask a *shape*: 2 cpu in the *pool* of nodes that pass its filter. `set_wanted` puts it in
//!    `root.a`'s line for Ann and that shape, and each queue from there to the root now *offers* the shape.
//! 2. `grant_within` deals with the pending changes, and serves earmarks and reservations, of which there are none.
//! 3. `turn::next_in_line` walks down from the root to the neediest child that offers an open shape, `root.a`. It
//!    takes the first ask there that the user limit, the master limit and every maximum allow.
//! 4. `placement::place` finds the pool's fullest node that has 2 cpu free and not held.
//! 5. If a larger ask were ahead and had found no room, `holding` would now keep some for it, and Ann would look again.
//! 6. `commit` adds a charge to the ledger, which takes the room from the node and adds it to Ann, `root.a` and `root`.
//!    The lines rerank `root.a`, the ask wants two, and the caller gets a [`Grant`].
//!
//! # What wakes what
//!
//! An ask that cannot be granted sleeps, and costs later grants nothing. Names in capitals are `Change`s, which wait
//! for `apply_changes`. The lines deal with the rest at once.
//!
//! | When | Then | Until |
//! |---|---|---|
//! | No node has room | The shape is *closed* | `RoomFreed` on a node that fits it |
//! | The ask refuses the nodes that have room | Its own shape is closed | The same, `NodesEdited`, or an edit of the ask |
//! | The gang does not fit | Its member's shape is closed | The same, `Loosened`, `GangEdited`, `SitesChanged` or `NeighbourChanged` |
//! | The ask waits for locality | It is *deferred* | Its deadline, `RoomFreed`, `NodesEdited` or an edit |
//! | Other pods, or the devices that claims hold, rule out the nodes | It is deferred | `NeighbourChanged`, `DevicesFreed`, `RoomFreed`, `NodesEdited` or an edit |
//! | A maximum is in the way | The queue *blocks* the shape | The queue's usage falls enough, or `CapacityChanged` |
//! | The rest of a maximum is for another | The queue blocks the shape | The same, a new head of a line below, or `EarmarksChanged` |
//! | A user or master limit is in the way | The leaf *parks* the shape | The leaf's usage or heads change, or `CapacityChanged`; for masters and gangs, `PodEnded` too |
//! | No node could be held | The shape may not hold | `MasterEnded`, `CapacityChanged` or a plan of preemption |
//! | Its namespace has searched too much, or is paused | The ask *rests* | Its deadline |
//! | Nothing can be backfilled | No search is made | Any change, once endings have paused, or a timer |
//! | Earmarked room is still in use | The earmark is not tried | `Loosened` or a plan of preemption |
//!
//! `QueuesEdited` leads to `CapacityChanged` in every partition. That, `PodEnded` and the end of an earmark lead to `Loosened`.

mod ids;
mod meter;
mod throttle;

mod resources;

mod spec;

pub mod plan;

mod changes;

mod nodes;

mod quota;

mod charges;

mod devices;

mod neighbours;

mod ledger;

mod backlog;

mod lines;

mod pacing;

mod setbacks;

mod backfill_timer;
mod cycles;
mod failed_searches;
mod holds;
mod requeues;
mod rounds;

mod view;

mod trial;

mod reserved;

mod limits;

mod placement;

mod turn;

mod timeline;

mod holding;

mod preemption;

mod explain;

mod forecast;

mod wiring;

pub use devices::{DeviceClash, GrantedClaim, StoredAllocation, could_allocate};
pub use explain::{Limit, NoFit, Outlook, Ruling, Shortage, Usage, Usages, UserUsage, Wait};
pub use forecast::{FORECAST_DEPTH, Forecasts, StartForecast};
pub(crate) use ids::shared;
pub use ids::{ApplicationId, AskId, ChargeId, Millis, Name};
pub use meter::{Meter, STEPS_PER_MILLI, Steps};
pub use neighbours::Clash;
pub use placement::DomainFit;
pub use preemption::{CandidateState, Preemption, PreemptionCandidate, Protection, Victim, Withheld};
pub use quota::{NoLeaf, QueueTree, RecentUsage};
pub use resources::{Limits, Resource, Resources, WHOLE_DEVICE};
pub use spec::{
    ApplicationSpec, Arrival, AskSpec, Attribute, AttributeRule, Basis, BookedRoom, Capacity, CapacityClaim,
    ChargeOwner, ClaimNeeds, ClaimOrigin, ClassResources, Config, Counts, DEFAULT_PARTITION, Device,
    DeviceAllocation, DeviceAmount, DeviceCapacity, DeviceCounts, DeviceNeeds, DevicePick, DeviceReach,
    DeviceRequest, DeviceTraits, DeviceUse, DeviceWant, DeviceWeights, DiskLock, Expectation, GangId,
    HostPort, Inventory, Labels, Locality, Maximum, Mismatch, NodeFilter, NodeNames, NodeOrder,
    NodeQuarantine, NodeSpec, ONE, OwnVolume, PackedLabels, PartitionConfig, PodConstraints, PodTerm,
    Prediction, PreemptionConfig, QueueSpec, ROOT_QUEUE, Reach, ReachableDevices, RequeueTerms, RoleId,
    RuleSize, Rules, Selector, SelectorIndex, ShareSizes, SharedCounter, Spread, Taint, TaintEffect, Tally,
    Tenants, Term, Test, Timing, Toleration, TopologyRule, TopologyScope, UpcomingSlot, UserLimit, VolumeUse,
    Volumes, WHOLE, booked_path, lineage, lower_case_name, matches, other_names,
};
pub use throttle::Throttle;
pub use wiring::{Grant, Scheduler};
