//! What each page of the present is given, as far as its viewer may see it.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::routing::get;
use axum::{Extension, Json, Router};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::live::Known;
use super::{Live, Viewer};
use crate::model::{Key, Kind};
use crate::operator::Clock;
use crate::report::{
    ApplicationRow, Fleet, Located, NodeRow, QueueRow, ReservationRow, Right, Scope, Snapshot,
};

const PAGE_SIZE: usize = 100;

type Who = Extension<Arc<dyn Viewer>>;
type Page = Result<Json<Value>, (StatusCode, String)>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    /// Words that must all be somewhere in a row.
    q: String,
    page: usize,
    /// Given a hub, the member that has the application.
    cluster: Option<String>,
}

pub fn routes(live: Live) -> Router {
    Router::new()
        .route("/data/queues", get(queues))
        .route("/data/applications", get(applications))
        .route("/data/applications/{namespace}/{name}", get(application))
        .route("/data/reservations", get(reservations))
        .route("/data/nodes", get(nodes))
        .with_state(live)
}

async fn scope_for(live: &Live, who: &Who, kinds: &[Kind]) -> Result<Scope, (StatusCode, String)> {
    who.scope(live.with(|known| known.fleet.rights_to(kinds)).await).await.map_err(unavailable)
}

fn unavailable(error: anyhow::Error) -> (StatusCode, String) {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"))
}

impl Search {
    fn page_of<T, Shown: Serialize>(
        &self,
        (fleet, scope, kind): (&Fleet, &Scope, Kind),
        rows: Vec<Located<T>>,
        text: impl Fn(&T) -> String,
        show: impl Fn(Located<T>) -> Shown,
    ) -> Json<Value> {
        let words = self.q.to_lowercase();
        let is_whole = fleet.clusters().all(|(cluster, snapshot)| {
            snapshot.has_all(kind) && fleet.shows_all(scope, cluster.as_deref(), kind)
        });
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

async fn queues(State(live): State<Live>, who: Who, Query(search): Query<Search>) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Queue]).await?;
    let page = |Known { fleet, trends }: &mut Known| {
        let mut rows = fleet.queues(Snapshot::queues);
        rows.retain(|each| fleet.shows_all(&scope, each.cluster.as_deref(), Kind::Queue));
        let text = |row: &QueueRow| format!("{} {}", row.path, row.partition);
        search.page_of(
            (fleet, &scope, Kind::Queue),
            rows,
            text,
            |row| json!({"trend": trends.of(&row), "queue": row}),
        )
    };
    Ok(live.with(page).await)
}

async fn applications(State(live): State<Live>, who: Who, Query(search): Query<Search>) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Application]).await?;
    let page = |Known { fleet, .. }: &mut Known| {
        let mut rows = fleet.applications();
        rows.retain(|Located { cluster, row }| {
            let key = Key { namespace: row.namespace.clone(), name: row.name.clone() };
            fleet.shows(&scope, cluster.as_deref(), Kind::Application, &key)
        });
        rows.sort_by_key(|Located { row, .. }| {
            (row.finished_at.is_some(), std::cmp::Reverse(row.created_at.0))
        });
        let text = |row: &ApplicationRow| {
            format!(
                "{}/{} {} {} {:?} {}",
                row.namespace, row.name, row.queue, row.user, row.phase, row.reason
            )
        };
        search.page_of((fleet, &scope, Kind::Application), rows, text, |row| row)
    };
    Ok(live.with(page).await)
}

async fn application(
    State(live): State<Live>,
    who: Who,
    Path((namespace, name)): Path<(String, String)>,
    Query(search): Query<Search>,
) -> Page {
    let key = Key::new(&namespace, &name);
    // A member that does not answer has only the hub's record to show.
    let find = |Known { fleet, .. }: &mut Known| {
        let asked = search.cluster.as_deref().filter(|name| !name.is_empty()).or(fleet.own().home(&key));
        fleet.clusters().find_map(|(name, _)| name.filter(|name| Some(&**name) == asked))
    };
    let member = live.with(find).await;
    let cluster = member.as_deref().unwrap_or_default();
    let kinds = [Kind::Application, Kind::Ask, Kind::Pod, Kind::Queue, Kind::Node];
    let wanted =
        kinds.map(|kind| Right::new(cluster, kind, if kind.is_namespaced() { &namespace } else { "" }));
    let wanted = wanted.into_iter().chain([Right::new("", Kind::Application, &namespace)]);
    let scope = who.scope(wanted.collect()).await.map_err(unavailable)?;
    let page = |Known { fleet, .. }: &mut Known| {
        let (snapshot, now) = (fleet.snapshot_of(member.as_deref()), Clock::start().now());
        let is_shown = fleet.shows(&scope, member.as_deref(), Kind::Application, &key);
        // Usage until now would change every second, and the page is drawn again for any change.
        let mut detail = is_shown.then(|| snapshot.application(&key, 0))??;
        let mut why = snapshot.why(&key, now)?;
        scope.censor(cluster, &mut detail, &mut why);
        let pods = detail.pods.len();
        detail.pods.truncate(PAGE_SIZE);
        Some(Json(json!({"application": detail, "pods": pods, "why": why})))
    };
    live.with(page)
        .await
        .ok_or((StatusCode::NOT_FOUND, "There is no such application, or you may not see it.".into()))
}

async fn reservations(State(live): State<Live>, who: Who, Query(search): Query<Search>) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Reservation, Kind::Queue]).await?;
    let page = |Known { fleet, .. }: &mut Known| {
        let (mut timeline, mut rows) = (fleet.timeline(Clock::start().now()), fleet.reservations());
        timeline.plans.retain(|plan| {
            [Kind::Reservation, Kind::Queue]
                .into_iter()
                .all(|kind| fleet.shows_all(&scope, plan.cluster.as_deref(), kind))
        });
        rows.retain(|Located { cluster, row }| {
            fleet.shows(&scope, cluster.as_deref(), Kind::Reservation, &Key::new(&row.namespace, &row.name))
        });
        let text = |row: &ReservationRow| {
            format!(
                "{}/{} {} {} {:?} {}",
                row.namespace, row.name, row.queue, row.user, row.phase, row.reason
            )
        };
        let show = |row: Located<ReservationRow>| json!({"percents": fleet.part_of(&timeline, &row), "reservation": row});
        let mut page = search.page_of((fleet, &scope, Kind::Reservation), rows, text, show);
        page["timeline"] = json!(timeline);
        page
    };
    Ok(live.with(page).await)
}

async fn nodes(State(live): State<Live>, who: Who, Query(search): Query<Search>) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Node, Kind::Pod]).await?;
    let page = |Known { fleet, .. }: &mut Known| {
        let text = |row: &NodeRow| {
            let labels: String = row.labels.iter().map(|(key, value)| format!(" {key}={value}")).collect();
            format!("{} {} {}{labels}", row.name, row.state, row.partition)
        };
        search.page_of((fleet, &scope, Kind::Node), fleet.nodes_within(&scope), text, |row| row)
    };
    Ok(live.with(page).await)
}
