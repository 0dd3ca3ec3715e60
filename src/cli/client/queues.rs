//! `bobbin queues`.

use anyhow::Result;
use http::Method;
use serde_json::json;

use super::output::Output;
use super::{Session, answer};
use crate::api::Quantity;
use crate::cli::table::{Table, marks};
use crate::model::{Kind, MovingAverage};
use crate::report::{Bar, Identity, Located, QueueRow, Snapshot, Wanted, amount};

const BAR_WIDTH: usize = 20;
const RECENT_COLUMN: usize = 5;
const ALL_PARTITIONS: &str = "RUNNING and WAITING count a queue's applications in all its partitions.\n";
const LEGEND: &str = "\nOf the partition:  # used   + borrowed   o used, and not part of its guarantee   = guaranteed and idle   . may borrow\n";

#[derive(clap::Args)]
pub struct Args {
    /// Only the queues that would take an application of yours in this namespace
    #[arg(long)]
    mine: bool,
    /// Only this partition
    #[arg(short, long)]
    partition: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let fleet = session.fleet(Wanted { needed: vec![Kind::Queue.into()], ..Wanted::default() }).await?;
    let who = if args.mine { Some(session.identity().await?) } else { None };
    let view = |snapshot: &Snapshot| {
        let mut rows = snapshot.queues();
        rows.retain(|row| {
            args.partition.as_ref().is_none_or(|partition| row.partition == *partition)
                && who.as_ref().is_none_or(|who| {
                    (row.is_leaf || snapshot.makes_children(&row.path)) && snapshot.is_open_to(&row.path, who)
                })
        });
        rows
    };
    let cells = |row: &QueueRow, has_recent: bool| {
        let name = match row.path.rsplit_once('.') {
            _ if args.mine => format!("{}{}", row.path, if row.is_leaf { "" } else { ".*" }),
            Some((above, last)) => format!("{}{last}", "  ".repeat(above.split('.').count())),
            None => row.path.to_string(),
        };
        let each = |line: &dyn Fn(&Bar) -> String| Vec::from_iter(row.bars.iter().map(line)).join("\n");
        let amounts = |size: &dyn Fn(&Bar) -> f64| each(&|bar| amount(&bar.resource, size(bar)));
        let mut cells = vec![
            name,
            row.partition.clone(),
            each(&|bar| bar.resource.clone()),
            each(&draw),
            amounts(&|bar| bar.used),
            amounts(&|bar| bar.guaranteed),
            amounts(&|bar| bar.maximum),
            row.applications.map(|counts| counts.running.to_string()).unwrap_or_default(),
            row.applications.map(|counts| counts.pending.to_string()).unwrap_or_default(),
            row.state.map(|state| format!("{state:?}")).unwrap_or_default(),
            amounts(&|bar| bar.pending),
            row.warnings.join(" "),
        ];
        if has_recent {
            let recent = row
                .recent_usage
                .as_ref()
                .map(|usage| MovingAverage::from(usage).at(session.clock.now()).rounded());
            let recent =
                recent.map(|list| amounts(&|bar| list.get(&bar.resource).map_or(0.0, Quantity::approximate)));
            cells.insert(RECENT_COLUMN, recent.unwrap_or_default());
        }
        cells
    };
    let table = |rows: &[Located<QueueRow>]| {
        let has_recent = rows.iter().any(|row| row.row.recent_usage.is_some());
        let recent = if has_recent { "RECENT " } else { "" };
        let heading =
            format!("QUEUE PARTITION RESOURCE SHARE USED {recent}GUARANTEED MAXIMUM RUNNING WAITING STATE");
        Table::of(&args.output.heading(&heading, "PENDING WARNINGS"), rows, |row| cells(row, has_recent))
            .text()
            + &marks(LEGEND)
            + if rows.iter().any(|each| each.row.applications.is_none()) { ALL_PARTITIONS } else { "" }
    };
    args.output.show(fleet, |fleet| Ok(fleet.queues(view)), |rows| table(rows)).await
}

/// Rounded up, so that a small queue's use, guarantee and borrowing each show.
fn draw(bar: &Bar) -> String {
    let (shares, cells) = (bar.shares(), |share: f64| (share * BAR_WIDTH as f64 - 1e-6).ceil() as usize);
    let guaranteed = cells(shares.guaranteed);
    let used = cells(shares.used).max(if bar.used > bar.guaranteed { guaranteed + 1 } else { 0 });
    let mark = |cell: usize| match (cell < used, cell < guaranteed) {
        (true, true) => '#',
        (true, false) if bar.is_outside_guarantee => 'o',
        (true, false) => '+',
        (false, true) => '=',
        (false, false) if cell < cells(shares.maximum) => '.',
        (false, false) => ' ',
    };
    format!("[{}]", (0..BAR_WIDTH).map(mark).collect::<String>())
}

impl Session {
    pub(super) async fn identity(&self) -> Result<Identity> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let reply = self.connection.call(
            Method::POST,
            "/apis/authentication.k8s.io/v1/selfsubjectreviews",
            Some(&review),
        );
        let known = answer(reply.await)?["status"]["userInfo"].take();
        Ok(Identity {
            namespace: self.namespace.clone(),
            user: known["username"].as_str().unwrap_or_default().into(),
            groups: serde_json::from_value(known["groups"].clone()).unwrap_or_default(),
        })
    }
}
