//! The cluster that a replay runs on, and how a trace's jobs are shared among its queues.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Job, RecordedJob, RecordedNode, TraceJob};
use crate::api::{API_VERSION, SchedulerConfigSpec};
use crate::model::{Key, Kind, Target, Verb};
use crate::scheduler::DEFAULT_PARTITION;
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
    has_own_queues: bool,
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
        let has_own_queues =
            store.list(Kind::Queue).any(|(queue, _)| !["root", "root.default"].contains(&&*queue.key.name));
        Ok(Self { simulation, has_own_nodes, has_own_queues })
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

    /// Adds the nodes that came with a history, unless the manifests had nodes.
    pub fn copy_nodes(&mut self, nodes: &[RecordedNode]) -> Result<()> {
        if self.has_own_nodes {
            return Ok(());
        }
        ensure!(
            !nodes.is_empty(),
            "it has no nodes, since its maker could not list them: give some with --filename"
        );
        ensure!(
            nodes.len() <= MAX_NODES as usize,
            "it has {} nodes, and the most is {MAX_NODES}",
            nodes.len()
        );
        let config =
            self.simulation.store.list(Kind::Config).next().map(|(_, config)| config["spec"].clone());
        let label =
            serde_json::from_value::<SchedulerConfigSpec>(config.unwrap_or_default())?.partition_label;
        for RecordedNode { partition, allocatable } in nodes {
            let labels = Vec::from_iter((partition != DEFAULT_PARTITION).then_some((&*label, &**partition)));
            self.add_labelled_node(json!(allocatable), &labels);
        }
        Ok(())
    }

    pub fn add_node(&mut self, allocatable: Value) {
        self.add_labelled_node(allocatable, &[]);
    }

    fn add_labelled_node(&mut self, allocatable: Value, labels: &[(&str, &str)]) {
        let store = &mut self.simulation.store;
        let mut node = node(&format!("node-{}", store.revision), labels);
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
                min_count: Some(job.processors),
                requests,
                user: job.user.map_or("unknown".into(), |user| format!("user-{user}")),
                groups: job.group.iter().map(|group| format!("group-{group}")).collect(),
                queue: leaves[&number(job)].clone(),
                ..Job::default()
            }
        };
        trace.iter().map(job).collect()
    }

    /// Recorded jobs, each in the queue in which it ran. With placement rules it asks for the queue that it asked for
    /// then, and with no queues at all it takes the one that Bobbin makes.
    pub fn recorded_jobs(&self, recorded: &[RecordedJob], has_limits: bool) -> Vec<Job> {
        let first = recorded.first().map_or(0, |each| each.job.submitted);
        let (has_rules, has_queues) = (self.has_rules(), self.has_own_queues);
        let job = |RecordedJob { job, requested_queue }: &RecordedJob| Job {
            submitted: job.submitted - first,
            time_limit: job.time_limit.filter(|_| has_limits),
            queue: if has_rules {
                Some(requested_queue.clone())
            } else {
                job.queue.clone().filter(|_| has_queues)
            },
            ..job.clone()
        };
        recorded.iter().map(job).collect()
    }

    pub(super) fn into_simulation(mut self) -> Simulation {
        // Jobs are submitted on whole seconds, which is all that a creation time holds.
        self.simulation.run_for(WARM_UP - self.simulation.now() % 1000);
        self.simulation
    }

    fn has_rules(&self) -> bool {
        let mut configs = self.simulation.store.list(Kind::Config);
        configs.any(|(_, config)| config["spec"]["placementRules"].get(0).is_some())
    }

    /// None if placement rules choose.
    fn leaves(&self) -> Vec<String> {
        let store = &self.simulation.store;
        if self.has_rules() {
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
