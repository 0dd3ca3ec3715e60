//! How long from a signal to the leader until its standby leads, with real processes and a real API server.

#[path = "support/figures.rs"]
mod figures;

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bobbin::engine::{Kind, Reply};
use bobbin::leadership::Options;
use bobbin::sandbox::Sandbox;
use bobbin::simulator::node;
use http::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr, Command};

use self::figures::Figures;

const NODES: usize = 500;
const CONTAINERS: usize = 5_000;
const RUNS: usize = 5;

struct Replica(Child, Lines<BufReader<ChildStderr>>);

impl Replica {
    fn start(sandbox: &Sandbox) -> anyhow::Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bobbin"));
        command.args(["operator", "--listen=127.0.0.1:0"]).env("KUBECONFIG", sandbox.operator_kubeconfig());
        let mut child = command.env_remove("RUST_LOG").stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
        let log = BufReader::new(child.stderr.take().context("no log")?).lines();
        Ok(Self(child, log))
    }

    async fn logs(&mut self, text: &str) -> anyhow::Result<()> {
        while !self.1.next_line().await?.context("the operator has stopped")?.contains(text) {}
        Ok(())
    }

    async fn signal(&self, name: &str) -> anyhow::Result<()> {
        let pid = self.0.id().context("the operator has stopped")?.to_string();
        ensure!(
            Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid]).status().await?.success()
        );
        Ok(())
    }
}

async fn fill(sandbox: &Sandbox) -> anyhow::Result<()> {
    let template = json!({"spec": {"containers": [{"name": "main", "image": "busybox:1"}]}});
    let application = json!({
        "apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": "job", "namespace": "default"},
        "spec": {"asks": [{"name": "w", "count": CONTAINERS, "template": template}]},
    });
    sandbox
        .create_all((0..NODES).map(|number| node(&format!("node-{number}"), &[])).chain([application]))
        .await?;
    loop {
        let path = format!("{}?limit=1", Kind::Pod.path("default"));
        if let Reply::Done(list) = sandbox.admin().call(Method::GET, &path, None).await
            && serde_json::from_str::<Value>(&list)?["metadata"]["remainingItemCount"] == CONTAINERS - 1
        {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut figures = Figures::default();
    let sandbox = Sandbox::start().await?;
    let mut leader = Replica::start(&sandbox)?;
    fill(&sandbox).await?;
    for signal in ["TERM", "KILL"] {
        for run in 0..RUNS {
            let mut standby = Replica::start(&sandbox)?;
            standby.logs("the lease has a new holder").await?;
            // So that the runs fall at different moments between two renewals.
            tokio::time::sleep(Duration::from_millis(2000 + 450 * run as u64)).await;
            let signalled = Instant::now();
            leader.signal(signal).await?;
            standby.logs("leading").await?;
            figures.add(format!("SIG{signal}"), signalled.elapsed().as_secs_f64());
            leader = standby;
        }
    }
    let lease = Options::SECONDS;
    println!(
        "# Seconds to take over {CONTAINERS} pods on {NODES} nodes, with a lease of {lease} s\n{figures}"
    );
    Ok(())
}
