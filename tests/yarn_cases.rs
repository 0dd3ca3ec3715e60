//! Cases from Hadoop's own tests and documentation, on the simulator. Each gives Hadoop's value, or the
//! one that docs/reference/differences-from-yarn.md explains.

mod in_memory;
// Public, since these cases use only some of its words.
pub mod support;

mod yarn_cases {
    mod administration;
    mod bench;
    mod blacklist;
    mod capacity;
    mod lessons;
    mod masters;
    mod placement;
    mod preemption;
    mod setup;
    mod users;
}

use in_memory::world;
