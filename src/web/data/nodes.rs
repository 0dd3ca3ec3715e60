//! The list of nodes, and the page of one.

use axum::Json;
use axum::extract::{Path, State};
use serde_json::json;

use super::{Page, Who, missing, page_of, scope_for, unavailable};
use crate::model::Kind;
use crate::report::Located;
use crate::web::listing::Search;
use crate::web::live::{Known, Live, now};

pub async fn list(State(live): State<Live>, who: Who, search: Search) -> Page {
    let scope = scope_for(&live, &who, &[Kind::Node, Kind::Pod]).await?;
    let page = |Known { fleet, .. }: &mut Known| {
        page_of((fleet, &scope, Kind::Node), search.find(fleet.nodes_within(&scope)), |node| {
            let mut shown = json!(node);
            shown["fullness"] = node.row.fullness().into();
            shown
        })
    };
    Ok(live.with(page).await)
}

pub async fn show(State(live): State<Live>, who: Who, Path(name): Path<String>, search: Search) -> Page {
    let wanted = |Known { fleet, .. }: &mut Known| {
        &fleet.rights_to(&[Kind::Node, Kind::Pod, Kind::Application, Kind::Queue])
            | &fleet.rights_to_pods_on(&name)
    };
    let scope = who.scope(live.with(wanted).await).await.map_err(unavailable)?;
    let page = |Known { fleet, .. }: &mut Known| {
        let node = fleet.nodes_within(&scope).into_iter().find(|Located { cluster, row }| {
            *row.name == *name
                && search.filter("cluster").is_none_or(|wanted| cluster.as_deref() == Some(wanted))
        })?;
        let (snapshot, cluster) =
            (fleet.snapshot_of(node.cluster.as_deref()), node.cluster.as_deref().unwrap_or_default());
        let mut residents = snapshot.residents(&name, now());
        residents.retain_mut(|each| {
            if !scope.allows(cluster, Kind::Application, &each.namespace) {
                (each.application, each.queue, each.expected_end) = Default::default();
            }
            scope.allows(cluster, Kind::Pod, &each.namespace)
        });
        let may_be_held =
            scope.allows(cluster, Kind::Queue, "") && snapshot.holds_room_in(&node.row.partition);
        Some(Json(json!({"node": node, "residents": residents, "mayBeHeld": may_be_held})))
    };
    live.with(page).await.ok_or_else(|| missing("node"))
}
