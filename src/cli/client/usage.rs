//! `bobbin usage`.

use anyhow::Result;

use super::history::Filters;
use super::hub::warn_of;
use super::{Session, server};
use crate::cli::table::Table;
use crate::history::{Dimension, Gap, UsageReport, unit_of};
use crate::scheduler::Resource;

#[derive(clap::Args)]
pub struct Args {
    /// What to sum by
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "queue")]
    by: Vec<Dimension>,
    #[command(flatten)]
    filters: Filters,
    /// The form to print in [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    server: server::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Csv,
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let mut query = args.filters.query(session);
    query.push(("by", args.by.iter().map(Dimension::to_string).collect::<Vec<String>>().join(",")));
    let query: Vec<(&str, &str)> = query.iter().map(|(name, value)| (*name, value.as_str())).collect();
    let report: UsageReport = session.server(&args.server).await?.get("usage", &query).await?;
    let gap = |Gap { cluster, from, to }: &Gap| {
        let place = if cluster.is_empty() { String::new() } else { format!(" of {cluster}") };
        format!(
            "nothing was being recorded{place} from {} until {}, so what came and went then is missing",
            from.0, to.0
        )
    };
    warn_of(&report.gaps.iter().map(gap).collect::<Vec<String>>(), false)?;
    Ok(crate::cli::print(&match args.output {
        Some(Format::Json) => serde_json::to_string_pretty(&report)? + "\n",
        Some(Format::Csv) => report.csv()?,
        None => table(&report),
    })?)
}

fn table(report: &UsageReport) -> String {
    if report.rows.is_empty() {
        return format!(
            "No usage that you may see is recorded from {} until {}.\n",
            report.from.0, report.to.0
        );
    }
    let (resources, has_doubts) = (report.resources(), report.rows.iter().any(|row| row.incomplete));
    let amounts = resources.iter().map(|resource| format!("{resource}-{}", unit_of(resource)));
    let lost = || {
        ["cpu"].into_iter().chain(resources.iter().copied().filter(|name| Resource::named(name).is_device()))
    };
    let heading = report
        .by
        .iter()
        .map(Dimension::to_string)
        .chain(amounts)
        .chain(lost().map(|name| format!("preempted-{name}-hours")));
    let heading: Vec<String> = heading.chain(has_doubts.then(|| "record".into())).collect();
    let mut table = Table::new(&heading.join(" ").to_uppercase());
    for row in &report.rows {
        let names = report.by.iter().map(|dimension| row.name(*dimension).to_owned());
        let hours = resources
            .iter()
            .map(|resource| row.hours.get(*resource))
            .chain(lost().map(|name| row.preempted_hours.get(name)));
        let hours = hours.map(|hours| format!("{:.3}", hours.unwrap_or(&0.0)));
        table.row(names.chain(hours).chain([if row.incomplete { "Incomplete" } else { "" }.into()]));
    }
    format!("{}\nFrom {} until {}.\n", table.text(), report.from.0, report.to.0)
}
