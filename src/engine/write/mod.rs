//! Builds what the engine sends: pods, statuses and Events.

mod application_status;
mod ask_status;
mod conditions;
mod events;
mod pod;
mod queue_status;
mod reservation_status;
mod statuses;
mod view;

pub use application_status::application_record;
pub use ask_status::ask_record;
pub use conditions::Conditions;
pub use events::{Events, Notice};
pub use pod::{PROTECTION, SCHEDULER_NAME, Stamp, apply_profile, fingerprint, pod_name, slot_in};
pub use statuses::{Pace, Urgency};
