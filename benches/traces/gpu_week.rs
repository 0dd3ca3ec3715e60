//! A generated week of five teams on 64 nodes of 8 GPUs: notebooks, jobs of one node, and gangs of half the cluster.

use bobbin::replay::{self, Job, Replay, Stage};
use bobbin::simulator::Script;
use serde_json::json;

pub const GPU: &str = "nvidia.com/gpu";
const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const TEAMS: u32 = 5;

/// How many of a kind come in a week, how long they run, and their containers and GPUs. Together they ask for about
/// a twentieth more than the cluster has.
const KINDS: [(u32, std::ops::Range<u64>, u32, u32); 3] = [
    (1200, 30 * MINUTE..12 * HOUR, 1, 1),
    (1700, 10 * MINUTE..7 * HOUR, 1, 8),
    (14, 3 * HOUR..16 * HOUR, 32, 8),
];

/// With `has_limits`, notebooks have a limit of 12 hours, and other jobs ask for up to three times what they need.
pub fn jobs(seed: u64, has_limits: bool) -> Vec<Job> {
    let (mut random, mut jobs) = (fastrand::Rng::with_seed(seed), Vec::new());
    for (count, runs, containers, gpus) in KINDS {
        for _ in 0..count {
            let (team, run) = (random.u32(..TEAMS), random.u64(runs.clone()));
            let padded = (run * random.u64(110..300) / 100).div_ceil(HOUR) * HOUR;
            jobs.push(Job {
                submitted: random.u64(..7 * 24 * HOUR) / 1000 * 1000,
                run,
                time_limit: has_limits.then_some(if gpus == 1 { 12 * HOUR } else { padded }),
                containers,
                requests: json!({GPU: gpus.to_string(), "cpu": (8 * gpus).to_string(), "memory": format!("{}Gi", 64 * gpus)}),
                user: format!("user-{team}-{}", random.u32(..6)),
                min_count: Some(containers),
                queue: Some(format!("root.team-{team}")),
                ..Job::default()
            });
        }
    }
    jobs.sort_by_key(|job| job.submitted);
    jobs
}

pub fn play(jobs: &[Job]) -> Replay {
    let queue = |team: u32| {
        format!("{{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {{name: root.team-{team}}}}}")
    };
    let queues = (0..TEAMS).map(queue).collect::<Vec<String>>().join("\n---\n");
    let mut stage = Stage::new(Some(&Script::parse(&queues).unwrap())).unwrap();
    (0..64).for_each(|_| stage.add_node(json!({GPU: "8", "cpu": "96", "memory": "1Ti", "pods": "110"})));
    replay::play(stage, jobs, |_| {})
}
