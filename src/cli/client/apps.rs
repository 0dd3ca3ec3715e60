//! `bobbin apps`.

use anyhow::Result;

use super::Session;
use super::output::Output;
use crate::api::ContainerCounts;
use crate::cli::table::Table;
use crate::engine::{Kind, millis};
use crate::operator::Selection;
use crate::report::{ApplicationRow, is_under, span};

#[derive(clap::Args)]
pub struct Args {
    /// In every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only these phases
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = ["Pending", "Accepted", "Running", "Succeeded", "Failed", "Killed"])]
    phase: Vec<String>,
    /// Only in and below this queue, by its path or a part of it
    #[arg(short, long)]
    queue: Option<String>,
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// Only those with these labels, such as team=ml
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    selector: String,
    #[command(flatten)]
    output: Output,
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let (mut reader, namespace) =
        (session.reader(), if args.all_namespaces { "" } else { &session.namespace });
    reader
        .read(Selection {
            labels: args.selector.clone(),
            ..Selection::from(Kind::Application).within(namespace)
        })
        .await?;
    let is_wanted = |row: &ApplicationRow| {
        (args.phase.is_empty()
            || args.phase.iter().any(|phase| phase.eq_ignore_ascii_case(&format!("{:?}", row.phase))))
            && args.queue.as_ref().is_none_or(|queue| is_under(&row.queue, queue))
            && args.user.as_ref().is_none_or(|user| row.user == *user)
    };
    let heading = args.output.heading(
        "NAME QUEUE USER PHASE PENDING RUNNING SUCCEEDED FAILED REASON AGE",
        "PRIORITY PROGRESS MESSAGE",
    );
    let text = |rows: &Vec<ApplicationRow>| {
        let mut table =
            Table::new(&if args.all_namespaces { format!("NAMESPACE {heading}") } else { heading.clone() });
        for row in rows {
            let ContainerCounts { pending, running, succeeded, failed } = row.containers;
            let mut cells: Vec<String> =
                args.all_namespaces.then(|| row.namespace.to_string()).into_iter().collect();
            cells.extend([
                row.name.to_string(),
                row.queue.clone(),
                row.user.clone(),
                format!("{:?}", row.phase),
            ]);
            cells.extend([pending, running, succeeded, failed].map(|count| count.to_string()));
            cells.extend([
                row.reason.clone(),
                span(session.clock.now().saturating_sub(millis(&row.created_at))),
                row.priority.to_string(),
            ]);
            cells.extend([
                row.progress.map(|percent| format!("{percent}%")).unwrap_or_default(),
                row.message.clone(),
            ]);
            table.row(cells);
        }
        table.text()
    };
    args.output.show(reader, |snapshot| Ok(snapshot.applications().filter(is_wanted).collect()), text).await
}
