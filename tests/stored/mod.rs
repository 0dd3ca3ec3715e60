//! Today's operator, on what each release stored in the middle of its work.

use bobbin::engine::Kind;

use crate::in_memory::world_of;
use crate::releases::releases;
use crate::support::*;

fn upgraded() -> impl Iterator<Item = Cluster> {
    releases().map(|release| world_of(release.resume(&release.member)).into())
}

#[test]
fn an_upgrade_changes_no_pod_and_no_status() {
    for release in releases() {
        let mut simulation = release.resume(&release.member);
        simulation.run_for(20_000);
        for kind in Kind::WATCHED {
            let parts = |object: &Value| {
                let metadata = &object["metadata"];
                json!([
                    metadata["name"],
                    metadata["uid"],
                    metadata["deletionTimestamp"],
                    object["spec"],
                    object["status"]
                ])
            };
            let stored = release.member.iter().filter(|(own, _)| *own == kind);
            let stored: Vec<Value> = stored.map(|(_, object)| parts(object)).collect();
            let now: Vec<Value> = simulation.store.list(kind).map(|(_, object)| parts(object)).collect();
            assert_eq!(now.len(), stored.len(), "{kind:?}");
            now.iter()
                .zip(&stored)
                .for_each(|(now, stored)| assert!(shows(now, stored), "{now}\nwas {stored}"));
        }
    }
}

#[test]
fn containers_keep_their_endings_and_the_retries_that_they_have_used() {
    for c in upgraded() {
        for (index, exit) in [("index=2", "1"), ("index=4", "0"), ("index=5", "0")] {
            c.finish(&c.running("mixed", index), exit);
        }
        c.ask("mixed-w", json!({"succeededIndexes": "0,4-5", "failedIndexes": "1-2", "releasedIndexes": "3", "retriesUsed": 2}));
        c.application("mixed", json!({"phase": "Failed"}));
    }
}

#[test]
fn a_master_keeps_its_attempts_and_its_blacklist() {
    for c in upgraded() {
        c.finish(&c.running("steered", "attempt=2"), "1");
        let third = c.running("steered", "attempt=3");
        let status = c.application("steered", json!({"failedAttempts": 2}));
        assert_ne!(c.node_of(&third), status["attempts"][0]["node"]);
        c.finish(&third, "1");
        c.application("steered", json!({"phase": "Failed", "failedAttempts": 3}));
    }
}

#[test]
fn a_gang_still_restarts_together_and_a_plain_pod_still_counts_in_its_application() {
    for c in upgraded() {
        c.finish(&c.running("gang", "index=0"), "1");
        let endings = json!([{"index": 0, "exitStatus": 1}, {"index": 1, "exitStatus": -106}]);
        c.ask("gang-w", json!({"running": 2, "retriesUsed": 1, "recentEndings": endings}));
        c.finish("plain", "0");
        c.application("plain", json!({"containers": {"running": 0, "succeeded": 1}}));
    }
}

#[test]
fn a_notice_of_preemption_is_carried_out_when_it_was_due() {
    for c in upgraded() {
        let due = seconds(&c.get(Kind::Ask, "borrower-w")["status"]["preemptionNotices"][0]["preemptAt"]);
        c.settles("claimant", 3, "");
        assert!((due..=due + 2).contains(&c.now()), "{} for {due}", c.now());
    }
}

#[test]
fn a_booking_still_holds_its_room_and_what_waited_runs_when_it_can() {
    for c in upgraded() {
        let start = seconds(&c.get(Kind::Reservation, "nightly")["status"]["slots"][0]["start"]);
        c.reserve("rival", exactly(8, start + 86_400, 3600), json!({"phase": "Refused"}));
        c.reserve("small", exactly(4, start + 86_400, 3600), json!({"phase": "Accepted"}));
        c.node("large", &[]);
        c.patch(Kind::Node, "large", json!({"status": {"allocatable": {"cpu": "32"}}}));
        c.runs_on("huge", &[("large", 1)]);
    }
}

#[test]
fn a_time_limit_is_reached_when_it_was_due_and_its_users_next_application_then_starts() {
    for release in releases().filter(|release| release.version != "0.1.0") {
        let mut simulation = release.resume(&release.member);
        simulation.run_for(200_000);
        let c: Cluster = world_of(simulation).into();
        let timed = c.application("timed", json!({"reason": "TimeLimit", "queue": "root.c"}));
        assert!(
            (180..=182).contains(&(seconds(&timed["finishedAt"]) - seconds(&timed["startedAt"]))),
            "{timed}"
        );
        assert!(timed["meters"]["asks"]["resources"][0]["total"].as_u64() >= Some(180_000), "{timed}");
        let next = c.settles("turn", 1, "");
        assert!(next["waited"]["MaxRunningPerUser"].as_u64() >= Some(175), "{next}");
    }
}
