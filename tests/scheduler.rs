//! The scheduler against a plain model that recomputes everything, under seeded changes.

use std::collections::BTreeMap;

use bobbin::scheduler::*;

const LEAVES: [&str; 3] = ["root.a.x", "root.a.y", "root.b"];
const PARTITIONS: [&str; 2] = [DEFAULT_PARTITION, "p"];

struct Wanted {
    id: AskId,
    application: ApplicationId,
    queue: &'static str,
    spec: AskSpec,
    count: u32,
}

struct Held {
    charge: ChargeId,
    node: Name,
    request: Resources,
    /// Empty for another scheduler's pod.
    queue: &'static str,
}

struct Model {
    scheduler: Scheduler,
    random: fastrand::Rng,
    nodes: BTreeMap<Name, NodeSpec>,
    maximums: BTreeMap<&'static str, i64>,
    asks: Vec<Wanted>,
    held: Vec<Held>,
}

fn resources(cpu: i64, memory: i64, gpus: i64, pods: i64) -> Resources {
    [(Resource::Cpu, cpu), (Resource::Memory, memory), (Resource::named("gpu"), gpus), (Resource::Pods, pods)]
        .into_iter()
        .collect()
}

impl Model {
    fn new(seed: u64) -> Self {
        let scheduler = Scheduler::new(Config { partition_label: "partition".into(), ..Config::default() });
        let (nodes, maximums, asks, held) = Default::default();
        let mut model =
            Self { scheduler, random: fastrand::Rng::with_seed(seed), nodes, maximums, asks, held };
        ["root.a"].into_iter().chain(LEAVES).for_each(|queue| model.edit_queue(queue));
        model
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn node_name(&mut self) -> Name {
        format!("n{}", self.random.u32(..6)).into()
    }

    fn request(&mut self) -> Resources {
        resources(self.random.i64(1..5), self.random.i64(0..5), self.random.i64(0..5) / 4, 1)
    }

    fn edit_queue(&mut self, path: &'static str) {
        let maximum = self.random.i64(0..30);
        let claim = CapacityClaim {
            capacity: Capacity::Weight(self.random.i64(0..3)),
            maximum: Maximum::Absolute([(Resource::Cpu, maximum)].into_iter().collect()),
        };
        self.scheduler.set_queue(
            path,
            Some(QueueSpec {
                is_fair: self.random.bool(),
                claims: PARTITIONS.map(|name| (name.into(), claim.clone())).into(),
                ..QueueSpec::default()
            }),
        );
        self.maximums.insert(path, maximum);
    }

    fn edit_node(&mut self) {
        let labels = [("partition", self.pick(&PARTITIONS)), ("disk", self.pick(&["ssd", "hdd"]))]
            .map(|(key, value)| (key.into(), value.into()));
        let allocatable = resources(
            self.random.i64(2..12),
            self.random.i64(2..12),
            self.random.i64(0..3),
            self.random.i64(1..8),
        );
        let (name, spec) = (
            self.node_name(),
            NodeSpec {
                labels: labels.into(),
                allocatable,
                ready: self.random.u32(..8) > 0,
                ..NodeSpec::default()
            },
        );
        self.scheduler.set_node(&name, spec.clone());
        self.nodes.insert(name, spec);
    }

    fn add_ask(&mut self) {
        let (queue, count) = (self.pick(&LEAVES), self.random.u32(1..6));
        let selector = self.random.bool().then(|| ("disk".into(), "ssd".into())).into_iter().collect();
        let spec = AskSpec {
            partition: self.pick(&PARTITIONS).into(),
            request: self.request(),
            filter: NodeFilter { selector, ..NodeFilter::default() },
            avoid: self.random.bool().then(|| self.node_name()).into_iter().collect(),
            gang: (self.random.u32(..5) == 0).then_some(GangId::Application),
            ..AskSpec::default()
        };
        let application = self
            .scheduler
            .add_application(ApplicationSpec { queue: queue.into(), ..ApplicationSpec::default() });
        let id = self.scheduler.add_ask(application, spec.clone());
        self.scheduler.set_wanted(id, count);
        self.scheduler.set_together(id, if spec.gang.is_some() { count } else { 0 });
        self.asks.push(Wanted { id, application, queue, spec, count });
    }

    fn change_something(&mut self) {
        match self.random.u32(..12) {
            0 | 1 => self.edit_node(),
            2 => {
                let name = self.node_name();
                self.scheduler.remove_node(&name);
                self.nodes.remove(&name);
            }
            3 => {
                let queue = self.pick(&["root.a", "root.a.x", "root.b"]);
                self.edit_queue(queue);
            }
            4 | 5 => self.add_ask(),
            6 if !self.asks.is_empty() => {
                let ask = self.asks.swap_remove(self.random.usize(..self.asks.len()));
                self.scheduler.remove_application(ask.application);
            }
            7 => {
                let (node, request) = (self.node_name(), self.request());
                self.held.push(Held {
                    charge: self.scheduler.charge(&node, request.clone(), None),
                    node,
                    request,
                    queue: "",
                });
            }
            _ if !self.held.is_empty() => {
                let held = self.held.swap_remove(self.random.usize(..self.held.len()));
                self.scheduler.release(held.charge);
            }
            _ => {}
        }
    }

    /// A deleted node's pods stay in the partition that it was last in, which the model does not track.
    fn end_pods_on_deleted_nodes(&mut self) {
        for held in self.held.extract_if(.., |held| !self.nodes.contains_key(&held.node)) {
            self.scheduler.release(held.charge);
        }
    }

    fn may_run(&self, ask: &Wanted, name: &Name) -> bool {
        let (node, request) = (&self.nodes[name], &ask.spec.request);
        let mut free = node.allocatable.clone();
        self.held.iter().filter(|held| held.node == *name).for_each(|held| free -= &held.request);
        let in_partition = |node: &Name| self.nodes[node].labels["partition"] == ask.spec.partition;
        let within_maximum = |(queue, maximum): (&&str, &i64)| {
            let held =
                self.held.iter().filter(|held| held.queue.starts_with(queue) && in_partition(&held.node));
            !ask.queue.starts_with(queue)
                || held
                    .map(|held| &held.request)
                    .chain([request])
                    .map(|each| each.get(&Resource::Cpu))
                    .sum::<i64>()
                    <= *maximum
        };
        ask.count > 0
            && node.ready
            && in_partition(name)
            && ask.spec.filter.selector.iter().all(|(key, value)| node.labels[key] == *value)
            && !ask.spec.avoid.contains(name)
            && request.iter().all(|(resource, need)| need <= free.get(&resource))
            && self.maximums.iter().all(within_maximum)
    }

    /// Returns how many grants there were.
    fn settle(&mut self) -> u32 {
        let mut grants = 0;
        while let batch = self.scheduler.grant(0)
            && !batch.is_empty()
        {
            let gang =
                self.asks.iter().find(|wanted| wanted.id == batch[0].ask && wanted.spec.gang.is_some());
            assert!(gang.is_none_or(|gang| gang.count as usize == batch.len()), "part of a gang");
            for Grant { ask, node, charge } in batch {
                let at = self.asks.iter().position(|wanted| wanted.id == ask).unwrap();
                assert!(self.may_run(&self.asks[at], &node), "an illegal grant");
                self.asks[at].count -= 1;
                self.held.push(Held {
                    charge,
                    node,
                    request: self.asks[at].spec.request.clone(),
                    queue: self.asks[at].queue,
                });
                grants += 1;
            }
        }
        for ask in self.asks.iter().filter(|ask| ask.spec.gang.is_none()) {
            self.scheduler.catch_up(0);
            let why = self.scheduler.why(ask.id, 0);
            let is_held_back = matches!(
                why,
                Some(Wait::QueueLimit { is_held: true, .. } | Wait::NoNodeFits { cause: NoFit::Held, .. })
            );
            assert!(
                is_held_back || !self.nodes.keys().any(|node| self.may_run(ask, node)),
                "an ask that could run waits for {why:?}"
            );
        }
        for ask in &self.asks {
            self.scheduler.catch_up(0);
            assert_eq!(self.scheduler.why(ask.id, 0).is_some(), ask.count > 0, "what waits says why");
        }
        assert_eq!(self.scheduler.grant(0), [], "planning again changes nothing");
        grants
    }
}

#[test]
fn every_grant_is_legal_and_nothing_waits_that_could_run_but_for_a_hold() {
    let mut grants = 0;
    for seed in 0..200 {
        println!("seed {seed}");
        let mut model = Model::new(seed);
        for _ in 0..100 {
            (0..model.random.u32(1..4)).for_each(|_| model.change_something());
            model.end_pods_on_deleted_nodes();
            grants += model.settle();
        }
    }
    assert!(grants > 5000, "only {grants} grants were checked");
}
