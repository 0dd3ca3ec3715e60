//! The router, which gives each application at a hub one home among the member clusters.
//!
//! An *original* is an application, ask or reservation at the hub. Its *copy* has the same name in a member.
//! A copy is made held, so that it cannot run. It is released only once the original's stored status names
//! its UID, and that record never changes. So any number of copies may be made, by any number of routers,
//! and one runs. [`Router`] decides all this with no I/O or clock, and [`Service`] carries it out.

mod choice;
mod copies;
mod demand;
mod homing;
mod member;
mod originals;
mod outlook;
mod protocol;
mod roll;
mod router;
mod seen;
mod shelves;
mod status;
mod transport;

pub use protocol::{Contact, HUB_KINDS, Input, MEMBER_KINDS, Operation, Place, ROUTED_KINDS, Request};
pub use router::Router;
pub use seen::Seen;
pub use transport::{Service, kubeconfig};
