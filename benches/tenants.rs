//! What one tenant can cost the others: the engine's longest call, its work, and a quiet tenant's time to a pod.
//! The cluster is the simulator's, and each call of the engine takes as long there as it really does.
//!
//! An argument picks the cases that have it in their names. `scale` is a full cluster of 5,000 nodes, and `seeds` the
//! generated tenants of `SEEDS=0..40`.

#[path = "../tests/hostile/cases.rs"]
mod cases;
#[path = "../tests/hostile/generator.rs"]
mod generator;
#[expect(dead_code, reason = "the scenarios use the rest")]
#[path = "../tests/support/manifests.rs"]
mod manifests;
#[path = "../tests/support/seeds.rs"]
mod seeds;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/hostile/stage.rs"]
mod stage;

use std::time::Instant;

use bobbin::model::Kind;
use bobbin::scheduler::Steps;
use serde_json::json;

use cases::CASES;
use manifests::{pod, workers};
use stage::{Outcome, Stage};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NODES: u32 = 1000;
const SECONDS: u64 = 30;

fn stopwatch(call: &mut dyn FnMut() -> Steps) -> u64 {
    let (began, steps) = (Instant::now(), call());
    stage::count(began.elapsed().as_micros() as u64, steps)
}

fn show(name: &str, outcome: &Outcome, more: &str) {
    let Outcome { work, waits } = outcome;
    println!(
        "{name}: longest call {} ms; {} ms in all, at {} ns a step; to a pod {} ms, at most {}{more}",
        work.longest / 1000,
        work.total / 1000,
        work.total * 1000 / work.steps.max(1),
        outcome.mean_wait(),
        waits[waits.len() - 1],
    );
}

/// 100,000 pods, and then all that reads every one of them.
fn at_scale() {
    let mut stage = Stage::new(5000, stopwatch);
    let ask = workers(1000, pod(1).needs("cpu", "1600m"), json!({}));
    (0..100).for_each(|at| stage.submit(&format!("a{at}"), json!({"asks": [ask], "timeLimit": "10h"})));
    show_calls("scale, filling", &stage.play(120));
    let gang = workers(64, pod(32), json!({"minCount": 64}));
    stage.submit("waits", json!({"asks": [gang], "timeLimit": "1h"}));
    show_calls("scale, a gang holds room", &stage.play(SECONDS));
    stage.submit("owed", json!({"queue": "root.users.owed", "asks": [workers(1000, pod(4), json!({})), ]}));
    stage.submit("owed-gang", json!({"queue": "root.users.gang", "asks": [gang]}));
    show_calls("scale, preempting", &stage.play(SECONDS));
    stage.put(Kind::Config, "", "default", json!({"spec": {"localityWait": "1s"}}));
    show_calls("scale, the settings change", &stage.play(SECONDS));
    stage.simulation.start_operator();
    show_calls("scale, a restart", &stage.play(SECONDS));
}

/// The cluster is full, so the quiet tenant's waits are for room.
fn show_calls(name: &str, Outcome { work, .. }: &Outcome) {
    println!("{name}: longest call {} ms; {} ms in all", work.longest / 1000, work.total / 1000);
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    show("alone", &Stage::new(NODES, stopwatch).play(SECONDS), "");
    for case in CASES.iter().filter(|case| case.name.contains(&wanted)) {
        let [tenth, whole] = [case.size / 10, case.size].map(|size| {
            let mut stage = Stage::new(NODES, stopwatch);
            (case.apply)(&mut stage, size);
            stage.play(SECONDS)
        });
        let growth = whole.work.total as f64 / tenth.work.total as f64;
        show(case.name, &whole, &format!("; {growth:.1} times the work of a tenth"));
    }
    for seed in seeds::chosen().unwrap_or(0..40).filter(|_| "seeds".contains(&wanted)) {
        let mut stage = Stage::new(NODES, stopwatch);
        let what = generator::apply(&mut stage, seed);
        show(&format!("seed {seed}"), &stage.play(SECONDS / 3), &format!("; {what}"));
    }
    if "scale".contains(&wanted) {
        at_scale();
    }
}
