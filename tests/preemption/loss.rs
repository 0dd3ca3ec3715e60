//! How far a plan is from the least loss, which a search of every set of victims finds.

use std::collections::{BTreeMap, BTreeSet};

use bobbin::scheduler::*;
use fastrand::Rng;

use super::generator::UNIT;
use super::model::{Job, Model, Size};
use super::trial::Trial;

const OWNER: &str = "root.owner";
const BORROWERS: [&str; 2] = ["root.x", "root.y"];

/// No more units than this run, so that every set of them can be tried.
const MAX_UNITS: usize = 14;

/// As `docs/reference/preemption.md` has it.
const RESTART_MINUTES: u64 = 10;

/// The work that the plan loses over the least that would do, or `None` if the seed needs no victim or allows none.
pub fn ratio(seed: u64) -> Option<f64> {
    let mut random = Rng::with_seed(seed);
    let (scarce, unit) = if random.bool() { (2, 1) } else { (0, UNIT) };
    let size = |amount: i64, plenty: i64| {
        let mut size: Size = [plenty, plenty, 0, 0];
        size[scarce] = amount * unit;
        size
    };
    let nodes = (0..random.usize(2..=5)).map(|_| size([4, 8, 8][random.usize(..3)], 1000)).collect();
    let mut trial = Trial::of(seed, nodes, &tree(&mut random), PreemptionConfig::default());
    let mut job = |leaf: &str, sizes: &[i64], most: usize| {
        let (size, count) = (size(random.choice(sizes).copied().unwrap(), 1), random.usize(1..=most));
        Job { leaf: leaf.into(), user: "ann", priority: 0, size, count, is_gang: random.u32(..3) == 0 }
    };
    for number in 0..20 {
        trial.submit(job(BORROWERS[number % 2], &[1, 1, 2, 2, 3, 4, 8], 3));
        while units(&trial.model).len() < MAX_UNITS && trial.grant() {}
        trial.freeze(number);
    }
    let claimant = job(OWNER, &[1, 2, 3, 4, 8], 4);
    let (size, count) = (claimant.size, claimant.count);
    trial.submit(claimant);
    let is_within_guarantee = size[scarce] * count as i64 <= trial.model.queues[OWNER].guarantee[scarce];
    let least = least_loss(&trial, scarce, size, count).filter(|least| is_within_guarantee && *least > 0)?;
    while trial.grant() {}
    let plan = trial.plan(&BTreeSet::new(), CandidateState::Running);
    let victims: Vec<usize> = trial.takings(&plan).iter().map(|taking| taking.pod).collect();
    let left = count - trial.model.running(trial.model.jobs.len() - 1);
    let is_enough = trial.model.places_for(size, left, &freed(&trial.model, &victims)) >= left;
    // A plan that lets in only some of the containers cannot be compared.
    is_enough.then(|| loss(&trial, scarce, &victims) as f64 / least as f64)
}

fn tree(random: &mut Rng) -> BTreeMap<String, QueueSpec> {
    let weights = [6, random.i64(0..=1), random.i64(0..=2)];
    let queue = |weight: i64| {
        let claim = CapacityClaim::new(Capacity::Weight(weight * ONE), Maximum::Percent(WHOLE));
        QueueSpec { claims: [(DEFAULT_PARTITION.into(), claim)].into(), ..QueueSpec::default() }
    };
    [OWNER].into_iter().chain(BORROWERS).map(String::from).zip(weights.map(queue)).collect()
}

fn units(model: &Model) -> BTreeSet<Vec<usize>> {
    model.pods.keys().map(|pod| model.unit(*pod)).collect()
}

fn freed(model: &Model, pods: &[usize]) -> Vec<(usize, Size)> {
    pods.iter().map(|pod| (*pod, model.size_of(&[*pod]))).collect()
}

fn loss(trial: &Trial, scarce: usize, pods: &[usize]) -> u64 {
    let minutes = |pod: &usize| trial.minutes_run[trial.model.pods[pod].job] + RESTART_MINUTES;
    pods.iter().map(|pod| trial.model.size_of(&[*pod])[scarce] as u64 * minutes(pod)).sum()
}

fn least_loss(trial: &Trial, scarce: usize, size: Size, count: usize) -> Option<u64> {
    let (model, units) = (&trial.model, Vec::from_iter(units(&trial.model)));
    let mut least: Option<u64> = None;
    let mut sets = vec![(Vec::new(), 0)];
    while let Some((pods, next)) = sets.pop() {
        let keeps_its_own = |queue: &&str| {
            let left = model.used(queue, &pods)[scarce];
            left == model.used(queue, &[])[scarce] || left >= model.queues[*queue].guarantee[scarce]
        };
        let lost = loss(trial, scarce, &pods);
        // More victims would only lose more, or wrong a queue further.
        if least.is_some_and(|least| least <= lost) || !BORROWERS.iter().all(keeps_its_own) {
            continue;
        } else if model.places_for(size, count, &freed(model, &pods)) >= count {
            least = Some(lost);
        } else {
            sets.extend((next..units.len()).map(|at| ([&pods[..], &units[at]].concat(), at + 1)));
        }
    }
    least
}
