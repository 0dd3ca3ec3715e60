//! Tests that must reach behind the components, to make the mistakes that the audit is there to mend.

use serde_json::json;

use super::worklist::AuditStage;
use super::*;
use crate::lifecycle::{Presence, Sighting, Slot};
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
        let object = Object::decode(kind, &json!({"metadata": metadata, "spec": spec}).to_string()).unwrap();
        engine.handle(Input::Applied(object), 0);
    }
    engine
}

fn audit(engine: &mut Engine) {
    for stage in [AuditStage::Sums, AuditStage::StrayCharges, AuditStage::Charges, AuditStage::Containers] {
        engine.audit(stage);
        engine.deliver();
    }
}

#[test]
fn each_kind_of_difference_is_counted_once_and_mended() {
    let blunders: [fn(&mut Engine); 3] = [
        |engine| _ = engine.cx.scheduler.charge("n1", Resources::default(), None),
        |engine| engine.cx.scheduler.release(engine.cache.pods.charges().next().unwrap()),
        |engine| {
            let seen = Sighting {
                node: "n1".into(),
                attempt: 1,
                placed_at: 0,
                presence: Presence::Running,
                ending: None,
            };
            let ask = engine.cache.workloads.asks().values().next().unwrap().owner();
            engine.cache.workloads.tell(&ask, &mut engine.cx, |all| all.observe(Slot::default(), seen));
        },
    ];
    for blunder in blunders {
        let mut engine = engine();
        audit(&mut engine);
        blunder(&mut engine);
        audit(&mut engine);
        audit(&mut engine);
        assert_eq!(engine.audits(), Audits { runs: 3, repairs: 1 });
        assert_eq!(engine.cx.scheduler.charges().count(), 1);
    }
}
