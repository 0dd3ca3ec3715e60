//! Read-only pages. The server gives the read model as JSON, and `assets/` draws it.

mod columns;
mod data;
mod listing;
mod live;
mod timeline;
mod trend;

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use futures::future::BoxFuture;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderMap, HeaderName, StatusCode};
pub use live::Live;
pub use timeline::timeline;
use tokio::net::TcpListener;

use crate::model::Kind;
use crate::report::{DEVICE_KINDS, Fleet, Right, Scope};

const STYLE: &str = include_str!("assets/style.css");
const INDEX: &str = include_str!("assets/index.html");
/// Where the links to the pages of history go.
const MORE_PAGES: &str = "<!-- history -->";

macro_rules! scripts {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("assets/", $name)))),*] };
}

/// Each with its path.
const SCRIPTS: [(&str, &str); 16] = scripts![
    "main.js",
    "address.js",
    "charts.js",
    "dom.js",
    "health.js",
    "pages.js",
    "parts.js",
    "place.js",
    "toolbar.js",
    "words.js",
    "pages/applications.js",
    "pages/history.js",
    "pages/nodes.js",
    "pages/queues.js",
    "pages/reservations.js",
    "pages/schedule.js"
];

/// For every answer.
pub const HEADERS: [(HeaderName, &str); 3] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    ),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (CACHE_CONTROL, "no-store"),
];

/// Whoever made a request. Each request carries one, as an `Arc<dyn Viewer>`.
pub trait Viewer: Send + Sync {
    /// Which of these rights they have.
    fn scope(&self, wanted: BTreeSet<Right>) -> BoxFuture<'_, anyhow::Result<Scope>>;
}

/// The one person whose own credentials read the fleet.
struct Owner;

impl Viewer for Owner {
    fn scope(&self, _: BTreeSet<Right>) -> BoxFuture<'_, anyhow::Result<Scope>> {
        Box::pin(std::future::ready(Ok(Scope::Everything)))
    }
}

/// What the pages are drawn from.
pub fn kinds() -> Vec<Kind> {
    let own = [Kind::Application, Kind::Config, Kind::Queue, Kind::Reservation, Kind::Ask];
    [&own[..], &[Kind::Node, Kind::Pod, Kind::Namespace], &DEVICE_KINDS].concat()
}

/// With `has_history`, the caller adds the routes that the pages of history read.
pub fn routes(live: Live, has_history: bool) -> Router {
    let asset = |kind: &str, text: &str| {
        let answer = ([(CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))], text.to_owned());
        get(move || std::future::ready(answer))
    };
    let links = if has_history { include_str!("assets/history.html") } else { "" };
    let routes = Router::new()
        .route("/", asset("html", &INDEX.replace(MORE_PAGES, links)))
        .route("/style.css", asset("css", STYLE));
    let routes = SCRIPTS
        .into_iter()
        .fold(routes, |routes, (path, text)| routes.route(path, asset("javascript", text)));
    routes.merge(data::routes(live))
}

/// Those that need no viewer.
pub fn open_routes(live: Live) -> Router {
    Router::new().route("/data/health", get(live::health)).with_state(live)
}

pub async fn not_found() -> (StatusCode, &'static str) {
    (StatusCode::NOT_FOUND, "Not found. The pages are at /\n")
}

/// Serves one person, on loopback.
pub async fn serve(listener: TcpListener, fleet: Fleet) -> std::io::Result<()> {
    let (live, owner): (Live, Arc<dyn Viewer>) = (Live::default(), Arc::new(Owner));
    let routes = routes(live.clone(), false).merge(open_routes(live.clone())).fallback(not_found);
    let routes = routes.layer(Extension(owner)).layer(axum::middleware::from_fn(guard));
    tokio::select! {
        served = axum::serve(listener, routes).into_future() => served,
        never = live.follow(fleet) => match never {},
    }
}

/// Another site could point its own name at loopback, and then read these pages as its own.
pub fn names_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()?.parse::<http::uri::Authority>().ok());
    host.is_some_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host()))
}

async fn guard(request: Request, next: Next) -> Response {
    if !names_loopback(request.headers()) {
        return (StatusCode::FORBIDDEN, "These pages answer only as 127.0.0.1 or localhost.\n")
            .into_response();
    }
    (HEADERS, next.run(request).await).into_response()
}
