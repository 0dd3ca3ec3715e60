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
use crate::leadership::{DedicatedRuntime, Watchdog};

pub type Enquiry = oneshot::Sender<Figures>;

#[derive(Clone, Debug, Default)]
pub struct Health {
    watchdog: Watchdog,
    is_ready: Arc<AtomicBool>,
    pub(crate) metrics: Arc<Metrics>,
    /// To the leader's loop, which owns the engine. Closed or unset on a standby.
    enquiries: Arc<Mutex<Option<mpsc::UnboundedSender<Enquiry>>>>,
}

impl Health {
    pub(crate) fn new(watchdog: Watchdog) -> Self {
        Self { watchdog, ..Self::default() }
    }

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

    /// Answers on a thread of its own, so that a slow engine passes its probes. Only `/metrics` waits for it.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let routes = Router::new()
            .route("/healthz", get(liveness))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics));
        let runtime = DedicatedRuntime::start("health")?;
        // A listener is woken by the runtime that it is registered with, so it must move to the new one.
        let listener = listener.into_std()?;
        let serve = async { axum::serve(TcpListener::from_std(listener)?, routes.with_state(self)).await };
        runtime.handle().spawn(serve).await?
    }
}

async fn liveness(State(health): State<Health>) -> impl IntoResponse {
    if health.watchdog.has_expired() {
        (StatusCode::SERVICE_UNAVAILABLE, "the engine has hung\n")
    } else {
        (StatusCode::OK, "ok\n")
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
