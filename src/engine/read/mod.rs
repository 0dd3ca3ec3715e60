//! Turns Kubernetes objects into the compact values that the engine keeps.

mod amounts;
mod booking;
mod budget;
mod membership;
mod meta;
mod node;
mod object;
mod pod;
mod rules;
mod settings;
mod shape;
mod storage;
mod verdict;

pub use amounts::{bounded, default_requests, quantity, resource_list};
pub use booking::{StoredReservation, plan_terms};
pub use budget::Budget;
pub use membership::{Charter, Role, named_after};
pub use meta::{Meta, millis, time};
pub use object::{Body, Object, Stored};
pub use pod::{PodView, Sizing, Unplaced};
pub use settings::{Settings, locality, queue_spec};
pub use shape::{Shape, claim_id};
pub use storage::{Claim, ClaimTerms, Class, Volume};
