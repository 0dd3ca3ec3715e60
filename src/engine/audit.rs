//! The engine checks its books against the pods that it knows of, and mends what differs.
//! A difference is always a bug, which this keeps from costing capacity until the next restart.

use rustc_hash::FxHashSet;

use super::Engine;
use super::applications::Application;
use super::asks::Ask;
use super::source::Owner;
use crate::lifecycle::{Cause, Ending, Slot};
use crate::model::{Key, Kind};
use crate::scheduler::ChargeId;

/// Since the engine started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Audits {
    pub runs: u64,
    pub repairs: u64,
}

impl Engine {
    pub fn audits(&self) -> Audits {
        self.audits
    }

    pub(super) fn audit(&mut self) {
        let mut differences: Vec<String> = Vec::new();
        differences.extend(
            self.scheduler.recount().into_iter().map(|whose| format!("the sums of {whose} were wrong")),
        );
        for charge in self.stray_charges() {
            self.scheduler.release(charge);
            differences.push("room was charged to no pod".into());
        }
        for pod in self.pods.keys().filter(|pod| !self.is_charged_rightly(pod)).cloned().collect::<Vec<Key>>()
        {
            self.settle_charge(&pod);
            differences.push(format!("{} was charged wrongly", pod.of(Kind::Pod)));
        }
        for (owner, slot) in self.containers_without_pods() {
            self.tell(&owner, |containers| {
                containers.vanish(slot, Ending::new(Cause::Lost, "It had no pod."))
            });
            differences.push(format!("{} counted a container that had no pod", owner.target));
        }
        for difference in &differences {
            tracing::error!(difference, "the audit has mended the books; please report this");
        }
        self.audits.runs += 1;
        self.audits.repairs += differences.len() as u64;
    }

    fn stray_charges(&self) -> Vec<ChargeId> {
        let of_pods = self.pods.values().filter_map(|pod| pod.charge);
        let of_launches = self.launches.values().map(|launch| launch.charge);
        let of_bindings = self.unbound.values().filter_map(|pod| pod.binding.as_ref()?.charge);
        let early = self.asks.values().flat_map(|ask| &ask.early_grants).map(|grant| grant.charge);
        let sources = self.asks.values().map(|ask| &ask.source);
        let sources = sources.chain(self.applications.values().map(|application| &application.source));
        let of_growth = sources.flat_map(|source| source.resizes.charges());
        let held: FxHashSet<ChargeId> =
            of_pods.chain(of_launches).chain(of_bindings).chain(early).chain(of_growth).collect();
        self.scheduler.charges().filter(|charge| !held.contains(charge)).collect()
    }

    fn containers_without_pods(&self) -> Vec<(Owner, Slot)> {
        let workers = self.asks.values().map(|ask| (Ask::owner(ask), &ask.life.containers));
        let masters =
            self.applications.values().map(|found| (Application::owner(found), &found.life.masters));
        let mut missing = Vec::new();
        for (owner, containers) in workers.chain(masters) {
            let has_pod = |pod: Key| self.pods.contains_key(&pod) || self.launches.contains_key(&pod);
            let without = containers.live_slots().filter(|slot| !has_pod(owner.pod(*slot)));
            missing.extend(without.map(|slot| (owner.clone(), slot)));
        }
        missing
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::{Input, Object, Options};
    use super::*;
    use crate::lifecycle::{Presence, Sighting};
    use crate::scheduler::Resources;

    /// With an ask, and another scheduler's pod.
    fn engine() -> Engine {
        let mut engine = Engine::new(Options::default());
        let metadata = json!({"name": "one", "namespace": "team", "uid": "a", "resourceVersion": "1"});
        let containers = json!([{"name": "main", "resources": {"requests": {"cpu": "1"}}}]);
        for (kind, spec) in [
            (Kind::Pod, json!({"nodeName": "n1", "containers": containers})),
            (Kind::Ask, json!({"application": "job", "template": {}})),
        ] {
            let object =
                Object::decode(kind, &json!({"metadata": metadata, "spec": spec}).to_string()).unwrap();
            engine.handle(Input::Applied(object), 0);
        }
        engine
    }

    #[test]
    fn each_kind_of_difference_is_counted_once_and_mended() {
        let blunders: [fn(&mut Engine); 3] = [
            |engine| _ = engine.scheduler.charge("n1", Resources::default(), None),
            |engine| engine.scheduler.release(engine.pods.values().next().unwrap().charge.unwrap()),
            |engine| {
                let seen =
                    Sighting { node: "n1".into(), attempt: 1, presence: Presence::Running, ending: None };
                engine.asks.values_mut().next().unwrap().life.containers.observe(Slot::default(), seen);
            },
        ];
        for blunder in blunders {
            let mut engine = engine();
            engine.audit();
            blunder(&mut engine);
            engine.audit();
            engine.audit();
            assert_eq!(engine.audits(), Audits { runs: 3, repairs: 1 });
            assert_eq!(engine.scheduler.charges().count(), 1);
        }
    }
}
