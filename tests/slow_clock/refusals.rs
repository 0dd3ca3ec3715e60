//! A request that is refused for a passing reason is sent again, though no change in a watch calls for it.

use bobbin::engine::Reply;

use super::*;

fn denied(code: u16, by: &str) -> Reply {
    Reply::Refused { code, message: format!("{by} denied the request: not now") }
}

fn stored<'a>(simulation: &'a Simulation, name: &str) -> Option<&'a Value> {
    simulation.store.get(&Key::new("default", name).of(Kind::Pod))
}

#[test]
fn a_bind_that_the_store_fails_is_sent_again() {
    let mut simulation = simulation(json!({}));
    simulation.run_for(MINUTE);
    simulation.faults.storage_error = 1000;
    add_pod(&mut simulation, "plain", pod(1));
    simulation.run_for(MINUTE);
    assert_eq!(stored(&simulation, "plain").unwrap()["status"]["phase"], "Pending");
    simulation.faults.storage_error = 0;
    simulation.run_for(MINUTE);
    assert_eq!(stored(&simulation, "plain").unwrap()["status"]["phase"], "Running");
}

#[test]
fn a_resize_that_a_webhook_or_a_policy_denies_is_sent_again_and_an_invalid_one_is_not() {
    type Admission = fn(&Verb) -> Option<Reply>;
    fn on_resize(verb: &Verb, reply: Reply) -> Option<Reply> {
        matches!(verb, Verb::Resize(_)).then_some(reply)
    }
    let cases: [(Admission, &str); 3] = [
        (|verb| on_resize(verb, denied(400, r#"admission webhook "freeze""#)), "2"),
        (|verb| on_resize(verb, denied(422, "ValidatingAdmissionPolicy 'freeze' with binding 'all'")), "2"),
        (|verb| on_resize(verb, Reply::Refused { code: 422, message: "Pod is invalid".into() }), "1"),
    ];
    for (admission, cpu) in cases {
        let mut simulation = simulation(json!({"master": {"template": pod(1), "resize": {"cpu": "2"}}}));
        simulation.store.admission = Some(admission);
        simulation.run_for(MINUTE);
        simulation.store.admission = None;
        simulation.run_for(MINUTE);
        let (_, master) = simulation.store.list(Kind::Pod).next().unwrap();
        assert_eq!(master["spec"]["containers"][0]["resources"]["requests"]["cpu"], cpu);
    }
}

#[test]
fn an_ask_whose_pods_for_autoscalers_were_refused_shows_them_once_they_are_admitted() {
    let mut simulation = simulation(json!({"asks": [workers(3, pod(9), json!({}))]}));
    simulation.store.admission = Some(|verb| {
        matches!(verb, Verb::Create(object) if object["kind"] == "Pod").then(|| denied(403, "a quota"))
    });
    simulation.run_for(MINUTE);
    assert_eq!(live_pods(&simulation), 0);
    simulation.store.admission = None;
    simulation.run_for(6 * MINUTE);
    assert_eq!(live_pods(&simulation), 3);
}

#[test]
fn a_new_leader_keeps_the_reason_of_a_wait_while_a_slow_webhook_holds_up_its_dry_run() {
    let mut simulation = simulation(json!({"asks": [plain(9)]}));
    let job = Key::new("default", "job").of(Kind::Application);
    simulation.run_for(MINUTE);
    simulation.webhook = Some(|request| if request.target.kind == Kind::Pod { 2000 } else { 0 });
    simulation.kill_operator();
    simulation.start_operator();
    let end = simulation.now() + MINUTE;
    while simulation.step_before(end) {
        assert_eq!(status(&simulation, &job)["reason"], "NoNodeFits");
    }
}

/// Preempts the plain pod `victim` while its mark fails, for this long. Returns it a minute later.
fn victim_after_outage(outage: u64) -> Value {
    let mut simulation = simulation(json!({}));
    for (name, weight) in [("root.a", 0), ("root.b", 1)] {
        let spec = json!({"capacity": {"weight": weight}, "preemption": {"notice": "0s"}});
        let queue = json!({"metadata": {"name": name}, "spec": spec});
        simulation.store.execute(&Target::of(Kind::Queue, &queue), &Verb::Create(queue));
    }
    add_pod(&mut simulation, "settled", pod(4).in_queue("b"));
    add_pod(&mut simulation, "victim", pod(4).in_queue("a").pretends("stop-for", "1h"));
    simulation.run_for(MINUTE);
    simulation.store.admission = Some(|verb| {
        let is_mark =
            matches!(verb, Verb::PatchStatus(patch) if patch.to_string().contains("DisruptionTarget"));
        is_mark.then(|| Reply::Unknown("failed calling webhook".into()))
    });
    add_pod(&mut simulation, "claimant", pod(4).in_queue("b"));
    simulation.run_for(outage);
    simulation.store.admission = None;
    simulation.run_for(MINUTE);
    stored(&simulation, "victim").unwrap().clone()
}

#[test]
fn a_victim_is_marked_as_preempted_despite_a_short_outage_and_deleted_despite_a_long_one() {
    let fate = |outage| {
        let victim = victim_after_outage(outage);
        let is_marked = victim["status"]["conditions"].to_string().contains("PreemptionByScheduler");
        (is_marked, victim["metadata"].get("deletionTimestamp").is_some())
    };
    assert_eq!([fate(3000), fate(MINUTE)], [(true, true), (false, true)]);
}
