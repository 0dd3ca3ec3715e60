use std::io::{BufRead, BufReader};

use bobbin::engine::Kind;

use super::{Fleet, fleet, sandboxes};
use crate::edge::cli::ends_with;
use crate::outages::{Mishap, Proxy, Running, bobbin};
use crate::pages::{Browser, request};
use crate::real::Site;
use crate::support::*;

impl Fleet {
    /// One routed to member-1, one submitted to member-2 directly, and one with no home.
    fn run_three(&self) {
        self.hub.run("routed", "a", plain(1));
        self.members[1].run("direct", "a", plain(2));
        self.hub.run("homeless", "nowhere", plain(1));
        self.hub.settles("routed", 1, "");
        self.hub.settles("homeless", 0, "NoMemberFits");
        self.members[1].settles("direct", 2, "");
        for (member, count) in self.members.iter().zip([1, 2]) {
            member.made(["routed", "direct"][count - 1], count);
            member.status(
                Kind::Queue,
                "root.a",
                json!({"partitions": [{"used": {"cpu": count.to_string()}}]}),
            );
        }
    }

    /// The caller's own kubeconfig, with a further context `proxied` that leads to member-1.
    fn with_proxy(&self) -> (Proxy, std::path::PathBuf) {
        let (proxy, file) =
            (Proxy::acting_as(&Site::Member(0).with(|own| own.kubeconfig())), sandboxes().kubeconfig());
        let text = std::fs::read_to_string(&proxy.kubeconfig).unwrap().replace("\"proxy\"", "\"proxied\"");
        std::fs::write(&proxy.kubeconfig, text).unwrap();
        let both = std::env::join_paths([&file, proxy.kubeconfig.path()]).unwrap();
        (proxy, both.into())
    }

    fn serve(&self, kubeconfig: std::path::PathBuf) -> (Running, String) {
        let mut server =
            Running(self.command(Some(kubeconfig), "ui --member-context member-1=proxied").spawn().unwrap());
        let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (server, url)
    }
}

#[test]
fn every_listing_shows_all_members_with_totals_and_the_rest_reach_the_home() {
    let (f, _router) = fleet();
    f.run_three();
    f.hub.reserve(
        "night",
        merged(exactly(1, f.hub.now() + 7200, 60), json!({"queue": "b"})),
        json!({"phase": "Accepted"}),
    );
    f.says(
        "apps",
        &[
            "CLUSTER NAME",
            "member-1 routed root.a",
            "member-2 direct",
            "- homeless",
            "3 in all. Their containers: 0 pending, 3 running",
        ],
    );
    f.says(
        "queues",
        &[
            "member-2 a default cpu [##########..........] 2 2 4",
            "(all) a default cpu [########==..........] 3 4 8",
        ],
    );
    f.says("nodes", &["member-1 one Ready", "member-2 two Ready"]);
    f.says("cluster", &["member-1 default 1 1 1 cpu", "(all) default 2 2 3 cpu", "1 Pending, 2 Running"]);
    assert_eq!(f.says("reservations", &["member-1 root.b night"]).lines().count(), 2);
    f.says("status routed", &["Cluster: member-1", "routed-w/0"]);
    f.says("why homeless", &["member-2: it has no leaf queue nowhere"]);
    let pod = f.members[0].running("routed", "index=0");
    ends_with(f.command(None, "logs routed 0"), 1, &[&format!("cannot read the log of {pod}"), "simulated"]);
    f.says("signal routed 0 graceful", &[&format!("{pod} is being stopped")]);
    let failing = "run --queue a --image busybox:1 --annotation sandbox.bobbin.dev/run-for=0s --annotation sandbox.bobbin.dev/exit=3";
    ends_with(f.command(None, failing), 3, &["Failed:"]);
}

#[test]
fn a_member_that_does_not_answer_is_named_and_the_rest_is_shown_unless_strict() {
    let (f, _router) = fleet();
    f.run_three();
    let (proxy, kubeconfig) = f.with_proxy();
    let (_server, url) = f.serve(kubeconfig.clone());
    let page = || request(&url, "GET /data/nodes", "localhost");
    assert!(page().contains(r#""cluster":"member-1""#));
    proxy.sabotage(|_| Some(Mishap::Refused(http::StatusCode::BAD_GATEWAY)));
    let run = |line: &str| {
        f.command(Some(kubeconfig.clone()), &format!("{line} --member-context member-1=proxied"))
    };
    ends_with(run("apps"), 0, &["warning: member-1 is left out: 502", "member-1 routed", "member-2 direct"]);
    ends_with(run("apps --strict"), 1, &["error: member-1 is left out"]);
    ends_with(
        run("status routed"),
        0,
        &["warning: routed is in member-1, where it cannot be read", "Phase: Running"],
    );
    ends_with(
        f.command(None, "nodes --member-context member-2=typo"),
        0,
        &["no usable context typo", "member-1 one"],
    );
    f.hub.until("the page to name it", page, |page| {
        page.contains("member-1 is left out") && page.contains(r#""total":1"#)
    });
    proxy.sabotage(|_| None);
    f.hub.until("it to return", page, |page| page.contains(r#""silent":[],"total":2"#));
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_of_a_hub_show_each_cluster_and_name_one_that_is_silent() {
    let (f, _router) = fleet();
    f.run_three();
    let (proxy, kubeconfig) = f.with_proxy();
    let (_server, url) = f.serve(kubeconfig);
    let browser = Browser::open(&url);
    browser.shows(&f.hub, &["Partition default in member-2", "Partition default in (all)"]);
    browser.go("applications");
    browser.shows(&f.hub, &["Cluster", "member-1", "/routed", "/direct", "/homeless"]);
    browser.choose("cluster", "member-2");
    browser.shows(&f.hub, &["1 found"]);
    browser.follow("/direct");
    browser.shows(&f.hub, &["Cluster member-2", "direct-w/1"]);
    browser.follow("two");
    browser.shows(&f.hub, &["two Ready Cluster member-2", "cpu 2 2 4", "/direct root.a"]);
    browser.go("schedule");
    browser.shows(
        &f.hub,
        &["Partition default in member-1", "/routed not known 1 cpu, 16Mi", "Partition default in member-2"],
    );
    proxy.sabotage(|_| Some(Mishap::Refused(http::StatusCode::BAD_GATEWAY)));
    browser.go("nodes");
    browser
        .shows(&f.hub, &["member-1 is left out", "two", "The API server of member-1 has been silent since"]);
}

#[test]
#[ignore = "needs Chromium: make outside"]
fn the_pages_of_a_hub_say_when_its_router_or_a_members_operator_is_silent() {
    let (f, router) = fleet();
    let (_proxy, kubeconfig) = f.with_proxy();
    let (_server, url) = f.serve(kubeconfig);
    let browser = Browser::open(&url);
    router.signal("STOP");
    f.members[1].kill_operator();
    let restart = Restart(Site::Member(1));
    browser.shows(
        &f.hub,
        &["The router of the hub has been silent since", "The operator of member-2 has been silent since"],
    );
    assert!(!browser.text().contains("member-1 has been silent"));
    drop(restart);
    router.signal("CONT");
    browser.lacks(&f.hub, "silent");
}

/// The next test needs the member's operator, however this one ends.
struct Restart(Site);

impl Drop for Restart {
    fn drop(&mut self) {
        self.0.with(|own| crate::RUNTIME.block_on(own.start_operator())).unwrap();
    }
}

#[test]
fn the_sandbox_starts_a_federation_in_which_the_example_runs() {
    let _turn = super::TURN.lock();
    let script = "kubectl apply -f examples/federation/policy.yaml -f examples/10-hello.yaml \
        && kubectl --context member-1 apply -f examples/00-queues.yaml \
        && kubectl wait bapp/hello --for=condition=Complete --timeout=60s && kubectl get bmc && kubectl --context member-1 get bapp";
    let command = bobbin(&["sandbox", "--members=1", "--nodes=2", "--", "sh", "-c", script]);
    ends_with(command, 0, &["member-1 Running True 8", "hello root.analytics Succeeded"]);
}
