//! Real processes are killed, frozen and lied to, and nothing is lost.

mod busy_engine;
mod failover;
mod gateway;
mod proxy;
mod replica;
mod troubles;
mod witness;

use bobbin::engine::Kind;
pub use proxy::{Mishap, Proxy};
pub use replica::{Replica, Running, bobbin};

use crate::edge::kubectl;
use crate::support::*;

impl Cluster {
    #[track_caller]
    pub fn eventually(&self, what: &str, holds: impl Fn() -> bool) {
        self.until(what, holds, |holds| *holds);
    }

    /// The application `job`, of containers that succeed.
    fn run_brief(&self, count: u32) {
        self.run("job", "default", workers(count, pod(1).pretends("run-for", "100ms"), json!({})));
    }

    #[track_caller]
    fn await_successes(&self, count: u32) {
        let succeeded = || self.get(Kind::Ask, "job-w")["status"]["succeeded"].as_u64().unwrap_or(0);
        self.until(count, succeeded, |succeeded| *succeeded >= count.into());
    }

    /// Waits for all to succeed, and for the books to be empty and never to have needed mending.
    #[track_caller]
    fn finishes(&self, count: u32, leader: &Replica) {
        (0..count).step_by(200).for_each(|count| self.await_successes(count));
        self.application("job", json!({"phase": "Succeeded", "containers": {"succeeded": count}}));
        self.status(Kind::Queue, "root", json!({"partitions": [{"used": {"cpu": "0"}}]}));
        assert!(leader.metric("audits_total") > 0);
        assert_eq!(leader.metric("audit_repairs_total"), 0);
    }

    fn lease(&self) -> Value {
        serde_json::from_str(&kubectl(self, "get lease/bobbin -n kube-system -o json")).unwrap()
    }
}
