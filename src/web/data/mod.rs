//! What each page of the present is given, as far as its viewer may see it.

mod applications;
mod nodes;
mod queues;
mod reservations;
mod schedule;

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::routing::get;
use axum::{Extension, Json, Router};
use http::StatusCode;
use http::request::Parts;
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::{Found, Search};
use super::{Live, Viewer};
use crate::model::Kind;
use crate::report::{Fleet, Located, Scope};

type Who = Extension<Arc<dyn Viewer>>;
type Complaint = (StatusCode, String);
type Page = Result<Json<Value>, Complaint>;

pub fn routes(live: Live) -> Router {
    Router::new()
        .route("/data/queues", get(queues::list))
        .route("/data/schedule", get(schedule::show))
        .route("/data/applications", get(applications::list))
        .route("/data/applications/{namespace}/{name}", get(applications::show))
        .route("/data/reservations", get(reservations::list))
        .route("/data/nodes", get(nodes::list))
        .route("/data/nodes/{name}", get(nodes::show))
        .with_state(live)
}

impl<S: Sync> FromRequestParts<S> for Search {
    type Rejection = QueryRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, QueryRejection> {
        let Query::<Self>(mut search) = Query::try_from_uri(&parts.uri)?;
        search.filters = Query::try_from_uri(&parts.uri)?.0;
        Ok(search)
    }
}

async fn scope_for(live: &Live, who: &Who, kinds: &[Kind]) -> Result<Scope, Complaint> {
    who.scope(live.with(|known| known.fleet.rights_to(kinds)).await).await.map_err(unavailable)
}

fn unavailable(error: anyhow::Error) -> Complaint {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"))
}

fn missing(what: &str) -> Complaint {
    (StatusCode::NOT_FOUND, format!("There is no such {what}, or you may not see it."))
}

/// One page of a list of this kind, with what is left out of it.
fn page_of<T, Shown: Serialize>(
    (fleet, scope, kind): (&Fleet, &Scope, Kind),
    found: Found<T>,
    show: impl Fn(Located<T>) -> Shown,
) -> Json<Value> {
    let mut page = json!(found);
    page["isWhole"] =
        fleet.clusters().all(|(cluster, _)| fleet.shows_whole(scope, cluster.as_deref(), &[kind])).into();
    page["silent"] = fleet.silent().into();
    page["rows"] = json!(Vec::from_iter(found.rows.into_iter().map(show)));
    Json(page)
}
