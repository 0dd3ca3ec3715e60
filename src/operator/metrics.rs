//! What `/metrics` shows.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    pub leader: Gauge,
    pub audits: Counter,
    pub audit_repairs: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let (leader, audits, audit_repairs): (Gauge, Counter, Counter) = Default::default();
        let mut registry = Registry::with_prefix("bobbin");
        registry.register(
            "leader",
            "1 while this replica schedules, and 0 while it stands by",
            leader.clone(),
        );
        registry.register("audits", "Checks of the books against the pods", audits.clone());
        registry.register(
            "audit_repairs",
            "Differences that an audit has mended, each a bug",
            audit_repairs.clone(),
        );
        Self { registry, leader, audits, audit_repairs }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any text");
        text
    }
}
