//! `bobbin nodes` and `bobbin cluster`.

use anyhow::Result;

use super::Session;
use super::output::Output;
use crate::api::ResourceList;
use crate::cli::table::{Table, labelled};
use crate::model::Kind;
use crate::operator::Selection;
use crate::report::{ClusterSummary, DEVICE_KINDS, Located, NodeGroup, NodeRow, Snapshot, Wanted, amounts};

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
    let needed = vec![Selection { labels: selector, ..Kind::Node.into() }];
    let fleet = session
        .fleet(Wanted {
            needed,
            optional: [&[Kind::Config, Kind::Pod][..], &DEVICE_KINDS].concat(),
            ..Wanted::default()
        })
        .await?;
    if let Some(label) = by {
        let text = |rows: &Vec<Located<NodeGroup>>| groups("VALUE", rows);
        return output.show(fleet, |fleet| Ok(fleet.node_groups(|own| own.nodes_by(&label))), text).await;
    }
    let cells = |row: &NodeRow| {
        let labels: Vec<String> = row.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let quarantines = row
            .quarantines
            .iter()
            .map(|each| format!("{}={}", each.namespace.as_deref().unwrap_or("*"), each.until.0));
        vec![
            row.name.to_string(),
            row.state.into(),
            row.partition.to_string(),
            row.rack.as_deref().unwrap_or_default().into(),
            if_known(&row.used),
            amounts(&row.allocatable),
            quarantines.collect::<Vec<String>>().join(","),
            row.taints.join(","),
            labels.join(","),
        ]
    };
    let heading = output.heading("NAME STATE PARTITION RACK USED ALLOCATABLE", "QUARANTINE TAINTS LABELS");
    output
        .show(fleet, |fleet| Ok(fleet.rows(Snapshot::nodes)), |rows| Table::of(&heading, rows, cells).text())
        .await
}

pub async fn cluster(session: &Session, output: Output) -> Result<()> {
    let needed = [Kind::Config, Kind::Queue, Kind::Node, Kind::Application].map(Selection::from).into();
    let fleet = session
        .fleet(Wanted { needed, optional: [&[Kind::Pod][..], &DEVICE_KINDS].concat(), ..Wanted::default() })
        .await?;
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
            ("Least charged", summary.allocation.as_ref().map(|range| amounts(&range.minimum))),
            (
                "Largest container",
                summary.allocation.as_ref().and_then(|range| range.maximum.as_ref()).map(amounts),
            ),
            ("Profiles", Some(profiles.join("; "))),
        ]);
        format!("{}\n{facts}", groups("PARTITION", &summary.partitions))
    };
    output.show(fleet, |fleet| Ok(fleet.summary()), text).await
}

fn groups(title: &str, rows: &[Located<NodeGroup>]) -> String {
    let cells = |row: &NodeGroup| {
        vec![
            row.value.to_string(),
            row.nodes.to_string(),
            row.ready.to_string(),
            if_known(&row.used),
            amounts(&row.allocatable),
        ]
    };
    Table::of(&format!("{title} NODES READY USED ALLOCATABLE"), rows, cells).text()
}

fn if_known(used: &Option<ResourceList>) -> String {
    used.as_ref().map_or("unknown".into(), amounts)
}
