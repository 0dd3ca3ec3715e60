use bobbin::engine::Kind;

use crate::support::*;

#[test]
fn a_short_application_starts_in_room_that_is_held_and_the_holder_is_told_when_it_will() {
    let c = cluster(1);
    c.run_with("a-running", "default", plain(3), json!({"timeLimit": "1h"}));
    c.settles("a-running", 3, "");
    c.run("b-large", "default", workers(1, pod(4), json!({})));
    c.application("b-large", json!({"position": 1, "expectedStartBasis": "Bound"}));
    c.run_with("c-long", "default", plain(1), json!({"timeLimit": "2h"}));
    c.stays(|| {
        c.application("c-long", json!({"position": 2, "containers": {"running": 0}, "backfillUntil": "~Z"}))
    });
    c.edit(Kind::Application, "c-long", json!({"timeLimit": "30m"}));
    c.application("c-long", json!({"phase": "Running", "startedAt": "~Z", "timeLimit": "30m"}));
}

#[test]
fn an_application_and_a_group_of_plain_pods_fail_at_their_time_limits() {
    let c = cluster(1);
    c.run_with("job", "default", plain(2), json!({"timeLimit": "3s"}));
    c.pod("member", pod(1).in_group("group").annotated("bobbin.dev/time-limit", "3s"));
    c.announces("TimeLimitNotice", "about to reach the timeLimit");
    c.application("job", json!({"phase": "Failed", "reason": "TimeLimit"}));
    c.application("group", json!({"phase": "Failed", "reason": "TimeLimit"}));
    c.has_none(Kind::Pod);
}
