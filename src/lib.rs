//! Hadoop YARN's capacity scheduler as a Kubernetes operator. `docs/architecture.md` is the map.

pub mod api;
pub mod cli;
pub mod engine;
pub mod federation;
pub mod import;
pub mod leadership;
pub mod lifecycle;
pub mod master;
pub mod operator;
pub mod report;
pub mod sandbox;
pub mod scheduler;
pub mod simulator;
pub mod web;
pub mod yaml;
