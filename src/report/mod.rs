//! The one read model behind the command line and the pages: objects that the caller's own credentials can
//! read, and what people want to know of them.

mod applications;
mod bars;
pub mod bookings;
mod containers;
mod devices;
mod ends;
mod fleet;
mod forecast;
mod merged;
mod nodes;
mod occupancy;
mod queues;
mod reader;
mod remedies;
mod reservations;
mod schedule;
mod scope;
mod silences;
mod snapshot;
mod start;
mod waiter;
mod why;
mod words;

pub use applications::{ApplicationDetail, ApplicationRow};
pub use bars::Bar;
pub use containers::ContainerRow;
pub use devices::DEVICE_KINDS;
pub use fleet::{Fleet, Members, Wanted};
pub use forecast::Forecast;
pub use merged::{ALL, Located};
pub use nodes::{ClusterSummary, NodeGroup, NodeRow};
pub use queues::{Identity, QueueRow, is_under};
pub use reader::Reader;
pub use reservations::ReservationRow;
pub use schedule::SCHEDULE_KINDS;
pub use scope::{Right, Scope};
pub use silences::{Heartbeats, Silence};
pub use snapshot::Snapshot;
pub use why::Why;
pub use words::{amount, amounts, span, used, waits};
