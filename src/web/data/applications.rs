//! The list of applications, and the page of one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use axum::Json;
use axum::extract::{Path, State};
use serde_json::json;

use super::{Page, Who, missing, page_of, unavailable};
use crate::model::{Key, Kind};
use crate::report::{Located, Right};
use crate::scheduler::Name;
use crate::web::listing::Search;
use crate::web::live::{Known, Live, now};

const PODS_A_PAGE: usize = 1000;

pub async fn list(State(live): State<Live>, who: Who, search: Search) -> Page {
    let node = search.filter("node").map(str::trim);
    let wanted = |Known { fleet, .. }: &mut Known| {
        let mut rights = fleet.rights_to(&[Kind::Application]);
        rights.extend(node.into_iter().flat_map(|node| fleet.rights_to_pods_on(node)));
        rights
    };
    let scope = who.scope(live.with(wanted).await).await.map_err(unavailable)?;
    let page = |Known { fleet, .. }: &mut Known| {
        let on_node: Option<BTreeMap<Option<Name>, BTreeSet<&Key>>> = node.map(|node| {
            fleet.clusters().map(|(cluster, own)| (cluster, own.applications_on(node))).collect()
        });
        let mut rows = fleet.applications();
        rows.retain(|Located { cluster, row }| {
            let key = Key { namespace: row.namespace.clone(), name: row.name.clone() };
            let is_on_node = on_node.as_ref().is_none_or(|all| {
                all.get(cluster).is_some_and(|here| here.contains(&key))
                    && scope.allows(cluster.as_deref().unwrap_or_default(), Kind::Pod, &key.namespace)
            });
            is_on_node && fleet.shows(&scope, cluster.as_deref(), Kind::Application, &key)
        });
        rows.sort_by_key(|Located { row, .. }| (row.finished_at.is_some(), Reverse(row.created_at.0)));
        page_of((fleet, &scope, Kind::Application), search.find(rows), |row| row)
    };
    Ok(live.with(page).await)
}

pub async fn show(
    State(live): State<Live>,
    who: Who,
    Path((namespace, name)): Path<(String, String)>,
    search: Search,
) -> Page {
    let key = Key::new(&namespace, &name);
    // A member that does not answer has only the hub's record to show.
    let find = |Known { fleet, .. }: &mut Known| {
        let asked = search.filter("cluster").or(fleet.own().home(&key));
        fleet.clusters().find_map(|(name, _)| name.filter(|name| Some(&**name) == asked))
    };
    let member = live.with(find).await;
    let cluster = member.as_deref().unwrap_or_default();
    let kinds = [Kind::Application, Kind::Ask, Kind::Pod, Kind::Queue, Kind::Node];
    let wanted = kinds.into_iter().flat_map(|kind| {
        ["", if kind.is_namespaced() { &namespace } else { "" }]
            .map(|within| Right::new(cluster, kind, within))
    });
    let wanted = wanted.chain([Right::new("", Kind::Application, &namespace)]);
    let scope = who.scope(wanted.collect()).await.map_err(unavailable)?;
    let page = |Known { fleet, .. }: &mut Known| {
        let snapshot = fleet.snapshot_of(member.as_deref());
        let is_shown = fleet.shows(&scope, member.as_deref(), Kind::Application, &key);
        // Usage until now would change every second, and the page is drawn again for any change.
        let mut detail = is_shown.then(|| snapshot.application(&key, 0))??;
        let mut why = snapshot.why(&key, now())?;
        scope.censor(cluster, &mut detail, &mut why);
        detail.cluster = member.as_deref().map(String::from);
        let (pods, pages) = (detail.pods.len(), detail.pods.len().div_ceil(PODS_A_PAGE).max(1));
        let page = search.page.min(pages - 1);
        detail.pods = detail.pods.into_iter().skip(page * PODS_A_PAGE).take(PODS_A_PAGE).collect();
        Some(Json(json!({"application": detail, "pods": pods, "page": page, "pages": pages, "why": why})))
    };
    live.with(page).await.ok_or_else(|| missing("application"))
}
