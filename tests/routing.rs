//! The router on in-memory clusters, each member with the real engine: its policies, then seeded faults.

mod routing {
    mod faults;
    mod network;
    mod policies;
    mod witness;
    mod world;
}
