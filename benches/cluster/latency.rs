//! From an ask to its pod on an idle cluster, beside one bare create.

use std::time::Duration;

use anyhow::Result;
use bobbin::engine::Kind;
use serde_json::json;

use crate::contender::Contender;
use crate::figures::{Figures, percentile};
use crate::manifests::{bound_like, object, template};
use crate::stage::Stage;
use crate::throughput::NODES;
use crate::{runs, sized};

const SAMPLES: usize = 200;

/// So that each meets an idle cluster.
const PAUSE: Duration = Duration::from_millis(40);

pub async fn measure(figures: &mut Figures) -> Result<()> {
    for _ in 0..runs() {
        let stage = Stage::with_nodes(sized(NODES)).await?;
        let sample = stage.sample().await?;
        let pods = (1..=sized(SAMPLES)).map(|number| bound_like(&sample, &format!("bare-{number}"), number));
        time_each(figures, "bare create", &stage, pods).await?;

        let mut running = Contender::Bobbin.start(&stage.sandbox)?;
        stage.sandbox.create(&object(Kind::Application, "open", json!({}))).await?;
        let spec = json!({"application": "open", "count": 1, "template": template(500)});
        let ask = |number: usize| object(Kind::Ask, &format!("ask-{number}"), spec.clone());
        running.during(stage.rate(1, stage.sandbox.create(&ask(0)))).await?;
        running.during(time_each(figures, "bobbin", &stage, (1..=sized(SAMPLES)).map(ask))).await?;
        stage.checked(2 * sized(SAMPLES) + 2).await?;
    }
    Ok(())
}

async fn time_each(
    figures: &mut Figures,
    name: &str,
    stage: &Stage,
    objects: impl Iterator<Item = serde_json::Value>,
) -> Result<()> {
    let mut times = Vec::new();
    stage.writes_when_calm().await?;
    for object in objects {
        tokio::time::sleep(PAUSE).await;
        times.push(1000.0 / stage.rate(1, stage.sandbox.create(&object)).await?);
    }
    for percent in [50, 99] {
        figures.add(format!("{name}, p{percent} ms"), percentile(&times, percent));
    }
    Ok(())
}
