//! `bobbin server` with a million applications that have ended and 10,000 that have not.
//!
//! The database is SQLite, or the empty one that `BOBBIN_DATABASE` names.

#[path = "../support/figures.rs"]
mod figures;
mod month;

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bobbin::engine::{Kind, Reply};
use bobbin::history::{self, Batch, DAY, Database, Sighting, time_of};
use bobbin::operator::{Change, Connection, Feed, Selection, Whole};
use bobbin::sandbox::Sandbox;
use bobbin::simulator::node;
use http::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use self::figures::Figures;

const ENDED: usize = 1_000_000;
const LIVE: usize = 10_000;
/// Eight containers fit a node, so half of the live applications wait.
const NODES: usize = 625;
/// How many applications the operator is timed on.
const BRIEF: usize = 2000;
/// Deleting an ask costs the API server time for each application in its namespace, which would flatter the recorder.
const NAMESPACES: usize = 200;
/// How many changes go into one transaction when recording is timed. A recorder that is behind takes up to 1,024.
const CHANGES_AT_ONCE: usize = 32;
const RUNS: usize = 7;

/// One change that a watch showed: the kind, the object, and whether it was deleted.
pub type Event = (Kind, Value, bool);

fn application(prefix: &str, number: usize, run_for: Option<&str>) -> Value {
    let metadata =
        json!({"name": format!("{prefix}-{number}"), "namespace": format!("n-{}", number % NAMESPACES)});
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "500m"}}});
    let annotations = run_for.map(|time| json!({"sandbox.bobbin.dev/run-for": time}));
    let template = json!({"metadata": {"annotations": annotations.unwrap_or(json!({}))}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": metadata,
        "spec": {"ttlSecondsAfterFinished": 0, "asks": [{"name": "w", "count": 1, "template": template}]},
    })
}

/// Has the operator finish applications that are all there when it starts, and returns what a recorder would see of them.
async fn finish_brief(sandbox: &mut Sandbox, figures: &mut Figures) -> Result<Vec<Event>> {
    let mut feed = Feed::<Whole>::of(sandbox.admin(), [Kind::Application, Kind::Ask].map(Selection::from));
    sandbox.create_all((0..BRIEF).map(|number| application("brief", number, Some("1s")))).await?;
    sandbox.start_operator().await?;
    let (start, mut events, mut finished) = (Instant::now(), Vec::new(), std::collections::BTreeSet::new());
    while finished.len() < BRIEF {
        for change in feed.next().await {
            let is_deleted = matches!(change, Change::Deleted(_));
            let (Change::Applied(Whole(target, object)) | Change::Deleted(Whole(target, object))) = change
            else {
                continue;
            };
            finished.extend((object["status"]["phase"] == "Succeeded").then_some(target.key));
            events.push((target.kind, object, is_deleted));
        }
    }
    figures.add(
        "applications that the operator finishes a second",
        BRIEF as f64 / start.elapsed().as_secs_f64(),
    );
    Ok(events)
}

async fn record(database: &Database, events: &[Event], run: usize) -> Result<f64> {
    // Each run has applications of its own.
    let texts: Vec<String> = events
        .iter()
        .map(|(_, object, _)| object.to_string().replace(r#""uid":""#, &format!(r#""uid":"{run}"#)))
        .collect();
    let start = Instant::now();
    for (events, texts) in events.chunks(CHANGES_AT_ONCE).zip(texts.chunks(CHANGES_AT_ONCE)) {
        let now = history::now();
        let change = |((kind, _, is_deleted), text): (&Event, &String)| {
            Ok(if *is_deleted { Change::Deleted } else { Change::Applied }(Sighting::at(*kind, text, now)?))
        };
        let changes = events.iter().zip(texts).map(change).collect::<Result<_>>()?;
        database.write(&Batch { changes, now, is_current: true, ..Batch::default() }).await?;
    }
    Ok(BRIEF as f64 / start.elapsed().as_secs_f64())
}

async fn serve(sandbox: &Sandbox, database: &str) -> Result<(Child, Connection)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    command
        .args(["server", "--listen=127.0.0.1:0", "--database", database])
        .env("KUBECONFIG", sandbox.server_kubeconfig());
    let mut server = command.env("RUST_LOG", "warn").stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().context("no output")?).lines();
    let mut config = kube::Config::new(lines.next_line().await?.context("the server has stopped")?.parse()?);
    config.auth_info = kube::config::Kubeconfig::read_from(sandbox.kubeconfig())?
        .auth_infos
        .remove(0)
        .auth_info
        .unwrap_or_default();
    Ok((server, Connection::new(config)?))
}

async fn get(server: &Connection, path: &str) -> Result<String> {
    match server.call(Method::GET, path, None).await {
        Reply::Done(text) => Ok(text),
        failure => anyhow::bail!("{path}: {failure:?}"),
    }
}

async fn until_half_run(server: &Connection) -> Result<()> {
    loop {
        let reply: Value = serde_json::from_str(&get(server, "/ws/v1/cluster/metrics").await?)?;
        let [waiting, running] = ["appsPending", "appsRunning"].map(|name| &reply["clusterMetrics"][name]);
        eprintln!("  .. {waiting} wait and {running} run");
        if *waiting == LIVE / 2 && *running == LIVE / 2 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
}

/// Each with something that its answer must hold.
fn questions() -> Vec<(&'static str, String, &'static str)> {
    let [from, to] = [30 * DAY, 777].map(|ago| time_of(history::now() - ago).0);
    let each = [
        ("a page of history", "/data/history".into(), "Succeeded"),
        ("one user's failures", "/data/history?user=user-7&result=Failed".into(), "Failed"),
        ("a search that finds only the oldest", "/data/history?q=old-0000000".into(), "old-0000000"),
        (
            "a month's usage by queue and user",
            format!("/data/usage?by=queue,user&from={from}&to={to}"),
            "user-7",
        ),
        ("a month's charts", "/data/charts?span=30d".into(), "root.team-1"),
        ("the page of live applications", "/data/applications".into(), "live-"),
        ("YARN's metrics", "/ws/v1/cluster/metrics".into(), "appsRunning"),
        ("YARN's scheduler", "/ws/v1/cluster/scheduler".into(), "numActiveApplications"),
        ("YARN's applications", "/ws/v1/cluster/apps".into(), "FINISHED"),
    ];
    each.into()
}

#[tokio::main]
async fn main() -> Result<()> {
    let (mut figures, folder) = (Figures::default(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
    let url = std::env::var("BOBBIN_DATABASE")
        .unwrap_or(format!("sqlite://{}/history.db", folder.path().display()));
    let mut sandbox = Sandbox::start().await?;
    sandbox.create_all((0..NODES).map(|number| node(&format!("node-{number}"), &[]))).await?;
    let namespace = |number: usize| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("n-{number}")}});
    sandbox.create_all((0..NAMESPACES).map(namespace)).await?;
    sandbox.start_kubelets();
    let events = finish_brief(&mut sandbox, &mut figures).await?;

    let database = Database::open(&url.parse()?).await?;
    month::fill(&database, &events, ENDED).await?;
    for run in 0..3 {
        figures.add("applications recorded a second", record(&database, &events, run).await?);
    }
    database.close().await;
    if let Ok(file) = folder.path().join("history.db").metadata() {
        figures.add("the database's size, MiB", (file.len() >> 20) as f64);
    }

    let (recording, server) = serve(&sandbox, &url).await?;
    sandbox.create_all((0..LIVE).map(|number| application("live", number, None))).await?;
    until_half_run(&server).await?;
    sandbox.kill_operator().await?;
    figures.add("most memory resident while the live ones came, MiB", most_memory(&recording)?);
    drop(recording);
    for _ in 0..RUNS {
        let start = Instant::now();
        let (process, server) = serve(&sandbox, &url).await?;
        for (first, path) in [("history", "/data/history"), ("the present", "/data/applications")] {
            get(&server, path).await?;
            figures.add(format!("first answer on {first}, s after the start"), start.elapsed().as_secs_f64());
        }
        while get(&server, "/metrics").await?.contains(r#"timestamp_seconds{member=""} 0"#) {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        for (name, path, part) in questions() {
            let start = Instant::now();
            ensure!(get(&server, &path).await?.contains(part), "{path} lacks {part}");
            figures.add(format!("{name}, ms"), start.elapsed().as_secs_f64() * 1000.0);
        }
        for path in ["/ws/v1/cluster/apps", "/ws/v1/cluster/scheduler"] {
            futures::future::try_join_all([(); 8].map(|()| get(&server, path))).await?;
        }
        figures
            .add("most memory resident, after the largest answers, 8 at once, MiB", most_memory(&process)?);
    }
    print!("{figures}");
    Ok(())
}

fn most_memory(process: &Child) -> Result<f64> {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", process.id().context("the server has stopped")?))?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(peak.context("no figure for memory")? / 1024.0)
}
