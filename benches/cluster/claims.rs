//! 2,000 pods that are already waiting, each with a claim for one device, on 250 nodes that have eight each.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use bobbin::engine::Kind;
use serde_json::{Value, json};

use crate::contender::Contender;
use crate::figures::Figures;
use crate::manifests::{merged, object, pod, template};
use crate::stage::Stage;
use crate::throughput::time_binding;
use crate::{runs, sized};

const PODS: usize = 2_000;
const PER_NODE: usize = 8;
const DRIVER: &str = "gpu.example.com";

pub async fn measure(figures: &mut Figures) -> Result<()> {
    let count = sized(PODS);
    let template = merged(
        template(100),
        json!({"spec": {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "one"}]}}),
    );
    for _ in 0..runs() {
        for contender in Contender::all()? {
            let stage = Stage::with_nodes(count / PER_NODE).await?;
            stage
                .sandbox
                .create_all(class_and_template().into_iter().chain((0..count / PER_NODE).map(slice)))
                .await?;
            let pods = (0..count).map(|index| pod(&format!("pod-{index}"), &template, contender.name()));
            stage.create_all(Kind::Pod, pods).await?;
            stage.writes_when_calm().await?;
            ensure!(stage.items(Kind::DeviceClaim).await?.len() == count, "some claims have not been made");
            time_binding(figures, &stage, &contender, count).await?;
            check(&stage).await?;
        }
    }
    Ok(())
}

fn class_and_template() -> [Value; 2] {
    let selectors = |expression: String| json!([{"cel": {"expression": expression}}]);
    let is_wanted = selectors(format!("device.attributes['{DRIVER}'].model == 'h100'"));
    let requests = json!([{"name": "gpu", "exactly": {"deviceClassName": "gpu", "selectors": is_wanted}}]);
    [
        object(
            Kind::DeviceClass,
            "gpu",
            json!({"selectors": selectors(format!("device.driver == '{DRIVER}'"))}),
        ),
        object(Kind::ClaimTemplate, "one", json!({"spec": {"devices": {"requests": requests}}})),
    ]
}

fn slice(number: usize) -> Value {
    let device =
        |index: usize| json!({"name": format!("gpu-{index}"), "attributes": {"model": {"string": "h100"}}});
    let (node, devices) = (format!("node-{number}"), (0..PER_NODE).map(device).collect::<Vec<_>>());
    let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
    object(
        Kind::DeviceSlice,
        &node,
        json!({"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices}),
    )
}

/// Fails unless each pod has a device of its own on its node.
async fn check(stage: &Stage) -> Result<()> {
    let pods = stage.items(Kind::Pod).await?;
    let homes: HashSet<[&Value; 2]> =
        pods.iter().map(|pod| [&pod["metadata"]["uid"], &pod["spec"]["nodeName"]]).collect();
    let (claims, mut given) = (stage.items(Kind::DeviceClaim).await?, HashSet::new());
    for status in claims.iter().map(|claim| &claim["status"]) {
        let result = &status["allocation"]["devices"]["results"][0];
        ensure!(
            homes.contains(&[&status["reservedFor"][0]["uid"], &result["pool"]]),
            "{result} is not where its pod is"
        );
        ensure!(given.insert(result), "{result} is given twice");
    }
    Ok(())
}
