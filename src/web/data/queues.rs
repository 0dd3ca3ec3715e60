//! The page of queues.

use axum::extract::State;
use serde_json::json;

use super::{Page, Who, page_of, scope_for};
use crate::model::Kind;
use crate::report::Snapshot;
use crate::web::listing::Search;
use crate::web::live::{Known, Live, now};

pub async fn list(State(live): State<Live>, who: Who, search: Search) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Queue]).await?;
    let page = |Known { fleet, trends, .. }: &mut Known| {
        let (mut rows, now) = (fleet.queues(Snapshot::queues), now());
        rows.retain(|each| fleet.shows_all(&scope, each.cluster.as_deref(), Kind::Queue));
        page_of(
            (fleet, &scope, Kind::Queue),
            search.find(rows),
            |row| json!({"trend": trends.of_partition(&row), "trends": trends.of_bars(&row, now), "queue": row}),
        )
    };
    Ok(live.with(page).await)
}
