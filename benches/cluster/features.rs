//! Whether a feature hides a cliff: Bobbin alone, on the cluster of the plain benchmark.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use bobbin::engine::Kind;
use serde_json::{Value, json};

use crate::contender::Contender;
use crate::figures::Figures;
use crate::manifests::{ZONE, ZONES, application, ask, merged, object, template};
use crate::stage::{Placed, Stage};
use crate::throughput::{CONTAINERS, NODES, time_submission};
use crate::{runs, sized};

pub async fn measure(figures: &mut Figures) -> Result<()> {
    for _ in 0..runs() {
        anti_affinity(figures).await?;
        spread(figures).await?;
        let size = sized(500);
        place(figures, "gangs", size, |_| merged(ask(size, &template(500)), json!({"minCount": size})))
            .await?;
        preemption(figures).await?;
    }
    Ok(())
}

/// In applications of `size` containers, each of which has the ask that is made from its name.
async fn place(
    figures: &mut Figures,
    name: &str,
    size: usize,
    ask: impl Fn(&str) -> Value,
) -> Result<Vec<Placed>> {
    let (stage, count) = (Stage::with_nodes(sized(NODES)).await?, sized(CONTAINERS));
    let names = (0..count / size).map(|number| format!("job-{number}"));
    let submit = stage.create_all(Kind::Application, names.map(|name| application(&name, ask(&name))));
    time_submission(figures, name, &stage, stage.warm(&Contender::Bobbin).await?, count, submit).await?;
    stage.checked(count + 1).await
}

fn own_pods(application: &str, topology: &str) -> Value {
    json!({"topologyKey": topology, "labelSelector": {"matchLabels": {"bobbin.dev/application": application}}})
}

async fn anti_affinity(figures: &mut Figures) -> Result<()> {
    let size = sized(1000);
    let apart = |name: &str| {
        let terms = json!({"requiredDuringSchedulingIgnoredDuringExecution": [own_pods(name, "kubernetes.io/hostname")]});
        ask(size, &merged(template(500), json!({"spec": {"affinity": {"podAntiAffinity": terms}}})))
    };
    let pods = place(figures, "anti-affinity", size, apart).await?;
    let places: BTreeSet<(&str, &str)> = pods.iter().map(|pod| (&*pod.application, &*pod.node)).collect();
    ensure!(places.len() == pods.len(), "two pods of one application share a node");
    Ok(())
}

async fn spread(figures: &mut Figures) -> Result<()> {
    let even = |name: &str| {
        let rule = merged(own_pods(name, ZONE), json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}));
        ask(sized(CONTAINERS), &merged(template(500), json!({"spec": {"topologySpreadConstraints": [rule]}})))
    };
    let mut zones = [0; ZONES];
    for pod in place(figures, "spread", sized(CONTAINERS), even).await? {
        zones[pod.node.trim_start_matches("node-").parse::<usize>()? % ZONES] +=
            usize::from(pod.application != "warm");
    }
    ensure!(zones == [sized(CONTAINERS) / ZONES; ZONES], "the zones have {zones:?}");
    Ok(())
}

/// One queue has filled the cluster, and another comes for its half. Victims have no notice, and stop at once.
async fn preemption(figures: &mut Figures) -> Result<()> {
    let (stage, full) = (Stage::with_nodes(sized(NODES)).await?, 4 * sized(NODES));
    let prompt = merged(template(1000), json!({"spec": {"terminationGracePeriodSeconds": 0}}));
    let in_queue = |name: &str, count: usize| {
        merged(application(name, ask(count, &prompt)), json!({"spec": {"queue": name}}))
    };
    let queues = ["root.first", "root.second"].map(|name| object(Kind::Queue, name, json!({})));
    let config = object(Kind::Config, "default", json!({"preemption": {"notice": "0s"}}));
    stage.sandbox.create_all(queues.into_iter().chain([config, in_queue("first", full)])).await?;
    let mut running = Contender::Bobbin.start(&stage.sandbox)?;
    running.during(stage.time_of(full)).await?;
    let claim = in_queue("second", full / 2);
    time_submission(figures, "preemption", &stage, running, full / 2, stage.sandbox.create(&claim)).await?;
    let kept = stage.checked(full).await?.iter().filter(|pod| pod.application == "first").count();
    ensure!(kept == full / 2, "the first queue has kept {kept} of {full}");
    Ok(())
}
