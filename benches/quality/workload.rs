//! A seeded mix of queues, sizes, durations and preferred nodes, which overloads a small cluster for a while.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::hadoop;

const NODES: u32 = 40;
const RACKS: u32 = 4;
const NODE: [i64; 2] = [16_000, 64];
const JOBS: usize = 60;
pub const MILLICORES: i64 = NODE[0] * NODES as i64;

pub struct Job {
    pub leaf: usize,
    /// In seconds, as is the duration.
    pub arrival: u64,
    pub duration: u64,
    pub count: u32,
    pub millicores: i64,
    gibibytes: i64,
    user: u32,
    /// How many of its containers would rather be on each node. Either all have a preference or none.
    pub preferred: BTreeMap<String, u32>,
}

pub struct Workload {
    pub weights: Vec<u32>,
    queues: Vec<Value>,
    /// In order of arrival.
    pub jobs: Vec<Job>,
}

impl Workload {
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let weights: Vec<u32> = (0..random.u32(3..7)).map(|_| random.u32(1..5)).collect();
        let queue = |(leaf, weight): (usize, &u32)| {
            let (ordering, minimum) = (random.choice(["Fifo", "Fair"]), random.choice([25, 100]));
            let spec = json!({"capacity": {"weight": weight}, "ordering": ordering, "userLimit": {"minimumPercent": minimum}});
            hadoop::object("Queue", &format!("root.q{leaf}"), spec)
        };
        let (queues, mut arrival) = (weights.iter().enumerate().map(queue).collect(), 0);
        let job = |_| {
            arrival += random.u64(1..12);
            let (count, doublings, mut preferred) = (random.u32(5..80), random.u32(..4), BTreeMap::new());
            if random.u32(..3) == 0 {
                (0..count).for_each(|_| {
                    *preferred.entry(format!("node-{}", random.u32(..NODES))).or_default() += 1
                });
            }
            // Cpu is always dominant, so shares can be judged by it alone.
            let (millicores, gibibytes) = (500 << doublings, random.i64(1..=2) << doublings);
            let (leaf, duration, user) =
                (random.usize(..weights.len()), random.u64(20..120), random.u32(..3));
            Job { leaf, arrival, duration, count, millicores, gibibytes, user, preferred }
        };
        let jobs = (0..JOBS).map(job).collect();
        Self { weights, queues, jobs }
    }

    pub fn cluster(&self) -> Vec<Value> {
        let nodes = (0..NODES).map(|number| hadoop::node(number, number % RACKS, NODE));
        [hadoop::config()].into_iter().chain(self.queues.clone()).chain(nodes).collect()
    }

    pub fn application(&self, number: usize) -> Value {
        let job = &self.jobs[number];
        let mut ask = json!({"name": "w", "count": job.count, "template": hadoop::template([job.millicores, job.gibibytes])});
        ask["template"]["metadata"] =
            json!({"annotations": {"sandbox.bobbin.dev/run-for": format!("{}s", job.duration)}});
        if !job.preferred.is_empty() {
            let nodes = job.preferred.iter().map(|(name, count)| json!({"name": name, "count": count}));
            ask["locality"] = json!({"nodes": nodes.collect::<Vec<Value>>()});
        }
        let spec = json!({"queue": format!("root.q{}", job.leaf), "user": format!("user-{}", job.user), "asks": [ask]});
        let mut application = hadoop::object("BatchApplication", &format!("job-{number}"), spec);
        application["metadata"]["namespace"] = "default".into();
        application
    }

    pub fn scenario(&self) -> Vec<Value> {
        let (mut documents, mut now) = (self.cluster(), 0);
        for (number, job) in self.jobs.iter().enumerate() {
            documents
                .extend([json!({"advance": format!("{}s", job.arrival - now)}), self.application(number)]);
            now = job.arrival;
        }
        documents
    }
}
