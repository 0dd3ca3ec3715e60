//! `bobbin nodes` and `bobbin cluster`.

use anyhow::Result;

use super::Session;
use super::output::Output;
use crate::api::ResourceList;
use crate::cli::table::{Table, labelled};
use crate::engine::Kind;
use crate::operator::Selection;
use crate::report::{ClusterSummary, NodeGroup, NodeRow, amounts};

#[derive(clap::Args)]
pub struct Args {
    /// Sum the nodes by the value of this label
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,
    /// Only those with these labels, such as disk=ssd
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    selector: String,
    #[command(flatten)]
    output: Output,
}

pub async fn nodes(session: &Session, Args { by, selector, output }: Args) -> Result<()> {
    let mut reader = session.reader();
    reader.read(Selection { labels: selector, ..Kind::Node.into() }).await?;
    reader.read_what_is_allowed(&[Kind::Config, Kind::Pod], &session.namespace).await;
    if let Some(label) = by {
        return output
            .show(reader, |snapshot| Ok(snapshot.nodes_by(&label)), |rows| groups("VALUE", rows))
            .await;
    }
    let text = |rows: &Vec<NodeRow>| {
        let mut table =
            Table::new(&output.heading("NAME STATE PARTITION RACK USED ALLOCATABLE", "TAINTS LABELS"));
        for row in rows {
            let labels: Vec<String> =
                row.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
            table.row([
                row.name.to_string(),
                row.state.into(),
                row.partition.to_string(),
                row.rack.as_deref().unwrap_or_default().into(),
                if_known(&row.used),
                amounts(&row.allocatable),
                row.taints.join(","),
                labels.join(","),
            ]);
        }
        table.text()
    };
    output.show(reader, |snapshot| Ok(snapshot.nodes()), text).await
}

pub async fn cluster(session: &Session, output: Output) -> Result<()> {
    let mut reader = session.reader();
    for kind in [Kind::Config, Kind::Queue, Kind::Node, Kind::Application] {
        reader.read(kind).await?;
    }
    reader.read_what_is_allowed(&[Kind::Pod], &session.namespace).await;
    let text = |summary: &ClusterSummary| {
        let phases: Vec<String> =
            summary.applications.iter().map(|(phase, count)| format!("{count} {phase}")).collect();
        let profiles: Vec<String> = summary
            .profiles
            .iter()
            .map(|profile| format!("{} ({})", profile.name, amounts(&profile.resources)))
            .collect();
        let facts = labelled([
            ("Queues", Some(summary.queues.to_string())),
            ("Applications", Some(phases.join(", "))),
            ("Resource types", Some(summary.resource_types.join(", "))),
            ("Least charged", Some(amounts(&summary.allocation.minimum))),
            ("Largest container", summary.allocation.maximum.as_ref().map(amounts)),
            ("Profiles", Some(profiles.join("; "))),
        ]);
        format!("{}\n{facts}", groups("PARTITION", &summary.partitions))
    };
    output.show(reader, |snapshot| Ok(snapshot.summary()), text).await
}

fn groups(title: &str, rows: &[NodeGroup]) -> String {
    let mut table = Table::new(&format!("{title} NODES READY USED ALLOCATABLE"));
    for row in rows {
        table.row([
            row.value.to_string(),
            row.nodes.to_string(),
            row.ready.to_string(),
            if_known(&row.used),
            amounts(&row.allocatable),
        ]);
    }
    table.text()
}

fn if_known(used: &Option<ResourceList>) -> String {
    used.as_ref().map_or("unknown".into(), amounts)
}
