//! 10,000 containers on 2,000 nodes: as one ask, as pods that are already waiting, and as small applications.

use anyhow::Result;
use bobbin::engine::{Key, Kind, Verb};
use serde_json::{Value, json};

use crate::contender::{Contender, Running};
use crate::figures::Figures;
use crate::manifests::{application, ask, bound_like, job, pod, template};
use crate::stage::{Stage, creation, send_all};
use crate::{runs, sized};

pub const NODES: usize = 2_000;
pub const CONTAINERS: usize = 10_000;
const PER_APPLICATION: usize = 5;
const PER_NODE: usize = 8;
const BARE_RATE: &str = "bare client, placed a second";

fn pods(scheduler: &str) -> impl Iterator<Item = Value> {
    (0..sized(CONTAINERS)).map(move |index| pod(&format!("pod-{index}"), &template(500), scheduler))
}

/// Times `submit` and what follows from it, on a scheduler that is already at work.
pub async fn time_submission(
    figures: &mut Figures,
    name: &str,
    stage: &Stage,
    mut running: Running,
    count: usize,
    submit: impl Future<Output = Result<()>>,
) -> Result<()> {
    let (writes, cpu) = (stage.writes_when_calm().await?, running.cpu_seconds()?);
    let server_cpu = stage.server_cpu_seconds().await?;
    figures.add(format!("{name}, placed a second"), running.during(stage.rate(count, submit)).await?);
    figures
        .add(format!("{name}, the API server's CPU seconds"), stage.server_cpu_seconds().await? - server_cpu);
    figures.add(
        format!("{name}, writes a container"),
        (stage.writes_when_calm().await? - writes) / count as f64,
    );
    figures.add(format!("{name}, CPU seconds"), running.cpu_seconds()? - cpu);
    Ok(())
}

pub async fn asks(figures: &mut Figures) -> Result<()> {
    let count = sized(CONTAINERS);
    for _ in 0..runs() {
        create_bare(figures, "bare client", |sample| sample).await?;
        create_bare(figures, "bare client with minimal pods", |_| template(500)).await?;
        for contender in Contender::all()? {
            let stage = Stage::with_nodes(sized(NODES)).await?;
            let submit = async {
                match contender {
                    Contender::Bobbin => {
                        stage.sandbox.create(&application("all", ask(count, &template(500)))).await
                    }
                    _ => stage.create_all(Kind::Pod, pods(contender.name())).await,
                }
            };
            time_submission(figures, contender.name(), &stage, stage.warm(&contender).await?, count, submit)
                .await?;
            stage.checked(count + 1).await?;
        }
    }
    Ok(())
}

/// `model` gives the pod to copy, from one that Bobbin has made.
async fn create_bare(figures: &mut Figures, name: &str, model: fn(Value) -> Value) -> Result<()> {
    let (mut stage, count) = (Stage::with_nodes(sized(NODES)).await?, sized(CONTAINERS));
    let (sample, client) = (stage.sample().await?, stage.bare_client().await?);
    // Bobbin has put the sample on a node of its choosing.
    let is_free = |number: &usize| sample["spec"]["nodeName"] != format!("node-{number}");
    let nodes = (0..).filter(is_free).flat_map(|number| [number; PER_NODE]);
    let model = model(sample.clone());
    let pods = (0..count)
        .zip(nodes)
        .map(|(index, node)| bound_like(&model, &format!("all-w-000000-{index}-0"), node));
    stage.writes_when_calm().await?;
    let server_cpu = stage.server_cpu_seconds().await?;
    let rate = stage.rate(count, send_all(&client, pods.map(|pod| creation(Kind::Pod, pod)))).await?;
    figures.add(format!("{name}, placed a second"), rate);
    figures
        .add(format!("{name}, the API server's CPU seconds"), stage.server_cpu_seconds().await? - server_cpu);
    stage.checked(count + 1).await.map(drop)
}

pub async fn binding(figures: &mut Figures) -> Result<()> {
    let count = sized(CONTAINERS);
    for _ in 0..runs() {
        figures.add(BARE_RATE, bind_bare().await?);
        for contender in Contender::all()? {
            let stage = Stage::with_nodes(sized(NODES)).await?;
            stage.create_all(Kind::Pod, pods(contender.name())).await?;
            time_binding(figures, &stage, &contender, count).await?;
        }
    }
    Ok(())
}

/// Starts the contender on so many pods that are already waiting.
pub async fn time_binding(
    figures: &mut Figures,
    stage: &Stage,
    contender: &Contender,
    count: usize,
) -> Result<()> {
    let (name, writes) = (contender.name(), stage.writes_when_calm().await?);
    let mut running = contender.start(&stage.sandbox)?;
    figures.add(format!("{name}, placed a second"), running.during(rate_from_first(stage, count)).await?);
    figures.add(
        format!("{name}, writes a container"),
        (stage.writes_when_calm().await? - writes) / count as f64,
    );
    figures.add(format!("{name}, CPU seconds"), running.cpu_seconds()?);
    stage.checked(count).await.map(drop)
}

async fn bind_bare() -> Result<f64> {
    let (mut stage, count) = (Stage::with_nodes(sized(NODES)).await?, sized(CONTAINERS));
    stage.create_all(Kind::Pod, pods("nobody")).await?;
    let client = stage.bare_client().await?;
    let bindings = (0..count).map(|index| {
        let (name, node) = (format!("pod-{index}"), format!("node-{}", index / PER_NODE));
        let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": node}});
        (Key::new("default", &name).of(Kind::Pod), Verb::Bind(binding))
    });
    send_all(&client, bindings).await?;
    let rate = rate_from_first(&stage, count).await?;
    stage.checked(count).await?;
    Ok(rate)
}

/// So that a scheduler's start is left out.
async fn rate_from_first(stage: &Stage, count: usize) -> Result<f64> {
    Ok((count - 1) as f64 / (stage.time_of(count).await? - stage.time_of(1).await?).as_secs_f64())
}

pub async fn applications(figures: &mut Figures) -> Result<()> {
    let (count, template) = (sized(CONTAINERS), template(500));
    for _ in 0..runs() {
        for contender in Contender::all()? {
            let (stage, name) = (Stage::with_nodes(sized(NODES)).await?, contender.name());
            let names = (0..count / PER_APPLICATION).map(|number| format!("small-{number}"));
            let submit = async {
                match contender {
                    Contender::Bobbin => {
                        let each = |name: String| application(&name, ask(PER_APPLICATION, &template));
                        stage.create_all(Kind::Application, names.map(each)).await
                    }
                    _ => {
                        stage
                            .create_all(
                                Kind::Job,
                                names.map(|own| job(&own, PER_APPLICATION, &template, name)),
                            )
                            .await
                    }
                }
            };
            time_submission(figures, name, &stage, stage.warm(&contender).await?, count, submit).await?;
            stage.checked(count + 1).await?;
        }
    }
    Ok(())
}
