//! What a router adds to `/metrics`.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::metrics::Labels;
use crate::model::Reply;

#[derive(Debug)]
pub struct RoutingMetrics {
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    ready: Family<Labels, Gauge>,
}

impl RoutingMetrics {
    pub(super) fn register(registry: &mut Registry) -> Self {
        let seconds: Family<Labels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 9)));
        let own = Self { requests: Family::default(), seconds, ready: Family::default() };
        registry.register(
            "router_requests",
            "The router's requests, by operation, member and outcome",
            own.requests.clone(),
        );
        registry.register(
            "router_request_seconds",
            "How long a member or the hub takes over a request",
            own.seconds.clone(),
        );
        registry.register("router_member_ready", "1 while a member answers", own.ready.clone());
        own
    }

    pub fn count(&self, operation: &str, member: &str, reply: &Reply, seconds: f64) {
        let mut labels = vec![("operation", operation.into()), ("member", member.into())];
        self.seconds.get_or_create(&labels).observe(seconds);
        labels.push(("outcome", reply.outcome().into()));
        self.requests.get_or_create(&labels).inc();
    }

    /// `None` removes the series.
    pub fn set_ready(&self, member: &str, is_ready: Option<bool>) {
        let labels = vec![("member", member.into())];
        match is_ready {
            Some(is_ready) => drop(self.ready.get_or_create(&labels).set(is_ready.into())),
            None => drop(self.ready.remove(&labels)),
        }
    }
}
