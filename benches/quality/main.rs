//! How good the schedules are: the same workloads in Bobbin's simulator and on Hadoop.

#[path = "../support/hadoop.rs"]
mod hadoop;
mod score;
mod workload;

use std::collections::BTreeMap;

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::{START, Simulation};
use serde_json::{Value, json};

use self::score::{MEASURES, Start, score};
use self::workload::Workload;

const SEEDS: u64 = 20;

/// Far longer than any workload takes.
const MAX_SECONDS: u64 = 3600;

fn job_number(name: &str) -> usize {
    name.trim_start_matches("job-").parse().expect("a job's name")
}

fn create(simulation: &mut Simulation, object: Value) {
    let kind = Kind::WATCHED.into_iter().find(|kind| object["kind"] == kind.name()).expect("a known kind");
    simulation.store.execute(&Target::of(kind, &object), &Verb::Create(object));
}

fn on_bobbin(workload: &Workload, node_order: &str) -> Vec<Start> {
    let (mut simulation, mut starts) = (Simulation::new(0), BTreeMap::<Target, Start>::new());
    simulation.is_audited = false;
    workload.cluster().into_iter().for_each(|object| create(&mut simulation, object));
    let order = json!({"spec": {"partitions": [{"name": "default", "nodeOrder": node_order}]}});
    simulation.store.execute(&Target::of(Kind::Config, &hadoop::config()), &Verb::MergePatch(order));
    let all: usize = workload.jobs.iter().map(|job| job.count as usize).sum();
    for second in 0..MAX_SECONDS {
        let arriving = (0..workload.jobs.len()).filter(|number| workload.jobs[*number].arrival == second);
        arriving.for_each(|number| create(&mut simulation, workload.application(number)));
        simulation.run_for(START + (second + 1) * 1000 - 1 - simulation.now());
        for (target, pod) in simulation.store.list(Kind::Pod) {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            starts.entry(target.clone()).or_insert_with(|| {
                let job = job_number(&text(&pod["metadata"]["labels"]["bobbin.dev/application"]));
                Start { job, second, node: text(&pod["spec"]["nodeName"]) }
            });
        }
        if starts.len() >= all {
            break;
        }
        simulation.run_for(1);
    }
    starts.into_values().collect()
}

/// From words such as `job-3,17,node-5`.
fn on_hadoop(line: &str) -> Vec<Start> {
    let start = |word: &str| {
        let parts: Vec<&str> = word.split(',').collect();
        Start {
            job: job_number(parts[0]),
            second: parts[1].parse().expect("a second"),
            node: parts[2].into(),
        }
    };
    line.split(' ').map(start).collect()
}

fn main() {
    let workloads: Vec<Workload> = (0..SEEDS).map(Workload::new).collect();
    let lines = hadoop::play("Replay", &workloads.iter().map(Workload::scenario).collect::<Vec<_>>());
    let hadoops: Vec<[f64; 4]> =
        workloads.iter().zip(&lines).map(|(workload, line)| score(workload, &on_hadoop(line))).collect();
    let mean =
        |scores: &[[f64; 4]], at: usize| scores.iter().map(|each| each[at]).sum::<f64>() / SEEDS as f64;
    for order in ["Pack", "Spread"] {
        let ours: Vec<[f64; 4]> =
            workloads.iter().map(|workload| score(workload, &on_bobbin(workload, order))).collect();
        println!(
            "# With nodeOrder {order}: the mean of {SEEDS} workloads (the least and most of Bobbin over Hadoop)"
        );
        for (at, measure) in MEASURES.iter().enumerate() {
            let ratios = ours.iter().zip(&hadoops).map(|(ours, theirs)| ours[at] / theirs[at]);
            let (least, most) = (ratios.clone().fold(f64::MAX, f64::min), ratios.fold(0.0, f64::max));
            println!(
                "{measure}: Bobbin {:.1}, Hadoop {:.1} ({least:.2} to {most:.2})",
                mean(&ours, at),
                mean(&hadoops, at)
            );
        }
    }
}
