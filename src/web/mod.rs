//! Read-only pages. The server gives the read model as JSON, and `assets/` draws it.

mod timeline;
mod trend;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{Path, Query, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use timeline::timeline;
use tokio::net::TcpListener;

use self::trend::Trends;
use crate::model::{Key, Kind};
use crate::operator::Clock;
use crate::report::{ApplicationRow, Fleet, Located, NodeRow, QueueRow, ReservationRow, Snapshot};

const PAGE_SIZE: usize = 100;
const STYLE: &str = include_str!("assets/style.css");
const POLICY: &str = "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

struct Known {
    fleet: Fleet,
    trends: Trends,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Known>>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    /// Words that must all be somewhere in a row.
    q: String,
    page: usize,
    /// Given a hub, the member that has the application.
    cluster: Option<String>,
}

pub async fn serve(listener: TcpListener, fleet: Fleet) -> std::io::Result<()> {
    let (mut feed, mut samples) = (fleet.follow(), tokio::time::interval(trend::INTERVAL));
    let shared = Shared(Arc::new(Mutex::new(Known { fleet, trends: Trends::default() })));
    let asset = |kind: &str, text: &'static str| {
        let header = [(CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))];
        get(move || std::future::ready((header, text)))
    };
    let routes = Router::new()
        .route("/", asset("html", include_str!("assets/index.html")))
        .route("/style.css", asset("css", STYLE))
        .route("/main.js", asset("javascript", include_str!("assets/main.js")))
        .route("/pages.js", asset("javascript", include_str!("assets/pages.js")))
        .route("/parts.js", asset("javascript", include_str!("assets/parts.js")))
        .route("/data/queues", get(queues))
        .route("/data/applications", get(applications))
        .route("/data/applications/{namespace}/{name}", get(application))
        .route("/data/reservations", get(reservations))
        .route("/data/nodes", get(nodes))
        .layer(axum::middleware::from_fn(guard))
        .with_state(shared.clone());
    let mut server = std::pin::pin!(axum::serve(listener, routes).into_future());
    loop {
        tokio::select! {
            served = &mut server => return served,
            update = feed.next() => shared.lock().fleet.apply(update),
            _ = samples.tick() => {
                let Known { fleet, trends } = &mut *shared.lock();
                trends.sample(fleet.queues(Snapshot::queues));
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Another site could point its own name at loopback, and then read these pages as its own.
async fn guard(request: Request, next: Next) -> Response {
    let host =
        request.headers().get(HOST).and_then(|host| host.to_str().ok()?.parse::<http::uri::Authority>().ok());
    if !host.is_some_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host())) {
        return (StatusCode::FORBIDDEN, "These pages answer only as 127.0.0.1 or localhost.\n")
            .into_response();
    }
    let headers =
        [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    (headers, next.run(request).await).into_response()
}

impl Search {
    fn page_of<T, Shown: Serialize>(
        &self,
        (fleet, kind): (&Fleet, Kind),
        rows: Vec<Located<T>>,
        text: impl Fn(&T) -> String,
        show: impl Fn(Located<T>) -> Shown,
    ) -> Json<Value> {
        let (words, is_whole) =
            (self.q.to_lowercase(), fleet.clusters().all(|(_, snapshot)| snapshot.has_all(kind)));
        let is_found = |Located { cluster, row }: &Located<T>| {
            let text = std::cell::LazyCell::new(|| {
                format!("{} {}", text(row), cluster.as_deref().unwrap_or_default()).to_lowercase()
            });
            words.split_whitespace().all(|word| text.contains(word))
        };
        let found: Vec<Located<T>> = rows.into_iter().filter(is_found).collect();
        let (total, pages) = (found.len(), found.len().div_ceil(PAGE_SIZE).max(1));
        let page = self.page.min(pages - 1);
        let rows: Vec<Shown> = found.into_iter().skip(page * PAGE_SIZE).take(PAGE_SIZE).map(show).collect();
        Json(
            json!({"total": total, "page": page, "pages": pages, "isWhole": is_whole, "silent": fleet.silent(), "rows": rows}),
        )
    }
}

async fn queues(State(shared): State<Shared>, Query(search): Query<Search>) -> Json<Value> {
    let Known { fleet, trends } = &*shared.lock();
    let text = |row: &QueueRow| format!("{} {}", row.path, row.partition);
    search.page_of(
        (fleet, Kind::Queue),
        fleet.queues(Snapshot::queues),
        text,
        |row| json!({"trend": trends.of(&row), "queue": row}),
    )
}

async fn applications(State(shared): State<Shared>, Query(search): Query<Search>) -> Json<Value> {
    let fleet = &shared.lock().fleet;
    let mut rows = fleet.applications();
    rows.sort_by_key(|Located { row, .. }| (row.finished_at.is_some(), std::cmp::Reverse(row.created_at.0)));
    let text = |row: &ApplicationRow| {
        format!("{}/{} {} {} {:?} {}", row.namespace, row.name, row.queue, row.user, row.phase, row.reason)
    };
    search.page_of((fleet, Kind::Application), rows, text, |row| row)
}

async fn application(
    State(shared): State<Shared>,
    Path((namespace, name)): Path<(String, String)>,
    Query(search): Query<Search>,
) -> Response {
    let (fleet, key) = (&shared.lock().fleet, Key::new(&namespace, &name));
    let snapshot = fleet
        .snapshot_of(search.cluster.as_deref().filter(|name| !name.is_empty()).or(fleet.own().home(&key)));
    let Some(mut detail) = snapshot.application(&key, Clock::start().now()) else {
        return (StatusCode::NOT_FOUND, "There is no such application, or you may not see it.")
            .into_response();
    };
    let pods = detail.pods.len();
    detail.pods.truncate(PAGE_SIZE);
    // It would change every second, and the page is drawn again for any change.
    detail.resource_seconds.clear();
    Json(json!({"application": detail, "pods": pods, "why": snapshot.why(&key, Clock::start().now())}))
        .into_response()
}

async fn reservations(State(shared): State<Shared>, Query(search): Query<Search>) -> Json<Value> {
    let fleet = &shared.lock().fleet;
    let timeline = fleet.timeline(Clock::start().now());
    let text = |row: &ReservationRow| {
        format!("{}/{} {} {} {:?} {}", row.namespace, row.name, row.queue, row.user, row.phase, row.reason)
    };
    let show = |row: Located<ReservationRow>| json!({"percents": fleet.part_of(&timeline, &row), "reservation": row});
    let mut page = search.page_of((fleet, Kind::Reservation), fleet.reservations(), text, show);
    page["timeline"] = json!(timeline);
    page
}

async fn nodes(State(shared): State<Shared>, Query(search): Query<Search>) -> Json<Value> {
    let fleet = &shared.lock().fleet;
    let text = |row: &NodeRow| {
        let labels: String = row.labels.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        format!("{} {} {}{labels}", row.name, row.state, row.partition)
    };
    search.page_of((fleet, Kind::Node), fleet.rows(Snapshot::nodes), text, |row| row)
}
