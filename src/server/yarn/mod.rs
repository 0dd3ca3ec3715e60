//! The REST API of YARN's ResourceManager, as far as `docs/reference/yarn-api.md` lists it. Applications come from the history,
//! and queues and nodes from the pages' view of the cluster.

mod applications;
mod cluster;
mod edits;
mod filters;
mod form;
mod nodes;
mod queues;

use std::sync::Arc;

use axum::routing::{any, get, put};
use axum::{Extension, Router};
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

pub use self::applications::find;
pub use self::form::Form;
use super::Shared;
use super::error::Refusal;
use super::rights::Visitor;
use crate::api::{Meter, Quantity, ResourceList};
use crate::model::{MEBIBYTE, METER_SCALE};

const PREFIX: &str = "/ws/v1/cluster";

type Server = axum::extract::State<Arc<Shared>>;
type Who = Extension<Arc<Visitor>>;

pub fn routes() -> Router<Arc<Shared>> {
    let each = [
        ("", get(cluster::info)),
        ("/info", get(cluster::info)),
        ("/metrics", get(cluster::metrics)),
        ("/scheduler", get(queues::scheduler)),
        ("/appstatistics", get(cluster::statistics)),
        ("/nodes", get(nodes::list)),
        ("/nodes/{id}", get(nodes::one)),
        ("/apps", get(applications::list)),
        ("/apps/{id}", get(applications::one)),
        ("/apps/{id}/appattempts", get(applications::attempts)),
        ("/apps/{id}/appattempts/{attempt}", get(applications::attempt)),
        ("/apps/{id}/state", get(edits::state).put(edits::kill)),
        ("/apps/{id}/queue", get(edits::queue).put(edits::move_to_queue)),
        ("/apps/{id}/priority", get(edits::priority).put(edits::set_priority)),
        ("/apps/{id}/timeouts", get(edits::timeouts)),
        ("/apps/{id}/timeouts/{type}", get(edits::timeout)),
        ("/apps/{id}/timeout", put(edits::set_timeout)),
    ];
    // Hadoop takes any route with a slash at its end.
    let routes = each.into_iter().fold(Router::new(), |routes, (path, handler)| {
        routes.route(&format!("{PREFIX}{path}/"), handler.clone()).route(&format!("{PREFIX}{path}"), handler)
    });
    // Clients look for the active ResourceManager at its page.
    let page = r#"<!doctype html><title>Bobbin</title><meta http-equiv="refresh" content="0; url=/">"#;
    routes
        .route("/cluster", get(([(CONTENT_TYPE, "text/html; charset=utf-8")], page)))
        .route("/ws/{*rest}", any(async || Refusal::not_found("Bobbin does not have this route")))
}

/// An amount as YARN counts it: whole MiB and whole cores.
#[derive(Clone, Copy, Debug, Default)]
struct Size {
    memory: f64,
    cores: f64,
    containers: f64,
}

impl Size {
    fn of(list: &ResourceList) -> Self {
        let amount = |name: &str| list.get(name).map_or(0.0, Quantity::approximate);
        Self { memory: amount("memory") / MEBIBYTE as f64, cores: amount("cpu"), containers: amount("pods") }
    }

    fn held_in(meter: &Meter) -> Self {
        let held = |name: &str| meter.get(name).map_or(0.0, |line| line.held as f64 / METER_SCALE as f64);
        Self { memory: held("memory"), cores: held("cpu"), containers: held("pods") }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            memory: self.memory + other.memory,
            cores: self.cores + other.cores,
            containers: self.containers + other.containers,
        }
    }

    fn mebibytes(self) -> i64 {
        self.memory.round() as i64
    }

    /// A part of a core counts as one, or a small container would seem to hold nothing.
    fn vcores(self) -> i64 {
        ((self.cores * 1000.0).round() / 1000.0).ceil() as i64
    }

    /// In the resource of which it has the larger part. 0 if the whole is nothing.
    fn percent_of(self, whole: Self) -> f64 {
        let part = |own: f64, whole: f64| if whole > 0.0 { own / whole } else { 0.0 };
        (part(self.memory, whole.memory).max(part(self.cores, whole.cores)) * 1e6).round() / 1e4
    }

    fn json(self) -> Value {
        json!({"memory": self.mebibytes(), "vCores": self.vcores()})
    }
}

/// Adds the fields of one object to another.
fn merged(mut object: Value, more: Value) -> Value {
    json_patch::merge(&mut object, &more);
    object
}
