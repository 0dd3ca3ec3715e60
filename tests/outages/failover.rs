use bobbin::engine::Kind;
use http::StatusCode;

use super::Replica;
use super::proxy::{Mishap, Proxy};
use super::witness::Witness;
use crate::support::*;

/// A leader and a standby that has read the cluster, each behind a proxy.
fn pair(c: &Cluster, flags: &str) -> [(Replica, Proxy); 2] {
    ["leading", "the lease has a new holder"].map(|news| {
        let proxy = Proxy::start(c);
        let replica = proxy.replica(flags);
        c.eventually(news, || replica.has_logged(news));
        (replica, proxy)
    })
}

fn lead_and_leave(c: &Cluster) {
    let mut replica = Replica::start(c, "");
    c.eventually("it leads", || replica.leads());
    replica.signal("TERM");
    assert!(replica.process.0.wait().unwrap().success());
}

#[test]
fn a_start_after_a_clean_stop_lists_the_cluster_once() {
    let c = cluster(1);
    lead_and_leave(&c);
    let proxy = Proxy::start(&c);
    let replica = proxy.replica("");
    c.eventually("it leads", || replica.leads());
    assert_eq!(proxy.lists_of("pods"), 1);
}

#[test]
fn a_start_lists_the_cluster_again_if_another_has_led_meanwhile() {
    let c = cluster(1);
    lead_and_leave(&c);
    let proxy = Proxy::start(&c);
    proxy.sabotage(|path| path.ends_with("nodes").then_some(Mishap::Refused(http::StatusCode::FORBIDDEN)));
    let replica = proxy.replica("");
    c.eventually("it lists pods", || proxy.lists_of("pods") == 1);
    lead_and_leave(&c);
    proxy.sabotage(|_| None);
    c.eventually("it leads", || replica.leads());
    assert_eq!(proxy.lists_of("pods"), 2);
}

#[test]
fn fifty_kills_during_5000_containers_make_one_pod_for_each() {
    let c = cluster(25);
    let witness = Witness::start(&c);
    c.run_brief(5000);
    for kill in 0..50 {
        let killed_when_dropped = Replica::start(&c, "");
        let so_far = c.get(Kind::Ask, "job-w")["status"]["succeeded"].as_u64().unwrap_or(0);
        c.await_successes((so_far as u32 + 1).max(kill * 60));
        assert_eq!(killed_when_dropped.metric("audit_repairs_total"), 0);
        drop(killed_when_dropped);
        assert_eq!(
            c.get(Kind::Application, "job")["status"]["finishedAt"],
            Value::Null,
            "after {kill} kills"
        );
        // It deletes the Lease, so that the next starts while the last one's requests are still being served.
        c.kill_operator();
    }
    c.finishes(5000, &Replica::start(&c, ""));
    assert_eq!(witness.pods_ever_made(&c), 5000);
}

#[test]
fn through_10000_writes_the_leader_keeps_its_lease_and_the_standby_writes_nothing() {
    let c = cluster(25);
    let [(leader, busy), (_standby, idle)] = pair(&c, "");
    c.run_brief(5100);
    c.finishes(5100, &leader);
    assert!(busy.writes() > 10_000 && !leader.has_logged("no longer leading"));
    assert_eq!(idle.count(|method, _| method != http::Method::GET), 0);
}

#[test]
fn a_leader_that_is_stopped_hands_over_without_waiting_for_its_lease() {
    let c = cluster(5);
    let [(mut leader, _first), (standby, _second)] = pair(&c, "--lease-seconds=3600");
    let witness = Witness::start(&c);
    c.run_brief(300);
    c.await_successes(50);
    leader.signal("TERM");
    assert!(leader.process.0.wait().unwrap().success());
    c.finishes(300, &standby);
    assert_eq!((witness.pods_ever_made(&c), &c.lease()["spec"]["leaseTransitions"]), (300, &json!(1)));
}

#[test]
fn after_a_crash_the_standby_takes_over_from_what_it_has_already_read() {
    let c = cluster(1);
    let [(leader, _first), (standby, second)] = pair(&c, "--lease-seconds=8");
    c.run("old", "default", plain(3));
    c.settles("old", 3, "");
    let pods = c.made("old", 3).iter().map(|pod| pod["metadata"]["uid"].clone()).collect::<Vec<_>>();
    drop(leader);
    c.run("new", "default", plain(3));
    c.settles("new", 1, "NoNodeFits");
    assert!(standby.leads() && second.writes() > 0);
    assert!(c.pods("old").iter().map(|pod| &pod["metadata"]["uid"]).eq(&pods));
}

#[test]
fn a_leader_that_is_frozen_past_its_lease_writes_nothing_when_it_resumes() {
    let c = cluster(1);
    let [(leader, first), (standby, _second)] = pair(&c, "--lease-seconds=8");
    c.status(Kind::Queue, "root.default", json!({"state": "Running"}));
    leader.signal("STOP");
    c.eventually("a takeover", || standby.leads());
    let before = first.writes();
    c.run_brief(20);
    c.await_successes(5);
    leader.signal("CONT");
    c.eventually("it to step down", || !leader.leads());
    c.finishes(20, &standby);
    assert_eq!(first.writes(), before);

    drop(standby);
    c.run("next", "default", plain(1));
    c.settles("next", 1, "");
}

#[test]
fn a_leader_that_cannot_renew_has_stopped_writing_before_its_standby_starts() {
    let c = cluster(1);
    let [(leader, first), (standby, _second)] = pair(&c, "--lease-seconds=8");
    c.run_brief(100_000);
    c.await_successes(1);
    first.sabotage(|path| {
        path.contains("/leases/").then_some(Mishap::Refused(http::StatusCode::SERVICE_UNAVAILABLE))
    });
    c.eventually("a takeover", || standby.leads());
    assert!(!leader.leads());
    let (before, so_far) =
        (first.writes(), c.get(Kind::Ask, "job-w")["status"]["succeeded"].as_u64().unwrap());
    c.await_successes(so_far as u32 + 20);
    assert_eq!(first.writes(), before);
}

#[test]
fn a_new_leader_that_cannot_catch_up_lets_another_lead() {
    let c = cluster(1);
    let [(leader, _first), (blind, second)] = pair(&c, "--lease-seconds=6");
    second.sabotage(|path| path.ends_with("/nodes").then_some(Mishap::Refused(http::StatusCode::FORBIDDEN)));
    drop(leader);
    c.eventually("it to win the Lease", || blind.has_logged("cannot list"));
    let third = Replica::start(&c, "--lease-seconds=6");
    c.eventually("a takeover", || third.leads());
    assert_eq!(second.writes(), 0);
}

#[test]
fn a_watch_that_cannot_be_opened_is_tried_again_and_only_a_410_makes_it_list() {
    for (status, lists) in
        [(StatusCode::UNAUTHORIZED, 1), (StatusCode::BAD_GATEWAY, 1), (StatusCode::GONE, 2)]
    {
        let c = cluster(1);
        lead_and_leave(&c);
        let (proxy, mut requests) = (Proxy::start(&c), 0);
        proxy.sabotage(move |path| {
            requests += u32::from(path.ends_with("/storageclasses"));
            (path.ends_with("/storageclasses") && requests == 2).then_some(Mishap::Refused(status))
        });
        let _operator = proxy.replica("");
        c.eventually("a second watch", || {
            proxy.count(|_, path| path.ends_with("/storageclasses")) >= lists + 2
        });
        assert_eq!(proxy.lists_of("storageclasses"), lists, "{status}");
    }
}
