//! `bobbin status` and `bobbin why`.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::output::Output;
use super::{Session, history, missing, server};
use crate::api::{Attempt, ContainerCounts, Seconds};
use crate::cli::colour::{STRONG, paint};
use crate::cli::table::{Table, labelled, printable};
use crate::history::Detail;
use crate::model::{Key, Kind, MEBIBYTE, Reply, Verb};
use crate::report::{ApplicationDetail, DEVICE_KINDS, Why, amounts, used, waits};
use crate::scheduler::Resource;

/// A reason follows a change by about a second.
const REASON_PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    application: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: server::Args,
}

pub async fn status(session: &Session, args: Args) -> Result<()> {
    let key = session.key(&args.application)?;
    if let Some(detail) = recorded(session, &args, &key).await? {
        return args.output.show_once(&in_cores_and_bytes(&detail), |_| history::describe(&detail));
    }
    let session = &session.at_home_or_hub(&key, args.output.strict).await?;
    let mut reader = session.read_with_pods(&key).await?;
    reader.read_what_is_allowed(&[Kind::Config, Kind::Queue], &key.namespace).await;
    args.output
        .show(
            reader.into(),
            |fleet| {
                let cluster = session.member.as_deref().or(fleet.own().home(&key)).map(String::from);
                Ok(ApplicationDetail { cluster, ..session.detail(fleet.own(), &key)? })
            },
            describe,
        )
        .await
}

pub async fn why(session: &Session, args: Args) -> Result<()> {
    let key = session.key(&args.application)?;
    if let Some(Detail { record, .. }) = recorded(session, &args, &key).await? {
        let text = |why: &Why| Table::after(explain(why), [history::table_of_waits(&record)]);
        return args.output.show_once(&history::why(&record), text);
    }
    let session = &session.at_home_or_hub(&key, args.output.strict).await?;
    let mut own = session.read_application(&key).await?;
    let reasoned = async {
        let mut feed = own.follow();
        while own.snapshot.awaits_reason(&key) {
            own.snapshot.apply_all(feed.next().await);
        }
    };
    let _ = tokio::time::timeout(REASON_PATIENCE, reasoned).await;
    let (mut reader, kinds) = (
        session.reader(),
        [Kind::Config, Kind::Queue, Kind::Application, Kind::Ask, Kind::Node, Kind::Pod, Kind::Namespace],
    );
    reader.read_what_is_allowed(&[&kinds[..], &DEVICE_KINDS].concat(), &key.namespace).await;
    args.output
        .show(
            reader.into(),
            |fleet| fleet.own().why(&key, session.clock.now()).with_context(|| missing(&key)),
            explain,
        )
        .await
}

/// A record counts memory in MiB, but `status` has always given bytes.
fn in_cores_and_bytes(detail: &Detail) -> Value {
    let converted = |seconds: &Seconds| {
        let unit = |name: &str| if Resource::named(name).is_bytes() { MEBIBYTE as f64 } else { 1.0 };
        seconds.iter().map(|(name, count)| (name.clone(), *count as f64 * unit(name))).collect::<Value>()
    };
    let mut shown = json!(detail);
    shown["resourceSeconds"] = converted(&detail.resource_seconds);
    shown["preemptedResourceSeconds"] = converted(&detail.preempted_resource_seconds);
    shown
}

/// The record of an application that no longer exists.
async fn recorded(session: &Session, args: &Args, key: &Key) -> Result<Option<Detail>> {
    if !session.connection.send(&key.of(Kind::Application), &Verb::Get).await.is_refusal(Reply::NOT_FOUND) {
        return Ok(None);
    }
    session
        .recorded(&args.server, key)
        .await
        .with_context(|| format!("{}, and its history cannot be read", missing(key)))
}

fn explain(why: &Why) -> String {
    let parts = [
        ("Starts", &why.start),
        ("Sooner", &why.sooner),
        ("Needs", &why.need),
        ("Queue", &why.queue),
        ("Held by", &why.holders),
        ("Nodes", &why.nodes),
        ("To unblock", &why.remedy),
        ("Also", &why.others),
        ("Waited", &why.waited),
    ];
    format!(
        "{}\n{}",
        paint(STRONG, &printable(&why.verdict)),
        labelled(parts.map(|(label, text)| (label, text.clone())))
    )
}

pub fn counts(ContainerCounts { pending, running, succeeded, failed }: ContainerCounts) -> String {
    format!("{pending} pending, {running} running, {succeeded} succeeded, {failed} failed")
}

fn describe(detail: &ApplicationDetail) -> String {
    let row = &detail.row;
    let refused = detail.update_errors.iter().map(|error| format!("{}: {}", error.field, error.message));
    let expected = row.expected_start.as_ref().zip(row.expected_start_basis);
    let head = labelled([
        ("Name", Some(format!("{}/{}", row.namespace, row.name))),
        ("Cluster", detail.cluster.clone()),
        ("Queue", Some(row.queue.clone())),
        ("User", Some(row.user.clone())),
        ("Phase", Some(format!("{:?}", row.phase))),
        ("Reason", (!row.reason.is_empty()).then(|| format!("{}. {}", row.reason, row.message))),
        ("Priority", Some(row.priority.to_string())),
        ("Created", Some(row.created_at.0.to_string())),
        ("Position", row.position.map(|position| position.to_string())),
        ("Expected start", expected.map(|(time, basis)| format!("{} ({basis:?})", time.0))),
        ("Started", row.started_at.as_ref().map(|time| time.0.to_string())),
        ("Time limit", detail.time_limit.map(|limit| limit.to_string())),
        ("Deadline", detail.deadline.as_ref().map(|time| time.0.to_string())),
        ("Finished", row.finished_at.as_ref().map(|time| time.0.to_string())),
        ("Progress", row.progress.map(|percent| format!("{percent}%"))),
        ("Tracking URL", detail.tracking_url.clone()),
        ("Containers", Some(counts(row.containers))),
        ("Outstanding", Some(amounts(&detail.outstanding))),
        ("Waited", Some(waits(&detail.waited))),
        ("Used by its pods", Some(used(&detail.meter.seconds(|line| line.total)))),
        ("Lost to preemption", Some(used(&detail.meter.seconds(|line| line.preempted)))),
        ("Blacklist", Some(detail.blacklisted_nodes.join(", "))),
        ("Edits refused", Some(refused.collect::<Vec<String>>().join(" "))),
    ]);
    let mut asks = Table::new("ASK PRIORITY PLACE SIZE COUNT PENDING RELAX PARTITION REASON");
    let mut pods = Table::new("CONTAINER STATE NODE SIZE POD");
    for ask in &detail.asks {
        asks.row([
            ask.name.to_string(),
            ask.priority.to_string(),
            ask.places.join(","),
            amounts(&ask.size),
            ask.count.to_string(),
            ask.pending.to_string(),
            format!("{:?}", ask.relax),
            ask.partition.to_string(),
            ask.reason.clone(),
        ]);
    }
    for pod in &detail.pods {
        pods.row([
            pod.container.clone(),
            pod.state.into(),
            pod.node.as_deref().unwrap_or_default().into(),
            amounts(&pod.size),
            pod.pod.to_string(),
        ]);
    }
    let mut failures = Table::new("ENDED-BADLY NODE EXIT DIAGNOSTICS");
    for each in &detail.failures {
        failures.row([
            each.container.clone(),
            each.node.to_string(),
            each.exit_status.to_string(),
            each.diagnostics.clone(),
        ]);
    }
    Table::after(head, [attempts(&detail.attempts), failures, asks, pods])
}

pub fn attempts(attempts: &[Attempt]) -> Table {
    let mut table = Table::new("ATTEMPT NODE EXIT DIAGNOSTICS");
    for attempt in attempts {
        let exit = attempt.exit_status.map(|status| status.to_string());
        table.row([
            attempt.number.to_string(),
            attempt.node.clone().unwrap_or_default(),
            exit.unwrap_or_default(),
            attempt.diagnostics.clone(),
        ]);
    }
    table
}
