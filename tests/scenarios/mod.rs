//! Every rule, as a claim. Each runs twice: in the simulator, and through a real API server.

mod applications;
mod asks;
mod autoscaling;
mod blacklist;
mod container_restarts;
mod endings;
mod gangs;
mod holds;
mod limits;
mod locality;
mod masters;
mod neighbours;
mod ordering;
mod partitions;
mod placement;
mod placement_rules;
mod plain_pods;
mod preemption;
mod queues;
mod reservations;
mod resizing;
mod restart;
mod tenants;
mod users;
