//! The cluster that a replay runs on, and how a trace's jobs are shared among its queues.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Job, TraceJob};
use crate::api::API_VERSION;
use crate::model::{Key, Kind, Target, Verb};
use crate::simulator::{Script, Simulation, node};

const MAX_NODES: u32 = 20_000;

/// Time for the operator to start and see the queues.
const WARM_UP: u64 = 10_000;

/// Which of a job's numbers chooses its leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Spread {
    User,
    Group,
    Queue,
}

pub struct Stage {
    simulation: Simulation,
    /// Whether the nodes came from the manifests, and so say how much memory there is.
    has_own_nodes: bool,
}

impl Stage {
    /// A cluster of these queues, nodes and settings.
    pub fn new(manifests: Option<&Script>) -> Result<Self> {
        let mut simulation = Simulation::unaudited(crate::simulator::START, 0);
        if let Some(script) = manifests {
            script.play(&mut simulation)?;
        }
        let store = &mut simulation.store;
        ensure!(
            [Kind::Application, Kind::Ask].into_iter().all(|kind| store.list(kind).next().is_none()),
            "it holds applications, and a replay takes only queues, nodes and settings"
        );
        // No autoscaler looks on, so the pods that are made for one would only cost time.
        let (config, spec) = (Key::new("", "default").of(Kind::Config), json!({"autoscalerPods": 0}));
        let new = json!({"apiVersion": API_VERSION, "kind": Kind::Config.name(), "metadata": {"name": "default"}, "spec": {}});
        store.execute(&config, &Verb::Create(new));
        store.execute(&config, &Verb::MergePatch(json!({"spec": spec})));
        let has_own_nodes = store.list(Kind::Node).next().is_some();
        Ok(Self { simulation, has_own_nodes })
    }

    pub fn has_own_nodes(&self) -> bool {
        self.has_own_nodes
    }

    /// Adds nodes of this size that have so many cpu in all, unless the manifests had nodes. The last takes what is left.
    pub fn fill(&mut self, processors: u32, cpu_of_each: u32) -> Result<()> {
        let count = if self.has_own_nodes { 0 } else { processors.div_ceil(cpu_of_each) };
        ensure!(
            count <= MAX_NODES,
            "its {processors} processors would take {count} nodes, and the most is {MAX_NODES}: raise --node-cpu"
        );
        for number in 0..count {
            let cpu = cpu_of_each.min(processors - number * cpu_of_each);
            self.add_node(json!({"cpu": cpu.to_string(), "memory": format!("{}Gi", u64::from(cpu) * 4), "pods": cpu.max(110).to_string()}));
        }
        Ok(())
    }

    pub fn add_node(&mut self, allocatable: Value) {
        let store = &mut self.simulation.store;
        let mut node = node(&format!("node-{}", store.revision), &[]);
        (node["status"]["capacity"], node["status"]["allocatable"]) = (allocatable.clone(), allocatable);
        store.execute(&Target::of(Kind::Node, &node), &Verb::Create(node));
    }

    /// A trace's jobs, each a gang with one cpu for each processor. Unless there are placement rules, the values of
    /// `spread` are dealt to the leaves in turn, the lowest first.
    pub fn jobs(&self, trace: &[TraceJob], spread: Spread, has_limits: bool) -> Vec<Job> {
        let number = |job: &TraceJob| match spread {
            Spread::User => job.user,
            Spread::Group => job.group,
            Spread::Queue => job.queue,
        };
        let mut leaves: BTreeMap<Option<u64>, Option<String>> =
            trace.iter().map(|job| (number(job), None)).collect();
        leaves.values_mut().zip(self.leaves().into_iter().cycle()).for_each(|(own, leaf)| *own = Some(leaf));
        let first = trace.first().map_or(0, |job| job.submitted);
        let job = |job: &TraceJob| {
            let mut requests = json!({"cpu": "1"});
            if let Some(memory) = job.memory.filter(|_| self.has_own_nodes) {
                requests["memory"] = format!("{memory}Ki").into();
            }
            Job {
                submitted: job.submitted - first,
                run: job.run,
                time_limit: job.estimate.filter(|_| has_limits),
                containers: job.processors,
                requests,
                user: job.user.map_or("unknown".into(), |user| format!("user-{user}")),
                group: job.group.map(|group| format!("group-{group}")),
                queue: leaves[&number(job)].clone(),
            }
        };
        trace.iter().map(job).collect()
    }

    pub(super) fn into_simulation(mut self) -> Simulation {
        // Jobs are submitted on whole seconds, which is all that a creation time holds.
        self.simulation.run_for(WARM_UP - self.simulation.now() % 1000);
        self.simulation
    }

    /// None if placement rules choose.
    fn leaves(&self) -> Vec<String> {
        let store = &self.simulation.store;
        if store.list(Kind::Config).any(|(_, config)| config["spec"]["placementRules"].get(0).is_some()) {
            return Vec::new();
        }
        let paths = || store.list(Kind::Queue).map(|(target, queue)| (&*target.key.name, queue));
        let is_parent = |path: &str| {
            paths().any(|(other, _)| other.rsplit_once('.').is_some_and(|(parent, _)| parent == path))
        };
        let leaves = paths().filter(|(path, queue)| {
            path.contains('.') && !is_parent(path) && queue["spec"]["onDemand"].is_null()
        });
        leaves.map(|(path, _)| path.into()).collect()
    }
}
