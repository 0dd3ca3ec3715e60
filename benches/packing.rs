//! The share of a cluster's GPUs that is handed out as pods arrive and none leave, beside first fit and best fit.
//!
//! `cargo bench --bench packing -- FOLDER` reads Alibaba's `openb_*.csv`. `docs/internals/performance.md` says where they are.

#[path = "support/figures.rs"]
mod figures;

use std::path::Path;

use anyhow::{Context, Result};
use bobbin::scheduler::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::figures::Figures;

/// Pods arrive until they have asked for this percentage of the GPUs.
const OFFERED: i64 = 130;
const SAMPLES: u64 = 10;
const PODS_OF_A_NODE: i64 = 110;

/// Millicores, MiB, GPUs and pods.
type Size = [i64; 4];
const GPUS: usize = 2;

#[derive(Deserialize)]
struct NodeRow {
    cpu_milli: i64,
    memory_mib: i64,
    gpu: i64,
}

#[derive(Deserialize)]
struct PodRow {
    cpu_milli: i64,
    memory_mib: i64,
    num_gpu: i64,
    gpu_milli: i64,
}

fn rows<Row: DeserializeOwned>(file: &Path) -> Result<Vec<Row>> {
    let read = || csv::Reader::from_path(file)?.deserialize().collect::<csv::Result<Vec<Row>>>();
    read().with_context(|| format!("cannot read {}", file.display()))
}

fn gpus(sizes: &[Size]) -> i64 {
    sizes.iter().map(|size| size[GPUS]).sum()
}

fn arrivals(pods: impl Iterator<Item = Size>, nodes: &[Size]) -> Vec<Size> {
    let mut left = gpus(nodes) * OFFERED / 100;
    pods.take_while(|pod| {
        left -= pod[GPUS];
        left >= 0
    })
    .collect()
}

/// The GPUs that are handed out if each pod takes the node with the lowest `score`, the first among equals.
fn by_score(nodes: &[Size], pods: &[Size], score: impl Fn(&Size) -> i64) -> i64 {
    let mut free = nodes.to_vec();
    for pod in pods {
        let fitting = free.iter_mut().filter(|node| node.iter().zip(pod).all(|(has, needs)| has >= needs));
        if let Some(node) = fitting.min_by_key(|node| score(node)) {
            node.iter_mut().zip(pod).for_each(|(has, needs)| *has -= needs);
        }
    }
    gpus(nodes) - gpus(&free)
}

/// A pod that finds no node at once is dropped, as with the others. Bobbin is told nothing of what `device` is.
fn by_bobbin(nodes: &[Size], pods: &[Size], device: &str) -> i64 {
    let resources = |[cpu, memory, gpus, pods]: Size| -> Resources {
        let names = [Resource::Cpu, Resource::Memory, Resource::named(device), Resource::Pods];
        names.into_iter().zip([cpu, memory << 20, gpus, pods]).collect()
    };
    let mut scheduler = Scheduler::default();
    for (number, node) in nodes.iter().enumerate() {
        scheduler.set_node(
            &format!("{number:04}"),
            NodeSpec { allocatable: resources(*node), ready: true, ..NodeSpec::default() },
        );
    }
    let application =
        scheduler.add_application(ApplicationSpec { queue: "root.a".into(), ..ApplicationSpec::default() });
    let place = |pod: &Size| {
        let spec =
            AskSpec { partition: DEFAULT_PARTITION.into(), request: resources(*pod), ..AskSpec::default() };
        let ask = scheduler.add_ask(application, spec);
        scheduler.set_wanted(ask, 1);
        let placed = scheduler.grant(0).len() as i64;
        scheduler.set_wanted(ask, 0);
        placed * pod[GPUS]
    };
    pods.iter().map(place).sum()
}

fn main() -> Result<()> {
    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let folder = folder.context("give the folder that has openb_pod_list_default.csv")?;
    let file = |name: &str| Path::new(&folder).join(format!("openb_{name}.csv"));
    let pods = rows::<PodRow>(&file("pod_list_default"))?.into_iter();
    let whole = pods.filter(|pod| pod.num_gpu == 0 || pod.gpu_milli == 1000);
    let pods: Vec<Size> = whole.map(|pod| [pod.cpu_milli, pod.memory_mib, pod.num_gpu, 1]).collect();
    let mut figures = Figures::default();
    for list in ["node_list_gpu_node", "node_list_all_node"] {
        let nodes = rows::<NodeRow>(&file(list))?.into_iter();
        let nodes: Vec<Size> =
            nodes.map(|node| [node.cpu_milli, node.memory_mib, node.gpu, PODS_OF_A_NODE]).collect();
        let [cpu, most_gpus] = [0, GPUS].map(|at| nodes.iter().map(|node| node[at]).max().unwrap_or(1));
        let sampled = (0..SAMPLES).map(|seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            ("sampled", arrivals(std::iter::repeat_with(|| pods[random.usize(..pods.len())]), &nodes))
        });
        for (order, pods) in
            sampled.chain([("in file order", arrivals(pods.iter().copied().cycle(), &nodes))])
        {
            for (policy, allocated) in [
                ("first fit", by_score(&nodes, &pods, |_| 0)),
                ("best fit", by_score(&nodes, &pods, |free| free[0] * most_gpus + free[GPUS] * cpu)),
                ("Bobbin", by_bobbin(&nodes, &pods, "nvidia.com/gpu")),
                ("Bobbin with another device", by_bobbin(&nodes, &pods, "example.com/fpga")),
            ] {
                figures.add(
                    format!("{list}, {order}, {policy}"),
                    100.0 * allocated as f64 / gpus(&nodes) as f64,
                );
            }
        }
    }
    println!("# Percent of the GPUs allocated\n{figures}");
    Ok(())
}
