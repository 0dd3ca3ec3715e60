//! The page of the schedule.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use serde_json::json;

use super::{Page, Who, scope_for};
use crate::report::{Located, SCHEDULE_KINDS};
use crate::web::listing::Search;
use crate::web::live::{Known, Live, now};

pub async fn show(State(live): State<Live>, who: Who, search: Search) -> Page {
    let scope = scope_for(&live, &who, &SCHEDULE_KINDS).await?;
    let page = |Known { fleet, heartbeats, .. }: &mut Known| {
        let (mut schedules, mut is_whole) = (Vec::new(), true);
        for (cluster, snapshot) in fleet.clusters() {
            if !fleet.shows_whole(&scope, cluster.as_deref(), &SCHEDULE_KINDS) {
                is_whole = false;
                continue;
            }
            // The picture stands still while nothing is heard.
            let as_of = heartbeats.stale_since(&cluster).filter(|since| *since > 0).unwrap_or_else(now);
            let own = snapshot.schedules(search.filter("resource").unwrap_or_default(), as_of);
            schedules.extend(own.into_iter().map(|row| Located { cluster: cluster.clone(), row }));
        }
        let choices = json!({
            "cluster": BTreeSet::from_iter(schedules.iter().filter_map(|each| each.cluster.as_ref())),
            "partition": BTreeSet::from_iter(schedules.iter().map(|each| &each.row.partition)),
        });
        schedules.retain(|Located { cluster, row }| {
            search.filter("cluster").is_none_or(|wanted| cluster.as_deref() == Some(wanted))
                && search.filter("partition").is_none_or(|wanted| row.partition == wanted)
        });
        Json(json!({"schedules": schedules, "choices": choices, "isWhole": is_whole}))
    };
    Ok(live.with(page).await)
}
