//! `bobbin apps`.

use anyhow::Result;

use super::Session;
use super::output::Output;
use super::status::counts;
use crate::api::ContainerCounts;
use crate::api::StartBasis;
use crate::cli::table::Table;
use crate::model::{Kind, millis};
use crate::operator::Selection;
use crate::report::{ApplicationRow, Located, Wanted, is_under, span};
use crate::scheduler::Millis;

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
    let namespace = if args.all_namespaces { "" } else { &session.namespace };
    let selection =
        Selection { labels: args.selector.clone(), ..Selection::from(Kind::Application).within(namespace) };
    let fleet = session.fleet(Wanted { needed: vec![selection], ..Wanted::default() }).await?;
    let is_wanted = |Located { row, .. }: &Located<ApplicationRow>| {
        (args.phase.is_empty()
            || args.phase.iter().any(|phase| phase.eq_ignore_ascii_case(&format!("{:?}", row.phase))))
            && args.queue.as_ref().is_none_or(|queue| is_under(&row.queue, queue))
            && args.user.as_ref().is_none_or(|user| row.user == *user)
    };
    let heading = args.output.heading(
        "NAME QUEUE USER PHASE PENDING RUNNING SUCCEEDED FAILED REASON AGE POSITION START",
        "PRIORITY PROGRESS MESSAGE",
    );
    let heading = if args.all_namespaces { format!("NAMESPACE {heading}") } else { heading };
    let cells = |row: &ApplicationRow| {
        let ContainerCounts { pending, running, succeeded, failed } = row.containers;
        let mut cells = Vec::from_iter(args.all_namespaces.then(|| row.namespace.to_string()));
        cells.extend([row.name.to_string(), row.queue.clone(), row.user.clone(), format!("{:?}", row.phase)]);
        cells.extend([pending, running, succeeded, failed].map(|count| count.to_string()));
        let now = session.clock.now();
        cells.extend([row.reason.clone(), span(now.saturating_sub(millis(&row.created_at)))]);
        cells
            .extend([row.position.map(|position| position.to_string()).unwrap_or_default(), start(row, now)]);
        cells.push(row.priority.to_string());
        cells.extend([
            row.progress.map(|percent| format!("{percent}%")).unwrap_or_default(),
            row.message.clone(),
        ]);
        cells
    };
    let is_hub = fleet.is_hub();
    let text = |rows: &Vec<Located<ApplicationRow>>| {
        Table::of(&heading, rows, cells).text() + &if is_hub { totals(rows) } else { String::new() }
    };
    args.output
        .show(fleet, |fleet| Ok(fleet.applications().into_iter().filter(is_wanted).collect()), text)
        .await
}

/// Such as `<2h` for a bound, `~2h` for a guess, and `2h ago` for a start that is past.
fn start(row: &ApplicationRow, now: Millis) -> String {
    match (row.expected_start.as_ref().zip(row.expected_start_basis), &row.started_at) {
        (Some((at, basis)), _) => {
            let sign = if basis == StartBasis::Bound { '<' } else { '~' };
            format!("{sign}{}", span(millis(at).saturating_sub(now)))
        }
        (None, Some(at)) => format!("{} ago", span(now.saturating_sub(millis(at)))),
        (None, None) => String::new(),
    }
}

fn totals(rows: &[Located<ApplicationRow>]) -> String {
    let sum = |count: fn(&ContainerCounts) -> u32| {
        rows.iter().fold(0_u32, |sum, each| sum.saturating_add(count(&each.row.containers)))
    };
    let containers = ContainerCounts {
        pending: sum(|own| own.pending),
        running: sum(|own| own.running),
        succeeded: sum(|own| own.succeeded),
        failed: sum(|own| own.failed),
    };
    format!("\n{} in all. Their containers: {}.\n", rows.len(), counts(containers))
}
