//! The scenarios on the pure code, with the checker auditing every step. Then seeded faults.

mod faults;
mod in_memory;
mod scenarios;
mod slow_clock;
mod support;

use in_memory::world;
