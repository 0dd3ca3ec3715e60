//! `bobbin kill` and `bobbin move`, for one application or for all in a queue or with some labels.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};
use futures::StreamExt;

use super::edits::{self, Edit, PATIENCE};
use super::{Session, answer};
use crate::cli::print;
use crate::cli::table::printable;
use crate::model::{Key, Kind, QueueChoice, QueueDirectory};
use crate::operator::Selection;
use crate::report::{ApplicationDetail, Snapshot};
use crate::scheduler::lineage;

const EDITS_AT_ONCE: usize = 16;

#[derive(clap::Args)]
pub struct KillArgs {
    #[arg(required_unless_present_any = ["queue", "selector"], conflicts_with_all = ["queue", "selector", "all_namespaces"])]
    application: Option<String>,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
#[command(
    override_usage = "bobbin move [OPTIONS] <APPLICATION> <QUEUE>\n       bobbin move [OPTIONS] <--from <QUEUE>|--selector <SELECTOR>> <QUEUE>"
)]
pub struct MoveArgs {
    /// The application or, with --from or --selector, the queue to move to
    #[arg(value_name = "APPLICATION")]
    first: String,
    /// The queue to move to
    #[arg(value_name = "QUEUE", required_unless_present_any = ["queue", "selector"], conflicts_with_all = ["queue", "selector", "all_namespaces"])]
    second: Option<String>,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
struct Choice {
    /// In place of one application, all that are in or below this queue
    #[arg(short, long, visible_alias = "from", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    queue: Option<String>,
    /// In place of one application, all that have these labels, such as team=ml
    #[arg(short = 'l', long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    selector: Option<String>,
    /// In every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only list the applications
    #[arg(long)]
    dry_run: bool,
}

pub async fn kill(session: &Session, KillArgs { application, choice }: KillArgs) -> Result<()> {
    run(session, application, choice, Edit::Kill).await
}

pub async fn move_to(session: &Session, MoveArgs { first, second, choice }: MoveArgs) -> Result<()> {
    match second {
        Some(to) => run(session, Some(first), choice, Edit::Move(to)).await,
        None => run(session, None, choice, Edit::Move(first)).await,
    }
}

async fn run(session: &Session, application: Option<String>, choice: Choice, edit: Edit) -> Result<()> {
    if let Some(name) = application.as_ref().filter(|_| !choice.dry_run) {
        return edits::run(session, name, edit).await;
    }
    ensure!(choice.selector.as_ref().is_none_or(|labels| !labels.trim().is_empty()), "the selector is empty");
    let namespace = if choice.all_namespaces { "" } else { &session.namespace };
    let mut selection = Selection {
        labels: choice.selector.clone().unwrap_or_default(),
        ..Selection::from(Kind::Application).within(namespace)
    };
    let mut reader = session.reader();
    if let Some(name) = &application {
        let key = session.key(name)?;
        reader = session.read_application(&key).await?;
        selection.fields = format!("metadata.name={}", key.name);
    }
    reader.read(selection.clone()).await?;
    reader.read_what_is_allowed(&[Kind::Queue, Kind::Config], namespace).await;
    let snapshot = &reader.snapshot;
    let from = choice.queue.as_deref().map(|name| source(snapshot, name)).transpose()?;
    let to = if let Edit::Move(name) = &edit { Some(destination(snapshot, name)?) } else { None };
    let is_chosen = |(_, queue): &(&Key, &str)| {
        from.as_ref().is_none_or(|from| is_within(queue, from)) && to.as_deref() != Some(queue)
    };
    let chosen: BTreeMap<Key, ApplicationDetail> = snapshot
        .unfinished()
        .filter(is_chosen)
        .map(|(key, _)| Ok((key.clone(), session.detail(snapshot, key)?)))
        .collect::<Result<_>>()?;
    if let Some(from) = from.filter(|_| choice.selector.is_none()) {
        mention_the_rest(snapshot, &from, choice.all_namespaces);
    }
    if chosen.is_empty() {
        return Ok(print("No application is chosen.\n")?);
    }
    let (total, mut batch) = (chosen.len(), Batch { session, edit, to, waiting: chosen, failed: 0 });
    batch.leave_out_the_overruled(snapshot)?;
    if choice.dry_run {
        for (key, found) in &batch.waiting {
            let fate = match &batch.to {
                None => "be killed".into(),
                Some(to) if snapshot.would_admit(to, key) => format!("move to {to}"),
                Some(to) => format!("stay, since {to} does not admit {}", found.row.user),
            };
            say(key, &format!("in {} would {fate}", found.row.queue))?;
        }
    } else {
        batch.carry_out(selection).await?;
    }
    ensure!(batch.failed == 0, "it fails for {} of {total}", batch.failed);
    Ok(())
}

/// A queue that has been deleted may still hold applications, and a hub has no queues.
fn source(snapshot: &Snapshot, name: &str) -> Result<String> {
    let path = snapshot.path_named(name);
    if snapshot.called(&path).nth(1).is_some() {
        bail!(
            "{name} could be {}: give the whole path",
            snapshot.called(&path).take(2).collect::<Vec<_>>().join(" or ")
        );
    }
    let is_in_use = snapshot.unfinished().any(|(_, queue)| is_within(queue, &path));
    ensure!(is_in_use || QueueDirectory::queue(snapshot, &path).is_some(), "there is no queue {name}");
    Ok(path)
}

/// A move that cannot be made stays in each application's spec, so a mistyped name is caught first.
fn destination(snapshot: &Snapshot, name: &str) -> Result<String> {
    let path = snapshot.path_named(name);
    let exists = |path: &str| QueueDirectory::queue(snapshot, path).is_some();
    match snapshot.leaves_named(&path)[..] {
        [only] => Ok(only.into()),
        [one, other, ..] => bail!("{name} could be {one} or {other}: give the whole path"),
        _ if snapshot.is_parent(&path) => bail!("{path} is a parent, and applications run only in leaves"),
        _ if exists(&path) || !exists("root") => Ok(path),
        _ => bail!("there is no queue {name} to move to"),
    }
}

fn mention_the_rest(snapshot: &Snapshot, queue: &str, is_everywhere: bool) {
    let seen = snapshot.unfinished().filter(|(_, own)| is_within(own, queue)).count();
    let rest = (snapshot.count_applications(queue) as usize).saturating_sub(seen);
    if rest > 0 {
        let place = if is_everywhere { "" } else { "in other namespaces, which -A takes too, or " };
        eprintln!(
            "{queue} has {rest} more, {place}as lone pods, which go by their own label bobbin.dev/queue."
        );
    }
}

fn is_within(queue: &str, ancestor: &str) -> bool {
    lineage(queue).any(|path| path == ancestor)
}

fn say(key: &Key, outcome: &str) -> Result<()> {
    Ok(print(&format!("{}/{} {}\n", key.namespace, key.name, printable(outcome)))?)
}

/// One edit of many applications. One that fails does not keep the others from it.
struct Batch<'a> {
    session: &'a Session,
    edit: Edit,
    to: Option<String>,
    /// Those whose outcome is not known yet, as they were before.
    waiting: BTreeMap<Key, ApplicationDetail>,
    failed: usize,
}

impl Batch<'_> {
    /// A move goes through the placement rules, and is not begun if they would end it anywhere else.
    fn leave_out_the_overruled(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (Edit::Move(name), Some(to)) = (&self.edit, &self.to) else { return Ok(()) };
        let why = |key: &Key| match snapshot.placed_if_named(key, name)? {
            QueueChoice { refusal: Some(refusal), .. } => Some(refusal.message),
            QueueChoice { queue, rule: Some(index), .. } if queue != *to => Some(format!(
                "The SchedulerConfig's placementRules[{index}] would put it in {queue}. Edit that rule first."
            )),
            _ => None,
        };
        let overruled: Vec<(Key, String)> =
            self.waiting.keys().filter_map(|key| Some((key.clone(), why(key)?))).collect();
        overruled
            .into_iter()
            .try_for_each(|(key, why)| self.settle(&key, Err(anyhow!("{} cannot move. {why}", key.name))))
    }

    async fn carry_out(&mut self, selection: Selection) -> Result<()> {
        let send = async |(key, before): (&Key, &ApplicationDetail)| {
            let sent = async {
                answer(
                    self.session.connection.send(&key.of(Kind::Application), &self.edit.patch(before)?).await,
                )
            };
            (key.clone(), sent.await)
        };
        let replies: Vec<_> =
            futures::stream::iter(&self.waiting).map(send).buffered(EDITS_AT_ONCE).collect().await;
        for (key, error) in replies.into_iter().filter_map(|(key, reply)| Some((key, reply.err()?))) {
            self.settle(&key, Err(error))?;
        }
        let mut reader = self.session.reader();
        reader.read(selection).await?;
        let (mut feed, mut deadline) = (reader.follow(), tokio::time::Instant::now() + PATIENCE);
        loop {
            let known = self.waiting.iter().filter_map(|(key, before)| {
                Some((key.clone(), self.outcome(key, before, &reader.snapshot).transpose()?))
            });
            for (key, outcome) in known.collect::<Vec<_>>() {
                self.settle(&key, outcome)?;
                deadline = tokio::time::Instant::now() + PATIENCE;
            }
            if self.waiting.is_empty() {
                return Ok(());
            }
            let Ok(changes) = tokio::time::timeout_at(deadline, feed.next()).await else {
                bail!(
                    "the edits are stored, but the operator has not acted on {} of them yet",
                    self.waiting.len()
                );
            };
            reader.snapshot.apply_all(changes);
        }
    }

    fn outcome(&self, key: &Key, before: &ApplicationDetail, snapshot: &Snapshot) -> Result<Option<String>> {
        let Some(after) = snapshot.application(key, self.session.clock.now()) else {
            return Ok(Some("is gone".into()));
        };
        let outcome = self.edit.outcome(before, &after)?;
        let is_elsewhere = self.to.as_ref().is_some_and(|to| to.contains('.') && *to != after.row.queue);
        ensure!(
            outcome.is_none() || !is_elsewhere || after.row.finished_at.is_some(),
            "{} is in {}, where a placement rule puts it",
            key.name,
            after.row.queue
        );
        Ok(outcome)
    }

    fn settle(&mut self, key: &Key, outcome: Result<String>) -> Result<()> {
        self.waiting.remove(key);
        self.failed += usize::from(outcome.is_err());
        match outcome {
            Ok(outcome) => say(key, &outcome)?,
            Err(error) => eprintln!("In {}: {}", key.namespace, printable(&format!("{error:#}"))),
        }
        Ok(())
    }
}
