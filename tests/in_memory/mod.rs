//! The simulator as a [`World`], with the checker auditing every step.

use bobbin::engine::{Kind, Reply, Target, Verb};
use bobbin::simulator::{START, Simulation};

use crate::support::{Value, World};

pub const STEP: u64 = 100;
const MAX_STEPS: u32 = 600;
/// Longer than a preemption's notice and a gang's patience, and long enough for the checker to judge progress.
const REACTION: u64 = 20_000;

struct Simulated {
    simulation: Simulation,
    is_operator_down: bool,
}

/// `JITTER` is a seed for uneven latencies, and for the part of a second at which the scenario begins.
pub fn world() -> Box<dyn World> {
    let Ok(seed) = std::env::var("JITTER") else { return world_of(Simulation::new(0)) };
    let seed: u64 = seed.parse().expect("JITTER is a number");
    let mut simulation = Simulation::starting_at(START + fastrand::Rng::with_seed(seed).u64(..1000), seed);
    simulation.has_jitter = true;
    world_of(simulation)
}

pub fn world_of(simulation: Simulation) -> Box<dyn World> {
    Box::new(Simulated { simulation, is_operator_down: false })
}

#[track_caller]
fn done(reply: Reply) {
    assert!(matches!(reply, Reply::Done(_)), "{reply:?}");
}

impl World for Simulated {
    fn namespace(&self) -> String {
        "default".into()
    }

    fn now(&self) -> i64 {
        self.simulation.now() as i64 / 1000
    }

    fn create(&mut self, kind: Kind, object: Value) {
        done(self.simulation.store.execute(&Target::of(kind, &object), &Verb::Create(object)));
    }

    fn patch(&mut self, target: &Target, patch: Value) {
        done(self.simulation.store.execute(target, &Verb::MergePatch(patch)));
    }

    fn delete(&mut self, target: &Target) {
        done(self.simulation.store.delete(target));
    }

    fn evict(&mut self, pod: &Target) {
        done(self.simulation.store.evict(pod));
    }

    fn list(&mut self, kind: Kind) -> Vec<Value> {
        self.simulation.store.list(kind).map(|(_, object)| object.clone()).collect()
    }

    fn kill_operator(&mut self) {
        self.simulation.kill_operator();
        self.is_operator_down = true;
    }

    fn advance(&mut self, steps_so_far: u32) -> bool {
        if std::mem::take(&mut self.is_operator_down) {
            self.simulation.start_operator();
        }
        self.simulation.run_for(STEP);
        steps_so_far < MAX_STEPS
    }

    fn steps_to_react(&self) -> u32 {
        (REACTION / STEP) as u32
    }
}
