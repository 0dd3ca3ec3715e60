//! Every rule, as a claim. Each runs twice: in the simulator, and through a real API server.

mod applications;
mod asks;
mod blacklist;
mod endings;
mod locality;
mod partitions;
mod placement;
mod queues;
mod restart;
