//! `/info`, `/metrics` and `/appstatistics`.

use axum::extract::State;
use axum::response::Response;
use serde_json::{Value, json};

use super::filters::{Parameters, STATES, in_yarn};
use super::queues::Tree;
use super::{Form, Server, Who, merged, nodes};
use crate::history::Tally;
use crate::model::Kind;
use crate::scheduler::ROOT_QUEUE;
use crate::server::error::{Answer, Refusal};
use crate::web::Viewer;

/// The release whose answers these are shaped after. Clients choose their calls by it.
pub const HADOOP_VERSION: &str = "3.4.1";

pub async fn info(State(shared): Server, form: Form) -> Response {
    let build = concat!("Bobbin ", env!("CARGO_PKG_VERSION"));
    let info = json!({
        "id": shared.database.epoch(), "startedOn": shared.started_at.as_millisecond(),
        "state": "STARTED", "haState": "ACTIVE", "rmStateStoreName": "Kubernetes", "haZooKeeperConnectionState": "",
        "resourceManagerVersion": HADOOP_VERSION, "resourceManagerBuildVersion": build, "resourceManagerVersionBuiltOn": "",
        "hadoopVersion": HADOOP_VERSION, "hadoopBuildVersion": build, "hadoopVersionBuiltOn": "",
    });
    form.object("clusterInfo", info)
}

/// The figures of queues or of nodes are left out for a caller who may not list them.
pub async fn metrics(State(shared): Server, who: Who, form: Form) -> Answer {
    let tallies = shared.database.tallies(&who.accounts(&shared.database).await?.ids(|_| true)).await?;
    let in_state = |state: &str| count(&tallies, state, "*");
    let mut metrics = json!({
        "appsSubmitted": tallies.iter().map(|tally| tally.count).sum::<i64>(),
        "appsPending": in_state("ACCEPTED"), "appsRunning": in_state("RUNNING"),
        "appsCompleted": in_state("FINISHED"), "appsFailed": in_state("FAILED"), "appsKilled": in_state("KILLED"),
    });
    if let Some(root) = Tree::read(&shared, &who).await?.as_ref().map(|tree| tree.sum(ROOT_QUEUE)) {
        let (total, used, pending) = (root.guaranteed, root.used, root.pending);
        let room = json!({
            "totalMB": total.mebibytes(), "allocatedMB": used.mebibytes(), "pendingMB": pending.mebibytes(),
            "availableMB": (total.mebibytes() - used.mebibytes()).max(0), "reservedMB": 0,
            "totalVirtualCores": total.vcores(), "allocatedVirtualCores": used.vcores(), "pendingVirtualCores": pending.vcores(),
            "availableVirtualCores": (total.vcores() - used.vcores()).max(0), "reservedVirtualCores": 0,
            "containersAllocated": used.containers as i64, "containersPending": pending.containers as i64, "containersReserved": 0,
        });
        metrics = merged(metrics, room);
    }
    let scope = who.scope(shared.live.with(|known| known.fleet.rights_to(&[Kind::Node])).await).await?;
    if let Some(nodes) = shared.live.with(|known| nodes::within(&known.fleet, &scope)).await {
        let in_state = |state: &str| nodes.iter().filter(|node| nodes::state_of(node) == state).count();
        let counts = json!({
            "totalNodes": nodes.len(), "activeNodes": in_state("RUNNING"), "lostNodes": in_state("LOST"),
            "unhealthyNodes": in_state("UNHEALTHY"), "decommissioningNodes": in_state("DECOMMISSIONING"),
            "decommissionedNodes": 0, "rebootedNodes": 0, "shutdownNodes": 0,
        });
        metrics = merged(metrics, counts);
    }
    Ok(form.object("clusterMetrics", metrics))
}

pub async fn statistics(State(shared): Server, who: Who, form: Form, asked: Parameters) -> Answer {
    let (states, types) = (asked.among("states", &STATES)?, asked.many("applicationTypes")?);
    if types.len() > 1 {
        return Err(Refusal::bad("applicationTypes may have one value"));
    }
    let tallies = shared.database.tallies(&who.accounts(&shared.database).await?.ids(|_| true)).await?;
    let type_ = types.first().map_or("*", String::as_str);
    let item = |state: &&str| -> Value {
        json!({"state": state, "type": type_, "count": count(&tallies, state, type_)})
    };
    let chosen = STATES.iter().filter(|state| states.is_empty() || states.contains(state));
    Ok(form.list("appStatInfo", "statItem", chosen.map(item)))
}

fn count(tallies: &[Tally], state: &str, type_: &str) -> i64 {
    let is_counted = |tally: &&Tally| {
        in_yarn(tally.state).0 == state && (type_ == "*" || tally.type_.eq_ignore_ascii_case(type_))
    };
    tallies.iter().filter(is_counted).map(|tally| tally.count).sum()
}
