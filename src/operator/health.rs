//! `/healthz` and `/readyz`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::routing::get;
use http::StatusCode;
use tokio::net::TcpListener;

#[derive(Clone, Debug, Default)]
pub struct Health {
    is_ready: Arc<AtomicBool>,
}

impl Health {
    pub fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    pub(super) fn report(&self, is_ready: bool) {
        if !self.is_ready.swap(is_ready, Ordering::Relaxed) && is_ready {
            tracing::info!("every kind has been listed; scheduling");
        }
    }

    /// On the engine's thread, so that an engine that hangs fails its liveness probe.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let readiness = move || async move {
            if self.is_ready() {
                (StatusCode::OK, "ok\n")
            } else {
                (StatusCode::SERVICE_UNAVAILABLE, "the cluster has not been read yet\n")
            }
        };
        axum::serve(
            listener,
            Router::new().route("/healthz", get(|| async { "ok\n" })).route("/readyz", get(readiness)),
        )
        .await
    }
}
