//! Grants a second in the scheduler alone, on one thread, and how that changes with each dimension.

use std::time::Instant;

use bobbin::scheduler::*;
use slotmap::SecondaryMap;

#[derive(Clone, Copy, Debug)]
struct Size {
    nodes: u32,
    /// Under parents of 25 each.
    leaves: u32,
    applications: u32,
}

const LARGE: Size = Size { nodes: 20_000, leaves: 1000, applications: 50_000 };
const SIZES: [Size; 4] = [
    LARGE,
    Size { nodes: 2000, ..LARGE },
    Size { leaves: 100, ..LARGE },
    Size { applications: 5000, ..LARGE },
];
const NODE: [i64; 2] = [32_000, 128];
const USERS_OF_A_LEAF: u32 = 4;
const CHURN: u32 = 200_000;
const RUNS: usize = 3;

struct Cluster {
    scheduler: Scheduler,
    random: fastrand::Rng,
    /// Each ask's millicores and GiB.
    sizes: SecondaryMap<AskId, [i64; 2]>,
    running: Vec<Grant>,
    used: [i64; 2],
    whole: [i64; 2],
}

fn resources([cpu, gibibytes]: [i64; 2], pods: i64) -> Resources {
    [(Resource::Cpu, cpu), (Resource::Memory, gibibytes << 30), (Resource::Pods, pods)].into_iter().collect()
}

impl Cluster {
    fn new(size: Size) -> Self {
        let (mut scheduler, mut random) = (Scheduler::new(Config::default()), fastrand::Rng::with_seed(1));
        for number in 0..size.nodes {
            let spec = NodeSpec { allocatable: resources(NODE, 110), ready: true, ..NodeSpec::default() };
            scheduler.set_node(&format!("node-{number}"), spec);
        }
        let parents = (0..size.leaves / 25).map(|parent| format!("root.p{parent}"));
        let leaves: Vec<String> =
            (0..size.leaves).map(|leaf| format!("root.p{}.l{leaf}", leaf / 25)).collect();
        for path in parents.chain(leaves.clone()) {
            let claim =
                Claim { capacity: Capacity::Weight(random.i64(1..5)), maximum: Maximum::Percent(WHOLE / 2) };
            let user_limit = UserLimit { minimum: WHOLE / 4, factor: Some(2 * ONE), ..UserLimit::default() };
            let spec = QueueSpec {
                claims: [(DEFAULT_PARTITION.into(), claim)].into(),
                user_limit,
                ..QueueSpec::default()
            };
            scheduler.set_queue(&path, Some(spec));
        }
        let mut sizes = SecondaryMap::new();
        for number in 0..size.applications {
            let application = scheduler.add_application(ApplicationSpec {
                queue: leaves[random.usize(..leaves.len())].as_str().into(),
                user: format!("user-{}", random.u32(..USERS_OF_A_LEAF)).into(),
                arrival: Arrival { created: number.into(), ..Arrival::default() },
                priority: 0,
            });
            let each = [500 << random.u32(..4), 1 << random.u32(..5)];
            let spec = AskSpec {
                partition: DEFAULT_PARTITION.into(),
                request: resources(each, 1),
                ..AskSpec::default()
            };
            let ask = scheduler.add_ask(application, spec);
            scheduler.set_wanted(ask, random.u32(100..1000));
            sizes.insert(ask, each);
        }
        let whole = NODE.map(|each| each * i64::from(size.nodes));
        Self { scheduler, random, sizes, running: Vec::new(), used: [0; 2], whole }
    }

    /// Until cpu or memory is so full, or nothing fits. Returns how many were granted.
    fn fill(&mut self, percent: i64) -> u32 {
        let mut granted = 0;
        while (0..2).all(|at| self.used[at] * 100 < self.whole[at] * percent)
            && let Some(grant) = self.scheduler.grant(0).pop()
        {
            (0..2).for_each(|at| self.used[at] += self.sizes[grant.ask][at]);
            self.running.push(grant);
            granted += 1;
        }
        granted
    }

    /// Grants a second, as containers end at random and others take their place. The endings are timed too.
    fn churn(&mut self, percent: i64) -> u64 {
        self.fill(percent);
        let (started, mut granted) = (Instant::now(), 0);
        while granted < CHURN {
            let ended = self.running.swap_remove(self.random.usize(..self.running.len()));
            (0..2).for_each(|at| self.used[at] -= self.sizes[ended.ask][at]);
            self.scheduler.release(ended.charge);
            granted += self.fill(percent);
        }
        (f64::from(granted) / started.elapsed().as_secs_f64()) as u64
    }

    fn check_that_no_node_is_overfull(&self) {
        let mut nodes = std::collections::HashMap::<&str, [i64; 2]>::new();
        for grant in &self.running {
            let used = nodes.entry(&grant.node).or_default();
            (0..2).for_each(|at| used[at] += self.sizes[grant.ask][at]);
            assert!(used[0] <= NODE[0] && used[1] <= NODE[1], "{} is overfull", grant.node);
        }
    }
}

fn measure(size: Size) -> [u64; 2] {
    let mut cluster = Cluster::new(size);
    let rates = [90, 100].map(|percent| cluster.churn(percent));
    cluster.check_that_no_node_is_overfull();
    rates
}

fn main() {
    println!("Grants a second in the core: median (least to most) of {RUNS} runs");
    for size in SIZES {
        let runs = [(); RUNS].map(|()| measure(size));
        let [roomy, full] = [0, 1].map(|phase| {
            let mut rates = runs.map(|run| run[phase]);
            rates.sort_unstable();
            format!("{} ({} to {})", rates[RUNS / 2], rates[0], rates[RUNS - 1])
        });
        println!("  {size:?}: 90% full {roomy}; full {full}");
    }
}
