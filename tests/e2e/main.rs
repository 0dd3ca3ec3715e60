//! Real containers on real nodes: the cluster in `KUBECONFIG`, with the operator installed by Helm.
//! `docs/internals/testing.md` says what the cluster needs.

mod applications;
mod chart;
mod cli;
mod devices;
mod frameworks;
mod kube_scheduler;
mod least_privilege;
mod masters;
mod outages;
#[path = "../support/peers.rs"]
mod peers;
mod queue;
mod resizing;
mod server;
mod spark;
mod support;
mod workloads;
