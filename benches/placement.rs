//! Containers placed a second through a real API server, beside a bare client that creates the same
//! pods, as the same user, with as many in flight and the same watch. Each run has a fresh sandbox
//! whose nodes have no kubelets.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bobbin::engine::{Kind, Object, Options, Reply, Target, Verb};
use bobbin::operator::{Change, Connection, follow};
use bobbin::sandbox::Sandbox;
use bobbin::simulator::node;
use futures::StreamExt;
use http::Method;
use serde_json::{Value, json};
use tokio::sync::mpsc;

const NODES: usize = 2_000;
const CONTAINERS: usize = 10_000;
const PER_NODE: usize = 8;
const RUNS: usize = 3;

fn application(name: &str, count: usize) -> Value {
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}});
    json!({
        "apiVersion": "bobbin.dev/v1alpha1", "kind": "BatchApplication", "metadata": {"name": name, "namespace": "default"},
        "spec": {"asks": [{"name": "w", "count": count, "template": {"spec": {"containers": [container]}}}]},
    })
}

async fn pods(connection: &Connection) -> anyhow::Result<Vec<Value>> {
    let Reply::Done(list) = connection.call(Method::GET, &Kind::Pod.path("default"), None).await else {
        anyhow::bail!("cannot list pods")
    };
    Ok(serde_json::from_value(serde_json::from_str::<Value>(&list)?["items"].take())?)
}

/// With one pod made by Bobbin, which warms every path and shows the bare client what to send.
async fn warm_sandbox() -> anyhow::Result<(Sandbox, Value)> {
    let mut sandbox = Sandbox::start().await?;
    sandbox.create_all((0..NODES).map(|number| node(&format!("node-{number}"), &[]))).await?;
    sandbox.start_operator().await?;
    sandbox.create(&application("warm", 1)).await?;
    loop {
        if let Some(pod) = pods(sandbox.admin()).await?.pop() {
            return Ok((sandbox, pod));
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// What Bobbin sent, without what the API server added.
fn like(sample: &Value, index: usize) -> Value {
    let (metadata, container) = (&sample["metadata"], &sample["spec"]["containers"][0]);
    let container = json!({"name": container["name"], "image": container["image"], "resources": container["resources"], "env": container["env"]});
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": format!("bare-w-000000-{index}-0"), "namespace": "default", "labels": metadata["labels"],
            "annotations": metadata["annotations"], "ownerReferences": metadata["ownerReferences"],
        },
        "spec": {"nodeName": format!("node-{}", 1 + index / PER_NODE), "restartPolicy": "Never", "schedulerName": "bobbin", "containers": [container]},
    })
}

/// Looks seldom while the end is far off, so that looking costs the API server next to nothing.
async fn count_reaches(connection: &Connection, wanted: usize) -> anyhow::Result<()> {
    loop {
        let Reply::Done(list) =
            connection.call(Method::GET, &format!("{}?limit=1", Kind::Pod.path("default")), None).await
        else {
            continue;
        };
        let rest = serde_json::from_str::<Value>(&list)?["metadata"]["remainingItemCount"]
            .as_u64()
            .unwrap_or(0) as usize;
        if rest + 1 >= wanted {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(((wanted - rest) / 4).clamp(20, 2000) as u64)).await;
    }
}

async fn rate(is_bare: bool) -> anyhow::Result<f64> {
    let (mut sandbox, sample) = warm_sandbox().await?;
    let connection = sandbox.operator_connection().await?;
    let mut watch = tokio::task::JoinSet::new();
    if is_bare {
        sandbox.kill_operator().await?;
        let (sender, mut changes) = mpsc::channel::<Change<Object>>(1024);
        watch.spawn(follow(connection.clone(), Kind::Pod, sender));
        changes.recv().await.context("the watch has stopped")?;
        tokio::spawn(async move { while changes.recv().await.is_some() {} });
    }
    let started = Instant::now();
    let submit = async {
        if !is_bare {
            return sandbox.create(&application("bench", CONTAINERS)).await;
        }
        let create =
            async |pod: Value| connection.send(&Target::of(Kind::Pod, &pod), &Verb::Create(pod)).await;
        let replies = futures::stream::iter(0..CONTAINERS).map(|index| create(like(&sample, index)));
        let all_made = replies
            .buffer_unordered(Options::default().write_pool)
            .all(async |reply| matches!(reply, Reply::Done(_)))
            .await;
        all_made.then_some(()).context("a create failed")
    };
    tokio::try_join!(submit, count_reaches(sandbox.admin(), CONTAINERS + 1))?;
    let rate = CONTAINERS as f64 / started.elapsed().as_secs_f64();

    let mut per_node: BTreeMap<String, usize> = BTreeMap::new();
    pods(sandbox.admin())
        .await?
        .iter()
        .for_each(|pod| *per_node.entry(pod["spec"]["nodeName"].to_string()).or_default() += 1);
    ensure!(
        per_node.values().sum::<usize>() == CONTAINERS + 1
            && per_node.values().all(|pods| *pods <= PER_NODE + usize::from(is_bare)),
        "the placement is wrong"
    );
    Ok(rate)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    println!(
        "Containers placed a second, {CONTAINERS} on {NODES} nodes: median (least to most) of {RUNS} runs"
    );
    let (mut bare, mut bobbin) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        bare.push(rate(true).await?);
        bobbin.push(rate(false).await?);
    }
    for (name, rates) in [("bare client", &mut bare), ("Bobbin", &mut bobbin)] {
        rates.sort_by(f64::total_cmp);
        println!("  {name}: {:.0} ({:.0} to {:.0})", rates[RUNS / 2], rates[0], rates[RUNS - 1]);
    }
    println!("  Bobbin reaches {:.0}% of the bare client", 100.0 * bobbin[RUNS / 2] / bare[RUNS / 2]);
    Ok(())
}
