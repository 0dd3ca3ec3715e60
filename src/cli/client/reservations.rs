//! `bobbin reservations`.

use anyhow::{Context, Result, ensure};

use super::Session;
use super::output::Output;
use crate::api::{Duration, Time};
use crate::cli::reservations::standing;
use crate::cli::table::Table;
use crate::model::{Key, Kind, millis};
use crate::operator::Selection;
use crate::report::{Fleet, Located, ReservationRow, Wanted, is_under};
use crate::scheduler::Millis;

#[derive(clap::Args)]
pub struct Args {
    /// In every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only in and below this queue, by its path or a part of it
    #[arg(short, long)]
    queue: Option<String>,
    /// Only those with a slot after this time: one such as 2027-01-05T01:00:00Z, or a duration from now
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Moment>,
    /// Only those with a slot before this time, and after --from or now
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Moment>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy)]
enum Moment {
    At(Millis),
    In(Duration),
}

fn moment(text: &str) -> Result<Moment> {
    let at = || text.parse().ok().map(|at| Moment::At(millis(&Time(at))));
    text.parse()
        .ok()
        .map(Moment::In)
        .or_else(at)
        .context("must be a time such as 2027-01-05T01:00:00Z, or a duration such as 12h")
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let namespace = if args.all_namespaces { "" } else { &session.namespace };
    let needed = vec![Selection::from(Kind::Reservation).within(namespace)];
    let fleet = session.fleet(Wanted { needed, ..Wanted::default() }).await?;
    let now = session.clock.now();
    let [from, to] = [args.from, args.to].map(|moment| match moment? {
        Moment::At(time) => Some(time),
        Moment::In(duration) => Some(now.saturating_add(duration.millis)),
    });
    let span = from.or(to).map(|_| from.unwrap_or(now)..to.unwrap_or(Millis::MAX));
    ensure!(span.as_ref().is_none_or(|span| !span.is_empty()), "--to must be after --from, or after now");
    let view = |fleet: &Fleet| {
        let is_wanted = |Located { cluster, row }: &Located<ReservationRow>| {
            let snapshot = fleet.snapshot_of(cluster.as_deref());
            args.queue.as_ref().is_none_or(|queue| is_under(&row.queue, queue))
                && span
                    .clone()
                    .is_none_or(|span| snapshot.has_slot_in(&Key::new(&row.namespace, &row.name), span))
        };
        Ok(fleet.reservations().into_iter().filter(is_wanted).collect())
    };
    let heading =
        args.output.heading("QUEUE NAME USER PHASE START END PEAK EVERY REASON", "PARTITION MESSAGE");
    let cells = |row: &ReservationRow| {
        let name = if args.all_namespaces {
            format!("{}/{}", row.namespace, row.name)
        } else {
            row.name.to_string()
        };
        let every = row.repeat_every.map(String::from).unwrap_or_default();
        let rest =
            [every, row.reason.clone(), row.partition.clone().unwrap_or_default(), row.message.clone()];
        [row.queue.clone(), name, row.user.clone()].into_iter().chain(standing(row)).chain(rest).collect()
    };
    args.output.show(fleet, view, |rows: &Vec<_>| Table::of(&heading, rows, cells).text()).await
}
