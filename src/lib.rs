//! Hadoop YARN's capacity scheduler as a Kubernetes operator.
//!
//! The library is [`api`], the custom resources, and [`master`], for writing an application master. A later
//! release may add fields, so start a struct from its constructor or from `..Default::default()`. One that has
//! neither is deserialized from its manifest.
//!
//! The rest is the `bobbin` program, of which `ARCHITECTURE.md` is the map. What is hidden below is within
//! reach only for the sake of its tests and benchmarks, and changes without notice.

pub mod api;
pub mod master;

mod report;
mod timers;
mod web;

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod federation;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod leadership;
#[doc(hidden)]
pub mod lifecycle;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod operator;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod sandbox;
#[doc(hidden)]
pub mod scheduler;
#[doc(hidden)]
pub mod server;
#[doc(hidden)]
pub mod simulator;
#[doc(hidden)]
pub mod yaml;
