//! 5,000 nodes full of 100,000 running pods: the time to start, memory, and the cost of waiting.
//!
//! Filling such a cluster takes minutes, so every run starts a fresh scheduler on the same one.

use std::time::{Duration, Instant};

use anyhow::Result;
use bobbin::engine::{Kind, Object};
use bobbin::operator::{Selection, Whole, list};
use serde_json::json;

use crate::contender::{Contender, Running};
use crate::figures::Figures;
use crate::manifests::{application, ask, merged, node, pod, template};
use crate::stage::Stage;
use crate::{runs, sized};

const NODES: usize = 5_000;
const APPLICATIONS: usize = 100;
const RUNNING: usize = 100_000;

/// Twenty fill a node.
const MILLICORES: u32 = 200;

/// As long as a watch lasts, so that one renewal of each is counted.
const IDLE: Duration = Duration::from_secs(60);

pub async fn measure(figures: &mut Figures) -> Result<()> {
    let stage = filled(figures).await?;
    for run in 0..runs() {
        let (client, started) = (stage.sandbox.operator_connection().await?, Instant::now());
        let selections = Kind::WATCHED.map(Selection::from);
        futures::future::try_join_all(selections.iter().map(|each| list::<Object>(&client, each))).await?;
        figures.add("bare client, seconds to list", started.elapsed().as_secs_f64());
        for contender in Contender::all()? {
            let (running, seconds) = start_cold(&stage, &contender, run).await?;
            figures.add(format!("{}, seconds to first grant", contender.name()), seconds);
            stage.writes_when_calm().await?;
            figures.add(format!("{}, MiB", contender.name()), running.mebibytes()?);
            running.stop().await?;
        }
    }
    idle(figures, &stage).await?;
    stage.checked(stage.placed()).await.map(drop)
}

async fn filled(figures: &mut Figures) -> Result<Stage> {
    let mut stage = Stage::with_nodes(sized(NODES)).await?;
    let spare = json!({"spec": {"taints": [{"key": "spare", "effect": "NoSchedule"}]}});
    stage.sandbox.create(&merged(node(sized(NODES)), spare)).await?;
    stage.sandbox.start_kubelets();
    let each = ask(sized(RUNNING) / APPLICATIONS, &template(MILLICORES));
    let applications = (0..APPLICATIONS).map(|number| application(&format!("job-{number}"), each.clone()));
    stage.create_all(Kind::Application, applications).await?;
    let mut running = Contender::Bobbin.start(&stage.sandbox)?;
    running.during(stage.time_of(sized(RUNNING))).await?;
    let starting = Selection { fields: "status.phase!=Running".into(), ..Kind::Pod.into() };
    loop {
        stage.writes_when_calm().await?;
        if list::<Whole>(stage.sandbox.admin(), &starting).await?.0.is_empty() {
            break;
        }
    }
    figures.add("bobbin, MiB after making them all", running.mebibytes()?);
    running.stop().await?;
    Ok(stage)
}

/// One pod waits for it, which fits on the spare node.
async fn start_cold(stage: &Stage, contender: &Contender, run: usize) -> Result<(Running, f64)> {
    let tolerant =
        merged(template(10), json!({"spec": {"tolerations": [{"key": "spare", "operator": "Exists"}]}}));
    let (name, before) = (contender.name(), stage.placed());
    stage.sandbox.create(&pod(&format!("{name}-{run}"), &tolerant, name)).await?;
    let (started, mut running) = (Instant::now(), contender.start(&stage.sandbox)?);
    let placed = running.during(stage.time_of(before + 1)).await?;
    Ok((running, (placed - started).as_secs_f64()))
}

async fn idle(figures: &mut Figures, stage: &Stage) -> Result<()> {
    let each = ask(sized(100_000), &template(MILLICORES));
    let waiting = (0..10).map(|number| application(&format!("waiting-{number}"), each.clone()));
    stage.create_all(Kind::Application, waiting).await?;
    let (running, _) = start_cold(stage, &Contender::Bobbin, runs()).await?;
    for _ in 0..runs() {
        let (writes, cpu) = (stage.writes_when_calm().await?, running.cpu_seconds()?);
        tokio::time::sleep(IDLE).await;
        figures.add(
            "bobbin, % of a core when idle",
            100.0 * (running.cpu_seconds()? - cpu) / IDLE.as_secs_f64(),
        );
        figures.add("bobbin, writes when idle", stage.writes().await? - writes);
    }
    figures.add("bobbin, MiB with a million waiting", running.mebibytes()?);
    Ok(())
}
