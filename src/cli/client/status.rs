//! `bobbin status` and `bobbin why`.

use std::time::Duration;

use anyhow::{Context, Result};

use super::output::Output;
use super::{Session, missing};
use crate::api::ContainerCounts;
use crate::cli::table::{Table, labelled, printable};
use crate::model::Kind;
use crate::report::{ApplicationDetail, DEVICE_KINDS, Why, amounts};

/// A reason follows a change by about a second.
const REASON_PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    application: String,
    #[command(flatten)]
    output: Output,
}

pub async fn status(session: &Session, args: Args) -> Result<()> {
    let key = session.key(&args.application)?;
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
    let text = |why: &Why| {
        let parts = [
            ("Starts", &why.start),
            ("Sooner", &why.sooner),
            ("Needs", &why.need),
            ("Queue", &why.queue),
            ("Held by", &why.holders),
            ("Nodes", &why.nodes),
            ("To unblock", &why.remedy),
            ("Also", &why.others),
        ];
        format!("{}\n{}", printable(&why.verdict), labelled(parts.map(|(label, text)| (label, text.clone()))))
    };
    args.output
        .show(
            reader.into(),
            |fleet| fleet.own().why(&key, session.clock.now()).with_context(|| missing(&key)),
            text,
        )
        .await
}

pub fn counts(ContainerCounts { pending, running, succeeded, failed }: ContainerCounts) -> String {
    format!("{pending} pending, {running} running, {succeeded} succeeded, {failed} failed")
}

fn describe(detail: &ApplicationDetail) -> String {
    let row = &detail.row;
    let used =
        detail.resource_seconds.iter().filter(|(_, amount)| **amount > 0.0).map(|(name, amount)| match name
            .as_str()
        {
            "memory" | "ephemeral-storage" => format!("{:.0} {name} MiB-seconds", amount / 2_f64.powi(20)),
            _ => format!("{amount:.1} {name}-seconds"),
        });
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
        ("Used by its pods", Some(used.collect::<Vec<String>>().join(", "))),
        ("Blacklist", Some(detail.blacklisted_nodes.join(", "))),
        ("Edits refused", Some(refused.collect::<Vec<String>>().join(" "))),
    ]);
    let mut tables = [
        "ATTEMPT NODE EXIT DIAGNOSTICS",
        "ASK PRIORITY PLACE SIZE COUNT PENDING RELAX PARTITION REASON",
        "CONTAINER STATE NODE SIZE POD",
    ]
    .map(Table::new);
    for attempt in &detail.attempts {
        let exit = attempt.exit_status.map(|status| status.to_string());
        tables[0].row([
            attempt.number.to_string(),
            attempt.node.clone().unwrap_or_default(),
            exit.unwrap_or_default(),
            attempt.diagnostics.clone(),
        ]);
    }
    for ask in &detail.asks {
        tables[1].row([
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
        tables[2].row([
            pod.container.clone(),
            pod.state.into(),
            pod.node.as_deref().unwrap_or_default().into(),
            amounts(&pod.size),
            pod.pod.to_string(),
        ]);
    }
    tables
        .iter()
        .filter(|table| !table.is_empty())
        .fold(head, |text, table| format!("{text}\n{}", table.text()))
}
