//! Judges a schedule from its starts alone, whoever made it.

use std::collections::BTreeMap;

use crate::workload::{MILLICORES, Workload};

/// Of one container.
pub struct Start {
    pub job: usize,
    pub second: u64,
    pub node: String,
}

pub const MEASURES: [&str; 4] =
    ["utilisation, %", "mean wait, s", "on a preferred node, %", "distance from the fair share, %"];

pub fn score(workload: &Workload, starts: &[Start]) -> [f64; 4] {
    let jobs = &workload.jobs;
    assert_eq!(
        starts.len(),
        jobs.iter().map(|job| job.count as usize).sum::<usize>(),
        "not every container ran once"
    );
    let end = starts.iter().map(|start| start.second + jobs[start.job].duration).max().unwrap_or(0);
    // By second, then leaf.
    let mut used = vec![vec![0.0; workload.weights.len()]; end as usize];
    let mut wanted = used.clone();
    let (mut waited, mut placed) = (0, BTreeMap::<(usize, &str), u32>::new());
    for start in starts {
        let job = &jobs[start.job];
        for second in job.arrival..start.second + job.duration {
            wanted[second as usize][job.leaf] += job.millicores as f64 / MILLICORES as f64;
            if second >= start.second {
                used[second as usize][job.leaf] += job.millicores as f64 / MILLICORES as f64;
            }
        }
        waited += start.second - job.arrival;
        *placed.entry((start.job, &start.node)).or_default() += 1;
    }
    let local = placed
        .iter()
        .map(|((job, node), count)| jobs[*job].preferred.get(*node).map_or(0, |most| *most.min(count)));
    let preferring: u32 = jobs.iter().flat_map(|job| job.preferred.values()).sum();
    let shortfalls = used.iter().zip(&wanted).flat_map(|(used, wanted)| {
        fair_shares(&workload.weights, wanted)
            .into_iter()
            .zip(used)
            .map(|(fair, used)| (fair - used).max(0.0))
    });
    [
        100.0 * used.iter().flatten().sum::<f64>() / end as f64,
        waited as f64 / starts.len() as f64,
        100.0 * f64::from(local.sum::<u32>()) / f64::from(preferring),
        100.0 * shortfalls.sum::<f64>() / end as f64,
    ]
}

/// The cluster, divided by weight. What a leaf does not want goes to the others.
fn fair_shares(weights: &[u32], wanted: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    let need = |leaf: &usize| wanted[*leaf] / f64::from(weights[*leaf]);
    order.sort_by(|one, other| need(one).total_cmp(&need(other)));
    let (mut shares, mut room, mut weight) = (vec![0.0; weights.len()], 1.0, weights.iter().sum::<u32>());
    for leaf in order {
        shares[leaf] = wanted[leaf].min(room * f64::from(weights[leaf]) / f64::from(weight));
        (room, weight) = (room - shares[leaf], weight - weights[leaf]);
    }
    shares
}
