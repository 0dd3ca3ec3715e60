//! The page of reservations.

use axum::extract::State;
use http::StatusCode;
use serde_json::{Value, json};

use super::{Complaint, Page, Who, page_of, scope_for};
use crate::api::{Duration, Time};
use crate::model::{Key, Kind, millis, time};
use crate::report::bookings::{self, PlanChart};
use crate::report::{Located, ReservationRow};
use crate::scheduler::Millis;
use crate::scheduler::plan::{DAY, Span};
use crate::web::listing::Search;
use crate::web::live::{Known, Live, now};

/// A queue's plan is the sum of every namespace's bookings.
const PLAN_KINDS: [Kind; 2] = [Kind::Reservation, Kind::Queue];
const SHORTEST: Millis = 600_000;
const LONGEST: Millis = 3660 * DAY;

/// The stretch that `span` and `from` ask for, if they do.
fn zoom(search: &Search, now: Millis) -> Result<Option<Span>, Complaint> {
    let bad = |why: &str| (StatusCode::BAD_REQUEST, why.to_owned());
    let Some(length) = search.filter("span") else { return Ok(None) };
    let length = length.parse::<Duration>().map_err(|_| bad("span must be a duration such as 6h or 30d."))?;
    let length = length.millis.clamp(SHORTEST, LONGEST);
    let Some(from) = search.filter("from") else { return Ok(Some(bookings::from_now(length, now))) };
    let from =
        millis(&Time(from.parse().map_err(|_| bad("from must be a time such as 2027-01-31T18:00:00Z."))?));
    Ok(Some(from..from + length))
}

pub async fn list(State(live): State<Live>, who: Who, search: Search) -> Page {
    let (scope, now) = (scope_for(&live, &who, &PLAN_KINDS).await?, now());
    let zoom = zoom(&search, now)?;
    let page = |Known { fleet, .. }: &mut Known| {
        let mut rows = fleet.reservations();
        rows.retain(|Located { cluster, row }| {
            fleet.shows(&scope, cluster.as_deref(), Kind::Reservation, &Key::new(&row.namespace, &row.name))
        });
        let found = search.find(rows);
        let shown = || found.rows.iter().map(|each| &each.row);
        let (span, all) =
            (zoom.unwrap_or_else(|| bookings::close_up(shown(), now)), bookings::covering(shown(), now));
        let is_whole =
            |cluster: &Option<_>| fleet.shows_whole(&scope, Option::as_deref(cluster), &PLAN_KINDS);
        let plans_for = |span: &Span| {
            let clusters = fleet.clusters().filter(|(cluster, _)| is_whole(cluster));
            let each = clusters.flat_map(|(cluster, own)| {
                own.plans(span).into_iter().map(move |row| Located { cluster: cluster.clone(), row })
            });
            each.collect::<Vec<Located<PlanChart>>>()
        };
        let timeline = |span: &Span, plans: &[Located<PlanChart>]| json!({"from": time(span.start), "to": time(span.end), "now": time(now), "plans": plans});
        let is_outside = |row: &ReservationRow| {
            let window = row.start.as_ref().zip(row.end.as_ref()).filter(|(_, end)| millis(end) > now);
            window.is_some_and(|(start, end)| millis(start) >= span.end || millis(end) <= span.start)
        };
        let overview = if shown().any(is_outside) { timeline(&all, &plans_for(&all)) } else { Value::Null };
        let plans = plans_for(&span);
        let mut page = page_of((fleet, &scope, Kind::Reservation), found, |each| {
            let Located { cluster, row } = &each;
            let mut charts = plans.iter().filter(|plan| plan.cluster == *cluster).map(|plan| &plan.row);
            let chart = charts
                .find(|chart| chart.queue == row.queue && Some(&chart.partition) == row.partition.as_ref());
            let percents = fleet.snapshot_of(cluster.as_deref()).part_of(row, chart, &span);
            json!({"percents": percents, "isPlanHidden": !is_whole(cluster), "reservation": each})
        });
        (page["timeline"], page["overview"]) = (timeline(&span, &plans), overview);
        page
    };
    Ok(live.with(page).await)
}
