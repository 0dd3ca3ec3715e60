//! The router on in-memory clusters, each member with the real engine: its policies, then seeded faults.

#[path = "support/releases.rs"]
mod releases;
#[path = "support/seeds.rs"]
mod seeds;
mod routing {
    mod faults;
    mod network;
    mod policies;
    mod stored;
    mod witness;
    mod world;
}
