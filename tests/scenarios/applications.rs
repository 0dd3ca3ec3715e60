use bobbin::engine::Kind;

use crate::support::*;

fn with_master(template: Template) -> Value {
    json!({"master": {"template": template}, "asks": [plain(2)]})
}

fn report(c: &Cluster, application: &str, report: Value) {
    c.patch(Kind::Application, application, json!({"status": {"report": report}}));
}

#[test]
fn workers_wait_for_their_master_and_stop_when_it_exits_0() {
    let c = cluster(1);
    c.occupy("n1", 3);
    c.submit("job", with_master(pod(2)));
    c.stays(|| {
        c.ask("job-w", json!({"pending": 2, "reason": "AwaitingMaster"}));
        c.application(
            "job",
            json!({"phase": "Accepted", "reason": "NoNodeFits", "conditions": [{"type": "Waiting"}]}),
        );
    });
    c.delete(Kind::Pod, "on-n1");
    c.runs_on("job", &[("n1", 3)]);
    c.finish(&c.running("job", "role=master"), "0");
    c.application(
        "job",
        json!({"phase": "Succeeded", "conditions": [{"type": "Complete", "status": "True"}]}),
    );
    c.ask(
        "job-w",
        json!({"reason": "ApplicationOver", "recentEndings": [{"exitStatus": -107}, {"exitStatus": -107}]}),
    );
    c.runs_on("job", &[]);
}

#[test]
fn a_failed_master_takes_its_workers_with_it_and_the_next_attempt_has_new_ones() {
    let c = cluster(2);
    c.submit("job", with_master(pod(1)));
    c.ask("job-w", json!({"running": 2}));
    report(&c, "job", json!({"progress": 40}));
    c.finish(&c.running("job", "role=master"), "9");
    let attempts = || {
        c.pods("job")
            .iter()
            .filter(|pod| label(pod, "role") == "worker")
            .map(|pod| label(pod, "attempt"))
            .collect::<Vec<_>>()
    };
    c.until("new workers", attempts, |attempts| *attempts == ["2", "2"]);
    c.application("job", json!({"phase": "Running", "report": null}));
    c.announces("AttemptFailed", "exit status 9");
}

#[test]
fn an_application_fails_when_its_attempts_are_used_up() {
    let c = cluster(1);
    c.submit("job", json!({"master": {"template": pod(1).ends("", "3")}}));
    c.application("job", json!({"phase": "Failed", "reason": "MasterFailed", "message": "~Attempt 2 ended on n1 with exit status 3"}));
    c.stays(|| assert_eq!(c.pods("job").len(), 2));
}

#[test]
fn with_one_attempt_not_even_a_lost_master_is_replaced() {
    let c = cluster(1);
    c.submit("job", json!({"master": {"template": pod(1), "maxAttempts": 1}}));
    c.drain(&c.running("job", "role=master"));
    c.stays(|| {
        c.application(
            "job",
            json!({"phase": "Failed", "failedAttempts": 0, "attempts": [{"exitStatus": -100}]}),
        )
    });
}

#[test]
fn a_masters_report_outranks_its_exit_code() {
    let c = cluster(1);
    c.submit("job", with_master(pod(1)));
    let master = c.running("job", "role=master");
    report(&c, "job", json!({"finalStatus": "Failed", "diagnostics": "bad input"}));
    c.finish(&master, "0");
    c.application("job", json!({"phase": "Failed", "message": "bad input", "attempts": [{"exitStatus": 0}]}));
}

#[test]
fn a_master_that_lingers_after_reporting_the_end_is_stopped() {
    let c = cluster(1);
    c.submit("job", with_master(pod(1)));
    c.running("job", "role=master");
    report(&c, "job", json!({"finalStatus": "Succeeded"}));
    c.application("job", json!({"phase": "Succeeded", "attempts": [{"exitStatus": -107}]}));
    c.runs_on("job", &[]);
}

#[test]
fn an_unmanaged_application_outlives_its_containers_and_ends_when_its_client_says() {
    let c = cluster(1);
    c.submit("job", json!({}));
    c.application("job", json!({"phase": "Accepted", "clusterNodes": 1}));
    c.create(Kind::Ask, "work", json!({"application": "job", "template": pod(1).ends("", "1")}));
    c.stays(|| c.application("job", json!({"phase": "Running", "containers": {"failed": 1}})));
    report(&c, "job", json!({"finalStatus": "Succeeded", "progress": 100}));
    c.application("job", json!({"phase": "Succeeded", "report": {"progress": 100}}));
}

#[test]
fn a_suspended_application_holds_nothing_and_resumes_with_what_had_not_ended() {
    let c = cluster(1);
    c.run("job", "default", workers(3, pod(1).ends("index=0", "0"), json!({})));
    c.ask("job-w", json!({"succeeded": 1, "running": 2}));
    c.edit(Kind::Application, "job", json!({"suspend": true}));
    c.application(
        "job",
        json!({"phase": "Pending", "reason": "Suspended", "containers": {"pending": 2, "running": 0}}),
    );
    c.stays(|| c.runs_on("job", &[]));
    c.edit(Kind::Application, "job", json!({"suspend": false}));
    c.ask("job-w", json!({"succeeded": 1, "running": 2, "retriesUsed": 0}));
}

#[test]
fn killing_stops_everything_keeps_the_record_and_cannot_be_undone() {
    let c = cluster(1);
    c.submit("job", with_master(pod(1)));
    c.ask("job-w", json!({"running": 2}));
    c.edit(Kind::Application, "job", json!({"kill": true}));
    c.application(
        "job",
        json!({"phase": "Killed", "conditions": [{"type": "Failed"}], "attempts": [{"exitStatus": -107}]}),
    );
    c.edit(Kind::Application, "job", json!({"kill": false}));
    c.stays(|| {
        c.application("job", json!({"observedGeneration": 3, "phase": "Killed"}));
        c.has_none(Kind::Pod);
    });
}

#[test]
fn deleting_an_application_frees_its_room_and_its_name() {
    let c = cluster(1);
    c.submit("job", with_master(pod(2)));
    c.runs_on("job", &[("n1", 3)]);
    c.delete(Kind::Application, "job");
    c.run("job", "default", workers(1, pod(4).ends("", "0"), json!({})));
    c.application("job", json!({"phase": "Succeeded", "attempts": null, "containers": {"succeeded": 1}}));
}

#[test]
fn a_finished_application_is_deleted_when_its_time_to_live_is_up() {
    let c = cluster(1);
    c.submit(
        "job",
        json!({"ttlSecondsAfterFinished": 3600, "asks": [workers(1, pod(1).ends("", "0"), json!({}))]}),
    );
    c.stays(|| c.application("job", json!({"phase": "Succeeded"})));
    c.edit(Kind::Application, "job", json!({"ttlSecondsAfterFinished": 2}));
    [Kind::Application, Kind::Ask, Kind::Pod].iter().for_each(|kind| c.has_none(*kind));
}
