use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bobbin::engine::Kind;
use http::{Method, StatusCode};

use super::{Fleet, brief, fleet, joined};
use crate::outages::Mishap;
use crate::support::*;

impl Fleet {
    fn cut_off_the_first(&self) {
        self.to[0].sabotage(|_| Some(Mishap::Refused(StatusCode::BAD_GATEWAY)));
    }

    fn mend(&self) {
        self.to[0].sabotage(|_| None);
    }

    /// Returns once the router has been killed at its next write of an application.
    fn kill_a_router_at_a_write(&self, takes_effect: bool, is_done: impl Fn() -> bool) {
        let writes = Arc::new(AtomicU32::new(0));
        for proxy in self.to.iter().chain([&self.to_hub]) {
            let writes = writes.clone();
            proxy.sabotage_requests(move |method, path| {
                let is_write = method != Method::GET && path.contains("/batchapplications");
                is_write.then(|| Mishap::Stalled {
                    takes_effect: writes.fetch_add(1, Ordering::Relaxed) == 0 && takes_effect,
                })
            });
        }
        self.hub.kill_operator();
        let _router = self.router("");
        self.hub.eventually("a write", || writes.load(Ordering::Relaxed) > 0 || is_done());
    }
}

#[test]
fn a_member_that_is_down_at_submission_is_left_for_another() {
    let (f, _router) = fleet();
    f.cut_off_the_first();
    f.hub.run("job", "a", brief());
    assert_eq!(f.ran_once("job")["cluster"], "member-2");
    f.is_ready("member-1", "False", "502");
}

#[test]
fn a_gateways_404_is_not_a_members_refusal() {
    let (f, _router) = fleet();
    let mut mishaps = std::iter::once(Mishap::Refused(StatusCode::NOT_FOUND));
    f.to[0].sabotage_requests(move |method, _| (method == Method::POST).then(|| mishaps.next()).flatten());
    f.hub.run("job", "a", brief());
    assert_eq!(f.ran_once("job")["cluster"], "member-1");
}

#[test]
fn a_reply_that_is_lost_after_the_member_accepted_changes_nothing() {
    let (f, _router) = fleet();
    f.to[0].sabotage_requests(|method, _| (method != Method::GET).then_some(Mishap::Concealed));
    f.hub.run("job", "a", brief());
    assert_eq!(f.ran_once("job")["cluster"], "member-1");
}

#[test]
fn a_copy_that_was_made_as_its_member_went_silent_never_runs_and_is_cleaned_up() {
    let (f, _router) = fleet();
    f.to[0].sabotage_requests(|method, _| {
        (method == Method::POST).then_some(Mishap::Stalled { takes_effect: true })
    });
    f.to[0].set_deaf(true);
    f.hub.run("job", "a", brief());
    f.hub.application("job", json!({"phase": "Succeeded", "cluster": "member-2"}));
    f.members[0].application("job", json!({"reason": "Suspended"}));
    f.cut_off_the_first();
    f.is_ready("member-1", "False", "");
    f.to[0].set_deaf(false);
    f.mend();
    f.ran_once("job");
}

#[test]
fn a_router_that_is_killed_before_and_after_each_write_runs_it_once_and_cleans_up() {
    let f = joined();
    f.hub.run("job", "a", brief());
    let has_ended = || {
        f.hub.get(Kind::Application, "job")["status"]["containers"]["succeeded"] == 2
            && f.hub.get(Kind::Application, "job")["status"]["phase"] == "Succeeded"
    };
    let is_gone = || f.hub.list(Kind::Application).is_empty();
    let kill_until = |is_done: &dyn Fn() -> bool| {
        let rounds = (0..30).take_while(|_| !is_done());
        rounds
            .inspect(|_| {
                [false, true].into_iter().for_each(|after| f.kill_a_router_at_a_write(after, is_done))
            })
            .count()
    };
    assert!(
        (5..30).contains(&kill_until(&has_ended)),
        "submit, finalizer, route, start and status are five writes"
    );
    f.ran_once("job");
    f.hub.delete(Kind::Application, "job");
    assert!((1..30).contains(&kill_until(&is_gone)));
    f.to.iter().chain([&f.to_hub]).for_each(|proxy| proxy.sabotage(|_| None));
    f.hub.kill_operator();
    let _router = f.router("");
    f.members.iter().for_each(|member| member.has_none(Kind::Application));
}

#[test]
fn two_routers_that_both_lead_run_each_application_once() {
    let f = joined();
    let routers =
        ["kube-system", "default"].map(|namespace| f.router(&format!("--lease-namespace={namespace}")));
    f.hub.eventually("both to lead", || routers.iter().all(|router| router.leads()));
    let names = Vec::from_iter((0..20).map(|number| format!("job-{number}")));
    names.iter().for_each(|name| f.hub.run(name, "a", brief()));
    names.iter().for_each(|name| drop(f.ran_once(name)));
    assert!(routers.iter().all(|router| router.has_logged("audit")));
}

#[test]
fn silence_moves_nothing_and_the_status_says_since_when() {
    let (f, _router) = fleet();
    ["job", "unwanted"].iter().for_each(|name| f.hub.run(name, "a", plain(2)));
    ["job", "unwanted"].iter().for_each(|name| drop(f.hub.settles(name, 2, "")));
    f.cut_off_the_first();
    let status = f.hub.settles("job", 2, "MemberUnreachable");
    assert!(text(&status["message"]).contains(&date(seconds(&status["routing"]["staleSince"]))));
    f.hub.delete(Kind::Application, "unwanted");
    (0..2)
        .for_each(|index| f.members[0].finish(&f.members[0].running("job", &format!("index={index}")), "0"));
    f.hub.run("next", "a", brief());
    f.ran_once("next");
    f.hub.settles("unwanted", 2, "MemberUnreachable");
    f.mend();
    assert_eq!(f.ran_once("job")["routing"]["staleSince"], Value::Null);
    f.hub.eventually("its deletion", || {
        [&f.hub, &f.members[0]].iter().all(|own| own.get(Kind::Application, "unwanted").is_null())
    });
}

#[test]
fn a_member_that_is_declared_lost_frees_its_applications_and_loses_them_if_it_returns() {
    let (f, _router) = fleet();
    f.hub.run("job", "a", plain(1));
    f.hub.settles("job", 1, "");
    f.cut_off_the_first();
    f.hub.edit(Kind::Member, "member-1", json!({"state": "Lost"}));
    f.hub.application("job", json!({"phase": "Failed", "reason": "MemberLost"}));
    f.hub.delete(Kind::Application, "job");
    f.hub.has_none(Kind::Application);
    f.hub.run("job", "a", brief());
    f.hub.application("job", json!({"phase": "Succeeded", "cluster": "member-2"}));
    f.mend();
    f.ran_once("job");
}
