use bobbin::engine::Kind;

use super::{MEMBERS, brief, fleet, joined};
use crate::RUNTIME;
use crate::real::Site;
use crate::support::*;

#[test]
fn each_policy_picks_its_member_and_the_application_runs_once() {
    let f = joined();
    f.members[0].run("busy", "a", plain(4));
    f.members[0].status(Kind::Queue, "root", json!({"partitions": [{"used": {"cpu": "4"}}]}));
    let _router = f.router("");
    f.hub.run("by-load", "a", brief());
    assert_eq!(f.ran_once("by-load")["cluster"], "member-2");
    f.members[0].delete(Kind::Application, "busy");

    f.hub.create(Kind::Policy, "root.a", json!({"members": [{"name": "missing"}]}));
    f.hub.status(
        Kind::Policy,
        "root.a",
        json!({"conditions": [{"status": "False", "reason": "MemberNotFound"}]}),
    );
    let near_one = merged(brief(), json!({"locality": {"nodes": [{"name": "one"}]}}));
    let cases = [
        ("Uniform", [0, 1], 1),
        ("Weighted", [1, 0], 0),
        ("Priority", [1, 2], 1),
        ("Hash", [0, 1], 1),
        ("Locality", [1, 9999], 0),
    ];
    for (generation, (kind, weights, home)) in (2..).zip(cases) {
        let members = [0, 1].map(|at| json!({"name": MEMBERS[at], "weight": weights[at]}));
        f.hub.edit(Kind::Policy, "root.a", json!({"type": kind, "members": members}));
        f.hub.status(Kind::Policy, "root.a", json!({"observedGeneration": generation}));
        f.hub.run(&kind.to_lowercase(), "a", if kind == "Locality" { near_one.clone() } else { brief() });
        assert_eq!(f.ran_once(&kind.to_lowercase())["cluster"], MEMBERS[home], "{kind}");
    }
    f.hub.create(Kind::Policy, "root.b", json!({"type": "Reject"}));
    f.hub.status(Kind::Policy, "root.b", json!({"observedGeneration": 1}));
    f.hub.run("closed", "b", brief());
    f.hub.application(
        "closed",
        json!({"phase": "Failed", "reason": "Rejected", "conditions": [{"type": "Failed"}]}),
    );
}

#[test]
fn edits_follow_the_home_as_the_user_and_each_is_audited_and_counted() {
    let (f, router) = fleet();
    f.hub.submit(
        "job",
        json!({"queue": "a", "user": "ann", "master": {"template": pod(1), "maxAttempts": 3}}),
    );
    f.hub.application("job", json!({"cluster": "member-1", "phase": "Running", "observedGeneration": 1}));
    assert_eq!(f.members[0].get(Kind::Application, "job")["spec"]["user"], "ann");
    f.says("move job b", &["is in root.b"]);
    f.says("priority job 7", &["has priority 7"]);
    f.says("lifetime job 2h", &["will be killed at"]);
    let created = seconds(&f.hub.get(Kind::Application, "job")["metadata"]["creationTimestamp"]);
    f.hub.application("job", json!({"deadline": date(created + 7200)}));
    f.says("fail-attempt job", &["has failed attempt 1"]);
    f.says("kill job", &["has ended as Killed"]);
    let line = format!(
        r#"user="ann" action="edit" object="BatchApplication {}/job" member="member-1" detail="priority" outcome="done""#,
        f.hub.namespace()
    );
    f.hub.eventually("the audit", || router.has_logged(&line));
    assert_eq!(
        router.metric(r#"router_requests_total{operation="start",member="member-1",outcome="done"}"#),
        1
    );
}

#[test]
fn a_client_at_the_hub_adds_asks_and_reports_the_end() {
    let (f, _router) = fleet();
    f.hub.create(Kind::Ask, "extra", json!({"application": "job", "count": 1, "template": pod(1)}));
    f.hub.ask("extra", json!({"reason": "ApplicationNotFound"}));
    f.hub.submit("job", json!({"queue": "a"}));
    f.hub.ask("extra", json!({"cluster": "member-1", "running": 1}));
    f.hub.edit(Kind::Ask, "extra", json!({"count": 2}));
    f.hub.application("job", json!({"containers": {"running": 2}}));
    f.hub.patch(Kind::Application, "job", json!({"status": {"report": {"finalStatus": "Succeeded"}}}));
    f.hub.application("job", json!({"phase": "Succeeded"}));
    f.hub.delete(Kind::Application, "job");
    [&f.hub, &f.members[0]].iter().for_each(|own| own.has_none(Kind::Ask));
}

#[test]
fn a_reservation_goes_where_it_fits_and_its_application_follows() {
    let (f, _router) = fleet();
    let night = exactly(2, f.hub.now() + 7200, 3600);
    f.hub.reserve("first", night.clone(), json!({"cluster": "member-1", "phase": "Accepted"}));
    f.hub.reserve(
        "second",
        night.clone(),
        json!({"cluster": "member-2", "phase": "Accepted", "routing": {"setbacks": [{"refused": true}]}}),
    );
    f.hub.reserve(
        "third",
        night,
        json!({"cluster": null, "phase": "Refused", "message": "~member-2: it refused"}),
    );
    f.hub.run_with("job", "a", brief(), json!({"reservation": "second"}));
    f.hub.application("job", json!({"cluster": "member-2", "reason": "AwaitingReservation"}));
    f.hub.edit(Kind::Reservation, "third", exactly(2, f.hub.now() + 72_000, 3600));
    f.hub.reservation("third", json!({"cluster": "member-1", "phase": "Accepted"}));
}

#[test]
fn a_members_refusal_sends_it_on_and_what_is_there_under_its_name_is_left_alone() {
    let (f, _router) = fleet();
    f.members[0].run("job", "a", plain(1));
    f.hub.run("job", "a", brief());
    let setbacks =
        json!([{"cluster": "member-1", "refused": true, "message": "~already has a BatchApplication"}]);
    f.hub.application(
        "job",
        json!({"phase": "Succeeded", "cluster": "member-2", "routing": {"setbacks": setbacks}}),
    );
    f.hub.delete(Kind::Application, "job");
    f.members[1].has_none(Kind::Application);
    f.members[0].settles("job", 1, "");
}

#[test]
fn a_finished_copy_goes_when_the_hub_says_and_one_that_a_member_deletes_is_not_made_again() {
    let (f, _router) = fleet();
    f.hub.run_with("job", "a", brief(), json!({"ttlSecondsAfterFinished": 3600}));
    f.ran_once("job");
    assert_eq!(f.members[0].get(Kind::Application, "job")["spec"]["ttlSecondsAfterFinished"], Value::Null);
    f.hub.edit(Kind::Application, "job", json!({"ttlSecondsAfterFinished": 0}));
    [&f.hub, &f.members[0]].iter().for_each(|own| own.has_none(Kind::Application));

    f.hub.run("long", "a", plain(1));
    f.hub.settles("long", 1, "");
    f.members[0].delete(Kind::Application, "long");
    f.hub.application("long", json!({"phase": "Failed", "reason": "CopyDeleted"}));
    f.members.iter().for_each(|own| own.has_none(Kind::Application));
}

#[test]
fn a_copy_with_argo_cds_tracking_label_is_not_to_be_pruned() {
    let (f, _router) = fleet();
    let metadata = json!({"name": "job", "namespace": f.hub.namespace(), "labels": {"app.kubernetes.io/instance": "jobs"}});
    let spec = json!({"queue": "a", "asks": [plain(1)]});
    let job = json!({"apiVersion": bobbin::api::API_VERSION, "kind": "BatchApplication", "metadata": metadata, "spec": spec});
    Site::Hub.with(|hub| RUNTIME.block_on(hub.create(&job))).unwrap();
    f.members[0].application("job", json!({"phase": "Running"}));
    let copy = f.members[0].get(Kind::Application, "job")["metadata"].take();
    assert_eq!(copy["labels"]["app.kubernetes.io/instance"], "jobs");
    assert_eq!(copy["annotations"]["argocd.argoproj.io/sync-options"], "Prune=false,Delete=false");
}
