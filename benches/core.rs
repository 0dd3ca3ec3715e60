//! Grants a second in the scheduler alone, on one thread.

use std::time::Instant;

use bobbin::scheduler::*;

struct Size {
    nodes: u32,
    /// Under root there are this many parents, each with this many leaves.
    fan_out: u32,
    applications: u32,
}

const SIZES: [Size; 2] = [
    Size { nodes: 2_000, fan_out: 10, applications: 5_000 },
    Size { nodes: 20_000, fan_out: 32, applications: 50_000 },
];
const CHURN: u32 = 100_000;
const RUNS: usize = 3;

fn resources(cpu: i64, gibibytes: i64, pods: i64) -> Resources {
    [(Resource::Cpu, cpu), (Resource::Memory, gibibytes << 30), (Resource::Pods, pods)].into_iter().collect()
}

fn cluster(size: &Size, random: &mut fastrand::Rng) -> Scheduler {
    let mut scheduler = Scheduler::new(Config::default());
    for number in 0..size.nodes {
        let spec = NodeSpec { allocatable: resources(32_000, 128, 110), ready: true, ..NodeSpec::default() };
        scheduler.set_node(&format!("node-{number}"), spec);
    }
    let parents: Vec<String> = (0..size.fan_out).map(|parent| format!("root.p{parent}")).collect();
    let leaves: Vec<String> = parents
        .iter()
        .flat_map(|parent| (0..size.fan_out).map(move |leaf| format!("{parent}.l{leaf}")))
        .collect();
    for path in parents.iter().chain(&leaves) {
        let claim =
            Claim { capacity: Capacity::Weight(random.i64(1..5)), maximum: Maximum::Percent(WHOLE / 2) };
        scheduler.set_queue(
            path,
            Some(QueueSpec { claims: [(DEFAULT_PARTITION.into(), claim)].into(), ..QueueSpec::default() }),
        );
    }
    for number in 0..size.applications {
        let arrival = Arrival { created: number.into(), ..Arrival::default() };
        let application = scheduler.add_application(ApplicationSpec {
            queue: leaves[random.usize(..leaves.len())].as_str().into(),
            arrival,
            ..ApplicationSpec::default()
        });
        let request = resources(500 << random.u32(..4), 1 << random.u32(..5), 1);
        let ask = scheduler.add_ask(
            application,
            AskSpec { partition: DEFAULT_PARTITION.into(), request, ..AskSpec::default() },
        );
        scheduler.set_wanted(ask, random.u32(100..1000));
    }
    scheduler
}

/// Grants a second while filling an empty cluster, and then in a full one with containers ending.
fn measure(size: &Size) -> [u64; 2] {
    let mut random = fastrand::Rng::with_seed(1);
    let mut scheduler = cluster(size, &mut random);
    let started = Instant::now();
    let mut running: Vec<ChargeId> =
        std::iter::from_fn(|| scheduler.grant(0).pop()).map(|grant| grant.charge).collect();
    let filling = running.len() as f64 / started.elapsed().as_secs_f64();

    let (started, mut granted) = (Instant::now(), 0);
    while granted < CHURN {
        scheduler.release(running.swap_remove(random.usize(..running.len())));
        while let Some(grant) = scheduler.grant(0).pop() {
            running.push(grant.charge);
            granted += 1;
        }
    }
    [filling as u64, (f64::from(granted) / started.elapsed().as_secs_f64()) as u64]
}

fn main() {
    println!("Grants a second in the core: median (least to most) of {RUNS} runs");
    for size in &SIZES {
        let runs = [(); RUNS].map(|()| measure(size));
        let [filling, full] = [0, 1].map(|phase| {
            let mut rates = runs.map(|run| run[phase]);
            rates.sort_unstable();
            format!("{} ({} to {})", rates[RUNS / 2], rates[0], rates[RUNS - 1])
        });
        let (nodes, leaves, applications) = (size.nodes, size.fan_out.pow(2), size.applications);
        println!(
            "  {nodes} nodes, {leaves} leaves, {applications} applications: filling {filling}; full, with endings {full}"
        );
    }
}
