//! A seeded workload in which everything has a time limit: the first in line never starts later than it was told,
//! unless something outranks it or a node goes.

use std::collections::{BTreeMap, BTreeSet};

use bobbin::engine::{Kind, Target, Verb};
use bobbin::simulator::{Faults, Simulation, node};

use crate::support::*;

const MINUTE: u64 = 60_000;
/// What faults may add to a start: a leader's absence, a stalled watch, and requests that are sent again and again.
/// A wrong backfill costs more, since the shortest run is ten minutes.
const SLACK_UNDER_FAULTS: i64 = 180;

struct Site {
    simulation: Simulation,
    random: fastrand::Rng,
    nodes: Vec<Target>,
    /// In seconds, the earliest bound that each application has been told since it was last outranked.
    told: BTreeMap<String, i64>,
    /// The applications that have had a pod on a node. A gang that must restart waits its turn again.
    started: BTreeSet<String>,
    /// Those that were told a bound and have been granted, but have no pod on a node yet.
    launching: BTreeSet<String>,
    slack: i64,
    kept: u32,
}

/// Returns how many bounds were kept.
pub fn run(seed: u64, faults: Faults, is_verbose: bool) -> u32 {
    let mut site = Site {
        simulation: Simulation::new(seed),
        random: fastrand::Rng::with_seed(seed),
        nodes: Vec::new(),
        told: BTreeMap::new(),
        started: BTreeSet::new(),
        launching: BTreeSet::new(),
        slack: 0,
        kept: 0,
    };
    // A time limit goes by the operator's clock, so one that jumps breaks any bound.
    if !seed.is_multiple_of(3) {
        (site.simulation.faults, site.slack) = (Faults { clock_jump: 0, ..faults }, SLACK_UNDER_FAULTS);
    }
    site.simulation.is_verbose = is_verbose;
    site.simulation.log_changes_of(&[Kind::Application, Kind::Pod]);
    site.set_up();
    for number in 0..site.random.u32(6..16) {
        site.submit(number);
        let pause = site.random.u64(1000..20 * MINUTE);
        site.run_for(pause);
    }
    site.run_for(3 * 24 * 60 * MINUTE);
    assert!(site.told.is_empty(), "these never started: {:?}", site.told);
    site.kept
}

impl Site {
    fn create(&mut self, kind: Kind, object: Value) -> Target {
        let target = Target::of(kind, &object);
        self.simulation.store.execute(&target, &Verb::Create(object));
        target
    }

    fn set_up(&mut self) {
        for number in 0..self.random.u32(2..6) {
            let node = self
                .create(Kind::Node, node(&format!("n{number}"), &[("rack", &format!("r{}", number % 2))]));
            self.nodes.push(node);
        }
        let spec = match self.random.u32(..4) {
            0 => json!({"maxCapacity": {"percent": 75}}),
            1 => json!({"maxMasterPercent": 20}),
            _ => json!({}),
        };
        self.create(Kind::Queue, json!({"metadata": {"name": "root.default"}, "spec": spec}));
    }

    fn submit(&mut self, number: u32) {
        let (random, room) = (&mut self.random, self.nodes.len() as u32 * 4);
        let (limit, cpu) = (random.u32(10..180), *random.choice(&[1, 1, 2, 3, 4]).unwrap());
        // A fifth of them run into their limit.
        let runs = format!("{}m", random.u32(10..=limit * 5 / 4));
        let most = (room / cpu / random.u32(1..4)).max(1);
        let (count, template) = (random.u32(1..=most), pod(cpu).pretends("run-for", &runs));
        let mut spec = json!({"timeLimit": format!("{limit}m"), "asks": [workers(count, template, json!({"minCount": count}))]});
        match random.u32(..12) {
            0 | 1 => spec["asks"][0]["minCount"] = Value::Null,
            2 => spec["topology"] = json!({"required": "rack"}),
            3 => spec["master"] = json!({"template": pod(1).pretends("run-for", &runs)}),
            4 => spec["priority"] = 1.into(),
            5 => spec["asks"][0]["timeLimit"] = spec["timeLimit"].take(),
            6 => {
                let fails_once = pod(cpu).pretends("run-for", &format!("index=0,try=0:9m {runs}"));
                let template = fails_once.pretends("exit", "index=0,try=0:1 0").pretends("stop-for", "20s");
                spec["asks"] = json!([workers(count, template, json!({"minCount": count, "retries": 1}))]);
            }
            7 => {
                spec["asks"][0]["template"]["spec"]["activeDeadlineSeconds"] = (limit * 60).into();
                (spec["asks"][0]["retries"], spec["timeLimit"]) = (1.into(), Value::Null);
            }
            _ => {}
        }
        let loses_node = random.u32(..40) == 0 && self.nodes.len() > 2;
        if loses_node {
            self.simulation.store.remove(&self.nodes.remove(0));
        }
        let is_excused = loses_node || spec["priority"] == 1;
        let metadata = json!({"name": format!("job-{number:02}"), "namespace": "default"});
        self.create(Kind::Application, merged(json!({"metadata": metadata}), json!({"spec": spec})));
        if is_excused {
            // A bound that is told before the operator has seen the change is excused too.
            self.simulation.run_for(MINUTE);
            self.simulation.take_log();
            self.told.clear();
        }
    }

    fn run_for(&mut self, duration: u64) {
        self.simulation.run_for(duration);
        for (now, change) in self.simulation.take_log() {
            let (object, status) = (&change.object, &change.object["status"]);
            let of_pod = object["metadata"]["labels"]["bobbin.dev/application"].as_str();
            let name = of_pod.unwrap_or(&change.target.key.name).to_string();
            if object["spec"]["nodeName"].is_string() {
                if let Some(told) = self.told.remove(&name) {
                    let late = (now / 1000) as i64 - told;
                    assert!(late <= self.slack, "{name} started {late} s after it was told");
                    self.kept += 1;
                }
                // A leader that is replaced in mid-launch leaves no bound behind, so an earlier application's retry goes first.
                if self.slack > 0
                    && self.started.contains(&name)
                    && change.before.as_ref().is_none_or(|pod| pod["spec"]["nodeName"].is_null())
                {
                    self.told.retain(|other, _| *other <= name || !self.launching.contains(other));
                }
                self.started.insert(name);
            } else if status["expectedStartBasis"] == "Bound" && !self.started.contains(&name) {
                let at = seconds(&status["expectedStart"]);
                self.told.entry(name).and_modify(|told| *told = at.min(*told)).or_insert(at);
            } else if status["position"].as_u64() > Some(1) {
                // Something that had left the line is back in it, such as a gang that was rolled back.
                self.told.remove(&name);
            } else if change.target.kind == Kind::Application
                && status["position"].is_null()
                && self.told.contains_key(&name)
            {
                self.launching.insert(name);
            }
        }
    }
}
