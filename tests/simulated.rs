//! The scenarios on the pure code, with the checker auditing every step. Then seeded faults.

mod faults;
mod in_memory;
mod newest;
#[path = "support/releases.rs"]
mod releases;
mod scenarios;
#[path = "support/seeds.rs"]
mod seeds;
mod slow_clock;
mod stored;
mod support;
mod unvalidated;

use in_memory::world;
