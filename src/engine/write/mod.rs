//! Builds what the engine sends: pods, statuses and Events.

mod application_status;
mod ask_status;
mod events;
mod queue_status;
mod reservation_status;
mod statuses;
mod view;

pub use events::{Events, Notice};
pub use statuses::{Pace, Urgency};
