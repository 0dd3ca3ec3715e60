//! `/nodes`.

use axum::extract::{Path, State};
use http::StatusCode;
use serde_json::{Value, json};

use super::cluster::HADOOP_VERSION;
use super::filters::Parameters;
use super::{Form, Server, Size, Who, merged};
use crate::model::Kind;
use crate::report::{Fleet, NodeRow, Scope};
use crate::scheduler::DEFAULT_PARTITION;
use crate::server::Shared;
use crate::server::error::{Answer, Refusal};
use crate::web::Viewer;

const STATES: [&str; 8] =
    ["NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONED", "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN"];

/// YARN names a node by a host and a port. There is no NodeManager to listen on one.
pub fn id_of(node: &str) -> String {
    format!("{node}:0")
}

pub fn state_of(node: &NodeRow) -> &'static str {
    match node.state {
        "NotReady" => "LOST",
        "Cordoned" => "DECOMMISSIONING",
        "Quarantined" => "UNHEALTHY",
        _ => "RUNNING",
    }
}

/// `None` if the caller may list the nodes of no cluster.
pub fn within(fleet: &Fleet, scope: &Scope) -> Option<Vec<NodeRow>> {
    let may_list =
        fleet.clusters().any(|(cluster, _)| fleet.shows_all(scope, cluster.as_deref(), Kind::Node));
    may_list.then(|| fleet.nodes_within(scope).into_iter().map(|node| node.row).collect())
}

pub async fn list(State(shared): Server, who: Who, form: Form, asked: Parameters) -> Answer {
    let (states, nodes) = (asked.among("states", &STATES)?, visible(&shared, &who).await?);
    let chosen = nodes.iter().filter(|node| states.is_empty() || states.contains(&state_of(node)));
    Ok(form.list("nodes", "node", chosen.map(describe)))
}

pub async fn one(State(shared): Server, who: Who, form: Form, Path(id): Path<String>) -> Answer {
    if id.rsplit_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_err()) {
        return Err(Refusal::bad("a node's id is its name and a port, such as node-1:0"));
    }
    let node = visible(&shared, &who).await?.into_iter().find(|node| id_of(&node.name) == id);
    Ok(form
        .object("node", describe(&node.ok_or_else(|| Refusal::not_found(format!("there is no node {id}")))?)))
}

async fn visible(shared: &Shared, who: &Who) -> Answer<Vec<NodeRow>> {
    let scope =
        who.scope(shared.live.with(|known| known.fleet.rights_to(&[Kind::Node, Kind::Pod])).await).await?;
    let nodes = shared.live.with(|known| within(&known.fleet, &scope)).await;
    nodes.ok_or_else(|| Refusal::new(StatusCode::FORBIDDEN, "this takes the right to list nodes"))
}

fn describe(node: &NodeRow) -> Value {
    let (total, state) = (Size::of(&node.allocatable), state_of(node));
    let fields = json!({
        "id": id_of(&node.name), "nodeHostName": node.name, "nodeHTTPAddress": id_of(&node.name), "state": state,
        "rack": format!("/{}", node.rack.as_deref().unwrap_or("default-rack")), "version": HADOOP_VERSION,
        "healthReport": if state == "RUNNING" { "" } else { node.state },
        // Kubernetes keeps a node ready only for as long as its kubelet reports.
        "lastHealthUpdate": if state == "LOST" { 0 } else { jiff::Timestamp::now().as_millisecond() },
        "nodeLabels": (*node.partition != *DEFAULT_PARTITION).then_some([&node.partition]),
        "totalResource": total.json(),
    });
    let Some(used) = node.used.as_ref().map(Size::of) else { return fields };
    let (memory, cores) =
        ((total.mebibytes() - used.mebibytes()).max(0), (total.vcores() - used.vcores()).max(0));
    let usage = json!({
        "numContainers": used.containers as i64, "usedResource": used.json(), "availableResource": {"memory": memory, "vCores": cores},
        "usedMemoryMB": used.mebibytes(), "availMemoryMB": memory, "usedVirtualCores": used.vcores(), "availableVirtualCores": cores,
    });
    merged(fields, usage)
}
