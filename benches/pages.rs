//! How long `bobbin ui` takes to start and to answer for each page, on a cluster with many applications.

#[path = "support/figures.rs"]
mod figures;

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bobbin::engine::Reply;
use bobbin::operator::Connection;
use bobbin::sandbox::Sandbox;
use bobbin::simulator::node;
use http::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use self::figures::Figures;

const NODES: usize = 500;
const APPLICATIONS: usize = 10_000;
const RUNS: usize = 21;

/// Eight fit a node, so most of them wait.
fn application(number: usize) -> Value {
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "500m"}}});
    json!({
        "apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication",
        "metadata": {"name": format!("job-{number}"), "namespace": "default"},
        "spec": {"asks": [{"name": "w", "count": 1, "template": {"spec": {"containers": [container]}}}]},
    })
}

async fn serve(sandbox: &Sandbox) -> anyhow::Result<(Child, Connection)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
    command.arg("ui").env("KUBECONFIG", sandbox.kubeconfig()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = command.spawn()?;
    let mut lines = BufReader::new(server.stdout.take().context("no output")?).lines();
    let url = lines.next_line().await?.context("`bobbin ui` has stopped")?;
    Ok((server, Connection::new(kube::Config::new(url.parse()?))?))
}

async fn data(pages: &Connection, path: &str) -> anyhow::Result<Value> {
    match pages.call(Method::GET, &format!("/data/{path}"), None).await {
        Reply::Done(text) => Ok(serde_json::from_str(&text)?),
        failure => anyhow::bail!("{path}: {failure:?}"),
    }
}

async fn fill(sandbox: &mut Sandbox) -> anyhow::Result<()> {
    sandbox.create_all((0..NODES).map(|number| node(&format!("node-{number}"), &[]))).await?;
    sandbox.create_all((0..APPLICATIONS).map(application)).await?;
    sandbox.start_operator().await?;
    let (_server, pages) = serve(sandbox).await?;
    while data(&pages, "applications?q=NoNodeFits").await?["total"] != APPLICATIONS - 8 * NODES {
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut figures = Figures::default();
    let mut sandbox = Sandbox::start().await?;
    fill(&mut sandbox).await?;
    let started = Instant::now();
    let (_server, pages) = serve(&sandbox).await?;
    figures.add("starting, s", started.elapsed().as_secs_f64());
    ensure!(data(&pages, "applications").await?["total"] == APPLICATIONS, "applications are missing");
    for path in [
        "queues",
        "applications",
        "applications?q=job-77",
        "applications/default/job-9999",
        "nodes",
        "nodes/node-1",
        "schedule",
    ] {
        for _ in 0..RUNS {
            let asked = Instant::now();
            data(&pages, path).await?;
            figures.add(format!("{path}, ms"), asked.elapsed().as_secs_f64() * 1000.0);
        }
    }
    println!("# The pages, with {APPLICATIONS} applications on {NODES} nodes\n{figures}");
    Ok(())
}
