//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use super::metrics::Metrics;
use crate::engine::Figures;

pub type Enquiry = oneshot::Sender<Figures>;

#[derive(Clone, Debug, Default)]
pub struct Health {
    is_ready: Arc<AtomicBool>,
    pub(crate) metrics: Arc<Metrics>,
    /// To the leader's loop, which owns the engine. Closed or unset on a standby.
    enquiries: Arc<Mutex<Option<mpsc::UnboundedSender<Enquiry>>>>,
}

impl Health {
    pub fn is_leading(&self) -> bool {
        self.metrics.leader.get() > 0
    }

    pub fn audit_repairs(&self) -> u64 {
        self.metrics.audit_repairs.get()
    }

    pub(super) fn take_enquiries(&self) -> mpsc::UnboundedReceiver<Enquiry> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *self.enquiries.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
        receiver
    }

    pub(crate) fn report_leading(&self, leads: bool) {
        self.metrics.leader.set(leads.into());
        tracing::info!("{}", if leads { "leading" } else { "no longer leading" });
    }

    /// A standby is ready too, or no rollout could finish.
    pub(crate) fn report_ready(&self) {
        if !self.is_ready.swap(true, Ordering::Relaxed) {
            tracing::info!("the cluster has been read; standing for election");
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
    let (enquiry, answer) = oneshot::channel();
    let leader = health.enquiries.lock().unwrap_or_else(PoisonError::into_inner).clone();
    drop(leader.zip(Some(enquiry)).map(|(leader, enquiry)| leader.send(enquiry)));
    ([(CONTENT_TYPE, Metrics::CONTENT_TYPE)], health.metrics.text(&answer.await.unwrap_or_default()))
}
