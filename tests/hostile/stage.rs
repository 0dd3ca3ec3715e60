//! A simulated cluster that a noisy tenant shares with a quiet one, whose short containers keep turning over.

use std::cell::Cell;
use std::collections::BTreeMap;

use bobbin::model::{Key, Kind, Reply, Verb};
use bobbin::simulator::{START, Simulation, Stopwatch, node};
use serde_json::{Value, json};

use super::manifests::{Template, pod, workers};

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOST: &str = "kubernetes.io/hostname";

/// The calls of the engine so far, in the stopwatch's microseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub longest: u64,
    pub total: u64,
    pub steps: u64,
}

thread_local!(static WORK: Cell<Work> = Cell::default());

/// For a stopwatch, which returns the microseconds too.
pub fn count(micros: u64, steps: u64) -> u64 {
    let Work { longest, total, steps: before } = WORK.get();
    WORK.set(Work { longest: longest.max(micros), total: total + micros, steps: before + steps });
    micros
}

#[derive(Debug)]
pub struct Outcome {
    pub work: Work,
    /// From each of the quiet tenant's applications to its pod, the shortest first. One that got none counts until the end.
    pub waits: Vec<u64>,
}

impl Outcome {
    pub fn mean_wait(&self) -> u64 {
        self.waits.iter().sum::<u64>() / self.waits.len() as u64
    }
}

pub struct Stage {
    pub simulation: Simulation,
    pub nodes: u32,
    /// The size of what the noisy tenant has applied, as JSON.
    pub applied_bytes: usize,
    submitted: u32,
}

impl Stage {
    /// The nodes are in ten zones, and have 32 cpu each. `root.users` makes its leaves on demand.
    pub fn new(nodes: u32, stopwatch: Stopwatch) -> Self {
        let mut simulation = Simulation::unaudited(START, 0);
        simulation.stopwatch = Some(stopwatch);
        let mut stage = Self { simulation, nodes, applied_bytes: 0, submitted: 0 };
        for number in 0..nodes {
            let mut node = node(&format!("n{number}"), &[(ZONE, &format!("z{}", number % 10))]);
            json_patch::merge(&mut node["status"]["allocatable"], &json!({"cpu": "32", "memory": "128Gi"}));
            stage.put(Kind::Node, "", &format!("n{number}"), node);
        }
        let on_demand = json!({"onDemand": {"maxQueues": 10_000}});
        for (path, spec) in [("root.noisy", json!({})), ("root.quiet", json!({})), ("root.users", on_demand)]
        {
            stage.put(Kind::Queue, "", path, json!({"spec": spec}));
        }
        let short = workers(100_000, pod(1).pretends("run-for", "2s"), json!({"maxRunning": 20}));
        stage.put(
            Kind::Application,
            "quiet",
            "steady",
            json!({"spec": {"queue": "root.quiet", "asks": [short]}}),
        );
        stage.simulation.run_for(5000);
        (stage.applied_bytes, _) = (0, WORK.take());
        stage
    }

    pub fn put(&mut self, kind: Kind, namespace: &str, name: &str, mut object: Value) {
        json_patch::merge(&mut object, &json!({"metadata": {"name": name, "namespace": namespace}}));
        let reply = self.simulation.store.execute(&Key::new(namespace, name).of(kind), &Verb::Create(object));
        let Reply::Done(stored) = reply else { panic!("{name}: {reply:?}") };
        self.applied_bytes += stored.len();
    }

    /// Gives a queue a maximum.
    pub fn cap(&mut self, queue: &str, percent: u32) {
        let edit = Verb::MergePatch(json!({"spec": {"maxCapacity": {"percent": percent}}}));
        assert_eq!(self.simulation.store.execute(&Key::new("", queue).of(Kind::Queue), &edit).error(), None);
    }

    /// An application of the noisy tenant's, in its queue unless the spec names another.
    pub fn submit(&mut self, name: &str, mut spec: Value) {
        spec["queue"] = spec.get("queue").cloned().unwrap_or("root.noisy".into());
        self.put(Kind::Application, "noisy", name, json!({"spec": spec}));
    }

    /// A plain pod of the noisy tenant's.
    pub fn add_pod(&mut self, name: &str, template: Template) {
        let mut pod = json!({"metadata": {"labels": {"bobbin.dev/queue": "root.noisy"}}, "spec": {"schedulerName": "bobbin"}});
        json_patch::merge(&mut pod, &template.0);
        self.put(Kind::Pod, "noisy", name, pod);
    }

    /// Plays so many seconds, in which the quiet tenant also submits an application about every half.
    pub fn play(&mut self, seconds: u64) -> Outcome {
        self.simulation.log_changes_of(&[Kind::Pod]);
        let (mut waiting, mut waits) = (BTreeMap::new(), Vec::new());
        let spec =
            json!({"queue": "root.quiet", "asks": [workers(1, pod(1).pretends("run-for", "1s"), json!({}))]});
        let applied_bytes = self.applied_bytes;
        for _ in 0..2 * seconds {
            self.submitted += 1;
            let name = format!("probe-{}", self.submitted);
            self.put(Kind::Application, "quiet", &name, json!({"spec": spec}));
            waiting.insert(name, self.simulation.now());
            // Not in step with anything that is done once a second.
            self.simulation.run_for(487);
            for (at, change) in self.simulation.take_log() {
                let application = change.object["metadata"]["labels"]["bobbin.dev/application"].as_str();
                waits.extend(application.and_then(|name| waiting.remove(name)).map(|since| at - since));
            }
        }
        waits.extend(waiting.into_values().map(|since| self.simulation.now() - since));
        waits.sort_unstable();
        self.applied_bytes = applied_bytes;
        Outcome { work: WORK.take(), waits }
    }

    /// With the queues that have been made on demand, and the devices that only its case has.
    pub fn bytes_stored_by(&self, namespace: &str) -> u64 {
        let all = Kind::WATCHED.into_iter().flat_map(|kind| self.simulation.store.list(kind));
        let is_own = |key: &Key| *key.namespace == *namespace || key.name.starts_with("root.users.");
        all.filter(|(target, _)| is_own(&target.key) || target.kind == Kind::DeviceSlice)
            .map(|(_, object)| object.to_string().len() as u64)
            .sum()
    }
}
