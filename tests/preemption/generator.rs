//! Seeded nodes, trees and jobs. They are small, so that the model can try everything.

use std::collections::BTreeMap;

use bobbin::scheduler::*;
use fastrand::Rng;

use super::model::{Job, Size};

/// Large enough that no guarantee rounds down to nothing.
const UNIT: i64 = 1000;

fn size(cpu: i64, memory: i64) -> Size {
    [cpu * UNIT, memory * UNIT]
}

pub fn nodes(random: &mut Rng) -> Vec<Size> {
    (0..random.usize(1..=4)).map(|_| size(random.i64(3..=10), random.i64(4..=12))).collect()
}

/// By path, up to three levels deep.
pub fn tree(random: &mut Rng) -> BTreeMap<String, QueueSpec> {
    let (mut tree, mut parents) = (BTreeMap::new(), vec![(ROOT_QUEUE.to_owned(), 1)]);
    while let Some((parent, depth)) = parents.pop() {
        for name in &["a", "b", "c"][..random.usize(2..=3)] {
            let path = format!("{parent}.{name}");
            tree.insert(path.clone(), queue(random));
            if depth < 3 && random.u32(..3 * depth) == 0 {
                parents.push((path, depth + 1));
            }
        }
    }
    tree
}

fn queue(random: &mut Rng) -> QueueSpec {
    let capacity = match random.u32(..4) {
        0 => Capacity::Percent(random.i64(1..=6) * 10 * ONE),
        _ => Capacity::Weight(random.i64(0..=4) * ONE),
    };
    let maximum = match random.u32(..8) {
        0 => Maximum::Absolute([(Resource::Cpu, random.i64(3..=12) * UNIT)].into_iter().collect()),
        1 => Maximum::Percent(random.i64(4..=9) * 10 * ONE),
        _ => Maximum::Percent(WHOLE),
    };
    let user_limit = UserLimit {
        minimum: [25, 50, 100, 100][random.usize(..4)] * ONE,
        factor: (random.u32(..6) == 0).then(|| random.i64(1..=3) * ONE),
        weights: (random.u32(..6) == 0).then(|| ("ann".into(), 2 * ONE)).into_iter().collect(),
    };
    QueueSpec {
        claims: [(DEFAULT_PARTITION.into(), CapacityClaim { capacity, maximum })].into(),
        priority: i32::from(random.u32(..6) == 0),
        is_fair: random.u32(..4) == 0,
        user_limit,
        is_preemptible: (random.u32(..12) == 0).then_some(false),
        preempts_within: (random.u32(..5) == 0).then_some(true),
        ..QueueSpec::default()
    }
}

pub fn job(random: &mut Rng, leaves: &[String]) -> Job {
    let is_gang = random.u32(..4) == 0;
    Job {
        leaf: leaves[random.usize(..leaves.len())].clone(),
        user: ["ann", "bob", "cy"][random.usize(..3)],
        priority: random.i32(0..3),
        size: size(random.i64(1..=4), random.i64(1..=3)),
        count: if is_gang { random.usize(2..=3) } else { random.usize(1..=12) },
        is_gang,
    }
}
