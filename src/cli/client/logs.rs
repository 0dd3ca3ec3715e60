//! `bobbin logs`.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result, anyhow, ensure};
use futures::stream::FuturesUnordered;
use futures::{AsyncBufReadExt, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, LogParams};

use super::{Session, plainly};
use crate::report::{ApplicationDetail, ContainerRow};

/// More would be a load on the API server that nobody could read.
const MAX_FOLLOWED: usize = 100;

/// What the API server says of a node that it has no way to.
const NO_ADDRESS: &str = "no preferred addresses found";

#[derive(clap::Args)]
pub struct Args {
    application: String,
    /// master, an index, ASK/INDEX or a pod [default: the master if there is one, else all]
    container: Option<String>,
    /// The master and every container, each line after its container's name
    #[arg(long, conflicts_with = "container")]
    all: bool,
    /// Go on until it ends, with containers that start later too
    #[arg(short, long)]
    follow: bool,
    /// Only this many of the latest lines of each
    #[arg(long, value_name = "LINES", value_parser = clap::value_parser!(i64).range(0..))]
    tail: Option<i64>,
}

pub async fn run(session: &Session, args: Args) -> Result<()> {
    let key = session.key(&args.application)?;
    if args.follow && !session.members().await.is_empty() {
        session.await_home(&key).await?;
    }
    let session = session.at_home(&key).await?;
    let (mut reader, pods) = (session.read_with_pods(&key).await?, session.pods());
    let (mut feed, mut begun, mut streams) =
        (args.follow.then(|| reader.follow()), BTreeSet::new(), FuturesUnordered::new());
    let (mut are_all_read, mut has_said) = (true, false);
    loop {
        let detail = session.detail(&reader.snapshot, &key)?;
        let has_master = detail.has_master || detail.pods.iter().any(|pod| pod.container == "master");
        let which = args.container.as_deref().or((has_master && !args.all).then_some("master"));
        let chosen = which
            .map_or(Ok(detail.pods.iter().collect()), |which| newest(&detail, which).map(Vec::from_iter))?;
        let is_over = detail.row.finished_at.is_some() && chosen.iter().all(|pod| pod.state != "Starting");
        let mut fresh: Vec<ContainerRow> = chosen
            .into_iter()
            .filter(|pod| !["Waiting", "Starting"].contains(&pod.state) && !begun.contains(&pod.pod))
            .cloned()
            .collect();
        let has_more = fresh.len() + streams.len() > MAX_FOLLOWED;
        fresh.truncate(if args.follow { MAX_FOLLOWED - streams.len() } else { usize::MAX });
        for pod in fresh {
            begun.insert(pod.pod.clone());
            let copying = copy(&pods, pod, &args, which.is_none());
            if args.follow { streams.push(copying) } else { are_all_read &= copying.await? }
        }
        let Some(feed) = feed.as_mut().filter(|_| !is_over || has_more || !streams.is_empty()) else { break };
        if begun.is_empty() && !std::mem::replace(&mut has_said, true) {
            eprintln!("Waiting for {} to start.", which.unwrap_or("a container"));
        }
        tokio::select! {
            changes = feed.next() => reader.snapshot.apply_all(changes),
            Some(copied) = streams.next() => are_all_read &= copied?,
        }
    }
    ensure!(!begun.is_empty(), "no such container of {} has started, or its pod is no longer kept", key.name);
    ensure!(are_all_read, "some logs could not be read");
    Ok(())
}

/// The latest pod of the container that `which` names.
pub fn newest<'a>(detail: &'a ApplicationDetail, which: &str) -> Result<Option<&'a ContainerRow>> {
    let short = [format!("/{which}"), format!("{}-{which}", detail.row.name)];
    let named = || {
        detail.pods.iter().filter(|pod| {
            pod.container == which
                || *pod.pod == *which
                || pod.container.ends_with(&short[0])
                || pod.container == short[1]
        })
    };
    let names: BTreeSet<&str> = named().map(|pod| pod.container.as_str()).collect();
    ensure!(names.len() < 2, "{which} could be any of {}", Vec::from_iter(names).join(", "));
    Ok(named().max_by_key(|pod| (&pod.created_at, pod.pod.len(), &pod.pod)))
}

/// Returns whether the log could be read. One of many that cannot does not stop the rest.
async fn copy(pods: &Api<Pod>, pod: ContainerRow, args: &Args, is_one_of_many: bool) -> Result<bool> {
    let params = LogParams {
        container: pod.main.clone(),
        follow: args.follow,
        tail_lines: args.tail,
        ..LogParams::default()
    };
    let prefix = if is_one_of_many { format!("[{}] ", pod.container) } else { String::new() };
    let opened = pods.log_stream(&pod.pod, &params).await.map_err(plainly).map_err(|error| {
        match error.to_string().contains(NO_ADDRESS) {
            true => anyhow!("its node has no address. A sandbox's nodes are simulated, and have no logs"),
            false => error,
        }
    });
    let mut log = match opened {
        Err(error) if is_one_of_many => {
            eprintln!("{prefix}has no log: {error}");
            return Ok(false);
        }
        opened => Box::pin(opened.with_context(|| format!("cannot read the log of {}", pod.pod))?),
    };
    loop {
        let mut line = prefix.clone().into_bytes();
        if log.read_until(b'\n', &mut line).await? == 0 {
            return Ok(true);
        }
        line.extend((is_one_of_many && !line.ends_with(b"\n")).then_some(b'\n'));
        match std::io::stdout().write_all(&line) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
            written => written?,
        }
    }
}

impl Session {
    pub(super) fn pods(&self) -> Api<Pod> {
        Api::namespaced(self.connection.clone().into_client(), &self.namespace)
    }
}
