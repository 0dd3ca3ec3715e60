//! The one read model behind the command line and the pages: objects that the caller's own credentials can
//! read, and what people want to know of them.

mod applications;
mod devices;
mod fleet;
mod forecast;
mod merged;
mod nodes;
mod queues;
mod reader;
mod remedies;
mod reservations;
mod scope;
mod snapshot;
mod start;
mod waiter;
mod why;
mod words;

pub use applications::{ApplicationDetail, ApplicationRow, ContainerRow};
pub use devices::DEVICE_KINDS;
pub use fleet::{Fleet, Members, Wanted};
pub use forecast::Forecast;
pub use merged::Located;
pub use nodes::{ClusterSummary, NodeGroup, NodeRow};
pub use queues::{Identity, QueueRow, is_under};
pub use reader::Reader;
pub use reservations::ReservationRow;
pub use scope::{Right, Scope};
pub use snapshot::Snapshot;
pub use why::Why;
pub use words::{amounts, span, used, waits};
