//! Answers for people and autoscalers. They only read, and no grant depends on them.

mod gangs;
mod ruling;
mod shortage;
mod usage;
mod wait;
mod why;

pub use self::gangs::{GangReasons, why_never};
pub use self::ruling::{Ruling, rulings};
pub use self::shortage::{Shortage, shortages};
pub use self::usage::{Usage, Usages, UserUsage, usage};
pub use self::wait::{Limit, NoFit, Outlook, Wait};
pub use self::why::why;
