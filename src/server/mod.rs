//! `bobbin server`: records history, and serves the pages and YARN's REST API to many callers, each within their own
//! rights. It reads with an account of its own and writes to no cluster, except as a caller, so scheduling never
//! depends on it.

mod clusters;
mod error;
mod identity;
mod listener;
mod past;
mod rights;
mod yarn;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
pub use identity::{Authentication, TrustedProxy};
pub use listener::TlsFiles;
pub use past::{HistoryPage, moment};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::clusters::Clusters;
use self::error::Refusal;
use self::identity::Authenticator;
use self::listener::Tls;
use self::rights::{Authorizer, Visitor};
use crate::history::{self, Database, DatabaseUrl, RecorderMetrics};
use crate::operator::Connection;
use crate::web::{self, Live, Viewer};

/// The ConfigMap that tells the command line where the server is: its namespace and its name.
pub const ADDRESS_BOOK: (&str, &str) = ("kube-public", "bobbin-server");

/// The largest body is an edit of one field.
const LARGEST_BODY: usize = 16 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// An answer can take tens of MiB to make, so further requests wait their turn.
const ANSWERS_AT_ONCE: usize = 4;
const PRUNING_INTERVAL: Duration = Duration::from_secs(3600);

pub struct Options {
    pub database: DatabaseUrl,
    pub retention: Duration,
    pub authentication: Authentication,
    pub tls: Option<TlsFiles>,
    /// Whether a member's kubeconfig may run a command or read a file.
    pub may_use_host: bool,
}

impl Options {
    /// A year and a month, so that any month can be set beside the same month of the year before.
    pub const RETENTION: Duration = Duration::from_secs(400 * 86_400);
}

pub struct Server {
    shared: Arc<Shared>,
    clusters: Clusters,
    tls: Option<Tls>,
    retention: Duration,
}

/// What every request may use.
struct Shared {
    database: Database,
    live: Live,
    authenticator: Authenticator,
    authorizer: Authorizer,
    turns: Semaphore,
    registry: Registry,
    started_at: jiff::Timestamp,
}

impl Server {
    pub async fn open(config: kube::Config, options: Options) -> Result<Self> {
        let tls = options.tls.map(Tls::load).transpose()?;
        let (own, database) = (Connection::new(config.clone())?, Database::open(&options.database).await?);
        let (metrics, mut registry) = (RecorderMetrics::default(), Registry::with_prefix("bobbin"));
        metrics.register(&mut registry);
        let (live, authorizer) = (Live::default(), Authorizer::new(own.clone()));
        let clusters = Clusters {
            own: own.clone(),
            database: database.clone(),
            live: live.clone(),
            authorizer: authorizer.clone(),
            metrics,
            may_use_host: options.may_use_host,
        };
        let shared = Shared {
            database,
            live,
            authenticator: Authenticator::new(config, own, options.authentication),
            authorizer,
            turns: Semaphore::new(ANSWERS_AT_ONCE),
            registry,
            started_at: jiff::Timestamp::now(),
        };
        Ok(Self { shared: shared.into(), clusters, tls, retention: options.retention })
    }

    pub fn recorder_metrics(&self) -> RecorderMetrics {
        self.clusters.metrics.clone()
    }

    pub async fn run(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let Self { shared, clusters, tls, retention } = self;
        tokio::select! {
            () = stop => {}
            never = listener::serve(listener, tls, routes(&shared)) => match never {},
            never = clusters.follow() => match never {},
            never = prune(&shared.database, retention) => match never {},
        }
        let _ = tokio::time::timeout(Duration::from_secs(5), shared.database.close()).await;
    }
}

fn routes(shared: &Arc<Shared>) -> Router {
    // Probes and Prometheus have no credentials, and these say nothing of any tenant.
    let open = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(shared.clone())
        .merge(web::open_routes(shared.live.clone()));
    web::routes(shared.live.clone(), true)
        .merge(past::routes().merge(yarn::routes()).with_state(shared.clone()))
        .fallback(web::not_found)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(from_fn_with_state(shared.clone(), admit))
        .merge(open)
}

/// Finds out who is calling, and bounds their request.
async fn admit(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let form = yarn::Form::of_errors(&request);
    let answer = async {
        let caller = shared.authenticator.identify(request.headers(), peer.ip()).await?;
        let visitor = Arc::new(Visitor { caller, authorizer: shared.authorizer.clone() });
        request.extensions_mut().insert(visitor.clone() as Arc<dyn Viewer>);
        request.extensions_mut().insert(visitor);
        // An edit's answer is small, and it may have to wait for its body and for the operator.
        let _turn = if request.method().is_safe() { shared.turns.acquire().await.ok() } else { None };
        Ok(next.run(request).await)
    };
    let late = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the request took too long");
    let response = tokio::time::timeout(REQUEST_TIMEOUT, answer).await.unwrap_or_else(|_| Err(late()));
    let response = response.unwrap_or_else(Refusal::into_response);
    let response = match form {
        Some(form) if response.status().is_client_error() || response.status().is_server_error() => {
            form.error(response).await
        }
        _ => response,
    };
    (web::HEADERS, response).into_response()
}

/// A database that cannot be written leaves it ready, since it can still be read.
async fn readiness(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    match shared.live.is_ready() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the cluster has not been read yet\n"),
    }
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let mut text = String::new();
    let _ = prometheus_client::encoding::text::encode(&mut text, &shared.registry);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

async fn prune(database: &Database, retention: Duration) -> Infallible {
    loop {
        let now = history::now();
        if let Err(error) = database.prune(now.saturating_sub_unsigned(retention.as_secs()), now).await {
            tracing::error!(error = ?error.to_string(), "cannot delete old history");
        }
        tokio::time::sleep(PRUNING_INTERVAL.min(retention)).await;
    }
}
