//! Grants a second in the scheduler alone, on one thread, and how that changes with each dimension.
//! With the argument `hadoop`, the same for the CapacityScheduler.

#[path = "../support/figures.rs"]
mod figures;
#[path = "../support/hadoop.rs"]
mod hadoop;
mod workload;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bobbin::scheduler::{AskId, Grant, Scheduler};
use slotmap::SecondaryMap;

use self::figures::Figures;
use self::workload::{Amounts, NODE, Size, Workload};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LARGE: Size = Size { nodes: 20_000, leaves: 1000, applications: 50_000 };
const SMALL: Size = Size { nodes: 2000, leaves: 100, applications: 5000 };
const SIZES: [Size; 5] = [
    LARGE,
    Size { nodes: SMALL.nodes, ..LARGE },
    Size { leaves: SMALL.leaves, ..LARGE },
    Size { applications: SMALL.applications, ..LARGE },
    SMALL,
];
const CHURN: Duration = Duration::from_secs(2);
const RUNS: usize = 3;

struct Cluster {
    scheduler: Scheduler,
    random: fastrand::Rng,
    sizes: SecondaryMap<AskId, Amounts>,
    running: Vec<Grant>,
    used: Amounts,
    whole: Amounts,
}

impl Cluster {
    fn new(size: Size) -> Self {
        let ((scheduler, sizes), random) = (Workload::new(size).scheduler(), fastrand::Rng::with_seed(1));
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
    fn churn(&mut self, percent: i64) -> f64 {
        self.fill(percent);
        let (started, mut granted) = (Instant::now(), 0);
        while started.elapsed() < CHURN {
            let ended = self.running.swap_remove(self.random.usize(..self.running.len()));
            (0..2).for_each(|at| self.used[at] -= self.sizes[ended.ask][at]);
            self.scheduler.release(ended.charge);
            granted += self.fill(percent);
        }
        f64::from(granted) / started.elapsed().as_secs_f64()
    }

    fn check_that_no_node_is_overfull(&self) {
        let mut nodes = HashMap::<&str, Amounts>::new();
        for grant in &self.running {
            let used = nodes.entry(&grant.node).or_default();
            (0..2).for_each(|at| used[at] += self.sizes[grant.ask][at]);
            assert!(used[0] <= NODE[0] && used[1] <= NODE[1], "{} is overfull", grant.node);
        }
    }
}

fn main() {
    let mut figures = Figures::default();
    if std::env::args().any(|argument| argument == "hadoop") {
        for size in [SMALL, LARGE] {
            for rate in hadoop::play("Churn", &[Workload::new(size).scenario()]) {
                figures.add(format!("Hadoop, {size:?}, 90% full"), rate.parse().expect("a rate"));
                figures.add(format!("Bobbin, {size:?}, 90% full"), Cluster::new(size).churn(90));
            }
        }
    } else {
        for size in [SIZES; RUNS].into_iter().flatten() {
            let mut cluster = Cluster::new(size);
            figures.add(format!("{size:?}, 90% full"), cluster.churn(90));
            figures.add(format!("{size:?}, full"), cluster.churn(100));
            cluster.check_that_no_node_is_overfull();
        }
    }
    println!("# Grants a second\n{figures}");
}
