use bobbin::engine::Kind;

use crate::support::*;

fn ask_for(c: &Cluster, count: u32) {
    c.create(Kind::Ask, "job-made", json!({"application": "job", "count": count, "template": pod(1)}));
}

fn beat(c: &Cluster, application: &str, number: u32) {
    c.patch(Kind::Application, application, json!({"status": {"report": {"heartbeat": number.to_string()}}}));
}

#[test]
fn an_ask_that_a_master_made_ends_with_its_attempt_even_across_a_restart() {
    let c = cluster(2);
    c.submit("job", json!({"master": {"template": pod(1)}}));
    c.application("job", json!({"phase": "Running"}));
    ask_for(&c, 2);
    c.until("its label", || label(&c.get(Kind::Ask, "job-made"), "attempt"), |attempt| attempt == "1");
    let master = c.running("job", "role=master");
    c.kill_operator();
    c.finish(&master, "1");
    c.running("job", "attempt=2");
    assert!(c.get(Kind::Ask, "job-made").is_null());
    c.until("only the master", || c.nodes_of("job").into_values().sum::<usize>(), |pods| *pods == 1);
}

#[test]
fn an_ask_applied_with_its_application_lasts_through_every_attempt() {
    let c = cluster(2);
    c.submit("job", json!({"master": {"template": pod(1)}}));
    ask_for(&c, 1);
    c.running("job", "index=0");
    c.finish(&c.running("job", "role=master"), "1");
    c.stays(|| c.ask("job-made", json!({"running": 1, "recentEndings": [{"exitStatus": -106}]})));
}

#[test]
fn keep_containers_hands_asks_and_running_containers_to_the_next_attempt() {
    let c = cluster(2);
    c.submit("job", json!({"master": {"template": pod(1), "keepContainers": true}, "asks": [plain(1)]}));
    c.application("job", json!({"phase": "Running"}));
    ask_for(&c, 1);
    let kept = ["ask=job-w", "ask=job-made"].map(|ask| c.running("job", ask));
    c.finish(&c.running("job", "role=master"), "1");
    c.running("job", "attempt=2");
    c.edit(Kind::Ask, "job-made", json!({"count": 2}));
    c.stays(|| {
        c.ask("job-made", json!({"running": 2, "recentEndings": null}));
        assert_eq!(["ask=job-w", "ask=job-made"].map(|ask| c.running("job", ask)), kept);
    });
    c.finish(&c.running("job", "role=master"), "1");
    c.runs_on("job", &[]);
}

#[test]
fn a_silent_master_fails_its_attempt_and_one_that_reports_lives_on() {
    let c = cluster(5);
    let spec = json!({"master": {"template": pod(1), "livenessTimeout": "7s"}});
    ["silent", "lively"].iter().for_each(|name| c.submit(name, spec.clone()));
    c.running("lively", "role=master");
    let beats = std::cell::Cell::new(0);
    let look = || {
        beat(&c, "lively", beats.replace(beats.get() + 1) / 5);
        c.get(Kind::Application, "silent")["status"]["phase"].clone()
    };
    c.until("its end", look, |phase| phase == "Failed");
    let attempt = json!({"exitStatus": -1000, "diagnostics": "~livenessTimeout"});
    c.application("silent", json!({"attempts": [attempt, attempt], "blacklistedNodes": null}));
    c.application("lively", json!({"phase": "Running", "failedAttempts": 0}));
    c.runs_on("silent", &[]);
}

#[test]
fn an_abandoned_unmanaged_application_fails_and_frees_its_room() {
    let c = cluster(1);
    c.submit("job", json!({}));
    ask_for(&c, 1);
    c.running("job", "index=0");
    c.edit(Kind::Application, "job", json!({"livenessTimeout": "1s"}));
    c.application("job", json!({"phase": "Failed", "reason": "LivenessTimeout"}));
    c.has_none(Kind::Pod);
}

#[test]
fn a_service_gives_the_master_and_each_container_a_name_and_is_made_again_if_deleted() {
    let c = cluster(1);
    c.submit("job", json!({"service": true, "master": {"template": pod(1)}, "asks": [plain(2)]}));
    for (selector, host) in [("role=master", "master"), ("index=1", "job-w-1")] {
        let pod = c.get(Kind::Pod, &c.running("job", selector));
        assert!(shows(&pod["spec"], &json!({"hostname": host, "subdomain": "job"})));
    }
    let headless = json!({"spec": {"clusterIP": "None", "selector": {"bobbin.dev/application": "job"}}});
    for _ in 0..2 {
        c.until(&headless, || c.get(Kind::Service, "job"), |service| shows(service, &headless));
        c.delete(Kind::Service, "job");
    }
}
