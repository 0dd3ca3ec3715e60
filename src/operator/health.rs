//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;

use super::metrics::Metrics;

#[derive(Clone, Debug, Default)]
pub struct Health {
    is_ready: Arc<AtomicBool>,
    pub(super) metrics: Arc<Metrics>,
}

impl Health {
    pub fn is_leading(&self) -> bool {
        self.metrics.leader.get() > 0
    }

    pub fn audit_repairs(&self) -> u64 {
        self.metrics.audit_repairs.get()
    }

    /// A standby is ready too, or no rollout could finish.
    pub(super) fn report_ready(&self) {
        if !self.is_ready.swap(true, Ordering::Relaxed) {
            tracing::info!("every kind has been listed; standing for election");
        }
    }

    /// On the engine's thread, so that an engine that hangs fails its liveness probe.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let routes = Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics));
        axum::serve(listener, routes.with_state(self)).await
    }
}

async fn readiness(State(health): State<Health>) -> impl IntoResponse {
    if health.is_ready.load(Ordering::Relaxed) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the cluster has not been read yet\n")
    }
}

async fn metrics(State(health): State<Health>) -> impl IntoResponse {
    ([(CONTENT_TYPE, Metrics::CONTENT_TYPE)], health.metrics.text())
}
