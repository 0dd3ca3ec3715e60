//! Kubernetes objects as compact values, and the requests that change them. It does no I/O, so the engine,
//! the router and the reports can all share it.

mod amounts;
mod autoscaling;
mod booking;
mod budget;
mod conditions;
mod devices;
mod disks;
mod job;
mod kind;
mod limits;
mod manifest;
mod membership;
mod meta;
mod node;
mod object;
mod owner;
mod placement;
mod pod;
mod pod_group;
mod protocol;
mod quarantine;
mod reason;
mod recent;
mod records;
mod requests;
mod restarts;
mod rules;
mod runs;
mod settings;
mod shape;
mod storage;
mod template;
mod topology;
mod usage;
mod verdict;

pub use amounts::{amounts, bounded, default_requests, quantity, resource_list};
pub use booking::{StoredReservation, plan_terms};
pub use budget::Budget;
pub use conditions::Conditions;
pub use devices::{
    CLAIM_FINALIZER, Catalogue, ClaimingPod, DeviceClaim, DeviceStock, ExtendedClaim, MatchBudget,
    MatchFollowUp, Matcher, Readiness, Stocktaker,
};
pub use job::{JobEnd, JobView};
pub use kind::{Key, Kind, Revision, Target};
pub use manifest::{GrantedPod, PROTECTION, PodBuilder, Recipe, SCHEDULER_NAME, apply_profile, fingerprint};
pub use membership::{GroupSpec, Role, as_name};
pub use meta::{Meta, millis, time};
pub use object::{Body, Object, Stored, StoredApplication, StoredAsk};
pub use owner::Owner;
pub use placement::{
    OnDemandParent, QueueChoice, QueueDirectory, answers_to, as_part, names_no_queue, place,
};
pub use pod::{ClaimNames, PodSpan, PodView, Sizing, Unplaced};
pub use pod_group::{Disruption, PodGroup, PodGroupCondition, PodGroupName, PodGroupStatus};
pub use protocol::{Input, News, Reply, Request, RequestId, Verb, merge_patch};
pub use quarantine::{QuarantineScope, Quarantines};
pub use reason::{HELD, PROTECTED_BY, Reason, WITHHELD, amount};
pub use recent::MovingAverage;
pub use records::{application_record, ask_record, run_record};
pub use runs::{FOR_LONGEST, Likeness, Run, UserHistory, prediction};
pub use settings::{Settings, is_bobbins, locality, partition_of, queue_spec};
pub use shape::{PodShape, claim_id};
pub use storage::{Attachment, ClaimTerms, CsiDriver, FreeStorage, Volume, VolumeClaim, VolumeClass};
pub use template::{HasTemplates, Template};
pub use topology::{ask_topology, topology_rules};
pub use usage::{MEBIBYTE, METER_SCALE, waited_until};

pub use crate::lifecycle::ReasonCode;
