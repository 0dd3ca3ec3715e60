//! The scenarios that need the newest Kubernetes. Like the others, each runs in the simulator too.

mod claims;
mod device_preemption;
mod device_queues;
mod extended;
mod pod_groups;
mod pods;
mod recovery;
mod workloads;
