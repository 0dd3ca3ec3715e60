use bobbin::engine::Kind;

use crate::support::*;

/// Queues a and b, each guaranteed half.
fn halves(nodes: u32, notice: &str) -> Cluster {
    let c = cluster(nodes);
    c.configure(json!({"preemption": {"notice": notice}}));
    ["root.a", "root.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c
}

/// Waits until every container that has a node has a pod that runs.
#[track_caller]
fn fills(c: &Cluster, application: &str, pods: usize) {
    c.until(
        pods,
        || c.pods(application).iter().filter(|pod| pod["status"]["phase"] == "Running").count(),
        |running| *running == pods,
    );
}

fn preempted(count: usize) -> Value {
    json!({"retriesUsed": 0, "preemptionNotices": null, "recentEndings": vec![json!({"exitStatus": -102}); count]})
}

fn notices_on_pods(c: &Cluster, application: &str) -> Vec<Value> {
    c.pods(application)
        .iter()
        .filter_map(|pod| pod["metadata"]["annotations"].get("bobbin.dev/preempt-at").cloned())
        .collect()
}

/// Four of the borrower's containers start, the last two in turn: pods made together are stored in any order.
fn borrows_in_order(c: &Cluster, count: u32) {
    c.run("borrower", "a", workers(count, pod(1), json!({"maxRunning": 2})));
    for (made, next) in [(2, json!(3)), (3, Value::Null)] {
        c.made("borrower", made);
        c.edit(Kind::Ask, "borrower-w", json!({"maxRunning": next}));
    }
    c.stays(|| fills(c, "borrower", 4));
}

#[test]
fn an_idle_queue_takes_back_its_guarantee_and_no_more_from_the_newest() {
    let c = halves(1, "1s");
    borrows_in_order(&c, 50);
    c.run("owner", "b", plain(50));
    c.settles("owner", 2, "NoNodeFits");
    c.stays(|| {
        c.ask("borrower-w", preempted(2));
        c.ask("borrower-w", json!({"running": 2, "reruns": [{"indexes": "2-3"}]}));
    });
}

#[test]
fn notice_shows_on_the_pod_and_its_ask_survives_a_restart_and_is_withdrawn_when_the_need_passes() {
    let c = halves(1, "1h");
    borrows_in_order(&c, 4);
    c.run("owner", "b", plain(1));
    c.application("owner", json!({"reason": "AwaitingPreemption"}));
    let preempt_at =
        c.until("a notice", || notices_on_pods(&c, "borrower"), |notices| notices.len() == 1).remove(0);
    c.kill_operator();
    c.edit(Kind::Ask, "owner-w", json!({"count": 2}));
    c.ask("borrower-w", json!({"preemptionNotices": [{"index": 2}, {"index": 3, "preemptAt": preempt_at}]}));
    c.delete(Kind::Application, "owner");
    c.stays(|| {
        c.ask("borrower-w", json!({"running": 4, "preemptionNotices": null, "recentEndings": null}));
        c.until("no notice", || notices_on_pods(&c, "borrower"), Vec::is_empty);
    });
}

#[test]
fn victims_are_taken_from_one_node_and_their_room_is_kept_while_they_stop() {
    let c = halves(2, "0s");
    c.run("borrower", "a", workers(50, pod(1).pretends("stop-for", "index=3:2s index=7:2s 0s"), json!({})));
    fills(&c, "borrower", 8);
    c.run("owner", "b", workers(1, pod(4), json!({})));
    c.running("owner", "index=0");
    c.stays(|| c.ask("borrower-w", preempted(4)));
}

#[test]
fn no_victims_queue_is_pushed_below_its_guarantee() {
    let c = cluster(1);
    c.patch(Kind::Node, "n1", json!({"status": {"capacity": {"cpu": "11"}, "allocatable": {"cpu": "11"}}}));
    c.configure(json!({"preemption": {"notice": "0s"}}));
    ["root.a", "root.b"]
        .iter()
        .for_each(|queue| c.queue(queue, json!({"capacity": {"resources": {"cpu": "5"}}})));
    c.run("first", "a", workers(5, pod(2), json!({})));
    fills(&c, "first", 5);
    c.run("second", "b", workers(5, pod(2), json!({})));
    c.stays(|| {
        c.settles("second", 2, "NoNodeFits");
        c.settles("first", 3, "NoNodeFits");
        c.ask("first-w", preempted(2));
    });
}

#[test]
fn a_victim_with_no_guarantee_is_not_readmitted_ahead_of_the_preemptor() {
    let c = halves(1, "0s");
    c.queue("root.spare", json!({"capacity": {"weight": 0}}));
    c.run("best-effort", "spare", plain(50));
    fills(&c, "best-effort", 4);
    c.run("owner", "a", workers(1, pod(2), json!({})));
    c.running("owner", "index=0");
    c.stays(|| c.ask("best-effort-w", preempted(2)));
}

#[test]
fn queues_with_no_guarantee_and_queues_that_are_not_preemptible_are_left_alone() {
    let c = halves(1, "0s");
    ["root.x", "root.y"].iter().for_each(|queue| c.queue(queue, json!({"capacity": {"weight": 0}})));
    c.edit(Kind::Queue, "root.a", json!({"preemption": {"preemptible": false}}));
    c.run("protected", "a", plain(3));
    c.run("unguaranteed", "x", plain(1));
    [("protected", 3), ("unguaranteed", 1)].iter().for_each(|(name, pods)| fills(&c, name, *pods));
    c.run("also-unguaranteed", "y", plain(4));
    c.stays(|| {
        c.settles("also-unguaranteed", 0, "NoNodeFits");
        c.ask("unguaranteed-w", json!({"running": 1, "recentEndings": null}));
    });
    c.run("owner", "b", plain(4));
    c.stays(|| {
        c.settles("owner", 1, "NoNodeFits");
        c.ask("protected-w", json!({"running": 3, "recentEndings": null}));
    });
}

#[test]
fn masters_go_last_then_those_under_a_budget_then_higher_priorities() {
    let c = cluster(1);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    c.queue("root.a", json!({"capacity": {"weight": 0}}));
    c.queue("root.b", json!({}));
    c.create(
        Kind::Budget,
        "guard",
        json!({"minAvailable": 1, "selector": {"matchLabels": {"bobbin.dev/application": "guarded"}}}),
    );
    c.submit("master", json!({"queue": "a", "priority": -9, "master": {"template": pod(1)}}));
    [("low", 1), ("high", 2), ("guarded", 0)]
        .iter()
        .for_each(|(name, priority)| c.run_with(name, "a", plain(1), json!({"priority": priority})));
    let order = ["low", "high", "guarded", "master"];
    order.iter().for_each(|name| fills(&c, name, 1));
    c.run("owner", "b", workers(4, pod(1), json!({"maxRunning": 0})));
    c.ask("owner-w", json!({"pending": 4}));
    for (taken, victim) in (1..).zip(order) {
        c.edit(Kind::Ask, "owner-w", json!({"maxRunning": taken}));
        c.runs_on("owner", &[("n1", taken)]);
        c.runs_on(victim, &[]);
    }
    c.application("master", json!({"failedAttempts": 0, "attempts": [{"exitStatus": -102}]}));
}

#[test]
fn one_victim_is_taken_rather_than_two_newer_ones() {
    let c = halves(1, "0s");
    c.run("large", "a", workers(1, pod(2), json!({})));
    fills(&c, "large", 1);
    c.run("small", "a", plain(2));
    fills(&c, "small", 2);
    c.run("owner", "b", workers(1, pod(2), json!({})));
    c.running("owner", "index=0");
    c.stays(|| {
        c.ask("large-w", preempted(1));
        c.runs_on("small", &[("n1", 2)]);
    });
}

#[test]
fn a_gang_preempts_for_all_of_itself_and_is_preempted_whole() {
    let c = halves(2, "0s");
    ["first", "second"].iter().for_each(|name| c.run(name, "a", workers(4, pod(1), json!({"minCount": 4}))));
    ["first", "second"].iter().for_each(|name| fills(&c, name, 4));
    c.run("owner", "b", workers(2, pod(1), json!({"minCount": 2})));
    c.settles("owner", 2, "");
    let sizes = || ["first", "second"].map(|name| c.pods(name).len());
    c.stays(|| c.until("one whole gang", sizes, |sizes| *sizes == [4, 0] || *sizes == [0, 4]));
}

#[test]
fn containers_above_min_count_are_preempted_one_by_one_unless_the_gang_restarts_whole() {
    for (on_failure, taken, reason) in [("RestartContainer", 4, ""), ("RestartGang", 0, "NoNodeFits")] {
        let c = halves(2, "0s");
        c.run("elastic", "a", workers(8, pod(1), json!({"minCount": 2, "onFailure": on_failure})));
        fills(&c, "elastic", 8);
        c.run("owner", "b", plain(4));
        c.stays(|| {
            c.settles("owner", taken, reason);
            c.ask("elastic-w", json!({"running": 8 - taken}));
        });
    }
}

#[test]
fn a_sibling_gives_way_under_their_parents_maximum() {
    let c = cluster(3);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    c.queue("root.team", json!({"maxCapacity": {"resources": {"cpu": "4"}}}));
    ["root.team.a", "root.team.b"].iter().for_each(|queue| c.queue(queue, json!({})));
    c.run("borrower", "a", plain(50));
    fills(&c, "borrower", 4);
    c.run("owner", "b", workers(5, pod(2), json!({})));
    c.stays(|| {
        c.settles("owner", 1, "QueueLimit");
        c.ask("borrower-w", preempted(2));
    });
}

#[test]
fn room_taken_back_under_a_maximum_is_kept_for_its_claimant_though_it_will_use_another_node() {
    let c = cluster(2);
    c.configure(json!({"preemption": {"notice": "0s"}}));
    c.queue("root.team", json!({"maxCapacity": {"resources": {"cpu": "4"}}}));
    c.queue("root.team.a", json!({"capacity": {"weight": 0}}));
    c.queue("root.team.b", json!({}));
    let on = |node: &str, pod: Template| pod.with(json!({"nodeSelector": {"kubernetes.io/hostname": node}}));
    c.run("borrower", "a", workers(50, on("n1", pod(1)).pretends("stop-for", "index=0:4s 2s"), json!({})));
    fills(&c, "borrower", 4);
    c.run("owner", "b", workers(1, on("n2", pod(4)), json!({})));
    c.settles("owner", 1, "");
    c.stays(|| c.ask("borrower-w", preempted(4)));
}

#[test]
fn lent_room_goes_back_to_its_partition() {
    let c = halves(0, "0s");
    c.partition("x", 1);
    c.edit(Kind::Config, "default", json!({"partitions": [{"name": "x", "lendIdle": true}]}));
    c.edit(
        Kind::Queue,
        "root.b",
        json!({"partitions": [{"name": "x", "capacity": {"weight": 0}}], "defaultPartition": "x"}),
    );
    c.run("borrower", "a", plain(4));
    fills(&c, "borrower", 4);
    c.run("owner", "b", plain(3));
    c.settles("owner", 3, "");
    c.stays(|| c.ask("borrower-w", preempted(3)));
}

#[test]
fn within_a_queue_that_opts_in_a_higher_priority_preempts_workers_but_no_master() {
    let c = halves(1, "1h");
    c.submit("low", json!({"queue": "a", "master": {"template": pod(1)}, "asks": [plain(3)]}));
    fills(&c, "low", 4);
    c.run_with("high", "a", plain(4), json!({"priority": 1}));
    c.stays(|| c.settles("high", 0, "NoNodeFits"));
    c.edit(Kind::Queue, "root.a", json!({"preemption": {"withinQueue": true, "notice": "0s"}}));
    c.stays(|| {
        c.settles("high", 3, "NoNodeFits");
        c.application("low", json!({"attempts": [{"exitStatus": null}], "containers": {"running": 0}}));
    });
}

#[test]
fn within_a_queue_that_opts_in_a_user_gets_a_fair_share_back() {
    let c = halves(1, "0s");
    c.edit(
        Kind::Queue,
        "root.a",
        json!({"preemption": {"withinQueue": true}, "userLimit": {"minimumPercent": 25}}),
    );
    c.run_with("first", "a", plain(50), json!({"user": "ann"}));
    fills(&c, "first", 4);
    c.run_with("second", "a", plain(50), json!({"user": "bob"}));
    c.stays(|| {
        c.settles("second", 2, "NoNodeFits");
        c.ask("first-w", preempted(2));
    });
}
